"""The penalty that keeps the 0/1 weights W finite. Biases are not penalised, so a fit matches the means.

A fit maximises the mean log-likelihood minus the penalty. At the optimum, a pair's moment differs from its target by
the penalty's slope, so a slope that is bounded by a fraction of `tolerance` cannot prevent convergence.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

BARRIER_WEIGHT = 6.0
"""|W| at which the barrier starts: an odds ratio of 400."""
_BARRIER_WIDTH, _LAPLACE_WIDTH = 1.0, 0.3
_HUBER_THRESHOLD = 2.0
"""Number of standard deviations beyond which the prior's tails are exponential."""
MAX_PRIOR_SCALE = 4.0
_EMPTY_CELL = 1e-9
_SCARCE_OBSERVATIONS_PER_UNIT = 5


@dataclass(frozen=True, eq=False)
class Penalty:
    """A Huber prior on every W, and a linear barrier above `BARRIER_WEIGHT`.

    Every array is symmetric, shaped (unit, unit), and 0 on the diagonal.
    """

    max_slope: np.ndarray
    """Upper bound on the slope of the prior and the barrier together."""
    prior_curvature: np.ndarray
    prior_slope: np.ndarray
    barrier_mask: np.ndarray
    """The pairs that have a barrier."""

    @classmethod
    def from_moments(
        cls, moments: np.ndarray, observation_count: float, max_slope: np.ndarray | float, scale: np.ndarray | float = 1
    ) -> Self:
        """A prior with standard deviation `scale`, which vanishes as 1 / `observation_count`.

        Only a pair with an empty cell in its contingency table gets the barrier: copies, one-hot sets and screening
        questions, whose maximum-likelihood weight is infinite. The estimate of any finite weight is thus consistent.
        """
        means, off_diagonal = np.diag(moments), 1 - np.eye(len(moments), dtype=moments.dtype)
        smallest_cell = np.minimum(moments, 1 - np.add.outer(means, means) + moments)
        smallest_cell = np.minimum(smallest_cell, np.minimum.outer(means, means) - moments)
        max_slope = max_slope * off_diagonal
        prior_slope = np.minimum(max_slope, _HUBER_THRESHOLD / (scale * observation_count))
        return cls(max_slope, off_diagonal / (scale**2 * observation_count), prior_slope, smallest_cell < _EMPTY_CELL)

    def add_laplace_prior(self, slope: np.ndarray) -> Self:
        """Raise the prior to a Laplace prior with `slope`, rounded at 0, wherever it is weaker than that."""
        slope = np.minimum(slope, self.max_slope)
        curvature = np.maximum(self.prior_curvature, slope / _LAPLACE_WIDTH)
        return replace(self, prior_curvature=curvature, prior_slope=np.maximum(self.prior_slope, slope))

    def add_barrier(self, mask: np.ndarray) -> Self:
        return replace(self, barrier_mask=self.barrier_mask | mask)

    def compute_value(self, parameters: np.ndarray) -> float:
        total = 0.0
        for excess, curvature, slope in self._get_terms(parameters):
            gradient = np.minimum(curvature * excess, slope)
            total += float((gradient * (excess - gradient / np.maximum(2 * curvature, 1e-30))).sum())
        return total / 2  # the matrix holds each pair twice

    def compute_gradient(self, parameters: np.ndarray) -> np.ndarray:
        slopes = (np.minimum(curvature * excess, slope) for excess, curvature, slope in self._get_terms(parameters))
        return np.sign(parameters) * sum(slopes)

    def compute_curvature(self, parameters: np.ndarray) -> np.ndarray:
        terms = self._get_terms(parameters)
        return np.sum(
            [curvature * (excess > 0) * (curvature * excess < slope) for excess, curvature, slope in terms], 0
        )

    def compute_curvature_bound(self, parameters: np.ndarray) -> np.ndarray:
        """The curvature of a quadratic upper bound on the penalty, with which a step cannot overshoot a corner."""
        terms = self._get_terms(parameters)
        bounds = [np.minimum(curvature * (excess > 0), slope / (excess + 1e-30)) for excess, curvature, slope in terms]
        return np.sum(bounds, axis=0)

    def _get_terms(self, parameters: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each Huber term's argument, curvature at 0 and asymptotic slope."""
        magnitudes = np.abs(parameters)
        terms = [(magnitudes, self.prior_curvature, self.prior_slope)]
        if magnitudes.max(where=self.barrier_mask & (self.max_slope > 0), initial=0) > BARRIER_WEIGHT:
            slope = (self.max_slope - self.prior_slope) * self.barrier_mask
            terms.append((np.maximum(magnitudes - BARRIER_WEIGHT, 0), slope / _BARRIER_WIDTH, slope))
        return terms


def compute_max_slope(moments: np.ndarray, tolerance: float) -> np.ndarray:
    """The part of `tolerance` that sampling error does not need: 45% for a moment of 1/2, and 70% for one of 0."""
    return tolerance * (0.7 - 0.5 * np.sqrt((moments * (1 - moments)).clip(0)))


def compute_scarcity_slope(moments: np.ndarray, observation_count: float, tolerance: float) -> np.ndarray:
    """The slope of a Laplace prior for data with few observations per unit.

    Without it a large machine memorises the rows, and the default sampler cannot mix between them. It vanishes as
    1 / `observation_count`², and is weaker for rare units, whose weights it would erase.
    """
    deviations = np.sqrt(np.diag(moments) * (1 - np.diag(moments)))
    scarcity = min(1, _SCARCE_OBSERVATIONS_PER_UNIT * len(moments) / observation_count)
    return 2 * tolerance * scarcity**2 * np.outer(deviations, deviations)


def estimate_prior_scale(parameters: np.ndarray) -> float:
    """The root mean square of the weights, clipped to the range from 1 to `MAX_PRIOR_SCALE`."""
    weights = parameters[np.triu_indices(len(parameters), 1)]
    return float(np.clip(np.linalg.norm(weights) / np.sqrt(max(len(weights), 1)), 1, MAX_PRIOR_SCALE))
