"""Compares our emulators and Ocean's with 100,000 D-Wave 2X reads from Los Alamos National Laboratory."""

from collections.abc import Hashable, Iterator
from typing import Any

import dimod
import dwave.graphs as graphs
import numpy as np
import pandas as pd
from minorminer import busclique

from replication.election.downloads import fetch_file
from replication.params import Params
from replication.runtime.files import read_json
from replication.sampling.backends import build_emulator
from replication.sampling.dimod_adapter import extract_spins, load_sampler
from replication.sampling.ising import Ising
from replication.sampling.settings import EmulatorSettings
from replication.studies.peers import build_ocean_samplers, select_portable_rows

KEYS = ("seed", "samplers.emulator")
ORIGIN = (
    "Real D-Wave 2X reads of a 30-qubit problem (Los Alamos National Laboratory), and the annealer emulator, thermal "
    "and as a classical path-integral simulation."
)
HARDWARE = "D-Wave 2X (real reads)"
_EMULATORS: dict[str, dict[str, float]] = {
    "emulator": {},
    "emulator with offsets": {"bias_offset": 0.05, "coupler_offset": 0.02},
    "emulator, 2,000 sweeps": {"sweeps": 2000},
    "transverse field": {"transverse_field": 1.0},
    "transverse field, 2,000 sweeps": {"transverse_field": 1.0, "sweeps": 2000},
}
_READS, _OCEAN_READS, _OCEAN_SWEEPS = 100_000, 1000, (100, 400)
_ROTOR_ANGLES = 256


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    instance = read_json(fetch_file("ran1_1.json"))
    linear = dict.fromkeys(instance["variable_ids"], 0.0) | {
        term["id"]: term["coeff"] for term in instance["linear_terms"]
    }
    quadratic = {(term["id_head"], term["id_tail"]): term["coeff"] for term in instance["quadratic_terms"]}
    bqm = dimod.BQM(linear, quadratic, 0.0, dimod.SPIN)
    tables = _compare_samplers(params, bqm, _load_hardware_reads(list(bqm.variables)), _READS, _OCEAN_READS)
    return tables | {"chip": _describe_working_graph()}


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    """A frustrated square, with each of its states once in place of real reads."""
    bqm = dimod.BQM.from_ising({}, {(0, 4): 1, (4, 1): 1, (1, 5): 1, (5, 0): -1})
    all_states = extract_spins(dimod.ExactSolver().sample(bqm), list(bqm.variables)).T
    tables = _compare_samplers(params, bqm, all_states, reads=64, ocean_reads=8)
    return {table_name: select_portable_rows(table) for table_name, table in tables.items()}


def _compare_samplers(
    params: Params, bqm: dimod.BQM, hardware_reads: np.ndarray, reads: int, ocean_reads: int
) -> dict[str, pd.DataFrame]:
    """Reads are shaped (read, qubit), with the qubits in the model's order."""
    default_settings, rng = params.samplers["emulator"].model_dump(), np.random.default_rng(params.seed)
    plotted_reads = {HARDWARE: hardware_reads} | dict(_sample_emulators(bqm, default_settings, reads, rng))
    all_reads = plotted_reads | dict(_sample_ocean(bqm, default_settings, ocean_reads, rng))
    ground_energy = min(_compute_energies(bqm, spins).min() for spins in all_reads.values())
    frequencies = pd.DataFrame(
        {name: _compute_class_frequencies(bqm, spins, ground_energy) for name, spins in all_reads.items()}
    ).fillna(0.0)
    ground_frequencies = frequencies.loc[ground_energy].sort_values(HARDWARE, ascending=False, kind="stable")
    levels, ground_states, distances = [], [], []
    for name, spins in plotted_reads.items():
        energies, counts = np.unique(_compute_energies(bqm, spins), return_counts=True)
        levels.append(pd.DataFrame({"energy": energies, "count": counts, "sampler": name}))
        sampler_frequencies = ground_frequencies[name].to_numpy()
        ground_states.append(
            pd.DataFrame(
                {
                    "sampler": name,
                    "rank": np.arange(len(sampler_frequencies)) + 1,
                    "share": sampler_frequencies / sampler_frequencies.sum(),
                }
            )
        )
    for name, spins in all_reads.items():
        # Total variation equals the summed deficit of the under-sampled classes, which is a binomial proportion.
        deficit = frequencies[frequencies[name] < frequencies[HARDWARE]].sum()
        stderr = np.sqrt(deficit[name] * (1 - deficit[name]) / len(spins))
        distances.append((name, len(spins), ground_frequencies[name].sum(), deficit[HARDWARE] - deficit[name], stderr))
    return {
        "levels": pd.concat(levels),
        "ground_states": pd.concat(ground_states),
        "distances": pd.DataFrame(distances, columns=["sampler", "reads", "ground", "distance", "stderr"]),
    }


