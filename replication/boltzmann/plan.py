"""Sampling plans. A plan fully determines its recording."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from replication.boltzmann.archive import read_archive, write_archive
from replication.boltzmann.moments import flatten, unflatten
from replication.runtime.settings import Settings
from replication.sampling.settings import SamplerSettings

FORMAT, VERSION = "training-plan", 2
_TARGET_TOLERANCE = 1e-6
Reads = Annotated[int, Field(ge=2, le=1_000_000)]


class Steps(Settings):
    """Learning rates: `bias` and `coupling` for the plain and spin rules, `centred` for the centred rule."""

    bias: PositiveFloat
    coupling: PositiveFloat
    centred: Annotated[float, Field(gt=0, le=1)] = 0.1


class TrainingProtocol(Settings):
    """The settings shared by all networks of a plan.

    Attributes
    ----------
    sampler : SamplerSettings
        Sampler that estimates the model's moments.
    steps : Steps
        Learning rates.
    rule : {"plain", "spin", "centred"}
        Update rule; see `replication.boltzmann.training`.
    reads : int
        Samples per iteration.
    kept : int
        Number of final iterations of each phase whose samples are stored.
    initial_deviation : float
        Standard deviation of the initial parameters.
    seed : tuple of int
        Seed prefix. Each network appends its index.
    chain_multiple : int
        Number of minimal chains merged into each unit's chain.
    trace : bool
        Whether to store the moments of every iteration.
    effective_step : float or None
        If set, `replication collect` replaces `steps` by this value over the β that the pilot measured.
    """

    sampler: SamplerSettings
    steps: Steps
    rule: Literal["plain", "spin", "centred"]
    reads: Reads
    kept: PositiveInt
    initial_deviation: NonNegativeFloat
    seed: tuple[NonNegativeInt, ...]
    chain_multiple: PositiveInt = 1
    trace: bool = False
    effective_step: Annotated[PositiveFloat | None, Field(exclude_if=lambda value: value is None)] = None


class DirectProtocol(Settings):
    """Independent draws from a known distribution, with no training. Each phase is one batch of `reads` draws."""

    kind: Literal["direct"] = "direct"
    reads: PositiveInt
    seed: tuple[NonNegativeInt, ...]

    @property
    def kept(self) -> int:
        return 1


@dataclass(frozen=True, eq=False)
class Plan[ProtocolT: TrainingProtocol | DirectProtocol = TrainingProtocol]:
    """A sequence of phases for each network. A phase is a number of iterations towards one target.

    Attributes
    ----------
    units : tuple of str
        Unit names.
    protocol : TrainingProtocol or DirectProtocol
        How the samples are drawn.
    networks : ndarray, shape (phase,)
        Each phase's network index: non-decreasing, from 0.
    iterations : ndarray, shape (phase,)
        Each phase's iteration count.
    targets : ndarray, shape (phase, unit, unit)
        Target moments, rounded to the single precision in which they are stored.
    context : mapping
        The caller's serialized metadata, such as `replication.election.context.RunContext`. It affects no sample.
    """

    units: tuple[str, ...]
    protocol: ProtocolT
    networks: np.ndarray
    iterations: np.ndarray
    targets: np.ndarray
    context: Mapping[str, Any]

    def __post_init__(self) -> None:
        unit_count, phase_count = len(self.units), len(self.networks)
        if self.targets.shape != (phase_count, unit_count, unit_count) or self.iterations.shape != (phase_count,):
            raise ValueError(
                f"targets.shape={self.targets.shape} and iterations.shape={self.iterations.shape} do not match "
                f"{phase_count} phases of {unit_count} units"
            )
        if (self.iterations < self.protocol.kept).any():
            phase = self.iterations.argmin()
            raise ValueError(
                f"iterations[{phase}]={self.iterations[phase]} is less than protocol.kept={self.protocol.kept}"
            )
        object.__setattr__(self, "targets", self.targets.astype(np.float32).astype(float))

    @property
    def network_count(self) -> int:
        return int(self.networks[-1]) + 1

    def update_protocol(self, **fields: Any) -> Self:
        """Return a copy with the given protocol fields replaced."""
        return replace(self, protocol=self.protocol.model_copy(update=fields))  # type: ignore[arg-type]

    def truncate(self, iteration_count: int) -> Self:
        """Return the plan of at most the first `iteration_count` iterations of the first phase."""
        iterations = np.minimum(self.iterations[:1], iteration_count)
        shortened = self.update_protocol(kept=min(self.protocol.kept, int(iterations[0])))
        return replace(shortened, networks=self.networks[:1], iterations=iterations, targets=self.targets[:1])

    def is_equivalent(self, other: Plan[Any]) -> bool:
        """Return whether the plans differ only by rounding, by `context`, or by steps derived from a pilot."""
        derived_fields = {"steps"} if getattr(self.protocol, "effective_step", None) else None
        return (
            self.units == other.units
            and self.protocol.model_dump(exclude=derived_fields) == other.protocol.model_dump(exclude=derived_fields)
            and np.array_equal(self.networks, other.networks)
            and np.array_equal(self.iterations, other.iterations)
            and np.allclose(self.targets, other.targets, rtol=0, atol=_TARGET_TOLERANCE)
        )

    def to_archive_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the archive header and arrays of this plan."""
        header = {"units": self.units, "protocol": self.protocol.model_dump(mode="json"), "context": self.context}
        return header, {
            "networks": self.networks.astype("<i4"),
            "iterations": self.iterations.astype("<i4"),
            "targets": flatten(self.targets).astype("<f4"),
        }

    @staticmethod
    def from_archive_parts(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Plan[Any]:
        """Invert `to_archive_parts`, migrating version 1."""
        fields, context = header["protocol"], header["context"]
        if header["version"] == 1 and context.get("trained") is False:
            # Version 1 stored placeholder training settings for direct draws.
            fields = {"kind": "direct", "reads": fields["reads"], "seed": fields["seed"]}
        protocol = (DirectProtocol if fields.get("kind") == "direct" else TrainingProtocol).model_validate(fields)
        targets = unflatten(arrays["targets"])
        return Plan(tuple(header["units"]), protocol, arrays["networks"], arrays["iterations"], targets, context)

    def save(self, path: Path) -> None:
        write_archive(path, FORMAT, VERSION, *self.to_archive_parts())

    @staticmethod
    def load(path: Path) -> Plan:
        with read_archive(path, FORMAT, VERSION) as (header, arrays):
            return Plan.from_archive_parts(header, arrays)
