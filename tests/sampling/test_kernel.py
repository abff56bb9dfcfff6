"""Sweeps are unbiased and their reads are independent, in each kernel and data type."""

import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.samplers import SimulatedAnnealingSampler
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from replication.runtime.errors import InputError
from replication.sampling.ising import Ising, sample_heat_bath
from replication.sampling.kernels import dispatch, lookup
from replication.sampling.kernels.dispatch import run_sweeps
from replication.sampling.kernels.lane_sweep import NARROW_LANES
from replication.sampling.kernels.lanes import LANES
from replication.sampling.kernels.planning import Stage, plan_stages
from tests.oracles import (
    ALPHA,
    are_within_sampling_error,
    compute_boltzmann_distribution,
    encode_spins,
    have_equal_means,
    make_random_bqm,
    matches_distribution,
)

NO_EDGES = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
KERNELS = [("lanes", dtype) for dtype in (np.int16, np.float32, np.float64)]
KERNELS += [("flips", dtype) for dtype in (np.int16, np.int32, np.int64)]
SHARED_NEIGHBOUR_GRAPHS = {  # each overwrites the ring of stored indices; the last does so within one update
    "chimera": lambda: graphs.chimera_graph(10),
    "pegasus": lambda: graphs.pegasus_graph(6),
    "zephyr": lambda: graphs.zephyr_graph(4),
    "complete": lambda: nx.complete_graph(200),
    "bipartite": lambda: nx.complete_bipartite_graph(10, 700),
}
requires_byte_shuffle = pytest.mark.skipif(not lookup.HAS_BYTE_SHUFFLE, reason="this CPU has no byte shuffle")


def force_kernel(monkeypatch, *stage_fields):
    monkeypatch.setattr(dispatch, "plan_stages", lambda *arguments: [Stage(len(arguments[3]), *stage_fields)])


@pytest.fixture(params=KERNELS, ids=lambda kernel: f"{kernel[0]}-{kernel[1].__name__}")
def each_kernel(request, monkeypatch):
    force_kernel(monkeypatch, *request.param)


def sample_independent_bits(biases, read_count, seed=0, sweep_count=1):
    problem = Ising(np.asarray(biases, float), *NO_EDGES)
    return sample_heat_bath(problem, np.ones(sweep_count), read_count, np.random.default_rng(seed)) > 0


def make_glass(graph, rng, scale=1.0):
    return Ising.from_bqm(make_random_bqm(graph, rng, scale))


def make_dense_problem(size):
    rng, (heads, tails) = np.random.default_rng(size), np.tril_indices(size, -1)
    return Ising(rng.normal(size=size), heads, tails, rng.normal(size=len(heads)))


def build_weight_matrix(problem):
    weights = np.diag(problem.biases)
    weights[problem.heads, problem.tails] = weights[problem.tails, problem.heads] = problem.couplings
    return weights


def compute_field_error(problem, unit):
    weights = build_weight_matrix(problem)
    return np.abs(np.rint(weights / unit) * unit - weights).sum(axis=1).max()


def plan_sweeps(problem, betas, read_count, metropolis=False):
    sizes = len(problem.biases), len(problem.couplings)
    return plan_stages(problem.compute_statistics(), *sizes, betas, read_count, metropolis=metropolis)


