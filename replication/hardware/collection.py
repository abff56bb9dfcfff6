"""Collection of plans from a remote solver: recover, estimate, validate, train, save and version."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from threading import Event

from replication.boltzmann.plan import Plan
from replication.boltzmann.recording import HISTORY_COLUMNS, Recording
from replication.hardware.budget import TimeBudget
from replication.hardware.credentials import redact_token
from replication.hardware.dimod_solver import DimodSolver
from replication.hardware.journal import Journal
from replication.hardware.pilot import PILOT_SECONDS, get_beta
from replication.hardware.qpu import Qpu
from replication.hardware.recordings import list_recording_paths, save_collected_recording
from replication.hardware.solver import LostAnswerError, PollingTimeoutError, ProblemRejectedError, Solver
from replication.hardware.store import JournalStore, open_store
from replication.hardware.task import CollectionTask, RemoteSettings, get_remote_settings
from replication.hardware.training import train_remotely, validate_dry_run
from replication.hardware.versioning import track_with_dvc
from replication.runtime.errors import ServiceError

_print_line = partial(print, flush=True)
_HARDWARE_LABELS = {True: "D-Wave hardware", False: "no quantum hardware", None: "not known to be quantum hardware"}


def collect_plans(
    plans: Mapping[str, Plan],
    budget_seconds: float,
    data_directory: Path = Path("data"),
    *,
    pilot: bool = False,
    dry_run: bool = False,
    resubmit: bool = False,
) -> None:
    """Train `plans` on their remote solver, and write `collected/NAME.npz` for each.

    However it ends, the journal and the recordings are then added to DVC.

    Parameters
    ----------
    plans : mapping of str to Plan
        Plans by name.
    budget_seconds : float
        Limit on the QPU time of all plans together, over all restarts.
    data_directory : Path
        Parent of `journal` and `collected`.
    pilot : bool
        Train only the start of each plan's first network, and measure β.
    dry_run : bool
        Stop before the first submission, after every check of a real run.
    resubmit : bool
        Pay again for problems whose answers are lost.
    """
    limit, advice, pilot_seconds = budget_seconds, "raise qpu_budget_seconds, reduce the run, or try `pilot`", None
    if pilot:
        limit = min(budget_seconds, PILOT_SECONDS)
        advice = f"a pilot's limit is the lesser of qpu_budget_seconds and {PILOT_SECONDS:g} s"
        pilot_seconds = limit / len(plans)
    for name, plan in plans.items():
        get_remote_settings(name, plan)  # Validate before any file is written.
    collected_directory = data_directory / "collected"
    with redact_token(), ExitStack() as resources:
        stores = {name: resources.enter_context(open_store(data_directory / "journal" / name)) for name in plans}
        resources.callback(_version_data, stores, collected_directory)
        while True:
            with closing(_SolverPool()) as solvers:
                tasks = [
                    CollectionTask(name, plan, stores[name], collected_directory, pilot_seconds, solvers.connect_solver)
                    for name, plan in plans.items()
                ]
                try:
                    return _run_tasks(tasks, limit, advice, solvers.stop_event, dry_run=dry_run, resubmit=resubmit)
                except ProblemRejectedError:
                    if not solvers.has_changed():
                        raise
                    _print_line("The solver's name or working graph has changed. Resuming from the journal.")


class _SolverPool:
    """Connections to solvers. Plans with the same sampler settings share one."""

    def __init__(self) -> None:
        self.stop_event = Event()
        self._solvers: dict[tuple[str, str | None, str | None], Qpu | DimodSolver] = {}

    def connect_solver(self, settings: RemoteSettings, name: str | None, journal: Journal | None) -> Solver:
        key = (settings.model_dump_json(), name, journal.get_latest_device().region if journal else None)
        if key not in self._solvers:
            self._solvers[key] = (
                Qpu(settings, name, journal, self.stop_event) if settings.kind == "qpu" else DimodSolver(settings)
            )
        return self._solvers[key]

    def has_changed(self) -> bool:
        with suppress(ServiceError):  # The rejection is the more useful error.
            return any(solver.has_changed() for solver in self._solvers.values())
        return False

    def close(self) -> None:
        for solver in self._solvers.values():
            solver.close()


def _run_tasks(
    tasks: Sequence[CollectionTask], limit: float, advice: str, stop_event: Event, *, dry_run: bool, resubmit: bool
) -> None:
    pending_tasks = [task for task in tasks if not task.collected]
    lost_answers = _recover_in_flight(pending_tasks)
    if lost_answers and not resubmit:
        raise lost_answers[0]
    budget = TimeBudget(limit, advice, [cost for task in tasks if task.journal for cost in task.journal.list_costs()])
    _print_estimate(pending_tasks, budget)
    for task in pending_tasks:
        if task.plan.protocol.effective_step and not task.is_pilot:
            _print_line(f"{task.name}: the pilot's β gives a step of {task.plan.protocol.steps.bias:g}.")
        validate_dry_run(task)
    if dry_run:
        _print_line(f"Dry run: nothing was submitted. Plans already collected: {len(tasks) - len(pending_tasks)}.")
        return
    for lost_answer in lost_answers:
        lost_answer.entry.record_failure("LOST")
    for task in pending_tasks:
        task.prepare_journal()  # All before the first submission, so that a resumed run uses one solver.
    for task in tasks:
        _save_and_summarize(task.collected or train_remotely(task, budget, stop_event), task.path)
    _print_line(f"QPU time in the journals of this run: {budget.spent:,.2f} s.")


def _recover_in_flight(tasks: Sequence[CollectionTask]) -> list[LostAnswerError]:
    """Fetch the answers that earlier collections left in flight, and return an error for each that is lost.

    This precedes every other check of the solver: the service keeps answers for a limited time, but it serves them
    even if their solver is offline or has changed.
    """
    lost_answers, timeouts = [], []
    for task in tasks:
        entries = task.journal.list_unanswered() if task.journal else []
        if entries:
            _print_line(f"{task.name}: fetching the problems left in flight: {len(entries)}.")
        for entry in entries:
            try:
                task.solver.recover_entry(entry)
            except LostAnswerError as error:
                lost_answers.append(error)
            except PollingTimeoutError as error:
                timeouts.append(error)
    if timeouts:
        raise timeouts[0]
    return lost_answers


def _print_estimate(tasks: Sequence[CollectionTask], budget: TimeBudget) -> None:
    """Print the remaining problems and their QPU time, and raise InputError if that exceeds `budget`."""
    problem_counts = [task.count_remaining_problems().total() for task in tasks]
    for task, problem_count in zip(tasks, problem_counts, strict=True):
        if task.has_other_samples:
            _print_line(f"{task.name}: the parameters have changed, so a new journal starts. Earlier samples are kept.")
        if not problem_count:
            continue
        placement, device = task.placement, task.solver.identity
        if task.journal and (previous_name := task.journal.get_latest_device().solver) != device.solver:
            _print_line(f"{task.name}: the solver {previous_name} no longer exists; resuming on {device.solver}.")
        if task.journal and task.journal.get_latest_placement() != placement:
            _print_line(
                f"{task.name}: a qubit or coupler in use is gone. Completed iterations are kept, "
                "and the rest use a new embedding."
            )
        qubits = f" on {len(placement.qubits):,} qubits" if placement.chains else ""
        location = f" in {device.region}, graph {device.graph_id}" if device.region else ""
        _print_line(
            f"{task.name}: {problem_count:,} problems{qubits} for {device.solver}{location} "
            f"({_HARDWARE_LABELS[placement.hardware]})."
        )
    estimates = [task.estimate_remaining_seconds() for task in tasks]
    seconds = sum(filter(None, estimates))
    duration = "unknown for this sampler" if None in estimates else f"{seconds:,.2f} s"
    _print_line(
        f"To submit: {sum(problem_counts):,} problems. Estimated QPU time: {duration}. "
        f"Spent: {budget.spent:,.2f} s. Limit: {budget.limit:,g} s."
    )
    if any(problem_counts):
        budget.check_limit(seconds)


def _save_and_summarize(recording: Recording, path: Path) -> None:
    if backup_path := save_collected_recording(recording, path):
        _print_line(f"{path}: the previous file is kept as {backup_path}.")
    first_phase = dict(zip(HISTORY_COLUMNS, recording.history[: recording.plan.iterations[0]].T, strict=True))
    errors = first_phase["error"]
    _print_line(
        f"{path}: samples of {recording.origin}. Over the first phase the error went from "
        f"{errors[0]:.3g} to {errors[-1]:.3g}, with {first_phase['broken'].mean():.1%} of chains broken "
        f"and {first_phase['clipped'].mean():.1%} of weights clipped."
    )
    if estimate := get_beta(recording):
        _print_line(f"{path}: effective β = {estimate.beta:.3g} ± {estimate.stderr:.2g}.")


def _version_data(stores: Mapping[str, JournalStore], collected_directory: Path) -> None:
    for store in stores.values():
        store.write_snapshots()
    snapshot_paths = [path for store in stores.values() for path in store.list_snapshot_paths()]
    recording_paths = [path for name in stores for path in list_recording_paths(collected_directory, name)]
    if snapshot_paths or recording_paths:
        _print_line(track_with_dvc(snapshot_paths, recording_paths))
