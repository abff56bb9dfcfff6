"""The plotted values and labels of the election's exhibits, checked against the recordings."""

import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from replication.boltzmann.recording import Recording
from replication.claims.published import LEAST_CORRELATED, MOST_CORRELATED
from replication.election.benchmark import PUBLISHED_BENCHMARK
from replication.election.summary import simulations_of
from replication.exhibits.election import (
    forecast_comparison,
    state_correlations,
    state_errors,
    training_error,
    violating_pairs,
    vote_share_sigmoid,
)
from replication.exhibits.studies import party_coding
from replication.project.recompute import recompute
from replication.runtime.files import read_json, write_json
from tests.pipeline.projects import ROOT, copy_project, edit_yaml

SLOPE = 0.3
RUNS = ("reference", "reference_ideal")


@pytest.fixture(scope="module")
def election(tmp_path_factory):
    """The results directory, and the recordings by run."""
    project = copy_project(tmp_path_factory.mktemp("project"))
    edit_yaml(project / "params.yaml", lambda params: params["election"].update(slope=SLOPE))
    directory = project / "recordings"
    computed = recompute(project, "election", ("headline", "control"), {}, project, recordings_directory=directory)
    return computed.results, {run: Recording.load(next(directory.glob(f"{run}-*"))) for run in RUNS}


def draw_exhibit(exhibit, results):
    return exhibit.draw(exhibit.numbers(results).table)


def get_lines(axes):
    return {line.get_label(): np.asarray(line.get_ydata(), float) for line in axes.lines}


def get_text(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)  # results are saved with six digits


@pytest.mark.parametrize(("column", "run"), list(enumerate(RUNS)))
def test_figure_5_matches_recording(election, column, run):
    results, recordings = election
    average_axes, network_axes = draw_exhibit(forecast_comparison, results).axes[column::2]
    simulations = simulations_of(recordings[run])
    counted, uncounted = (100 * (simulations.votes >= 270 + omitted).mean(axis=(2, 3)) for omitted in (0, 13))
    benchmark = 100 * np.array([PUBLISHED_BENCHMARK[date] for date in simulations.dates])
    assert recordings[run].sampler in average_axes.get_title()
    assert (counted > uncounted).any()
    average_lines, network_lines = get_lines(average_axes), get_lines(network_axes)
    assert_close(average_lines["our forecast"], simulations.weights @ counted)
    assert_close(average_lines["without DC\nand Maryland"], simulations.weights @ uncounted)
    assert_close(average_lines["FiveThirtyEight"], benchmark)
    assert_close([network_lines[label] for label in ("biased to Trump", "neutral", "biased to Clinton")], counted)
    gaps = (np.mean(benchmark - simulations.weights @ probabilities) for probabilities in (counted, uncounted))
    expected_note = "Mean gap (shaded): {:+.1f} points\n{:+.1f} without DC and Maryland".format(*gaps)
    assert average_axes.texts[0].get_text() == expected_note.replace("-", "−")


def test_figure_4_shows_neutral_network(election):
    results, recordings = election
    history = recordings["reference"].history.reshape(3, -1, 3)[1]
    error_lines, device_lines = map(get_lines, draw_exhibit(training_error, results).axes)
    assert_close(error_lines["summed error"], history[:, 0])
    assert_close([device_lines["chains broken"], device_lines["weights clipped"]], 100 * history[:, 1:].T)


def test_figure_2_shows_run_targets_and_archive(election):
    results, recordings = election
    maine_lines, curve_lines = map(get_lines, draw_exhibit(vote_share_sigmoid, results).axes)
    plan = recordings["reference"].plan
    maine = plan.units.index("ME")
    assert_close(maine_lines["Clinton: win probability"], 100 * plan.targets[:, maine, maine].reshape(3, -1)[1])
    assert_close(curve_lines[f"slope {SLOPE}"], 100 / (1 + np.exp(-SLOPE * np.linspace(-40, 40, 161))))
    archive = pd.read_csv(ROOT / "data/recorded/archive/sigmoid.csv")
    assert_close(curve_lines["FiveThirtyEight, 2016:\nmean and range"], 100 * archive["probability"])


def test_table_2_lists_published_states_and_our_extremes(election):
    results, _ = election
    states = pd.read_csv(results / "reference/states.csv").set_index("unit")
    ranked = states.sort_values("correlation", ascending=False, kind="stable")
    cells = state_correlations.cells(state_correlations.numbers(results).table)
    for column, published, extremes in ((0, MOST_CORRELATED, ranked[:10]), (4, LEAST_CORRELATED, ranked[-10:])):
        names = cells.iloc[:, column].tolist()
        assert names[:10] == states.loc[list(published), "name"].tolist()
        assert set(extremes["name"]) <= set(names)
    first = ranked.iloc[0]
    assert cells[cells.iloc[:, 0] == first["name"]].iloc[0, 2] == f"{first['correlation']:.3f} (1)"


def test_figure_6_shares_scales_and_labels_rows(election):
    results, recordings = election
    panels = draw_exhibit(state_errors, results).axes
    assert len({(axes.get_xlim(), axes.get_ylim()) for axes in panels}) == 1
    row_labels = [axes.get_ylabel().replace("\n", " ") for axes in panels[3::4]]
    assert row_labels == [recordings[run].sampler for run in RUNS]


def test_other_year_without_benchmark_is_labelled(election, tmp_path):
    results = shutil.copytree(election[0], tmp_path / "results")
    labels = {"year": 2020, "nominees": {"democrat": "Biden", "republican": "Trump"}}
    for run in RUNS:
        write_json(read_json(results / run / "about.json") | labels, results / run / "about.json")
        forecast_path = results / run / "forecast.csv"
        pd.read_csv(forecast_path).assign(benchmark=np.nan).to_csv(forecast_path, index=False)
    for exhibit in (forecast_comparison, state_errors, violating_pairs):
        text = get_text(draw_exhibit(exhibit, results))
        assert "2020" in text
        assert "Clinton" not in text
        assert "Published" not in text
    figure = draw_exhibit(forecast_comparison, results)
    assert "Biden's win probability" in get_text(figure)
    assert "No FiveThirtyEight benchmark" in get_text(figure)
    assert "FiveThirtyEight" not in get_text(figure.axes[1].get_legend())
    assert set(state_correlations.cells(state_correlations.numbers(results).table).iloc[:, 1]) == {"–"}


def test_party_coding_prints_mean_distance_between_its_curves():
    for axes in draw_exhibit(party_coding, ROOT / "data/recorded").axes[:2]:
        lines = get_lines(axes)
        printed_gaps = [float(text.get_text().split()[1].replace("−", "-")) for text in axes.texts]
        labels = ("Democrat = 1 (original)", "Republican = 1", "mean of both")
        expected_gaps = [np.mean(lines["FiveThirtyEight"] - lines[label]) for label in labels]
        assert printed_gaps == pytest.approx(expected_gaps, abs=0.051)
