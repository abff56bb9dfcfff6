"""Preconditioned L-BFGS for a smooth convex loss plus an optional L1 term (OWL-QN; Andrew and Gao, 2007).

Only gradients are evaluated. In single precision they stay accurate near the optimum, where differences of the loss
do not. SciPy's L-BFGS-B needs the loss, and takes neither a preconditioner nor an L1 term.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

type ArrayFunction = Callable[[np.ndarray], np.ndarray]

_HISTORY_LENGTH = 10
_MAX_ITERATIONS, _MAX_BACKTRACKS = 1000, 20
_MAX_STEP = 2.0
"""Maximum change of one variable in one iteration."""


def minimize_convex(
    compute_gradient: ArrayFunction,
    initial: np.ndarray,
    precondition: ArrayFunction,
    tolerance: float,
    l1_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, bool]:
    """Return the minimiser, and whether two successive predicted decreases of the loss were below `tolerance`.

    `precondition` approximates the product with the inverse Hessian. `l1_weights` has the shape of `initial`.
    """
    point, gradient = initial, compute_gradient(initial)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_HISTORY_LENGTH)
    previous_decrease = 0.0
    for _ in range(_MAX_ITERATIONS):
        if l1_weights is None:
            subgradient = gradient
            direction = -_apply_inverse_hessian(gradient, history, precondition)
        else:
            thresholded = gradient - gradient.clip(-l1_weights, l1_weights)
            subgradient = np.where(point == 0, thresholded, gradient + l1_weights * np.sign(point))
            orthant = np.where(point == 0, -np.sign(subgradient), np.sign(point))
            direction = -_apply_inverse_hessian(subgradient, history, precondition) * (orthant != 0)
        decrease = -float(np.vdot(subgradient, direction)) / 2
        if decrease <= 0 or max(decrease, previous_decrease) < tolerance:
            return point, True
        previous_decrease = decrease

        step_length = min(1.0, _MAX_STEP / float(np.abs(direction).max()))
        for _ in range(_MAX_BACKTRACKS):
            candidate = point + step_length * direction
            if l1_weights is not None:
                candidate[(candidate * orthant < 0) & (l1_weights > 0)] = 0
            step = candidate - point
            gradient_change = compute_gradient(candidate) - gradient
            curvature, slope = float(np.vdot(step, gradient_change)), float(np.vdot(step, subgradient))
            if slope + curvature / 1.8 < 0:  # Armijo's condition, with the loss integrated by the trapezoidal rule
                break
            step_length *= max(0.1, -slope / curvature) if curvature > 0 else 0.1
        else:
            return point, decrease < tolerance
        point, gradient = candidate, gradient + gradient_change
        if l1_weights is not None:
            gradient_change *= orthant != 0
        if curvature > 0:
            history.append((step, gradient_change, curvature))
    return point, False


def _apply_inverse_hessian(
    gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]], precondition: ArrayFunction
) -> np.ndarray:
    """The two-loop recursion of L-BFGS. `history` holds `(step, gradient_change, their inner product)`."""
    vector, coefficients = gradient.copy(), []
    for step, gradient_change, curvature in reversed(history):
        coefficients.append(float(np.vdot(step, vector)) / curvature)
        vector -= coefficients[-1] * gradient_change
    vector = precondition(vector)
    if history:
        _, gradient_change, curvature = history[-1]
        vector *= curvature / float(np.vdot(gradient_change, precondition(gradient_change)))
    for (step, gradient_change, curvature), coefficient in zip(history, reversed(coefficients), strict=True):
        vector += (coefficient - float(np.vdot(gradient_change, vector)) / curvature) * step
    return vector
