from itertools import product

import numpy as np
import pytest

from replication.boltzmann.temperature import estimate_effective_beta
from replication.sampling.ising import Ising

SPINS = np.array(list(product((-1, 1), repeat=5))).T
HEADS, TAILS = np.triu_indices(5, 1)


def draw_exact_samples(beta, deviation, read_count, rng):
    problem = Ising(rng.normal(0, deviation, 5), HEADS, TAILS, rng.normal(0, deviation, 10))
    weights = np.exp(-beta * (problem.biases @ SPINS + problem.couplings @ (SPINS[HEADS] * SPINS[TAILS])))
    return problem, SPINS[:, rng.choice(32, read_count, p=weights / weights.sum())]


@pytest.mark.parametrize("beta", [0.5, 2.0, 9.0])
def test_estimate_is_unbiased_and_stderr_is_calibrated(beta):
    rng, repeat_count = np.random.default_rng(0), 100
    estimates = [
        estimate_effective_beta(draw_exact_samples(beta, 0.1, 300, rng) for _ in range(3)) for _ in range(repeat_count)
    ]
    z_scores = np.array([(estimate.beta - beta) / estimate.stderr for estimate in estimates])
    assert abs(z_scores.mean()) < 4 / np.sqrt(repeat_count)
    assert z_scores.std() == pytest.approx(1, abs=4 / np.sqrt(2 * repeat_count))


def test_zero_weights_give_infinite_stderr():
    assert estimate_effective_beta([draw_exact_samples(1, 0, 10, np.random.default_rng(0))]).stderr == np.inf
