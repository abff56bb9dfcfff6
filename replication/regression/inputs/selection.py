"""The choice of a table's input columns, with the reason for each unused column."""

from collections.abc import Sequence

import numpy as np

from replication.qelm.readout import Floats
from replication.qelm.settings import MAX_QUBITS, MAX_UPLOADS
from replication.regression.dataset import Input
from replication.regression.inputs.columns import ColumnReader, infer_kind, is_free_text, is_time_name, read_numbers
from replication.regression.inputs.date_parts import find_date_parts
from replication.runtime.errors import InputError
from replication.tables import Column, Table
from replication.tables.column import format_cells
from replication.tables.roles import is_identifier_name, is_row_counter, is_row_identifier

type Selection = tuple[list[ColumnReader], dict[str, str]]
"""The readers of the inputs, and the reason for each other column."""

_DATES = "dates"
_ROW_NUMBERS = "row numbers"


def select_named_inputs(table: Table, targets: Sequence[str], names: Sequence[str]) -> Selection:
    """Select the columns in `names`."""
    columns = {column.name: column for column in map(table.column, names)}
    for name in columns.keys() & set(targets):
        raise columns[name].make_error(None, "a target cannot also be one of the `inputs`; `lags` uses its past values")
    unused = {name: "not named by `inputs`" for name in table.names if name not in columns and name not in targets}
    readers: list[ColumnReader] = []
    if date_reader := find_date_parts(list(columns.values())):
        readers.append(date_reader)
        columns = {name: column for name, column in columns.items() if name not in date_reader.column_names}
    for column in columns.values():
        kind, values = infer_kind(column), column.get_distinct_values()
        if kind == "categories" and len(values) > min(MAX_QUBITS * MAX_UPLOADS, len(table) / 2):
            examples = format_cells(values, max_count=3)
            raise column.make_error(None, f"expected numbers, dates or categories that repeat, got {examples}")
        readers.append(ColumnReader(column.name, kind))
    return readers, unused


def select_default_inputs(
    table: Table, full_table: Table, targets: dict[str, Floats], *, is_time_series: bool, has_lags: bool
) -> Selection:
    """Select the usable columns. `full_table` is `table` before any row was dropped."""
    columns = [column for column in table.columns if column.name not in targets]
    readers: dict[str, ColumnReader] = {}
    inputs: dict[str, Input] = {}
    if date_reader := find_date_parts(columns):
        readers[date_reader.name], inputs[date_reader.name] = date_reader, date_reader.read(table)
        columns = [column for column in columns if column.name not in date_reader.column_names]

    unused: dict[str, str] = {}
    errors: list[InputError] = []
    for column in columns:
        try:
            outcome = _classify_column(table, column, full_table.column(column.name))
        except InputError as error:
            errors.append(error)
            continue
        if isinstance(outcome, Input):
            readers[column.name], inputs[column.name] = ColumnReader(column.name, outcome.kind), outcome
        else:
            unused[column.name] = outcome
    if errors:
        readable_names = [name for reader in readers.values() for name in reader.column_names]
        without_column = [{"inputs": readable_names}] if readable_names else []
        raise InputError(errors[0].message, [*errors[0].alternatives, *without_column])

    # Missing cells in columns that the user did not name may cost at most half of the rows.
    while len(inputs) > 1 and np.any([column.is_missing() for column in inputs.values()], axis=0).mean() > 0.5:
        emptiest = max(inputs, key=lambda name: inputs[name].is_missing().sum())
        reason = f"{inputs.pop(emptiest).is_missing().sum():,} cells missing"
        unused |= dict.fromkeys(readers.pop(emptiest).column_names, reason)

    # Fallbacks: dates if there are no numbers, and a quantity in steps of one, such as an age, if there is nothing.
    kinds = {reader.kind for reader in readers.values()}
    dates = [name for name, reason in unused.items() if reason == _DATES]
    counters = [name for name, reason in unused.items() if reason == _ROW_NUMBERS]
    if dates and "dates" not in kinds and (is_time_series or "numbers" not in kinds):
        readers[dates[0]] = ColumnReader(dates[0], "dates")
    elif not readers and not has_lags:
        quantities = [name for name in counters if _is_quantity(table.column(name), targets)]
        if len(quantities) == 1:
            readers[quantities[0]] = ColumnReader(quantities[0], "numbers")
    in_file_order = sorted(readers.values(), key=lambda reader: table.names.index(reader.column_names[0]))
    return in_file_order, {name: reason for name, reason in unused.items() if name not in readers}


def _classify_column(table: Table, column: Column, full_column: Column) -> Input | str:
    """Return the column as an input, or the reason why it is not one."""
    if column.is_missing().all():
        return "empty"
    kind = infer_kind(column)
    if kind == "dates":
        return _DATES
    if kind == "categories" and is_free_text(column):
        return "text"
    try:
        candidate = ColumnReader(column.name, kind).read(table)
    except InputError:
        if is_identifier_name(column.name):
            return "text"
        raise
    if candidate.take(~candidate.is_missing()).is_constant():
        return "constant"
    if kind == "numbers" and not (candidate.values % 1 > 0).any():
        is_axis = column.name == "x" or is_time_name(column.name)
        # Dropped rows leave gaps in row numbers, so the full column is tested too.
        for values in (candidate.values, full_column.to_floats()):
            if is_row_identifier(column.name, values) or (not is_axis and is_row_counter(values)):
                return _ROW_NUMBERS
    return candidate


def _is_quantity(column: Column, targets: dict[str, Floats]) -> bool:
    """Whether a counter may be a measurement: it is not named as an index, nor 1, 2, 3 beside a sorted target."""
    values = read_numbers(column)
    is_sorted = any((steps >= 0).all() or (steps <= 0).all() for steps in map(np.diff, targets.values()))
    return not is_row_identifier(column.name, values) and not (is_sorted and np.nanmin(values) <= 1)
