"""The cells of a text file: CSV with any usual separator, TSV, or whitespace-separated columns."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from replication.runtime.errors import InputError
from replication.tables.grid import MAX_HEADER_ROWS, Grid, Origin, build_grid
from replication.tables.numbers import is_value

SEPARATORS = "\t;,|"
"""In order of preference, since commas also occur inside numbers and names."""
_ENCODING_REMEDY = (
    "save it as UTF-8, or name its encoding, as in `encoding=cp1252` (western Windows), `encoding=cp1250` (central "
    "European) or `encoding=cp1251` (Cyrillic)"
)


def read_delimited(data: bytes, origin: Origin, encoding: str | None, max_columns: int) -> Grid:
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data), newline="")
    except LookupError:
        raise InputError(f"`encoding`: {encoding!r} is not the name of a text encoding") from None
    try:
        sample = list(islice(lines, 2 * MAX_HEADER_ROWS))
        if any("\0" in line for line in sample):
            raise UnicodeError
        separator = _infer_separator(sample)
        return build_grid(_parse_rows(chain(sample, lines), separator, origin), origin, separator, max_columns)
    except UnicodeError:
        raise origin.make_error(f"not a table in {encoding or 'UTF-8'}; {_ENCODING_REMEDY}") from None


def _infer_separator(lines: list[str]) -> str:
    """The separator that Excel's `sep=` line declares, or that splits most rows into the same number of cells.

    `csv.Sniffer` is not used, since it fails on title rows and takes decimal commas for separators.
    """
    if lines and (declaration := re.fullmatch(rf'"?sep=([{SEPARATORS}])"?\s*', lines[0], re.IGNORECASE)):
        return declaration[1]
    unquoted = re.sub(r'"[^"]*"', "quoted", "".join(lines)).splitlines()

    def score_separator(separator: str) -> tuple[int, int]:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0), counts.total()

    best = max(SEPARATORS, key=score_separator)
    consistent_line_count, _ = score_separator(best)
    # Spaces also occur inside cells, so they must split every line alike, where no other separator splits most.
    word_counts = [len(line.split()) for line in unquoted if line.strip() and not line.startswith("#")]
    if len(set(word_counts)) == 1 and word_counts[0] > 1 and 2 * consistent_line_count < len(word_counts):
        return " "
    return best if consistent_line_count else ","


def _strip_comments(lines: Iterable[str]) -> Iterator[str]:
    """Collapse whitespace, and blank each `#` line unless it is a header as `numpy.savetxt` writes it."""
    lines, comments = iter(lines), []
    for first_line in lines:
        if first_line.strip() and not first_line.startswith("#"):
            break
        comments.append(first_line.lstrip("#").split())
    cells = first_line.split()
    yield from [""] * (len(comments) - 1)
    if comments:
        is_header = len(comments[-1]) == len(cells) and all(map(is_value, cells))
        yield " ".join(comments[-1]) if is_header else ""
    for line in chain([first_line], lines):
        yield "" if line.startswith("#") else " ".join(line.split())


def _parse_rows(lines: Iterable[str], separator: str, origin: Origin) -> Iterator[list[str]]:
    is_exhausted = False

    def iterate_lines() -> Iterator[str]:
        nonlocal is_exhausted
        yield from _strip_comments(lines) if separator == " " else lines
        is_exhausted = True

    row_index = 0
    try:
        for row in csv.reader(iterate_lines(), delimiter=separator, skipinitialspace=True):
            if is_exhausted:  # The parser reads past the last line only from inside a quoted field.
                raise origin.make_error("a quotation mark is never closed", row_index)
            yield row
            row_index += 1
    except csv.Error as error:
        raise origin.make_error(f"{error}; a quotation mark may be unclosed", row_index) from None
