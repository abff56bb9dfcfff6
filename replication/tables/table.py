"""Named columns over a grid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replication.runtime.errors import Alternatives, InputError
from replication.tables.column import Column, format_cells
from replication.tables.conventions import Conventions
from replication.tables.grid import Grid, quote_cell
from replication.tables.header import normalize_name
from replication.tables.numbers import is_percent


@dataclass(frozen=True, eq=False)
class Matrix:
    """A square table. Row k and column k of `values` both belong to `names[k]`."""

    names: list[str]
    values: NDArray[np.float64]
    columns: list[Column]

    def make_error(self, i: int, j: int, message: str) -> InputError:
        """The error for `values[i, j]`."""
        return self.columns[j].make_error(i, message)


@dataclass(frozen=True, eq=False)
class Table:
    """The non-empty rows under a header. Column names match in any letter case, and without spaces or punctuation."""

    grid: Grid
    header: int | None
    """The header's row in the grid. With no header, the columns are named "column 1", "column 2" and so on."""
    headings: dict[int, str]
    """The name at each position that is in use. A first column of row labels may have the name ""."""
    rows: NDArray[np.intp]
    """The source row of each data row, counted from 0."""
    conventions: Conventions
    notes: tuple[str, ...] = ()
    """Sentences for the user about the rows that were left out."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return [name for name in self.headings.values() if name]

    @property
    def columns(self) -> list[Column]:
        """Every named column. No name may be repeated."""
        for name, count in Counter(self.names).items():
            if count > 1:
                raise self.grid.origin.make_error(f"{count} columns are named {quote_cell(name)}", self.header)
        return [self.get_column_at(position) for position, name in self.headings.items() if name]

    def get_column_at(self, position: int) -> Column:
        """The column at one of the positions in `headings`."""
        return Column(self.headings[position], self.grid, position, self.rows, self.conventions)

    def find_column(self, *names: str) -> Column | None:
        """The column with the first of `names` that the table has, or None."""
        keys = {position: normalize_name(heading) for position, heading in self.headings.items()}
        for name in filter(None, names):
            key = normalize_name(name)
            similar = [position for position in keys if keys[position] == key]
            matches = [position for position in similar if self.headings[position] == name] or similar
            if len(matches) > 1:
                raise self.grid.origin.make_error(f"{len(matches)} columns are named {quote_cell(name)}", self.header)
            if matches:
                return self.get_column_at(matches[0])
        return None

    def column(self, *names: str) -> Column:
        """The column with the first of `names` that the table has. It is an InputError if there is none."""
        if (column := self.find_column(*names)) is None:
            message = f"no column named {quote_cell(names[0])}; the columns are {format_cells(self.names)}"
            raise self.grid.origin.make_error(message, self.header)
        return column

    def filter_rows(self, conditions: Sequence[str]) -> Table:
        """The rows that meet conditions such as `office=P` and `state!=UT`.

        Letter case is ignored, and 1 equals 1.0. Several `=` conditions on one column are alternatives.
        """
        selections: dict[int, NDArray[np.bool_]] = {}
        is_kept = np.ones(len(self), dtype=bool)
        for condition in conditions:
            name, equals_sign, value = condition.partition("=")
            if not equals_sign:
                names = format_cells(self.names)
                raise InputError(f"`where={condition}`: expected COLUMN=VALUE; the columns are {names}")
            column = self.column(name.removesuffix("!").strip())
            matches = column.equals(value)
            if not matches.any():
                values = format_cells(column.get_distinct_values())
                raise column.make_error(None, f"`where={condition}` matches no row; the values are {values}")
            if name.endswith("!"):
                is_kept &= ~matches
            else:
                selections[column.position] = selections.get(column.position, False) | matches
        is_kept = np.logical_and.reduce([is_kept, *selections.values()])
        if not is_kept.any():
            raise self.make_error(f"no row meets all of the `where` conditions {', '.join(conditions)}")
        return self.drop_rows(~is_kept, "not selected by `where`")

    def drop_rows(self, mask: NDArray[np.bool_], reason: str) -> Table:
        """The table without the rows in `mask`, with a note that counts them and gives the `reason`."""
        if not mask.any():
            return self
        note = self.grid.origin.format_omitted_rows(self.rows[mask], reason)
        return replace(self, rows=self.rows[~mask], notes=(*self.notes, note))

    def take(self, rows: ArrayLike) -> Table:
        """The rows that a mask or a list of indices selects. Errors still give the rows of the source."""
        selection = np.asarray(rows)
        return replace(self, rows=self.rows[selection] if selection.size else self.rows[:0])

    def make_error(self, message: str, row: int | None = None, alternatives: Alternatives = ()) -> InputError:
        """The error for the whole table, or for data row `row`, counted from 0."""
        return self.grid.origin.make_error(message, None if row is None else self.rows[row], None, alternatives)

    def to_matrix(self) -> Matrix:
        """Read a square matrix whose rows have labels, or else follow the header's order.

        Further columns of text are ignored. If one triangle is empty, it mirrors the other.
        """
        all_columns = [self.get_column_at(position) for position in self.headings]
        labels = _find_label_column(all_columns)
        label_keys = set() if labels is None else set(map(normalize_name, labels.text()))
        headings = {
            column.position: column.name
            for column in all_columns
            if column is not labels and (column.has_values() or normalize_name(column.name) in label_keys)
        }
        if len(headings) != len(self):
            message = f"expected a square matrix, got {len(self)} rows and {len(headings)} columns of values"
            raise self.make_error(message)
        ordered = replace(self, headings=headings)
        if labels is not None:
            ordered = ordered.take(_order_rows(labels, [column.name for column in ordered.columns]))
        columns = ordered.columns
        is_missing = np.column_stack([column.is_missing() for column in columns])
        is_triangular = np.array_equal(is_missing ^ is_missing.T, ~np.eye(len(self), dtype=bool))
        allow_missing = is_triangular and not is_missing.diagonal().any()
        values = np.column_stack([column.numbers(missing=allow_missing) for column in columns])
        values /= np.where(np.column_stack([column.map(is_percent, bool) for column in columns]), 100, 1)
        return Matrix(ordered.names, np.where(is_missing, values.T, values), columns)


def _find_label_column(columns: list[Column]) -> Column | None:
    """The column that repeats most of the header; or else the first, if it has no name or no numbers."""
    first = columns[0]
    if not first.name:
        return first
    keys = {normalize_name(column.name) for column in columns}
    match_counts = {
        column: len(keys.intersection(map(normalize_name, column.get_distinct_values()))) for column in columns
    }
    best = max(match_counts, key=match_counts.__getitem__)
    if match_counts[best] and len(columns) > len(first.rows):
        return best
    return None if first.has_values() else first


def _order_rows(labels: Column, names: list[str]) -> list[int]:
    """The row that belongs to each of `names`."""
    names_by_key = {normalize_name(name): name for name in names}
    rows: dict[str, int] = {}
    for row, label in enumerate(labels.text()):
        name = label if label in names else names_by_key.get(normalize_name(label))
        if name is None:
            raise labels.make_error(row, f"the matrix has a row {quote_cell(label)} but no such column")
        if rows.setdefault(name, row) != row:
            raise labels.make_error(row, f"a second row for {quote_cell(label)}")
    return [rows[name] for name in names]
