"""QELM features on one core, beside a per-input statevector loop, PennyLane and batched dense NumPy.

Every contender starts from the circuit's parameters, so building the reservoir and the observables is timed.
Each peer runs in every form that suits the size, and its fastest form is the one reported.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pennylane as qml
from scipy.sparse import csr_array
from scipy.special import jv
from threadpoolctl import threadpool_limits

from benchmarks.support.timing import measure_best_times
from replication.qelm.features import build_feature_map
from replication.qelm.observables import build_tutorial_set
from replication.qelm.readout import Floats
from replication.qelm.reservoir import compute_diagonal_energies, enumerate_basis_bits
from replication.qelm.settings import Circuit

SIZES = (5, 10, 14)
INPUTS = np.random.default_rng(0).uniform(0, 2 * np.pi, (480, 1))
MULTI_COLUMN_SIZES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
MULTI_COLUMN_INPUTS = np.random.default_rng(0).uniform(0, 2 * np.pi, (5000, 3))
MAX_DENSE_QUBITS = 10
"""Qubits. A dense U for 14 would take 4 GB."""
DENSE_BATCH = 256
TROTTER_INPUTS = 2
"""Without a matrix, PennyLane needs minutes for all inputs. It is timed on this many, and scaled up."""


def compute_features(circuit: Circuit, angles: Floats) -> Floats:
    return build_feature_map(circuit, angles.shape[1])(angles)


def run_statevector_loop(circuit: Circuit, angles: Floats, *, matrix: bool) -> Floats:
    """One statevector at a time, with all that does not depend on the input taken out of the loop.

    U is a dense matrix, or else a Chebyshev series in SciPy's sparse H.
    """
    basis = np.arange(1 << circuit.n_qubits)
    evolve = partial(np.matmul, _compute_unitary(circuit)) if matrix else _build_sparse_evolution(circuit)
    first = evolve(np.eye(len(basis), 1, dtype=complex))
    generator = 1j * np.bitwise_count(basis)[:, None]

    x, z = np.array(build_tutorial_set(circuit.n_qubits).masks).T
    diagonal = x == 0
    weights = 1j ** np.bitwise_count(x & z)[:, None] * (-1.0) ** np.bitwise_count(basis & z[:, None])
    signs, partners = weights[diagonal].real.copy(), basis ^ x[~diagonal, None]
    weights = weights[~diagonal].conj()

    diagonal_values, off_diagonal_values = np.empty((len(angles), len(signs))), np.empty((len(angles), len(weights)))
    for row, angle in enumerate(angles[:, 0]):
        state, phases = first, np.exp(angle * generator)
        for _ in range(circuit.uploads):
            state = evolve(phases * state)
        state = state[:, 0]
        diagonal_values[row] = signs @ abs(state) ** 2
        off_diagonal_values[row] = ((weights * state.take(partners)) @ state.conj()).real
    features = np.empty((len(angles), len(x)))
    features[:, diagonal], features[:, ~diagonal] = diagonal_values, off_diagonal_values
    return features


def run_batched_dense(circuit: Circuit, angles: Floats) -> Floats:
    """U as a dense matrix, applied to a batch of statevectors in one product. Strings with equal flips share work."""
    n = circuit.n_qubits
    basis, unitary = np.arange(1 << n), _compute_unitary(circuit)
    x, z = np.array(build_tutorial_set(n).masks).T
    weights = 1j ** np.bitwise_count(x & z)[:, None] * (-1.0) ** np.bitwise_count(basis & z[:, None])
    features = np.empty((len(angles), len(x)))
    for start in range(0, len(angles), DENSE_BATCH):
        rows = slice(start, start + DENSE_BATCH)
        phase_factors, states = np.exp(1j * angles[rows].T), unitary[:, :1]
        for upload in range(circuit.uploads):
            phases = np.ones((1, phase_factors.shape[1]))
            for site in range(n):
                phases = np.vstack([phases, phases * phase_factors[(upload * n + site) % len(phase_factors)]])
            states = unitary @ (phases * states)
        conjugates = states.conj()
        for flip in set(x):
            features[rows, x == flip] = (weights[x == flip] @ (conjugates[basis ^ flip] * states)).real.T
    return features


def run_pennylane(circuit: Circuit, angles: Floats, *, device: str) -> Floats:
    """All inputs in one broadcast call. U is a matrix, or else a fourth-order Trotter product."""
    wires = range(circuit.n_qubits)
    if circuit.n_qubits <= MAX_DENSE_QUBITS:
        reservoir = partial(qml.QubitUnitary, _compute_unitary(circuit), wires=wires[::-1])
    else:
        terms = [circuit.coupling * qml.Z(i) @ qml.Z(i + 1) for i in wires[:-1]]
        terms += [circuit.longitudinal_field * qml.Z(i) for i in wires]
        terms += [circuit.transverse_field * qml.X(i) for i in wires]
        reservoir = partial(qml.TrotterProduct, qml.sum(*terms), -circuit.time, n=2, order=4)
    letters = {(1, 0): qml.X, (1, 1): qml.Y, (0, 1): qml.Z}

    def build_observable(x: int, z: int) -> qml.operation.Operator:
        return qml.prod(*(letters[x >> i & 1, z >> i & 1](i) for i in wires if (x | z) >> i & 1))

    @qml.qnode(qml.device(device, wires=wires), diff_method=None)
    def measure_features() -> list[qml.measurements.ExpectationMP]:
        for _ in range(circuit.uploads):
            reservoir()
            for wire in wires:
                qml.RZ(angles[:, 0], wire)
        reservoir()
        return [qml.expval(build_observable(x, z)) for x, z in build_tutorial_set(circuit.n_qubits).masks]

    return np.column_stack(measure_features())


def run_benchmark() -> pd.DataFrame:
    with threadpool_limits(1):
        rows = [_compare_with_fastest_peer(Circuit(n_qubits=size)) for size in SIZES]
        rows += [_compare_with_batched(Circuit(n_qubits=size), INPUTS) for size in SIZES if size <= MAX_DENSE_QUBITS]
        rows += [_compare_with_batched(Circuit(n_qubits=size), MULTI_COLUMN_INPUTS) for size in MULTI_COLUMN_SIZES]
    return pd.DataFrame(rows)


def _compare_with_batched(circuit: Circuit, angles: Floats) -> dict[str, object]:
    _verify_features(
        partial(run_batched_dense, circuit, angles[:20]), compute_features(circuit, angles)[:20], trotter=False
    )
    calls = partial(compute_features, circuit, angles), partial(run_batched_dense, circuit, angles)
    return _build_row(
        circuit, angles, "batched dense NumPy", *measure_best_times(*calls, rounds=3 if circuit.n_qubits < 10 else 1)
    )


def _time_peers(circuit: Circuit) -> dict[str, tuple[float, Callable[[], object]]]:
    """Run each peer once and check its features. Gives its seconds for all inputs, and a call to repeat."""
    dense = circuit.n_qubits <= MAX_DENSE_QUBITS
    forms = {"statevector loop": partial(run_statevector_loop, matrix=True)} if dense else {}
    if circuit.n_qubits >= MAX_DENSE_QUBITS:
        forms["statevector loop (sparse)"] = partial(run_statevector_loop, matrix=False)
    for device in ("default.qubit", "lightning.qubit"):
        forms[f"PennyLane {device}"] = partial(run_pennylane, device=device)

    expected = compute_features(circuit, INPUTS)
    timings: dict[str, tuple[float, Callable[[], object]]] = {}
    for name, form in forms.items():
        trotter = name.startswith("PennyLane") and not dense
        angles = INPUTS[:TROTTER_INPUTS] if trotter else INPUTS
        call = partial(_verify_features, partial(form, circuit, angles), expected[: len(angles)], trotter)
        seconds = measure_best_times(call, rounds=1)[0] * len(INPUTS) / len(angles)
        timings[name] = seconds, partial(form, circuit, INPUTS)
    return timings


def _compare_with_fastest_peer(circuit: Circuit) -> dict[str, object]:
    timings = _time_peers(circuit)
    peer = min(timings, key=lambda name: timings[name][0])
    first_seconds, call = timings[peer]
    ours_seconds, seconds = measure_best_times(
        partial(compute_features, circuit, INPUTS), call, rounds=3 if first_seconds < 2 else 1
    )
    return _build_row(circuit, INPUTS, peer, ours_seconds, min(seconds, first_seconds))


def _build_row(circuit: Circuit, angles: Floats, peer: str, ours_seconds: float, seconds: float) -> dict[str, object]:
    return {
        "case": f"QELM features, {circuit.n_qubits} qubits, {len(angles):,} × {angles.shape[1]} inputs",
        "ours_seconds": ours_seconds,
        "peer": peer,
        "peer_seconds": seconds,
        "ratio": seconds / ours_seconds,
    }


def _verify_features(call: Callable[[], Floats], expected: Floats, trotter: bool) -> None:
    np.testing.assert_allclose(call(), expected, rtol=0, atol=1e-2 if trotter else 1e-10)


def _build_hamiltonian(circuit: Circuit) -> csr_array:
    n = circuit.n_qubits
    basis = np.arange(1 << n, dtype=np.int32)[:, None]
    columns = np.hstack([basis, basis ^ 1 << np.arange(n, dtype=np.int32)])
    entries = np.full(columns.shape, circuit.transverse_field)
    entries[:, 0] = compute_diagonal_energies(circuit, enumerate_basis_bits(n))
    return csr_array((entries.ravel(), columns.ravel(), np.arange(0, columns.size + 1, n + 1, dtype=np.int32)))


def _compute_unitary(circuit: Circuit) -> np.ndarray:
    basis, sites = np.arange(1 << circuit.n_qubits)[:, None], np.arange(circuit.n_qubits)
    hamiltonian = np.diag(compute_diagonal_energies(circuit, basis >> sites & 1))
    hamiltonian[basis, basis ^ 1 << sites] = circuit.transverse_field
    energies, vectors = np.linalg.eigh(hamiltonian)
    return (vectors * np.exp(-1j * circuit.time * energies)) @ vectors.T


def _build_sparse_evolution(circuit: Circuit) -> Callable[[np.ndarray], np.ndarray]:
    """Up to a global phase."""
    hamiltonian = _build_hamiltonian(circuit).astype(complex)
    diagonal = hamiltonian.diagonal().real
    radius = np.ptp(diagonal) / 2 + np.abs(np.full(circuit.n_qubits, circuit.transverse_field)).sum()
    hamiltonian.setdiag(diagonal - (diagonal.max() + diagonal.min()) / 2)
    twice_h = hamiltonian * (2 / radius)
    orders = np.arange(int(2 * radius * circuit.time) + 30)
    bessel = jv(orders, radius * circuit.time)
    weights = (2 * (-1j) ** orders * bessel)[: np.flatnonzero(abs(bessel) > 1e-15)[-1] + 1]

    def evolve(state: np.ndarray) -> np.ndarray:
        previous, current = state, twice_h @ state / 2
        total = weights[0] / 2 * previous + weights[1] * current
        for weight in weights[2:]:
            previous, current = current, twice_h @ current - previous
            total += weight * current
        return total

    return evolve
