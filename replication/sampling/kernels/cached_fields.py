"""The local fields of one read, kept up to date as its spins flip. Fields are integers, so they do not drift.

The increments are adjacency lists, or for a dense problem the rows of a matrix. Integer overflow in an intermediate sum
is harmless, because every final field is in range.

At high temperature the Metropolis rule accepts most flips, so an *alternating* cache pays for the rejections instead.
Its state is t = σ s, where the sign σ changes before each sweep, so that t[i] flips exactly when s[i] does not. When
spin i is updated, the spins before it are σ t and the others are still -σ t. Its field is therefore σ times the cached
σ h[i] + Σ ±J[i, j] t[j], with + for j < i: the matrix is antisymmetric.
"""

from typing import NamedTuple

import numpy as np

from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.adjacency import Adjacency
from replication.sampling.kernels.lanes import (
    KERNEL_OPTIONS,
    LANES,
    allocate_aligned,
    broadcast_scalar,
    convert_lanes,
    count_trailing_zeros,
    load_lanes,
    store_lanes,
)
from replication.sampling.kernels.variates import generate_bits

_ROW_PADDING = 16  # without it, a column of a power-of-two matrix would map to a single cache set
_MIN_DENSITY = 1 / 16
_NO_LINKS = np.zeros(0, np.uint32)


class FieldCache(NamedTuple):
    """The buffers of a kernel that sweeps one read at a time. Vectors are padded to a multiple of 64 spins."""

    offsets: np.ndarray
    """As in `Adjacency`. Empty if `increments` is a matrix."""
    neighbours: np.ndarray
    increments: np.ndarray
    """The change in a neighbour's field when a spin flips to +1: twice the coupling."""
    base_fields: np.ndarray
    """The fields when every spin is -1."""
    fields: np.ndarray
    state: np.ndarray
    """The spins, as float32."""
    alternating_biases: np.ndarray
    """Twice the biases if the cache is alternating, and otherwise empty."""


def is_dense(spin_count: int, edge_count: int) -> bool:
    """Return whether adding a matrix row is faster than visiting a spin's neighbours one by one."""
    return 2 * edge_count >= _MIN_DENSITY * spin_count * round_up_to_lanes(spin_count)


def round_up_to_lanes(count: int) -> int:
    """Round `count` up to a multiple of 64."""
    return -(-count // LANES) * LANES


def build_field_cache(
    heads: np.ndarray, tails: np.ndarray, biases: np.ndarray, couplings: np.ndarray, is_alternating: bool
) -> FieldCache:
    """Build the cache for integer weights. `biases` is overwritten. `is_alternating` requires a dense problem."""
    spin_count, padded_count, dtype = len(biases), round_up_to_lanes(len(biases)), couplings.dtype
    row_length = padded_count + _ROW_PADDING if is_dense(spin_count, len(heads)) else 0
    if row_length:
        offsets, neighbours, increments = _NO_LINKS, _NO_LINKS, allocate_aligned(spin_count * row_length, dtype)
    else:
        offsets, neighbours, edge_indices = Adjacency.from_edges(spin_count, heads, tails)
        increments = 2 * couplings.take(edge_indices)
    alternating_biases = 2 * biases if is_alternating else biases[:0]
    _accumulate_edges(heads, tails, couplings, biases, increments, row_length, is_alternating)
    fields, state = np.zeros(padded_count, biases.dtype), np.zeros(padded_count, np.float32)
    return FieldCache(offsets, neighbours, increments, biases, fields, state, alternating_biases)


@kernel(**KERNEL_OPTIONS)
def _accumulate_edges(
    heads: np.ndarray,
    tails: np.ndarray,
    couplings: np.ndarray,
    fields: np.ndarray,
    matrix: np.ndarray,
    row_length: int,
    is_antisymmetric: bool,
) -> None:
    """Subtract each coupling from the `fields` of its two spins. Fill `matrix` unless `row_length` is 0."""
    for edge in range(len(heads)):
        head, tail = np.uint64(heads[edge]), np.uint64(tails[edge])
        on_head = -couplings[edge] if is_antisymmetric and head < tail else couplings[edge]
        on_tail = -on_head if is_antisymmetric else on_head
        fields[head] -= on_head
        fields[tail] -= on_tail
        if row_length:
            matrix[head * np.uint64(row_length) + tail] += 2 * on_tail
            matrix[tail * np.uint64(row_length) + head] += 2 * on_head


@subroutine
def load_read(cache: FieldCache, spins: np.ndarray, read: int, randomize: bool, counter: np.uint64) -> np.uint64:
    """Set the state to `spins[:, read]`, or to random spins, and compute its fields. Return the next counter."""
    spin_count = len(spins)
    for site in range(spin_count):
        cache.fields[site] = cache.base_fields[site]
    for first in range(0, spin_count, LANES):
        up_mask = np.uint64(0)
        for site in range(first, min(first + LANES, spin_count)):
            counter, bits = generate_bits(counter)
            is_up = (bits >> np.uint64(63) > 0) if randomize else (spins[site, read] > 0)
            cache.state[site] = 2 * np.int32(is_up) - 1
            up_mask |= np.uint64(is_up) << np.uint64(site - first)
        remaining = up_mask  # a branch on each random spin would be mispredicted half of the time
        while remaining:
            update_near_fields(cache, first + np.int64(count_trailing_zeros(remaining)), 1)
            remaining &= remaining - np.uint64(1)
        update_far_fields(cache, first, up_mask, np.uint64(0))
    return counter


@subroutine(forceinline=True)
def update_near_fields(cache: FieldCache, site: int, spin: int) -> None:
    """Apply the flip of `site` to `spin`: to all its neighbours, or with a matrix only to its own block of 64."""
    offsets, neighbours, increments, _, fields, _, _ = cache
    sign = fields.dtype.type(spin)
    if len(offsets):
        for link in range(offsets[np.uint64(site)], offsets[np.uint64(site + 1)]):
            fields[neighbours[link]] += sign * increments[link]
    else:
        first = site & -LANES
        row = convert_lanes(load_lanes(increments, site * (len(fields) + _ROW_PADDING) + first), fields)
        store_lanes(fields, first, load_lanes(fields, first) + broadcast_scalar(sign) * row)


@subroutine(forceinline=True)
def update_far_fields(cache: FieldCache, first: int, up_mask: np.uint64, down_mask: np.uint64) -> None:
    """With a matrix, apply the flips in the block of 64 spins from `first` to all other blocks, in one pass."""
    if not len(cache.offsets):  # tested inline, because a call costs as much as a sparse update
        _add_far_rows(cache.increments, cache.fields, first, up_mask, down_mask)


@subroutine
def _add_far_rows(matrix: np.ndarray, fields: np.ndarray, first: int, up_mask: np.uint64, down_mask: np.uint64) -> None:
    row_length = len(fields) + _ROW_PADDING
    for other in range(0, len(fields), LANES):
        if other == first:
            continue
        total, start = load_lanes(fields, other), first * row_length + other
        remaining = up_mask
        while remaining:
            row = load_lanes(matrix, start + np.int64(count_trailing_zeros(remaining)) * row_length)
            total = total + convert_lanes(row, fields)
            remaining &= remaining - np.uint64(1)
        remaining = down_mask
        while remaining:
            row = load_lanes(matrix, start + np.int64(count_trailing_zeros(remaining)) * row_length)
            total = total - convert_lanes(row, fields)
            remaining &= remaining - np.uint64(1)
        store_lanes(fields, other, total)
