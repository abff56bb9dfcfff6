"""Run a schedule of sweeps, stage by stage, on the kernels that `planning` selects."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from replication.sampling.kernels.flip_sweep import run_flip_sweeps
from replication.sampling.kernels.lane_sweep import run_lane_sweeps
from replication.sampling.kernels.lanes import LANES
from replication.sampling.kernels.planning import MAX_FLIP_FIELDS, Stage, plan_stages
from replication.sampling.kernels.weights import WeightStatistics, check_finite, convert_weights

if TYPE_CHECKING:
    from replication.sampling.ising import Ising

MIN_BATCH_READS = LANES
"""The smallest read count that uses the kernels fully."""


def run_sweeps(
    problem: Ising,
    betas: np.ndarray,
    read_count: int,
    rng: np.random.Generator,
    initial_spins: np.ndarray | None = None,
    *,
    metropolis: bool = False,
    randomize_order: bool = False,
) -> np.ndarray:
    """Run one sweep at each inverse temperature.

    Parameters
    ----------
    betas : (sweeps,) float
        Non-negative. At an infinite β a spin flips only if that lowers the energy.
    initial_spins : (spin, read), optional
        ±1. By default the reads start from uniformly random states.
    metropolis
        Use the Metropolis rule in place of the heat-bath rule.
    randomize_order
        Pick the spin of each update uniformly at random, with replacement, in place of index order.

    Returns
    -------
    (spin, read) int8
    """
    shape = len(problem.biases), read_count
    spins = np.empty(shape, np.int8) if initial_spins is None else np.array(initial_spins, np.int8, order="C")
    if not spins.size:
        return spins
    randomize_start = initial_spins is None
    for stage, stage_betas, unit in _iterate_stages(problem, betas, read_count, randomize_order, metropolis):
        field_dtype = np.int32 if stage.kernel == "flips" and stage.dtype is np.int16 else stage.dtype
        weights = (
            convert_weights(problem.biases, unit, field_dtype),
            convert_weights(problem.couplings, unit, stage.dtype),
        )
        gains, seed = stage_betas * (2 * unit), np.uint64(rng.bit_generator.random_raw())
        common = *weights, gains, spins, randomize_start, metropolis, seed
        if stage.kernel == "flips":
            run_flip_sweeps(problem.heads, problem.tails, *common, randomize_order, stage.is_alternating)
        else:
            run_lane_sweeps(problem.adjacency, *common)
        randomize_start = False
    return spins


def _iterate_stages(
    problem: Ising, betas: np.ndarray, read_count: int, randomize_order: bool, metropolis: bool
) -> Iterator[tuple[Stage, np.ndarray, float]]:
    """Yield each stage with its inverse temperatures and the weight that 1 represents in it."""
    statistics = problem.compute_statistics()
    check_finite(statistics.max_field)
    is_infinite, segments = betas == np.inf, [betas]
    if np.count_nonzero(is_infinite):
        segments = np.split(betas, np.flatnonzero(np.diff(is_infinite)) + 1)
    for segment in segments:
        if len(segment) and segment[0] == np.inf:
            # With a power of 2 as the unit, integer weights are exact, and so are ties in energy.
            unit = math.ldexp(1, math.frexp(statistics.max_field)[1] - 61)
            yield Stage(len(segment), "flips", np.int64), segment, unit
            continue
        sizes, start = (len(problem.biases), len(problem.couplings)), 0
        for stage in plan_stages(statistics, *sizes, segment, read_count, randomize_order, metropolis):
            yield stage, segment[start : stage.stop], _get_unit(statistics, stage)
            start = stage.stop


def _get_unit(statistics: WeightStatistics, stage: Stage) -> float:
    """Floats use the largest field as their unit, so that no sum overflows."""
    if stage.dtype is np.int16:
        return statistics.int16_unit if stage.kernel == "lanes" else statistics.matrix_unit
    return statistics.max_field / MAX_FLIP_FIELDS.get(stage.dtype, 1)
