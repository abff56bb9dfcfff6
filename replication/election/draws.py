"""One date's simulated elections, from any sampler, and their statistics."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from replication.boltzmann.samples import WeightedSamples
from replication.election.college import NO_UNIT, College

type Given = Mapping[int, int]
"""Unit index -> winner: 1 for the first side, 0 for the second."""

MIN_SIMULATION_COUNT = 200
"""The smallest effective sample size for which odds are reported. The standard error is then at most 3.5 points."""


def match_given(bits: np.ndarray, given: Given) -> np.ndarray:
    """Return which simulations have every outcome in `given`: (..., unit) -> (...)."""
    return (bits[..., list(given)] == list(given.values())).all(axis=-1)


@dataclass(frozen=True, eq=False)
class ConditionalProbabilities:
    """The first side's win probability given one unit's winner.

    Attributes
    ----------
    probability, stderr : ndarray of shape (winner, unit)
        Row 1 conditions on the first side winning the unit, and row 0 on the second. NaN where the effective sample
        size is below `MIN_SIMULATION_COUNT`.
    """

    probability: np.ndarray
    stderr: np.ndarray


@dataclass(frozen=True, eq=False)
class Draws(WeightedSamples):
    """Weighted elections. `states` has shape (simulation, unit), and is 1 where the first side won.

    Attributes
    ----------
    tipping_points : ndarray or None
        The tipping points of the leading rows, or of all. None for a Boltzmann machine, which has no margins.
    unweighted_count : int or None
        The number of leading rows that are independent draws. The other rows are importance samples of rare upsets.
    """

    tipping_points: np.ndarray | None = None
    unweighted_count: int | None = None

    def drop_importance_samples(self) -> Draws:
        """Return the independent draws alone, with equal weights."""
        assert self.tipping_points is not None
        assert self.unweighted_count is not None
        count = self.unweighted_count
        return Draws(self.states[:count], np.full(count, 1 / count), self.tipping_points[:count], count)

    def compute_vote_distribution(self, college: College) -> np.ndarray:
        """Compute the distribution of the first side's votes, of shape (total + 1,)."""
        return np.bincount(college.votes(self.states), self.weights, college.total + 1)

    def compute_win_probability(self, college: College) -> float:
        """Compute the first side's probability of winning the election."""
        return float(college.compute_win_probability(self.compute_vote_distribution(college)))

    def compute_tipping_probabilities(self) -> np.ndarray:
        """Compute each unit's probability of being the tipping point, of shape (unit,)."""
        assert self.tipping_points is not None
        weights, has_unit = self.weights[: len(self.tipping_points)], self.tipping_points != NO_UNIT
        return np.bincount(self.tipping_points[has_unit], weights[has_unit], self.states.shape[1]) / weights.sum()

    def compute_conditional_probabilities(self, college: College) -> ConditionalProbabilities:
        """Compute the first side's win probability given each winner of each unit."""
        won, squared_weights = college.wins(self.states), np.square(self.weights)
        terms = np.array([self.weights, self.weights * won, squared_weights, squared_weights * won])
        sums, start = np.zeros((len(terms), 2, self.states.shape[1])), 0
        for states, _ in self.iter_blocks():
            block_terms = terms[:, start : start + len(states)]
            sums += np.stack([block_terms @ (1 - states), block_terms @ states], axis=1)
            start += len(states)
        weight, won_weight, square, won_square = sums
        weight = np.where((weight > 0) & (weight**2 >= MIN_SIMULATION_COUNT * square), weight, np.nan)
        probability = won_weight / weight
        squared_error = won_square * (1 - probability) ** 2 + (square - won_square).clip(0) * probability**2
        return ConditionalProbabilities(probability, np.sqrt(squared_error) / weight)
