"""Figure 6: the distribution of each state's error

At each kept iteration, a state's error is its target probability minus the fraction of reads in which it votes
Democratic. A positive error favours the Republican. The histograms pool all dates and networks, and all panels have the
same scales. The grey band is ±5 points.

The original finds almost all of Alabama's errors inside the band, the swing states' spread evenly about zero, and a
long tail for California, which it proposes to remove with gauges or shimming. The second row is the control. An error
that also appears there, on a sampler without qubits, is not caused by hardware.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ORIGINAL_YEAR, shown_run
from replication.runtime.style import BLUE, VERMILION, canvas

ROLES = ("headline", "control")
_PUBLISHED_SAFE_STATES = {"AL": "in band", "CA": "long tail"}
_PUBLISHED_SWING_STATES = "centred"
_MIN_VISIBLE_SHARE = 2e-3


def numbers(results: Path) -> Numbers:
    runs = {role: shown_run(results, role) for role in ROLES}
    units = pd.DataFrame({"unit": ["AL", *runs["headline"].about["scoring"]["swing_states"], "CA"]})
    tables = []
    for role, run in runs.items():
        table = units.merge(run.table("errors")[["unit", "name", "within", "positive"]]).merge(run.table("histograms"))
        tables.append(table.assign(role=role, sampler=run.about["sampler"], **run.election_labels))
    return Numbers(pd.concat(tables, ignore_index=True), " ".join(run.about["origin"] for run in runs.values()))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.4)
    grid = figure.subplots(len(ROLES), table["unit"].nunique(), sharex=True, sharey=True, squeeze=False)
    visible_errors = table.loc[table["share"] > _MIN_VISIBLE_SHARE, "error"]
    centres = np.arange(min(visible_errors.min(), -8) - 1, max(visible_errors.max(), 8) + 2)
    edges = np.append(centres, centres[-1] + 1) - 0.5
    for column, (unit, state) in zip(grid.T, table.groupby("unit", sort=False), strict=True):
        for axes, role, colour in zip(column, ROLES, (BLUE, VERMILION), strict=True):
            rows = state[state["role"] == role]
            labels = rows.iloc[0]
            shares = 100 * rows.set_index("error")["share"].reindex(centres, fill_value=0)
            axes.axvspan(-5, 5, color="#e9e9e9", lw=0, zorder=0)
            axes.stairs(shares, edges, fill=True, color=colour)
            is_safe_state = unit in _PUBLISHED_SAFE_STATES
            note = f"{labels['within']:.0%} in band" if is_safe_state else f"{labels['positive']:.0%} above zero"
            axes.text(0.98, 0.97, note, transform=axes.transAxes, ha="right", va="top", size=8)
            axes.grid(False)
            if axes in grid[:, -1]:
                axes.yaxis.set_label_position("right")
                axes.set_ylabel(labels["sampler"].replace(" ", "\n", 1), color=colour, weight="bold")
        labels = state.iloc[0]
        published = _PUBLISHED_SAFE_STATES.get(str(unit), _PUBLISHED_SWING_STATES)
        subtitle = f"\nPublished: {published}" if labels["year"] == ORIGINAL_YEAR else ""
        column[0].set_title(f"{labels['name']}, {labels['year']}{subtitle}", size=8)
    grid[0, 0].set(ylim=(0, 125 * table["share"].max()), xlim=(edges[0], edges[-1]))
    figure.supylabel("Iterations (%)", size="medium")
    figure.supxlabel(f"Target − model (points); a positive error favours {table['republican'].iloc[0]}", size="medium")
    return figure
