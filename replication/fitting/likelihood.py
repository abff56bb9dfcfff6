"""The default estimator: maximum penalised likelihood, started from the pseudo-likelihood estimate."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import logit

from replication.boltzmann.marginal import enumerate_visible
from replication.boltzmann.model import compute_log_partition
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.chains import CHAIN_COUNT, DEFAULT_SWEEPS, Chains, sample_spins
from replication.fitting.exact import fit_hidden, fit_pairwise, is_enumerable
from replication.fitting.external import DimodSource
from replication.fitting.hidden import add_hidden_units, append_hidden_means, compute_joint_moments, make_free_mask
from replication.fitting.newton import MIN_DAMPING
from replication.fitting.options import FitOptions, ProgressCallback
from replication.fitting.penalty import MAX_PRIOR_SCALE, Penalty, compute_max_slope, compute_scarcity_slope
from replication.fitting.regressions import Estimate, maximize_pseudolikelihood
from replication.fitting.sampled import ChainSource, SampleSource, Trainer, has_dominant_distant_mode
from replication.fitting.target import Target
from replication.fitting.verification import (
    Measurement,
    describe_sampler_failure,
    measure_equilibrium,
    measure_moments,
    verify_exact_moments,
)
from replication.sampling.equilibrium import NotConverged
from replication.sampling.equilibrium.enumeration import enumerate_states

_EXACT_SLOPE_FRACTION = 0.3
"""The fraction of the penalty's maximum slope that an exact fit uses."""
_MAX_ATTEMPTS = 3
_BASELINE_ROWS = 1024
_TRAINING_SAMPLES = 20
"""Training averages over this many samples, divided by tolerance²."""
_ROUGH_SAMPLE_COUNT = 30_000
"""Enough for a likelihood, which is flat near its maximum."""
_MAX_TRAINING_ERROR = 0.05
"""Maximum excess of the training error over the tolerance at which the machine is verified."""


