"""The fixed dynamics U = exp(-i H t) of a mixed-field Ising chain with open ends.

    H = Σ J_i Z_i Z_{i+1} + Σ hx_i X_i + Σ hz_i Z_i

Qubit i is bit i of a basis state's number. States are the columns of a complex array.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from replication.qelm.kernels import apply_matrix, apply_series, block_diagonalize
from replication.qelm.settings import Circuit

States = NDArray[np.complex128]
Evolution = Callable[[States], None]
"""Applies an operator to C-ordered states, in place."""

DENSE_QUBITS = 7
"""Maximum qubit count at which U is a dense matrix. Above it, a series in the sparse H is cheaper."""
_SERIES_TOLERANCE = 1e-15
"""The Chebyshev series ends where its coefficients fall below this."""


def enumerate_basis_bits(n_qubits: int) -> NDArray[np.int64]:
    """(2^qubits, qubits): the bits of every basis state."""
    return np.arange(1 << n_qubits)[:, None] >> np.arange(n_qubits) & 1


def compute_diagonal_energies(circuit: Circuit, bits: NDArray[np.int64]) -> NDArray[np.float64]:
    """The Z Z and Z terms of H in each basis state of `bits`, (states, qubits)."""
    spins = 1.0 - 2.0 * bits
    bonds = np.vecdot(spins[:, 1:] * circuit.coupling, spins[:, :-1])
    return bonds + (spins * circuit.longitudinal_field).sum(axis=1)


def build_reservoir(circuit: Circuit) -> Evolution:
    """Return U, as a dense matrix or a Chebyshev series. The series omits an unobservable global phase."""
    bits = enumerate_basis_bits(circuit.n_qubits)
    diagonal = compute_diagonal_energies(circuit, bits)
    fields = np.full(circuit.n_qubits, circuit.transverse_field)
    if circuit.n_qubits <= max(DENSE_QUBITS, 1):
        flips = 1 << np.arange(circuit.n_qubits)
        mirror = bits @ (flips[::-1] if circuit.symmetric else flips)
        return _build_matrix_evolution(_compute_unitary(diagonal, fields, circuit.time), mirror)
    return _build_chebyshev_evolution(diagonal, fields, circuit.time, _compute_spectrum_bounds(circuit))


def prepare_initial_state(evolve: Evolution, n_qubits: int) -> States:
    """U |0...0⟩, as one column."""
    state = np.zeros((1 << n_qubits, 1), dtype=np.complex128)
    state[0, 0] = 1
    evolve(state)
    return state


def _compute_unitary(diagonal: NDArray[np.float64], fields: NDArray[np.float64], time: float) -> States:
    basis = np.arange(len(diagonal))[:, None]
    hamiltonian = np.diag(diagonal)
    hamiltonian[basis, basis ^ (1 << np.arange(len(fields)))] = fields
    energies, vectors = np.linalg.eigh(hamiltonian)
    return (vectors * np.exp(-1j * time * energies)).dot(vectors.T)


def _build_matrix_evolution(unitary: States, mirror: NDArray[np.int64]) -> Evolution:
    if len(unitary) < 4:  # One qubit has too few rows for the kernel.
        return lambda states: np.copyto(states, unitary @ states)
    folded = block_diagonalize(unitary, mirror)
    return lambda states: apply_matrix(states, *folded)


def _compute_spectrum_bounds(circuit: Circuit) -> tuple[float, float]:
    """Bound the eigenvalues of H. Tighter bounds shorten the Chebyshev series.

    H is a sum of terms on two neighbours, each with half of their fields, and of the other half on the two ends.
    Its extremes lie within the sums of theirs.
    """
    x, z, one = np.array([[0, 1], [1, 0]]), np.diag([1, -1]), np.eye(2)
    shape = circuit.n_qubits
    transverse, longitudinal = np.full(shape, circuit.transverse_field), np.full(shape, circuit.longitudinal_field)
    halves = (np.multiply.outer(transverse, x) + np.multiply.outer(longitudinal, z)) / 2
    left, right = np.kron(halves[:-1], one), np.kron(one, halves[1:])
    bonds = np.multiply.outer(np.full(shape - 1, circuit.coupling), np.kron(z, z)) + left + right
    levels = np.linalg.eigvalsh(bonds).sum(axis=0)
    ends = np.hypot(transverse, longitudinal)[[0, -1]].sum() / 2
    return levels[0] - ends, levels[-1] + ends


def _build_chebyshev_evolution(
    diagonal: NDArray[np.float64], fields: NDArray[np.float64], time: float, bounds: tuple[float, float]
) -> Evolution:
    """exp(-i a h) = J_0(a) + 2 Σ_k (-i)^k J_k(a) T_k(h), where h is H shifted and scaled into [-1, 1]."""
    from scipy.special import jv  # Lazy: the import costs more than a small simulation.

    lowest, highest = bounds
    centre = (highest + lowest) / 2
    radius = (highest - lowest) / 2 or 1.0
    bessel = jv(np.arange(int(2 * radius * time) + 30), radius * time)
    weights = 2 * bessel[: np.flatnonzero(abs(bessel) > _SERIES_TOLERANCE)[-1] + 1]
    weights[0] /= 2
    twice_diagonal, twice_fields = 2 * (diagonal - centre) / radius, 2 * fields / radius
    return lambda states: apply_series(states, twice_diagonal, twice_fields, weights)
