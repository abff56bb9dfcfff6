"""Which election the races belong to. The office is never guessed, and a US chamber must be complete."""

import re
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from replication.election.college import US_ELECTORS, College
from replication.election.curves import get_election_day
from replication.election.units import DISTRICTS, NAMES, UNIT_SETS, YEARS, get_electors
from replication.forecasting.inputs import names
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.races import Races
from replication.forecasting.options import MAX_UNITS, MAX_VOTES, Options
from replication.tables.text import format_suggestion, map_distinct

_HOLDOVERS_HINT = "for a legislature, give each side's seats that are not in the table as `holdovers`"
_CHAMBER_SIZES, _MAX_SENATE_RACES, _US_SIDES = {"senate": 100, "house": 435}, 37, ("Democrat", "Republican")
_SENATE_HOLDOVERS = {2018: (23, 42), 2020: (35, 30), 2022: (36, 29), 2024: (28, 38), 2026: (34, 31)}
"""The Democratic and the Republican caucus's seats that were not up for election. They are proposed, never assumed."""
_SENATE_STATES = {2018: "CA TX", 2020: "AL TX AZ", 2022: "AL CA", 2024: "CA TX", 2026: "AL TX OH"}
"""States with a race, which with the number of races identify the year of an undated table."""
_MIDTERM_TIEBREAKS = {2018: {"tiebreak": "R"}, 2022: {"tiebreak": "D"}, 2026: {"tiebreak": "R"}}
_OFFICE = re.compile("(?P<president>^p$|pres(?!ent))|(?P<senate>^s$|senat)|(?P<house>^h$|house)|(?P<other>^g$|gov)")
_HELD = re.compile(r"holdover|\b(not up|held|continuing)\b", re.IGNORECASE)


def identify_contest(races: Races, options: Options) -> Contest:
    """Add `unit_index` to the races, and remove rows of the nation and of held seats."""
    is_national = _find_national_rows(races)
    rows = races.frame[~is_national]
    if rows.empty or not races.is_polls:
        races.drop_rows(is_national, "the nation is not a unit")
    match = _OFFICE.search(max(rows["office_text"].unique()).lower())
    if match and options.office not in (None, "other", match.lastgroup):
        raise races.make_error(f"this contradicts `office={options.office}`", role="office")
    if (office := options.office or (match and match.lastgroup)) == "president" and options.holdovers:
        raise races.make_error("a presidential election has no `holdovers`")
    unit_names, votes_name = rows["unit"].unique(), races.column_names.get("votes", "").lower()
    state_count = sum(names.find_us_unit(name) is not None for name in unit_names)
    are_states = 2 * state_count > len(unit_names)
    has_seats = votes_name == "seats" and not (state_count > 25 and rows["votes"].median() >= 3)
    are_seats = not votes_name and (office or (not are_states and any(names.find_home_states(unit_names))))
    is_legislature = bool(options.holdovers or has_seats or are_seats or office in _CHAMBER_SIZES)
    if office == "president" or not (office or is_legislature or (votes_name and not are_states)):
        contest = _identify_presidential(races, rows, options, is_named=bool(office or votes_name))
    else:
        contest = _identify_other(races, rows, options, office, is_legislature)
    indices = map_distinct(rows["unit"], lambda name: -1 if (index := contest.find_unit(name)) is None else index)
    frame = races.frame.assign(unit_index=pd.Series(indices, rows.index).reindex(races.frame.index, fill_value=-1))
    races.frame = frame if races.is_polls else frame[frame["unit_index"] >= 0]
    return contest


def _find_national_rows(races: Races) -> np.ndarray:
    """Where a row is named as the nation's. A possible total is an error."""
    frame, votes = races.frame, races.frame.groupby("unit", observed=True)["votes"].first()
    is_sum = 2 * votes == votes.sum()
    is_in_us = any(names.find_home_states(name for name in votes.index if not names.is_nation(name)))
    # In another system, a unit that is called US or NA has votes of its own.
    national = set(filter(names.is_nation, votes.index[is_sum | is_in_us | ~(votes > 0)]))
    if "" in set(votes.index) - national:
        raise races.make_error("the cell is empty", row=(frame["unit"] == "").idxmax(), role="state")
    for name in set(votes.index[is_sum]) - national if len(votes) > 5 and "votes" not in races.explicit_roles else ():
        if not _is_certain(races, frame["unit"] == name):
            message = f"{name!r} has as many votes as all other rows, so it could be their total or a unit"
            as_unit = {"columns": {"votes": races.column_names["votes"]}}
            raise races.make_error(message, races.exclude_cells("state", [name]), as_unit, role="state")
    return map_distinct(frame["unit"], national.__contains__)


