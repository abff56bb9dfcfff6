"""A recording of an election plan, interpreted as simulated elections."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from replication.boltzmann.recording import Recording
from replication.election.college import College
from replication.election.context import ElectionContext, RunContext
from replication.election.direct import Simulator
from replication.election.draws import Draws, Given, match_given
from replication.election.targets import build_us_margin_model
from replication.election.uncertainty import Estimate, estimate_statistic

_TIPPING_SIMULATION_COUNT = 40_000


@dataclass(frozen=True, eq=False)
class Simulations:
    """Statistics of a recording that has one network for each national error.

    The `error` axis runs from the most Republican national error to the most Democratic, and `day` indexes `dates`.

    Attributes
    ----------
    recording : Recording
    college : College
    pooling : {"weighted", "equal", "neutral"}
        How the national errors are weighted in the statistics of single units.
    """

    recording: Recording[Any]
    college: College
    pooling: str = "weighted"

    @cached_property
    def context(self) -> ElectionContext:
        return ElectionContext.from_plan(self.recording.plan)

    @property
    def dates(self) -> list[str]:
        return self.context.dates

    @property
    def errors(self) -> np.ndarray:
        """The national errors in points, of shape (error,)."""
        return np.array(self.context.national_errors)

    @property
    def weights(self) -> np.ndarray:
        """The weights of the national errors in the forecast, of shape (error,)."""
        return np.array(self.context.weights)

    @property
    def pooling_weights(self) -> np.ndarray:
        """The weights of the national errors under `pooling`, of shape (error,)."""
        weights = {"weighted": self.weights, "equal": np.ones(len(self.errors)), "neutral": self.errors == 0}
        return weights[self.pooling] / weights[self.pooling].sum()

    @cached_property
    def targets(self) -> np.ndarray:
        """The target probabilities, of shape (error, day, unit)."""
        diagonals = self.recording.plan.targets.diagonal(axis1=1, axis2=2)
        return diagonals.reshape(len(self.errors), len(self.dates), -1)

    def bits(self, error: int, day: int) -> np.ndarray:
        """Return one network's 0/1 winners on `day`, of shape (kept iteration, read, unit)."""
        return self.recording.bits(range(error * len(self.dates), (error + 1) * len(self.dates))[day])

    def map_networks(self, day: int, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply `function` to each network's `bits`, and stack the results along the `error` axis."""
        return np.array([function(self.bits(error, day)) for error in range(len(self.errors))])

    @cached_property
    def votes(self) -> np.ndarray:
        """The first side's votes, of shape (error, day, kept iteration, read)."""
        return np.stack([self.map_networks(day, self.college.votes) for day in range(len(self.dates))], axis=1)

    @cached_property
    def shares(self) -> np.ndarray:
        """The fraction of reads in which the first side won each unit, of shape (error, day, kept iteration, unit)."""
        read_count = self.recording.plan.protocol.reads
        ones = np.ones(read_count, np.float32)
        counts = [self.map_networks(day, lambda bits: ones @ bits) for day in range(len(self.dates))]
        return np.stack(counts, axis=1).astype(float) / read_count

    def get_college(self, *, granted: bool) -> College:
        """Return `college`, with or without the votes of the omitted units."""
        return self.college if granted else self.college.drop_granted_votes()

    def compute_win_fractions(self, *, granted: bool = True) -> np.ndarray:
        """Compute the fraction of reads that the first side won, of shape (error, kept iteration, day)."""
        dropped_votes = self.college.granted - self.get_college(granted=granted).granted
        return (self.votes >= self.college.votes_to_win + dropped_votes).mean(axis=-1).swapaxes(1, 2)

    def forecast(self, *, granted: bool = True) -> Estimate:
        """Estimate the first side's win probability and its standard error, each of shape (day,)."""
        return estimate_statistic(self.compute_win_fractions(granted=granted), self.weights)

    def compute_vote_distribution(self, day: int) -> np.ndarray:
        """Compute the distribution of the first side's votes, of shape (total + 1,)."""
        return self.weights @ self.college.compute_vote_distribution(self.votes[:, day].reshape(len(self.errors), -1))

    def select_draws(self, day: int, given: Given) -> Draws:
        """Select the reads of `day` that match `given`, each weighted by its national error."""
        bits = self.map_networks(day, np.asarray)
        is_match = match_given(bits, given)
        return Draws.from_counts(bits[is_match], self.weights[np.nonzero(is_match)[0]])

    def build_direct_simulator(self, count: int, days: slice = slice(None)) -> Simulator:
        """Build a simulator of the margin model that has this US run's target probabilities on `days`."""
        plan = self.recording.plan
        probabilities = np.tensordot(self.weights, self.targets[:, days], 1).clip(0, 1)
        model = build_us_margin_model(probabilities, plan.units, RunContext.from_plan(plan).election)
        return Simulator(model, self.college, count, plan.protocol.seed)

    def compute_tipping_probabilities(self, day: int) -> np.ndarray:
        """Compute each unit's tipping-point probability under the margin model, since reads have no margins."""
        day %= len(self.dates)
        simulator = self.build_direct_simulator(_TIPPING_SIMULATION_COUNT, slice(day, day + 1))
        return simulator.draw(0).compute_tipping_probabilities()
