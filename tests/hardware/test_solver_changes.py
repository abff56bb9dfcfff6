"""Changes of a solver's working graph, name or region during a run."""

import re
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.embedding import is_valid_embedding

from replication.boltzmann.moments import compute_sample_moments
from replication.runtime.errors import InputError, ServiceError
from tests.hardware.cases import (
    PLAN,
    PROBLEM_COUNT,
    TARGET,
    assert_journal_contains_all_answers,
    build_small_plan,
    collect_plan,
    read_initial_chains,
    read_journal_rows,
    remove_used_coupler,
)
from tests.hardware.mock_server import NAME, REGIONS, HttpError


def collect_until_quota(service, plan, problem_count):
    service.quota = len(service.problems) + problem_count
    with pytest.raises(ServiceError, match="Insufficient"):
        collect_plan(plan)
    service.quota = None


def remove_used_qubit(service):
    service.graph.remove_node(list(service.problems.values())[-1].qubits[0])


def remove_unused_qubit(service):
    service.graph.remove_node(min(set(service.graph) - set(next(iter(service.problems.values())).qubits)))


def rename_solver(service):
    service.name = "Renamed"


def configure_region(service, monkeypatch, region):
    """Select the endpoint through the mock server's metadata API."""
    monkeypatch.delenv("DWAVE_API_ENDPOINT", raising=False)
    Path("dwave.conf").write_text(
        f"[defaults]\nhttp_retry_total = 0\nregion = {region}\n"
        f"metadata_api_endpoint = http://127.0.0.1:{service.port}/metadata/\n"
    )


@pytest.mark.parametrize("change", [remove_used_qubit, remove_used_coupler])
def test_graph_change_keeps_finished_network_and_completed_iterations(service, change, monkeypatch, capsys):
    monkeypatch.setattr("replication.hardware.qpu.Qpu.concurrency", 1)
    plan = build_small_plan(networks=3, iterations=3)
    collect_until_quota(service, plan, 4)
    original_graph = service.graph.copy()
    change(service)
    recording = collect_plan(plan)

    assert "the rest use a new embedding" in capsys.readouterr().out
    assert len(service.problems) == 9
    assert_journal_contains_all_answers(service)
    assert [(span.network, span.first_iteration) for span in recording.devices] == [(0, 0), (1, 0), (1, 1), (2, 0)]
    first, *_, last = recording.devices
    assert first.graph_id != last.graph_id
    assert is_valid_embedding(dict(enumerate(last.embedding)), nx.complete_graph(5), service.graph)
    service.graph = original_graph
    np.testing.assert_array_equal(recording.bits(0), collect_plan(plan, data_directory="uninterrupted").bits(0))


def test_training_converges_across_embedding_change(service):
    plan = build_small_plan(networks=1, iterations=60, reads=1000, kept=10)
    collect_until_quota(service, plan, 35)
    remove_used_qubit(service)
    moments = compute_sample_moments(collect_plan(plan).bits(0).reshape(-1, 5).T)
    assert np.abs(moments - TARGET).max() < 5 * 0.5 / np.sqrt(10 * 1000)


def test_redundant_coupler_loss_keeps_chains(service):
    service.graph = graphs.zephyr_graph(1)
    plan = build_small_plan(networks=1).update_protocol(chain_multiple=2)
    collect_until_quota(service, plan, 1)
    chains = dict(enumerate(read_initial_chains()))
    for coupler in service.graph.subgraph(next(iter(service.problems.values())).qubits).copy().edges:
        if is_valid_embedding(chains, nx.complete_graph(5), nx.restricted_view(service.graph, [], [coupler])):
            service.graph.remove_edge(*coupler)
            break
    before, after = collect_plan(plan).devices
    assert before.graph_id != after.graph_id
    assert before.embedding == after.embedding


@pytest.mark.parametrize("answered_count", range(1, 8))
def test_estimate_is_exact_after_two_graph_changes_with_gauges_and_shims(service, answered_count, capsys):
    """One shim round and two gauges: only an incomplete iteration, or an unused shim, is superseded."""
    service.graph = graphs.chimera_graph(3)
    plan = build_small_plan(networks=1, iterations=5, gauges=2, shim_rounds=1)
    collect_until_quota(service, plan, answered_count)
    remove_used_qubit(service)
    collect_until_quota(service, plan, 2)
    remove_used_qubit(service)
    collect_plan(plan, dry_run=True)
    estimated_count = int(re.findall(r"To submit: (\d+)", capsys.readouterr().out)[-1])
    recording = collect_plan(plan)

    kept_iteration_count = (answered_count - 1) // 2
    assert len(service.problems) - answered_count - 2 == estimated_count == 1 + 2 * (5 - kept_iteration_count)
    assert recording.devices[-1].first_iteration == kept_iteration_count
    assert_journal_contains_all_answers(service)
    Path("data/collected/mine.npz").unlink()
    service.online = False
    np.testing.assert_array_equal(collect_plan(plan).samples, recording.samples)


