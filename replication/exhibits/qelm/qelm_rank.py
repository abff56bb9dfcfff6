"""Too much scrambling, or too few features?

The published $R^2$ falls at three and four uploads, and the tutorial attributes it to over-scrambling. There is
another candidate. The features live in a space of $2LN + 1$ sines and cosines, which grows with $L$. To
make a pure wave, the readout must cancel every other frequency, and it has only as many ways to do so as
there are independent features. That number is the *rank*.

The chain, its first state and the encoding are all invariant under reflection. So $X_0$ and $X_4$, for one,
give the same curve, and the 33 observables of five qubits are only 19 different ones: 20 with the constant.

The test keeps the quantum states exactly as they are, and changes only what is measured: the tutorial's
observables; the same number, with each mirror image exchanged for a new one; and every Pauli string on one
or two qubits. If scrambling had degraded the states, all three would fall together. If the rank is the cause,
more independent features should restore the fit.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import BLUE, GREEN, VERMILION, canvas
from replication.tutorial.tables import describe_provenance, format_sweep_title

SET_STYLES = {
    "tutorial": ("the tutorial's {}", {"color": VERMILION, "marker": "o", "zorder": 4}),
    "distinct": ("{} with no mirror images", {"color": GREEN, "marker": "^", "linestyle": "--", "zorder": 3}),
    "weight two": (
        "all {} on one or two qubits",
        {"color": BLUE, "marker": "s", "markersize": 6, "mfc": "none"},
    ),
}


def numbers(results: Path) -> Numbers:
    return Numbers(pd.read_csv(results / "rank.csv"), describe_provenance(results, swept=True))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.5)
    ranks, strong, weak = figure.subplots(1, 3, sharex=True)
    weak.sharey(strong)
    panels = ((ranks, "strong", "rank"), (strong, "strong", "r2"), (weak, "weak", "r2"))
    for axes, scrambling, column in panels:
        rows = table[table.scrambling == scrambling]
        for set_name, line in rows.groupby("bank", sort=False):
            label, style = SET_STYLES[set_name]
            axes.plot(line.uploads, line[column], label=label.format(line.observables.iloc[0]), **style)
        axes.set(title=format_sweep_title(rows), xlabel="uploads $L$", xticks=rows.uploads.unique(), ylabel="test R²")
    sizes = table.drop_duplicates("uploads")
    ranks.plot(sizes.uploads, sizes.dimensions, color="#d0d0d0", linewidth=6, zorder=1, label="$2LN + 1$")
    ranks.set(ylabel="rank, with the constant", ylim=0)
    figure.legend(*ranks.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
