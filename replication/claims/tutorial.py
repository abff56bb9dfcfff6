"""The QELM tutorial's claims."""

import pandas as pd

from replication.claims import published
from replication.claims.finding import Finding


def score_tutorial_claims(
    fit_scores: pd.DataFrame, sweep: pd.DataFrame, scrambling: pd.DataFrame | None = None
) -> list[Finding]:
    """Score the tables of `compute_claim_tables`. `qelm.overscrambling` is scored only if `scrambling` is given."""
    fit = fit_scores.iloc[0]
    findings = [
        _compare_digits("qelm.observables", published.QELM_OBSERVABLES, fit["observables"], ".0f", "equal"),
        _compare_digits("qelm.r2", published.QELM_R2, fit["r2"], ".4f", "to the printed digits"),
        _compare_digits("qelm.mse", published.QELM_MSE, fit["mse"], ".3e", "to the printed digits"),
    ]
    replicated = sweep.set_index(["scrambling", "uploads"])["r2"]
    findings += [
        _compare_digits(f"qelm.sweep.{name}.L{uploads}", value, replicated[name, uploads], ".3f", "to three decimals")
        for name, values in published.QELM_SWEEP.items()
        for uploads, value in enumerate(values, 1)
        if (name, uploads) in replicated
    ]
    return findings if scrambling is None else [*findings, _score_overscrambling(scrambling)]


def _score_overscrambling(scrambling: pd.DataFrame) -> Finding:
    """The replicated value is the largest change of R² from one evolution time to the next, which must be negative."""
    r2 = scrambling[scrambling.bank == "tutorial"].sort_values("time").r2
    largest_change = float(r2.diff().max())
    tolerance = "R² falls at each longer time"
    return Finding("qelm.overscrambling", "too much mixing degrades", largest_change, tolerance, largest_change < 0)


def _compare_digits(claim: str, value: float, replicated: float, digits: str, tolerance: str) -> Finding:
    return Finding(claim, value, replicated, tolerance, format(replicated, digits) == format(value, digits))
