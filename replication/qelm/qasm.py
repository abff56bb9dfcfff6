"""The circuit as gates, in OpenQASM 2.0, with its Trotter error.

H = D + F, where D holds the Z Z and Z terms and F the X terms. A step of length τ is the second-order product
exp(-i F τ/2) exp(-i D τ) exp(-i F τ/2), so the error of U falls with the square of the number of steps.
"""

import math
from numbers import Integral

import numpy as np

from replication.qelm.features import apply_uploads, assign_gate_columns, validate_column_count
from replication.qelm.observables import PauliSet
from replication.qelm.readout import Floats
from replication.qelm.reservoir import (
    Evolution,
    States,
    build_reservoir,
    compute_diagonal_energies,
    enumerate_basis_bits,
    prepare_initial_state,
)
from replication.qelm.settings import Circuit
from replication.runtime.errors import InputError

MAX_STEPS = 5000
_MAX_STEP_ANGLE = 0.05
"""By default, a step's length times the largest coupling or field is at most this."""
_TO_Z_BASIS = {"X": ["h"], "Y": ["sdg", "h"], "Z": []}


def build_trotter_program(
    circuit: Circuit, pauli_set: PauliSet, angles: Floats, steps: int | None, basis: str | None
) -> str:
    """The program for one row of `angles`. It uses only gates of the original qelib1.inc."""
    validate_column_count(circuit, len(angles))
    if steps is None:
        steps = _choose_step_count(circuit)
    if not isinstance(steps, Integral) or not 1 <= steps <= MAX_STEPS:
        raise InputError(f"steps: expected an integer from 1 to {MAX_STEPS:,}, got {steps!r}")
    measurements = [] if basis is None else _format_measurements(basis, circuit.n_qubits)
    observable_error, error_bound = _compute_trotter_errors(circuit, pauli_set, angles, steps)

    reservoir = _format_reservoir_gates(circuit, steps)
    lines = [
        "OPENQASM 2.0;",
        'include "qelib1.inc";',
        f"// QELM with {circuit.n_qubits} qubits and {circuit.uploads} uploads. "
        f"Each U is {steps} second-order Trotter steps.",
        f"// Trotter error at this input: {observable_error:.2e} in the worst of the {len(pauli_set)} observables, "
        f"and at most {error_bound:.2e} in any Pauli string.",
        f"qreg q[{circuit.n_qubits}];",
        *reservoir,
    ]
    for columns in assign_gate_columns(circuit, len(angles)):
        lines += [_format_rotation("rz", angles[column], site) for site, column in enumerate(columns)]
        lines += reservoir
    return "\n".join([*lines, *measurements, ""])


def _choose_step_count(circuit: Circuit) -> int:
    energies = np.hstack([circuit.coupling, circuit.transverse_field, circuit.longitudinal_field])
    return max(1, math.ceil(circuit.time * abs(energies).max() / _MAX_STEP_ANGLE))


def _format_rotation(gate: str, angle: float, site: int) -> str:
    # OpenQASM 2.0 requires a decimal point in every real number, which 1e-05 lacks.
    return f"{gate}({np.format_float_positional(angle, trim='0')}) q[{site}];"


def _format_reservoir_gates(circuit: Circuit, steps: int) -> list[str]:
    """rx(θ) is exp(-i θ X / 2), and rz likewise. The half steps of F that meet are merged."""
    n, length = circuit.n_qubits, circuit.time / steps

    def format_layer(gate: str, field: float | tuple[float, ...], time: float) -> list[str]:
        return [_format_rotation(gate, 2 * value * time, site) for site, value in enumerate(np.full(n, field))]

    couplings = np.full(n - 1, circuit.coupling)
    diagonal = format_layer("rz", circuit.longitudinal_field, length)
    for site in [*range(0, n - 1, 2), *range(1, n - 1, 2)]:  # Every other bond can run at the same time.
        parity = f"cx q[{site}],q[{site + 1}];"
        diagonal += [parity, _format_rotation("rz", 2 * couplings[site] * length, site + 1), parity]
    half = format_layer("rx", circuit.transverse_field, length / 2)
    whole = format_layer("rx", circuit.transverse_field, length)
    return half + (diagonal + whole) * (steps - 1) + diagonal + half


def _format_measurements(basis: str, n_qubits: int) -> list[str]:
    if not isinstance(basis, str) or len(basis) not in (1, n_qubits) or not set(basis) <= set(_TO_Z_BASIS):
        raise InputError(f"basis: expected X, Y or Z, or one of them for each of the {n_qubits} qubits, got {basis!r}")
    letters = basis * n_qubits if len(basis) == 1 else basis
    basis_changes = [f"{gate} q[{site}];" for site, letter in enumerate(letters) for gate in _TO_Z_BASIS[letter]]
    return [*basis_changes, f"creg c[{n_qubits}];", "measure q -> c;"]


def _compute_trotter_errors(circuit: Circuit, pauli_set: PauliSet, angles: Floats, steps: int) -> tuple[float, float]:
    """Return the largest error in `pauli_set`, and twice the trace distance, which bounds that of any Pauli string."""
    exact, stepped = (
        apply_uploads(
            prepare_initial_state(evolve, circuit.n_qubits),
            evolve,
            assign_gate_columns(circuit, len(angles)),
            angles[:, None],
        )
        for evolve in (build_reservoir(circuit), _build_trotter_evolution(circuit, steps))
    )
    observable_error = abs(pauli_set.compute_expectations(stepped) - pauli_set.compute_expectations(exact)).max()
    trace_distance = np.linalg.norm(stepped - np.vdot(exact, stepped) * exact)
    return float(observable_error), 2 * float(trace_distance)


def _build_trotter_evolution(circuit: Circuit, steps: int) -> Evolution:
    length = circuit.time / steps
    phases = np.exp(-1j * length * compute_diagonal_energies(circuit, enumerate_basis_bits(circuit.n_qubits)))[:, None]
    field_angles = np.full(circuit.n_qubits, circuit.transverse_field) * length

    def apply_field(states: States, fraction: float) -> None:
        for site, angle in enumerate(field_angles * fraction):
            pairs = states.reshape(-1, 2, states.shape[1] << site)
            pairs[:] = np.cos(angle) * pairs - 1j * np.sin(angle) * pairs[:, ::-1]

    def evolve(states: States) -> None:
        for step in range(steps):
            apply_field(states, 1 if step else 0.5)
            states *= phases
        apply_field(states, 0.5)

    return evolve
