"""The role of each column. A name with one reading is used; other candidates are only proposed, as alternatives."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

import numpy as np

from replication.forecasting.inputs import names
from replication.tables import Column, Table
from replication.tables.column import format_cells
from replication.tables.roles import assign_roles

_ALIASES = tomllib.loads(files().joinpath("aliases.toml").read_text("utf-8"))
_OTHER_QUANTITY = re.compile("flip|pick.?up|tipping|error", re.IGNORECASE)
_VALUE_ROLES = [f"{side}{measure}" for measure in _ALIASES["fragments"] for side in ("", "dem_", "rep_")]
HEADER_HINTS = " ".join(" ".join(_ALIASES[key].values()) for key in ("forecast", "polls", "measures")).split()
HEADER_HINTS += _VALUE_ROLES
_MEASURES = {"forecast": "probability margin share unnamed", "polls": "share unnamed margin"}
_MEASURES["history"] = "count share unnamed margin"


def format_role(side: str, measure: str) -> str:
    return f"{side}_{measure.replace('unnamed', 'share')}".lstrip("_")


class Layout:
    """A table of the `kind` "forecast", "polls" or "history", with the roles of its columns.

    The sides are `dem` and `rep` in every election; `side_names` has the first side first. `explicit` is the `columns`
    option. `values` has the columns of the most direct `measure` by side, under "" if a name gives no side.
    """

    def __init__(self, table: Table, explicit: Mapping[str, str], sides: Sequence[str] | None, kind: str) -> None:
        self.table, self.explicit = table, {role.lower(): name for role, name in explicit.items()}
        self.first_side, second_side = ("rep", "dem") if sides and names.find_democrat(sides) == 0 else ("dem", "rep")
        self.side_names = dict(zip((self.first_side, second_side), sides or ("D", "R"), strict=True))
        self.roles = self._assign_roles("polls" if kind == "forecast" else kind)
        chosen = {role.rpartition("_")[::2]: self.roles[role] for role in _VALUE_ROLES if role in self.roles}
        if len(measures := {measure for _, measure in chosen}) > 1 or len({not side for side, _ in chosen}) > 1:
            raise table.make_error("`columns` must name one measure, as one column or as a column for each side")
        matches = self._match_measures()
        self.shares = {side: matches[side, "share"] or matches[side, "unnamed"] for side in ("dem", "rep")}
        self.has_probabilities = any(measure == "probability" and side != "other" for side, measure in matches)
        has_marker = "sample_size" in explicit or table.find_column(*_ALIASES["poll_markers"].split())
        uses_probabilities = "probability" in measures if measures else self.has_probabilities and kind != "polls"
        self.is_polls = kind == "polls" or (kind == "forecast" and bool(has_marker) and "date" in self.roles)
        self.is_polls &= not uses_probabilities
        kind = "polls" if self.is_polls else kind.replace("polls", "forecast")
        self.roles = {role: column for role, column in self._assign_roles(kind).items() if role not in _VALUE_ROLES}
        matches.update({key: [column] for key, column in chosen.items()})
        for self.measure in measures or _MEASURES[kind].split():
            self.values = self._select_values(matches, [side for side, _ in chosen])
            if self.values:
                break
        thirds = matches["other", self.measure] or matches["other", self.measure.replace("share", "unnamed")]
        self.third_values = [] if self.measure == "margin" or "" in self.values else thirds

    @property
    def unused_columns(self) -> list[Column]:
        used = {column.position for column in (*self.roles.values(), *self.values.values(), *self.third_values)}
        return [self.table.get_column_at(position) for position in self.table.headings if position not in used]

    @property
    def numeric_columns(self) -> list[Column]:
        """The unused columns that could hold a measure."""
        columns = [column for column in self.unused_columns if column.name and column.has_values()]
        return [column for column in columns if not (_is_outcome(column) or _OTHER_QUANTITY.search(column.name))]

    def require_role(self, role: str, candidates: Sequence[Column] = ()) -> Column:
        if role not in self.roles:
            message = f"no column has the role {role!r}; the columns are {format_cells(self.table.names)}"
            raise self.table.make_error(message, None, [{"columns": {role: column.name}} for column in candidates])
        return self.roles[role]

    def propose_measures(self) -> Iterator[dict[str, str]]:
        """Values of the `columns` option, for unused numeric columns whose names contain a word for a measure."""
        side_words = self._list_side_words()
        for measure, pattern in list(_ALIASES["fragments"].items())[self.is_polls :]:
            by_side = defaultdict(list)
            for column in self.numeric_columns:
                if re.search(pattern, column.name, re.IGNORECASE):
                    by_side[next(filter(None, map(side_words.get, _split_name(column))), "")].append(column.name)
            pairs = list(zip(by_side["dem"], by_side["rep"], strict=False))
            yield from ({f"dem_{measure}": dem, f"rep_{measure}": rep} for dem, rep in pairs)
            for side in () if pairs else ("dem", "rep", ""):
                yield from ({format_role(side, measure): name} for name in by_side[side])

    def _assign_roles(self, kind: str) -> dict[str, Column]:
        texts = _ALIASES["forecast"] | _ALIASES[kind]
        aliases = {role: texts.get(role, "").split() for role in (*texts, *_ALIASES["polls"], *_VALUE_ROLES)}
        columns = [self.table.find_column(name) for name in aliases["state"] if name.startswith("state")]
        aliases["state"][:0] = [column.name for column in columns if column and not column.has_values()]  # Not FIPS.
        roles = assign_roles(self.table, aliases, self.explicit)
        first_column = self.table.get_column_at(min(self.table.headings))
        return roles if first_column.name or first_column.has_values() else {"state": first_column} | roles

    def _list_side_words(self) -> dict[str, str]:
        """The side (`dem`, `rep` or `other`) that each word stands for in a column name."""
        words = dict.fromkeys(" ".join([_ALIASES["third_words"], *names.NOMINEES["other"]]).split(), "other")
        words |= names.PARTY_WORDS | names.NOMINEE_PARTIES | {name: side for side, name in self.side_names.items()}
        for suffix in ("inc", "chal"):  # FiveThirtyEight names the incumbent and the challenger in further columns.
            if column := self.table.find_column(f"candidate_{suffix}"):
                words[suffix] = names.parse_party(column.get_cell(0)) or "other"
        return {"".join(names.split_words(word)): side for word, side in words.items() if names.split_words(word)}

    def _match_measures(self) -> defaultdict[tuple[str, str], list[Column]]:
        """The columns without a role, by the side and the measure that their names give."""
        matches, side_words = defaultdict(list), self._list_side_words()
        positions = self.table.headings.keys() - {column.position for column in self.roles.values()}
        for measure, aliases in _ALIASES["measures"].items():
            side, word = "|".join(side_words), "|".join(aliases.replace("_", "").split())
            for column in map(self.table.get_column_at, sorted(positions)):
                key = "".join(part for part in _split_name(column) if part not in _ALIASES["ignored_words"].split())
                match = re.fullmatch(rf"({side})(?:{word})|(?:{word})({side})?", key)
                if key and match and not _is_outcome(column):
                    matches[side_words.get(match[1] or match[2], ""), measure].append(column)
        return matches

    def _select_values(self, matches: Mapping[tuple[str, str], list[Column]], sides: list[str]) -> dict[str, Column]:
        """A probability or a margin needs one column. Shares and counts need a column or a row for each side."""
        columns = {side: matches[side, self.measure] for side in ("dem", "rep", "")}
        needs_pair = self.measure not in ("probability", "margin")
        if needs_pair and sides and "" not in sides:  # The side that `columns` omits may have a usual name.
            columns = {side: columns[side] or matches[side, "unnamed"] for side in ("dem", "rep")}
            sides = list(columns)
        elif not sides:
            has_sided = (all if needs_pair else any)([columns["dem"], columns["rep"]])
            has_labels = bool({"party", "candidate"} & self.roles.keys())
            sides = ["dem", "rep"] if has_sided else [""] * (has_labels or not needs_pair)
        for side in sides:
            if columns[side][1:] and len({tuple(column.map(str)) for column in columns[side]}) > 1:
                role, rivals = format_role(side, self.measure), [column.name for column in columns[side]]
                alternatives = [{"columns": {role: name}} for name in rivals]
                raise self.table.make_error(f"{format_cells(rivals)} could each be the {role}", None, alternatives)
        return {side: columns[side][0] for side in sides if columns[side]}


def _split_name(column: Column) -> list[str]:
    return names.split_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))


def _is_outcome(column: Column) -> bool:
    """Whether a column such as `win` or `dem_winner` holds who won, as names or as 0 and 1."""
    is_named_win = "win" in column.name.lower() and not re.search("prob|chance", column.name, re.IGNORECASE)
    return is_named_win and bool(np.isin(np.nan_to_num(column.to_floats()), (-1, 0, 1)).all())
