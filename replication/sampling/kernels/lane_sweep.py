"""Sweeps of 64 reads at a time, which recompute a spin's local field at every update.

Under the heat-bath rule a spin in local field f becomes +1 with probability 1 / (1 + exp(2βf)), that is, when 2βf is
below a standard logistic variate. Under the Metropolis rule it flips when β ΔE is below an exponential variate.

Weights are floats or 16-bit integers. With integers, each sweep converts the variates to integer thresholds, which is
exact: only the weights are rounded. The state holds lanes of ±1 in the weights' type, or the packed bytes of `lookup`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import overload

from replication.runtime.jit import kernel
from replication.sampling.kernels import lookup
from replication.sampling.kernels.adjacency import Adjacency
from replication.sampling.kernels.lanes import (
    KERNEL_OPTIONS,
    LANES,
    Lanes,
    add_product,
    allocate_aligned,
    broadcast_like,
    convert_lanes,
    emit_address,
    emit_load,
    emit_store,
    expand_bits,
    intrinsic,
    load_lanes,
    load_lanes_like,
    select_spins,
    store_lanes,
)
from replication.sampling.kernels.link_groups import build_groups
from replication.sampling.kernels.variates import (
    BLOCKS_PER_TABLE,
    STRATUM_COUNT,
    TABLE_LENGTH,
    UPDATES_PER_TAIL,
    compute_thresholds,
    draw_table,
    draw_tails,
    generate_bits,
)

NARROW_LANES = 16
_MAX_TILE_UPDATES = 2048  # in one sweep of a tile; more would delay the redrawing of the table's tails
_MAX_PAIRED_SPINS = 4096  # the state of two blocks then fits in the L2 cache
_STRATA = np.arange(STRATUM_COUNT, dtype=np.uint16)


def run_lane_sweeps(
    adjacency: Adjacency,
    biases: np.ndarray,
    couplings: np.ndarray,
    gains: np.ndarray,
    spins: np.ndarray,
    randomize_start: bool,
    metropolis: bool,
    seed: np.uint64,
) -> None:
    """Sweep `spins`, int8 of shape (spin, read), in place, once for each gain 2β, in the data type of `biases`."""
    spin_count, dtype = len(biases), biases.dtype
    is_integer = dtype == np.int16
    tile_blocks, width = count_tile_blocks(spin_count, spins.shape[1], dtype.type), get_block_width(spins.shape[1])
    state_length = spin_count * tile_blocks * width + LANES
    terms: tuple[Any, ...]
    if is_integer and width == LANES and lookup.HAS_BYTE_SHUFFLE:
        terms, state = build_groups(adjacency, biases, couplings), allocate_aligned(state_length, np.uint8)
    else:
        is_uniform = is_integer and len(couplings) > 0 and couplings.min() == couplings.max()  # as in MaxCut
        weights = couplings[:1] if is_uniform else couplings.take(adjacency.edge_indices)
        terms = adjacency.offsets, adjacency.neighbours, weights, (False,) * width
        state = allocate_aligned(state_length, dtype)
    table = np.empty(TABLE_LENGTH, np.float32 if is_integer else dtype)
    noise = table, _STRATA.copy(), np.empty(TABLE_LENGTH, dtype).view(state.dtype) if is_integer else table
    buffers = state[:-LANES], np.empty(LANES, np.int8), width
    rule = (True,) if metropolis else ()  # a tuple's length is part of its type, so only one rule is compiled
    _run_sweeps(terms, biases, gains.astype(table.dtype), noise, buffers, spins, randomize_start, rule, seed)


def get_block_width(read_count: int) -> int:
    """Return how many of a block's 64 lanes are swept. The samples do not depend on it."""
    return NARROW_LANES if read_count <= NARROW_LANES else LANES


