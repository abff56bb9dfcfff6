"""The QELM beside classical features of the same number

A good fit does not show that the quantum part helped. The fair test keeps the readout, the training points
and the number of features, and swaps only the feature map:

- **Fourier features** are $\\sin x, \\cos x, \\sin 2x, \\dots$, the waves that make up the QELM's features.
- A **classical extreme learning machine** has untrained $\\tanh$ units with random slopes and centres. Their
  typical steepness is chosen by leave-one-out error on the training points.

The tutorial's target is a sum of two Fourier features, which favours that baseline, so there are two more
tasks: the same target with noise on the training labels, and a triangle wave, whose corners no finite sum
of waves can match. A readout picks up label noise in proportion to the rank of its features, so with noisy
labels the QELM's repeated features (see `qelm_rank`) work in its favour.

Marks are the median test error over repeated draws of the noise and of the hidden layer, and bars hold the
middle 90%. Further left is better. The QELM has exact expectation values here, which is its best case.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import COLOURS, canvas
from replication.tutorial.tables import DECIMALS, describe_provenance

TITLES = {
    "tutorial": "The tutorial's target",
    "noisy labels": "With noisy labels",
    "triangle wave": "A triangle wave",
}
FLOOR = 10.0**-DECIMALS


def numbers(results: Path) -> Numbers:
    table = pd.read_csv(results / "baselines.csv")
    return Numbers(table, describe_provenance(results, repeated="noise and hidden layer"))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(1.8)
    panels = figure.subplots(1, len(TITLES), sharey=True)
    for axes, (task, rows) in zip(panels, table.groupby("task", sort=False), strict=True):
        quantiles = rows.set_index("model")[["low", "median", "high"]].clip(lower=FLOOR)
        for index, (low, median, high) in enumerate(quantiles.to_numpy()):
            is_below_floor = median <= FLOOR
            axes.plot([low, high], [index, index], color=COLOURS[index])
            axes.plot(median, index, "<" if is_below_floor else "o", color=COLOURS[index], markersize=5)
            text = f"< {FLOOR:.0e}" if is_below_floor else f"{median:.1e}"
            axes.annotate(text, (median, index), xytext=(0, 5), textcoords="offset points", ha="center", size=7)
        axes.set(title=TITLES[task], xscale="log", xlabel="test mean squared error", ylim=(len(rows) - 0.6, -0.7))
        axes.set_yticks(range(len(rows)), quantiles.index)
        margin_factor = max(2.5, (quantiles.high.max() / quantiles.low.min()) ** 0.25)
        axes.set_xlim(quantiles.low.min() / margin_factor, quantiles.high.max() * margin_factor)
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    panels[0].set_ylabel(f"{table.features.iloc[0]} features each")
    return figure
