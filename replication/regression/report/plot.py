"""The plot of `replication qelm`: a row of two panels for each target."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from replication.regression.comparison import Comparison, Experiment, ModelResult, TargetResult
from replication.runtime.fonts import truncate_label, use_label_style
from replication.runtime.style import BLACK, BLUE, GREY, VERMILION, canvas

_MAX_SERIES_ROWS = 300
"""A longer series with lags is drawn from this many rows before its end, so that single steps stay visible."""


def save_plot(comparison: Comparison, path: Path) -> None:
    data = comparison.experiment.data
    names = [*data.targets, *(column.name for column in filter(None, [*data.inputs, data.axis]))]
    with use_label_style(names), matplotlib.rc_context({"date.converter": "concise"}):
        figure = canvas(3.4 * len(comparison.results))
        rows = figure.subfigures(len(comparison.results), squeeze=False).flat
        for result, row in zip(comparison.results, rows, strict=True):
            _draw_target(comparison.experiment, result, row)
        figure.savefig(path, metadata={"Software": None})


def _draw_target(experiment: Experiment, result: TargetResult, row: SubFigure) -> None:
    data, is_test = experiment.data, experiment.split.is_test
    left, right = row.subplots(1, 2, width_ratios=(3, 2))
    if data.lags is not None or (len(data.inputs) == 1 and data.axis is not None):
        _draw_curves(experiment, result, left)
    else:
        _draw_residuals(experiment, result, left)
    actual = data.targets[result.target][is_test]
    for model, colour, marker in _get_styles(result):
        label = f"{model.name}, test R² = {model.scores['r2']:.4f}"
        right.plot(actual, model.predictions[is_test], marker, color=colour, alpha=0.7, label=label)
    limits = actual.min(), actual.max()
    right.plot(limits, limits, color=GREY, linewidth=0.8, zorder=1)
    title = f"Test rows ({experiment.split.order} split)"
    right.set(title=title, xlabel=truncate_label(result.target, width=32, lines=3), ylabel="prediction")
    row.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _draw_curves(experiment: Experiment, result: TargetResult, axes: Axes) -> None:
    data, is_test = experiment.data, experiment.split.is_test
    x, y = data.times + 1 if data.axis is None else data.axis.values, data.targets[result.target]
    rows, title = np.argsort(x, kind="stable"), "Data and fits"
    if data.lags is not None and len(rows) > _MAX_SERIES_ROWS:
        rows, title = rows[-_MAX_SERIES_ROWS:], f"Data and fits, last {_MAX_SERIES_ROWS} rows"
    train, test = rows[(data.is_labelled & ~is_test)[rows]], rows[is_test[rows]]
    unlabelled, labelled = rows[~data.is_labelled[rows]], rows[data.is_labelled[rows]]
    if len(train):
        axes.plot(x[train], y[train], ".", color=GREY, markersize=3, label="training rows")
    axes.plot(x[test], y[test], "o", color=BLACK, fillstyle="none", markeredgewidth=0.7, label="test rows")
    for (model, colour, _), line in zip(_get_styles(result), ("-", "--"), strict=True):
        axes.plot(x[labelled], model.predictions[labelled], line, color=colour, linewidth=1)
    if len(unlabelled):
        label = "QELM, rows with no target"
        axes.plot(x[unlabelled], result.qelm.predictions[unlabelled], "D", color=BLUE, markersize=2.5, label=label)
    is_log_scaled = data.lags is None and result.qelm.model.hyperparameters["log_scaled"]
    if is_log_scaled and np.issubdtype(x.dtype, np.floating) and x.min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    x_label = "predicted row" if data.axis is None else truncate_label(data.axis.name, width=48)
    axes.set(title=title, xlabel=x_label, ylabel=truncate_label(result.target, width=32, lines=3))
    axes.legend(loc="best" if len(rows) < 5000 else "upper left")  # "best" tests every point for overlap.


def _draw_residuals(experiment: Experiment, result: TargetResult, axes: Axes) -> None:
    is_test = experiment.split.is_test
    actual = experiment.data.targets[result.target][is_test]
    for model, colour, marker in _get_styles(result):
        axes.plot(actual, model.predictions[is_test] - actual, marker, color=colour, alpha=0.7)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    x_label = truncate_label(result.target, width=48, lines=3)
    axes.set(title="Errors on test rows", xlabel=x_label, ylabel="prediction − target")


def _get_styles(result: TargetResult) -> tuple[tuple[ModelResult, str, str], ...]:
    return (result.qelm, BLUE, "o"), (result.baseline, VERMILION, "x")
