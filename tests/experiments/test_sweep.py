import json

import numpy as np
import pandas as pd
import pytest

from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plan
from replication.claims.finding import COLUMNS
from replication.election.summary import simulations_of
from replication.experiments.sweep import compute_sweep, run_sweep
from replication.params import load_params, parse_yaml
from replication.runtime.errors import InputError
from tests.commands import run_command
from tests.pipeline.projects import ROOT, SMALL_PARAMS, copy_project, extract_code_blocks


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_project(tmp_path))
    return tmp_path


def select_claim(table, claim):
    return table[table["claim"] == claim].set_index("value")


def test_command_writes_table_plot_and_recordings_and_a_repeat_samples_nothing(project):
    arguments = ("sweep", "election.slope", "0.4", "--run", "reference_ideal", "--set", "seed=3", "--out", "out")
    assert "2 sampled, 0 reused" in run_command(*arguments).output
    table, definition = pd.read_csv("out/sweep.csv"), json.loads((project / "out/sweep.json").read_text())
    assert list(table)[: len(COLUMNS) + 1] == ["value", *COLUMNS]
    assert select_claim(table, "forecast.gap")["baseline"].to_dict() == {0.4: False, 0.198: True}
    assert definition["overrides"] == {"seed": 3}
    assert (project / "out/sweep.png").read_bytes().startswith(b"\x89PNG")

    params = load_params().changed({"election.slope": 0.4, "seed": 3})
    expected = run_plan(params.plan(params.runs["reference_ideal"]))
    (path,) = definition["recordings"]["0.4"]
    assert Recording.load(project / "out" / path).samples.tobytes() == expected.samples.tobytes()
    last_probability = simulations_of(expected).forecast().value[-1]
    assert select_claim(table, "forecast.last").loc[0.4, "ours"] == pytest.approx(last_probability, rel=1e-5)

    modification_times = {path: path.stat().st_mtime_ns for path in project.glob("out/recordings/*")}
    assert "0 sampled, 2 reused" in run_command(*arguments).output
    assert {path: path.stat().st_mtime_ns for path in project.glob("out/recordings/*")} == modification_times
    pd.testing.assert_frame_equal(pd.read_csv("out/sweep.csv"), table)


def test_interrupted_sweep_resumes(project, monkeypatch):
    arguments = ("sweep", "chains.step", "0.5", "8", "--out", "out")

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("replication.experiments.evaluation.compute_chain_scores", raise_interrupt)
        assert run_command(*arguments).exit_code == 130
    assert not (project / "out/sweep.csv").exists()
    assert "3 sampled, 3 reused" in run_command(*arguments).output


def test_qelm_sweep_reproduces_the_published_upload_curve():
    r2 = select_claim(run_sweep(SMALL_PARAMS, "qelm.uploads", [1, 4]), "qelm.r2")
    assert r2["ours"].round(3).to_dict() == {1: 0.8, 4: 0.833, 2: 1.0}
    assert r2["verdict"].tolist() == ["not reproduced", "reproduced", "not reproduced"]


@pytest.mark.parametrize(
    ("key", "values", "expected_run", "expected_baseline"),
    [
        ("samplers.gibbs.sweeps", [3], "reference_ideal", "10"),
        ("steps.gibbs.bias", [0.2], "reference_ideal", "0.1"),
        ("samplers.quench.transverse_field", [1], "chains", "0.0"),
        ("repair.regional_correlation", [0.1], "repaired", "0.3"),
        ("polls.state_half_life", [14], "repaired", "28.0"),
        ("runs.ideal.election.slope", [0.4], "ideal", "0.198"),
        ("scoring.swing_states", [["PA"]], "reference", '["FL", "OH"]'),
        ("headline", ["ideal"], "headline", "reference"),
        ("qelm.time", [0.6], "qelm", "0.6"),
        ("election.slope", [0.198], "reference", "0.198"),
    ],
)
def test_run_and_baseline_are_inferred(key, values, expected_run, expected_baseline, monkeypatch):
    monkeypatch.setattr("replication.experiments.sweep.evaluate_variants", lambda *_, **__: {})
    sweep = compute_sweep(SMALL_PARAMS, key, values)
    assert (sweep.run, sweep.baseline) == (expected_run, expected_baseline)


def test_run_without_claims_still_has_a_gap_and_a_forecast():
    table = run_sweep(SMALL_PARAMS, "runs.reference_ideal.targets", ["independent", "independent"])
    rows = table[table["value"] == "independent"]
    assert rows["claim"].tolist() == ["forecast.last", "forecast.gap"]
    assert rows["verdict"].isna().all()
    assert select_claim(table, "forecast.gap").loc["paper", "published"] == 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["election.slop", "1"], "election.slop: unknown key"),
        (["election.slope", "0.4", "-1"], "election.slope=-1: election.slope: Input should be greater than 0"),
        (["election.slope", "[0.4"], "not valid YAML"),
        (["election.last_day", "2016-13-01"], "not valid YAML"),
        (["election.slope", "0.4", "--run", "referense"], "--run: expected one of"),
        (["election.slope", "0.4", "--run", "inferred"], "does not affect inferred"),
        (["election.national_correlation", "0.1"], "affects no experiment"),
        (["election.slope", "0.4", "--set", "seed"], "expected KEY=VALUE"),
        (["election.slope", "0.4", "--set", "sead=1"], "--set: sead: unknown key"),
        (["election.slope", "0.4", "--rnu", "ideal"], "no such option: --rnu"),
        (["runs.ideal.sampler", "qpu"], "replication collect ideal"),
    ],
)
def test_invalid_arguments_are_rejected_before_sampling(project, arguments, message):
    with pytest.raises(InputError, match=message):
        run_command("sweep", *arguments, "--out", "out")
    assert not (project / "out").exists()


def test_users_file_is_not_overwritten(project):
    (project / "sweep.csv").write_text("mine")
    with pytest.raises(InputError, match=r"sweep\.csv"):
        run_command("sweep", "qelm.time", "1", "--out", ".")
    assert (project / "sweep.csv").read_text() == "mine"


def test_documented_ocean_sampler_runs():
    (block,) = extract_code_blocks(ROOT / "docs/replication.md", "yaml")
    params = SMALL_PARAMS.changed(parse_yaml(block, "docs/replication.md"))
    table = run_sweep(params, "runs.ocean.sampler", ["gibbs"], overrides={"election.reads": 200})
    assert set(table["sampler"]) == {"Gibbs sampler", "dwave.samplers.SimulatedAnnealingSampler"}
    last = select_claim(table, "forecast.last")["ours"]
    assert last["neal"] == pytest.approx(last["gibbs"], abs=4 * np.sqrt(2 * 0.25 / 400))
