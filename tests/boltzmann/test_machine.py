import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from replication.boltzmann.model import BoltzmannMachine
from replication.runtime.errors import InputError
from tests.fitting.oracles import enumerate_distribution, make_parameters
from tests.oracles import compute_boltzmann_distribution

SEEDS = st.integers(0, 10_000)


def make_machine(visible_count, seed, hidden_count=0):
    parameters = make_parameters(visible_count + hidden_count, 0.7, np.random.default_rng(seed))
    parameters[visible_count:, visible_count:] *= np.eye(hidden_count)
    return BoltzmannMachine(tuple("abcdefghijkl"[: len(parameters)]), parameters, hidden_count)


@given(st.integers(1, 6), SEEDS)
def test_bqm_and_ising_forms_have_the_same_distribution(unit_count, seed):
    machine = make_machine(unit_count, seed)
    _, expected = machine.compute_exact_distribution()
    for bqm in (machine.to_bqm(), machine.to_ising().to_bqm(machine.units)):
        np.testing.assert_allclose(compute_boltzmann_distribution(bqm, machine.units), expected)


@pytest.mark.parametrize(("version", "hidden"), [(1, 0), (2, 1)])
def test_every_stored_version_loads_and_is_saved_as_version_2(root, tmp_path, version, hidden):
    stored_path = root / f"tests/fixtures/model-v{version}.npz"
    machine = BoltzmannMachine.load(stored_path)
    assert len(machine.visible) == len(machine.units) - hidden
    machine.save(tmp_path / "model.npz")
    with np.load(stored_path) as stored, np.load(tmp_path / "model.npz") as saved:
        assert json.loads(saved["header.json"]) == json.loads(stored["header.json"]) | {"version": 2, "hidden": hidden}
        np.testing.assert_array_equal(saved["parameters"], stored["parameters"])


def test_stored_hidden_unit_represents_parity(root):
    states, probabilities = BoltzmannMachine.load(root / "tests/fixtures/model-v2.npz").compute_exact_distribution()
    assert probabilities[states[:3].sum(axis=0) % 2 == 0].sum() > 0.95


def test_positive_weight_correlates_units():
    moments = BoltzmannMachine(("a", "b"), np.array([[0, np.log(5)], [np.log(5), 0]])).exact_moments()
    np.testing.assert_allclose(moments, [[6 / 8, 5 / 8], [5 / 8, 6 / 8]])


@given(st.integers(1, 5), st.integers(0, 3), SEEDS)
def test_log_probability_marginalizes_hidden_units(visible_count, hidden_count, seed):
    machine = make_machine(visible_count, seed, hidden_count)
    expected = enumerate_distribution(machine.parameters)[1].reshape(2**visible_count, -1).sum(axis=1)
    rows = pd.DataFrame(product((0, 1), repeat=visible_count), columns=list(machine.visible))
    for values in (rows.to_numpy(), rows.iloc[:, ::-1].assign(note="text")):
        np.testing.assert_allclose(machine.log_probability(values), np.log(expected))


def test_log_probability_of_a_large_machine_is_estimated():
    block = make_machine(8, 0)
    states, probabilities = enumerate_distribution(block.parameters)
    parameters = block_diag(*[block.parameters] * 3) + 1e-6  # connected, so that the blocks are not enumerated
    machine = BoltzmannMachine(tuple(map(str, range(24))), parameters)
    np.testing.assert_allclose(machine.log_probability(np.tile(states, 3)), 3 * np.log(probabilities), atol=0.1)


@pytest.mark.parametrize("given_values", [{}, {"a": 1, "c": 0}, {"a": 1, "b": 1, "c": 0, "d": True}])
def test_conditional_samples_match_enumeration(given_values):
    machine, read_count = make_machine(4, 0, hidden_count=2), 40_000
    states, probabilities = enumerate_distribution(machine.parameters)
    for name, value in given_values.items():
        probabilities = probabilities * (states[:, machine.units.index(name)] == value)
    expected = probabilities.reshape(16, -1).sum(axis=1) / probabilities.sum()
    samples = machine.sample(read_count, given=given_values, seed=0)
    assert tuple(samples) == machine.visible
    actual = np.bincount(samples.to_numpy() @ [8, 4, 2, 1], minlength=16) / read_count
    np.testing.assert_array_less(np.abs(actual - expected), 4.5 * np.sqrt(expected / read_count) + 1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda machine: machine.sample(0), "num_reads"),
        (lambda machine: machine.sample(1, given={"z": 1}), "no unit 'z'"),
        (lambda machine: machine.sample(1, given={"a": -1}), "expected 0 or 1"),
        (lambda machine: machine.log_probability([[1, -1]]), r"rows\[0, 1\]"),
        (lambda machine: machine.log_probability([[1, np.nan]]), r"rows\[0, 1\]"),
        (lambda machine: machine.log_probability([[1, 0, 1]]), "shape"),
        (lambda machine: machine.log_probability(pd.DataFrame({"a": [1]})), "no column named 'b'"),
    ],
)
def test_invalid_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(make_machine(2, 0))
