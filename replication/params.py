"""The schema of params.yaml, and the training plans that it defines."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, TypeAdapter, model_validator
from ruamel.yaml import YAML, YAMLError

from replication.boltzmann.chain_study import ChainSettings, build_chain_plans
from replication.boltzmann.plan import Plan, Steps
from replication.election.benchmark import extract_benchmark
from replication.election.context import RunContext
from replication.election.downloads import DEMOGRAPHICS_REPOSITORY, list_pinned_files
from replication.election.experiments import Run
from replication.election.protocol import build_election_context, build_election_plan, compute_margins
from replication.election.settings import ElectionSettings, PollSettings, ScoringSettings
from replication.election.sources import SOURCES
from replication.election.targets import build_target_rule
from replication.election.units import UNIT_SETS
from replication.runtime.errors import InputError
from replication.runtime.paths import PARAMS
from replication.runtime.settings import Settings
from replication.sampling.settings import SamplerSettings
from replication.tutorial.settings import QelmSettings

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
"""A run or sampler name. It must be safe as a file name and as a shell argument."""
ROLES = ("headline", "control", "alternative")
MAX_SAMPLE_BYTES = 2**30
_BYTES_PER_SAMPLE = 7
_FEASIBLE_TARGET_KEYS = {"dependence", "national_correlation", "regional_correlation"}
_STUDENT_CURVE_KEYS = {"final_scale", "daily_drift"}


class Params(Settings):
    """The validated content of params.yaml. docs/parameters.md documents each key."""

    seed: NonNegativeInt
    headline: str
    control: str
    alternative: str
    runs: Annotated[dict[Name, Run], Field(min_length=1)]
    samplers: dict[Name, SamplerSettings]
    qpu_budget_seconds: NonNegativeFloat
    download_all: bool = False
    steps: dict[str, Steps]
    election: ElectionSettings
    repair: dict[str, Any]
    polls: PollSettings
    scoring: ScoringSettings
    chains: ChainSettings
    qelm: QelmSettings

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        if "chains" in self.runs:
            raise ValueError("runs.chains: this name is reserved for the chain study")
        if "default" not in self.steps:
            raise ValueError("steps.default: this key is required")
        ElectionSettings.from_mapping(self.election.model_dump() | self.repair, "repair")
        validate_choice("chains.sampler", self.chains.sampler, self.samplers)
        for role in ROLES:
            validate_choice(role, getattr(self, role), self.runs)
        for name in self.steps:
            validate_choice("steps", name, ["default", *self.samplers])
        for name, run in self.runs.items():
            self._validate_run(f"runs.{name}", run)
        return self

    def _validate_run(self, key: str, run: Run) -> None:
        validate_choice(f"{key}.source", run.source, SOURCES)
        validate_choice(f"{key}.sampler", run.sampler, self.samplers)
        for state in self.resolve_scoring_settings(run, f"{key}.scoring").swing_states:
            validate_choice("scoring.swing_states", state, UNIT_SETS["paper"])
        settings = self.resolve_election_settings(run, f"{key}.election")
        sample_count = settings.national_errors * len(settings.days) * settings.kept_iterations * settings.reads
        if sample_count * _BYTES_PER_SAMPLE > MAX_SAMPLE_BYTES:
            raise ValueError(f"{key}: {sample_count:,} kept samples is over 1 GiB; reduce reads or the number of dates")

    def changed(self, changes: Mapping[str, Any], origin: str = "changes") -> Self:
        """Return a validated copy with `changes` applied.

        Parameters
        ----------
        changes
            Dotted keys with their new values, such as ``{"election.slope": 0.4}``. A mapping as a value changes only
            its own keys. A new entry of `steps` starts from `steps.default`.
        origin
            The prefix of error messages.
        """
        if not isinstance(changes, Mapping):
            raise InputError(f"{origin}: expected a mapping such as {{qelm.uploads: 1}}, got {changes!r}")
        values = self.model_dump(exclude_unset=True)
        _merge_changes(values, changes)
        if isinstance(steps := values["steps"], dict) and isinstance(steps["default"], dict):
            for name in steps.keys() - self.steps.keys():
                if isinstance(steps[name], dict):
                    steps[name] = steps["default"] | steps[name]
        return self.from_mapping(values, origin)

    def get_value(self, key: str) -> Any:
        """Return the effective value of the dotted `key` as a JSON value, or None if there is no such key.

        A key that `runs.NAME.election`, `runs.NAME.scoring`, `repair` or `steps` omits has its inherited value.
        """
        value: Any = self
        parts = key.split(".")
        match parts:
            case ["runs", name, "election", setting] if name in self.runs:
                value, parts = self.resolve_election_settings(self.runs[name]), [setting]
            case ["runs", name, "scoring", setting] if name in self.runs:
                value, parts = self.resolve_scoring_settings(self.runs[name]), [setting]
            case ["repair", setting]:
                value, parts = ElectionSettings(**self.election.model_dump() | self.repair), [setting]
            case ["steps", name, *rest] if name not in self.steps:
                parts = ["steps", "default", *rest]
        for part in parts:
            value = dict(value).get(part) if isinstance(value, BaseModel | dict) else None
        return TypeAdapter(Any).dump_python(value, mode="json")

    def get_roles(self) -> dict[str, str]:
        """Return the run name for each role in the exhibits. A built run named `inferred` has that role."""
        roles = {role: getattr(self, role) for role in ROLES}
        if "inferred" in self.runs and self.runs["inferred"].build:
            roles["inferred"] = "inferred"
        return roles

    @property
    def report_runs(self) -> list[str]:
        """Names of the runs that the exhibits and the report read."""
        return list(dict.fromkeys(self.get_roles().values()))

    @property
    def built_runs(self) -> list[str]:
        """Names of the runs that `dvc repro` samples and scores."""
        return [name for name, run in self.runs.items() if run.build or name in self.report_runs]

    def resolve_election_settings(self, run: Run, origin: str = "election") -> ElectionSettings:
        """Return the `election` section, overridden by `repair` for feasible targets, and then by `run.election`."""
        repair = self.repair if run.targets == "feasible" else {}
        return ElectionSettings.from_mapping(self.election.model_dump() | repair | run.election, origin)

    def resolve_used_settings(self, run: Run) -> ElectionSettings:
        """Return `resolve_election_settings(run)` with the keys that `run` does not use left unset."""
        settings = self.resolve_election_settings(run)
        unused_keys = set() if run.targets == "feasible" else _FEASIBLE_TARGET_KEYS
        if settings.probabilities != "student":
            unused_keys = unused_keys | _STUDENT_CURVE_KEYS
        return ElectionSettings(**settings.model_dump(exclude=unused_keys))

    def resolve_scoring_settings(self, run: Run, origin: str = "scoring") -> ScoringSettings:
        """Return the `scoring` section, overridden by `run.scoring`."""
        return ScoringSettings.from_mapping(self.scoring.model_dump() | run.scoring, origin)

    def get_steps(self, run: Run) -> Steps:
        """Return the learning steps of the run's sampler."""
        return self.steps.get(run.sampler, self.steps["default"])

    def list_downloads(self) -> list[str]:
        """Return the names of the pinned files that the built runs read, or with `download_all` of all files."""
        repositories: set[str] = set()
        for name in self.built_runs:
            settings = self.resolve_used_settings(self.runs[name])
            repositories.update(SOURCES[self.runs[name].source].list_repositories(settings))
            if settings.dependence == "demographics":
                repositories.add(DEMOGRAPHICS_REPOSITORY)
        return list_pinned_files(None if self.download_all else repositories)

    def load_input(self, run: Run) -> pd.DataFrame:
        """Read the run's source, rounded like the files in data/raw so that both give the same plan."""
        table = SOURCES[run.source].read(self.resolve_election_settings(run), self.polls)
        return table.round({"dem": 4, "rep": 4, "margin": 4, "probability": 6})

    def plan(self, run: Run, source: pd.DataFrame | None = None) -> Plan:
        """Build the training plan of an election run.

        Parameters
        ----------
        run
            An entry of `runs`, or any other `Run` that names one of `samplers`.
        source
            The result of `load_input(run)`, if it is already loaded.
        """
        settings = self.resolve_used_settings(run)
        source = self.load_input(run) if source is None else source
        units, dates = UNIT_SETS[settings.units], [day.isoformat() for day in settings.days]
        context = RunContext(
            **build_election_context(dates, settings).model_dump(),
            source=run.source,
            targets=run.targets,
            election=settings,
            benchmark=extract_benchmark(source, dates),
        )
        return build_election_plan(
            compute_margins(source, settings).to_numpy(),
            units,
            build_target_rule(run.targets, units, settings),
            settings,
            context=context,
            sampler=self.samplers[run.sampler],
            steps=self.get_steps(run),
            seed=(self.seed,),
        )

    def build_plans(self, name: str) -> dict[str, Plan]:
        """Return plans by name: that of the run `name`, or for "chains" one for each cell of the chain study."""
        if name == "chains":
            return build_chain_plans(self.chains, self.samplers[self.chains.sampler], self.seed)
        validate_choice("run", name, [*self.runs, "chains"])
        return {name: self.plan(self.runs[name])}


