"""The parameters of a circuit, with their limits."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from replication.runtime.settings import Settings

MAX_QUBITS = 16
MAX_UPLOADS = 10
MAX_TIME = 20
MAX_SHOTS = 10**15

Uploads = Annotated[int, Field(ge=1, le=MAX_UPLOADS)]
Time = Annotated[float, Field(ge=0, le=MAX_TIME)]
Energy = Annotated[float, Field(ge=-10, le=10)]
Shots = Annotated[int, Field(ge=1, le=MAX_SHOTS)]


class Circuit(Settings):
    """The map x -> U [S(x) U]^uploads |0...0⟩, with U = exp(-i H time). The defaults are the tutorial's."""

    n_qubits: int = Field(5, ge=1, le=MAX_QUBITS)
    uploads: Uploads = 2
    time: Time = 0.6
    coupling: Energy | tuple[Energy, ...] = 1.0
    """J: one value for the whole chain, or one for each bond. The fields have one value, or one for each qubit."""
    transverse_field: Energy | tuple[Energy, ...] = 0.9
    longitudinal_field: Energy | tuple[Energy, ...] = 0.8

    @model_validator(mode="after")
    def _validate_energy_counts(self) -> Self:
        sizes = {"coupling": self.n_qubits - 1, "transverse_field": self.n_qubits, "longitudinal_field": self.n_qubits}
        for name, size in sizes.items():
            values = getattr(self, name)
            if isinstance(values, tuple) and len(values) != size:
                raise ValueError(
                    f"{name}: expected one number, or {size} for {self.n_qubits} qubits, got {len(values)}"
                )
        return self

    @property
    def symmetric(self) -> bool:
        """Whether the chain is invariant under reflection."""
        energies = self.coupling, self.transverse_field, self.longitudinal_field
        return all(values == values[::-1] for values in energies if isinstance(values, tuple))

    @property
    def rotations(self) -> int:
        """The number of encoding gates: the highest frequency of one input, and the maximum column count."""
        return self.n_qubits * self.uploads

    @property
    def amplitudes_per_row(self) -> int:
        """The cost of simulating one row of several columns: uploads × 2^qubits."""
        return self.uploads << self.n_qubits


def count_required_uploads(n_qubits: int, column_count: int, minimum: int = 2) -> int:
    """Return the fewest uploads, from `minimum` to `MAX_UPLOADS`, that give every column an encoding gate."""
    return min(max(minimum, -(-column_count // n_qubits)), MAX_UPLOADS)
