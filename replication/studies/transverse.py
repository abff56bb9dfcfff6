"""Whether the gap and the chain-length effect survive a transverse field.

Both fields run at the same reduced size, and a field of 0 is the thermal emulator. Nothing is calibrated here: the
sweeps, temperatures and steps are those that were chosen for the thermal emulator, and the field is a round number.
"""

from itertools import product

import pandas as pd

from replication.claims.election import estimate_gap
from replication.claims.finding import REPRODUCED
from replication.experiments.evaluation import evaluate_variants
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, evaluate_run_variants, shrink_params

KEYS = (*ELECTION_KEYS, "samplers.quench", "chains")
ORIGIN = (
    "FiveThirtyEight's forecast and random targets; annealer emulator, thermal and as a classical path-integral "
    "simulation (no quantum hardware)."
)
_FIELDS = (0.0, 1.0)
_SMALL_STEP = 1.0


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    reduced_params = params.changed({"election.reads": 128, "chains": {"nodes": [5], "targets": 10, "reads": 256}})
    return {
        "gaps": _estimate_gaps(reduced_params, _FIELDS, "The gap"),
        "chains": _score_chain_lengths(reduced_params, _FIELDS, "Chain lengths"),
    }


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    miniature_params = shrink_params(params).changed({"samplers.emulator.sweeps": 5})
    return {
        "gaps": _estimate_gaps(miniature_params, (1.0,), None),
        "chains": _score_chain_lengths(miniature_params, (1.0,), None),
    }


def _estimate_gaps(params: Params, fields: tuple[float, ...], label: str | None) -> pd.DataFrame:
    """The neutral network's gap, with equation 7 as printed and, as a control, clipped to each pair's bounds."""
    variants = {
        (field, targets): RunVariant.from_params(params, "emulator", targets).apply_overrides(
            election={"national_errors": 1}, sampler={"transverse_field": field}
        )
        for field, targets in product(fields, ("paper", "clipped"))
    }
    rows = []
    for (field, targets), evaluation in evaluate_run_variants(variants, label).items():
        summary = evaluation.summary
        (points, trend), (stderr, _) = estimate_gap(summary)
        steady_state = summary.training.groupby("date").tail(params.election.kept_iterations)
        row = {"field": field, "targets": targets, "gap": points, "stderr": stderr, "trend": trend}
        rows.append(row | steady_state[["error", "broken"]].mean().to_dict())
    return pd.DataFrame(rows)


def _score_chain_lengths(params: Params, fields: tuple[float, ...], label: str | None) -> pd.DataFrame:
    """The scorecard's claims about Table 1, at a small step and at the calibrated one."""
    field_key = f"samplers.{params.chains.sampler}.transverse_field"
    variants = {
        (field, step): params.changed({field_key: field, "chains.step": step})
        for field, step in product(fields, (_SMALL_STEP, params.chains.step))
    }
    table = pd.concat(
        evaluation.claims.assign(field=field, step=step)
        for (field, step), evaluation in evaluate_variants(variants, "chains", label=label).items()
    )
    return table.assign(holds=table["verdict"] == REPRODUCED)[["field", "step", "claim", "ours", "stderr", "holds"]]
