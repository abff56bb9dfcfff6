"""Lookup of recordings by plan, with sampling as the fallback."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from replication.boltzmann.cache import load_matching_recording, verify_initial_iterations
from replication.boltzmann.plan import Plan
from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import iterate_recordings
from replication.params import Params
from replication.runtime.errors import InputError
from replication.runtime.paths import COLLECTED, REFERENCE, SAMPLES

SAMPLED = "drawn afresh"
"""The provenance of a recording that was not found."""


@dataclass(frozen=True, eq=False)
class RecordingRequest:
    """A plan whose recording is needed.

    Attributes
    ----------
    run
        A name under `runs:` in params.yaml, or "chains".
    name
        The stem of the recording's file in the project: the run's name, or that of a chain-study cell.
    plan
        The plan that the recording must match.
    replay
        Whether the shipped recording may be used.
    """

    run: str
    name: str
    plan: Plan
    replay: bool = False


@dataclass(frozen=True, eq=False)
class SourcedRecording:
    """A recording, the phrase with which footers give its provenance, and its file in the store's directory."""

    recording: Recording
    provenance: str
    path: Path | None = None


def build_requests(params: Params, run: str) -> list[RecordingRequest]:
    """Return one request for each plan of `run`, which is a name under `runs:` or "chains"."""
    replay = run in params.runs and params.runs[run].replay
    return [RecordingRequest(run, name, plan, replay) for name, plan in params.build_plans(run).items()]


def find_project_recording(request: RecordingRequest, project: Path) -> SourcedRecording | None:
    """Return the shipped or collected recording of the request, or None if it must be sampled.

    Raises InputError if the sampler is remote and there is none: local samples never replace a solver's.
    """
    shipped_path = project / REFERENCE / f"{request.name}.npz"
    shipped = load_matching_recording(request.plan, shipped_path) if request.replay else None
    if request.plan.protocol.sampler.remote:
        return SourcedRecording(shipped or _load_collected_recording(request, project), "as collected")
    if shipped and verify_initial_iterations(shipped):
        return SourcedRecording(shipped, "a replayed recording")
    return None


@dataclass(frozen=True)
class RecordingStore:
    """Supplies the recording of each plan, and samples only where no stored recording is valid.

    A stored recording is valid if its plan is equivalent and the current code reproduces its first iterations.

    Attributes
    ----------
    directory
        Where every supplied recording is saved, and is found again by its plan. None saves nothing.
    project
        The project whose shipped, collected and last built recordings are read. None reads none.
    reuse
        If False, every plan with a local sampler is sampled.
    """

    directory: Path | None = None
    project: Path | None = None
    reuse: bool = True

    def obtain_recordings(self, requests: Sequence[RecordingRequest], label: str | None) -> list[SourcedRecording]:
        """Return the results of `iterate_recordings` in the order of `requests`."""
        results = dict(self.iterate_recordings(requests, label))
        return [results[request] for request in requests]

    def iterate_recordings(
        self, requests: Sequence[RecordingRequest], label: str | None
    ) -> Iterator[tuple[RecordingRequest, SourcedRecording]]:
        """Yield each request with its recording: stored ones first, then the others as soon as each is saved.

        Equivalent plans are sampled once, and all plans share one worker pool. `label` titles its progress bar.
        """
        missing_groups = []
        for group in _group_equivalent_requests(requests):
            if found := self._find_recording(group[0]):
                yield from self._distribute_recording(found, group)
            else:
                missing_groups.append(group)
        if missing_groups:
            recordings = iterate_recordings([group[0].plan for group in missing_groups], label)
            for group, recording in zip(missing_groups, recordings, strict=True):
                yield from self._distribute_recording(SourcedRecording(recording, SAMPLED), group)

    def _find_recording(self, request: RecordingRequest) -> SourcedRecording | None:
        is_remote = request.plan.protocol.sampler.remote
        if not self.reuse and not is_remote:
            return None
        for path in self._list_candidate_paths(request):
            if recording := _load_valid_recording(request.plan, path):
                return SourcedRecording(recording, "as collected" if is_remote else "a saved recording", path)
        if self.project is None:
            if is_remote:
                raise _make_collection_error(request)
            return None
        if found := find_project_recording(request, self.project):
            return found
        build_path = self.project / SAMPLES / ("chains" if request.run == "chains" else "election")
        recording = _load_valid_recording(request.plan, build_path / f"{request.name}.npz")
        return SourcedRecording(recording, "the last build's samples") if recording else None

    def _list_candidate_paths(self, request: RecordingRequest) -> list[Path]:
        """Return the saved files that may match. Another CPU may round the targets differently, changing their hash."""
        if self.directory is None:
            return []
        coarse_hash, targets_hash = _hash_plan(request.plan)
        paths = sorted(self.directory.glob(f"*-{coarse_hash}-*.npz"))
        return [path for path in paths if path.stem.endswith(targets_hash)] or paths

    def _distribute_recording(
        self, found: SourcedRecording, group: Sequence[RecordingRequest]
    ) -> Iterator[tuple[RecordingRequest, SourcedRecording]]:
        """Save the recording if it is new, and yield it with the context of each request in `group`."""
        if self.directory is not None and found.path is None:
            path = self.directory / f"{group[0].name}-{'-'.join(_hash_plan(group[0].plan))}.npz"
            found.recording.save(path)
            found = replace(found, path=path)
        for request in group:
            plan = replace(found.recording.plan, context=request.plan.context)
            yield request, replace(found, recording=replace(found.recording, plan=plan))


def _group_equivalent_requests(requests: Sequence[RecordingRequest]) -> list[list[RecordingRequest]]:
    groups: dict[tuple[str, str], list[RecordingRequest]] = {}
    for request in requests:
        groups.setdefault(_hash_plan(request.plan), []).append(request)
    return list(groups.values())


def _hash_plan(plan: Plan) -> tuple[str, str]:
    """Return a coarse hash that rounding of the targets does not change, and the hash of the exact targets.

    Neither covers the context.
    """
    layout = (plan.units, plan.protocol.model_dump_json(), plan.networks.tolist(), plan.iterations.tolist())
    coarse_hash = hashlib.sha256(f"{layout!r} {plan.targets.mean():.4f}".encode())
    return coarse_hash.hexdigest()[:12], hashlib.sha256(plan.targets.tobytes()).hexdigest()[:12]


def _load_valid_recording(plan: Plan, path: Path) -> Recording | None:
    try:
        recording = load_matching_recording(plan, path)
    except InputError:  # a corrupt file, or a disabled run's placeholder, is a cache miss
        return None
    is_valid = recording and (plan.protocol.sampler.remote or verify_initial_iterations(recording))
    return recording if is_valid else None


def _load_collected_recording(request: RecordingRequest, project: Path) -> Recording:
    path = COLLECTED / f"{request.name}.npz"
    if not (project / path).exists():
        raise _make_collection_error(request)
    recording = load_matching_recording(request.plan, project / path)
    if recording is None:
        raise InputError(
            f"{path} was collected with other parameters: restore them, or run `replication collect {request.run}`"
        )
    return recording


def _make_collection_error(request: RecordingRequest) -> InputError:
    return InputError(
        f"{request.run} needs a remote solver, which only `replication collect {request.run}` contacts: "
        "run that, or `dvc pull` if a remote has its recording"
    )
