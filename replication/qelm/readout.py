"""The trained part of the model: ridge regression on standardised features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RIDGES = tuple(10.0**power for power in range(-10, 5))
"""Default candidates of `fit_readout`."""
_ZERO_TOLERANCE = 1e-12
"""Standard deviations below this, and singular values below this fraction of the largest, count as zero."""


@dataclass(frozen=True, eq=False)
class Readout:
    """y = (features - centre) · weights + intercept. With several outputs, each has a column of `weights`."""

    centre: Floats
    weights: Floats
    intercept: float | Floats
    ridge: float
    rank: int
    """Rank of the training features together with the constant."""
    leave_one_out_error: float
    """Mean squared leave-one-out residual, with the standardisation held fixed."""
    leverage: float
    """Mean diagonal of the hat matrix: the degrees of freedom per row."""
    evidence_error: float
    """exp(-2 ln(marginal likelihood) / rows) up to a constant factor, at the most likely noise variance."""

    def __call__(self, features: Floats) -> Floats:
        return (features - self.centre) @ self.weights + self.intercept


def fit_readout(features: Floats, targets: Floats, ridges: Sequence[float] = RIDGES) -> Readout:
    """Return the readout of `fit_ridge_path` with the least leave-one-out error."""
    return min(fit_ridge_path(features, targets, ridges), key=lambda readout: readout.leave_one_out_error)


def fit_ridge_path(
    features: Floats, targets: Floats, ridges: Sequence[float], sample_weight: Floats | None = None
) -> list[Readout]:
    """Minimise Σ sample_weight (Z w + b - y)² + ridge |w|² for each of `ridges`.

    Z is `features` with mean 0 and variance 1 in each column. One singular value decomposition serves every ridge,
    and avoids the squared condition number of the normal equations.

    Parameters
    ----------
    features : ndarray of shape (rows, features)
    targets : ndarray of shape (rows,) or (rows, outputs)
    ridges : sequence of float
    sample_weight : ndarray of shape (rows,), optional
        Positive weights. Leave-one-out removes a row with all its weight.
    """
    row_count = len(targets)
    row_weights = np.ones(row_count) if sample_weight is None else sample_weight
    root_weights, total_weight = np.sqrt(row_weights), row_weights.sum()
    centre = np.average(features, axis=0, weights=sample_weight)
    deviation = np.sqrt(np.average((features - centre) ** 2, axis=0, weights=sample_weight))
    scale = np.where(deviation > _ZERO_TOLERANCE, deviation, np.inf)
    left, singular, right = _compute_svd((features - centre) / scale * root_weights[:, None])
    rank = int(np.count_nonzero(singular > _ZERO_TOLERANCE * singular[0]))
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]

    intercept = np.average(targets, axis=0, weights=sample_weight)
    centred_targets = (targets - intercept).T * root_weights
    projections, squares = centred_targets @ left, left**2
    readouts = []
    for ridge in ridges:
        shrinkage = singular**2 / (singular**2 + ridge)
        residuals = centred_targets - (shrinkage * projections) @ left.T
        leverages = row_weights / total_weight + squares @ shrinkage
        error = np.mean((residuals / np.maximum(1 - leverages, _ZERO_TOLERANCE)) ** 2) * row_count / total_weight
        coefficients = shrinkage * projections / singular
        objective = (np.sum(residuals**2) + ridge * np.sum(coefficients**2)) * row_count / residuals.size
        log_determinant = np.log1p(singular**2 / max(ridge, _ZERO_TOLERANCE**2)).sum()
        evidence_error = objective / total_weight * np.exp(log_determinant / max(row_count - 1, 1))
        weights = (coefficients @ right / scale).T
        diagnostics = float(error), float(leverages.mean()), float(evidence_error)
        readouts.append(Readout(centre, weights, intercept, ridge, rank + 1, *diagnostics))
    return readouts


def _compute_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Use LAPACK's gesvd, because NumPy's gesdd can fail to converge on nearly collinear features."""
    from scipy.linalg import svd

    return svd(matrix, full_matrices=False, check_finite=False, lapack_driver="gesvd")


def compute_scores(targets: Floats, predictions: Floats) -> dict[str, float]:
    """Return `r2`, the explained fraction of the targets' variance, and `mse`, the mean squared error."""
    mse = float(np.mean((targets - predictions) ** 2))
    return {"r2": 1 - mse / float(targets.var()), "mse": mse}
