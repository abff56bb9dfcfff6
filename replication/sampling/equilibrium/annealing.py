"""Annealed importance sampling (Neal, 2001): anneal reads from independent spins to a problem, and weight each.

The energy at λ is (1 - λ) R(s) + λ E(s), where R(s) = Σ reference[i] s[i] is sampled exactly at λ = 0. The mean of
W f(s) over reads with weights W is Σ exp(-E(s)) f(s), for any f and any schedule. A longer schedule only reduces the
variance of the weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from replication.sampling.equilibrium.chains import estimate_sweep_nanoseconds
from replication.sampling.equilibrium.monitor import iterate_chunks
from replication.sampling.ising import Ising
from replication.sampling.kernels.dispatch import MIN_BATCH_READS
from replication.sampling.kernels.importance import run_importance_sweeps

_STRONG_COUPLING = 0.5
"""The coupling from which a joint flip of two spins is much likelier than two single flips."""
_MAX_FLOAT32_FIELD = 2000
"""The largest field that single precision resolves to 1e-4."""
_RELAXATION_SWEEPS = 20


@dataclass(frozen=True, eq=False)
class FlipGroups:
    """Sets of spins that get joint flips. Group g is `members[offsets[g] : offsets[g + 1]]`."""

    offsets: np.ndarray
    members: np.ndarray
    per_sweep: int
    """The number of groups that are tried after each sweep, in rotation."""

    @classmethod
    def from_sets(cls, sets: list[list[int]], per_sweep: int) -> FlipGroups:
        members = np.array([site for group in sets for site in group], np.int64)
        return cls(np.cumsum([0, *map(len, sets)], dtype=np.int64), members, min(per_sweep, len(sets)))


@dataclass(frozen=True, eq=False)
class AnnealingPath:
    reference: np.ndarray
    """The biases of R, of shape (spins,)."""
    schedule: np.ndarray
    """λ for each sweep, from 0 to 1."""
    groups: FlipGroups


@dataclass(frozen=True, eq=False)
class WeightedReads:
    spins: np.ndarray
    """int8, of shape (spins, reads)."""
    log_weights: np.ndarray
    deviations: np.ndarray
    """For each sweep, the standard deviation of E - R over the reads."""


def find_flip_groups(problem: Ising, rng: np.random.Generator, max_size: float = np.inf) -> FlipGroups:
    """Return strongly coupled pairs and clusters, such as copies, ordered blocks and members of one-hot sets."""
    is_strong = np.abs(problem.couplings) >= _STRONG_COUPLING
    pairs = np.column_stack((problem.heads[is_strong], problem.tails[is_strong])).tolist()
    clusters = [cluster for cluster in _find_linkage_clusters(problem) if len(cluster) <= max_size]
    pairs_per_sweep = len(problem.biases) // 2 + 1
    sets = pairs + clusters * max(len(pairs) // pairs_per_sweep, 1)  # Each cluster occurs about once per sweep.
    return FlipGroups.from_sets([sets[index] for index in rng.permutation(len(sets))], pairs_per_sweep + len(clusters))


def anneal_reads(
    problem: Ising, path: AnnealingPath, read_count: int, rng: np.random.Generator, start: np.ndarray | None = None
) -> WeightedReads:
    """Anneal along `path`. With a `start`, of shape (spins, reads), the weights are not valid."""
    dtype = np.float32 if problem.compute_max_field() <= _MAX_FLOAT32_FIELD else np.float64
    links, groups = get_links(problem, dtype), (path.groups.offsets, path.groups.members, path.groups.per_sweep)
    block_count = -(-read_count // MIN_BATCH_READS)
    spins = np.zeros((len(problem.biases), block_count * MIN_BATCH_READS), np.int8)
    if start is not None:
        spins[:, :read_count] = start
    work, squared_deviations = np.empty(spins.shape[1]), np.zeros(len(path.schedule))
    for blocks in iterate_chunks(block_count, 4 * len(path.schedule) * estimate_sweep_nanoseconds(problem)):
        reads, seed = (
            slice(blocks.start * MIN_BATCH_READS, blocks.stop * MIN_BATCH_READS),
            np.uint64(rng.bit_generator.random_raw()),
        )
        chunk = np.ascontiguousarray(spins[:, reads])
        work[reads], squares = run_importance_sweeps(
            links, problem.biases, path.reference, path.schedule, groups, chunk, seed
        )
        spins[:, reads], squared_deviations = chunk, squared_deviations + squares
    log_weights = np.logaddexp(path.reference, -path.reference).sum() - work[:read_count]
    return WeightedReads(spins[:, :read_count], log_weights, np.sqrt(squared_deviations / len(work)))


def relax_states(problem: Ising, groups: FlipGroups, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the spins after `_RELAXATION_SWEEPS` sweeps at λ = 1."""
    path = AnnealingPath(np.zeros(len(start)), np.ones(_RELAXATION_SWEEPS), groups)
    return anneal_reads(problem, path, start.shape[1], rng, start).spins


def get_links(problem: Ising, dtype: type) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the adjacency's offsets and neighbours, and each link's coupling."""
    adjacency = problem.adjacency
    return adjacency.offsets, adjacency.neighbours, problem.couplings.astype(dtype)[adjacency.edge_indices]


def _find_linkage_clusters(problem: Ising) -> list[list[int]]:
    """Return the single-linkage clusters of 3 or more spins whose linkage is at least twice that to other spins."""
    spin_count = len(problem.biases)
    graph = coo_array((-np.abs(problem.couplings), (problem.heads, problem.tails)), shape=(spin_count, spin_count))
    tree = minimum_spanning_tree(graph.tocsr()).tocoo()
    components, linkages, clusters = DisjointSet(range(spin_count)), np.zeros(spin_count), []
    for edge in np.argsort(tree.data, kind="stable"):
        endpoints, strength = (int(tree.row[edge]), int(tree.col[edge])), -tree.data[edge]
        for site in endpoints:
            if linkages[components[site]] >= 2 * strength and components.subset_size(site) > 2:
                clusters.append(sorted(components.subset(site)))
        components.merge(*endpoints)
        linkages[components[endpoints[0]]] = strength
    return clusters + [sorted(component) for component in components.subsets() if len(component) > 2]
