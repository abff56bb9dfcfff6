"""A D-Wave QPU. Its graph, ranges, limits and timing model come from the solver's properties."""

import time
from functools import cached_property
from threading import Event
from typing import Any

from dwave.cloud.api import models
from dwave.cloud.coders import encode_problem_as_qp
from dwave.cloud.exceptions import SolverNotFoundError
from dwave.system import DWaveSampler, qpu_graph

from replication.boltzmann.plan import Plan
from replication.hardware.client import connect_client, is_hardware
from replication.hardware.journal import DeviceIdentity, Journal, JournalEntry, Request
from replication.hardware.placement import Placement
from replication.hardware.sapi import create_retry_policy, open_submission, translate_service_errors
from replication.runtime.errors import InputError, ServiceError
from replication.sampling.device import Chip
from replication.sampling.settings import QpuSettings

_FIXED_OPTIONS = {"auto_scale": False, "answer_mode": "raw"}
_RESERVED_OPTIONS = {*_FIXED_OPTIONS, "num_reads", "max_answers"}
_RANGE_OPTIONS = ("annealing_time", "programming_thermalization", "readout_thermalization")


class Qpu:
    """The `Solver` of `kind: qpu`.

    Parameters
    ----------
    name : str or None
        Solver to use. None selects the one in the D-Wave configuration, or else the largest.
    journal : Journal or None
        The journal being resumed. It fixes the region, and identifies the solver after a rename.
    """

    concurrency = 8

    def __init__(self, settings: QpuSettings, name: str | None, journal: Journal | None, stop_event: Event) -> None:
        self._options: dict[str, Any] = settings.options
        self._name, self._journal, self._stop_event = name, journal, stop_event
        self._client, self._region = connect_client(name)
        if journal and (region := journal.get_latest_device().region) not in (None, self._region):
            self.close()
            raise InputError(
                f"{journal.directory} was collected in region {region!r}, and the D-Wave configuration selects "
                f"{self._region!r}. Restore the region, or move {journal.directory.parent} elsewhere to start again"
            )

    def close(self) -> None:
        self._client.close()

    @property
    def identity(self) -> DeviceIdentity:
        return DeviceIdentity(self._solver.name, self._solver.graph_id, self._region)

    def create_placement(self, plan: Plan, previous: Placement | None = None) -> Placement:
        solver = self._solver
        hardware = is_hardware(self._client.config, solver.properties)
        if previous and previous.hardware != hardware:
            raise InputError(
                f"{solver.name} has hardware={hardware} and the journal has hardware={previous.hardware}, so they "
                "are on different services. Restore the endpoint, or move the journal elsewhere to start again"
            )
        if previous and previous.is_subgraph_of(self._chip.graph):
            return previous
        placement = Placement.from_chip(self._chip, plan, solver.name, hardware, previous)
        max_seconds = solver.properties["problem_run_duration_range"][1] / 1e6
        overhead = self.estimate_seconds(placement, 0)
        max_reads = int((max_seconds - overhead) / (self.estimate_seconds(placement, 1) - overhead))
        if max_reads < 1:
            raise InputError(f"options: one read takes longer than {solver.name}'s limit of {max_seconds:g} s")
        return placement.model_copy(update={"max_reads": min(solver.properties["num_reads_range"][1], max_reads)})

    def recover_entry(self, entry: JournalEntry) -> None:
        with open_submission(self._client.config, entry, self._stop_event) as submission:
            submission.recover_entry(self._recovery_start_time)

    def estimate_seconds(self, placement: Placement, reads: int) -> float:
        solver = self._solver
        try:
            return float(solver.estimate_qpu_access_time(len(placement.qubits), reads, **self._options)) / 1e6
        except (LookupError, ValueError, TypeError) as error:
            raise InputError(f"options: cannot estimate the QPU time on {solver.name}: {error}") from None

    def solve_request(self, entry: JournalEntry, request: Request) -> None:
        bqm = request.problem.to_bqm(request.qubits)
        job = models.ProblemJob(
            solver=self._solver.identity,
            type="ising",
            data=encode_problem_as_qp(self._solver, dict(bqm.linear), dict(bqm.quadratic)),
            params=self._options | _FIXED_OPTIONS | {"num_reads": request.reads},
            label=entry.label,
        )
        with open_submission(self._client.config, entry, self._stop_event) as submission:
            submission.solve_job(job)

    def has_changed(self) -> bool:
        return all(solver.identity != self._solver.identity for solver in self._list_solvers())

    def is_retired(self, name: str) -> bool:
        return all(solver.name != name for solver in self._list_solvers())

    @cached_property
    def _recovery_start_time(self) -> float:
        """All recovered problems share one polling timeout."""
        return time.monotonic()

    @cached_property
    def _solver(self) -> Any:
        with translate_service_errors():
            try:
                solver = create_retry_policy(self._stop_event)(self._client.get_solver)
            except SolverNotFoundError:
                solver = self._find_renamed_solver()
        _validate_options(self._options, solver)
        return solver

    @cached_property
    def _chip(self) -> Chip:
        return _build_chip(self._solver)

    def _list_solvers(self) -> list[Any]:
        """Return all QPUs of the region, online or offline."""
        retry = create_retry_policy(Event())  # The collection's stop event is set after a rejected problem.
        with translate_service_errors():
            return [solver for online in (True, False) for solver in retry(self._client.get_solvers, online=online)]

    def _find_renamed_solver(self) -> Any:
        """Return the one online QPU on which the journal's placement fits, if the journal's solver no longer exists."""
        latest_device = self._journal.get_latest_device() if self._journal else None
        if not (self._journal and latest_device and latest_device.solver == self._name and self.is_retired(self._name)):
            raise ServiceError(
                f"no QPU{f' named {self._name!r}' if self._name else ''} is online for this account; "
                "`dwave solvers --list` shows those that are"
            )
        placement = self._journal.get_latest_placement()
        online = [solver for solver in self._list_solvers() if solver.online]
        candidates = [solver for solver in online if solver.graph_id == latest_device.graph_id] or [
            solver for solver in online if placement.is_subgraph_of(_build_chip(solver).graph)
        ]
        if len(candidates) != 1:
            raise ServiceError(
                f"the solver {self._name!r} no longer exists, and the journal's embedding fits on {len(candidates)} "
                f"of the online QPUs ({', '.join(solver.name for solver in online) or 'none'}). To resume on one "
                "of them, set the sampler's solver to its name in params.yaml"
            )
        return candidates[0]


