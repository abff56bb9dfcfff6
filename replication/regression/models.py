"""Selection of a learner and a design for one target, on training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from replication.qelm.readout import Floats
from replication.qelm.selection import Indices, TrainingSet
from replication.regression.designs import Design, DesignSpace
from replication.regression.learners import Learner, Predictor

SEARCH_ROWS = 500
MIN_IMPROVEMENT = 0.9
"""A later candidate must reduce the validation error to this fraction, since among many some win by chance."""
_SOLVED_ERROR = 1e-5
"""The search stops at this fraction of the target variance."""
_FORECAST_ORIGINS = (0.5, 0.625, 0.75, 0.875)
_BACKTEST_IMPROVEMENT = 0.6
"""The fraction of the default continuation's backtest error that another continuation must reach."""
_MIN_STATIONARY_STATISTIC = 28
"""The 1% critical value of the Dickey-Fuller statistic, rows × (1 - lag-1 autocorrelation), with a trend."""


class Continuation(NamedTuple):
    """How a forecast continues from the last training rows."""

    holds_trend: bool = False
    """Whether the time input is held at its last training value."""
    is_anchored: bool = False
    """Whether the residual at the last training time is added to later predictions."""


@dataclass(frozen=True, eq=False)
class Model:
    space: DesignSpace
    learner: Learner
    design: Design
    predictor: Predictor
    train_rows: Indices
    continuation: Continuation

    @property
    def hyperparameters(self) -> dict[str, Any]:
        return self.predictor.hyperparameters | self.continuation._asdict()

    def refit_on_rows(self, rows: Indices) -> Model:
        """Return the same learner and design, fitted to `rows`."""
        return _fit_model(self.space, self.learner, self.design, rows, self.continuation)

    def predict(self, rows: Indices) -> Floats:
        design, axis, times = self.design, self.space.data.axis, self.space.data.times
        matrix, last_row = design.matrix[rows], self.train_rows[-1]
        is_future = times[rows] > times[last_row]
        if self.continuation.holds_trend and axis is not None and axis.name in design.names[len(design.periods) :]:
            column = design.names.index(axis.name, len(design.periods))
            matrix[is_future, column] = design.matrix[last_row, column]
        predictions = self.predictor.predict(matrix) + design.offsets[rows]
        if self.continuation.is_anchored and is_future.any():
            last_rows = self.train_rows[times[self.train_rows] == times[last_row]]
            predictions[is_future] += np.mean(self.space.target[last_rows] - self.predict(last_rows))
        return predictions


def select_model(
    space: DesignSpace, designs: list[Design], learners: Sequence[Learner], *, prefers_earlier: bool
) -> Model:
    """Search on a subsample of the training rows, and fit the best candidate to all of them.

    Parameters
    ----------
    space : DesignSpace
    designs : list of Design
        The first learner tries all. The others try its best design for each choice of seasons and differencing.
    learners : sequence of Learner
    prefers_earlier : bool
        Whether a later learner must beat the earlier ones by `MIN_IMPROVEMENT`.
    """
    rows = space.split.train_rows
    designs = [design for design in designs if learners[0].supports_design(design)]
    learner, design = learners[0], designs[0]
    if len(learners) * len(designs) > 1:
        search_rows = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:SEARCH_ROWS])]
        learner, design = _search_candidates(space, designs, learners, search_rows, prefers_earlier)
    model = _fit_model(space, learner, design, rows, Continuation())
    if space.split.order == "time" and space.data.lags is None:
        return replace(model, continuation=_select_continuation(model))
    return model


def _fit_model(
    space: DesignSpace, learner: Learner, design: Design, rows: Indices, continuation: Continuation
) -> Model:
    targets = (space.target - design.offsets)[rows]
    predictor = learner.fit(design, TrainingSet(design.matrix[rows], targets, splits=space.split.make_folds(len(rows))))
    return Model(space, learner, design, predictor, rows, continuation)


def _search_candidates(
    space: DesignSpace, designs: list[Design], learners: Sequence[Learner], rows: Indices, prefers_earlier: bool
) -> tuple[Learner, Design]:
    best_error, best = np.inf, (learners[0], designs[0])
    for learner in learners:
        groups: dict[object, tuple[float, Design]] = {}
        for design in filter(learner.supports_design, designs):
            error = _fit_model(space, learner, design, rows, Continuation()).predictor.validation_error
            key = design.periods, design.is_differenced
            if key not in groups or error < MIN_IMPROVEMENT * groups[key][0]:
                groups[key] = error, design
        for error, design in groups.values():
            needs_margin = prefers_earlier or design is not best[1]
            if error < (MIN_IMPROVEMENT if needs_margin else 1) * best_error:
                best_error, best = error, (learner, design)
        if best_error <= _SOLVED_ERROR * space.target[rows].var():
            break
        designs = [design for _, design in groups.values()]
    return best


def _select_continuation(model: Model) -> Continuation:
    """Return the default continuation, unless backtests from several origins clearly favour another.

    A random walk mimics a trend, so the default follows a Dickey-Fuller test. It extrapolates the fit to a
    trend-stationary series, and otherwise continues from the last value.
    """
    rows, target, times = model.train_rows, model.space.target, model.space.data.times
    candidates = [Continuation(*choices) for choices in product((True, False), (False, True))]
    is_random_walk = not _is_trend_stationary(times[rows], target[rows], model.design.periods)
    default, log_errors = Continuation(is_random_walk, is_random_walk), []
    for fraction in _FORECAST_ORIGINS:
        origin = int(np.searchsorted(times[rows], times[rows[int(fraction * len(rows))]]))
        if origin < 4:
            continue
        backtest, future = model.refit_on_rows(rows[:origin]), rows[origin : origin + max(origin // 3, 2)]
        residuals = [replace(backtest, continuation=choice).predict(future) - target[future] for choice in candidates]
        log_errors.append(np.log(np.mean(np.square(residuals), axis=1) + np.finfo(float).tiny))
    if not log_errors:
        return default
    penalties = np.log([1 if choice == default else 1 / _BACKTEST_IMPROVEMENT for choice in candidates])
    return candidates[int(np.argmin(np.mean(log_errors, axis=0) + penalties))]


def _is_trend_stationary(times: Floats, values: Floats, periods: tuple[float, ...]) -> bool:
    """Test the residuals about a line and the seasons. A more flexible fit would also whiten a random walk."""
    phases = 2 * np.pi * np.outer(times, np.outer(np.arange(1, 4), np.reciprocal(np.array(periods, float))))
    regressors = np.column_stack(
        [np.vander((times - times[0]) / (np.ptp(times) or 1), 2), np.sin(phases), np.cos(phases)]
    )
    residuals = values - regressors @ np.linalg.lstsq(regressors, values, rcond=1e-9)[0]
    return bool(np.sum(np.diff(residuals) ** 2) / 2 >= _MIN_STATIONARY_STATISTIC * residuals.var())
