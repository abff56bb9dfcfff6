"""Isolates the cause of the gap's rise over the campaign, on the neutral network. Part of the gap study.

Two candidates are removed in turn: the training time, which grows because a network continues from date to date, and
the sigmoid, whose slope is the same on every date.
"""

import numpy as np
import pandas as pd

from replication.params import Params
from replication.studies.variants import RunVariant, evaluate_run_variants

_OVERRIDES: dict[str, dict[str, object]] = {
    "as published": {},
    "each date trained separately": {"dates_per_network": 1},
    "FiveThirtyEight's state probabilities": {"probabilities": "source"},
    "both": {"dates_per_network": 1, "probabilities": "source"},
}


def tabulate_gap_drift(params: Params) -> pd.DataFrame:
    """Return each variant's gaps in points. `rise` is the change of their least-squares line over the campaign."""
    base = RunVariant.from_params(params, "gibbs").apply_overrides(election={"national_errors": 1})
    variants = {name: base.apply_overrides(election=overrides) for name, overrides in _OVERRIDES.items()}
    rows = []
    for name, evaluation in evaluate_run_variants(variants, "The gap by date").items():
        average = evaluation.summary.forecast.query("line == 'average' and electors == 'counted'")
        average = average.dropna(subset="benchmark")
        dates, gaps = pd.to_datetime(average["date"]), 100 * (average["benchmark"] - average["probability"])
        elapsed_fraction = (dates - dates.min()) / (dates.max() - dates.min())
        (rise, _), covariance = np.polyfit(elapsed_fraction, gaps, 1, cov=True)
        rows.append((name, gaps.iloc[0], gaps.iloc[-1], gaps.mean(), rise, np.sqrt(covariance[0, 0])))
    return pd.DataFrame(rows, columns=["variant", "first", "last", "mean", "rise", "rise_stderr"])