def _build_chip(solver: Any) -> Chip:
    properties = solver.properties
    family, shape = properties["topology"]["type"], properties["topology"]["shape"]
    graph = qpu_graph(family, shape, sorted(solver.nodes), sorted(solver.undirected_edges))
    return Chip(graph, tuple(properties["h_range"]), tuple(properties["j_range"]))


def _validate_options(options: dict[str, Any], solver: Any) -> None:
    """Raise InputError for `options` that the solver's properties rule out."""
    for option, value in options.items():
        if option in _RESERVED_OPTIONS:
            raise InputError(f"options: training sets {option!r}; remove it")
        if option not in solver.parameters and not option.startswith("x_"):
            known_options = ", ".join(sorted(set(solver.parameters) - _RESERVED_OPTIONS))
            raise InputError(f"options: {solver.name} has no option {option!r}; it has {known_options}")
        if option in _RANGE_OPTIONS and f"{option}_range" in solver.properties:
            low, high = solver.properties[f"{option}_range"]
            if not (isinstance(value, int | float) and low <= value <= high):
                raise InputError(f"options: {solver.name} takes {option} from {low:g} to {high:g}, got {value!r}")
    if "anneal_schedule" in options:
        try:
            # The method reads only `parameters` and `properties`, which a solver has too.
            DWaveSampler.validate_anneal_schedule(solver, options["anneal_schedule"])
        except (RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"options: anneal_schedule: {error}") from None
