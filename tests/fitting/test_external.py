"""Training through dimod samplers."""

import dimod
import networkx as nx
import numpy as np
import pytest
from dwave.samplers import RandomSampler, TreeDecompositionSampler

from replication import AnnealerEmulator, GibbsSampler, fit
from tests.fitting.oracles import enumerate_moments, make_observations


@pytest.fixture(scope="module")
def rows():
    return make_observations("factor", 5, 5000)


@pytest.mark.parametrize(
    ("sampler", "options", "beta"),
    [(GibbsSampler(), {}, 1), (TreeDecompositionSampler(), {"beta": 3.0, "marginals": False, "num_reads": 3000}, 3)],
)
def test_parameters_compensate_for_the_sampler_temperature(rows, sampler, options, beta):
    result = fit(rows, sampler=sampler, sampler_options=options, tolerance=0.02, seed=0)
    assert result.converged
    assert result.effective_beta == pytest.approx(beta, rel=0.1)
    np.testing.assert_allclose(enumerate_moments(beta * result.machine.parameters), result.target.moments, atol=0.02)


def test_structured_sampler_reproduces_the_moments(rows):
    emulator = AnnealerEmulator(nx.complete_graph(5))
    result = fit(rows, sampler=emulator, tolerance=0.02, seed=0)
    bqm = result.machine.to_bqm().relabel_variables({str(unit): unit for unit in range(5)}, inplace=False)
    samples = emulator.sample(bqm, num_reads=40_000, auto_scale=False, seed=1)
    bits = dimod.keep_variables(samples, list(range(5))).record.sample.astype(float)
    assert result.converged
    np.testing.assert_allclose(bits.T @ bits / len(bits), result.target.moments, atol=0.02 + 4 * 0.5 / 200)


def test_hidden_units_learn_parity_through_a_sampler():
    rows = np.repeat([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], 200, axis=0)
    result = fit(rows, hidden=4, sampler=GibbsSampler(), tolerance=0.02, seed=0)
    assert np.exp(result.machine.log_probability(rows[::200])).sum() > 0.9


def test_sampler_that_ignores_the_model_does_not_converge(rows):
    sampler = dimod.TrackingComposite(RandomSampler())
    assert not fit(rows, sampler=sampler, tolerance=0.05, seed=0).converged
    assert len(sampler.inputs) < 100
