"""From a table to `Races`. Only this stage sees the table, so it raises every error that unused columns resolve."""

import re
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from replication.forecasting.inputs import names
from replication.forecasting.inputs.layout import HEADER_HINTS, Layout, format_role
from replication.forecasting.inputs.races import Races
from replication.forecasting.inputs.sides import find_label_column, normalize_value, read_sides
from replication.forecasting.options import Options
from replication.tables import Column, Source, read_table
from replication.tables.column import format_cells
from replication.tables.numbers import BOOLEAN_WORDS, MISSING_VALUES
from replication.tables.roles import parse_assignments
from replication.tables.text import map_distinct

_SUBGROUP = re.compile(r"\b(democrat|republican|independent|dem|rep|gop|m[ae]n|wom[ae]n|male|female)s?\b", re.I)
_EXCLUDED_ROWS = (
    ("state", re.compile("^((grand )?totals?|sum|overall|all)$", re.I), "a total is not a unit"),
    ("population", _SUBGROUP, "the poll is of one party's voters or of one sex"),
)
_WIN_PROBABILITY = re.compile(r"(?:(dem|rep)_probability=|probability=(?=.*win)).*(prob|chance|odds)", re.I)
_TEXT_COLUMNS = {role: f"{role}_text" for role in ("date", "year", "office", "poll_id")}
_TEXT_COLUMNS |= {"dem_candidate": "dem_name", "rep_candidate": "rep_name"}


def read_races(source: Source, options: Options) -> tuple[Races, str]:
    """The tidy table, and a sentence on the columns that were read."""
    explicit = parse_assignments(options.columns, "columns")
    hints = [*HEADER_HINTS, *explicit.values()]
    table = read_table(source, hints=hints, conventions=options.conventions, where=options.where)
    layout = Layout(table, explicit, options.sides, "polls" if options.polls else "forecast")
    for role, pattern, reason in _EXCLUDED_ROWS:  # Their cells are never converted, so they may be out of range.
        if (column := layout.roles.get(role)) and (mask := column.map(pattern.search, bool)).any() and not mask.all():
            table = table.drop_rows(mask, reason)
            layout = Layout(table, explicit, options.sides, "polls" if layout.is_polls else "forecast")
    _check_measure(layout)
    if layout.is_polls and "date" not in layout.roles:
        layout.require_role("date", [column for column in reversed(layout.unused_columns) if column.has_dates()])
    date_column = layout.roles.get("date")
    dates = pd.Series(date_column.propose_exclusion().dates(missing=True) if date_column else pd.NaT, table.rows)
    if not layout.is_polls and (mask := _find_invalid_dates(dates, layout)).any():
        table = table.drop_rows(mask, "a value on that date is not a number, or is out of range")
        layout = Layout(table, explicit, options.sides, "forecast")
    rows, roles = read_units(layout).assign(date=dates.astype("datetime64[s]")), layout.roles
    rows["votes"] = roles["votes"].numbers(missing=True) if "votes" in roles else np.nan
    rows["size"] = _read_sample_sizes(roles["sample_size"]) if "sample_size" in roles else np.nan
    for role, name in _TEXT_COLUMNS.items():
        rows[name] = roles[role].to_categorical() if role in roles else pd.Categorical([""]).repeat(len(rows))
    labels = find_label_column(rows, layout)
    rows["is_repeated"] = False if layout.is_polls else _find_repeated_rows(rows, layout, labels)
    frame = read_sides(rows, layout, labels, parse_assignments(options.counts_as, "counts_as"))
    measure, dem, rep = _resolve_measure(frame, layout), frame["dem"], frame["rep"]
    margin = 100 * (dem - rep if measure == "share" else dem.fillna(-rep))
    # Rounding makes 55% and 0.55 the same float, so that they give the same draws.
    frame["value"] = (dem / (dem + rep)).round(12) if measure == "probability" else margin.round(10)

    used = {role: column.name for role, column in roles.items() if labels or role not in ("party", "candidate")}
    used |= {format_role(side, measure): column.name for side, column in layout.values.items()}
    uses = {name: role for role, name in used.items()} | {column.name: "a third's" for column in layout.third_values}
    summary = f"Columns read: {', '.join(f'{name!r} as {role}' for name, role in uses.items())}."
    if unused := [name for name in table.names if name not in uses]:
        summary += f" Left out: {format_cells(unused, 12)}."
    origin, notes = table.grid.origin, list(table.notes)
    return Races(frame, origin, used, set(layout.explicit), measure, layout.side_names, layout.is_polls, notes), summary


