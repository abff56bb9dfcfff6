"""Independent equilibrium reads from importance-weighted ones, by rejection sampling.

A read that ends in a region of its own path is accepted with a probability proportional to its weight. Unlike
resampling, this gives no two reads a common ancestor.
"""

from dataclasses import replace

import numpy as np

from replication.sampling.equilibrium.annealing import relax_states
from replication.sampling.equilibrium.monitor import set_stage
from replication.sampling.equilibrium.result import MIN_CHECKED_READS, EquilibriumSamples, compute_tolerance
from replication.sampling.equilibrium.schemes import MAX_COST, Scheme, find_weight_bound, iterate_schemes, run_path
from replication.sampling.ising import Ising

_MAX_BATCH_SPINS = 2**24


def sample_by_tempering(
    problem: Ising, starts: np.ndarray, read_count: int, rng: np.random.Generator, effort: float
) -> EquilibriumSamples:
    """Sample with the first scheme that passes every check, or raise `NotConverged`.

    The reads are themselves a search for missed modes, so at least `MIN_CHECKED_READS` are drawn.
    """
    schemes, outliers = iterate_schemes(problem, starts, rng, effort), None
    while True:
        scheme, outliers = schemes.send(outliers), None
        outcome = _sample_by_rejection(scheme, max(read_count, MIN_CHECKED_READS), rng)
        if not isinstance(outcome, EquilibriumSamples):
            outliers = outcome
        elif _is_stationary(scheme, outcome.spins, rng):
            return replace(outcome, spins=np.ascontiguousarray(outcome.spins[:, :read_count]))


def _sample_by_rejection(scheme: Scheme, read_count: int, rng: np.random.Generator) -> EquilibriumSamples | np.ndarray:
    """Return the accepted reads or, if weights far above the pilot's occur, the heaviest states as (spins, states).

    A path is chosen in proportion to its weight bound, and its read is accepted with probability weight / bound. All
    bounds then grow by a common factor, which rejects some accepted reads, until the truncated mass is in tolerance.
    """
    set_stage(f"Annealing reads over {scheme.sweeps:,} sweeps")
    problem, tolerance = scheme.problem, compute_tolerance(read_count)
    log_total, _ = scheme.estimate_log_partition()
    bounds = scheme.compute_weight_bounds(0.01)
    ratios, thresholds = np.zeros(0), np.zeros(0)
    candidates, heaviest = [], [np.empty((len(problem.biases), 0), np.int8)]
    factor, accepted_count = 1.0, 0
    while accepted_count < read_count:
        cost = factor * bounds.sum()
        if cost > 2 * MAX_COST or len(ratios) > 20 * MAX_COST * (read_count + 10):
            return np.hstack(heaviest)
        batch_size = int(min(1.1 * cost * (read_count - accepted_count), _MAX_BATCH_SPINS // len(problem.biases))) + 128
        counts = rng.multinomial(batch_size, bounds / bounds.sum())
        for (pilot, regions), bound, count in zip(scheme.strata, bounds, counts, strict=True):
            if not count:
                continue
            run = run_path(problem, pilot.path, scheme.modes, count, rng)
            run_ratios = np.exp(np.minimum(run.restrict_log_weights(regions) - log_total - np.log(bound), 100))
            run_thresholds = run_ratios / (1 - rng.random(count))  # A read is accepted while the factor is below this.
            candidates.append(run.spins[:, run_thresholds > 1])
            heaviest.append(run.spins[:, np.argsort(run_ratios, kind="stable")[-2:]])
            ratios, thresholds = (
                np.append(ratios, run_ratios),
                np.append(thresholds, run_thresholds[run_thresholds > 1]),
            )
        factor = max(find_weight_bound(ratios, tolerance), 1.0)
        accepted_count = int(np.sum(thresholds > factor))
    accepted = rng.permutation(np.flatnonzero(thresholds > factor))[:read_count]
    truncated_mass = float(np.maximum(ratios - factor, 0).sum() / ratios.sum())
    return EquilibriumSamples(np.hstack(candidates)[:, accepted], "tempering", scheme.sweeps, truncated_mass)


def _is_stationary(scheme: Scheme, spins: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether further sweeps leave the mean of every spin unchanged, by McNemar's test at 5 standard errors."""
    before = spins[:, :4096]
    after = relax_states(scheme.problem, scheme.groups, before, rng)
    up_flips, down_flips = (after > before).sum(axis=1), (after < before).sum(axis=1)
    return bool((np.abs(up_flips - down_flips) <= 5 * np.sqrt(up_flips + down_flips)).all())
