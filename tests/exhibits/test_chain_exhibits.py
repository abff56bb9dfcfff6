"""The chain exhibits show the values in their recordings and tables."""

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.runner import run_plan
from replication.claims.published import CHAIN_RMSE
from replication.exhibits.chains import chain_rmse, chain_training
from replication.exhibits.studies import effective_step
from replication.params import load_params
from replication.runtime.paths import RECORDED, TEMPLATE
from replication.stages import chain_summary
from replication.studies.variants import shrink_params

PARAMS = shrink_params(load_params(TEMPLATE / "params.yaml")).changed({"chains.targets": 4})


@pytest.fixture(scope="module")
def recordings():
    return {plan.protocol.chain_multiple: run_plan(plan) for plan in PARAMS.build_plans("chains").values()}


@pytest.fixture(scope="module")
def results_directory(recordings, tmp_path_factory):
    directory = tmp_path_factory.mktemp("chains")
    chain_summary.write_results([*recordings.values()][::-1], directory)
    return directory


def split_trace(recording):
    """Return the sampled moments (target, iteration, moment) and their targets (target, 1, moment)."""
    targets = recording.plan.targets[:, None, *np.triu_indices(5)]
    return recording.trace.reshape(len(targets), -1, 15), targets


@pytest.mark.parametrize("multiple", [1, 2])
def test_figure_3_draws_every_moment_of_first_target(recordings, results_directory, multiple):
    axes = chain_training.draw(chain_training.numbers(results_directory).table).axes[multiple - 1]
    frames, traces, target_lines = axes.collections
    moments, targets = split_trace(recordings[multiple])
    boxes = [path.get_extents() for path in frames.get_paths()]
    for collection, expected in ((traces, moments[0].T), (target_lines, targets[0].T.repeat(2, axis=1))):
        segments = zip(collection.get_segments(), boxes, strict=True)
        np.testing.assert_allclose([(line[:, 1] - box.y0) / box.height for line, box in segments], expected, atol=1e-5)
    assert [(box.x0, 4 - box.y0) for box in boxes] == list(zip(*np.triu_indices(5), strict=True))
    final_rmse = np.sqrt(np.square(moments[0, -1] - targets[0]).mean())
    assert f"{multiple}x chains: final RMSE {final_rmse:.2f}" in axes.get_title() + axes.get_title("left")


@pytest.mark.parametrize("multiple", [1, 2, 3])
def test_table_1_cells_match_recordings(recordings, results_directory, multiple):
    row = chain_rmse.cells(chain_rmse.numbers(results_directory).table).set_index("Chains").loc[f"{multiple}x"]
    squares = np.subtract(*split_trace(recordings[multiple]))[:, -2:] ** 2
    by_target, by_moment = pd.Series(np.sqrt(squares.mean(axis=(1, 2)))), pd.DataFrame(np.sqrt(squares.mean(axis=1)))
    value, spread = CHAIN_RMSE[5, multiple]
    assert row["Published"] == f"{value:.3f} ± {spread:.3f}"
    assert row["Ours, by target"] == f"{by_target.mean():.3f} ± {by_target.std():.3f}"
    assert row["Ours, by moment"] == f"{by_moment.mean(axis=None):.3f} ± {by_moment.std(axis=1).mean():.3f}"
    assert row["Targets below published"] == f"{(by_target < value).sum()} of 4"


def test_effective_step_draws_every_cell_at_step_times_beta_times_eigenvalue():
    directory = TEMPLATE / RECORDED
    axes = effective_step.draw(effective_step.numbers(directory).table).axes[1]
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"])
    cells, exact = (pd.read_csv(directory / f"effective_step/{name}.csv") for name in ("cells", "exact"))
    positions = cells["step"] * cells["beta"] * cells["nodes"].map(exact.groupby("nodes")["eigenvalue"].first())
    expected = np.column_stack([positions, cells["rmse"]])
    np.testing.assert_allclose(points[points[:, 0].argsort()], expected[expected[:, 0].argsort()], rtol=1e-4)
