"""The estimators of the study `effective_step`, against cases with known answers."""

from itertools import islice, product

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.chain_study import draw_chain_targets
from replication.boltzmann.moments import flatten
from replication.boltzmann.training import plain_rule, random_machine, train
from replication.params import load_params
from replication.runtime.paths import RECORDED, TEMPLATE
from replication.sampling.logical import Draw
from replication.studies.effective_step import measure_response_beta, train_exactly

SETTINGS = load_params(TEMPLATE / "params.yaml").chains
SPINS = np.array(list(product((-1, 1), repeat=5)), np.int8).T


class ExactSampler:
    def __init__(self, beta):
        self.beta = beta

    def draw(self, problem, reads, rng):
        energies = problem.biases @ SPINS + problem.couplings @ (SPINS[problem.heads] * SPINS[problem.tails])
        weights = np.exp(-self.beta * (energies - energies.min()))
        return Draw(SPINS[:, rng.choice(32, reads, p=weights / weights.sum())])


def read_table(name):
    return pd.read_csv(TEMPLATE / RECORDED / f"effective_step/{name}.csv")


@pytest.mark.parametrize("beta", [0.2, 5.0])
def test_response_beta_of_boltzmann_sampler_is_its_beta(beta):
    rng = np.random.default_rng(0)
    machines = [random_machine(tuple("abcde"), 0.5 / beta, rng) for _ in range(20)]
    estimates = pd.Series([measure_response_beta(machine, ExactSampler(beta), 0.3 / beta, rng) for machine in machines])
    assert abs(estimates.mean() - beta) < 4 * estimates.sem() < 0.15 * beta


@pytest.mark.parametrize(("step", "beta"), [(0.25, 4.0), (16.0, 0.5)])
def test_batched_training_matches_library_at_equal_step_times_beta(step, beta):
    targets, rng = draw_chain_targets(5, 8, 0), np.random.default_rng(0)
    expected = []
    for target in targets:
        machine, rule = random_machine(tuple("abcde"), 0.01, rng), plain_rule(target, step, step)
        kept = islice(train(machine, target, rule, ExactSampler(beta), SETTINGS.reads, rng), 190, 200)
        expected.append(np.sqrt(np.mean([flatten(iteration.moments - target) ** 2 for iteration in kept])))
    differences = pd.Series(train_exactly(targets, step * beta, SETTINGS, 0)[0] - expected)
    assert abs(differences.mean()) < 4 * differences.sem() < 0.5 * np.mean(expected)


def test_recorded_exact_curves_rise_at_predicted_threshold():
    for _, curve in read_table("exact").groupby("nodes"):
        ratio, floor = curve["effective_step"] / curve["threshold"], curve["rmse"].min()
        assert curve.loc[ratio.between(0.1, 0.7), "rmse"].max() < 1.15 * floor
        assert curve.loc[ratio > 1.5, "rmse"].min() > 1.5 * floor
