"""The interface of an exhibit module, and the function that saves its files.

An exhibit is a module in a subpackage of `replication.exhibits` with:

- a docstring: a title line, then an explanation in Markdown;
- `numbers(results: Path) -> Numbers`, which reads saved results and draws no samples;
- `draw(table: DataFrame) -> Figure` for a figure, or `cells(table: DataFrame) -> DataFrame` for a table;
- optionally `ROLES`, the election runs that it reads. The default is `("headline",)`.
"""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from replication.exhibits.kit.tables import draw_table
from replication.runtime.files import write_atomically, write_csv
from replication.runtime.style import STYLE

_FOOTER_LINE_LENGTH = 140
_FOOTER_LINE_HEIGHT, _FOOTER_MARGIN = 0.11, 0.04  # inches


@dataclass(frozen=True)
class Numbers:
    """The data of an exhibit.

    Attributes
    ----------
    table : DataFrame
        Every value that the exhibit shows. It is saved as NAME.csv.
    origin : str
        The input and the sampler behind the values. It is printed in the footer.
    """

    table: pd.DataFrame
    origin: str


def save_exhibit(exhibit: ModuleType, numbers: Numbers, output_directory: Path) -> Path:
    """Write NAME.csv, .md, .png and .pdf to `output_directory`, and return the path of the PNG."""
    name = exhibit.__name__.rpartition(".")[2]
    title, _, explanation = (exhibit.__doc__ or name).strip().partition("\n\n")
    footer = f"{numbers.origin} Made by {exhibit.__name__}."
    with write_atomically(output_directory) as staging_directory, matplotlib.style.context(["default", STYLE]):
        stem = staging_directory / name
        if hasattr(exhibit, "cells"):
            figure, body = draw_table(exhibit.cells(numbers.table)), format_markdown_table(exhibit, numbers)
        else:
            figure, body = exhibit.draw(numbers.table), f"![{title}]({name}.png)"
        _lay_out_with_footer(figure, footer)
        write_csv(numbers.table, stem.with_suffix(".csv"))
        page = f"# {title}\n\n{body}\n\n{explanation}\n\n{footer}\n"
        stem.with_suffix(".md").write_text(page, encoding="utf-8", newline="\n")
        figure.savefig(stem.with_suffix(".png"), metadata={"Software": None})
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None, "Creator": None, "Producer": None})
    return output_directory / f"{name}.png"


def format_markdown_table(exhibit: ModuleType, numbers: Numbers) -> str:
    """Return the cells of a table exhibit as Markdown."""
    return exhibit.cells(numbers.table).to_markdown(index=False, disable_numparse=True)


def _lay_out_with_footer(figure: Figure, footer: str) -> None:
    """Extend `figure` downwards by the footer's height, and compute the layout once for both file formats."""
    lines = textwrap.wrap(footer, _FOOTER_LINE_LENGTH)
    footer_height = _FOOTER_LINE_HEIGHT * len(lines) + 2 * _FOOTER_MARGIN
    figure.set_figheight(figure.get_figheight() + footer_height)
    footer_fraction = footer_height / figure.get_figheight()
    FigureCanvasAgg(figure)
    figure.set_dpi(STYLE["savefig.dpi"])
    ConstrainedLayoutEngine(rect=(0, footer_fraction, 1, 1 - footer_fraction)).execute(figure)
    figure.set_layout_engine(None)  # with any engine set, `savefig` draws the figure twice
    for text in figure.texts:  # the layout engine positions `supxlabel` without regard to `rect`
        if (y := text.get_position()[1]) < footer_fraction:
            text.set_y(y + footer_fraction)
    bottom = _FOOTER_MARGIN / figure.get_figheight()
    figure.text(0.008, bottom, "\n".join(lines), size=6.5, color="#555555", va="bottom", parse_math=False)
