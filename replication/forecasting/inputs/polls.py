"""Races that are polls, as daily margins."""

import numpy as np
import pandas as pd

from replication.election.polls import NATION, average_polls, last_margins
from replication.election.settings import PollSettings
from replication.forecasting.inputs.checks import check_direction, find_faults, make_fault_error
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.names import NOMINEES, normalize_label, split_words
from replication.forecasting.inputs.races import Races
from replication.forecasting.options import MAX_DATES, Options
from replication.tables.text import format_names

_DEFAULT_DAY_COUNT, _MAX_GAP_DAYS, _MAX_AGE_YEARS = 150, 180, 20


def average_races(races: Races, contest: Contest, options: Options) -> pd.DataFrame:
    """The `dem` side's margins in points, (date, unit), on the latest days on which every unit has one."""
    if (options.last or 0) > MAX_DATES:
        raise races.make_error(f"`last={options.last}` exceeds the limit of {MAX_DATES:,} dates", {"last": MAX_DATES})
    _select_polls(races, contest, options)
    # Indices stand for the units, since a unit of another system may have any name, including the nation's.
    frame, units = races.frame, [str(index) for index in range(len(contest.units))]
    polls = frame[["size"]].assign(end=frame["date"], dem=50 + frame["value"] / 2, rep=50 - frame["value"] / 2)
    polls["unit"] = pd.Categorical.from_codes(frame["unit_index"] + 1, [NATION, *units])
    if "poll_id" in races.column_names:
        polls["id"] = np.where(frame["poll_id_text"] == "", -1 - frame.index, frame["poll_id_text"].cat.codes)
        polls = polls.groupby(["id", "unit", "end"], observed=True, as_index=False).mean()
        if len(polls) < len(frame):
            races.notes.append(f"Questions of one poll are averaged, so {len(frame):,} count as {len(polls):,} polls.")
    previous = last_margins(contest.year, contest.units) if contest.us and contest.year else pd.Series(dtype=float)
    previous = previous.rename(dict(zip(contest.units, units, strict=True)))
    days = pd.date_range(polls["end"].min(), polls["end"].max())[-(options.last or _DEFAULT_DAY_COUNT) :]
    shares = average_polls(polls, days, units, previous, PollSettings()).set_index(["date", "unit"])
    margins = (shares["dem"] - shares["rep"]).unstack()[units]
    if unknown := format_names(np.array(contest.names)[margins.iloc[-1].isna()].tolist()):
        raise races.make_error(f"no poll of {unknown}; add a row for each, such as its last result with an early date")
    if unpolled := format_names(np.delete(contest.names, frame["unit_index"][frame["unit_index"] >= 0]).tolist()):
        races.notes.append(f"With no poll, these follow the nation from their last result: {unpolled}.")
    return margins.dropna()


def _select_polls(races: Races, contest: Contest, options: Options) -> None:
    """Keep the polls that are of this election and of both its candidates."""
    if unnamed_count := (races.frame["unit"] == "").sum():
        races.notes.append(f"Polls with no state are taken to be national: {unnamed_count:,}.")
    if day := contest.election_day:
        races.drop_rows(races.frame["date"] > np.datetime64(day, "s"), f"the poll ended after election day, {day}")
    elif options.year:
        races.drop_rows(races.frame["date"].dt.year > options.year, f"the poll is after {options.year}")
    # The last poll sets the forecast's date, so a few that end long after the others may be typing errors.
    dates = races.frame["date"].sort_values()
    follows_gap = (dates.diff().dt.days > _MAX_GAP_DAYS).tail(max(len(dates) // 20, 1) if len(dates) >= 10 else 0)
    if follows_gap.any() and not options.year:
        row = follows_gap.idxmax()
        without = races.exclude_cells("date", races.frame["date_text"][races.frame["date"] >= dates[row]])
        message = f"{dates[row].date()} is over {_MAX_GAP_DAYS} days after the other polls"
        raise races.make_error(message, without, {"year": contest.year}, row=row, role="date")
    is_old = races.frame["date"].dt.year < dates.max().year - _MAX_AGE_YEARS
    races.drop_rows(is_old, f"the poll is over {_MAX_AGE_YEARS} years older than the last")
    for side in ("dem", "rep") if contest.us else ():
        candidates, nominee = races.frame[f"{side}_name"].astype(object).fillna(""), NOMINEES[side].get(contest.year)
        is_nominee = candidates.isin([name for name in candidates.unique() if nominee in split_words(name)])
        rivals = list({normalize_label(name): name for name in candidates.value_counts().index if name}.values())
        if is_nominee.any():
            races.drop_rows(~is_nominee & (candidates != ""), f"the poll is not of {nominee.title()}")
        elif len(rivals) > 1:
            role = f"{side}_candidate" if f"{side}_candidate" in races.column_names else "candidate"
            choices = [races.exclude_cells(role, [other for other in rivals if other != name]) for name in rivals]
            message = f"the polls are of several of one party: {format_names(rivals)}"
            raise races.make_error(message, *choices, role=role)

    # One outlying poll decides nothing, so a third candidate must be in most of a unit's last four weeks.
    frame, faults = races.frame, find_faults(races)[["sum", "third"]]
    age = frame.groupby("unit_index")["date"].transform("max") - frame["date"]
    recent = faults["third"].astype(float).where((age.dt.days < 28) & (frame["unit_index"] >= 0))
    faults["third"] = (recent == 1) & (recent.groupby(frame["unit_index"]).transform("mean") > 0.5)
    if faults.any(axis=None):
        raise make_fault_error(races, faults, contest)
    races.drop_rows(frame["value"].isna(), "the poll lacks one of the sides")
    check_direction(races, contest)
