"""A remote solver as a training sampler: each draw becomes numbered requests within the solver's limits."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from replication.boltzmann.recording import DeviceSpan
from replication.hardware.journal import AnsweredProblem, Journal, Request
from replication.hardware.placement import Placement
from replication.hardware.solver import TrainingStopped
from replication.sampling.device import Anneal, Chip
from replication.sampling.embedded import ChainLayout, EmbeddedSampler
from replication.sampling.ising import Ising
from replication.sampling.logical import Draw, LogicalSampler
from replication.sampling.settings import EmbeddedSettings

FetchSpins = Callable[[Ising, Sequence[Hashable], int, int], np.ndarray]
"""Callback `(problem, qubits, reads, seed)` that returns int8 spins of shape (qubit, read)."""


class RemoteSampler:
    """The sampler of one network. It replays the journalled `answers`, and then submits on `placement`.

    A network can therefore change its embedding between two iterations. It keeps its logical weights, and repeats
    any shim rounds on the new qubits.

    Parameters
    ----------
    answers : sequence of AnsweredProblem
        The network's usable answers in `journal`.
    submit : callable or None
        Solves a request and journals its answer. If None, the first unanswered request raises TrainingStopped.
    """

    def __init__(
        self,
        network: int,
        settings: EmbeddedSettings,
        placement: Placement,
        journal: Journal | None,
        answers: Sequence[AnsweredProblem],
        submit: Callable[[Request], None] | None = None,
    ) -> None:
        self._network, self._settings, self._placement = network, settings, placement
        self._journal, self._answers, self._submit = journal, answers, submit
        self._problem_count = self._iteration_count = 0
        self._active_placement = answers[0].placement if answers else placement
        self._sampler = self._create_sampler()
        self.spans: list[DeviceSpan] = []

    def draw(self, problem: Ising, reads: int, rng: np.random.Generator) -> Draw:
        is_replay = self._problem_count < len(self._answers)
        placement = self._answers[self._problem_count].placement if is_replay else self._placement
        if placement != self._active_placement:
            self._active_placement = placement
            self._sampler = self._create_sampler()
        draw = self._sampler.draw(problem, reads, rng)
        self._record_span()
        self._iteration_count += 1
        return draw

    def _create_sampler(self) -> LogicalSampler:
        placement = self._active_placement
        device = _RemoteDevice(placement, self._fetch_spins)
        if not placement.chains:
            return device
        return EmbeddedSampler(device, ChainLayout.from_chains(placement.chains, placement.chip.graph), self._settings)

    def _fetch_spins(self, problem: Ising, qubits: Sequence[Hashable], reads: int, seed: int) -> np.ndarray:
        request = Request(self._network, self._problem_count, problem, qubits, reads, seed)
        if request.number >= len(self._answers):
            if self._submit is None:
                raise TrainingStopped
            self._submit(request)
        self._problem_count += 1
        # New answers are read back from the journal too, so a first run and a resumed one share this code path.
        assert self._journal is not None
        return self._journal.load_spins(request)

    def _record_span(self) -> None:
        assert self._journal is not None
        chains = self._active_placement.chains
        device = self._journal.get_device(self._network, self._problem_count - 1)._asdict()
        device["embedding"] = None if chains is None else [list(chain) for chain in chains]
        if not self.spans or any(getattr(self.spans[-1], name) != value for name, value in device.items()):
            self.spans.append(DeviceSpan(network=self._network, first_iteration=self._iteration_count, **device))


@dataclass(frozen=True, eq=False)
class _RemoteDevice:
    """Splits reads over several problems. It is a `Device`, and a `LogicalSampler` if the placement has no chains."""

    placement: Placement
    fetch_spins: FetchSpins

    @property
    def chip(self) -> Chip:
        return self.placement.chip

    def bind_graph(self, qubits: Sequence[Hashable], heads: np.ndarray, tails: np.ndarray) -> Anneal:
        def anneal_problem(problem: Ising, reads: int, rng: np.random.Generator) -> np.ndarray:
            # A seed is drawn for a replayed answer too, so that later gauges and tie-breaks are reproduced.
            sizes = self.placement.split_reads_by_problem(reads)
            return np.hstack([self.fetch_spins(problem, qubits, size, int(rng.integers(2**63))) for size in sizes])

        return anneal_problem

    def draw(self, problem: Ising, reads: int, rng: np.random.Generator) -> Draw:
        anneal_problem = self.bind_graph(range(len(problem.biases)), problem.heads, problem.tails)
        return Draw(anneal_problem(problem, reads, rng))
