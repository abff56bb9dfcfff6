"""Typed views of `Plan.context`, the JSON mapping that tells how to interpret an election plan's phases."""

from typing import Any, Self

from pydantic import ConfigDict, Field

from replication.boltzmann.plan import Plan
from replication.election.settings import ElectionSettings
from replication.runtime.settings import Settings


class ElectionContext(Settings):
    """The layout of an election plan. Phases are ordered by national error, then by date.

    Attributes
    ----------
    dates
        One label for each date, in ISO format where the input has dates.
    national_errors
        Shifts of every margin towards the first side, in points, in ascending order.
    weights
        The weight of each national error in the forecast. They sum to 1.
    """

    model_config = ConfigDict(extra="ignore")  # so that this class also reads the stored form of a subclass

    dates: list[str]
    national_errors: list[float]
    weights: list[float]

    @classmethod
    def from_plan(cls, plan: Plan) -> Self:
        """Validate `plan.context`. Raises InputError if the plan is not of this kind."""
        return cls.from_mapping(plan.context, "the plan's context")

    def to_json(self) -> dict[str, Any]:
        """Return the form that `Plan.context` stores."""
        return self.model_dump(mode="json")

    @property
    def last_neutral_phase(self) -> int:
        """Index of the phase that trains on the last date with a national error of 0."""
        return (len(self.national_errors) // 2 + 1) * len(self.dates) - 1


class RunContext(ElectionContext):
    """The context of a run in params.yaml.

    Attributes
    ----------
    source, targets
        The run's keys of the same names.
    election
        The run's resolved settings. Those that the run does not use are unset, and are not stored.
    benchmark
        The source's own national win probability by date. Empty if the source has none.
    """

    source: str
    targets: str
    election: ElectionSettings
    benchmark: dict[str, float] = Field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """Return the form that `Plan.context` stores."""
        return super().to_json() | {"election": self.election.model_dump(mode="json", exclude_unset=True)}
