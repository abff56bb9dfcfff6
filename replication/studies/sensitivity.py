"""Scores the election's claims with each unspecified choice changed in turn."""

from typing import Any

import pandas as pd

from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, REDUCED_SIZE, RunVariant, evaluate_run_variants, shrink_params

KEYS = (*ELECTION_KEYS, "polls")
MINIATURE_DOWNLOADS = True
ORIGIN = (
    "FiveThirtyEight's daily forecast, equations 6-7; Gibbs sampler at full size, and annealer emulator with "
    f"{REDUCED_SIZE['national_errors']} national errors and {REDUCED_SIZE['reads']} reads (no quantum hardware)."
)
_TRAINING_OVERRIDES: dict[str, dict[str, Any]] = {
    "defaults": {},
    "12 past elections": {"election": {"past_elections": 12}},
    "last date October 26": {"election": {"last_day": "2016-10-26"}},
    "slope 0.4": {"election": {"slope": 0.4}},
    "slope 1.1": {"election": {"slope": 1.1}},
    "national errors to ±1.5": {"election": {"error_range": 1.5}},
    "national errors to ±6": {"election": {"error_range": 6.0}},
    "polls-plus model": {"election": {"fivethirtyeight_model": "plus"}},
    "now-cast model": {"election": {"fivethirtyeight_model": "now"}},
    "our poll average": {"source": "polls"},
    "first weights 0.1": {"election": {"initial_deviation": 0.1}},
    "steps on spins, 0.01": {"election": {"rule": "spin"}, "steps": {"bias": 0.01, "coupling": 0.01}},
    "step 0.02": {"steps": {"bias": 0.02, "coupling": 0.02}},
    "step 0.2": {"steps": {"bias": 0.2, "coupling": 0.2}},
    "bias step 0.5": {"steps": {"bias": 0.5}},
    "another seed": {"seed": 1},
}
_SAMPLER_OVERRIDES: dict[str, dict[str, dict[str, Any]]] = {
    "gibbs": {"3 Gibbs sweeps": {"sweeps": 3}, "30 Gibbs sweeps": {"sweeps": 30}},
    "emulator": {
        "anneal of 30 sweeps": {"sweeps": 30},
        "anneal of 300 sweeps": {"sweeps": 300},
        "anneal to β = 4": {"beta_end": 4.0},
        "anneal to β = 16": {"beta_end": 16.0},
        "chain strength 0.5": {"chain_strength": 0.5},
        "chain strength 0.75": {"chain_strength": 0.75},
    },
}
SCORING_OVERRIDES: dict[str, dict[str, Any]] = {
    "biased networks at ±1.5": {"biased_error": 1.5},
    "networks pooled equally": {"pooling": "equal"},
    "neutral network alone": {"pooling": "neutral"},
    "swing states PA and NC": {"swing_states": ("PA", "NC")},
    "Table 2 unpaired": {"pairing": "unpaired"},
    "Table 2 without DC and MD": {"omitted_electors": "uncounted"},
}
AFFECTED_CLAIMS = {
    "biased_error": ("forecast.bias_order",),
    "pooling": ("correlation.", "errors."),
    "swing_states": ("errors.swing",),
    "pairing": ("correlation.",),
    "omitted_electors": ("correlation.",),
}
"""Prefixes of the claims that read each scoring key. The other rows would repeat the default, so they are omitted."""


def run_study(params: Params, size: dict[str, int] = REDUCED_SIZE) -> dict[str, pd.DataFrame]:
    tables = []
    for sampler, base in (
        ("gibbs", RunVariant.from_params(params, "gibbs")),
        ("emulator", RunVariant.from_params(params, "emulator").apply_overrides(election=size)),
    ):
        overrides = _TRAINING_OVERRIDES | {
            name: {"sampler": keys} for name, keys in _SAMPLER_OVERRIDES[sampler].items()
        }
        overrides |= {name: {"scoring": keys} for name, keys in SCORING_OVERRIDES.items()}
        variants = {name: base.apply_overrides(**keys) for name, keys in overrides.items()}
        for name, evaluation in evaluate_run_variants(variants, f"Sensitivity: {sampler}").items():
            claims = evaluation.claims.assign(variant=name, sampler=sampler)
            for key in SCORING_OVERRIDES.get(name, ()):
                claims = claims[claims["claim"].str.startswith(AFFECTED_CLAIMS[key])]
            tables.append(claims[["variant", "sampler", "claim", "ours", "stderr", "verdict"]])
    return {"claims": pd.concat(tables)}


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params), size={})
