"""The exhibits' notebooks, as run in a clone that has not been built."""

import json
import shutil
import sys

import pandas as pd
import pytest
from PIL import Image

from replication.exhibits.election import forecast_comparison, training_error
from replication.exhibits.kit.catalogue import find_exhibits
from replication.exhibits.kit.edits import is_edited
from replication.exhibits.kit.sources import SOURCE_EXHIBITS
from replication.exhibits.qelm import qelm_fit
from replication.project.notebooks import compute_exhibit
from replication.runtime.errors import InputError
from tests.pipeline.projects import ROOT, run_command

NOTEBOOKS = ROOT / "figures/notebooks"


def read_image_size(path):
    with Image.open(path) as image:
        return image.size


def test_changes_are_shown_beside_baseline_and_listed_in_footer(project, tmp_path):
    project_files, output_directory = sorted(project.rglob("*")), tmp_path / "output"
    result = compute_exhibit(qelm_fit, "fresh", {"qelm.uploads": 1}, output_directory)
    image = result.show_exhibit()
    assert result.numbers.table["test_r2"][0] == pytest.approx(0.8, abs=5e-4)
    assert result.baseline.numbers.table["test_r2"][0] == pytest.approx(1, abs=5e-4)
    assert "CHANGED: qelm.uploads = 1 (baseline 2)" in (output_directory / "qelm_fit.md").read_text("utf-8")
    assert "CHANGED" not in (output_directory / "baseline/qelm_fit.md").read_text("utf-8")
    comparison_path = output_directory / "qelm_fit.comparison.png"
    assert image.data == comparison_path.read_bytes()
    assert read_image_size(comparison_path)[0] > 2 * read_image_size(output_directory / "qelm_fit.png")[0]
    header, _, r2_row, _ = (
        [cell.strip() for cell in line.split("|")] for line in result.show_claims().data.split("\n")
    )
    r2_claim = dict(zip(header, r2_row, strict=True))
    assert [float(r2_claim[column]) for column in ("Published", "Baseline", "Ours")] == [1, 1, 0.8]
    assert r2_claim["Verdict"] == "not reproduced"
    assert sorted(project.rglob("*")) == project_files


def test_saved_recordings_redraw_without_sampling(project, tmp_path, monkeypatch):
    changes = {"election.slope": 0.4}
    first = compute_exhibit(forecast_comparison, "recorded", changes, tmp_path / "first")
    assert not first.numbers.table["probability"].equals(first.baseline.numbers.table["probability"])
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    monkeypatch.setattr("replication.experiments.store.iterate_recordings", lambda *_: pytest.fail("sampled again"))
    second = compute_exhibit(forecast_comparison, "recorded", changes, tmp_path / "second")
    pd.testing.assert_frame_equal(second.numbers.table, first.numbers.table)
    pd.testing.assert_frame_equal(second.baseline.numbers.table, first.baseline.numbers.table)
    assert "a saved recording" in second.numbers.origin


def test_shipped_recording_is_used_only_for_matching_plan(project):
    shutil.copy(ROOT / "params.yaml", project)
    result = compute_exhibit(training_error, "recorded", {"election": {"national_errors": 1, "reads": 8}})
    assert "drawn afresh" in result.numbers.origin
    assert "a replayed recording" in result.baseline.numbers.origin


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"changes": {"qelm.upload": 1}}, "qelm.upload: unknown key"),
        ({"changes": {"slope": 1}}, "slope: unknown key"),
        ({"changes": {"qelm.uploads.more": 1}}, "qelm.uploads"),
        ({"changes": "qelm.uploads=1"}, "expected a mapping"),
        ({"samples": "new"}, "samples: expected"),
        ({"figures": ".."}, "pipeline's output directory"),
    ],
)
def test_invalid_parameter_raises_input_error(project, arguments, message):
    with pytest.raises(InputError, match=message):
        compute_exhibit(qelm_fit, **arguments)


@pytest.mark.parametrize("name", SOURCE_EXHIBITS)
def test_committed_source_notebook_is_self_contained(name):
    cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())["cells"]
    exhibit, claims, _ = (output["data"] for cell in cells for output in cell.get("outputs", []))
    assert "image/png" in exhibit or exhibit["text/markdown"][0].startswith("|")
    assert "$$" in "".join(cells[1]["source"])
    assert ("Published" in claims["text/markdown"][0]) == bool(SOURCE_EXHIBITS[name].claim_prefixes)


def test_gallery_links_every_notebook_with_sources_first():
    gallery = (ROOT / "figures/README.md").read_text("utf-8")
    offsets = {name: gallery.index(f"(notebooks/{name}.ipynb)") for name in find_exhibits()}
    assert sorted(offsets, key=offsets.get)[:11] == list(SOURCE_EXHIBITS)


def test_committed_notebooks_have_no_warnings_or_edits():
    paths = sorted(NOTEBOOKS.glob("*.ipynb"))
    assert len(paths) > len(find_exhibits())
    assert [path.name for path in paths if '"name": "stderr"' in path.read_text("utf-8")] == []
    assert [path.name for path in paths if is_edited(path)] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCE_EXHIBITS)
def test_papermill_executes_source_notebook(project, tmp_path, name):
    parameters = f"{{samples: fresh, changes: {{seed: 5}}, figures: {tmp_path}/output}}"
    command = (sys.executable, "-m", "papermill", str(NOTEBOOKS / f"{name}.ipynb"), "out.ipynb", "-y", parameters)
    run_command(project / "figures/notebooks", *command)
    assert "CHANGED: seed = 5" in (tmp_path / f"output/{name}.md").read_text("utf-8")
    assert not (project / "results").exists()
