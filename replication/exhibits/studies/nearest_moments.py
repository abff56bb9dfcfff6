"""Training approaches the nearest feasible moments

No distribution has the original's targets, so training approaches their Euclidean projection onto the moments that some
distribution has. That projection is computed from the targets alone, without a Boltzmann machine.

In panel A, each marker is a state on the last date, and its shortfall is its target probability minus its trained one.
Training agrees with the projection on the diagonal. Panel B sums the shortfalls weighted by electors, which gives the
decrease in Clinton's expected electoral vote.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, BLUE, ORANGE, canvas, format_date_axis

_SAMPLERS = (("emulator", "emulator", BLUE, "s"), ("gibbs", "Gibbs", ORANGE, "o"))
_LABELLED_STATES = ("AL", "CA")


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "nearest")
    states = study.table("states")
    return study.numbers(stack_parts(states=states[states["date"] == states["date"].max()], dates=study.table("dates")))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.6)
    state_axes, elector_axes = figure.subplots(1, 2)
    states, dates = select_part(table, "states"), select_part(table, "dates")
    days = pd.to_datetime(dates["date"])
    state_axes.axline((0, 0), slope=1, color=BLACK, lw=1)
    elector_axes.plot(days, dates["predicted_lost"], color=BLACK, lw=2, label="predicted, with no training")
    for name, label, colour, marker in _SAMPLERS:
        correlation = states["predicted"].corr(states[name])
        state_axes.plot(
            states["predicted"], states[name], marker, color=colour, ms=3.5, label=f"{label} (r = {correlation:.2f})"
        )
        elector_axes.plot(days, dates[f"{name}_lost"], marker, color=colour, label=label)
    is_labelled = states["unit"].isin(_LABELLED_STATES) | (states["predicted"] == states["predicted"].max())
    for state in states[is_labelled].itertuples():
        arrow_style = {"arrowstyle": "-", "lw": 0.6}
        position = (state.predicted, min(state.gibbs, state.emulator))
        state_axes.annotate(
            state.name, position, (34, -26), textcoords="offset points", arrowprops=arrow_style, ha="center"
        )
    state_axes.set(title="A. Each state's shortfall", xlabel="Predicted, with no training (points)")
    state_axes.set(ylabel="After training (points)")
    state_axes.set_xlim(right=1.4 * states["predicted"].max())
    state_axes.margins(y=0.1)
    state_axes.legend(loc="upper left", handletextpad=0.1)
    elector_axes.set(title="B. Electors that Clinton loses", ylabel="Electors", ylim=(0, None))
    elector_axes.legend(loc="lower left")
    format_date_axis(elector_axes)
    return figure
