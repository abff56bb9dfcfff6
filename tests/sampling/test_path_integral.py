"""The transverse-field emulator against exact quantum answers, and against Ocean's path-integral sampler."""

import subprocess
import sys
from functools import reduce

import dimod
import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.samplers import PathIntegralAnnealingSampler
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import expm

from replication import AnnealerEmulator
from replication.boltzmann.plan import Plan, Steps, TrainingProtocol
from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plan
from replication.runtime.errors import InputError
from replication.sampling.backends import build_emulator
from replication.sampling.ising import Ising, sample_heat_bath
from replication.sampling.kernels.path_integral import choose_slice_count, sample_path_integral
from replication.sampling.settings import EmulatorSettings
from tests.oracles import (
    ALPHA,
    are_within_sampling_error,
    compute_boltzmann_distribution,
    encode_spins,
    get_state_indices,
    make_random_bqm,
    matches_distribution,
)

THERMAL = {"size": 2, "sweeps": 20, "beta_start": 0.1, "beta_end": 4.0}


def build_hamiltonians(bqm):
    """Return the problem's matrix and that of −Σ σˣ, for variables 0, 1, ..., indexed as `get_state_indices` does."""
    size = len(bqm)
    states = 2 * (np.arange(2**size)[:, None] >> np.arange(size) & 1) - 1
    flip = np.array([[0, 1], [1, 0]])
    flips = [reduce(np.kron, [flip if site == one else np.eye(2) for site in range(size)]) for one in range(size)]
    return np.diag(bqm.energies((states, range(size))) - bqm.offset), -sum(flips)


def get_measurement_probabilities(density):
    return np.diag(density) / np.trace(density)


def run_anneal(bqm, betas, transverse, reads, slices=None, seed=0):
    betas, transverse = np.array(betas, float), np.array(transverse, float)
    problem, rng = Ising.from_bqm(bqm, range(len(bqm))), np.random.default_rng(seed)
    return sample_path_integral(problem, betas, transverse, slices or choose_slice_count(betas, transverse), reads, rng)


def sample_with_ocean(bqm, betas, transverse, reads):
    return PathIntegralAnnealingSampler().sample(
        bqm, num_reads=reads, beta_schedule_type="custom", Hp_field=betas, Hd_field=transverse, seed=1
    )


@pytest.mark.parametrize(("size", "beta", "field"), [(1, 3.0, 0.7), (3, 2.0, 1.0), (4, 4.0, 0.8)])
def test_reads_match_exact_quantum_thermal_state(size, beta, field):
    bqm = make_random_bqm(nx.complete_graph(size), np.random.default_rng(size))
    problem, driver = build_hamiltonians(bqm)
    states = encode_spins(run_anneal(bqm, [beta] * 60, [beta * field] * 60, 20_000))
    assert matches_distribution(states, get_measurement_probabilities(expm(-beta * (problem + field * driver))))
    assert not matches_distribution(states, compute_boltzmann_distribution(bqm, range(size), beta))


def test_emulator_matches_exact_state_of_binary_model():
    graph = nx.path_graph(3)
    bqm = make_random_bqm(graph, np.random.default_rng(0), vartype="BINARY")
    problem, driver = build_hamiltonians(bqm.change_vartype("SPIN", inplace=False))
    schedules = {"beta_schedule": [3.0] * 40, "transverse_schedule": [1.5] * 40}
    samples = AnnealerEmulator(graph).sample(bqm, num_reads=20_000, auto_scale=False, seed=0, **schedules)
    assert matches_distribution(
        get_state_indices(samples, range(3)), get_measurement_probabilities(expm(-3.0 * problem - 1.5 * driver))
    )
    assert samples.info["emulated"]
    assert samples.info["dynamics"] == "path integral"


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(1, 7), st.floats(0.2, 1.5), st.floats(0.1, 3.0), st.integers(0, 1000))
def test_few_slices_match_exact_trotter_product(size, slices, beta, transverse, seed):
    bqm = make_random_bqm(nx.gnp_random_graph(size, 0.8, seed), np.random.default_rng(seed))
    problem, driver = build_hamiltonians(bqm)
    one_slice = expm(-beta * problem / slices) @ expm(-transverse * driver / slices)
    spins = run_anneal(bqm, [beta] * 100, [transverse] * 100, 30_000, slices, seed)
    assert matches_distribution(
        encode_spins(spins), get_measurement_probabilities(np.linalg.matrix_power(one_slice, slices))
    )


