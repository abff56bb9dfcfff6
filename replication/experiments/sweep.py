"""Sweeps: one experiment's claims for each value of one key of params.yaml."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from replication.election.summary import RunSummary
from replication.experiments.changes import Change, find_changes, format_value
from replication.experiments.evaluation import Evaluation, evaluate_variants, get_experiment, list_experiments
from replication.experiments.scoring import measure_forecast
from replication.experiments.store import RecordingStore
from replication.params import Params
from replication.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Sweep:
    """The result of `compute_sweep`.

    Attributes
    ----------
    key
        The swept key.
    run
        The name of the experiment.
    overrides
        The other parameters that differ from params.yaml, at every value including the baseline.
    values
        The swept values as JSON values, by their text form.
    baseline
        The text form of the key's unchanged value.
    evaluations
        The result for each of `values`, by its text form.
    """

    key: str
    run: str
    overrides: dict[str, Change]
    values: dict[str, Any]
    baseline: str
    evaluations: dict[str, Evaluation]

    def tabulate_claims(self) -> pd.DataFrame:
        """Return one row per value and claim: `value`, the scorecard's columns, and the Boolean `baseline`.

        Numeric values are in ascending order. An election run also has the rows of `measure_forecast` that are not
        claims, with no verdict.
        """
        tables = []
        for text, evaluation in self.evaluations.items():
            value = self.values[text] if type(self.values[text]) in (int, float) else text
            table = _add_measurements(evaluation, self.run)
            tables.append(table.assign(value=value, baseline=text == self.baseline)[["value", *table, "baseline"]])
        table = pd.concat(tables, ignore_index=True)
        is_numeric = pd.api.types.is_numeric_dtype(table["value"])
        return table.sort_values("value", kind="stable", ignore_index=True) if is_numeric else table

    @property
    def recording_paths(self) -> set[Path]:
        """The files of the distinct recordings that the sweep used."""
        return {path for evaluation in self.evaluations.values() for path in evaluation.recording_paths}

    @property
    def sampled_paths(self) -> set[Path]:
        """Those of `recording_paths` that were sampled rather than reused."""
        return {path for evaluation in self.evaluations.values() for path in evaluation.sampled_paths}


def compute_sweep(
    params: Params,
    key: str,
    values: Sequence[Any],
    *,
    run: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    include_baseline: bool = True,
    store: RecordingStore | None = None,
    label: str | None = None,
) -> Sweep:
    """Evaluate one experiment for each of `values` of `key`. All values are validated before any is sampled.

    Parameters
    ----------
    params
        The baseline parameters.
    key
        A dotted key of params.yaml, such as "election.slope".
    values
        Its values. Duplicates are evaluated once.
    run
        A name under `runs:`, a role, "chains" or "qelm". By default, the first of the roles, the chain study, the QELM
        and the other runs that `key` affects.
    overrides
        Further changes, which apply at every value.
    include_baseline
        Whether to add the key's unchanged value if `values` lacks it.
    store, label
        As for `evaluate_variants`.

    Raises
    ------
    InputError
        If a value is invalid, or if the experiment does not read `key`.
    """
    overrides = overrides or {}
    if not values:
        raise InputError(f"{key}: expected at least one value")
    baseline_params = params.changed(overrides, "`overrides`")
    variants, json_values = {}, {}
    for value in values:
        variant = baseline_params.changed({key: value}, f"{key}={value}")
        json_value = variant.get_value(key)
        variants[format_value(json_value)], json_values[format_value(json_value)] = variant, json_value
    baseline_value = baseline_params.get_value(key)
    baseline = format_value(baseline_value)
    run = _select_experiment([baseline_params, *variants.values()], key, run, has_changes=set(variants) != {baseline})
    if include_baseline and baseline not in variants:
        variants[baseline], json_values[baseline] = baseline_params, baseline_value
    evaluations = evaluate_variants(variants, run, label=label, store=store)
    return Sweep(key, run, find_changes(params, overrides), json_values, baseline, evaluations)


def run_sweep(params: Params, key: str, values: Sequence[Any], **options: Any) -> pd.DataFrame:
    """Return `Sweep.tabulate_claims` for `compute_sweep` with the same arguments."""
    return compute_sweep(params, key, values, **options).tabulate_claims()


def _select_experiment(variants: Sequence[Params], key: str, run: str | None, *, has_changes: bool) -> str:
    """Return `run`, or else the first experiment that differs between `variants`. Reject a key without effect."""

    def is_affected(name: str) -> bool:
        first, *others = (get_experiment(variant, name).get_settings() for variant in variants)
        return any(settings != first for settings in others)

    baseline = variants[0]
    if run is not None:
        get_experiment(baseline, run)  # validates the name
    if not has_changes:
        section, _, nested_key = key.partition(".")
        defaults = {"qelm": "qelm", "chains": "chains", "repair": "alternative", "runs": nested_key.partition(".")[0]}
        affected = [run or defaults.get(section) or "headline"]
    else:
        affected = [name for name in list_experiments(baseline) if is_affected(name)]
    if not affected:
        raise InputError(f"{key} affects no experiment: it is unused, or `repair` or a run's own settings override it")
    if run is not None and run not in affected:
        raise InputError(
            f"{key} does not affect {run}: the run does not use it, or overrides it. "
            f"Set `run` to one of {', '.join(affected)}"
        )
    name = run or affected[0]
    run_names = {variant.get_roles().get(name, name) for variant in variants}  # a swept role has several
    return run_names.pop() if len(run_names) == 1 and name not in baseline.runs else name


def _add_measurements(evaluation: Evaluation, run: str) -> pd.DataFrame:
    claims, summary = evaluation.claims, evaluation.summary
    if not isinstance(summary, RunSummary):
        return claims
    measurements = measure_forecast(summary)
    measurements = measurements[~measurements["claim"].isin(claims["claim"])]
    run = claims["run"].iloc[0] if len(claims) else run
    rows = measurements.assign(run=run, sampler=summary.about["sampler"], calibrated=False).to_dict("records")
    return pd.DataFrame(claims.to_dict("records") + rows, columns=claims.columns)
