"""Sampling of a logical problem on a device: embed it in chains, anneal, and unembed by majority vote.

This is Ocean's `embed_bqm` and `unembed_sampleset` on precomputed arrays, with two differences that training needs:
the chain strength is fixed, and ties are broken uniformly at random.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from replication.runtime.errors import InputError
from replication.sampling.device import Device
from replication.sampling.embedding import Chains
from replication.sampling.ising import Ising
from replication.sampling.kernels.readout import compute_majority_votes
from replication.sampling.logical import Draw
from replication.sampling.settings import EmbeddedSettings


def split_reads(read_count: int, problem_count: int) -> list[int]:
    """Divide reads among problems as evenly as possible, the smaller counts first."""
    return [(read_count + index) // problem_count for index in range(problem_count)]


def split_reads_by_gauge(settings: EmbeddedSettings, read_count: int) -> list[int]:
    """Return the read count of each gauge's problem. The counts sum to `read_count`."""
    return split_reads(read_count, min(max(settings.gauges, 1), read_count))


@dataclass(frozen=True, eq=False)
class ChainLayout:
    """An embedding as arrays.

    Attributes
    ----------
    qubits
        The embedding's qubits, sorted.
    units : (qubit,) int
        The unit whose chain contains each qubit.
    heads, tails : (coupler,) int
        Every coupler between two of the qubits, as indices into `qubits`.
    coupler_counts : (unit, unit) float
        The number of couplers between two different chains.
    """

    qubits: tuple[Hashable, ...]
    units: np.ndarray
    heads: np.ndarray
    tails: np.ndarray
    coupler_counts: np.ndarray

    @classmethod
    def from_chains(cls, chains: Chains, graph: Any) -> Self:
        """Index `chains` and their couplers in the networkx `graph`."""
        unit_of: dict[Any, int] = {qubit: unit for unit, chain in enumerate(chains) for qubit in chain}
        index_of = {qubit: index for index, qubit in enumerate(sorted(unit_of))}
        edges = sorted(sorted((index_of[u], index_of[v])) for u, v in graph.edges(index_of) if v in index_of)
        heads, tails = np.array(edges, np.int64).reshape(-1, 2).T.copy()
        units = np.array([unit_of[qubit] for qubit in index_of])
        counts = np.zeros((len(chains), len(chains)))
        np.add.at(counts, (units[heads], units[tails]), 1)
        return cls(tuple(index_of), units, heads, tails, counts + counts.T)

    def embed(self, problem: Ising, chain_strength: float) -> Ising:
        """Divide each bias among its chain's qubits, and each coupling among the couplers between its two chains."""
        weights = np.zeros_like(self.coupler_counts)
        weights[problem.heads, problem.tails] = problem.couplings / self.coupler_counts[problem.heads, problem.tails]
        weights = weights + weights.T
        np.fill_diagonal(weights, -chain_strength)
        biases = (problem.biases / np.bincount(self.units))[self.units]
        return Ising(biases, self.heads, self.tails, weights[self.units[self.heads], self.units[self.tails]])

    def unembed(self, spins: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """Return the majority spins (unit, read) of `spins` (qubit, read), and the fraction of broken chains."""
        unit_count = len(self.coupler_counts)
        tie_bits = np.unpackbits(np.frombuffer(rng.bytes(unit_count * -(-spins.shape[1] // 8)), np.uint8))
        return compute_majority_votes(spins, self.units, tie_bits.reshape(unit_count, -1))


class EmbeddedSampler:
    """A logical sampler on a device, with optional gauges (spin-reversal transforms) and shimming."""

    def __init__(self, device: Device, layout: ChainLayout, settings: EmbeddedSettings) -> None:
        if not settings.auto_scale and -settings.chain_strength < device.chip.j_range[0]:
            raise InputError(f"chain_strength={settings.chain_strength} is outside j_range={device.chip.j_range}")
        self._chip, self._layout, self._settings = device.chip, layout, settings
        self._anneal = device.bind_graph(layout.qubits, layout.heads, layout.tails)
        self._shim: np.ndarray | None = None

    def draw(self, problem: Ising, read_count: int, rng: np.random.Generator) -> Draw:
        """See `LogicalSampler.draw`. The first call calibrates the shim."""
        requested = self._layout.embed(problem, self._settings.chain_strength)
        if self._settings.auto_scale:
            requested = self._chip.scale_to_range(requested)
        physical = self._chip.clip_to_range(requested)
        excess = np.concatenate((requested.biases - physical.biases, requested.couplings - physical.couplings))
        if self._shim is None:
            self._shim = self._calibrate_shim(physical, read_count, rng)
        if self._settings.gauges:
            counts = split_reads_by_gauge(self._settings, read_count)
            spins = np.hstack([self._anneal_with_gauge(physical, count, self._shim, rng) for count in counts])
        else:
            spins = self._anneal_with_shim(physical, read_count, self._shim, rng)
        return Draw(
            *self._layout.unembed(spins, rng), clipped=float(np.count_nonzero(np.abs(excess) > 1e-12) / len(excess))
        )

    def _anneal_with_gauge(
        self, problem: Ising, read_count: int, shim: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Apply a random spin-reversal transform, anneal, and undo the transform on the reads."""
        signs = rng.choice(np.array([-1, 1], np.int8), len(problem.biases))
        couplings = problem.couplings * signs[problem.heads] * signs[problem.tails]
        transformed = problem.with_weights(problem.biases * signs, couplings)
        return signs[:, None] * self._anneal_with_shim(transformed, read_count, shim, rng)

    def _anneal_with_shim(
        self, problem: Ising, read_count: int, shim: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        shimmed = problem.with_weights(problem.biases + shim, problem.couplings)
        return self._anneal(self._chip.clip_to_range(shimmed), read_count, rng)

    def _calibrate_shim(self, problem: Ising, read_count: int, rng: np.random.Generator) -> np.ndarray:
        """Find biases that cancel each qubit's magnetisation at zero weights, by stochastic approximation."""
        zero_problem = problem.with_weights(np.zeros_like(problem.biases), np.zeros_like(problem.couplings))
        shim = np.zeros_like(problem.biases)
        for round_index in range(self._settings.shim_rounds):
            magnetisations = self._anneal_with_shim(zero_problem, read_count, shim, rng).mean(axis=1)
            shim += self._settings.shim_step / (1 + round_index / 4) * magnetisations
        return shim
