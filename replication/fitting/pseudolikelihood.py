"""Maximum pseudo-likelihood (Besag, 1975): a logistic regression of every unit on the others, with shared weights.

The loss is half the sum of the regressions' mean log losses, since two regressions share each weight. The optimiser's
variables are one symmetric matrix: the weights, and on the diagonal each unit's log-odds at the mean observation.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import logit

from replication.boltzmann.model import uncenter_parameters
from replication.boltzmann.moments import compute_covariance
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.optimizer import ArrayFunction, minimize_convex
from replication.fitting.penalty import Penalty

_BLOCK_CELLS, _MIN_BLOCK_ROWS = 2**15, 512
_MAX_MARGIN = 40.0
"""Bound on a conditional log-odds, which keeps the residuals out of the slow subnormal range."""
_MIN_RIDGE = 0.01
"""The preconditioner's ridge, as a fraction of the variance. A copied unit has no residual variance without it."""
_MAX_MEAN_FIELD_WEIGHT = 4.0
"""Bound on the initial weights. It is a coupling of 1, beyond which the mean-field estimate is far too large."""
_MAX_PRECISION_COUNT = 1e8
"""Single precision does not resolve the standard errors of more observations."""


class Pseudolikelihood:
    """The pseudo-likelihood of `samples`, in which every unit must vary.

    `response_mask`, shaped (sample, unit), limits each unit's regression to the rows in which it is true.
    """

    def __init__(
        self, samples: WeightedSamples, observation_count: float, response_mask: np.ndarray | None = None
    ) -> None:
        self._spins = 2 * samples.states.astype(np.int8) - 1
        self._row_weights = samples.weights.astype(np.float32)
        self._response_mask = response_mask
        self._means, self._covariance = np.diag(samples.moments), compute_covariance(samples.moments)
        self._observation_count = min(observation_count, _MAX_PRECISION_COUNT)

    def maximize(
        self,
        penalty: Penalty,
        initial: np.ndarray | None = None,
        *,
        precision: float = 0.02,
        l1_weights: np.ndarray | None = None,
        support: np.ndarray | None = None,
    ) -> tuple[np.ndarray, bool]:
        """Return the 0/1 parameters that minimise the penalised loss, and whether the optimiser converged.

        `precision` is the optimisation error allowed in a typical parameter, in standard errors. `l1_weights`
        multiplies each |W| in the loss. Weights outside the Boolean mask `support` stay 0. Both are (unit, unit).
        """
        is_sparse = support is not None or l1_weights is not None
        variables = self._guess_variables(is_sparse) if initial is None else self._center_parameters(initial)
        parameter_count = len(variables) ** 2 if support is None else int(support.sum())
        if l1_weights is not None:
            parameter_count = int(np.count_nonzero(variables))

        def compute_gradient(variables: np.ndarray) -> np.ndarray:
            gradient = self._compute_gradient(variables)
            gradient += penalty.compute_gradient(variables)
            return gradient if support is None else gradient * support

        variables, converged = minimize_convex(
            compute_gradient,
            variables if support is None else variables * support,
            self._scale_by_diagonal if is_sparse else self._solve_lyapunov,
            precision**2 * parameter_count / (2 * self._observation_count),
            l1_weights,
        )
        return uncenter_parameters(self._means, np.diag(variables), variables.astype(float)), converged

    def compute_loss(self, parameters: np.ndarray) -> float:
        """The loss at 0/1 `parameters`, without any penalty."""
        blocks = self._iter_margins(self._center_parameters(parameters))
        losses = (
            np.log1p(np.exp(-margins)).sum(axis=1, dtype=float) @ self._row_weights[rows] for rows, _, margins in blocks
        )
        return float(sum(losses)) / 2

    def _guess_variables(self, is_sparse: bool) -> np.ndarray:
        """The mean-field weights, if they are weak enough for that approximation, or else independent units."""
        variables = -self._precision_matrix.astype(np.float32)
        np.fill_diagonal(variables, 0)
        if is_sparse or np.abs(variables).max() > _MAX_MEAN_FIELD_WEIGHT:
            variables.fill(0)
        np.fill_diagonal(variables, logit(self._means))
        return variables

    def _center_parameters(self, parameters: np.ndarray) -> np.ndarray:
        return uncenter_parameters(-self._means, np.diag(parameters), parameters).astype(np.float32)

    def _iter_margins(self, variables: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each block of rows: its slice, its spins, and the conditional log-odds of every observed value."""
        half_weights = (variables - np.diag(np.diag(variables))) / 2
        offsets = (np.diag(variables) - (2 * self._means - 1) @ half_weights).astype(np.float32)
        needs_clipping = (np.abs(offsets) + np.abs(half_weights).sum(axis=0)).max() > _MAX_MARGIN
        block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // len(variables))
        for start in range(0, len(self._spins), block_rows):
            rows = slice(start, start + block_rows)
            spins = self._spins[rows].astype(np.float32)
            margins = spins @ half_weights
            margins += offsets
            margins *= spins
            yield rows, spins, margins.clip(-_MAX_MARGIN, _MAX_MARGIN, out=margins) if needs_clipping else margins

    def _compute_gradient(self, variables: np.ndarray) -> np.ndarray:
        """The gradient under the inner product that counts each weight twice, as the symmetric matrix does."""
        products, totals = np.zeros(variables.shape, np.float32), np.zeros(len(variables))
        for rows, spins, residuals in self._iter_margins(variables):
            np.exp(residuals, out=residuals)
            residuals += 1
            np.divide(spins, residuals, out=residuals)
            if self._response_mask is not None:
                residuals *= self._response_mask[rows]
            totals += self._row_weights[rows] @ residuals
            residuals *= self._row_weights[rows, None]
            products += spins.T @ residuals
        products -= np.outer(2 * self._means - 1, totals)
        gradient = (products + products.T) / -4
        np.fill_diagonal(gradient, -totals)
        return gradient

    @cached_property
    def _regularized_covariance(self) -> np.ndarray:
        """The covariance, plus the curvature of a unit prior as it appears to each unit's regression."""
        variances = np.diag(self._covariance)
        ridge = np.maximum(1 / (self._observation_count * variances), _MIN_RIDGE * variances)
        return self._covariance + np.diag(ridge)

    @cached_property
    def _precision_matrix(self) -> np.ndarray:
        return np.linalg.inv(self._regularized_covariance)

    @cached_property
    def _conditional_variances(self) -> np.ndarray:
        """Each unit's residual variance under linear regression, which approximates its mean p(1 - p)."""
        return np.minimum(1 / np.diag(self._precision_matrix), np.diag(self._covariance)).astype(np.float32)

    @cached_property
    def _scale_by_diagonal(self) -> ArrayFunction:
        curvatures = np.outer(self._conditional_variances, np.diag(self._regularized_covariance))
        curvatures = ((curvatures + curvatures.T) / 2).astype(np.float32)
        np.fill_diagonal(curvatures, self._conditional_variances)
        return lambda gradient: gradient / curvatures

    @cached_property
    def _solve_lyapunov(self) -> ArrayFunction:
        """The inverse Hessian if p(1 - p) were constant over rows. The Hessian then maps W to (V W C + C W V) / 2."""
        variances = self._conditional_variances
        scales = 1 / np.sqrt(variances)
        scaled_covariance = self._regularized_covariance * np.outer(scales, scales)
        eigenvalues, eigenvectors = np.linalg.eigh(scaled_covariance)
        basis = (scales[:, None] * eigenvectors).astype(np.float32)
        curvatures = (np.add.outer(eigenvalues, eigenvalues) / 2).astype(np.float32)

        def solve(gradient: np.ndarray) -> np.ndarray:
            step = basis @ (basis.T @ (gradient - np.diag(np.diag(gradient))) @ basis / curvatures) @ basis.T
            step = (step + step.T) / 2
            np.fill_diagonal(step, np.diag(gradient) / variances)
            return step

        return solve
