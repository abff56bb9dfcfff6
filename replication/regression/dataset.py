"""The validated data of a regression."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from replication.qelm.readout import Floats

MIN_ROWS = 10
MAX_MAGNITUDE = 1e100
"""Squares of larger numbers overflow, and squares of differences below its inverse underflow."""

type Kind = Literal["numbers", "years", "dates", "categories"]
type Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    kind: Kind
    values: NDArray[Any]
    """Floats, datetime64[s] for dates, or text for categories. A missing cell is NaN, NaT or None."""

    def take(self, rows: Mask) -> Input:
        return replace(self, values=self.values[rows])

    def is_missing(self) -> Mask:
        return pd.isna(self.values)

    def is_constant(self) -> bool:
        return len(set(self.values)) <= 1 if self.kind == "categories" else is_constant(self.to_matrix())

    def to_matrix(self) -> Floats:
        """Return shape (rows, columns). Dates are days. Categories are one-hot, except that two share one column."""
        if self.kind == "categories":
            codes, names = pd.factorize(self.values, sort=True)
            indicators = codes[:, None] == np.arange(len(names))
            return indicators[:, 1:].astype(float) if len(names) == 2 else indicators.astype(float)
        if self.kind == "dates":
            return (self.values - np.datetime64(0, "s"))[:, None] / np.timedelta64(1, "D")
        return self.values[:, None]


@dataclass(frozen=True, eq=False)
class Lags:
    """The targets' values in the preceding rows, in time order."""

    values: Floats
    """Shape (rows, targets, lags), from lag 1. NaN where the preceding row is unlabelled."""
    source_rows: NDArray[np.intp]
    """Shape (rows, lags): the dataset's index of each preceding row, or -1 if that row was dropped."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Targets and inputs. A row with a NaN target is *unlabelled*: it is predicted, but not trained on or scored."""

    source_name: str
    targets: dict[str, Floats]
    inputs: list[Input]
    axis: Input | None = None
    """The column that orders the rows, along which trends and seasons run. Without it, time is the row order."""
    lags: Lags | None = None
    unused_columns: dict[str, str] = field(default_factory=dict)
    """The reason for each column that is not used."""
    date_parts: dict[str, NDArray[Any]] = field(default_factory=dict)
    """The cells of the columns that were combined into one input of dates."""
    notes: tuple[str, ...] = ()
    """Sentences for the user about dropped and suspicious rows."""
    dropped_row_count: int = 0

    def __len__(self) -> int:
        return len(next(iter(self.targets.values())))

    @property
    def is_labelled(self) -> Mask:
        return ~np.isnan(list(self.targets.values())).any(axis=0)

    @property
    def times(self) -> Floats:
        return np.arange(len(self), dtype=float) if self.axis is None else self.axis.to_matrix()[:, 0]

    @property
    def column_count(self) -> int:
        """The number of encoding gates that the inputs and the lags need."""
        lag_column_count = 0 if self.lags is None else self.lags.values[0].size
        return lag_column_count + sum(column.to_matrix().shape[1] for column in self.inputs)


def is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1 / MAX_MAGNITUDE)
