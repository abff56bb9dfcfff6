"""Validation of races that were parsed without error, but would give a wrong forecast."""

import numpy as np
import pandas as pd

from replication.election.units import YEARS, history
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.races import Races
from replication.runtime.errors import InputError
from replication.tables.text import format_names

_MAX_SUMS = {"share": 1.01, "probability": 1.15, "margin": np.inf}
"""Two shares that were each rounded up can sum to 101%. A market's prices can sum to more."""
_THIRD_THRESHOLD = 0.05
"""A third candidate matters with this probability, or with a share this close to the leader's."""


def find_faults(races: Races) -> pd.DataFrame:
    """Boolean masks over the races, by fault."""
    frame = races.frame
    leader = np.fmax(frame["dem"], frame["rep"]).fillna(0) if races.measure == "share" else 0
    threshold = _THIRD_THRESHOLD if races.measure == "probability" else leader - _THIRD_THRESHOLD
    total = (frame["dem"] + frame["rep"]).round(8)
    faults = {"repeated": frame["is_repeated"], "sum": total > _MAX_SUMS[races.measure]}
    return pd.DataFrame(faults | {"third": (frame["third"] - threshold).round(8) >= 0, "empty": frame["value"].isna()})


def make_fault_error(races: Races, faults: pd.DataFrame, contest: Contest) -> InputError:
    """The error for the first fault in `faults`, which is a part of `find_faults`."""
    fault = faults.any().idxmax()
    rows = races.frame.loc[faults.index[faults[fault]]]
    row, race = rows.index[0], rows.iloc[0]
    if fault != "third":
        roles = [f"{side}_{races.measure}" for side in ("dem", "rep") if fault == "empty" and pd.isna(race[side])]
        role = next(filter(races.column_names.get, [*roles, races.measure, f"rep_{races.measure}"]), "")
        messages = {"repeated": "the unit has a second row", "empty": "expected a number, got an empty cell"}
        messages["sum"] = f"the two sides sum to {100 * (race['dem'] + race['rep']):g}%, which is more than 100%"
        return races.make_error(messages[fault], row=row, role=role)
    # The likeliest side is one with no candidate. The second side leaves the first's probability as the table has it.
    party, rows = race["third_name"], rows[rows["third_name"] == race["third_name"]]
    vacant = [side for side in races.side_names if not (rows[side] > 0).all()]
    sides = [races.side_names[side] for side in dict.fromkeys([*vacant, *reversed(races.side_names)])]
    sides.insert(2 if vacant or races.measure == "probability" else 0, "neither")
    units = format_names([contest.names[index] for index in rows["unit_index"].unique()])
    message = f"a third candidate ({party}) leads or is close in {units}, and the model has only two sides"
    return races.make_error(message, *({"counts_as": {party: side}} for side in sides), row=row)


def check_direction(races: Races, contest: Contest) -> None:
    """Refuse US values that are the leader's or the other side's, unless `columns` says whose they are."""
    measure, rows = races.measure, races.frame.query("unit_index >= 0")
    if races.explicit_roles & {f"dem_{measure}", f"rep_{measure}"} or not any(contest.home_states):
        return
    leads = rows.groupby("unit_index")["value"].mean().dropna() - (0.5 if measure == "probability" else 0)
    columns = {side: races.column_names.get(f"{side}_{measure}") for side in ("dem", "rep")}
    if measure in races.column_names and not {"party", "candidate"} & races.column_names.keys():
        columns[races.first_side] = races.column_names[measure]
        if leads.min() * leads.max() >= 0 and len(leads) >= 10 and leads.nunique() > 2:
            message = f"one side leads everywhere. If this is the leader's {measure}, name the column of leaders with "
            message += f"`columns=party=NAME`; if not, use `columns={races.first_side}_{measure}=NAME`"
            raise races.make_error(message, role=measure)
    states = {index: state for index in leads.index if (state := contest.home_states[index])}
    year = min((year for year in YEARS if year >= (contest.year or YEARS[-1])), default=YEARS[-1])
    ranks, past_wins = leads[list(states)].rank(), history(year, list(states.values()), 3).mean(axis=0)
    if (contest.democrat is None and not races.is_polls) or ranks.nunique() < 2 or np.ptp(past_wins) == 0:
        return
    if (correlation := np.corrcoef(ranks, past_wins)[0, 1]) * np.sqrt(len(states) - 1) <= -2.5:  # Standard errors.
        message = f"as read, the Democrat does best in the states that Republicans won before {year} (a correlation of "
        message += f"{correlation:.2f}), so the forecast would be inverted"
        if contest.democrat is None:
            raise races.make_error(f"{message}; if the first side is the Republican, put (R) after its name in `sides`")
        swapped = {f"rep_{measure}": columns["dem"], f"dem_{measure}": columns["rep"], measure: None}
        raise races.make_error(message, {"columns": swapped} if any(columns.values()) else {})
