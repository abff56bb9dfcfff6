"""Figure 2: from vote shares to probabilities

A logistic curve converts a state's projected margin into the probability that the Democrat wins it. These
probabilities are the first moments on which the Boltzmann machine is trained.

Panel A follows Maine in the headline run's input. Where that input holds only margins, as the shipped
FiveThirtyEight values do, the shares are drawn as 50 ± margin / 2, which ignores other candidates. Panel B shows the
curve with FiveThirtyEight's daily state forecasts, in bins of 2 points. The original does not give its curve. Our
default slope is the least-squares fit to those forecasts.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ORIGINAL_YEAR, ResultDirectory, select_part, stack_parts
from replication.runtime.files import read_json
from replication.runtime.paths import RECORDED, find_project
from replication.runtime.style import BLACK, BLUE, GREEN, VERMILION, canvas, format_date_axis

ROLES = ()
_MAX_MARGIN = 40


def numbers(results: Path) -> Numbers:
    sigmoid = read_json(results / "index.json")["sigmoid"]
    maine = ResultDirectory(results).table("maine").filter(["date", "margin", "dem", "rep"])
    origin = f"A: {sigmoid['source']}."
    if "dem" in maine:
        maine["margin"] = maine["dem"] - maine["rep"]
    else:
        maine = maine.assign(dem=50 + maine["margin"] / 2, rep=50 - maine["margin"] / 2)
        origin += " Shares are 50 ± margin / 2."
    curve = pd.DataFrame({"margin": np.linspace(-_MAX_MARGIN, _MAX_MARGIN, 161), "slope": sigmoid["slope"]})
    for table in (maine, curve):
        table["probability"] = 1 / (1 + np.exp(-sigmoid["slope"] * table["margin"]))
    archive = ResultDirectory(find_project() / RECORDED / "archive")
    fitted_slope = archive.table("slope")["slope"].iloc[0]
    origin += (
        f" B: recorded study of FiveThirtyEight's {ORIGINAL_YEAR} archive; least-squares slope {fitted_slope:.3f}."
    )
    maine = maine.assign(year=sigmoid["year"], **sigmoid["nominees"])
    return Numbers(stack_parts(maine=maine, curve=curve, archive=archive.table("sigmoid")), f"{origin} No sampler.")


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.15)
    maine_axes, curve_axes = figure.subplots(1, 2, width_ratios=(5, 4))
    maine, curve, archive = (select_part(table, name) for name in ("maine", "curve", "archive"))
    dates, probability, labels = pd.to_datetime(maine["date"]), 100 * maine["probability"], maine.iloc[0]
    for nominee, shares, probabilities, colour in (
        (labels["democrat"], maine["dem"], probability, BLUE),
        (labels["republican"], maine["rep"], 100 - probability, VERMILION),
    ):
        maine_axes.plot(dates, shares, color=colour, label=f"{nominee}: vote share")
        maine_axes.plot(dates, probabilities, "--", color=colour, label=f"{nominee}: win probability")
    maine_axes.set(title=f"A. Maine, {labels['year']:.0f}", ylabel="Share or probability (%)", ylim=(0, 100))
    format_date_axis(maine_axes)
    figure.legend(loc="outside upper left", ncols=4, columnspacing=1.2)

    curve_axes.vlines(archive["margin"], 100 * archive["low"], 100 * archive["high"], color=GREEN, lw=0.8)
    archive_label = f"FiveThirtyEight, {ORIGINAL_YEAR}:\nmean and range"
    curve_axes.plot(archive["margin"], 100 * archive["probability"], "o", ms=3, color=GREEN, label=archive_label)
    curve_label = f"slope {curve['slope'].iloc[0]:g}"
    curve_axes.plot(curve["margin"], 100 * curve["probability"], color=BLACK, lw=1, label=curve_label)
    curve_axes.set(title="B. The sigmoid", xlabel="Democratic margin (points)", ylabel="Win probability (%)")
    curve_axes.set_xlim(-_MAX_MARGIN, _MAX_MARGIN)
    curve_axes.legend(loc="upper left", fontsize=7, handlelength=1, handletextpad=0.4, borderaxespad=0)
    return figure