def _find_invalid_dates(dates: pd.Series, layout: Layout) -> np.ndarray:
    """The rows of each date before the last that has an invalid value, unless most dates have one."""
    columns = [column.transform_text(lambda text: normalize_value(text, layout)) for column in layout.values.values()]
    is_invalid = np.any([column.is_invalid_share() for column in columns], axis=0)
    invalid_dates = dates[is_invalid & (dates < dates.max())].unique()
    return dates.isin(invalid_dates).to_numpy() & (2 * len(invalid_dates) <= dates.nunique())


def _check_measure(layout: Layout) -> None:
    """Refuse a table with no measure, or with a column that may be a win probability beside a less direct measure."""
    proposals = list(layout.propose_measures())
    message = f"expected a column named {'' if layout.is_polls else 'probability, or '}margin, or dem_share with "
    message += f"rep_share; the columns are {format_cells(layout.table.names)}. Name yours as in `columns=margin=NAME`"
    if layout.values:
        if layout.measure == "probability" or any(role.endswith(("margin", "share")) for role in layout.explicit):
            return
        proposals = [item for item in proposals if _WIN_PROBABILITY.match("=".join(next(iter(item.items()))))]
        if not proposals:
            return
        proposals.append({format_role(side, layout.measure): column.name for side, column in layout.values.items()})
        message = f"the forecast could be in {format_cells([name for item in proposals for name in item.values()])}"
    raise layout.table.make_error(message, None, [{"columns": item} for item in proposals] or _propose_by_range(layout))


def _propose_by_range(layout: Layout) -> list[dict[str, Any]]:
    """For columns with unknown names: two that sum to most of 100% as the `sides`, and fractions as probabilities."""
    values = pd.DataFrame({column.name: column.to_floats() for column in layout.numeric_columns})
    totals = {pair: values[list(pair)].sum(axis="columns") for pair in combinations(values.columns[:12], 2)}
    pairs = [pair for pair, total in totals.items() if any(total.between(0.6 * n, 1.01 * n).all() for n in (1, 100))]
    fractions = [name for name in values if values[name].between(0, 1).all() and values[name].nunique() > 2]
    return [{"sides": pair} for pair in pairs] or [{"columns": {"probability": name}} for name in fractions]


def read_units(layout: Layout) -> pd.DataFrame:
    """Each source row's `unit`, such as OH, AZ-1 or OH-special, and a `unit_key` that is equal for all spellings."""
    if office := layout.roles.get("office"):
        counts = pd.Series(office.map(str.casefold)).value_counts().drop("", errors="ignore")
        if len(counts) > 1:
            offices = sorted(counts.index, key=lambda text: not re.search("^p$|pres", text))
            alternatives = [{"where": [f"{office.name}={text}"]} for text in offices]
            raise office.make_error(None, f"the table mixes {format_cells(offices)}", alternatives)
    candidates = [] if "state" in layout.roles else [item for item in layout.unused_columns if not item.has_values()]
    us_candidates = [column for column in candidates if any(names.find_home_states(column.get_distinct_values()[:99]))]
    units = layout.require_role("state", us_candidates or candidates).to_categorical()
    if district := layout.roles.get("district"):
        indices, pairs = pd.MultiIndex.from_arrays([units, district.to_categorical()]).factorize()
        if len(pairs) > len(units.categories) or "district" in layout.explicit:
            units = pd.Categorical([_format_seat(state, seat, district.name.lower()) for state, seat in pairs])[indices]
    keys = map_distinct(units.categories, lambda name: names.find_us_unit(name) or names.normalize_label(name))
    return pd.DataFrame({"unit": units, "unit_key": pd.factorize(keys)[0][units.codes]}, layout.table.rows)


