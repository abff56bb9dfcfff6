"""Maximisation of the likelihood by stochastic Newton steps, for machines that are too large to enumerate."""

from collections.abc import Callable
from math import ceil
from typing import Protocol

import numpy as np

from replication.boltzmann.marginal import compute_log_weights
from replication.fitting.chains import Chains, estimate_mode_log_weights, sample_mode_states
from replication.fitting.hidden import append_hidden_means, compute_joint_moments
from replication.fitting.newton import MIN_DAMPING, compute_newton_step
from replication.fitting.penalty import Penalty
from replication.fitting.target import Target

_HESSIAN_SAMPLE_ROWS, _HESSIAN_DATA_ROWS, _MODE_DATA_ROWS = 2048, 1024, 24
_RATE, _MOMENTUM = 0.4, 0.5
_RATE_FACTOR, _BATCH_GROWTH_STEPS = 2, 5
"""While averaging, a step has 1/5 as many samples as all earlier ones, and twice its share of them as its rate."""
_MAX_LOG_WEIGHT_DEVIATION, _MAX_LOG_WEIGHT_CHANGE = 0.7, 4.0
"""The trust region: limits on the change of the samples' log weights in one step."""
_SIGNIFICANCE = 6.0
"""Number of standard errors beyond which the largest entry of a gradient is not sampling noise."""
_MAX_STEPS, _MAX_STALLED_STEPS, _MAX_BATCHES_PER_STEP = 400, 24, 64
_DAMPING_PER_OBSERVATION, _MAX_DAMPING = 1e-6, 1.0
_MIN_EFFICIENCY = 0.2
_HIDDEN_STEPS = 100
_MAX_SHORTENINGS, _MAX_DISTANT_STATES, _NEW_DISTANT_STATES = 3, 32, 4
_NEGLIGIBLE_LOG_WEIGHT = 15.0
"""A mode is negligible if its log weight is this far below that of the chains' modes."""


