"""The partition of each spin's links into groups of four, and the groups' tables of partial fields, for `lookup`.

In a dense problem or on an annealer's lattice, many spins have four neighbours in common. The first of them to be
updated *assembles* the table index from the neighbours' bits and stores it in a ring buffer; the others *reuse* it.
Fields are exact sums, so the partition changes the speed and never the samples.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.adjacency import Adjacency
from replication.sampling.kernels.lanes import (
    INT8,
    INT16,
    KERNEL_OPTIONS,
    LANES,
    allocate_aligned,
    emit_address,
    emit_load,
    emit_shuffle,
    emit_store,
    intrinsic,
    make_constant,
)

GROUP_SIZE, TABLE_ENTRIES, COPY_BYTES = 4, 16, LANES // 2
TABLE_BYTES = 2 * TABLE_ENTRIES
_RING_SLOTS, _SLOT_BYTES = 128, 2 * LANES  # a slot serves two blocks; the ring fills half of an L1 cache
_SLOT_BITS, _RING_BITS = np.uint64(GROUP_SIZE), np.uint64(_RING_SLOTS * GROUP_SIZE)  # for each read
_MIN_SHARED_LINKS = 3


class LinkGroups(NamedTuple):
    """A spin's groups are, in order: one that is assembled but not stored, those reused, and other assembled ones."""

    tables: np.ndarray
    """For each group, the 16 low bytes and the 16 high bytes of its partial fields. A spin's first has its bias."""
    operands: np.ndarray
    """uint32 byte counts and offsets. For each spin: the sizes in `tables` of its reused and its other assembled
    groups; then for each group its four neighbours in the state unless it is reused, and its slot in `ring` unless it
    is the first."""
    ring: np.ndarray
    """The stored indices. The last slot receives those that no spin reuses."""


def build_groups(adjacency: Adjacency, biases: np.ndarray, couplings: np.ndarray) -> LinkGroups:
    """Group each spin's links, for int16 weights."""
    spin_count, link_count = len(biases), len(adjacency.neighbours)
    max_group_count, ring_bytes = link_count // GROUP_SIZE + spin_count, (_RING_SLOTS + 1) * _SLOT_BYTES
    memory = allocate_aligned(ring_bytes + TABLE_BYTES * max_group_count, np.uint8)
    operands = np.empty(spin_count + (GROUP_SIZE + 1) * max_group_count, np.uint32)
    buffers = np.empty((2, link_count), np.uint32), np.zeros((3, spin_count), np.uint32)
    slot_buffers = np.zeros(_RING_SLOTS, np.int64), np.zeros(_RING_BITS, np.int16)
    _fill_groups(*adjacency, biases, couplings, *buffers, *slot_buffers, memory[ring_bytes:], operands)
    return LinkGroups(memory[ring_bytes:], operands, memory[:ring_bytes])


