"""Scores every sampled claim at full size with other seeds: five, but two on the slower emulator."""

import pandas as pd

from replication.experiments.evaluation import evaluate_variants
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, evaluate_run_variants, shrink_params

KEYS = (*ELECTION_KEYS, "samplers.quench", "chains")
ORIGIN = "Equations 6-7 on both samplers, and the chain study, sampled with other seeds (no quantum hardware)."
_SEEDS = (1, 2, 3, 4, 5)
_RUNS = {"reference": ("emulator", _SEEDS[:2]), "reference_ideal": ("gibbs", _SEEDS)}
"""The shipped runs' samplers and seeds. The study does not read `runs`, so a user's runs cannot make it stale."""


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    variants = {
        (seed, name): RunVariant.from_params(params, sampler).apply_overrides(seed=seed)
        for name, (sampler, seeds) in _RUNS.items()
        for seed in seeds
    }
    chain_variants = {(seed, "chains"): params.changed({"seed": seed}) for seed in _SEEDS}
    evaluations = evaluate_run_variants(variants, "Seeds: election")
    evaluations |= evaluate_variants(chain_variants, "chains", label="Seeds: chains")
    table = pd.concat(evaluation.claims.assign(seed=seed, run=name) for (seed, name), evaluation in evaluations.items())
    return {"claims": table[["seed", "run", "claim", "ours", "stderr", "verdict"]]}


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params))
