"""Direct Monte Carlo sampling of elections from the margin model, without a Boltzmann machine."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from scipy.special import stdtr

from replication.election.college import College
from replication.election.curves import compute_student_t_quantile
from replication.election.draws import Draws, Given, match_given
from replication.election.margins import (
    MarginModel,
    sample_correlated_normals,
    sample_student_t_scales,
    split_row_blocks,
)

SAMPLER_NAME = "model of margins"
_PROPOSALS_PER_DRAW, _MIN_PROPOSAL_COUNT, _MAX_PROPOSAL_ELEMENTS = 20, 1_000_000, 20_000_000
_MIN_UPSET_PROBABILITY = 0.0005
_DRAWS_PER_UPSET, _MAX_UPSET_DRAWS, _MAX_UPSET_ELEMENTS = 2000, 50_000, 20_000_000


class Simulator:
    """Independent elections for any date of a margin model.

    All dates use common random numbers, so the odds change between dates only as the inputs do.

    Conditioning is by rejection sampling, which is exact. A proposal holds only the errors of the given units, so
    millions are cheap; the other units are sampled for accepted proposals only.

    Parameters
    ----------
    model : MarginModel
    college : College
    count : int
        The number of elections for each date. A rare scenario yields fewer.
    seed : sequence of int
    given : Given, optional
        The outcomes to condition on.
    """

    def __init__(
        self, model: MarginModel, college: College, count: int, seed: Sequence[int], given: Given | None = None
    ) -> None:
        self.model, self.college, self._seed, self._given = model, college, seed, given or {}
        rng = np.random.default_rng([*seed, 0])
        self._normals = sample_correlated_normals(model.correlation, count, rng)
        self.proposal_count = count
        if self._given:
            districts = (model.at_large.get(unit, ()) for unit in self._given)
            self._proposal_units = sorted({*self._given, *chain(*districts)})
            self._proposal_model = model.select_units(self._proposal_units)
            target_count = max(_PROPOSALS_PER_DRAW * count, _MIN_PROPOSAL_COUNT)
            self.proposal_count = max(min(target_count, _MAX_PROPOSAL_ELEMENTS // len(self._proposal_units)), count)
            self._proposals = sample_correlated_normals(self._proposal_model.correlation, self.proposal_count, rng)
        self._scales = sample_student_t_scales(model.degrees_of_freedom, self.proposal_count, rng)

    def draw(self, day: int, tipping_points: int | None = None, *, max_count: int | None = None) -> Draws:
        """Draw equally weighted elections, at most `max_count` of them.

        `tipping_points` limits how many get a tipping point, which needs a sort.
        """
        accepted, _ = self._accept_proposals(day, max_count)
        states, tipping = self._evaluate_elections(day, self._iter_errors(accepted), tipping_points)
        return Draws(states, np.full(len(states), 1 / max(len(states), 1)), tipping, len(states))

    def compute_given_probability(self, day: int) -> float:
        """Estimate the joint probability of the given outcomes."""
        return self._accept_proposals(day)[1]

    def draw_with_upsets(self, day: int) -> Draws:
        """Draw the elections of `draw`, followed by importance samples in which some unit has its rare winner.

        Together they are a sample of a mixture. Each weight is the model's density over the mixture's (the balance
        heuristic of multiple importance sampling).
        """
        centres = self.model.centres[day]
        probabilities = stdtr(self.model.degrees_of_freedom, -np.abs(centres))
        is_rare = (probabilities >= _MIN_UPSET_PROBABILITY) & (probabilities * len(self._normals) < _DRAWS_PER_UPSET)
        rare_units, probabilities = np.flatnonzero(is_rare), probabilities[is_rare]
        max_draws = min(_MAX_UPSET_DRAWS, _MAX_UPSET_ELEMENTS // len(centres))
        draws_per_unit = min(_DRAWS_PER_UPSET, max_draws // max(len(rare_units), 1))
        accepted, given_probability = self._accept_proposals(day)
        base_density, rare_centres = len(accepted) / given_probability, centres[rare_units]
        densities = []

        def iter_mixture_errors() -> Iterator[np.ndarray]:
            upset_errors = self._iter_upset_errors(day, rare_units, probabilities, draws_per_unit)
            for errors in chain(self._iter_errors(accepted), upset_errors):
                is_upset = (errors[:, rare_units] + rare_centres.astype(np.float32) > 0) != (rare_centres > 0)
                densities.append(base_density + is_upset @ (draws_per_unit / probabilities))
                yield errors

        states, tipping = self._evaluate_elections(day, iter_mixture_errors(), None)
        weights = 1 / np.concatenate(densities)
        return Draws(states, weights / weights.sum(), tipping, len(accepted))

    def _accept_proposals(self, day: int, max_count: int | None = None) -> tuple[np.ndarray, float]:
        """Return the indices of the first proposals that match the given outcomes, and the acceptance rate."""
        count = len(self._normals[:max_count])
        if not self._given:
            return np.arange(count), 1.0
        given = {self._proposal_units.index(unit): winner for unit, winner in self._given.items()}
        accepted = np.empty(0, int)
        for rows in split_row_blocks(self.proposal_count, 8 * len(self._proposal_units)):
            margins = self._proposal_model.compute_margins(day, self._proposals[rows] * self._scales[rows])
            accepted = np.append(accepted, rows.start + np.flatnonzero(match_given(margins > 0, given)))
            if len(accepted) >= count:
                break
        return accepted[:count], len(accepted) / rows.stop

    def _iter_errors(self, accepted: np.ndarray) -> Iterator[np.ndarray]:
        """Yield blocks of all units' errors for the `accepted` proposals."""
        for rows in split_row_blocks(len(accepted), self._normals.shape[1]):
            normals, indices = self._normals[rows], accepted[rows]
            if self._given:
                normals = _condition_normals(
                    normals, self.model.correlation, self._proposal_units, self._proposals[indices]
                )
            yield normals * self._scales[indices]

    def _iter_upset_errors(
        self, day: int, units: np.ndarray, probabilities: np.ndarray, count: int
    ) -> Iterator[np.ndarray]:
        """For each of `units`, draw `count` errors given its rare winner, and yield those that match the given."""
        model, rng = self.model, np.random.default_rng([*self._seed, 1])
        degrees = model.degrees_of_freedom
        normals = sample_correlated_normals(model.correlation, count * len(units), rng)
        normals = normals.reshape(len(units), count, len(model.correlation))
        for unit, probability, unit_normals in zip(units, probabilities, normals, strict=True):
            tail = compute_student_t_quantile(probability * (1 - rng.random((count, 1))), degrees)
            error = tail if model.centres[day, unit] > 0 else -tail
            # The posterior of the scale factor given one error is a scaled inverse chi distribution.
            scales = np.sqrt((degrees + error**2) / rng.chisquare(degrees + 1, (count, 1)))
            errors = _condition_normals(unit_normals, model.correlation, [unit], error / scales) * scales.astype(
                np.float32
            )
            yield errors[match_given(model.compute_margins(day, errors) > 0, self._given)]

    def _evaluate_elections(
        self, day: int, error_blocks: Iterator[np.ndarray], limit: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the winners of all elections, and the tipping points of the first `limit`."""
        states, tipping = [np.empty((0, self._normals.shape[1]), np.uint8)], [np.empty(0, np.int16)]
        for errors in error_blocks:
            margins = self.model.compute_margins(day, errors)
            states.append((margins > 0).view(np.uint8))
            remaining = None if limit is None else limit - sum(map(len, tipping))
            tipping.append(self.college.find_tipping_points(margins[:remaining]))
        return np.concatenate(states), np.concatenate(tipping)


def _condition_normals(
    normals: np.ndarray, correlation: np.ndarray, units: Sequence[int], values: np.ndarray
) -> np.ndarray:
    """Transform correlated `normals` into draws conditional on `units` having `values` (Matheron's rule)."""
    regression = np.linalg.pinv(correlation[np.ix_(units, units)], 1e-7, hermitian=True) @ correlation[units]
    conditioned = normals + ((values - normals[:, units]) @ regression).astype(np.float32)
    conditioned[:, units] = values
    return conditioned
