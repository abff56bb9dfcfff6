"""The effective inverse temperature β of a sampler, and the learning step that it allows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from replication.boltzmann.plan import Plan
from replication.boltzmann.runner import build_network_jobs, train_network
from replication.sampling.ising import Ising
from replication.sampling.logical import Draw, LogicalSampler

PILOT_ITERATION_COUNT = 10
"""Iterations used to measure β. Later ones can have weights beyond the device's range, which bias the estimate to 0."""
_MAX_BETA = 1000.0


class BetaEstimate(NamedTuple):
    """An inverse temperature and its standard error."""

    beta: float
    stderr: float

    def choose_step(self, effective_step: float) -> float:
        """Return `effective_step` / (β + 2 standard errors), so that an imprecise β gives a smaller step.

        >>> BetaEstimate(4.8, 0.1).choose_step(1.0)
        0.2
        """
        return float(f"{effective_step / (self.beta + 2 * self.stderr):.3g}")


def estimate_effective_beta(draws: Iterable[tuple[Ising, np.ndarray]]) -> BetaEstimate:
    """Fit β in p(s) ∝ exp(-β E(s)) by maximum pseudo-likelihood, which needs no enumeration.

    Parameters
    ----------
    draws : iterable of (Ising, ndarray of shape (spin, read))
        Problems of one size, each with its ±1 samples.

    Returns
    -------
    BetaEstimate
        The standard error is the sandwich estimate for independent reads. It is infinite if all weights are 0.
    """
    energy_drops = np.hstack([_compute_flip_energy_drops(problem, spins) for problem, spins in draws])
    if not energy_drops.any():
        return BetaEstimate(0.0, np.inf)
    beta = minimize_scalar(lambda beta: np.logaddexp(0, beta * energy_drops).mean(), bounds=(0, _MAX_BETA)).x
    flip_probabilities = expit(beta * energy_drops)
    read_scores = (flip_probabilities * energy_drops).sum(axis=0)
    curvature = (flip_probabilities * (1 - flip_probabilities) * energy_drops**2).sum()
    return BetaEstimate(float(beta), float(np.linalg.norm(read_scores) / curvature) if curvature else np.inf)


def measure_pilot_beta(plan: Plan, sampler: LogicalSampler) -> BetaEstimate:
    """Estimate β from the first `PILOT_ITERATION_COUNT` iterations of the first network of `plan`."""
    tracker = _DrawTracker(sampler)
    train_network(build_network_jobs(plan.truncate(PILOT_ITERATION_COUNT))[0], tracker)
    return estimate_effective_beta(tracker.draws)


@dataclass(frozen=True)
class _DrawTracker:
    """Sampler wrapper that stores each problem with its samples."""

    sampler: LogicalSampler
    draws: list[tuple[Ising, np.ndarray]] = field(default_factory=list)

    def draw(self, problem: Ising, reads: int, rng: np.random.Generator) -> Draw:
        draw = self.sampler.draw(problem, reads, rng)
        self.draws.append((problem, draw.spins))
        return draw


def _compute_flip_energy_drops(problem: Ising, spins: np.ndarray) -> np.ndarray:
    """Return E(s) - E(s with one spin flipped), shape (spin, read)."""
    couplings = np.zeros((len(spins), len(spins)))
    couplings[problem.heads, problem.tails] = problem.couplings
    return 2.0 * spins * (problem.biases[:, None] + (couplings + couplings.T) @ spins)
