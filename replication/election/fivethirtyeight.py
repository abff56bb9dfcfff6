"""FiveThirtyEight's daily forecasts of 2016 and 2020, from public archives."""

from functools import cache

import numpy as np
import pandas as pd

from replication.election.curves import StudentCurve, compute_error_scale, get_election_day
from replication.election.downloads import fetch_file
from replication.election.polls import NATION
from replication.election.units import CODES, DISTRICTS, UNIT_SETS
from replication.runtime.errors import InputError
from replication.runtime.files import read_json

ARCHIVE_REPOSITORIES = {2016: "ritchieking/2016-election-forecast", 2020: "ohawkins/DPiR-Final-Project"}


def load_forecasts(year: int, model: str = "polls") -> pd.DataFrame:
    """Return the columns `date, unit, dem, rep` (projected shares in percent), `probability, rep_probability`.

    The units include the nation. `model` is ignored for 2020, which had a single model.
    """
    if year == 2016:
        table = _load_2016_archive().query("model == @model").drop(columns="model")
    elif year == 2020:
        table = _load_2020_toplines()
    else:
        raise InputError(f"the fivethirtyeight source covers 2016 and 2020, but election.last_day is in {year}")
    return table.sort_values(["date", "unit"], ignore_index=True)


def fit_slope(table: pd.DataFrame) -> float:
    """Return the least-squares slope of the logistic curve through the states' margins and probabilities."""
    from scipy.optimize import curve_fit
    from scipy.special import expit

    states = table[table["unit"].isin(UNIT_SETS["states"])]
    margins = (states["dem"] - states["rep"]).to_numpy()
    return float(curve_fit(lambda x, slope: expit(slope * x), margins, states["probability"], [0.2])[0][0])


def fit_error_scales(table: pd.DataFrame, year: int) -> dict[str, float]:
    """Return the least-squares scales of Student's curve through the states' margins and probabilities.

    `final_scale` and `daily_drift` are those of `compute_error_scale`; `campaign_scale` is constant over dates.
    """
    from scipy.optimize import curve_fit

    states = table[table["unit"].isin(UNIT_SETS["states"])]
    margins, probabilities = (states["dem"] - states["rep"]).to_numpy(), states["probability"].to_numpy()
    days_left = (pd.Timestamp(get_election_day(year)) - states["date"]).dt.days.to_numpy()

    def predict_probabilities(margins: np.ndarray, final: float, drift: float = 0) -> np.ndarray:
        return StudentCurve(compute_error_scale(days_left, final, drift)).to_probabilities(margins)

    final, drift = curve_fit(predict_probabilities, margins, probabilities, [5, 0.5])[0]
    (campaign,) = curve_fit(predict_probabilities, margins, probabilities, [5])[0]
    return {"final_scale": final, "daily_drift": drift, "campaign_scale": campaign}


def load_2020_vote_distribution() -> np.ndarray:
    """Return the final probability of each Democratic electoral vote count from 0 to 538."""
    table = pd.read_csv(fetch_file("presidential_ev_probabilities_2020_nov2.csv"))
    return np.bincount(table["total_ev"], table["evprob_chal"], 539)


def load_2020_tipping_points() -> pd.Series:
    """Return each unit's final probability of being the tipping point."""
    states = _load_2020_states()
    return states[states["modeldate"] == "11/3/2020"].set_index("unit")["tipping"]


@cache
def _load_2016_archive() -> pd.DataFrame:
    entries = [
        (unit, entry)
        for unit in (*UNIT_SETS["districts"], NATION)
        for entry in read_json(fetch_file(f"{unit}.json"))["forecasts"]["all"]
    ]
    # US.json holds an earlier model run for election day. summary.json holds the final one, so it overwrites that.
    final = read_json(fetch_file("summary.json"))
    entries += [(unit["state"], entry) for unit in final for entry in unit["latest"].values()]
    rows: dict[tuple[str, str, str], dict[str, float]] = {}
    for unit, entry in entries:
        if columns := {"D": ("dem", "probability"), "R": ("rep", "rep_probability")}.get(entry["party"]):
            for model, estimates in entry["models"].items():
                row = rows.setdefault((entry["date"], unit, model), {})
                row[columns[0]], row[columns[1]] = estimates["forecast"], estimates["winprob"] / 100
    index = pd.MultiIndex.from_tuples(rows, names=["date", "unit", "model"])
    table = pd.DataFrame(list(rows.values()), index)[["dem", "rep", "probability", "rep_probability"]]
    return table.reset_index().astype({"date": "datetime64[s]"})


def _load_2020_toplines() -> pd.DataFrame:
    states = _load_2020_states()
    nation = pd.read_csv(fetch_file("presidential_national_toplines_2020_nov2.csv")).assign(unit=NATION)
    nation = nation.rename(columns=lambda name: name.replace("ecwin", "winstate").removeprefix("national_"))
    table = pd.concat([states, nation], ignore_index=True)
    table["date"] = pd.to_datetime(table["modeldate"], format="%m/%d/%Y")
    column_names = {"voteshare_chal": "dem", "voteshare_inc": "rep"}
    column_names |= {"winstate_chal": "probability", "winstate_inc": "rep_probability"}
    return table[["date", "unit", *column_names]].rename(columns=column_names)


def _load_2020_states() -> pd.DataFrame:
    states = pd.read_csv(fetch_file("presidential_state_toplines_2020_nov2.csv"))
    return states.assign(unit=states["state"].map(CODES | {f"{unit[:2]}-{unit[2]}": unit for unit in DISTRICTS}))