def count_tile_blocks(spin_count: int, read_count: int, dtype: type) -> int:
    """Return how many blocks of 64 reads are swept together. It is a divisor of `BLOCKS_PER_TABLE`, or all of them."""
    min_count = 2 if dtype is np.int16 and spin_count <= _MAX_PAIRED_SPINS else 1
    max_count = max(_MAX_TILE_UPDATES // spin_count, min_count)
    return min(1 << (max_count.bit_length() - 1), BLOCKS_PER_TABLE, -(-read_count // LANES))


@kernel(**KERNEL_OPTIONS)
def _run_sweeps(
    terms: Any,
    biases: np.ndarray,
    gains: np.ndarray,
    noise: Any,
    buffers: Any,
    spins: np.ndarray,
    randomize_start: bool,
    rule: tuple[bool, ...],
    counter: np.uint64,
) -> None:
    """Sweep the reads in tiles that fill the state buffer. A tile's blocks share each sweep's thresholds.

    Spins enter and leave the state as 64 lanes, so with narrow blocks they overlap later spins or the buffer's padding.
    """
    table, table_indices, thresholds = noise
    (state, block_spins, width), metropolis = buffers, len(rule) > 0
    spin_count, read_count = spins.shape
    tile_reads, update_count = len(state) // (spin_count * width) * LANES, 0
    for first_read in range(0, read_count, tile_reads):
        block_count = (min(tile_reads, read_count - first_read) + LANES - 1) // LANES
        if first_read % (LANES * BLOCKS_PER_TABLE) == 0:
            counter = draw_table(table, table_indices, counter, metropolis)

        for site in range(spin_count):
            for block in range(block_count):
                counter, bits = generate_bits(counter)
                values, start = expand_bits(bits), first_read + block * LANES
                if not randomize_start and start + LANES <= read_count:
                    values = load_lanes(spins, site * read_count + start)
                elif not randomize_start:
                    store_lanes(block_spins, 0, values)
                    for lane in range(read_count - start):
                        block_spins[lane] = spins[site, np.uint64(start + lane)]
                    values = load_lanes(block_spins, 0)
                _store_spins(state, (block * spin_count + site) * width, convert_lanes(values, biases))

        tile = state[: block_count * spin_count * width]
        for gain in gains:
            _store_thresholds(table, gain, thresholds)
            counter = _sweep_tile(terms, biases, gain, thresholds, tile, rule, counter)
            update_count += spin_count * block_count
            if update_count >= UPDATES_PER_TAIL:
                counter, update_count = draw_tails(table, table_indices, counter, metropolis), 0

        for site in range(spin_count):
            for block in range(block_count):
                values = convert_lanes(_load_spins(state, (block * spin_count + site) * width), spins)
                start = first_read + block * LANES
                if start + LANES <= read_count:
                    store_lanes(spins, site * read_count + start, values)
                else:
                    store_lanes(block_spins, 0, values)
                    for lane in range(read_count - start):
                        spins[site, np.uint64(start + lane)] = block_spins[lane]


def _sweep_tile(*arguments: Any) -> Any:
    """Update each spin once in each block, and return the next counter. The state's type selects the code."""
    raise NotImplementedError


@overload(_sweep_tile, strict=False)
def _select_tile_sweep(terms: Any, biases: Any, gain: Any, thresholds: Any, state: Any, *_: Any) -> Any:
    return lookup.sweep_tile if state.dtype == types.uint8 else _sweep_unpacked_tile


def _sweep_unpacked_tile(
    terms: Any,
    biases: np.ndarray,
    gain: float,
    thresholds: np.ndarray,
    state: np.ndarray,
    rule: tuple[bool, ...],
    counter: np.uint64,
) -> np.uint64:
    """`weights` has one entry for each link, or one for all. `lanes` is as long as a block is wide."""
    offsets, neighbours, weights, lanes = terms
    for start in range(0, len(state), len(biases) * len(lanes)):
        block = state[start:]
        for site in range(np.uint64(len(biases))):
            field, slot = broadcast_like(biases[site], lanes), np.int64(site) * len(lanes)
            counter, bits = generate_bits(counter)
            threshold = load_lanes_like(thresholds, bits % np.uint64(STRATUM_COUNT), field)
            if len(rule):
                threshold = _negate_where_up(threshold, load_lanes_like(block, slot, field))
            links = range(offsets[site], offsets[site + np.uint64(1)])
            if len(weights) == 1:
                total = field - field
                for link in links:
                    total = total + load_lanes_like(block, neighbours[link] * len(lanes), field)
                field = add_product(field, broadcast_like(weights[0], field), total)
            else:
                for link in links:
                    neighbour_spins = load_lanes_like(block, neighbours[link] * len(lanes), field)
                    field = add_product(field, broadcast_like(weights[link], field), neighbour_spins)
            store_lanes(block, slot, select_spins(broadcast_like(gain, field), field, threshold))
    return counter


def _store_thresholds(table: Any, gain: Any, thresholds: Any) -> None:
    """Convert the variates in `table` to the type of `thresholds`. Float thresholds are `table` itself."""
    raise NotImplementedError


@overload(_store_thresholds, strict=False)
def _select_threshold_format(table: Any, gain: Any, thresholds: Any) -> Any:
    formats = {types.uint8: lookup.store_thresholds, types.int16: _store_int16_thresholds}
    return formats.get(thresholds.dtype, lambda table, gain, thresholds: None)


def _store_int16_thresholds(table: np.ndarray, gain: float, thresholds: np.ndarray) -> None:
    for start in range(0, TABLE_LENGTH, LANES):
        store_lanes(thresholds, start, compute_thresholds(table, start, gain))


@intrinsic
def _load_spins(_: Any, state: Any, slot: Any) -> Any:
    """Return the spins at index `slot`, as lanes of ±1."""
    is_packed = state.dtype == types.uint8

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = emit_address(context, builder, state, *args)
        vector_type = context.get_value_type(signature.return_type)
        if not is_packed:
            return emit_load(builder, address, vector_type)
        down, up = ir.Constant(vector_type, -1), ir.Constant(vector_type, 1)
        return builder.select(lookup.emit_unpack(builder, address), down, up)

    return Lanes(types.int16 if is_packed else state.dtype)(state, types.intp), emit_code


@intrinsic
def _store_spins(_: Any, state: Any, slot: Any, spins: Any) -> Any:
    """Store lanes of ±1 at index `slot`."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = emit_address(context, builder, state, *args[:2])
        if state.dtype == types.uint8:
            lookup.emit_pack(builder, address, builder.icmp_signed("<", args[2], ir.Constant(args[2].type, 0)))
        else:
            emit_store(builder, address, args[2])

    return types.void(state, types.intp, spins), emit_code


@intrinsic
def _negate_where_up(_: Any, threshold: Any, spins: Any) -> Any:
    """Negate `threshold` where the spin is +1, which turns an exponential variate into the Metropolis threshold."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if isinstance(spins.dtype, types.Float):
            return builder.fneg(builder.fmul(*args))
        is_up = builder.icmp_signed(">", args[1], ir.Constant(args[1].type, 0))
        return builder.select(is_up, builder.not_(args[0]), args[0])  # ~floor(x) is floor(-x)

    return threshold(threshold, spins), emit_code
