"""All of the tutorial's tables, from its settings and a seed."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from replication.tutorial import experiments, studies
from replication.tutorial.settings import QelmSettings


def compute_tables(settings: QelmSettings, seed: int) -> dict[str, pd.DataFrame]:
    """Return every table that the exhibits and claims read, by file stem. Only `shots` and `baselines` use `seed`."""
    shots_rng, baselines_rng = np.random.default_rng(seed).spawn(2)
    with threadpool_limits(1):
        return {
            **compute_claim_tables(settings),
            "features": experiments.compute_feature_curves(settings),
            "fit": experiments.compute_fit_curve(settings),
            "spectrum": studies.compute_spectrum(settings),
            "rank": studies.compute_feature_ranks(settings),
            "ridge": studies.compute_ridge_sweep(settings),
            "shots": studies.simulate_finite_shots(settings, shots_rng),
            "baselines": studies.compare_baselines(settings, baselines_rng),
        }


def compute_claim_tables(settings: QelmSettings) -> dict[str, pd.DataFrame]:
    """Return the keyword arguments of `score_tutorial_claims`."""
    return {
        "fit_scores": experiments.compute_fit_scores(settings),
        "sweep": experiments.compute_upload_sweep(settings),
        "scrambling": studies.compute_scrambling_sweep(settings),
    }