def load_params(path: str | Path = PARAMS) -> Params:
    """Read and validate a parameter file.

    Parameters
    ----------
    path
        By default, params.yaml in the working directory.

    Raises
    ------
    InputError
        If the file is missing or invalid. The message names each invalid key.
    """
    return Params.from_mapping(read_params(Path(path)), str(path))


def read_params(path: Path = PARAMS) -> dict[str, Any]:
    """Read the file without validating it."""
    if not path.is_file():
        raise InputError(f"{path} not found: run this in a project directory, or create one with `replication init`")
    values = parse_yaml(path.read_bytes(), str(path))
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected a mapping at the top level")
    return values


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Parse `text` as YAML 1.2, as DVC does; in YAML 1.1, 1e-8 is a string. `origin` prefixes error messages."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError) as error:  # an impossible date raises ValueError
        raise InputError(f"{origin} is not valid YAML: {error}") from None


def validate_choice(key: str, value: str, choices: Collection[str]) -> None:
    """Raise an InputError that names `key` unless `value` is one of `choices`."""
    if value not in choices:
        raise InputError(f"{key}: expected one of {', '.join(choices)}, got {value!r}")


def _merge_changes(values: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for dotted_key, value in changes.items():
        key, separator, nested_key = str(dotted_key).partition(".")
        if separator:
            value = {nested_key: value}
        if isinstance(value, Mapping):
            if not isinstance(values.get(key), dict):
                values[key] = {}
            _merge_changes(values[key], value)
        else:
            values[key] = value
