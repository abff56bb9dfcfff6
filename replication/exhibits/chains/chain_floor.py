"""Table 1, target by target

Each dot is one random target. The original may have trained only one for each cell, so a published cell can be an
ordinary single target even where our mean misses it.

The study draws each pair's joint probability at random below the product of the two means. Such moments are usually
infeasible: two units that are each on 90% of the time must be on together at least 80% of the time. No sampler can come
closer to a target than the nearest distribution does. For machines this small that distance is exact, by least squares
over all 2ⁿ states. The grey line is its mean over our targets.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, load_chain_cells
from replication.runtime.style import BLACK, BLUE, GREY, SKY, canvas


def numbers(results: Path) -> Numbers:
    directory = ResultDirectory(results)
    cells = load_chain_cells(results)[["nodes", "multiple", "published", "published_spread"]]
    return directory.numbers(directory.table("scores").merge(cells))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.5)
    panels = figure.subplots(1, table["nodes"].nunique(), sharey=True, squeeze=False)[0]
    for axes, (nodes, rows) in zip(panels, table.groupby("nodes"), strict=True):
        cells = rows.groupby("multiple")[["rmse", "published", "published_spread"]].mean()
        offsets = np.interp(rows["target"], (0, rows["target"].max()), (-0.3, 0.05))
        axes.plot(rows["multiple"] + offsets, rows["rmse"], ".", color=SKY, ms=3.5, label="one target")
        axes.hlines(cells["rmse"], cells.index - 0.32, cells.index + 0.07, color=BLUE, lw=2, label="our mean")
        axes.axhline(rows["least_rmse"].mean(), color=GREY, lw=1, label="mean lower bound")
        published = cells.index + 0.25, cells["published"], cells["published_spread"]
        axes.errorbar(*published, fmt="s", color=BLACK, label="published")
        axes.set_xticks(cells.index, [f"{multiple}x" for multiple in cells.index])
        axes.set(title=f"{nodes} nodes", xlabel="Chains", xlim=(cells.index.min() - 0.5, cells.index.max() + 0.5))
    panels[0].set(ylabel="RMSE of the moments", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure
