"""The circuit written out in Kronecker products, sharing no code with the library."""

import re
from functools import reduce

import numpy as np
from scipy.linalg import expm

PAULI = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def build_operator(name, n_qubits, kron=np.kron):
    """A name such as X0Z2. Qubit 0 is the last factor, which makes it the lowest bit."""
    letters = {int(site): letter for letter, site in re.findall(r"([XYZ])(\d+)", name)}
    return reduce(kron, [PAULI[letters.get(site, "I")] for site in reversed(range(n_qubits))])


def build_hamiltonian(circuit, kron=np.kron):
    n = circuit.n_qubits
    terms = [(j, f"Z{i}Z{i + 1}") for i, j in enumerate(np.broadcast_to(circuit.coupling, n - 1))]
    terms += [(h, f"X{i}") for i, h in enumerate(np.broadcast_to(circuit.transverse_field, n))]
    terms += [(h, f"Z{i}") for i, h in enumerate(np.broadcast_to(circuit.longitudinal_field, n))]
    return sum(weight * build_operator(name, n, kron) for weight, name in terms)


def compute_final_state(circuit, row, evolve):
    n = circuit.n_qubits
    state = evolve(np.eye(1, 2**n, dtype=complex)[0])
    for upload in range(circuit.uploads):
        angles = [row[(upload * n + site) % len(row)] for site in reversed(range(n))]
        state = evolve(reduce(np.kron, [np.exp([-0.5j * x, 0.5j * x]) for x in angles]) * state)
    return state


def compute_features(circuit, names, angles):
    unitary = expm(-1j * circuit.time * build_hamiltonian(circuit))
    states = np.array([compute_final_state(circuit, row, unitary.dot) for row in angles]).T
    values = [np.sum(states.conj() * (build_operator(name, circuit.n_qubits) @ states), axis=0) for name in names]
    return np.real(values).T
