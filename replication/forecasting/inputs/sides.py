"""Each side's value in each race, from a column or from a row for each candidate."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from replication.forecasting.inputs import names
from replication.forecasting.inputs.layout import Layout
from replication.runtime.errors import InputError
from replication.tables import Column
from replication.tables.column import format_cells
from replication.tables.text import map_distinct

_UNDECIDED_SHARE = 0.15
"""This much of what a poll gives to no candidate is taken to be undecided."""
_NAMED_LEAD = re.compile(r"([^\W\d_]+) ?\+ ?([\d.,]+) ?%?")
_BOUND = re.compile(r"< ?(?P<low>[0-5]?(\.\d+)?) ?%?|> ?(?P<high>9[5-9](\.\d+)?|0?\.9[5-9]\d*) ?%?")
_LEADER_NAME = re.compile("lead|ahead|favou?r|winner|party", re.IGNORECASE)
_INCUMBENT_NAME = re.compile("held|incumbent|current|prev|last", re.IGNORECASE)
_POLL_KEYS = ("pollster", "start_date", "sample_size", "population", "poll_id", "question_id")


def _parse_side(text: str, layout: Layout) -> str:
    own_names = {names.normalize_label(name): side for side, name in layout.side_names.items()}
    return own_names.get(names.normalize_label(text)) or names.parse_party(text) or "third"


def find_label_column(rows: pd.DataFrame, layout: Layout) -> Column | None:
    """The column that says whose value each row holds, or None if the values are one side's.

    With one row for each race, a column that names both parties is ambiguous if it is called `party`, or if both
    parties' rows lie on the same side of even, as the leader's values do.
    """
    if (values := layout.values.get("")) is None or any(map(_NAMED_LEAD.fullmatch, values.get_distinct_values())):
        return None
    leads = pd.Series(_read_values(values, layout) - (0 if layout.measure == "margin" else 0.5))
    labels = [layout.roles[role] for role in ("party", "candidate") if role in layout.roles]
    is_long = rows.duplicated(["unit_key", "date"], keep=False).mean() > 0.5
    is_settled = is_long or bool({"party", "candidate"} & layout.explicit.keys() & layout.roles.keys())
    value_words = set(names.split_words(values.name))  # `nyt_margin` likelier belongs to `nyt_winner` than to `winner`.
    unused = sorted(layout.unused_columns, key=lambda column: bool(_INCUMBENT_NAME.search(column.name)))
    for column in [*labels, *sorted(unused, key=lambda column: -len(value_words & {*names.split_words(column.name)}))]:
        if len(texts := column.get_distinct_values()) > 5000:
            continue
        sides = column.map(lambda text: _parse_side(text, layout))
        has_parties = (sides != "third").mean() > 0.25  # A few candidates may share a nominee's surname.
        if column in labels and has_parties and (is_settled or len(set(sides)) == 1):
            return column
        readings: list[dict[str, object]] = [{"columns": {"party": column.name}}]
        if not has_parties:
            could_name_leaders = len(texts) == 2 or (leads.min() >= 0 and not column.has_values())
            if not (could_name_leaders and len(texts) > 1 and _LEADER_NAME.search(column.name)):
                continue
            sides = np.where(column.equals(texts[0]), "dem", "rep")
            readings = [readings[0] | reading for reading in _propose_sides(column, leads)]
        is_one_sided = leads[sides == "dem"].median() * leads[sides == "rep"].median() > 0
        if not is_settled and (is_one_sided or column in labels):
            role = f"{layout.first_side}_{layout.measure}"
            message = f"{values.name!r} could belong to the side in this column, or always to the first side"
            message += "" if readings else f". Add a column of D and R; or, for the latter, use `columns={role}=NAME`"
            readings += [{"columns": {layout.measure: None, role: values.name}}] * bool(readings)
            raise column.make_error(None, message, readings if is_one_sided else readings[::-1])
    if labels and is_settled:
        message = f"expected D and R, or the two `sides`; got {format_cells(labels[0].get_distinct_values(), 8)}"
        raise labels[0].make_error(None, message, _propose_sides(labels[0], leads))
    _check_against_shares(leads, layout)
    return None


def _propose_sides(labels: Column, leads: pd.Series) -> list[dict[str, object]]:
    """The two labels with the largest totals as the `sides`, if the labels are few enough to be parties."""
    totals = (leads + 0.5).groupby(labels.map(str)).sum()
    return [{"sides": tuple(totals.nlargest(2).index)}] * (2 <= len(totals) <= min(max(len(leads) // 2, 2), 12))


def _check_against_shares(leads: pd.Series, layout: Layout) -> None:
    """Refuse values that mostly favour one side where both sides' shares favour the other."""
    if all(layout.shares.values()) and layout.measure not in layout.explicit:
        first, second = (layout.shares[side][0].to_floats() for side in layout.side_names)
        if leads[first > second].median() < 0 or leads[first < second].median() > 0:
            shares = {f"{side}_share": columns[0].name for side, columns in layout.shares.items()}
            readings = [shares, {f"{layout.first_side}_{layout.measure}": layout.values[""].name}]
            message = f"as the first side's values, these contradict {format_cells(list(shares.values()))}"
            raise layout.values[""].make_error(None, message, [{"columns": item} for item in readings])


