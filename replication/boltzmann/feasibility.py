"""Feasibility of moments: whether any distribution has them.

Pair bounds, triangle inequalities and covariance eigenvalues are necessary conditions only. The exact distance to the
feasible set decides the question for small models. For larger ones, a search for the nearest distribution proves
feasibility if it matches the moments, and otherwise only bounds the distance from above.
"""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from replication.boltzmann.moments import compute_covariance, flatten, get_pair_indices

MAX_EXACT_UNITS = 14
MAX_SEARCH_UNITS = 100
TOLERANCE = 1e-6
"""Violations up to this size are attributed to rounding."""


@dataclass(frozen=True)
class Feasibility:
    """The result of `assess`.

    Attributes
    ----------
    pairs, pairs_violated : int
        Number of unit pairs, and of those outside the Fréchet bounds.
    max_pair_violation : float
        Largest distance of a joint probability from its bounds.
    triples, triples_violated : int
        Number of unit triples, and of those that violate a triangle inequality.
    max_triple_violation : float
        Largest such violation.
    min_eigenvalue : float
        Smallest eigenvalue of the covariance matrix.
    distance : float or None
        Minimum RMSE over all distributions, if it was computed exactly.
    distance_bound : float or None
        RMSE of the nearest distribution found, if there was a search.
    max_moment_error : float or None
        Largest error of that distribution in any one moment.
    """

    pairs: int
    pairs_violated: int
    max_pair_violation: float
    triples: int
    triples_violated: int
    max_triple_violation: float
    min_eigenvalue: float
    distance: float | None = None
    distance_bound: float | None = None
    max_moment_error: float | None = None

    @property
    def verdict(self) -> str:
        """`infeasible`, `feasible`, or `not ruled out` when there is no proof of either."""
        max_violation = max(
            self.max_pair_violation, self.max_triple_violation, -self.min_eigenvalue, self.distance or 0.0
        )
        if max_violation > TOLERANCE:
            return "infeasible"
        is_matched = self.max_moment_error is not None and self.max_moment_error <= TOLERANCE
        return "feasible" if is_matched or self.distance is not None else "not ruled out"

    def __str__(self) -> str:
        conditions = (
            f"{self.verdict}: {self.pairs_violated:,} of {self.pairs:,} pairs and {self.triples_violated:,} of "
            f"{self.triples:,} triples out of bounds, least covariance eigenvalue {self.min_eigenvalue:.3f} "
            f"(necessary conditions only)"
        )
        if self.distance is not None:
            return f"{conditions}; least RMSE {self.distance:.4f}"
        if self.distance_bound is None:
            return conditions
        if self.verdict == "feasible":
            return f"{conditions}; a search found a distribution with these moments"
        return f"{conditions}; the nearest distribution that a search found has RMSE {self.distance_bound:.2g}"


def assess(moments: np.ndarray, *, necessary_only: bool = False) -> Feasibility:
    """Test whether any distribution has the given moments.

    Parameters
    ----------
    moments : ndarray, shape (unit, unit)
        ⟨s_i s_j⟩ of 0/1 units, with the means on the diagonal.
    necessary_only : bool
        Skip the distance to the feasible set. That is exact up to 14 units, and bounded by a search up to 100.

    Returns
    -------
    Feasibility
        The `verdict` and the measurements behind it.
    """
    report = _check_necessary_conditions(moments)
    if necessary_only or len(moments) > MAX_SEARCH_UNITS:
        return report
    if len(moments) <= MAX_EXACT_UNITS:
        return replace(report, distance=least_rmse(moments))
    from replication.boltzmann.nearest import nearest_mixture  # Deferred, because it loads the compiled sampler.

    errors = np.abs(flatten(nearest_mixture(moments).moments - moments))
    return replace(report, distance_bound=float(np.sqrt(np.mean(errors**2))), max_moment_error=float(errors.max()))


def _check_necessary_conditions(moments: np.ndarray) -> Feasibility:
    size = len(moments)
    excess = np.abs(moments - clip_to_pair_bounds(moments))[get_pair_indices(size)]
    triples_violated, max_triple_violation = _check_triangle_inequalities(moments)
    return Feasibility(
        pairs=len(excess),
        pairs_violated=int((excess > TOLERANCE).sum()),
        max_pair_violation=float(excess.max(initial=0.0)),
        triples=comb(size, 3),
        triples_violated=triples_violated,
        max_triple_violation=max_triple_violation,
        min_eigenvalue=float(np.linalg.eigvalsh(compute_covariance(moments))[0]),
    )


def clip_to_pair_bounds(moments: np.ndarray) -> np.ndarray:
    """Clip second moments to the Fréchet bounds, max(0, p + q - 1) ≤ ⟨s_i s_j⟩ ≤ min(p, q).

    Parameters
    ----------
    moments : ndarray, shape (..., unit, unit)
        Moments, with the means p and q on the diagonal.

    Returns
    -------
    ndarray, shape (..., unit, unit)
    """
    p = moments.diagonal(axis1=-2, axis2=-1)[..., None]
    q = p.swapaxes(-1, -2)
    return moments.clip(np.maximum(0, p + q - 1), np.minimum(p, q))


def least_rmse(moments: np.ndarray) -> float:
    """Compute the exact distance to the feasible set, by non-negative least squares over all states.

    If the columns of A are the states' moments minus the target, the x ≥ 0 that minimizes |Ax|² + (Σx - 1)² is
    proportional to the distribution p that minimizes |Ap|², so no penalty weight is needed.

    Parameters
    ----------
    moments : ndarray, shape (unit, unit)
        Target moments. Time and memory grow as 2**unit.

    Returns
    -------
    float
        Minimum RMSE of the first and second moments over all distributions.
    """
    # Deferred, because reading params.yaml imports this module and needs neither SciPy nor numba.
    from scipy.optimize import nnls

    from replication.sampling.equilibrium.enumeration import enumerate_states

    states = enumerate_states(len(moments))
    heads, tails = get_pair_indices(len(moments), diagonal=True)
    errors = states[heads] * states[tails] - flatten(moments)[:, None]
    system = np.vstack([errors, np.ones(states.shape[1])])
    mass, _ = nnls(system, np.eye(len(system))[-1])
    return round(float(np.sqrt(np.mean(np.square(errors @ mass / mass.sum())))), 12)


def _check_triangle_inequalities(moments: np.ndarray) -> tuple[int, float]:
    """Return the number of violating triples and the largest violation.

    The three disagreement probabilities of a triple must satisfy the triangle inequality and sum to at most 2.
    """
    means = np.diag(moments)
    disagreements = np.add.outer(means, means) - 2 * moments
    violation_count, max_violation = 0, 0.0
    for last in range(2, len(moments)):
        first, second = np.triu_indices(last, 1)
        sides = np.stack([disagreements[first, second], disagreements[first, last], disagreements[second, last]])
        perimeter = sides.sum(axis=0)
        excess = np.maximum(2 * sides.max(axis=0) - perimeter, perimeter - 2) / 2
        violation_count += int((excess > TOLERANCE).sum())
        max_violation = max(max_violation, float(excess.max()))
    return violation_count, max_violation
