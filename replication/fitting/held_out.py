"""The log-likelihood of observations that a machine was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from replication.boltzmann.marginal import compute_log_weights
from replication.fitting.hidden import append_hidden_means
from replication.fitting.imputation import MISSING
from replication.fitting.target import Target

_TEST_FRACTION = 0.2
_MIN_OBSERVATIONS, _MAX_OBSERVATIONS = 20, 10**9
_MAX_SCORED_ROWS = 20_000
_IMPORTANCE_SAMPLES, _MEAN_FIELD_STEPS = 64, 10


@dataclass(frozen=True)
class HeldOut:
    """Mean log-likelihoods per held-out observation, in nats.

    Attributes
    ----------
    observations : int
        The number of observations scored.
    model, independent : float
        Under the machine, and under independent units.
    stderr : float
        The standard error of `gain`.
    """

    observations: int
    model: float
    independent: float
    stderr: float

    @property
    def gain(self) -> float:
        """`model - independent`."""
        return self.model - self.independent


def score_held_out(
    target: Target, train: Callable[[Target], tuple[np.ndarray, float, float]], rng: np.random.Generator
) -> HeldOut | None:
    """Fit four fifths of the observations and score the rest. `train` returns parameters, log Z and its stderr.

    Returns None unless the counts are integers whose sum is between 20 and 10⁹.
    """
    data = target.observations
    if data is None or not data.has_integer_counts or not _MIN_OBSERVATIONS <= data.total_count < _MAX_OBSERVATIONS:
        return None
    counts = data.counts.astype(np.int64)
    test_counts = rng.multivariate_hypergeometric(counts, round(_TEST_FRACTION * counts.sum()))
    is_training = counts > test_counts
    training = _make_training_target(target.units, data.cells[is_training], (counts - test_counts)[is_training])
    parameters, log_partition, log_partition_stderr = train(training)

    scored = rng.permutation(np.flatnonzero(test_counts))[:_MAX_SCORED_ROWS]
    cells, weights = data.cells[scored], test_counts[scored]
    means = np.diag(training.moments)
    model = _marginalize_missing_cells(parameters, cells, means, rng) - log_partition
    independent = (cells == 1) @ np.log(means) + (cells == 0) @ np.log1p(-means)
    variance = np.cov(model - independent, fweights=weights) / weights.sum() + log_partition_stderr**2
    return HeldOut(
        int(weights.sum()),
        float(np.average(model, weights=weights)),
        float(np.average(independent, weights=weights)),
        float(np.sqrt(variance)),
    )


def _make_training_target(units: tuple[str, ...], cells: np.ndarray, counts: np.ndarray) -> Target:
    """A value that a unit never takes in `cells` gets half an observation, so that its probability is not 0."""
    added_rows = []
    for value in (0, 1):
        for unit in np.flatnonzero(~(cells == value).any(axis=0)):
            row = cells[unit % len(cells)].copy()
            row[unit] = value
            added_rows.append(row)
    return Target.from_cells(units, np.vstack([cells, *added_rows]), np.append(counts, [0.5] * len(added_rows)))


def _marginalize_missing_cells(
    parameters: np.ndarray, cells: np.ndarray, means: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each row's log weight, with missing cells summed out by importance sampling from their mean field."""
    result = compute_log_weights(parameters, cells.astype(float))
    is_incomplete = (cells == MISSING).any(axis=1)
    is_missing = cells[is_incomplete] == MISSING
    probabilities = np.where(is_missing, means, cells[is_incomplete])
    biases = np.diag(parameters)
    for _ in range(_MEAN_FIELD_STEPS):
        fields = append_hidden_means(parameters, probabilities) @ (parameters - np.diag(biases)) + biases
        probabilities = np.where(is_missing, (probabilities + expit(fields[:, : len(means)])) / 2, probabilities)
    log_weights = []
    for _ in range(_IMPORTANCE_SAMPLES):
        rows = rng.random(probabilities.shape) < probabilities
        log_proposal = np.log(np.where(rows, probabilities, 1 - probabilities)).sum(axis=1)
        log_weights.append(compute_log_weights(parameters, rows.astype(float)) - log_proposal)
    result[is_incomplete] = logsumexp(log_weights, axis=0) - np.log(_IMPORTANCE_SAMPLES)
    return result
