"""Summarise each built election run's recording as tables, and write the tables of Figure 2."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from replication.boltzmann.recording import Recording
from replication.election.fivethirtyeight import fit_slope
from replication.election.sources import SOURCES
from replication.election.summary import load_nominees, summarise
from replication.election.units import STATES
from replication.params import Params, load_params
from replication.runtime.files import read_json, write_csv, write_json
from replication.runtime.parallel import get_worker_count
from replication.runtime.paths import RAW, RESULTS, SAMPLES, TARGETS

if TYPE_CHECKING:
    from replication.experiments.request import ResultRequest


def main() -> None:
    params, provenances, directory = load_params(), read_json(TARGETS / "provenance.json"), RESULTS / "election"

    def summarise_run(name: str) -> None:
        write_run(params, name, Recording.load(SAMPLES / "election" / f"{name}.npz"), provenances[name], directory)

    with ThreadPoolExecutor(get_worker_count()) as pool:  # the jobs access local files, so they cannot use a cluster
        list(pool.map(summarise_run, params.built_runs))
    write_index(params, pd.read_csv(RAW / f"{params.headline}.csv"), directory)


def recompute_results(request: ResultRequest) -> None:
    params = request.params
    names = list(dict.fromkeys(name for role, name in params.get_roles().items() if role in request.roles))
    for name, found in zip(names, request.obtain_recordings(names), strict=True):
        write_run(params, name, found.recording, found.provenance, request.directory)
    write_index(params, params.load_input(params.runs[params.headline]), request.directory)


def write_run(params: Params, name: str, recording: Recording, provenance: str, directory: Path) -> None:
    run = params.runs[name]
    summary = summarise(recording, params.resolve_scoring_settings(run))
    summary.about["origin"] = f"Run {name}: {summary.about['origin']}; {provenance}."
    summary.about["calibrated"] = run.calibrated
    summary.save(directory / name)


def write_index(params: Params, headline_input: pd.DataFrame, directory: Path) -> None:
    """Write index.json, which names the run of each role, and Figure 2's tables from the headline run's input."""
    run = params.runs[params.headline]
    if "margin" not in headline_input:
        headline_input = headline_input.assign(margin=headline_input["dem"] - headline_input["rep"])
    maine = headline_input[headline_input["unit"] == "ME"].filter(["date", "margin", "dem", "rep"])
    write_csv(maine, directory / "maine.csv")
    settings = params.resolve_election_settings(run)
    sigmoid = {"source": SOURCES[run.source].title, "slope": settings.slope, "fitted_slope": None}
    sigmoid |= {"year": settings.last_day.year, "nominees": load_nominees(settings.last_day.year)}
    if "probability" in headline_input:
        points = headline_input.loc[headline_input["unit"].isin(STATES), ["margin", "probability"]]
        write_csv(points, directory / "points.csv")
        sigmoid["fitted_slope"] = round(fit_slope(headline_input), 5)
    other_runs = [name for name in params.built_runs if name not in params.report_runs]
    index = params.get_roles() | {"runs": params.report_runs, "other_runs": other_runs, "sigmoid": sigmoid}
    write_json(index, directory / "index.json")
