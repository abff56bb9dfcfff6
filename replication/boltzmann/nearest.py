"""Projection of target moments onto the feasible set, for models too large to enumerate.

The feasible set is the convex hull of the single states' moments, and the distance is the root of the summed squared
error. The search is fully corrective Frank-Wolfe: each round finds descent states by simulated annealing, and then
re-optimizes the weights of all states.

The result is a distribution, so its distance is an upper bound on the minimum. Annealing can miss a descent state,
so the search proves no lower bound.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from replication.boltzmann.moments import compute_weighted_moments, flatten, get_pair_indices, sum_squared_errors
from replication.boltzmann.samples import WeightedSamples
from replication.sampling.ising import Ising, sample_heat_bath

_READ_COUNT = 256
_BETAS = np.geomspace(10, 1e5, 16)
"""Annealing schedule, in units of 1 / (largest field). The last β is large enough to freeze units with weak fields."""
_MAX_NEW_STATE_COUNT = 128
"""Maximum number of states added in one round."""
_MOMENT_TOLERANCE = 1e-8
"""The search stops when no moment error exceeds this."""
_RIDGE = 2e-11
"""Penalty per moment, which makes the weights unique when the states' moments are linearly dependent."""


def nearest_mixture(target: np.ndarray, *, rounds: int = 80, max_states: int = 500, seed: int = 0) -> WeightedSamples:
    """Search for the distribution whose moments have the least summed squared error from `target`.

    Parameters
    ----------
    target : ndarray, shape (unit, unit)
        Target moments.
    rounds : int
        Maximum number of Frank-Wolfe rounds.
    max_states : int
        The search stops once the support is larger than this, since a round's time is cubic in its size.
        Matching a feasible target can require one state per moment, plus one.
    seed : int
        Seed of the annealer.

    Returns
    -------
    WeightedSamples
        The best distribution found, with `states`, `weights` and `moments`.

    Examples
    --------
    Three units with mean 1/2 cannot be mutually exclusive. The projection lowers their means:

    >>> nearest_mixture(np.eye(3) / 2).moments.round(3).tolist()
    [[0.417, 0.083, 0.083], [0.083, 0.417, 0.083], [0.083, 0.083, 0.417]]
    """
    rng = np.random.default_rng(seed)
    states, weights = (np.diag(target) > 0.5).astype(float)[None], np.ones(1)
    for _ in range(rounds):
        moments = compute_weighted_moments(states, weights)
        residual = moments - target
        if np.abs(residual).max() <= _MOMENT_TOLERANCE or len(states) > max_states:
            break
        descent_states = _find_descent_states(states, residual, rng)
        if len(descent_states):
            candidates = np.vstack([states, descent_states])
            states, weights = _optimize_weights(candidates, target, sum_squared_errors(target, moments))
    return WeightedSamples(states, weights)


def _find_descent_states(support: np.ndarray, residual: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return states whose energy Σ_{i≤j} residual_ij s_i s_j is below that of all of `support`, lowest first.

    That energy is the directional derivative of the error towards the state. Half of the reads start at random. The
    others start in `support` and run the cold half of the schedule, which finds better neighbouring states.
    """
    heads, tails = get_pair_indices(len(residual))
    upper = np.triu(residual) / np.abs(residual).max()
    problem = Ising.from_binary(np.diag(upper), heads, tails, upper[heads, tails])
    betas = _BETAS / problem.compute_max_field()
    initial_spins = 2 * support[rng.integers(len(support), size=_READ_COUNT)].T - 1
    spins = [
        sample_heat_bath(problem, betas, _READ_COUNT, rng),
        sample_heat_bath(problem, betas[len(betas) // 2 :], _READ_COUNT, rng, initial_spins),
    ]
    states = np.unique(np.hstack(spins).T > 0, axis=0).astype(float)
    energies = _compute_energies(states, upper)
    lowest = np.argsort(energies, kind="stable")[:_MAX_NEW_STATE_COUNT]
    return states[lowest[energies[lowest] < _compute_energies(support, upper).min() - 1e-9]]


def _optimize_weights(states: np.ndarray, target: np.ndarray, previous_error: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a subset of `states` and weights whose summed squared error is below `previous_error`.

    If the columns of A are the states' moments minus `target`, the optimal weights are proportional to the x ≥ 0
    that minimizes |Ax|² + (Σx - 1)². Repeatedly dropping the states with negative unconstrained weights is much
    faster than exact NNLS and nearly always lowers the error. NNLS is the fallback.
    """
    gram = _compute_error_gram_matrix(states, target) + 1 + _RIDGE * flatten(target).size * np.eye(len(states))
    active = np.arange(len(states))
    while True:
        mass = cho_solve((cholesky(gram[np.ix_(active, active)]), False), np.ones(len(active)))
        if mass.min() > 0:
            break
        active = active[mass > 0]
    weights = mass / mass.sum()
    if sum_squared_errors(target, compute_weighted_moments(states[active], weights)) < previous_error:
        return states[active], weights
    factor = cholesky(gram)
    mass, _ = nnls(factor, solve_triangular(factor, np.ones(len(states)), trans="T"), maxiter=30 * len(states))
    return states[mass > 0], mass[mass > 0] / mass.sum()


def _compute_error_gram_matrix(states: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return AᵀA without forming A: two states that share k active units share k(k + 1) / 2 moments equal to 1."""
    overlaps, upper = states @ states.T, np.triu(target)
    target_products = _compute_energies(states, upper)
    return overlaps * (overlaps + 1) / 2 - np.add.outer(target_products, target_products) + np.square(upper).sum()


def _compute_energies(states: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return ((states @ upper) * states).sum(axis=1)
