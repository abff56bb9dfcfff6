"""Training on a remote solver. A resumed run retrains from its seed, with the journal's answers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from threading import Event

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import (
    NetworkJob,
    NetworkResult,
    assemble_recording,
    build_network_jobs,
    train_network,
)
from replication.boltzmann.temperature import measure_pilot_beta
from replication.hardware.budget import TimeBudget
from replication.hardware.device import RemoteSampler
from replication.hardware.journal import Request
from replication.hardware.pilot import attach_beta
from replication.hardware.solver import TrainingStopped
from replication.hardware.task import CollectionTask
from replication.sampling.backends import Backend


def validate_dry_run(task: CollectionTask) -> None:
    """Train each network up to its first unanswered problem, so that errors in training precede any payment."""
    for job, sampler in zip(build_network_jobs(task.plan), _create_samplers(task), strict=True):
        with suppress(TrainingStopped):
            train_network(job, sampler)


def train_remotely(task: CollectionTask, budget: TimeBudget, stop_event: Event) -> Recording:
    """Train every network of `task`, submitting each problem that the journal cannot answer."""
    journal, remaining_count = task.prepare_journal(), task.count_remaining_problems().total()
    answered_count = sum(map(len, task.list_usable_answers().values()))
    progress = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    progress_id = progress.add_task(task.name, total=answered_count + remaining_count, completed=answered_count)

    def submit_request(request: Request) -> None:
        if stop_event.is_set():
            raise TrainingStopped
        estimate = task.solver.estimate_seconds(task.placement, request.reads) or 0.0
        reserved = budget.reserve_time(estimate)
        entry = journal.add_entry(request, estimate, task.placement, task.solver.identity)
        task.solver.solve_request(entry, request)
        budget.record_charge(reserved, estimate, entry.get_charged_seconds())
        progress.advance(progress_id)

    samplers = _create_samplers(task, submit_request)
    thread_count = task.solver.concurrency if remaining_count else 1
    with progress:
        results = _train_in_threads(build_network_jobs(task.plan), samplers, thread_count, stop_event)
    spans = tuple(span for sampler in samplers for span in sampler.spans)
    solver_names = ", ".join(dict.fromkeys(span.solver for span in spans))
    first_placement = task.list_usable_answers()[0][0].placement
    backend = Backend(solver_names, samplers.__getitem__, first_placement.chains, first_placement.hardware)
    recording = replace(assemble_recording(task.plan, backend, results), devices=spans)
    if task.is_pilot:
        return attach_beta(recording, measure_pilot_beta(task.plan, _create_samplers(task)[0]))
    return recording


def _create_samplers(task: CollectionTask, submit: Callable[[Request], None] | None = None) -> list[RemoteSampler]:
    answers = task.list_usable_answers()
    return [
        RemoteSampler(network, task.settings, task.placement, task.journal, answers.get(network, []), submit)
        for network in range(task.plan.network_count)
    ]


def _train_in_threads(
    jobs: Sequence[NetworkJob], samplers: Sequence[RemoteSampler], thread_count: int, stop_event: Event
) -> list[NetworkResult]:
    """Unlike `run_jobs`, never use a cluster, and on failure wait until each thread has journalled its problem id."""

    def train_or_stop_all(job: NetworkJob) -> NetworkResult:
        try:
            if stop_event.is_set():
                raise TrainingStopped
            return train_network(job, samplers[job.index])
        except BaseException:
            stop_event.set()
            raise

    with ThreadPoolExecutor(thread_count) as pool:
        try:
            futures = [pool.submit(train_or_stop_all, job) for job in jobs]
            # A signal that the kernel delivers to another thread does not interrupt a wait with no timeout.
            while wait(futures, timeout=0.1).not_done:
                pass
        except BaseException:
            stop_event.set()
            raise
    root_causes_first = sorted(futures, key=lambda future: isinstance(future.exception(), TrainingStopped))
    return [future.result() for future in root_causes_first]
