"""The default estimator matches moments, as judged by enumeration and by `GibbsSampler` with independent seeds."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replication import GibbsSampler
from replication.fitting import BoltzmannMachine, Target, fit, verification
from replication.runtime.errors import InputError
from replication.sampling.equilibrium import NotConverged
from tests.fitting.oracles import (
    enumerate_distribution,
    enumerate_moments,
    make_bars_and_stripes,
    make_observations,
    make_parameters,
    sample_exactly,
)


def sample_with_default_sampler(result, read_count):
    samples = GibbsSampler().sample(result.machine.to_bqm(), num_reads=read_count, seed=99)
    return samples.record.sample[:, [samples.variables.index(unit) for unit in result.target.units]].astype(float)


def assert_sampler_reproduces_moments(result, read_count):
    bits = sample_with_default_sampler(result, read_count)
    stderr = np.hypot(0.5 / np.sqrt(read_count), result.measurement.stderr)
    np.testing.assert_array_less(np.abs(bits.T @ bits / read_count - result.moments), 4.5 * stderr)


def test_exact_moments_give_the_true_parameters():
    parameters = make_parameters(8, 0.6, np.random.default_rng(0))
    result = fit(Target.from_moments(enumerate_moments(parameters)), seed=0)
    assert result.converged
    assert result.measurement.read_count is None
    np.testing.assert_allclose(result.machine.parameters, parameters, atol=1e-3)


@pytest.mark.parametrize("kind", ["duplicated", "one-hot", "rare", "screened"])
def test_boundary_moments_give_moderate_weights(kind):
    result = fit(make_observations(kind, 9, row_count=1000), seed=0)
    assert result.converged
    assert np.abs(result.machine.weights).max() < 13
    np.testing.assert_allclose(enumerate_moments(result.machine.parameters), result.target.moments, atol=0.0022)
    np.testing.assert_allclose(np.diag(result.moments), np.diag(result.target.moments), atol=1e-6)
    assert_sampler_reproduces_moments(result, 20_000)


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(1, 30), st.integers(0, 10_000))
def test_any_small_table_converges(unit_count, row_count, seed):
    rng = np.random.default_rng(seed)
    bits = (rng.random((row_count, unit_count)) < rng.random(unit_count)).astype(float)
    result = fit(bits, seed=0)
    assert result.converged
    np.testing.assert_allclose(enumerate_moments(result.machine.parameters), bits.T @ bits / row_count, atol=0.0022)
    assert (result.couplings["weight_stderr"].dropna() > 0).all()


@pytest.mark.parametrize("sweeps", [None, 2])
@pytest.mark.parametrize("rows", [[[1, 0]], [[1, 0, 0, 1], [1, 1, 0, 0], [1, 1, 0, 1], [1, 0, 0, 0]]])
def test_constant_units_keep_their_values(rows, sweeps):
    result = fit(rows, sweeps=sweeps, seed=0)
    assert result.converged
    np.testing.assert_allclose(enumerate_moments(result.machine.parameters), result.target.moments, atol=0.01)
    np.testing.assert_allclose(result.samples.moments, result.target.moments, atol=0.01)
    assert result.error < 0.01


@pytest.mark.parametrize("kind", ["clustered", "duplicated", "screened"])
def test_sampled_fit_matches_enumerated_moments(kind):
    result = fit(make_observations(kind, 9), sweeps=2, held_out=False, seed=0)
    expected = enumerate_moments(result.machine.parameters)
    assert result.converged
    np.testing.assert_allclose(expected, result.target.moments, atol=0.01)
    np.testing.assert_array_less(np.abs(expected - result.moments), 6 * result.measurement.stderr)


def test_shrunk_fit_of_synchronous_rare_units_is_flagged():
    result = fit(make_observations("rare", 40), held_out=False, seed=0)
    assert result.converged
    assert result.is_shrunk
    assert result.couplings["weight_stderr"].isna().all()


def test_sampled_fit_accepts_moments_without_observations():
    moments = enumerate_moments(make_parameters(8, 0.6, np.random.default_rng(0)))
    result = fit(Target.from_moments(moments), sweeps=2, seed=0)
    assert result.converged
    np.testing.assert_allclose(enumerate_moments(result.machine.parameters), moments, atol=0.01)


@pytest.mark.parametrize("kind", ["two modes", "rare mode"])
def test_distant_modes_get_correct_weights(kind):
    result = fit(make_observations(kind, 24, row_count=3000), held_out=False, seed=0)
    assert result.converged
    assert_sampler_reproduces_moments(result, 100_000)


@pytest.mark.parametrize("sweeps", [None, 2])
@pytest.mark.parametrize("fault", ["raises", "is biased"])
def test_convergence_requires_agreement_of_default_sampler(monkeypatch, sweeps, fault):
    sample_equilibrium = verification.sample_equilibrium

    def sample_with_fault(problem, read_count, rng):
        if fault == "raises":
            raise NotConverged("injected failure")
        return sample_equilibrium(problem.with_weights(problem.biases - 1, problem.couplings), read_count, rng)

    monkeypatch.setattr(verification, "sample_equilibrium", sample_with_fault)
    result = fit(make_observations("factor", 3), sweeps=sweeps, tolerance=0.05, held_out=False, seed=0)
    assert result.error < 0.05
    assert not result.converged
    assert result.measurement.failure_reason


def test_sampler_failure_strengthens_the_prior(monkeypatch):
    sample_equilibrium, coupling_norms = verification.sample_equilibrium, []

    def fail_once(problem, read_count, rng):
        coupling_norms.append(np.abs(problem.couplings).sum())
        if len(coupling_norms) == 1:
            raise NotConverged("injected failure")
        return sample_equilibrium(problem, read_count, rng)

    monkeypatch.setattr(verification, "sample_equilibrium", fail_once)
    result = fit(make_observations("screened", 9, 2000), sweeps=2, tolerance=0.02, held_out=False, seed=0)
    assert result.converged
    assert coupling_norms[-1] < 0.9 * coupling_norms[0]
    np.testing.assert_allclose(enumerate_moments(result.machine.parameters), result.target.moments, atol=0.02)


@pytest.mark.parametrize(("unit_count", "hidden"), [(3, 1), (4, 4)])
def test_parity_needs_hidden_units(unit_count, hidden, tmp_path):
    even_rows = [row for row in product((0, 1), repeat=unit_count) if sum(row) % 2 == 0]
    target = Target.from_observations(even_rows, counts=[200] * len(even_rows))
    pairwise, result = fit(target, seed=0), fit(target, hidden=hidden, seed=0)
    np.testing.assert_allclose(pairwise.machine.parameters, 0, atol=1e-6)
    assert pairwise.held_out.gain == pytest.approx(0, abs=0.03)
    assert result.converged
    assert result.held_out.gain == pytest.approx(np.log(2), abs=0.08)
    assert (sample_with_default_sampler(result, 5000).sum(axis=1) % 2).mean() < 0.05
    result.machine.save(tmp_path / "model.npz")
    assert BoltzmannMachine.load(tmp_path / "model.npz").visible == target.units


@pytest.mark.parametrize("hidden", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_bars_and_stripes_keep_their_probability(hidden):
    images = make_bars_and_stripes(4)
    result = fit(Target.from_observations(images, counts=[40] * 30), hidden=hidden, held_out=False, seed=0)
    assert result.measurement.read_count is None
    assert np.exp(result.machine.log_probability(images)).sum() > 0.98


@pytest.mark.slow
def test_sampled_hidden_units_correct_the_activity_distribution():
    rng = np.random.default_rng(0)
    bits = rng.random((20_000, 13)) < rng.choice([0.03, 0.5, 0.97], (20_000, 1), p=[0.2, 0.6, 0.2])
    expected, distances = np.bincount(bits.sum(axis=1)) / len(bits), []
    for hidden in (0, 2):
        result = fit(bits, hidden=hidden, sweeps=4, held_out=False, seed=0)
        states, probabilities = enumerate_distribution(result.machine.parameters)
        assert result.converged
        distances.append(np.abs(np.bincount(states[:, :13].sum(axis=1), probabilities) - expected).sum() / 2)
    assert distances[1] < distances[0] / 3


@pytest.mark.parametrize(
    ("options", "missing_fraction"), [({}, 0), ({"sweeps": 2}, 0), ({}, 0.3), ({"method": "pseudolikelihood"}, 0)]
)
def test_held_out_likelihood_approaches_that_of_the_source(options, missing_fraction):
    rng = np.random.default_rng(1)
    parameters = make_parameters(5, 0.7, rng)
    states, probabilities = enumerate_distribution(parameters)
    rows = sample_exactly(parameters, 20_000, rng).astype(float)
    rows[rng.random(rows.shape) < missing_fraction] = np.nan
    rows = rows[~np.isnan(rows).all(axis=1)]
    expected = np.log(((rows[:, None] == states) | np.isnan(rows[:, None])).all(axis=2) @ probabilities)
    means = probabilities @ states
    gains = expected - np.nansum(rows * np.log(means) + (1 - rows) * np.log(1 - means), axis=1)
    score = fit(rows, seed=0, **options).held_out
    assert score.observations == round(len(rows) / 5)
    assert score.model == pytest.approx(expected.mean(), abs=4 * expected.std() / np.sqrt(score.observations))
    assert score.gain == pytest.approx(gains.mean(), abs=4 * score.stderr)
    assert score.stderr == pytest.approx(gains.std() / np.sqrt(score.observations), rel=0.2)


def test_held_out_likelihood_detects_overfitting():
    result = fit(make_observations("independent", 16, row_count=60), seed=0)
    assert result.converged
    assert result.held_out.gain < -result.held_out.stderr


@pytest.mark.parametrize("unit_count", [3, 21])
def test_infeasible_moments_do_not_converge(unit_count):
    target = Target.from_moments(0.1 + 0.4 * np.eye(unit_count))
    result = fit(target, seed=0)
    assert target.verdict == "infeasible"
    assert not result.converged
    assert np.isfinite(result.machine.parameters).all()


def test_result_depends_on_seed_but_not_on_worker_count(monkeypatch):
    rows, parameters = make_observations("factor", 5), []
    for seed, worker_count in ((1, "1"), (1, "3"), (2, "1")):
        monkeypatch.setenv("REPLICATION_WORKERS", worker_count)
        parameters.append(fit(rows, tolerance=0.05, sweeps=1, held_out=False, seed=seed).machine.parameters.tolist())
    assert parameters[0] == parameters[1] != parameters[2]


def test_frames_arrays_and_paths_give_the_same_fit(tmp_path):
    frame = pd.DataFrame(make_observations("factor", 4, 300), columns=list("abcd"))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    np.save(tmp_path / "rows.npy", frame.to_numpy())
    expected = fit(frame, held_out=False).machine
    assert expected.units == tuple("abcd")
    for source in (frame.to_numpy(), frame.astype("Int8"), tmp_path / "rows.csv", str(tmp_path / "rows.npy")):
        np.testing.assert_allclose(fit(source, held_out=False).machine.parameters, expected.parameters)


@pytest.mark.parametrize(
    "options",
    [
        {"tolerance": 0},
        {"tolerance": np.nan},
        {"tolerance": "small"},
        {"sweeps": 0},
        {"sweeps": 1.5},
        {"hidden": -1},
        {"hidden": 65},
        {"seed": -1},
        {"method": "newton"},
        {"l1_penalty": -0.1},
        {"l1_penalty": "best"},
        {"l1_penalty": 0.1, "hidden": 1},
        {"hidden": 1, "method": "pseudolikelihood"},
        {"sampler": "gibbs"},
        {"sampler_options": {"beta": 1}},
    ],
)
def test_invalid_options_are_named(options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        fit([[0], [1]], **options)


@pytest.mark.parametrize("options", [{"hidden": 1}, {"method": "pseudolikelihood"}, {"l1_penalty": 0.1}])
def test_options_that_need_observations_reject_moments(options):
    with pytest.raises(InputError, match=r"needs? observations"):
        fit(Target.from_moments([[0.5]]), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "unit_count", "row_count"),
    [("parties", 100, 600), ("duplicated", 60, 100_000), ("one-hot", 60, 100_000), ("rare", 200, 20_000)],
)
def test_large_machines_converge(kind, unit_count, row_count):
    result = fit(make_observations(kind, unit_count, row_count), held_out=False, seed=0)
    assert result.converged
    assert_sampler_reproduces_moments(result, 20_000)
