"""Standard errors of the parameters, from the Fisher information of each unit's logistic regression.

The regression of unit i has the Hessian H = Σ d z zᵀ, where d = p(1 - p) and z holds 1 and the other units. Inverting
every H costs O(rows × units³). Instead, the variance cᵀH⁻¹c of a linear function c of the coefficients is taken as
(cᵀv)² / vᵀHv, with v = G⁻¹c and G = Σ z zᵀ. This costs O(rows × units²), since all units share one inverse. It is exact
where d is constant, and its error is of second order in the error of v.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from replication.boltzmann.moments import compute_covariance
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.imputation import MISSING, count_imputations
from replication.fitting.target import Target

_MAX_WEIGHT_STDERR = 3.0
"""The standard deviation of a broad prior, and so the standard error of a weight that the data do not constrain."""


@dataclass(frozen=True, eq=False)
class StandardErrors:
    parameters: np.ndarray
    """Of the 0/1 weights and, on the diagonal, biases: (unit, unit)."""
    fields: np.ndarray
    """Of the ±1 fields: (unit,)."""


def estimate_standard_errors(parameters: np.ndarray, target: Target) -> StandardErrors:
    """Every unit of `target` must vary, and its observations must be independent."""
    assert target.samples is not None and target.observations is not None
    count, means = target.observation_count, np.diag(target.moments)
    prior_precision = 1 / (count * _MAX_WEIGHT_STDERR**2)
    precision = np.linalg.inv(compute_covariance(target.moments) + np.diag(prior_precision / (means * (1 - means))))
    # Row i of this matrix, times u_i, removes unit i from the regressors behind u = precision @ (s - means).
    exclusion = precision / np.diag(precision)[:, None]
    # A bias is the unit's log-odds where the others are 0. A field is half its log-odds where they are 1/2.
    offsets = np.stack((-means, 0.5 - means))
    offset_images = offsets @ precision
    offset_exclusion = offset_images / np.diag(precision)

    weights = parameters - np.diag(np.diag(parameters))
    first, second, cross = np.zeros((3, *parameters.shape))
    totals, offset_squares = np.zeros(len(means)), np.zeros_like(offsets)
    for states, row_weights in target.samples.iter_blocks():
        probabilities = expit(states @ weights + np.diag(parameters))
        curvatures = probabilities * (1 - probabilities) * row_weights[:, None]
        residuals = (states - means) @ precision
        totals += curvatures.sum(axis=0)
        first += curvatures.T @ residuals
        second += curvatures.T @ residuals**2
        cross += (curvatures * residuals).T @ residuals
        for squares, offset, excluded in zip(offset_squares, offsets, offset_exclusion, strict=True):
            squares += (curvatures * ((residuals @ offset)[:, None] - residuals * excluded) ** 2).sum(axis=0)

    second -= first**2 / totals[:, None]  # the intercept absorbs the weighted mean
    cross -= np.diag(first)[:, None] * first / totals[:, None]
    squares = second - 2 * exclusion * cross + exclusion**2 * np.diag(second)[:, None]
    norms = np.diag(precision) - exclusion * precision + np.eye(len(means))
    # Fisher information is optimistic with few observations per regressor (Sur and Candès, 2019).
    efficiency = _estimate_imputation_efficiency(target) * max(1 - len(means) / count, 0.5)
    stderr = 1 / np.sqrt(count * (efficiency * (squares / norms**2).clip(0) + prior_precision))
    stderr = (stderr + stderr.T) / 2

    offset_stderr = []
    for squares, offset, image, excluded in zip(offset_squares, offsets, offset_images, offset_exclusion, strict=True):
        directions = image - image[:, None] * exclusion
        centers = (first @ offset - np.diag(first) * excluded) / totals
        slope_information = np.diag(efficiency) * (squares - totals * centers**2).clip(0)
        slope_information += prior_precision * np.square(directions).sum(axis=1) + 1e-30
        variances = 1 / (np.diag(efficiency) * totals) + (directions @ offset - centers) ** 2 / slope_information
        offset_stderr.append(np.sqrt(variances / count))
    np.fill_diagonal(stderr, offset_stderr[0])
    return StandardErrors(stderr, offset_stderr[1] / 2)


def _estimate_imputation_efficiency(target: Target) -> np.ndarray:
    """For each pair, its information relative to complete data.

    Only the observations that have both units are informative, and the random draws for the others add variance.
    """
    assert target.observations is not None
    is_present = target.observations.cells != MISSING
    if is_present.all():
        return np.ones_like(target.moments)
    fractions = WeightedSamples.from_counts(is_present, target.observations.counts).moments
    imputation_count = count_imputations(int((~is_present).any(axis=1).sum()))
    return fractions / (1 + fractions * (1 - fractions) / imputation_count)
