"""Figure 4: the training error of one network

The error is the sum of the squared errors of all first and second moments, for the network with no national error.
Training is longest on the first date, and continues from the same weights on each later date. Each new date moves the
targets, which causes the small spikes.

Panel B is not in the original. A chain is broken when its qubits disagree, and a weight is clipped when it exceeds the
device's range. With infeasible targets the error levels off above zero while the weights keep growing, so an increasing
fraction of the chains break.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import shown_run
from replication.runtime.style import BLUE, ORANGE, VERMILION, canvas


def numbers(results: Path) -> Numbers:
    run = shown_run(results)
    return run.numbers(run.table("training"))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(1.8)
    error_axes, device_axes = figure.subplots(1, 2, sharex=True, width_ratios=(3, 2))
    date_changes = table[table["date"] != table["date"].shift()].iloc[1:]
    error_axes.semilogy(table["iteration"], table["error"], color=BLUE, lw=1, label="summed error")
    error_axes.plot(date_changes["iteration"], date_changes["error"], "v", color=VERMILION, label="new date")
    error_axes.yaxis.set_major_formatter("{x:g}")
    error_axes.set(title=f"A. Training error, {table['date'].iloc[-1][:4]}", xlabel="Iteration")
    error_axes.set(ylabel="Summed squared error", xlim=(0, len(table)))
    error_axes.legend(ncols=2, loc="upper right")
    device_axes.plot(table["iteration"], 100 * table["broken"], color=BLUE, lw=1, label="chains broken")
    device_axes.plot(table["iteration"], 100 * table["clipped"], "--", color=ORANGE, label="weights clipped")
    device_axes.set(title="B. Device limits", xlabel="Iteration", ylabel="Fraction (%)")
    device_axes.set_ylim(top=1.35 * device_axes.get_ylim()[1])
    device_axes.legend(loc="upper left", borderaxespad=0.1)
    return figure
