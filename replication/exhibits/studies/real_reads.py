"""The emulator beside real D-Wave 2X reads

These are the only hardware samples in the project, and we did not collect them: Los Alamos National Laboratory
published 100,000 reads of one 30-qubit spin glass. It is not an election problem, and the device is not known to be the
original's. Every other curve is a classical simulation, with or without a transverse field.

Panel A gives the fraction of reads at each energy; the long anneal with a field has 10,000 reads.
Panel B divides the ground-state reads among the degenerate ground states,
identifying each state with its global spin flip. A thermal sampler in equilibrium weights these equally. A transverse
field suppresses the device's rarest ground state, but no simulation matches its most frequent one. Where the emulator
and the device differ here, results on the emulator should not be attributed to the device.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.exhibits.kit.results import ResultDirectory, select_part, stack_parts
from replication.runtime.style import BLACK, BLUE, GREEN, ORANGE, PURPLE, VERMILION, canvas


def numbers(results: Path) -> Numbers:
    study = ResultDirectory(results / "real_reads")
    return study.numbers(stack_parts(levels=study.table("levels"), ground_states=study.table("ground_states")))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.7)
    energy_axes, ground_axes = figure.subplots(1, 2)
    styles = zip((BLACK, BLUE, ORANGE, GREEN, PURPLE, VERMILION), "so^vDP", strict=True)
    for (colour, marker), (name, rows) in zip(styles, table.groupby("sampler", sort=False), strict=True):
        levels, ground_states = select_part(rows, "levels"), select_part(rows, "ground_states")
        frequencies = levels["count"] / levels["count"].sum()
        energy_axes.semilogy(levels["energy"], frequencies, marker=marker, color=colour, lw=1, label=name)
        ground_axes.plot(ground_states["rank"], 100 * ground_states["share"], marker=marker, color=colour, lw=1)
    energy_axes.set(title="A. Energies", xlabel="Energy (units of J)", ylabel="Fraction of reads")
    ground_axes.set(title="B. Ground states", xlabel="Ground state, by frequency on the device")
    ground_axes.set(ylabel="Share of reads (%)", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=3)
    return figure
