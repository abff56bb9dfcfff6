"""The parameters of each kind of sampler. docs/parameters.md describes each field."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from replication.runtime.settings import Settings

SweepCount = Annotated[int, Field(ge=1, le=1_000_000)]
MAX_TRANSVERSE_BETA = 1024
"""The limit on β and βΓ with a transverse field. The slice count, and so the run time, is proportional to them."""
_LOCAL_PACKAGES = ("dimod.", "dwave.samplers.", "replication.")


class BaseSamplerSettings(Settings):
    """The base class of every sampler's settings."""

    @property
    def remote(self) -> bool:
        """Whether sampling may contact a solver. Only `replication collect` runs such a sampler."""
        return False


class GibbsSettings(BaseSamplerSettings):
    """Heat-bath sweeps of the logical problem at β = 1."""

    kind: Literal["gibbs"] = "gibbs"
    sweeps: SweepCount
    persistent: bool = False


class EmbeddedSettings(BaseSamplerSettings):
    """How a logical problem is programmed on a device's chains."""

    chain_strength: PositiveFloat = 1.0
    auto_scale: bool = False
    gauges: NonNegativeInt = 0
    shim_rounds: NonNegativeInt = 0
    shim_step: PositiveFloat = 0.1


class GraphSettings(EmbeddedSettings):
    """A generated hardware graph, for samplers that report none."""

    topology: Literal["chimera", "pegasus", "zephyr"] = "chimera"
    size: Annotated[int, Field(ge=1, le=32)] | None = None
    missing_qubits: Annotated[float, Field(ge=0, lt=1)] = 0.0
    chip_seed: NonNegativeInt = 0


class EmulatorSettings(GraphSettings):
    """The annealer emulator, with a geometric schedule from `beta_start` to `beta_end`."""

    kind: Literal["emulator"] = "emulator"
    sweeps: SweepCount
    beta_start: PositiveFloat
    beta_end: PositiveFloat
    bias_offset: NonNegativeFloat = 0.0
    coupler_offset: NonNegativeFloat = 0.0
    bias_jitter: NonNegativeFloat = 0.0
    coupler_jitter: NonNegativeFloat = 0.0
    transverse_field: Annotated[NonNegativeFloat, Field(exclude_if=lambda field: field == 0)] = 0.0
    """Γ at the first sweep, in units of J. It is not stored when 0, so a thermal plan is the same file without it."""

    @model_validator(mode="after")
    def _validate_transverse_field(self) -> Self:
        max_beta = max(self.beta_start, self.beta_end, self.beta_end * self.transverse_field)
        if self.transverse_field and max_beta > MAX_TRANSVERSE_BETA:
            raise ValueError(
                f"with a transverse_field, each beta and beta_end × transverse_field may be at most "
                f"{MAX_TRANSVERSE_BETA:,}, got {max_beta:g}"
            )
        if self.transverse_field and self.sweeps < 2:
            raise ValueError("a transverse_field needs sweeps >= 2, because it is 0 at the last sweep")
        return self


class DimodSettings(GraphSettings):
    """A dimod sampler by import path, with its constructor's `arguments` and the `options` of its `sample`."""

    kind: Literal["dimod"] = "dimod"
    path: Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")]
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    embed: bool = False
    local: bool = False

    @property
    def remote(self) -> bool:
        return not (self.local or self.path.startswith(_LOCAL_PACKAGES))


class QpuSettings(EmbeddedSettings):
    """A D-Wave QPU, reached through the cloud client."""

    kind: Literal["qpu"] = "qpu"
    solver: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def remote(self) -> bool:
        return True


SamplerSettings = Annotated[GibbsSettings | EmulatorSettings | DimodSettings | QpuSettings, Field(discriminator="kind")]
