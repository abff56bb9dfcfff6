"""Forecasts against SciPy's multivariate t, and against analytic results."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from replication.boltzmann.recording import Recording
from replication.election.units import NAMES, STATES, UNIT_SETS, get_electors, history
from replication.forecasting import Options, forecast, save
from replication.forecasting.core import setup
from replication.forecasting.report.text import format_headline, format_verdict
from replication.runtime.errors import InputError

STUDENT_T = stats.t(10)
UNITS, VOTES = list("abcdef"), np.array([3, 5, 2, 7, 4, 1])
PROBABILITIES = np.array([0.8, 0.55, 0.3, 0.45, 0.65, 0.1])


def approx_probability(probability, *counts):
    """Match `probability` within four standard errors of the difference between samples of size `counts`."""
    variance = np.maximum(probability * (1 - probability), 1 / min(counts)) * sum(1 / count for count in counts)
    return pytest.approx(probability, abs=4 * np.sqrt(np.max(variance)))


def build_frame(probabilities):
    days = pd.date_range("2030-01-01", periods=len(probabilities)).repeat(len(UNITS))
    rows = {"state": UNITS * len(probabilities), "electoral_votes": np.tile(VOTES, len(probabilities))}
    return pd.DataFrame(rows | {"date": days, "probability": np.ravel(probabilities)})


def sample_reference_margins(probabilities, correlation, count):
    return stats.multivariate_t(STUDENT_T.ppf(probabilities), correlation, df=10, seed=1).rvs(count).astype(np.float32)


def find_tipping_point(margins, votes, votes_to_win):
    """Accumulate the winner's units by descending margin until they reach `votes_to_win`."""
    side = 1 if votes[margins > 0].sum() >= votes_to_win else -1
    order = np.argsort(-side * margins)
    return order[np.argmax(votes[order].cumsum() >= votes_to_win)]


@pytest.fixture(scope="module")
def us_reference(examples, write_csv):
    """The input path, the votes and SciPy's simulated margins for the example's 51 states."""
    table = pd.read_csv(examples / "states.csv", index_col="state").loc[[NAMES[state] for state in STATES]]
    past = history(2028, STATES, 11)
    agreement = np.average(past[:, :, None] == past[:, None, :], axis=0, weights=range(1, 12))
    margins = sample_reference_margins(table["probability"], 0.5 + 0.3 * agreement + 0.2 * np.eye(51), 400_000)
    return write_csv(table.reset_index()), get_electors(2028, STATES), margins


@pytest.fixture(scope="module")
def us_forecast(us_reference):
    return forecast(us_reference[0])


@pytest.mark.parametrize("given", [{}, {"FL": "D"}, {"ID": "D"}, {"VT": "R"}, {"PA": "R", "FL": "D"}])
def test_odds_match_scipy_simulation(us_reference, given):
    path, votes, margins = us_reference
    result = forecast(path, Options(given=[f"{state}={side}" for state, side in given.items()], simulations=40_000))
    kept = margins
    for state, side in given.items():
        kept = kept[(kept[:, STATES.index(state)] > 0) == (side == "D")]
    totals, row = (kept > 0) @ votes, result.national.iloc[0]
    sizes = len(kept), row["simulations"]
    assert result.given_chance == approx_probability(len(kept) / len(margins), len(margins), 40_000)
    assert row["probability"] == approx_probability(np.mean(totals >= 270), *sizes)
    assert row["tie"] == approx_probability(np.mean(totals == 269), *sizes)
    assert result.states["probability"].to_numpy() == approx_probability((kept > 0).mean(axis=0), *sizes)
    for level in (5, 10, 25, 50, 75, 90, 95):
        quantile = row[f"votes_p{level:02}"]
        nearest = np.clip(level / 100, np.mean(totals < quantile), np.mean(totals <= quantile))
        assert nearest == approx_probability(level / 100, *sizes)
    tipping = [find_tipping_point(simulation, votes, 270) for simulation in kept[totals != 269][:10_000]]
    expected = np.bincount(tipping, minlength=51) / len(tipping) * np.mean(totals != 269)
    assert result.states["tipping_point"].to_numpy() == approx_probability(expected, len(tipping), sizes[1])


def test_importance_samples_estimate_every_upset(us_reference, us_forecast):
    _, votes, margins = us_reference
    draws, wins = us_forecast.draws, (margins > 0) @ votes >= 270
    conditional = draws.compute_conditional_probabilities(us_forecast.contest.college)
    for unit, target in enumerate(us_forecast.states["target"]):
        upset = int(target < 0.5)
        actual_rows, expected_rows = draws.states[:, unit] == upset, (margins[:, unit] > 0) == upset
        if min(target, 1 - target) >= 0.001:
            weights = draws.weights[actual_rows]
            count = weights.sum() ** 2 / np.square(weights).sum()
            assert count > 1500
            assert weights.sum() == pytest.approx(min(target, 1 - target), rel=4 / np.sqrt(count))
            assert conditional.probability[upset, unit] == approx_probability(
                wins[expected_rows].mean(), expected_rows.sum(), count
            )
            totals = (margins[expected_rows] > 0) @ votes
            error = totals.std() * np.sqrt(1 / len(totals) + 1 / count)
            assert np.average(draws.states[actual_rows] @ votes, weights=weights) == pytest.approx(
                totals.mean(), abs=4 * error
            )


