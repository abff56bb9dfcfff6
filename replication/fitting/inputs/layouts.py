"""The layouts in which a table can hold binary observations. Each is converted to a `BinaryTable`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replication.fitting.imputation import MISSING
from replication.fitting.inputs.coding import BinaryColumn, ParsedColumn
from replication.fitting.target import MAX_UNITS
from replication.tables import Column, Table
from replication.tables.column import format_cells
from replication.tables.grid import MAX_CELLS, quote_cell
from replication.tables.header import normalize_name

BIT_STRING = re.compile(r"[01?]{2,}|[-+?]{3,}")
_MAX_CATEGORIES = 12
_SESSION_COLUMNS = ("congress", "chamber", "session")
"""Roll-call numbers restart within these."""


@dataclass(frozen=True, eq=False)
class BinaryTable:
    units: dict[str, np.ndarray]
    """For each unit, 0, 1 or `MISSING` in each observation."""
    source_columns: tuple[str, ...]
    notes: tuple[str, ...]


def validate_unit_count(table: Table, unit_count: int, advice: str = "") -> None:
    if unit_count > MAX_UNITS:
        raise table.make_error(f"{unit_count:,} units; the limit is {MAX_UNITS:,}{advice}")


def read_wide(table: Table, columns: Sequence[ParsedColumn], include: Sequence[str]) -> BinaryTable:
    """A column for each unit.

    Beside binary columns, a categorical column is a label, such as a member's party, unless it is in `include`. With
    fewer than two binary columns, as in a contingency table, the categories are the data.
    """
    binary = _encode_binary_columns([column for column in columns if column.name not in include])
    categorical = list(include)
    if len(binary) < 2:
        used = {*binary, *include}
        categorical += [column.name for column in columns if column.name not in used and _is_categorical(column)]

    units, names_by_coding = {}, defaultdict(list)
    for column in columns:
        if column.name in binary:
            units[column.name] = binary[column.name].cells
            names_by_coding[binary[column.name].description].append(column.name)
        elif column.name in categorical:
            validate_unit_count(table, len(column.distinct), f"; column {quote_cell(column.name)} has that many values")
            levels = column.encode_categories()
            if levels.keys() & {*table.names, *units}:
                raise column.column.make_error(None, "a unit for one of its values would have another column's name")
            units |= levels
            names_by_coding["from categories"].extend(levels)
    validate_unit_count(table, len(units), "; `ignore` omits a column")
    notes = (f"Units, {coding}: {format_cells(names, 20)}" for coding, names in names_by_coding.items())
    return BinaryTable(units, (*binary, *categorical), tuple(notes))


def read_bit_strings(table: Table, column: Column) -> BinaryTable:
    """One cell for each observation, such as 0110, with a character for each unit."""
    lengths = column.map(len, int)
    unit_count = int(np.bincount(lengths).argmax())
    is_invalid = (lengths != unit_count) | ~column.map(lambda text: bool(BIT_STRING.fullmatch(text)), bool)
    if is_invalid.any():
        row = int(is_invalid.argmax())
        raise column.make_error(
            row,
            f"expected a string of {unit_count} bits like the others, got {quote_cell(column.get_cell(row))}; "
            "a spreadsheet drops leading zeros unless the column is text",
        )
    validate_unit_count(table, unit_count)
    characters = column.map(str.encode, f"S{unit_count}").view("S1").reshape(-1, unit_count)
    cells = np.where(characters == b"?", np.int8(MISSING), (characters == b"1") | (characters == b"+"))
    note = f"Units, 'bit 1' to 'bit {unit_count}': the characters of {quote_cell(column.name)}, from the left"
    return BinaryTable({f"bit {index + 1}": cells[:, index] for index in range(unit_count)}, (column.name,), (note,))


def read_long(table: Table, roles: Mapping[str, Column], missing: Sequence[str]) -> BinaryTable:
    """A row for each vote or answer. `roles` has the columns `observation`, `unit` and `value`."""
    unit, observation = roles["unit"], roles["observation"]
    role_names = {column.name for column in roles.values()}
    sessions = (column for name in _SESSION_COLUMNS if (column := table.find_column(name)))
    key_columns = [*(column for column in sessions if column.name not in role_names), observation]
    for column in (unit, observation):
        column.text()  # raises on an empty cell
    if (is_missing := observation.is_missing()).any():
        row = int(is_missing.argmax())
        raise observation.make_error(row, f"expected an identifier, got {quote_cell(observation.get_cell(row))}")
    unit_indices, observation_indices = _factorize_keys(unit, key_columns)
    names = [unit.get_cell(row) for row in np.unique(unit_indices, return_index=True)[1]]
    validate_unit_count(table, len(names), f"; select some values of {quote_cell(unit.name)} with `where`")
    if (observation_indices.max() + 1) * len(names) > MAX_CELLS:
        raise table.make_error(f"as a table of observations by units, this exceeds the limit of {MAX_CELLS:,} cells")

    values = ParsedColumn.from_column(roles["value"], missing)
    is_cast_code = normalize_name(values.name) == "castcode" or values.has_typical_cast_codes
    binary = values.encode_cast_codes() if is_cast_code else values.encode_binary()
    if binary is None:
        message = f"expected two binary values, got {format_cells(values.texts, 8)}; `missing` drops a value"
        raise values.column.make_error(None, message)
    cells = np.full((observation_indices.max() + 1, len(names)), MISSING, np.int8)
    cells[observation_indices, unit_indices] = binary.cells
    used = tuple(column.name for column in (*key_columns, unit, values.column))
    if (is_contradicted := cells[observation_indices, unit_indices] != binary.cells).any():
        row = int(is_contradicted.argmax())
        levels = {column.name: column.get_distinct_values() for column in table.columns if column.name not in used}
        filters = [f"{name}={text}" for name, texts in levels.items() if len(texts) <= 6 for text in texts]
        raise table.make_error(
            f"{unit.name} {quote_cell(unit.get_cell(row))} has another value for {observation.name} "
            f"{quote_cell(observation.get_cell(row))} in a later row; select one set of rows with `where`",
            row,
            [{"where": [condition]} for condition in filters],
        )
    notes = (
        f"Observations: one for each {' and '.join(quote_cell(column.name) for column in key_columns)}",
        f"Units: one for each {quote_cell(unit.name)}, from {quote_cell(values.name)} with {binary.description}",
    )
    return BinaryTable(dict(zip(names, cells.T, strict=True)), used, notes)


def _factorize_keys(unit: Column, key_columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit index and observation index.

    Spellings such as `Ann` and `ANN.` are one key, unless that would give two rows the same unit and observation.
    """
    candidates = [(_factorize_rows([unit], key), _factorize_rows(key_columns, key)) for key in (_normalize_key, str)]
    return max(candidates, key=lambda indices: len(pd.unique(indices[0] * len(unit.rows) + indices[1])))


