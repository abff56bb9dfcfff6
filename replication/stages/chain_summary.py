"""Summarise the chain study's recordings as each target's RMSE, and as the moment traces of Figure 3."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from replication.boltzmann.chain_study import compute_chain_scores, tabulate_moment_trace
from replication.boltzmann.recording import Recording
from replication.runtime.files import write_csv, write_json
from replication.runtime.paths import RESULTS, SAMPLES

if TYPE_CHECKING:
    from replication.experiments.request import ResultRequest


def main() -> None:
    write_results([Recording.load(path) for path in (SAMPLES / "chains").glob("*.npz")], RESULTS / "chains")


def recompute_results(request: ResultRequest) -> None:
    write_results([found.recording for found in request.obtain_recordings(["chains"])], request.directory)


def write_results(recordings: list[Recording], directory: Path) -> None:
    recordings = sorted(recordings, key=lambda cell: (len(cell.plan.units), cell.plan.protocol.chain_multiple))
    write_csv(compute_chain_scores(recordings), directory / "scores.csv")
    write_csv(pd.concat(tabulate_moment_trace(recording, 0) for recording in recordings[:2]), directory / "trace.csv")
    first = recordings[0]
    about = {"sampler": first.sampler, "origin": f"Random targets, {first.origin}."}
    write_json(about | {"protocol": first.plan.protocol.model_dump(mode="json")}, directory / "about.json")
