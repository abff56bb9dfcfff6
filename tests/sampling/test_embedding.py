"""The array-based embedding and unembedding, compared with Ocean's."""

import dimod
import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.embedding import embed_bqm, unembed_sampleset
from minorminer.utils import is_valid_embedding

from replication.boltzmann.temperature import estimate_effective_beta
from replication.runtime.errors import InputError
from replication.sampling.backends import build_hardware_graph, open_backend
from replication.sampling.embedded import ChainLayout
from replication.sampling.embedding import find_clique_embedding
from replication.sampling.ising import Ising
from replication.sampling.settings import DimodSettings, EmulatorSettings
from tests.oracles import (
    are_within_sampling_error,
    compute_boltzmann_distribution,
    encode_spins,
    make_random_bqm,
    matches_distribution,
)

GRAPH = graphs.chimera_graph(4)


class SamplerWithoutTopology(dimod.StructureComposite):
    def __init__(self):
        super().__init__(dimod.RandomSampler(), list(GRAPH.nodes), list(GRAPH.edges))


def make_settings(**changes):
    return EmulatorSettings(**{"sweeps": 30, "beta_start": 0.1, "beta_end": 8.0} | changes)


def make_clique_problem(size, scale, seed=0):
    bqm = make_random_bqm(nx.complete_graph(size), np.random.default_rng(seed), scale)
    return bqm, Ising.from_bqm(bqm, range(size))


@pytest.mark.parametrize(
    ("chip", "units", "multiple", "max_qubit_count"),
    [
        ({}, 49, 1, 710),
        ({}, 1, 1, 1),
        ({}, 3, 1, 4),
        ({}, 4, 1, 6),
        ({}, 5, 1, 8),
        ({}, 9, 3, 216),
        ({"missing_qubits": 0.03}, 24, 1, 260),
        ({"topology": "pegasus", "size": 7}, 56, 1, 400),
        ({"topology": "zephyr", "size": 4}, 56, 1, 300),
    ],
)
def test_clique_embedding_is_valid_and_small(chip, units, multiple, max_qubit_count):
    graph = build_hardware_graph(make_settings(**chip))
    chains = find_clique_embedding(units, graph, multiple)
    assert is_valid_embedding(dict(enumerate(chains)), nx.complete_graph(units), graph)
    assert sum(map(len, chains)) <= max_qubit_count


@pytest.mark.parametrize(
    ("edges", "units"),
    [(GRAPH.edges, 13), (graphs.pegasus_graph(4).edges, 20), (nx.complete_graph("abcdefghijklmn").edges, 14)],
    ids=["chimera", "pegasus", "complete"],
)
def test_large_clique_embeds_in_graph_without_family(edges, units):
    graph = nx.Graph(list(edges))
    assert is_valid_embedding(dict(enumerate(find_clique_embedding(units, graph))), nx.complete_graph(units), graph)


def test_structured_sampler_without_family_samples_large_clique():
    settings = DimodSettings(path=f"{__name__}.SamplerWithoutTopology", local=True)
    draw = open_backend(settings, 13).make(0).draw(make_clique_problem(13, 0.1)[1], 7, np.random.default_rng(0))
    assert draw.spins.shape == (13, 7)


@pytest.mark.parametrize("graph", [nx.path_graph(30), nx.grid_2d_graph(8, 8)], ids=["few edges", "planar"])
def test_graph_without_clique_minor_is_rejected(graph):
    with pytest.raises(InputError, match="no embedding of 13"):
        find_clique_embedding(13, graph)


def test_oversized_clique_error_suggests_larger_topology():
    with pytest.raises(InputError, match="pegasus"):
        find_clique_embedding(51, build_hardware_graph(make_settings()))


def test_embedded_problem_matches_ocean():
    (bqm, problem), chains = make_clique_problem(7, 1.0), find_clique_embedding(7, GRAPH, 2)
    layout = ChainLayout.from_chains(chains, GRAPH)
    expected = embed_bqm(bqm, dict(enumerate(chains)), GRAPH, chain_strength=0.7)
    expected.offset = 0
    dimod.testing.assert_bqm_almost_equal(layout.embed(problem, 0.7).to_bqm(layout.qubits), expected)


