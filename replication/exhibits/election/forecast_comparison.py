"""Figure 5: the forecast beside FiveThirtyEight's

Each read of a trained machine is one simulated election, and the forecast is the fraction of reads in which the
Democrat has at least 270 electors. One network is trained for each *national error*, a shift of all margins. The
forecast averages the networks, weighted by Student's t density. The lower row shows three single networks.

The original reports a curve with FiveThirtyEight's shape, almost uniformly 20 points lower. The *gap* is
FiveThirtyEight's probability minus ours. The original omits DC and Maryland and does not say whether their 13 electors
are added back, so both variants are drawn. Panel B is the control: the same targets on a sampler without qubits.
"""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import shown_run
from replication.exhibits.kit.tables import format_signed
from replication.runtime.style import BLACK, BLUE, GREEN, GREY, VERMILION, canvas, format_date_axis

ROLES = ("headline", "control")
_NETWORK_STYLES = {
    "clinton": ("biased to {democrat}", BLUE, "^"),
    "neutral": ("neutral", GREY, "o"),
    "trump": ("biased to {republican}", VERMILION, "v"),
}
"""By the stored value of the column `line`, which is the same in every year."""


def numbers(results: Path) -> Numbers:
    tables, origins = [], []
    for letter, role in zip("AB", ROLES, strict=True):
        run = shown_run(results, role)
        electors = "counted" if run.about["scoring"]["omitted_electors"] == "democratic" else "uncounted"
        table = run.table("forecast")
        table = table[(table["line"] == "average") | (table["electors"] == electors)]
        tables.append(table.assign(panel=letter, sampler=run.about["sampler"], **run.election_labels))
        origins.append(f"{letter}: {run.about['origin']}")
    return Numbers(pd.concat(tables, ignore_index=True), " ".join(origins))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(3.2)
    shared_x = "all" if table["year"].nunique() == 1 else "col"
    grid = figure.subplots(2, 2, sharex=shared_x, sharey=True, height_ratios=(5, 3))  # type: ignore[call-overload]
    table = table.assign(
        date=pd.to_datetime(table["date"]), probability=100 * table["probability"], benchmark=100 * table["benchmark"]
    )
    for (average_axes, network_axes), (letter, rows) in zip(grid.T, table.groupby("panel"), strict=True):
        labels = rows.iloc[0]
        _draw_average(average_axes, rows[rows["line"] == "average"])
        average_axes.set_title(f"{letter}. {labels['year']}, {labels['sampler']}")
        for line, (label, colour, marker) in _NETWORK_STYLES.items():
            if len(network := rows[rows["line"] == line]):
                style = {"marker": marker, "ms": 3, "color": colour, "lw": 1}
                network_axes.plot(network["date"], network["probability"], label=label.format_map(labels), **style)
        network_axes.set(title="Single networks", ylim=(0, 100))
        format_date_axis(network_axes, max_ticks=5)
    for row in grid:
        handles = {line.get_label(): line for axes in row for line in axes.lines}
        if handles:
            row[1].legend(handles=handles.values(), loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.6)
    figure.supylabel(f"{' or '.join(table['democrat'].unique())}'s win probability (%)", size="medium")
    return figure


def _draw_average(axes: Axes, average: pd.DataFrame) -> None:
    counted, uncounted = (average[average["electors"] == electors] for electors in ("counted", "uncounted"))
    compared = counted.dropna(subset="benchmark")
    note = "No FiveThirtyEight benchmark\nfor these dates"
    if len(compared):
        axes.plot(compared["date"], compared["benchmark"], "s-", color=BLACK, ms=3, label="FiveThirtyEight")
        axes.fill_between(compared["date"], compared["probability"], compared["benchmark"], color=GREEN, alpha=0.16)
        gaps = (format_signed((rows["benchmark"] - rows["probability"]).mean()) for rows in (counted, uncounted))
        note = "Mean gap (shaded): {} points\n{} without DC and Maryland".format(*gaps)
    axes.plot(counted["date"], counted["probability"], "o-", color=GREEN, lw=2, label="our forecast")
    axes.plot(uncounted["date"], uncounted["probability"], "--", color=GREEN, lw=1, label="without DC\nand Maryland")
    axes.text(0.02, 0.02, note, transform=axes.transAxes, va="bottom", size=8)
