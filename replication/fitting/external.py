"""Training samples from any dimod sampler."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import dimod
import numpy as np
from scipy.optimize import minimize_scalar

from replication.boltzmann.model import convert_to_ising
from replication.fitting.chains import CHAIN_COUNT
from replication.runtime.errors import InputError
from replication.sampling.dimod_adapter import extract_spins

_CALIBRATION_ROUNDS, _BETA_TOLERANCE, _MAX_BETA_RATIO = 6, 0.05, 8.0
_INITIAL_MAX_COEFFICIENT = 0.5
"""Bound on the ±1 coefficients of the first submitted problem, which is within the ranges of an annealer."""


class DimodSource:
    """A `SampleSource` that submits `parameters / beta`, where `beta` is the sampler's inverse temperature."""

    def __init__(
        self, sampler: dimod.Sampler, options: Mapping[str, Any], visible_count: int, rng: np.random.Generator
    ) -> None:
        if isinstance(sampler, dimod.Structured):
            sampler, options = _embed_sampler(sampler, rng), {"chain_strength": 1.0, **options}
        self._sampler, self._options, self._visible_count, self._rng = sampler, options, visible_count, rng
        self.beta, self.autocorrelation = 1.0, 0.0
        self.distant_states = np.empty(0)

    def calibrate_beta(self, parameters: np.ndarray) -> None:
        """Estimate `beta` by maximum pseudo-likelihood from the sampler's reads, until the estimate is stable."""
        self.distant_states = np.empty((0, len(parameters)))
        problem, biases = convert_to_ising(parameters), np.diag(parameters)
        largest_coefficient = np.abs(np.append(problem.biases, problem.couplings)).max()
        self.beta = max(1.0, largest_coefficient / _INITIAL_MAX_COEFFICIENT)
        for _ in range(_CALIBRATION_ROUNDS):
            rows = self._sample_states(parameters)
            margins = (2 * rows - 1) * (rows @ (parameters - np.diag(biases)) + biases)
            if np.square(margins).sum() < 4 / _BETA_TOLERANCE**2:  # too weak a problem to show its temperature
                return
            ratio = minimize_scalar(
                partial(_compute_log_loss, margins), bounds=(1 / _MAX_BETA_RATIO, _MAX_BETA_RATIO)
            ).x
            self.beta *= ratio
            if abs(ratio - 1) < _BETA_TOLERANCE:
                break
        if abs(self.beta - 1) < _BETA_TOLERANCE:
            self.beta = 1.0

    def sample_batch(self, parameters: np.ndarray, data_rows: np.ndarray | None = None) -> np.ndarray:
        return self._sample_states(parameters)[:, : self._visible_count]

    def apply_step(self, parameters: np.ndarray, step: np.ndarray) -> np.ndarray:
        return step

    def _sample_states(self, parameters: np.ndarray) -> np.ndarray:
        labels = range(len(parameters))
        bqm, blocks, read_count = convert_to_ising(parameters / self.beta).to_bqm(labels), [], 0
        while read_count < CHAIN_COUNT:
            defaults = {"num_reads": CHAIN_COUNT, "seed": int(self._rng.integers(2**31)), "auto_scale": False}
            options = {name: value for name, value in defaults.items() if name in self._sampler.parameters}
            blocks.append(extract_spins(self._sampler.sample(bqm, **options | dict(self._options)), labels).T > 0)
            if not len(blocks[-1]):
                raise InputError(f"`sampler`: {type(self._sampler).__name__} returned no reads")
            read_count += len(blocks[-1])
        # A sample set may be sorted by energy, and the trainer treats slices of a batch as independent samples.
        return self._rng.permutation(np.vstack(blocks))[:CHAIN_COUNT].astype(np.float32)


def validate_sampler(sampler: object, options: Mapping[str, Any]) -> None:
    if not isinstance(sampler, dimod.Sampler):
        raise InputError(f"`sampler`: expected a dimod sampler, got {type(sampler).__name__}")
    if "seed" in options:
        raise InputError("`sampler_options`: a fixed seed would repeat the same reads; pass `seed` to fit instead")


def _embed_sampler(sampler: dimod.Sampler, rng: np.random.Generator) -> dimod.Sampler:
    from dwave.system import LazyFixedEmbeddingComposite
    from minorminer import find_embedding

    find_seeded_embedding = partial(find_embedding, random_seed=int(rng.integers(2**31)))
    return LazyFixedEmbeddingComposite(sampler, find_embedding=find_seeded_embedding)


def _compute_log_loss(margins: np.ndarray, beta: float) -> float:
    return float(np.logaddexp(0, -beta * margins).sum())
