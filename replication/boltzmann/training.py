"""Gradient ascent on the likelihood, from target moments, through any sampler."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from replication.boltzmann.model import BoltzmannMachine, uncenter_parameters
from replication.boltzmann.moments import compute_covariance, compute_sample_moments, sum_squared_errors, unflatten
from replication.sampling.logical import Draw, LogicalSampler

Rule = Callable[[np.ndarray], np.ndarray]
"""Maps the sampled (unit, unit) moments to the (unit, unit) parameter update."""

_BIAS_DAMPING, _COUPLING_DAMPING = 0.002, 0.1
"""Added to each variance, which bounds the step of a nearly constant unit."""


@dataclass(frozen=True, eq=False)
class Iteration:
    """The result of one training iteration.

    Attributes
    ----------
    bits : ndarray of uint8, shape (unit, read)
        0/1 samples.
    moments : ndarray, shape (unit, unit)
        Their moments.
    error : float
        Summed squared error of the moments.
    draw : Draw
        The sampler's output, with its broken-chain and clipped-weight fractions.
    machine : BoltzmannMachine
        The machine after this iteration's update.
    """

    bits: np.ndarray
    moments: np.ndarray
    error: float
    draw: Draw
    machine: BoltzmannMachine


def train(
    machine: BoltzmannMachine,
    target: np.ndarray,
    rule: Rule,
    sampler: LogicalSampler,
    reads: int,
    rng: np.random.Generator,
) -> Iterator[Iteration]:
    """Alternate sampling and parameter updates indefinitely.

    Parameters
    ----------
    machine : BoltzmannMachine
        Initial machine; it is not modified.
    target : ndarray, shape (unit, unit)
        Target moments.
    rule : callable
        Update rule, such as the result of `plain_rule`.
    sampler : LogicalSampler
        Source of the samples.
    reads : int
        Samples per iteration.
    rng : numpy.random.Generator
        Random stream of the sampler.

    Yields
    ------
    Iteration
        Use `itertools.islice` to limit their number.
    """
    while True:
        draw = sampler.draw(machine.to_ising(), reads, rng)
        bits = (draw.spins > 0).view(np.uint8)
        moments = compute_sample_moments(bits)
        machine = replace(machine, parameters=machine.parameters + rule(moments))
        yield Iteration(bits, moments, sum_squared_errors(target, moments), draw, machine)


def random_machine(units: tuple[str, ...], deviation: float, rng: np.random.Generator) -> BoltzmannMachine:
    """Draw a machine with independent normal parameters.

    Parameters
    ----------
    units : tuple of str
        Unit names.
    deviation : float
        Standard deviation of the biases and weights, whose mean is 0.
    rng : numpy.random.Generator
        Random stream.

    Returns
    -------
    BoltzmannMachine
    """
    return BoltzmannMachine(units, unflatten(rng.normal(0, deviation, len(units) * (len(units) + 1) // 2)))


def plain_rule(target: np.ndarray, bias_step: float, coupling_step: float) -> Rule:
    """Build the update of equations 3 and 4 on the 0/1 parameters: step × (target - sampled moments).

    Parameters
    ----------
    target : ndarray, shape (unit, unit)
        Target moments.
    bias_step, coupling_step : float
        Learning rates, the original's 1/η.

    Returns
    -------
    callable
        The `rule` argument of `train`.
    """
    steps = np.where(np.eye(len(target), dtype=bool), bias_step, coupling_step)
    return lambda moments: steps * (target - moments)


def build_spin_rule(target: np.ndarray, bias_step: float, coupling_step: float) -> Rule:
    """Build equations 3 and 4 as updates of the h and J of equation 5, by the errors of the ±1 moments."""

    def compute_update(moments: np.ndarray) -> np.ndarray:
        error = target - moments
        mean_error = np.diag(error)
        couplings = coupling_step * (4 * error - 2 * np.add.outer(mean_error, mean_error))
        return uncenter_parameters(np.full(len(target), 0.5), 2 * bias_step * 2 * mean_error, 4 * couplings)

    return compute_update


def build_centred_rule(target: np.ndarray, rate: float) -> Rule:
    """Build a damped Newton update for a feasible `target`. `rate` is the fraction of it applied to the biases.

    Units are centred on their target means and scaled by the target covariance C. The biases move by C⁻¹ times
    the error of the means. The couplings move by C⁻¹ (the error of the covariance) C⁻¹, which is Newton's step
    for a Gaussian; binary units have heavier tails, so couplings use a third of `rate` and more damping. The step
    is divided by the Newton decrement where that exceeds 1, since C is the curvature only near the target.
    """
    means, target_covariance, identity = np.diag(target), compute_covariance(target), np.eye(len(target))
    bias_precision = np.linalg.inv(target_covariance + _BIAS_DAMPING * identity)
    coupling_precision = np.linalg.inv(target_covariance + _COUPLING_DAMPING * identity)

    def compute_update(moments: np.ndarray) -> np.ndarray:
        covariance_error = (target_covariance - compute_covariance(moments)) * (1 - identity)
        mean_error = means - np.diag(moments)
        biases = bias_precision @ mean_error
        couplings = coupling_precision @ covariance_error @ coupling_precision / 3
        newton_decrement = np.sqrt(max(biases @ mean_error + np.vdot(couplings, covariance_error) / 2, 0))
        return rate / max(newton_decrement, 1) * uncenter_parameters(means, biases, couplings)

    return compute_update
