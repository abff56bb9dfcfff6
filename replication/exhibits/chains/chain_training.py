"""Figure 3: training on short chains and on long ones

Both matrices show the same machine learning the same random target, on the shortest chains of qubits (1x) and on the
original's doubled chains (2x). Each cell follows one moment through training: on the diagonal the fraction of reads in
which a unit is on, and off it the fraction in which two units are both on. The black line is its target.

Short chains freeze late in the anneal, so they sample at a low temperature. A small change of the weights then changes
most reads at once, and a large step overshoots. Longer chains freeze earlier, at a higher temperature, and the moments
converge. A moment can converge beside its target, because no distribution has all the moments of a random target.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory
from replication.runtime.style import BLACK, BLUE, VERMILION, canvas

_CELL_SIZE = 0.88
"""Side of a cell, as a fraction of the distance between cells."""
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def numbers(results: Path) -> Numbers:
    directory = ResultDirectory(results)
    return directory.numbers(directory.table("trace"))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(3.2)
    panels = zip(figure.subplots(1, 2), "AB", (VERMILION, BLUE), table.groupby("multiple"), strict=True)
    for axes, letter, colour, (multiple, rows) in panels:
        _draw_matrix(axes, rows, colour)
        last = rows[rows["iteration"] == rows["iteration"].max()]
        rmse = np.sqrt(np.square(last["model"] - last["target"]).mean())
        axes.set_title(f"{letter}. {multiple}x chains: final RMSE {rmse:.2f}")
    return figure


def _draw_matrix(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    """Draw the lower triangle of moments in one Axes, which is much faster than an Axes for each."""
    unit_count, iteration_count = rows["j"].max(), rows["iteration"].max()
    frames, traces, targets = [], [], []
    for (column, row), moment in rows.groupby(["i", "j"]):
        corner = np.array([column - 1, unit_count - row])
        progress, target = moment["iteration"] / iteration_count, moment["target"].iloc[0]
        frames.append(corner + _CELL_SIZE * _UNIT_SQUARE)
        traces.append(corner + _CELL_SIZE * np.column_stack([progress, moment["model"]]))
        targets.append(corner + _CELL_SIZE * np.array([(0, target), (1, target)]))
    axes.add_collection(PolyCollection(frames, facecolors="#f2f2f2"))
    axes.add_collection(LineCollection(traces, colors=colour, linewidths=0.4, label="sampled moment"))
    axes.add_collection(LineCollection(targets, colors=BLACK, linewidths=0.9, label="target"))
    centres, units = np.arange(unit_count) + _CELL_SIZE / 2, [f"Unit {unit + 1}" for unit in range(unit_count)]
    axes.set_xticks(centres, units)
    axes.set_yticks(centres[::-1], units)
    axes.set(xlim=(-0.02, unit_count - 0.1), ylim=(-0.02, unit_count - 0.1))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    scales = f"Each cell:\niterations 1 to {iteration_count} across,\nprobability 0 to 1 upwards"
    axes.legend(title=scales, title_fontsize=8, alignment="left", loc="upper right", borderaxespad=0)
