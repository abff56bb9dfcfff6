"""How the fit depends on the number of uploads

With $N$ qubits and $L$ uploads, no feature oscillates faster than frequency $LN$. The tutorial's five
qubits with one upload stop at 5, so they can fit $\\sin 3x$ and not $\\tfrac12 \\sin 7x$. The first wave
holds $1 / (1 + \\tfrac14) = 0.8$ of the variance, and that is then the best possible $R^2$.

A second upload makes frequency 7 available. Its amplitude depends on the evolution time between uploads, which
the tutorial calls weak or strong *scrambling*. With weak scrambling the ridge suppresses it, hence the plateau at 0.8.

Lines and dots are our results, and rings are the published values. The published scores fall again at high
$L$, which the tutorial attributes to too much scrambling. `qelm_rank` tests that explanation.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.claims.published import QELM_SWEEP
from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import BLACK, BLUE, canvas
from replication.tutorial.tables import describe_provenance, format_sweep_title


def numbers(results: Path) -> Numbers:
    published = pd.DataFrame(
        {"scrambling": scrambling, "uploads": uploads, "published": r2}
        for scrambling, values in QELM_SWEEP.items()
        for uploads, r2 in enumerate(values, start=1)
    )
    return Numbers(
        pd.read_csv(results / "sweep.csv").merge(published, how="left"), describe_provenance(results, swept=True)
    )


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.0)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (_, rows) in zip(panels, table.groupby("scrambling", sort=False), strict=True):
        axes.plot(rows.uploads, rows.r2, "o-", color=BLUE)
        axes.plot(rows.uploads, rows.published, "o", color=BLACK, fillstyle="none", markersize=9)
        for row in rows.dropna().itertuples():
            is_above = row.r2 >= (table.r2.min() + table.r2.max()) / 2
            axes.annotate(
                f"{row.r2:.3f}\n({row.published:.3f})",
                (row.uploads, row.r2),
                xytext=(0, 15 if is_above else -15),
                textcoords="offset points",
                ha="center",
                va="center",
                size=7,
            )
        axes.set(title=format_sweep_title(rows), xlabel="uploads $L$", xticks=rows.uploads)
        axes.margins(0.15, 0.5)
    panels[0].set_ylabel("test R²")
    figure.legend(panels[0].lines, ["replicated", "published\n(in brackets)"], loc="outside right center")
    return figure
