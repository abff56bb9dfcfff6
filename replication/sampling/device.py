"""The interface of an annealing device, and its classical emulator."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from replication.runtime.errors import InputError
from replication.sampling.arguments import validate_betas
from replication.sampling.ising import Ising, sample_heat_bath
from replication.sampling.kernels.path_integral import choose_slice_count, sample_path_integral

H_RANGE, J_RANGE = (-2.0, 2.0), (-1.0, 1.0)
"""The D-Wave 2X's limits on biases and couplings."""

type Anneal = Callable[[Ising, int, np.random.Generator], np.ndarray]
"""`(problem, read_count, rng)` to int8 spins of shape (qubit, read)."""


@dataclass(frozen=True, eq=False)
class Chip:
    """A networkx graph of working qubits and couplers, with the programmable ranges of their weights."""

    graph: Any
    h_range: tuple[float, float] = H_RANGE
    j_range: tuple[float, float] = J_RANGE

    def compute_range_ratio(self, problem: Ising) -> float:
        """Return the largest ratio of a weight to its limit."""
        return max(
            max(values.min(initial=0.0) / low, values.max(initial=0.0) / high)
            for values, (low, high) in ((problem.biases, self.h_range), (problem.couplings, self.j_range))
        )

    def scale_to_range(self, problem: Ising) -> Ising:
        """Divide all weights by the range ratio, as a QPU's `auto_scale` does."""
        ratio = self.compute_range_ratio(problem) or 1.0
        return problem.with_weights(problem.biases / ratio, problem.couplings / ratio)

    def clip_to_range(self, problem: Ising) -> Ising:
        """Clip each weight to its range."""
        return problem.with_weights(problem.biases.clip(*self.h_range), problem.couplings.clip(*self.j_range))


class Device(Protocol):
    """An annealer of physical problems."""

    @property
    def chip(self) -> Chip: ...

    def bind_graph(self, qubits: Sequence[Hashable], heads: np.ndarray, tails: np.ndarray) -> Anneal:
        """Return a function that anneals problems whose spin i is `qubits[i]` and whose edges are the given ones."""


@dataclass(frozen=True)
class Noise:
    """Standard deviations of a device's Gaussian control errors, in units of h and J.

    Attributes
    ----------
    bias_offset, coupler_offset
        Static errors, the same in every problem. Gauges average both out, and shimming cancels those of the biases.
    bias_jitter, coupler_jitter
        Errors that are redrawn for each problem and shared by its reads.
    seed
        Determines the static errors, so it identifies a physical chip.
    """

    bias_offset: float = 0.0
    coupler_offset: float = 0.0
    bias_jitter: float = 0.0
    coupler_jitter: float = 0.0
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Emulator:
    """A device that anneals its qubits from a random state, with one sweep at each of `betas`.

    Attributes
    ----------
    betas : (sweep,) float
    transverse : (sweep,) float, optional
        β times the transverse field Γ. With it the sweeps are path-integral sweeps, and otherwise heat-bath sweeps.
    """

    chip: Chip
    betas: np.ndarray
    noise: Noise = Noise()
    transverse: Sequence[float] | np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.transverse is None:
            return
        value_count = len(validate_betas("transverse_schedule", self.transverse))
        if value_count != len(self.betas):
            raise InputError(
                f"`transverse_schedule`: expected {len(self.betas)} values, one a sweep, got {value_count}"
            )

    @property
    def dynamics(self) -> str:
        """The kind of sweep: "thermal" or "path integral"."""
        return "thermal" if self.transverse is None else "path integral"

    def bind_graph(self, qubits: Sequence[Hashable], heads: np.ndarray, tails: np.ndarray) -> Anneal:
        """See `Device.bind_graph`."""
        noise, anneal_without_noise = self.noise, self._make_noiseless_anneal()
        bias_offsets = noise.bias_offset and noise.bias_offset * np.array([self._static_errors[q] for q in qubits])
        coupler_offsets = noise.coupler_offset and noise.coupler_offset * np.array(
            [self._static_errors[frozenset((qubits[i], qubits[j]))] for i, j in zip(heads, tails, strict=True)]
        )

        def run_anneal(problem: Ising, read_count: int, rng: np.random.Generator) -> np.ndarray:
            biases = _add_jitter(problem.biases + bias_offsets, noise.bias_jitter, rng)
            couplings = _add_jitter(problem.couplings + coupler_offsets, noise.coupler_jitter, rng)
            return anneal_without_noise(problem.with_weights(biases, couplings), read_count, rng)

        return run_anneal

    def _make_noiseless_anneal(self) -> Anneal:
        if self.transverse is None:
            return lambda problem, read_count, rng: sample_heat_bath(problem, self.betas, read_count, rng)
        transverse = np.asarray(self.transverse, float)
        schedule = self.betas, transverse, choose_slice_count(self.betas, transverse)
        return lambda problem, read_count, rng: sample_path_integral(problem, *schedule, read_count, rng)

    @cached_property
    def _static_errors(self) -> dict[Hashable, float]:
        """A standard normal variate for each qubit and each coupler."""
        keys = [*self.chip.graph.nodes, *map(frozenset, self.chip.graph.edges)]
        return dict(zip(keys, np.random.default_rng(self.noise.seed).normal(size=len(keys)), strict=True))


def _add_jitter(values: np.ndarray, deviation: float, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(values, deviation) if deviation else values
