"""The kernel of Swendsen-Wang cluster updates on a ferromagnet."""

import numpy as np

from replication.runtime.jit import kernel, subroutine
from replication.sampling.kernels.variates import generate_bits


@kernel(nogil=True, error_model="numpy")
def run_cluster_sweeps(
    heads: np.ndarray,
    tails: np.ndarray,
    thresholds: np.ndarray,
    biases: np.ndarray,
    states: np.ndarray,
    sweep_count: int,
    counter: np.uint64,
) -> None:
    """Update `states`, int8 of shape (chains, spins), in place.

    An edge between equal spins becomes a bond with probability thresholds[edge] / 2³². Each cluster of bonded spins
    then takes a new value by the heat-bath rule for the sum of its biases.
    """
    spin_count = len(biases)
    bonds, parents, fields = np.empty(len(heads) + 1, np.uint32), np.empty(spin_count, np.uint32), np.zeros(spin_count)
    has_biases = False
    for site in range(spin_count):
        has_biases |= biases[site] != 0

    for chain in range(len(states)):
        spins = states[chain]
        for _ in range(sweep_count):
            bond_count = np.uint64(0)
            for edge in range(len(heads)):  # Branch-free, since the outcome is unpredictable.
                counter, bits = generate_bits(counter)
                is_bond = (spins[heads[edge]] == spins[tails[edge]]) & (bits >> np.uint64(32) < thresholds[edge])
                bonds[bond_count] = edge
                bond_count += np.uint64(is_bond)
            for site in range(spin_count):
                parents[site] = site
            for bond in range(bond_count):
                _merge_clusters(parents, heads[bonds[bond]], tails[bonds[bond]])

            # A parent precedes its children, so one pass sums the biases upwards and one passes the values down.
            if has_biases:
                for site in range(spin_count):
                    fields[site] = biases[site]
                for site in range(spin_count - 1, -1, -1):
                    if parents[site] != site:
                        fields[parents[site]] += fields[site]
            for site in range(spin_count):
                counter, bits = generate_bits(counter)
                probability = 0.5
                if has_biases and parents[site] == site:
                    probability = 1 / (1 + np.exp(2 * fields[site]))
                spins[site] = 2 * (np.int64(bits >> np.uint64(11)) * 2.0**-53 < probability) - 1
                spins[site] = spins[parents[site]]


@subroutine(inline="always")
def _merge_clusters(parents: np.ndarray, first: np.uint32, second: np.uint32) -> None:
    """Rem's union-find algorithm with splicing, which keeps every parent's index at or below its child's."""
    while parents[first] != parents[second]:
        if parents[first] < parents[second]:
            first, second = second, first
        parent = parents[first]
        parents[first] = parents[second]
        if parent == first:
            break
        first = parent
