import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import expm_multiply

from replication.qelm import reservoir
from replication.qelm.features import Simulation, build_feature_map, compute_fourier_series
from replication.qelm.kernels import compute_phase_factors
from replication.qelm.observables import (
    PauliSet,
    build_tutorial_set,
    build_weight_two_set,
    remove_mirror_images,
    sample_shot_means,
)
from replication.qelm.settings import Circuit
from replication.runtime.errors import InputError
from tests.qelm import dense

assert_close = partial(np.testing.assert_allclose, rtol=0, atol=1e-11)
energies = st.integers(-20, 20).map(lambda tenths: tenths / 10)


@st.composite
def draw_circuit(draw):
    n = draw(st.integers(1, 5))
    return Circuit(
        n_qubits=n,
        uploads=draw(st.integers(1, 4)),
        time=draw(st.integers(0, 30)) / 10,
        coupling=draw(energies | st.tuples(*[energies] * (n - 1))),
        transverse_field=draw(energies | st.tuples(*[energies] * n)),
        longitudinal_field=draw(energies | st.tuples(*[energies] * n)),
    )


circuits = draw_circuit()


def sample_angles(rows, columns=1):
    return np.random.default_rng(0).uniform(-10, 10, (rows, columns))


def test_tutorial_set_has_published_names_in_order():
    singles = "X0 Y0 Z0 X1 Y1 Z1 X2 Y2 Z2 X3 Y3 Z3 X4 Y4 Z4"
    neighbours = "X0X1 Y0Y1 Z0Z1 X1X2 Y1Y2 Z1Z2 X2X3 Y2Y3 Z2Z3 X3X4 Y3Y4 Z3Z4"
    assert build_tutorial_set(5).names == f"{singles} {neighbours} Z0Z2 Z0Z3 Z0Z4 Z1Z3 Z1Z4 Z2Z4".split()


@pytest.mark.parametrize("count", [1, 8, 61])  # part of a block, a whole one, and several
@pytest.mark.parametrize(
    "pauli_set", [build_weight_two_set(5), PauliSet(4, tuple(np.ndindex(16, 16)))], ids=["weight two", "every string"]
)
def test_every_observable_matches_its_dense_matrix(pauli_set, count):
    states = np.random.default_rng(1).normal(size=(2**pauli_set.n_qubits, 2 * count)).view(complex)
    states /= np.linalg.norm(states, axis=0)
    matrices = [dense.build_operator(name, pauli_set.n_qubits) for name in pauli_set.names]
    assert_close(
        pauli_set.compute_expectations(states).T, [np.sum(states.conj() * (m @ states), axis=0) for m in matrices]
    )


def test_y_expectation_has_conventional_sign():
    plus_i = np.array([[1], [1j]]) / np.sqrt(2)
    assert_close(build_tutorial_set(1).compute_expectations(plus_i), [[0, 1, 0]])


@given(circuits, st.integers(1, 7))
def test_features_match_dense_matrices(circuit, columns):
    x = sample_angles(11, min(columns, circuit.rotations))
    expected = dense.compute_features(circuit, build_tutorial_set(circuit.n_qubits).names, x)
    assert_close(build_feature_map(circuit, x.shape[1])(x), expected)


@pytest.mark.parametrize(("n_qubits", "uploads", "columns"), [(4, 1, 2), (5, 2, 3), (6, 3, 4), (8, 2, 3)])
def test_many_rows_of_few_columns_match_dense_matrices(n_qubits, uploads, columns):
    circuit = Circuit(n_qubits=n_qubits, uploads=uploads, transverse_field=tuple(np.linspace(0.3, 1, n_qubits)))
    x = sample_angles(203, columns)
    assert_close(
        build_feature_map(circuit, columns)(x), dense.compute_features(circuit, build_tutorial_set(n_qubits).names, x)
    )


