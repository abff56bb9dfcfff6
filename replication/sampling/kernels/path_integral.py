"""Path-integral Monte Carlo: a classical simulation of qubits in a transverse field, on 64 reads at a time.

The thermal state of H = E(σᶻ) − Γ Σ σˣ is, up to an error of order 1 / P², that of P classical copies of the problem
(Suzuki and Trotter). These slices, each at β / P, form a ring. One qubit's spins in all slices are its worldline.

An update redraws one worldline, as Swendsen and Wang would. It cuts the ring wherever two neighbouring slices differ,
and elsewhere with probability tanh(βΓ / P). Each segment then takes one new spin, by the heat-bath rule in the field
summed over that segment. With no transverse field a uniform worldline is never cut, and this is the thermal sweep.

A 64-bit word holds one slice of one qubit in 64 reads, with a set bit for +1. The lanes and the logistic variates are
those of the thermal kernel.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types

from replication.runtime.errors import InputError
from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.lanes import LANES, broadcast_like, compare_less, intrinsic, load_lanes_like
from replication.sampling.kernels.variates import (
    BLOCKS_PER_TABLE,
    STRATUM_COUNT,
    TABLE_LENGTH,
    UPDATES_PER_TAIL,
    draw_table,
    draw_tails,
    generate_bits,
)
from replication.sampling.kernels.weights import check_finite
from replication.sampling.settings import MAX_TRANSVERSE_BETA

if TYPE_CHECKING:
    from replication.sampling.ising import Ising

_SLICES_PER_BETA, _MIN_SLICES = 4, 8
_NARROW_LANES = 8  # one AVX2 register of float32
_MAX_ROUNDING_ERROR = 1e-3  # in a segment's log-odds; above it the kernel uses float64


def choose_slice_count(betas: np.ndarray, transverse: np.ndarray) -> int:
    """Return a slice count P at which neither β / P nor βΓ / P exceeds 1/4."""
    max_beta = max(betas.max(), transverse.max())
    if max_beta > MAX_TRANSVERSE_BETA:
        raise InputError(
            f"with a transverse field, `beta_schedule` and `transverse_schedule` must be at most "
            f"{MAX_TRANSVERSE_BETA:,}, got {max_beta:g}"
        )
    return max(int(np.ceil(_SLICES_PER_BETA * max_beta)), _MIN_SLICES)


def sample_path_integral(
    problem: Ising,
    betas: np.ndarray,
    transverse: np.ndarray,
    slice_count: int,
    read_count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Run one sweep at each β and βΓ from random classical states. Return the first slice, int8 (spin, read)."""
    spin_count, (offsets, neighbours, edge_indices) = len(problem.biases), problem.adjacency
    max_logit = 2 * problem.compute_max_field() * float(betas.max())
    check_finite(max_logit)
    degrees, weights = np.diff(offsets.astype(np.int64)), problem.couplings[edge_indices]
    addition_count = slice_count + 2 * int(degrees.max(initial=0)) + 2
    dtype = np.float32 if max_logit * addition_count * 2.0**-24 <= _MAX_ROUNDING_ERROR else np.float64
    with np.errstate(divide="ignore"):  # Γ = 0 gives log-odds of minus infinity, and so no cuts
        cut_logits = np.log(np.expm1(2 * transverse / slice_count) / 2)  # the log-odds of tanh(βΓ / P)
    spins = np.empty((spin_count, read_count), np.int8)
    _run_anneal(
        problem.biases - np.bincount(neighbours, weights, spin_count),
        offsets,
        neighbours.astype(np.uint64) * np.uint64(slice_count),
        2 * weights,
        2 * betas / slice_count,
        cut_logits.astype(dtype),
        slice_count,
        spins,
        np.uint64(rng.bit_generator.random_raw()),
        (0,) * (_NARROW_LANES if read_count <= _NARROW_LANES else LANES),
    )
    return spins