@pytest.mark.usefixtures("each_kernel")
class TestEachKernel:
    def test_up_probability_is_logistic(self):
        biases, read_count = np.linspace(-3, 3, 61), 200_000
        expected, actual = expit(-2 * biases), sample_independent_bits(biases, read_count).mean(axis=1)
        assert are_within_sampling_error((actual - expected) / np.sqrt(expected * (1 - expected) / read_count))

    def test_flips_rarer_than_table_resolution_keep_their_rate(self):
        # A pair at (-1, -1) flips its first spin with probability 1/60,000 a sweep, and is then absorbed at (+1, +1).
        field, coupling, pair_count, sweep_count, run_count = 5.5, 12.0, 512, 1000, 40
        heads = 2 * np.arange(pair_count)
        problem = Ising(np.tile([field - coupling, 0], pair_count), heads, heads + 1, np.full(pair_count, -coupling))
        start, rng = np.full((2 * pair_count, 16), -1), np.random.default_rng(0)
        runs = (sample_heat_bath(problem, np.ones(sweep_count), 16, rng, start) for _ in range(run_count))
        ratios = np.array([np.mean(spins > 0) for spins in runs]) / (1 - expit(2 * field) ** sweep_count)
        assert stats.sem(ratios) < 0.03  # so the next assertion rejects a rate that is 15% off
        assert stats.ttest_1samp(ratios, 1).pvalue > ALPHA

    def test_coupled_spins_match_enumeration(self):
        rng, copy_count = np.random.default_rng(1), 50
        bqm = make_random_bqm(nx.complete_graph(4), rng)
        single, offsets = Ising.from_bqm(bqm, range(4)), 4 * np.arange(copy_count)[:, None]
        edges = (offsets + single.heads).ravel(), (offsets + single.tails).ravel()
        problem = Ising(np.tile(single.biases, copy_count), *edges, np.tile(single.couplings, copy_count))
        spins = sample_heat_bath(problem, np.ones(40), 2000, rng)
        states = encode_spins(np.hstack(np.split(spins, copy_count)))
        assert matches_distribution(states, compute_boltzmann_distribution(bqm, range(4)))

    @pytest.mark.parametrize("rule", ["Gibbs", "Metropolis"])
    @pytest.mark.parametrize("density", [0.02, 0.5])
    def test_transition_distribution_matches_ocean(self, rule, density):
        assert_transitions_match_ocean(rule, density, randomize_order=False)

    def test_chains_with_one_seed_share_noise(self):
        problem, start = Ising(np.linspace(-1, 1, 70), *NO_EDGES), np.ones((70, 100))
        from_up, from_down = (
            sample_heat_bath(problem, np.ones(1), 100, np.random.default_rng(0), spins) for spins in (start, -start)
        )
        np.testing.assert_array_equal(from_up, from_down)

    @pytest.mark.parametrize("lag", [1, 2, 16, 63, 64, 1024])
    def test_reads_are_uncorrelated(self, lag):
        spins = 2.0 * sample_independent_bits(np.zeros(200), 4096, seed=lag) - 1
        products = spins[:, lag:] * spins[:, :-lag]
        # Many updates share the entries of each of the 4 tables, so the tables' own sampling variance counts too.
        assert abs(products.mean()) < 4 * np.sqrt(1 / products.size + 1 / (4 * 4096))

    def test_spins_of_one_read_are_uncorrelated(self):
        spins = 2.0 * sample_independent_bits(np.zeros(40), 50_000) - 1
        assert are_within_sampling_error((spins @ spins.T)[np.triu_indices(40, 1)] / np.sqrt(50_000))

    def test_count_over_reads_has_binomial_variance(self):
        counts = np.concatenate([sample_independent_bits(np.zeros(20), 1000, seed).sum(axis=1) for seed in range(100)])
        assert ALPHA < stats.chi2.cdf(np.square(counts - 500).sum() / 250, len(counts)) < 1 - ALPHA


def assert_transitions_match_ocean(rule, density, randomize_order):
    rng, size, read_count, betas = np.random.default_rng(0), 150, 3000, np.array([0.3, 1.0, 2.0])
    bqm = make_random_bqm(nx.gnp_random_graph(size, density, 0), rng, (size * density) ** -0.5)
    start = np.repeat(rng.choice([-1, 1], (size, 1)), read_count, axis=1).astype(np.int8)
    dynamics = {"metropolis": rule == "Metropolis", "randomize_order": randomize_order}
    actual = run_sweeps(Ising.from_bqm(bqm, range(size)), betas, read_count, rng, start, **dynamics)
    expected = SimulatedAnnealingSampler().sample(
        bqm,
        initial_states=(start.T, range(size)),
        beta_schedule_type="custom",
        beta_schedule=betas,
        proposal_acceptance_criteria=rule,
        randomize_order=randomize_order,
        seed=1,
    )
    assert have_equal_means(actual.T, expected.record.sample, variance_floor=0.01)


@pytest.mark.parametrize("rule", ["Gibbs", "Metropolis"])
@pytest.mark.parametrize("density", [0.02, 0.5])
def test_random_order_transition_distribution_matches_ocean(rule, density):
    assert_transitions_match_ocean(rule, density, randomize_order=True)


def assert_lookup_equals_multiplication(problem, read_count, metropolis, seed):
    results = []
    for has_byte_shuffle in (True, False):
        with pytest.MonkeyPatch.context() as monkeypatch:
            force_kernel(monkeypatch, "lanes", np.int16)
            monkeypatch.setattr(lookup, "HAS_BYTE_SHUFFLE", has_byte_shuffle)
            rng = np.random.default_rng(seed)
            spins = run_sweeps(problem, np.full(3, 0.2), read_count, rng, metropolis=metropolis)
            results.append(run_sweeps(problem, np.ones(2), read_count, rng, spins, metropolis=metropolis))
    np.testing.assert_array_equal(*results)


@requires_byte_shuffle
@given(st.integers(1, 80), st.floats(0, 1), st.integers(NARROW_LANES + 1, 200), st.booleans(), st.integers(0, 999))
def test_table_lookup_equals_multiplication(size, density, read_count, metropolis, seed):
    problem = make_glass(nx.gnp_random_graph(size, density, seed), np.random.default_rng(seed))
    assert_lookup_equals_multiplication(problem, read_count, metropolis, seed)


