import pandas as pd
import pytest

from replication.election.summary import RunSummary
from replication.project.recompute import recompute
from tests.pipeline.projects import copy_project


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path / "project")


def load_control(directory):
    return RunSummary.load(directory / "reference_ideal")


def test_changes_return_the_baseline_and_reusable_recordings(project, tmp_path):
    changes, options = {"election": {"slope": 0.4}, "seed": 2016}, {"recordings_directory": tmp_path / "recordings"}
    first = recompute(project, "election", ["control"], changes, tmp_path / "first", fresh=True, **options)
    assert first.description == "election.slope = 0.4 (baseline 0.198)"
    assert [load_control(path).about["election"]["slope"] for path in (first.results, first.baseline)] == [0.4, 0.198]
    assert set(pd.read_csv(first.baseline / "scorecard.csv")["run"]) == {"reference_ideal"}

    second = recompute(project, "election", ["control"], changes, tmp_path / "second", **options)
    for original, redrawn in ((first.results, second.results), (first.baseline, second.baseline)):
        assert load_control(redrawn).about["origin"].endswith("a saved recording.")
        pd.testing.assert_frame_equal(load_control(redrawn).forecast, load_control(original).forecast)


@pytest.mark.parametrize(("group", "has_claims"), [("chains", True), ("qelm", True), ("election", False)])
def test_unchanged_values_have_no_baseline(project, tmp_path, group, has_claims):
    computed = recompute(project, group, [], {"seed": 2016}, tmp_path / "output")
    assert (computed.baseline, computed.description) == (None, "")
    assert pd.read_csv(computed.results / "scorecard.csv").empty != has_claims


@pytest.mark.mirror
def test_2020_has_its_nominees_and_benchmark(project, tmp_path):
    changes = {"election.first_day": "2020-06-03", "election.last_day": "2020-11-03"}
    summary = load_control(recompute(project, "election", ["control"], changes, tmp_path / "output").results)
    assert (summary.about["year"], summary.about["nominees"]) == (2020, {"democrat": "Biden", "republican": "Trump"})
    assert len(summary.benchmark) == 11
    assert summary.benchmark["2020-11-03"] == pytest.approx(0.8916, abs=1e-4)


def test_dates_without_a_published_forecast_have_no_benchmark(project, tmp_path):
    changes = {"control": "ideal", "runs.ideal.election": {"first_day": "2016-11-01", "last_day": "2016-11-01"}}
    summary = RunSummary.load(
        recompute(project, "election", ["control"], changes, tmp_path / "output").results / "ideal"
    )
    assert (summary.about["benchmark"], summary.benchmark) == (None, {})
