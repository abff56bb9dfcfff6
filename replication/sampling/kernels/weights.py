"""Statistics of a problem's weights, and their conversion to the kernels' data types.

A dense problem has so many edges that temporary arrays cost more than a short anneal, so these loops are compiled.
dimod lists edges by head, so they keep a head's sums in registers for each run of edges.
"""

import math
from typing import NamedTuple

import numpy as np

from replication.runtime.errors import InputError
from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.lanes import KERNEL_OPTIONS, LANES

_MAX_INT16_FIELD = 32_000  # the remainder of the range is for the rounding errors of the field's terms
_MAX_INT16_TERMS = 1000
_MAX_INT16_COUPLING, _MAX_INT32_FIELD = 16_383, 1e9  # the flip kernel stores twice each coupling
_OPTIONS = KERNEL_OPTIONS | {"nogil": False}  # too short to repay releasing the GIL


class WeightStatistics(NamedTuple):
    """What the choice of a kernel and a data type depends on."""

    max_field: float
    """The largest local field in any state."""
    max_term_count: int
    """The largest number of terms in one field."""
    typical_field: float
    """The mean magnitude of a field in a low-energy state, roughly."""
    int16_unit: float
    """The weight that 1 represents in 16-bit integers."""
    int16_error: float
    """The largest error in a field from rounding the weights to `int16_unit`. Infinite if it could overflow."""
    matrix_unit: float
    """The weight that 1 represents in a matrix of 16-bit couplings, whose fields have 32 bits."""
    matrix_error: float
    """The largest error in a field from rounding to `matrix_unit`. Infinite unless a spin has 64 neighbours."""


def check_finite(value: float) -> None:
    """Raise `InputError` if `value`, a bound on a model's fields, is infinite or NaN."""
    if not math.isfinite(value):
        raise InputError("the model's weights, and their products with `beta`, must be finite")


def compute_weight_statistics(
    biases: np.ndarray, heads: np.ndarray, tails: np.ndarray, couplings: np.ndarray
) -> WeightStatistics:
    """Summarise the weights. `max_field` is infinite if any weight is not finite."""
    return WeightStatistics(*_compute_statistics(biases, heads, tails, couplings, np.zeros((len(biases), 6))))


def convert_weights(weights: np.ndarray, unit: float, dtype: type) -> np.ndarray:
    """Return `weights / unit` in `dtype`, rounded to nearest."""
    if dtype in (np.float32, np.float64):
        return (weights / unit).astype(dtype)
    rounded: np.ndarray = np.empty(len(weights), dtype)
    _round_quotients(np.ascontiguousarray(weights), unit, rounded)
    return rounded


def sum_by_endpoint(
    spin_count: int, heads: np.ndarray, tails: np.ndarray, values: np.ndarray, *, absolute: bool = False
) -> np.ndarray:
    """Return for each spin the sum of `values`, or of their magnitudes, over its edges."""
    sums = np.zeros((2, spin_count))
    _sum_by_endpoint(*(np.ascontiguousarray(array) for array in (heads, tails, values)), absolute, sums)
    return sums[0] + sums[1]


def find_weakest_spins(
    biases: np.ndarray, heads: np.ndarray, tails: np.ndarray, couplings: np.ndarray
) -> tuple[float, int]:
    """Return the smallest nonzero magnitude of a weight, and the number of spins that have a weight of it."""
    min_weights = np.where(biases == 0, np.inf, np.abs(biases))
    _lower_to_couplings(heads, tails, couplings, min_weights)
    min_weight = min_weights.min()
    return float(min_weight), int(np.count_nonzero(min_weights == min_weight))


@kernel(**_OPTIONS)
def _lower_to_couplings(heads: np.ndarray, tails: np.ndarray, couplings: np.ndarray, min_weights: np.ndarray) -> None:
    for edge in range(len(couplings)):
        for endpoint in (np.uint64(heads[edge]), np.uint64(tails[edge])):
            if abs(couplings[edge]) < min_weights[endpoint] and couplings[edge] != 0:
                min_weights[endpoint] = abs(couplings[edge])


