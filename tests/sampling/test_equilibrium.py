"""The default sampler is in equilibrium, on models whose barriers no plain chain can cross, or it raises."""

import io
import itertools
from functools import reduce
from unittest.mock import patch

import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from replication import GibbsSampler
from replication.runtime.errors import ConvergenceError, InputError
from replication.sampling.equilibrium import annealing, elimination, monitor, schemes
from replication.sampling.equilibrium import sampler as module
from replication.sampling.equilibrium.sampler import NotConverged, estimate_log_partition, sample_equilibrium
from replication.sampling.ising import Ising, sample_heat_bath
from tests.oracles import (
    ALPHA,
    are_within_sampling_error,
    compute_boltzmann_distribution,
    get_state_indices,
    make_random_bqm,
    matches_distribution,
)
from tests.sampling.solvable import (
    BlockModel,
    join_models,
    make_ferromagnet,
    make_narrow_mode,
    make_one_hot,
    make_wishart_instance,
)

MODELS_WITH_BARRIERS = {
    "ferromagnet of 30": lambda: make_ferromagnet(30, 0.2, 0.02),
    "ferromagnet of 200": lambda: make_ferromagnet(200, 0.02, 0.003, is_gauged=True),
    "critical ferromagnet": lambda: make_ferromagnet(40, 0.035, 0.01),
    "frozen ferromagnet": lambda: make_ferromagnet(60, 50.0, 0.01),
    "one-hot": lambda: make_one_hot(30, 10),
    "copies": lambda: BlockModel([8, 8, 7, 2], [0.05, -0.03, 0.02, 0.3], 0.004 - np.diag([3, 3, 3, 5]), is_gauged=True),
    "separate copies": lambda: BlockModel([22, 3, 2], [0.02, -0.1, 0.3], -3 * np.eye(3)),
    "rare narrow mode": lambda: make_narrow_mode(100, -4),
    "dominant narrow mode": lambda: make_narrow_mode(100, 3),
}


@pytest.mark.parametrize(
    ("size", "coupling", "field", "exact"), [(10, 0.5, 0.1, 0.761), (4, 1, 0.3, 0.83), (2, 3, 0.5, 0.76)]
)
def test_small_ferromagnet_has_exact_magnetisation(size, coupling, field, exact):
    bqm = make_ferromagnet(size, coupling, field).problem.to_bqm(range(size))
    samples = GibbsSampler().sample(bqm, num_reads=20_000, seed=0)
    assert are_within_sampling_error((samples.record.sample.mean() - exact) / np.sqrt((1 - exact**2) / 20_000))
    assert samples.info == {"equilibrium": True, "method": "enumeration", "num_sweeps": 0, "error": 0}


@pytest.mark.parametrize("name", MODELS_WITH_BARRIERS)
def test_model_with_barriers_matches_exact_distribution(name):
    model = MODELS_WITH_BARRIERS[name]()
    result = sample_equilibrium(model.problem, 4000, np.random.default_rng(0))
    assert matches_distribution(model.compute_class_indices(result.spins), model.probabilities)
    assert result.error <= 0.002


@pytest.mark.parametrize("name", ["ferromagnet of 30", "one-hot", "separate copies", "rare narrow mode"])
def test_the_partition_function_is_within_its_standard_error(name):
    model = MODELS_WITH_BARRIERS[name]()
    estimate, error = estimate_log_partition(model.problem, np.random.default_rng(0))
    assert abs(estimate - model.log_partition) < 4 * error + 1e-4
    assert error < 0.05


def test_weak_couplings_need_only_plain_chains():
    model = make_ferromagnet(100, 0.004, 0.1)
    result = sample_equilibrium(model.problem, 4000, np.random.default_rng(0))
    assert result.method == "chains"
    assert matches_distribution(model.compute_class_indices(result.spins), model.probabilities)


def test_strongly_coupled_ring_matches_transfer_matrix():
    rng, size, reads = np.random.default_rng(0), 100, 4000
    biases, spin = rng.normal(0, 0.1, size), np.array([-1, 1])
    ring = Ising(biases, np.arange(size), (np.arange(size) + 1) % size, np.full(size, -3.0))
    transfers = [np.exp(3 * np.outer(spin, spin) - bias * spin[:, None]) for bias in biases]
    weights = np.array([np.diag(reduce(np.matmul, transfers[site:] + transfers[:site])) for site in range(size)])
    probabilities = weights[:, 1] / weights.sum(axis=1)
    result = sample_equilibrium(ring, reads, rng)
    assert result.method == "elimination"
    assert are_within_sampling_error(
        ((result.spins > 0).mean(axis=1) - probabilities) / np.sqrt(probabilities * (1 - probabilities) / reads)
    )
    assert are_within_sampling_error(np.corrcoef(result.spins[0, 1:], result.spins[0, :-1])[0, 1] * np.sqrt(reads))


