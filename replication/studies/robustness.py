"""Attempts to contradict the report's main verdicts with large changes to the unpublished settings, in both codings."""

from itertools import product
from typing import Any

import pandas as pd

from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, evaluate_run_variants, shrink_params

_NETWORK_COUNT = 3
KEYS = ELECTION_KEYS
ORIGIN = f"FiveThirtyEight's margins, equations 6-7; Gibbs sampler with {_NETWORK_COUNT} national errors."
_OVERRIDES: dict[str, dict[str, Any]] = {
    "defaults": {},
    **{f"slope {slope}": {"election": {"slope": slope}} for slope in (0.1, 0.4, 0.7, 1.1)},
    **{f"bias step {step}": {"steps": {"bias": step}} for step in (0.5, 2, 5)},
    "centred update rule": {"election": {"rule": "centred"}},
}


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    base = RunVariant.from_params(params, "gibbs").apply_overrides(election={"national_errors": _NETWORK_COUNT})
    variants = {
        (name, coding): base.apply_overrides(**_OVERRIDES[name]).apply_overrides(election={"party_coding": coding})
        for name, coding in product(_OVERRIDES, ("democratic", "republican"))
    }
    claims = pd.concat(
        evaluation.claims.assign(variant=name, coding=coding)
        for (name, coding), evaluation in evaluate_run_variants(variants, "Robustness").items()
    )
    claims = claims[~claims["claim"].str.startswith("correlation.value")]
    return {"claims": claims[["variant", "coding", "claim", "ours", "null", "verdict"]]}


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params))
