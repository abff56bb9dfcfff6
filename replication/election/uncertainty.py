"""Monte Carlo standard errors for correlated samples.

Reads share their iteration's weights, and each iteration's weights depend on the previous one's, so only networks
are independent. A network's expected result is a smooth function of its national error, so its variance is estimated
from its residual against the cubic through its four neighbours.
"""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

_MIN_NETWORK_COUNT = 13
"""With fewer networks, the curvature between them would inflate the estimated variance."""
_DIFFERENCE_ORDER = 4
_FINITE_DIFFERENCE_STEP = 1e-6
_MAX_AUTOCORRELATION = 0.9


class Estimate(NamedTuple):
    value: np.ndarray
    stderr: np.ndarray


def estimate_statistic(
    values: np.ndarray, weights: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Estimate:
    """Estimate a smooth function of a weighted mean, with its standard error by the delta method.

    The variance comes from the differences between networks if there are enough, and otherwise from the iterations.

    Parameters
    ----------
    values : ndarray of shape (network, iteration, ...)
    weights : ndarray of shape (network,)
    statistic : callable, optional
        Applied to the mean, of shape (...). The default is the identity.
    """
    is_used = weights > 0
    values, weights = values[is_used], weights[is_used] / weights.sum()
    iteration_means = np.tensordot(weights, values, 1)
    mean = iteration_means.mean(axis=0)
    value = statistic(mean)

    def compute_influences(points: np.ndarray) -> np.ndarray:
        """Compute the directional derivative of `statistic` at `mean` towards each of `points`."""
        perturbed = np.array([statistic(mean + _FINITE_DIFFERENCE_STEP * (point - mean)) for point in points])
        return (perturbed - value) / _FINITE_DIFFERENCE_STEP

    if len(weights) >= _MIN_NETWORK_COUNT:
        variance = np.tensordot(weights**2, _estimate_network_variances(compute_influences(values.mean(axis=1))), 1)
    else:
        variance = _estimate_variance_of_mean(compute_influences(iteration_means))
    return Estimate(value, np.sqrt(variance))


def _estimate_network_variances(influences: np.ndarray) -> np.ndarray:
    """Fourth differences cancel any cubic, and multiply the variance of independent noise by C(8, 4) = 70."""
    order = _DIFFERENCE_ORDER
    interior = np.square(np.diff(influences, order, axis=0)) / comb(2 * order, order)
    return interior[(np.arange(len(influences)) - order // 2).clip(0, len(interior) - 1)]


def _estimate_variance_of_mean(deviations: np.ndarray) -> np.ndarray:
    """Treat the centred series `deviations` as AR(1), with a non-negative autocorrelation."""
    count, squares = len(deviations), np.square(deviations).sum(axis=0)
    products = (deviations[1:] * deviations[:-1]).sum(axis=0)
    autocorrelation = (products / np.maximum(squares, 1e-300)).clip(0, _MAX_AUTOCORRELATION)
    return squares / (count * (count - 1)) * (1 + autocorrelation) / (1 - autocorrelation)
