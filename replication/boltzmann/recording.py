"""A plan together with its results. docs/formats.md specifies the file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from replication.boltzmann.archive import read_archive, write_archive
from replication.boltzmann.moments import flatten, unflatten
from replication.boltzmann.plan import DirectProtocol, Plan, TrainingProtocol
from replication.runtime.errors import InputError
from replication.runtime.settings import Settings

if TYPE_CHECKING:  # dimod and numba are slow to import, and recording I/O needs neither.
    import dimod

    from replication.boltzmann.model import BoltzmannMachine

FORMAT, VERSION = "recording", 2
HISTORY_COLUMNS = ("error", "broken", "clipped")


class DeviceSpan(Settings):
    """The remote device that sampled `network` from `first_iteration` until that network's next span."""

    network: int
    first_iteration: int
    solver: str
    graph_id: str | None
    region: str | None
    embedding: list[list[Any]] | None


@dataclass(frozen=True, eq=False)
class Recording[ProtocolT: TrainingProtocol | DirectProtocol = TrainingProtocol]:
    """The samples, training history and final parameters that a plan produced.

    Attributes
    ----------
    plan : Plan
        The plan that was run.
    sampler : str
        Name of the sampler or solver.
    hardware : bool or None
        True only for reads from a QPU; None if unknown, as for a third-party sampler.
    embedding : list of list or None
        Each unit's qubits at the first iteration.
    history : ndarray, shape (iteration, 3)
        Summed squared error, broken-chain fraction and clipped-weight fraction, over all phases in order.
    samples : ndarray of uint8, shape (phase, kept iteration, read, byte)
        Packed samples; `bits` unpacks one phase.
    parameters : ndarray, shape (network, unit, unit)
        Final parameters. They and `history` are NaN if no training was recorded.
    trace : ndarray, shape (iteration, moment)
        Flattened moments if `plan.protocol.trace` is set; otherwise it has no rows.
    devices : tuple of DeviceSpan
        Solver, working graph, region and embedding of each range of iterations. Empty for a local sampler.
    """

    plan: Plan[ProtocolT]
    sampler: str
    hardware: bool | None
    embedding: list[list[Any]] | None
    history: np.ndarray
    samples: np.ndarray
    parameters: np.ndarray
    trace: np.ndarray
    devices: tuple[DeviceSpan, ...] = ()

    def __post_init__(self) -> None:
        plan = self.plan
        samples_shape = (len(plan.networks), plan.protocol.kept, plan.protocol.reads, -(-len(plan.units) // 8))
        history_shape = (int(plan.iterations.sum()), len(HISTORY_COLUMNS))
        if (self.samples.shape, self.history.shape) != (samples_shape, history_shape):
            raise ValueError(
                f"the plan requires samples.shape={samples_shape} and history.shape={history_shape}, "
                f"got {self.samples.shape} and {self.history.shape}"
            )

    @property
    def origin(self) -> str:
        """The sampler's name, and whether it is quantum hardware."""
        if self.hardware:
            return f"D-Wave hardware ({self.sampler})"
        return self.sampler if self.hardware is None else f"{self.sampler} (no quantum hardware)"

    def bits(self, phase: int) -> np.ndarray:
        """Unpack the samples of one phase.

        Parameters
        ----------
        phase : int
            Phase index; negative values count from the end.

        Returns
        -------
        ndarray of uint8, shape (kept iteration, read, unit)
            0/1 samples. The reads of each iteration are sorted.
        """
        return np.unpackbits(self.samples[phase], axis=-1, count=len(self.plan.units))

    def get_machine(self, network: int) -> BoltzmannMachine:
        """Return the machine with the final parameters of the network at index `network`."""
        from replication.boltzmann.model import BoltzmannMachine

        return BoltzmannMachine(self.plan.units, self.parameters[network])

    def to_sampleset(self, phase: int) -> dimod.SampleSet:
        """Convert the samples of one phase.

        Parameters
        ----------
        phase : int
            Phase index.

        Returns
        -------
        dimod.SampleSet
            BINARY samples with an `iteration` column. Energies are NaN, because the weights change during training.
        """
        import dimod

        bits = self.bits(phase).view(np.int8)
        return dimod.SampleSet.from_samples(
            (bits.reshape(-1, bits.shape[2]), self.plan.units),
            dimod.BINARY,
            energy=np.full(bits[..., 0].size, np.nan),
            info={"sampler": self.sampler, "hardware": self.hardware},
            sort_labels=False,
            iteration=np.repeat(np.arange(len(bits)), bits.shape[1]),
        )

    @staticmethod
    def from_samplesets(plan: Plan, samplesets: Sequence[dimod.SampleSet], sampler: str) -> Recording:
        """Import samples that were drawn by another program.

        Parameters
        ----------
        plan : Plan
            The plan that the samples belong to.
        samplesets : sequence of dimod.SampleSet
            One per phase, over `plan.units`, with `kept × reads` reads in iteration order.
        sampler : str
            Name of the sampler.

        Returns
        -------
        Recording
            Its `history` and `parameters` are NaN, and `hardware` is None.
        """
        from replication.sampling.dimod_adapter import extract_spins

        kept, reads = plan.protocol.kept, plan.protocol.reads
        if len(samplesets) != len(plan.networks):
            raise InputError(f"samplesets: expected one for each of {len(plan.networks)} phases, got {len(samplesets)}")
        samples = []
        for phase, sampleset in enumerate(samplesets):
            if set(sampleset.variables) != set(plan.units) or sampleset.record.num_occurrences.sum() != kept * reads:
                raise InputError(f"samplesets[{phase}]: expected the variables plan.units and {kept} × {reads} reads")
            samples.append([pack_reads(spins > 0) for spins in np.hsplit(extract_spins(sampleset, plan.units), kept)])
        return _create_untrained_recording(plan, sampler, None, np.array(samples))

    @staticmethod
    def from_direct_draws(
        units: tuple[str, ...],
        samples: np.ndarray,
        moments: np.ndarray,
        *,
        sampler: str,
        seed: tuple[int, ...],
        context: Mapping[str, Any],
    ) -> Recording[DirectProtocol]:
        """Record independent draws that involved no training.

        Parameters
        ----------
        units : tuple of str
            Unit names.
        samples : ndarray of uint8, shape (phase, read, byte)
            The result of `pack_reads` for each phase.
        moments : ndarray, shape (phase, unit, unit)
            The draws' own moments, stored as `plan.targets`.
        sampler : str
            Name of the distribution that was sampled.
        seed : tuple of int
            Seed of the draws.
        context : mapping
            JSON metadata; `"trained": false` is added.

        Returns
        -------
        Recording
            Its protocol is a `DirectProtocol`.
        """
        phase_count, reads, _ = samples.shape
        protocol = DirectProtocol(reads=reads, seed=seed)
        context = {**context, "trained": False}
        plan = Plan(units, protocol, np.arange(phase_count), np.ones(phase_count, int), moments, context)
        return _create_untrained_recording(plan, sampler, False, samples[:, None])

    def save(self, path: str | Path, *, use_lzma: bool = False) -> None:
        """Write the recording to `path` atomically. `use_lzma` trades a few seconds for a smaller file."""
        header, arrays = self.plan.to_archive_parts()
        header |= {"sampler": self.sampler, "hardware": self.hardware, "embedding": self.embedding}
        header["devices"] = [span.model_dump(mode="json") for span in self.devices]
        arrays |= {
            "history": self.history.astype("<f4"),
            "samples": np.moveaxis(self.samples, -1, 0),  # Byte-major order compresses better.
            "parameters": flatten(self.parameters).astype("<f8"),
            "trace": self.trace.astype("<f4"),
        }
        write_archive(Path(path), FORMAT, VERSION, header, arrays, use_lzma=use_lzma)

    @staticmethod
    def load(path: str | Path) -> Recording[Any]:
        """Read a recording of any released format version from `path`.

        Raises
        ------
        InputError
            If the file is missing, corrupt, of another format or of a newer version.
        """
        with read_archive(Path(path), FORMAT, VERSION) as (header, arrays):
            return Recording(
                Plan.from_archive_parts(header, arrays),
                header["sampler"],
                header["hardware"],
                header["embedding"],
                arrays["history"],
                np.moveaxis(arrays["samples"], 0, -1),
                unflatten(arrays["parameters"]),
                arrays["trace"],
                tuple(map(DeviceSpan.model_validate, header.get("devices", ()))),
            )


def pack_reads(bits: np.ndarray) -> np.ndarray:
    """Pack (unit, read) bits into sorted (read, byte) rows, with the first unit in the highest bit."""
    packed = np.packbits(bits, axis=0)
    return packed[:, np.lexsort(packed[::-1])].T


def _create_untrained_recording(
    plan: Plan[Any], sampler: str, hardware: bool | None, samples: np.ndarray
) -> Recording[Any]:
    history = np.full((plan.iterations.sum(), len(HISTORY_COLUMNS)), np.nan)
    parameters = np.full((plan.network_count, len(plan.units), len(plan.units)), np.nan)
    return Recording(plan, sampler, hardware, None, history, samples, parameters, np.empty((0, 0)))
