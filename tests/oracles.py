"""Reference distributions from dimod's enumeration, and statistical comparisons."""

import dimod
import numpy as np
from scipy import stats

ALPHA = 1e-4
"""The probability that a correct sampler fails one comparison. Seeds are fixed, so results are repeatable."""


def make_random_bqm(graph, rng, scale=0.5, vartype="SPIN"):
    linear = {node: rng.normal(0, scale) for node in graph.nodes}
    return dimod.BQM(linear, {edge: rng.normal(0, scale) for edge in graph.edges}, 1.5, vartype)


def get_state_indices(samples, labels):
    """Return each read as an integer whose bit i is set if `labels[i]` is positive."""
    return encode_spins(samples.record.sample[:, [samples.variables.index(label) for label in labels]].T)


def encode_spins(spins):
    """Return each column of `spins` (spin, read) as an integer whose bit i is set if spin i is positive."""
    return (1 << np.arange(len(spins))) @ (spins > 0)


def compute_boltzmann_distribution(bqm, labels, beta=1.0):
    """Return the probability of each state, indexed as in `get_state_indices`."""
    states = dimod.ExactSolver().sample(bqm)
    weights = np.zeros(len(states))
    weights[get_state_indices(states, labels)] = np.exp(-beta * (states.record.energy - states.record.energy.min()))
    return weights / weights.sum()


def matches_distribution(states, probabilities):
    """Apply Pearson's chi-squared test, with the rare states pooled."""
    observed, expected = np.bincount(states, minlength=len(probabilities)), probabilities * len(states)
    is_common = expected >= 10
    if expected[~is_common].sum() > 0:
        observed, expected = (np.append(counts[is_common], counts[~is_common].sum()) for counts in (observed, expected))
    return stats.chisquare(observed, expected).pvalue > ALPHA


def are_within_sampling_error(scores):
    """Test that standard normal scores have mean 0, with a Bonferroni correction."""
    return np.abs(scores).max() < stats.norm.isf(ALPHA / (2 * np.size(scores)))


def have_equal_means(actual, expected, variance_floor=1e-3):
    """Apply a two-sample test to each column of two arrays of shape (read, statistic)."""
    variance = actual.var(axis=0) / len(actual) + (expected.var(axis=0) + variance_floor) / len(expected)
    return are_within_sampling_error((actual.mean(axis=0) - expected.mean(axis=0)) / np.sqrt(variance))
