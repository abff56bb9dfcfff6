"""Spin updates with 16-bit local fields by table lookup, using the byte shuffle of x86 processors.

A spin's links form groups of four. The four neighbours' bits index the group's table of 16 partial fields, and one
shuffle looks up one byte of it for a whole register of reads. Low and high bytes are summed separately, with carries.
The sum is exact, so it equals that of multiplication, which other processors use. Low bytes of sums and thresholds are
offset by 128, so that signed comparisons order them.

A spin's slot in the state holds 64 reads in 32 bytes, one in each nibble: 1 for spin -1, and 0 for +1. A second copy
follows, shifted left by one bit, which saves shifts when an index is assembled.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from replication.sampling.kernels.lanes import (
    INT8,
    INT16,
    INT32,
    LANES,
    emit_address,
    emit_concatenation,
    emit_load,
    emit_shuffle,
    emit_store,
    intrinsic,
    make_constant,
)
from replication.sampling.kernels.link_groups import COPY_BYTES, GROUP_SIZE, TABLE_BYTES, TABLE_ENTRIES
from replication.sampling.kernels.variates import (
    STRATUM_COUNT,
    TABLE_LENGTH,
    compute_thresholds,
    generate_bits,
    skip_bits,
)

_BYTES, _WORDS = ir.VectorType(INT8, COPY_BYTES), ir.VectorType(INT16, COPY_BYTES // 2)
_READS = ir.VectorType(INT8, LANES)

_SHUFFLES = {  # CPU feature: LLVM intrinsic, register bytes
    "+avx512bw": ("llvm.x86.avx512.pshuf.b.512", 64),
    "+avx2": ("llvm.x86.avx2.pshuf.b", 32),
    "+ssse3": ("llvm.x86.ssse3.pshuf.b.128", 16),
}
_CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")  # part of the cache key
_SHUFFLE, _REGISTER_BYTES = next((_SHUFFLES[name] for name in _SHUFFLES if name in _CPU_FEATURES), ("", 0))
_SHUFFLE_TYPE = ir.FunctionType(ir.VectorType(INT8, _REGISTER_BYTES), [ir.VectorType(INT8, _REGISTER_BYTES)] * 2)
HAS_BYTE_SHUFFLE = bool(_SHUFFLE)


def store_thresholds(table: np.ndarray, gain: float, thresholds: np.ndarray) -> None:
    """Store the low bytes of a sweep's integer thresholds, then their high bytes."""
    for start in range(0, TABLE_LENGTH, LANES):
        _store_planes(thresholds, start, compute_thresholds(table, start, gain))


@intrinsic
def _store_planes(_: Any, thresholds: Any, start: Any, values: Any) -> Any:
    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = emit_address(context, builder, thresholds, *args[:2])
        low, high = (
            builder.trunc(word, _READS) for word in (args[2], builder.ashr(args[2], ir.Constant(args[2].type, 8)))
        )
        emit_store(builder, address, builder.xor(low, ir.Constant(_READS, -128)))
        emit_store(builder, builder.gep(address, [INT32(TABLE_LENGTH)]), high)

    return types.void(thresholds, types.intp, values), emit_code


def sweep_tile(
    terms: Any,
    biases: np.ndarray,
    gain: float,
    thresholds: np.ndarray,
    state: np.ndarray,
    rule: tuple[bool, ...],
    counter: np.uint64,
) -> np.uint64:
    """Update each spin once in each block of `state`, and return the next counter. `terms` is a `LinkGroups`.

    Two blocks at a time share the loads of the groups. Each uses the random bits that it would use alone.
    """
    spin_count, block_bytes, ring = len(biases), len(biases) * LANES, terms.ring
    starts = np.intp(terms.operands.ctypes.data), np.intp(terms.tables.ctypes.data)
    for block in range(0, len(state) - block_bytes, 2 * block_bytes):
        cursors, blocks, second_counter = starts, (block, block + block_bytes), skip_bits(counter, spin_count)
        for site in range(spin_count):
            counter, bits = generate_bits(counter)
            second_counter, second_bits = generate_bits(second_counter)
            cursors = _update_site(ring, state, thresholds, site, cursors, blocks, (bits, second_bits), rule)
        counter = second_counter
    if len(state) % (2 * block_bytes):
        cursors, last_block = starts, (len(state) - block_bytes,)
        for site in range(spin_count):
            counter, bits = generate_bits(counter)
            cursors = _update_site(ring, state, thresholds, site, cursors, last_block, (bits,), rule)
    return counter


