"""From a target to a result. The estimators see only the units that vary; constant units are added here."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from replication.boltzmann.model import BoltzmannMachine, compute_log_partition
from replication.fitting.exact import is_enumerable
from replication.fitting.held_out import HeldOut, score_held_out
from replication.fitting.likelihood import LikelihoodEstimator, measure_exactly
from replication.fitting.options import FitOptions, ProgressCallback
from replication.fitting.penalty import Penalty, compute_max_slope
from replication.fitting.regressions import Estimate, maximize_pseudolikelihood
from replication.fitting.result import FitResult
from replication.fitting.target import Target
from replication.fitting.verification import Measurement
from replication.sampling.equilibrium import NotConverged

_CONSTANT_BIAS = 30.0
"""The magnitude of a constant unit's bias. The unit has no weights, and takes its other value once in 10¹³ samples."""


def fit_target(
    target: Target, options: FitOptions, rng: np.random.Generator, progress: ProgressCallback, *, held_out: bool
) -> FitResult:
    options.validate_target(target)
    varying = target.select_units(target.is_varying)
    measurement: Measurement | None = None
    converged, is_shrunk, l1_penalty, effective_beta, score = True, False, None, None, None
    with threadpool_limits(1):  # so that rounding, and therefore the result, does not depend on the number of cores
        if not varying.units:
            parameters = np.empty((0, 0))
            measurement = measure_exactly(parameters, 0)
        elif options.is_pseudolikelihood:
            estimate = _fit_pseudolikelihood(varying, options, progress)
            parameters, converged, l1_penalty = estimate.parameters, estimate.converged, estimate.l1_penalty
            if is_enumerable(len(parameters), 0):
                measurement = measure_exactly(parameters, len(parameters))
        else:
            estimator = LikelihoodEstimator(varying, options, rng, progress)
            parameters, measurement, effective_beta = estimator.fit()
            converged = measurement.matches(estimator.constrained_moments, options.tolerance)
            l1_penalty, is_shrunk = estimator.initial.l1_penalty, estimator.starts_from_independence
        if held_out and varying.units and measurement is not None and options.sampler is None:
            score = _score_second_fit(varying, options, rng, progress)

    constant_values = np.diag(target.moments) > 0.5
    return FitResult(
        target,
        _build_machine(target, parameters, constant_values, int(options.hidden)),
        options.method,
        converged,
        options.tolerance,
        measurement and measurement.add_constant_units(target.is_varying, constant_values),
        score,
        l1_penalty,
        effective_beta,
        is_shrunk,
    )


def _fit_pseudolikelihood(target: Target, options: FitOptions, progress: ProgressCallback) -> Estimate:
    max_slope = compute_max_slope(target.moments, options.tolerance)
    make_penalty = partial(Penalty.from_moments, target.moments, target.observation_count, max_slope)
    return maximize_pseudolikelihood(target, options.l1_penalty, make_penalty, progress)


def _score_second_fit(
    target: Target, options: FitOptions, rng: np.random.Generator, progress: ProgressCallback
) -> HeldOut | None:
    def report_progress(_: str, fraction: float) -> None:
        progress("Fitting for the held-out score", fraction)

    def train(training: Target) -> tuple[np.ndarray, float, float]:
        if not options.is_pseudolikelihood:
            return LikelihoodEstimator(training, options, rng, report_progress).fit_roughly()
        parameters = _fit_pseudolikelihood(training, options, report_progress).parameters
        return parameters, *compute_log_partition(parameters, len(parameters), rng)

    try:
        return score_held_out(target, train, rng)
    except NotConverged:  # log Z could not be estimated
        return None


def _build_machine(target: Target, trained: np.ndarray, constant_values: np.ndarray, hidden: int) -> BoltzmannMachine:
    parameters = np.diag(np.pad(np.where(constant_values, _CONSTANT_BIAS, -_CONSTANT_BIAS), (0, hidden)))
    is_trained = np.pad(target.is_varying, (0, hidden), constant_values=True)
    parameters[np.ix_(is_trained, is_trained)] = trained
    prefix = "hidden "
    while any(unit.startswith(prefix) for unit in target.units):
        prefix = "_" + prefix
    hidden_names = (f"{prefix}{number}" for number in range(1, hidden + 1))
    return BoltzmannMachine((*target.units, *hidden_names), parameters, hidden)
