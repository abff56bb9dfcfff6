"""Past values of the targets as inputs."""

import numpy as np

from replication.qelm.readout import Floats
from replication.regression.dataset import Input, Lags, Mask
from replication.tables import Table


def validate_single_series(table: Table, axis: Input, inputs: list[Input]) -> None:
    """Refuse rows that share a time, and offer the categories that could select one series."""
    _, first_rows = np.unique(axis.values, return_index=True)
    if len(first_rows) == len(table):
        return
    row = int(np.setdiff1d(np.arange(len(table)), first_rows)[0])
    alternatives = [
        {"where": [f"{column.name}={value}"]}
        for column in inputs
        if column.kind == "categories"
        for value in dict.fromkeys(column.values)
        if value is not None
    ]
    message = f"`lags` needs one row for each time, but this row repeats an earlier {axis.name!r}"
    raise table.make_error(message, row, alternatives)


def build_lags(targets: Floats, times: Floats, is_usable: Mask, lag_count: int) -> tuple[Lags, Mask]:
    """Return the lags of the rows that are kept, and the mask of those rows.

    A labelled row needs observed lags. An unlabelled row may also follow kept unlabelled rows, whose predictions
    will serve as its lags.

    Parameters
    ----------
    targets : ndarray of shape (rows, targets)
    times : ndarray of shape (rows,)
        Distinct values that order the rows.
    is_usable : ndarray of bool, of shape (rows,)
        Whether the row's other inputs are present. The targets of the other rows still serve as lags.
    lag_count : int
    """
    order = np.argsort(times, kind="stable")
    positions = np.argsort(order)[:, None] - np.arange(1, lag_count + 1)
    source_rows = order[np.maximum(positions, 0)]
    is_labelled = ~np.isnan(targets).any(axis=1)
    is_candidate = is_usable & (positions[:, -1] >= 0)
    is_kept = is_candidate & is_labelled[source_rows].all(axis=1)
    for row in order[(is_candidate & ~is_labelled)[order]]:
        is_kept[row] = (is_labelled[source_rows[row]] | is_kept[source_rows[row]]).all()
    kept_indices = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    return Lags(targets[source_rows[is_kept]].transpose(0, 2, 1), kept_indices[source_rows[is_kept]]), is_kept