class SampleSource(Protocol):
    """Supplies the model's side of the gradient."""

    distant_states: np.ndarray
    """States of modes that have no samples yet, whose curvature the Hessian must include."""
    autocorrelation: float
    """Between successive batches."""

    def sample_batch(self, parameters: np.ndarray, data_rows: np.ndarray | None = None) -> np.ndarray:
        """Return float32 zeros and ones, (row, visible). `data_rows` are passed once after each step."""

    def apply_step(self, parameters: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Prepare for the parameters `parameters + step`. Returns `step`, which may have been shortened."""


class ChainSource:
    """A `SampleSource` of persistent chains."""

    def __init__(self, chains: Chains, visible_count: int, rng: np.random.Generator) -> None:
        self.chains, self._visible_count, self._rng = chains, visible_count, rng
        self.distant_states = np.empty((0, len(chains.spins)))
        self.autocorrelation = 0.0
        self._mode_states: np.ndarray | None = None

    def sample_batch(self, parameters: np.ndarray, data_rows: np.ndarray | None = None) -> np.ndarray:
        proposed_states = None
        if data_rows is not None:
            if self._mode_states is None:
                self._mode_states = sample_mode_states(parameters, self._rng)
            proposed_states = np.vstack([data_rows[:_MODE_DATA_ROWS], self._mode_states])
        self.chains.advance_chains(parameters, proposed_states)
        self.autocorrelation = self.chains.autocorrelation
        return self.chains.get_rows(self._visible_count)

    def apply_step(self, parameters: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Shorten `step` if it would raise a mode without chains from negligible to dominant.

        With many rare units, a change that hardly shows in any sample can add hundreds to the log weight of the state
        in which most units are 1.
        """
        typical_states = self.chains.spins[:, ::32].T > 0
        for _ in range(_MAX_SHORTENINGS):
            proposed = parameters + step
            states = self._mode_states = sample_mode_states(proposed, self._rng)
            increases = compute_log_weights(step, states) - compute_log_weights(step, typical_states).mean()
            baseline = np.median(estimate_mode_log_weights(proposed, typical_states))
            log_weights = estimate_mode_log_weights(proposed, states) - baseline
            excesses = np.minimum(increases - 2 * _MAX_LOG_WEIGHT_CHANGE, log_weights + _NEGLIGIBLE_LOG_WEIGHT)
            is_excessive = excesses > 0
            if not is_excessive.any():
                break
            new_states = states[is_excessive][:_NEW_DISTANT_STATES]
            self.distant_states = np.vstack([new_states, self.distant_states])[:_MAX_DISTANT_STATES]
            step = step * min(0.7, (1 - excesses[is_excessive] / increases[is_excessive]).min())
        rows = self.chains.get_rows(self._visible_count)
        self.chains.resample(_compute_log_weight_changes(parameters, step, rows))
        return step


def has_dominant_distant_mode(parameters: np.ndarray, data_rows: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the machine has a mode beside which the modes of all `data_rows` are negligible."""
    log_weight = estimate_mode_log_weights(parameters, sample_mode_states(parameters, rng)).max()
    return bool(log_weight > estimate_mode_log_weights(parameters, data_rows).max() + _NEGLIGIBLE_LOG_WEIGHT)


class Trainer:
    """Corrects the `parameters` in the mask `is_free` until their moments match `target`, whose units must vary.

    A noisy step must not spoil initial parameters that many observations have determined precisely. So the damping
    starts in proportion to the number of observations, which confines steps to directions of high variance, such as
    the relative weight of two modes. It is reduced only while significant errors persist.
    """

    def __init__(
        self,
        target: Target,
        parameters: np.ndarray,
        is_free: np.ndarray,
        penalty: Penalty,
        source: SampleSource,
        tolerance: float,
        rng: np.random.Generator,
    ) -> None:
        self.parameters, self.penalty, self.source = parameters, penalty, source
        self._target, self._tolerance, self._rng = target, tolerance, rng
        self._visible_count = len(target.units)
        self._is_free = is_free
        self._velocity = np.zeros_like(parameters)
        self.damping = MIN_DAMPING
        has_weights = np.triu(parameters, 1).any()
        if has_weights and target.has_observations and len(parameters) == self._visible_count:
            self.damping = np.clip(_DAMPING_PER_OBSERVATION * target.observation_count, MIN_DAMPING, _MAX_DAMPING)

    def train(self, sample_count: float, progress: Callable[[float], None]) -> float:
        """Step until the parameters average over `sample_count` samples. Returns the last gradient's largest entry.

        While one batch shows a significant gradient, steps use momentum. After that the batches grow, the rate falls,
        and the iterates are averaged (Polyak and Juditsky, 1992).
        """
        averaged_count, batch_count, average = 0, 1, self.parameters
        best_score, stalled_steps = np.inf, 0
        for _ in range(_MAX_STEPS):
            gradient, moments, rows, row_count = self._estimate_gradient(batch_count)
            error = float(np.abs(gradient).max())
            score = float((np.abs(gradient) / np.sqrt(moments * (1 - moments) + self._tolerance)).max())
            stalled_steps = 0 if score < 0.95 * best_score else stalled_steps + 1
            # While the damping can still fall, even a small significant error restarts the average.
            resolving_count = row_count if self.damping > MIN_DAMPING else row_count / batch_count
            is_significant = score > _SIGNIFICANCE / np.sqrt(resolving_count) and error > self._tolerance / 3
            if is_significant and score > 0.7 * best_score:
                self.damping = max(self.damping / 2, MIN_DAMPING)
            best_score = min(score, best_score)

            if is_significant and stalled_steps < _MAX_STALLED_STEPS:
                averaged_count = 0
                self._take_step(gradient, rows, _RATE, _MOMENTUM)
                average = self.parameters
                continue
            averaged_count += row_count
            self._take_step(gradient, rows, min(_RATE, _RATE_FACTOR * row_count / averaged_count), 0)
            average = average + min(2 * row_count / averaged_count, 1) * (self.parameters - average)
            effective_count = averaged_count * max(1 - self.source.autocorrelation, _MIN_EFFICIENCY)
            progress(min(effective_count / sample_count, 1))
            if effective_count >= sample_count:
                break
            rows_per_batch = row_count / batch_count
            batch_count = min(ceil(averaged_count / _BATCH_GROWTH_STEPS / rows_per_batch), _MAX_BATCHES_PER_STEP)
        self.parameters = self.parameters + self.source.apply_step(self.parameters, average - self.parameters)
        return error

    def train_hidden_units(self, progress: Callable[[float], None]) -> None:
        """Take a fixed number of steps, since the gradient is small long before the likelihood stops rising."""
        for step in range(_HIDDEN_STEPS):
            progress(step / _HIDDEN_STEPS)
            gradient, _, rows, _ = self._estimate_gradient(1)
            self._take_step(gradient, rows, _RATE, _MOMENTUM)

    def _estimate_gradient(self, batch_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """The gradient, the target's moments, rows of all units for the Hessian, and the gradient's sample count."""
        parameters, samples = self.parameters.astype(np.float32), self._target.samples
        data_rows, moments = np.empty((0, len(parameters))), self._target.moments
        if samples is not None:
            data_rows = append_hidden_means(self.parameters, samples.draw(_HESSIAN_DATA_ROWS, self._rng))
            if len(parameters) > self._visible_count:
                moments = compute_joint_moments(self.parameters, samples)

        totals, row_count = np.zeros_like(moments), 0
        for batch in range(batch_count):
            rows = self.source.sample_batch(self.parameters, None if batch else data_rows)
            rows = append_hidden_means(parameters, rows)
            if not batch:  # noise that the Hessian shared with the gradient would be a bias
                hessian_rows, rows = rows[:_HESSIAN_SAMPLE_ROWS], rows[_HESSIAN_SAMPLE_ROWS:]
            products = rows.T @ rows
            np.fill_diagonal(products, rows.sum(axis=0))
            totals += products
            row_count += len(rows)
        gradient = (moments - totals / row_count - self.penalty.compute_gradient(self.parameters)) * self._is_free
        return gradient, moments, np.vstack([hessian_rows, data_rows], dtype=np.float32), row_count

    def _take_step(self, gradient: np.ndarray, rows: np.ndarray, rate: float, momentum: float) -> None:
        damping = self.penalty.compute_curvature_bound(self.parameters) + self.damping
        hessian_rows = np.vstack([rows, self.source.distant_states], dtype=np.float32)
        step = momentum * self._velocity + rate * compute_newton_step(gradient, hessian_rows, damping, self._is_free)
        changes = _compute_log_weight_changes(self.parameters, step, rows[:, : self._visible_count])
        largest_change = np.abs(changes - changes.mean()).max()
        excess = max(1.0, changes.std() / _MAX_LOG_WEIGHT_DEVIATION, largest_change / _MAX_LOG_WEIGHT_CHANGE)
        self._velocity = self.source.apply_step(self.parameters, step / excess)
        self.parameters = self.parameters + self._velocity


def _compute_log_weight_changes(parameters: np.ndarray, step: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if rows.shape[1] == len(parameters):  # without hidden units, a log weight is linear in the parameters
        return compute_log_weights(step.astype(np.float32), rows)
    before, after = parameters.astype(np.float32), (parameters + step).astype(np.float32)
    return compute_log_weights(after, rows) - compute_log_weights(before, rows)
