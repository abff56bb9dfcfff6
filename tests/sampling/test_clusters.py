"""Cluster updates against enumeration and the exact solution of the square lattice."""

import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.support.lattice import CRITICAL_BETA, compute_energy_moments, make_lattice
from replication import GibbsSampler
from replication.sampling.equilibrium import sampler
from replication.sampling.equilibrium.clusters import find_ferromagnet, sample_by_clusters
from replication.sampling.ising import Ising
from tests.oracles import ALPHA, are_within_sampling_error, compute_boltzmann_distribution, matches_distribution
from tests.sampling.solvable import make_ferromagnet


@pytest.mark.parametrize("beta", [0.2, CRITICAL_BETA, 0.8])
def test_lattice_solution_matches_enumeration(beta):
    energies = dimod.ExactSolver().sample(make_lattice(4)).record.energy
    weights = np.exp(-beta * energies)
    expected = np.average(energies, weights=weights), float(np.cov(energies, aweights=weights, ddof=0))
    assert compute_energy_moments(4, beta) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("beta", [0.5, 0.6, pytest.param(CRITICAL_BETA, marks=pytest.mark.slow)])
def test_lattice_has_exact_energy_and_independent_signs(beta):
    samples = GibbsSampler().sample(make_lattice(32), num_reads=1000, beta=beta, seed=0)
    (mean, variance), signs = compute_energy_moments(32, beta), np.sign(samples.record.sample.sum(axis=1))
    assert samples.info["method"] == "clusters"
    assert samples.info["error"] < 0.004
    scores = (samples.record.energy.mean() - mean) / np.sqrt(variance), signs.mean(), np.mean(signs[1:] * signs[:-1])
    assert are_within_sampling_error(np.multiply(scores, np.sqrt(1000)))
    assert samples.record.energy.var() == pytest.approx(variance, rel=0.2)


def test_frozen_binary_antiferromagnet_has_both_ground_states():
    bqm = (-1 * make_lattice(24)).change_vartype("BINARY", inplace=False)
    samples = GibbsSampler().sample(bqm, num_reads=200, beta=1e4 / 3, seed=0).aggregate()
    assert samples.record.energy.tolist() == [-2 * 24**2] * 2
    assert stats.binomtest(int(samples.record.num_occurrences[0]), 200).pvalue > ALPHA


@settings(max_examples=15, deadline=None)
@given(st.integers(2, 8), st.floats(0.1, 2), st.integers(0, 999))
def test_gauged_ferromagnets_with_biases_match_enumeration(spin_count, scale, seed):
    rng = np.random.default_rng(seed)
    graph = nx.compose(nx.path_graph(spin_count), nx.gnp_random_graph(spin_count, 0.4, seed))
    signs = rng.choice([-1, 1], spin_count)
    couplings = {(i, j): -rng.exponential(scale) * signs[i] * signs[j] for i, j in graph.edges}
    bqm = dimod.BQM.from_ising(dict(enumerate(rng.uniform(-0.3, 0.1, spin_count) * signs)), couplings)
    spins = sample_by_clusters(find_ferromagnet(Ising.from_bqm(bqm, range(spin_count))), 3000, rng, 1).spins
    expected = compute_boltzmann_distribution(bqm, range(spin_count))
    counts = np.bincount((1 << np.arange(spin_count)) @ (spins > 0), minlength=len(expected))
    tail_probabilities = np.minimum(stats.binom.cdf(counts, 3000, expected), stats.binom.sf(counts - 1, 3000, expected))
    assert tail_probabilities.min() > ALPHA / len(expected)


@pytest.mark.parametrize(
    ("biases", "couplings", "is_unfrustrated"),
    [
        ([0, 0, 0], [1, 1, -1], True),
        ([0, 0, 0], [1, 1, 1], False),
        ([0, 0, 0], [1, -1, 0], True),
        ([0, 0, 0], [1e-9, -1, -1], False),
        ([5, 0, 5], [-1, -1, -1], True),
        ([5, 0, -5], [-1, -1, -1], False),
    ],
)
def test_frustration_of_a_triangle(biases, couplings, is_unfrustrated):
    problem = Ising(np.array(biases, float), np.array([0, 1, 2]), np.array([1, 2, 0]), np.array(couplings, float))
    assert (find_ferromagnet(problem) is not None) == is_unfrustrated


def test_dense_ferromagnet_falls_back_to_clusters(monkeypatch):
    def fail(*_):
        raise sampler.NotConverged("work limit")

    monkeypatch.setattr(sampler, "sample_by_tempering", fail)
    model = make_ferromagnet(30, 0.2, 0.02, is_gauged=True)
    result = sampler.sample_equilibrium(model.problem, 4000, np.random.default_rng(0))
    assert result.method == "clusters"
    assert matches_distribution(model.compute_class_indices(result.spins), model.probabilities)
