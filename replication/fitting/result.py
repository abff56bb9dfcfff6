"""The result of a fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from replication.boltzmann.model import BoltzmannMachine, convert_to_ising
from replication.boltzmann.moments import flatten, get_pair_indices
from replication.boltzmann.samples import WeightedSamples
from replication.fitting.chains import sample_spins
from replication.fitting.held_out import HeldOut
from replication.fitting.options import Method
from replication.fitting.target import Target
from replication.fitting.uncertainty import estimate_standard_errors
from replication.fitting.verification import Measurement
from replication.sampling.ising import sample_heat_bath

_UNVERIFIED_CHAINS, _UNVERIFIED_SWEEPS = 4096, 32


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fitted machine, with measurements of how well it matches its target.

    Attributes
    ----------
    target : Target
    machine : BoltzmannMachine
    method : {"likelihood", "pseudolikelihood"}
    converged : bool
        For the likelihood: every moment is within `tolerance` in equilibrium, and the sampler reproduces it.
        With `l1_penalty`, this covers only the means and the selected edges.
        For the pseudo-likelihood: the optimiser reached the maximum, which implies nothing about the moments.
    tolerance : float
    held_out : HeldOut or None
        The score of a second machine, fitted in the same way to four fifths of the observations.
    l1_penalty : float or None
        The value that was given or selected.
    effective_beta : float or None
        The estimated inverse temperature of `sampler`. `machine` is in that sampler's units, so its parameters times
        this value approximate those at β = 1.
    is_shrunk : bool
        Whether the weights stop short of the likelihood's maximum, because that machine could not be sampled.
    verification : Measurement or None
        The measured moments. None for a pseudo-likelihood fit of more than 20 units, which does not need them.
    """

    target: Target
    machine: BoltzmannMachine
    method: Method
    converged: bool
    tolerance: float
    verification: Measurement | None
    held_out: HeldOut | None = None
    l1_penalty: float | None = None
    effective_beta: float | None = None
    is_shrunk: bool = False

    @cached_property
    def measurement(self) -> Measurement:
        """`verification`, or else a measurement from short chains that start at the observations."""
        if self.verification is not None:
            return self.verification
        assert self.target.samples is not None
        rng = np.random.default_rng(0)
        starts = sample_spins(self.target.samples.draw(_UNVERIFIED_CHAINS, rng), rng)
        spins = sample_heat_bath(self.machine.to_ising(), np.ones(_UNVERIFIED_SWEEPS), _UNVERIFIED_CHAINS, rng, starts)
        return Measurement.from_samples(spins.T > 0)

    @property
    def moments(self) -> np.ndarray:
        """The moments of the machine's visible units, of shape (visible, visible)."""
        return self.measurement.moments

    @property
    def samples(self) -> WeightedSamples:
        """The machine's visible states: all of them with their probabilities, or else samples."""
        return self.measurement.samples

    @property
    def sweeps(self) -> int | None:
        """A `num_sweeps` at which `GibbsSampler` is in equilibrium. None, its default, leaves that to the sampler."""
        return None if self.verification is None else self.verification.sweeps

    @property
    def error(self) -> float:
        """The largest absolute difference between a moment and its target."""
        return float(np.abs(self.moments - self.target.moments).max())

    @property
    def verdict(self) -> str:
        """One line on convergence and the moments."""
        source = "exact moments"
        if self.measurement.read_count is not None:
            source = f"{self._sample_kind}, standard error up to {self.measurement.stderr.max():.4f}"
        outcome = "Converged" if self.converged else "Not converged"
        if self.method == "pseudolikelihood":
            return (
                f"{outcome}: pseudo-likelihood, which does not match moments; largest error {self.error:.4f} ({source})"
            )
        if self.l1_penalty is not None:
            is_constrained = (self.machine.weights != 0) | np.eye(len(self.moments), dtype=bool)
            error = np.abs(self.moments - self.target.moments)[is_constrained].max()
            return (
                f"{outcome}: largest error of the means and edges {error:.4f}, tolerance {self.tolerance:g}; other "
                f"pairs are not matched, and the largest error of all is {self.error:.4f} ({source})"
            )
        return f"{outcome}: largest error {self.error:.4f}, tolerance {self.tolerance:g} ({source})"

    @cached_property
    def couplings(self) -> pd.DataFrame:
        """The table in `couplings.csv`: `i, j, weight, weight_stderr, coupling, coupling_stderr`.

        `weight` is the 0/1 parameter, and `coupling` the ±1 one, positive for agreement. Rows with `i` equal to `j`
        hold biases and fields. A standard error is NaN where `stderr_omission_reason` says so, and for constant units.
        """
        parameters = self.machine.parameters
        weight_stderr, field_stderr = np.full_like(parameters, np.nan), np.full(len(parameters), np.nan)
        is_varying = self.target.is_varying
        if self.stderr_omission_reason is None and is_varying.any():
            block = np.ix_(is_varying, is_varying)
            stderr = estimate_standard_errors(parameters[block], self.target.select_units(is_varying))
            weight_stderr[block], field_stderr[is_varying] = stderr.parameters, stderr.fields
        couplings, coupling_stderr = parameters / 4, weight_stderr / 4
        np.fill_diagonal(couplings, -convert_to_ising(parameters).biases)
        np.fill_diagonal(coupling_stderr, field_stderr)
        return tabulate_pairs(
            self.machine.units,
            weight=parameters,
            weight_stderr=weight_stderr,
            coupling=couplings,
            coupling_stderr=coupling_stderr,
        )

    @property
    def stderr_omission_reason(self) -> str | None:
        """Why `couplings` has no standard errors, or None if it has them."""
        if self.target.observations is None or not self.target.observations.has_integer_counts:
            return "the number of observations is unknown"
        if self.machine.hidden:
            return "parameters are not identifiable with hidden units"
        if self.is_shrunk:
            return "they are shrunk so that the machine can be sampled; `method=pseudolikelihood` does not shrink them"
        if self.l1_penalty is not None:
            return "they would ignore the selection of the edges"
        if self.effective_beta is not None:
            return "the parameters compensate for the sampler"
        return None

    @property
    def _sample_kind(self) -> str:
        if self.verification is None:
            return "short chains from the data, equilibrium not verified"
        if self.effective_beta is not None:
            return "the sampler's reads"
        return "training samples" if self.verification.failure_reason else "equilibrium samples"


def tabulate_pairs(units: tuple[str, ...], **matrices: np.ndarray) -> pd.DataFrame:
    """A row for each pair i ≤ j of `units`, and a column for each of the symmetric `matrices`."""
    names = pd.Index(units)
    heads, tails = get_pair_indices(len(names), diagonal=True)
    columns = {name: flatten(matrix) for name, matrix in matrices.items()}
    return pd.DataFrame({"i": names[heads], "j": names[tails]} | columns)
