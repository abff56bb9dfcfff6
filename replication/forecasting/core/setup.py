"""The input of both samplers, and the limits on the size of a simulation."""

from dataclasses import dataclass

import numpy as np

from replication.election.context import ElectionContext
from replication.election.draws import Given
from replication.election.margins import MarginModel
from replication.forecasting.inputs.contest import Contest
from replication.forecasting.options import Options
from replication.runtime.errors import InputError

MAX_RECORDING_BYTES = 80_000_000
MAX_MACHINE_UNITS = 200
MAX_ERROR_ELEMENTS = 200_000_000
"""The limit on simulations × units, because all errors are held in memory."""
_DEFAULT_ERROR_ELEMENTS = 20_000_000
_DEFAULT_SIMULATION_COUNT, _MULTI_DATE_SIMULATION_COUNT = 200_000, 50_000
_MULTI_DATE_THRESHOLD = 5
_MAX_DEFAULT_WORK = 2_000_000_000
"""The limit on dates × units × default simulations, for the dates that are not recorded."""


class ForecastContext(ElectionContext):
    """The context of a forecast's recording: the names of the sides, and the fields of its `College`."""

    electors: list[int]
    sides: tuple[str, str]
    total: int
    granted: int
    tiebreak: int | None


@dataclass(frozen=True, eq=False)
class SimulationSetup:
    """A margin model with the contest and the options under which it is sampled.

    Attributes
    ----------
    probabilities : ndarray of shape (date, unit)
        The first side's target probabilities.
    """

    contest: Contest
    dates: list[str]
    probabilities: np.ndarray
    model: MarginModel
    given: Given
    options: Options

    @property
    def simulation_count(self) -> int:
        """The number of simulations for each date."""
        is_multi_date = len(self.dates) > _MULTI_DATE_THRESHOLD
        default = _MULTI_DATE_SIMULATION_COUNT if is_multi_date else _DEFAULT_SIMULATION_COUNT
        return self.options.simulations or min(default, round(_DEFAULT_ERROR_ELEMENTS // len(self.contest.units), -4))

    @property
    def unrecorded_simulation_count(self) -> int:
        """The number of simulations for each earlier date that the direct sampler does not record."""
        return self.options.simulations or min(self.simulation_count, _MAX_DEFAULT_WORK // self.probabilities.size)

    def count_recordable_dates(self, simulation_count: int) -> int:
        """Count the dates whose samples, targets and parameters fit in `MAX_RECORDING_BYTES`."""
        unit_count = len(self.contest.units)
        return max(MAX_RECORDING_BYTES // (simulation_count * -(-unit_count // 8) + 24 * unit_count**2), 1)

    def build_context(self, layout: ElectionContext) -> ForecastContext:
        """Extend `layout` with the description of the contest that a recording stores."""
        college = self.contest.college
        return ForecastContext(
            **dict(layout),
            electors=college.electors.tolist(),
            sides=self.contest.sides,
            total=college.total,
            granted=college.granted,
            tiebreak=college.tiebreak,
        )


def validate_size(unit_count: int, options: Options) -> None:
    """Raise InputError if `options` exceed a limit for `unit_count` units."""
    if options.sampler != "direct" and unit_count > MAX_MACHINE_UNITS:
        raise InputError(
            f"`sampler={options.sampler}` supports at most {MAX_MACHINE_UNITS} units, got {unit_count:,}",
            alternatives=[{"sampler": "direct"}],
        )
    if options.simulations and options.simulations * unit_count > MAX_ERROR_ELEMENTS:
        limit = MAX_ERROR_ELEMENTS // unit_count
        raise InputError(
            f"`simulations`: with {unit_count:,} units the limit is {limit:,}, got {options.simulations:,}",
            alternatives=[{"simulations": limit}],
        )
