"""A linear readout fits the curve

The tutorial's target is $\\sin 3x + \\tfrac12 \\sin 7x$. The model is trained on equally spaced
points, and learns only one weight for each feature, and a constant. Each feature is
first scaled to mean 0 and variance 1; ridge regression then finds the weights in a single step of linear
algebra.

The upper panel lays the prediction over the target on a finer grid of test points. Where the two are too
close to tell apart, the lower panel shows their difference on its own scale.

$R^2$ is the share of the target's variance that the prediction explains, and MSE is the mean squared error.
The test points lie among the training points and
carry no noise, so these scores measure what the features can represent, and say little of how they
generalise.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.claims.published import QELM_MSE, QELM_R2
from replication.exhibits.kit.exhibit import Numbers
from replication.runtime.style import BLACK, BLUE, ORANGE, canvas
from replication.tutorial.tables import describe_provenance


def numbers(results: Path) -> Numbers:
    scores = pd.read_csv(results / "fit_scores.csv").iloc[0]
    table = pd.read_csv(results / "fit.csv").assign(
        test_r2=scores.r2, test_mse=scores.mse, published_r2=QELM_R2, published_mse=QELM_MSE
    )
    return Numbers(table, describe_provenance(results))


def draw(table: pd.DataFrame) -> Figure:
    figure = canvas(2.0)
    curve, error = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    train, test, first = table[table.split == "train"], table[table.split == "test"], table.iloc[0]
    curve.plot(test.x, test.target, color=ORANGE, linewidth=3, label="target")
    curve.plot(test.x, test.prediction, color=BLUE, linewidth=1.1, label="QELM")
    curve.plot(train.x, train.target, "o", color=BLACK, markersize=2.2, label=f"{len(train)} training points")
    curve.set_ylabel("$f(x)$")
    curve.set_title(
        f"Test R² {first.test_r2:.4f} (published {first.published_r2:.4f}), "
        f"MSE {first.test_mse:.3e} (published {first.published_mse:.3e})"
    )
    error.plot(test.x, test.error, color=BLUE, linewidth=1.1)
    error.set(xlabel="input $x$ (radians)", ylabel="error", xlim=(0, 2 * np.pi))
    error.set_xticks(np.linspace(0, 2 * np.pi, 5), ["0", "π/2", "π", "3π/2", "2π"])
    figure.align_ylabels()
    figure.legend(loc="outside right center")
    return figure
