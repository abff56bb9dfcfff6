"""Compares the neutral network's errors with those that the nearest feasible moments predict."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from replication.boltzmann.moments import compute_covariance, sum_squared_errors
from replication.boltzmann.nearest import nearest_mixture
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.college import College
from replication.election.summary import simulations_of
from replication.election.units import NAMES
from replication.params import Params
from replication.studies.variants import ELECTION_KEYS, RunVariant, record_variants, shrink_params

KEYS = ELECTION_KEYS
ORIGIN = (
    "FiveThirtyEight's margins, equations 6-7, no national error; "
    "Gibbs sampler and annealer emulator (no quantum hardware)."
)
SAMPLERS = ("gibbs", "emulator")
_ROUNDS = 150


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    """Errors are in points, target minus model, so that a positive one favours the Republican."""
    variants = {
        name: RunVariant.from_params(params, name).apply_overrides(election={"national_errors": 1}) for name in SAMPLERS
    }
    runs = {name: simulations_of(recording) for name, recording in record_variants(variants, "Training").items()}
    plan, college, dates = runs["gibbs"].recording.plan, runs["gibbs"].college, runs["gibbs"].dates
    nearest = np.array([nearest_mixture(target, rounds=_ROUNDS).moments for target in plan.targets])

    targets = plan.targets.diagonal(axis1=1, axis2=2)
    shares = {"predicted": nearest.diagonal(axis1=1, axis2=2)}
    shares |= {name: run.shares[0].mean(axis=1) for name, run in runs.items()}
    probabilities = {"predicted": np.array([approximate_win_probability(moments, college) for moments in nearest])}
    probabilities |= {name: run.forecast().value for name, run in runs.items()}

    states = pd.MultiIndex.from_product([dates, plan.units], names=["date", "unit"]).to_frame(index=False)
    states = states.assign(name=states["unit"].map(NAMES), target=targets.ravel())
    by_date = pd.DataFrame(
        {"date": dates, "summed_error": list(map(sum_squared_errors, plan.targets, nearest, strict=True))}
    )
    by_date["fivethirtyeight"] = by_date["date"].map(PUBLISHED_BENCHMARK)
    agreement = []
    for name, values in shares.items():
        errors, predicted = targets - values, targets - shares["predicted"]
        states[name] = 100 * errors.ravel()
        by_date[f"{name}_lost"], by_date[f"{name}_chance"] = errors @ college.electors, probabilities[name]
        agreement.append(
            {
                "source": name,
                "r_last_date": np.corrcoef(errors[-1], predicted[-1])[0, 1],
                "r_all_dates": np.corrcoef(errors.ravel(), predicted.ravel())[0, 1],
                "lost_last_date": by_date[f"{name}_lost"].iloc[-1],
                "lost_mean": by_date[f"{name}_lost"].mean(),
                "gap": 100 * (by_date["fivethirtyeight"] - probabilities[name]).mean(),
            }
        )
    return {"states": states, "dates": by_date, "agreement": pd.DataFrame(agreement)}


def approximate_win_probability(moments: np.ndarray, college: College) -> float:
    """Approximate the electoral vote by a normal distribution with the mean and variance that `moments` imply."""
    mean = college.granted + college.electors @ np.diag(moments)
    variance = college.electors @ compute_covariance(moments) @ college.electors
    return float(ndtr((mean - (college.votes_to_win - 0.5)) / np.sqrt(variance)))


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return run_study(shrink_params(params).changed({"election.first_day": params.election.last_day}))
