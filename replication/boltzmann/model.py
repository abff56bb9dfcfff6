"""The Boltzmann machine of equations 1 and 2."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dimod
import numpy as np
from numpy.typing import ArrayLike

from replication.boltzmann.archive import read_archive, write_archive
from replication.boltzmann.marginal import compute_log_weights, enumerate_visible
from replication.boltzmann.moments import get_pair_indices
from replication.runtime.errors import InputError
from replication.sampling.equilibrium.enumeration import MAX_ENUMERATED_UNITS, enumerate_states
from replication.sampling.ising import Ising

if TYPE_CHECKING:
    import pandas as pd

FORMAT, VERSION = "boltzmann-machine", 2
"""Version 1 has no header key `hidden`."""


@dataclass(frozen=True, eq=False)
class BoltzmannMachine:
    """p(s) ∝ exp(-E(s)) with E(s) = -Σ_i b_i s_i - Σ_{i<j} W_ij s_i s_j, for s_i of 0 or 1.

    Attributes
    ----------
    units : tuple of str
        The names of the n units, visible ones first.
    parameters : ndarray of shape (n, n)
        Symmetric, with the biases b on the diagonal and the weights W off it.
    hidden : int
        The number of hidden units.

    Examples
    --------
    >>> machine = BoltzmannMachine(("a", "b"), np.zeros((2, 2)))
    >>> machine.exact_moments().tolist()
    [[0.5, 0.25], [0.25, 0.5]]
    """

    units: tuple[str, ...]
    parameters: np.ndarray
    hidden: int = 0

    @property
    def visible(self) -> tuple[str, ...]:
        """The names of the visible units."""
        return self.units[: len(self.units) - self.hidden]

    @property
    def biases(self) -> np.ndarray:
        """b, of shape (n,)."""
        return np.diag(self.parameters)

    @property
    def weights(self) -> np.ndarray:
        """W, of shape (n, n), with a zero diagonal."""
        return self.parameters - np.diag(self.biases)

    def to_ising(self) -> Ising:
        """Return the same distribution on spins (equation 5), in dimod's sign, which is opposite to the original's."""
        return convert_to_ising(self.parameters)

    def to_bqm(self) -> dimod.BQM:
        """Return a BINARY model whose energy is E, so that sampling it at β = 1 samples this machine."""
        heads, tails = get_pair_indices(len(self.units))
        vectors: Any = -self.biases, (heads, tails, -self.parameters[heads, tails]), 0.0, dimod.BINARY
        return dimod.BQM.from_numpy_vectors(*vectors, variable_order=self.units)

    def compute_exact_distribution(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every state, of shape (n, 2**n), and its probability, for n up to 20."""
        return enumerate_states(len(self.units)), enumerate_visible(self.parameters, len(self.units)).probabilities

    def exact_moments(self) -> np.ndarray:
        """Return ⟨s_i s_j⟩, of shape (n, n), for n up to 20."""
        return enumerate_visible(self.parameters, len(self.units)).compute_moments()

    def log_probability(self, rows: ArrayLike | pd.DataFrame) -> np.ndarray:
        """Return the natural logarithm of each row's probability, with the hidden units summed out.

        Up to 20 visible units it is exact. Above that, log Z is estimated once, by annealed importance sampling with
        a fixed seed, so all rows share one error.

        Parameters
        ----------
        rows : array_like of shape (row, visible) or DataFrame
            0 and 1. A DataFrame's columns are matched to `visible` by name, and other columns are ignored.

        Returns
        -------
        ndarray of shape (row,)

        Raises
        ------
        NotConverged
            If log Z cannot be estimated.

        Examples
        --------
        >>> np.exp(BoltzmannMachine(("a", "b"), np.zeros((2, 2))).log_probability([[0, 1]])).tolist()
        [0.25]
        """
        if self.weights[len(self.visible) :, len(self.visible) :].any():
            raise InputError("log_probability requires hidden units that are not coupled to each other")
        return compute_log_weights(self.parameters, self._validate_rows(rows)) - self._log_partition

    def sample(
        self, num_reads: int, given: Mapping[str, int] | None = None, *, seed: int | None = None
    ) -> pd.DataFrame:
        """Draw independent equilibrium samples of the visible units.

        Parameters
        ----------
        num_reads : int
        given : mapping of str to int, optional
            Units to clamp to 0 or 1. The others follow their conditional distribution.
        seed : int, optional

        Returns
        -------
        DataFrame of shape (num_reads, visible)
            0 and 1, with a column for each visible unit.

        Raises
        ------
        NotConverged
            If the sampler cannot verify equilibrium.

        Examples
        --------
        >>> machine = BoltzmannMachine(("a", "b"), np.array([[0.0, 50.0], [50.0, -25.0]]))
        >>> machine.sample(3, given={"a": 0}, seed=0)["b"].tolist()
        [0, 0, 0]
        """
        import pandas as pd

        from replication.sampling.equilibrium.sampler import sample_equilibrium

        if not isinstance(num_reads, Integral) or num_reads < 1:
            raise InputError(f"num_reads: expected a positive integer, got {num_reads!r}")
        clamped, is_free = np.zeros(len(self.units), np.int8), np.ones(len(self.units), bool)
        for name, value in (given or {}).items():
            if name not in self.units:
                raise InputError(f"given: the machine has no unit {name!r}")
            if value not in (0, 1):
                raise InputError(f"given[{name!r}]: expected 0 or 1, got {value!r}")
            clamped[self.units.index(name)], is_free[self.units.index(name)] = value, False
        states = np.tile(clamped, (num_reads, 1))
        if is_free.any():
            conditional = (self.parameters + np.diag(self.weights @ clamped))[np.ix_(is_free, is_free)]
            samples = sample_equilibrium(convert_to_ising(conditional), num_reads, np.random.default_rng(seed))
            states[:, is_free] = samples.spins.T > 0
        # With int8 columns, a user's matrix product of the samples would overflow.
        return pd.DataFrame(states[:, : len(self.visible)].astype(int), columns=list(self.visible))

    def save(self, path: str | Path) -> None:
        """Write the machine to an archive at `path`."""
        header = {"units": self.units, "hidden": self.hidden}
        write_archive(Path(path), FORMAT, VERSION, header, {"parameters": self.parameters})

    @classmethod
    def load(cls, path: str | Path) -> BoltzmannMachine:
        """Read a machine that any release saved."""
        with read_archive(Path(path), FORMAT, VERSION) as (header, arrays):
            units = tuple(header["units"])
            hidden = header["hidden"] if header["version"] > 1 else 0
            if hidden not in range(len(units) + 1):
                raise InputError(f"{path}: {hidden!r} hidden units among {len(units)} units")
            return cls(units, arrays["parameters"].reshape(len(units), len(units)), int(hidden))

    @cached_property
    def _log_partition(self) -> float:
        return compute_log_partition(self.parameters, len(self.visible), np.random.default_rng(0))[0]

    def _validate_rows(self, rows: Any) -> np.ndarray:
        if hasattr(rows, "columns"):
            labels = {str(label): label for label in rows.columns}
            if absent := [name for name in self.visible if name not in labels]:
                raise InputError(f"rows: no column named {absent[0]!r}")
            rows = rows[[labels[name] for name in self.visible]]
        try:
            values = np.atleast_2d(np.asarray(rows, float))
        except (TypeError, ValueError) as error:
            raise InputError(f"rows: expected 0 and 1 ({error})") from None
        if values.shape[1:] != (len(self.visible),):
            raise InputError(f"rows: expected shape (row, {len(self.visible)}), got {values.shape}")
        if (is_invalid := (values != 0) & (values != 1)).any():
            row, column = np.argwhere(is_invalid)[0]
            raise InputError(f"rows[{row}, {column}]: expected 0 or 1, got {values[row, column]:g}")
        return values


