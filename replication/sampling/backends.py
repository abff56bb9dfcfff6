"""Construction of samplers from their settings. Each `kind` has one function in `_FACTORIES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import dimod
import dwave.graphs as graphs
import networkx as nx
import numpy as np

from replication.runtime.errors import InputError
from replication.sampling.device import Chip, Device, Emulator, Noise
from replication.sampling.dimod_adapter import DimodAdapter, load_sampler
from replication.sampling.embedded import ChainLayout, EmbeddedSampler
from replication.sampling.embedding import Chains, find_clique_embedding
from replication.sampling.logical import Gibbs, LogicalSampler
from replication.sampling.settings import (
    DimodSettings,
    EmbeddedSettings,
    EmulatorSettings,
    GibbsSettings,
    GraphSettings,
    SamplerSettings,
)

_TOPOLOGIES = {  # the sizes of the 2X, the Advantage and the Advantage2
    "chimera": (graphs.chimera_graph, 12),
    "pegasus": (graphs.pegasus_graph, 16),
    "zephyr": (graphs.zephyr_graph, 12),
}


@dataclass(frozen=True, eq=False)
class Backend:
    """A factory of samplers, with their provenance.

    Attributes
    ----------
    make
        Creates the sampler for the network with the given index.
    chains
        The embedding, if there is one.
    hardware
        Whether the reads come from a QPU. None if that is unknown, as for a remote dimod sampler.
    """

    name: str
    make: Callable[[int], LogicalSampler]
    chains: Chains | None = None
    hardware: bool | None = False


def open_backend(settings: SamplerSettings, units: int, multiple: int = 1) -> Backend:
    """Create a local backend for `units` fully connected units. `multiple` is that of `find_clique_embedding`."""
    if settings.kind not in _FACTORIES:
        raise InputError(f"a {settings.kind} sampler runs only through `replication collect`")
    return _FACTORIES[settings.kind](settings, units, multiple)


def build_hardware_graph(settings: GraphSettings) -> Any:
    """Return the frozen networkx graph of the settings' topology, without its missing qubits."""
    return _build_lattice(settings.topology, settings.size, settings.missing_qubits, settings.chip_seed)


@lru_cache(8)
def _build_lattice(topology: str, size: int | None, missing_fraction: float, seed: int) -> Any:
    build, default_size = _TOPOLOGIES[topology]
    graph = build(size or default_size)
    shuffled_qubits = np.random.default_rng([seed, 1]).permutation(sorted(graph))
    graph.remove_nodes_from(shuffled_qubits[: round(missing_fraction * len(graph))].tolist())
    return nx.freeze(graph)


def verify_embedding(chains: Sequence[Sequence[Any]] | None, settings: SamplerSettings) -> bool | None:
    """Validate an emulator's embedding with minorminer. Return None for any other sampler."""
    from minorminer.utils import is_valid_embedding

    if chains is None or settings.kind != "emulator":
        return None
    return is_valid_embedding(dict(enumerate(chains)), nx.complete_graph(len(chains)), build_hardware_graph(settings))


def build_emulator(settings: EmulatorSettings) -> Emulator:
    """Create the emulated device that `settings` describe."""
    deviations = settings.model_dump(include={"bias_offset", "coupler_offset", "bias_jitter", "coupler_jitter"})
    betas = np.geomspace(settings.beta_end, settings.beta_start, settings.sweeps)[::-1]  # a single sweep is at beta_end
    transverse = None
    if settings.transverse_field:
        transverse = np.linspace(settings.beta_end * settings.transverse_field, 0, settings.sweeps)
    return Emulator(
        Chip(build_hardware_graph(settings)), betas, Noise(**deviations, seed=settings.chip_seed), transverse
    )


def _open_embedded(name: str, device: Device, settings: EmbeddedSettings, units: int, multiple: int) -> Backend:
    chains = find_clique_embedding(units, device.chip.graph, multiple)
    layout = ChainLayout.from_chains(chains, device.chip.graph)
    return Backend(name, lambda _: EmbeddedSampler(device, layout, settings), chains)


def _open_gibbs(settings: GibbsSettings, units: int, multiple: int) -> Backend:
    return Backend("Gibbs sampler", lambda _: Gibbs(settings.sweeps, settings.persistent))


def _open_emulator(settings: EmulatorSettings, units: int, multiple: int) -> Backend:
    name = "classical path-integral simulation of an annealer" if settings.transverse_field else "annealer emulator"
    return _open_embedded(name, build_emulator(settings), settings, units, multiple)


def get_chip(sampler: Any, settings: DimodSettings) -> Chip:
    """Return a structured sampler's own graph, or else the generated graph of `settings`."""
    return Chip(
        sampler.to_networkx_graph() if isinstance(sampler, dimod.Structured) else build_hardware_graph(settings)
    )


def _open_dimod(settings: DimodSettings, units: int, multiple: int) -> Backend:
    sampler = load_sampler(settings)
    adapter = DimodAdapter(sampler, dict(settings.options), get_chip(sampler, settings))
    backend = Backend(settings.path, lambda _: adapter)
    if isinstance(sampler, dimod.Structured) or settings.embed:
        backend = _open_embedded(settings.path, adapter, settings, units, multiple)
    return replace(backend, hardware=None if settings.remote else False)


_FACTORIES: dict[str, Callable[..., Backend]] = {"gibbs": _open_gibbs, "emulator": _open_emulator, "dimod": _open_dimod}
