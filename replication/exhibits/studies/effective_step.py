"""Table 1's effect is the instability of too large a step × β

A sampler at inverse temperature β multiplies every update by β. Gradient ascent is stable only while step × β × λ is
below 2, where λ is the largest eigenvalue of the covariance of the moments. Short chains sample colder than long ones,
so they reach this threshold at a smaller step.

**A.** Each point is the mean RMSE of one emulated device, size (5 to 9 nodes), chain length and step. The step alone
does not determine it. **B.** The same points against step × β × λ. The grey curves, one for each size, are an exact
sampler with no chains on the same targets. Nothing is fitted: β is the measured response of the sampled moments to a
small change of the trained weights. It is the best of three measures that we compared. The points lie above the curves
where a unit is a single qubit on a very cold device, which one β does not describe. They lie below at the largest
steps, where the device clips the weights.

**C.** The exact sampler's RMSE on single random targets, at a stable step × β and at a saturating one, beside the
published cells with their ±. The original may have trained one target for each cell.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from replication.claims.published import CHAIN_RMSE
from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, canvas

_MULTIPLE_COLOURS = {1: VERMILION, 2: BLUE, 3: GREEN}
_DEVICE_MARKERS = {
    "quench": ("o", "Chimera, β to 4"),
    "cold": ("s", "Chimera, β to 64"),
    "pegasus": ("^", "Pegasus, β to 5"),
    "zephyr": ("v", "Zephyr, β to 9"),
}
_REGIME_COLOURS = {"stable": SKY, "saturated": ORANGE}
_STABILITY_THRESHOLD = 2


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "effective_step")
    exact = study.table("exact")
    cells = study.table("cells").merge(exact[["nodes", "eigenvalue"]].drop_duplicates())
    published = pd.DataFrame(
        [(*cell, *values) for cell, values in CHAIN_RMSE.items()], columns=["nodes", "multiple", "rmse", "spread"]
    )
    return study.numbers(stack_parts(cells=cells, exact=exact, targets=study.table("targets"), published=published))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(3.0)
    step_axes, collapse_axes, target_axes = figure.subplots(1, 3, sharey=True, width_ratios=(1, 1.75, 1.25))
    cells = select_part(table, "cells")
    _draw_cells(step_axes, cells, cells["step"])
    step_axes.set(title="A. By step", xlabel="Step", ylabel="RMSE of the moments", ylim=(0, 0.63), xscale="log")
    step_axes.set_xticks([0.25, 1, 4, 16], ["0.25", "1", "4", "16"])
    step_axes.set_xticks([], minor=True)
    _draw_collapse(collapse_axes, cells, select_part(table, "exact"))
    _draw_single_targets(target_axes, select_part(table, "targets"), select_part(table, "published"))

    multiples = [Line2D([], [], color=colour, lw=5, label=f"{key}x") for key, colour in _MULTIPLE_COLOURS.items()]
    devices = [
        Line2D([], [], ls="", marker=marker, color=BLACK, mfc="none", label=label)
        for marker, label in _DEVICE_MARKERS.values()
    ]
    spacing = {"handlelength": 0.8, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(handles=[*multiples, *devices], loc="outside upper left", ncols=7, **spacing)
    return figure


def _draw_cells(axes: Axes, cells: pd.DataFrame, positions: pd.Series) -> None:
    for (device, multiple), rows in cells.groupby(["device", "multiple"]):
        marker, colour = _DEVICE_MARKERS[device][0], _MULTIPLE_COLOURS[multiple]
        axes.plot(positions[rows.index], rows["rmse"], marker, color=colour, mfc="none", ms=3.5, mew=0.8)


def _draw_collapse(axes: Axes, cells: pd.DataFrame, exact: pd.DataFrame) -> None:
    for _, rows in exact.groupby("nodes"):
        (curve,) = axes.plot(rows["effective_step"] * rows["eigenvalue"], rows["rmse"], color=GREY, lw=0.8)
    _draw_cells(axes, cells, cells["effective_step"] * cells["eigenvalue"])
    threshold = axes.axvline(_STABILITY_THRESHOLD, color=BLACK, ls="--", lw=0.9)
    axes.legend([curve, threshold], ["exact sampler", "stability threshold"], loc="upper left", handlelength=1.4)
    axes.set(title="B. By effective step", xlabel="Step × β × λ", xscale="log", xlim=(0.018, 80))
    axes.set_xticks([0.03, 0.1, 0.5, 2, 10, 50], ["0.03", "0.1", "0.5", "2", "10", "50"])
    axes.set_xticks([], minor=True)


def _draw_single_targets(axes: Axes, targets: pd.DataFrame, published: pd.DataFrame) -> None:
    sizes = targets["nodes"].unique()
    for index, nodes in enumerate(sizes):
        rows, cells = targets[targets["nodes"] == nodes], published[published["nodes"] == nodes]
        offsets = np.linspace(-0.42, -0.1, len(rows))
        for regime, colour in _REGIME_COLOURS.items():
            axes.plot(index + offsets, rows[regime], ".", color=colour, ms=2, mew=0, label=None if index else regime)
        for cell in cells.itertuples():
            position, colour = index - 0.11 + 0.14 * cell.multiple, _MULTIPLE_COLOURS[cell.multiple]
            axes.errorbar(position, cell.rmse, cell.spread, fmt="D", color=colour, ms=3.5, lw=1)
    axes.plot([], [], "D", color=BLACK, ms=1.2, label="published")
    axes.legend(loc="upper right", markerscale=3, handletextpad=0, borderaxespad=0.2, borderpad=0.1, labelspacing=0.2)
    axes.set_xticks(range(len(sizes)), [f"{nodes:.0f} nodes" for nodes in sizes])
    axes.set(title="C. Single targets", xlim=(-0.55, len(sizes) - 0.5))
    axes.grid(False, axis="x")