def normalize_value(text: str, layout: Layout) -> str:
    """`R+2.5` and `even` as margins, and `<1%` as the midpoint of its range."""
    if layout.measure == "margin" and (lead := _NAMED_LEAD.fullmatch(text)):
        return {"dem": f"{lead[2]}%", "rep": f"-{lead[2]}%"}.get(_parse_side(lead[1], layout), text)
    if layout.measure != "margin" and (bound := _BOUND.fullmatch(text)) and (bound["low"] or bound["high"]):
        number = float(bound["low"] or bound["high"])
        limit = 0 if bound["low"] else 1 if number < 1 else 100
        return f"{(number + limit) / 2:.6f}{'%' * text.endswith('%')}"
    return "0" if layout.measure == "margin" and text.lower() in ("even", "tie", "tied") else text


def _read_values(column: Column, layout: Layout) -> np.ndarray:
    """The measure as fractions, or as counts."""
    if layout.measure == "count":
        return column.numbers(missing=True)
    column = column.transform_text(lambda text: normalize_value(text, layout)).propose_exclusion(layout.is_polls)
    return column.shares(signed=layout.measure == "margin", missing=True)


def read_sides(rows: pd.DataFrame, layout: Layout, labels: Column | None, counts_as: Mapping[str, str]) -> pd.DataFrame:
    """The first of each race's `rows`, with `dem`, `rep`, `third` and their candidates' names."""
    entries = _list_candidates(rows, layout, labels) if labels else _stack_columns(rows, layout)
    races = rows.loc[entries.drop_duplicates("race").index].reset_index(names="row")
    if labels:
        races["is_repeated"] = rows["is_repeated"].groupby(entries["race"]).any()
        for side in ("dem", "rep") if "candidate" in layout.roles else ():
            races[f"{side}_name"] = entries[entries["side"] == side].groupby("race")["name"].first()
    listed_thirds = entries[entries["side"] == "third"]
    overrides = _parse_counts_as(counts_as, listed_thirds, layout)
    for column in ("name", "label") if overrides else ():
        sides = map_distinct(entries[column], lambda text: overrides.get(names.normalize_label(text), "third"))
        entries["side"] = entries["side"].where(entries["side"] != "third", sides)

    # One party's candidates are summed. A third who counts for a side adds to its probability, or rivals its share.
    totals = entries.groupby(["race", "side", "label"], observed=True, as_index=False)["value"].sum(min_count=1)
    is_probability = layout.measure == "probability"
    for side in ("dem", "rep"):
        by_race = totals[totals["side"] == side].groupby("race")["value"]
        races[side] = by_race.sum(min_count=1) if is_probability else by_race.max()
    if is_probability and len(layout.values) == 2:  # An empty cell is 0, not 1 minus the other side's value.
        races = races.fillna({"dem": 0, "rep": 0})
    thirds = totals[totals["side"] == "third"].dropna().sort_values("value").groupby("race").last()
    races["third"], races["third_name"] = thirds["value"], thirds["label"].astype(object)
    if layout.measure not in ("margin", "count"):
        remainder = (1 - totals.groupby("race")["value"].sum(min_count=1)).clip(0)
        side_count, is_exhausted = races[["dem", "rep"]].count(axis="columns"), remainder < 0.05
        if is_probability or not layout.has_probabilities:  # With no third listed, the remainder is one candidate's.
            is_unlisted = (side_count == 2) & ~races.index.isin(listed_thirds.dropna(subset="value")["race"])
            unlisted = (remainder - _UNDECIDED_SHARE * layout.is_polls).where(is_unlisted)
            races = races.fillna({"third": unlisted, "third_name": "other"})
        # An absent side has the remaining probability or two-party share, or else no votes if none remain.
        is_complement = is_probability or (len(layout.values) == 1 and not labels)
        absent = remainder[(side_count == 1) | is_exhausted] if is_complement else 0 * remainder[is_exhausted]
        if is_complement or not layout.is_polls:
            races = races.fillna({"dem": absent, "rep": absent})
    if (side := overrides.get("other", "neither")) != "neither":
        races[side] = races[side] + races["third"].fillna(0) if is_probability else np.fmax(races[side], races["third"])
    return races.assign(third=np.nan if "other" in overrides else races["third"]).set_index("row")


def _parse_counts_as(counts_as: Mapping[str, str], thirds: pd.DataFrame, layout: Layout) -> dict[str, str]:
    known, overrides = list(dict.fromkeys([*thirds["label"].unique(), *thirds["name"].unique(), "other"])), {}
    for party, text in counts_as.items():
        is_first = names.parse_side(text, list(layout.side_names.values()))
        if names.normalize_label(party) not in map(names.normalize_label, known):
            raise InputError(f"`counts_as={party}={text}`: no such third party; there are {format_cells(known, 12)}")
        if is_first is None and text.lower() != "neither":
            raise InputError(f"`counts_as={party}={text}`: expected {', '.join(layout.side_names.values())} or neither")
        overrides[names.normalize_label(party)] = "neither" if is_first is None else [*layout.side_names][1 - is_first]
    return overrides


def _stack_columns(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """An entry for each race and candidate: `race`, `side`, `value`, `name`, and a third's party as `label`."""
    columns = [(side or layout.first_side, "", _read_values(column, layout)) for side, column in layout.values.items()]
    main_column = next(iter(layout.values.values()))
    if layout.measure == "margin":  # Cells that name the leader give the `dem` side's margin, under any heading.
        has_names = any(map(_NAMED_LEAD.fullmatch, main_column.get_distinct_values()))
        columns = [("dem" if has_names else columns[0][0], "", columns[0][2])]
    # A third candidate's values are often too small to show their scale, so they take the main column's.
    scale = 100 if layout.third_values and np.nansum(main_column.to_floats()) > 10 * np.nansum(columns[0][2]) else 1
    columns += [("third", column.name, column.to_floats() / scale) for column in layout.third_values]
    races = pd.DataFrame({"race": range(len(rows))}, rows.index)
    return pd.concat(races.assign(side=side, label=name, name=name, value=values) for side, name, values in columns)


def _list_candidates(rows: pd.DataFrame, layout: Layout, labels: Column) -> pd.DataFrame:
    """The entries of `_stack_columns`, from a row for each candidate."""
    entries = rows[["unit_key", "date"]].assign(value=_read_values(layout.values[""], layout))
    entries["side"], entries["label"] = labels.map(lambda text: _parse_side(text, layout)), labels.map(str)
    entries["name"] = layout.roles.get("candidate", labels).map(str)
    poll_keys = [layout.roles[role].factorize()[1] for role in _POLL_KEYS if layout.is_polls and role in layout.roles]
    race = entries.groupby(["unit_key", "date", *poll_keys], dropna=False, sort=False).ngroup()
    if layout.measure == "count":  # A candidate on several parties' ballot lines has the side of the major one.
        major_side = entries.groupby([race, "name"])["side"].transform("min")
        entries["side"], entries["label"] = major_side.where(entries["name"] != "", entries["side"]), entries["name"]
    elif layout.is_polls:  # A party's next row starts the next question, if both parties have equally many rows.
        question = entries.groupby([race, "side", entries["name"].where(entries["side"] == "third", "")]).cumcount()
        dem_count, rep_count = ((entries["side"] == side).groupby(race).transform("sum") for side in ("dem", "rep"))
        entries["value"] = entries["value"].where((dem_count == rep_count) | (dem_count * rep_count == 0))
        race = entries.groupby([race, question], sort=False).ngroup()
    return entries.assign(race=race, label=entries["label"].replace("", "other").where(entries["side"] == "third", ""))
