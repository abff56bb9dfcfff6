"""The gap to FiveThirtyEight, decomposed

Panel A goes from FiveThirtyEight's forecast to the original's by one change at a time, and shows the mean gap after
each. The first three rows are exact for independent states: FiveThirtyEight's state probabilities, the sigmoid's, and
the national errors. The fourth trains a machine on those independent targets, which isolates the effect of the learning
step. Then follow equation 7, first clipped to each pair's bounds and then as printed; the emulator in place of the
Gibbs sampler; and the electors of DC and Maryland. The changes sum to the gap, but depend on this order.

Panel B varies the learning step, which the original does not give. Training on infeasible targets does not converge, so
the step affects the forecast. The ring marks the step with the lowest steady-state error.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.claims.published import FORECAST_GAP
from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.exhibits.kit.tables import format_signed
from replication.runtime.style import BLACK, BLUE, GREEN, ORANGE, SKY, canvas, format_log_axis


def numbers(results: Path) -> Numbers:
    gap, steps = ResultDirectory(results / "gap"), ResultDirectory(results / "steps")
    changes, step_results = gap.table("ladder"), steps.table("steps")
    changes["change"] = np.diff(changes["gap"], prepend=0)
    changes["change_stderr"] = np.hypot(changes["stderr"], changes["stderr"].shift(fill_value=0))
    step_results["chosen"] = step_results["error"] == step_results.groupby("sampler")["error"].transform("min")
    return (steps if steps.about["stale"] else gap).numbers(stack_parts(ladder=changes, steps=step_results))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.6)
    change_axes, step_axes = figure.subplots(1, 2, width_ratios=(3, 2))
    changes, steps = select_part(table, "ladder"), select_part(table, "steps")
    start, colours = changes["gap"] - changes["change"], np.where(changes["change"] > 0, ORANGE, SKY)
    change_axes.barh(changes["rung"], changes["change"], 0.65, left=start, color=colours, xerr=changes["stderr"])
    for row, end in zip(changes.itertuples(), np.maximum(start, changes["gap"]), strict=True):
        change_axes.text(end + 0.6, row.rung, format_signed(row.change), va="center", size=7.5)
    change_axes.axvline(0, color=BLACK, lw=0.8)
    change_axes.axvline(FORECAST_GAP, color=BLACK, ls=":")
    change_axes.text(FORECAST_GAP + 0.6, 0, "published", va="center", size=7.5)
    change_axes.set(title="A. One change at a time", xlabel="Cumulative gap (points)")
    change_axes.set_xlim(changes["gap"].min() - 2, changes["gap"].max() + 9)
    change_axes.invert_yaxis()
    for name, label, colour, marker in (("gibbs", "Gibbs", GREEN, "o"), ("emulator", "emulator", BLUE, "s")):
        series = steps[(steps["sampler"] == name) & (steps["bias"] == steps["coupling"])]
        step_axes.errorbar(
            series["coupling"], series["gap"], series["gap_stderr"], marker=marker, color=colour, label=label
        )
    chosen = steps[steps["chosen"].astype(bool)]
    step_axes.plot(chosen["coupling"], chosen["gap"], "o", ms=10, mfc="none", color=BLACK, label="lowest error")
    step_axes.axhline(FORECAST_GAP, color=BLACK, ls=":")
    step_axes.set(title="B. By learning step", xscale="log", xlabel="Step (1/η)", ylabel="Gap (points)", ylim=(0, None))
    format_log_axis(step_axes.xaxis)
    step_axes.legend(loc="lower center")
    return figure
