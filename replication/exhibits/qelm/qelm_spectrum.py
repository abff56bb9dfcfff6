"""Which frequencies the features hold

An upload multiplies each basis state by $e^{ikx}$, where $k$ counts its qubits that are 1. After $L$
uploads on $N$ qubits, every feature is therefore a sum of sines and cosines with integer frequencies from 0
to $LN$.

The figure shows the amplitude at each frequency, as the root mean square over the observables. Each curve
stops at $LN$, beyond which the amplitude is exactly zero. The shaded bands are the target's frequencies.

The scale is logarithmic, because an available frequency can have a tiny amplitude. A high frequency needs
many qubits to be flipped at each upload, and a short evolution flips few. The readout can multiply a faint
wave by a large weight, but the ridge penalty resists that, and any noise is multiplied too (see
`qelm_shots`).
"""

from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import canvas
from replication.tutorial.tables import describe_provenance, format_sweep_title


def numbers(results: Path) -> Numbers:
    return Numbers(pd.read_csv(results / "spectrum.csv"), describe_provenance(results, swept=True))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.5)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (_, rows) in zip(panels, table.groupby("scrambling", sort=False), strict=True):
        for (uploads, line), marker in zip(rows.groupby("uploads"), cycle("os^Dv")):
            visible = line[line.amplitude > 0]
            axes.plot(visible.frequency, visible.amplitude, marker=marker, markersize=3, label=f"$L$ = {uploads}")
        for index, frequency in enumerate(rows.frequency[rows.in_target].unique()):
            label = None if index else "frequency in the target"
            axes.axvspan(frequency - 0.35, frequency + 0.35, color="#dddddd", linewidth=0, zorder=0, label=label)
        axes.set(title=format_sweep_title(rows), xlabel="frequency (cycles per 2π)", yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    panels[0].set_ylabel("amplitude (RMS over features)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure
