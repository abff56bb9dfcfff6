"""The kernels of annealed importance sampling and of the mean-field mode search."""

from typing import Any

import numpy as np

from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.lanes import (
    KERNEL_OPTIONS,
    LANES,
    add_product,
    allocate_aligned,
    broadcast_scalar,
    load_lanes,
    select_spins,
    store_lanes,
)
from replication.sampling.kernels.variates import (
    BLOCKS_PER_TABLE,
    STRATUM_COUNT,
    TABLE_LENGTH,
    UPDATES_PER_TAIL,
    draw_table,
    draw_tails,
    generate_bits,
)


def run_importance_sweeps(
    links: tuple[np.ndarray, np.ndarray, np.ndarray],
    biases: np.ndarray,
    reference: np.ndarray,
    schedule: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray, int],
    spins: np.ndarray,
    seed: np.uint64,
) -> tuple[np.ndarray, np.ndarray]:
    """Sweep `spins` in place once at each λ of `schedule`, under the energy (1 - λ) R + λ E.

    Parameters
    ----------
    links : tuple
        The adjacency's offsets and neighbours, and each link's coupling in the floating-point type of the sweep.
    biases, reference : ndarray of shape (spins,)
        The biases of E and of R. R has no couplings.
    schedule : ndarray of shape (sweeps,)
    groups : tuple
        The offsets and members of the sets that get joint flips, and how many are tried after each sweep.
    spins : ndarray of shape (spins, reads)
        int8, with a multiple of `LANES` reads. The work is valid if all are 0, so that E - R starts at 0.
    seed : uint64

    Returns
    -------
    work : ndarray of shape (reads,)
        Σ Δλ (E - R).
    squared_deviations : ndarray of shape (sweeps,)
        The sum over the reads of the squared deviation of E - R from the mean of their block.
    """
    dtype, spin_count = links[2].dtype, len(biases)
    work, squared_deviations = np.zeros(spins.shape[1]), np.zeros(len(schedule))
    state, saved_state = (allocate_aligned(length * LANES, dtype) for length in (spin_count, spin_count + 1))
    _run_sweeps(
        links,
        (biases - reference).astype(dtype),
        reference.astype(dtype),
        schedule.astype(dtype),
        groups,
        (state, saved_state, np.empty(TABLE_LENGTH, dtype)),
        np.arange(STRATUM_COUNT, dtype=np.uint16),
        np.array([0, 1, 2], dtype),
        seed,
        (spins, work, np.zeros(LANES), squared_deviations),
    )
    return work, squared_deviations


@subroutine(inline="always")
def _compute_field(links: Any, bias: Any, state: np.ndarray, site: int) -> Any:
    offsets, neighbours, weights = links
    field = broadcast_scalar(bias)
    for link in range(offsets[site], offsets[site + 1]):
        field = add_product(field, broadcast_scalar(weights[link]), load_lanes(state, neighbours[link] * LANES))
    return field


@kernel(**KERNEL_OPTIONS)
def _run_sweeps(
    links: Any,
    excess_biases: np.ndarray,
    reference: np.ndarray,
    schedule: np.ndarray,
    groups: Any,
    buffers: Any,
    table_indices: np.ndarray,
    constants: np.ndarray,
    counter: np.uint64,
    outputs: Any,
) -> None:
    group_offsets, members, groups_per_sweep = groups
    state, saved_state, table = buffers
    spins, work, excess_energies, squared_deviations = outputs
    spin_count, group, update_count = len(excess_biases), 0, 0
    zero, one, two = broadcast_scalar(constants[0]), broadcast_scalar(constants[1]), broadcast_scalar(constants[2])
    for first_read in range(0, len(work), LANES):
        if first_read % (LANES * BLOCKS_PER_TABLE) == 0:
            counter = draw_table(table, table_indices, counter)
        for site in range(spin_count):
            for lane in range(LANES):
                state[site * LANES + lane] = spins[site, first_read + lane]
        for lane in range(LANES):
            excess_energies[lane] = 0.0
        for step in range(len(schedule)):
            fraction, energy_change = broadcast_scalar(schedule[step]), zero

            for site in range(spin_count):
                field = _compute_field(links, excess_biases[site], state, site)
                counter, bits = generate_bits(counter)
                noise = load_lanes(table, bits % np.uint64(STRATUM_COUNT))
                spin = select_spins(two, broadcast_scalar(reference[site]) + fraction * field, noise)
                energy_change = energy_change + (spin - load_lanes(state, site * LANES)) * field
                store_lanes(state, site * LANES, spin)

            # A group acts as one spin of value +1. Its members are zeroed to exclude the couplings among them.
            for _ in range(groups_per_sweep):
                group = (group + 1) % (len(group_offsets) - 1)
                field, reference_field = zero, zero
                for member in range(group_offsets[group], group_offsets[group + 1]):
                    store_lanes(saved_state, members[member] * LANES, load_lanes(state, members[member] * LANES))
                    store_lanes(state, members[member] * LANES, zero)
                for member in range(group_offsets[group], group_offsets[group + 1]):
                    site = members[member]
                    spin = load_lanes(saved_state, site * LANES)
                    field = field + spin * _compute_field(links, excess_biases[site], state, site)
                    reference_field = reference_field + spin * broadcast_scalar(reference[site])
                counter, bits = generate_bits(counter)
                noise = load_lanes(table, bits % np.uint64(STRATUM_COUNT))
                sign = select_spins(two, reference_field + fraction * field, noise)
                energy_change = energy_change + (sign - one) * field
                for member in range(group_offsets[group], group_offsets[group + 1]):
                    store_lanes(state, members[member] * LANES, sign * load_lanes(saved_state, members[member] * LANES))

            store_lanes(saved_state, spin_count * LANES, energy_change)
            increment = np.float64(schedule[min(step + 1, len(schedule) - 1)]) - np.float64(schedule[step])
            mean = 0.0
            for lane in range(LANES):
                excess_energies[lane] += saved_state[spin_count * LANES + lane]
                work[first_read + lane] += increment * excess_energies[lane]
                mean += excess_energies[lane] / LANES
            for lane in range(LANES):
                squared_deviations[step] += (excess_energies[lane] - mean) * (excess_energies[lane] - mean)

            update_count += spin_count
            if update_count >= UPDATES_PER_TAIL:
                counter, update_count = draw_tails(table, table_indices, counter), 0
        for site in range(spin_count):
            for lane in range(LANES):
                spins[site, first_read + lane] = np.int32(state[site * LANES + lane])


@kernel(nogil=True, error_model="numpy")
def update_mean_fields(links: Any, biases: np.ndarray, means: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Set m = -tanh(field) for each spin in turn, which lowers the mean-field free energy.

    `means` and `fields` have shape (spins, starts), and are updated in place. Returns each start's largest change.
    """
    offsets, neighbours, weights = links
    spin_count, start_count = means.shape
    max_changes = np.zeros(start_count)
    for site in range(spin_count):
        field = fields[site]
        for start in range(start_count):
            field[start] = biases[site]
        for link in range(offsets[site], offsets[site + 1]):
            weight, neighbour_means = weights[link], means[neighbours[link]]
            for start in range(start_count):
                field[start] += weight * neighbour_means[start]
        for start in range(start_count):
            mean = 2 / (1 + np.exp(2 * field[start])) - 1
            max_changes[start] = max(max_changes[start], abs(mean - means[site, start]))
            means[site, start] = mean
    return max_changes
