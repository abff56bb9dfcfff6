"""The spellings of numbers, Booleans and missing values."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "?"})
"""In lower case. These are missing values among numbers and dates only; among names they are names."""
BOOLEAN_WORDS = dict.fromkeys(("true", "yes", "y", "yea", "aye"), 1) | dict.fromkeys(("false", "no", "n", "nay"), 0)
_VALUE_WORDS = frozenset({"true", "false", "yes", "no"})
"""The Boolean words that are not also usual column names, as `y` and `n` are."""


def _compile_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[{thousands} '’])\d{{3}}(?:(?P=gap)\d{{3}})*)"
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?=[{decimal}]?\d){whole}(?:[{decimal}](?P<part>\d*))?(?P<power>[eE][+-]?\d+)?",
        re.ASCII,
    )


_PATTERNS = {"point": _compile_pattern(".", ","), "comma": _compile_pattern(",", ".")}
_AMBIGUOUS_DECIMAL = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def is_percent(text: str) -> bool:
    return "%" in text or "％" in text


def parse_number(text: str) -> dict[str, float]:
    """The finite value of `text` under each decimal mark that can spell it. A percent sign is dropped.

    >>> parse_number("1.234"), parse_number("0,5 %")
    ({'point': 1.234, 'comma': 1234.0}, {'comma': 0.5})
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    text = text.removesuffix("%").rstrip()
    values = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            sign, whole, gap, part, power = match.groups("")
            if gap and power:
                continue
            value = float(f"{sign}{whole.replace(gap, '')}.{part}{power}")
            if math.isfinite(value):
                values[mark] = value
    return values


def format_value(value: object) -> str:
    """A typed cell as text that has one numeric reading.

    >>> [format_value(value) for value in (1.234, 2.0, True)]
    ['1.2340', '2', 'True']
    """
    text = str(value)
    if not isinstance(value, float | np.floating):
        return text
    return text + "0" if _AMBIGUOUS_DECIMAL.fullmatch(text) else text.removesuffix(".0")


def find_decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those texts that have only one reading."""
    return {mark for values in map(parse_number, texts) if len(values) == 1 for mark in values}


def is_value(text: str) -> bool:
    """Whether a filled cell is a number or a Boolean, and so not a column name."""
    return bool(parse_number(text)) or text.lower() in _VALUE_WORDS