def test_majority_vote_matches_ocean_with_unbiased_ties():
    chains, rng = find_clique_embedding(6, GRAPH, 2), np.random.default_rng(0)
    layout, embedding = ChainLayout.from_chains(chains, GRAPH), dict(enumerate(chains))
    spins = rng.choice(np.array([-1, 1], np.int8), (len(layout.qubits), 5001))
    actual, broken = layout.unembed(spins, rng)
    physical = dimod.SampleSet.from_samples((spins.T, layout.qubits), "SPIN", 0)
    expected = unembed_sampleset(physical, embedding, make_clique_problem(6, 1.0)[0], chain_break_fraction=True)
    tied = np.array([spins[layout.units == unit].sum(axis=0) == 0 for unit in range(6)])
    np.testing.assert_array_equal(actual[~tied], expected.record.sample.T[~tied])
    assert broken == pytest.approx(expected.record.chain_break_fraction.mean())
    assert tied.sum() > 1000
    assert are_within_sampling_error(actual[tied].mean() * np.sqrt(tied.sum()))


def test_longer_chains_lower_effective_beta():
    problem, rng = make_clique_problem(5, 0.1)[1], np.random.default_rng(0)
    draws = (open_backend(make_settings(), 5, multiple).make(0).draw(problem, 20_000, rng) for multiple in (1, 2, 3))
    short, middle, long = (estimate_effective_beta([(problem, draw.spins)]).beta for draw in draws)
    assert short > 2 * middle > 2 * long > 0


def measure_max_magnetisation(settings, draw_count=100):
    sampler, rng, problem = open_backend(settings, 5).make(0), np.random.default_rng(0), make_clique_problem(5, 0.0)[1]
    return np.abs(
        np.mean([sampler.draw(problem, 512, rng).spins.mean(axis=1) for _ in range(draw_count)], axis=0)
    ).max()


@pytest.mark.parametrize("mitigation", [{"gauges": 8}, {"shim_rounds": 30}])
def test_gauges_and_shimming_cancel_qubit_offsets(mitigation):
    assert (
        measure_max_magnetisation(make_settings(bias_offset=0.05, **mitigation))
        < measure_max_magnetisation(make_settings(bias_offset=0.05)) / 4
    )


def test_gauges_preserve_read_count_and_noiseless_distribution():
    problem, rng = make_clique_problem(4, 0.1)[1], np.random.default_rng(0)
    plain, gauged = (
        open_backend(make_settings(gauges=n), 4).make(0).draw(problem, reads, rng)
        for n, reads in ((0, 10**6), (7, 10_000))
    )
    states = [encode_spins(draw.spins) for draw in (plain, gauged)]
    assert len(states[1]) == 10_000
    assert matches_distribution(states[1], np.bincount(states[0], minlength=16) / 10**6)


def test_out_of_range_weights_are_clipped_and_counted():
    sampler, rng = open_backend(make_settings(), 5).make(0), np.random.default_rng(0)
    assert sampler.draw(make_clique_problem(5, 0.1)[1], 10, rng).clipped == 0
    assert sampler.draw(make_clique_problem(5, 50)[1], 10, rng).clipped > 0.5


def test_dimod_sampler_loads_by_import_path():
    (bqm, problem), rng = make_clique_problem(4, 0.5), np.random.default_rng(0)
    settings = DimodSettings(path="replication.GibbsSampler", options={"beta": 0.5})
    spins = open_backend(settings, 4).make(0).draw(problem, 20_000, rng).spins
    assert matches_distribution(encode_spins(spins), compute_boltzmann_distribution(bqm, range(4), 0.5))


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("dimod.NoSuchSampler", {}, "NoSuchSampler"),
        ("dwave.samplers.SimulatedAnnealingSampler", {"num_sweep": 1}, "unknown option 'num_sweep'"),
        ("dwave.samplers.SimulatedAnnealingSampler", {"seed": 1}, "training sets 'seed'"),
    ],
)
def test_invalid_import_path_or_option_is_named(path, options, message):
    with pytest.raises(InputError, match=message):
        open_backend(DimodSettings(path=path, options=options), 4)
