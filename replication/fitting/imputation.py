"""Imputation of missing cells from the rest of their rows.

Moments over pairwise-complete rows would be simpler, but they contradict each other when missingness differs between
units, and then no machine can match them. Imputed rows always have feasible moments.
"""

import numpy as np
from scipy.special import expit

from replication.boltzmann.samples import WeightedSamples
from replication.fitting.penalty import Penalty
from replication.fitting.pseudolikelihood import Pseudolikelihood

MISSING = -1
_MIN_ROUNDS = 6
_MAX_COPIES, _MAX_COPIED_ROWS = 32, 8192


def count_imputations(incomplete_row_count: int) -> int:
    """The number of times that each incomplete row is imputed."""
    return int(np.clip(_MAX_COPIED_ROWS // incomplete_row_count, 1, _MAX_COPIES))


def impute_missing(cells: np.ndarray, counts: np.ndarray, observation_count: float) -> WeightedSamples:
    """Replace each `MISSING` in `cells`, shaped (row, unit), by a draw from a logistic regression on the other units.

    This is imputation by chained equations. An incomplete row is copied several times, and its count divided among
    the copies, to reduce the variance of the draws. The seed is fixed, so equal inputs give equal results.
    """
    is_incomplete = (cells == MISSING).any(axis=1)
    samples = WeightedSamples.from_counts(cells, counts)
    if not is_incomplete.any():
        return samples
    rng = np.random.default_rng(0)
    copies = np.where(is_incomplete, count_imputations(int(is_incomplete.sum())), 1)
    rows, row_weights = np.repeat(cells, copies, axis=0), np.repeat(samples.weights / copies, copies)
    is_present = rows != MISSING
    means = np.array(
        [np.average(rows[mask, unit], weights=row_weights[mask]) for unit, mask in enumerate(is_present.T)]
    )
    missing_rows = [np.flatnonzero(~mask) for mask in is_present.T]
    for unit, indices in enumerate(missing_rows):
        rows[indices, unit] = rng.random(len(indices)) < means[unit]

    varying = np.flatnonzero(np.abs(means - 0.5) < 0.5 - 1e-12)
    if len(varying) < 2:
        return WeightedSamples(rows, row_weights)
    states, parameters = np.ascontiguousarray(rows[:, varying]), None
    count = min(observation_count, 1e6)
    prior_scale = min(2, 20 / len(varying)) ** 0.5  # narrower where many regressors share the prediction
    # The bias falls geometrically with the rounds, and must fall below a standard error of 1 / √count.
    for _ in range(max(_MIN_ROUNDS, round(1.5 * np.log(count)) - 4)):
        current = WeightedSamples(states, row_weights)
        penalty = Penalty.from_moments(current.moments, count, 2 / (prior_scale * count), prior_scale)
        objective = Pseudolikelihood(current, count, is_present[:, varying])
        parameters, _ = objective.maximize(penalty, parameters, precision=0.1)
        for index, unit in enumerate(varying.tolist()):
            regressors = states[missing_rows[unit]]
            regressors[:, index] = 1  # multiplies the bias
            states[missing_rows[unit], index] = rng.random(len(regressors)) < expit(regressors @ parameters[index])
    rows[:, varying] = states
    return WeightedSamples(rows, row_weights)
