"""Each tolerance, from just inside it and just outside it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.runner import run_plan
from replication.claims import published, table_2
from replication.claims.chain_study import score_chain_claims
from replication.claims.election import score_election_claims
from replication.claims.finding import build_scorecard
from replication.claims.tutorial import score_tutorial_claims
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.summary import summarise
from replication.params import load_params
from replication.runtime.paths import TEMPLATE
from replication.studies.sensitivity import AFFECTED_CLAIMS, SCORING_OVERRIDES
from replication.studies.variants import shrink_params

PARAMS = shrink_params(load_params(TEMPLATE / "params.yaml"))


@pytest.fixture(scope="module")
def recording():
    return run_plan(PARAMS.plan(PARAMS.runs["reference_ideal"]))


@pytest.fixture(scope="module")
def summary(recording):
    return summarise(recording, PARAMS.scoring)


def get_finding(summary, claim, **tables):
    return next(finding for finding in score_election_claims(replace(summary, **tables)) if finding.claim == claim)


def replace_values(table, column, values):
    return table.assign(**{column: table["unit"].map(values).fillna(table[column])})


@pytest.mark.parametrize(("points", "holds"), [(14.9, False), (15.1, True), (24.9, True), (25.1, False), (-20, False)])
def test_gap_tolerance(summary, points, holds):
    wins = summary.wins.assign(counted=summary.wins["date"].map(PUBLISHED_BENCHMARK) - points / 100)
    gap = get_finding(summary, "forecast.gap", wins=wins)
    assert (gap.ours, gap.holds, gap.calibrated) == (pytest.approx(points), holds, True)


def test_constant_forecast_has_zero_trend_and_iteration_stderr(summary):
    wins = summary.wins.assign(counted=np.where(summary.wins["iteration"] % 2, 0.625, 0.5))
    iterations = wins["iteration"].nunique()
    assert get_finding(summary, "forecast.trend", wins=wins).ours == 0
    assert get_finding(summary, "forecast.gap", wins=wins).stderr == pytest.approx(6.25 / np.sqrt(iterations - 1))


@pytest.mark.parametrize(("r", "holds"), [(0.79, False), (0.81, True), (-0.9, False)])
def test_trend_tolerance(summary, r, holds):
    dates = summary.wins["date"].unique()
    benchmark = np.array([PUBLISHED_BENCHMARK[date] for date in dates])
    along, across = benchmark - benchmark.mean(), np.cross(benchmark, np.ones(3))
    ours = 0.5 + 0.1 * (r * along / np.linalg.norm(along) + np.sqrt(1 - r**2) * across / np.linalg.norm(across))
    wins = summary.wins.assign(counted=summary.wins["date"].map(dict(zip(dates, ours, strict=True))))
    trend = get_finding(summary, "forecast.trend", wins=wins)
    assert (trend.ours, trend.holds, trend.calibrated) == (pytest.approx(r), holds, False)


@pytest.mark.parametrize(("neutral", "count"), [(0.5, 3), (0.6, 2), (0.4, 2)])
def test_bias_order_requires_every_date(summary, neutral, count):
    table = summary.forecast
    probabilities = table["line"].map({"clinton": 0.6, "neutral": 0.5, "average": 0.5, "trump": 0.4})
    probabilities[(table["line"] == "neutral") & (table["date"] == "2016-11-08")] = neutral
    order = get_finding(summary, "forecast.bias_order", forecast=table.assign(probability=probabilities))
    assert (order.ours, order.holds) == (count, count == 3)


@pytest.mark.parametrize(("first", "last", "holds"), [(10, 2, True), (9.9, 1, False), (20, 2.1, False)])
def test_training_falls_tolerance(summary, first, last, holds):
    about = summary.about | {"election": summary.about["election"] | {"first_iterations": 20}}
    training = 4 * pd.DataFrame({"error": [first] + [5] * 9 + [0.75, 1.25] * 5 + [50] * 5 + [last] * 10})
    falls = get_finding(summary, "training.falls", about=about, training=training)
    assert (falls.ours, falls.holds) == (pytest.approx(first), holds)
    assert falls.stderr == pytest.approx(first * 0.25 / 3)


@pytest.mark.parametrize(("miss", "holds"), [(0.029, True), (-0.029, True), (0.031, False), (-0.031, False)])
def test_table_2_value_and_distance_tolerances(summary, miss, holds):
    values = {state: value + miss for state, value in table_2.PUBLISHED.items()}
    states = replace_values(summary.states, "correlation", values)
    distance = get_finding(summary, "correlation.distance", states=states)
    assert (distance.ours, distance.holds) == (pytest.approx(abs(miss)), holds)
    ohio = get_finding(summary, "correlation.value.OH", states=states)
    assert (ohio.holds, ohio.null, distance.published) == (holds, 0, 0)
    assert table_2.count_matches(values) == 20 * holds
    assert get_finding(
        summary, "correlation.distance", states=states.assign(correlation_stderr=0.002)
    ).stderr == pytest.approx(0.002)


def test_bottom_ten_counts_least_correlated_states(summary):
    states = summary.states.assign(correlation=0.5)
    for shared_count, holds in ((6, False), (7, True)):
        lowest = [*published.LEAST_CORRELATED][:shared_count] + ["AK", "HI", "UT", "VT"][: 10 - shared_count]
        table = replace_values(states, "correlation", dict.fromkeys(lowest, 0.01))
        finding = get_finding(summary, "correlation.bottom_ten", states=table)
        assert (finding.ours, finding.holds) == (shared_count, holds)


@pytest.mark.parametrize(("deviation", "count"), [(4.9, 3), (5.1, 1)])
def test_uniform_gap_tolerance(summary, deviation, count):
    forecast = summary.forecast
    gaps = dict(zip(forecast["date"].unique(), (20 - deviation, 20, 20 + deviation), strict=True))
    forecast = forecast.assign(probability=forecast["benchmark"] - forecast["date"].map(gaps) / 100)
    finding = get_finding(summary, "forecast.uniform_gap", forecast=forecast)
    assert (finding.ours, finding.holds) == (count, count == 3)


@pytest.mark.parametrize(("initial", "final", "count"), [(10, 2, 3), (9.9, 2, 2), (10, 2.1, 2)])
def test_training_similar_requires_every_network(summary, initial, final, count):
    networks = pd.DataFrame({"initial": [20, 20, initial], "converged": 1.0, "final": [1, 1, final]})
    finding = get_finding(summary, "training.similar", networks=networks)
    assert (finding.ours, finding.holds) == (count, count == 3)


def test_trend_null_is_correlation_of_independent_states(summary):
    forecast = summary.forecast.assign(independent=1 - summary.forecast["benchmark"])
    assert get_finding(summary, "forecast.trend", forecast=forecast).null == pytest.approx(-1)


@pytest.mark.parametrize("overrides", SCORING_OVERRIDES.values(), ids=SCORING_OVERRIDES)
def test_scoring_override_changes_only_its_listed_claims(recording, summary, overrides):
    (key,) = overrides
    changed_summary = summarise(recording, PARAMS.changed({"scoring": overrides}).scoring)
    pairs = zip(score_election_claims(summary), score_election_claims(changed_summary), strict=True)
    assert all(old.claim.startswith(AFFECTED_CLAIMS[key]) for old, new in pairs if old.ours != new.ours)


def test_table_2_null_models():
    zeros, levels = table_2.build_null_models().values()
    assert table_2.count_matches(zeros) == 10 and round(table_2.compute_distance(levels), 3) == 0.016


@pytest.mark.parametrize(
    ("claim", "known", "holding"),
    [("top_ten", published.MOST_CORRELATED, (7, 8, 9)), ("tipping", published.TIPPING_POINTS, (6, 7, 8))],
)
@pytest.mark.parametrize("shared", [5, 6, 7, 8, 9])
def test_ranking_overlap_tolerances(summary, claim, known, holding, shared):
    top_ten = [*known][:shared] + ["AK", "HI", "UT", "VT", "WY"][: 10 - shared]
    states = replace_values(summary.states.assign(target=0.1), "correlation", dict.fromkeys(top_ten, 2))
    states = replace_values(states, "target", dict.fromkeys(known, 0.45))
    finding = get_finding(summary, f"correlation.{claim}", states=states)
    assert (finding.ours, finding.holds, finding.null) == (shared, shared in holding, 10)


def test_top_ten_excludes_eleventh_state(summary):
    others = [unit for unit in summary.states["unit"] if unit not in published.MOST_CORRELATED]
    eleventh = next(iter(published.MOST_CORRELATED))
    states = summary.states.assign(correlation=0.0, target=0.1)
    states = replace_values(states, "correlation", dict.fromkeys(others[:10], 0.9) | {eleventh: 0.8})
    states = replace_values(states, "target", dict.fromkeys(others[:10], 0.5) | {eleventh: 0.6})
    finding = get_finding(summary, "correlation.top_ten", states=states)
    assert (finding.ours, finding.null, finding.published) == (0, 0, 10)


@pytest.mark.parametrize(
    ("claim", "changes", "ours", "holds"),
    [
        ("alabama", {"within": {"AL": 0.9}}, 0.9, True),
        ("alabama", {"within": {"AL": 0.89}}, 0.89, False),
        ("california", {"within": {"CA": 0.79}, "mean": {"CA": 0.5}}, 0.21, True),
        ("california", {"within": {"CA": 0.81}, "mean": {"CA": 0.5}}, 0.19, False),
        ("california", {"within": {"CA": 0.5}, "mean": {"CA": -0.5}}, 0.5, False),
        ("california_tail", {"mode": {"CA": 5}}, 5, True),
        ("california_tail", {"mode": {"CA": -6}}, -6, False),
        ("swing", {"positive": {"FL": 0.36, "OH": 0.6}}, 0.36, True),
        ("swing", {"positive": {"FL": 0.5, "OH": 0.64}}, 0.64, True),
        ("swing", {"positive": {"FL": 0.5, "OH": 0.66}}, 0.66, False),
        ("swing", {"positive": {"FL": 0.34, "OH": 0.6}}, 0.34, False),
    ],
)
def test_state_error_tolerances(summary, claim, changes, ours, holds):
    errors = summary.errors
    for column, values in changes.items():
        errors = replace_values(errors, column, values)
    finding = get_finding(summary, f"errors.{claim}", errors=errors)
    assert (finding.ours, finding.holds) == (pytest.approx(ours), holds)


def score_chain_table(changes, by_moment=0.0, without=None, double_ratio=2):
    """Two targets in each cell, 0.01 above and below its mean on 1x chains, and at it on the others."""
    means = {cell: value for cell, (value, _) in published.CHAIN_RMSE.items()} | changes
    records = [
        (nodes, multiple, target, mean + (multiple == 1) * offset)
        for (nodes, multiple), mean in means.items()
        for target, offset in enumerate((-0.01, 0.01))
        if multiple != without
    ]
    scores = pd.DataFrame(records, columns=["nodes", "multiple", "target", "rmse"])
    qubit_counts = 10 * scores["multiple"].replace({2: double_ratio})
    return build_scorecard(
        score_chain_claims(scores.assign(moment_rmse=scores["rmse"] + by_moment, qubits=qubit_counts)), "", ""
    ).set_index("claim")


def test_published_table_1_satisfies_chain_claims():
    scorecard = score_chain_table({})
    assert (scorecard["verdict"] == "reproduced").all() and len(scorecard) == 19
    assert (
        scorecard.loc["chain.fades", "ours"] == pytest.approx(0.111 / 0.331)
        and scorecard.loc["chain.fades", "published"] == 0.34
    )
    assert scorecard.loc["chain.order.9", ["ours", "stderr"]].tolist() == pytest.approx([0.104, 0.01])
    assert list(scorecard.index[~scorecard["calibrated"]]) == [
        *(f"chain.rmse.9.{m}x" for m in (1, 2, 3)),
        *(f"chain.length_ratio.{nodes}.{m}x" for nodes in (5, 9) for m in (2, 3)),
        "chain.order.9",
    ]


@pytest.mark.parametrize(
    ("changes", "claim", "holds"),
    [
        ({(5, 2): 0.141}, "chain.rmse.5.2x", True),
        ({(5, 2): 0.143}, "chain.rmse.5.2x", False),
        ({(5, 2): 0.069}, "chain.rmse.5.2x", False),
        ({(9, 3): 0.128}, "chain.order.9", True),
        ({(9, 3): 0.130}, "chain.order.9", False),
        ({(9, 2): 0.130}, "chain.order.9", False),
        ({(9, 1): 0.202}, "chain.fades", True),
        ({(9, 1): 0.205}, "chain.fades", False),
        ({(5, 1): 0.131, (9, 1): 0.038}, "chain.fades", True),
        ({(5, 1): 0.11, (9, 1): 0.038}, "chain.fades", False),
    ],
)
def test_chain_claim_tolerances(changes, claim, holds):
    assert (score_chain_table(changes).loc[claim, "verdict"] == "reproduced") == holds


@pytest.mark.parametrize(("ratio", "holds"), [(1.49, False), (1.51, True), (2.49, True), (2.51, False)])
def test_chain_length_ratio_tolerance(ratio, holds):
    row = score_chain_table({}, double_ratio=ratio).loc["chain.length_ratio.5.2x"]
    assert row["ours"] == pytest.approx(ratio)
    assert (row["verdict"] == "reproduced") == holds


def test_chain_fades_stderr_follows_delta_method():
    ratio = 0.111 / 0.331
    assert score_chain_table({}).loc["chain.fades", "stderr"] == pytest.approx(
        ratio * np.hypot(0.01 / 0.111, 0.01 / 0.331)
    )


def test_chain_order_requires_significance_against_both_lengths():
    errors = {1: [0.3, 0.3], 2: [0.28, 0.28], 3: [0.21, 0.29]}  # 3x is further behind, but not surely behind
    records = [(9, multiple, target, values[target]) for multiple, values in errors.items() for target in (0, 1)]
    scores = pd.DataFrame(records, columns=["nodes", "multiple", "target", "rmse"]).assign(moment_rmse=0.0, qubits=1)
    order = score_chain_claims(scores)[-1]
    assert (order.claim, order.ours, order.holds) == ("chain.order.9", pytest.approx(0.05), False)


@pytest.mark.parametrize(("without", "fades"), [(1, False), (2, False), (3, True)])
def test_claims_without_required_chains_are_omitted(without, fades):
    claims = score_chain_table({}, without=without).index
    assert "chain.order.9" not in claims and ("chain.fades" in claims) == fades


def test_table_1_interpretations_are_scored_separately():
    verdicts = score_chain_table({}, by_moment=0.05)["verdict"]
    assert (verdicts["chain.rmse.5.2x"], verdicts["chain.by_moment.5.2x"]) == ("reproduced", "not reproduced")


@pytest.mark.parametrize(
    ("observables", "r2", "mse", "swept", "holds"),
    [(33, 0.99996, 1.7734e-6, 0.7994, True), (34, 0.99994, 1.7736e-6, 0.7996, False)],
)
def test_tutorial_tolerances_are_printed_digits(observables, r2, mse, swept, holds):
    fit = pd.DataFrame({"observables": [observables], "r2": r2, "mse": mse})
    sweep = pd.DataFrame({"scrambling": ["weak"], "uploads": 1, "r2": swept})
    assert [finding.holds for finding in score_tutorial_claims(fit, sweep)] == [holds] * 4


@pytest.mark.parametrize(
    ("topology", "size", "valid", "verdicts"),
    [
        ("chimera", 12, True, [True]),
        ("chimera", None, False, [False]),
        ("chimera", 16, True, []),
        ("pegasus", None, True, []),
    ],
)
def test_embedding_is_scored_only_on_chimera_12(summary, topology, size, valid, verdicts):
    sampler = {"kind": "emulator", "topology": topology, "size": size}
    about = summary.about | {"embedding": [[0]] * 49, "embedding_valid": valid, "protocol": {"sampler": sampler}}
    findings = score_election_claims(replace(summary, about=about))
    assert [finding.holds for finding in findings if finding.claim == "embedding.states"] == verdicts
