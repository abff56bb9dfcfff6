"""Races that are not polls, as a value for each date and unit. A few invalid dates before the last are omitted."""

import numpy as np
import pandas as pd

from replication.election.curves import get_election_day
from replication.election.polls import last_margins
from replication.election.units import DISTRICTS
from replication.forecasting.inputs.checks import check_direction, find_faults, make_fault_error
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.races import Races
from replication.forecasting.options import MAX_DATES, Options
from replication.runtime.errors import InputError
from replication.tables.text import format_names


def build_series(races: Races, contest: Contest, options: Options) -> pd.DataFrame:
    """The `dem` side's values, (date, unit). An undated table gives one row, at NaT."""
    if races.frame["date"].notna().any():
        _select_dates(races, contest, options)
    frame, faults = races.frame, find_faults(races)
    date_indices, dates = pd.factorize(frame["date"], sort=True, use_na_sentinel=False)
    values = np.full((len(dates), len(contest.units)), np.nan)
    values[date_indices, frame["unit_index"]] = frame["value"]
    lacks_dc = contest.us and np.isnan(values[:, contest.find_unit("DC")]).all()
    if lacks_dc and contest.year and contest.democrat is not None:
        margin = last_margins(contest.year, ["DC"]).get("DC", np.nan) if races.measure != "probability" else None
        values[:, contest.find_unit("DC")] = 1 if margin is None else margin
        races.notes.append("The table has no row for the District of Columbia, so it follows its past results.")

    is_valid = ~np.isnan(values).any(axis=1) & ~faults.any(axis="columns").groupby(date_indices).any().to_numpy()
    if not is_valid.all():
        index = int(np.flatnonzero(~is_valid)[-1])
        absent, is_of_date = np.flatnonzero(np.isnan(values[index])), date_indices == index
        message = f"no row for {format_names([contest.names[unit] for unit in absent])}"
        message += "" if pd.isna(dates[index]) else f" on {dates[index].date()}"
        if contest.us and any(contest.units[unit] in DISTRICTS for unit in absent):
            message += "; give all five districts of Maine and Nebraska, or none"
        elif contest.us and "votes" in races.column_names:
            message += "; if the table's units are the whole electorate, use `office=other`"
        error = races.make_error(message, role="state")
        error = make_fault_error(races, faults[is_of_date], contest) if faults[is_of_date].any(axis=None) else error
        if not is_valid[-1] or is_valid.mean() < 0.5:
            is_sparse = races.measure != "probability" and len(dates) > 1 and 2 * len(frame) < values.size
            remedies = list(error.alternatives) + [{"polls": True}] * is_sparse
            remedies += [{"last": len(dates) - 1 - index}] * bool(is_valid[-1])
            if is_valid.any() and not is_valid[-1]:
                remedies.append(races.exclude_cells("date", frame["date_text"][is_of_date]))
            raise InputError(error.message, remedies)
        count = f"{(~is_valid).sum():,} of {len(dates):,} dates"
        cause = error.message.removeprefix(f"{races.origin}, ")
        races.notes.append(f"{count} are incomplete or invalid, and are left out. On {dates[index].date()}, {cause}.")
    check_direction(races, contest)
    return pd.DataFrame(values, dates)[is_valid]


def _select_dates(races: Races, contest: Contest, options: Options) -> None:
    if contest.us and contest.year:  # A forecast uses the previous election's result, so it must be dated after it.
        is_early = races.frame["date"] <= pd.Timestamp(get_election_day(contest.year - 4))
        if not (is_outside := is_early | (races.frame["date"].dt.year > contest.year)).all():
            races.drop_rows(is_outside, f"the date is not of the election of {contest.year}")
        elif is_early.any():
            races.notes.append(f"The dates begin before the election of {contest.year - 4}. Check `year`.")
    dates = np.unique(races.frame["date"])[-(options.last or 0) :]
    if contest.election_day and dates[-1] > np.datetime64(contest.election_day, "s"):
        races.notes.append(f"The dates go past election day, {contest.election_day}. Check `year`.")
    if len(dates) > MAX_DATES:
        raise races.make_error(f"{len(dates):,} dates, and the limit is {MAX_DATES:,}", {"last": MAX_DATES})
    races.frame = races.frame[races.frame["date"] >= dates[0]]