@requires_byte_shuffle
@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("name", SHARED_NEIGHBOUR_GRAPHS)
def test_table_lookup_equals_multiplication_with_reused_indices(name, is_shuffled):
    graph, rng = SHARED_NEIGHBOUR_GRAPHS[name](), np.random.default_rng(0)
    labels = sorted(graph)
    order = [labels[index] for index in rng.permutation(len(labels))] if is_shuffled else labels
    problem = Ising.from_bqm(make_random_bqm(graph, rng, 0.2), order)
    assert_lookup_equals_multiplication(problem, 150, metropolis=is_shuffled, seed=0)


@requires_byte_shuffle
def test_table_lookup_sums_parallel_edges():
    single = make_dense_problem(30)
    edges = (np.concatenate((values, values[::3])) for values in (single.heads, single.tails, single.couplings))
    assert_lookup_equals_multiplication(Ising(single.biases, *edges), 64, metropolis=False, seed=0)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("is_uniform", [False, True])
@given(size=st.integers(1, 40), read_count=st.integers(1, NARROW_LANES), metropolis=st.booleans())
def test_narrow_block_equals_first_lanes_of_full_block(dtype, is_uniform, size, read_count, metropolis):
    problem, results = make_glass(nx.gnp_random_graph(size, 0.3, size), np.random.default_rng(size)), []
    if is_uniform:
        problem = problem.with_weights(problem.biases, np.full(len(problem.couplings), 0.4))
    with pytest.MonkeyPatch.context() as monkeypatch:
        force_kernel(monkeypatch, "lanes", dtype)
        for count in (read_count, LANES):
            rng = np.random.default_rng(0)
            spins = run_sweeps(problem, np.full(3, 0.2), count, rng, metropolis=metropolis)
            results.append(run_sweeps(problem, np.ones(2), count, rng, spins, metropolis=metropolis)[:, :read_count])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("size", [20, 64, 150])
@pytest.mark.parametrize("betas", [np.zeros(2), np.geomspace(0.01, 1, 20), np.full(6, 1000.0)])
def test_alternating_cache_gives_identical_samples(monkeypatch, size, betas):
    problem, results = make_glass(nx.gnp_random_graph(size, 0.8, 0), np.random.default_rng(0), size**-0.5), []
    order = np.random.default_rng(1).permutation(size)  # so that heads are both above and below their tails
    problem = Ising(problem.biases, order[problem.heads], order[problem.tails], problem.couplings)
    for is_alternating in (True, False):
        force_kernel(monkeypatch, "flips", np.int16, is_alternating)
        results.append(run_sweeps(problem, betas, 10, np.random.default_rng(0), metropolis=True))
    np.testing.assert_array_equal(*results)


@given(st.integers(65, 120), st.floats(-3, 8), st.integers(1, 100), st.integers(0, 200), st.booleans())
def test_int16_matrix_is_planned_only_within_rounding_bound(size, log_beta, read_count, sweep_count, metropolis):
    problem = make_dense_problem(size)
    betas, start = np.geomspace(1e-3, 10**log_beta, sweep_count), 0
    unit = problem.compute_statistics().matrix_unit
    assert 2 * np.rint(np.abs(problem.couplings) / unit).max() < 2**15
    for stage in plan_sweeps(problem, betas, read_count, metropolis):
        assert not stage.is_alternating or (metropolis and (stage.stop - start) % 2 == 0)
        if (stage.kernel, stage.dtype) == ("flips", np.int16):
            assert 2 * betas[start : stage.stop].max() * compute_field_error(problem, unit) <= 0.016
        start = stage.stop
    assert start == sweep_count


@pytest.mark.parametrize("large_bias", [1e2, 1e6, 1e12])
def test_small_weights_keep_precision_beside_large_ones(large_bias):
    bits = sample_independent_bits([large_bias, -large_bias] + [0.01] * 300, 1000, sweep_count=2)
    assert not bits[0].any()
    assert bits[1].all()
    assert are_within_sampling_error((bits[2:].mean() - expit(-0.02)) / np.sqrt(0.25 / bits[2:].size))


def test_large_weights_cancel_without_loss_of_precision():
    problem = Ising(np.array([-1e10, 1e8 + 0.5]), np.array([0]), np.array([1]), np.array([-1e8]))
    spins = sample_heat_bath(problem, np.ones(2), 40_000, np.random.default_rng(0))
    assert matches_distribution(encode_spins(spins[1:]), expit(np.array([1.0, -1.0])))


