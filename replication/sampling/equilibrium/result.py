"""The outcomes of the equilibrium sampler: samples, or an exception."""

from dataclasses import dataclass

import numpy as np

from replication.runtime.errors import ConvergenceError

METHODS = ("enumeration", "elimination", "chains", "clusters", "tempering")
"""From the strongest guarantee to the weakest."""
MIN_CHECKED_READS = 1000
"""A call for fewer reads is checked as strictly as a call for this many."""


@dataclass(frozen=True, eq=False)
class EquilibriumSamples:
    """Independent samples.

    Attributes
    ----------
    spins : ndarray of shape (spins, reads)
        ±1 as int8.
    method : str
        One of `METHODS`. With several connected components, the last of these that any needed.
    sweeps : int
        The length of each chain or anneal.
    error : float
        The estimated total variation distance from equilibrium, conditional on the modes that were found.
    """

    spins: np.ndarray
    method: str
    sweeps: int = 0
    error: float = 0.0


class NotConverged(ConvergenceError):
    """Equilibrium was not reached, or not verified, within the work limit or the time limit."""

    def __str__(self) -> str:
        return (
            f"cannot reach equilibrium: {self.args[0]}. Lower beta or the weights, or set num_sweeps to run "
            "fixed-length chains, which need not be in equilibrium"
        )


def compute_tolerance(read_count: int) -> float:
    """Return the allowed total variation distance: a quarter of the standard error of a probability of 1/2."""
    return 0.125 / max(read_count, MIN_CHECKED_READS) ** 0.5
