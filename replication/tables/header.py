"""Header detection, and the normalisation of column names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from replication.tables.grid import MAX_HEADER_ROWS, Grid
from replication.tables.numbers import MISSING_VALUES, is_value

_YEAR = re.compile(r"(19|20)\d\d")


def normalize_name(name: str) -> str:
    """`Dem Share (%)`, `dem.share` and `DEM_SHARE` have the same normal form."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^#|[\s_.-]+|\(%\)|\[%\]|%", "", folded) or folded


def find_header(grid: Grid, hints: Sequence[str]) -> tuple[int, int]:
    """The header's row in a non-empty grid, and the number of `hints` in it.

    It is the row with the most hints. If no row has one, the table's shape decides.
    """
    filled_rows = np.flatnonzero(grid.codes.any(axis=1))[: 2 * MAX_HEADER_ROWS].tolist()
    cells = {row: [grid.texts[code] for code in grid.codes[row].tolist() if code] for row in filled_rows}
    # The lower half of these rows lies below any title, so it shows which columns the table fills.
    is_body_column = (grid.codes[filled_rows[len(filled_rows) // 2 :]] != 0).mean(axis=0) >= 0.5
    wide_rows = [row for row in filled_rows[:MAX_HEADER_ROWS] if 2 * len(cells[row]) > is_body_column.sum()]

    expected_names, normalize = set(map(normalize_name, hints)), cache(normalize_name)
    match_counts = {row: len(expected_names.intersection(map(normalize, cells[row]))) for row in wide_rows}
    if any(match_counts.values()):
        header = max(match_counts, key=lambda row: (match_counts[row], _are_names_or_years(cells[row])))
        return header, match_counts[header]
    return _find_header_by_shape(grid, cells, is_body_column, wide_rows), 0


def _find_header_by_shape(
    grid: Grid, cells: dict[int, list[str]], is_body_column: NDArray[np.bool_], wide_rows: list[int]
) -> int:
    """The first row that spans the body's columns, unless it is a title or data. `cells` has the filled rows."""
    # The cell above a column of row labels may be empty, so the first column need not be spanned.
    columns = np.flatnonzero(is_body_column)
    columns = columns[1:] if len(columns) > 1 else columns
    candidates = cells if len(columns) == 1 else wide_rows
    spanning_rows = [row for row in candidates if grid.codes[row, columns].all()]
    header = spanning_rows[0] if spanning_rows else min(cells)

    # A title can be as wide as a narrow table. The header then follows an empty row, and has values under it.
    for row in spanning_rows:
        if 2 * sum(map(is_value, cells[row])) > len(cells[row]):
            break
        follows_empty_row = row - 1 not in cells
        if follows_empty_row and _are_names(cells[row]) and not _are_names(cells.get(row + 1, [])):
            header = row

    # A row of names with an empty cell is still the header, if the only other candidate is data.
    if all(map(is_value, cells[header])):
        return max((row for row in wide_rows if row < header and _are_names(cells[row])), default=header)
    return header


def _are_names(cells: list[str]) -> bool:
    return not any(map(is_value, cells))


def _are_names_or_years(cells: list[str]) -> bool:
    return _are_names([cell for cell in cells if not _YEAR.fullmatch(cell)])


def are_column_numbers(cells: list[str]) -> bool:
    """Whether `cells` are distinct integers, as in the header of a DataFrame with default labels."""
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def is_data_row(grid: Grid, row: int) -> bool:
    """Whether the candidate header `row` resembles the rows under it, so that the file has no header."""
    is_filled = grid.codes[row] != 0
    cells = [grid.texts[code] for code in grid.codes[row][is_filled]]
    recurs = (grid.codes[row + 1 :] == grid.codes[row]).any(axis=0)[is_filled]
    if are_column_numbers(cells) and not recurs[1:].all():
        return False
    is_data = recurs | [is_value(cell) or cell.lower() in MISSING_VALUES for cell in cells]
    # The first cell may be the row's label, which is neither a number nor repeated.
    return bool(is_data.all() or (len(cells) > 2 and recurs[1:].all()))
