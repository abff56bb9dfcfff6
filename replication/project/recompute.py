"""Computation of the results that one exhibit reads, outside the pipeline, through the stages' own functions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from replication.experiments.changes import Change, describe_changes, find_changes
from replication.experiments.request import ResultRequest
from replication.experiments.store import RecordingStore
from replication.params import load_params
from replication.runtime.files import write_csv
from replication.runtime.paths import PARAMS
from replication.stages.scorecard import SCORERS

_STAGE_BY_GROUP = {"qelm": "qelm", "chains": "chain_summary", "election": "summary", "studies": "recorded"}


@dataclass(frozen=True)
class Recomputation:
    """The output of `recompute`.

    Attributes
    ----------
    results
        A directory laid out like `results/GROUP`, with its rows of the scorecard in scorecard.csv if it has claims.
    baseline
        The same for the unchanged params.yaml, or None if no value differs.
    changes
        The values that differ, by dotted key.
    """

    results: Path
    baseline: Path | None
    changes: dict[str, Change]

    @property
    def description(self) -> str:
        """The changes as text for a footer, such as "election.slope = 0.4 (baseline 0.198)"."""
        return describe_changes(self.changes)


def recompute(
    project: Path,
    group: str,
    roles: Collection[str],
    changes: Mapping[str, Any],
    output_directory: Path,
    *,
    fresh: bool = False,
    recordings_directory: Path | None = None,
) -> Recomputation:
    """Compute one directory of `results` with changed parameters, and its baseline.

    Parameters
    ----------
    project
        The directory that holds params.yaml. Its pipeline outputs are never written.
    group : {"qelm", "chains", "election", "studies"}
        The directory of `results` to compute.
    roles
        The roles of the election runs that are needed.
    changes
        The argument of `Params.changed`.
    output_directory
        Receives the subdirectories `results` and `baseline`.
    fresh
        Whether to sample even where a valid recording exists. The baseline and remote samplers always reuse one.
    recordings_directory
        Where every recording that is used is saved, and is found again by its plan.
    """
    baseline_params = load_params(project / PARAMS)
    params = baseline_params.changed(changes)
    store = RecordingStore(recordings_directory, project)
    request = ResultRequest(project, params, roles, replace(store, reuse=not fresh), output_directory / "results")
    results = _write_results(group, request)
    effective_changes = find_changes(baseline_params, changes)
    if not effective_changes:
        return Recomputation(results, None, {})
    baseline_request = ResultRequest(project, baseline_params, roles, store, output_directory / "baseline")
    return Recomputation(results, _write_results(group, baseline_request), effective_changes)


def _write_results(group: str, request: ResultRequest) -> Path:
    import_module(f"replication.stages.{_STAGE_BY_GROUP[group]}").recompute_results(request)
    if group in SCORERS:
        write_csv(SCORERS[group](request.directory), request.directory / "scorecard.csv")
    return request.directory
