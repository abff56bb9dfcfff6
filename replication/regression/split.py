"""The division of the labelled rows into training and test rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from replication.qelm.selection import Indices, Splits
from replication.regression.dataset import MIN_ROWS, Dataset, Mask, is_constant
from replication.runtime.errors import InputError

type Order = Literal["random", "time"]

_VALIDATION_INTERVALS = ((9 / 16, 3 / 4), (3 / 4, 1))
"""In time order, each fold validates on one of these fractions of the rows, and trains on the rows before it."""


@dataclass(frozen=True, eq=False)
class Split:
    order: Order
    is_test: Mask
    train_rows: Indices
    """Without duplicates, and in time order if the split is."""
    labelled_rows: Indices
    """`train_rows`, followed by the test rows without duplicates."""
    duplicate_count: int

    def make_folds(self, row_count: int) -> Splits | None:
        """Return the validation folds of `row_count` training rows, or None for leave-one-out."""
        if self.order == "random":
            return None
        bounds = [(int(start * row_count), int(stop * row_count)) for start, stop in _VALIDATION_INTERVALS]
        return [(np.arange(start), np.arange(start, stop)) for start, stop in bounds]


def split_rows(data: Dataset, order: Order | None, test_fraction: float, rng: np.random.Generator) -> Split:
    """Without an `order`, data with dates, years or lags are split in time, and other data at random."""
    if order is None:
        has_calendar = data.axis is not None and data.axis.kind in ("dates", "years")
        order = "time" if has_calendar or data.lags is not None else "random"
    labelled_rows = np.flatnonzero(data.is_labelled)
    originals = _find_originals(data, labelled_rows)
    rows = np.unique(originals)
    if len(rows) < MIN_ROWS:
        raise InputError(f"{data.source_name}: expected {MIN_ROWS} different rows, got {len(rows)} and their copies")
    train_count = round(len(rows) * (1 - test_fraction))
    if order == "random":
        rows = rng.permutation(rows)
    else:
        rows = rows[np.argsort(data.times[rows], kind="stable")]
        if train_count < len(rows):  # Rows with equal times stay on one side.
            train_count = int(np.searchsorted(data.times[rows], data.times[rows[train_count]]))

    is_test = np.zeros(len(data), dtype=bool)
    is_test[labelled_rows] = np.isin(originals, rows[train_count:])
    min_train_count = 3 if order == "random" else 6
    other_order = [{"split": "random"}] if order == "time" else []
    if train_count < min_train_count or is_test.sum() < 2:
        raise InputError(
            f"`test_fraction={test_fraction:g}` leaves {train_count} training rows and {is_test.sum()} test rows in a "
            f"{order} split; at least {min_train_count} and 2 are needed",
            [{"test_fraction": 0.25}] if test_fraction != 0.25 else other_order,
        )
    for name, values in data.targets.items():
        if is_constant(values[is_test]):
            raise InputError(
                f"{data.source_name}: {name!r} is the same in all {is_test.sum()} test rows, so R² is undefined; "
                f"raise `test_fraction` or change {'`split`' if other_order else '`seed`'}",
                [{"test_fraction": 0.5}, *other_order],
            )
    return Split(order, is_test, rows[:train_count], rows, len(labelled_rows) - len(rows))


def _find_originals(data: Dataset, rows: Indices) -> Indices:
    """Return, for each of `rows`, the first of them with the same inputs and targets.

    Equal rows are separate observations in a series with lags, and where inputs recur with several outcomes and the
    targets take few values, as in a survey. Grouping those would hold out whole outcomes.
    """
    if data.lags is not None:
        return rows
    inputs = pd.DataFrame({index: column.values[rows] for index, column in enumerate(data.inputs)})
    targets = pd.DataFrame({name: values[rows] for name, values in data.targets.items()})
    input_groups, outcomes = (frame.groupby(list(frame), sort=False).ngroup() for frame in (inputs, targets))
    has_several_outcomes = outcomes.groupby(input_groups).transform("nunique") > 1
    if outcomes.nunique() <= min(20, len(rows) / 5) and has_several_outcomes.mean() > 0.5:
        return rows
    return pd.Series(rows).groupby([input_groups, outcomes]).transform("first").to_numpy()