def _compute_energies(bqm: dimod.BQM, spins: np.ndarray) -> np.ndarray:
    return bqm.energies((spins, list(bqm.variables)))


def _compute_class_frequencies(bqm: dimod.BQM, spins: np.ndarray, ground_energy: float) -> pd.Series:
    """Return relative frequencies by (energy, state). Each ground state is a class, and so is each higher energy.

    The problem has no biases, so states that differ by a global spin flip are merged.
    """
    energies = _compute_energies(bqm, spins)
    states = (spins == spins[:, :1]) @ (1 << np.arange(spins.shape[1]))
    classes = pd.DataFrame({"energy": energies, "state": np.where(energies == ground_energy, states, -1)})
    return classes.value_counts(normalize=True).sort_index()


def _sample_emulators(
    bqm: dimod.BQM, default_settings: dict[str, Any], reads: int, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    problem = Ising.from_bqm(bqm)
    for name, changes in _EMULATORS.items():
        device = build_emulator(EmulatorSettings.from_mapping(default_settings | changes, "samplers.emulator"))
        run_anneal = device.bind_graph(list(bqm.variables), problem.heads, problem.tails)
        is_slow = {"transverse_field", "sweeps"} <= changes.keys()
        yield name, run_anneal(problem, reads // 10 if is_slow else reads, rng).T


def _sample_ocean(
    bqm: dimod.BQM, default_settings: dict[str, Any], reads: int, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """Sample with Ocean's two transverse-field samplers.

    Ocean projects each rotor to a spin stochastically, which adds excited reads, so the nearest spin is reported too.
    """
    qubits = list(bqm.variables)
    for sweeps in _OCEAN_SWEEPS:
        peers = build_ocean_samplers(
            EmulatorSettings.from_mapping(default_settings | {"sweeps": sweeps}, "samplers.emulator")
        )
        for name, extra in (("Ocean path integral", {}), ("Ocean rotor", {"project_states": (False, False)})):
            options = peers[name].options | extra | {"num_reads": reads, "seed": int(rng.integers(2**31))}
            sampleset = load_sampler(peers[name]).sample(bqm, **options)
            yield f"{name}, {sweeps} sweeps", extract_spins(sampleset, qubits).T
            if "rotor_states" in sampleset.info:
                angles = sampleset.info["rotor_states"][:, [sampleset.variables.index(qubit) for qubit in qubits]]
                nearest_spins = np.where(np.cos(2 * np.pi * angles / _ROTOR_ANGLES) > 0, 1, -1)
                yield f"{name}, {sweeps} sweeps, nearer spin", nearest_spins


def _load_hardware_reads(qubits: list[Hashable]) -> np.ndarray:
    parts = []
    for file_index in range(1, 5):
        result = read_json(fetch_file(f"ran1_1_is_{file_index}.json"))
        columns = [result["variable_ids"].index(qubit) for qubit in qubits]
        spins, counts = ([row[key] for row in result["solutions"]] for key in ("solution", "num_occurrences"))
        parts.append(np.repeat(np.array(spins, np.int8)[:, columns], counts, axis=0))
    return np.concatenate(parts)


def _describe_working_graph() -> pd.DataFrame:
    instance = read_json(fetch_file("ran1_2.json"))
    edges = [(term["id_head"], term["id_tail"]) for term in instance["quadratic_terms"]]
    graph = graphs.chimera_graph(12, node_list=instance["variable_ids"], edge_list=edges)
    clique = next(n for n in range(49, 0, -1) if busclique.find_clique_embedding(n, graph, seed=0, use_cache=False))
    return pd.DataFrame({"qubits": [len(graph)], "couplers": [len(edges)], "largest_regular_clique": [clique]})
