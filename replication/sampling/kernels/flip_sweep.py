"""Sweeps of one read at a time, which cache every spin's field and update the neighbours' after a flip.

In a sequential sweep the lanes are 64 consecutive spins. One comparison finds the first of them that flips; its
neighbours' fields are updated, and the comparison is repeated for the spins after it, with the same variates. That is
exactly a sweep in order, at a cost that falls with the flip rate.

Both kernels take gains 2β as float32. An infinite gain flips a spin only if that lowers the energy.
"""

from typing import Any

import numpy as np

from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.cached_fields import (
    FieldCache,
    build_field_cache,
    load_read,
    update_far_fields,
    update_near_fields,
)
from replication.sampling.kernels.lanes import (
    KERNEL_OPTIONS,
    LANES,
    broadcast_scalar,
    compare_less,
    convert_lanes,
    count_set_bits,
    count_trailing_zeros,
    floor_to_integers,
    load_lanes,
    store_lanes,
)
from replication.sampling.kernels.variates import MAX_VARIATE, draw_indices, draw_variates, generate_bits, skip_bits

_MIN_FLIPS_FOR_SCAN = 5  # in a block; a scalar scan is then faster than a vector comparison after each flip
_MAX_FINITE_GAIN = 1e18  # its product with an int64 field is a finite float32
_MIN_GAIN = 1e-36  # a variate divided by it is a finite float32


def run_flip_sweeps(
    heads: np.ndarray,
    tails: np.ndarray,
    biases: np.ndarray,
    couplings: np.ndarray,
    gains: np.ndarray,
    spins: np.ndarray,
    randomize_start: bool,
    metropolis: bool,
    seed: np.uint64,
    randomize_order: bool,
    is_alternating: bool,
) -> None:
    """Sweep `spins`, int8 of shape (spin, read), in place, once for each gain 2β. The weights are integers.

    `gains` are all finite or all infinite. With `randomize_order`, each update picks a spin uniformly at random.
    `is_alternating` (see `cached_fields`) requires an even number of sequential Metropolis sweeps.
    """
    if len(gains) and gains[0] < np.inf:
        gains = np.minimum(gains, _MAX_FINITE_GAIN)
    cache, variates = build_field_cache(heads, tails, biases, couplings, is_alternating), np.zeros(LANES, np.float32)
    gains = gains.astype(np.float32)
    if randomize_order:
        buffers = variates, np.empty(LANES, biases.dtype), np.empty(LANES, np.uint32), np.empty(len(biases), np.int8)
        _sweep_at_random(cache, gains, buffers, spins, randomize_start, metropolis, seed)
    else:
        _sweep_in_order(cache, gains, variates, spins, randomize_start, metropolis, seed)


