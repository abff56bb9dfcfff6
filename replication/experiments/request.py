"""The argument of the stages' `recompute_results`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from replication.experiments.store import RecordingStore, SourcedRecording, build_requests
from replication.params import Params


@dataclass(frozen=True)
class ResultRequest:
    """A request to compute one directory of `results` outside the pipeline.

    Attributes
    ----------
    project
        The project's root directory.
    params
        The parameters, which may differ from the project's params.yaml.
    roles
        The roles of the election runs that are needed.
    store
        Supplies the recordings.
    directory
        The output directory.
    """

    project: Path
    params: Params
    roles: Collection[str]
    store: RecordingStore
    directory: Path

    def obtain_recordings(self, runs: Sequence[str]) -> list[SourcedRecording]:
        """Return the recordings of `runs`, each a name under `runs:` or "chains", in order."""
        requests = [request for run in runs for request in build_requests(self.params, run)]
        return self.store.obtain_recordings(requests, f"Sampling {', '.join(runs)}")
