"""Enumeration against dimod's energies and direct summation."""

import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from replication.runtime.errors import InputError
from replication.sampling.equilibrium.enumeration import (
    ExactDistribution,
    enumerate_energies,
    enumerate_log_weights,
    enumerate_states,
)
from replication.sampling.ising import Ising


def make_parameters(unit_count, seed):
    matrix = np.random.default_rng(seed).normal(size=(unit_count, unit_count))
    return (matrix + matrix.T) / 2


def test_state_index_has_unit_i_in_bit_i():
    assert enumerate_states(2).tolist() == [[0, 1, 0, 1], [0, 0, 1, 1]]


@given(st.integers(1, 8), st.integers(0, 999))
def test_energies_match_dimod(unit_count, seed):
    bqm = dimod.generators.gnp_random_bqm(unit_count, 0.7, "SPIN", random_state=seed)
    spins = 2 * enumerate_states(unit_count).T.astype(np.int8) - 1
    expected = bqm.energies((spins, range(unit_count))) - bqm.offset
    np.testing.assert_allclose(enumerate_energies(Ising.from_bqm(bqm, range(unit_count))), expected, atol=1e-12)


@given(st.integers(1, 8), st.integers(0, 999))
def test_distribution_matches_direct_summation(unit_count, seed):
    parameters, states = make_parameters(unit_count, seed), enumerate_states(unit_count)
    log_weights = np.einsum("is,ij,js->s", states, np.triu(parameters), states)
    probabilities = np.exp(log_weights - logsumexp(log_weights))
    distribution = ExactDistribution.from_log_weights(enumerate_log_weights(parameters))
    assert distribution.log_partition == pytest.approx(logsumexp(log_weights))
    np.testing.assert_allclose(distribution.probabilities, probabilities)
    np.testing.assert_allclose(distribution.compute_moments(), (states * probabilities) @ states.T)


def test_samples_follow_the_distribution():
    distribution = ExactDistribution.from_log_weights(enumerate_log_weights(make_parameters(4, 0)))
    states = distribution.sample_states(20_000, np.random.default_rng(0))
    counts = np.bincount((1 << np.arange(4)) @ states, minlength=16)
    assert stats.chisquare(counts, 20_000 * distribution.probabilities).pvalue > 1e-4


def test_more_than_20_units_are_refused():
    with pytest.raises(InputError, match="at most 20 units, got 21"):
        enumerate_log_weights(np.zeros((21, 21)))