def test_a_narrow_mode_is_not_lost_among_the_many_states_of_one_hot_sets_and_copies():
    models = [make_narrow_mode(120, -3), *[make_one_hot(8, 12)] * 3, *[make_ferromagnet(2, 3, 0.1)] * 3]
    problem, parts = join_models(models)
    spins = sample_equilibrium(problem, 2000, np.random.default_rng(0)).spins
    for model, part in zip(models, parts, strict=True):
        assert matches_distribution(model.compute_class_indices(spins[part]), model.probabilities)


def test_a_family_of_narrow_modes_too_large_to_list_raises():
    problem, _ = join_models([make_narrow_mode(160, -3), *[make_ferromagnet(8, 1, 0.01)] * 6])
    with pytest.raises(NotConverged, match="a mode is undersampled"):
        sample_equilibrium(problem, 100, np.random.default_rng(0), effort=0.02)


@pytest.mark.parametrize(
    ("count", "expected_count", "outlier_weight", "accepted"),
    [(30, 30, 1, True), (30, 30, 2000, True), (30, 150, 1, False), (30, 150, 2000, False), (0, 1, 50_000, False)],
)
def test_one_outlying_weight_does_not_reject_a_path_that_reaches_the_mode(
    count, expected_count, outlier_weight, accepted
):
    """Of 1,024 reads, `count` end in a mode. Its own reads, apart from one outlier, predict `expected_count`."""
    spins = np.ones((4, 1024), np.int8)
    pilot = schemes.Run(None, spins, np.zeros(1024), np.where(np.arange(1024) < count, 0, 1), None)
    weights, regions = np.full(512, 2 * expected_count / 1024), np.arange(512) % 2
    weights[0] *= outlier_weight
    mode_pilot = schemes.Run(None, spins[:, :512], np.log(weights), regions, None)
    assert bool(schemes._assign_to_uniform_path(pilot, [mode_pilot], 2, is_complete=True)) == accepted


def test_one_escaped_read_per_pilot_is_tolerated(monkeypatch):
    model, assign_correctly = make_narrow_mode(100, 8), schemes.assign_modes

    def assign_with_one_error(modes, spins):
        regions = assign_correctly(modes, spins)
        if len(regions) % 512 == 0:
            regions[0] = (regions[0] + 1) % len(modes)
        return regions

    monkeypatch.setattr(schemes, "assign_modes", assign_with_one_error)
    result = sample_equilibrium(model.problem, 4000, np.random.default_rng(0), effort=0.02)
    assert matches_distribution(model.compute_class_indices(result.spins), model.probabilities)


def test_tempered_reads_are_independent():
    model, calls, reads = make_ferromagnet(24, 0.2, 0.02), 40, 200
    draws = [sample_equilibrium(model.problem, reads, np.random.default_rng(seed)) for seed in range(calls)]
    assert {result.method for result in draws} == {"tempering"}
    probability = model.probabilities[13:].sum()
    scores = (np.array([result.spins.sum(axis=0) > 0 for result in draws]) - probability) / np.sqrt(
        probability * (1 - probability)
    )
    assert ALPHA < stats.chi2.cdf(np.square(scores.sum(axis=1)).sum() / reads, calls) < 1 - ALPHA
    assert are_within_sampling_error((scores[:, 1:] * scores[:, :-1]).sum() / np.sqrt(scores.size))


@pytest.mark.parametrize("enumerated", [20, 0])
@settings(max_examples=15, deadline=None)
@given(
    st.integers(3, 12), st.floats(0.3, 3), st.floats(0.3, 1), st.sampled_from(["SPIN", "BINARY"]), st.integers(0, 999)
)
def test_random_models_match_enumeration(enumerated, size, beta, density, vartype, seed):
    bqm = make_random_bqm(nx.gnp_random_graph(size, density, seed), np.random.default_rng(seed), 1.0, vartype)
    with patch.object(module, "MAX_ENUMERATED_UNITS", enumerated), patch.object(elimination, "MAX_SPINS", 0):
        samples = GibbsSampler().sample(bqm, num_reads=3000, beta=beta, seed=seed)
    exact = compute_boltzmann_distribution(bqm, range(size), beta)
    counts = np.bincount(get_state_indices(samples, range(size)), minlength=len(exact))
    tail_probabilities = np.minimum(stats.binom.cdf(counts, 3000, exact), stats.binom.sf(counts - 1, 3000, exact))
    assert tail_probabilities.min() > ALPHA / len(exact)


