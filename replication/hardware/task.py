"""The collection of one plan: its journal, its placement on a solver, and its remaining problems."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from replication.boltzmann.cache import load_matching_recording
from replication.boltzmann.plan import Plan
from replication.boltzmann.recording import Recording
from replication.hardware.budget import count_problems, select_usable_answers
from replication.hardware.credentials import reject_credentials
from replication.hardware.journal import AnsweredProblem, Journal
from replication.hardware.pilot import UNTIMED_PROBLEM_SECONDS, choose_pilot_iterations, derive_steps
from replication.hardware.placement import Placement
from replication.hardware.solver import Solver
from replication.hardware.store import JournalStore, has_same_problems, require_checkout
from replication.runtime.errors import InputError
from replication.sampling.settings import DimodSettings, QpuSettings

RemoteSettings = QpuSettings | DimodSettings
Connect = Callable[[RemoteSettings, str | None, Journal | None], Solver]
"""Callback `(settings, solver_name, resumed_journal)`."""


def get_remote_settings(name: str, plan: Plan) -> RemoteSettings:
    """Return the plan's sampler settings, or raise InputError if they cannot be collected."""
    settings = plan.protocol.sampler
    if not (isinstance(settings, RemoteSettings) and settings.remote):
        raise InputError(f"{name} uses a local sampler, so there is nothing to collect; run `dvc repro`")
    reject_credentials(settings.model_dump())
    if settings.options.get("fast_anneal"):
        raise InputError("options: fast_anneal requires every bias h to be 0, and training sets biases; remove it")
    return settings


class CollectionTask:
    """One plan to collect. If `pilot_seconds` is set, only its pilot is collected, within that QPU time.

    The solver is contacted lazily, so a finished journal needs none.
    """

    def __init__(
        self,
        name: str,
        plan: Plan,
        store: JournalStore,
        collected_directory: Path,
        pilot_seconds: float | None,
        connect: Connect,
    ) -> None:
        self.name, self.settings, self._full_plan = name, get_remote_settings(name, plan), plan
        self._store, self._pilot_seconds, self._connect = store, pilot_seconds, connect
        self.is_pilot = pilot_seconds is not None
        self._kind = "pilot" if self.is_pilot else "run"
        self._pilot_path = collected_directory / "pilots" / f"{name}.npz"
        self.path = self._pilot_path if self.is_pilot else collected_directory / f"{name}.npz"
        self._solver_name = getattr(self.settings, "solver", None)
        self.journal = store.find_journal(self._kind, plan)
        if self.journal:
            self._solver_name = self.journal.get_latest_device().solver
        elif not self.collected:
            self.journal = self._find_journal_of_previous_solver()

    @cached_property
    def collected(self) -> Recording | None:
        """The finished recording, if it exists. A pilot's is always rebuilt from its journal."""
        if self.is_pilot:
            return None
        if not self.journal:
            require_checkout(self.path)
        try:
            return load_matching_recording(self._full_plan, self.path)
        except InputError as error:
            if self.journal:
                return None
            raise InputError(f"{error}. Restore it, or move it elsewhere to collect it again") from None

    @cached_property
    def solver(self) -> Solver:
        return self._connect(self.settings, self._solver_name, self.journal)

    @cached_property
    def placement(self) -> Placement:
        """The placement of the remaining problems. Read it only after recovering those in flight."""
        if self.journal:
            previous = self.journal.get_latest_placement()
            return previous if _is_finished(self.journal) else self.solver.create_placement(self._full_plan, previous)
        placement = self.solver.create_placement(self._full_plan)
        if self._pilot_seconds is None:
            return placement

        def estimate_seconds(plan: Plan) -> float:
            counts = count_problems(plan, placement)
            return self._estimate_seconds(counts, placement) or counts.total() * UNTIMED_PROBLEM_SECONDS

        iteration_count = choose_pilot_iterations(self._full_plan, estimate_seconds, self._pilot_seconds)
        return placement.model_copy(update={"pilot_iterations": iteration_count})

    @cached_property
    def plan(self) -> Plan:
        """The plan to train: truncated for a pilot, and otherwise with any steps that derive from one."""
        plan = _truncate_to_pilot(self._full_plan, self.placement)
        effective_step = plan.protocol.effective_step
        if self.is_pilot or effective_step is None:
            return plan
        if self.journal:
            return plan.update_protocol(steps=self.journal.plan.protocol.steps)
        return plan.update_protocol(steps=derive_steps(plan, effective_step, self._pilot_path))

    @property
    def has_other_samples(self) -> bool:
        """Whether this starts a new journal beside samples that were collected with other parameters."""
        return not self.journal and (self.path.exists() or bool(self._store.journals[self._kind]))

    def list_usable_answers(self) -> dict[int, list[AnsweredProblem]]:
        answers = self.journal.list_answers() if self.journal else {}
        return {
            network: select_usable_answers(network_answers, self._full_plan.protocol, self.placement)
            for network, network_answers in answers.items()
        }

    def count_remaining_problems(self) -> Counter[int]:
        """Return the number of unanswered problems of each read count."""
        plan = _truncate_to_pilot(self._full_plan, self.placement)
        return count_problems(plan, self.placement, self.list_usable_answers())

    def estimate_remaining_seconds(self) -> float | None:
        return self._estimate_seconds(self.count_remaining_problems(), self.placement)

    def prepare_journal(self) -> Journal:
        """Create the journal if needed, and make it ready for submissions on `placement`."""
        if not self.journal:
            plan = self._full_plan.update_protocol(steps=self.plan.protocol.steps)
            self.journal = self._store.create_journal(self._kind, plan, self.placement)
        self.journal.add_placement(self.placement)
        for network, answers in self.list_usable_answers().items():
            self.journal.supersede_answers(network, len(answers))
        return self.journal

    def _find_journal_of_previous_solver(self) -> Journal | None:
        """Return a journal whose plan differs only in the solver's name, if the named solver continues it.

        That is so if the journal already ran on that solver, or is unfinished on one that no longer exists.
        """
        if not self._solver_name:
            return None
        for journal in self._store.journals[self._kind]:
            sampler = journal.plan.protocol.sampler.model_copy(update={"solver": self._solver_name})
            if has_same_problems(journal.plan.update_protocol(sampler=sampler), self._full_plan):
                name = journal.get_latest_device().solver
                if name == self._solver_name.partition(";")[0]:  # A name may be followed by ";graph_id=...".
                    return journal
                if not _is_finished(journal) and self._connect(self.settings, self._solver_name, journal).is_retired(
                    name
                ):
                    return journal
        return None

    def _estimate_seconds(self, counts: Counter[int], placement: Placement) -> float | None:
        total = 0.0
        for reads, problem_count in counts.items():
            if (seconds := self.solver.estimate_seconds(placement, reads)) is None:
                return None
            total += seconds * problem_count
        return total


def _truncate_to_pilot(plan: Plan, placement: Placement) -> Plan:
    return plan.truncate(placement.pilot_iterations) if placement.pilot_iterations else plan


def _is_finished(journal: Journal) -> bool:
    placement = journal.get_latest_placement()
    return not count_problems(_truncate_to_pilot(journal.plan, placement), placement, journal.list_answers())
