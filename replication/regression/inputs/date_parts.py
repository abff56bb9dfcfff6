"""A date that is written in several columns, such as year, month and day."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from replication.qelm.readout import Floats
from replication.regression.dataset import Input, Mask
from replication.regression.inputs.columns import MIN_VALID_FRACTION, ColumnReader, make_row_filter
from replication.tables import Column, Table
from replication.tables.header import normalize_name


class _Part(NamedTuple):
    names: tuple[str, ...]
    minimum: int
    maximum: int


_PARTS = {
    "year": _Part(("year", "yr", "yyyy", "jahr", "année", "annee", "año", "anno", "ano"), 1000, 2199),
    "quarter": _Part(("quarter", "qtr", "q", "quartal", "trimestre"), 1, 4),
    "month": _Part(("month", "mon", "mo", "mm", "mnth", "monat", "mois", "mes", "mese"), 1, 12),
    "week": _Part(("week", "wk", "woche", "semaine", "semana"), 0, 53),
    "day": _Part(("day", "dd", "dy", "day of month", "tag", "jour", "día", "dia", "giorno"), 1, 31),
    "day of year": _Part(("day of year", "doy", "yday", "day"), 1, 366),
    "hour": _Part(("hour", "hr", "hh", "stunde", "heure", "hora"), 0, 24),
    "minute": _Part(("minute", "minuto"), 0, 59),
}
_LAYOUTS = (
    ("year", "month", "day", "hour", "minute"),
    ("year", "day of year", "hour", "minute"),
    ("year", "week"),
    ("year", "quarter"),
)
"""A date is the longest prefix, of two or more parts, of the first of these that has one."""
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"week": 7 * 86_400, "day": 86_400, "day of year": 86_400, "hour": 3600, "minute": 60}


@dataclass(frozen=True)
class DatePartsReader(ColumnReader):
    """Reads one input of dates from the column that `parts` names for each part."""

    parts: dict[str, str]

    @property
    def column_names(self) -> list[str]:
        return list(self.parts.values())

    def read(self, table: Table) -> Input:
        for part, name in self.parts.items():
            column = table.column(name)
            if (is_invalid := np.isnan(_parse_part(column, part)) & ~column.is_missing()).any():
                row, (_, minimum, maximum) = int(is_invalid.argmax()), _PARTS[part]
                message = f"expected the {part} as an integer from {minimum} to {maximum}, got {column.get_cell(row)!r}"
                raise column.make_error(row, message, [make_row_filter(column, row)])
        times, is_overflow = self._compute_times(table)
        if is_overflow.any():
            raise table.column(self.parts["day"]).make_error(int(is_overflow.argmax()), "the month has no such day")
        return Input(self.name, "dates", times)

    def find_readable_rows(self, table: Table, reference: Table) -> Mask:
        times, is_overflow = self._compute_times(table)
        return ~np.isnat(times) & ~is_overflow

    def _compute_times(self, table: Table) -> tuple[np.ndarray, Mask]:
        """Return datetime64[s], with NaT where a part is invalid, and where the day exceeds the month's length."""
        values = {part: _parse_part(table.column(name), part) for part, name in self.parts.items()}
        is_valid = ~np.isnan(list(values.values())).any(axis=0)
        offsets = {
            part: np.where(is_valid, numbers - (part not in ("hour", "minute")), 0).astype(np.int64)
            for part, numbers in values.items()
        }
        month_index = 12 * (offsets["year"] - 1969) + offsets.get("month", 0) + 3 * offsets.get("quarter", 0)
        months = month_index.astype("datetime64[M]")
        is_overflow = (months + np.asarray(offsets.get("day", 0), "timedelta64[D]")).astype("datetime64[M]") != months
        seconds = sum(offsets.get(part, 0) * length for part, length in _SECONDS.items())
        times = months + np.asarray(seconds, "timedelta64[s]")
        return np.where(is_valid, times, np.datetime64("NaT", "s")), is_overflow


def find_date_parts(columns: Sequence[Column]) -> DatePartsReader | None:
    """Return the reader of the date that some of `columns` form, if any."""
    for layout in _LAYOUTS:
        parts: dict[str, str] = {}
        for part in layout:
            if (name := next((column.name for column in columns if _holds_part(column, part)), None)) is None:
                break
            parts[part] = name
        if len(parts) > 1:
            return DatePartsReader("-".join(parts.values()), "dates", parts)
    return None


def _holds_part(column: Column, part: str) -> bool:
    if normalize_name(column.name) not in map(normalize_name, _PARTS[part].names):
        return False
    is_valid = ~np.isnan(_parse_part(column, part))[~column.is_missing()]
    return bool(len(is_valid) and is_valid.mean() >= MIN_VALID_FRACTION)


def _parse_part(column: Column, part: str) -> Floats:
    """Return the part's integers, with NaN for any other cell. Months may be English names, and quarters Q1 to Q4."""

    def convert_name(text: str) -> str:
        if part == "month" and text[:3].lower() in _MONTH_NAMES:
            return str(_MONTH_NAMES.index(text[:3].lower()) + 1)
        return text.lstrip("Qq") if part == "quarter" else text

    values, (_, minimum, maximum) = column.transform_text(convert_name).to_floats(), _PARTS[part]
    return np.where((values >= minimum) & (values <= maximum) & (values % 1 == 0), values, np.nan)
