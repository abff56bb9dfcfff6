"""The choice of the fastest kernel and data type that are accurate enough, for each part of a schedule.

It depends on the problem, the schedule and the read count, and never on the machine, so a seed gives the same samples
everywhere. The costs are rough times in nanoseconds, from an x86 processor with AVX2.
"""

from typing import Literal, NamedTuple

import numpy as np

from replication.sampling.kernels.cached_fields import is_dense, round_up_to_lanes
from replication.sampling.kernels.lane_sweep import NARROW_LANES, count_tile_blocks, get_block_width
from replication.sampling.kernels.lanes import LANES
from replication.sampling.kernels.weights import WeightStatistics, check_finite

MAX_FLIP_FIELDS: dict[type, float] = {np.int32: 1e9, np.int64: 4e18}
"""The integer that represents the largest field in the flip kernel."""
_MIN_STAGE_SWEEPS = 10  # fewer do not repay a stage's set-up
# With many reads of a small problem, only a long schedule that ends frozen repays each read's initial fields.
_MIN_FLIP_SWEEPS, _FROZEN_REDUCED_FIELD = 20, 200  # the reduced field is β times the typical field
_L1_CACHE_BYTES, _L2_CACHE_BYTES = 2**15, 2**19
_LANE_COSTS: dict[int, dict[type, tuple[float, float]]] = {
    LANES: {np.int16: (3, 0.6), np.float32: (8, 2), np.float64: (18, 4.5)},
    NARROW_LANES: {np.int16: (3, 0.45), np.float32: (3, 0.9), np.float64: (4, 1.2)},
}
"""By a block's width, the cost of an update of the block, and of each of its links."""
_MIN_FLIP_COST, _VARIATE_COST = 0.3, 1.5  # for each update of the flip kernel
_STAGE_COST, _TABLE_COST, _THRESHOLD_COST = 30_000, 30_000, 800
_LANE_EDGE_COST, _FLIP_EDGE_COST = 20, 10  # in a stage's set-up
_SEGMENT_COUNT = 16
_MAX_UNPLANNED_UPDATES = 1000  # the flip kernel completes them before a lane stage is set up
_MIN_MATRIX_SWEEPS = 50  # over all reads; fewer do not repay building another matrix
_MAX_ALTERNATING_REDUCED_FIELD = 0.65  # below it the Metropolis rule accepts over half of the flips
_ITEM_BYTES: dict[type, int] = {np.int16: 2, np.float32: 4, np.float64: 8}


class Stage(NamedTuple):
    """The sweeps of a schedule before index `stop`, from the end of the previous stage."""

    stop: int
    kernel: Literal["lanes", "flips"]
    dtype: type
    """The type of the couplings."""
    is_alternating: bool = False
    """Whether the flip kernel tracks rejections in place of flips."""


def plan_stages(
    statistics: WeightStatistics,
    spin_count: int,
    edge_count: int,
    betas: np.ndarray,
    read_count: int,
    randomize_order: bool = False,
    metropolis: bool = False,
) -> list[Stage]:
    """Use each lane type for as long as it is accurate, and the flip kernel from where it is faster.

    `betas` are finite.
    """
    max_beta = betas.item(betas.argmax()) if len(betas) else 0.0
    check_finite(2 * statistics.max_field * max_beta)
    # The bound on a flip's log-odds error: a quarter of the smallest standard error that the reads could give.
    max_error = 0.5 / max(read_count, 1000) ** 0.5
    int32_error = statistics.max_term_count * statistics.max_field / (2 * MAX_FLIP_FIELDS[np.int32])
    flip_stage = Stage(len(betas), "flips", np.int32 if 2 * max_beta * int32_error <= max_error else np.int64)
    if randomize_order:  # lanes would share their order of updates, which correlates the reads
        return [flip_stage]
    if spin_count <= LANES and spin_count * read_count * len(betas) <= _MAX_UNPLANNED_UPDATES:
        return [flip_stage]
    field_errors = {
        np.int16: statistics.int16_error,
        np.float32: statistics.max_field * (statistics.max_term_count + 2) * 2.0**-24,
        np.float64: 0.0,
    }
    stages: list[Stage] = []
    start = 0
    for dtype, field_error in field_errors.items():
        stop = len(betas)
        if field_error == np.inf:
            continue
        if 2 * max_beta * field_error > max_error:
            stop = int(np.argmax(2 * field_error * betas > max_error))
            if stop - start < _MIN_STAGE_SWEEPS:
                continue
        stages.append(Stage(stop, "lanes", dtype))
        start = stop
        if start == len(betas):
            break
    matrix_stop = alternating_stop = 0
    if statistics.matrix_error < np.inf and is_dense(spin_count, edge_count):
        matrix_stop = _count_leading(2 * statistics.matrix_error * betas <= max_error)
        if metropolis:
            is_hot = betas[:matrix_stop] * statistics.typical_field < _MAX_ALTERNATING_REDUCED_FIELD
            alternating_stop = _count_leading(is_hot)
    sizes = spin_count, edge_count
    switch = _find_switch_index(stages, statistics, *sizes, betas, read_count, matrix_stop, alternating_stop)
    if switch == len(betas):
        return stages
    starts = [0, *(stage.stop for stage in stages)]
    kept = [
        stage._replace(stop=min(stage.stop, switch))
        for stage, start in zip(stages, starts, strict=False)
        if start < switch
    ]
    alternating_stop -= (alternating_stop - switch) % 2
    for stage in Stage(alternating_stop, "flips", np.int16, True), Stage(matrix_stop, "flips", np.int16):
        if (stage.stop - switch) * read_count >= _MIN_MATRIX_SWEEPS or stage.stop == len(betas) > switch:
            kept.append(stage)
            switch = stage.stop
    return kept if switch == len(betas) else [*kept, flip_stage]


