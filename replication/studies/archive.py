"""The sigmoid's slope in FiveThirtyEight's archive, and the poll average's distance from that archive."""

import pandas as pd

from replication.election import fivethirtyeight
from replication.election.sources import SOURCES
from replication.election.units import STATES
from replication.params import Params

KEYS = ("election", "polls")
ORIGIN = "FiveThirtyEight's daily forecast and our poll average. No sampler is involved."
MINIATURE_DOWNLOADS = True
_CLOSE_MARGIN = 10  # points
_MARGIN_BIN_EDGES = range(-40, 41, 2)


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    archive = fivethirtyeight.load_forecasts(params.election.last_day.year, params.election.fivethirtyeight_model)
    poll_average = SOURCES["polls"].read(params.election, params.polls)
    merged = archive.merge(poll_average, on=["date", "unit"], suffixes=("", "_polls"))
    merged = merged[merged["unit"].isin(STATES)]
    margin = merged["dem"] - merged["rep"]
    difference = merged["dem_polls"] - merged["rep_polls"] - margin
    columns = {
        "all_states": difference.abs(),
        "close_states": difference.abs().where(margin.abs() < _CLOSE_MARGIN),
        "signed": difference,
    }
    return {
        "slope": pd.DataFrame({"slope": [fivethirtyeight.fit_slope(archive)]}),
        "sigmoid": _bin_by_margin(archive[archive["unit"].isin(STATES)]),
        "distance": pd.DataFrame(columns).groupby(merged["date"]).mean().reset_index(),
    }


def _bin_by_margin(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Summarise the states' daily win probabilities in bins of margin, for Figure 2B."""
    forecasts = forecasts.assign(margin=forecasts["dem"] - forecasts["rep"])
    bins = forecasts.groupby(pd.cut(forecasts["margin"].round(6), _MARGIN_BIN_EDGES).rename("bin"), observed=True)
    statistics = {"probability": "mean", "low": "min", "high": "max", "count": "size"}
    columns = {name: ("probability", statistic) for name, statistic in statistics.items()}
    return bins.agg(margin=("margin", "mean"), **columns).reset_index(drop=True)


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(params.changed({"election.first_day": "2016-11-01"}))