@kernel(**KERNEL_OPTIONS)
def _fill_groups(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    edge_indices: np.ndarray,
    biases: np.ndarray,
    couplings: np.ndarray,
    link_buffers: np.ndarray,
    spin_buffers: np.ndarray,
    slot_counts: np.ndarray,
    slot_weights: np.ndarray,
    tables: np.ndarray,
    operands: np.ndarray,
) -> None:
    """The spin and slot buffers start as zeros.

    Stored groups are numbered from 1, and `positions` has 4 × group + bit for each spin's current value, or 0.
    """
    next_readers, links, reader_counts, positions = link_buffers[0], link_buffers[1], spin_buffers[0], spin_buffers[1]
    _find_next_readers(offsets, neighbours, spin_buffers[2], next_readers)
    table, operand, next_group = 0, 0, 1
    for site in range(len(biases)):
        start, stop = offsets[site], offsets[site + 1]
        min_position = max(next_group - _RING_SLOTS, 1) * GROUP_SIZE
        for link in range(start, stop):
            position = positions[neighbours[link]]
            if position >= min_position:
                slot_counts[position % _RING_BITS // _SLOT_BITS] += 1
                slot_weights[position % _RING_BITS] += couplings[edge_indices[link]]

        # A stored group is reused, and its count negated, if that saves a group and leaves a link for the first one.
        header, first_table, link_count, remaining_count = operand, table, 0, np.int64(stop - start)
        operand, table = operand + 2 + GROUP_SIZE, table + TABLE_BYTES
        for link in range(start, stop):
            position = positions[neighbours[link]]
            if position >= min_position:
                slot = position % _RING_BITS // _SLOT_BITS
                count = slot_counts[slot]
                if (remaining_count - 1) % GROUP_SIZE < count < remaining_count:
                    _store_table(tables, table, 0, _load_word(slot_weights, slot), 0)
                    operands[operand], slot_counts[slot] = slot * _SLOT_BYTES, -count
                    operand, table, remaining_count = operand + 1, table + TABLE_BYTES, remaining_count - count
                if slot_counts[slot] < 0:
                    continue
                slot_counts[slot] = 0
            links[link_count] = link
            link_count += 1
        for link in range(start, stop):
            position = positions[neighbours[link]]
            slot_counts[position % _RING_BITS // _SLOT_BITS], slot_weights[position % _RING_BITS] = 0, 0
        reused_bytes = table - first_table - TABLE_BYTES

        shared_count = _partition_links(links, link_count, next_readers, reader_counts)
        for first in range(0, max(link_count, 1), GROUP_SIZE):
            is_first_group = first + GROUP_SIZE >= link_count
            is_stored = first < shared_count and not is_first_group
            weights, destination = np.uint64(0), header + 2 if is_first_group else operand
            for bit in range(GROUP_SIZE):
                neighbour = site  # a missing link is a self-loop of weight 0
                if first + bit < link_count:
                    neighbour = neighbours[links[first + bit]]
                    weights |= np.uint64(np.uint16(couplings[edge_indices[links[first + bit]]])) << np.uint64(16 * bit)
                    if is_stored:
                        positions[neighbour] = next_group * GROUP_SIZE + bit
                operands[destination + bit] = neighbour * LANES + bit % 2 * COPY_BYTES
            if is_first_group:
                _store_table(tables, first_table, biases[site], weights, 128)
            else:
                _store_table(tables, table, 0, weights, 0)
                operands[operand + GROUP_SIZE] = (next_group % _RING_SLOTS if is_stored else _RING_SLOTS) * _SLOT_BYTES
                operand, table, next_group = operand + GROUP_SIZE + 1, table + TABLE_BYTES, next_group + is_stored
        operands[header], operands[header + 1] = reused_bytes, table - first_table - TABLE_BYTES - reused_bytes
        positions[site] = 0


@subroutine(inline="always")
def _find_next_readers(
    offsets: np.ndarray, neighbours: np.ndarray, readers: np.ndarray, next_readers: np.ndarray
) -> None:
    """For each link, find the next site whose update reads the same value of its neighbour, or 0 if none does."""
    for site in range(len(readers) - 1, -1, -1):
        readers[site] = 0
        for link in range(offsets[site], offsets[site + 1]):
            next_readers[link], readers[neighbours[link]] = readers[neighbours[link]], site


@subroutine(inline="always")
def _partition_links(links: np.ndarray, link_count: int, next_readers: np.ndarray, reader_counts: np.ndarray) -> int:
    """Move to the front the links that share their next reader, so that they fill the stored groups, and count them."""
    for index in range(link_count):
        reader_counts[next_readers[links[index]]] += 1
    shared_count, reader_counts[0] = 0, 0
    min_count = max(_MIN_SHARED_LINKS, link_count // 4)  # smaller counts occur by chance in a random graph
    for index in range(link_count):
        if reader_counts[next_readers[links[index]]] >= min_count:
            links[shared_count], links[index] = links[index], links[shared_count]
            shared_count += 1
    for index in range(link_count):
        reader_counts[next_readers[links[index]]] = 0
    return shared_count


@intrinsic
def _load_word(_: Any, weights: Any, index: Any) -> Any:
    """Return the 64-bit word at `index` in the memory of `weights`."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = emit_address(context, builder, weights, args[0], builder.mul(args[1], args[1].type(GROUP_SIZE)))
        return emit_load(builder, address, ir.IntType(64))

    return types.uint64(weights, types.uint64), emit_code


@intrinsic
def _store_table(_: Any, tables: Any, position: Any, bias: Any, weights: Any, low_offset: Any) -> Any:
    """Store `bias` plus each signed sum of the four int16 values in the 64-bit word `weights`."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        def broadcast_word(word: Any, index: int) -> Any:
            return emit_shuffle(builder, builder.bitcast(word, ir.VectorType(INT16, 4)), [index] * TABLE_ENTRIES)

        entries, fields = range(TABLE_ENTRIES), broadcast_word(args[2], 0)
        for bit in range(GROUP_SIZE):
            signs = make_constant(INT16, [-1 if entry >> bit & 1 else 1 for entry in entries])
            fields = builder.add(fields, builder.mul(signs, broadcast_word(args[3], bit)))
        table = builder.bitcast(builder.xor(fields, broadcast_word(args[4], 0)), ir.VectorType(INT8, TABLE_BYTES))
        planes = emit_shuffle(builder, table, [2 * entry + byte for byte in range(2) for entry in entries])
        emit_store(builder, emit_address(context, builder, tables, *args[:2]), planes)

    return types.void(tables, types.intp, types.int64, types.uint64, types.int64), emit_code
