"""Initialisation and expectations of hidden units. `boltzmann.marginal` describes the model."""

import numpy as np
from scipy.special import expit

from replication.boltzmann.marginal import compute_hidden_fields
from replication.boltzmann.moments import compute_covariance
from replication.boltzmann.samples import WeightedSamples

_INITIAL_FIELD_DEVIATION = 3.0
"""Standard deviation, over the data, of a new hidden unit's field. With much less, it acts only as weights do."""


def append_hidden_means(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Extend the visible `rows` by the conditional probability that each hidden unit is 1."""
    if rows.shape[1] == len(parameters):
        return rows
    return np.hstack([rows, expit(compute_hidden_fields(parameters, rows))])


def compute_joint_moments(parameters: np.ndarray, samples: WeightedSamples) -> np.ndarray:
    """The moments of all units, when the visible ones follow `samples`."""
    visible_count = samples.states.shape[1]
    moments = np.pad(samples.moments, (0, len(parameters) - visible_count))
    hidden_diagonal = (np.arange(visible_count, len(parameters)),) * 2
    for states, weights in samples.iter_blocks():
        means = expit(compute_hidden_fields(parameters, states)) * weights[:, None]
        moments[visible_count:, :visible_count] += means.T @ states
        moments[hidden_diagonal] += means.sum(axis=0)
    moments[:visible_count, visible_count:] = moments[visible_count:, :visible_count].T
    return moments


def make_free_mask(visible_count: int, hidden_count: int) -> np.ndarray:
    """The (unit, unit) mask of the trainable parameters: all but the weights between hidden units."""
    is_free = np.ones((visible_count + hidden_count,) * 2, bool)
    is_free[visible_count:, visible_count:] = np.eye(hidden_count, dtype=bool)
    return is_free


def add_hidden_units(
    parameters: np.ndarray, hidden_count: int, samples: WeightedSamples, rng: np.random.Generator
) -> np.ndarray:
    """Extend a pairwise machine by hidden units that leave its distribution nearly unchanged.

    Each unit's weights are a random direction of high variance in `samples`, and its threshold is a different quantile
    along it. The quadratic part of its effect is subtracted from the visible parameters.
    """
    visible_count, covariances = len(parameters), compute_covariance(samples.moments)
    leading_component = np.linalg.eigh(covariances)[1][:, -1]
    rows = samples.draw(4096, rng).astype(float)
    extended = np.pad(parameters, (0, hidden_count))
    quantiles = (1 - np.cos(np.pi * (np.arange(hidden_count) + 0.5) / hidden_count)) / 2
    for unit, quantile in enumerate(quantiles, visible_count):
        direction = covariances @ rng.normal(size=visible_count)
        deviation = np.sqrt(direction @ covariances @ direction)
        direction *= np.copysign(_INITIAL_FIELD_DEVIATION, direction @ leading_component) / deviation
        fields = rows @ direction
        threshold = np.quantile(fields, quantile)
        square, slope, _ = np.linalg.lstsq(np.vander(fields, 3), np.logaddexp(0, fields - threshold))[0]
        quadratic_part = 2 * square * np.outer(direction, direction)
        np.fill_diagonal(quadratic_part, square * direction**2 + slope * direction)
        extended[:visible_count, :visible_count] -= quadratic_part
        extended[unit, :visible_count] = extended[:visible_count, unit] = direction
        extended[unit, unit] = -threshold
    return extended
