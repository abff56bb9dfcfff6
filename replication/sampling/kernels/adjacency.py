"""Adjacency lists in compressed sparse row format."""

from typing import NamedTuple, Self

import numpy as np

from replication.runtime.jit import kernel


class Adjacency(NamedTuple):
    """Spin i has the links `offsets[i]` to `offsets[i + 1]`. Each edge is two links, one from each of its spins."""

    offsets: np.ndarray
    neighbours: np.ndarray
    """For each link, the spin that it leads to."""
    edge_indices: np.ndarray
    """For each link, the index of its edge."""

    @classmethod
    def from_edges(cls, spin_count: int, heads: np.ndarray, tails: np.ndarray) -> Self:
        """Build the lists of the edges `(heads[k], tails[k])`. Each spin's links keep the order of the edges."""
        offsets, links = np.zeros(spin_count + 2, np.uint32), np.empty((2, 2 * len(heads)), np.uint32)
        neighbours, edge_indices = links[0], links[1]
        _sort_links(np.ascontiguousarray(heads), np.ascontiguousarray(tails), offsets, neighbours, edge_indices)
        return cls(offsets[:-1], neighbours, edge_indices)


@kernel(_nrt=False)  # too short to repay releasing the GIL
def _sort_links(
    heads: np.ndarray, tails: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray, edge_indices: np.ndarray
) -> None:
    """Counting sort. `offsets[i + 1]` is the index of spin i's next link, and so finishes as the end of its links."""
    for edge in range(len(heads)):
        offsets[np.uint64(heads[edge] + 2)] += 1
        offsets[np.uint64(tails[edge] + 2)] += 1
    for site in range(2, len(offsets)):
        offsets[site] += offsets[site - 1]
    for edge in range(len(heads)):
        for site, other in ((heads[edge], tails[edge]), (tails[edge], heads[edge])):
            link = offsets[np.uint64(site + 1)]
            neighbours[link], edge_indices[link] = other, edge
            offsets[np.uint64(site + 1)] = link + 1