def test_default_slice_count_bounds_trotter_error():
    device = build_emulator(EmulatorSettings(sweeps=100, beta_start=0.1, beta_end=8.0, transverse_field=1.0))
    slices = choose_slice_count(device.betas, device.transverse)
    chain = dimod.BQM({0: 0.1, 1: 0.1, 2: -0.3, 3: 0.0}, {(0, 1): -1, (1, 2): -1, (2, 3): -1}, 0, "SPIN")
    problem, driver = build_hamiltonians(chain)
    for beta, transverse in zip(device.betas, device.transverse, strict=True):
        one_slice = expm(-beta * problem / slices) @ expm(-transverse * driver / slices)
        error = get_measurement_probabilities(
            np.linalg.matrix_power(one_slice, slices)
        ) - get_measurement_probabilities(expm(-beta * problem - transverse * driver))
        assert np.abs(error).sum() / 2 < 0.005


def test_zero_field_matches_heat_bath_out_of_equilibrium():
    bqm, betas = make_random_bqm(nx.complete_graph(4), np.random.default_rng(0), 1.0), np.array([0.3, 1.0, 2.0])
    thermal = sample_heat_bath(Ising.from_bqm(bqm, range(4)), betas, 50_000, np.random.default_rng(1))
    assert have_same_distribution(encode_spins(run_anneal(bqm, betas, [0, 0, 0], 50_000)), encode_spins(thermal))


def have_same_distribution(actual, expected):
    size = max(actual.max(), expected.max()) + 1
    counts = np.array([np.bincount(states, minlength=size) for states in (actual, expected)])
    return stats.chi2_contingency(counts[:, counts.sum(axis=0) >= 20]).pvalue > ALPHA


def test_equilibrium_matches_ocean_on_chimera_cell():
    bqm = make_random_bqm(graphs.chimera_graph(1), np.random.default_rng(0))
    betas, transverse = [2.0] * 40, [2.0] * 40
    expected = get_state_indices(sample_with_ocean(bqm, betas, transverse, 3000), range(8))
    assert have_same_distribution(encode_spins(run_anneal(bqm, betas, transverse, 3000)), expected)
    assert not have_same_distribution(encode_spins(run_anneal(bqm, betas, [1.0] * 40, 3000)), expected)


@pytest.mark.parametrize("transverse", [[4.0, 0.0], [6.0, 3.0, 0.5]])
def test_single_qubit_quench_matches_ocean(transverse):
    """Ocean updates qubits in random order, so only a single qubit is comparable out of equilibrium."""
    bqm, betas = dimod.BQM({0: 0.8}, {}, 0, "SPIN"), np.linspace(0.5, 3, len(transverse))
    actual = encode_spins(run_anneal(bqm, betas, transverse, 40_000, slices=256))
    assert have_same_distribution(actual, get_state_indices(sample_with_ocean(bqm, betas, transverse, 40_000), [0]))
    assert not matches_distribution(actual, compute_boltzmann_distribution(bqm, [0], betas[-1]))


def test_reads_are_independent_within_and_between_blocks():
    spins = run_anneal(dimod.BQM({0: 0.0, 1: 0.0}, {(0, 1): -1}, 0, "SPIN"), [2] * 3, [3, 1, 0], 64_000)[0].astype(
        float
    )
    assert are_within_sampling_error(
        [np.mean(spins[lag:] * spins[:-lag]) * np.sqrt(len(spins)) for lag in range(1, 130)]
    )


