"""Large models whose exact answers follow from their symmetry."""

import itertools

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, logsumexp

from replication.sampling.ising import Ising


class BlockModel:
    """Blocks of identical spins. The energy depends only on how many spins of each block are up.

    `signs` hides the symmetry from the sampler, by a random gauge.
    """

    def __init__(self, sizes, biases, couplings, is_gauged=False):
        self.sizes, biases, couplings = np.array(sizes), np.array(biases, float), np.array(couplings, float)
        self.block = np.repeat(np.arange(len(sizes)), sizes)
        size = len(self.block)
        self.signs = np.random.default_rng(size).choice([-1, 1], size) if is_gauged else np.ones(size, int)
        heads, tails = np.triu_indices(size, 1)
        weights = couplings[self.block[heads], self.block[tails]] * self.signs[heads] * self.signs[tails]
        self.problem = Ising(biases[self.block] * self.signs, heads, tails, weights)

        up_counts = np.array(list(itertools.product(*(range(n + 1) for n in sizes))))
        sums = 2 * up_counts - self.sizes
        energies = sums @ biases + (np.einsum("ka,ab,kb->k", sums, couplings, sums) - np.diag(couplings) @ sizes) / 2
        log_weights = (gammaln(self.sizes + 1) - gammaln(up_counts + 1) - gammaln(self.sizes - up_counts + 1)).sum(
            axis=1
        ) - energies
        self.log_partition = logsumexp(log_weights)
        self.probabilities = (
            np.exp(log_weights - self.log_partition) + 1e-300
        )  # so that Pearson's test can divide by each

    def compute_class_indices(self, spins):
        is_up = spins * self.signs[:, None] > 0
        return np.ravel_multi_index(
            [is_up[self.block == b].sum(axis=0) for b in range(len(self.sizes))], self.sizes + 1
        )


def make_ferromagnet(size, coupling, field, is_gauged=False):
    return BlockModel([size], [-field], [[-coupling]], is_gauged)


def make_one_hot(size, penalty):
    """penalty × (the number of spins that are up - 1)², in three blocks with different biases."""
    biases = penalty * (size - 2) / 2 + np.array([-0.5, 0, 0.7])
    return BlockModel([2, size // 2, size - size // 2 - 2], biases, np.full((3, 3), penalty / 2))


def make_narrow_mode(size, log_odds, is_gauged=True):
    """A wide mode and a narrow one. The narrow one vanishes at higher temperature: a first-order transition."""
    half = size // 2

    def make_model(field):
        couplings = -np.array([[9.0, 1.5], [1.5, 0.3]]) / size
        return BlockModel([half, half], [field, -0.75 - 0.45], couplings, is_gauged)

    def compute_log_odds_error(field):
        table = make_model(field).probabilities.reshape(half + 1, -1).sum(axis=1)
        return np.log((table[half // 2 :].sum() + 1e-300) / (table[: half // 2].sum() + 1e-300)) - log_odds

    return make_model(brentq(compute_log_odds_error, -1, 2))


def join_models(models):
    """One connected problem, joined by negligible couplings, and each model's slice of its spins."""
    parts = [model.problem for model in models]
    starts = np.cumsum([0] + [len(part.biases) for part in parts])
    shifted = list(zip(parts, starts, strict=False))
    heads = np.concatenate([part.heads + start for part, start in shifted] + [starts[:-2]])
    tails = np.concatenate([part.tails + start for part, start in shifted] + [starts[1:-1]])
    couplings = np.concatenate([part.couplings for part in parts] + [np.full(len(parts) - 1, 1e-6)])
    problem = Ising(np.concatenate([part.biases for part in parts]), heads, tails, couplings)
    return problem, [slice(*ends) for ends in itertools.pairwise(starts)]


def make_wishart_instance(spin_count, alpha, beta, seed):
    """The Wishart planted ensemble (Hamze et al., 2020), and its ground state, which has a very narrow basin."""
    rng = np.random.default_rng(seed)
    normals = rng.normal(size=(spin_count, int(alpha * spin_count)))
    columns = np.sqrt(spin_count / (spin_count - 1)) * (normals - normals.mean(axis=0))
    planted, (heads, tails) = rng.choice([-1, 1], spin_count), np.triu_indices(spin_count, 1)
    couplings = beta * (columns @ columns.T / spin_count)[heads, tails] * planted[heads] * planted[tails]
    return Ising(np.zeros(spin_count), heads, tails, couplings), planted
