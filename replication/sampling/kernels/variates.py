"""Random bits, and standard logistic or exponential variates, drawn directly or read from a stratified table.

The table holds one random value from each of 4,096 equally likely strata, in random order. An update reads 64
consecutive entries from a random index. Given the table, a lane's variates are independent and within 1/4096 of the
target distribution; over tables they have that distribution; and two lanes are draws without replacement (correlation
-1/4095). A kernel redraws the table every 1,024 reads, and its tail strata every 1,024 updates, so that rare flips keep
their true rate. docs/samplers.md gives the error bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from replication.runtime.jit import subroutine
from replication.sampling.kernels.lanes import (
    INT32,
    LANES,
    Lanes,
    broadcast_scalar,
    count_trailing_zeros,
    emit_address,
    emit_concatenation,
    emit_shuffle,
    emit_store,
    floor_to_integers,
    intrinsic,
    load_lanes,
    make_constant,
    store_lanes,
)

STRATUM_COUNT = 4096
TABLE_LENGTH = STRATUM_COUNT + LANES
BLOCKS_PER_TABLE = 16
UPDATES_PER_TAIL = 1024
MAX_VARIATE = np.float32(23)
"""A bound on the magnitude of the results of `draw_variates`, which come from 32 bits: ln 2**33 is less."""
_TAIL_STRATA = 8  # on each side; `draw_tails` redraws them
_NONLINEAR_STRATA = 64  # on each side; too wide for linear interpolation
_BATCH_SIZE, _LANE_INCREMENT = 32, 0x9E3779B9  # several registers at once hide the latency of the logarithm
_INTEGERS, _FLOATS = ir.VectorType(INT32, _BATCH_SIZE), ir.VectorType(ir.FloatType(), _BATCH_SIZE)
_COUNTER_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_QUANTILES = np.log(np.arange(1, STRATUM_COUNT) / np.arange(STRATUM_COUNT - 1, 0, -1))


@subroutine
def generate_bits(counter: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next counter and 64 random bits of SplitMix64 (Steele, Lea and Flood)."""
    counter += _COUNTER_INCREMENT
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return counter, bits ^ (bits >> np.uint64(31))


@subroutine(inline="always")
def skip_bits(counter: np.uint64, call_count: int) -> np.uint64:
    """Return the counter after `call_count` calls of `generate_bits`."""
    return counter + np.uint64(call_count) * _COUNTER_INCREMENT


@subroutine(inline="always")
def _compute_variate(stratum: int, bits: np.uint64, exponential: bool) -> float:
    fraction = (np.int64(bits & np.uint64(0xFFFFFFFF)) + 0.5) / 2.0**32
    if exponential:
        return np.log(STRATUM_COUNT / (STRATUM_COUNT - stratum - fraction))
    if _NONLINEAR_STRATA <= stratum < STRATUM_COUNT - _NONLINEAR_STRATA:
        return _QUANTILES[stratum - 1] + fraction * (_QUANTILES[stratum] - _QUANTILES[stratum - 1])
    return np.log((stratum + fraction) / (STRATUM_COUNT - stratum - fraction))


@subroutine
def draw_table(table: np.ndarray, indices: np.ndarray, counter: np.uint64, exponential: bool = False) -> np.uint64:
    """Shuffle `indices`, the table index of each stratum (Fisher and Yates), and draw a variate in each stratum."""
    for stratum in range(STRATUM_COUNT - 1, -1, -1):
        counter, bits = generate_bits(counter)
        other = ((bits >> np.uint64(32)) * np.uint64(stratum + 1)) >> np.uint64(32)
        indices[stratum], indices[other] = indices[other], indices[stratum]
        table[indices[stratum]] = _compute_variate(stratum, bits, exponential)
    store_lanes(table, STRATUM_COUNT, load_lanes(table, 0))  # a window that starts near the end wraps around
    return counter


@subroutine
def draw_tails(table: np.ndarray, indices: np.ndarray, counter: np.uint64, exponential: bool = False) -> np.uint64:
    """Redraw the variates of the outermost strata, and return the next counter."""
    for offset in range(-_TAIL_STRATA, _TAIL_STRATA):
        counter, bits = generate_bits(counter)
        table[indices[offset % STRATUM_COUNT]] = _compute_variate(offset % STRATUM_COUNT, bits, exponential)
    store_lanes(table, STRATUM_COUNT, load_lanes(table, 0))
    return counter


