"""An Ising problem as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import dimod
import numpy as np

from replication.sampling.kernels.adjacency import Adjacency
from replication.sampling.kernels.dispatch import run_sweeps
from replication.sampling.kernels.weights import (
    WeightStatistics,
    check_finite,
    compute_weight_statistics,
    sum_by_endpoint,
)

type Terms = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""A quadratic model's linear coefficients, heads, tails and quadratic coefficients."""


@dataclass(frozen=True, eq=False)
class Ising:
    """The energy E(s) = Σ biases[i] s[i] + Σ couplings[k] s[heads[k]] s[tails[k]], for spins s of ±1.

    Attributes
    ----------
    biases : (spin,) float64
    heads, tails : (edge,) int64
    couplings : (edge,) float64
    """

    biases: np.ndarray
    heads: np.ndarray
    tails: np.ndarray
    couplings: np.ndarray

    @classmethod
    def from_bqm(cls, bqm: dimod.BQM, order: Sequence[Hashable] | None = None) -> Self:
        """Convert `bqm`, dropping its offset. Spin i is `order[i]`, by default the model's i-th variable."""
        return cls.from_terms(extract_terms(bqm, order), bqm.vartype)

    @classmethod
    def from_terms(cls, terms: Terms, vartype: Any) -> Self:
        """Convert the terms of a model whose variables are of the dimod `vartype`."""
        return cls.from_binary(*terms) if vartype is dimod.BINARY else cls(*terms)

    @classmethod
    def from_binary(cls, linear: np.ndarray, heads: np.ndarray, tails: np.ndarray, quadratic: np.ndarray) -> Self:
        """Convert an energy of 0/1 units x = (s + 1) / 2, dropping the constant."""
        return cls(linear / 2 + sum_by_endpoint(len(linear), heads, tails, quadratic) / 4, heads, tails, quadratic / 4)

    def to_bqm(self, labels: Sequence[Hashable]) -> dimod.BQM:
        """Return the problem as a spin-valued model in which spin i is `labels[i]`."""
        vectors: Any = self.biases, (self.heads, self.tails, self.couplings), 0.0, dimod.SPIN
        return dimod.BQM.from_numpy_vectors(*vectors, variable_order=labels)

    def with_weights(self, biases: np.ndarray, couplings: np.ndarray) -> Ising:
        """Return a problem with the same edges and the given weights."""
        return Ising(biases, self.heads, self.tails, couplings)

    def compute_field_bounds(self) -> np.ndarray:
        """Return the largest magnitude of each spin's local field over all states, of shape (spin,)."""
        magnitudes = sum_by_endpoint(len(self.biases), self.heads, self.tails, self.couplings, absolute=True)
        return np.abs(self.biases) + magnitudes

    def compute_max_field(self) -> float:
        """Return the largest of the field bounds, or raise `InputError` if it is not finite."""
        max_field = float(self.compute_field_bounds().max(initial=0.0))
        check_finite(max_field)
        return max_field

    def compute_statistics(self) -> WeightStatistics:
        """Summarise the weights for the choice of a kernel."""
        return compute_weight_statistics(self.biases, self.heads, self.tails, self.couplings)

    @property
    def adjacency(self) -> Adjacency:
        """The adjacency lists, built on each access."""
        return Adjacency.from_edges(len(self.biases), self.heads, self.tails)


def extract_terms(bqm: Any, order: Sequence[Hashable] | None) -> Terms:
    """Return a model's terms as float64 and int64 arrays, indexed by `order` or else by its own variable order."""
    linear, (heads, tails, quadratic), _ = bqm.to_numpy_vectors(order, sort_labels=False)
    return np.asarray(linear, float), heads.astype(np.int64), tails.astype(np.int64), np.asarray(quadratic, float)


def sample_heat_bath(
    problem: Ising, betas: np.ndarray, read_count: int, rng: np.random.Generator, start: np.ndarray | None = None
) -> np.ndarray:
    """Run one sequential heat-bath sweep at each inverse temperature.

    Parameters
    ----------
    betas : (sweep,) float
    start : (spin, read), optional
        Initial spins of ±1. By default they are uniformly random.

    Returns
    -------
    (spin, read) int8
    """
    return run_sweeps(problem, betas, read_count, rng, start)
