"""A run's summary tables, against direct computation on the unpacked samples."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from replication.boltzmann.runner import run_plan
from replication.claims.election import score_election_claims
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.experiments import Run
from replication.election.protocol import compute_margins
from replication.election.sources import published_margins
from replication.election.summary import RunSummary, summarise
from replication.election.uncertainty import estimate_statistic
from replication.election.unit_statistics import compute_absolute_correlation
from replication.election.units import UNIT_SETS, get_electors
from replication.params import load_params
from replication.runtime.errors import InputError
from replication.runtime.paths import TEMPLATE
from replication.studies.gap import compute_exact_gap
from replication.studies.variants import RunVariant

NETWORKS, DATES, KEPT, READS = 5, 3, 4, 200
SIZE = {"national_errors": NETWORKS, "error_range": 4, "first_day": "2016-09-28", "reads": READS}
SIZE |= {"first_iterations": 30, "later_iterations": 6, "kept_iterations": KEPT}
PARAMS = load_params(TEMPLATE / "params.yaml").changed({"election": SIZE})
RUN = Run(source="fivethirtyeight", targets="paper", sampler="gibbs")
STATES = UNIT_SETS["paper"]
DENSITY = stats.t(10).pdf(np.linspace(-4, 4, NETWORKS))
WEIGHTS = DENSITY / DENSITY.sum()


@pytest.fixture(scope="module")
def recording():
    return run_plan(PARAMS.plan(RUN))


@pytest.fixture(scope="module")
def bits(recording):
    """(network, date, iteration, read, state)"""
    return np.array([recording.bits(phase) for phase in range(NETWORKS * DATES)]).reshape(
        NETWORKS, DATES, KEPT, READS, -1
    )


def summarise_with(recording, **scoring):
    return summarise(recording, PARAMS.scoring.model_copy(update=scoring))


def select_last_date(bits, granted=13):
    """Return the states, electoral votes and weight of each simulation of the last date."""
    states = bits[:, -1].reshape(-1, len(STATES)).astype(int)
    return states, states @ get_electors(2016, STATES) + granted, np.repeat(WEIGHTS, KEPT * READS) / (KEPT * READS)


def compute_pearson_r(first, second, weights):
    covariance = np.cov(first, second, aweights=weights)
    return abs(covariance[0, 1]) / np.sqrt(covariance[0, 0] * covariance[1, 1])


def test_vote_distribution_weights_the_networks(recording, bits):
    _, votes, weights = select_last_date(bits)
    np.testing.assert_allclose(
        summarise_with(recording).votes["probability"], np.bincount(votes, weights, 539), atol=1e-12
    )


@pytest.mark.parametrize(("omitted", "granted"), [("democratic", 13), ("uncounted", 0)])
@pytest.mark.parametrize("state", ["OH", "FL", "MN"])
def test_state_probabilities_and_correlation(recording, bits, state, omitted, granted):
    states, votes, weights = select_last_date(bits, granted)
    state_wins, won = states[:, STATES.index(state)], votes >= 270
    actual = summarise_with(recording, omitted_electors=omitted).states.set_index("unit").loc[state]
    assert actual["probability"] == pytest.approx(weights @ state_wins)
    assert actual["if_democratic"] == pytest.approx(np.average(won, weights=weights * state_wins))
    assert actual["if_republican"] == pytest.approx(np.average(won, weights=weights * (1 - state_wins)))
    assert actual["correlation"] == pytest.approx(compute_pearson_r(state_wins, won, weights))


@pytest.mark.parametrize(("pooling", "shares"), [("equal", [1, 1, 1, 1, 1]), ("neutral", [0, 0, 1, 0, 0])])
def test_pooling_weights_the_correlation(recording, bits, pooling, shares):
    states, votes, _ = select_last_date(bits)
    expected = compute_pearson_r(states[:, STATES.index("OH")], votes >= 270, np.repeat(shares, KEPT * READS))
    actual = summarise_with(recording, pooling=pooling).states.set_index("unit")["correlation"]
    assert actual["OH"] == pytest.approx(expected)


def test_unpaired_correlation_matches_shuffled_winners(recording, bits):
    states, votes, weights = select_last_date(bits)
    rng, ohio, won = np.random.default_rng(0), states[:, STATES.index("OH")], (votes >= 270).reshape(-1, READS)
    shuffled = [compute_pearson_r(ohio, rng.permuted(won, axis=1).ravel(), np.ones(len(ohio))) for _ in range(200)]
    actual = summarise_with(recording, pairing="unpaired", pooling="equal").states.set_index("unit")["correlation"]
    assert actual["OH"] == pytest.approx(np.mean(shuffled), abs=4 * stats.sem(shuffled))
    assert actual["OH"] < compute_pearson_r(ohio, won.ravel(), weights) / 2


@pytest.mark.parametrize(("electors", "granted"), [("counted", 13), ("uncounted", 0)])
def test_forecast_lines_gap_and_trend(recording, bits, electors, granted):
    wins = (bits.astype(int) @ get_electors(2016, STATES) + granted >= 270).mean(axis=(2, 3))
    table = summarise_with(recording).forecast
    lines = table[table["electors"] == electors].pivot(index="date", columns="line", values="probability")
    expected = {"average": WEIGHTS @ wins, "trump": wins[0], "neutral": wins[2], "clinton": wins[4]}
    for line, probabilities in expected.items():
        np.testing.assert_allclose(lines[line], probabilities)
    benchmark = np.array([PUBLISHED_BENCHMARK[date] for date in lines.index])
    findings = {finding.claim: finding.ours for finding in score_election_claims(summarise_with(recording))}
    suffix = "" if granted else ".uncounted"
    assert findings[f"forecast.gap{suffix}"] == pytest.approx(100 * np.mean(benchmark - expected["average"]))
    assert findings[f"forecast.trend{suffix}"] == pytest.approx(stats.pearsonr(benchmark, expected["average"])[0])


@pytest.mark.parametrize("state", ["CA", "AL"])
def test_state_error_statistics(recording, bits, state):
    margins = published_margins().query("unit == @state")["margin"].to_numpy()[-DATES:]
    targets = expit(0.198 * (margins + np.linspace(-4, 4, NETWORKS)[:, None]))
    errors = 100 * (targets[..., None] - bits[..., STATES.index(state)].mean(axis=3))
    weights = np.repeat(WEIGHTS, DATES * KEPT) / (DATES * KEPT)
    summary = summarise_with(recording)
    actual, histogram = summary.errors.set_index("unit").loc[state], summary.histograms.query("unit == @state")
    assert actual["mean"] == pytest.approx(weights @ errors.ravel(), abs=1e-4)
    assert actual["within"] == pytest.approx(weights @ (np.abs(errors.ravel()) <= 5))
    assert actual["positive"] == pytest.approx(weights @ (errors.ravel() > 0))
    assert histogram["share"] @ histogram["error"] == pytest.approx(weights @ np.rint(errors.ravel()))
    assert actual["mode"] == histogram.set_index("error")["share"].idxmax()


def test_training_and_pairs_tables_use_the_neutral_network(recording, bits):
    summary, iteration_count = summarise_with(recording), 30 + 6 + 6
    assert summary.training["iteration"].tolist() == list(range(1, iteration_count + 1))
    np.testing.assert_array_equal(
        summary.training["error"], recording.history[2 * iteration_count : 3 * iteration_count, 0]
    )

    margins = published_margins().groupby("unit")["margin"].last()
    first, second = (expit(0.198 * margins[summary.pairs[name]].to_numpy()) for name in ("first", "second"))
    np.testing.assert_allclose(summary.pairs["first_probability"], first, atol=1e-5)
    np.testing.assert_allclose(
        summary.pairs["shortfall"], (first + second - 1 - summary.pairs["joint"]).clip(0), atol=1e-5
    )

    errors = recording.history[:, 0].reshape(NETWORKS, iteration_count)
    expected = np.column_stack([errors[:, 0], errors[:, 20:30].mean(axis=1), errors[:, -10:].mean(axis=1)])
    np.testing.assert_allclose(summary.networks[["initial", "converged", "final"]], expected, rtol=1e-5)

    targets = recording.plan.targets.diagonal(axis1=1, axis2=2).reshape(NETWORKS, DATES, -1)
    assert summary.about["worst_miss"] == pytest.approx(np.abs(bits.mean(axis=(2, 3)) - targets).max(), abs=1e-6)


def test_feasible_run_has_model_columns():
    margins = np.array([-4.0, 0.0, 4.0])
    election = SIZE | {"national_errors": 1, "days_between": 20, "dates_per_network": 2, "probabilities": "sigmoid"}
    run = Run(source="fivethirtyeight", targets="feasible", sampler="gibbs", election=election)
    settings = PARAMS.resolve_election_settings(run)
    grid = pd.MultiIndex.from_product(
        [pd.to_datetime(settings.days), UNIT_SETS[settings.units]], names=["date", "unit"]
    )
    source = grid.to_frame(index=False).assign(margin=np.repeat(margins, len(grid) // DATES))
    plan = PARAMS.plan(run, source)
    assert plan.networks.tolist() == [0, 0, 1]

    summary = summarise(run_plan(plan), PARAMS.scoring)
    model_rows = summary.forecast.dropna(subset="model_probability")
    assert model_rows["electors"].tolist() == ["counted"] * DATES
    trailing, tied, leading = model_rows["model_probability"]
    # With identical margins in all states, the model is symmetric between the sides except for ties.
    assert tied == pytest.approx(0.5, abs=0.015)
    assert trailing == pytest.approx(1 - leading, abs=0.015)
    assert leading > 0.7
    assert summary.votes["model_probability"][270:].sum() == pytest.approx(leading, abs=1e-6)
    assert summary.about["distance"]["national"] == pytest.approx(
        abs(model_rows["probability"].iloc[-1] - leading), abs=1e-6
    )


def test_shares_and_probabilities_convert_to_margins():
    settings, published = PARAMS.resolve_election_settings(RUN), published_margins()
    expected, margin = compute_margins(published, settings), published.pop("margin")
    np.testing.assert_allclose(
        compute_margins(published.assign(dem=45 + margin, rep=45), settings), expected, atol=1e-9
    )
    source_settings = settings.model_copy(update={"probabilities": "source"})
    np.testing.assert_allclose(
        compute_margins(published.assign(probability=expit(0.198 * margin)), source_settings), expected, atol=1e-6
    )
    with pytest.raises(InputError, match="no value for OH on 2016-11-08"):
        compute_margins(published.assign(margin=margin).query("unit != 'OH' or date < '2016-11-08'"), settings)


@pytest.mark.parametrize("networks", [3, 5])
def test_national_errors_span_their_range(networks):
    plan = PARAMS.changed({"election.national_errors": networks}).plan(RUN)
    assert plan.context["national_errors"] == np.linspace(-4, 4, networks).tolist()


def test_independent_targets_are_products():
    target = PARAMS.plan(RUN.model_copy(update={"targets": "independent"})).targets[0]
    assert target[3, 7] == pytest.approx(target[3, 3] * target[7, 7])


def test_constant_state_has_zero_correlation():
    assert compute_absolute_correlation(np.array([[1.0], [0.4], [0.4]])).tolist() == [0]


def test_single_network_standard_error_uses_the_delta_method():
    series = np.array([0.2, 0.4, 0.1, 0.5, 0.3])  # negative autocorrelation, so no correction applies
    value, stderr = estimate_statistic(series[None], np.ones(1), np.square)
    assert (value, stderr) == pytest.approx((0.09, 2 * 0.3 * stats.sem(series)), rel=1e-4)


def test_exact_gap_matches_simulated_independent_states(recording):
    rng, gaps = np.random.default_rng(0), []
    margins = published_margins().pivot(index="date", columns="unit", values="margin")[list(STATES)].tail(DATES)
    for date, row in margins.iterrows():
        shifts = rng.choice(np.linspace(-4, 4, NETWORKS), (40_000, 1), p=WEIGHTS)
        states = rng.random((40_000, len(STATES))) < expit(0.198 * (row.to_numpy() + shifts))
        gaps.append(PUBLISHED_BENCHMARK[f"{date:%Y-%m-%d}"] - np.mean(states @ get_electors(2016, STATES) + 13 >= 270))
    assert 100 * np.mean(gaps) < -2  # so that the sign is tested
    assert compute_exact_gap(RunVariant.from_params(PARAMS, "gibbs")) == pytest.approx(
        100 * np.mean(gaps), abs=4 * 50 / np.sqrt(120_000)
    )
    average = summarise_with(recording).forecast.query("line == 'average' and electors == 'counted'")
    np.testing.assert_allclose(average["benchmark"] - average["independent"], gaps, atol=4 * 0.5 / np.sqrt(40_000))


def test_zero_error_range_omits_the_bias_order_claim():
    params = PARAMS.changed({"election.error_range": 0})
    summary = summarise(run_plan(params.plan(RUN)), params.scoring)
    findings = {finding.claim: finding for finding in score_election_claims(summary)}
    assert np.isfinite(findings["forecast.gap"].ours)
    assert "forecast.bias_order" not in findings


@pytest.mark.parametrize("networks", [5, 9, 13, 25])
def test_curvature_across_networks_does_not_inflate_the_standard_error(networks):
    errors = np.linspace(-3, 3, networks)
    values = np.repeat(expit(errors + 0.5)[:, None], 10, axis=1)
    assert estimate_statistic(values, stats.t(10).pdf(errors)).stderr < 3e-4


def test_summary_round_trip(recording, tmp_path):
    summary = summarise_with(recording, biased_error=1.9)
    summary.save(tmp_path)
    loaded = RunSummary.load(tmp_path)
    np.testing.assert_allclose(
        loaded.get_win_fractions("uncounted")[0], summary.get_win_fractions("uncounted")[0], rtol=1e-5
    )
    errors = loaded.forecast.groupby("line")["error"].first().to_dict()
    assert errors == {"average": 0, "clinton": 2, "neutral": 0, "trump": -2}


def test_student_curve_targets():
    run = RUN.model_copy(update={"election": {"probabilities": "student", "national_errors": 1}})
    margin = published_margins().query("unit == 'PA'")["margin"].to_numpy()[-DATES:]
    expected = stats.t(10).cdf(margin / np.sqrt(5.7**2 + 0.65**2 * np.array([41, 27, 0])))
    pennsylvania = STATES.index("PA")
    np.testing.assert_allclose(PARAMS.plan(run).targets[:, pennsylvania, pennsylvania], expected, rtol=1e-6)


def test_standard_error_with_heteroscedastic_networks():
    rng, weights = np.random.default_rng(0), stats.t(10).pdf(np.linspace(-3, 3, 25))
    noise = rng.normal(0, np.geomspace(0.01, 0.1, 25)[:, None, None], (25, 2, 4000))
    value, stderr = estimate_statistic(noise, weights)
    assert np.sqrt(np.mean(stderr**2)) == pytest.approx(value.std(), rel=0.06)
