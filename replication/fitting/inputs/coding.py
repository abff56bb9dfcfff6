"""The conversion of one column's cells to 0, 1 and `MISSING`."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from replication.fitting.imputation import MISSING
from replication.runtime.errors import InputError
from replication.tables import Column
from replication.tables.column import format_cells
from replication.tables.grid import quote_cell
from replication.tables.numbers import BOOLEAN_WORDS, MISSING_VALUES, parse_number

type Value = float | str
type Codebook = Mapping[Any, int]
"""From a `Value` to 0, 1 or `MISSING`."""

_ABSTENTIONS = {"abstain", "abstention", "absent", "present", "not voting", "excused"}
"""Missing values in a column of `BOOLEAN_WORDS`."""
_WORD_PAIRS = (("t", "f"), ("+", "-"), ("on", "off"), ("present", "absent"), ("agree", "disagree"))
"""On and off, only in a column that holds nothing else: beside `m`, an `f` is not false."""
_CODEBOOKS: list[Codebook] = [{**BOOLEAN_WORDS, on: 1, off: 0} for on, off in ((1, 0), (1, -1), (2, 1))]
_CAST_CODES = {1: 1, 2: 1, 3: 1, 4: 0, 5: 0, 6: 0, 0: MISSING, 7: MISSING, 8: MISSING, 9: MISSING}
"""Voteview's: yea, paired yea and announced yea; three kinds of nay; not a member, present, and not voting."""
_MIN_BINARY_FRACTION, _MIN_BINARY_FRACTION_IN_SCALE, _MIN_SCALE_VALUES = 0.5, 0.85, 5
"""The fraction of binary cells above which a column is meant as a unit. It is higher for a scale of many values."""
_MAX_SUGGESTED_MISSING_VALUES = 3


@dataclass(frozen=True, eq=False)
class BinaryColumn:
    cells: np.ndarray
    """0, 1 or `MISSING` for each row."""
    description: str
    """The values that were read as on and as off."""


@dataclass(frozen=True, eq=False)
class ParsedColumn:
    column: Column
    texts: list[str]
    """The distinct cells, in order of first appearance."""
    values: list[Value | None]
    """Each of `texts` as a number or a lower-case word, or None if it is missing."""
    indices: np.ndarray
    """Each row's index into `texts`."""

    @classmethod
    def from_column(cls, column: Column, missing: Sequence[str]) -> ParsedColumn:
        """`missing` lists additional cells that mean no value."""
        texts, indices = column.factorize()
        missing_values = {*MISSING_VALUES, *map(_parse_value, missing)}
        if "+" in texts:
            missing_values.remove("-")
        values = [_parse_value(text) for text in texts]
        if any(value in BOOLEAN_WORDS for value in values):
            missing_values |= _ABSTENTIONS
        present_values = [None if value in missing_values else value for value in values]
        return cls(column, texts, present_values, indices.astype(np.min_scalar_type(len(texts))))

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def distinct(self) -> set[Value]:
        """The values other than missing ones."""
        return {value for value in self.values if value is not None}

    @property
    def is_numeric(self) -> bool:
        return all(isinstance(value, float) for value in self.distinct)

    @property
    def has_typical_cast_codes(self) -> bool:
        """Whether it has Voteview's yea and nay, and otherwise only its codes for no vote."""
        return {1, 6} <= self.distinct <= {0, 1, 6, 7, 8, 9}

    @property
    def has_valid_cast_codes(self) -> bool:
        return bool(self.distinct & {1, 6}) and self.distinct <= _CAST_CODES.keys()

    def encode_binary(self) -> BinaryColumn | None:
        """Return None if the column is not binary. A mostly binary column is an error, as it may hold a typo."""
        for codebook in [*_CODEBOOKS, *({on: 1, off: 0} for on, off in _WORD_PAIRS)]:
            if self.distinct and self.distinct <= codebook.keys():
                return self.encode_levels(codebook)
        present_count = self.match_rows(self.distinct).sum()
        codebook = max(_CODEBOOKS, key=lambda codebook: self.match_rows(codebook).sum())
        is_scale = len(self.distinct) >= _MIN_SCALE_VALUES
        min_count = present_count * (_MIN_BINARY_FRACTION_IN_SCALE if is_scale else _MIN_BINARY_FRACTION)
        has_single_boolean_word = len(self.distinct & BOOLEAN_WORDS.keys()) == 1  # such as N among N, S, E and W
        if present_count and self.match_rows(codebook).sum() >= min_count and not has_single_boolean_word:
            raise self._make_value_error(codebook, "0 and 1, -1 and 1, 1 and 2, or yes and no")
        return None

    def encode_cast_codes(self) -> BinaryColumn:
        if not self.distinct <= _CAST_CODES.keys():
            raise self._make_value_error(_CAST_CODES, "a cast code from 0 to 9")
        return self.encode_levels(_CAST_CODES)

    def encode_categories(self) -> dict[str, np.ndarray]:
        """A unit named COLUMN=VALUE for each value. Of two values, only the second in sorted order is a unit."""
        texts = {
            value: text for text, value in zip(self.texts[::-1], self.values[::-1], strict=True) if value is not None
        }
        levels = sorted(texts, key=lambda value: (isinstance(value, str), value))
        return {
            f"{self.name}={texts[level]}": self.encode_levels({other: int(other == level) for other in levels}).cells
            for level in (levels[1:] if len(levels) == 2 else levels)
        }

    def encode_levels(self, codebook: Codebook) -> BinaryColumn:
        descriptions = []
        for bit, state in ((1, "on"), (0, "off")):
            values = (value for value in self.distinct if codebook[value] == bit)
            if labels := sorted(value if isinstance(value, str) else f"{value:g}" for value in values):
                descriptions.append(f"{'/'.join(labels)} as {state}")
        bits = np.array([codebook.get(value, MISSING) for value in self.values], np.int8)
        return BinaryColumn(bits[self.indices], " and ".join(descriptions))

    def match_rows(self, values: Container[Any]) -> np.ndarray:
        """The mask of the rows whose value is in `values`."""
        return np.array([value in values for value in self.values])[self.indices]

    def _make_value_error(self, codebook: Codebook, expected: str) -> InputError:
        invalid_values = self.distinct - codebook.keys()
        invalid_texts = [text for text, value in zip(self.texts, self.values, strict=True) if value in invalid_values]
        alternatives: list[dict[str, Any]] = [{"ignore": [self.name]}, {"include": [self.name]}]
        if len(invalid_values) <= (1 if 0 in invalid_values else _MAX_SUGGESTED_MISSING_VALUES):
            alternatives.insert(0, {"missing": invalid_texts})
        if self.is_numeric and len(invalid_values) > 1:  # a histogram's counts are often mostly 1 and 2
            is_likeliest = len(invalid_values) > _MAX_SUGGESTED_MISSING_VALUES or len(self.texts) == len(self.indices)
            alternatives.insert(0 if is_likeliest else 1, {"columns": {"count": self.name}})
        message = (
            f"expected {expected}, got {quote_cell(invalid_texts[0])} (the column has {format_cells(self.texts, 8)})"
        )
        return self.column.make_error(int(self.match_rows(invalid_values).argmax()), message, alternatives)


def _parse_value(text: str) -> Value:
    numbers = parse_number(text)
    return next(iter(numbers.values())) if numbers else text.strip().casefold()
