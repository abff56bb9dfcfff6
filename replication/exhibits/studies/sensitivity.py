"""Sensitivity of the claims to the open choices

Each row changes one choice that the original leaves open, and scores the election's claims again. A marker inside the
shaded band is within the claim's tolerance. A choice that cannot affect a claim has no marker in that panel.

Four claims are drawn, and the CSV file has the others. The anneal and the chain strength apply only to the emulator.
`inferred_settings` changes several choices at once.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory
from replication.runtime.style import BLUE, GREEN, VERMILION, canvas

_PANELS = {
    "forecast.gap": ("The gap", "points", (15, 25), (0, 40)),
    "forecast.trend": ("The trend", "Pearson's r", (0.8, 1), (0, 1)),
    "errors.california": ("California's errors", "share beyond\n5 points", (0.2, 1), (0, 1)),
    "correlation.distance": ("Table 2", "distance from\nits values", (0, 0.03), (0, 0.35)),
}
"""By claim: the title, the axis label, the tolerance, and the minimum axis range."""
_SAMPLERS = {"gibbs": ("Gibbs sampler", BLUE, "o"), "emulator": ("annealer emulator", VERMILION, "x")}


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "sensitivity")
    table = study.table("claims")
    return study.numbers(table[~table["claim"].str.startswith("correlation.value")])


def draw(table: pd.DataFrame) -> Figure:
    figure, variants = canvas(5.0), pd.Index(table.loc[table["claim"].isin(_PANELS), "variant"].unique())
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (claim, (title, axis_label, tolerance, (low, high))) in zip(panels, _PANELS.items(), strict=True):
        rows = table[table["claim"] == claim]
        axes.axvspan(*tolerance, color=GREEN, alpha=0.18, lw=0, label="within tolerance")
        for sampler, (label, colour, marker) in _SAMPLERS.items():
            series = rows[rows["sampler"] == sampler]
            axes.plot(series["ours"], variants.get_indexer(series["variant"]), marker, color=colour, label=label)
        margin = 0.04 * (high - low)
        axes.set_xlim(min(low, rows["ours"].min() - margin), max(high, rows["ours"].max() + margin))
        axes.set(title=title, xlabel=axis_label)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(variants)), variants, size=8)
    panels[0].set_ylim(len(variants) - 0.4, -0.6)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
