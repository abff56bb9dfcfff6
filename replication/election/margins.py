"""The margin model behind every forecast except the original's. docs/repair.md describes it.

A unit's margin is its centre plus an error, and the first side wins the unit if the margin is positive. The errors
are multivariate Student-t: correlated normals times one random scale factor. Margins are standardised by the error
scale, which all units share on a date, so neither the winners nor their order depend on it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replication.boltzmann.moments import compute_sample_moments
from replication.election.curves import DEGREES_OF_FREEDOM, compute_student_t_quantile
from replication.election.units import DISTRICTS

type AtLarge = Mapping[int, Sequence[int]]
"""The index of a state that is divided into districts -> the indices of those districts."""

_CERTAIN_CENTRE = 1000.0
"""The centre of a unit whose probability is exactly 1. It exceeds every error, but is finite so that units sort."""
_CHOLESKY_JITTER = 1e-9
"""Added to the diagonal, so that a singular correlation matrix has a Cholesky factor."""
_BLOCK_ELEMENTS = 2**20
_CENTRING_DRAW_COUNT, _MOMENT_DRAW_COUNT = 2**17, 2**15


def find_at_large_states(units: Sequence[str]) -> dict[int, list[int]]:
    """Find Maine and Nebraska in US `units`, where all their districts are present too."""
    at_large = {}
    for state in ("ME", "NE"):
        districts = [district for district in DISTRICTS if district.startswith(state)]
        if {state, *districts} <= set(units):
            at_large[units.index(state)] = [units.index(district) for district in districts]
    return at_large


@dataclass(frozen=True, eq=False)
class MarginModel:
    """The joint distribution of the units' standardised margins on each date.

    Attributes
    ----------
    centres : ndarray of shape (date, unit)
    probabilities : ndarray of shape (date, unit)
        The first side's. They equal the requested ones, unless a state's is inconsistent with its districts'.
    correlation : ndarray of shape (unit, unit)
    at_large : AtLarge
    degrees_of_freedom : float
    """

    centres: np.ndarray
    probabilities: np.ndarray
    correlation: np.ndarray
    at_large: AtLarge
    degrees_of_freedom: float

    @classmethod
    def from_probabilities(
        cls,
        probabilities: np.ndarray,
        correlation: np.ndarray,
        at_large: AtLarge | None = None,
        degrees_of_freedom: float = DEGREES_OF_FREEDOM,
    ) -> MarginModel:
        """Build the model whose marginals are `probabilities`, of shape (date, unit).

        An at-large state's error is the standardised mean of its districts', so its row of `correlation` is unused.
        Its margin is clipped to the range of theirs, so it always agrees with at least one of them.
        """
        at_large = at_large or {}
        probabilities = np.array(probabilities, float)
        correlation = _derive_at_large_correlations(correlation, at_large)
        for state, districts in at_large.items():
            _propagate_certainty(probabilities, state, districts)
        centres = compute_student_t_quantile(probabilities, degrees_of_freedom).clip(-_CERTAIN_CENTRE, _CERTAIN_CENTRE)
        for state, districts in at_large.items():
            group = [state, *districts]
            errors = _sample_errors(correlation[np.ix_(group, group)], degrees_of_freedom, _CENTRING_DRAW_COUNT)
            errors = np.ascontiguousarray(errors.T)
            for day in range(len(probabilities)):
                centres[day, state], probabilities[day, state] = _recentre_at_large_state(
                    centres[day, group], probabilities[day, state], errors
                )
        return cls(centres, probabilities, correlation, at_large, degrees_of_freedom)

    def compute_margins(self, day: int, errors: np.ndarray) -> np.ndarray:
        """Compute the margins on `day` from `errors`, both of shape (simulation, unit)."""
        margins = errors + self.centres[day].astype(errors.dtype)
        for state, districts in self.at_large.items():
            columns = [margins[:, district] for district in districts]
            margins[:, state] = margins[:, state].clip(np.minimum.reduce(columns), np.maximum.reduce(columns))
        return margins

    def find_certain_winners(self, day: int) -> dict[int, int]:
        """Map each unit whose result is certain on `day` to its winner: 1 for the first side."""
        centres = enumerate(self.centres[day].tolist())
        winners = {unit: int(centre > 0) for unit, centre in centres if abs(centre) == _CERTAIN_CENTRE}
        for state, districts in self.at_large.items():
            unclipped_winner = winners.pop(state, None)
            district_winners = {winners.get(district) for district in districts}
            for side in (0, 1):
                if district_winners == {side} or (unclipped_winner == side and side in district_winners):
                    winners[state] = side
        return winners

    def select_units(self, units: Sequence[int]) -> MarginModel:
        """Return the marginal model of `units`, which must include the districts of any at-large state among them."""
        at_large = {
            units.index(state): [units.index(district) for district in districts]
            for state, districts in self.at_large.items()
            if state in units
        }
        correlation = self.correlation[np.ix_(units, units)]
        return MarginModel(
            self.centres[:, units], self.probabilities[:, units], correlation, at_large, self.degrees_of_freedom
        )

    def compute_moments(self, days: slice = slice(None)) -> np.ndarray:
        """Compute ⟨s_i s_j⟩ of the winners, of shape (date, unit, unit). As sample moments, they are feasible."""
        winners = (self.compute_margins(day, self._stratified_errors) > 0 for day in range(len(self.centres))[days])
        return np.array([compute_sample_moments(bits.T) for bits in winners])

    @cached_property
    def _stratified_errors(self) -> np.ndarray:
        """A Latin hypercube sample: each unit takes every quantile once, so that its marginal is exact."""
        errors = _sample_errors(self.correlation, self.degrees_of_freedom, _MOMENT_DRAW_COUNT)
        levels = (np.arange(_MOMENT_DRAW_COUNT) + 0.5) / _MOMENT_DRAW_COUNT
        quantiles = compute_student_t_quantile(levels, self.degrees_of_freedom)
        np.put_along_axis(errors, np.argsort(errors, axis=0, kind="stable"), quantiles[:, None], axis=0)
        return errors


def split_row_blocks(row_count: int, column_count: int) -> list[slice]:
    """Split the rows into consecutive blocks that bound the size of temporary arrays."""
    step = max(_BLOCK_ELEMENTS // column_count, 1)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def sample_correlated_normals(correlation: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample an array of shape (count, unit). Rounding float64 to float32 hides differences between BLAS builds."""
    unit_count = len(correlation)
    factor = np.linalg.cholesky(correlation + _CHOLESKY_JITTER * np.eye(unit_count))
    normals = np.empty((count, unit_count), np.float32)
    for rows in split_row_blocks(count, unit_count):
        normals[rows] = rng.standard_normal(normals[rows].shape) @ factor.T
    return normals


