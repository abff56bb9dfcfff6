"""Held-out tests of the explanations of Table 2

Each row is one hypothesis about what Table 2 contains. *Paired* is what the original describes: each read's states
against that read's winner. *Unpaired* assumes that the two vectors were in different orders. The alternatives below
them keep the pairing and change the statistic.

In panels A and B, the settings were chosen on ten of the table's rows. Panel A scores the other ten, beside two null
models; the second is given the table's two halves. Panel B shows the gap to FiveThirtyEight under the same settings.
Panel C holds nothing out: it shows the least distance from the whole table among the settings that also reproduce the
gap. Far fewer settings were tried on the emulator.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.claims.table_2 import TOLERANCE
from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory
from replication.runtime.style import BLUE, GREY, VERMILION, canvas

_READINGS = {
    "unpaired": "Unpaired",
    "paired": "Paired, as described",
    "covariance": "Paired: the covariance",
    "shrunk": "Paired: times a fitted factor",
    "squared": "Paired: squared",
    "independent states": "Paired: independent states",
}
_SAMPLERS = {
    "gibbs": {"label": "Gibbs sampler", "marker": "o", "color": VERMILION, "ms": 6},
    "emulator": {"label": "annealer emulator", "marker": "s", "color": BLUE, "mfc": "none", "ms": 7},
    "none": {"label": "no model", "marker": "D", "color": GREY, "ms": 5},
}
_PANELS = (
    ("held_out", "A. Held-out rows", "Distance from published", (0, TOLERANCE)),
    ("gap", "B. Held-out gap", "Gap (points)", (15, 25)),
    ("least_distance_with_the_gap", "C. Best with the gap", "Distance from published", (0, TOLERANCE)),
)


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "inferred")
    readings = study.table("readings").filter(["reading", "sampler", *(column for column, *_ in _PANELS)])
    # The recorded gap is that of the trained machine, so it does not apply to independent states.
    readings.loc[readings["reading"] == "independent states", ["gap", "least_distance_with_the_gap"]] = None
    nulls = study.table("nulls").rename(columns={"null": "reading"}).assign(sampler="none")
    return study.numbers(pd.concat([readings, nulls], ignore_index=True))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(3.0)
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    labels = _READINGS | {null: null.capitalize() for null in table.loc[table["sampler"] == "none", "reading"]}
    row_indices = table["reading"].map(list(labels).index)
    for axes, (column, title, axis_label, band) in zip(panels, _PANELS, strict=True):
        for sampler, style in _SAMPLERS.items():
            mask = table["sampler"] == sampler
            axes.plot(table.loc[mask, column], row_indices[mask], ls="none", **style)
        axes.axvspan(*band, color="#d5efe6", zorder=0, label="within tolerance")
        axes.set(title=title, xlabel=axis_label)
    panels[0].set_yticks(range(len(labels)), list(labels.values()))
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure
