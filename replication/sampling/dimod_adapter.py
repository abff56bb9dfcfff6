"""An adapter from any dimod sampler, named by its import path, to the interfaces of training."""

import inspect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import dimod
import numpy as np

from replication.runtime.errors import InputError
from replication.sampling.device import Anneal, Chip
from replication.sampling.ising import Ising
from replication.sampling.logical import Draw
from replication.sampling.settings import DimodSettings


def load_sampler(settings: DimodSettings) -> Any:
    """Construct the sampler at `settings.path`, and validate the options of its `sample`."""
    try:
        sampler = resolve_name(settings.path)(**settings.arguments)
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(f"sampler {settings.path}: {error}") from None
    if not isinstance(sampler, dimod.Sampler):
        raise InputError(f"sampler {settings.path}: expected a dimod sampler, got {type(sampler).__name__}")
    # Ocean's samplers ignore unknown keywords, so a misspelt option would have no effect and raise no error.
    known = {*sampler.parameters, *inspect.signature(sampler.sample).parameters}
    if unknown := sorted(set(settings.options) - known):
        raise InputError(f"sampler {settings.path}: unknown option {unknown[0]!r}")
    if reserved := sorted({"num_reads", "seed"} & set(settings.options)):
        raise InputError(f"sampler {settings.path}: training sets {reserved[0]!r}; remove it from the options")
    return sampler


def extract_spins(samples: dimod.SampleSet, labels: Sequence[Hashable]) -> np.ndarray:
    """Return int8 spins of shape (label, read), undoing any sorting of columns and aggregation of rows."""
    columns = [samples.variables.index(label) for label in labels]
    rows = np.repeat(samples.record.sample[:, columns], samples.record.num_occurrences, axis=0)
    return np.where(rows.T > 0, np.int8(1), np.int8(-1))


@dataclass(frozen=True, eq=False)
class DimodAdapter:
    """A dimod sampler as a logical sampler, or as a device with the given chip."""

    sampler: Any
    options: dict[str, Any]
    chip: Chip

    def draw(self, problem: Ising, read_count: int, rng: np.random.Generator) -> Draw:
        """See `LogicalSampler.draw`."""
        run_anneal = self.bind_graph(range(len(problem.biases)), problem.heads, problem.tails)
        return Draw(run_anneal(problem, read_count, rng))

    def bind_graph(self, qubits: Sequence[Hashable], heads: np.ndarray, tails: np.ndarray) -> Anneal:
        """See `Device.bind_graph`."""

        def run_anneal(problem: Ising, read_count: int, rng: np.random.Generator) -> np.ndarray:
            defaults = {"num_reads": read_count, "seed": int(rng.integers(2**31)), "auto_scale": False}
            supported = {name: value for name, value in defaults.items() if name in self.sampler.parameters}
            spins = extract_spins(self.sampler.sample(problem.to_bqm(qubits), **supported | self.options), qubits)
            if spins.shape[1] != read_count:
                raise InputError(
                    f"{type(self.sampler).__name__} returned {spins.shape[1]} reads for num_reads={read_count}"
                )
            return spins

        return run_anneal
