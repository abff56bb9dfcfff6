"""Sets of Pauli observables, their expectation values, and shot noise."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from replication.qelm.kernels import compute_pauli_expectations
from replication.qelm.reservoir import States
from replication.runtime.errors import InputError

_MASKS = {"X": (1, 0), "Y": (1, 1), "Z": (0, 1)}
_LETTERS = {masks: letter for letter, masks in _MASKS.items()}


@dataclass(frozen=True)
class PauliSet:
    """Pauli strings i^|x & z| X^x Z^z, each as its bit masks (x, z). A qubit in both masks carries Y."""

    n_qubits: int
    masks: tuple[tuple[int, int], ...]

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def names(self) -> list[str]:
        """Labels such as X0 and Z1Z3."""
        sites = range(self.n_qubits)
        return [
            "".join(f"{_LETTERS[x >> i & 1, z >> i & 1]}{i}" for i in sites if (x | z) >> i & 1) for x, z in self.masks
        ]

    def compute_expectations(self, states: States) -> NDArray[np.float64]:
        """Map statevectors of shape (2^qubits, states) to expectations of shape (states, strings)."""
        if len(states) != 1 << self.n_qubits:
            raise ValueError(f"states: expected {1 << self.n_qubits} amplitudes, got {len(states)}")
        return compute_pauli_expectations(np.ascontiguousarray(states), np.array(self.masks))


def build_tutorial_set(n_qubits: int) -> PauliSet:
    """X, Y and Z on each qubit; XX, YY and ZZ on neighbours; ZZ on the other pairs. 33 for five qubits."""
    supports = [1 << i for i in range(n_qubits)] + [3 << i for i in range(n_qubits - 1)]
    local = [masks for support in supports for masks in ((support, 0), (support, support), (0, support))]
    distant = [(0, 1 << i | 1 << j) for i in range(n_qubits) for j in range(i + 2, n_qubits)]
    return PauliSet(n_qubits, (*local, *distant))


def build_weight_two_set(n_qubits: int) -> PauliSet:
    """Every string on one or two qubits, the tutorial's first. 105 for five qubits."""
    pairs = [
        (x_i << i | x_j << j, z_i << i | z_j << j)
        for i, j in combinations(range(n_qubits), 2)
        for (x_i, z_i), (x_j, z_j) in product(_LETTERS, repeat=2)
    ]
    return PauliSet(n_qubits, tuple(dict.fromkeys([*build_tutorial_set(n_qubits).masks, *pairs])))


def remove_mirror_images(pauli_set: PauliSet) -> PauliSet:
    """Drop each string that is an earlier one read from the other end of the chain."""

    def reverse_bits(mask: int) -> int:
        return int(f"{mask:0{pauli_set.n_qubits}b}"[::-1], 2)

    representatives: dict[tuple[int, int], tuple[int, int]] = {}
    for x, z in pauli_set.masks:
        representatives.setdefault(min((x, z), (reverse_bits(x), reverse_bits(z))), (x, z))
    return PauliSet(pauli_set.n_qubits, tuple(representatives.values()))


def build_distinct_set(n_qubits: int) -> PauliSet:
    """As many strings as the tutorial's, with each mirror image exchanged for a new string on two qubits."""
    return PauliSet(
        n_qubits, remove_mirror_images(build_weight_two_set(n_qubits)).masks[: len(build_tutorial_set(n_qubits))]
    )


PAULI_SETS: dict[str, Callable[[int], PauliSet]] = {
    "tutorial": build_tutorial_set,
    "distinct": build_distinct_set,
    "weight two": build_weight_two_set,
}


def build_pauli_set(observables: str | Sequence[str], n_qubits: int) -> PauliSet:
    """One of `PAULI_SETS` by its name, or the strings in a list.

    >>> build_pauli_set(["Z0", "Y2 X1"], 3).names
    ['Z0', 'X1Y2']
    """
    if isinstance(observables, str) and observables in PAULI_SETS:
        return PAULI_SETS[observables](n_qubits)
    if isinstance(observables, str) or not observables:
        names = ", ".join(map(repr, PAULI_SETS))
        raise InputError(f"observables: expected {names} or a list such as ['Z0', 'X1Y2'], got {observables!r}")
    masks = tuple(_parse_string(name, n_qubits) for name in observables)
    if len(set(masks)) < len(masks):
        raise InputError(f"observables: a Pauli string is listed twice in {observables!r}")
    return PauliSet(n_qubits, masks)


def _parse_string(name: str, n_qubits: int) -> tuple[int, int]:
    if not re.fullmatch(r"( *[XYZ][0-9]{1,2})+ *", name):
        raise InputError(f"observables: expected a Pauli string such as 'X1Y2', got {name!r}")
    x = z = 0
    for letter, digits in re.findall(r"([XYZ])([0-9]+)", name):
        site = int(digits)
        if site >= n_qubits or (x | z) >> site & 1:
            raise InputError(f"observables: expected different qubits from 0 to {n_qubits - 1}, got {name!r}")
        x |= _MASKS[letter][0] << site
        z |= _MASKS[letter][1] << site
    return x, z


def sample_shot_means(expectations: NDArray[np.float64], shots: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """The mean of `shots` outcomes of ±1 for each entry. Every observable and input has independent shots."""
    # Round, so that CPU-dependent low-order bits cannot change the draws.
    probabilities = np.clip((1 + expectations) / 2, 0, 1).round(10)
    return 2 * rng.binomial(shots, probabilities) / shots - 1