def _is_certain(races: Races, mask: pd.Series) -> bool:
    return races.measure == "probability" and set(races.frame["value"][mask]) in ({0}, {1})


def _identify_presidential(races: Races, rows: pd.DataFrame, options: Options, is_named: bool) -> Contest:
    codes = {name: names.find_us_unit(name) or "" for name in rows["unit"].unique()}
    if unknown := [name for name, code in codes.items() if not code]:
        suggestion = format_suggestion(unknown[0], NAMES.values())
        is_excludable = 4 * len(unknown) < len(codes) and (not suggestion or rows["date"].nunique() > 1)
        remedy = _propose_holdovers(races, None) or (races.exclude_cells("state", unknown) if is_excludable else {})
        remedy = remedy if any(names.find_home_states(codes)) else {"office": "other"}
        hint = suggestion or f"; another system needs an electoral_votes column; {_HOLDOVERS_HINT}"
        row = (rows["unit"] == unknown[0]).idxmax()
        raise races.make_error(f"{unknown[0]!r} is not a US state or district{hint}", remedy, row=row, role="state")
    found = set(codes.values())
    units = UNIT_SETS["districts" if found & set(DISTRICTS) else "states"]
    labels = [*races.column_names.values(), *rows["dem_name"].dropna().unique(), *rows["rep_name"].dropna().unique()]
    nominee_year = names.find_election_year(labels)
    if (year := _infer_year(races, options, term=4) or nominee_year) is None:
        year = YEARS[-1]
        races.notes.append(f"The table has no dates, so the election is taken to be {year}'s; `year` sets another.")
    # Polls of Senate races look like presidential ones, and the unpolled states would be filled in.
    is_early = rows["date"].max().year <= year - 2
    is_named = bool(is_named or nominee_year or found & {"DC", *DISTRICTS} or (options.year and is_early))
    if len(found) <= _MAX_SENATE_RACES and not is_named:
        message = f"the table has {len(found)} states and names no office; a presidential forecast needs all 50, or "
        as_president = {"office": "president"} if races.is_polls and not is_early else {}
        as_senate = _propose_holdovers(races, _infer_year(races, options, term=2))
        raise races.make_error(f"{message}polls and `office=president`; {_HOLDOVERS_HINT}", as_president, as_senate)
    if not options.year and year not in YEARS:
        raise races.make_error(f"{year} is no presidential election from {YEARS[0]} to {YEARS[-1]}; set `year`")
    votes = get_electors(year, units)
    if votes_name := races.column_names.get("votes"):
        own_votes = _read_votes(races, rows, map_distinct(rows["unit"], lambda name: units.index(codes[name])))
        votes[own_votes.index] = own_votes
        if votes.sum() != US_ELECTORS and "votes" not in races.explicit_roles and {*found, "DC"} == {*units}:
            message = f"the votes sum to {votes.sum():,}, not {US_ELECTORS}; use the built-in apportionment, or these"
            raise races.make_error(message, *({"columns": {"votes": name}} for name in ("", votes_name)), role="votes")
    college, day = College(votes, int(votes.sum())), options.election_day or get_election_day(year)
    return Contest(units, college, options.sides or _US_SIDES, year, us=True, election_day=day)


