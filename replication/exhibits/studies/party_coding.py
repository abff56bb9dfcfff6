"""The forecast depends on which party is coded as 1

The original codes a Democratic win as 1. Equation 7 is not symmetric under exchanging 0 and 1, so the opposite coding
gives different targets from the same polls and the same past elections. Every curve shows the Democrat's probability.
The *gap* is FiveThirtyEight's probability minus ours, averaged over the dates. Lines are the Gibbs sampler, and markers
the annealer emulator.

Training lowers the probabilities of whichever party is coded as 1. The large error of the original's Figure 6
therefore moves from California to Alabama (panel C). The original proposes to average over gauges that exchange the
two parties' codes. A physical spin reversal leaves the targets unchanged and has no such effect (see `error_causes`).
Read as a change of coding, the proposal is the curve "mean of both".
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ORIGINAL_YEAR, ResultDirectory, select_part, stack_parts
from replication.exhibits.kit.tables import format_signed
from replication.runtime.style import BLACK, BLUE, GREY, VERMILION, canvas, format_date_axis

_CODINGS = {
    "democratic": ("Democrat = 1 (original)", BLUE),
    "republican": ("Republican = 1", VERMILION),
    "averaged": ("mean of both", GREY),
}
_STATES = {"CA": "California", "AL": "Alabama"}


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "party_coding")
    errors = study.table("errors")
    errors = errors[errors["unit"].isin(_STATES)]
    return study.numbers(stack_parts(dates=study.table("dates"), gaps=study.table("gaps"), errors=errors))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.35)
    *forecast_axes, error_axes = figure.subplots(1, 3, width_ratios=(5, 5, 3))
    for axes, letter, (year, rows) in zip(forecast_axes, "AB", table.groupby("year"), strict=True):
        _draw_forecasts(axes, select_part(rows, "dates"), select_part(rows, "gaps"))
        axes.set_title(f"{letter}. {year}")
    forecast_axes[0].set_ylabel("Democrat's win probability (%)")
    forecast_axes[1].tick_params(labelleft=False)
    _draw_errors(error_axes, select_part(table, "errors").query("year == @ORIGINAL_YEAR"))
    forecast_axes[0].plot([], [], "o", color=BLACK, mfc="white", ms=3.5, mew=0.8, label="emulator")
    handles, labels = forecast_axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, columnspacing=1.4, handlelength=1.5)
    return figure


def _draw_forecasts(axes: Axes, forecasts: pd.DataFrame, gaps: pd.DataFrame) -> None:
    forecasts = forecasts.assign(date=pd.to_datetime(forecasts["date"]), probability=100 * forecasts["probability"])
    benchmark = forecasts.drop_duplicates("date")
    axes.plot(benchmark["date"], 100 * benchmark["benchmark"], color=BLACK, lw=1.8, label="FiveThirtyEight")
    mean_gaps = gaps.set_index(["coding", "sampler"])["gap"]
    for index, (coding, (label, colour)) in enumerate(_CODINGS.items()):
        rows = forecasts[forecasts["coding"] == coding]
        gibbs, emulator = (rows[rows["sampler"] == sampler] for sampler in ("gibbs", "emulator"))
        axes.plot(gibbs["date"], gibbs["probability"], color=colour, lw=1.2, label=label, clip_on=False)
        marker_style = {"mfc": "white", "ms": 3.2, "mew": 0.8, "clip_on": False}
        axes.plot(emulator["date"], emulator["probability"], "o", color=colour, **marker_style)  # type: ignore[arg-type]
        gibbs_gap, emulator_gap = (format_signed(mean_gaps[coding, sampler]) for sampler in ("gibbs", "emulator"))
        note = f"gap {gibbs_gap} (emulator {emulator_gap})"
        axes.text(0.03, 0.21 - 0.09 * index, note, color=colour, size=7.5, transform=axes.transAxes)
    axes.set_ylim(0, 100)
    format_date_axis(axes, max_ticks=4)


def _draw_errors(axes: Axes, errors: pd.DataFrame) -> None:
    means = errors.set_index(["coding", "sampler", "unit"])["mean"].sort_index()
    for coding, offset in (("democratic", -0.19), ("republican", 0.19)):
        positions, colour = np.arange(len(_STATES)) + offset, _CODINGS[coding][1]
        gibbs, emulator = (means[coding, sampler][list(_STATES)] for sampler in ("gibbs", "emulator"))
        axes.bar(positions, gibbs, 0.36, color=colour)
        axes.plot(positions, emulator, "o", color=BLACK, mfc="white", ms=3.2, mew=0.8)
    axes.axhline(0, color=BLACK, lw=0.8)
    axes.set_xticks(range(len(_STATES)), _STATES.values(), size=8)
    axes.grid(axis="x", visible=False)
    axes.set(title=f"C. Errors, {ORIGINAL_YEAR}", ylabel="Target − model (points)")
