"""Decomposes the gap between FiveThirtyEight's forecast and the original's, one change at a time."""

import numpy as np
import pandas as pd
from scipy.special import expit

from replication.claims.election import estimate_gap
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.college import College
from replication.election.protocol import compute_margins, compute_national_errors
from replication.election.summary import summarise
from replication.params import Params
from replication.studies.drift import tabulate_gap_drift
from replication.studies.resampling import resample_final_weights
from replication.studies.variants import ELECTION_KEYS, RunVariant, record_variants, shrink_params

KEYS = (*ELECTION_KEYS, "repair", "samplers.equilibrium", "steps.equilibrium")
MINIATURE_DOWNLOADS = True
ORIGIN = "FiveThirtyEight's daily forecast; Gibbs sampler and annealer emulator (no quantum hardware)."


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    paper = RunVariant.from_params(params, "gibbs")
    last_day = {"first_day": params.election.last_day, "first_iterations": 200}
    variants = {  # The controls have separate seeds, so that their standard errors are independent.
        "independent": RunVariant.from_params(params, "gibbs", "independent").apply_overrides(seed=params.seed + 1),
        "clipped": RunVariant.from_params(params, "gibbs", "clipped").apply_overrides(seed=params.seed + 2),
        "gibbs": paper,
        "emulator": RunVariant.from_params(params, "emulator"),
        "repaired": RunVariant.from_params(params, "equilibrium", "feasible").apply_overrides(election=last_day),
    }
    recordings = record_variants(variants, "The gap")
    summaries = {name: summarise(recording, params.scoring) for name, recording in recordings.items()}
    exact = {
        "independent states": {"probabilities": "source", "national_errors": 1},
        "sigmoid": {"national_errors": 1},
        "national errors": {},
    }
    steps = [(name, compute_exact_gap(paper.apply_overrides(election=changes)), 0.0) for name, changes in exact.items()]
    for step_name, name, electors in (
        ("learning step", "independent", "counted"),
        ("equation 7 within bounds", "clipped", "counted"),
        ("equation 7 as printed", "gibbs", "counted"),
        ("annealer", "emulator", "counted"),
        ("DC and Maryland uncounted", "emulator", "uncounted"),
    ):
        points, stderr = estimate_gap(summaries[name], electors)
        steps.append((step_name, points[0], stderr[0]))
    shown_states = ["AL", *params.scoring.swing_states, "CA"]
    errors = [
        summary.errors[summary.errors["unit"].isin(shown_states)].assign(run=name)
        for name, summary in summaries.items()
    ]
    rng = np.random.default_rng(params.seed)
    return {
        "drift": tabulate_gap_drift(params),
        "ladder": pd.DataFrame(steps, columns=["rung", "gap", "stderr"]),
        "errors": pd.concat(errors),
        "equilibrium": pd.concat(
            resample_final_weights(recordings[name], rng).assign(run=name) for name in ("gibbs", "repaired")
        ),
    }


def compute_exact_gap(variant: RunVariant) -> float:
    """Compute the gap for independent states by convolution, with no training or sampling."""
    settings = variant.params.resolve_election_settings(variant.run)
    margins = compute_margins(variant.params.load_input(variant.run), settings)
    college, gaps = College.of_us(settings.last_day.year, list(margins.columns)), []
    errors, weights = compute_national_errors(settings)
    for day, row in margins.iterrows():
        if (benchmark := PUBLISHED_BENCHMARK.get(f"{day:%Y-%m-%d}")) is not None:
            probabilities = expit(settings.slope * (row.to_numpy() + errors[:, None]))
            wins = [
                college.compute_win_probability(college.compute_independent_distribution(state_probabilities))
                for state_probabilities in probabilities
            ]
            gaps.append(benchmark - weights @ wins)
    return 100 * float(np.mean(gaps))


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params))
