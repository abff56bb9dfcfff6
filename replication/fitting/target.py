"""The validated input of a fit: moments, and the observations behind them if there are any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replication.boltzmann.feasibility import TOLERANCE, Feasibility, assess
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.imputation import MISSING, impute_missing
from replication.runtime.errors import InputError

MAX_UNITS = 2000
_ROUNDING_ERROR = 1e-12

type ErrorFactory = Callable[[int, int, str], InputError]
"""Callback `(row, column, message)` that builds an error with the source location of a matrix entry."""


@dataclass(frozen=True, eq=False)
class Observations:
    cells: np.ndarray
    """0, 1 or `MISSING`, shaped (row, unit)."""
    counts: np.ndarray
    """The positive weight of each row."""

    @cached_property
    def has_integer_counts(self) -> bool:
        return not (self.counts % 1).any()

    @cached_property
    def total_count(self) -> float:
        """The sample size. Fractional weights that sum to at most 1 are exact probabilities, with an infinite size."""
        with np.errstate(over="ignore"):
            total = float(self.counts.sum())
        return np.inf if total < 1.001 and not self.has_integer_counts else max(total, len(self.counts))


@dataclass(frozen=True, eq=False)
class Target:
    """The data that `fit` matches. Build one with `from_observations`, `from_moments` or `read_observations`.

    Attributes
    ----------
    units : tuple of str
    moments : ndarray of shape (unit, unit)
        The probability that both units are 1, with the means on the diagonal.
    observations : Observations or None
        The rows as given. None if only the moments are known.
    samples : WeightedSamples or None
        The distinct rows after imputation. `moments` are theirs.
    ignored : tuple of str
        The source columns that were not used.
    notes : tuple of str
        How the source was interpreted.
    """

    units: tuple[str, ...]
    moments: np.ndarray
    observations: Observations | None = None
    samples: WeightedSamples | None = None
    ignored: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def has_observations(self) -> bool:
        return self.observations is not None

    @property
    def observation_count(self) -> float:
        """The sample size, which is infinite for moments alone."""
        return np.inf if self.observations is None else self.observations.total_count

    @property
    def is_varying(self) -> np.ndarray:
        """The mask of the units that are not constant."""
        return np.abs(np.diag(self.moments) - 0.5) < 0.5 - _ROUNDING_ERROR

    @cached_property
    def feasibility(self) -> Feasibility:
        return assess(self.moments)

    @property
    def verdict(self) -> str:
        """`feasible`, `infeasible` or `not ruled out`. The moments of observations are always feasible."""
        return "feasible" if self.has_observations else self.feasibility.verdict

    def select_units(self, mask: np.ndarray) -> Target:
        """Return the marginal target of the units in the Boolean `mask`."""
        if mask.all():
            return self
        units, moments = tuple(compress(self.units, mask)), self.moments[np.ix_(mask, mask)]
        if self.observations is None or self.samples is None:
            return Target(units, moments)
        observations = Observations(self.observations.cells[:, mask], self.observations.counts)
        return Target(units, moments, observations, self.samples.select_units(mask))

    @classmethod
    def from_cells(cls, units: tuple[str, ...], cells: np.ndarray, counts: np.ndarray) -> Target:
        """Build a target from arrays in the format of `Observations`. Empty rows and zero counts are dropped."""
        is_used = (counts > 0) & (cells.max(axis=1) != MISSING)
        observations = Observations(cells[is_used], counts[is_used])
        is_empty = observations.cells.max(axis=0, initial=MISSING) == MISSING
        if is_empty.any():
            raise InputError(f"unit {units[is_empty.argmax()]!r} has no value in any row with a positive count")
        samples = _merge_duplicates(impute_missing(observations.cells, observations.counts, observations.total_count))
        return cls(units, samples.moments, observations, samples)

    @classmethod
    def from_observations(
        cls, values: ArrayLike | pd.DataFrame, units: Sequence[str] | None = None, counts: ArrayLike | None = None
    ) -> Target:
        """Build a target from binary observations.

        Parameters
        ----------
        values : array_like or DataFrame of shape (row, unit)
            0 and 1, or -1 and 1, with NaN for a missing cell.
        units : sequence of str, optional
            By default a DataFrame's column labels, or the column indices.
        counts : array_like of shape (row,), optional
            The number of times that each row was observed.
        """
        table, names = _validate_table(values, units)
        is_missing = np.isnan(table)
        if entry := _find_first(~is_missing & (table != 0) & (np.abs(table) != 1)):
            raise _make_entry_error(*entry, f"expected 0 and 1, or -1 and 1, got {table[entry]:g}")
        rarer, commoner = sorted((-1, 0), key=lambda off_value: int(np.count_nonzero(table == off_value)))
        if entry := _find_first(table == rarer):
            raise _make_entry_error(*entry, f"{rarer} where other cells have {commoner}; use 0 and 1, or -1 and 1")
        weights = np.ones(len(table)) if counts is None else _convert_to_numbers(counts, "counts").astype(float)
        if weights.shape != (len(table),) or not (np.isfinite(weights).all() and weights.min() >= 0):
            raise InputError(f"counts: expected {len(table)} finite, non-negative numbers")
        if not weights.any():
            raise InputError("counts: every count is 0")
        cells = (table == 1).astype(np.int8, order="C")
        cells[is_missing] = MISSING
        return cls.from_cells(names, cells, weights)

    @classmethod
    def from_moments(
        cls,
        moments: ArrayLike | pd.DataFrame,
        units: Sequence[str] | None = None,
        make_error: ErrorFactory | None = None,
    ) -> Target:
        """Build a target from a matrix of moments, which need not be feasible.

        Parameters
        ----------
        moments : array_like or DataFrame of shape (unit, unit)
            The probability that both units are 1, with the means on the diagonal.
        units : sequence of str, optional
            By default a DataFrame's column labels, or the column indices.
        make_error : callable, optional
            `(row, column, message) -> InputError`, to locate an invalid entry in its source.
        """
        matrix, names = _validate_table(moments, units)
        make_error = make_error or _make_entry_error
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"moments: expected a square matrix, got shape {matrix.shape}")
        meaning = "an entry is the probability that both units are 1, and the diagonal holds the means"
        if (np.diag(matrix) == 1).all() and (entry := _find_first(matrix != 1)):
            raise make_error(*entry, f"a diagonal of ones suggests correlations or ±1 moments, but {meaning}")
        if entry := _find_first(~((matrix >= -TOLERANCE) & (matrix <= 1 + TOLERANCE))):
            raise make_error(*entry, f"expected a number from 0 to 1, got {matrix[entry]:g}; {meaning}")
        if entry := _find_first(np.abs(matrix - matrix.T) > TOLERANCE):
            raise make_error(*entry, f"not symmetric: {matrix[entry]:g} here, {matrix.T[entry]:g} across the diagonal")
        return cls(names, ((matrix + matrix.T) / 2).clip(0, 1))


def _merge_duplicates(samples: WeightedSamples) -> WeightedSamples:
    packed = np.packbits(samples.states, axis=1)
    words = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 4)))).view(np.uint32)
    labels = np.zeros(len(words), np.int64)
    for word in words.T:
        labels, distinct = pd.factorize(labels << 32 | word)
        if len(distinct) == len(words):
            return samples
    representatives = np.empty(len(distinct), np.intp)
    representatives[labels] = np.arange(len(labels))
    return WeightedSamples.from_counts(samples.states[representatives], np.bincount(labels, samples.weights))


def _find_first(mask: np.ndarray) -> tuple[int, int] | None:
    """The row and column of the first true entry."""
    return divmod(int(mask.argmax()), mask.shape[1]) if mask.any() else None


def _make_entry_error(row: int, column: int, message: str) -> InputError:
    return InputError(f"entry [{row}, {column}]: {message}")


def _convert_to_numbers(values: ArrayLike | pd.DataFrame, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype == object and isinstance(values, pd.DataFrame):
            return values.to_numpy(float, na_value=np.nan)
        return array if array.dtype.kind in "iuf" else array.astype(np.int8 if array.dtype == bool else float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected numbers ({error})") from None


def _validate_table(
    values: ArrayLike | pd.DataFrame, units: Sequence[str] | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    table = _convert_to_numbers(values, "table")
    if table.ndim != 2 or not table.size:
        raise InputError(f"expected a table with rows and columns, got shape {table.shape}")
    unit_count = table.shape[1]
    if unit_count > MAX_UNITS:
        raise InputError(f"{unit_count:,} units (columns); the limit is {MAX_UNITS:,}")
    names = tuple(map(str, getattr(values, "columns", range(unit_count)) if units is None else units))
    if len(names) != unit_count or len(set(names)) != unit_count:
        raise InputError(f"units: expected {unit_count} distinct names, got {len(set(names))} among {len(names)}")
    return table, names
