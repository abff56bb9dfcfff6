"""`fit.png`: how well the machine matches the data, and its couplings."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from replication.boltzmann.moments import get_pair_indices
from replication.fitting.diagnostics import Diagnostics
from replication.fitting.report.network import MAX_LABELED_UNITS, draw_matrix, draw_network, shorten_names
from replication.fitting.result import FitResult
from replication.runtime.fonts import truncate_label, use_label_style
from replication.runtime.style import BLACK, BLUE, GREY, ORANGE, VERMILION, canvas

_MAX_MATRIX_UNITS = 200
_GRID_SIZE = 200


def save_plot(result: FitResult, diagnostics: Diagnostics, path: Path) -> None:
    unit_count = len(result.machine.units)
    heights = [5.6, float(np.clip(1.1 * np.sqrt(unit_count), 3, 6.5))]
    if unit_count <= _MAX_MATRIX_UNITS:
        heights.append(max(0.6 + 0.11 * min(unit_count, MAX_LABELED_UNITS), min(2 + unit_count / 5, 5)))
    with use_label_style(result.machine.units):
        figure = canvas(sum(heights))
        panels = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        (moment_axes, error_axes), (activity_axes, triple_axes) = panels[0].subplots(2, 2)
        _draw_moments(result, moment_axes, error_axes)
        _draw_activity(diagnostics, activity_axes)
        _draw_triples(diagnostics, triple_axes)
        names, pattern = shorten_names(result)
        draw_network(result, names, panels[1].subplots())
        if unit_count <= _MAX_MATRIX_UNITS:
            draw_matrix(result, names, panels[2].subplots())
            if pattern:
                figure.supxlabel(f"Full names: {truncate_label(pattern, 100)}", size=8, color=GREY)
        title = "\n".join(fill(line, 85) for line in result.verdict.replace(" (", "\n(").splitlines())
        figure.suptitle(title, color=BLACK if result.converged else VERMILION)
        figure.savefig(path)


def _draw_moments(result: FitResult, moment_axes: Axes, error_axes: Axes) -> None:
    unit_count = len(result.moments)
    area = 16 if unit_count <= 20 else 5
    heads, tails = get_pair_indices(unit_count)
    if len(heads) > _GRID_SIZE**2:  # one pair in each occupied cell of a grid that is finer than the markers
        target, model = result.target.moments[heads, tails], result.moments[heads, tails]
        columns, rows = (np.digitize(x, np.linspace(x.min(), x.max(), _GRID_SIZE)) for x in (target, model - target))
        shown = np.unique(columns * (_GRID_SIZE + 1) + rows, return_index=True)[1]
        heads, tails = heads[shown], tails[shown]
    moment_axes.axline((0, 0), slope=1, color=GREY, linewidth=0.7, zorder=0.9)
    for entries, color, label in (
        ((heads, tails), BLUE, "both of a pair are 1"),
        (np.diag_indices(unit_count), ORANGE, "a unit is 1"),
    ):
        target, model = result.target.moments[entries], result.moments[entries]
        moment_axes.scatter(target, model, area, color=color, linewidths=0, label=label)
        error_axes.scatter(target, model - target, area, color=color, linewidths=0)
    moment_axes.set(title="Moments", xlabel="Target probability", ylabel="Model probability")
    moment_axes.legend(loc="upper left", handletextpad=0)
    limit = 1.25 * max(result.error, result.tolerance)
    error_axes.set(title="Errors", ylim=(-limit, limit), xlabel="Target probability", ylabel="Model − target")
    if result.method == "likelihood":
        error_axes.axhspan(-result.tolerance, result.tolerance, color=GREY, alpha=0.15, linewidth=0, zorder=0.9)
        error_axes.set_title("Errors (shaded: within tolerance)")


def _draw_activity(diagnostics: Diagnostics, axes: Axes) -> None:
    table = diagnostics.activity
    if len(table) > 30:
        occupied = np.flatnonzero(table[["data", "model"]].max(axis=1) > 1e-5)
        table = table.iloc[occupied[0] : occupied[-1] + 1]
    if table["data"].notna().any():
        axes.bar(table["active"], table["data"], width=0.9, color=GREY, alpha=0.5, linewidth=0, label="data")
    axes.plot(table["active"], table["model"], color=BLUE, marker="o" if len(table) <= 30 else "", label="model")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set(title="Number of active units", xlabel="Units that are 1", ylabel="Probability")
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.legend(loc="upper center", ncols=2)


def _draw_triples(diagnostics: Diagnostics, axes: Axes) -> None:
    table = diagnostics.triples
    if diagnostics.worst_triple is None:
        axes.text(0.5, 0.5, "No triples to compare", ha="center", color=GREY, transform=axes.transAxes)
        axes.set_axis_off()
        return
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.7, zorder=0.9)
    axes.scatter(table["data"], table["model"], 16 if len(table) <= 200 else 5, color=BLUE, linewidths=0)
    axes.set(title="All three of a triple are 1", xlabel="Probability in the data", ylabel="Model probability")
