"""A small copy of the project, built by DVC in a directory whose name has a space and a non-ASCII letter."""

import json
import os
import re
import shutil
import signal
import sys
from dataclasses import replace

import pytest

from replication.boltzmann.recording import Recording
from replication.boltzmann.runner import run_plan
from replication.params import load_params
from tests.pipeline.projects import (
    ROOT,
    copy_project,
    edit_yaml,
    extract_code_blocks,
    install_startup_hook,
    run_command,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dvc")]


def remove_paper_stage(pipeline):
    del pipeline["stages"]["paper"], pipeline["plots"][2:]


def remove_most_exhibits(project):
    for file in [*project.glob("replication/exhibits/*/[a-z]*.py"), *project.glob("walkthroughs/*.md")]:
        if file.parent.name != "kit" and file.stem not in ("forecast_comparison", "training_error", "qelm"):
            file.unlink()


def keep_two_runs(params):
    params["runs"] = {name: params["runs"][name] for name in ("reference_ideal", "ideal")}
    params.update(headline="ideal", control="reference_ideal", alternative="ideal")


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("dvc") / "été 2016", "replication")
    edit_yaml(project / "dvc.yaml", remove_paper_stage)
    edit_yaml(project / "params.yaml", keep_two_runs)
    remove_most_exhibits(project)
    run_command(project, "git", "init", "-q")
    run_command(project, "dvc", "repro")
    for command in (
        ("config", "user.name", "Test"),
        ("config", "user.email", "test@example.invalid"),
        ("add", "."),
        ("commit", "-qm", "Build"),
    ):
        run_command(project, "git", *command)
    return project


@pytest.fixture
def project(built_project, tmp_path):
    return shutil.copytree(built_project, tmp_path / "copy")


