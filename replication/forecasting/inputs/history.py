"""A user's table of past winners, votes or shares."""

import re

import numpy as np
import pandas as pd

from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.layout import HEADER_HINTS, Layout
from replication.forecasting.inputs.names import find_us_unit, parse_side
from replication.forecasting.inputs.sides import find_label_column, read_sides
from replication.forecasting.inputs.tidy import read_units
from replication.tables import Column, Conventions, Source, Table, read_table
from replication.tables.column import format_cells
from replication.tables.text import format_names, map_distinct


def read_winners(source: Source, contest: Contest, conventions: Conventions, notes: list[str]) -> np.ndarray:
    """1 where the first side won, (election, unit), for the years before the contest's, in ascending order."""
    table = read_table(source, hints=[*HEADER_HINTS, *contest.units, *contest.names], conventions=conventions)
    layout = Layout(table, {}, contest.sides, "history")
    has_unit_rows, has_year_rows = "state" in layout.roles, "year" in layout.roles
    # A wide table has a column of winners for each year, or for each unit.
    year_names = [name for name in table.names if re.fullmatch(r"\d{4}", name)]
    wide = year_names if has_unit_rows else [name for name in table.names if _get_key(name, contest)]
    if has_year_rows or (has_unit_rows and not wide):
        years = layout.require_role("year").numbers()
    else:
        years = np.array(wide, float) if has_unit_rows else np.arange(-len(table), 0, dtype=float)
    if not (is_earlier := years < (contest.year or np.inf)).any():
        raise table.make_error(f"no election before {contest.year}; check `year`")
    if not is_earlier.all():
        notes.append(f"Elections of {contest.year} and later are left out of the history.")
    elif not contest.year or years[0] < 0:
        notes.append("With no year for the forecast or for the history, every election in the history counts.")

    # The cells of later elections and of other units are never read, so they may be empty.
    is_used = is_earlier if has_year_rows or not has_unit_rows else np.True_
    if has_unit_rows:
        is_used = is_used & map_distinct(read_units(layout)["unit"], lambda name: bool(_get_key(name, contest)))
    if not is_used.any() or not (has_unit_rows or wide):
        raise table.make_error(f"no result for {format_names(contest.names)}; there are {format_cells(table.names)}")
    layout = Layout(table := table.take(is_used), {}, contest.sides, "history")
    rows = read_units(layout) if has_unit_rows else pd.DataFrame({"date": years[is_used]}, table.rows)
    if has_unit_rows and has_year_rows:
        return _pivot_winners(_read_results(rows.assign(date=years[is_used]), layout, contest), table, contest, notes)
    keys = {name: {"date": float(name)} if has_unit_rows else {"unit": name} for name in wide}
    wide = np.array(wide)[is_earlier].tolist() if has_unit_rows else wide
    results = pd.concat(rows.assign(**keys[name], won=_parse_winners(table.column(name), contest)) for name in wide)
    return _pivot_winners(results, table, contest, notes)


def _read_results(rows: pd.DataFrame, layout: Layout, contest: Contest) -> pd.DataFrame:
    """`rows` with `won`. A third party's win, or a tie, counts for the second side."""
    if "winner" in layout.roles and not ("" in layout.values and rows.duplicated(["unit_key", "date"]).any()):
        return rows.assign(won=_parse_winners(layout.roles["winner"], contest))
    if not layout.values:
        message = "expected a column named winner; or dem_votes with rep_votes, or dem_share with rep_share; or party "
        raise layout.table.make_error(f"{message}with votes; the columns are {format_cells(layout.table.names)}")
    for column in (column for column in layout.values.values() if column.is_missing().any()):
        raise column.make_error(int(column.is_missing().argmax()), "expected a number, got an empty cell")
    layout.measure = "margin" if layout.measure == "margin" else "count"  # The scale of shares does not matter.
    results = read_sides(rows.assign(is_repeated=False), layout, find_label_column(rows, layout), {})
    first, second = (results[side] for side in layout.side_names)
    lead = first.fillna(-second) if layout.measure == "margin" else first - np.fmax(second.fillna(0), results["third"])
    return results.assign(won=lead > 0)


def _parse_winners(column: Column, contest: Contest) -> np.ndarray:
    winners = column.map(lambda text: parse_side(text, contest.sides), float)
    if np.isnan(winners).any():
        raise column.make_error(int(np.isnan(winners).argmax()), "expected a winner: 1 or 0, D or R, or one of `sides`")
    return winners


def _get_key(name: str, contest: Contest) -> str:
    """One spelling for a unit of the contest, or for the home state of one; otherwise ""."""
    if (index := contest.find_unit(name)) is not None:
        return contest.units[index]
    return code if (code := find_us_unit(name)) and code in contest.home_states else ""


def _pivot_winners(results: pd.DataFrame, table: Table, contest: Contest, notes: list[str]) -> np.ndarray:
    results = results.assign(unit=map_distinct(results["unit"], lambda name: _get_key(name, contest)))
    for row, result in results[results.duplicated(["date", "unit"]).to_numpy()].iterrows():
        raise table.grid.origin.make_error(f"a second result for {result['unit']} in {result['date']:g}", row)
    winners = results.pivot(index="date", columns="unit", values="won").astype(float)
    pairs = zip(contest.units, contest.home_states, strict=True)  # A district with no history takes its state's.
    keys = [unit if unit in winners else _get_key(home or unit, contest) for unit, home in pairs]
    winners = winners.reindex(columns=keys)
    if (has_all_units := winners.notna().cummax().all(axis="columns")).any() and not has_all_units.all():
        notes.append(f"Elections before {has_all_units.idxmax():g} lack some units, and are left out of the history.")
        winners = winners[has_all_units]
    if (is_incomplete := winners.isna().any(axis="columns")).any():
        year = is_incomplete.idxmax()
        absent = format_names(np.array(contest.names)[winners.loc[year].isna()].tolist())
        raise table.make_error(f"no result for {absent}" + (f" in {year:g}" if year > 0 else ""))
    return winners.to_numpy(int)
