"""Proper scoring rules; lower is better. An import contract keeps this module out of every forecast."""

from collections.abc import Sequence

import numpy as np

from replication.election.units import WINNERS

MIN_PROBABILITY = 1e-4
"""Lower clip of the log score's probabilities. Samples cannot resolve less, and 0 would give an infinite score."""


def get_outcome(year: int, units: Sequence[str]) -> np.ndarray:
    """Return 1 for each of `units` that the Democrat won in `year`, and 0 for the others."""
    states = WINNERS.loc[year, "democratic_states"].split()
    split_districts = WINNERS.loc[year, "districts_against_their_state"].split()
    return np.array([(unit[:2] in states) != (unit in split_districts) for unit in units], np.uint8)


def compute_brier_score(dem: np.ndarray, rep: np.ndarray, won: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return half the squared error summed over Democrat, Republican and others, averaged over units.

    >>> round(compute_brier_score(np.array([0.8]), np.array([0.2]), np.array([1])), 2)
    0.04
    """
    probabilities = np.stack([dem, rep, np.maximum(1 - dem - rep, 0)])
    errors = probabilities / probabilities.sum(axis=0) - np.stack([won, 1 - won, 0 * won])
    return float(np.average(np.square(errors).sum(axis=0) / 2, weights=weights))


def compute_log_score(dem: np.ndarray, rep: np.ndarray, won: np.ndarray) -> float:
    """Return the mean negative natural logarithm of the winner's probability."""
    return float(-np.log(np.where(won, dem, rep).clip(MIN_PROBABILITY)).mean())


def compute_ranked_probability_score(distribution: np.ndarray, votes: int) -> float:
    """Return the squared distance between the cumulative distributions of the forecast and of the outcome `votes`."""
    return float(np.square(np.cumsum(distribution) - (np.arange(len(distribution)) >= votes)).sum())