def test_in_flight_answer_is_decoded_with_its_own_embedding(service, in_flight_journal):
    remove_used_qubit(service)
    collect_plan(PLAN)
    assert_journal_contains_all_answers(service)


@pytest.mark.parametrize("mode", ["item", "http", "failed"])
@pytest.mark.parametrize("change", [remove_unused_qubit, remove_used_qubit, rename_solver])
def test_change_during_run_is_survived(service, change, mode):
    service.stale_identity_mode = mode
    service.hook = lambda event, count: (event, count) == ("submit", 4) and change(service)
    recording = collect_plan(build_small_plan(iterations=4))

    answered = {problem_id: problem for problem_id, problem in service.problems.items() if problem.spins is not None}
    assert len(answered) == 8
    for row in read_journal_rows():
        if row["spins"]:
            identity = answered[row["id"]].job["solver"]
            assert (row["solver"], row["graph_id"]) == (identity["name"], identity["version"]["graph_id"])
    has_one_embedding = len({repr(span.embedding) for span in recording.devices}) == 1
    assert has_one_embedding == (change is not remove_used_qubit)


@pytest.mark.parametrize(
    ("initial_name", "resumed_name"), [(None, None), (NAME, NAME), (NAME, "Renamed"), (None, "Renamed")]
)
def test_renamed_solver_continues_journal(service, initial_name, resumed_name, capsys):
    collect_until_quota(service, build_small_plan(solver=initial_name), 3)
    service.name, service.other_names = "Renamed", ["Other"]
    plan = build_small_plan(solver=resumed_name)
    collect_until_quota(service, plan, 1)

    assert f"{NAME} no longer exists; resuming on Renamed" in capsys.readouterr().out
    assert collect_plan(plan).sampler in (f"{NAME}, Renamed", f"Renamed, {NAME}")
    assert Counter(problem.job["solver"]["name"] for problem in service.problems.values()) == {NAME: 3, "Renamed": 3}


def test_rename_with_new_graph_id_is_accepted_where_placement_fits(service, partial_journal):
    rename_solver(service)
    remove_unused_qubit(service)
    collect_plan(PLAN)
    assert len(service.problems) == PROBLEM_COUNT


@pytest.mark.parametrize(("change", "fit_count"), [(remove_unused_qubit, 2), (remove_used_qubit, 0)])
def test_ambiguous_rename_requires_explicit_solver(service, change, fit_count):
    collect_until_quota(service, build_small_plan(), 3)
    service.name, service.other_names = "Renamed", ["Other"]
    change(service)
    with pytest.raises(ServiceError, match=f"fits on {fit_count} of the online QPUs.*set the sampler's solver"):
        collect_plan(build_small_plan())
    collect_plan(build_small_plan(solver="Renamed"))
    assert len(service.problems) == 6


def test_switch_to_another_existing_solver_starts_new_journal(service):
    collect_until_quota(service, build_small_plan(solver=NAME), 3)
    service.name, service.other_names = "Second", [NAME]
    assert collect_plan(build_small_plan(solver="Second")).sampler == "Second"
    assert len(service.problems) == 3 + 6


def test_region_is_recorded_and_never_changes(service, monkeypatch, request):
    configure_region(service, monkeypatch, REGIONS[0])
    request.getfixturevalue("in_flight_journal")
    configure_region(service, monkeypatch, REGIONS[1])
    request_count = service.events["search"] + service.events["poll"]
    with pytest.raises(InputError, match=f"collected in region '{REGIONS[0]}'.*selects '{REGIONS[1]}'"):
        collect_plan(PLAN)
    assert service.events["search"] + service.events["poll"] == request_count

    configure_region(service, monkeypatch, REGIONS[0])
    assert {span.region for span in collect_plan(PLAN).devices} == {REGIONS[0]}
    assert {row["region"] for row in read_journal_rows()} == {REGIONS[0]}


def test_failed_region_lookup_is_an_error(service, monkeypatch):
    configure_region(service, monkeypatch, REGIONS[0])
    service.inject_fault("regions", HttpError(503, "Busy"))
    with pytest.raises(ServiceError, match=f"region '{REGIONS[0]}' cannot be looked up"):
        collect_plan(PLAN)
