"""Forecasts from a Boltzmann machine, and their distance from the margin model."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from replication.forecasting import Options, forecast
from replication.forecasting.core import machine, setup
from replication.forecasting.report.text import format_verdict
from replication.runtime.errors import InputError

THREE_UNITS = {"state": ["a", "b", "c"], "electoral_votes": [2, 2, 1]}


def build_frame(probabilities):
    days = pd.date_range("2030-01-01", periods=len(probabilities))
    return pd.concat(
        pd.DataFrame(THREE_UNITS | {"date": day, "probability": p}) for day, p in zip(days, probabilities, strict=True)
    )


def test_machine_matches_model_on_two_units(write_csv):
    result = forecast(write_csv(state=["a", "b"], electoral_votes=1, probability=[0.7, 0.4]), Options(sampler="gibbs"))
    assert result.within_tolerance
    assert format_verdict(result).startswith("The machine matches the model")


def test_pairwise_machine_misses_vote_distribution_of_identical_units(write_csv):
    path = write_csv(state=[f"u{n}" for n in range(41)], electoral_votes=1, probability=0.7)
    actual, direct = (forecast(path, Options(sampler=name, simulations=50_000)) for name in ("gibbs", "direct"))
    college = direct.contest.college
    max_cdf_error = np.abs(
        np.cumsum(actual.draws.compute_vote_distribution(college) - direct.draws.compute_vote_distribution(college))
    ).max()
    assert actual.meets_targets
    assert max_cdf_error > 0.03
    assert actual.distance.votes == pytest.approx(max_cdf_error)
    national = actual.national["probability"][0] - direct.national["probability"][0]
    assert actual.fit["national"][0] == pytest.approx(abs(national))
    assert not actual.within_tolerance
    assert format_verdict(actual).startswith("The machine is a poor match")
    assert actual.states["tipping_point"].tolist() == direct.states["tipping_point"].tolist()


def test_every_batch_meets_its_dates_targets(write_csv, monkeypatch):
    monkeypatch.setattr(setup, "MAX_RECORDING_BYTES", 150_000)
    probabilities = np.random.default_rng(0).random((6, 3)).round(3)
    result = forecast(write_csv(build_frame(probabilities)), Options(sampler="gibbs"))
    assert result.states["probability"].to_numpy() == pytest.approx(probabilities.ravel(), abs=0.01)
    assert result.states["target"].to_numpy() == pytest.approx(probabilities.ravel())
    assert result.simulations.dates == result.national["date"].tolist()[-2:]


@pytest.mark.parametrize("targets", ["feasible", "paper"])
def test_certain_units_are_constant_in_all_reads(write_csv, targets):
    history = write_csv(year=[2020, 2024], a=[0, 1], b=[1, 1], c=[0, 1])
    options = Options(history=history, targets=targets, sampler="gibbs", simulations=5000)
    result = forecast(write_csv(build_frame([[1, 1, 0], [1, 0.5, 0]])), options)
    shares = result.states["probability"].tolist()
    assert shares[:4] + shares[5:] == [1, 1, 0, 1, 0]
    assert result.national["probability"].tolist() == pytest.approx([1, shares[4]])


def test_national_errors_apply_only_to_margins(write_csv):
    options = Options(history=write_csv(year=[2020, 2024], a=[1, 0], b=[1, 0]), targets="paper", slope=0.5)
    two_units = {"state": ["a", "b"], "electoral_votes": [2, 1]}
    result = forecast(write_csv(**two_units, probability=[0.9, 0.3]), options)
    assert result.states["target"].tolist() == pytest.approx([0.9, 0.3], abs=1e-6)
    errors = np.linspace(-3, 3, 25)
    expected = np.average(expit(0.5 * (4 + errors)), weights=(1 + errors**2 / 10) ** -5.5)
    assert forecast(write_csv(**two_units, margin=[4, -2]), options).states["target"][0] == pytest.approx(expected)


def test_paper_targets_use_gibbs_and_exceed_tolerance(examples):
    result = forecast(examples / "states.csv", Options(targets="paper"))
    assert result.options.sampler == "gibbs"
    assert (result.states["probability"] - result.states["target"]).abs().max() > 0.01
    assert not result.within_tolerance
    assert format_verdict(result).startswith("The fit misses")


def test_rare_scenario_error_suggests_direct_sampler(write_csv):
    with pytest.raises(InputError, match=r"too rare for odds.*use `sampler=direct`"):
        forecast(
            write_csv(build_frame([[0.002, 0.5, 0.5]])), Options(sampler="gibbs", given=["a=A"], simulations=10_000)
        )


def test_emulator_uses_chimera_up_to_49_units(write_csv):
    assert [machine.choose_preset(units, "emulator", "feasible") for units in (49, 51)] == ["emulator", "pegasus"]
    result = forecast(
        write_csv(state=["a", "b"], electoral_votes=[2, 1], probability=[0.7, 0.4]), Options(sampler="emulator")
    )
    assert result.simulations.recording.embedding
    assert result.simulations.shares.std(axis=2).max() < 0.05  # Training does not oscillate.
    assert result.national["probability"][0] == pytest.approx(0.7, abs=0.02)