@subroutine(forceinline=True)
def draw_variates(variates: np.ndarray, key: np.uint64, exponential: bool, mask: np.uint64) -> np.uint64:
    """Store independent float32 variates in a superset of the lanes of `mask`, and return that superset.

    Each variate depends only on `key` and its lane.
    """
    drawn = np.uint64(0)
    while mask & ~drawn:
        first_lane = count_trailing_zeros(mask & ~drawn) & ~np.uint64(_BATCH_SIZE - 1)
        _store_batch(variates, key, exponential, first_lane)
        drawn |= np.uint64(2**_BATCH_SIZE - 1) << first_lane
    return drawn


@intrinsic
def _store_batch(_: Any, variates: Any, key: Any, exponential: Any, first_lane: Any) -> Any:
    """Only +, × and / are used, which round identically on every CPU."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        bits = _emit_bits(builder, args[1], args[3])
        uniform, complement = (
            builder.fadd(builder.uitofp(value, _FLOATS), _FLOATS(0.5)) for value in (bits, builder.not_(bits))
        )
        odds = builder.fdiv(builder.select(args[2], _FLOATS(2.0**32), complement), uniform)
        emit_store(builder, emit_address(context, builder, variates, args[0], args[3]), _emit_log(builder, odds))

    return types.void(variates, types.uint64, types.boolean, types.uint64), emit_code


@intrinsic
def draw_indices(_: Any, key: Any, count: Any) -> Any:
    """Return uint32 lanes of independent indices below `count`, each uniform to within `count` / 2**32."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        batches = [_emit_bits(builder, args[0], args[0].type(first)) for first in range(0, LANES, _BATCH_SIZE)]
        wide_type = ir.VectorType(args[1].type, LANES)
        counts = emit_shuffle(builder, builder.bitcast(args[1], ir.VectorType(INT32, 2)), [0] * LANES)
        factors = (builder.zext(words, wide_type) for words in (emit_concatenation(builder, batches), counts))
        return builder.trunc(builder.lshr(builder.mul(*factors), wide_type(32)), counts.type)

    return Lanes(types.uint32)(types.uint64, types.int64), emit_code


def _emit_bits(builder: Any, key: Any, first_lane: Any) -> Any:
    """Emit 32 random bits for each lane of a batch. They depend only on `key` and the lane."""

    def broadcast_word(word: Any, half: int) -> Any:
        return emit_shuffle(builder, builder.bitcast(word, ir.VectorType(INT32, 2)), [half] * _BATCH_SIZE)

    start = builder.add(key, builder.mul(first_lane, first_lane.type(_LANE_INCREMENT)))
    offsets = make_constant(INT32, (lane * _LANE_INCREMENT % 2**32 for lane in range(_BATCH_SIZE)))
    bits = builder.xor(builder.add(broadcast_word(start, 0), offsets), broadcast_word(key, 1))
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):  # the finaliser of MurmurHash3
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, _INTEGERS(shift))), _INTEGERS(multiplier))
    return bits


def _emit_log(builder: Any, values: Any) -> Any:
    """Emit ln(values) to about 1e-6: value = 2**exponent × m with m near 1, and ln m = 2 artanh((m - 1) / (m + 1))."""
    bits = builder.bitcast(values, _INTEGERS)
    exponent = builder.ashr(builder.sub(bits, _INTEGERS(0x3F3504F3)), _INTEGERS(23))  # the bit pattern of √½
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, _INTEGERS(23))), _FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _FLOATS(1.0)), builder.fadd(mantissa, _FLOATS(1.0)))
    square, series = builder.fmul(ratio, ratio), _FLOATS(2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2.0):
        series = builder.fadd(_FLOATS(coefficient), builder.fmul(square, series))
    return builder.fadd(
        builder.fmul(builder.sitofp(exponent, _FLOATS), _FLOATS(math.log(2))), builder.fmul(ratio, series)
    )


@subroutine(inline="always")
def compute_thresholds(table: np.ndarray, start: int, gain: float) -> Any:
    """Return floor(variate / gain) as int16 lanes. An integer exceeds a number exactly when it exceeds its floor."""
    factor = np.float32(1 / min(max(gain, 1e-20), 1e6))
    return floor_to_integers(load_lanes(table, start) * broadcast_scalar(factor), np.int16(0))
