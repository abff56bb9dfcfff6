"""Post-processing of the kernels' spins: transposition to one row for each read, energies, and majority votes."""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from replication.runtime.jit import kernel
from replication.sampling.kernels.lanes import (
    INT8,
    KERNEL_OPTIONS,
    LANES,
    Lanes,
    add_product,
    allocate_aligned,
    broadcast_like,
    broadcast_scalar,
    compare_less,
    emit_address,
    emit_concatenation,
    emit_load,
    emit_shuffle,
    emit_store,
    intrinsic,
    load_lanes,
    store_lanes,
)

_TILE_SITES = 16
_ENERGY_LANES = 32  # their sums fill half of the AVX2 registers


def fill_rows(terms: tuple[np.ndarray, ...], values: np.ndarray, low: int, rows: np.ndarray) -> np.ndarray:
    """Write each read to the start of its row, and return the reads' energies.

    Parameters
    ----------
    terms
        Linear coefficients, heads, tails and quadratic coefficients.
    values : (variable, read) int8
        Each is 1 or `low`, which is -1 or 0.
    rows : (read, variable + 15 or more) int8
        The 15 bytes after each read are overwritten.
    """
    variable_count, read_count = values.shape
    block, energies = np.zeros((variable_count + 2 * _TILE_SITES) * LANES, np.int8), np.empty(read_count + LANES)
    buffers = block, np.empty(variable_count, np.uint64)
    _fill_rows(terms, np.ascontiguousarray(values), _build_byte_values(low), buffers, rows, energies)
    return energies[:read_count]


