"""Measurement of a finished machine's moments, independently of its training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from replication.boltzmann.model import convert_to_ising
from replication.boltzmann.moments import compute_sample_moments
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.chains import CHAIN_COUNT, Chains
from replication.sampling.equilibrium import NotConverged
from replication.sampling.equilibrium.sampler import EquilibriumSamples, sample_equilibrium

_READ_COUNT = 1024
_GROUP_COUNT = 16
_ROUND_BATCHES, _MAX_ROUNDS, _KEPT_BATCHES = 16, 10, 16
_CONFIDENCE_STDERRS = 2
"""A moment is within the tolerance only if it is so by this many standard errors."""
_DISAGREEMENT_STDERRS = 5.5
"""Sampling noise exceeds this in one of 20,000 moments about once in a thousand fits."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """The distribution of a machine's visible units."""

    samples: WeightedSamples
    """Every state with its probability, or a subset of the samples."""
    moments: np.ndarray
    stderr: np.ndarray
    """The standard error of each moment."""
    read_count: int | None = None
    """The number of samples behind `moments`, or None if they are exact."""
    sweeps: int | None = None
    """A length at which plain Gibbs chains reach equilibrium, if the default sampler found one."""
    failure_reason: str | None = None
    """Why the default sampler does not confirm `moments`."""

    @classmethod
    def from_samples(cls, rows: np.ndarray, failure_reason: str | None = None) -> Measurement:
        """From independent 0/1 `rows`, shaped (read, unit)."""
        samples = WeightedSamples.from_counts(rows.astype(np.int8))
        stderr = np.sqrt(samples.moments * (1 - samples.moments) / len(rows))
        return cls(samples, samples.moments, stderr, len(rows), None, failure_reason)

    def matches(self, moments: np.ndarray, tolerance: float) -> bool:
        """NaN in `moments` marks a pair that is not constrained."""
        error_bound = np.nanmax(np.abs(self.moments - moments) + _CONFIDENCE_STDERRS * self.stderr)
        return self.failure_reason is None and bool(error_bound <= tolerance)

    def add_constant_units(self, is_varying: np.ndarray, values: np.ndarray) -> Measurement:
        """Insert the units outside the mask `is_varying`, each with its 0/1 entry of `values`."""
        if is_varying.all():
            return self
        states = np.tile(values.astype(np.int8), (len(self.samples.states), 1))
        states[:, is_varying] = self.samples.states
        means, varying_block = values.astype(float), np.ix_(is_varying, is_varying)
        means[is_varying] = np.diag(self.moments)
        moments, stderr = np.outer(means, means), np.zeros((len(means),) * 2)
        moments[varying_block], stderr[varying_block] = self.moments, self.stderr
        return replace(self, samples=WeightedSamples(states, self.samples.weights), moments=moments, stderr=stderr)


def verify_exact_moments(parameters: np.ndarray, measurement: Measurement, rng: np.random.Generator) -> Measurement:
    """Check that the default sampler reproduces an exact `measurement`."""
    try:
        reads = sample_equilibrium(convert_to_ising(parameters), CHAIN_COUNT, rng)
    except NotConverged as error:
        return replace(measurement, failure_reason=describe_sampler_failure(error))
    return _compare_reads(measurement, reads)


def measure_equilibrium(
    parameters: np.ndarray,
    target_moments: np.ndarray,
    tolerance: float,
    sweeps: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Measurement, Chains]:
    """Measure from the default sampler's reads, which do not depend on the data. Raises `NotConverged` if it does.

    A read can cost milliseconds, so chains continue from the reads. They are returned too.
    """
    reads = sample_equilibrium(convert_to_ising(parameters), _READ_COUNT, rng)
    spins = np.repeat(reads.spins, CHAIN_COUNT // _READ_COUNT, axis=1)  # the copies of a read stay in one group
    chains = Chains(spins, compute_sample_moments(reads.spins > 0), sweeps, rng)

    def sample_batch() -> np.ndarray:
        chains.advance_chains(parameters)
        return chains.get_rows(len(target_moments))

    return _compare_reads(measure_moments(sample_batch, target_moments, tolerance, progress), reads), chains


def measure_moments(
    sample_batch: Callable[[], np.ndarray],
    target_moments: np.ndarray,
    tolerance: float,
    progress: Callable[[float], None],
) -> Measurement:
    """Sample in rounds until the moments are clearly inside or outside `tolerance` of `target_moments`.

    Successive batches of a chain are correlated, so standard errors come from the variance between groups of chains.
    """
    round_batches = max(2, round(_ROUND_BATCHES * (0.01 / tolerance) ** 2))
    totals, kept_rows = np.zeros((_GROUP_COUNT, *target_moments.shape)), list[np.ndarray]()
    for batch_count in count(1):
        rows = sample_batch()
        for total, group in zip(totals, np.split(rows, _GROUP_COUNT), strict=True):
            total += group.T @ group
        if len(kept_rows) < _KEPT_BATCHES and batch_count % max(round_batches // _KEPT_BATCHES, 1) == 0:
            kept_rows.append(rows.astype(np.int8))
        progress(batch_count % round_batches / round_batches)
        if batch_count % round_batches:
            continue
        group_moments = totals / (batch_count * len(rows) / _GROUP_COUNT)
        moments, stderr = group_moments.mean(axis=0), group_moments.std(axis=0, ddof=1) / np.sqrt(_GROUP_COUNT)
        samples = WeightedSamples.from_counts(np.vstack(kept_rows))
        measurement = Measurement(samples, moments, stderr, batch_count * len(rows))
        is_outside = np.nanmax(np.abs(moments - target_moments) - _CONFIDENCE_STDERRS * stderr) > tolerance
        if is_outside or measurement.matches(target_moments, tolerance) or batch_count == _MAX_ROUNDS * round_batches:
            break
    return measurement


def describe_sampler_failure(error: NotConverged) -> str:
    return str(error).partition(". ")[0]  # the other sentences are advice for direct callers of the sampler


def _compare_reads(measurement: Measurement, reads: EquilibriumSamples) -> Measurement:
    moments, read_count = measurement.moments, reads.spins.shape[1]
    differences = np.abs(compute_sample_moments(reads.spins[: len(moments)] > 0) - moments)
    # The last term allows for the discrete counts of rare pairs.
    noise = np.sqrt(moments * (1 - moments) / read_count + measurement.stderr**2) + 1 / read_count
    failure_reason = None
    if (differences > _DISAGREEMENT_STDERRS * noise).any():
        failure_reason = (
            f"the default sampler's reads differ from the measured moments by up to {differences.max():.3f}"
        )
    sweeps = reads.sweeps if reads.method == "chains" else None
    return replace(measurement, sweeps=sweeps, failure_reason=failure_reason)
