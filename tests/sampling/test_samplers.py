"""The two dimod samplers, against enumeration, Ocean's annealer and dimod's own conformance suite."""

import os
import platform
import subprocess
import sys
import unittest

import dimod
import dimod.testing
import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.samplers import SimulatedAnnealingSampler
from dwave.system import EmbeddingComposite, FixedEmbeddingComposite, TilingComposite
from dwave.system.samplers.dwave_sampler import qpu_graph
from hypothesis import given
from hypothesis import strategies as st
from minorminer import busclique

from replication import AnnealerEmulator, GibbsSampler
from replication.runtime.errors import InputError
from replication.sampling.device import Noise
from replication.sampling.embedding import find_clique_embedding
from tests.oracles import (
    compute_boltzmann_distribution,
    get_state_indices,
    have_equal_means,
    make_random_bqm,
    matches_distribution,
)

CELL = graphs.chimera_graph(1)


@dimod.testing.load_sampler_bqm_tests(GibbsSampler)
class TestGibbsConformance(unittest.TestCase):
    def test_sampler_api(self):
        dimod.testing.assert_sampler_api(GibbsSampler())


def make_embedded_emulator():
    return EmbeddingComposite(AnnealerEmulator(graphs.chimera_graph(2)))


@pytest.mark.filterwarnings("ignore:Setting the shape on a NumPy array:DeprecationWarning:dimod")
@dimod.testing.load_sampler_bqm_tests(make_embedded_emulator)
class TestEmulatorConformance(unittest.TestCase):
    def test_sampler_api(self):
        dimod.testing.assert_sampler_api(AnnealerEmulator(CELL))
        dimod.testing.assert_structured_api(AnnealerEmulator(CELL))


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("beta", [0.0, 0.4, 1.0])
def test_gibbs_matches_enumeration(vartype, beta):
    labels = ["b", 3, ("x", 1), "a", 0, 2.5]
    bqm = make_random_bqm(nx.complete_graph(labels), np.random.default_rng(0), vartype=vartype)
    samples = GibbsSampler().sample(bqm, num_reads=100_000, beta=beta, num_sweeps=100, seed=1)
    assert matches_distribution(get_state_indices(samples, labels), compute_boltzmann_distribution(bqm, labels, beta))
    assert not matches_distribution(
        get_state_indices(samples, labels), compute_boltzmann_distribution(bqm, labels, beta + 0.1)
    )


def test_emulator_at_constant_beta_matches_enumeration():
    bqm = make_random_bqm(CELL, np.random.default_rng(0), 0.3)
    samples = AnnealerEmulator(CELL).sample(bqm, num_reads=100_000, beta_schedule=[1.3] * 50, auto_scale=False, seed=1)
    assert matches_distribution(
        get_state_indices(samples, list(CELL)), compute_boltzmann_distribution(bqm, list(CELL), 1.3)
    )


def test_short_anneal_matches_ocean():
    graph, betas = graphs.chimera_graph(5), np.geomspace(0.1, 3, 8)
    bqm = dimod.BQM("SPIN")
    bqm.add_variables_from((node, 0) for node in sorted(graph))  # both sweep in this order
    bqm.update(make_random_bqm(graph, np.random.default_rng(0), 0.2))
    actual = AnnealerEmulator(graph).sample(bqm, num_reads=4000, beta_schedule=betas, auto_scale=False, seed=1)
    options = {"beta_schedule_type": "custom", "proposal_acceptance_criteria": "Gibbs"}
    expected = SimulatedAnnealingSampler().sample(bqm, num_reads=4000, beta_schedule=betas, seed=1, **options)
    records = (dimod.keep_variables(samples, sorted(graph)).record for samples in (actual, expected))
    assert have_equal_means(*(record.sample for record in records))
    assert have_equal_means(actual.record.energy, expected.record.energy)


@given(st.integers(0, 40), st.sampled_from(["SPIN", "BINARY"]), st.integers(1, 140), st.integers(0, 1000))
def test_energies_match_dimod(size, vartype, read_count, seed):
    bqm = make_random_bqm(nx.gnp_random_graph(size, 0.5, seed), np.random.default_rng(seed), 3, vartype)
    samples = GibbsSampler().sample(bqm, num_reads=read_count, num_sweeps=1, seed=seed)
    assert len(samples) == read_count
    dimod.testing.assert_sampleset_energies(samples, bqm)


