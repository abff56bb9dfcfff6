"""Pairs of states with infeasible targets

If the Democrat wins one state with probability p and another with probability q, the joint probability is at least
p + q − 1. This is the lower Fréchet bound. Equation 7 sets the joint probability to min(p, q) times the weighted
fraction of past elections in which the two states agreed, and ignores the bound.

Two safe Democratic states that often differed in the past therefore get a target that no distribution has. Two safe
Republican states do not, because their bound is zero. To approach such targets, training must lower the probabilities
of the Democratic states. With `election.party_coding: republican` the parties exchange roles.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import shown_run
from replication.runtime.style import BLACK, GREY, VERMILION, canvas

_LABEL_COUNT = 13


def numbers(results: Path) -> Numbers:
    run = shown_run(results)
    origin = f"Targets of the last date, with no national error. {run.about['origin']}"
    return Numbers(run.table("pairs").assign(**run.election_labels), origin)


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.6)
    matrix_axes, bound_axes = figure.subplots(1, 2, width_ratios=(1.3, 1))
    by_side = [table.groupby(side)[f"{side}_probability"].first() for side in ("first", "second")]
    probabilities = pd.concat(by_side).groupby(level=0).first().sort_values(kind="stable")
    units, labels = probabilities.index, table.iloc[0]
    shortfalls = table.pivot(index="first", columns="second", values="shortfall").reindex(index=units, columns=units)
    upper_triangle = 100 * shortfalls.fillna(0).to_numpy()
    matrix = upper_triangle + upper_triangle.T
    image = matrix_axes.imshow(matrix, cmap="Oranges", vmin=0, vmax=max(matrix.max(), 10), origin="lower")
    ticks = np.linspace(0, len(units) - 1, _LABEL_COUNT).round().astype(int)
    matrix_axes.set_xticks(ticks, units[ticks], size=8, rotation=90)
    matrix_axes.set_yticks(ticks, [f"{units[tick]} {probabilities.iloc[tick]:.0%}" for tick in ticks], size=8)
    matrix_axes.grid(False)
    matrix_axes.set(title=f"A. Distance below the bound, {labels['year']}", aspect="auto")
    matrix_axes.set_xlabel(f"States, by {labels['democrat']}'s probability")
    figure.colorbar(image, ax=matrix_axes, label="Points", pad=0.02)

    bounds = np.maximum(table["first_probability"] + table["second_probability"] - 1, 0)
    violated = table["shortfall"] > 0
    bound_axes.plot(bounds[~violated], table["joint"][~violated], ".", ms=2, color=GREY, label="satisfied")
    bound_axes.plot(bounds[violated], table["joint"][violated], ".", ms=3, color=VERMILION, label="violated")
    bound_axes.plot([0, 1], [0, 1], color=BLACK, lw=0.8)
    bound_axes.set(title=f"B. {violated.sum()} of {len(table):,} pairs violate it")
    bound_axes.set(xlabel="Bound, max(0, p + q − 1)", ylabel="Target joint probability")
    bound_axes.legend(loc="upper left", markerscale=3, handletextpad=0, borderaxespad=0)
    return figure
