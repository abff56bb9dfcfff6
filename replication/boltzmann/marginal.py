"""The distribution of a machine's visible units, with the hidden units summed out.

`parameters` list the visible units first. No two hidden units are coupled, so they are independent given the visible
units, and the sum over them has a closed form.
"""

import numpy as np

from replication.sampling.equilibrium.enumeration import ExactDistribution, enumerate_log_weights


def compute_hidden_fields(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The log-odds that each hidden unit is 1, shaped (row, hidden), given 0/1 `rows` shaped (row, visible)."""
    visible_count = rows.shape[1]
    return rows @ parameters[:visible_count, visible_count:] + np.diag(parameters)[visible_count:]


def compute_log_weights(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """log p + log Z for each of the 0/1 `rows`, shaped (row, visible)."""
    visible_count = rows.shape[1]
    pairwise = np.einsum("ri,ri->r", rows @ np.triu(parameters[:visible_count, :visible_count]), rows)
    return pairwise + np.logaddexp(0, compute_hidden_fields(parameters, rows)).sum(axis=1)


def enumerate_visible(parameters: np.ndarray, visible_count: int) -> ExactDistribution:
    log_weights = enumerate_log_weights(parameters[:visible_count, :visible_count])
    for unit in range(visible_count, len(parameters)):
        fields = enumerate_log_weights(np.diag(parameters[unit, :visible_count])) + parameters[unit, unit]
        log_weights += np.logaddexp(0, fields)
    return ExactDistribution.from_log_weights(log_weights)