def sample_student_t_scales(degrees_of_freedom: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample the factors, of shape (count, 1), that turn rows of normals into multivariate Student-t draws."""
    return np.sqrt(degrees_of_freedom / rng.chisquare(degrees_of_freedom, (count, 1))).astype(np.float32)


def _sample_errors(correlation: np.ndarray, degrees_of_freedom: float, count: int) -> np.ndarray:
    """Sample errors of shape (count, unit) from a fixed seed, for use as quadrature points."""
    rng = np.random.default_rng(0)
    return sample_correlated_normals(correlation, count, rng) * sample_student_t_scales(degrees_of_freedom, count, rng)


def _derive_at_large_correlations(correlation: np.ndarray, at_large: AtLarge) -> np.ndarray:
    mixing = np.eye(len(correlation))
    for state, districts in at_large.items():
        variance = correlation[np.ix_(districts, districts)].sum()
        mixing[state] = 0
        if variance > 1e-3:
            mixing[state, districts] = variance**-0.5
        else:  # The districts' errors sum to zero, so their mean cannot be standardised.
            mixing[state, districts[0]] = 1
    return mixing @ correlation @ mixing.T if at_large else correlation


def _propagate_certainty(probabilities: np.ndarray, state: int, districts: Sequence[int]) -> None:
    """In place, make the certain winner of `state` certain of its best district, unless that is certainly lost."""
    for row in probabilities:
        if row[state] in (0, 1):
            best = min(districts, key=lambda district: abs(row[district] - row[state]))
            if row[best] != 1 - row[state]:
                row[best] = row[state]


def _recentre_at_large_state(centres: np.ndarray, probability: float, errors: np.ndarray) -> tuple[float, float]:
    """Return an at-large state's centre and probability after its margin is clipped to its districts' range.

    `centres` and the rows of `errors` hold the state first, then its districts. The new centre wins the state in as
    many draws as the old one does without clipping. Only draws in which the districts disagree can change.
    """
    won = errors > -centres[:, None].astype(np.float32)
    won_all = won[1:].all(axis=0)
    is_split = won[1:].any(axis=0) & ~won_all
    required_wins = np.count_nonzero(won[0]) - np.count_nonzero(won_all)
    if required_wins == np.count_nonzero(won[0] & is_split):
        return centres[0], probability
    split_errors = errors[0, is_split]
    if required_wins <= 0:
        return -_CERTAIN_CENTRE, won_all.mean()
    if required_wins >= len(split_errors):
        return _CERTAIN_CENTRE, (won_all | is_split).mean()
    return -float(np.partition(split_errors, -required_wins)[-required_wins]), probability
