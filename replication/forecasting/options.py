"""The options and the size limits of a forecast."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import Field, InstanceOf, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from replication.runtime.settings import Settings
from replication.tables import Conventions

MAX_UNITS, MAX_DATES, MAX_VOTES = 1000, 2000, 1_000_000

type Office = Literal["president", "senate", "house", "other"]


class Options(Settings):
    """The options of a forecast, as `replication forecast` has them. An invalid one raises an InputError.

    Parameters
    ----------
    year : int, optional
        The election. It selects the US apportionment, and only earlier results count as history.
    office : {"president", "senate", "house", "other"}, optional
        The kind of election, where the table does not show it. With "other", the units are taken as they are.
    history, correlation : path or DataFrame, optional
        Past winners, or a square matrix of the correlations between the units' errors.
    polls : bool
        Whether to read each row as a poll, even if no column name shows it.
    where : sequence of str
        Row conditions, each "COLUMN=VALUE" or "COLUMN!=VALUE".
    columns : mapping, or sequence of "ROLE=NAME"
        Column names by role, such as ``{"probability": "win"}``.
    counts_as : mapping, or sequence of "PARTY=SIDE"
        The side for which a third party's or candidate's win counts, or "neither", such as ``{"IND": "D"}``.
    last : int, optional
        The number of latest dates to forecast.
    election_day : date, optional
        The day towards which the errors of margins shrink.
    swing : float
        Points by which every margin moves towards the first side.
    national_correlation : float, optional
        The share of the error variance that all units have in common.
    simulations : int, optional
        The number of simulated elections for each date.
    holdovers : (int, int), optional
        Each side's seats that are not up for election.
    tiebreak : str, optional
        The side that wins a tie.
    slope : float, optional
        The log-odds of a win for each point of margin, on all dates.
    sides : (str, str), optional
        The sides' names. Probabilities and margins are the first's.
    given : mapping, or sequence of "STATE=WINNER"
        Outcomes to condition on, such as ``{"FL": "R"}``.
    targets : {"feasible", "paper"}
        A machine's target moments: the model's, or equations 6 and 7.
    sampler : {"direct", "gibbs", "emulator"}
        The default is "direct", or "gibbs" with the paper's targets.
    seed : int
    conventions : Conventions
        The encoding, and the reading of ambiguous cells.
    """

    year: PositiveInt | None = None
    office: Office | None = None
    history: Path | str | InstanceOf[pd.DataFrame] | None = None
    correlation: Path | str | InstanceOf[pd.DataFrame] | None = None
    polls: bool = False
    where: Sequence[str] = ()
    columns: Mapping[str, str] | Sequence[str] = ()
    counts_as: Mapping[str, str] | Sequence[str] = ()
    last: PositiveInt | None = None
    election_day: date | None = None
    swing: Annotated[float, Field(ge=-100, le=100)] = 0.0
    national_correlation: Annotated[float, Field(ge=0, lt=1)] | None = None
    simulations: Annotated[int, Field(ge=1000, le=1_000_000)] | None = None
    holdovers: tuple[NonNegativeInt, NonNegativeInt] | None = None
    tiebreak: str | None = None
    slope: PositiveFloat | None = None
    sides: tuple[str, str] | None = None
    given: Mapping[str, str] | Sequence[str] = ()
    targets: Literal["feasible", "paper"] = "feasible"
    sampler: Literal["direct", "gibbs", "emulator"] = "direct"
    seed: NonNegativeInt = 0
    conventions: Conventions = Conventions()

    @model_validator(mode="before")
    @classmethod
    def _set_default_sampler(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("sampler") is None:
            return values | {"sampler": "gibbs" if values.get("targets") == "paper" else "direct"}
        return values

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.history is not None and self.correlation is not None:
            raise ValueError("use `history` or `correlation`, not both")
        if self.correlation is not None and self.targets == "paper":
            raise ValueError("`targets=paper` is computed from past winners; use `history`, not `correlation`")
        if self.targets == "paper" and self.sampler == "direct":
            raise ValueError("`targets=paper` trains a machine; use `sampler=gibbs` or `sampler=emulator`")
        if self.national_correlation is not None and (self.correlation is not None or self.targets == "paper"):
            raise ValueError("`national_correlation` has no effect with `correlation` or `targets=paper`")
        if self.sides and len({side.strip().casefold() for side in self.sides} - {""}) < 2:
            raise ValueError("`sides` needs two different names")
        return self
