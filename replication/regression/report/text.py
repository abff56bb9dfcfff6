"""The lines that `replication qelm` prints."""

import numpy as np

from replication.qelm.scaling import INPUT_MARGIN
from replication.regression.comparison import Comparison, Experiment, TargetResult
from replication.regression.dataset import Dataset, Input
from replication.regression.models import Model
from replication.tables.column import format_cells
from replication.tables.grid import quote_cell


def describe_data(data: Dataset) -> list[str]:
    """Return lines that give each column's role, and the rows that were dropped."""
    inputs = list(map(_describe_input, data.inputs))
    if data.lags is not None:
        lag_count = data.lags.values.shape[2]
        inputs.append(
            f"the last {f'{lag_count} values' if lag_count > 1 else 'value'} of {format_cells([*data.targets])}"
        )
    lines = [
        f"{'Target' if len(data.targets) == 1 else 'Targets'}: {format_cells(list(data.targets))}",
        f"Inputs: {', '.join(inputs)}",
    ]
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in data.unused_columns.items():
        names_by_reason.setdefault(reason, []).append(name)
    if names_by_reason:
        groups = (f"{format_cells(names)} ({reason})" for reason, names in names_by_reason.items())
        lines.append(f"Columns left out: {'; '.join(groups)}")
    return [*lines, *data.notes]


def describe_comparison(comparison: Comparison) -> list[str]:
    """Return lines that give the split, and each target's scores and model."""
    experiment, lines = comparison.experiment, []
    if duplicate_count := experiment.split.duplicate_count:
        lines.append(f"Copies of earlier rows: {duplicate_count:,}. Each stays on its original's side of the split.")
    lines.append(_describe_split(experiment))
    for result in comparison.results:
        if len(comparison.results) > 1:
            lines.append(f"{quote_cell(result.target)}:")
        lines += [f"  {line}" for line in _describe_result(experiment, result)]
    return lines + _describe_unlabelled_rows(comparison.results[0].qelm.model)


def _describe_input(column: Input) -> str:
    if column.kind == "categories":
        return f"{quote_cell(column.name)} ({len(set(column.values))} categories)"
    return quote_cell(column.name) if column.kind == "numbers" else f"{quote_cell(column.name)} ({column.kind})"


def _describe_split(experiment: Experiment) -> str:
    data, split = experiment.data, experiment.split
    counts = f"On {split.is_test.sum():,} held-out rows of {data.is_labelled.sum():,}"
    if split.order == "random":
        return f"{counts}, drawn at random (interpolation; `split=time` scores a forecast):"
    order = "in the file" if data.axis is None else f"by {quote_cell(data.axis.name)}"
    if data.lags is not None:
        return f"{counts}, the last in time order {order} (a forecast one step ahead):"
    return f"{counts}, the last in time order {order} (a forecast; `split=random` scores interpolation):"


def _describe_result(experiment: Experiment, result: TargetResult) -> list[str]:
    scores = {model.name: model.scores for model in (result.qelm, result.baseline)}
    if result.persistence_scores is not None:
        scores["last known value"] = result.persistence_scores
    lines = [f"{name:<17} R² {row['r2']:.4f}   MSE {row['mse']:.4g}" for name, row in scores.items()]

    model, axis = result.qelm.model, experiment.data.axis
    choices = model.hyperparameters
    origin = "as given" if experiment.options.has_fixed_size else "chosen on the training rows"
    parts = [f"{choices['n_qubits']} qubits, {choices['uploads']} uploads, {choices['features']} observables"]
    if choices["periods"] and axis is not None:
        periods = " and ".join(f"{period:.5g}" for period in choices["periods"])
        parts.append(f"a season of {periods}{' days' if axis.kind == 'dates' else ''} in {quote_cell(axis.name)}")
    if choices["log_scaled"]:
        parts.append(f"{format_cells(choices['log_scaled'])} on a log scale")
    if choices["differenced"]:
        parts.append("it predicts the change from the last value")
    lines.append(f"Circuit, {origin}: {'; '.join(parts)}")
    if model.continuation.holds_trend and axis is not None:
        lines.append("No trend is extrapolated, because none was clearly better in backtests on the training rows.")
    if model.continuation.is_anchored:
        lines.append("The forecast is shifted to start from the last known value.")
    if result.qelm.scores["r2"] <= 0:
        lines.append("An R² of 0 or less means that the held-out rows' own mean is closer to them than the QELM.")
    return lines


def _describe_unlabelled_rows(model: Model) -> list[str]:
    is_labelled = model.space.data.is_labelled
    if is_labelled.all():
        return []
    lines = [f"Rows with no target: {np.sum(~is_labelled):,}. They are predicted after a refit to all the other rows."]
    inputs = model.design.matrix[:, np.isnan(model.design.factors)]
    known, new = inputs[is_labelled], inputs[~is_labelled]
    margin = INPUT_MARGIN * np.ptp(known, axis=0)
    if outside_count := ((new < known.min(axis=0) - margin) | (new > known.max(axis=0) + margin)).any(axis=1).sum():
        remedy = " `split=time` extrapolates a trend." if model.space.split.order == "random" else ""
        lines.append(
            f"Of those, {outside_count:,} have an input beyond the known range, and are predicted at its edge.{remedy}"
        )
    return lines
