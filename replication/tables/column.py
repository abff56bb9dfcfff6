"""One column of a table, as text, numbers, shares or dates."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from replication.runtime.errors import Alternatives, InputError
from replication.tables import dates
from replication.tables.conventions import Conventions
from replication.tables.grid import Grid, clean_text, quote_cell
from replication.tables.numbers import (
    BOOLEAN_WORDS,
    MISSING_VALUES,
    find_decimal_marks,
    is_percent,
    is_value,
    parse_number,
)
from replication.tables.text import format_names

_MAX_EXCLUDED_CELL_COUNT = 10


def format_cells(texts: Sequence[str], max_count: int = 40) -> str:
    """Names or cells as an error message lists them."""
    return format_names(list(map(quote_cell, texts)), max_count)


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a `Table`. Each conversion returns one value for each row.

    A missing cell is an InputError, unless the conversion is given `missing=True`, which yields "", NaN or NaT.
    """

    name: str
    grid: Grid
    position: int
    rows: NDArray[np.intp]
    conventions: Conventions
    transform: Callable[[str], str] = str
    """Applied to each cell before it is converted."""
    proposes_exclusion: bool = False
    """Whether the error for an invalid cell has an alternative, `where`, that leaves out the rows of all such cells."""

    def transform_text(self, transform: Callable[[str], str]) -> Column:
        """The column with each cell rewritten, such as `R+2` to `-2%`."""
        return replace(self, transform=transform)

    def propose_exclusion(self, is_enabled: bool = True) -> Column:
        """The column with `proposes_exclusion` set, for a table whose other rows are valid without the invalid ones."""
        return replace(self, proposes_exclusion=is_enabled)

    def make_error(self, row: int | None, message: str, alternatives: Alternatives = ()) -> InputError:
        """The error for data row `row`, counted from 0, or for the whole column."""
        grid_row = None if row is None else self.rows[row]
        return self.grid.origin.make_error(message, grid_row, self.name or self.position + 1, alternatives)

    def get_cell(self, row: int) -> str:
        return self.grid.texts[self.grid.codes[self.rows[row], self.position]]

    def factorize(self) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct cells in order of first appearance, and each row's index among them."""
        indices, codes = pd.factorize(self.grid.codes[self.rows, self.position])
        return [self.transform(self.grid.texts[code]) for code in codes.tolist()], indices

    def get_distinct_values(self) -> list[str]:
        """The distinct cells, in order of first appearance."""
        return self.factorize()[0]

    def has_values(self) -> bool:
        """Whether any cell is a number, or one of true, false, yes and no."""
        return any(map(is_value, self.get_distinct_values()))

    def has_dates(self) -> bool:
        """Whether most filled cells spell a day, a month or a quarter. Of plain numbers, only YYYYMMDD does."""
        texts = [text for text in self.get_distinct_values()[:200] if text.lower() not in MISSING_VALUES]
        return 2 * dates.count_dates(texts) > len(texts)

    def to_categorical(self) -> pd.Categorical:
        """The cells as text, including empty ones."""
        texts, indices = self.factorize()
        codes, categories = pd.factorize(np.array(texts, dtype=object))
        return pd.Categorical.from_codes(codes[indices], categories)

    def to_floats(self) -> NDArray[np.float64]:
        """The cells as numbers, with NaN for any other text. An ambiguous 1,234 or 1.234 takes its smaller value."""
        return self.map(lambda text: min(parse_number(text).values(), key=abs, default=np.nan), float)

    def map(self, convert: Callable[[str], Any], dtype: DTypeLike = object) -> NDArray[Any]:
        """`convert` of each cell. It is called once for each distinct text."""
        texts, indices = self.factorize()
        return np.array([convert(text) for text in texts], dtype=dtype)[indices]

    def is_missing(self) -> NDArray[np.bool_]:
        """Where a cell is empty or a missing value, such as `NA` or `?`."""
        return self.map(lambda text: text.lower() in MISSING_VALUES, bool)

    def is_invalid_share(self) -> NDArray[np.bool_]:
        """Where a cell is neither missing nor a number from -100 to 100."""
        return ~(self.is_missing() | (np.abs(self.to_floats()) <= 100))

    def equals(self, value: str) -> NDArray[np.bool_]:
        """Where a cell is `value` in any letter case, or is another spelling of the same number."""

        def normalize_cell(text: str) -> float | str:
            return parse_number(text).get("point", text.casefold())

        expected = normalize_cell(clean_text(value))
        return self.map(lambda text: normalize_cell(text) == expected, bool)

    def text(self, *, missing: bool = False) -> list[str]:
        """The cells without surplus whitespace. `NA` and `007` are unchanged."""
        texts, indices = self.factorize()
        if not missing and "" in texts:
            raise self._make_text_error("", "the cell is empty")
        return [texts[index] for index in indices.tolist()]

    def numbers(self, *, missing: bool = False, booleans: bool = False) -> NDArray[np.float64]:
        """Finite numbers; `5%` is 5. With `booleans`, words such as true and no are 1 and 0."""
        texts, indices = self.factorize()
        words = BOOLEAN_WORDS if booleans else {}
        readings = [parse_number(str(words.get(text.lower(), text))) for text in texts]
        point, comma = (np.array([values.get(mark, np.nan) for values in readings]) for mark in ("point", "comma"))
        self._require_parsed(texts, np.isnan(point) & np.isnan(comma), "a number", missing)
        mark: str | None = self.conventions.decimal
        if mark is None and (is_ambiguous := np.abs(point - comma) > 0).any():
            mark = self._infer_decimal_mark(texts, texts[is_ambiguous.argmax()])
        preferred, fallback = (comma, point) if mark == "comma" else (point, comma)
        return np.where(np.isnan(preferred), fallback, preferred)[indices]

    def shares(self, *, signed: bool = False, missing: bool = False) -> NDArray[np.float64]:
        """Fractions from 0 to 1, whether written 0.55, 55 or 55%. `signed` allows -1 to 1, for margins."""
        values = self.numbers(missing=missing)
        has_sign = self.map(is_percent, bool)
        self._require_range(values, 100, signed)
        in_percent = has_sign | ((self.conventions.scale or self._infer_scale(values, has_sign, signed)) == "percent")
        self._require_range(np.where(in_percent, 0, values), 1, signed)
        return np.where(in_percent, values / 100, values)

    def dates(self, *, missing: bool = False) -> NDArray[np.datetime64]:
        """Days, as datetime64[D]."""
        texts, indices = self.factorize()
        readings = dates.parse_dates(texts)
        is_invalid = np.isnat(np.fmax.reduce(list(readings.values())))
        self._require_parsed(texts, is_invalid, "a date such as 2016-11-08", missing)
        counterexamples = {
            order: texts[fails.argmax()]
            for order, days in readings.items()
            if (fails := np.isnat(days) & ~is_invalid).any()
        }
        orders = [order for order in readings if order not in counterexamples]
        if (order := self.conventions.date_order) in counterexamples:
            text = counterexamples[order]
            raise self._make_text_error(text, f"{quote_cell(text)} does not fit `date_order={order}`")
        if not orders:
            month_first, day_first = counterexamples.values()
            message = f"{quote_cell(day_first)} has the day first, but {quote_cell(month_first)} has the month first"
            raise self._make_text_error(day_first, message)
        if order is None and (is_ambiguous := (readings[orders[0]] != readings[orders[-1]]) & ~is_invalid).any():
            text = texts[is_ambiguous.argmax()]
            # The shorter period is likelier. Among equal ones, slashes suggest the US order.
            orders.sort(
                key=lambda order: (np.ptp(readings[order][~is_invalid]), ("/" in text) == (order == "day-first"))
            )
            if re.match(r"\d+\.\d+\.", text):  # Dots are rare in the US order, whatever the period.
                orders.sort(key=lambda order: order == "month-first")
            message = f"{quote_cell(text)} could have the day or the month first"
            raise self._make_text_error(text, message, [{"date_order": order} for order in orders])
        return readings[order or orders[0]][indices]

    def times(self, *, missing: bool = False) -> NDArray[np.datetime64]:
        """Like `dates`, with the time of day, as datetime64[s]. A month or a quarter is its first day."""
        days = self.transform_text(dates.expand_period).dates(missing=missing)
        return days + self.map(dates.parse_time, "timedelta64[s]")

    def _make_text_error(self, text: str, message: str, alternatives: Alternatives = ()) -> InputError:
        texts, indices = self.factorize()
        return self.make_error(int(np.argmax(indices == texts.index(text))), message, alternatives)

    def _require_parsed(self, texts: list[str], is_invalid: NDArray[np.bool_], expected: str, missing: bool) -> None:
        invalid_texts = [texts[index] for index in np.flatnonzero(is_invalid)]
        if invalid_texts := [text for text in invalid_texts if not (missing and text.lower() in MISSING_VALUES)]:
            actual = quote_cell(invalid_texts[0]) if invalid_texts[0] else "an empty cell"
            alternatives = self._list_exclusions(self.map(set(invalid_texts).__contains__, bool))
            raise self._make_text_error(invalid_texts[0], f"expected {expected}, got {actual}", alternatives)

    def _list_exclusions(self, is_invalid: NDArray[np.bool_]) -> Alternatives:
        """No alternative if most rows, or many distinct cells, are invalid: then the column is at fault."""
        cells = dict.fromkeys(map(self.get_cell, np.flatnonzero(is_invalid).tolist()))
        if not self.proposes_exclusion or is_invalid.mean() >= 0.5 or len(cells) > _MAX_EXCLUDED_CELL_COUNT:
            return []
        return [{"where": [f"{self.name}!={cell}" for cell in cells]}]

    def _require_range(self, values: NDArray[np.float64], maximum: int, signed: bool) -> None:
        minimum = -maximum if signed else 0
        if (is_outside := (values < minimum) | (values > maximum)).any():
            row = int(is_outside.argmax())
            message = f"expected a share from {minimum} to {maximum}, got {quote_cell(self.get_cell(row))}"
            raise self.make_error(row, message, self._list_exclusions(is_outside))

    def _infer_decimal_mark(self, texts: list[str], ambiguous_text: str) -> str:
        """From the column; or a point, if commas or spaces separate the cells; or from the other columns."""
        marks = find_decimal_marks(texts)
        if not marks and self.grid.separator in (",", " ") and not any("," in text for text in texts):
            return "point"
        marks = marks or find_decimal_marks(self.grid.texts[code] for code in np.unique(self.grid.codes[self.rows]))
        if len(marks) == 1:
            return marks.pop()
        values = parse_number(ambiguous_text)
        message = f"{quote_cell(ambiguous_text)} could be {values['point']:g} or {values['comma']:g}"
        order = ("comma", "point") if self.grid.separator == ";" else ("point", "comma")
        raise self._make_text_error(ambiguous_text, message, [{"decimal": mark} for mark in order])

    def _infer_scale(self, values: NDArray[np.float64], has_sign: NDArray[np.bool_], signed: bool) -> str:
        """The scale of the cells that have no percent sign."""
        magnitudes = np.where(has_sign, 0, np.abs(values))
        is_small, is_large = (magnitudes > 0) & (magnitudes <= 1), magnitudes > 1
        if not is_small.any() or (is_large.any() and _has_small_percentages(magnitudes, signed)):
            return "percent"
        suspects, scales = is_small, ["fraction", "percent"]
        if is_large.any():
            is_fraction = is_small & (magnitudes < 1)
            if is_fraction.sum() > is_large.sum():
                suspects, scales = is_large, []  # A typing error is likelier than a column of tiny percentages.
                cause = "is above 1, but most of the column is below 1; correct it, or use `scale=percent`"
            else:
                suspects, scales = magnitudes == magnitudes[is_fraction].max(), ["percent"]
                cause = "looks like a fraction, but other cells are above 1"
        elif has_sign.any():
            cause = "has no percent sign, but other cells have one"
        elif re.search(r"%|pct|percent", self.name, re.IGNORECASE):
            cause = "and the rest are at most 1, but the column's name says percent"
        elif signed:
            cause = "and the rest lie from -1 to 1, so they could be fractions or points"
        else:
            return "fraction"
        row = int(suspects.argmax())
        raise self.make_error(row, f"{quote_cell(self.get_cell(row))} {cause}", [{"scale": scale} for scale in scales])


def _has_small_percentages(magnitudes: NDArray[np.float64], signed: bool) -> bool:
    """Whether the values below 1, in a column that also has larger ones, are percentages and not fractions."""
    below_count, above_count = ((magnitudes > 0) & (magnitudes < 1)).sum(), (magnitudes > 1).sum()
    if below_count == 0 or below_count > above_count:
        return bool(below_count == 0)
    # Small percentages have neighbours just above 1, or complements just below 100. Fractions are isolated.
    just_below_count = ((magnitudes >= 0.5) & (magnitudes < 1)).sum()
    just_above_count = ((magnitudes >= 1) & (magnitudes <= 10)).sum()
    has_neighbours = just_above_count or ((magnitudes >= 99) & (magnitudes < 100)).any()
    if signed:  # Margins near 0 are common, with or without neighbours.
        return bool(has_neighbours or below_count < above_count)
    return bool(has_neighbours and just_below_count <= just_above_count + 2)
