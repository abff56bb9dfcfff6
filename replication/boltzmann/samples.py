"""Weighted binary samples: the one representation of data sets, sampler output and enumerated distributions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from replication.boltzmann.moments import compute_sample_moments, compute_weighted_moments

_BLOCK_ROWS = 16384


@dataclass(frozen=True, eq=False)
class WeightedSamples:
    """A discrete distribution over 0/1 vectors.

    Attributes
    ----------
    states : ndarray of shape (sample, unit)
        0 or 1, in any numeric dtype. Rows may repeat.
    weights : ndarray of shape (sample,)
        The probability of each row. The weights sum to 1.

    Examples
    --------
    >>> WeightedSamples.from_counts(np.array([[1, 0], [1, 1]]), np.array([3, 1])).moments.tolist()
    [[1.0, 0.25], [0.25, 0.25]]
    """

    states: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_counts(cls, states: np.ndarray, counts: np.ndarray | None = None) -> Self:
        """Normalise `counts`, of shape (sample,), to weights. By default all rows have equal weight."""
        if counts is None:
            counts = np.ones(len(states))
        # Scaling by a power of two is exact, and keeps the sum from overflowing.
        scaled = np.ldexp(counts, -np.frexp(counts.max(initial=0))[1])
        return cls(states, scaled / scaled.sum())

    @property
    def effective_count(self) -> int:
        """Kish's effective sample size, which equals the row count if all weights are equal."""
        return round(1 / np.square(self.weights).sum()) if len(self.weights) else 0

    @cached_property
    def means(self) -> np.ndarray:
        """⟨s_i⟩, of shape (unit,)."""
        return sum((weights @ states for states, weights in self.iter_blocks()), np.zeros(self.states.shape[1]))

    @cached_property
    def moments(self) -> np.ndarray:
        """⟨s_i s_j⟩, of shape (unit, unit), with the means on the diagonal."""
        if len(self.weights) and not np.ptp(self.weights):  # counting is several times faster than weighting
            return (compute_sample_moments(self.states.T) * self.weights.sum()).clip(0, 1)
        total = np.zeros((self.states.shape[1],) * 2)
        for states, weights in self.iter_blocks():
            total += compute_weighted_moments(states, weights)
        return ((total + total.T) / 2).clip(0, 1)

    def select_units(self, units: np.ndarray | slice) -> WeightedSamples:
        """Return the marginal distribution of the columns `units`."""
        return WeightedSamples(self.states[:, units], self.weights)

    def iter_blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield `(states, weights)` for consecutive blocks of rows, with `states` converted to float64."""
        for start in range(0, len(self.states), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            yield self.states[rows].astype(float), self.weights[rows]

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw rows with replacement, as an array of shape (size, unit)."""
        return self.states[rng.choice(len(self.states), size, p=self.weights)]
