"""The spellings of dates and times. A time zone is dropped."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_COMMON_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_ORDERED_FORMATS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
_SERIAL = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?", re.ASCII)
"""A spreadsheet's day number, from 1954 to 2091."""
_SERIAL_EPOCH = date(1899, 12, 30)
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?", re.ASCII | re.IGNORECASE)
_TIME_AND_ZONE = re.compile(
    rf"(?:t|\b(?:at )?){_TIME.pattern}(?: ?(?:z|utc|gmt|[a-z]{{1,2}}[sd]t|[+-][\d:]+))*", re.ASCII
)
_MONTH_NAME = re.compile(r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|ust|t?ember|ober|[eyt])?")
_IGNORED_WORDS = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b")
_MONTH = re.compile(r"(\d{4})[-/M](\d\d?)", re.ASCII)
_NAMED_MONTH = re.compile(r"\d{4}[- ][A-Za-z]+|[A-Za-z]+\.?[- ]\d{4}", re.ASCII)
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])", re.ASCII | re.IGNORECASE)


def parse_dates(texts: Sequence[str]) -> dict[str, NDArray[np.datetime64]]:
    """For each order of day and month, the days that `texts` spell, with NaT where a text spells none."""
    indices, distinct = pd.factorize(np.array([_normalize_date(text) for text in texts], object))

    def apply_formats(days: NDArray[np.datetime64], formats: Sequence[str]) -> NDArray[np.datetime64]:
        days = days.copy()
        for date_format in formats:
            if (unparsed := np.isnat(days)).any():
                days[unparsed] = pd.to_datetime(distinct[unparsed], format=date_format, errors="coerce").to_numpy()
        return days

    common = apply_formats(np.full(len(distinct), "NaT", "datetime64[D]"), _COMMON_FORMATS)
    return {order: apply_formats(common, formats)[indices] for order, formats in _ORDERED_FORMATS.items()}


def count_dates(texts: Sequence[str]) -> int:
    """How many of `texts` can only be a day, a month or a quarter. A day number may be any integer, so is not one."""
    texts = [text for text in texts if not _SERIAL.fullmatch(text) and re.search(r"\d", text)]
    texts = [expand_period(text) for text in texts if not text.isdecimal() or text.startswith(("19", "20"))]
    return int((~np.isnat(np.fmax.reduce(list(parse_dates(texts).values())))).sum()) if texts else 0


def expand_period(text: str) -> str:
    """A month or a quarter, spelled as its first day. Other text is unchanged."""
    if match := _MONTH.fullmatch(text):
        return f"{match[1]}-{match[2]}-1"
    if match := _QUARTER.fullmatch(text):
        return f"{match[1]}-{3 * int(match[2]) - 2}-1"
    if _NAMED_MONTH.fullmatch(text):
        return f"{text} 1" if text[0].isdigit() else f"1 {text}"
    return text


def parse_time(text: str) -> int:
    """The time of day in a date, in seconds since midnight."""
    if _SERIAL.fullmatch(text):
        return round(float(text.replace(",", ".")) % 1 * 86400)
    if not (match := _TIME.search(text)):
        return 0
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        hour = hour % 12 + (12 if match[4].lower() == "pm" else 0)
    return 3600 * hour + 60 * minute + second


def _normalize_date(text: str) -> str:
    """The three fields of a date, separated by spaces, with a month's name abbreviated; or ""."""
    text = unicodedata.normalize("NFKC", text).lower()
    if match := _SERIAL.fullmatch(text):
        return f"{_SERIAL_EPOCH + timedelta(int(match[1])):%Y %m %d}"
    text = _MONTH_NAME.sub(r" \1 ", _IGNORED_WORDS.sub("", _TIME_AND_ZONE.sub("", text)))
    fields = re.sub(r"[-/.,年月日]", " ", re.sub(r"^(\d{4})(\d\d)(\d\d) *$", r"\1 \2 \3", text)).split()
    return " ".join(fields) if len(fields) == 3 and all(map(str.isascii, fields)) else ""
