"""Calibration, and the model's national correlation

A forecast is calibrated if about 70% of the states to which it gives 70% are won. Panels A and B pool the states over
the protocol's dates in five bins. The errors of one election are correlated, so a curve below the diagonal shows that
the Democrat underperformed that year, and not that a method is biased in general.

Panel C shows how the national correlation was chosen: by the distance from FiveThirtyEight's national forecasts of
2016. No outcome was used.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, GREEN, GREY, ORANGE, PURPLE, canvas

_METHOD_STYLES = {
    "original's method": (ORANGE, "^-"),
    "model, from margins": (GREEN, "o-"),
    "FiveThirtyEight": (BLACK, "x:"),
}


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "backtest")
    return study.numbers(stack_parts(calibration=study.table("calibration"), fit=study.table("fit")))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.3)
    *panels, fit_axes = figure.subplots(1, 3)
    for axes, letter, (year, rows) in zip(panels, "AB", select_part(table, "calibration").groupby("year"), strict=True):
        axes.plot([0, 100], [0, 100], color=GREY, lw=0.6)
        for method, (colour, line_format) in _METHOD_STYLES.items():
            series = rows[rows["method"] == method]
            axes.plot(100 * series["forecast"], 100 * series["won"], line_format, color=colour, label=method)
        axes.set(title=f"{letter}. {year:.0f}", xlabel="Forecast probability (%)", ylabel="States won (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    for dependence, colour, line_format in (("history", GREEN, "o-"), ("demographics", PURPLE, "s-")):
        series = select_part(table, "fit").query("dependence == @dependence")
        fit_axes.errorbar(
            series["national_correlation"],
            series["distance"],
            series["stderr"],
            fmt=line_format,
            color=colour,
            label=dependence,
        )
    fit_axes.set(
        title="C. Fit to 2016's forecasts", xlabel="National correlation", ylabel="Distance (points)", ylim=(0, 2.9)
    )
    fit_axes.legend(loc="upper right")
    return figure
