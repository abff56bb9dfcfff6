"""Sweeps the learning step. It is selected by the steady-state training error; the gap is only reported."""

import pandas as pd

from replication.claims.election import estimate_gap
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, evaluate_run_variants, shrink_params

KEYS = ELECTION_KEYS
ORIGIN = "FiveThirtyEight's daily forecast, equations 6-7, the neutral network; no quantum hardware."
_STEPS = [(step, step) for step in (0.02, 0.05, 0.1, 0.2, 0.4)] + [(0.25, 0.05), (0.5, 0.1), (1.0, 0.2)]


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    variants = {
        (name, bias, coupling): RunVariant.from_params(params, name).apply_overrides(
            election={"national_errors": 1}, steps={"bias": bias, "coupling": coupling}
        )
        for name in ("gibbs", "emulator")
        for bias, coupling in _STEPS
    }
    rows = []
    for (name, bias, coupling), evaluation in evaluate_run_variants(variants, "Learning steps").items():
        summary = evaluation.summary
        steady_state = summary.training.groupby("date").tail(params.election.kept_iterations)
        points, stderr = estimate_gap(summary)
        row = {"sampler": name, "bias": bias, "coupling": coupling, "gap": points[0], "gap_stderr": stderr[0]}
        rows.append(row | steady_state[["error", "broken", "clipped"]].mean().to_dict())
    return {"steps": pd.DataFrame(rows)}


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params))
