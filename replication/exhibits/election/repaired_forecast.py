"""The repaired model's forecast

The repair takes its targets from a *model of margins*, so they are feasible. Each state's margin has an error with a
national, a regional and an independent component, and the errors shrink as election day approaches. We simulate this
model directly (green), and train a Boltzmann machine on its first and second moments (markers).

A state is the *tipping point* if its electors decide the election when the winner's states are ordered by margin. The
machine has no margins, so panel C shows only the model. Panel D conditions on one state's result at a time.
"""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import select_part, shown_run, stack_parts
from replication.runtime.style import BLACK, GREEN, VERMILION, canvas, format_date_axis

ROLES = ("alternative",)
_MAJORITY = 270
_MODEL_COLUMNS = ("model_probability", "model_if_democratic", "model_if_republican")
_MAX_MARKERS = 25
_MODEL_STYLE: dict[str, Any] = {"color": GREEN, "alpha": 0.55}
_MACHINE_STYLE: dict[str, Any] = {"color": VERMILION, "marker": "o", "mfc": "white", "ls": "none", "ms": 4}


def numbers(results: Path) -> Numbers:
    run = shown_run(results, "alternative")
    days = run.table("forecast").query("line == 'average' and electors == 'counted'")
    days = days.filter(["date", "probability", "stderr", "model_probability", "benchmark"])
    states = run.table("states").sort_values("tipping_point", ascending=False, kind="stable")
    return run.numbers(stack_parts(days=days.assign(**run.election_labels), votes=run.table("votes"), states=states))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(4.2)
    (timeline, histogram), (tipping, conditional) = figure.subplots(2, 2)
    table = table.reindex(columns=table.columns.union(_MODEL_COLUMNS))
    days, votes = select_part(table, "days"), select_part(table, "votes")
    states = select_part(table, "states").head(8)[::-1]
    democrat, year = days["democrat"].iloc[0], int(days["year"].iloc[0])
    probability_label = f"{democrat}'s win probability (%)"

    dates, stride = pd.to_datetime(days["date"]), -(-len(days) // _MAX_MARKERS)
    timeline.plot(dates, 100 * days["model_probability"], lw=1.8, label="model of margins", **_MODEL_STYLE)
    timeline.plot(dates, 100 * days["probability"], markevery=stride, label="machine trained on it", **_MACHINE_STYLE)
    if days["benchmark"].notna().any():
        timeline.plot(dates, 100 * days["benchmark"], "s", color=BLACK, ms=3, label="FiveThirtyEight")
    else:
        timeline.text(0.03, 0.04, "No FiveThirtyEight benchmark", transform=timeline.transAxes)
    timeline.set(title=f"A. {year}, by day", ylabel=probability_label, ylim=(0, 100))
    format_date_axis(timeline)
    figure.legend(loc="outside upper left", ncols=3)

    shares = 100 * votes.groupby(votes["votes"] // 15 * 15 + 7)[["model_probability", "probability"]].sum()
    histogram.bar(shares.index, shares["model_probability"], 13.5, **_MODEL_STYLE)
    histogram.plot(shares["probability"], **_MACHINE_STYLE)
    histogram.axvline(_MAJORITY - 0.5, color=BLACK, lw=0.8)
    histogram.set(title=f"B. Electors on {days['date'].iloc[-1]}", xlim=(0, 540))
    histogram.set(xlabel=f"{democrat}'s electors ({_MAJORITY} win)", ylabel="Simulations (%)")

    tipping.barh(states["name"], 100 * states["tipping_point"], **_MODEL_STYLE)
    tipping.set(title="C. Tipping points", xlabel="Probability of deciding the election (%)")

    if_lost, if_won = 100 * states["model_if_republican"], 100 * states["model_if_democratic"]
    conditional.barh(states["unit"], if_won - if_lost, 0.5, left=if_lost, **_MODEL_STYLE)
    for column in ("if_republican", "if_democratic"):
        conditional.plot(100 * states[column], states["unit"], **_MACHINE_STYLE)
    conditional.set(title="D. From losing the state to winning it", xlabel=probability_label, xlim=(0, 102))
    conditional.set_ylim(tipping.get_ylim())
    return figure