def test_chains_start_from_initial_states():
    bqm, states = dimod.BQM({}, {"ab": -50.0}, 0, "SPIN"), [{"b": 1, "a": 1}, {"b": -1, "a": -1}]
    samples = GibbsSampler().sample(bqm, initial_states=states, num_reads=4, num_sweeps=9, seed=0)
    assert samples.record.sample[:, 0].tolist() == [1, -1, 1, -1]


def test_emulator_finds_ground_state_with_fixed_embedding():
    graph, bqm = graphs.chimera_graph(3), make_random_bqm(nx.complete_graph(6), np.random.default_rng(0))
    sampler = FixedEmbeddingComposite(AnnealerEmulator(graph), dict(enumerate(find_clique_embedding(6, graph))))
    best = sampler.sample(bqm, num_reads=100, seed=0).first
    assert best.energy == pytest.approx(dimod.ExactSolver().sample(bqm).first.energy)


def test_weights_are_auto_scaled_or_range_checked():
    sampler = AnnealerEmulator(CELL)
    for bias in (0.001, 500):
        samples = sampler.sample_ising({0: bias}, {}, num_reads=20_000, beta_schedule=[0.25], seed=0)
        assert matches_distribution(
            get_state_indices(samples, [0]), compute_boltzmann_distribution(dimod.BQM({0: 2}, {}, 0, "SPIN"), [0], 0.25)
        )
    with pytest.raises(InputError, match=r"1\.5 times its limit"):
        sampler.sample_ising({}, {(0, 4): 1.5}, auto_scale=False)


@pytest.mark.parametrize(("h", "j"), [({99: 1}, {}), ({}, {(0, 1): 1})])
def test_missing_qubit_or_coupler_is_rejected(h, j):
    with pytest.raises(dimod.exceptions.BinaryQuadraticModelStructureError):
        AnnealerEmulator(CELL).sample_ising(h, j)


@pytest.mark.parametrize(("kind", "is_static"), [("bias_offset", True), ("bias_jitter", False)])
def test_offsets_are_static_and_jitter_is_redrawn(kind, is_static):
    graph = graphs.chimera_graph(6)
    sampler, zero_biases = AnnealerEmulator(graph, noise=Noise(**{kind: 0.1})), dict.fromkeys(graph, 0.0)
    options = {"num_reads": 4000, "beta_schedule": [2.0], "auto_scale": False}
    errors = [
        np.arctanh(sampler.sample_ising(zero_biases, {}, seed=s, **options).record.sample.mean(0)) / 2 for s in (0, 1)
    ]
    assert errors[0].std() == pytest.approx(0.1, rel=0.2)
    assert np.corrcoef(errors)[0, 1] == pytest.approx(float(is_static), abs=0.25)


@pytest.mark.parametrize("kind", ["coupler_offset", "coupler_jitter"])
def test_coupler_noise_has_given_standard_deviation(kind):
    graph = nx.Graph((2 * pair, 2 * pair + 1) for pair in range(200))
    sampler = AnnealerEmulator(graph, noise=Noise(**{kind: 0.1}))
    samples = sampler.sample_ising({}, dict.fromkeys(graph.edges, 0), num_reads=4000, beta_schedule=[2.0], seed=0)
    spins = samples.record.sample
    assert (np.arctanh((spins[:, ::2] * spins[:, 1::2]).mean(axis=0)) / 2).std() == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize(
    "options",
    [{"num_reads": 0}, {"num_reads": 1.5}, {"num_reads": 10**12}, {"beta": -1}, {"beta": np.nan}, {"beta": "hot"},
     {"num_sweeps": -1}, {"seed": -1}, {"initial_states": [{"z": 1}]}, {"initial_states": [{"a": 3}]}],
)  # fmt: skip
def test_invalid_argument_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        GibbsSampler().sample_ising({"a": 1}, {}, **options)


def test_unknown_keyword_warns():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        GibbsSampler().sample_ising({"a": 1}, {}, sweeps=3)