@cache
def _build_byte_values(low: int) -> np.ndarray:
    """Return for each byte of a bit mask the values of its eight reads: 1 where a bit is set, and `low` elsewhere."""
    byte_values = allocate_aligned(256 * 8, float)
    byte_values[:] = np.where(np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little"), 1, low)
    return byte_values


@kernel(**KERNEL_OPTIONS)
def _fill_rows(
    terms: Any, values: np.ndarray, byte_values: np.ndarray, buffers: Any, rows: np.ndarray, energies: np.ndarray
) -> None:
    """`block` holds 64 reads of every variable, then padding to a whole tile, then one transposed tile."""
    (linear, heads, tails, quadratic), (block, masks) = terms, buffers
    variable_count, read_count = values.shape
    tile_start = (variable_count + _TILE_SITES) * LANES
    low_product_mask = ~np.uint64(0) if byte_values[0] else np.uint64(0)  # set if the product of two low values is 1
    for first in range(0, read_count, LANES):
        width = min(LANES, read_count - first)
        for site in range(variable_count):
            if width == LANES:
                store_lanes(block, site * LANES, load_lanes(values, site * read_count + first))
            else:
                for lane in range(width):
                    block[np.uint64(site * LANES + lane)] = values[site, np.uint64(first + lane)]
            masks[site] = compare_less(broadcast_scalar(np.int8(0)), load_lanes(block, site * LANES))

        for site in range(0, variable_count, _TILE_SITES):
            _transpose_tile(block, site * LANES, tile_start)
            for lane in range(width):
                _copy_tile_row(block, tile_start + lane * _TILE_SITES, rows, (first + lane) * rows.shape[1] + site)

        for lane in range(0, width, _ENERGY_LANES):
            total = broadcast_like(0.0, _decode_mask(byte_values, np.uint64(0)))
            for site in range(variable_count):
                site_values = _decode_mask(byte_values, masks[site] >> np.uint64(lane))
                total = add_product(total, broadcast_like(linear[site], total), site_values)
            for edge in range(len(quadratic)):
                head, tail = masks[np.uint64(heads[edge])], masks[np.uint64(tails[edge])]
                products = _decode_mask(
                    byte_values, (head & tail | ~(head | tail) & low_product_mask) >> np.uint64(lane)
                )
                total = add_product(total, broadcast_like(quadratic[edge], total), products)
            store_lanes(energies, first + lane, total)


@intrinsic
def _decode_mask(_: Any, byte_values: Any, mask: Any) -> Any:
    """Return the values of the reads that the low 32 bits of `mask` encode."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        parts = []
        for shift in range(0, _ENERGY_LANES, 8):
            byte = builder.and_(builder.lshr(args[1], args[1].type(shift)), args[1].type(255))
            address = emit_address(context, builder, byte_values, args[0], builder.mul(byte, byte.type(8)))
            parts.append(emit_load(builder, address, ir.VectorType(ir.DoubleType(), 8)))
        return emit_concatenation(builder, parts)

    return Lanes(types.float64, _ENERGY_LANES)(byte_values, types.uint64), emit_code


@intrinsic
def _transpose_tile(_: Any, array: Any, source: Any, target: Any) -> Any:
    """Transpose the 16 × 64 bytes at index `source` to 64 × 16 bytes at index `target`."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        def get_pointer(start: Any, offset: int) -> Any:
            return emit_address(context, builder, array, args[0], builder.add(start, start.type(offset)))

        size, half = _TILE_SITES, _TILE_SITES // 2
        vectors = [
            emit_load(builder, get_pointer(args[1], row * LANES), ir.VectorType(INT8, LANES)) for row in range(size)
        ]
        # Four rounds of interleaving transpose each 16 × 16 square.
        interleavings = [
            [
                square + start + byte + other
                for square in range(0, LANES, size)
                for byte in range(half)
                for other in (0, LANES)
            ]
            for start in (0, half)
        ]
        for _round in range(4):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [emit_shuffle(builder, a, indices, b) for a, b in pairs for indices in interleavings]
        for column, vector in enumerate(vectors):
            for square in range(0, LANES, size):
                row = emit_shuffle(builder, vector, range(square, square + size))
                emit_store(builder, get_pointer(args[2], (square + column) * size), row)

    return types.void(array, types.intp, types.intp), emit_code


@intrinsic
def _copy_tile_row(_: Any, source: Any, source_index: Any, target: Any, target_index: Any) -> Any:
    """Copy 16 bytes between flat indices of two contiguous arrays."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        row = emit_load(builder, emit_address(context, builder, source, *args[:2]), ir.VectorType(INT8, _TILE_SITES))
        emit_store(builder, emit_address(context, builder, target, *args[2:]), row)

    return types.void(source, types.intp, target, types.intp), emit_code


def compute_majority_votes(spins: np.ndarray, units: np.ndarray, tie_bits: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each unit's majority spin, int8 of shape (unit, read), and the fraction of broken chains.

    Parameters
    ----------
    spins : (qubit, read) int8
    units : (qubit,) int
        The unit of each qubit.
    tie_bits : (unit, read or more) uint8
        1 where a tie gives +1, and 0 where it gives -1.
    """
    shape = len(tie_bits), spins.shape[1]
    totals, votes, lengths = np.zeros(shape, np.int32), np.empty(shape, np.int8), np.bincount(units).astype(np.int32)
    return votes, _vote_majority(np.ascontiguousarray(spins), units, lengths, tie_bits, totals, votes) / votes.size


@kernel(**KERNEL_OPTIONS)
def _vote_majority(
    spins: np.ndarray,
    units: np.ndarray,
    lengths: np.ndarray,
    tie_bits: np.ndarray,
    totals: np.ndarray,
    votes: np.ndarray,
) -> int:
    """Fill `votes`, and return the number of broken chains."""
    unit_count, read_count = votes.shape
    for qubit in range(len(units)):
        row = np.uint64(units[qubit])
        for read in range(read_count):
            totals[row, read] += spins[qubit, read]
    broken_count = 0
    for unit in range(unit_count):
        length = lengths[unit]
        for read in range(read_count):
            total = totals[unit, read]
            votes[unit, read] = 1 if np.int32(total + np.int32(tie_bits[unit, read])) > 0 else -1
            broken_count += abs(total) != length
    return broken_count
