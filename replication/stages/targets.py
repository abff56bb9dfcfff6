"""Write each run's plan, and print the feasibility of its targets.

A run with a valid shipped or collected recording gets that recording instead of its plan.
"""

import os
from pathlib import Path

import pandas as pd

from replication.boltzmann.archive import write_archive
from replication.boltzmann.feasibility import assess
from replication.election.context import ElectionContext
from replication.experiments.store import SAMPLED, RecordingRequest, build_requests, find_project_recording
from replication.params import load_params
from replication.runtime.files import write_json
from replication.runtime.paths import RAW, REFERENCE, TARGETS


def main() -> None:
    params, provenances = load_params(), {}
    # A temporary or queued DVC experiment runs in a copy without uncommitted files; DVC_ROOT is the original.
    project = Path(os.environ.get("DVC_ROOT", ""))
    for name, run in params.runs.items():
        if name not in params.built_runs:  # DVC has a `sample` stage for every run, and requires its files.
            write_archive(TARGETS / "election" / f"{name}.npz", "disabled-run", 1, {}, {})
            continue
        plan = params.plan(run, pd.read_csv(RAW / f"{name}.csv", parse_dates=["date"]))
        provenances[name] = _write_target(RecordingRequest(name, name, plan, run.replay), project, TARGETS / "election")
        context = ElectionContext.from_plan(plan)
        print(f"{name}, {context.dates[-1]}: {assess(plan.targets[context.last_neutral_phase], necessary_only=True)}")
    for request in build_requests(params, "chains"):
        _write_target(request, project, TARGETS / "chains")
    write_json(provenances, TARGETS / "provenance.json")


def _write_target(request: RecordingRequest, project: Path, directory: Path) -> str:
    """Write the request's recording if the project has one, or else its plan. Return the samples' provenance."""
    file_name = f"{request.name}.npz"
    if found := find_project_recording(request, project):
        found.recording.save(directory / file_name)
        return found.provenance
    if request.replay:
        print(f"{request.name} is sampled afresh: these parameters and this code do not give {REFERENCE / file_name}.")
    request.plan.save(directory / file_name)
    return SAMPLED