def test_transverse_schedule_gives_quantum_magnetisation():
    options = {"num_reads": 20_000, "beta_schedule": [2.0] * 30, "auto_scale": False, "seed": 0}
    samples = AnnealerEmulator(CELL).sample_ising({0: 1.0}, {}, transverse_schedule=[2.0] * 30, **options)
    exact = -np.tanh(2 * np.sqrt(2)) / np.sqrt(2)  # one qubit with h = Γ = 1, at β = 2; a thermal one has -0.96
    assert samples.record.sample.mean() == pytest.approx(exact, abs=0.03)
    assert samples.info == {"emulated": True, "dynamics": "path integral"}


@pytest.mark.parametrize(
    ("graph", "topology"),
    [
        (graphs.chimera_graph(3, 5), {"type": "chimera", "shape": [3, 5, 4]}),
        (graphs.pegasus_graph(3), {"type": "pegasus", "shape": [3]}),
        (graphs.zephyr_graph(2), {"type": "zephyr", "shape": [2, 4]}),
    ],
)
def test_topology_reconstructs_graph_and_supports_busclique(graph, topology):
    sampler = AnnealerEmulator(graph)
    assert sampler.properties["topology"] == topology
    assert nx.utils.edges_equal(qpu_graph(topology["type"], topology["shape"], None, None).edges, graph.edges)
    # busclique can allocate without bound for cliques of fewer than 9 nodes.
    embedding = busclique.find_clique_embedding(10, sampler.to_networkx_graph(), seed=0, use_cache=False)
    bqm = make_random_bqm(nx.complete_graph(10), np.random.default_rng(0))
    samples = FixedEmbeddingComposite(sampler, embedding).sample(bqm, num_reads=200, seed=0)
    assert samples.first.energy == pytest.approx(dimod.ExactSolver().sample(bqm).first.energy)


@pytest.mark.parametrize("graph", [nx.path_graph(3), graphs.chimera_graph(1, coordinates=True)])
def test_graph_without_qpu_labels_has_no_topology(graph):
    assert "topology" not in AnnealerEmulator(graph).properties


@pytest.mark.filterwarnings("ignore:'TilingComposite' has been deprecated")
@pytest.mark.parametrize(
    ("graph", "missing_qubit", "tile_count"),
    [
        (graphs.chimera_graph(3), 0, 8),
        (graphs.pegasus_graph(3), graphs.pegasus_coordinates(3).nice_to_linear((0,) * 5), 11),
    ],
)
def test_tiling_composite_uses_every_complete_cell(graph, missing_qubit, tile_count):
    graph.remove_node(missing_qubit)
    samples = TilingComposite(AnnealerEmulator(graph), 1, 1).sample_ising({0: 1}, {(0, 4): 1}, num_reads=5, seed=0)
    assert len(samples) == 5 * tile_count
    assert samples.first.sample == {0: -1, 4: 1}


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the CPU names are those of x86")
@pytest.mark.parametrize(("cpu_name", "features"), [("generic", ""), ("core2", "+ssse3")])
def test_samples_are_identical_on_other_instruction_sets(cpu_name, features, root):
    program = """
import hashlib, networkx as nx, numpy as np
from replication import GibbsSampler, SimulatedAnnealer
from tests.oracles import make_random_bqm
bqm = make_random_bqm(nx.gnp_random_graph(100, 0.1, 0), np.random.default_rng(0))
results = [SimulatedAnnealer().sample(bqm, num_reads=count, seed=0) for count in (1, 200)]
results += [GibbsSampler().sample(bqm, num_reads=200, seed=0, num_sweeps=count) for count in (20, None)]
print([hashlib.sha256(samples.record.tobytes()).hexdigest() for samples in results])
"""
    command, target = [sys.executable, "-c", program], {"NUMBA_CPU_NAME": cpu_name, "NUMBA_CPU_FEATURES": features}
    expected = subprocess.check_output(command, cwd=root)
    assert subprocess.check_output(command, env=os.environ | target, cwd=root) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_unseeded_samples_differ_between_forked_processes(root):
    program = """
import os
from replication import GibbsSampler
def sample_spins():
    return GibbsSampler().sample_ising({0: 0}, {}, num_reads=64, num_sweeps=1).record.sample.tobytes().hex()
sample_spins()
if os.fork():
    os.wait()
print(sample_spins())
"""
    child, parent = subprocess.check_output([sys.executable, "-c", program], cwd=root).split()
    assert child != parent