def convert_to_ising(parameters: np.ndarray) -> Ising:
    """The Ising problem whose Boltzmann distribution is that of the 0/1 `parameters`."""
    heads, tails = get_pair_indices(len(parameters))
    return Ising.from_binary(-np.diag(parameters), heads, tails, -parameters[heads, tails])


def compute_log_partition(
    parameters: np.ndarray, visible_count: int, rng: np.random.Generator, hints: np.ndarray | None = None
) -> tuple[float, float]:
    """log Z of the 0/1 `parameters`, and its standard error. `hints` are spins, (unit, state), near possible modes."""
    if visible_count <= MAX_ENUMERATED_UNITS:
        return enumerate_visible(parameters, visible_count).log_partition, 0.0
    from replication.sampling.equilibrium.sampler import estimate_log_partition

    problem = convert_to_ising(parameters)
    estimate, stderr = estimate_log_partition(problem, rng, hints)
    ising_energy_of_zeros = problem.couplings.sum() - problem.biases.sum()  # the machine gives that state energy 0
    return estimate + ising_energy_of_zeros, stderr


def uncenter_parameters(center: np.ndarray, linear: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """The 0/1 parameters of Σ linear_i z_i + Σ_{i<j} couplings_ij z_i z_j, where z = s - center."""
    parameters = (couplings + couplings.T) / 2
    np.fill_diagonal(parameters, 0)
    return parameters + np.diag(linear - parameters @ center)
