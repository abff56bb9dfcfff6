"""Spin glasses for the samplers' benchmarks. A typical local field is about 1 in each."""

from functools import cache
from typing import Any

import dimod
import networkx as nx
import numpy as np
from dwave import graphs

from replication.boltzmann.moments import get_pair_indices
from replication.sampling.backends import build_hardware_graph
from replication.sampling.embedded import ChainLayout
from replication.sampling.embedding import find_clique_embedding
from replication.sampling.ising import Ising
from replication.sampling.settings import GraphSettings

SPARSE_GRAPHS = {
    "Chimera 128": lambda: graphs.chimera_graph(4),
    "Chimera 2,048": lambda: graphs.chimera_graph(16),
    "Pegasus 5,640": lambda: graphs.pegasus_graph(16),
    "Zephyr 1,248": lambda: graphs.zephyr_graph(6),
    "cubic lattice 1,000": lambda: nx.grid_graph((10, 10, 10), periodic=True),
    "random 3-regular 20,000": lambda: nx.random_regular_graph(3, 20_000, seed=0),
}


def make_dense_glass(units: int) -> Ising:
    """Return a Sherrington-Kirkpatrick model with Gaussian biases."""
    rng, (heads, tails) = np.random.default_rng(units), get_pair_indices(units)
    return Ising(rng.normal(0, 0.3, units), heads, tails, rng.normal(0, units**-0.5, len(heads)))


@cache
def make_sparse_glass(name: str, gaussian: bool = True) -> dimod.BQM:
    """Return a model with Gaussian couplings and biases, or with ±J couplings and no biases."""
    graph, rng = nx.convert_node_labels_to_integers(SPARSE_GRAPHS[name]()), np.random.default_rng(0)
    heads, tails = np.array(graph.edges).T
    scale = (len(graph) / (2 * len(heads))) ** 0.5
    couplings = rng.normal(0, scale, len(heads)) if gaussian else rng.choice([-scale, scale], len(heads))
    return Ising(rng.normal(0, 0.3 * gaussian, len(graph)), heads, tails, couplings).to_bqm(range(len(graph)))


def make_embedded_glass(topology: str, units: int) -> tuple[Any, dimod.BQM]:
    """Return a hardware graph and a dense glass embedded in it, as in the election's training."""
    graph = build_hardware_graph(GraphSettings(topology=topology))
    layout = ChainLayout.from_chains(find_clique_embedding(units, graph), graph)
    return graph, layout.embed(make_dense_glass(units), 1.0).to_bqm(layout.qubits)


def make_maxcut(graph: Any, signed: bool) -> dimod.BQM:
    """Return the Ising model of MaxCut with unit weights, or with random weights of ±1, as in the G-set."""
    heads, tails = np.array(nx.convert_node_labels_to_integers(graph).edges).T
    weights = np.random.default_rng(0).choice([-1.0, 1.0], len(heads)) if signed else np.ones(len(heads))
    return Ising(np.zeros(len(graph)), heads, tails, weights).to_bqm(range(len(graph)))


def make_dense_qubo(size: int, is_integer: bool) -> dimod.BQM:
    """Return a QUBO whose coefficients are all uniform integers from -100 to 100, or all standard normal."""
    rng = np.random.default_rng(0)
    matrix = rng.integers(-100, 101, (size, size)) if is_integer else rng.normal(size=(size, size))
    return dimod.BQM(np.triu(matrix).astype(float), "BINARY")
