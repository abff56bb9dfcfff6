"""Pseudo-likelihood estimates of a target: dense under the default prior, or sparse under an L1 penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from replication.boltzmann.moments import compute_covariance
from replication.fitting.options import ProgressCallback
from replication.fitting.penalty import Penalty, estimate_prior_scale
from replication.fitting.pseudolikelihood import Pseudolikelihood
from replication.fitting.target import Target

_EBIC_GAMMA = 0.25
_PATH_RATIO, _MAX_PATH_LENGTH, _MAX_WORSE_STEPS = 0.8, 60, 2
_PATH_PRECISION = 0.1
_MAX_NOISE_STDERRS = 5
"""The path does not end while the penalty still excludes correlations of this many standard errors."""


@dataclass(frozen=True, eq=False)
class Estimate:
    parameters: np.ndarray
    converged: bool
    prior_scale: float = 1.0
    l1_penalty: float | None = None

    @property
    def support(self) -> np.ndarray:
        """The (unit, unit) mask of the biases and the selected weights."""
        return (self.parameters != 0) | np.eye(len(self.parameters), dtype=bool) | (self.l1_penalty is None)


def maximize_pseudolikelihood(
    target: Target,
    l1_penalty: float | Literal["auto"] | None,
    make_penalty: Callable[[float], Penalty],
    progress: ProgressCallback,
) -> Estimate:
    """`make_penalty` takes the scale of the prior. Every unit of `target` must vary."""
    if l1_penalty is not None:
        return _fit_sparse(target, make_penalty(1), l1_penalty, partial(progress, "Selecting edges"))
    progress("Maximising the pseudo-likelihood", 0)
    return _fit_dense(target, make_penalty)


def _fit_dense(target: Target, make_penalty: Callable[[float], Penalty]) -> Estimate:
    """The prior's scale starts at 1, and widens while the weights are larger than it."""
    objective = _make_objective(target)
    parameters, scale = None, 1.0
    while True:
        penalty = make_penalty(scale)
        parameters, converged = objective.maximize(penalty, parameters)
        previous_scale, scale = scale, estimate_prior_scale(parameters)
        if scale < 1.1 * previous_scale:
            return Estimate(parameters, converged, previous_scale)


def _fit_sparse(
    target: Target, penalty: Penalty, l1_penalty: float | Literal["auto"], progress: Callable[[float], None]
) -> Estimate:
    """Select edges under the penalty `l1_penalty` Σ σ_i σ_j |W_ij|, then refit them without it, to undo its shrinkage.

    With σ the units' standard deviations, the first edge enters where `l1_penalty` equals the largest correlation.
    """
    objective, is_diagonal = _make_objective(target), np.eye(len(target.units), dtype=bool)
    variances = np.diag(compute_covariance(target.moments))
    l1_scales = (np.sqrt(np.outer(variances, variances)) * ~is_diagonal).astype(np.float32)
    if l1_penalty == "auto":
        l1_penalty = _select_l1_penalty(target, objective, penalty, l1_scales, progress)
    shrunk, is_selected = objective.maximize(penalty, l1_weights=l1_penalty * l1_scales)
    parameters, is_refitted = objective.maximize(penalty, shrunk, support=(shrunk != 0) | is_diagonal)
    return Estimate(parameters, is_selected and is_refitted, l1_penalty=l1_penalty)


def _select_l1_penalty(
    target: Target,
    objective: Pseudolikelihood,
    penalty: Penalty,
    l1_scales: np.ndarray,
    progress: Callable[[float], None],
) -> float:
    """The value whose refit has the lowest extended BIC (Chen and Chen, 2008), on a path from the empty network."""
    count, unit_count, is_diagonal = target.observation_count, len(target.units), l1_scales == 0
    correlations = compute_covariance(target.moments)[~is_diagonal] / l1_scales[~is_diagonal]
    max_correlation, correlation_stderr = np.abs(correlations).max(initial=1e-6), 1 / np.sqrt(count)
    expected_length = max(np.log(correlation_stderr / max_correlation) / np.log(_PATH_RATIO), 1)
    edge_cost = np.log(count) + 4 * _EBIC_GAMMA * np.log(unit_count)
    shrunk, refit, support = None, None, np.zeros_like(is_diagonal)
    criteria: dict[float, float] = {}
    for step in range(_MAX_PATH_LENGTH):
        progress(min(step / expected_length, 1))
        value = float(f"{min(1.01 * max_correlation, 1) * _PATH_RATIO**step:.3g}")  # short enough to be passed back
        shrunk, _ = objective.maximize(penalty, shrunk, precision=_PATH_PRECISION, l1_weights=value * l1_scales)
        previous_support, support = support, (shrunk != 0) | is_diagonal
        if np.array_equal(support, previous_support):
            continue
        refit, _ = objective.maximize(penalty, refit, precision=_PATH_PRECISION, support=support)
        edge_count = (support.sum() - unit_count) / 2
        criteria[value] = 2 * count * objective.compute_loss(refit) + edge_cost * edge_count
        is_past_minimum = np.argmin(list(criteria.values())) < len(criteria) - _MAX_WORSE_STEPS
        if support.all() or (is_past_minimum and value < _MAX_NOISE_STDERRS * correlation_stderr):
            break
    return min(criteria, key=criteria.__getitem__)


def _make_objective(target: Target) -> Pseudolikelihood:
    assert target.samples is not None, "the pseudo-likelihood needs observations"
    return Pseudolikelihood(target.samples, target.observation_count)