def _count_leading(flags: np.ndarray) -> int:
    """Return the number of true values before the first false one."""
    return len(flags) if flags.all() else int(flags.argmin())


def _find_switch_index(
    stages: list[Stage],
    statistics: WeightStatistics,
    spin_count: int,
    edge_count: int,
    betas: np.ndarray,
    read_count: int,
    matrix_stop: int,
    alternating_stop: int,
) -> int:
    """Return the sweep at which a change from the lane `stages` to the flip kernel minimises the estimated time.

    That kernel can use an int16 matrix before the sweep `matrix_stop`, and alternate before `alternating_stop`.
    """
    degree, update_count = 2 * edge_count / spin_count, spin_count * read_count
    lane_costs = [_estimate_lane_cost(spin_count, degree, read_count, stage.dtype) for stage in stages]
    if max(lane_costs) < _MIN_FLIP_COST or not len(betas):
        return len(betas)
    is_frozen = betas[-1] * statistics.typical_field >= _FROZEN_REDUCED_FIELD
    if spin_count <= LANES <= read_count and not (is_frozen and len(betas) >= _MIN_FLIP_SWEEPS):
        return len(betas)

    flip_cost = 20 + spin_count / 9 if is_dense(spin_count, edge_count) else 9 + 0.7 * degree
    padding = round_up_to_lanes(spin_count) / spin_count
    # The costs are smooth in β, so a few segments of the schedule represent it.
    step = len(betas) if betas[0] == betas[-1] else -(-len(betas) // _SEGMENT_COUNT)
    best_index, best_saving, saving = len(betas), 0.0, -0.6 * flip_cost  # the initial fields flip half of the spins
    saving -= (_STAGE_COST + _FLIP_EDGE_COST * edge_count) / update_count
    stage_index = len(stages) - 1
    for start, beta in zip(range(0, len(betas), step)[::-1], betas[::step].tolist()[::-1], strict=True):
        while stage_index and start < stages[stage_index - 1].stop:
            stage_index -= 1
        reduced_field = min(beta * statistics.typical_field, 1e9)
        flip_rate, candidate_rate = 0.5 / (1 + reduced_field**2), 1 / (1 + reduced_field / 4)
        if start < alternating_stop:
            flip_rate = 0.75 * reduced_field
        scan_cost = padding * _MIN_FLIP_COST * min(spin_count * candidate_rate, 1)  # frozen reads are skipped
        cost = scan_cost + _VARIATE_COST * min(8 * candidate_rate, 1)
        cost += flip_rate * (20 + spin_count / 22 if start < matrix_stop else flip_cost)
        saving += (lane_costs[stage_index] - cost) * min(step, len(betas) - start)
        if start == 0:  # no lane stage is set up
            saving += (_STAGE_COST + _TABLE_COST + _LANE_EDGE_COST * edge_count) / update_count
        if saving > best_saving:
            best_index, best_saving = start, saving
    return best_index


def _estimate_lane_cost(spin_count: int, degree: float, read_count: int, dtype: type) -> float:
    """Return the cost of one update of one read."""
    width = get_block_width(read_count)
    update_cost, link_cost = _LANE_COSTS[width][dtype]
    block_count, state_bytes = round_up_to_lanes(read_count) // LANES, spin_count * width * _ITEM_BYTES[dtype]
    cost = update_cost + degree * link_cost
    if dtype is np.int16:
        cost += _THRESHOLD_COST / (spin_count * count_tile_blocks(spin_count, read_count, dtype))
    elif state_bytes > _L1_CACHE_BYTES:
        cost *= 1.4 if state_bytes <= _L2_CACHE_BYTES else 2.2
    return cost * block_count / read_count
