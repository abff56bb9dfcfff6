"""The embedding and limits with which a plan runs on a remote solver."""

import hashlib
from collections.abc import Hashable
from math import ceil
from typing import Annotated, Any

import networkx as nx
from minorminer.utils import is_valid_embedding
from pydantic import BeforeValidator, PositiveInt

from replication.boltzmann.plan import Plan
from replication.runtime.settings import Settings
from replication.sampling.device import H_RANGE, J_RANGE, Chip
from replication.sampling.embedded import split_reads
from replication.sampling.embedding import find_clique_embedding


def _parse_qubit_label(value: Any) -> Any:
    """Convert JSON arrays back to the tuples of coordinate labels."""
    return tuple(map(_parse_qubit_label, value)) if isinstance(value, list) else value


Qubit = Annotated[Hashable, BeforeValidator(_parse_qubit_label)]


class Placement(Settings):
    """The part of a solver that a plan uses. The journal stores it, so that a resumed run uses the same qubits."""

    solver: str
    """The solver's name when the embedding was made."""
    hardware: bool | None
    chains: tuple[tuple[Qubit, ...], ...] | None = None
    """None for a sampler that accepts the logical problem."""
    couplers: tuple[tuple[Qubit, Qubit], ...] = ()
    h_range: tuple[float, float] = H_RANGE
    j_range: tuple[float, float] = J_RANGE
    max_reads: PositiveInt | None = None
    pilot_iterations: PositiveInt | None = None

    @classmethod
    def from_chip(
        cls, chip: Chip, plan: Plan, solver: str, hardware: bool | None, previous: Placement | None = None
    ) -> Placement:
        """Embed the plan's units. The chains of `previous` are reused if they are still a valid embedding."""
        chains = previous.chains if previous else None
        clique = nx.complete_graph(len(plan.units))
        if not (chains and is_valid_embedding(dict(enumerate(chains)), clique, chip.graph)):
            chains = find_clique_embedding(len(plan.units), chip.graph, plan.protocol.chain_multiple)
        subgraph = chip.graph.subgraph(qubit for chain in chains for qubit in chain)
        return cls(
            solver=solver,
            hardware=hardware,
            chains=chains,
            couplers=tuple(subgraph.edges),
            h_range=chip.h_range,
            j_range=chip.j_range,
            pilot_iterations=previous.pilot_iterations if previous else None,
        )

    @property
    def key(self) -> str:
        """A hash of the content, by which journal rows refer to this placement."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @property
    def qubits(self) -> list[Any]:
        """The qubits in use, in the order of the journal's weights and spins."""
        qubits: list[Any] = [qubit for chain in self.chains or () for qubit in chain]
        return sorted(qubits)

    @property
    def chip(self) -> Chip:
        """The subgraph in use, with the solver's ranges."""
        graph = nx.Graph(self.couplers)
        graph.add_nodes_from(self.qubits)
        return Chip(graph, self.h_range, self.j_range)

    def is_subgraph_of(self, graph: Any) -> bool:
        return all(map(graph.has_node, self.qubits)) and all(graph.has_edge(*coupler) for coupler in self.couplers)

    def split_reads_by_problem(self, reads: int) -> list[int]:
        """Divide `reads` among the fewest problems of at most `max_reads` reads."""
        return split_reads(reads, ceil(reads / self.max_reads) if self.max_reads else 1)
