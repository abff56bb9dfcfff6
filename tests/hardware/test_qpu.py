import json
import logging
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from dwave.embedding import is_valid_embedding
from networkx import complete_graph

from replication.boltzmann.moments import compute_sample_moments
from replication.hardware.client import is_hardware
from replication.runtime.errors import InputError, ServiceError
from replication.sampling.device import Noise
from tests.hardware.cases import (
    TARGET,
    assert_journal_contains_all_answers,
    build_small_plan,
    collect_plan,
    read_journal_rows,
)
from tests.hardware.mock_server import NAME, TOKEN, ConnectionDropped, HttpError


def test_remote_training_reaches_target(service):
    plan = build_small_plan(networks=1, iterations=60, reads=1000, kept=10, gauges=2)
    recording = collect_plan(plan)
    moments = compute_sample_moments(recording.bits(0).reshape(-1, 5).T)
    assert np.abs(moments - TARGET).max() < 5 * 0.5 / np.sqrt(10 * 1000)
    assert is_valid_embedding(dict(enumerate(recording.embedding)), complete_graph(5), service.graph)
    assert (recording.sampler, recording.plan.protocol, recording.plan.context) == (
        NAME,
        plan.protocol,
        {"x": 1},
    )
    assert_journal_contains_all_answers(service)
    assert json.loads(read_journal_rows()[0]["timing"]) == {"qpu_access_time": 15_000}
    assert service.addresses == {("127.0.0.1", service.port)}


def test_options_are_forwarded_and_auto_scale_is_off(service):
    collect_plan(build_small_plan(options={"annealing_time": 50}, auto_scale=True, solver=NAME))
    expected = {"annealing_time": 50, "auto_scale": False, "answer_mode": "raw", "num_reads": 40}
    assert [problem.job["params"] for problem in service.problems.values()] == [expected] * 6


def test_weights_are_clipped_to_solver_range(service):
    service.properties["h_range"] = [-0.01, 0.01]
    recording = collect_plan(build_small_plan())
    assert max(np.abs(problem.ising.biases).max() for problem in service.problems.values()) == 0.01
    assert recording.history[:, 2].max() > 0


@pytest.mark.parametrize("limit", [{"num_reads_range": [1, 15]}, {"problem_run_duration_range": [0, 16_800]}], ids=str)
def test_reads_above_limit_are_split(service, limit):
    service.properties |= limit
    recording = collect_plan(build_small_plan(networks=1, iterations=2))
    assert [problem.spins.shape[1] for problem in service.problems.values()] == [13, 13, 14] * 2
    assert recording.bits(0).shape == (2, 40, 5)


def test_shimming_cancels_bias_offsets(service):
    service.noise = Noise(bias_offset=0.15)
    collect_plan(build_small_plan(networks=1, iterations=2, reads=2000, shim_rounds=12, shim_step=0.3))
    first, *_, last = [np.abs(p.spins.mean(axis=1)).mean() for p in list(service.problems.values())[:12]]
    assert last < 3 / np.sqrt(2000) < first / 2


@pytest.mark.parametrize("dry_run", [False, True], ids=["real", "dry"])
@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        ({"options": {"anealing_time": 5}}, "no option 'anealing_time'; it has .*annealing_time"),
        ({"options": {"auto_scale": True}}, "training sets 'auto_scale'"),
        ({"options": {"annealing_time": "long"}}, "annealing_time from 0.5 to 2000, got 'long'"),
        ({"options": {"annealing_time": 0.1}}, "annealing_time from 0.5 to 2000, got 0.1"),
        ({"options": {"anneal_schedule": [[0, 0], [20, 0.5]]}}, "anneal_schedule: .*must equal 1"),
        ({"options": {"anneal_schedule": [[0, 0], [20, 1]], "annealing_time": 20}}, "cannot estimate"),
        ({"options": {"token": "abc"}}, "remove 'token'"),
        ({"options": {"fast_anneal": True}}, "fast_anneal requires every bias h to be 0"),
        ({"kind": "dimod", "path": "dwave.system.DWaveSampler", "options": {"fast_anneal": True}}, "fast_anneal"),
        ({"solver": "Other"}, "no QPU named 'Other'"),
        ({"chain_strength": 1.5}, "outside j_range"),
        ({"kind": "gibbs", "sweeps": 1}, "nothing to collect"),
    ],
)
def test_invalid_settings_submit_nothing(service, sampler, message, dry_run):
    with pytest.raises(InputError, match=message):
        collect_plan(build_small_plan(**sampler), dry_run=dry_run)
    assert not service.events["submit"]
    assert not Path("data/journal/mine/run-1").exists()


def test_read_longer_than_run_duration_is_rejected(service):
    service.properties["problem_run_duration_range"] = [0, 1000]
    with pytest.raises(InputError, match="one read takes longer"):
        collect_plan(build_small_plan(), dry_run=True)