def _normalize_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _factorize_rows(columns: Sequence[Column], key: Callable[[str], str]) -> np.ndarray:
    """For each row, the index of its combination of keys, in order of first appearance."""
    combined = np.zeros(len(columns[0].rows), np.int64)
    for column in columns:
        texts, indices = column.factorize()
        key_indices = pd.factorize(np.array([key(text) for text in texts], object))[0]
        combined = pd.factorize(combined * len(texts) + key_indices[indices])[0]
    return combined


def _is_categorical(column: ParsedColumn) -> bool:
    return not column.is_numeric and 2 <= len(column.distinct) <= min(_MAX_CATEGORIES, len(column.indices) / 2)


def _encode_binary_columns(columns: Sequence[ParsedColumn]) -> dict[str, BinaryColumn]:
    """The columns that are units. The other columns resolve an ambiguous one, such as one that holds only 1."""
    if 2 * sum(column.has_typical_cast_codes for column in columns) >= max(len(columns), 3):
        return {column.name: column.encode_cast_codes() for column in columns if column.has_valid_cast_codes}
    binary = {column.name: encoded for column in columns if (encoded := column.encode_binary())}
    columns = [column for column in columns if column.name in binary]
    containing = {value: [column for column in columns if value in column.distinct] for value in (-1, 0, 2)}
    if containing[-1] and containing[0]:
        rarer, commoner = sorted((-1, 0), key=lambda value: len(containing[value]))
        raise containing[rarer][0].column.make_error(
            int(containing[rarer][0].match_rows({rarer}).argmax()),
            f"{rarer} where other columns have {commoner}; one of them may mean no answer",
            [{"missing": [str(rarer)]}, {"ignore": [column.name for column in containing[rarer]]}],
        )
    if containing[2] and not containing[0] and not containing[-1]:
        binary |= {column.name: column.encode_levels({1: 0}) for column in columns if column.distinct == {1}}
    return binary