def test_small_bias_keeps_precision_beside_large_couplings():
    """Qubit 2 has two fixed neighbours whose contributions cancel, and single precision would lose its bias."""
    bqm = dimod.BQM({0: -1e10, 1: -1e10, 2: 0.5}, {(0, 2): 1e9, (1, 2): -1e9}, 0, "SPIN")
    spins = run_anneal(bqm, [1, 1], [0, 0], 10_000)
    assert matches_distribution(
        encode_spins(spins[2:]), compute_boltzmann_distribution(dimod.BQM({0: 0.5}, {}, 0, "SPIN"), [0])
    )


@pytest.mark.parametrize("reads", [1, 65])
def test_seed_determines_spins_for_any_read_count(reads):
    bqm = dimod.BQM(dict.fromkeys(range(40), 0.0), {}, 0, "SPIN")
    first, again, other = (run_anneal(bqm, [1, 2], [2, 0], reads, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (40, reads)
    assert set(first.ravel()) == {-1, 1}
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_recording_stores_origin_and_transverse_field(tmp_path):
    def record_training(**field):
        protocol = TrainingProtocol(
            sampler=EmulatorSettings(**THERMAL, **field),
            steps=Steps(bias=0.5, coupling=0.5),
            rule="plain",
            reads=512,
            kept=5,
            initial_deviation=0.01,
            seed=(0,),
        )
        run_plan(Plan(("a", "b"), protocol, np.array([0]), np.array([80]), target[None], {})).save(tmp_path / "r.npz")
        return Recording.load(tmp_path / "r.npz")

    target = np.array([[0.7, 0.3], [0.3, 0.35]])
    thermal, transverse = record_training(), record_training(transverse_field=1.0)
    assert transverse.origin == "classical path-integral simulation of an annealer (no quantum hardware)"
    assert transverse.hardware is False
    assert transverse.plan.protocol.sampler.transverse_field == 1.0
    assert not transverse.plan.is_equivalent(thermal.plan)
    assert not np.array_equal(transverse.samples, thermal.samples)
    bits = transverse.bits(0).reshape(-1, 2).astype(float)
    assert bits.T @ bits / len(bits) == pytest.approx(target, abs=0.04)


def test_zero_transverse_field_is_not_serialised():
    stored = EmulatorSettings(**THERMAL).model_dump(mode="json")
    assert "transverse_field" not in stored
    assert EmulatorSettings.model_validate(stored) == EmulatorSettings(**THERMAL, transverse_field=0.0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transverse_field": -1}, "transverse_field"),
        ({"transverse_field": 1e6}, "at most 1,024"),
        ({"transverse_field": 1, "sweeps": 1}, "sweeps >= 2"),
    ],
)
def test_invalid_settings_are_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        EmulatorSettings.from_mapping(THERMAL | changes, "samplers.mine")


@pytest.mark.parametrize("transverse", [1.0, [1.0], [1, -1], [1, np.nan], [1, np.inf], "ab", [[1], [1, 2]], [1e9, 0]])
def test_invalid_schedule_is_rejected(transverse):
    with pytest.raises(InputError, match="transverse"):
        AnnealerEmulator(nx.empty_graph(1)).sample_ising(
            {0: 1}, {}, beta_schedule=[1, 1], transverse_schedule=transverse
        )


@pytest.mark.slow
def test_thermal_emulator_does_not_compile_path_integral():
    program = (
        "import networkx, replication\n"
        "from replication.sampling.kernels.path_integral import _run_anneal\n"
        "replication.AnnealerEmulator(networkx.path_graph(2)).sample_ising({0: 1}, {})\n"
        "assert not _run_anneal.signatures"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("read_count", [1, 8])
def test_vector_width_does_not_change_samples(read_count):
    rng, (heads, tails) = np.random.default_rng(0), np.tril_indices(12, -1)
    problem = Ising(rng.normal(size=12), heads, tails, rng.normal(0, 0.3, len(heads)))
    schedule = np.geomspace(0.1, 1, 20), np.linspace(2, 0.5, 20), 8
    narrow, wide = (
        sample_path_integral(problem, *schedule, count, np.random.default_rng(1)) for count in (read_count, 64)
    )
    np.testing.assert_array_equal(narrow, wide[:, :read_count])
