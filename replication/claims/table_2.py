"""Distances from the original's Table 2, and null models for it."""

from collections.abc import Mapping

import numpy as np

from replication.claims.published import LEAST_CORRELATED, MOST_CORRELATED

PUBLISHED = MOST_CORRELATED | LEAST_CORRELATED
TOLERANCE = 0.03


def compute_residuals(coefficients: Mapping[str, float]) -> np.ndarray:
    return np.array([coefficients[state] - value for state, value in PUBLISHED.items()])


def compute_distance(coefficients: Mapping[str, float]) -> float:
    """The root-mean-square difference over the twenty states."""
    return float(np.sqrt(np.mean(np.square(compute_residuals(coefficients)))))


def count_matches(coefficients: Mapping[str, float]) -> int:
    return int((np.abs(compute_residuals(coefficients)) <= TOLERANCE).sum())


def build_null_models() -> dict[str, dict[str, float]]:
    """Return two null models. The second is computed from the table itself, so it is not a prediction."""
    levels: dict[str, float] = {}
    for half in (MOST_CORRELATED, LEAST_CORRELATED):
        levels |= dict.fromkeys(half, float(np.mean(list(half.values()))))
    return {"all zeros": dict.fromkeys(PUBLISHED, 0.0), "one level for each half": levels}
