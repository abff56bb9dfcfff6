"""Validation of the arguments that the dimod samplers share. Each error names the argument."""

import os
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from numbers import Integral
from typing import Any

import dimod
import numpy as np

from replication.runtime.errors import InputError

MAX_SPINS = 2**32
"""The limit on variables × reads in one call: 4 GiB of samples."""
MAX_SWEEPS = 10**8
_MIN_BYTES_PER_READ = 16


class ArgumentTypeError(InputError, TypeError):
    """An argument has the wrong type. It is a `TypeError` too, as in Ocean."""


def validate_integer(name: str, value: Any, minimum: int) -> int:
    """Return the argument `name` as an integer of at least `minimum`."""
    is_integer = isinstance(value, (int, Integral))
    if not is_integer or value < minimum:
        error_type = InputError if is_integer else ArgumentTypeError
        raise error_type(f"`{name}`: expected an integer >= {minimum}, got {value!r}")
    return int(value)


def validate_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Check that the argument `name` is one of `choices`."""
    if value not in choices:
        raise InputError(f"`{name}`: expected one of {', '.join(map(repr, choices))}, got {value!r}")


def validate_read_count(num_reads: Any, variable_count: int) -> int:
    """Return `num_reads` as a positive integer whose samples fit in `MAX_SPINS` bytes."""
    read_count = validate_integer("num_reads", num_reads, minimum=1)
    if read_count * max(variable_count, _MIN_BYTES_PER_READ) > MAX_SPINS:
        raise InputError(
            f"`num_reads`: {read_count:,} reads of {variable_count:,} variables exceed 4 GiB; use several calls"
        )
    return read_count


def validate_sweep_count(num_sweeps: Any) -> int:
    """Return `num_sweeps` as an integer from 0 to `MAX_SWEEPS`."""
    if validate_integer("num_sweeps", num_sweeps, minimum=0) > MAX_SWEEPS:
        raise InputError(f"`num_sweeps`: expected at most {MAX_SWEEPS:,}, got {num_sweeps:,}")
    return int(num_sweeps)


def validate_betas(name: str, values: Any, *, allow_infinite: bool = False) -> np.ndarray:
    """Return the argument `name` as a non-empty float vector of non-negative values."""
    try:
        betas = np.array(values, float)
    except TypeError, ValueError:
        betas = np.empty(0)
    if betas.ndim != 1 or not betas.size or not betas.min() >= 0 or not (allow_infinite or betas.max() < np.inf):
        expected = "a sequence of numbers >= 0" if allow_infinite else "a sequence of finite numbers >= 0"
        raise InputError(f"`{name}`: expected {expected}, got {reprlib.repr(values)}")
    return betas


def make_generator(seed: Any) -> np.random.Generator:
    """Return NumPy's default generator for `seed`."""
    try:
        return _get_unseeded_generator(os.getpid()) if seed is None else np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        error_type = ArgumentTypeError if isinstance(error, TypeError) else InputError
        raise error_type(f"`seed`: expected an integer >= 0 or a Generator, got {seed!r}") from None


@cache
def _get_unseeded_generator(process_id: int) -> np.random.Generator:
    """Seeding takes longer than a small problem. The key gives a forked process its own stream."""
    return np.random.default_rng()


def sort_labels(labels: Iterable[Any]) -> list[Hashable]:
    """Sort `labels`, or keep their order if they are not comparable, as dimod does."""
    try:
        return sorted(labels)
    except TypeError:
        return list(labels)


def parse_initial_spins(
    sampler: dimod.Initialized,
    labels: Sequence[Hashable],
    initial_states: Any,
    generator: Any,
    read_count: int | None,
    seed: int | None = None,
) -> np.ndarray:
    """Apply dimod's rules for `initial_states` and their `generator`, and return int8 spins of shape (label, read)."""
    # dimod computes the states' energies, which is slow unless the model has no interactions.
    empty_model = dimod.BQM(dict.fromkeys(labels, 0.0), {}, 0.0, dimod.SPIN)
    try:
        spins = None if initial_states is None else _convert_to_spins(initial_states)
        states = sampler.parse_initial_states(empty_model, spins, generator, read_count, seed).initial_states
    except (TypeError, ValueError) as error:
        raise InputError(f"`initial_states` (with `initial_states_generator={generator}`): {error}") from None
    return states.record.sample[:, [states.variables.index(label) for label in labels]].T


def _convert_to_spins(samples: Any) -> tuple[np.ndarray, list[Hashable]]:
    """Convert samples to int8 spins. dimod's own conversion fails on Boolean and unsigned arrays."""
    values, labels = dimod.as_samples(samples)
    if not any(np.isin(values, domain).all() for domain in ((-1, 1), (0, 1))):
        raise ValueError(f"expected values of -1 and 1, or of 0 and 1, got {np.unique(values)[:5].tolist()}")
    return np.where(values > 0, np.int8(1), np.int8(-1)), labels
