"""The quantum extreme learning machine as scikit-learn estimators."""

import copy
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
    is_classifier,
)
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from replication.qelm.features import FeatureMap, build_feature_map, validate_column_count
from replication.qelm.observables import PauliSet, build_pauli_set, build_weight_two_set, sample_shot_means
from replication.qelm.qasm import build_trotter_program
from replication.qelm.readout import Floats
from replication.qelm.scaling import InputScaling
from replication.qelm.selection import MAX_SEARCH_ROWS, RIDGE_CANDIDATES, TrainingSet, tune_model
from replication.qelm.settings import Circuit, Shots, count_required_uploads
from replication.runtime.errors import InputError

type Scale = float | Literal["auto"]

_AMPLITUDES_PER_JOB = 2**23
_SEARCH_AMPLITUDES = 2**24
"""Large circuits select their scaling on fewer rows, to keep each trial near this cost."""
_MIN_UNDERFIT_ERROR = 0.02
"""Validation error above which `observables="auto"` also tries the larger set."""
_LARGER_SET_IMPROVEMENT = 0.8


class _Parameters(Circuit):
    ridge: NonNegativeFloat | Literal["auto"]
    input_scale: Scale | Annotated[tuple[Scale, ...], Field(min_length=1)]
    shots: Shots | None
    seed: NonNegativeInt | None
    observables: str | tuple[str, ...]
    parallel: bool

    def get_factors(self, column_count: int) -> Floats:
        """Return the `factors` of `tune_model`."""
        scales = self.input_scale if isinstance(self.input_scale, tuple) else (self.input_scale,) * column_count
        if len(scales) != column_count:
            raise InputError(f"QELM: input_scale has {len(scales)} entries, but X has {column_count} columns")
        return np.array([np.nan if scale == "auto" else scale for scale in scales])


@dataclass(frozen=True, eq=False)
class _Measurement:
    """A feature map with shot noise, which is a function of `entropy` and of the whole array of angles."""

    exact_map: FeatureMap
    parameters: _Parameters
    entropy: int

    def __call__(self, angles: Floats) -> Floats:
        job_count = len(angles) * self.parameters.amplitudes_per_row // _AMPLITUDES_PER_JOB
        if self.parameters.parallel and job_count > 1 and angles.shape[1] > 1:
            from replication.runtime.parallel import run_jobs

            batches = np.array_split(angles, job_count)
            exact = np.vstack(run_jobs(self.exact_map, batches, f"Simulating {len(angles):,} states"))
        else:
            exact = self.exact_map(angles)
        if self.parameters.shots is None:
            return exact
        stream = np.random.SeedSequence(self.entropy, spawn_key=[zlib.crc32(angles.tobytes())])
        return sample_shot_means(exact, self.parameters.shots, np.random.default_rng(stream))


