"""Scorecard rows for each kind of experiment, from its summary."""

from collections.abc import Mapping

import pandas as pd

from replication.claims.chain_study import score_chain_claims
from replication.claims.election import estimate_gap, score_election_claims
from replication.claims.finding import build_scorecard
from replication.claims.tutorial import score_tutorial_claims
from replication.election.summary import RunSummary

QELM_CLAIM_TABLES = ("fit_scores", "sweep", "scrambling")


def score_qelm(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Score the tutorial's claims from the `QELM_CLAIM_TABLES`."""
    return build_scorecard(score_tutorial_claims(**tables), "qelm", "exact statevector")


def score_chains(scores: pd.DataFrame, sampler: str) -> pd.DataFrame:
    """Score the chain study's claims from the result of `compute_chain_scores`."""
    return build_scorecard(score_chain_claims(scores), "chains", sampler)


def score_election_run(summary: RunSummary, run: str, *, calibrated: bool) -> pd.DataFrame:
    """Score an election run. The claims concern equations 6 and 7, so other targets give no rows."""
    findings = score_election_claims(summary) if summary.about["targets"] == "paper" else []
    scorecard = build_scorecard(findings, run, summary.about["sampler"])
    return scorecard.assign(calibrated=scorecard["calibrated"] | calibrated)


def measure_forecast(summary: RunSummary) -> pd.DataFrame:
    """Return `claim, ours, stderr, statement` for the results that a run of any year and any targets has."""
    last = summary.forecast.query("line == 'average' and electors == 'counted'").iloc[-1]
    statement = f"The win probability of {summary.about['nominees']['democrat']} on the last date"
    rows = [("forecast.last", last["probability"], last["stderr"], statement)]
    if summary.benchmark:
        (gap, _), (stderr, _) = estimate_gap(summary, "counted")
        rows.append(("forecast.gap", gap, stderr, "FiveThirtyEight's forecast minus ours (points)"))
    return pd.DataFrame(rows, columns=["claim", "ours", "stderr", "statement"])
