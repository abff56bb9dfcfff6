"""Result tables that are safe to open in a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` as UTF-8 CSV, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, in the header too. Numbers keep
    15 significant digits, so round them first if fewer are meant. Days are written as 2016-11-08.
    """
    escaped = frame.set_axis(range(frame.shape[1]), axis="columns")
    for position in escaped.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        escaped[position] = escaped[position].astype(object).map(_escape_formula)
    header = [_escape_formula(str(name)) for name in frame.columns]
    path.parent.mkdir(parents=True, exist_ok=True)
    escaped.to_csv(path, header=header, index=False, float_format="%.15g", lineterminator="\n")


def _escape_formula(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # A lone carriage return is not quoted, and would start a new row.
    return "'" + text if _FORMULA.match(text) else text
