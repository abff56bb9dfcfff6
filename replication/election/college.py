"""Winner-take-all vote counting, and the statistics of vote distributions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from replication.election.units import get_electors

US_ELECTORS = 538
NO_UNIT = -1
"""The tipping point of a simulation that has none."""


@dataclass(frozen=True, eq=False)
class College:
    """A winner-take-all system. A side wins with more than half of `total`, or with half and the tiebreak.

    Attributes
    ----------
    electors : ndarray of shape (unit,)
        The votes of each simulated unit.
    total : int
        All votes, including those of units that are not simulated.
    granted : int
        The votes that are not simulated and belong to the first side. The second side has the remainder.
    tiebreak : {1, 0, None}
        The winner of a tie: 1 for the first side, 0 for the second, None for neither.
    """

    electors: np.ndarray
    total: int
    granted: int = 0
    tiebreak: int | None = None

    @classmethod
    def of_us(cls, year: int, units: Sequence[str], *, grant_omitted: bool = True) -> College:
        """Build the US electoral college of `year`. With `grant_omitted`, absent units go to the first side."""
        electors = get_electors(year, units)
        return cls(electors, US_ELECTORS, US_ELECTORS - int(electors.sum()) if grant_omitted else 0)

    def drop_granted_votes(self) -> College:
        """Return the college in which the first side gets none of the votes that are not simulated."""
        return replace(self, granted=0)

    @property
    def votes_to_win(self) -> int:
        """The minimum number of votes with which the first side wins."""
        return (self.total + 1) // 2 if self.tiebreak == 1 else self.total // 2 + 1

    @property
    def second_votes_to_win(self) -> int:
        """The minimum number of votes with which the second side wins."""
        return (self.total + 1) // 2 if self.tiebreak == 0 else self.total // 2 + 1

    @property
    def can_tie(self) -> bool:
        """Whether some set of units gives the first side exactly half of the votes."""
        reachable = 1 << self.granted  # Bit n is set if the first side can get n votes.
        for count in self.electors.tolist():
            reachable |= reachable << count
        return self.total % 2 == 0 and bool(reachable >> self.total // 2 & 1)

    def votes(self, bits: np.ndarray) -> np.ndarray:
        """Count the first side's votes: 0/1 winners of shape (..., unit) -> (...)."""
        return np.einsum("...u,u->...", bits, self.electors.astype(np.int32)) + self.granted

    def wins(self, bits: np.ndarray) -> np.ndarray:
        """Return whether the first side wins: 0/1 winners of shape (..., unit) -> (...)."""
        return self.votes(bits) >= self.votes_to_win

    def compute_vote_distribution(self, votes: np.ndarray) -> np.ndarray:
        """Histogram equally weighted vote counts: (..., simulation) -> probabilities of shape (..., total + 1)."""
        return np.apply_along_axis(np.bincount, -1, votes, minlength=self.total + 1) / votes.shape[-1]

    def compute_independent_distribution(self, probabilities: np.ndarray) -> np.ndarray:
        """Compute the exact vote distribution of independent units: (..., unit) -> (..., total + 1)."""
        distribution = np.eye(1, self.total + 1, self.granted)[0]
        for count, probability in zip(self.electors, np.moveaxis(probabilities, -1, 0)[..., None], strict=True):
            distribution = (1 - probability) * distribution + probability * np.roll(distribution, count, axis=-1)
        return distribution

    def compute_win_probability(self, distribution: np.ndarray) -> np.ndarray:
        """Compute the first side's win probability: (..., total + 1) -> (...). It is exactly 1 with no loss."""
        won, lost = (part.sum(axis=-1) for part in np.split(distribution, [self.votes_to_win], axis=-1)[::-1])
        return won / (won + lost)

    def compute_tie_probability(self, distribution: np.ndarray) -> np.ndarray:
        """Compute the probability of exactly half of the votes: (..., total + 1) -> (...)."""
        return distribution[..., self.total // 2] * (self.total % 2 == 0)

    def find_tipping_points(self, margins: np.ndarray) -> np.ndarray:
        """Find the unit that completes the winner's majority, counting from the winner's largest margin.

        Parameters
        ----------
        margins : ndarray of shape (simulation, unit)
            The first side's margins.

        Returns
        -------
        ndarray of shape (simulation,)
            Unit indices. `NO_UNIT` if neither side wins, or if the votes that are not simulated decide the election.
        """
        votes = self.votes(margins > 0)
        first_won, second_won = votes >= self.votes_to_win, self.total - votes >= self.second_votes_to_win
        # In the first side's order, the second side's tipping point is the first unit that it cannot afford to lose.
        threshold = np.where(second_won, self.total - self.second_votes_to_win + 1, self.votes_to_win) - self.granted
        order = _argsort_descending(margins)
        cumulative = np.cumsum(self.electors.astype(np.int32)[order], axis=1, dtype=np.int32)
        ranks = np.argmax(cumulative >= threshold[:, None].astype(np.int32), axis=1)
        has_tipping_point = (first_won | second_won) & (threshold > 0) & (threshold <= self.electors.sum())
        return np.where(has_tipping_point, order[np.arange(len(margins)), ranks], NO_UNIT).astype(np.int16)


def _argsort_descending(margins: np.ndarray) -> np.ndarray:
    """Argsort each row in descending order, breaking ties by index so that the result is platform-independent.

    Sorting integer keys whose low 16 bits hold the index is several times faster than a stable argsort.
    """
    keys = np.floor(margins * -(2.0**30)).astype(np.int64) << 16 | np.arange(margins.shape[1])
    keys.sort(axis=1)
    return keys & 0xFFFF


def compute_vote_quantiles(distribution: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Compute the quantiles at `levels` of a vote distribution of shape (total + 1,)."""
    return np.searchsorted(np.cumsum(distribution) / distribution.sum(), np.array(levels) - 1e-12)