def test_high_temperature_glass_matches_long_chains():
    rng, (heads, tails), reads = np.random.default_rng(0), np.triu_indices(100, 1), 1000
    glass = Ising(rng.normal(0, 0.3, 100), heads, tails, rng.normal(0, 0.1, len(heads)))
    result, chains = sample_equilibrium(glass, reads, rng), sample_heat_bath(glass, np.ones(1000), reads, rng)
    assert result.method == "tempering"
    error = np.sqrt((result.spins.var(axis=1) + chains.var(axis=1)) / reads)
    assert are_within_sampling_error((result.spins.mean(axis=1) - chains.mean(axis=1)) / error)


def test_a_glass_that_tempering_cannot_solve_raises():
    rng, (heads, tails) = np.random.default_rng(0), np.triu_indices(100, 1)
    glass = Ising(np.zeros(100), heads, tails, rng.normal(0, 1, len(heads)))
    with pytest.raises(NotConverged, match="num_sweeps"):
        sample_equilibrium(glass, 100, rng, effort=0.01)


def test_the_seed_fixes_the_reads():
    bqm = make_ferromagnet(30, 0.1, 0.02).problem.to_bqm(range(30))
    first, second = (GibbsSampler().sample(bqm, num_reads=50, seed=3) for _ in range(2))
    np.testing.assert_array_equal(first.record.sample, second.record.sample)
    dimod.testing.assert_sampleset_energies(first, bqm)


def test_few_reads_pass_the_same_checks_as_1000():
    problem = make_narrow_mode(60, 0).problem
    few, many = (sample_equilibrium(problem, count, np.random.default_rng(0)) for count in (100, 1000))
    assert (few.method, few.sweeps, few.error) == ("tempering", many.sweeps, many.error)
    np.testing.assert_array_equal(few.spins, many.spins[:, :100])


@pytest.mark.slow
def test_dominant_planted_phase_is_sampled_at_100_reads():
    """The paramagnetic phase has ln Z = 196.05, and the two planted states alone have 197.27: over 77% of the mass."""
    problem, planted = make_wishart_instance(96, alpha=0.75, beta=5.5, seed=1)
    spins = sample_equilibrium(problem, 100, np.random.default_rng(0)).spins
    assert np.mean(np.abs(planted @ spins) > 70) > 0.65


def make_glass(spin_count=100):
    return dimod.generators.ran_r(1, spin_count, seed=0)


@pytest.fixture
def fake_clock(monkeypatch):
    """The monitor's clock advances one second at each reading."""
    monkeypatch.setattr(monitor, "time", type("Clock", (), {"monotonic": itertools.count().__next__}))


def test_time_limit_raises_and_does_not_change_the_samples(fake_clock):
    with pytest.raises(ConvergenceError, match="time_limit=60 seconds ran out while"):
        GibbsSampler().sample(make_glass(), time_limit=60, seed=0)
    first, second = (GibbsSampler().sample(make_glass(24), num_reads=9, time_limit=t, seed=0) for t in (None, 10**6))
    np.testing.assert_array_equal(first.record.sample, second.record.sample)


@pytest.mark.parametrize("time_limit", [0, -1, np.nan, "1"])
def test_invalid_time_limit_is_named(time_limit):
    with pytest.raises(InputError, match="time_limit"):
        GibbsSampler().sample(make_glass(3), time_limit=time_limit)


@pytest.mark.parametrize(("is_terminal", "show_progress"), [(True, True), (True, False), (False, True)])
def test_progress_is_drawn_only_on_a_terminal(fake_clock, monkeypatch, is_terminal, show_progress):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    GibbsSampler().sample(make_glass(24), show_progress=show_progress, seed=0)
    assert ("Annealing reads" in stream.getvalue()) == (is_terminal and show_progress)


def test_long_anneal_is_divided_into_short_kernel_calls(monkeypatch):
    """Python handles Ctrl-C between kernel calls. 64 reads of this anneal take about 0.2 seconds."""
    read_counts = []

    def record_call(links, biases, reference, schedule, groups, spins, seed):
        read_counts.append(spins.shape[1])
        return np.zeros(spins.shape[1]), np.zeros(len(schedule))

    monkeypatch.setattr(annealing, "run_importance_sweeps", record_call)
    path = annealing.AnnealingPath(np.zeros(100), np.linspace(0, 1, 18_000), annealing.FlipGroups.from_sets([], 0))
    annealing.anneal_reads(Ising.from_bqm(make_glass()), path, 1024, np.random.default_rng(0))
    assert read_counts == [64] * 16
