"""Election runs with overridden parameters."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plans
from replication.election.experiments import Run
from replication.experiments.evaluation import Evaluation, evaluate_variants
from replication.params import Params

RUN_NAME = "variant"
ELECTION_KEYS = (
    "seed",
    "samplers.gibbs",
    "samplers.emulator",
    "steps.default",
    "steps.gibbs",
    "steps.emulator",
    "election",
    "scoring",
)
REDUCED_SIZE = {"national_errors": 5, "reads": 512}
"""Overrides for studies that run the emulator many times."""


def shrink_params(params: Params) -> Params:
    """Reduce `params` to a miniature: three networks, three of the published dates, and a few iterations on each."""
    training_size = {"first_iterations": 4, "later_iterations": 2, "kept_iterations": 2, "reads": 64}
    election = training_size | {"national_errors": 3, "first_day": "2016-09-28"}
    chains = {"nodes": [5], "targets": 2, "iterations": 4, "kept_iterations": 2, "reads": 64}
    return params.changed({"election": election, "repair": training_size, "chains": chains})


@dataclass(frozen=True)
class RunVariant:
    """Parameters with one added run, `RUN_NAME`."""

    params: Params

    @classmethod
    def from_params(cls, params: Params, sampler: str, targets: str = "paper") -> RunVariant:
        """Add a run on FiveThirtyEight's margins."""
        run = Run(source="fivethirtyeight", targets=targets, sampler=sampler)  # type: ignore[arg-type]
        steps = params.get_steps(run).model_dump()
        return cls(params.changed({f"runs.{RUN_NAME}": run.model_dump(), f"steps.{sampler}": steps}, "a study's run"))

    @property
    def run(self) -> Run:
        return self.params.runs[RUN_NAME]

    def apply_overrides(self, **changes: Any) -> RunVariant:
        """Override the run's `election`, `sampler`, `steps` or `source`, or the `scoring` or the `seed`."""
        keys = {
            "election": f"runs.{RUN_NAME}.election",
            "source": f"runs.{RUN_NAME}.source",
            "sampler": f"samplers.{self.run.sampler}",
            "steps": f"steps.{self.run.sampler}",
        }
        overrides = {keys.get(name, name): value for name, value in changes.items()}
        return RunVariant(self.params.changed(overrides, "a study's run"))


def evaluate_run_variants[Key: Hashable](
    variants: Mapping[Key, RunVariant], label: str | None
) -> dict[Key, Evaluation]:
    """Summarise and score each variant, as `replication sweep` does. Equal plans are sampled once."""
    return evaluate_variants({key: variant.params for key, variant in variants.items()}, RUN_NAME, label=label)


def record_variants[Key: Hashable](variants: Mapping[Key, RunVariant], label: str | None) -> dict[Key, Recording]:
    """Sample each variant, for studies that need the reads themselves."""
    plans = [variant.params.plan(variant.run) for variant in variants.values()]
    return dict(zip(variants, run_plans(plans, label), strict=True))
