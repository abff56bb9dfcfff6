"""The files that `replication qelm` writes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from replication.regression.comparison import Comparison, ModelResult, TargetResult
from replication.regression.report.plot import save_plot
from replication.runtime.files import write_json
from replication.runtime.output import write_output_directory
from replication.tables import write_table

FILES = METRICS, PREDICTIONS, PLOT = "metrics.json", "predictions.csv", "fit.png"


def write_report(comparison: Comparison, output_directory: Path) -> None:
    with write_output_directory(output_directory, "qelm") as temporary_directory:
        write_json(build_metrics(comparison), temporary_directory / METRICS)
        write_table(build_predictions(comparison), temporary_directory / PREDICTIONS)
        save_plot(comparison, temporary_directory / PLOT)


def build_metrics(comparison: Comparison) -> dict[str, Any]:
    """The first target's metrics are at the top level, and every target's are under `targets`."""
    experiment = comparison.experiment
    data, split = experiment.data, experiment.split
    return {
        **_build_target_metrics(comparison.results[0]),
        "targets": {result.target: _build_target_metrics(result) for result in comparison.results},
        "shots": experiment.options.shots,
        "inputs": [column.name for column in data.inputs],
        "lags": 0 if data.lags is None else data.lags.values.shape[2],
        "columns_left_out": data.unused_columns,
        "split": split.order,
        "train_rows": int(np.sum(data.is_labelled & ~split.is_test)),
        "test_rows": int(np.sum(split.is_test)),
        "unlabelled_rows": int(np.sum(~data.is_labelled)),
        "rows_left_out": data.dropped_row_count,
        "copies": split.duplicate_count,
        "notes": list(data.notes),
        "seed": experiment.seed,
    }


def build_predictions(comparison: Comparison) -> pd.DataFrame:
    """The inputs and the targets, then `split, prediction, baseline`. A name that is in use gains underscores."""
    data, split = comparison.experiment.data, comparison.experiment.split
    inputs = [*data.inputs, *filter(None, [data.axis])]
    columns: dict[str, Any] = data.date_parts | {column.name: column.values for column in inputs} | data.targets
    added: dict[str, Any] = {"split": np.select([split.is_test, data.is_labelled], ["test", "train"], "unlabelled")}
    for result in comparison.results:
        suffix = "" if result is comparison.results[0] else f"_{result.target}"
        added |= {f"prediction{suffix}": result.qelm.predictions, f"baseline{suffix}": result.baseline.predictions}
    for name, values in added.items():
        while name in columns:
            name += "_"
        columns[name] = values
    return pd.DataFrame(columns)


def _build_target_metrics(result: TargetResult) -> dict[str, Any]:
    metrics = _build_model_metrics(result.qelm) | {"baseline": _build_model_metrics(result.baseline)}
    persistence = {} if result.persistence_scores is None else {"last_known_value": result.persistence_scores}
    return metrics | {"target": result.target} | persistence


def _build_model_metrics(result: ModelResult) -> dict[str, Any]:
    return {**result.scores, "model": result.name, **result.model.hyperparameters}
