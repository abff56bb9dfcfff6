"""The parameters of the tutorial's experiments."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from replication.qelm.settings import Circuit, Energy, Shots, Time, Uploads
from replication.runtime.settings import Settings

Points = Annotated[int, Field(ge=10, le=100_000)]


class Wave(Settings):
    """One term of the target: amplitude × sin(frequency × x)."""

    frequency: PositiveFloat
    amplitude: float


class QelmSettings(Circuit):
    """The `qelm` section of params.yaml, which documents each key. Its chain is uniform."""

    coupling: Energy = 1.0
    transverse_field: Energy = 0.9
    longitudinal_field: Energy = 0.8
    ridge: NonNegativeFloat = 1e-8
    target: tuple[Wave, ...] = Field(
        default_factory=lambda: (Wave(frequency=3, amplitude=1), Wave(frequency=7, amplitude=0.5))
    )
    train_points: Points = 80
    test_points: Points = 400
    weak_time: Time = 0.15
    strong_time: Time = 0.6
    max_uploads: Uploads = 4
    shots: tuple[Shots, ...] = Field(tuple(10**power for power in range(2, 9)), min_length=1)
    label_noise: NonNegativeFloat = 0.1
    repeats: int = Field(100, ge=2, le=10_000)

    @model_validator(mode="after")
    def _validate_target(self) -> Self:
        if len({wave.frequency for wave in self.target}) < len(self.target):
            raise ValueError("target: a frequency is listed twice")
        if not any(wave.amplitude for wave in self.target):
            raise ValueError("target: expected a wave whose amplitude is not 0")
        return self
