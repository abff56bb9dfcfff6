"""The Matplotlib style of every figure, with the Okabe-Ito palette for colour-blind readers."""

from typing import Any

from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#111111"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK)
WIDTH = 7.0
"""Inches. Every figure has this width, so that text has the same size throughout the report."""

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed position saves measuring every tick label on each draw
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "savefig.dpi": 160,
    "pdf.fonttype": 3,  # subsetting a TrueType font (42) takes as long as drawing the figure
}


def canvas(height: float) -> Figure:
    """Create an empty figure of the standard width, `height` inches tall."""
    return Figure(figsize=(WIDTH, height), layout="constrained")


def format_date_axis(axes: Axes, max_ticks: int = 7) -> None:
    """Label the x axis with at most `max_ticks` dates, such as "Jun 01"."""
    axes.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=max_ticks))
    axes.xaxis.set_major_formatter(DateFormatter("%b %d"))


def format_log_axis(axis: Axis) -> None:
    """Place ticks at 1, 2 and 5 times each power of ten, in decimal notation."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")
