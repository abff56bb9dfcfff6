"""The periodic square-lattice ferromagnet with J = 1, and its exact energy."""

import dimod
import numpy as np
from scipy.special import logsumexp

CRITICAL_BETA = float(np.log1p(np.sqrt(2)) / 2)


def make_lattice(side: int) -> dimod.BQM:
    sites = np.arange(side**2).reshape(side, side)
    heads, tails = np.tile(sites.ravel(), 2), np.append(np.roll(sites, 1, 0), np.roll(sites, 1, 1))
    return dimod.BQM.from_ising({}, dict.fromkeys(zip(heads.tolist(), tails.tolist(), strict=True), -1.0))


def compute_energy_moments(side: int, beta: float, step: float = 1e-4) -> tuple[float, float]:
    """Return the exact mean and variance of the energy, as central differences of ln Z."""
    lower, middle, upper = (_compute_log_partition(side, beta + offset) for offset in (-step, 0, step))
    return (lower - upper) / (2 * step), (lower - 2 * middle + upper) / step**2


def _compute_log_partition(side: int, beta: float) -> float:
    """Kaufman's (1949) solution for the finite torus."""
    cosines = np.cosh(2 * beta) / np.tanh(2 * beta) - np.cos(np.pi * np.arange(1, 2 * side) / side)
    gammas = np.append(2 * beta + np.log(np.tanh(beta)), np.arccosh(cosines))
    halves = side * gammas.reshape(side, 2) / 2  # The columns hold the even and the odd indices.
    log_sum = logsumexp(np.logaddexp(halves, -halves).sum(axis=0), b=1 + np.tanh(halves).prod(axis=0))
    return float(side**2 / 2 * np.log(2 * np.sinh(2 * beta)) + log_sum - np.log(2))
