"""Exact distributions of small models, by enumeration of all states.

State ``k`` has unit ``i`` equal to 1 (spin +1) if bit ``i`` of ``k`` is set. Every table here is indexed by ``k``.
"""

from dataclasses import dataclass

import numpy as np

from replication.runtime.errors import InputError
from replication.sampling.ising import Ising

MAX_ENUMERATED_UNITS = 20


@dataclass(frozen=True, eq=False)
class ExactDistribution:
    """A distribution over all states of n binary units.

    Attributes
    ----------
    probabilities : ndarray of shape (2**n,)
    log_partition : float
        Logarithm of the sum of the unnormalised weights.
    """

    probabilities: np.ndarray
    log_partition: float

    @classmethod
    def from_log_weights(cls, log_weights: np.ndarray) -> ExactDistribution:
        """Normalise `log_weights`, of shape (2**n,)."""
        maximum = log_weights.max()
        weights = np.exp(log_weights - maximum)
        total = weights.sum()
        return cls(weights / total, float(maximum + np.log(total)))

    @property
    def unit_count(self) -> int:
        return len(self.probabilities).bit_length() - 1

    def compute_product_means(self) -> np.ndarray:
        """Return, for each bit mask, the probability that all its units are 1: shape (2**n,), in O(n 2**n)."""
        means = self.probabilities.copy()
        for unit in range(self.unit_count):
            halves = means.reshape(-1, 2, 1 << unit)
            halves[:, 0] += halves[:, 1]
        return means

    def compute_moments(self) -> np.ndarray:
        """Return ⟨s_i s_j⟩ of the 0/1 units, of shape (n, n), with ⟨s_i⟩ on the diagonal."""
        masks = 1 << np.arange(self.unit_count)
        return self.compute_product_means()[masks[:, None] | masks]

    def sample_states(self, read_count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw independent states: 0/1 as uint8, of shape (n, read_count)."""
        cumulative = np.cumsum(self.probabilities)
        indices = np.searchsorted(cumulative, rng.random(read_count) * cumulative[-1], side="right")
        return _unpack_indices(indices, self.unit_count)


def enumerate_states(unit_count: int) -> np.ndarray:
    """Return all states: 0/1 as uint8, of shape (unit_count, 2**unit_count)."""
    _validate_unit_count(unit_count)
    return _unpack_indices(np.arange(1 << unit_count), unit_count)


def enumerate_log_weights(parameters: np.ndarray) -> np.ndarray:
    """Return Σ_i b_i s_i + Σ_{i<j} W_ij s_i s_j for all states of 0/1 units, in O(2**n).

    Parameters
    ----------
    parameters : ndarray of shape (n, n)
        Symmetric, with b on the diagonal and W off it.

    Returns
    -------
    ndarray of shape (2**n,)
    """
    return _enumerate_quadratic_form(np.diag(parameters), parameters, off_value=0)


def enumerate_energies(problem: Ising) -> np.ndarray:
    """Return the energy of all states of n spins, of shape (2**n,), in O(2**n)."""
    spin_count = len(problem.biases)
    _validate_unit_count(spin_count)
    couplings = np.zeros((spin_count, spin_count))
    np.add.at(couplings, (problem.heads, problem.tails), problem.couplings)
    return _enumerate_quadratic_form(problem.biases, couplings + couplings.T, off_value=-1)


def _enumerate_quadratic_form(linear: np.ndarray, quadratic: np.ndarray, off_value: int) -> np.ndarray:
    """Double the table once per unit. Units take the values `off_value` and 1."""
    _validate_unit_count(len(linear))
    values, fields = np.zeros(1), np.array(linear, float)[:, None]
    for unit in range(len(linear)):
        values = np.concatenate((values + off_value * fields[0], values + fields[0]))
        couplings = quadratic[unit + 1 :, unit, None]
        fields = np.hstack((fields[1:] + off_value * couplings, fields[1:] + couplings))
    return values


def _unpack_indices(indices: np.ndarray, unit_count: int) -> np.ndarray:
    indices = indices.astype(np.int32)
    states = np.empty((unit_count, len(indices)), np.uint8)
    for unit in range(unit_count):
        states[unit] = indices >> unit & 1
    return states


def _validate_unit_count(unit_count: int) -> None:
    if unit_count > MAX_ENUMERATED_UNITS:
        raise InputError(f"enumeration takes at most {MAX_ENUMERATED_UNITS} units, got {unit_count}")