@intrinsic
def _update_site(
    _: Any, ring: Any, state: Any, thresholds: Any, site: Any, cursors: Any, blocks: Any, noise: Any, rule: Any
) -> Any:
    """Update `site` in the blocks at the given byte offsets of `state`, and return the next site's `cursors`.

    `cursors` are the addresses of the site's operands and tables. `noise` has 64 random bits for each block.
    """

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        ring_array, state_array, threshold_array, site_index = args[:4]
        addresses, offsets, words = (cgutils.unpack_tuple(builder, values) for values in args[4:7])
        block_addresses = [emit_address(context, builder, state, state_array, offset) for offset in offsets]
        # Computed before the fields, so that their loops hide the generator's latency.
        starts = [_emit_barrier(builder, builder.urem(word, word.type(STRATUM_COUNT))) for word in words]
        ring_address = emit_address(context, builder, ring, ring_array, INT32(0))
        fields, next_addresses = _emit_fields(builder, block_addresses, ring_address, *addresses)
        for field, start, block in zip(fields, starts, block_addresses, strict=True):
            window = emit_address(context, builder, thresholds, threshold_array, start)
            slot = builder.gep(block, [builder.mul(site_index, site_index.type(LANES))])
            _emit_decision(builder, field, window, slot, metropolis=len(rule) > 0)
        return context.make_tuple(builder, cursors, next_addresses)

    return cursors(ring, state, thresholds, types.intp, cursors, blocks, noise, rule), emit_code


