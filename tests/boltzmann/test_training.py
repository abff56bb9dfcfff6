from itertools import combinations, islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replication.boltzmann.model import BoltzmannMachine
from replication.boltzmann.moments import compute_sample_moments, flatten, sum_squared_errors, unflatten
from replication.boltzmann.training import build_centred_rule, build_spin_rule, plain_rule, random_machine, train
from replication.sampling.backends import open_backend
from replication.sampling.logical import Gibbs
from replication.sampling.settings import EmulatorSettings

RULE_BUILDERS = {
    "plain": lambda target: plain_rule(target, 1, 1),
    "spin": lambda target: build_spin_rule(target, 0.1, 0.1),
    "centred": lambda target: build_centred_rule(target, 0.3),
}


def build_machine(unit_count, seed, deviation=1.0):
    return random_machine(tuple("abcdefgh"[:unit_count]), deviation, np.random.default_rng(seed))


def run_training(target, rule, sampler):
    iterations = train(build_machine(len(target), 0, 0.01), target, rule, sampler, 2000, np.random.default_rng(0))
    return list(islice(iterations, 300))


def compute_spin_moments(machine):
    """Return the means and pair products of the ±1 spins, by brute force."""
    states = np.array(list(product((0, 1), repeat=len(machine.units))))
    weights = np.exp([state @ np.triu(machine.parameters) @ state for state in states])
    spins = 2 * states.T - 1
    products = [first * second for first, second in combinations(spins, 2)]
    return np.average(spins, 1, weights), np.average(products, 1, weights)


@given(st.integers(1, 8), st.integers(0, 10_000))
def test_sample_moments_are_means_of_products(unit_count, seed):
    bits = np.random.default_rng(seed).integers(0, 2, (unit_count, 17_000), np.uint8)
    moments = compute_sample_moments(bits)
    np.testing.assert_allclose(moments, (bits[:, None] * bits).mean(axis=-1))
    np.testing.assert_array_equal(unflatten(flatten(moments)), moments)


def test_summed_error_counts_each_pair_once():
    assert sum_squared_errors(np.full((3, 3), 0.5), np.full((3, 3), 0.4)) == pytest.approx(6 * 0.01)


@pytest.mark.parametrize("rule_name", RULE_BUILDERS)
def test_training_recovers_known_moments(rule_name):
    target = build_machine(5, 3).exact_moments()
    iterations = run_training(target, RULE_BUILDERS[rule_name](target), Gibbs(20))[-100:]
    mean_parameters = np.mean([iteration.machine.parameters for iteration in iterations], axis=0)
    np.testing.assert_allclose(BoltzmannMachine(tuple("abcde"), mean_parameters).exact_moments(), target, atol=0.005)


def test_training_on_emulator_reaches_target():
    target = build_machine(6, 3, 0.5).exact_moments()
    backend = open_backend(EmulatorSettings(sweeps=20, beta_start=0.1, beta_end=8), 6, 2)
    iterations = run_training(target, plain_rule(target, 1, 1), backend.make(0))[-50:]
    np.testing.assert_allclose(np.mean([iteration.moments for iteration in iterations], axis=0), target, atol=0.01)


def test_spin_rule_updates_h_and_j_by_spin_moment_errors():
    target, model = build_machine(4, 1), build_machine(4, 2)
    update = build_spin_rule(target.exact_moments(), 0.3, 0.7)(model.exact_moments())
    ising_update = BoltzmannMachine(model.units, update).to_ising()
    (target_means, target_products), (means, products) = compute_spin_moments(target), compute_spin_moments(model)
    np.testing.assert_allclose(-ising_update.biases, 0.3 * (target_means - means))
    np.testing.assert_allclose(-ising_update.couplings, 0.7 * (target_products - products))
