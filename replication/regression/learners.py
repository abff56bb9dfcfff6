"""The QELM and its classical baselines behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from replication.qelm.classical import build_fourier_features, build_random_layer
from replication.qelm.estimator import QELM
from replication.qelm.readout import Floats
from replication.qelm.scaling import InputScaling
from replication.qelm.selection import TrainingSet, compute_output_bounds, tune_model
from replication.regression.designs import Design
from replication.regression.options import MAX_AMPLITUDES, MeasuredCircuit, Options

GAINS = (0.1, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
"""Candidate weight scales of the classical ELM."""
_MAX_SEASONAL_AMPLITUDES = 2**13
"""A season adds a column, and so needs a statevector for each row. Circuits that cost more per row get no seasons."""


@dataclass(frozen=True, eq=False)
class Predictor:
    predict: Callable[[Floats], Floats]
    """Maps rows of the design matrix to predictions."""
    validation_error: float
    """In the squared units of the target."""
    hyperparameters: dict[str, Any]


class Learner(Protocol):
    @property
    def name(self) -> str: ...

    def supports_design(self, design: Design) -> bool: ...

    def fit(self, design: Design, data: TrainingSet) -> Predictor: ...


@dataclass(frozen=True)
class QuantumLearner:
    circuit: MeasuredCircuit
    options: Options
    seed: int
    name: str = "QELM"

    def supports_design(self, design: Design) -> bool:
        max_amplitudes = min(_MAX_SEASONAL_AMPLITUDES, MAX_AMPLITUDES // len(design.matrix))
        is_affordable = self.circuit.amplitudes_per_row <= max_amplitudes
        return not design.periods or (is_affordable and len(design.factors) <= self.circuit.rotations)

    def fit(self, design: Design, data: TrainingSet) -> Predictor:
        circuit = self.circuit.model_dump(include={"n_qubits", "uploads", "time", "observables"})
        model = QELM(
            **circuit,
            ridge="auto" if self.options.ridge is None else self.options.ridge,
            shots=self.options.shots,
            seed=self.seed,
            input_scale=["auto" if np.isnan(factor) else factor for factor in design.factors],
            cv=data.splits,
            parallel=True,
        ).fit(data.inputs, data.targets)
        hyperparameters = _describe_fit(design, model.scaling_, len(model.coef_), model.ridge_) | circuit
        return Predictor(model.predict, model.validation_error_ * data.targets.var(), hyperparameters)


@dataclass(frozen=True)
class FourierLearner:
    feature_count: int
    name: str = "Fourier features"

    def supports_design(self, design: Design) -> bool:
        return True

    def fit(self, design: Design, data: TrainingSet) -> Predictor:
        model = tune_model(build_fourier_features(self.feature_count), data, design.factors)
        hyperparameters = _describe_fit(design, model.scaling, self.feature_count, model.readout.ridge)
        return Predictor(model, model.validation_error * data.targets.var(), hyperparameters)


@dataclass(frozen=True)
class RandomLayerLearner:
    """A classical extreme learning machine. Its inputs lie in [0, 1], and each season is a point on a circle."""

    feature_count: int
    gain: float
    has_log_scale: bool
    seed: int
    name: str = "classical ELM"

    def supports_design(self, design: Design) -> bool:
        return True

    def fit(self, design: Design, data: TrainingSet) -> Predictor:
        factors = np.where(design.factors > 0, 1, design.factors)
        scaling = InputScaling.from_inputs(data.inputs, factors).with_spans(1)
        if self.has_log_scale:
            scaling = scaling.with_log_scale(data.inputs, None)

        def compute_coordinates(inputs: Floats) -> Floats:
            phases, others = np.hsplit(scaling(inputs), [len(design.periods)])
            return np.hstack([np.cos(phases) / 2, np.sin(phases) / 2, others])

        points = compute_coordinates(data.inputs)
        layer = build_random_layer(self.feature_count, points, self.gain, np.random.default_rng(self.seed))
        model = tune_model(layer, replace(data, inputs=points), np.ones(points.shape[1]))
        if scaling.is_normalised.all():
            model = replace(model, bounds=compute_output_bounds(data.targets))
        hyperparameters = _describe_fit(design, scaling, self.feature_count, model.readout.ridge) | {"gain": self.gain}
        del hyperparameters["span"]
        error = model.validation_error * data.targets.var()
        return Predictor(lambda inputs: model(compute_coordinates(inputs)), error, hyperparameters)


def _describe_fit(design: Design, scaling: InputScaling, feature_count: int, ridge: float) -> dict[str, Any]:
    """`span` is the largest angle range of any input."""
    ranges = np.where(scaling.is_normalised, 1, scaling.maximum - scaling.minimum) * scaling.factors
    return {
        "features": feature_count,
        "ridge": ridge,
        "span": float(ranges[len(design.periods) :].max(initial=0)),
        "periods": list(design.periods),
        "log_scaled": [name for name, is_log in zip(design.names, scaling.is_logarithmic, strict=True) if is_log],
        "differenced": design.is_differenced,
    }