def _format_seat(state: str, district: str, column_name: str) -> str:
    code = names.find_home_state(state)
    flag = (BOOLEAN_WORDS | ({"0": 0, "1": 1} if column_name == "special" else {})).get(district.lower())
    if flag == 0 or district.lower() in MISSING_VALUES:
        return names.find_us_unit(state) or state
    is_full_name = code and names.find_home_state(district) == code
    return district if is_full_name else f"{code or state}-{column_name if flag else district}"


def _read_sample_sizes(column: Column) -> np.ndarray:
    """A sample size is an integer, so 1,200 and 1.200 are unambiguous. `800 LV` is 800 likely voters."""
    pattern = re.compile(r" ?\b(LV|RV|A|V)$|(?<=\d)[.,](?=\d{3}\b)")
    sizes = column.transform_text(lambda text: pattern.sub("", text)).propose_exclusion().numbers(missing=True)
    if (sizes < 1).any():
        raise column.make_error(int(np.argmax(sizes < 1)), "expected a sample size of 1 or more")
    return sizes


def _find_repeated_rows(rows: pd.DataFrame, layout: Layout, labels: Column | None) -> pd.Series:
    """Where a row repeats a unit, date and candidate. On the last date, that is an error."""
    label_keys = [column.factorize()[1] for column in (labels, labels and layout.roles.get("candidate")) if column]
    groups = rows.groupby(["unit_key", "date", *label_keys], dropna=False).ngroup()
    is_repeated = groups.duplicated() & (rows["unit"] != "")
    if not (is_fatal := is_repeated & ~(rows["date"] < rows["date"].max())).any():
        return is_repeated
    second = int(is_fatal.argmax())
    first = int(np.argmax(groups == groups.iloc[second]))
    columns = [*layout.unused_columns, *filter(None, [layout.roles.get("year")])]
    differing = [column for column in columns if column.get_cell(first) != column.get_cell(second)]
    alternatives: list[dict[str, Any]] = []
    for column in sorted(differing, key=lambda column: len(column.get_distinct_values())):
        texts, indices = column.factorize()
        unit_counts = rows["unit_key"].groupby(indices).nunique()
        if "date" not in layout.roles and column.has_dates():
            alternatives.insert(0, {"columns": {"date": column.name}})
        elif not labels and {"dem", "rep"} <= set(map(names.parse_party, texts[:1000])):
            alternatives.insert(0, {"columns": {"party": column.name}})
        elif len(texts) <= 20 and 2 * unit_counts.min() > rows["unit_key"].nunique():  # Such as several models.
            alternatives += [{"where": [f"{column.name}={text}"]} for text in texts]
        elif re.search("dist|seat|race|special|class", column.name, re.IGNORECASE):
            alternatives.append({"columns": {"district": column.name}})
    alternatives += [{"polls": True}] * (layout.measure != "probability" and "date" in layout.roles)
    message = f"{rows['unit'].iloc[second]} repeats {layout.table.grid.origin.format_row(rows.index[first])}"
    raise layout.roles["state"].make_error(second, message, alternatives)


def _resolve_measure(frame: pd.DataFrame, layout: Layout) -> str:
    """Tell shares from probabilities, where the names do not. Only probabilities are often near 0 or 1."""
    measure, is_unnamed = layout.measure.replace("unnamed", "share"), layout.measure == "unnamed"
    if measure != "share" or layout.is_polls or any(role.endswith("share") for role in layout.explicit):
        return measure
    extreme_fraction, unit_count = ((frame["dem"] - frame["rep"]).abs() > 0.7).mean(), frame["unit_key"].nunique()
    is_extreme = extreme_fraction > 1 / 3 and unit_count >= 10
    is_moderate = (frame["dem"] + frame["rep"]).median() <= 0.985 or (extreme_fraction < 0.1 and unit_count > 40)
    readings = ["probability"] * (is_extreme or (is_unnamed and not is_moderate))
    readings.insert(int(is_extreme), "share")
    if len(readings) == 1 or (is_extreme and is_unnamed):
        return readings[0]
    columns = [{format_role(side, item): column.name for side, column in layout.values.items()} for item in readings]
    message = "the values could be vote shares or win probabilities"
    raise layout.table.make_error(message, None, [{"columns": item} for item in columns])
