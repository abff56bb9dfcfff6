"""A Newton step whose Hessian is known only through samples.

The Hessian is the covariance of all units and products of two units. With 200 units it has 20,100 rows, so it is
never formed: conjugate gradients need only its product with a vector, which is two passes over the samples.
Everything here is in terms of centred units z = s - mean, for which the problem is far better conditioned.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from replication.boltzmann.model import uncenter_parameters
from replication.boltzmann.moments import flatten, unflatten

MIN_DAMPING = 0.002
"""Bounds the step of a pair that hardly occurs in the samples."""
_CG_ITERATIONS = 12


def compute_newton_step(gradient: np.ndarray, rows: np.ndarray, damping: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """The change of the 0/1 parameters that would bring `gradient` to zero.

    `rows` are float32 samples, shaped (row, unit). `damping` is added to the Hessian's diagonal, and `is_free` masks
    the trainable parameters. They and `gradient` are shaped (unit, unit).
    """
    means = rows.mean(axis=0)
    centered = rows - means
    mask = flatten(is_free)
    variances, axes = np.linalg.eigh(centered.T @ centered / len(rows))
    # With more parameters than samples, some directions would have zero curvature only because no sample shows them.
    diagonal = flatten(damping) + np.median(variances) ** 2 * len(mask) / len(rows)
    preconditioner = _Preconditioner(centered, means, variances + damping.min(), axes, float(diagonal.mean()))

    def multiply_hessian(vector: np.ndarray) -> np.ndarray:
        return mask * (flatten(_multiply_covariance(centered, unflatten(vector))) + diagonal * vector)

    def precondition(vector: np.ndarray) -> np.ndarray:
        return mask * flatten(preconditioner.solve(unflatten(vector)))

    hessian, inverse = (
        LinearOperator((len(mask),) * 2, matvec, dtype=float) for matvec in (multiply_hessian, precondition)
    )
    right_side = mask * flatten(center_gradient(gradient, means))
    step = unflatten(cg(hessian, right_side, rtol=0.05, maxiter=_CG_ITERATIONS, M=inverse)[0])
    return uncenter_parameters(means, np.diag(step), step)


def center_gradient(gradient: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Convert a gradient in the 0/1 parameters to one in the arguments of `uncenter_parameters`."""
    linear = np.diag(gradient)
    centered = gradient - np.outer(center, linear) - np.outer(linear, center)
    np.fill_diagonal(centered, linear)
    return centered


def _multiply_covariance(centered: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The linear response of the samples' moments to a `change` in the parameters."""
    change = change.astype(np.float32)
    fields = centered @ np.triu(change, 1) + np.diag(change)
    log_weights = np.einsum("ri,ri->r", fields, centered)
    weights = (log_weights - log_weights.mean()) / len(centered)
    response = (centered.T * weights) @ centered
    np.fill_diagonal(response, weights @ centered)
    return response


class _Preconditioner:
    """The inverse Hessian, if the products of the samples' principal components were uncorrelated."""

    def __init__(
        self, centered: np.ndarray, means: np.ndarray, variances: np.ndarray, axes: np.ndarray, damping: float
    ) -> None:
        squares = np.square(centered @ axes)
        self._axes, self._component_variances = axes, variances
        self._product_variances = squares.T @ squares / len(centered) + damping
        self._skew = 1 - 2 * means  # for a unit of 0 or 1, z² is this times z, plus a constant

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        axes, linear = self._axes, np.diag(gradient)
        quadratic = gradient.copy()
        np.fill_diagonal(quadratic, self._skew * linear)
        step = axes @ (axes.T @ quadratic @ axes / self._product_variances) @ axes.T
        np.fill_diagonal(step, axes @ (linear @ axes / self._component_variances) + self._skew * np.diag(step) / 2)
        return step
