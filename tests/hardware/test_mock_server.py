"""The mock server and our client, each against an independent reference: Ocean's sampler and D-Wave's manual."""

import base64

import numpy as np
import pytest
import requests
from dwave.cloud.exceptions import SolverError
from dwave.system import DWaveSampler
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.hardware.sapi import decode_spins
from tests.hardware.cases import build_small_plan, collect_plan
from tests.hardware.mock_server import TOKEN

BIASES, COUPLINGS = {0: 0.1, 4: -0.2, 5: 0.0}, {(0, 4): -0.3, (0, 5): 0.2}


def fetch_answer(service, problem_id):
    address = f"http://127.0.0.1:{service.port}/sapi/problems/{problem_id}/"
    return requests.get(address, headers={"X-Auth-Token": TOKEN}, timeout=30).json()["answer"]


def test_raw_submission_and_answer_match_ocean(service):
    collect_plan(build_small_plan(networks=1, iterations=2))
    *_, (problem_id, our_problem) = service.problems.items()
    assert "num_occurrences" not in fetch_answer(service, problem_id)
    with DWaveSampler() as sampler:
        samples = sampler.sample(our_problem.ising.to_bqm(our_problem.qubits), **our_problem.job["params"])
        assert np.array_equal(
            samples.record.sample.T, decode_spins(fetch_answer(service, problem_id), our_problem.qubits, 40)
        )
    assert (np.diff(samples.record.energy) < 0).any()  # Raw reads are not sorted by energy.
    *_, ocean_problem = service.problems.values()
    assert ocean_problem is not our_problem
    assert ocean_problem.job | {"label": our_problem.job["label"]} == our_problem.job


@pytest.mark.parametrize("immediately", [False, True])
def test_default_answer_is_histogram_sorted_by_energy(service, immediately):
    service.answers_immediately = immediately
    with DWaveSampler() as sampler:
        samples = sampler.sample_ising(BIASES, COUPLINGS, num_reads=200, auto_scale=False)
        record = samples.record
    assert record.num_occurrences.sum() == 200
    assert 1 < len(record) <= 8
    assert (np.diff(record.energy) >= 0).all()
    for spins, energy in samples.data(["sample", "energy"]):
        linear = sum(bias * spins[qubit] for qubit, bias in BIASES.items())
        assert energy == pytest.approx(linear + sum(j * spins[u] * spins[v] for (u, v), j in COUPLINGS.items()))


def test_ocean_parses_failed_problem(service):
    service.get_next_status = lambda problem: "FAILED"
    with DWaveSampler() as sampler, pytest.raises(SolverError, match="Cryostat fault"):
        sampler.sample_ising(BIASES, COUPLINGS).resolve()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=20, unique=True), st.integers(1, 9), st.randoms())
def test_raw_answer_decodes_in_read_order(active, reads, random):
    rows = [{qubit: random.choice("01") for qubit in active} for _ in range(reads)]
    width = (len(active) + 7) // 8
    fields = {
        "active_variables": b"".join(qubit.to_bytes(4, "little") for qubit in active),
        "solutions": b"".join(int("".join(row.values()).ljust(8 * width, "0"), 2).to_bytes(width) for row in rows),
        "energies": bytes(8 * reads),
    }
    answer = {name: base64.b64encode(value).decode() for name, value in fields.items()} | {"num_variables": 100}
    expected = [[1 if row[qubit] == "1" else -1 for row in rows] for qubit in sorted(active)]
    assert decode_spins(answer, sorted(active), reads).tolist() == expected


def test_documented_hardware_answer_decodes():
    """An Advantage's ten reads of two qubits with a ferromagnetic coupling, from "SAPI REST Interface"."""
    answer = {
        "format": "qp",
        "num_variables": 5760,
        "active_variables": "HgAAAB8AAAA=",
        "solutions": "AMA=",
        "energies": "AAAAAAAA8L8AAAAAAADwvw==",
    }
    assert decode_spins(answer, [30, 31], 2).tolist() == [[-1, 1]] * 2
    assert decode_spins(answer | {"num_occurrences": "BgAAAAQAAAA="}, [30, 31], 10).tolist() == [[-1] * 6 + [1] * 4] * 2
    with pytest.raises(ValueError, match="the 2 submitted qubits"):
        decode_spins(answer, [30, 32], 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"fast_anneal": True}, "zero biases"), ({"annealing_time": 1000, "num_reads": 1000}, "Run duration")],
)
def test_documented_limits_are_enforced(options, message):
    with DWaveSampler() as sampler:
        with pytest.raises(SolverError, match=message):
            sampler.sample_ising(BIASES, COUPLINGS, **options).resolve()
        assert sampler.sample_ising({}, COUPLINGS, fast_anneal=True, annealing_time=999, num_reads=1000).first


def test_filter_selects_solver_fields(service):
    def fetch_solver(fields):
        address = f"http://127.0.0.1:{service.port}/sapi/solvers/remote/"
        return requests.get(address, {"filter": fields}, headers={"X-Auth-Token": TOKEN}, timeout=30).json()[0]

    assert fetch_solver("none,+status,+properties.category") == {"status": "ONLINE", "properties": {"category": "qpu"}}
    assert set(fetch_solver("all,-status,-avg_load")) == {"identity", "description", "properties"}
