"""The kind of a table's column, and its conversion to an `Input`."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from replication.qelm.readout import Floats
from replication.regression.dataset import MAX_MAGNITUDE, Input, Kind, Mask
from replication.runtime.errors import InputError
from replication.tables import Column, Table
from replication.tables.dates import count_dates
from replication.tables.numbers import is_value

MAX_CATEGORIES = 20
"""A text column with more distinct values is an input only if it is named as one."""
MIN_VALID_FRACTION = 0.9
"""A column has a kind if this fraction of its cells fits it, so that the other cells are reported as errors."""

_SAMPLE_SIZE = 1000
_TIME_NAME = re.compile(
    r"t|(.*[\W_])?(time|date|second|minute|hour|day|week|month|quarter|year|period|step)s?([\W_].*)?", re.IGNORECASE
)
_YEAR_NAME = re.compile(r"(.*[\W_])?(year|yr|yyyy|time|date|jahr|année|año|anno|ano)([\W_].*)?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datum|month|period|yyyymm)([\W_].*)?", re.IGNORECASE)
_YEAR = re.compile(r"(1\d|2[01])\d\d([.,]\d*)?")
_COMPACT_MONTH = re.compile(r"^(1[89]\d\d|20\d\d)(0[1-9]|1[0-2])$")
_SERIAL_DAY = re.compile(r"[2-6]\d{4}([.,]\d+)?")


@dataclass(frozen=True)
class ColumnReader:
    """Reads one input from any subset of a table's rows."""

    name: str
    kind: Kind

    @property
    def column_names(self) -> list[str]:
        return [self.name]

    def read(self, table: Table) -> Input:
        column = table.column(self.name)
        if self.kind == "dates":
            return Input(self.name, self.kind, _read_times(column))
        if self.kind != "categories":
            return Input(self.name, self.kind, read_numbers(column))
        # Categories that differ only in letter case take the first spelling. "None" is a category, not a missing value.
        spellings: dict[str, str] = {}
        names = column.map(lambda text: spellings.setdefault(text.casefold(), text))
        names[column.is_missing() & ~column.equals("none")] = None
        return Input(self.name, self.kind, names)

    def find_readable_rows(self, table: Table, reference: Table) -> Mask:
        """Return where `table` has a value of this kind. A category must occur in `reference`."""
        column = table.column(self.name)
        if self.kind == "categories":
            categories = {text.casefold() for text in reference.column(self.name).get_distinct_values()}
            return column.map(lambda text: text.casefold() in categories, bool)
        if self.kind == "dates":
            return column.map(lambda text: _is_numeric_date(text) or count_dates([text]) > 0, bool)
        return column.map(is_value, bool)


def infer_kind(column: Column) -> Kind:
    """Infer the kind from an evenly spaced sample of the filled cells."""
    if column.has_dates():
        return "dates"
    filled_rows = column.rows[~column.is_missing()]
    sample = replace(column, rows=filled_rows[:: len(filled_rows) // _SAMPLE_SIZE + 1])
    if not len(filled_rows) or sample.map(is_value, bool).mean() < MIN_VALID_FRACTION:
        return "categories"
    texts = sample.get_distinct_values()
    if _DATE_NAME.fullmatch(column.name) and all(map(_is_numeric_date, texts)):
        return "dates"
    year_fraction = np.mean([bool(_YEAR.fullmatch(text)) for text in texts])
    return "years" if _YEAR_NAME.fullmatch(column.name) and year_fraction >= MIN_VALID_FRACTION else "numbers"


def read_numbers(column: Column) -> Floats:
    """Return the cells as floats, with NaN for a missing one. An error offers to drop the rows with the bad value."""
    try:
        values = column.numbers(missing=True, booleans=True)
    except InputError as error:
        is_invalid = ~column.is_missing() & ~column.map(is_value, bool)
        if error.alternatives or not is_invalid.any():
            raise
        raise InputError(error.message, [make_row_filter(column, int(is_invalid.argmax()))]) from None
    if (is_too_large := abs(values) > MAX_MAGNITUDE).any():
        row = int(is_too_large.argmax())
        message = f"expected a magnitude of at most {MAX_MAGNITUDE:g}, got {values[row]:g}"
        raise column.make_error(row, message, [make_row_filter(column, row)])
    return values


def make_row_filter(column: Column, row: int) -> dict[str, list[str]]:
    """Return the option that drops every row whose cell in `column` equals that of `row`."""
    return {"where": [f"{column.name}!={column.get_cell(row)}"]}


def is_free_text(column: Column) -> bool:
    """Whether the column has more than `MAX_CATEGORIES` values, or fewer than two rows per value."""
    value_count = len({text.casefold() for text in column.get_distinct_values()})
    return value_count > min(MAX_CATEGORIES, len(column.rows) / 2)


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name))


def _is_numeric_date(text: str) -> bool:
    """Whether `text` is a month such as 201612, or a spreadsheet's serial day such as 42735."""
    return bool(_COMPACT_MONTH.match(text) or _SERIAL_DAY.fullmatch(text))


def _read_times(column: Column) -> NDArray[np.datetime64]:
    if not any(map(_COMPACT_MONTH.match, column.get_distinct_values())):
        return column.times(missing=True)
    first_days = column.transform_text(lambda text: _COMPACT_MONTH.sub(r"\1-\2-01", text))
    return first_days.dates(missing=True).astype("datetime64[s]")
