"""Moments of 0/1 units, as one symmetric matrix of ⟨s_i s_j⟩ whose diagonal is ⟨s_i⟩."""

from functools import cache

import numpy as np

_BLOCK_SIZE = 16384  # Counts up to this size are exact in float32, in any summation order.


def compute_sample_moments(bits: np.ndarray) -> np.ndarray:
    """Return the (unit, unit) moments of 0/1 samples of shape (unit, read)."""
    counts = np.zeros((len(bits), len(bits)))
    for start in range(0, bits.shape[1], _BLOCK_SIZE):
        block = bits[:, start : start + _BLOCK_SIZE].astype(np.float32)
        counts += block @ block.T
    return counts / bits.shape[1]


def compute_weighted_moments(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (unit, unit) sum of outer products of `states` (state, unit), weighted by `weights` (state,)."""
    return (states.T * weights) @ states


def compute_covariance(moments: np.ndarray) -> np.ndarray:
    means = np.diag(moments)
    return moments - np.outer(means, means)


@cache
def get_pair_indices(size: int, diagonal: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices i < j, or i ≤ j if `diagonal`, in row-major order."""
    heads, tails = np.triu_indices(size, 0 if diagonal else 1)
    return heads.astype(np.int64), tails.astype(np.int64)


def flatten(matrices: np.ndarray) -> np.ndarray:
    """Extract the upper triangle of symmetric matrices.

    Parameters
    ----------
    matrices : ndarray, shape (..., n, n)
        Moments or parameters.

    Returns
    -------
    ndarray, shape (..., n(n + 1) / 2)
        The entries with i ≤ j, in row-major order.
    """
    return matrices[..., *get_pair_indices(matrices.shape[-1], diagonal=True)]


def unflatten(entries: np.ndarray) -> np.ndarray:
    """Invert `flatten`."""
    size = int(np.sqrt(2 * entries.shape[-1]))
    heads, tails = get_pair_indices(size, diagonal=True)
    matrices = np.empty((*entries.shape[:-1], size, size))
    matrices[..., heads, tails] = matrices[..., tails, heads] = entries
    return matrices


def sum_squared_errors(target: np.ndarray, model: np.ndarray) -> float:
    """Return the original's training error: the sum of squared errors of all first and second moments."""
    return float(np.square(flatten(target - model)).sum())