def parse_executed_stages(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def is_git_clean(project):
    return run_command(project, "git", "status", "--short") == ""


def test_second_build_runs_no_stage(project):
    assert parse_executed_stages(run_command(project, "dvc", "repro")) == []


def test_build_is_identical_with_one_worker_and_another_locale(built_project, tmp_path):
    run_command(tmp_path, "git", "clone", "-q", str(built_project), "clone")
    env = {"REPLICATION_WORKERS": "1", "LC_ALL": "C", "PYTHONUTF8": "0", "TZ": "Asia/Tokyo"}
    assert "sample@ideal" in parse_executed_stages(run_command(tmp_path / "clone", "dvc", "repro", env=env))
    assert is_git_clean(tmp_path / "clone")  # dvc.lock holds the hash of every output


def test_editing_an_exhibit_redraws_only_that_exhibit(project):
    file = project / "replication/exhibits/election/training_error.py"
    file.write_text(file.read_text("utf-8").replace("color=BLUE", "color=ORANGE"), "utf-8")
    output = run_command(project, "dvc", "repro")
    assert parse_executed_stages(output) == ["exhibits"]
    assert re.findall("Drew (.*)", output) == ["training_error"]
    assert "figures/training_error.png" in run_command(project, "git", "status", "--short")


def test_unknown_key_fails_in_the_first_stage(project):
    edit_yaml(project / "params.yaml", lambda params: params["chains"].update(reeds=5))
    output = run_command(project, "dvc", "repro", succeeds=False)
    assert parse_executed_stages(output) == ["validate"]
    assert "chains.reeds: unknown key" in output


def test_experiment_appears_in_params_and_metrics_diffs(project):
    assert "sample_chains" not in parse_executed_stages(
        run_command(project, "dvc", "exp", "run", "-S", "election.slope=0.5")
    )
    assert "election.slope" in json.loads(run_command(project, "dvc", "params", "diff", "--json"))["params.yaml"]
    metrics = json.loads(run_command(project, "dvc", "metrics", "diff", "--json"))["paper/headline.json"]
    assert {"gap", "control_gap"} <= set(metrics)
    assert "qelm_r2" not in metrics
    run_command(project, "dvc", "plots", "show")
    assert "training_error" in (project / "dvc_plots/index.html").read_text("utf-8")
    assert "dvc_plots" not in run_command(project, "git", "status", "--short")


def test_parameter_change_updates_figure_5_and_reverting_restores_it(project):
    edit_yaml(project / "params.yaml", lambda params: params["election"].update(slope=0.4))
    run_command(project, "dvc", "repro")
    assert "figures/forecast_comparison.png" in run_command(project, "git", "status", "--short")
    run_command(project, "git", "checkout", "params.yaml")
    run_command(project, "dvc", "repro")
    assert is_git_clean(project)


@pytest.mark.parametrize("mode", ["--temp", "--queue"])
def test_temporary_experiment_finds_environment_and_uncommitted_samples(project, mode):
    (project / ".venv").symlink_to(sys.prefix)
    edit_yaml(project / "params.yaml", lambda params: params["runs"]["ideal"].update(sampler="qpu"))
    params = load_params(project / "params.yaml")
    sampled = run_plan(params.plan(params.runs["ideal"].model_copy(update={"sampler": "gibbs"})))
    collected = replace(sampled, plan=params.plan(params.runs["ideal"]), sampler="mock solver", hardware=None)
    collected.save(project / "data/collected/ideal.npz")
    dvc, default_path = ".venv/bin/dvc", {"PATH": os.defpath}
    run_command(project, dvc, "exp", "run", mode, "--name", "paid", env=default_path)
    if mode == "--queue":
        # DVC starts the queue's workers by the name `dvc`, so PATH gets that command only.
        (bin_directory := project.parent / "bin").mkdir()
        (bin_directory / "dvc").symlink_to(project / dvc)
        run_command(project, dvc, "exp", "run", "--run-all", env={"PATH": f"{bin_directory}{os.pathsep}{os.defpath}"})
    run_command(project, dvc, "exp", "apply", "paid", env=default_path)
    assert "forecast.gap,ideal,mock solver" in (project / "paper/scorecard.csv").read_text("utf-8")
    assert Recording.load(project / "data/collected/ideal.npz").sampler == "mock solver"


def test_clone_pulls_samples_and_redraws_without_sampling(project, tmp_path):
    run_command(project, "dvc", "remote", "add", "-d", "store", str(tmp_path / "store"))
    run_command(project, "dvc", "push")
    run_command(project, "git", "commit", "-qam", "Add a remote")
    run_command(tmp_path, "git", "clone", "-q", str(project), "clone")
    run_command(clone := tmp_path / "clone", "dvc", "pull")
    shutil.rmtree(clone / "figures")
    assert parse_executed_stages(run_command(clone, "dvc", "repro")) == ["exhibits"]
    assert is_git_clean(clone)


@pytest.mark.mirror
def test_pulled_downloads_allow_an_offline_rebuild(project, tmp_path):
    run_2020 = load_params(ROOT / "params.yaml").runs["election_2020"].model_dump(exclude_unset=True) | {"build": True}
    edit_yaml(project / "params.yaml", lambda params: params["runs"].update(election_2020=run_2020))
    run_command(project, "dvc", "repro", "scorecard", env={"REPLICATION_MIRROR": os.environ["REPLICATION_MIRROR"]})
    assert json.loads((project / "paper/metrics.json").read_text())["election_2020"]["forecast_gap"] != 0
    run_command(project, "dvc", "remote", "add", "-d", "store", str(tmp_path / "store"))
    run_command(project, "dvc", "push")
    run_command(project, "git", "add", ".")
    run_command(project, "git", "commit", "-qm", "Add 2020")
    assert run_command(project, "git", "ls-files", "data/downloads") == ""

    run_command(tmp_path, "git", "clone", "-q", str(project), "clone")
    run_command(clone := tmp_path / "clone", "dvc", "pull")
    empty_mirror = {"REPLICATION_MIRROR": str(tmp_path / "empty")}  # a set mirror never falls back to the network
    run_command(clone, "dvc", "repro", "--force", "--single-item", "raw", env=empty_mirror)
    assert is_git_clean(clone)


def test_added_runs_are_scored_and_change_no_exhibit(project):
    added_runs = {f"mine_{index}": {"source": "polls", "targets": "paper", "sampler": "gibbs"} for index in range(2)}
    added_runs["disabled"] = added_runs["mine_0"] | {"build": False}
    edit_yaml(project / "params.yaml", lambda params: params["runs"].update(added_runs))
    assert "Skipping disabled" in run_command(project, "dvc", "repro")
    scored_runs = set(json.loads((project / "paper/metrics.json").read_text()))
    assert scored_runs & set(added_runs) == {"mine_0", "mine_1"}
    assert run_command(project, "git", "status", "--short", "figures", "paper/headline.json") == ""


def test_forced_commands_keep_collected_data(project):
    collected = [project / "data/journal/mine/run-1/journal.sqlite", project / "data/collected/mine.npz"]
    for file in collected:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("paid")
    run_command(project, "dvc", "repro", "--force", "targets")
    run_command(project, "dvc", "checkout", "--force")
    assert [file.read_text() for file in collected] == ["paid", "paid"]


SIGNAL_BEFORE_FIRST_RENAME = """
import os, sys

def send_signal(event, arguments):
    if event == "os.rename" and ".partial-" in str(arguments[0]) and "replication.stages" in sys.orig_argv:
        os.killpg(0, {signal})

sys.addaudithook(send_signal)
"""


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("stage", ["sample@ideal", "sample_chains", "exhibits"])
def test_interrupted_build_recovers(project, stage, signal_number, tmp_path):
    (project / "results/drawn.json").unlink()
    hook = install_startup_hook(tmp_path, SIGNAL_BEFORE_FIRST_RENAME.format(signal=int(signal_number)))
    output = run_command(project, "dvc", "repro", "-fs", stage, env=hook, succeeds=False)
    assert ("Interrupted" in output) == (signal_number == signal.SIGINT)
    run_command(project, "dvc", "repro")
    assert is_git_clean(project)


def test_contributing_recipes_work(project):
    page = ROOT / "docs/contributing.md"
    for block in extract_code_blocks(page, "python"):
        name, source = block.removeprefix("# ").split("\n", 1)
        (project / name).write_text(source, "utf-8")
    for block in extract_code_blocks(page, "diff"):
        name, *lines = block.removeprefix("# ").splitlines()
        text = (project / name).read_text("utf-8")
        for context, added in zip(lines[::2], lines[1::2], strict=True):
            text = text.replace(f"\n{context[1:]}\n", f"\n{context[1:]}\n{added[1:]}\n", 1)
        (project / name).write_text(text, "utf-8")
    run_command(project, "dvc", "repro")
    assert (project / "figures/notebooks/electoral_votes.ipynb").is_file()
    assert "forecast.gap,mine,replication.sampling.warm.WarmSampler" in (project / "paper/scorecard.csv").read_text()
