"""The cells of an xlsx workbook, spelled as a CSV file would spell them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from typing import Any

from replication.runtime.errors import InputError
from replication.tables.grid import MAX_BYTES, Grid, Origin, build_grid
from replication.tables.numbers import format_value

_LITERAL = re.compile(r'"[^"]*"|\\.')
_PADDING_AND_COLOUR = re.compile(r"[_*].|\[[^\]]*\]")


def read_workbook(data: bytes, name: str, max_columns: int) -> list[Grid]:
    """One grid for each visible sheet."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{name}: unpacks to over {MAX_BYTES // 10**6} MB; save it as CSV")
        with (
            warnings.catch_warnings(action="ignore"),  # They concern styles and extensions, not values.
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            origins = [Origin(f"{name}, sheet {sheet.title!r}" if sheets[1:] else name) for sheet in sheets]
            return [
                build_grid(_iterate_rows(sheet), origin, None, max_columns)
                for sheet, origin in zip(sheets, origins, strict=True)
            ]
    except InputError:
        raise
    except Exception as error:  # openpyxl propagates any exception of the zip and XML parsers.
        raise InputError(f"{name}: not a readable xlsx workbook ({error})") from None


def _iterate_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    for cells in sheet.iter_rows():
        row = [_format_cell(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _format_cell(cell: Any) -> str:
    if cell.value is None:
        return ""
    if type(cell.value) not in (int, float):
        return str(cell.value)
    # Only a bare percent sign multiplies by 100. A quoted one is displayed beside the value, and padding is hidden.
    if "%" in _PADDING_AND_COLOUR.sub("", _LITERAL.sub("", cell.number_format)):
        return format_value(float(Decimal(str(cell.value)).scaleb(2))) + "%"
    return format_value(cell.value) + "%" * ("%" in _PADDING_AND_COLOUR.sub("", cell.number_format))
