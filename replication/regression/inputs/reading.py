"""Reads a table into a `Dataset`, and records why each row and column was dropped."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from replication.qelm.readout import Floats
from replication.regression.dataset import MIN_ROWS, Dataset, Input, Mask, is_constant
from replication.regression.inputs.columns import ColumnReader, infer_kind, is_time_name, make_row_filter, read_numbers
from replication.regression.inputs.date_parts import find_date_parts
from replication.regression.inputs.lags import build_lags, validate_single_series
from replication.regression.inputs.outliers import find_outliers, find_total
from replication.regression.inputs.selection import select_default_inputs, select_named_inputs
from replication.runtime.errors import InputError
from replication.tables import Conventions, Source, Table, read_array, read_table
from replication.tables.grid import quote_cell

MAX_ROWS = 100_000
MAX_TARGETS = 10


def read_dataset(
    source: Source,
    targets: Sequence[str],
    inputs: Sequence[str] = (),
    conventions: Conventions | None = None,
    *,
    where: Sequence[str] = (),
    is_time_series: bool = False,
    lag_count: int = 0,
) -> Dataset:
    """Read and validate the data of a regression.

    Parameters
    ----------
    source : path or DataFrame
    targets : sequence of str
        May be empty if the table has one column.
    inputs : sequence of str
        By default they are selected from the other columns.
    conventions : Conventions, optional
    where : sequence of str
        Row conditions, as in `read_table`.
    is_time_series : bool
        Makes dates an input even beside numbers, and the row order an input if there is no other.
    lag_count : int
        The number of past values of each target to add as inputs. It implies `is_time_series`.
    """
    is_time_series |= lag_count > 0
    full_table = _load_table(source, [*targets, *inputs], conventions)
    selected = full_table.filter_rows(where) if where else full_table
    _validate_row_count(selected)
    target_names = _resolve_targets(selected, targets)
    table = _drop_totals(selected, target_names)
    labelled = _select_labelled_rows(table, target_names)

    if inputs:
        readers, unused = select_named_inputs(labelled, target_names, inputs)
    else:
        known_targets = _read_targets(labelled, target_names)
        readers, unused = select_default_inputs(
            labelled, full_table, known_targets, is_time_series=is_time_series, has_lags=lag_count > 0
        )
    time_reader = _find_time_reader(labelled, readers, target_names, lag_count > 0) if is_time_series else None
    if time_reader is not None:
        unused |= {name: "only orders the rows" for name in time_reader.column_names if name in unused}
        table = _drop_unreadable_rows(table, labelled, [time_reader])
        table = table.drop_rows(time_reader.read(table).is_missing(), f"no value for {quote_cell(time_reader.name)}")

    # Each column is read once, from labelled and unlabelled rows together, so that they share a date order.
    timeline, parsed = table, _drop_unreadable_rows(table, labelled, readers)
    columns = [reader.read(parsed) for reader in readers]
    axis = None if time_reader is None else time_reader.read(timeline)
    target_values = _read_targets(timeline, target_names)
    table, lags = _drop_unusable_rows(parsed, labelled, columns), None
    if lag_count:
        if axis is not None:
            validate_single_series(timeline, axis, columns)
        times = np.arange(len(timeline), dtype=float) if axis is None else axis.to_matrix()[:, 0]
        is_usable = _find_rows(timeline, table)
        lags, has_lags = build_lags(np.column_stack(list(target_values.values())), times, is_usable, lag_count)
        table = table.drop_rows(~has_lags[is_usable], f"`lags={lag_count}` needs that many preceding target values")

    is_kept, is_labelled = _find_rows(timeline, table), _find_rows(table, labelled)
    _validate_row_count(table.take(is_labelled))
    columns = [column.take(_find_rows(parsed, table)) for column in columns]
    for column in [column for column in columns if column.take(is_labelled).is_constant()]:
        if inputs:
            raise table.make_error(f"column {quote_cell(column.name)}: every row has the same value")
        columns.remove(column)
        unused[column.name] = "constant"
    if not columns and not lag_count:
        columns = [_make_position_input(table, unused, is_time_series)]
    target_values = {name: values[is_kept] for name, values in target_values.items()}
    notes = [*table.notes, *_check_targets(table.take(is_labelled), target_values, is_labelled)]
    part_names = [name for reader in readers for name in reader.column_names if name != reader.name]
    return Dataset(
        "DataFrame" if isinstance(source, pd.DataFrame) else str(source),
        target_values,
        columns,
        axis.take(is_kept) if axis is not None else None if lag_count else _find_axis(columns),
        lags,
        unused,
        {name: table.column(name).map(str) for name in part_names},
        tuple(notes),
        len(selected) - len(table),
    )


def _load_table(source: Source, hints: list[str], conventions: Conventions | None) -> Table:
    if isinstance(source, pd.DataFrame) or Path(source).suffix.lower() != ".npy":
        table = read_table(source, hints=hints, conventions=conventions, header_optional=True)
        return replace(table, headings={position: name or "unnamed" for position, name in table.headings.items()})
    try:
        array = np.asarray(np.load(source, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{source}: not a readable .npy array of numbers ({error})") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or not 0 < len(array) <= MAX_ROWS:
        raise InputError(
            f"{source}: expected 1 to {MAX_ROWS:,} rows of real numbers in 1 or 2 dimensions, "
            f"got shape {array.shape} of {array.dtype}"
        )
    return read_array(np.array(array).reshape(len(array), -1), str(source), conventions)


def _resolve_targets(table: Table, targets: Sequence[str]) -> list[str]:
    """Return the targets as the table spells them."""
    if not targets and len(table.names) > 1:
        numeric_names = [column.name for column in table.columns if infer_kind(column) == "numbers"]
        alternatives = [{"targets": [name]} for name in reversed(numeric_names)]
        raise table.make_error("`targets` is required, because the table has several columns", None, alternatives)
    names = list(dict.fromkeys(table.column(name).name for name in targets or table.names))
    if len(names) > MAX_TARGETS:
        raise table.make_error(f"expected at most {MAX_TARGETS} targets, got {len(names)}")
    return names


def _read_targets(table: Table, names: list[str]) -> dict[str, Floats]:
    return {name: read_numbers(table.column(name)) for name in names}


def _find_rows(table: Table, subset: Table) -> Mask:
    return np.isin(table.rows, subset.rows)


def _validate_row_count(table: Table) -> None:
    if not MIN_ROWS <= len(table) <= MAX_ROWS:
        message = f"expected {MIN_ROWS} to {MAX_ROWS:,} rows of data, got {len(table):,}"
        raise table.make_error(". ".join([message, " ".join(table.notes)]) if table.notes else message)


def _select_labelled_rows(table: Table, target_names: list[str]) -> Table:
    for name in target_names:
        table = table.drop_rows(table.column(name).is_missing(), f"no value for {quote_cell(name)}")
    _validate_row_count(table)
    return table


def _drop_totals(table: Table, target_names: list[str]) -> Table:
    labelled = _select_labelled_rows(table, target_names)
    for name, values in _read_targets(labelled, target_names).items():
        if (row := find_total(values)) is not None:
            reason = f"its {quote_cell(name)} is the total of the other rows"
            return table.drop_rows(table.rows == labelled.rows[row], reason)
    return table


def _find_time_reader(
    table: Table, readers: list[ColumnReader], target_names: list[str], has_lags: bool
) -> ColumnReader | None:
    """Return the column that orders a time series. With lags it need not be an input: a wrong order would leak."""
    candidates = list(readers)
    if has_lags:
        columns = [column for column in table.columns if column.name not in target_names]
        candidates += filter(None, [find_date_parts(columns)])
        candidates += [ColumnReader(column.name, infer_kind(column)) for column in columns]
    for kind in ("dates", "years"):
        if reader := next((reader for reader in candidates if reader.kind == kind), None):
            return reader
    for reader in candidates:
        if reader.kind == "numbers" and is_time_name(reader.name):
            values = table.column(reader.name).to_floats()
            if len(np.unique(values)) == len(values):  # A repeating column, such as the month, is not the time.
                return reader
    return None


def _find_axis(columns: list[Input]) -> Input | None:
    """Return the first input of dates, or else the only numeric input."""
    dates = [column for column in columns if column.kind == "dates"]
    numeric = [column for column in columns if column.kind != "categories"]
    return dates[0] if dates else numeric[0] if len(numeric) == 1 else None


def _drop_unreadable_rows(table: Table, labelled: Table, readers: list[ColumnReader]) -> Table:
    """Drop the unlabelled rows that cannot be predicted, such as footnotes."""
    is_unlabelled, is_readable = ~_find_rows(table, labelled), np.ones(len(table), dtype=bool)
    for reader in readers if is_unlabelled.any() else []:
        is_readable[is_unlabelled] &= reader.find_readable_rows(table.take(is_unlabelled), labelled)
    return table.drop_rows(~is_readable, "no target, and an input that is missing, invalid or a new category")


def _drop_unusable_rows(parsed: Table, labelled: Table, columns: list[Input]) -> Table:
    """Drop rows with a missing input, and labelled rows with an outlying input, which would compress the scale."""
    table = parsed
    for column in columns:
        is_missing = column.is_missing()[_find_rows(parsed, table)]
        table = table.drop_rows(is_missing, f"no value for {quote_cell(column.name)}")
    for column in columns:
        is_labelled = _find_rows(table, labelled)
        _validate_row_count(table.take(is_labelled))
        if column.kind == "categories":
            continue
        remaining, is_outlier = column.take(_find_rows(parsed, table)), np.zeros(len(table), dtype=bool)
        is_outlier[is_labelled] = find_outliers(remaining.to_matrix()[is_labelled, 0])
        value = remaining.values[is_outlier.argmax()]
        text = np.datetime_as_string(value, "auto") if column.kind == "dates" else f"{value:g}"
        table = table.drop_rows(is_outlier, f"{quote_cell(column.name)} is {text}, far from all its other values")
    return table


def _make_position_input(table: Table, unused: dict[str, str], is_time_series: bool) -> Input:
    """Return the row position as an input. In a random split it would leak a sorted target, so it is refused."""
    if is_time_series:
        return Input("position in the file", "numbers", table.rows - table.rows[0] + 1.0)
    examples = [
        f"{quote_cell(name)} ({reason}) starts with {quote_cell(column.get_cell(0))}"
        for name, reason in unused.items()
        if (column := table.find_column(name))
    ]
    message = (
        f"no input: {', '.join(examples[:10]) or 'the table has no other column'}. Name one with `inputs`. If the "
        "rows are evenly spaced in time, oldest first, the target can be forecast from their order or its past values"
    )
    raise table.make_error(message, None, [{"split": "time"}, {"lags": 1}])


def _check_targets(labelled: Table, targets: dict[str, Floats], is_labelled: Mask) -> list[str]:
    """Refuse a constant target, and return a note on each outlying one. Dropping those would inflate the score."""
    notes = []
    for name, values in targets.items():
        column = labelled.column(name)
        if is_constant(values[is_labelled]):
            raise column.make_error(None, "every row has the same value")
        if (is_outlier := find_outliers(values[is_labelled])).any():
            row = int(is_outlier.argmax())
            location = labelled.grid.origin.format_row(labelled.rows[row]).capitalize()
            (condition,) = make_row_filter(column, row)["where"]
            notes.append(
                f"{location} is kept, but its {quote_cell(name)} is {column.get_cell(row)}, far from all the other "
                f"values, and will dominate the score. To drop it, add `where={condition}`"
            )
    return notes
