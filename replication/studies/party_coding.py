"""Trains the original's method with either party's win coded as 1, on both samplers, for 2016 and 2020.

Equation 7 is not symmetric in the parties. The coding `averaged` is the mean of the two, which is the original's
proposed average over gauges if a gauge is read as a change of coding.
"""

from itertools import product

import pandas as pd

from replication.claims.election import estimate_gap
from replication.election.summary import RunSummary
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, evaluate_run_variants, shrink_params

KEYS = ELECTION_KEYS
MINIATURE_DOWNLOADS = True
ORIGIN = (
    "FiveThirtyEight's forecasts of 2016 and 2020, equations 6-7, at full size; "
    "Gibbs sampler and annealer emulator (no quantum hardware)."
)
_CODINGS = ("democratic", "republican")
_UNITS = ("AL", "CA", "FL", "OH")


def run_study(params: Params, first_day_2020: str = "2020-06-03") -> dict[str, pd.DataFrame]:
    campaigns = {2016: {}, 2020: {"first_day": first_day_2020, "last_day": "2020-11-03"}}
    variants = {
        (year, sampler, coding): RunVariant.from_params(params, sampler).apply_overrides(
            election=campaigns[year] | {"party_coding": coding}
        )
        for year, sampler, coding in product(campaigns, ("gibbs", "emulator"), _CODINGS)
    }
    tables = {
        key: _tabulate_run(evaluation.summary)
        for key, evaluation in evaluate_run_variants(variants, "Party coding").items()
    }
    return {
        name: _append_average(pd.concat({key: run_tables[name] for key, run_tables in tables.items()}), index_columns)
        for name, index_columns in (("gaps", []), ("dates", ["date"]), ("errors", ["unit"]))
    }


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params), "2020-10-06")


def _tabulate_run(summary: RunSummary) -> dict[str, pd.DataFrame]:
    (gap, _), (stderr, _) = estimate_gap(summary)
    average = summary.forecast.query("line == 'average' and electors == 'counted'")
    return {
        "gaps": pd.DataFrame({"gap": [gap], "stderr": [stderr]}),
        "dates": average[["date", "probability", "stderr", "benchmark"]],
        "errors": summary.errors.loc[summary.errors["unit"].isin(_UNITS), ["unit", "mean", "mean_stderr"]],
    }


def _append_average(table: pd.DataFrame, index_columns: list[str]) -> pd.DataFrame:
    """Add the mean over codings. They share a seed, so the mean of their standard errors is used: an upper bound."""
    table = table.droplevel(-1).rename_axis(["year", "sampler", "coding"]).reset_index()
    average = table.drop(columns="coding").groupby(["year", "sampler", *index_columns], sort=False).mean()
    return pd.concat([table, average.reset_index().assign(coding="averaged")], ignore_index=True)
