"""Chains of physical qubits that together act as a fully connected graph."""

from collections.abc import Hashable
from functools import lru_cache
from itertools import combinations
from typing import Any

import minorminer
import networkx as nx
from minorminer import busclique

from replication.runtime.errors import InputError

Chains = tuple[tuple[Hashable, ...], ...]

_MAX_HEURISTIC_SIZE = 12  # above it the heuristic is slow, and its chains are barely shorter than busclique's
_MIN_BUSCLIQUE_SIZE = 9  # busclique allocates without bound for some smaller cliques, where the heuristic is better
_ATTEMPT_COUNT = 8


def find_clique_embedding(size: int, graph: Any, multiple: int = 1) -> Chains:
    """Find an embedding of `size` fully connected units in the networkx `graph`, with few qubits.

    A `multiple` of 2 or 3 gives the original paper's 2x or 3x chains: it embeds that many times the units, then merges
    the chains in pairs or triples.

    Returns
    -------
    Chains
        The sorted qubits of each unit.

    Raises
    ------
    InputError
        If no embedding is found.
    """
    chains = _find_smallest_embedding(size * multiple, graph)
    merged = (chains[unit * multiple : (unit + 1) * multiple] for unit in range(size))
    return tuple(tuple(sorted(qubit for chain in group for qubit in chain)) for group in merged)


@lru_cache(64)
def _find_smallest_embedding(size: int, graph: Any) -> list[Any]:
    if size == 1:
        return [[min(graph)]]
    embeddings = [chains for chains in _find_candidates(size, graph) if chains]
    if not embeddings:
        advice = "use fewer units, fewer missing qubits, or a larger graph such as pegasus or zephyr"
        if not _is_dwave_lattice(graph):
            advice += ". If this is a D-Wave graph, let the sampler's `to_networkx_graph` return it with its `family`"
        raise InputError(
            f"no embedding of {size} fully connected units was found on these {len(graph):,} qubits; {advice}"
        )
    best = min(embeddings, key=lambda chains: sum(map(len, chains.values())))
    return [best[unit] for unit in range(size)]


def _find_candidates(size: int, graph: Any) -> list[dict[int, Any]]:
    """Run each method that suits this size and graph. A failed attempt gives an empty embedding."""
    if size < _MIN_BUSCLIQUE_SIZE or not _is_dwave_lattice(graph):
        return _run_minorminer(size, graph)
    embedding = _run_busclique(size, graph)
    if size <= _MAX_HEURISTIC_SIZE:
        return [embedding, *_run_minorminer(size, graph)]
    if embedding:
        return [embedding]
    # busclique fills a triangle of unit cells, and a tree through the other cells can be adjacent to all its chains.
    partial_embedding = _run_busclique(size - 1, graph)
    return _add_tree_chain(partial_embedding, graph) if partial_embedding else []


def _is_dwave_lattice(graph: Any) -> bool:
    """Return whether the graph's `family` attribute names a topology that busclique supports."""
    return graph.graph.get("family") in ("chimera", "pegasus", "zephyr")


def _run_busclique(size: int, graph: Any) -> dict[int, Any]:
    return busclique.find_clique_embedding(size, graph, seed=0, use_cache=False)


def _run_minorminer(size: int, graph: Any) -> list[dict[int, Any]]:
    clique = list(combinations(range(size), 2))
    if len(clique) > graph.number_of_edges():
        return []
    seeds = range(
        _ATTEMPT_COUNT if size <= _MAX_HEURISTIC_SIZE else 1
    )  # each call already restarts until one try succeeds
    return [minorminer.find_embedding(clique, graph.edges, random_seed=seed) for seed in seeds]


def _add_tree_chain(chains: dict[int, Any], graph: Any) -> list[dict[int, Any]]:
    """Return embeddings with one more chain, grown from a free qubit by shortest paths to the non-adjacent chains."""
    unit_of = {qubit: unit for unit, chain in chains.items() for qubit in chain}
    free_graph = graph.subgraph(qubit for qubit in graph if qubit not in unit_of).copy()
    free_graph = free_graph.subgraph(max(nx.connected_components(free_graph), key=len, default=())).copy()
    adjacent_units = {
        qubit: {unit_of[other] for other in graph[qubit] if other in unit_of} for qubit in sorted(free_graph)
    }
    if set().union(*adjacent_units.values()) != set(chains):
        return []
    roots, embeddings = [qubit for qubit in adjacent_units if adjacent_units[qubit]], []
    for root in roots[:: -(-len(roots) // _ATTEMPT_COUNT)]:
        tree, missing = [root], set(chains) - adjacent_units[root]
        while missing:
            layers = []
            for layer in nx.bfs_layers(free_graph, tree):
                layers.append(set(layer))
                if targets := [qubit for qubit in layer if adjacent_units[qubit] & missing]:
                    break
            path = [min(targets)]
            for layer in layers[-2:0:-1]:
                path.append(min(layer.intersection(free_graph[path[-1]])))
            tree, missing = tree + path, missing - adjacent_units[path[0]]
        embeddings.append(chains | {len(chains): tree})
    return embeddings
