"""Scores one recording against the published numbers under every interpretation that needs no new samples."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from replication.boltzmann.recording import Recording
from replication.claims import published, table_2
from replication.claims.election import score_election_claims
from replication.election.settings import ScoringSettings
from replication.election.simulations import Simulations
from replication.election.summary import simulations_of, summarise
from replication.election.unit_statistics import (
    compute_absolute_correlation,
    compute_outcome_moments,
    compute_unit_errors,
    unpair_outcome_moments,
)

POOLINGS = ("weighted", "equal", "neutral")
ELECTORS = {"democratic": "", "uncounted": ".uncounted"}
"""Each rule for DC and Maryland, and the suffix of the forecast's claims under it."""
TABLE_STATES = list(table_2.PUBLISHED)
TRAINING_STATES, HELD_OUT_STATES = TABLE_STATES[::2], TABLE_STATES[1::2]
"""Every other row of Table 2 as printed, so that each half has five high coefficients and five low ones."""
_OTHER_CLAIMS = {
    "gap": "forecast.gap{}",
    "trend": "forecast.trend{}",
    "bias_order": "forecast.bias_order{}",
    "alabama": "errors.alabama",
    "california": "errors.california",
    "california_mode": "errors.california_tail",
}
_INDEPENDENT_DRAWS = 5000


def score_interpretations(recording: Recording, scoring: ScoringSettings) -> pd.DataFrame:
    """A row for each pooling, rule for the electors and reading of Table 2, with a column for each published state.

    `others_hold` says whether every claim in `_OTHER_CLAIMS` holds, and `swing_holds` whether `errors.swing` does.
    """
    summary, simulations = summarise(recording, scoring), simulations_of(recording)
    granted = {electors: electors == "democratic" for electors in ELECTORS}
    outcomes = {electors: compute_outcome_moments(simulations, -1, granted=granted[electors]) for electors in ELECTORS}
    independent = {
        electors: _sample_independent_outcomes(simulations, granted=granted[electors]) for electors in ELECTORS
    }
    pooled = {pooling: replace(simulations, pooling=pooling) for pooling in POOLINGS}
    findings = {
        pooling: {
            finding.claim: finding
            for finding in score_election_claims(replace(summary, errors=compute_unit_errors(pooled_simulations)[0]))
        }
        for pooling, pooled_simulations in pooled.items()
    }
    rows = []
    for pooling, (electors, suffix) in product(POOLINGS, ELECTORS.items()):
        other_findings = {name: findings[pooling][claim.format(suffix)] for name, claim in _OTHER_CLAIMS.items()}
        swing = findings[pooling]["errors.swing"]
        statistics = {name: finding.ours for name, finding in other_findings.items()} | {
            "others_hold": all(finding.holds for finding in other_findings.values()),
            "swing": swing.ours,
            "swing_holds": swing.holds,
        }
        weights, units = pooled[pooling].pooling_weights, recording.plan.units
        for reading, coefficients in _iterate_interpretations(
            outcomes[electors], independent[electors], weights, units
        ):
            labels = {"reading": reading, "pooling": pooling, "electors": electors}
            rows.append(labels | statistics | _score_coefficients(coefficients))
    return pd.DataFrame(rows)


def compute_subset_distance(states: list[str], coefficients: pd.DataFrame) -> pd.Series:
    """Each row's root-mean-square distance from the published values of these states."""
    residuals = coefficients[states] - pd.Series(table_2.PUBLISHED)[states]
    return residuals.pow(2).mean(axis="columns").pow(0.5)


def _iterate_interpretations(
    outcomes: np.ndarray, independent: np.ndarray, weights: np.ndarray, units: tuple[str, ...]
) -> Iterator[tuple[str, pd.Series]]:
    """Yield candidate definitions of Table 2. All but `unpaired` pair each read's states with that read's winner."""

    def pool_networks(values: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, values.mean(axis=1), 1)

    state, win, joint = pool_networks(outcomes)
    paired = pd.Series(compute_absolute_correlation(pool_networks(outcomes)), units)
    yield "paired", paired
    yield "unpaired", pd.Series(compute_absolute_correlation(pool_networks(unpair_outcome_moments(outcomes))), units)
    yield "squared", paired**2
    yield "covariance", pd.Series(np.abs(joint - state * win), units)
    yield "independent states", pd.Series(compute_absolute_correlation(pool_networks(independent)), units)
    # Noise in the winner that is independent of the states would scale every coefficient by one factor.
    factor, *_ = np.linalg.lstsq(
        paired[TRAINING_STATES].to_frame(), pd.Series(table_2.PUBLISHED)[TRAINING_STATES], rcond=None
    )
    yield "shrunk", paired * factor[0]


def _sample_independent_outcomes(simulations: Simulations, *, granted: bool) -> np.ndarray:
    """`compute_outcome_moments` for independent states at their target probabilities on the last date."""
    college, probabilities = simulations.college, simulations.targets[:, -1]
    rng = np.random.default_rng(simulations.recording.plan.protocol.seed)
    bits = (
        rng.random((len(probabilities), _INDEPENDENT_DRAWS, probabilities.shape[1]), np.float32)
        < probabilities[:, None]
    )
    won = (college.votes(bits) >= college.votes_to_win + (0 if granted else college.granted))[..., None]
    means = np.broadcast_arrays(bits.mean(axis=1), won.mean(axis=1), (bits & won).mean(axis=1))
    return np.stack(means, axis=1)[:, None]


def _score_coefficients(coefficients: pd.Series) -> dict[str, Any]:
    by_state, top_ten = coefficients.to_dict(), set(coefficients.nlargest(10).index)
    return {
        "distance": table_2.compute_distance(by_state),
        "matches": table_2.count_matches(by_state),
        "top_ten": len(top_ten & set(published.MOST_CORRELATED)),
        "tipping": len(top_ten & set(published.TIPPING_POINTS)),
    } | {state: by_state[state] for state in TABLE_STATES}