def test_only_product_of_weight_and_beta_matters():
    problem = Ising(np.array([1e-200]), *NO_EDGES)
    spins = sample_heat_bath(problem, np.array([0.5e200]), 40_000, np.random.default_rng(0))
    assert matches_distribution(encode_spins(spins), expit(np.array([1.0, -1.0])))


@given(st.integers(2, 90), st.floats(0.05, 1), st.floats(-3, 8), st.integers(1, 10**7), st.integers(0, 999))
def test_int16_is_planned_only_within_rounding_bound(size, density, log_beta, read_count, seed):
    problem = make_glass(nx.gnp_random_graph(size, density, seed), np.random.default_rng(seed))
    betas = np.geomspace(1e-3, 10**log_beta, 100)
    stages = plan_sweeps(problem, betas, read_count)
    assert stages[-1].stop == 100
    if (stages[0].kernel, stages[0].dtype) == ("lanes", np.int16):
        unit = problem.compute_statistics().int16_unit
        rounded, field_error = np.rint(build_weight_matrix(problem) / unit), compute_field_error(problem, unit)
        assert 2 * betas[: stages[0].stop].max() * field_error <= min(0.5 / np.sqrt(read_count), 0.016) * (1 + 1e-6)
        assert np.abs(rounded).sum(axis=1).max() < 2**15 - 1


def test_kernel_choice_depends_on_problem_and_read_count():
    rng = np.random.default_rng(0)
    sparse, dense = make_glass(graphs.chimera_graph(9), rng, 0.3), make_glass(nx.complete_graph(300), rng)
    assert plan_sweeps(sparse, np.geomspace(0.1, 8, 100), 1000) == [Stage(100, "lanes", np.int16)]
    assert plan_sweeps(sparse, np.full(100, 50.0), 1) == [Stage(100, "flips", np.int32)]
    assert plan_sweeps(dense, np.ones(100), 1000) == [Stage(100, "flips", np.int32)]
    annealing = plan_sweeps(dense, np.geomspace(1e-4, 10, 1000), 64)
    assert (annealing[0].kernel, annealing[-1].kernel) == ("lanes", "flips")
    few_reads = plan_sweeps(dense, np.geomspace(1e-4, 10, 1000), 4, metropolis=True)
    assert [stage[1:] for stage in few_reads] == [
        ("flips", np.int16, True),
        ("flips", np.int16, False),
        ("flips", np.int32, False),
    ]


@pytest.mark.parametrize("size", [3, 100])
def test_random_order_picks_spins_uniformly_and_independently(size):
    # At β = 0 the Metropolis rule accepts every flip, so a spin's sign is the parity of its pick count.
    problem, read_count = Ising(np.zeros(size), *NO_EDGES), 40_000
    start, rng = np.ones((size, read_count)), np.random.default_rng(0)
    spins = run_sweeps(problem, np.zeros(1), read_count, rng, start, metropolis=True, randomize_order=True).astype(
        float
    )
    pair_means = (spins @ spins.T)[np.triu_indices(size, 1)] / read_count
    for actual, expected in ((spins.mean(axis=1), (1 - 2 / size) ** size), (pair_means, (1 - 4 / size) ** size)):
        assert are_within_sampling_error((actual - expected) / np.sqrt((1 - expected**2) / read_count))


def test_state_carries_over_between_stages():
    size, betas = 40, np.repeat([1, 1e4, 1e9, np.inf, 1], 30)
    problem = Ising(np.zeros(size), np.arange(0, size, 2), np.arange(1, size, 2), -np.linspace(9, 10, size // 2))
    assert len(plan_sweeps(problem, betas[:90], 100)) > 1
    assert (sample_heat_bath(problem, betas, 100, np.random.default_rng(0), np.ones((size, 100))) == 1).all()


def test_frozen_read_thaws_when_beta_falls(monkeypatch):
    force_kernel(monkeypatch, "flips", np.int32)
    betas = np.array([100, 100, 100, 0.5])
    spins = sample_heat_bath(Ising(np.ones(1), *NO_EDGES), betas, 10_000, np.random.default_rng(0))
    assert matches_distribution(encode_spins(spins), expit(np.array([1.0, -1.0])))


@given(st.integers(1, 200), st.integers(0, 2**32))
def test_seed_determines_spins_for_any_read_count(read_count, seed):
    problem = Ising(np.zeros(3), *NO_EDGES)
    first, second = (sample_heat_bath(problem, np.ones(2), read_count, np.random.default_rng(seed)) for _ in range(2))
    assert first.shape == (3, read_count)
    assert set(first.ravel()) <= {-1, 1}
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("weight", [np.nan, np.inf])
def test_non_finite_weight_is_rejected(weight):
    with pytest.raises(InputError, match="finite"):
        sample_independent_bits([weight], 1)
