"""Fits the QELM and classical baselines with as many features. Test targets affect no choice."""

from dataclasses import dataclass, replace

import numpy as np

from replication.qelm.readout import Floats, compute_scores
from replication.regression.dataset import Dataset
from replication.regression.designs import DesignSpace
from replication.regression.learners import GAINS, FourierLearner, QuantumLearner, RandomLayerLearner
from replication.regression.models import Model, select_model
from replication.regression.options import MeasuredCircuit, Options, list_circuits
from replication.regression.split import Split, split_rows


@dataclass(frozen=True, eq=False)
class Experiment:
    """A validated request: nothing after it raises an InputError."""

    data: Dataset
    options: Options
    seed: int
    split: Split
    circuits: list[MeasuredCircuit]


@dataclass(frozen=True, eq=False)
class ModelResult:
    model: Model
    predictions: Floats
    """For every row, in the order of the file."""
    scores: dict[str, float]
    """`r2` and `mse` on the test rows."""

    @property
    def name(self) -> str:
        return self.model.learner.name


@dataclass(frozen=True, eq=False)
class TargetResult:
    target: str
    qelm: ModelResult
    baseline: ModelResult
    """Of Fourier features and a classical ELM, the one with the lower validation error."""
    persistence_scores: dict[str, float] | None
    """In a time split, the scores of the last known value: the first lag, or else the last training row."""


@dataclass(frozen=True, eq=False)
class Comparison:
    experiment: Experiment
    results: list[TargetResult]


def plan_experiment(data: Dataset, options: Options, seed: int) -> Experiment:
    """Split the rows and list the circuits. A larger circuit needs half as many training rows as it has features."""
    smallest, *larger = list_circuits(options, data)
    (split_seed,) = np.random.SeedSequence(seed).spawn(1)
    split = split_rows(data, options.split, options.test_fraction, np.random.default_rng(split_seed))
    larger = [circuit for circuit in larger if circuit.feature_count <= 2 * len(split.train_rows)]
    return Experiment(data, options, seed, split, [smallest, *larger])


def compare_models(experiment: Experiment) -> Comparison:
    """Select, fit and score the models of each target."""
    data, split = experiment.data, experiment.split
    quantum, classical = zip(*(_select_models(experiment, index) for index in range(len(data.targets))), strict=True)
    results = []
    for index, (name, qelm, baseline) in enumerate(
        zip(data.targets, _evaluate_models(quantum), _evaluate_models(classical), strict=True)
    ):
        target, persistence_scores = data.targets[name], None
        if split.order == "time":
            last_values = (
                target[split.train_rows[-1:]] if data.lags is None else data.lags.values[split.is_test, index, 0]
            )
            persistence_scores = compute_scores(target[split.is_test], last_values)
        results.append(TargetResult(name, qelm, baseline, persistence_scores))
    return Comparison(experiment, results)


def _select_models(experiment: Experiment, target_index: int) -> tuple[Model, Model]:
    space, seed = DesignSpace.from_dataset(experiment.data, target_index, experiment.split), experiment.seed
    designs = space.list_designs()
    quantum_learners = [QuantumLearner(circuit, experiment.options, seed) for circuit in experiment.circuits]
    qelm = select_model(space, designs, quantum_learners, prefers_earlier=True)

    feature_count = qelm.hyperparameters["features"]
    fourier = select_model(space, designs, [FourierLearner(feature_count)], prefers_earlier=False)
    log_choices = (
        [False, True] if qelm.hyperparameters["log_scaled"] or fourier.hyperparameters["log_scaled"] else [False]
    )
    layers = [RandomLayerLearner(feature_count, gain, is_log, seed) for is_log in log_choices for gain in GAINS]
    layer = select_model(space, designs, layers, prefers_earlier=False)
    return qelm, min(fourier, layer, key=lambda model: model.predictor.validation_error)


def _evaluate_models(models: tuple[Model, ...]) -> list[ModelResult]:
    """Score one model for each target. Unlabelled rows are predicted after a refit to all labelled rows."""
    data, split = models[0].space.data, models[0].space.split
    labelled_rows = np.flatnonzero(data.is_labelled)
    predictions = np.full((len(data), len(models)), np.nan)
    predictions[labelled_rows] = np.column_stack([model.predict(labelled_rows) for model in models])
    if len(labelled_rows) < len(data):
        _predict_unlabelled_rows([model.refit_on_rows(split.labelled_rows) for model in models], predictions)
    return [
        ModelResult(model, column, compute_scores(model.space.target[split.is_test], column[split.is_test]))
        for model, column in zip(models, predictions.T, strict=True)
    ]


def _predict_unlabelled_rows(models: list[Model], predictions: Floats) -> None:
    """Fill `predictions`, of shape (rows, targets). A missing lag is replaced by its prediction, recursively."""
    data = models[0].space.data
    pending_rows = np.flatnonzero(~data.is_labelled)
    if data.lags is None:
        predictions[pending_rows] = np.column_stack([model.predict(pending_rows) for model in models])
        return
    lags = replace(data.lags, values=data.lags.values.copy())
    spaces = [replace(model.space, data=replace(data, lags=lags)) for model in models]
    while len(pending_rows):
        values, predicted = lags.values[pending_rows], predictions[lags.source_rows[pending_rows]].transpose(0, 2, 1)
        lags.values[pending_rows] = np.where(np.isnan(values), predicted, values)
        is_ready = ~np.isnan(lags.values[pending_rows]).any(axis=(1, 2))
        rows, pending_rows = pending_rows[is_ready], pending_rows[~is_ready]
        for index, (model, space) in enumerate(zip(models, spaces, strict=True)):
            design = space.build_design(
                model.design.periods, model.design.is_differenced, model.design.trend_span, rows
            )
            predictions[rows, index] = model.predictor.predict(design.matrix) + design.offsets
