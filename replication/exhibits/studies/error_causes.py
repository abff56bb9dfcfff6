"""California's error depends on the targets, and not on the device

A state's error is its target probability minus the fraction of reads in which it votes Democratic. The original finds
large errors in California and small ones in Alabama, and proposes gauges and shimming to reduce them.

Panel A changes the targets on the Gibbs sampler, which has no qubits. Panel B keeps equation 7 and changes the emulated
device. An *offset* is a constant error in a qubit's bias. Here *gauges* are physical spin reversals, which average the
offsets out and leave the targets unchanged; `party_coding` shows the other reading. *Shimming* measures each offset and
programs its negative.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, BLUE, VERMILION, canvas

_TARGET_LABELS = {
    "independent": "Independent states",
    "clipped": "Equation 7, each pair\nclipped to its bounds",
    "gibbs": "Equation 7 as printed",
}
_DEVICE_LABELS = {
    "perfect chip": "No offsets",
    "offsets": "Qubit offsets",
    "offsets, 8 gauges": "Offsets, with gauges",
    "offsets, shimmed": "Offsets, with shimming",
    "offsets, both": "Offsets, with both",
}


def numbers(results: Path) -> Numbers:
    gap, mitigation = ResultDirectory(results / "gap"), ResultDirectory(results / "mitigation")
    targets, chips = gap.table("errors"), mitigation.table("errors")
    table = stack_parts(
        targets=targets.assign(case=targets["run"].map(_TARGET_LABELS)),
        chips=chips.assign(case=chips["chip"].map(_DEVICE_LABELS)),
    )
    table = table[table["unit"].isin(["AL", "CA"]) & table["case"].notna()]
    origin = f"A: {gap.about['origin']} B: {mitigation.about['origin']}"
    return Numbers(table[["part", "case", "unit", "mean", "mean_stderr"]], origin)


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.6)
    titles = {"targets": "A. Other targets (Gibbs sampler)", "chips": "B. Other devices (emulator)"}
    for axes, (name, title) in zip(figure.subplots(1, 2, sharex=True), titles.items(), strict=True):
        for unit, label, colour, offset in (("CA", "California", BLUE, -0.19), ("AL", "Alabama", VERMILION, 0.19)):
            rows = select_part(table[table["unit"] == unit], name)
            positions = np.arange(len(rows))
            bars = axes.barh(positions + offset, rows["mean"], 0.36, color=colour, label=label)
            for bar, mean in zip(bars, rows["mean"], strict=True):
                text = f"{mean:z.1f}".replace("-", "−")
                axes.text(max(mean, 0) + 0.2, bar.get_center()[1], text, va="center", size=8)
        axes.axvline(0, color=BLACK, lw=0.8)
        axes.set_yticks(positions, rows["case"])
        axes.set(title=title, xlabel="Mean error (points)", ylim=(len(positions) - 0.5, -0.5))
        axes.set_xlim(min(table["mean"].min(), 0) - 0.3, 1.2 * table["mean"].max())
        axes.grid(axis="y", visible=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
