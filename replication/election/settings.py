"""The settings of an election run. docs/parameters.md documents each key."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from replication.boltzmann.plan import Reads, Steps
from replication.election.curves import DAILY_DRIFT, DEGREES_OF_FREEDOM, FINAL_SCALE
from replication.election.units import validate_year
from replication.runtime.settings import Settings
from replication.sampling.settings import EmulatorSettings, GibbsSettings, SamplerSettings

Fraction = Annotated[float, Field(ge=0, le=1)]


class PollSettings(Settings):
    """The `polls` section of params.yaml."""

    national_half_life: Annotated[float, Field(ge=2)] = 7.0
    state_half_life: Annotated[float, Field(ge=2)] = 28.0
    lean_weight: PositiveFloat = 0.5


class ElectionSettings(Settings):
    """The `election` section of params.yaml. The defaults are the original's protocol; `REPAIR` overrides them."""

    units: Literal["paper", "states", "districts"] = "paper"
    first_day: date = date(2016, 6, 8)
    last_day: date = date(2016, 11, 8)
    days_between: PositiveInt = 14
    fivethirtyeight_model: Literal["polls", "plus", "now"] = "polls"
    probabilities: Literal["sigmoid", "student", "source"] = "sigmoid"
    slope: PositiveFloat = 0.198
    final_scale: PositiveFloat = FINAL_SCALE
    daily_drift: NonNegativeFloat = DAILY_DRIFT
    national_errors: Annotated[int, Field(ge=1, le=201)] = 25
    error_range: NonNegativeFloat = 3.0
    degrees_of_freedom: PositiveFloat = DEGREES_OF_FREEDOM
    past_elections: PositiveInt = 11
    party_coding: Literal["democratic", "republican"] = "democratic"
    dependence: Literal["history", "demographics"] = "history"
    national_correlation: Fraction = 0.5
    regional_correlation: Fraction = 0.3
    rule: Literal["plain", "spin", "centred"] = "plain"
    initial_deviation: NonNegativeFloat = 0.01
    first_iterations: PositiveInt = 150
    later_iterations: PositiveInt = 25
    kept_iterations: Annotated[int, Field(ge=2)] = 10
    dates_per_network: PositiveInt | None = None
    reads: Reads = 1000

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        validate_year(self.last_day.year)
        if self.first_day > self.last_day:
            raise ValueError(f"first_day={self.first_day} is after last_day={self.last_day}")
        if self.kept_iterations > min(self.first_iterations, self.later_iterations):
            raise ValueError(
                f"kept_iterations={self.kept_iterations} exceeds first_iterations={self.first_iterations} "
                f"or later_iterations={self.later_iterations}"
            )
        if self.national_correlation + self.regional_correlation >= 1:
            raise ValueError(
                f"national_correlation={self.national_correlation} and "
                f"regional_correlation={self.regional_correlation} must sum to less than 1"
            )
        if self.national_errors % 2 == 0:
            raise ValueError(f"national_errors must be odd, so that one of them is 0; got {self.national_errors}")
        return self

    @property
    def days(self) -> list[date]:
        """Dates `days_between` apart while a full interval remains, followed by `last_day`."""
        count = (self.last_day - self.first_day).days // self.days_between
        return [self.first_day + timedelta(self.days_between * step) for step in range(count)] + [self.last_day]


REPAIR: dict[str, Any] = {
    "probabilities": "student",
    "units": "districts",
    "days_between": 1,
    "national_errors": 1,
    "rule": "centred",
    "initial_deviation": 0.0,
    "first_iterations": 80,
    "later_iterations": 25,
    "kept_iterations": 15,
    "dates_per_network": 20,
    "reads": 2000,
}
# The default samplers and steps of params.yaml, for commands that run without that file.
SAMPLERS: dict[str, SamplerSettings] = {
    "gibbs": GibbsSettings(sweeps=10),
    "equilibrium": GibbsSettings(sweeps=8, persistent=True),
    "emulator": EmulatorSettings(sweeps=100, beta_start=0.1, beta_end=8.0),
    "pegasus": EmulatorSettings(sweeps=100, beta_start=0.1, beta_end=8.0, topology="pegasus"),
}
STEPS = {
    "gibbs": Steps(bias=0.1, coupling=0.1, centred=0.5),
    "equilibrium": Steps(bias=0.1, coupling=0.1, centred=0.6),
    "emulator": Steps(bias=0.1, coupling=0.1, centred=0.5),
    "pegasus": Steps(bias=0.1, coupling=0.1, centred=0.6),
}


class ScoringSettings(Settings):
    """The `scoring` section of params.yaml. It affects the summaries, not the samples."""

    biased_error: PositiveFloat | None = None
    pooling: Literal["weighted", "equal", "neutral"] = "weighted"
    swing_states: Annotated[tuple[str, ...], Field(min_length=1, max_length=4)] = ("FL", "OH")
    pairing: Literal["paired", "unpaired"] = "paired"
    omitted_electors: Literal["democratic", "uncounted"] = "democratic"
