"""`SimulatedAnnealer` accepts the arguments of Ocean's annealer, and samples the same distribution with them."""

import inspect
import itertools
import unittest

import dimod
import dimod.testing
import networkx as nx
import numpy as np
import pytest
from dwave import graphs
from dwave.samplers import SimulatedAnnealingSampler
from hypothesis import given
from hypothesis import strategies as st

from replication import SimulatedAnnealer
from replication.runtime.errors import InputError
from tests.oracles import have_equal_means, make_random_bqm

STRONG_PAIR = dimod.BQM({}, {"ab": -50.0}, 0, "SPIN")
COLD = {"beta_range": (10, 10), "num_sweeps": 5, "seed": 0}


def sample_with_both(bqm, **options):
    """Return our sample set and Ocean's."""
    return [sampler().sample(bqm, **options) for sampler in (SimulatedAnnealer, SimulatedAnnealingSampler)]


@dimod.testing.load_sampler_bqm_tests(SimulatedAnnealer)
class TestConformance(unittest.TestCase):
    def test_sampler_api(self):
        dimod.testing.assert_sampler_api(SimulatedAnnealer())


def test_signature_and_properties_match_ocean():
    def list_defaults(sampler):
        return [(name, parameter.default) for name, parameter in inspect.signature(sampler.sample).parameters.items()]

    actual, expected = SimulatedAnnealer(), SimulatedAnnealingSampler()
    assert actual.parameters == expected.parameters
    assert actual.properties == expected.properties
    assert list_defaults(actual) == list_defaults(expected)


@pytest.mark.filterwarnings("ignore:All bqm biases are zero")
@given(st.integers(1, 12), st.sampled_from(["SPIN", "BINARY"]), st.integers(0, 999))
def test_default_beta_range_and_column_order_match_ocean(size, vartype, seed):
    rng, graph = np.random.default_rng(seed), nx.gnp_random_graph(size, 0.4, seed)
    linear = {int(node): rng.integers(-2, 3) for node in rng.permutation(size)}
    bqm = dimod.BQM(linear, {edge: rng.integers(-3, 4) for edge in graph.edges}, 0, vartype)
    actual, expected = sample_with_both(bqm, num_sweeps=1)
    assert actual.info["beta_range"] == pytest.approx(expected.info["beta_range"])
    assert list(actual.variables) == list(expected.variables)
    assert actual.info.keys() == expected.info.keys()


@pytest.mark.parametrize(
    "options",
    [
        {"num_sweeps": 60},
        {"num_sweeps": 10, "randomize_order": True},
        {"num_sweeps": 1, "beta_range": (0.1, 2)},
        {"num_sweeps": 6, "beta_range": [0, 2], "beta_schedule_type": "linear"},
        {"num_sweeps": 8, "beta_range": (0.2, 3), "num_sweeps_per_beta": 4, "proposal_acceptance_criteria": "Gibbs"},
        {"beta_schedule_type": "custom", "beta_schedule": [3, 0.2, 1], "num_sweeps_per_beta": 2},
        {"beta_schedule_type": "custom", "beta_schedule": [0.5, np.inf, 1, np.inf]},
        {"beta_schedule_type": "custom", "beta_schedule": [np.inf] * 2, "randomize_order": True},
    ],
)
@pytest.mark.parametrize("weights", ["Gaussian", "±1"])
def test_final_distribution_matches_ocean(options, weights):
    graph = graphs.chimera_graph(2)
    bqm = make_random_bqm(graph, np.random.default_rng(0), vartype="BINARY")
    if weights == "±1":  # many fields are exactly 0, where the Metropolis rule always flips
        bqm = dimod.generators.ran_r(1, graph, seed=0)
    sample_sets = sample_with_both(bqm, num_reads=2000, seed=1, **options)
    assert have_equal_means(*(np.column_stack([each.record.sample, each.record.energy]) for each in sample_sets))


@given(st.integers(2, 150), st.sampled_from(["Metropolis", "Gibbs"]), st.integers(0, 999))
def test_infinite_beta_descent_equals_ocean_including_ties(size, rule, seed):
    rng = np.random.default_rng(seed)
    couplings = {edge: rng.integers(-3, 4) for edge in nx.gnp_random_graph(size, 0.1, seed).edges}
    bqm = dimod.BQM(dict(enumerate(rng.integers(-1, 2, size))), couplings, 0, "SPIN")
    actual, expected = sample_with_both(
        bqm,
        initial_states=(rng.choice(np.array([-1, 1], np.int8), (5, size)), range(size)),
        beta_schedule_type="custom",
        beta_schedule=[np.inf] * 2,
        proposal_acceptance_criteria=rule,
    )
    np.testing.assert_array_equal(actual.record.sample, expected.record.sample)


