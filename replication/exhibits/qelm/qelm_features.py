"""Features of the untrained circuit

A quantum extreme learning machine (QELM) trains nothing quantum. It starts a short chain of qubits in
$|0\\dots0\\rangle$, and alternates two steps: the chain evolves under a fixed Ising Hamiltonian, and every
qubit is rotated about $Z$ by the input angle $x$. Each such rotation is an *upload*. After a last evolution, the
machine measures Pauli operators on one and two qubits.

Each expectation value is a smooth, periodic function of $x$, and serves as one *feature*. The figure picks
out five, with the rest in grey. The model's output is a weighted sum of these curves, so they decide what
it can learn.

The tutorial draws the same five. Its formula for a single $Y$ has the opposite sign to
$\\langle Y\\rangle$, so its two $Y$ curves are the negatives of these. A readout weight absorbs that sign, and no
score changes.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import canvas
from replication.tutorial.tables import describe_provenance

LINE_STYLES = {"X0": "-", "Y1": "--", "Y2": "-.", "Z4": (0, (1, 1)), "Z0Z1": (0, (6, 1))}


def numbers(results: Path) -> Numbers:
    return Numbers(pd.read_csv(results / "features.csv"), describe_provenance(results))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.0)
    axes = figure.subplots()
    curves = table.set_index("x")
    shown = [name for name in LINE_STYLES if name in curves]
    for name in shown:
        factors = "".join(f"{letter}_{site}" for letter, site in zip(name[::2], name[1::2], strict=True))
        axes.plot(curves[name], linestyle=LINE_STYLES[name], label=rf"$\langle {factors}\rangle$", zorder=3)
    others = axes.plot(curves.drop(columns=shown), color="#d4d4d4", linewidth=0.5)
    others[0].set_label(f"{len(others)} others")
    axes.set(xlabel="input $x$ (radians)", ylabel="expectation value", xlim=(0, 2 * np.pi))
    axes.set_xticks(np.linspace(0, 2 * np.pi, 5), ["0", "π/2", "π", "3π/2", "2π"])
    axes.grid(False)
    figure.legend(loc="outside right center")
    return figure
