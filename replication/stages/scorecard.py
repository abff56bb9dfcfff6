"""Score every claim for each run to which it applies, and write DVC's metrics."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from replication.claims.finding import REPRODUCED, build_scorecard
from replication.election.summary import RunSummary
from replication.experiments.scoring import (
    QELM_CLAIM_TABLES,
    measure_forecast,
    score_chains,
    score_election_run,
    score_qelm,
)
from replication.runtime.files import read_json, write_csv, write_json
from replication.runtime.paths import PAPER, RESULTS

_HEADLINE_METRICS = {
    "gap": ("headline", "forecast_gap"),
    "trend": ("headline", "forecast_trend"),
    "last_forecast": ("headline", "last_forecast"),
    "table_2_distance": ("headline", "correlation_distance"),
    "top_ten": ("headline", "correlation_top_ten"),
    "california_outside": ("headline", "errors_california"),
    "reproduced": ("headline", "reproduced"),
    "control_gap": ("control", "forecast_gap"),
    "alternative_forecast": ("alternative", "last_forecast"),
    "chain_lead": ("chains", "chain_order_5"),
    "qelm_r2": ("qelm", "qelm_r2"),
    "qelm_mse": ("qelm", "qelm_mse"),
}
"""The columns of `dvc exp show`, each with its role or run and its key in metrics.json."""


def main() -> None:
    scorecard = _concatenate_rows([score(RESULTS / group) for group, score in SCORERS.items()])
    write_csv(scorecard, PAPER / "scorecard.csv")

    metrics: dict[str, dict[str, float]] = {}
    for run, summary in _load_summaries(RESULTS / "election").items():
        metrics[run] = _convert_to_metrics(measure_forecast(summary).replace({"forecast.last": "last_forecast"}))
    for run, rows in scorecard.groupby("run", sort=False):
        reproduced_count = int((rows["verdict"] == REPRODUCED).sum())
        metrics[run] = metrics.get(run, {}) | {"reproduced": reproduced_count} | _convert_to_metrics(rows)
    write_json(metrics, PAPER / "metrics.json")

    index = read_json(RESULTS / "election/index.json")
    headline = {
        name: metrics.get(index.get(role, role), {}).get(key) for name, (role, key) in _HEADLINE_METRICS.items()
    }
    write_json(headline, PAPER / "headline.json")


def _score_qelm_results(directory: Path) -> pd.DataFrame:
    return score_qelm({name: pd.read_csv(directory / f"{name}.csv") for name in QELM_CLAIM_TABLES})


def _score_chain_results(directory: Path) -> pd.DataFrame:
    return score_chains(pd.read_csv(directory / "scores.csv"), read_json(directory / "about.json")["sampler"])


def _score_election_results(directory: Path) -> pd.DataFrame:
    tables = [
        score_election_run(summary, run, calibrated=summary.about["calibrated"])
        for run, summary in _load_summaries(directory).items()
    ]
    return _concatenate_rows(tables)


SCORERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "qelm": _score_qelm_results,
    "chains": _score_chain_results,
    "election": _score_election_results,
}
"""For each directory of `results` that has claims, the function from such a directory to scorecard rows."""


def _load_summaries(directory: Path) -> dict[str, RunSummary]:
    """Load the summaries in `directory`, the report's runs first. A notebook's directory has only some runs."""
    index = read_json(directory / "index.json")
    runs = index["runs"] + index["other_runs"]
    return {run: RunSummary.load(directory / run) for run in runs if (directory / run).is_dir()}


def _concatenate_rows(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table for table in tables if len(table)] or [build_scorecard([], "", "")], ignore_index=True)


def _convert_to_metrics(rows: pd.DataFrame) -> dict[str, float]:
    scored_rows = rows.dropna(subset="ours").itertuples()
    return {row.claim.replace(".", "_"): float(f"{row.ours:.5g}") for row in scored_rows}