@given(st.lists(st.floats(-1e300, 1e300) | st.floats(-20, 20), min_size=1, max_size=40))
def test_phase_factors_match_numpy_within_rounding(values):
    x = np.array([values])
    assert (abs(compute_phase_factors(x) - np.exp(1j * x)) <= 2e-15 + 4e-16 * abs(x)).all()
    assert_close(abs(compute_phase_factors(x)), 1)


@given(circuits)
def test_the_fourier_series_is_exact_for_every_string(circuit):
    pauli_set, x = build_weight_two_set(circuit.n_qubits), sample_angles(4)
    assert_close(compute_fourier_series(circuit, pauli_set)(x), dense.compute_features(circuit, pauli_set.names, x))


@given(circuits, st.booleans())
def test_the_chebyshev_series_matches_dense_matrices(circuit, as_series):
    pauli_set, x = build_tutorial_set(circuit.n_qubits), sample_angles(3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reservoir, "DENSE_QUBITS", 0)
        values = (compute_fourier_series if as_series else Simulation)(circuit, pauli_set)(x)
    assert_close(values, dense.compute_features(circuit, pauli_set.names, x))


def test_chebyshev_series_is_accurate_at_parameter_limits(monkeypatch):
    monkeypatch.setattr(reservoir, "DENSE_QUBITS", 0)
    circuit, x = Circuit(n_qubits=3, time=20, coupling=-10, transverse_field=10), sample_angles(2)
    assert_close(build_feature_map(circuit, 1)(x), dense.compute_features(circuit, build_tutorial_set(3).names, x))


@pytest.mark.parametrize("n_qubits", [7, 9, pytest.param(16, marks=pytest.mark.slow)])
@pytest.mark.parametrize("columns", [1, 3])
def test_long_chains_match_scipy_with_bounded_memory(n_qubits, columns):
    circuit, x = Circuit(n_qubits=n_qubits), sample_angles(6, columns)
    tracemalloc.start()
    values = build_feature_map(circuit, columns)(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6  # A dense U for 16 qubits would take 69 GB.

    def kron(left, right):
        return sparse.kron(sparse.csr_array(left), right, format="csr")

    generator = -1j * circuit.time * dense.build_hamiltonian(circuit, kron)
    state = dense.compute_final_state(circuit, x[-1], partial(expm_multiply, generator))
    names = build_tutorial_set(n_qubits).names
    assert_close(values[-1], [np.vdot(state, dense.build_operator(name, n_qubits, kron) @ state) for name in names])


def test_rows_do_not_depend_on_their_batch():
    features, x = build_feature_map(Circuit(n_qubits=8), 2), sample_angles(1030, 2)
    assert_close(features(x)[1020:], features(x[1020:]))


def test_mirror_images_have_equal_expectations():
    pauli_set, x = build_tutorial_set(5), sample_angles(9)
    values = dense.compute_features(Circuit(), pauli_set.names, x)
    distinct = [
        name for i, name in enumerate(pauli_set.names) if not np.isclose(values.T[:i], values.T[i]).all(1).any()
    ]
    assert remove_mirror_images(pauli_set).names == distinct
    assert len(distinct) == 19


def test_shots_have_the_binomial_mean_and_variance():
    exact, shots, draws = np.array([-1, -0.6, 0, 0.9, 1 + 1e-15]), 50, 20_000
    means = sample_shot_means(np.tile(exact, (draws, 1)), shots, np.random.default_rng(0))
    variance = np.maximum(1 - exact**2, 0) / shots
    assert (abs(means.mean(axis=0) - exact) <= 4 * np.sqrt(variance / draws) + 1e-12).all()
    np.testing.assert_allclose(means.var(axis=0), variance, rtol=5 * np.sqrt(2 / draws))


def test_more_columns_than_rotations_are_refused():
    with pytest.raises(InputError, match=r"11 input columns.*at most 10"):
        build_feature_map(Circuit(), 11)
