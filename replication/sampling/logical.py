"""The sampler interface of training, and the Gibbs sampler of unembedded problems."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from replication.sampling.ising import Ising, sample_heat_bath


@dataclass(frozen=True, eq=False)
class Draw:
    """The reads of one logical problem.

    Attributes
    ----------
    spins : (unit, read) int8
        ±1.
    broken
        The fraction of chains whose qubits disagreed.
    clipped
        The fraction of physical biases and couplings that were clipped to the device's range.
    """

    spins: np.ndarray
    broken: float = 0.0
    clipped: float = 0.0


class LogicalSampler(Protocol):
    """A sampler of problems whose spins are a Boltzmann machine's units."""

    def draw(self, problem: Ising, read_count: int, rng: np.random.Generator, /) -> Draw:
        """Return `read_count` reads of `problem`."""


@dataclass
class Gibbs:
    """`sweeps` heat-bath sweeps at β = 1, from random states or, if `persistent`, from the previous draw."""

    sweeps: int
    persistent: bool = False
    _previous_spins: np.ndarray | None = None

    def draw(self, problem: Ising, read_count: int, rng: np.random.Generator) -> Draw:
        """See `LogicalSampler.draw`."""
        start = self._previous_spins
        if start is not None and start.shape != (len(problem.biases), read_count):
            start = None
        spins = sample_heat_bath(problem, np.ones(self.sweeps), read_count, rng, start)
        self._previous_spins = spins if self.persistent else None
        return Draw(spins)
