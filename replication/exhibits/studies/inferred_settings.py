"""Settings under which the published numbers are reproduced

The original does not give the slope of its sigmoid, the range of its national errors or its learning steps. Each marker
is one setting of all four, trained on the whole campaign and scored in every way that the original leaves open. A
setting *fits* if one scoring reproduces Table 2, the gap, the trend, and the errors of Alabama and California together.

The published numbers constrain a parameter where the fitting settings cluster. Markers are denser near the fits because
the second round of the search sampled there. The search had the published values in view, so it gives one possible
explanation of them, and does not show what the authors did.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.claims.table_2 import TOLERANCE
from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, SKY, VERMILION, canvas, format_log_axis

_PANELS = {
    "A. The sigmoid and the national errors": {
        "slope": "Slope (log-odds per point of margin)",
        "error_range": "Largest national error (points)",
    },
    "B. The learning steps": {"bias_step": "Step on the biases", "coupling_step": "Step on the couplings"},
}
_REFERENCE_STYLES = {
    "blind": {"label": "our blind replication", "marker": "o", "mfc": "none", "ms": 13},
    "middle": {"label": "centre of the fits", "marker": "*", "ms": 9},
}


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "inferred")
    choices = [choice for labels in _PANELS.values() for choice in labels]
    by_setting = study.table("search").groupby(["sampler", "setting", *choices], as_index=False)
    settings = by_setting.agg(distance=("distance", "min"), fits=("fits", "any"))
    return study.numbers(stack_parts(settings=settings, choices=study.table("choices")))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(3.4)
    settings, choices = select_part(table, "settings"), select_part(table, "choices").set_index("choice")
    fits, is_near = settings["fits"].astype(bool), settings["distance"] <= TOLERANCE
    gibbs = settings["sampler"] == "gibbs"
    categories = (
        (gibbs & ~is_near, {"label": "misses Table 2", "marker": ".", "color": "#bbbbbb"}),
        (gibbs & is_near & ~fits, {"label": "near Table 2 only", "marker": "o", "color": SKY}),
        (gibbs & fits, {"label": "fits on the Gibbs sampler", "marker": "o", "color": VERMILION, "ms": 5}),
        (~gibbs & fits, {"label": "fits on the emulator", "marker": "s", "color": BLACK, "mfc": "none", "ms": 8}),
    )
    panels = figure.subplots(1, 2)
    for axes, (title, labels) in zip(panels, _PANELS.items(), strict=True):
        x, y = labels
        for mask, style in categories:
            label = f"{style['label']} ({mask.sum()})"
            axes.plot(settings.loc[mask, x], settings.loc[mask, y], ls="none", **(style | {"label": label}))
        for column, style in _REFERENCE_STYLES.items():
            position = choices.loc[[x, y], column].astype(float)
            axes.plot(*position, ls="none", color=BLACK, **style)
        axes.set(title=title, xlabel=labels[x], ylabel=labels[y], xscale="log", yscale="log")
        format_log_axis(axes.xaxis)
        format_log_axis(axes.yaxis)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