def test_importance_samples_match_given_outcomes(us_reference):
    path, _, margins = us_reference
    draws = forecast(path, Options(given=["PA=D"], simulations=10_000)).draws
    expected = (margins[margins[:, STATES.index("PA")] > 0] > 0).mean(axis=0)
    rare = (expected > 0.002) & (expected < 0.05)
    assert len(draws.states) > draws.unweighted_count == 10_000
    assert draws.states[:, STATES.index("PA")].all()
    assert draws.means[rare] == pytest.approx(expected[rare], rel=0.2)


def test_stderr_matches_deviation_across_seeds(write_csv):
    path = write_csv(build_frame([PROBABILITIES]))
    rows = pd.concat([forecast(path, Options(seed=seed, simulations=1000)).national for seed in range(40)])
    assert rows["stderr"].mean() == pytest.approx(rows["probability"].std(), rel=0.35)


def test_identical_units_match_binomial_mixture(write_csv):
    result = forecast(write_csv(state=[f"u{n}" for n in range(101)], electoral_votes=1, probability=0.7))
    # Given the national error and the scale factor, seats are binomial.
    grid = (np.arange(200) + 0.5) / 200
    seat_probabilities = stats.norm.cdf(
        STUDENT_T.ppf(0.7) * np.sqrt(2 * stats.chi2(10).ppf(grid[::5] + 0.01) / 10) + stats.norm.ppf(grid)[:, None]
    )
    exact = stats.binom.pmf(np.arange(102), 101, seat_probabilities.reshape(-1, 1)).mean(axis=0)
    actual = result.draws.compute_vote_distribution(result.contest.college)
    assert actual.cumsum() == pytest.approx(exact.cumsum(), abs=0.005)
    assert actual[40:61].sum() == pytest.approx(0.157, abs=0.01)


def test_rare_scenario_is_estimated_until_too_few_proposals_match(write_csv):
    path = write_csv(build_frame([np.r_[0.001, 1e-7, PROBABILITIES[2:]]]))
    result = forecast(path, Options(given=["a=A"], simulations=1000))
    assert result.national["simulations"][0] > 800
    assert "rare: its chance is about 1 in " in format_headline(result)
    with pytest.raises(InputError, match="Side A wins b is too rare for odds"):
        forecast(path, Options(given=["b=A"], simulations=1000))


def test_earlier_date_without_matches_is_nan(write_csv):
    probabilities = [np.r_[first, PROBABILITIES[1:]] for first in (0, 1e-6, 0.8)]
    result = forecast(write_csv(build_frame(probabilities)), Options(given=["a=A"], simulations=5000))
    assert result.national["probability"].isna().tolist() == [True, True, False]
    assert result.states["tipping_point"].isna().sum() == 12
    assert "blank" in result.notes[-1]


def test_only_certain_win_is_formatted_as_100_percent(write_csv):
    certain, likely = (
        forecast(write_csv(build_frame([[p, p, 0.5, p, 0.5, 0]])), Options(simulations=1000)) for p in (1, 1 - 1e-9)
    )
    assert certain.states["probability"][[0, 1, 3, 5]].tolist() == [1, 1, 1, 0]
    assert " 100% to win" in format_headline(certain)
    assert " >99.9% to win" in format_headline(likely)


@pytest.fixture
def write_districts(write_csv):
    def write_file(**changes):
        probabilities = dict.fromkeys(UNIT_SETS["districts"], 0.5) | {"ME": 0.6, "ME1": 0.7, "ME2": 0.4} | changes
        return write_csv(state=list(probabilities), probability=list(probabilities.values()))

    return write_file


def test_given_state_must_agree_with_a_district(write_districts):
    with pytest.raises(InputError, match=r"impossible that .* Maine cannot go against all its districts"):
        forecast(write_districts(), Options(given=["ME=R", "ME1=D", "ME2=D"]))
    with pytest.raises(InputError, match="impossible"):
        forecast(write_districts(ME1=1), Options(given=["ME=R", "ME2=D"]))
    result = forecast(write_districts(), Options(given=["ME=R", "ME2=D"], simulations=2000))
    assert result.states.set_index("state")["probability"][["ME", "ME1", "ME2"]].tolist() == [0, 0, 1]


def test_verdict_names_state_inconsistent_with_districts(write_districts):
    result = forecast(write_districts(ME=0.95), Options(simulations=1000))
    assert not result.within_tolerance
    assert "The furthest is Maine" in format_verdict(result)


def test_error_scale_decreases_towards_election_day(write_csv):
    days = ["2028-01-01", "2028-10-08", "2028-11-07"]
    path = write_csv(
        date=np.repeat(days, 51), state=STATES * 3, margin=np.tile(20 * history(2028, STATES, 1)[0] - 7.0, 3)
    )
    shrinking, fixed = (forecast(path, Options(simulations=20_000, slope=slope)) for slope in (None, 0.2))
    california = shrinking.states.query("state == 'CA'")
    assert california["target"].tolist() == pytest.approx(
        STUDENT_T.cdf(13 / np.sqrt(5.7**2 + 0.65**2 * np.array([311, 30, 0])))
    )
    assert california["probability"].to_numpy() == approx_probability(california["target"].to_numpy(), 20_000)
    assert fixed.states.query("state == 'CA'")["target"].tolist() == pytest.approx([expit(2.6)] * 3)


def test_non_us_error_scale_requires_election_day(write_csv):
    path = write_csv(date=["2030-01-01", "2030-04-11"], state="only", electoral_votes=1, margin=5)
    unknown, known = (forecast(path, Options(simulations=1000, election_day=day)) for day in (None, "2030-04-11"))
    assert unknown.states["target"].tolist() == pytest.approx([STUDENT_T.cdf(5 / 8)] * 2)
    assert any("`election_day`" in note for note in unknown.notes)
    assert known.states["target"].tolist() == pytest.approx(STUDENT_T.cdf(5 / np.array([np.hypot(5.7, 6.5), 5.7])))


def test_swing_equals_shifting_every_margin(write_csv):
    rows, margins = {"state": UNITS, "electoral_votes": VOTES}, np.array([9, 2, -5, -1, 4, -14])
    moved = forecast(write_csv(**rows, margin=margins - 3), Options(simulations=5000))
    for values in ({"margin": margins}, {"probability": STUDENT_T.cdf(margins / 8)}):
        swung = forecast(write_csv(**rows, **values), Options(swing=-3, simulations=5000))
        pd.testing.assert_frame_equal(swung.states, moved.states)
        assert "a swing of 3 points to Side B" in format_headline(swung)


def test_swing_preserves_certain_units(write_csv):
    result = forecast(write_csv(build_frame([[1, 0, 0.5, 0.5, 0.5, 0.5]])), Options(swing=-40, simulations=1000))
    assert result.states["target"][:2].tolist() == [1, 0]


def test_recording_keeps_latest_dates(write_csv, monkeypatch):
    monkeypatch.setattr(setup, "MAX_RECORDING_BYTES", 20_000)
    probabilities = np.random.default_rng(0).random((8, 6)).round(3)
    result = forecast(write_csv(build_frame(probabilities).sample(frac=1, random_state=0)), Options(simulations=5000))
    assert result.states["probability"].to_numpy() == approx_probability(probabilities.ravel(), 5000)
    assert result.simulations.dates == result.national["date"].tolist()[-3:]
    assert "latest 3 dates only" in result.notes[-1]
    assert result.simulations.recording.bits(0).mean(axis=(0, 1)) == approx_probability(probabilities[5], 5000)


def test_unrecorded_dates_share_a_work_limit_unless_simulations_is_set(write_csv, monkeypatch):
    monkeypatch.setattr(setup, "MAX_RECORDING_BYTES", 110_000)
    monkeypatch.setattr(setup, "_MAX_DEFAULT_WORK", 8 * 6 * 3000)
    path = write_csv(build_frame([PROBABILITIES] * 8))
    result = forecast(path)
    assert result.national["simulations"].tolist() == [3000] * 6 + [50_000] * 2
    assert result.national["probability"][0] == approx_probability(result.national["probability"][7], 3000)
    assert forecast(path, Options(simulations=50_000)).national["simulations"].tolist() == [50_000] * 8


def test_size_limits_raise_input_error(write_csv):
    path = write_csv(state=[f"u{n}" for n in range(300)], electoral_votes=1, probability=0.5)
    with pytest.raises(InputError, match="supports at most 200 units"):
        forecast(path, Options(sampler="gibbs"))
    with pytest.raises(InputError, match="the limit is 666,666"):
        forecast(path, Options(simulations=700_000))


def test_direct_recording_stores_no_training_protocol(write_csv, tmp_path):
    result = forecast(write_csv(build_frame([PROBABILITIES])), Options(simulations=1000, seed=3))
    save(result, tmp_path / "out")
    with zipfile.ZipFile(tmp_path / "out" / "simulations.npz") as archive:
        header = json.loads(archive.read("header.json"))
    assert header["protocol"] == {"kind": "direct", "reads": 1000, "seed": [3]}
    assert header["context"]["trained"] is False
    recording = Recording.load(tmp_path / "out" / "simulations.npz")
    assert recording.bits(-1).mean(axis=(0, 1)) == pytest.approx(result.states["probability"].to_numpy())