class _BaseQELM(TransformerMixin, BaseEstimator):
    def __init__(
        self,
        n_qubits: int = 5,
        uploads: int | None = None,
        time: float = 0.6,
        ridge: float | Literal["auto"] = "auto",
        shots: int | None = None,
        seed: int | None = None,
        *,
        input_scale: Scale | Sequence[Scale] = "auto",
        cv: Any = None,
        coupling: float | Sequence[float] = 1.0,
        transverse_field: float | Sequence[float] = 0.9,
        longitudinal_field: float | Sequence[float] = 0.8,
        observables: str | Sequence[str] = "auto",
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        parallel: bool = False,
    ) -> None:
        self.n_qubits = n_qubits
        self.uploads = uploads
        self.time = time
        self.ridge = ridge
        self.shots = shots
        self.seed = seed
        self.input_scale = input_scale
        self.cv = cv
        self.coupling = coupling
        self.transverse_field = transverse_field
        self.longitudinal_field = longitudinal_field
        self.observables = observables
        self.random_state = random_state
        self.parallel = parallel

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Select the input scale and the ridge, and train the readout. A failed call changes nothing.

        Parameters
        ----------
        X : array-like of shape (samples, columns)
        y : array-like of shape (samples,), or (samples, outputs) for `QELM`
            Without it, `QELM` is fitted as a transformer only, and "auto" columns are mapped onto [0, π].
        sample_weight : array-like of shape (samples,), optional
            Non-negative weights of the squared errors.
        """
        unfitted_state = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        candidate = copy.copy(self)
        candidate.__dict__ = unfitted_state
        candidate._fit_in_place(X, y, sample_weight)
        self.__dict__ = candidate.__dict__
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the expectation values, of shape (samples, observables), named by `get_feature_names_out`."""
        return self._compute_features(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the observables' names, such as X0 and Z1Z3. They do not depend on the names of the inputs."""
        check_is_fitted(self)
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise InputError(f"input_features should have length equal to {self.n_features_in_}")
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise InputError("input_features is not equal to feature_names_in_")
        return np.array(self._pauli_set.names, dtype=object)

    def to_qasm(self, x: ArrayLike, *, steps: int | None = None, basis: str | None = None) -> str:
        """Return the circuit for one input as OpenQASM 2.0. A comment in it states the Trotter error at that input.

        Parameters
        ----------
        x : float or array-like of shape (columns,)
            A fitted model scales it as `transform` does. An unfitted one takes "auto" columns as angles.
        steps : int, optional
            Second-order Trotter steps for each U. The default depends on the chain but not on `x`.
        basis : str, optional
            Measure every qubit at the end: "X", "Y", "Z", or one of these letters for each qubit.

        Examples
        --------
        >>> print(QELM().to_qasm(0.3, steps=20).splitlines()[2])
        // QELM with 5 qubits and 2 uploads. Each U is 20 second-order Trotter steps.
        """
        try:
            inputs = np.atleast_2d(np.asarray(x, dtype=np.float64))
        except TypeError, ValueError:
            raise InputError(f"x: expected a number or a row of numbers, got {x!r}") from None
        column_count = getattr(self, "n_features_in_", None)
        if inputs.shape != (1, column_count or max(inputs.size, 1)):
            raise InputError(f"x: expected one row of {column_count or 'one or more'} angles, got shape {np.shape(x)}")
        if not np.isfinite(inputs).all():
            raise InputError(f"x: expected finite angles, got {x!r}")
        if column_count:
            return build_trotter_program(self.circuit_, self._pauli_set, self.scaling_(inputs)[0], steps, basis)
        parameters, pauli_set = self._resolve_parameters(inputs.size)
        angles = inputs[0] * np.nan_to_num(parameters.get_factors(inputs.size), nan=1)
        return build_trotter_program(parameters, pauli_set, angles, steps, basis)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.shots is not None
        return tags

    def _validate_training_data(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Floats | None]:
        """Return the inputs and the regression targets."""
        raise NotImplementedError

    def _fit_in_place(self, X: ArrayLike, y: ArrayLike | None, sample_weight: ArrayLike | None) -> None:
        inputs, targets = self._validate_training_data(X, y)
        parameters, self._pauli_set = self._resolve_parameters(inputs.shape[1])
        factors = parameters.get_factors(inputs.shape[1])
        weights = None if sample_weight is None else _validate_weights(sample_weight, len(inputs))
        rows = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
        entropy = self._draw_entropy(parameters)
        self.circuit_ = Circuit(**parameters.model_dump(include=set(Circuit.model_fields)))

        def build_measurement(pauli_set: PauliSet) -> FeatureMap:
            with _show_status("Simulating the circuit") if parameters.parallel else nullcontext():
                exact_map = _get_cached_feature_map(self.circuit_, inputs.shape[1], pauli_set)
            return _Measurement(exact_map, parameters, entropy)

        if targets is None:
            self._feature_map = build_measurement(self._pauli_set)
            self.scaling_ = InputScaling.from_inputs(inputs[rows], factors)
            if self.scaling_.covers_one_period:
                self.scaling_ = self.scaling_.without_normalisation()
            return

        splits = None
        if self.cv is not None:
            splits = list(check_cv(self.cv, np.asarray(y), classifier=is_classifier(self)).split(inputs, y))
        weight_unit = 1.0 if weights is None else _get_weight_unit(weights[rows])
        ridges = (
            [weight_unit * ridge for ridge in RIDGE_CANDIDATES] if parameters.ridge == "auto" else [parameters.ridge]
        )
        search_rows = int(np.clip(_SEARCH_AMPLITUDES // parameters.amplitudes_per_row, 200, MAX_SEARCH_ROWS))
        data = TrainingSet(inputs, targets, weights, splits).take(rows)
        model = tune_model(build_measurement(self._pauli_set), data, factors, ridges, search_rows)
        larger_set = build_weight_two_set(parameters.n_qubits)
        may_underfit = model.validation_error > _MIN_UNDERFIT_ERROR and len(rows) > len(larger_set)
        if parameters.observables == "auto" and inputs.shape[1] > 1 and may_underfit:
            larger_model = tune_model(build_measurement(larger_set), data, factors, ridges, search_rows)
            if larger_model.validation_error < _LARGER_SET_IMPROVEMENT * model.validation_error:
                model, self._pauli_set = larger_model, larger_set
        readout, self._feature_map = model.readout, model.feature_map
        self.scaling_, self.ridge_, self.validation_error_ = model.scaling, readout.ridge, model.validation_error
        self.coef_, self.intercept_ = readout.weights.T, readout.intercept - readout.centre @ readout.weights
        self.bounds_ = model.bounds

    def _resolve_parameters(self, column_count: int) -> tuple[_Parameters, PauliSet]:
        values = {name: getattr(self, name) for name in _Parameters.model_fields}
        parameters = _Parameters.from_mapping(values | {"uploads": 2 if self.uploads is None else self.uploads}, "QELM")
        if self.uploads is None:
            uploads = count_required_uploads(parameters.n_qubits, column_count)
            parameters = parameters.model_copy(update={"uploads": uploads})
        validate_column_count(parameters, column_count)
        observables = "tutorial" if parameters.observables == "auto" else parameters.observables
        try:
            return parameters, build_pauli_set(observables, parameters.n_qubits)
        except InputError as error:
            raise InputError(f"QELM: {error}") from None

    def _draw_entropy(self, parameters: _Parameters) -> int:
        """`random_state` takes precedence over `seed`, because scikit-learn's meta-estimators set it."""
        try:
            rng = np.random.default_rng(parameters.seed if self.random_state is None else self.random_state)
        except TypeError, ValueError:
            raise InputError(
                f"QELM: random_state: expected a non-negative integer or a generator, got {self.random_state!r}"
            ) from None
        return int(rng.integers(2**63))

    def _compute_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._feature_map(self.scaling_(validate_data(self, X, dtype=np.float64, reset=False)))

    def _apply_readout(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "coef_", msg="This %(name)s instance is not fitted yet. Call `fit` with X and y.")
        return (self._compute_features(X) @ self.coef_.T + self.intercept_).clip(*self.bounds_)


class QELM(MultiOutputMixin, RegressorMixin, _BaseQELM):
    """Ridge regression on Pauli expectation values in the state U [S(x) U]^uploads |0...0⟩.

    U = exp(-i H time) evolves an Ising chain with H = Σ J Z Z + Σ h_x X + Σ h_z Z. S(x) rotates each qubit about Z by
    the angle of one input column. Columns are assigned round-robin to the `n_qubits * uploads` rotations.

    Parameters
    ----------
    n_qubits : int, default=5
        Length of the chain, 1 to 16.
    uploads : int, optional
        Number of encoding layers, 1 to 10. The default is 2, or as many as the columns need.
    time : float, default=0.6
        Evolution time of each U, 0 to 20.
    ridge : float or "auto", default="auto"
        Penalty on the weights of the standardised features.
    shots : int, optional
        Measurements of each observable at each input. The default is exact expectation values.
    seed : int, optional
        Seed of the shot noise. A fitted model gives equal arrays equal noise, and other arrays independent noise.
    input_scale : float, "auto", or a sequence of these with one entry per column, default="auto"
        A number gives angle = input_scale * x, so predictions are periodic. "auto" maps the training range onto an
        angle range that is selected on the training data, and clips inputs 5% beyond it.
    cv : int, cross-validation splitter or iterable of splits, optional
        Folds that select the "auto" values. The default combines leave-one-out error and marginal likelihood.
    coupling : float or sequence of n_qubits - 1 floats, default=1.0
        J, from -10 to 10.
    transverse_field, longitudinal_field : float or sequence of n_qubits floats, default=0.9 and 0.8
        h_x and h_z, from -10 to 10.
    observables : "auto", "tutorial", "distinct", "weight two" or sequence of str, default="auto"
        A named set, or Pauli strings such as ["Z0", "X1Y2"]. "auto" is "tutorial", unless that underfits several
        columns and "weight two" reduces the validation error by 20%.
    random_state : int, RandomState or Generator, optional
        Used instead of `seed` if given.
    parallel : bool, default=False
        Run long simulations on all cores, with a progress bar.

    Attributes
    ----------
    coef_ : ndarray of shape (observables,) or (outputs, observables)
    intercept_ : float or ndarray of shape (outputs,)
    bounds_ : tuple
        `predict(X)` is `(transform(X) @ coef_.T + intercept_).clip(*bounds_)`. If all columns were rescaled, the
        bounds are 25% of the target range beyond that range, and otherwise infinite.
    ridge_ : float
    scaling_ : InputScaling
        `scaling_(X)` returns the angles.
    circuit_ : Circuit
        The circuit, with `uploads` resolved.
    validation_error_ : float
        The selection criterion, as a fraction of the target variance.

    Examples
    --------
    >>> x = np.linspace(0, 2 * np.pi, 80, endpoint=False)[:, None]
    >>> y = np.sin(3 * x[:, 0]) + np.sin(7 * x[:, 0]) / 2
    >>> round(QELM().fit(x[::2], y[::2]).score(x[1::2], y[1::2]), 4)
    1.0
    """

    def predict(self, X: ArrayLike) -> Floats:
        """Return the predictions, of shape (samples,) or (samples, outputs)."""
        return self._apply_readout(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _validate_training_data(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Floats | None]:
        if y is None:
            return validate_data(self, X, dtype=np.float64), None
        inputs, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True, multi_output=True)
        return inputs, np.asarray(targets, dtype=np.float64)


class QELMClassifier(ClassifierMixin, _BaseQELM):
    """One-versus-rest ridge classification on the features of `QELM`, with targets of ±1.

    The parameters and attributes are those of `QELM`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-50, 50, (200, 2))
    >>> y = np.where(np.hypot(*X.T) < 35, "inside", "outside")
    >>> QELMClassifier().fit(X, y).predict([[0, 0], [45, -45]]).tolist()
    ['inside', 'outside']
    """

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return scores of shape (samples, classes). With two classes: (samples,), positive for `classes_[1]`."""
        return self._apply_readout(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class with the highest score, of shape (samples,)."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _validate_training_data(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Floats]:
        inputs, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        targets = np.where(codes[:, None] == np.arange(len(self.classes_)), 1.0, -1.0)
        return inputs, targets[:, 1] if len(self.classes_) == 2 else targets


@lru_cache(maxsize=8)
def _get_cached_feature_map(circuit: Circuit, column_count: int, pauli_set: PauliSet) -> FeatureMap:
    """With one column, building the map is the whole simulation, which refits can share."""
    return build_feature_map(circuit, column_count, pauli_set)


def _show_status(message: str) -> AbstractContextManager[Any]:
    from rich.console import Console

    return Console(stderr=True).status(message)


def _get_weight_unit(weights: Floats) -> float:
    """Return the power of 10 nearest to the mean weight, so that the ridge candidates follow the weights' scale."""
    return float(10 ** np.round(np.log10(weights.mean())))


def _validate_weights(sample_weight: ArrayLike, row_count: int) -> Floats:
    weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (row_count,):
        raise InputError(f"sample_weight: expected shape ({row_count},), got {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight: expected non-negative weights that are not all zero")
    return weights
