"""The user's choices, and the circuits that they leave to model selection."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from replication.qelm.features import validate_column_count
from replication.qelm.observables import PAULI_SETS
from replication.qelm.settings import MAX_QUBITS, Circuit, Shots, Time, Uploads, count_required_uploads
from replication.regression.dataset import Dataset
from replication.regression.split import Order
from replication.runtime.errors import InputError
from replication.runtime.settings import Settings

MAX_AMPLITUDES = 2**27
"""The limit on rows × uploads × 2^qubits with several input columns, which need a statevector for each row."""
SIZES = ((5, 2, "tutorial"), (5, 2, "weight two"), (6, 4, "weight two"), (7, 8, "weight two"))
"""The qubits, uploads and observables of each candidate circuit."""


class MeasuredCircuit(Circuit):
    observables: str = "tutorial"

    @property
    def feature_count(self) -> int:
        return len(PAULI_SETS[self.observables](self.n_qubits))


class Options(Settings):
    """None leaves a value to model selection."""

    qubits: int | None = Field(None, ge=1, le=MAX_QUBITS)
    uploads: Uploads | None = None
    observables: Literal["tutorial", "distinct", "weight two"] | None = None
    time: Time = 0.6
    ridge: NonNegativeFloat | None = None
    shots: Shots | None = None
    split: Order | None = None
    test_fraction: float = Field(0.25, gt=0, lt=1)

    @property
    def has_fixed_size(self) -> bool:
        return self.qubits is not None or self.uploads is not None


def list_circuits(options: Options, data: Dataset) -> list[MeasuredCircuit]:
    """Return the candidates, smallest first. Unless given, uploads grow until every column has an encoding gate."""
    column_count = data.column_count
    sizes = [(options.qubits or 5, options.uploads or 2, "tutorial")] if options.has_fixed_size else SIZES
    circuits = [
        MeasuredCircuit(
            n_qubits=qubits,
            uploads=options.uploads or count_required_uploads(qubits, column_count, uploads),
            time=options.time,
            observables=options.observables or observables,
        )
        for qubits, uploads, observables in sizes
    ]
    automatic_size = [{"qubits": None, "uploads": None}] if options.has_fixed_size else []
    try:
        validate_column_count(circuits[-1], column_count)
    except InputError as error:
        raise InputError(f"{data.source_name}: {error} (`inputs`, `qubits`, `uploads`)", automatic_size) from None
    circuits = [circuit for circuit in dict.fromkeys(circuits) if circuit.rotations >= column_count]

    smallest = circuits[0]
    max_rows = MAX_AMPLITUDES // smallest.amplitudes_per_row
    if column_count > 1 and len(data) > max_rows:
        raise InputError(
            f"{data.source_name}: {len(data):,} rows, but with several inputs {smallest.n_qubits} qubits "
            f"and {smallest.uploads} uploads allow at most {max_rows:,}; lower `qubits` or `uploads`",
            automatic_size,
        )
    return circuits
