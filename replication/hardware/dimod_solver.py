"""A remote dimod sampler, named by its import path. dimod's interface has no problem ids and no time estimates."""

from collections.abc import Iterator
from contextlib import contextmanager

import dimod
import numpy as np

from replication.boltzmann.plan import Plan
from replication.hardware.journal import DeviceIdentity, JournalEntry, Request
from replication.hardware.placement import Placement
from replication.hardware.solver import RESUME_ADVICE
from replication.runtime.errors import InputError, ServiceError
from replication.sampling.backends import get_chip
from replication.sampling.dimod_adapter import DimodAdapter, load_sampler
from replication.sampling.settings import DimodSettings


class DimodSolver:
    """The `Solver` of `kind: dimod`."""

    concurrency = 1  # dimod does not guarantee thread safety.

    def __init__(self, settings: DimodSettings) -> None:
        self._settings, self.identity = settings, DeviceIdentity(settings.path)
        with self._translate_errors():
            self._sampler = load_sampler(settings)
        self._needs_embedding = isinstance(self._sampler, dimod.Structured) or settings.embed
        self._chip = get_chip(self._sampler, settings)

    def close(self) -> None:
        self._sampler.close()

    def create_placement(self, plan: Plan, previous: Placement | None = None) -> Placement:
        if previous and previous.is_subgraph_of(self._chip.graph):
            return previous
        if self._needs_embedding:
            return Placement.from_chip(self._chip, plan, self._settings.path, None, previous)
        return Placement(solver=self._settings.path, hardware=None)

    def recover_entry(self, entry: JournalEntry) -> None:
        entry.record_failure("LOST")  # The answer cannot be requested without a problem id.

    def estimate_seconds(self, placement: Placement, reads: int) -> None:
        return None

    def solve_request(self, entry: JournalEntry, request: Request) -> None:
        # The composite stores the sample set, for its timing. It takes the sampler's class name, which errors show.
        tracker = type(type(self._sampler).__name__, (dimod.TrackingComposite,), {})(self._sampler)
        device = DimodAdapter(tracker, dict(self._settings.options), self._chip)
        anneal_problem = device.bind_graph(request.qubits, request.problem.heads, request.problem.tails)
        with self._translate_errors():
            spins = anneal_problem(request.problem, request.reads, np.random.default_rng(request.seed))
        timing = tracker.output.info.get("timing")
        entry.record_answer(spins, timing if isinstance(timing, dict) else {})

    def has_changed(self) -> bool:
        return False

    def is_retired(self, name: str) -> bool:
        return False

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # A third-party client may raise any type for a network failure.
            cause = f"{type(error).__name__}: {error}"
            raise ServiceError(f"sampler {self._settings.path} failed: {cause}. {RESUME_ADVICE}") from None
