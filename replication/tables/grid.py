"""A source's cells as dictionary-encoded text, their locations for error messages, and the size limits."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replication.runtime.errors import Alternatives, InputError

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_010
MAX_CELLS = 40_000_000
MAX_WORKBOOK_CELLS = 2_000_000
MAX_HEADER_ROWS = 100
"""A title and the header lie within this many rows, which do not count towards `MAX_ROWS`."""

_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))


class TooManyColumnsError(InputError):
    """A table has more than `MAX_COLUMNS` columns."""


@dataclass(frozen=True, eq=False)
class Origin:
    """The name of a source, and the way in which it identifies rows."""

    name: str
    row_noun: str = "row"
    row_labels: Any = None
    """A DataFrame's index. Its first label belongs to grid row 1, under the header."""

    def __str__(self) -> str:
        return self.name

    def format_row(self, row: int) -> str:
        if self.row_labels is None:
            return f"{self.row_noun} {row + 1}"
        return f"index {self.row_labels[row - 1]}" if row else "header"

    def make_error(
        self, message: str, row: int | None = None, column: str | int | None = None, alternatives: Alternatives = ()
    ) -> InputError:
        """An error at grid row `row`, in the column with the name or number `column`."""
        location = self.name if row is None else f"{self.name}, {self.format_row(row)}"
        if column is not None:
            location += f", column {quote_cell(column) if isinstance(column, str) else column}"
        return InputError(f"{location}: {message}", alternatives)

    def format_omitted_rows(self, rows: Any, reason: str) -> str:
        """A note that the grid rows `rows` are not used."""
        first = self.format_row(min(rows))
        subject = f"{first[0].upper()}{first[1:]} is" if len(rows) == 1 else f"{len(rows):,} rows, from {first}, are"
        return f"{subject} left out: {reason}."


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell (r, c) holds `texts[codes[r, c]]`. Each distinct text is stored, and later converted, once."""

    origin: Origin
    texts: list[str]
    codes: NDArray[np.int32]
    """Code 0 is the empty cell."""
    row_lengths: NDArray[np.int32]
    separator: str | None
    """None unless the source is delimited text."""

    def transpose(self) -> Grid:
        row_count, column_count = self.codes.shape
        check_shape(self.origin, column_count, row_count, MAX_COLUMNS, MAX_CELLS)
        return replace(
            self,
            origin=Origin(self.origin.name, "column"),
            codes=np.ascontiguousarray(self.codes.T),
            row_lengths=np.full(column_count, row_count, np.int32),
        )


def quote_cell(text: str) -> str:
    """A cell as an error message shows it, truncated to 60 characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def clean_text(text: str) -> str:
    """Remove invisible characters and outer whitespace, and collapse inner whitespace."""
    is_plain = text.isascii() and "\x1a" not in text
    return " ".join((text if is_plain else text.translate(_INVISIBLE_CHARACTERS)).split())


def check_shape(origin: Origin, row_count: int, column_count: int, max_columns: int, max_cells: int) -> None:
    if column_count > max_columns:
        raise TooManyColumnsError(f"{origin}: {column_count:,} columns; the limit is {max_columns:,}")
    if row_count > MAX_ROWS + MAX_HEADER_ROWS:
        raise origin.make_error(f"more than the limit of {MAX_ROWS:,} rows")
    if row_count * column_count > max_cells:
        remedy = " for a workbook; save it as CSV" if max_cells == MAX_WORKBOOK_CELLS else ""
        raise origin.make_error(f"more than the limit of {max_cells:,} cells{remedy}")


def build_grid(rows: Iterable[Sequence[str]], origin: Origin, separator: str | None, max_columns: int) -> Grid:
    """Encode `rows`, stopping as soon as they exceed a limit. Trailing empty rows count towards no limit."""
    max_cells = MAX_CELLS if separator else MAX_WORKBOOK_CELLS
    raw_codes: defaultdict[str, int] = defaultdict(count().__next__)
    cells, lengths, row_count, column_count = array("i"), array("i"), 0, 0
    for row in rows:
        is_filled = any(row)
        lengths.append(len(row) * is_filled)
        if is_filled or len(lengths) > 2 * MAX_ROWS:
            row_count, column_count = len(lengths), max(column_count, len(row))
            check_shape(origin, row_count, column_count, max_columns, max_cells)
            cells.extend(map(raw_codes.__getitem__, row))

    clean_codes: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    code_map = np.array([clean_codes[clean_text(text)] for text in raw_codes], dtype=np.int32)
    row_lengths = np.asarray(lengths, dtype=np.int32)[:row_count]
    codes = np.zeros((row_count, column_count), dtype=np.int32)
    codes[np.arange(column_count) < row_lengths[:, None]] = code_map[np.asarray(cells)]
    return Grid(origin, list(clean_codes), codes, row_lengths, separator)