def _emit_fields(
    builder: Any, blocks: list[Any], ring: Any, first_operand: Any, first_table: Any
) -> tuple[list[list[Any]], list[Any]]:
    """Emit the loops over a spin's groups. Return its field's two byte planes in each block, and the next cursors."""
    operand, table = (
        cgutils.alloca_once_value(builder, builder.inttoptr(address, INT8.as_pointer()))
        for address in (first_operand, first_table)
    )

    def advance_cursor(cursor: Any, step: int) -> Any:
        address = builder.load(cursor)
        builder.store(builder.gep(address, [INT32(step)]), cursor)
        return address

    def load_operand() -> Any:
        return builder.zext(emit_load(builder, advance_cursor(operand, 4), INT32), first_operand.type)

    def load_ring_addresses() -> list[Any]:
        slot = builder.gep(ring, [load_operand()])
        return [builder.gep(slot, [INT32(index * LANES)]) for index in range(len(blocks))]

    def assemble_indices() -> list[Any]:
        offsets = [load_operand() for _ in range(GROUP_SIZE)]
        return [_emit_indices(builder, [builder.gep(block, [offset]) for offset in offsets]) for block in blocks]

    def assemble_and_store_indices() -> list[Any]:
        block_indices = assemble_indices()
        for address, indices in zip(load_ring_addresses(), block_indices, strict=True):
            emit_store(builder, address, indices)
        return block_indices

    def reuse_indices() -> Iterator[Any]:
        return (emit_load(builder, address, _READS) for address in load_ring_addresses())

    def look_up_terms(block_indices: Iterable[Any]) -> Iterator[list[Any]]:
        address = advance_cursor(table, TABLE_BYTES)
        planes = [_emit_plane(builder, builder.gep(address, [INT32(start)])) for start in (0, TABLE_ENTRIES)]
        shuffle = cgutils.get_or_insert_function(builder.module, _SHUFFLE_TYPE, _SHUFFLE)
        for indices in block_indices:
            for register in batched(range(LANES), _REGISTER_BYTES, strict=True):
                register_indices = emit_shuffle(builder, indices, register)
                yield [builder.call(shuffle, [plane, register_indices]) for plane in planes]

    byte_counts = load_operand(), load_operand()
    sums = [[cgutils.alloca_once_value(builder, plane) for plane in term] for term in look_up_terms(assemble_indices())]
    for byte_count, get_indices in zip(byte_counts, (reuse_indices, assemble_and_store_indices), strict=True):
        with _emit_loop(builder, table, builder.gep(builder.load(table), [byte_count])):
            for (low, high), (low_term, high_term) in zip(sums, look_up_terms(get_indices()), strict=True):
                low_sum = builder.add(builder.load(low), low_term)
                carry = builder.zext(builder.icmp_signed(">", builder.load(low), low_sum), low_sum.type)
                high_sum = builder.add(builder.add(builder.load(high), high_term), carry)
                builder.store(low_sum, low)
                builder.store(_emit_barrier(builder, high_sum), high)  # or all lookups come first, and the sums spill
    fields = [
        [emit_concatenation(builder, [builder.load(part) for part in plane]) for plane in zip(*block, strict=True)]
        for block in batched(sums, LANES // _REGISTER_BYTES, strict=True)
    ]
    return fields, [builder.ptrtoint(builder.load(cursor), first_table.type) for cursor in (operand, table)]


def _emit_barrier(builder: Any, value: Any) -> Any:
    """Emit no instruction, but make LLVM compute `value` at this point."""
    constraints = "=v,0" if isinstance(value.type, ir.VectorType) else "=r,0"
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", constraints, [value], side_effect=True)


def _emit_plane(builder: Any, address: Any) -> Any:
    """Emit a load of 16 bytes, repeated to fill a register."""
    plane = emit_load(builder, address, ir.VectorType(INT8, TABLE_ENTRIES))
    return emit_shuffle(builder, plane, [byte % TABLE_ENTRIES for byte in range(_REGISTER_BYTES)])


@contextmanager
def _emit_loop(builder: Any, cursor: Any, stop: Any) -> Iterator[None]:
    """Emit a loop around the context's code, which runs until the variable `cursor` equals `stop`."""
    condition, body, done = (builder.append_basic_block() for _ in range(3))
    builder.branch(condition)
    builder.position_at_end(condition)
    builder.cbranch(builder.icmp_unsigned("!=", builder.load(cursor), stop), body, done)
    builder.position_at_end(body)
    yield
    # Unrolling adds branches that cost more than it saves in a loop of a few iterations.
    loop = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
    loop.operands = loop, builder.module.add_metadata([ir.MetaDataString(builder.module, "llvm.loop.unroll.disable")])
    builder.branch(condition).set_metadata("llvm.loop", loop)
    builder.position_at_end(done)


def _emit_decision(builder: Any, field: list[Any], window: Any, slot: Any, metropolis: bool) -> None:
    """Emit the store of -1 to `slot` where `field` exceeds the thresholds at `window`, and of +1 elsewhere."""
    low, high = (emit_load(builder, builder.gep(window, [INT32(offset)]), _READS) for offset in (0, TABLE_LENGTH))
    if metropolis:  # the complement of floor(x) is floor(-x)
        is_up = builder.sext(builder.not_(emit_unpack(builder, slot)), _READS)
        low, high = builder.xor(low, is_up), builder.xor(high, is_up)
    carry = builder.zext(builder.icmp_signed(">", field[0], low), _READS)
    emit_pack(builder, slot, builder.icmp_signed(">", builder.add(field[1], carry), high))


def emit_unpack(builder: Any, address: Any) -> Any:
    """Emit a load of the slot at `address`, as a Boolean vector that is true where the spin is -1."""
    packed = emit_load(builder, address, _BYTES)
    bits = builder.and_(emit_concatenation(builder, [packed, packed]), _make_nibble_bits())
    return builder.icmp_signed("!=", bits, ir.Constant(_READS, 0))


def emit_pack(builder: Any, address: Any, is_down: Any) -> None:
    """Emit the inverse of `emit_unpack`."""
    bits = builder.select(is_down, _make_nibble_bits(), ir.Constant(_READS, 0))
    packed = builder.or_(*(emit_shuffle(builder, bits, range(start, start + COPY_BYTES)) for start in (0, COPY_BYTES)))
    emit_store(builder, address, emit_concatenation(builder, [packed, builder.add(packed, packed)]))


def _make_nibble_bits() -> Any:
    return make_constant(INT8, [0x01] * COPY_BYTES + [0x10] * COPY_BYTES)


def _emit_indices(builder: Any, addresses: list[Any]) -> Any:
    """Emit each read's table index, from the addresses of four spins: unshifted and shifted copies alternate."""
    copies = [emit_load(builder, address, _WORDS) for address in addresses]
    nibbles = builder.or_(builder.or_(*copies[:2]), builder.shl(builder.or_(*copies[2:]), ir.Constant(_WORDS, 2)))
    halves = [builder.bitcast(half, _BYTES) for half in (nibbles, builder.lshr(nibbles, ir.Constant(_WORDS, 4)))]
    return builder.and_(emit_concatenation(builder, halves), ir.Constant(_READS, 0x0F))
