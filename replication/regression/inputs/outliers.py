"""Detection of rows of totals, and of values far from all others."""

import numpy as np

from replication.qelm.readout import Floats
from replication.regression.dataset import Mask

MIN_OUTLIER_GAP = 5
"""The gap between an outlier and the other values, as a multiple of their range."""


def find_total(values: Floats) -> int | None:
    """Return the index of the first or last value if it is the sum of the others, and well above each of them."""
    for row in (len(values) - 1, 0):
        others = np.delete(values, row)
        if abs(values[row]) > 2.5 * abs(others).max() and np.isclose(values[row], others.sum(), rtol=1e-3, atol=0):
            return row
    return None


def find_outliers(values: Floats) -> Mask:
    """Return where values, at most 1 in 20 on each side, are separated from the others by `MIN_OUTLIER_GAP`."""
    ordered, tail_size = np.sort(values), max(1, len(values) // 20)
    low, high = ordered[tail_size], ordered[-1 - tail_size]
    if len(np.unique(ordered[tail_size:-tail_size])) < 5:  # Too few distinct values to define a range.
        return np.zeros(len(values), dtype=bool)
    while True:
        max_gap = MIN_OUTLIER_GAP * (high - low)
        inliers = ordered[(ordered >= low - max_gap) & (ordered <= high + max_gap)]
        if (inliers[0], inliers[-1]) == (low, high):
            return (values < low) | (values > high)
        low, high = inliers[0], inliers[-1]
