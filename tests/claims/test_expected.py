"""Claims recomputed from the shipped recordings and from small fresh draws, never read from the scorecard."""

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.chain_study import build_chain_plans, compute_chain_scores
from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plan, run_plans
from replication.claims.chain_study import score_chain_claims
from replication.claims.check import check_build
from replication.claims.election import score_election_claims
from replication.claims.expected import EXPECTED_PATH, build_expected_table, find_regressions
from replication.claims.finding import build_scorecard
from replication.claims.tutorial import score_tutorial_claims
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.summary import simulations_of, summarise
from replication.params import load_params
from replication.tutorial import experiments
from tests.pipeline.projects import ROOT

PARAMS = load_params(ROOT / "params.yaml")


@pytest.fixture(scope="module")
def expected():
    return pd.read_csv(EXPECTED_PATH)


@pytest.fixture(scope="module", params=["reference", "reference_ideal"])
def shipped(request):
    recording = Recording.load(ROOT / f"data/reference/{request.param}.npz")
    return request.param, recording, summarise(recording, PARAMS.scoring)


def sample_run(name, **election):
    run = PARAMS.runs[name].model_copy(update={"election": election})
    return summarise(run_plan(PARAMS.plan(run)), PARAMS.scoring)


def test_tutorial_claims_are_reproduced():
    findings = score_tutorial_claims(
        experiments.compute_fit_scores(PARAMS.qelm), experiments.compute_upload_sweep(PARAMS.qelm)
    )
    assert [finding.holds for finding in findings] == [True] * 11


def test_shipped_recording_matches_expected_claims(shipped, expected):
    name, recording, summary = shipped
    assert recording.hardware is False
    scorecard = build_scorecard(score_election_claims(summary), name, "")
    run_expected = expected[expected["run"] == name]
    assert len(scorecard) == len(run_expected) and find_regressions(scorecard, run_expected) == []


def test_summary_matches_direct_computation(shipped):
    name, recording, summary = shipped
    simulations = simulations_of(recording)
    bits = np.array([recording.bits(11 * error + 10).reshape(-1, 49) for error in range(25)])
    won, weights = bits @ simulations.college.electors + 13 >= 270, np.repeat(simulations.weights, 10_000)
    average = summary.forecast.query("line == 'average' and electors == 'counted'")["probability"].to_numpy()
    assert average[-1] == pytest.approx(np.average(won.ravel(), weights=weights))
    ohio, state = bits[..., recording.plan.units.index("OH")].ravel(), summary.states.set_index("unit").loc["OH"]
    covariance = np.cov(ohio, won.ravel(), aweights=weights)
    assert state["correlation"] == pytest.approx(covariance[0, 1] / np.sqrt(np.diag(covariance).prod()))
    assert state["if_republican"] == pytest.approx(np.average(won.ravel(), weights=weights * (1 - ohio)))
    if name == "reference_ideal":
        benchmark = list(PUBLISHED_BENCHMARK.values())
        assert 0.15 <= np.mean(benchmark - average) <= 0.25 and np.corrcoef(benchmark, average)[0, 1] >= 0.8


@pytest.mark.parametrize(("name", "reads"), [("reference_ideal", 1000), ("reference", 512)])
def test_fresh_neutral_network_matches_full_run(name, reads, expected):
    actual = {
        finding.claim: finding for finding in score_election_claims(sample_run(name, national_errors=1, reads=reads))
    }
    expected_values = expected[expected["run"] == name].set_index("claim")["ours"]
    # Averaging over national errors pulls a forecast towards 50%, by less than half a point here.
    for claim in ("forecast.gap", "forecast.gap.uncounted"):
        assert actual[claim].ours == pytest.approx(expected_values[claim], abs=0.5 + 4 * actual[claim].stderr)
    assert (
        actual["errors.alabama"].holds
        and actual["errors.california"].holds
        and not actual["errors.california_tail"].holds
    )


def test_fresh_repaired_run_matches_targets():
    summary = sample_run("repaired", first_day="2016-10-30")
    assert len(summary.states) == 56 and summary.about["worst_miss"] < 0.01
    assert summary.about["feasibility"]["verdict"] == "not ruled out"
    tie_probability = summary.votes.set_index("votes").loc[269, "model_probability"]
    assert summary.states["tipping_point"].sum() == pytest.approx(1 - tie_probability, abs=0.001)
    days = summary.forecast.query("electors == 'counted'")
    assert days["probability"].tolist() == pytest.approx(days["model_probability"].tolist(), abs=0.02)


def test_fresh_chain_study_matches_full_study(expected):
    settings = PARAMS.chains.model_copy(update={"nodes": (5,), "targets": 10})
    plans = build_chain_plans(settings, PARAMS.samplers[settings.sampler], seed=77)
    expected_values = expected[expected["run"] == "chains"].set_index("claim")["ours"]
    findings = score_chain_claims(compute_chain_scores(run_plans([*plans.values()])))
    cells = [finding for finding in findings if finding.claim.startswith(("chain.rmse", "chain.by_moment"))]
    assert len(cells) == 6
    assert next(finding for finding in findings if finding.claim == "chain.order.5").holds
    assert all(
        finding.ours == pytest.approx(expected_values[finding.claim], abs=4 * finding.stderr) for finding in cells
    )


def make_scorecard(verdict, actual):
    return pd.DataFrame({"claim": "c", "run": "r", "verdict": verdict, "ours": actual, "stderr": 0.1})


@pytest.mark.parametrize(
    ("seeds", "verdict", "actual", "message"),
    [
        (["reproduced"] * 2, "reproduced", 99, None),
        (["reproduced"] * 2, "not reproduced", 10, "was reproduced"),
        (["not reproduced"] * 2, "not reproduced", 10.5, None),
        (["not reproduced"] * 2, "not reproduced", 10.7, "expected 10"),
        (["not reproduced"] * 2, "not reproduced", np.nan, "expected 10"),
        (["not reproduced"] * 2, "reproduced", 10, "was not reproduced"),
        (["reproduced", "not reproduced"], "reproduced", 10, None),
        (["reproduced", "not reproduced"], "reproduced", 9, "expected 10"),
    ],
)
def test_regression_is_detected_in_either_direction(seeds, verdict, actual, message):
    regressions = find_regressions(make_scorecard([verdict], actual), build_expected_table(make_scorecard(seeds, 10.0)))
    assert regressions == [] if message is None else message in regressions[0]


def test_check_fails_on_missing_or_changed_claim(tmp_path, capsys):
    scorecard = pd.read_csv(ROOT / "paper/scorecard.csv")
    scorecard.loc[1, "verdict"] = "not reproduced"
    scorecard.drop(index=0).to_csv(tmp_path / "scorecard.csv", index=False)
    assert not check_build(tmp_path / "scorecard.csv")
    output = capsys.readouterr().out
    assert "qelm.observables (qelm) is missing" in output and "qelm.r2 (qelm) was reproduced" in output


def test_check_fails_on_missing_run(tmp_path, capsys):
    scorecard = pd.read_csv(ROOT / "paper/scorecard.csv")
    assert check_build(ROOT / "paper/scorecard.csv")
    scorecard[scorecard["run"] != "reference_ideal"].to_csv(tmp_path / "scorecard.csv", index=False)
    assert not check_build(tmp_path / "scorecard.csv")
    assert "the run reference_ideal is missing" in capsys.readouterr().out
