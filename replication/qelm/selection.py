"""Model selection on the training data: the input scaling and the ridge of any feature map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from replication.qelm.classical import build_fourier_features
from replication.qelm.features import FeatureMap
from replication.qelm.readout import Floats, Readout, fit_ridge_path
from replication.qelm.scaling import InputScaling

type Bounds = tuple[float | Floats, float | Floats]
type Indices = NDArray[np.intp]
type Splits = list[tuple[Indices, Indices]]
"""The training and validation rows of each fold."""

RIDGE_CANDIDATES = tuple(10.0**power for power in range(-8, 5))
SPANS = tuple(np.pi * fraction for fraction in (1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 0.7, 1, 1.4, 1.8))
"""Candidate angle ranges of a normalised column. With the clipping margins, all are below the period 2π."""
MAX_SEARCH_ROWS = 2000
OUTPUT_MARGIN = 0.25
"""Predictions from normalised inputs are clipped at this fraction of the target range beyond that range."""
_MIN_IMPROVEMENT = 0.95
"""A log scale or a per-column span must reduce the validation error to this fraction."""
_MAX_REFINED_COLUMNS = 6
_MAX_FOURIER_FEATURES = 64
_MAX_NOISE_FREE_ERROR = 1e-8


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Inputs (rows, columns), targets (rows,) or (rows, outputs), and optional positive weights and folds."""

    inputs: Floats
    targets: Floats
    sample_weight: Floats | None = None
    splits: Splits | None = None

    def take(self, rows: Indices) -> TrainingSet:
        """Return the subset with the distinct `rows`. Folds that lose all rows of either side are dropped."""
        positions = np.full(len(self.inputs), -1)
        positions[rows] = np.arange(len(rows))
        folds = [[positions[side][positions[side] >= 0] for side in fold] for fold in self.splits or ()]
        splits = [(train, test) for train, test in folds if len(train) and len(test)]
        return TrainingSet(self.inputs[rows], self.targets[rows], self.get_weights(rows), splits or None)

    def subsample_rows(self, max_rows: int) -> TrainingSet:
        """Return at most `max_rows` rows, in their order. The choice depends only on the row count."""
        if len(self.inputs) <= max_rows:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self.inputs), max_rows, replace=False)))

    def get_weights(self, rows: Indices) -> Floats | None:
        return None if self.sample_weight is None else self.sample_weight[rows]


@dataclass(frozen=True, eq=False)
class TunedModel:
    """A fitted model: inputs -> `scaling` -> `feature_map` -> `readout`, clipped to `bounds`."""

    scaling: InputScaling
    feature_map: FeatureMap
    readout: Readout
    validation_error: float
    """As a fraction of the target variance."""
    bounds: Bounds

    def __call__(self, inputs: Floats) -> Floats:
        return self.readout(self.feature_map(self.scaling(inputs))).clip(*self.bounds)


def tune_model(
    feature_map: FeatureMap,
    data: TrainingSet,
    factors: Floats,
    ridges: Sequence[float] = RIDGE_CANDIDATES,
    max_search_rows: int = MAX_SEARCH_ROWS,
) -> TunedModel:
    """Select a scaling on a subsample, then select the ridge and fit on all rows.

    Parameters
    ----------
    feature_map : callable
        Maps angles of shape (rows, columns) to features.
    data : TrainingSet
    factors : ndarray of shape (columns,)
        The factor from each column to its angle, or NaN to select one.
    ridges : sequence of float
    max_search_rows : int
        Size of the subsample.
    """
    scaling, search_data = InputScaling.from_inputs(data.inputs, factors), data.subsample_rows(max_search_rows)
    if scaling.is_normalised.any():
        unscaled = scaling.without_normalisation()
        periodic_error = _compute_periodic_error(search_data, unscaled) if scaling.covers_one_period else np.inf
        if periodic_error < _MAX_NOISE_FREE_ERROR:  # Any residual is then approximation error, not noise.
            scaling, ridges = unscaled, [min(ridges)]
        else:
            error, scaling = _select_scaling(feature_map, search_data, scaling, ridges)
            scaling = unscaled if periodic_error <= error else scaling
    features = feature_map(scaling(data.inputs))
    errors = _compute_validation_errors(features, data, ridges)
    (readout,) = fit_ridge_path(features, data.targets, [ridges[int(errors.argmin())]], data.sample_weight)
    bounds = compute_output_bounds(data.targets) if scaling.is_normalised.all() else (-np.inf, np.inf)
    return TunedModel(scaling, feature_map, readout, float(errors.min()), bounds)