def test_valid_schedule_is_submitted(service):
    schedule = [[0, 0], [10, 0.5], [30, 0.5], [40, 1]]
    collect_plan(build_small_plan(networks=1, iterations=2, options={"anneal_schedule": schedule}))
    assert [problem.job["params"]["anneal_schedule"] for problem in service.problems.values()] == [schedule] * 2


def test_h_gain_schedule_is_accepted(service, capsys):
    options = {"h_gain_schedule": [[0, 1], [20, 1]]}
    service.properties["parameters"] |= dict.fromkeys(options, "")
    collect_plan(build_small_plan(options=options), dry_run=True)
    assert "To submit: 6 problems" in capsys.readouterr().out


def test_immediate_answer_is_journalled(service):
    service.answers_immediately = True
    collect_plan(build_small_plan())
    assert_journal_contains_all_answers(service)


@pytest.mark.parametrize("fault", ["quota", "failed", "outage"])
def test_service_error_states_cause_and_advice_once(service, fault):
    if fault == "quota":
        service.quota, prefix = 0, "the solver refused a problem: Insufficient"
    elif fault == "failed":
        service.get_next_status, prefix = (lambda problem: "FAILED"), "problem "
    else:
        service.inject_fault("submit", HttpError(503, "Busy."))
        prefix = "the solver service failed: Busy. The journal"
    with pytest.raises(ServiceError) as raised:
        collect_plan(build_small_plan(networks=1))
    assert str(raised.value).startswith(prefix)
    assert str(raised.value).count("run the same command") == 1


@pytest.mark.parametrize(("code", "attempt_count"), [(429, 3), (500, 3), (400, 1)])
def test_only_transient_failures_are_retried(service, code, attempt_count):
    service.inject_fault("poll", HttpError(code, "No"))
    with pytest.raises(InputError):
        collect_plan(build_small_plan(networks=1))
    assert service.events["poll"] == attempt_count


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DWAVE_API_TOKEN", "", "needs a Leap account"),
        ("DWAVE_API_TOKEN", "wrong", "refused the API token"),
        ("DWAVE_PROFILE", "absent", "profile 'absent' not found"),
        ("DWAVE_CONFIG_FILE", "absent.conf", "Failed to read"),
    ],
)
def test_invalid_configuration_error_names_cause(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        collect_plan(build_small_plan())


@pytest.mark.parametrize(("declared", "hardware"), [(True, False), (False, None)])
def test_mock_server_is_never_hardware(service, capsys, declared, hardware):
    service.properties["emulated"] = declared
    assert collect_plan(build_small_plan()).hardware is hardware
    assert "D-Wave hardware" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("endpoint", "unverified", "category", "hardware"),
    [
        ("https://na-west-1.cloud.dwavesys.com/sapi/", False, "qpu", True),
        ("https://cloud.dwavesys.com/sapi/", False, "software", False),
        ("https://cloud.dwavesys.com/sapi/", True, "qpu", None),
        ("http://cloud.dwavesys.com/sapi/", False, "qpu", None),
        ("https://cloud.dwavesys.com.invalid/sapi/", False, "qpu", None),
    ],
)
def test_hardware_requires_qpu_at_verified_dwave_host(endpoint, unverified, category, hardware):
    config = SimpleNamespace(endpoint=endpoint, permissive_ssl=unverified)
    assert is_hardware(config, {"category": category}) is hardware


def test_token_appears_in_no_file_log_or_message(service, caplog, capsys):
    caplog.set_level(logging.TRACE, "dwave.cloud")
    service.inject_fault("submit", HttpError(403, f"Token {TOKEN} is suspended"), 3)
    with pytest.raises(InputError, match=r"Token \[token\] is suspended"):
        collect_plan(build_small_plan())
    collect_plan(build_small_plan())
    assert "[token]" in caplog.text
    assert TOKEN not in caplog.text + "".join(capsys.readouterr())
    assert not [path for path in Path().rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_token_with_line_break_is_redacted(monkeypatch):
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN + "\n")
    with pytest.raises(InputError, match="header") as raised:
        collect_plan(build_small_plan())
    assert TOKEN not in str(raised.value)


def test_collection_ignores_dask_scheduler(service, monkeypatch):
    monkeypatch.setenv("REPLICATION_SCHEDULER", f"tcp://127.0.0.1:{service.port}")  # not a scheduler
    assert collect_plan(build_small_plan()).sampler == NAME


def test_long_anneals_are_split_within_run_duration(service):
    collect_plan(build_small_plan(networks=1, iterations=2, reads=1000, options={"annealing_time": 2000}))
    assert [problem.spins.shape[1] for problem in service.problems.values()] == [333, 333, 334] * 2


@pytest.mark.parametrize("fault", [ConnectionDropped(), HttpError(503, "Busy"), HttpError(429, "Rate limit")], ids=repr)
def test_solver_lookup_is_retried(service, fault):
    service.inject_fault("solvers", fault, 1, 3)
    assert collect_plan(build_small_plan()).sampler == NAME
