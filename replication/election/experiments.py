"""The definition of an election experiment: one entry under `runs:` in params.yaml."""

from typing import Any, Literal

from pydantic import Field

from replication.runtime.settings import Settings


class Run(Settings):
    """An input source, a target rule and a sampler. `Params.plan` turns it into a training plan."""

    source: str
    targets: Literal["paper", "clipped", "independent", "feasible"]
    sampler: str
    build: bool = True
    """Whether `dvc repro` samples the run even if `headline`, `control` and `alternative` do not name it."""
    replay: bool = False
    """Whether a shipped recording of the same plan may replace sampling."""
    calibrated: bool = False
    """Whether the run's settings were calibrated on the published results."""
    election: dict[str, Any] = Field(default_factory=dict)
    """Overrides of the `election` section, for this run only."""
    scoring: dict[str, Any] = Field(default_factory=dict)
    """Overrides of the `scoring` section, for this run only."""