def compute_output_bounds(targets: Floats) -> Bounds:
    """Return the range of each output, widened by `OUTPUT_MARGIN` of itself on both sides."""
    margin = OUTPUT_MARGIN * np.ptp(targets, axis=0)
    return targets.min(axis=0) - margin, targets.max(axis=0) + margin


def _compute_periodic_error(data: TrainingSet, scaling: InputScaling) -> float:
    """Return the validation error of a Fourier series, which tests for periodicity whatever the circuit's capacity."""
    fourier_map = build_fourier_features(min(_MAX_FOURIER_FEATURES, len(data.inputs) // 2 + 1))
    return float(_compute_validation_errors(fourier_map(scaling(data.inputs)), data, RIDGE_CANDIDATES).min())


def _select_scaling(
    feature_map: FeatureMap, data: TrainingSet, linear: InputScaling, ridges: Sequence[float]
) -> tuple[float, InputScaling]:
    """Search a common span, then a log scale, then each column's span. Return the least error and its scaling."""

    def compute_error(scaling: InputScaling) -> float:
        return float(_compute_validation_errors(feature_map(scaling(data.inputs)), data, ridges).min())

    def select_best(candidates: list[InputScaling]) -> tuple[float, InputScaling]:
        return min(((compute_error(scaling), scaling) for scaling in candidates), key=lambda pair: pair[0])

    best_error, best = select_best([linear.with_spans(span) for span in SPANS])

    def try_candidates(candidates: list[InputScaling]) -> None:
        nonlocal best_error, best
        error, scaling = select_best(candidates)
        if error < _MIN_IMPROVEMENT * best_error:
            best_error, best = error, scaling

    logarithmic = linear.with_log_scale(data.inputs, data.sample_weight)
    if logarithmic.is_logarithmic.any():
        try_candidates([logarithmic.with_spans(span) for span in SPANS])

    columns = np.flatnonzero(linear.is_normalised)
    if 1 < len(columns) <= _MAX_REFINED_COLUMNS:
        for column in columns:
            is_column = np.arange(len(best.factors)) == column
            spans = [np.where(is_column, ratio, 1) * best.factors for ratio in (1 / 8, 1 / 2, 2)]
            try_candidates([best.with_spans(np.minimum(candidate, SPANS[-1])) for candidate in spans])
    return best_error, best


def _compute_validation_errors(features: Floats, data: TrainingSet, ridges: Sequence[float]) -> Floats:
    """Return an error for each ridge, with every output scaled to unit variance.

    With folds it is the mean squared validation error. Without, it is the geometric mean of two criteria, either of
    which alone sometimes selects a model that oscillates between the rows of a small table: the leave-one-out error
    times (1 + degrees of freedom / rows)², and `Readout.evidence_error`.
    """
    centred = data.targets - np.average(data.targets, axis=0, weights=data.sample_weight)
    deviation = np.sqrt(np.average(centred**2, axis=0, weights=data.sample_weight))
    data = replace(data, targets=centred / np.where(deviation > 0, deviation, 1))
    if data.splits is None:
        path = fit_ridge_path(features, data.targets, ridges, data.sample_weight)
        return np.array([np.sqrt(fit.leave_one_out_error * fit.evidence_error) * (1 + fit.leverage) for fit in path])
    errors = np.zeros(len(ridges))
    for train, test in data.splits:
        path = fit_ridge_path(features[train], data.targets[train], ridges, data.get_weights(train))
        squares = np.array([(readout(features[test]) - data.targets[test]) ** 2 for readout in path])
        errors += np.average(squares.reshape(len(ridges), len(test), -1).mean(axis=2), 1, data.get_weights(test))
    return errors / len(data.splits)