@kernel(**_OPTIONS)
def _sum_by_endpoint(
    heads: np.ndarray, tails: np.ndarray, values: np.ndarray, absolute: bool, sums: np.ndarray
) -> None:
    edge = 0
    while edge < len(values):
        head = np.uint64(heads[edge])
        total = sums[0, head]
        while edge < len(values) and np.uint64(heads[edge]) == head:
            value = abs(values[np.uint64(edge)]) if absolute else values[np.uint64(edge)]
            total += value
            sums[1, np.uint64(tails[edge])] += value
            edge += 1
        sums[0, head] = total


@kernel(**_OPTIONS)
def _round_quotients(weights: np.ndarray, unit: float, rounded: np.ndarray) -> None:
    for index in range(len(weights)):
        rounded[index] = np.int64(np.rint(weights[index] / unit))


@kernel(**_OPTIONS)
def _compute_statistics(
    biases: np.ndarray, heads: np.ndarray, tails: np.ndarray, couplings: np.ndarray, sums: np.ndarray
) -> tuple[float, int, float, float, float, float, float]:
    """`sums` accumulates for each spin, over its couplings J: |J|, 1, J, J² and the two rounding errors."""
    max_coupling, edge = 0.0, 0
    while edge < len(couplings):
        head = np.uint64(heads[edge])
        magnitude, count, total, square = sums[head, 0], sums[head, 1], sums[head, 2], sums[head, 3]
        while edge < len(couplings) and np.uint64(heads[edge]) == head:
            coupling, tail = couplings[edge], np.uint64(tails[edge])
            max_coupling = max(max_coupling, abs(coupling))
            magnitude, count = magnitude + abs(coupling), count + 1
            total, square = total + coupling, square + coupling * coupling
            sums[tail, 0] += abs(coupling)
            sums[tail, 1] += 1
            sums[tail, 2] += coupling
            sums[tail, 3] += coupling * coupling
            edge += 1
        sums[head, 0], sums[head, 1], sums[head, 2], sums[head, 3] = magnitude, count, total, square

    max_field, max_term_count, typical_field = 0.0, 0, 0.0
    for site in range(len(biases)):
        field_bound = abs(biases[site]) + sums[site, 0]
        if not field_bound < np.inf:
            return np.inf, 0, 0.0, 1.0, 0.0, 1.0, 0.0
        max_field, max_term_count = max(max_field, field_bound), max(max_term_count, int(sums[site, 1]) + 1)
        typical_field += max(np.sqrt(biases[site] * biases[site] + sums[site, 3]), -sums[site, 2]) / len(biases)
    if max_field < 1e-280:  # a unit derived from it would underflow
        max_field = 1.0

    # The largest coupling is an integer multiple of the unit, so chain couplings and ±J models are exact.
    multiple = np.floor(max_coupling / max_field * _MAX_INT16_FIELD)
    int16_unit = max_coupling / multiple if multiple >= 10 else max_field / _MAX_INT16_FIELD
    # With a power of 2 as the unit, small integer weights are exact.
    matrix_unit = math.ldexp(1.0, math.frexp(max(max_coupling / _MAX_INT16_COUPLING, max_field / _MAX_INT32_FIELD))[1])
    int16_error, matrix_error = np.inf, np.inf
    if max_term_count <= _MAX_INT16_TERMS:
        int16_error = _compute_rounding_error(biases, heads, tails, couplings, int16_unit, sums[:, 4])
    if max_term_count > LANES:
        matrix_error = _compute_rounding_error(biases, heads, tails, couplings, matrix_unit, sums[:, 5])
    return max_field, max_term_count, typical_field, int16_unit, int16_error, matrix_unit, matrix_error


@subroutine
def _compute_rounding_error(
    biases: np.ndarray, heads: np.ndarray, tails: np.ndarray, couplings: np.ndarray, unit: float, sums: np.ndarray
) -> float:
    """Return the largest error in a field from rounding the weights to multiples of `unit`. `sums` starts as zeros."""
    edge = 0
    while edge < len(couplings):
        head = np.uint64(heads[edge])
        total = sums[head]
        while edge < len(couplings) and np.uint64(heads[edge]) == head:
            scaled = couplings[edge] / unit
            total += abs(scaled - np.rint(scaled))
            sums[np.uint64(tails[edge])] += abs(scaled - np.rint(scaled))
            edge += 1
        sums[head] = total
    error = 0.0
    for site in range(len(biases)):
        scaled = biases[site] / unit
        error = max(error, sums[site] + abs(scaled - np.rint(scaled)))
    return error * unit