def _identify_other(races: Races, rows: pd.DataFrame, options: Options, office: Any, is_legislature: bool) -> Contest:
    units = rows.groupby("unit_key")["unit"].first().astype(object)
    units = units.sort_values(key=lambda column: column.map(names.normalize_label))  # Row order must not change draws.
    if len(units) > MAX_UNITS:
        raise races.make_error(f"{len(units):,} units, and the limit is {MAX_UNITS:,}", role="state")
    votes = _read_votes(races, rows, rows["unit_key"]) if "votes" in races.column_names else pd.Series(1, units.index)
    held = list(options.holdovers or (0, 0))
    for key, name in units[units.map(_HELD.search).notna() & is_legislature].items():
        if options.holdovers:
            raise races.make_error(f"the table already counts `holdovers`, as {name!r}", {"holdovers": None})
        if _is_certain(races, mask := races.frame["unit_key"] == key) and len(units) > 1:
            held[int(races.frame["value"][mask].iloc[0] != (races.first_side == "dem"))] += int(votes[key])
            units = units.drop(key)
    unit_votes, states = votes[units.index].to_numpy(), set(names.find_home_states(units)) - {None}
    if (total := int(unit_votes.sum()) + sum(held)) > MAX_VOTES:
        raise races.make_error(f"{total:,} seats with the `holdovers`, and the limit is {MAX_VOTES:,}")
    is_us = (is_legislature and bool(states)) or options.office in _CHAMBER_SIZES
    year = _infer_year(races, options, term=2 if is_us else 1)
    chamber = office if office in _CHAMBER_SIZES else "house" if total > 200 else "senate"
    is_exempt = options.office == "other" or (office == "other" and options.holdovers)
    if is_us and not is_exempt and (missing := _CHAMBER_SIZES[chamber] - total):
        fault = f"{missing:,} are in neither" if missing > 0 else f"{-missing:,} are too many"
        message = f"the table has {total - sum(held):,} seats and `holdovers` {sum(held):,}, but the {chamber.title()} "
        message += f"has {total + missing}, so {fault}; {_HOLDOVERS_HINT}; or use `office=other` for no US chamber"
        as_state_chamber = {"office": "other"} if len(states) == 1 and len(units) > 2 and not office else {}
        raise races.make_error(message, {} if any(held) else _propose_holdovers(races, year), as_state_chamber)
    day = options.election_day or (get_election_day(year) if is_us and year and year <= date.max.year else None)
    sides = options.sides or (_US_SIDES if is_us else ("Side A", "Side B"))
    college = College(unit_votes, total, held[0])
    return Contest(tuple(units), college, sides, year, False, is_legislature, (held[0], held[1]), day)


def _propose_holdovers(races: Races, year: int | None) -> dict[str, Any]:
    """The holdovers of `year`; or else of the year whose Senate races fit the table's."""
    states = list(filter(None, names.find_home_states(races.frame["unit"].unique())))
    cycles = [cycle for cycle, codes in _SENATE_STATES.items() if set(codes.split()) <= set(states)]
    year = year or next((cycle for cycle in cycles if len(states) + sum(_SENATE_HOLDOVERS[cycle]) == 100), 0)
    holdovers = _SENATE_HOLDOVERS.get(year, ())[:: 1 if races.first_side == "dem" else -1]
    return {"year": year, "holdovers": holdovers, **_MIDTERM_TIEBREAKS.get(year, {})} if holdovers else {}


def _infer_year(races: Races, options: Options, term: int) -> int | None:
    """The option; or the election, held every `term` years, in or after the last date's year; or the year column."""
    dates, cells = races.frame["date"].dropna(), " ".join(races.frame["year_text"].unique())
    if options.year or dates.empty:
        return options.year or (int(cells) if re.fullmatch(r"[12]\d{3}", cells) else None)
    years = dates.dt.year + -dates.dt.year % term
    latest, usual = int(years.max()), int(years.quantile(0.75, interpolation="lower"))
    if latest != usual and (term > 1 or races.is_polls):
        row = (years > usual).idxmax()
        message = f"{dates[row].date()} would make this the election of {latest}, but most dates are earlier"
        raise races.make_error(message, {"year": usual}, {"year": latest}, row=row, role="date")
    return latest


def _read_votes(races: Races, rows: pd.DataFrame, unit_keys: Any) -> pd.Series:
    """The votes by unit key."""
    votes, groups = rows["votes"], rows["votes"].groupby(unit_keys)
    for is_invalid, message in (
        (~(votes.between(0, MAX_VOTES) & (votes % 1 == 0)), f"expected a whole number from 0 to {MAX_VOTES:,}"),
        (votes != groups.transform("first"), "the unit has another number in an earlier row"),
    ):
        if is_invalid.any():
            raise races.make_error(message, row=is_invalid.idxmax(), role="votes")
    if not 0 < (total := groups.first().sum()) <= MAX_VOTES:
        raise races.make_error(f"the votes sum to {total:,.0f}; expected 1 to {MAX_VOTES:,}", role="votes")
    return groups.first().astype(int)
