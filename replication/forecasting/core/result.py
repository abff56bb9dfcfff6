"""The result of a forecast."""

from dataclasses import dataclass

import pandas as pd

from replication.election.distance import NATIONAL_TOLERANCE, Distance
from replication.election.draws import Draws, Given
from replication.election.margins import MarginModel
from replication.election.simulations import Simulations
from replication.forecasting.core.probabilities import Curve
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.problem import ForecastProblem
from replication.forecasting.options import Options

UNIT_TOLERANCE = 0.01
"""The largest accepted difference between a unit's fitted and target probabilities, on any date."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """A simulated election. Probabilities are the first side's, and tables are sorted by date ("" if undated).

    Attributes
    ----------
    national : DataFrame
        A row for each date, with the columns of forecast.csv.
    states : DataFrame
        A row for each date and unit, with the columns of states.csv and `fitted`, the unconditional probability.
    fit : DataFrame
        The sampler's errors against its targets: `date`, `worst_state`, `worst_pair` and `pair_rmse`. A Boltzmann
        machine adds `national`, the distance of its win probability from the margin model's.
    draws : Draws
        The last date's weighted elections, conditional on the given outcomes.
    simulations : Simulations
        The unconditional elections of the latest dates. `simulations.recording` is saved as simulations.npz.
    distance : Distance or None
        A Boltzmann machine's distance from the margin model on the last date.
    given_chance : float
        The joint probability of the given outcomes on the last date.
    correlation_sensitivity : dict of float to float
        For a legislature, the margin model's win probability on the last date at a low and at a high mean
        correlation between seats. Otherwise empty.
    notes : list of str
        Caveats about the input and the model.
    problem : ForecastProblem
        The validated input.
    options : Options
    model : MarginModel
    curve : StudentCurve or LogisticCurve
        The link function between margins and probabilities.
    dependence_description : str
        The source of the model's correlation matrix.
    """

    national: pd.DataFrame
    states: pd.DataFrame
    fit: pd.DataFrame
    draws: Draws
    simulations: Simulations
    distance: Distance | None
    given_chance: float
    correlation_sensitivity: dict[float, float]
    notes: list[str]
    problem: ForecastProblem
    options: Options
    model: MarginModel
    curve: Curve
    dependence_description: str

    @property
    def contest(self) -> Contest:
        """The units, their votes and the sides."""
        return self.problem.contest

    @property
    def meets_targets(self) -> bool:
        """Whether every unit is within `UNIT_TOLERANCE` of its target on every date."""
        return bool(self.fit["worst_state"].max() <= UNIT_TOLERANCE)

    @property
    def matches_model(self) -> bool:
        """Whether a Boltzmann machine agrees with the margin model. True for the direct sampler."""
        if self.distance is None:
            return True
        return self.distance.within_tolerance and not self.fit["national"].max() > NATIONAL_TOLERANCE

    @property
    def within_tolerance(self) -> bool:
        """Whether both `meets_targets` and `matches_model` hold."""
        return self.meets_targets and self.matches_model

    @property
    def certain_winners(self) -> Given:
        """The units whose winner the input makes certain on the last date."""
        return self.model.find_certain_winners(-1)

    @property
    def is_decided(self) -> bool:
        """Whether the certain and the given winners alone decide if the first side wins on the last date."""
        college, winners = self.contest.college, {**self.certain_winners, **self.problem.given}
        min_votes = college.granted + sum(college.electors[unit] for unit, side in winners.items() if side)
        max_votes = min_votes + college.electors.sum() - college.electors[list(winners)].sum()
        return bool(min_votes >= college.votes_to_win or max_votes < college.votes_to_win)
