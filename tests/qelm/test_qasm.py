import re

import numpy as np
import pytest

from replication import QELM
from replication.runtime.errors import InputError

X = np.random.default_rng(0).uniform(-3, 3, (12, 3))
UNEVEN = {"n_qubits": 4, "uploads": 3, "coupling": [1, -0.5, 1e-5], "transverse_field": [0.2, 0.9, -1, 0.5]}


def parse_trotter_errors(program):
    return [float(number) for number in re.findall(r"\d\.\d\de[-+]\d+", program.splitlines()[3])]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "columns", "steps"),
    [({}, 1, None), ({}, 1, 2), ({"n_qubits": 1}, 2, 5), ({"n_qubits": 8}, 3, None), (UNEVEN, 3, None)],
)
def test_qiskit_expectations_have_the_stated_error(changes, columns, steps):
    qiskit = pytest.importorskip("qiskit")
    from qiskit.quantum_info import SparsePauliOp, Statevector

    x = X[:, :columns]
    model = QELM(**changes, observables="weight two").fit(x, x[:, 0])
    program = model.to_qasm(x[0], steps=steps)
    state = Statevector(qiskit.qasm2.loads(program, strict=True))
    values = []
    for name in model.get_feature_names_out():
        term = "".join(re.findall("[XYZ]", name)), [int(site) for site in re.findall(r"\d+", name)], 1
        values.append(state.expectation_value(SparsePauliOp.from_sparse_list([term], model.n_qubits)).real)
    error, bound = parse_trotter_errors(program)
    assert abs(values - model.transform(x)[0]).max() == pytest.approx(error, rel=0.01)
    assert error <= bound and (steps or error < 0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("basis", "name"), [("Y", "Y0Y1Y2"), ("XYZ", "X0Y1Z2")])
def test_qiskit_counts_in_a_basis_give_its_pauli_string(basis, name):
    qiskit = pytest.importorskip("qiskit")
    from qiskit.primitives import StatevectorSampler

    model, shots = QELM(3, observables=[name]).fit(X, X[:, 0]), 40_000
    circuit = qiskit.qasm2.loads(model.to_qasm(X[1], basis=basis), strict=True)
    counts = StatevectorSampler(seed=0).run([circuit], shots=shots).result()[0].data.c.get_counts()
    parity = sum((-1) ** bits.count("1") * count for bits, count in counts.items()) / shots
    assert parity == pytest.approx(model.transform(X)[1, 0], abs=4 / np.sqrt(shots))


def test_the_error_falls_with_the_square_of_the_steps():
    coarse, fine = (parse_trotter_errors(QELM(**UNEVEN).to_qasm(X[0], steps=steps)) for steps in (20, 200))
    np.testing.assert_allclose(np.divide(coarse, fine), 100, rtol=0.02)


def test_programs_for_two_inputs_differ_only_in_the_encoding():
    first, second = (QELM().to_qasm(x).splitlines()[4:] for x in (0.25, [[2.0]]))
    differences = [line for line, other in zip(first, second, strict=True) if line != other]
    assert differences == [f"rz(0.25) q[{site}];" for site in range(5)] * 2


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X, {}, r"one row of 3 angles, got shape \(12, 3\)"),
        (0.3, {}, "one row of 3"),
        ("abc", {}, "x: expected a number"),
        ([0, 1, np.nan], {}, "finite"),
        (X[0], {"steps": 0}, "steps"),
        (X[0], {"steps": 2.5}, "steps"),
        (X[0], {"basis": "XY"}, "basis"),
    ],
)
def test_invalid_argument_is_named(x, options, message):
    with pytest.raises(InputError, match=message):
        QELM().fit(X, X[:, 0]).to_qasm(x, **options)
