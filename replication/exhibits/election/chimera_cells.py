"""Figure 1: the Chimera graph, and the states' embedding

A D-Wave 2X has 1,152 qubits in a 12 × 12 grid of cells. A cell has four horizontal and four vertical qubits, with an
internal coupler at each crossing. An external coupler joins each qubit to its continuation in the next cell, so a
qubit has at most six neighbours.

A fully connected Boltzmann machine needs a coupler between every two units. Each unit is therefore embedded as a
*chain*: a connected set of strongly coupled qubits that is adjacent to every other chain. Panel B shows the headline
run's chains in grey, and highlights three. All but the longest bend once and fill a triangle of cells. The longest is
a tree along the triangle's edge.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import select_part, shown_run, stack_parts
from replication.runtime.style import BLACK, BLUE, GREEN, SKY, VERMILION, canvas

_GRID_SIZE = 12
_COORDINATES = ["row", "column", "horizontal", "offset"]
"""Ocean's coordinates of a Chimera qubit."""


def numbers(results: Path) -> Numbers:
    run = shown_run(results)
    sampler = run.about["protocol"]["sampler"]
    is_2x = sampler.get("topology") == "chimera" and sampler["size"] in (None, _GRID_SIZE)
    chains = zip(run.about["units"], (is_2x and run.about["embedding"]) or [], strict=False)
    shape = (_GRID_SIZE, _GRID_SIZE, 2, 4)
    qubits = [(unit, *np.unravel_index(qubit, shape)) for unit, chain in chains for qubit in chain]
    cells = pd.DataFrame(product(range(2), range(2), range(2), range(4)), columns=_COORDINATES)
    return run.numbers(stack_parts(cells=cells, chains=pd.DataFrame(qubits, columns=["unit", *_COORDINATES])))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.3)
    cell_axes, chain_axes = figure.subplots(1, 2)
    _draw_cells(cell_axes, select_part(table, "cells"))
    _draw_chains(chain_axes, select_part(table, "chains"))
    return figure


def _draw_cells(axes: Axes, qubits: pd.DataFrame) -> None:
    for horizontal, label, colour in ((1, "horizontal qubit", BLUE), (0, "vertical qubit", SKY)):
        _draw_qubits(axes, qubits[qubits["horizontal"] == horizontal], 0.42, color=colour, lw=3.5, label=label)
    crossings = np.add.outer([0, 1], (np.arange(4) - 1.5) / 6).ravel()
    borders = np.full(len(crossings), 0.5)
    internal_x, internal_y = np.meshgrid(crossings, crossings)
    axes.plot(internal_x.ravel(), internal_y.ravel(), "o", color=VERMILION, ms=3, label="internal coupler")
    axes.plot([*borders, *crossings], [*crossings, *borders], "s", color=GREEN, ms=4.5, label="external coupler")
    _format_grid(axes, "A. Four cells", 2)


def _draw_chains(axes: Axes, qubits: pd.DataFrame) -> None:
    if qubits.empty:
        axes.set_title("B. The headline run does not use this graph")
        axes.set_axis_off()
        return
    lengths = qubits.groupby("unit", sort=False).size()
    _draw_qubits(axes, qubits, 0.5, color="#cccccc", lw=0.7)
    highlighted = {lengths.idxmax(): BLACK, lengths.index[len(lengths) // 4]: BLUE}
    highlighted[lengths.index[2 * len(lengths) // 3]] = VERMILION
    for unit, colour in highlighted.items():
        width, label = 0.9 if colour == BLACK else 1.8, f"{unit}: {lengths[unit]} qubits"
        _draw_qubits(axes, qubits[qubits["unit"] == unit], 0.5, color=colour, lw=width, label=label)
    axes.plot([], [], color="#cccccc", label="other chains")
    _format_grid(axes, f"B. {len(lengths)} chains on {len(qubits)} of 1,152 qubits", _GRID_SIZE)


def _draw_qubits(axes: Axes, qubits: pd.DataFrame, half_length: float, **style: Any) -> None:
    """Draw each qubit as a line segment. A cell has unit width."""
    row, column, horizontal, offset = qubits[_COORDINATES].to_numpy(float).T
    direction, normal = np.stack([horizontal, 1 - horizontal], -1), np.stack([1 - horizontal, horizontal], -1)
    centres = np.stack([column, row], -1) + normal * (offset[:, None] - 1.5) / 6
    segments = np.stack([centres - half_length * direction, centres + half_length * direction], axis=1)
    axes.add_collection(LineCollection(list(segments), capstyle="round", **style))


def _format_grid(axes: Axes, title: str, cell_count: int) -> None:
    """Show `cell_count` × `cell_count` cells, with the legend to their right."""
    axes.set(title=title, xlim=(-0.55, 1.65 * cell_count - 0.5), ylim=(cell_count - 0.45, -0.55))
    axes.legend(loc="center left", bbox_to_anchor=(0.61, 0.5), handlelength=1.2, borderpad=0).set_in_layout(False)
    axes.set_axis_off()
