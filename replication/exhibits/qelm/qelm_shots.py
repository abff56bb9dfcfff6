"""What measurement noise costs

The tutorial reads exact expectation values from a statevector. A device gives only outcomes of $\\pm1$, and
their mean over $S$ *shots* is off by up to about $1/\\sqrt{S}$. A frequency whose amplitude is below that
(see `qelm_spectrum`) is lost in the noise.

Here every observable gets $S$ shots of its own at every input, for training and for testing alike. The
whole experiment is repeated with fresh shots: lines are the mean, and bands hold the middle 90% of the
repeats. The tutorial's tiny ridge penalty suits exact features, so a second line lets each repeat choose
its penalty by leave-one-out error on the training points.

The right panel shows the unexplained fraction, $1 - R^2$, on a logarithmic scale, which tells how far each
budget is from the exact result. Gates are still perfect here, so a real device would have further errors.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import BLACK, BLUE, VERMILION, canvas
from replication.tutorial.tables import describe_provenance

RIDGES = {
    "fixed": ("the tutorial's ridge", VERMILION, "o-"),
    "tuned": ("ridge by leave-one-out", BLUE, "s--"),
}


def numbers(results: Path) -> Numbers:
    exact = pd.read_csv(results / "fit_scores.csv").r2.iloc[0]
    table = pd.read_csv(results / "shots.csv").assign(exact=exact)
    return Numbers(table, describe_provenance(results, repeated="binomial shot noise"))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.4)
    explained, unexplained = figure.subplots(1, 2, sharex=True)
    scores = table.set_index(["ridge", "shots"])
    for axes, values in ((explained, scores), (unexplained, 1 - scores)):
        for ridge, (label, colour, line) in RIDGES.items():
            rows = values.loc[ridge]
            axes.plot(rows["mean"], line, color=colour, label=label)
            axes.fill_between(rows.index, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)
        axes.axhline(values.exact.iloc[0], color=BLACK, linestyle=":", label="exact expectation values")
        axes.set(xscale="log", xlabel="shots for each observable and input")
    explained.set_ylabel("test R²")
    unexplained.set(yscale="log", ylabel="1 − test R²")
    figure.legend(*explained.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