@intrinsic
def _select_lanes(_: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """Return `if_set` in the lanes whose bit of `mask` is set, and `if_clear` in the others."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = builder.trunc(args[0], ir.IntType(if_set.count))
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), if_set.count)), *args[1:])

    return if_set(types.uint64, if_set, if_clear), emit_code


@subroutine(inline="always")
def _select_bits(mask: np.uint64, if_set: np.uint64, if_clear: np.uint64) -> np.uint64:
    """Return the bits of `if_set` where `mask` is set, and those of `if_clear` elsewhere."""
    return (if_set & mask) | (if_clear & ~mask)


@kernel(nogil=True, error_model="numpy")
def _run_anneal(
    base_fields: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
    increments: np.ndarray,
    gains: np.ndarray,
    cut_logits: np.ndarray,
    slice_count: int,
    spins: np.ndarray,
    counter: np.uint64,
    lanes: tuple[int, ...],
) -> None:
    """Fill `spins` (int8, spin by read), sweeping once for each gain 2β / P in the precision of `cut_logits`.

    A qubit's field is its entry of `base_fields` while all its neighbours are −1, plus a link's entry of `increments`
    for each neighbour that is +1. `offsets` bounds each qubit's links, and `neighbours` holds the index at which each
    linked worldline starts. The length of `lanes` is the vector width: 64, or at least the read count. It does not
    change the samples.
    """
    spin_count, read_count = spins.shape
    ring_length, dtype = np.uint64(slice_count), cut_logits.dtype
    table, table_indices = np.empty(TABLE_LENGTH, dtype), np.empty(STRATUM_COUNT, np.uint16)
    for stratum in range(STRATUM_COUNT):
        table_indices[stratum] = stratum
    worldlines = np.empty(spin_count * slice_count, np.uint64)
    cuts, first_cuts = np.empty(slice_count, np.uint64), np.empty(slice_count, np.uint64)
    up_masks = np.empty(slice_count, np.uint64)
    scaled_fields, weights = np.empty(spin_count, dtype), np.empty(len(increments), dtype)
    zero, update_count = broadcast_like(dtype.type(0), lanes), 0
    for first in range(0, read_count, LANES):
        if first % (LANES * BLOCKS_PER_TABLE) == 0:
            counter = draw_table(table, table_indices, counter)
        for site in range(spin_count):
            counter, bits = generate_bits(counter)
            for step in range(slice_count):
                worldlines[site * slice_count + step] = bits
        for sweep in range(len(gains)):
            cut_logit = broadcast_like(cut_logits[sweep], zero)
            for site in range(spin_count):
                scaled_fields[site] = gains[sweep] * base_fields[site]
            for link in range(len(weights)):
                weights[link] = gains[sweep] * increments[link]
            for site in range(np.uint64(spin_count)):
                start = site * ring_length
                # Forward pass: cut the ring and sum each segment's log-odds of being −1. A cut at `step` lies just
                # before that slice, and `up_masks[step]` is the new spin of the segment that ends there.
                segment, first_segment, uncut = zero, zero, ~np.uint64(0)
                previous = worldlines[start + ring_length - np.uint64(1)]
                for step in range(ring_length):
                    field = broadcast_like(scaled_fields[site], zero)
                    for link in range(offsets[site], offsets[site + np.uint64(1)]):
                        neighbour_mask = worldlines[neighbours[link] + step]
                        field = _select_lanes(neighbour_mask, field + broadcast_like(weights[link], zero), field)
                    counter, bits = generate_bits(counter)
                    cut_noise = load_lanes_like(table, bits % np.uint64(STRATUM_COUNT), zero)
                    spin_noise = load_lanes_like(table, (bits >> np.uint64(32)) % np.uint64(STRATUM_COUNT), zero)
                    cut = (worldlines[start + step] ^ previous) | compare_less(cut_noise, cut_logit)
                    cuts[step], first_cuts[step], up_masks[step] = cut, cut & uncut, compare_less(segment, spin_noise)
                    first_segment = _select_lanes(first_cuts[step], segment, first_segment)
                    segment = _select_lanes(cut, field, segment + field)
                    previous, uncut = worldlines[start + step], uncut & ~cut
                # The slices before the first cut and those after the last are one segment. Write in reverse order.
                counter, bits = generate_bits(counter)
                spin_noise = load_lanes_like(table, bits % np.uint64(STRATUM_COUNT), zero)
                spin = wrapped_spin = compare_less(segment + first_segment, spin_noise)
                for step in range(slice_count - 1, -1, -1):
                    worldlines[start + np.uint64(step)] = spin
                    spin = _select_bits(cuts[step], _select_bits(first_cuts[step], wrapped_spin, up_masks[step]), spin)
                update_count += slice_count
                if update_count >= UPDATES_PER_TAIL:
                    counter, update_count = draw_tails(table, table_indices, counter), 0
        for site in range(spin_count):
            for lane in range(min(LANES, read_count - first)):
                is_up = (worldlines[site * slice_count] >> np.uint64(lane)) & np.uint64(1)
                spins[site, first + lane] = 1 if is_up else -1