def test_beta_range_may_end_at_infinity():
    bqm = dimod.BQM(dict.fromkeys(range(100), 1e-9), {}, 0, "SPIN")
    assert (SimulatedAnnealer().sample(bqm, beta_range=(0.1, np.inf), num_sweeps=3).record.sample == -1).all()


def test_initial_states_are_truncated_tiled_or_extended():
    def sample_first_spin(**options):
        states = [{"b": 1, "a": 1}, {"b": -1, "a": -1}]
        samples = SimulatedAnnealer().sample(STRONG_PAIR, initial_states=states, **COLD, **options)
        return samples.record.sample[:, 0].tolist()

    assert sample_first_spin() == [1, -1]
    assert sample_first_spin(num_reads=1, initial_states_generator="none") == [1]
    assert sample_first_spin(num_reads=100, initial_states_generator="tile") == [1, -1] * 50
    extended = sample_first_spin(num_reads=100)
    assert extended[:2] == [1, -1]
    assert extended != [1, -1] * 50
    assert set(extended[2:]) == {1, -1}


@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_binary_initial_states_are_converted_and_not_modified(dtype):
    states = np.array([[1, 0], [0, 0]], dtype)
    samples = SimulatedAnnealer().sample(STRONG_PAIR, initial_states=(states, ["b", "a"]), num_sweeps=0)
    assert samples.record.sample.tolist() == [[-1, 1], [-1, -1]]
    assert states.tolist() == [[1, 0], [0, 0]]


@pytest.mark.filterwarnings("ignore:Setting the shape on a NumPy array:DeprecationWarning:dimod")
def test_empty_initial_states_are_extended():
    samples = SimulatedAnnealer().sample(STRONG_PAIR, initial_states=(np.empty((0, 2)), "ab"), num_reads=50, **COLD)
    assert len(samples) == 50
    assert set(samples.record.sample[:, 0]) == {-1, 1}


@pytest.mark.parametrize("stop_at", [1, 64, 70, 500])
@pytest.mark.parametrize("raises", [False, True])
def test_interrupt_keeps_same_read_count_as_ocean(stop_at, raises):
    def count_reads(sampler):
        calls = itertools.count(1)

        def raise_interrupt():
            should_stop = next(calls) >= stop_at
            if should_stop and raises:
                raise RuntimeError
            return should_stop

        return len(sampler.sample(STRONG_PAIR, num_reads=130, interrupt_function=raise_interrupt, **COLD))

    assert count_reads(SimulatedAnnealer()) == count_reads(SimulatedAnnealingSampler()) == min(stop_at, 130)


def test_unknown_keyword_warns():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="sweeps"):
        SimulatedAnnealer().sample(STRONG_PAIR, sweeps=10)


@pytest.mark.parametrize(
    "options",
    [
        {"beta_range": (1, 2, 3)},
        {"beta_range": (0, 1)},
        {"beta_range": (1, 3), "beta_schedule": [1, 2], "beta_schedule_type": "custom"},
        {"beta_schedule": [1, 2]},
        {"beta_schedule": None, "beta_schedule_type": "custom"},
        {"beta_schedule": ["hot", 1], "beta_schedule_type": "custom"},
        {"beta_schedule_type": "cosine"},
        {"num_reads": 0},
        {"num_reads": 2.5},
        {"num_sweeps": 7, "num_sweeps_per_beta": 2},
        {"num_sweeps": 7, "beta_schedule": [1, 2], "beta_schedule_type": "custom"},
        {"num_sweeps_per_beta": 0},
        {"num_sweeps_per_beta": 1.5},
        {"seed": -1},
        {"seed": 2**70},
        {"seed": [1]},
        {"proposal_acceptance_criteria": "Glauber"},
        {"interrupt_function": 3},
        {"initial_states_generator": "none", "num_reads": 2},
        {"initial_states_generator": "zeros"},
        {"initial_states": {"a": 1}},
    ],
)
def test_invalid_argument_raises_ocean_exception_type_with_name(options):
    with pytest.raises((TypeError, ValueError)) as expected:
        SimulatedAnnealingSampler().sample(STRONG_PAIR, **options)
    with pytest.raises(InputError, match=next(iter(options))) as actual:
        SimulatedAnnealer().sample(STRONG_PAIR, **options)
    assert isinstance(actual.value, expected.type)


@pytest.mark.parametrize(
    "options",
    [
        {"num_sweeps": 10**12},
        {"beta_range": (1, np.nan)},
        {"initial_states": "up"},
        {"initial_states": {"a": 3, "b": 1}},
    ],
)
def test_out_of_range_argument_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        SimulatedAnnealer().sample(STRONG_PAIR, **options)
