"""`collect` in a git and DVC project, with a directory as its DVC remote."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from replication.runtime.errors import InputError, ServiceError
from tests.hardware.cases import (
    assert_journal_contains_all_answers,
    build_small_plan,
    collect_plan,
    remove_used_coupler,
)

pytestmark = pytest.mark.slow

PLAN, PROBLEM_COUNT = build_small_plan(networks=2, iterations=4), 8
PIPELINE = """
stages:
  replay:
    cmd: echo done > result.txt
    deps: [data/collected]
    outs: [result.txt]
"""


def run_process(*command):
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def run_dvc(*arguments):
    return run_process(sys.executable, "-m", "dvc", *arguments)


def commit_all():
    run_process("git", "add", "--all")
    run_process("git", "commit", "--message", "Update")


def collect_until_quota(service, quota):
    service.quota = quota
    with pytest.raises(ServiceError, match="Insufficient"):
        collect_plan(PLAN)
    service.quota = None


@pytest.fixture(autouse=True)
def project(root, tmp_path, monkeypatch, service):
    """Enter a new repository with this project's ignore files and DVC configuration."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    directory = tmp_path / "project"
    for name in (".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore", "data/collected/README.md"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, directory / name)
    monkeypatch.chdir(directory)
    run_process("git", "init")
    commit_all()
    return directory


@pytest.mark.parametrize("change", ["none", "coupler", "rename"])
def test_run_resumes_in_fresh_clone_without_paying_twice(service, project, tmp_path, monkeypatch, capsys, change):
    run_dvc("remote", "add", "--default", "storage", str(tmp_path / "storage"))
    collect_until_quota(service, 5)
    assert "run `dvc push`" in capsys.readouterr().out
    commit_all()
    run_dvc("push")
    assert not [name for name in run_process("git", "ls-files").split() if name.endswith((".sqlite", ".npz"))]
    if change == "coupler":
        remove_used_coupler(service)
    elif change == "rename":
        service.name = "Renamed"

    run_process("git", "clone", project, tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    shutil.rmtree(project)
    with pytest.raises(InputError, match="dvc pull"):
        collect_plan(PLAN)
    run_dvc("pull")
    collect_plan(PLAN, dry_run=True)
    assert "The remote holds them all." in capsys.readouterr().out
    collect_plan(PLAN)

    assert "run `dvc push`" in capsys.readouterr().out
    assert len(service.problems) == PROBLEM_COUNT
    assert_journal_contains_all_answers(service)
    assert Path("data/collected/mine.npz.dvc").exists()


def test_no_checkout_or_experiment_drops_an_answer(service, capsys):
    Path("dvc.yaml").write_text(PIPELINE)
    collect_until_quota(service, 3)
    assert "No remote holds them" in capsys.readouterr().out
    commit_all()
    run_dvc("exp", "run", "--name", "early")
    commit_all()
    collect_plan(PLAN)
    recording = Path("data/collected/mine.npz").read_bytes()
    commit_all()

    run_process("git", "checkout", "HEAD~1")
    run_dvc("checkout", "--force")
    assert not Path("data/collected/mine.npz").exists()
    run_dvc("exp", "apply", "early")
    collect_plan(PLAN)

    assert Path("data/collected/mine.npz").read_bytes() == recording
    assert len(service.problems) == PROBLEM_COUNT
    assert_journal_contains_all_answers(service)


def test_dvc_failure_is_reported_without_hiding_service_error(service, capsys):
    Path(".gitignore").write_text("/data/journal/\n")
    collect_until_quota(service, 3)
    assert "`dvc add` failed" in capsys.readouterr().out


def test_project_without_git_is_versioned(service, capsys):
    """`replication init` makes such a project."""
    shutil.rmtree(".git")
    run_dvc("config", "core.no_scm", "true")
    collect_plan(PLAN)
    assert "No remote holds them" in capsys.readouterr().out
    assert len(list(Path("data").rglob("*.dvc"))) == 2