@dataclass(frozen=True, eq=False)
class LikelihoodEstimator:
    """Fits `target`, in which every unit must vary."""

    target: Target
    options: FitOptions
    rng: np.random.Generator
    progress: ProgressCallback

    @cached_property
    def initial(self) -> Estimate:
        """The pseudo-likelihood estimate; for moments alone, independent units."""
        if not self.target.has_observations:
            return Estimate(np.diag(logit(np.diag(self.target.moments))), converged=True)
        return maximize_pseudolikelihood(self.target, self.options.l1_penalty, self._make_penalty, self.progress)

    @cached_property
    def starts_from_independence(self) -> bool:
        """Whether `initial` is unusable, so that training starts from zero weights and leaves weak ones shrunk.

        The pseudo-likelihood sees only the neighbours of the data. For many rare units that fire together, its
        estimate gives nearly all probability to a state in which most units are 1. The likelihood's maximum then lies
        at a first-order transition, where no sampler mixes, and the tolerance is met well before it.
        """
        if self._is_exact or self.target.samples is None:
            return False
        data_rows = self.target.samples.draw(_BASELINE_ROWS, self.rng)
        return has_dominant_distant_mode(self.initial.parameters, data_rows, self.rng)

    @property
    def constrained_moments(self) -> np.ndarray:
        """The target's moments, with NaN for the pairs that an L1 penalty leaves without an edge."""
        return np.where(self.initial.support, self.target.moments, np.nan)

    def fit(self) -> tuple[np.ndarray, Measurement, float | None]:
        """Return the parameters, their measured moments, and the inverse temperature of `options.sampler`."""
        if self.options.sampler is not None:
            return self._fit_with_sampler()
        if self._is_exact:
            parameters = self._train_exactly()
            measurement = measure_exactly(parameters, len(self.target.units))
            return parameters, verify_exact_moments(parameters, measurement, self.rng), None
        return *self._fit_with_chains(), None

    def fit_roughly(self) -> tuple[np.ndarray, float, float]:
        """Return unverified parameters, their log Z, and its standard error."""
        if self._is_exact:
            parameters, hints = self._train_exactly(), None
        else:
            trainer = self._start_training()
            trainer.train(_ROUGH_SAMPLE_COUNT, partial(self.progress, "Fitting"))
            assert isinstance(trainer.source, ChainSource)
            parameters, hints = trainer.parameters, trainer.source.chains.spins
        return parameters, *compute_log_partition(parameters, len(self.target.units), self.rng, hints)

    @property
    def _is_exact(self) -> bool:
        uses_defaults = self.options.sweeps is None and self.options.sampler is None
        return uses_defaults and is_enumerable(len(self.target.units), self.options.hidden)

    @property
    def _sample_count(self) -> float:
        return _TRAINING_SAMPLES / self.options.tolerance**2

    @property
    def _sweeps(self) -> int:
        return self.options.sweeps or DEFAULT_SWEEPS

    def _train_exactly(self) -> np.ndarray:
        scale, progress = self.initial.prior_scale, partial(self.progress, "Fitting exactly")
        penalty = self._make_penalty(scale)
        parameters = fit_pairwise(self.target, penalty, self.initial.parameters, self.initial.support, progress)
        if not self.options.hidden:
            return parameters
        assert self.target.samples is not None
        extended = add_hidden_units(parameters, self.options.hidden, self.target.samples, self.rng)
        penalty = self._make_penalty(scale, extended)
        progress = partial(self.progress, "Fitting hidden units")
        return fit_hidden(parameters, self.target.samples, penalty, self.options.tolerance, self.rng, progress)

    def _fit_with_chains(self) -> tuple[np.ndarray, Measurement]:
        """Train and verify. After a failure, train again: from the verification's chains, or with a stronger prior."""
        trainer, tolerance, moments = self._start_training(), self.options.tolerance, self.constrained_moments
        is_shrunk = False
        if self.starts_from_independence:  # Otherwise training can cross the phase transition, and fail verification.
            trainer.penalty = self._strengthen_prior(trainer)
        for attempt in range(_MAX_ATTEMPTS):
            error = trainer.train(self._sample_count * 2**attempt, partial(self.progress, "Fitting"))
            if error > _MAX_TRAINING_ERROR + tolerance:
                return self._report_failure(trainer, f"training stopped with a moment error of {error:.3f}")
            progress = partial(self.progress, "Verifying in equilibrium")
            progress(0)
            try:
                measurement, chains = measure_equilibrium(
                    trainer.parameters, moments, tolerance, self._sweeps, self.rng, progress
                )
            except NotConverged as failure:
                if is_shrunk or attempt == _MAX_ATTEMPTS - 1:
                    return self._report_failure(trainer, describe_sampler_failure(failure))
                trainer.penalty, is_shrunk = self._strengthen_prior(trainer), True
            else:
                if measurement.matches(moments, tolerance):
                    break
                trainer.source = ChainSource(chains, len(moments), self.rng)
            trainer.damping = max(trainer.damping / 10, MIN_DAMPING)
        return trainer.parameters, measurement

    def _fit_with_sampler(self) -> tuple[np.ndarray, Measurement, float]:
        trainer, tolerance, moments = self._start_training(), self.options.tolerance, self.constrained_moments
        source = trainer.source
        assert isinstance(source, DimodSource)
        for _ in range(_MAX_ATTEMPTS):
            error = trainer.train(self._sample_count, partial(self.progress, "Fitting"))
            sample_batch = partial(source.sample_batch, trainer.parameters)
            measurement = measure_moments(sample_batch, moments, tolerance, partial(self.progress, "Verifying"))
            if measurement.matches(moments, tolerance) or error > _MAX_TRAINING_ERROR + tolerance:
                break
            trainer.damping = max(trainer.damping / 10, MIN_DAMPING)
        return trainer.parameters / source.beta, measurement, source.beta

    def _start_training(self) -> Trainer:
        """Return a trainer at the initial estimate, or after the main training of the hidden units if there are any."""
        target, tolerance = self.target, self.options.tolerance
        parameters, scale = self.initial.parameters, self.initial.prior_scale
        if self.starts_from_independence:
            parameters = np.diag(logit(np.diag(target.moments)))
        if self.options.sampler is None or not self.options.hidden:
            source, penalty = self._make_source(parameters), self._make_penalty(scale)
            trainer = Trainer(target, parameters, self.initial.support, penalty, source, tolerance, self.rng)
            if not self.options.hidden:
                return trainer
            trainer.train(_ROUGH_SAMPLE_COUNT, partial(self.progress, "Fitting"))
            parameters = trainer.parameters
        assert target.samples is not None
        parameters = add_hidden_units(parameters, self.options.hidden, target.samples, self.rng)
        is_free, penalty = make_free_mask(len(target.units), self.options.hidden), self._make_penalty(scale, parameters)
        trainer = Trainer(target, parameters, is_free, penalty, self._make_source(parameters), tolerance, self.rng)
        trainer.train_hidden_units(partial(self.progress, "Fitting hidden units"))
        return trainer

    def _make_source(self, parameters: np.ndarray) -> SampleSource:
        visible_count, samples = len(self.target.units), self.target.samples
        if self.options.sampler is not None:
            source = DimodSource(self.options.sampler, self.options.sampler_options, visible_count, self.rng)
            source.calibrate_beta(parameters)
            return source
        if samples is None:
            probabilities = np.tile(np.diag(self.target.moments), (CHAIN_COUNT, 1))
        else:
            probabilities = append_hidden_means(parameters, samples.draw(CHAIN_COUNT, self.rng))
        chains = Chains(
            sample_spins(probabilities, self.rng), self._compute_moments(parameters), self._sweeps, self.rng
        )
        return ChainSource(chains, visible_count, self.rng)

    def _compute_moments(self, parameters: np.ndarray | None) -> np.ndarray:
        """The target's moments, extended to the hidden units of `parameters` if there are any."""
        if parameters is None or self.target.samples is None or len(parameters) == len(self.target.units):
            return self.target.moments
        return compute_joint_moments(parameters, self.target.samples)

    def _make_penalty(self, scale: float, parameters: np.ndarray | None = None) -> Penalty:
        """The penalty of the visible units, or of all units of `parameters`.

        Hidden units need large weights, which are not identifiable. They get the widest prior, and the barrier.
        """
        moments, count = self._compute_moments(parameters), self.target.observation_count
        is_hidden = np.arange(len(moments)) >= len(self.target.units)
        has_hidden = np.logical_or.outer(is_hidden, is_hidden)
        slope_fraction = _EXACT_SLOPE_FRACTION if self._is_exact else 1
        max_slope = slope_fraction * compute_max_slope(moments, self.options.tolerance)
        scales = np.where(has_hidden, MAX_PRIOR_SCALE, scale)
        penalty = Penalty.from_moments(moments, count, max_slope, scales).add_barrier(has_hidden)
        if self._is_exact:
            return penalty
        return penalty.add_laplace_prior(compute_scarcity_slope(moments, count, self.options.tolerance))

    def _strengthen_prior(self, trainer: Trainer) -> Penalty:
        """A prior that moves each covariance by up to one standard error, for a machine that is easier to sample."""
        means = np.diag(self._compute_moments(trainer.parameters))
        deviations = np.sqrt(means * (1 - means))
        stderr = np.outer(deviations, deviations) / np.sqrt(self.target.observation_count)
        return trainer.penalty.add_laplace_prior(stderr if stderr.any() else trainer.penalty.max_slope)

    def _report_failure(self, trainer: Trainer, reason: str) -> tuple[np.ndarray, Measurement]:
        return trainer.parameters, Measurement.from_samples(trainer.source.sample_batch(trainer.parameters), reason)


def measure_exactly(parameters: np.ndarray, visible_count: int) -> Measurement:
    distribution = enumerate_visible(parameters, visible_count)
    samples = WeightedSamples(enumerate_states(visible_count).T, distribution.probabilities)
    return Measurement(samples, distribution.compute_moments().clip(0, 1), np.zeros((visible_count,) * 2))
