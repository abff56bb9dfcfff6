"""From a user's table to a `Target`: which layout it has, and which columns have which role."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from replication.fitting.imputation import MISSING
from replication.fitting.inputs.arrays import ARRAY_SUFFIXES, read_array_table
from replication.fitting.inputs.coding import ParsedColumn
from replication.fitting.inputs.layouts import (
    BIT_STRING,
    BinaryTable,
    read_bit_strings,
    read_long,
    read_wide,
    validate_unit_count,
)
from replication.fitting.target import Target
from replication.runtime.errors import InputError
from replication.tables import Column, Conventions, Source, Table, get_source_paths, read_table
from replication.tables.column import format_cells
from replication.tables.grid import quote_cell
from replication.tables.roles import assign_roles, is_row_identifier, parse_assignments

ROLES = {
    "count": ("count", "counts", "freq", "frequency", "num_occurrences", "n"),
    "observation": ("rollnumber", "roll_call", "roll", "rcid", "vote_id", "vote_number", "respondent", "subject"),
    "unit": ("icpsr", "member_id", "member", "legislator", "senator", "justice", "country", "item", "question"),
    "value": ("cast_code", "vote", "position", "response", "answer", "value"),
}
"""The usual column names for each role."""
_LONG_ROLES = ("observation", "unit", "value")
_SAMPLE_SET_COLUMNS = {"energy", "chain_break_fraction"}
"""Columns of a dimod sample set that are not variables, though they may hold only 0 and 1."""
_WEIGHT_NAMES = ("weight", "weights", "wt")
_MIN_RASTER_COLUMNS, _MAX_RASTER_VALUES = 8, 10


def read_observations(
    path: Source,
    *,
    ignore: Sequence[str] = (),
    include: Sequence[str] = (),
    missing: Sequence[str] = (),
    columns: Mapping[str, str] | Sequence[str] | None = None,
    where: Sequence[str] = (),
    transpose: bool | None = None,
    variable: str | None = None,
    conventions: Conventions | None = None,
) -> Target:
    """Read binary observations in any supported layout.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text, an xlsx workbook, or an array in a `.npy` or `.mat` file.
    ignore, include : sequence of str
        Columns to omit, and columns whose categories become units.
    missing : sequence of str
        Additional cells that mean no value.
    columns : mapping of str to str, optional
        Column names for the roles `count`, `observation`, `unit` and `value`.
    where : sequence of str
        Row conditions, each "COLUMN=VALUE" or "COLUMN!=VALUE".
    transpose : bool, optional
        Whether each row is a unit. By default it is not, and a table that is wider than it is long is an error.
    variable : str, optional
        The matrix to read from a `.mat` file that has several.
    conventions : Conventions, optional

    Returns
    -------
    Target
        Its `notes` say how the table was read, and its `ignored` which columns were not used.
    """
    explicit_roles = {role.lower(): name for role, name in parse_assignments(columns, "columns").items()}
    missing = [str(value) for value in missing]
    hints = ("count", "counts", "freq", "cast_code", *explicit_roles.values())
    table = _load_table(path, variable, conventions, hints=hints, transpose=bool(transpose), header_optional=True)
    if transpose is None:
        _validate_orientation(table)
    table = _restore_first_bit_string(table)
    if where:
        table = table.filter_rows(where)
    ignored = {table.column(name).name for name in ignore}
    if table.find_column("num_occurrences"):
        ignored |= _SAMPLE_SET_COLUMNS
    included = [table.column(name).name for name in include]

    def accepts_role(role: str, column: Column) -> bool:
        return column.name not in ignored and _can_have_role(role, ParsedColumn.from_column(column, missing))

    roles = assign_roles(table, ROLES, explicit_roles, accepts_role)
    count = roles.pop("count", None)
    if count is not None:
        ignored.add(count.name)
    parsed = (ParsedColumn.from_column(column, missing) for column in table.columns if column.name not in ignored)
    candidates = [column for column in parsed if column.name in included or not _is_row_number(column)]
    if explicit_roles.keys() & set(_LONG_ROLES) or (not included and _is_long_layout(roles, candidates)):
        if "count" in explicit_roles:
            raise InputError("`columns`: a table with a row for each vote or answer has no counts")
        _validate_long_roles(table, roles, candidates)
        return _build_target(table, read_long(table, roles, missing), None)
    if count is None and table.header is None and "count" not in explicit_roles:
        count = _find_unnamed_count(candidates)
    candidates = [column for column in candidates if column.column is not count]
    binary = _read_row_layout(table, candidates, included)
    if count is None and "count" not in explicit_roles:
        _reject_possible_counts(binary, candidates)
    return _build_target(table, binary, count)


def read_moments(
    path: Source, *, where: Sequence[str] = (), variable: str | None = None, conventions: Conventions | None = None
) -> Target:
    """Read a square matrix of moments, with the units' names in its header and optionally as row labels.

    The parameters are those of `read_observations`.
    """
    table = _load_table(path, variable, conventions)
    if where:
        table = table.filter_rows(where)
    validate_unit_count(table, min(len(table), len(table.names)))
    matrix = table.to_matrix()
    target = Target.from_moments(matrix.values, matrix.names, matrix.make_error)
    notes = (*table.notes, f"Units, as a matrix of moments: {format_cells(matrix.names, 20)}")
    return replace(target, notes=notes, ignored=tuple(name for name in table.names if name not in matrix.names))


def _load_table(
    source: Source,
    variable: str | None,
    conventions: Conventions | None,
    *,
    hints: Sequence[str] = (),
    transpose: bool = False,
    header_optional: bool = False,
) -> Table:
    paths = get_source_paths(source)
    suffix = paths[0].suffix.lower() if paths else ""
    if variable is not None and suffix != ".mat":
        raise InputError("`variable` applies only to a .mat file")
    if suffix in ARRAY_SUFFIXES:
        return read_array_table(paths[0], variable, transpose, conventions)
    return read_table(
        source, hints=hints, conventions=conventions, header_optional=header_optional, transpose=transpose
    )


def _validate_orientation(table: Table) -> None:
    """A wide table of few distinct values may be a raster. A header makes that less likely, so it must be wider."""
    row_count, column_count = len(table), len(table.headings)
    max_columns = row_count if table.header is None else 2 * row_count
    if column_count <= max_columns or column_count < _MIN_RASTER_COLUMNS:
        return
    if len(np.unique(table.grid.codes[np.ix_(table.rows, list(table.headings)[1:])])) <= _MAX_RASTER_VALUES:
        message = f"{column_count:,} columns but only {row_count:,} rows, so each row may be a unit, not an observation"
        raise table.make_error(message, alternatives=[{"transpose": True}, {"transpose": False}])


def _restore_first_bit_string(table: Table) -> Table:
    """A first row such as `0110,17` is data, though it could be a header of numbered columns."""
    if table.header is None:
        return table
    for column in table.columns:
        if (
            len(column.name) == len(column.get_cell(0))
            and BIT_STRING.fullmatch(column.name)
            and _is_bit_strings(column)
        ):
            headings = {position: f"column {position + 1}" for position in table.headings}
            return replace(table, header=None, headings=headings, rows=np.append(table.header, table.rows))
    return table


def _can_have_role(role: str, column: ParsedColumn) -> bool:
    """A unit may happen to be named `n`, `frequency` or `subject`."""
    if role in ("unit", "value") or column.name.casefold() in ("count", "counts"):
        return True
    if role == "observation":
        return column.distinct != {0, 1}
    if column.name.casefold() == "n" and column.distinct <= {0, 1, 2}:
        return False
    return column.is_numeric and column.distinct not in ({0, 1}, {-1, 1})


def _is_long_layout(roles: Mapping[str, Column], columns: Sequence[ParsedColumn]) -> bool:
    """Whether the column of values has both of its keys beside it, or is the only one that could be a unit."""
    if "value" not in roles or len(columns) < 3:
        return False
    if len(roles) == len(_LONG_ROLES):
        return len(roles["observation"].get_distinct_values()) < len(roles["observation"].rows)
    return all(len(column.distinct) != 2 for column in columns if column.name != roles["value"].name)


def _validate_long_roles(table: Table, roles: Mapping[str, Column], columns: Sequence[ParsedColumn]) -> None:
    unassigned = [role for role in _LONG_ROLES if role not in roles]
    if not unassigned:
        return
    # The likeliest keys have many values, and there are usually more observations than units.
    assigned_names = {column.name for column in roles.values()}
    keys = (column for column in columns if column.name not in assigned_names)
    names = [column.name for column in sorted(keys, key=lambda column: -len(column.distinct))][:6]
    raise table.make_error(
        "with a row for each vote or answer, one column names the observation (the roll call or respondent), one "
        "the unit (the member or question) and one holds the value; `columns` must name the "
        f"{' and the '.join(unassigned)}. "
        f"The columns are {format_cells(table.names)}",
        alternatives=[
            {"columns": dict(zip(unassigned, choice, strict=True))} for choice in permutations(names, len(unassigned))
        ],
    )


def _read_row_layout(table: Table, columns: Sequence[ParsedColumn], include: Sequence[str]) -> BinaryTable:
    """Read a table with a row for each observation."""
    strings = [column for column in columns if _has_bit_string(column) and _is_bit_strings(column.column)]
    if len(strings) == 1 and not any(column.encode_binary() for column in columns if column not in strings):
        return read_bit_strings(table, strings[0].column)
    binary = read_wide(table, columns, include)
    if not binary.units:
        is_square = 0 <= len(table.names) - len(table) <= 1
        categorical = [column.name for column in columns if 2 <= len(column.distinct) <= min(12, len(table) / 2)]
        raise table.make_error(
            f"no column holds 0 and 1, -1 and 1, 1 and 2, or yes and no; the columns are {format_cells(table.names)}. "
            "`include` makes units of a column's values",
            alternatives=[{"moments": True}] if is_square else [{"include": categorical}] if categorical else [],
        )
    return binary


def _has_bit_string(column: ParsedColumn) -> bool:
    return any(map(BIT_STRING.fullmatch, column.texts))


def _is_bit_strings(column: Column) -> bool:
    return column.map(lambda text: bool(BIT_STRING.fullmatch(text)) and bool(text.strip("?")), bool).mean() > 0.5


def _is_row_number(column: ParsedColumn) -> bool:
    """Whether it only identifies the rows. With three rows or fewer, it may be a unit with a typo."""
    if len(column.distinct) != len(column.indices) or len(column.distinct) <= 3 or not column.is_numeric:
        return False
    values = np.array(column.values, float)
    is_consecutive = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return (is_consecutive or is_row_identifier(column.name, values)) and not _is_bit_strings(column.column)


def _find_unnamed_count(columns: Sequence[ParsedColumn]) -> Column | None:
    """In a file with no header: a number beside a bit string, or the first column if the rest list each state once."""
    if len(columns) < 2:
        return None
    first, *rest = columns
    if len(rest) == 1 and _is_bit_strings(first.column):
        first, rest = rest[0], [first]
    if not all(isinstance(value, float) and value >= 0 for value in first.distinct):
        return None
    is_binary = first.distinct <= {0, 1} or (first.distinct <= {1, 2} and any(2 in column.distinct for column in rest))
    if is_binary and not (len(rest) == 1 and _is_bit_strings(rest[0].column)):
        return None
    return first.column if _are_rows_distinct(np.column_stack([column.indices for column in rest])) else None


def _reject_possible_counts(binary: BinaryTable, columns: Sequence[ParsedColumn]) -> None:
    """A histogram whose counts were left out would be fitted without any sign of the error."""
    unused = (column for column in columns if column.name not in binary.source_columns)
    numeric = [column for column in unused if column.distinct and column.is_numeric]
    if not numeric:
        return
    cells = np.column_stack(list(binary.units.values()))
    # By the birthday bound, so many observations of so few units would include a duplicate.
    is_histogram = len(cells) > 3 and len(cells) ** 2 >= 4 * 2 ** cells.shape[1] and _are_rows_distinct(cells)
    for column in numeric:
        if is_histogram or column.name.casefold() in _WEIGHT_NAMES:
            alternatives: list[dict] = [{"columns": {"count": column.name}}, {"ignore": [column.name]}]
            raise column.column.make_error(None, "this column may hold the count of each row", alternatives)


def _are_rows_distinct(rows: np.ndarray) -> bool:
    return len({row.tobytes() for row in rows}) == len(rows)


def _read_counts(column: Column) -> np.ndarray:
    counts = column.numbers()
    if (counts < 0).any():
        row = int((counts < 0).argmax())
        raise column.make_error(row, f"expected a count of 0 or more, got {quote_cell(column.get_cell(row))}")
    if not counts.any():
        raise column.make_error(None, "every count is 0")
    return counts


def _build_target(table: Table, binary: BinaryTable, count: Column | None) -> Target:
    cells = np.column_stack(list(binary.units.values()))
    counts = np.ones(len(cells)) if count is None else _read_counts(count)
    notes, used = [*table.notes, *binary.notes], set(binary.source_columns)
    if count is not None:
        notes.append(f"Counts: {quote_cell(count.name)}")
        used.add(count.name)

    is_missing, names = cells[counts > 0] == MISSING, np.array(list(binary.units), object)
    is_empty_unit, is_empty_row = is_missing.all(axis=0), is_missing.all(axis=1)
    if is_empty_unit.all():
        raise table.make_error("every cell of the units is missing")
    if is_empty_unit.any():
        notes.append(f"Units left out, since they have no value: {format_cells(names[is_empty_unit].tolist())}")
    if is_empty_row.any():
        notes.append(f"Observations left out, since they have no value: {is_empty_row.sum():,}")
    if is_missing.any() and (is_missing := is_missing[np.ix_(~is_empty_row, ~is_empty_unit)]).any():
        notes.append(f"Missing cells: {is_missing.sum():,} of {is_missing.size:,}, imputed from the rest of their rows")
    target = Target.from_cells(tuple(names[~is_empty_unit]), cells.compress(~is_empty_unit, axis=1), counts)
    ignored = (name or f"column {position + 1}" for position, name in table.headings.items() if name not in used)
    return replace(target, ignored=tuple(ignored), notes=tuple(notes))
