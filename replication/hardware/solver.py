"""The interface of a remote solver, and its errors."""

from typing import Protocol

from replication.boltzmann.plan import Plan
from replication.hardware.journal import DeviceIdentity, JournalEntry, Request
from replication.hardware.placement import Placement
from replication.runtime.errors import ServiceError

RESUME_ADVICE = "The journal keeps every answer so far; run the same command to resume."


class TrainingStopped(Exception):
    """Ends a network's training after another network's failure, an interrupt, or the replay of a dry run."""


class ProblemRejectedError(ServiceError):
    """The solver refused or failed a problem, possibly because its name or working graph has changed."""


class PollingTimeoutError(ServiceError):
    """A problem was still unfinished after the configured `polling_timeout`."""


class LostAnswerError(ServiceError):
    """A problem was paid for, and the service has no usable answer to it."""

    def __init__(self, entry: JournalEntry, cause: str) -> None:
        super().__init__(f"{cause}. The journal keeps every other answer; `resubmit` pays for lost ones again.")
        self.entry = entry


class Solver(Protocol):
    concurrency: int
    """Maximum number of problems in flight."""

    @property
    def identity(self) -> DeviceIdentity:
        """The device that new problems are sent to."""

    def create_placement(self, plan: Plan, previous: Placement | None = None) -> Placement:
        """Return `previous` if all its qubits and couplers work, and otherwise a new placement."""

    def recover_entry(self, entry: JournalEntry) -> None:
        """Journal the outcome of a problem that an earlier collection left in flight, or raise LostAnswerError."""

    def estimate_seconds(self, placement: Placement, reads: int) -> float | None:
        """Return the QPU time of one problem, or None if it is unknown."""

    def solve_request(self, entry: JournalEntry, request: Request) -> None:
        """Submit the problem, and journal its answer."""

    def has_changed(self) -> bool:
        """Return whether the service no longer lists `identity`."""

    def is_retired(self, name: str) -> bool:
        """Return whether the service has no solver of this name, online or offline."""
