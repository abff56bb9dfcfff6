"""Maximisation of the exact likelihood, for machines whose visible states can be enumerated."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from replication.boltzmann.marginal import compute_log_weights
from replication.boltzmann.model import uncenter_parameters
from replication.boltzmann.moments import flatten, get_pair_indices, unflatten
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.hidden import add_hidden_units, compute_joint_moments, make_free_mask
from replication.fitting.newton import center_gradient
from replication.fitting.penalty import Penalty
from replication.fitting.target import Target
from replication.sampling.equilibrium.enumeration import (
    MAX_ENUMERATED_UNITS,
    ExactDistribution,
    enumerate_log_weights,
    enumerate_states,
)

_ALWAYS_ENUMERATED_UNITS = 16
_MAX_HIDDEN_TERMS, _MAX_MULTI_START_TERMS = 2**21, 2**17
"""Limits on (visible states × hidden units): for enumeration, and for all `_START_COUNT` starts."""
_GRADIENT_TOLERANCE = 1e-9
_RIDGES = 10.0 ** -np.arange(1, 13)
_MAX_NEWTON_STEPS = 40
_START_COUNT, _START_ITERATIONS, _FINAL_ITERATIONS = 6, 150, 1500


def is_enumerable(visible_count: int, hidden_count: int) -> bool:
    is_cheap = visible_count <= _ALWAYS_ENUMERATED_UNITS or hidden_count << visible_count <= _MAX_HIDDEN_TERMS
    return is_cheap and visible_count <= MAX_ENUMERATED_UNITS


def fit_pairwise(
    target: Target, penalty: Penalty, initial: np.ndarray, support: np.ndarray, progress: Callable[[float], None]
) -> np.ndarray:
    """Newton's method from the parameters `initial`. The means of all products of units contain the whole Hessian.

    A ridge towards `initial` keeps the optimum finite where the target is on or outside the boundary of the feasible
    set. It is relaxed until the moments match or stop improving. Only the parameters in the mask `support` change.
    """
    heads, tails = get_pair_indices(len(initial), diagonal=True)
    masks, moments, start = 1 << heads | 1 << tails, flatten(target.moments), flatten(initial)

    def evaluate_loss(parameters: np.ndarray) -> tuple[float, ExactDistribution]:
        distribution = ExactDistribution.from_log_weights(enumerate_log_weights(unflatten(parameters)))
        loss = distribution.log_partition - parameters @ moments + penalty.compute_value(unflatten(parameters))
        return loss, distribution

    parameters, previous_error, is_free = start, np.inf, flatten(support)
    loss, distribution = evaluate_loss(parameters)
    means = distribution.compute_product_means()
    for index, ridge in enumerate(_RIDGES):
        progress(index / len(_RIDGES))
        for _ in range(_MAX_NEWTON_STEPS):
            residual = moments - means[masks] - flatten(penalty.compute_gradient(unflatten(parameters)))
            residual *= is_free
            error, gradient = float(np.abs(residual).max()), residual - ridge * (parameters - start)
            if np.abs(gradient).max() < error / 10 or error < _GRADIENT_TOLERANCE:
                break
            hessian = means[masks[:, None] | masks] - np.outer(means[masks], means[masks])
            hessian += np.diag(ridge + flatten(penalty.compute_curvature(unflatten(parameters))))
            step = np.zeros_like(gradient)
            step[is_free] = np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
            max_loss = loss + 1e-12
            while True:
                loss, distribution = evaluate_loss(parameters + step)
                if loss + ridge * (step @ (parameters - start + step / 2)) <= max_loss:
                    break
                step /= 2
            parameters, means = parameters + step, distribution.compute_product_means()
        is_stalled = not target.has_observations and ridge < 1e-2 and error > 0.9 * previous_error
        if error < _GRADIENT_TOLERANCE or is_stalled:
            break
        previous_error = error
    return unflatten(parameters)


def fit_hidden(
    pairwise: np.ndarray,
    samples: WeightedSamples,
    penalty: Penalty,
    tolerance: float,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> np.ndarray:
    """Add the hidden units that `penalty` covers. L-BFGS runs from several starts, since the loss is not convex."""
    visible_count, hidden_count = len(pairwise), len(penalty.max_slope) - len(pairwise)
    center = np.pad(samples.means, (0, hidden_count), constant_values=0.5)
    is_free = make_free_mask(visible_count, hidden_count)

    def apply_change(start: np.ndarray, change: np.ndarray) -> np.ndarray:
        return start + uncenter_parameters(center, np.diag(unflatten(change)), unflatten(change))

    def evaluate_loss(change: np.ndarray, start: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = apply_change(start, change)
        log_partition, moments = _enumerate_joint_moments(parameters, visible_count)
        log_weight = sum(weights @ compute_log_weights(parameters, states) for states, weights in samples.iter_blocks())
        gradient = moments - compute_joint_moments(parameters, samples) + penalty.compute_gradient(parameters)
        loss = log_partition - log_weight + penalty.compute_value(parameters)
        return loss, flatten(is_free * center_gradient(gradient, center))

    def minimize_loss(start: np.ndarray, iterations: int) -> tuple[float, np.ndarray]:
        options = {"maxiter": iterations, "ftol": 1e-12, "gtol": tolerance / 1000, "maxcor": 30}
        result = minimize(evaluate_loss, flatten(np.zeros_like(start)), (start,), "L-BFGS-B", jac=True, options=options)
        return result.fun, apply_change(start, result.x)

    is_small = hidden_count << visible_count <= _MAX_MULTI_START_TERMS
    start_count, final_iterations = (_START_COUNT, _FINAL_ITERATIONS) if is_small else (2, 2 * _START_ITERATIONS)
    candidates = []
    for index in range(start_count):
        progress(index / (start_count + 2))
        candidates.append(minimize_loss(add_hidden_units(pairwise, hidden_count, samples, rng), _START_ITERATIONS))
    _, best = min(candidates, key=lambda candidate: candidate[0])
    return minimize_loss(best, final_iterations)[1]


def _enumerate_joint_moments(parameters: np.ndarray, visible_count: int) -> tuple[float, np.ndarray]:
    """log Z and the moments of all units.

    The visible states form a table whose columns are the states of the first half of the units, and whose rows are
    those of the second. A hidden unit's odds are then an outer product, which needs no exponential for each state.
    """
    split = visible_count // 2
    low_states, high_states = enumerate_states(split), enumerate_states(visible_count - split)
    weights, biases = parameters[visible_count:, :visible_count], np.diag(parameters)[visible_count:, None]
    low_odds = np.exp((weights[:, :split] @ low_states + biases).clip(-300, 300))
    high_odds = np.exp((weights[:, split:] @ high_states).clip(-300, 300))
    factors = [1 + np.outer(high, low) for high, low in zip(high_odds, low_odds, strict=True)]
    log_weights = enumerate_log_weights(parameters[:visible_count, :visible_count])
    for factor in factors:
        log_weights += np.log(factor).ravel()
    distribution = ExactDistribution.from_log_weights(log_weights)

    moments = np.pad(distribution.compute_moments(), (0, len(factors)))
    for unit, (factor, high, low) in enumerate(zip(factors, high_odds, low_odds, strict=True), visible_count):
        unit_off = distribution.probabilities.reshape(factor.shape) / factor
        by_low, by_high = high @ unit_off * low, unit_off @ low * high
        moments[unit, :visible_count] = moments[:visible_count, unit] = np.append(
            low_states @ by_low, high_states @ by_high
        )
        moments[unit, unit] = by_low.sum()
    return distribution.log_partition, moments
