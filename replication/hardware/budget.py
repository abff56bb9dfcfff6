"""Problem counts, and the limit on QPU time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from threading import Lock
from typing import NamedTuple

from replication.boltzmann.plan import Plan, TrainingProtocol
from replication.hardware.journal import AnsweredProblem
from replication.hardware.placement import Placement
from replication.runtime.errors import InputError
from replication.sampling.embedded import split_reads_by_gauge
from replication.sampling.settings import EmbeddedSettings


class _ProblemSizes(NamedTuple):
    """The read count of each problem of the shim, which runs once per network and placement, and of an iteration."""

    shim: list[int]
    iteration: list[int]

    def count_iterations(self, problem_count: int) -> int:
        return max(problem_count - len(self.shim), 0) // len(self.iteration)

    def list_sizes(self, iteration_count: int) -> list[int]:
        return self.shim + self.iteration * iteration_count if iteration_count else []


def select_usable_answers(
    answers: Sequence[AnsweredProblem], protocol: TrainingProtocol, placement: Placement
) -> list[AnsweredProblem]:
    """Return the prefix of a network's `answers` from which training can continue on `placement`.

    All problems of an iteration share one placement, so an iteration left incomplete on another one is dropped.
    """
    segments = [list(segment) for _, segment in groupby(answers, lambda answer: answer.placement)]
    if segments and segments[-1][0].placement != placement:
        sizes = _get_problem_sizes(protocol, segments[-1][0].placement)
        del segments[-1][len(sizes.list_sizes(sizes.count_iterations(len(segments[-1])))) :]
    return [answer for segment in segments for answer in segment]


def count_problems(
    plan: Plan, placement: Placement, answers: dict[int, list[AnsweredProblem]] | None = None
) -> Counter[int]:
    """Return the number of problems of each read count that `plan` still needs on `placement`.

    Gauges, shim rounds and split reads are included. `answers` holds the journal's answers by network.
    """
    counts = Counter[int]()
    for network in range(plan.network_count):
        usable_answers = select_usable_answers((answers or {}).get(network, []), plan.protocol, placement)
        segments = [(key, len(list(group))) for key, group in groupby(usable_answers, lambda answer: answer.placement)]
        answered_count = segments.pop()[1] if segments and segments[-1][0] == placement else 0
        iteration_count = int(plan.iterations[plan.networks == network].sum()) - sum(
            _get_problem_sizes(plan.protocol, previous).count_iterations(length) for previous, length in segments
        )
        counts.update(_get_problem_sizes(plan.protocol, placement).list_sizes(iteration_count)[answered_count:])
    return counts


def _get_problem_sizes(protocol: TrainingProtocol, placement: Placement) -> _ProblemSizes:
    settings, split_reads = protocol.sampler, placement.split_reads_by_problem
    if not (isinstance(settings, EmbeddedSettings) and placement.chains):
        return _ProblemSizes([], split_reads(protocol.reads))
    iteration = [size for reads in split_reads_by_gauge(settings, protocol.reads) for size in split_reads(reads)]
    return _ProblemSizes(split_reads(protocol.reads) * settings.shim_rounds, iteration)


class TimeBudget:
    """Reserves a problem's QPU time before its submission, and then replaces that by the reported time."""

    def __init__(self, limit: float, advice: str, costs: Iterable[tuple[float, float]]) -> None:
        """`costs` has the estimated and charged seconds of each earlier problem. `advice` ends the error message."""
        self.limit, self._advice, self._lock = limit, advice, Lock()
        self.spent = self._max_overrun = 0.0
        for estimate, seconds in costs:
            self.record_charge(0.0, estimate, seconds)

    def check_limit(self, estimate: float) -> float:
        """Return `estimate` plus the largest overrun so far, or raise InputError if that would exceed the limit."""
        seconds = estimate + self._max_overrun
        if self.spent + seconds > self.limit:
            raise InputError(
                f"{self.spent:,.2f} s of QPU time are spent or reserved, and {seconds:,.2f} s more would exceed "
                f"the limit of {self.limit:,g} s; {self._advice}"
            )
        return seconds

    def reserve_time(self, estimate: float) -> float:
        """Reserve the time of one problem, and return the seconds reserved."""
        with self._lock:
            reserved = self.check_limit(estimate)
            self.spent += reserved
            return reserved

    def record_charge(self, reserved: float, estimate: float, seconds: float) -> None:
        with self._lock:
            self.spent += seconds - reserved
            self._max_overrun = max(self._max_overrun, seconds - estimate)
