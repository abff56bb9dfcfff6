"""From a path, a DataFrame or an array to a `Table`."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from replication.runtime.errors import InputError
from replication.tables.conventions import Conventions
from replication.tables.delimited import read_delimited
from replication.tables.frames import read_frame
from replication.tables.grid import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, Grid, Origin, TooManyColumnsError
from replication.tables.header import are_column_numbers, find_header, is_data_row
from replication.tables.numbers import is_value
from replication.tables.table import Table
from replication.tables.workbook import read_workbook

type Source = str | os.PathLike[str] | pd.DataFrame


def get_source_paths(*sources: object) -> tuple[Path, ...]:
    """The paths among `sources`."""
    return tuple(Path(source) for source in sources if isinstance(source, str | os.PathLike))


def format_source(source: Source | None) -> str:
    """A file's name without its directory; or "a DataFrame"; or "" for None."""
    return next((path.name for path in get_source_paths(source)), "" if source is None else "a DataFrame")


def read_table(
    path: Source,
    *,
    hints: Sequence[str] = (),
    conventions: Conventions | None = None,
    where: Sequence[str] = (),
    header_optional: bool = False,
    transpose: bool = False,
) -> Table:
    """Read delimited text, an xlsx workbook or a DataFrame.

    Parameters
    ----------
    path : path or DataFrame
        A file's format is found from its content. A DataFrame's index is a column if it is named or holds text.
    hints : sequence of str
        Column names that may occur. They locate the header under a title, and the sheet in a workbook.
    conventions : Conventions, optional
        The encoding, and the reading of ambiguous cells.
    where : sequence of str
        Row conditions, each "COLUMN=VALUE" or "COLUMN!=VALUE".
    header_optional : bool
        Whether a file's first row is data if it resembles the others.
    transpose : bool
        Whether to exchange rows and columns before looking for the header.

    Returns
    -------
    Table

    Raises
    ------
    InputError
        If the source is unreadable, malformed or over a size limit.
    """
    conventions = conventions or Conventions()
    max_columns = MAX_ROWS if transpose else MAX_COLUMNS
    try:
        if isinstance(path, pd.DataFrame):
            grids = [read_frame(path, Origin("DataFrame", row_labels=path.index), max_columns, header=not transpose)]
        else:
            grids = _read_file(path, conventions.encoding, max_columns)
    except TooManyColumnsError as error:
        raise InputError(error.message, [{"transpose": True}] if header_optional and not transpose else []) from None
    filled_grids = [grid.transpose() if transpose else grid for grid in grids if grid.codes.any()]
    if not filled_grids:
        raise InputError("the DataFrame is empty" if isinstance(path, pd.DataFrame) else f"{path}: the file is empty")
    if isinstance(path, pd.DataFrame) and not transpose:
        table = _build_table(filled_grids[0], 0, conventions)
    else:
        table = _locate_table(filled_grids, hints, conventions, header_optional)
    if len(table) > MAX_ROWS:
        raise table.make_error(f"more than the limit of {MAX_ROWS:,} rows")
    return table.filter_rows(where) if where else table


def read_array(array: np.ndarray, source_name: str, conventions: Conventions | None = None) -> Table:
    """A two-dimensional array as a table with the columns "column 1", "column 2" and so on."""
    grid = read_frame(pd.DataFrame(array, copy=False), Origin(source_name), MAX_COLUMNS, header=False)
    return _build_headerless_table(grid, 0, conventions or Conventions())


def _read_file(path: str | os.PathLike[str], encoding: str | None, max_columns: int) -> list[Grid]:
    if not get_source_paths(path):
        raise InputError(f"expected a path or a DataFrame, got {type(path).__name__}")
    try:
        with Path(path).open("rb") as file:
            data = None if Path(path).stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if data is None or len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: an old or password-protected workbook; save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, str(path), max_columns)
    return [read_delimited(data, Origin(str(path)), encoding, max_columns)]


def _locate_table(grids: list[Grid], hints: Sequence[str], conventions: Conventions, header_optional: bool) -> Table:
    """The table in the first grid with the most hints, preferring a grid that has numbers."""
    headers = {grid: find_header(grid, hints) for grid in grids}

    def score_grid(grid: Grid) -> tuple[int, bool]:
        header, hint_count = headers[grid]
        return hint_count, any(is_value(grid.texts[code]) for code in grid.codes[header + 1 : header + 11].flat)

    grid = max(grids, key=score_grid)
    header, hint_count = headers[grid]
    if header_optional and not hint_count and is_data_row(grid, header):
        return _build_headerless_table(grid, header, conventions)
    table = _build_table(grid, header, conventions)
    if all(map(is_value, table.names)) and not are_column_numbers(table.names):
        raise grid.origin.make_error("expected a header row with the names of the columns, got values", header)
    return table


def _build_headerless_table(grid: Grid, first_row: int, conventions: Conventions) -> Table:
    is_filled = grid.codes[first_row:] != 0
    headings = {position: f"column {position + 1}" for position in np.flatnonzero(is_filled.any(axis=0)).tolist()}
    return Table(grid, None, headings, first_row + np.flatnonzero(is_filled.any(axis=1)), conventions)


def _build_table(grid: Grid, header: int, conventions: Conventions) -> Table:
    is_filled = grid.codes[header + 1 :] != 0
    rows = header + 1 + np.flatnonzero(is_filled.any(axis=1))
    names = [grid.texts[code] for code in grid.codes[header]]
    positions = np.flatnonzero(is_filled.any(axis=0) | (grid.codes[header] != 0)).tolist()
    headings = {
        position: names[position] or ("" if position == positions[0] else f"column {position + 1}")
        for position in positions
    }
    table = Table(grid, header, headings, rows, conventions)
    if not len(table):
        raise table.make_error("no rows of data under the header")
    header_length = grid.row_lengths[header]
    if grid.separator and positions[-1] >= header_length:
        row = int(grid.codes[rows, header_length:].any(axis=1).argmax())
        raise table.make_error(
            f"{grid.row_lengths[rows[row]]} cells, but the header in row {header + 1} has {header_length}; "
            f"a value that holds {grid.separator!r} needs quotation marks",
            row,
        )
    return table