@kernel(**KERNEL_OPTIONS)
def _sweep_in_order(
    cache: FieldCache,
    gains: np.ndarray,
    variates: np.ndarray,
    spins: np.ndarray,
    randomize_start: bool,
    metropolis: bool,
    counter: np.uint64,
) -> None:
    spin_count, read_count = spins.shape
    last_heating = 0
    for sweep in range(1, len(gains)):
        if gains[sweep] < gains[sweep - 1]:
            last_heating = sweep
    for read in range(read_count):
        counter = load_read(cache, spins, read, randomize_start, counter)
        for sweep in range(len(gains)):
            gain, is_frozen = gains[sweep], not len(cache.alternating_biases)
            for site in range(len(cache.alternating_biases)):
                cache.fields[site] += (1 if sweep % 2 else -1) * cache.alternating_biases[site]
            for first in range(0, spin_count, LANES):
                counter, key = generate_bits(counter)  # drawn even if unused, so chains with one seed share their noise
                pending = ~np.uint64(0) >> np.uint64(max(first + LANES - spin_count, 0))
                slope = np.float32(-MAX_VARIATE if gain == np.inf else -gain)
                candidates = compare_less(_compute_costs(cache, first, slope), broadcast_scalar(MAX_VARIATE)) & pending
                if candidates:
                    is_frozen = False
                    _sweep_block(cache, first, pending, candidates, slope, variates, key, metropolis, gain == np.inf)
            if is_frozen and sweep >= last_heating:  # no spin could flip in this sweep, so none can in a later one
                counter = skip_bits(counter, (len(gains) - 1 - sweep) * (len(cache.state) // LANES))
                break
        for site in range(spin_count):
            spins[site, read] = np.int32(cache.state[site])


@subroutine(forceinline=True)
def _compute_costs(cache: FieldCache, first: int, slope: np.float32) -> Any:
    """Return β ΔE for the flip of each of the 64 spins from `first`, where `slope` is -2β."""
    fields = convert_lanes(load_lanes(cache.fields, first), cache.state)
    return broadcast_scalar(slope) * load_lanes(cache.state, first) * fields


@subroutine(forceinline=True)
def _get_thresholds(cache: FieldCache, first: int, variates: np.ndarray, metropolis: bool) -> Any:
    """The logistic distribution is symmetric. Its sign makes the heat-bath rule's new spin independent of the old."""
    if len(cache.alternating_biases):  # the cost is negated too, so the comparison finds the rejections
        return broadcast_scalar(np.float32(-1)) * load_lanes(variates, 0)
    return load_lanes(variates, 0) if metropolis else load_lanes(variates, 0) * load_lanes(cache.state, first)


@subroutine(inline="always")
def _sweep_block(
    cache: FieldCache,
    first: int,
    pending: np.uint64,
    candidates: np.uint64,
    slope: np.float32,
    variates: np.ndarray,
    key: np.uint64,
    metropolis: bool,
    is_greedy: bool,
) -> None:
    """Update the spins of the mask `pending` in the block from `first`. Only `candidates` can be the first to flip."""
    one, undrawn = np.uint64(1), pending
    if not is_greedy:  # otherwise the variates stay 0
        undrawn &= ~draw_variates(variates, key, metropolis, candidates)
    flips = compare_less(_compute_costs(cache, first, slope), _get_thresholds(cache, first, variates, metropolis))
    flips &= candidates
    if not flips:
        return
    if not is_greedy:
        draw_variates(variates, key, metropolis, undrawn)
    thresholds = _get_thresholds(cache, first, variates, metropolis)
    if len(cache.offsets) and count_set_bits(flips) >= _MIN_FLIPS_FOR_SCAN:
        store_lanes(variates, 0, thresholds)
        _scan_block(cache, first, count_trailing_zeros(flips), count_set_bits(pending), slope, variates)
        return
    was_up, flipped = compare_less(broadcast_scalar(np.float32(0)), load_lanes(cache.state, first)), np.uint64(0)
    slopes = broadcast_scalar(slope) * load_lanes(cache.state, first)
    while flips:
        lane = count_trailing_zeros(flips)
        site, spin = first + int(np.int64(lane)), 1 - 2 * int(np.int64(was_up >> lane & one))
        cache.state[np.uint64(site)] = spin
        update_near_fields(cache, site, spin)
        flipped |= one << lane
        pending &= ~one << lane
        flips = compare_less(slopes * convert_lanes(load_lanes(cache.fields, first), cache.state), thresholds) & pending
    update_far_fields(cache, first, flipped & ~was_up, flipped & was_up)


@subroutine(inline="always")
def _scan_block(
    cache: FieldCache,
    first: int,
    first_lane: np.uint64,
    stop_lane: np.uint64,
    slope: np.float32,
    thresholds: np.ndarray,
) -> None:
    """Update the spins of a sparse problem's block one by one."""
    for lane in range(first_lane, stop_lane):
        site = np.uint64(first) + lane
        if slope * cache.state[site] * np.float32(cache.fields[site]) < thresholds[lane]:
            cache.state[site] = -cache.state[site]
            update_near_fields(cache, np.int64(site), np.int64(cache.state[site]))


@kernel(**KERNEL_OPTIONS)
def _sweep_at_random(
    cache: FieldCache,
    gains: np.ndarray,
    buffers: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    spins: np.ndarray,
    randomize_start: bool,
    metropolis: bool,
    counter: np.uint64,
) -> None:
    """Indices and integer thresholds are drawn ahead, which shortens the recovery from a mispredicted flip."""
    spin_count, read_count = spins.shape
    fields, (variates, thresholds, indices, signs), zero = cache.fields, buffers, np.uint64(0)
    for read in range(read_count):
        counter = load_read(cache, spins, read, randomize_start, counter)
        for site in range(spin_count):
            signs[site] = np.int32(cache.state[site])
        for gain in gains:
            scale = broadcast_scalar(np.float32(-1) / max(gain, np.float32(_MIN_GAIN)))
            for first in range(0, spin_count, LANES):
                update_count = min(LANES, spin_count - first)
                counter, key = generate_bits(counter)
                counter, index_key = generate_bits(counter)
                draw_variates(variates, key, metropolis, ~zero >> np.uint64(LANES - update_count))
                store_lanes(thresholds, 0, floor_to_integers(scale * load_lanes(variates, 0), fields[0]))
                store_lanes(indices, 0, draw_indices(index_key, spin_count))
                for lane in range(update_count):
                    index = np.uint64(indices[lane])
                    if signs[index] * fields[index] > thresholds[lane]:
                        site, spin = int(np.int64(index)), -int(signs[index])
                        signs[index], mask = spin, np.uint64(1) << index % np.uint64(LANES)
                        update_near_fields(cache, site, spin)
                        up_mask = mask if spin > 0 else zero
                        update_far_fields(cache, site & -LANES, up_mask, mask ^ up_mask)
        for site in range(spin_count):
            spins[site, read] = signs[site]
