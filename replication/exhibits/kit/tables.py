"""Formats the cells of a table exhibit, and renders them as a figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.runtime.style import BLACK, canvas

_ROW_HEIGHT = 0.2  # inches
_FONT_SIZE = 8
_MAX_LINE_LENGTH = 118
"""Characters that fit across the figure at `_FONT_SIZE`. A wider table gets a smaller font."""


def draw_table(cells: pd.DataFrame) -> Figure:
    """Draw a table of text, with rules above and below the header and after the last row."""
    row_count = len(cells) + 1
    figure = canvas(_ROW_HEIGHT * row_count + 0.1)
    axes = figure.subplots()
    axes.set_axis_off()
    columns = [[name, *values] for name, values in cells.astype(str).items()]
    widths = np.array([max(map(len, column)) + 3 for column in columns])
    font_size = _FONT_SIZE * min(1, _MAX_LINE_LENGTH / widths.sum())
    for center, column in zip(widths.cumsum() - widths / 2, columns, strict=True):
        for row_index, text in enumerate(column):
            axes.text(center, row_index + 0.5, text, ha="center", va="center_baseline", size=font_size, in_layout=False)
    axes.hlines([0, 1, row_count], 0, widths.sum(), color=BLACK, lw=0.7, clip_on=False)
    axes.set(xlim=(0, widths.sum()), ylim=(row_count, 0))
    return figure


def format_with_errors(values: pd.Series, errors: pd.Series, digits: int) -> list[str]:
    """Format each value with its error. A positive error is never rounded to zero.

    >>> format_with_errors(pd.Series([0.251, 0.5, None]), pd.Series([0.001, 0, None]), 2)
    ['0.25 ± 0.01', '0.50', '–']
    """

    def format_cell(value: float, error: float) -> str:
        suffix = f" ± {max(error, 10**-digits):.{digits}f}" if error > 0 else ""
        return "–" if pd.isna(value) else f"{value:.{digits}f}{suffix}"

    return list(map(format_cell, values, errors, strict=True))


def format_signed(value: float, digits: int = 1) -> str:
    """Format `value` with an explicit plus or a typographic minus.

    >>> format_signed(-18.34), format_signed(-0.01)
    ('−18.3', '+0.0')
    """
    return f"{value:+z.{digits}f}".replace("-", "−")
