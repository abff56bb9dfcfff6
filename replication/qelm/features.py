"""The feature map x -> ⟨P⟩ in the state U [S(x) U]^L |0...0⟩, where S(x) = Π_i exp(-i x_i Z_i / 2).

Up to a global phase, S(x) multiplies a basis state b by exp(i Σ_i b_i x_i).

>>> build_feature_map(Circuit(), n_columns=1)(np.array([[0.1], [0.2]])).shape
(2, 33)
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from replication.qelm.kernels import BLOCK, apply_encoding, compute_phase_factors
from replication.qelm.observables import PauliSet, build_tutorial_set
from replication.qelm.reservoir import Evolution, States, build_reservoir, enumerate_basis_bits, prepare_initial_state
from replication.qelm.settings import Circuit
from replication.runtime.errors import InputError

FeatureMap = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""(inputs, columns) -> (inputs, features)."""

_BATCH_AMPLITUDES = 1 << 14
"""Amplitudes per batch, chosen to fit the CPU cache."""
_MAX_TERM_COUNT = 128
"""Term count above which summing costs more than applying U."""


@dataclass(frozen=True, eq=False)
class FourierSeries:
    """The features of one input column: f(x) = Re Σ_k c_k exp(-i k x) for k from 0 to LN, exactly."""

    coefficients: NDArray[np.complex128]
    """(features, LN + 1). The modulus of c_k is the amplitude at frequency k."""

    def __call__(self, angles: NDArray[np.float64]) -> NDArray[np.float64]:
        harmonics = _compute_harmonics(angles[:, 0], self.coefficients.shape[1])
        return harmonics.view(np.float64) @ self.coefficients.view(np.float64).T


@dataclass(frozen=True, eq=False)
class Simulation:
    """The features of any number of columns, from one statevector for each input."""

    circuit: Circuit
    pauli_set: PauliSet

    def __call__(self, angles: NDArray[np.float64]) -> NDArray[np.float64]:
        evolve = build_reservoir(self.circuit)
        first_columns, *later_columns = assign_gate_columns(self.circuit, angles.shape[1])
        after_first_upload = _build_first_upload(evolve, first_columns, len(angles))
        features = np.empty((len(angles), len(self.pauli_set)))
        for batch in _iterate_batches(len(angles), self.circuit):
            by_column = np.ascontiguousarray(angles[batch].T, dtype=np.float64)
            states = apply_uploads(after_first_upload(by_column), evolve, later_columns, by_column)
            features[batch] = self.pauli_set.compute_expectations(states)
        return features


def assign_gate_columns(circuit: Circuit, n_columns: int) -> NDArray[np.int64]:
    """(uploads, qubits): the column of each encoding gate. Round-robin, by qubit and then by upload."""
    return np.arange(circuit.rotations).reshape(circuit.uploads, -1) % n_columns


def apply_uploads(
    states: States, evolve: Evolution, uploads: Iterable[NDArray[np.int64]], angles: NDArray[np.float64]
) -> States:
    """Apply U S(x) in place, once for each row of `assign_gate_columns` in `uploads`. `angles` is (columns, states)."""
    phase_factors = compute_phase_factors(angles)
    for columns in uploads:
        apply_encoding(states, phase_factors[columns])
        evolve(states)
    return states


def _build_first_upload(
    evolve: Evolution, columns: NDArray[np.int64], inputs: int
) -> Callable[[NDArray[np.float64]], States]:
    """From angles, (columns, states), to the states U S(x) U |0...0⟩.

    S(x) multiplies a basis state by exp(i k·x), where k counts its ones among the qubits of each column. With few
    columns there are few such k, and U is applied once to the part of the state that has each, and not to every input.
    """
    first = prepare_initial_state(evolve, len(columns))
    count_ranges = np.bincount(columns) + 1
    if count_ranges.prod() > min(_MAX_TERM_COUNT, len(first) * 3 // 4, inputs // 2):
        return lambda angles: apply_uploads(first.repeat(angles.shape[1], axis=1), evolve, [columns], angles)

    counts = enumerate_basis_bits(len(columns)) @ np.eye(len(count_ranges), dtype=np.int64)[columns]
    terms = np.zeros((len(first), count_ranges.prod()), dtype=np.complex128)
    terms[np.arange(len(first)), np.ravel_multi_index(counts.T, count_ranges)] = first[:, 0]
    evolve(terms)
    frequencies = np.argwhere(np.ones(count_ranges)).astype(np.float64)
    return lambda angles: terms @ compute_phase_factors(frequencies @ angles[: len(count_ranges)])


def build_feature_map(circuit: Circuit, n_columns: int, pauli_set: PauliSet | None = None) -> FeatureMap:
    """Return the map from `n_columns` angles to the expectations of `pauli_set` (default: the tutorial's)."""
    validate_column_count(circuit, n_columns)
    pauli_set = pauli_set or build_tutorial_set(circuit.n_qubits)
    return compute_fourier_series(circuit, pauli_set) if n_columns == 1 else Simulation(circuit, pauli_set)


def validate_column_count(circuit: Circuit, n_columns: int) -> None:
    if n_columns > circuit.rotations:
        raise InputError(
            f"{n_columns} input columns, but {circuit.n_qubits} qubits with {circuit.uploads} uploads encode "
            f"at most {circuit.rotations}; use fewer columns, or increase the qubits or uploads"
        )


def compute_fourier_series(circuit: Circuit, pauli_set: PauliSet) -> FourierSeries:
    """Simulate the circuit once for all x.

    The state is a polynomial in exp(ix). S(x) raises the power of each amplitude by the number of ones in its
    basis state, and U acts on each coefficient alone. The features then have degree LN, so their values at
    2LN + 1 equally spaced points determine them.
    """
    evolve = build_reservoir(circuit)
    rows = np.arange(1 << circuit.n_qubits)[:, None]
    ones = np.bitwise_count(rows)
    polynomial = prepare_initial_state(evolve, circuit.n_qubits)
    for _ in range(circuit.uploads):
        terms = polynomial.shape[1]
        shifted = np.zeros((len(rows), terms + circuit.n_qubits), dtype=np.complex128)
        shifted[rows, ones + np.arange(terms)] = polynomial
        evolve(shifted)
        polynomial = shifted

    points = 2 * circuit.rotations + 1
    nodes = np.arange(points)
    harmonics = np.exp(2j * np.pi / points * nodes).take(nodes[: circuit.rotations + 1, None] * nodes, mode="wrap")
    values = np.empty((points, len(pauli_set)))
    for batch in _iterate_batches(points, circuit):
        values[batch] = pauli_set.compute_expectations(polynomial @ harmonics[:, batch])
    harmonics[0] = 0.5  # The constant term has no partner at a negative frequency.
    return FourierSeries(values.T.dot(harmonics.T) * (2 / points))


def _compute_harmonics(angles: NDArray[np.float64], count: int) -> NDArray[np.complex128]:
    """exp(i k x) for k below `count`, as (angles, count)."""
    first = np.exp(1j * angles)
    harmonics = np.empty((count, len(angles)), dtype=np.complex128)
    harmonics[0] = 1
    for previous, wave in pairwise(harmonics):
        np.multiply(previous, first, wave)
    return harmonics.T.copy()


def _iterate_batches(count: int, circuit: Circuit) -> Iterator[slice]:
    # An odd block count avoids cache-set conflicts between the amplitudes of one column.
    size = BLOCK * ((_BATCH_AMPLITUDES >> circuit.n_qubits) // BLOCK | 1)
    return (slice(start, start + size) for start in range(0, count, size))
