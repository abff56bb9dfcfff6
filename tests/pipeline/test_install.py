"""The package, installed away from the checkout."""

import site
import subprocess
import sys

import pytest

import replication
from replication.project.layout import copy_examples, create_project
from replication.runtime.errors import InputError
from tests.pipeline.projects import ROOT, edit_yaml, extract_code_blocks, run_command, shrink_params


def test_init_refuses_nonempty_directory(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        create_project(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_examples_do_not_overwrite_other_files(tmp_path):
    assert "states.csv" in copy_examples(tmp_path) == copy_examples(tmp_path)
    (tmp_path / "states.csv").write_text("mine")
    with pytest.raises(InputError, match="is not the example"):
        copy_examples(tmp_path)
    assert (tmp_path / "states.csv").read_text() == "mine"


def test_help_imports_no_heavy_library():
    code = "import sys, replication.cli; print(*{'numpy', 'pandas', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_public_names_resolve_and_are_documented():
    assert dir(replication) == sorted(replication.__all__)
    manual = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in replication.__all__ if f"`{name}`" not in manual] == []
    assert [name for name in replication.__all__ if not getattr(replication, name).__doc__] == []
    assert f"version: {replication.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


@pytest.fixture(scope="module")
def wheel_python(tmp_path_factory):
    """The interpreter of an environment that has the wheel, and takes its dependencies from this environment."""
    directory = tmp_path_factory.mktemp("wheel")
    run_command(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(directory))
    run_command(directory, sys.executable, "-m", "venv", "new env")
    (site_packages,) = directory.glob("new env/lib/*/site-packages")
    (wheel,) = directory.glob("*.whl")
    python = str(directory / "new env/bin/python")
    run_command(directory, python, "-m", "pip", "install", "-q", "--no-deps", "--no-index", str(wheel))
    (site_packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    return python


@pytest.mark.slow
@pytest.mark.xdist_group("wheel")
def test_wheel_builds_report_and_runs_examples(tmp_path, wheel_python):
    run_command(tmp_path, wheel_python, "-m", "replication", "init", "study")
    edit_yaml(tmp_path / "study/params.yaml", shrink_params)
    run_command(tmp_path / "study", wheel_python, "-m", "dvc", "repro")
    assert (tmp_path / "study/paper/paper.pdf").read_bytes().startswith(b"%PDF")
    assert str(ROOT) not in (tmp_path / "study/dvc.lock").read_text()
    assert "Running stage" not in run_command(tmp_path / "study", wheel_python, "-m", "dvc", "repro")
    run_command(tmp_path, wheel_python, "-m", "replication", "examples", "examples")
    for command, example, *options in (
        ("forecast", "states"),
        ("fit", "observations"),
        ("qelm", "curve", "--target", "displacement_mm"),
    ):
        arguments = (command, f"examples/{example}.csv", "--out", command, *options)
        run_command(tmp_path, wheel_python, "-m", "replication", *arguments)
        assert list((tmp_path / command).glob("*.csv"))


@pytest.mark.slow
@pytest.mark.xdist_group("wheel")
def test_wheel_exposes_types_to_mypy(tmp_path, wheel_python):
    script = extract_code_blocks(ROOT / "docs/api.md", "python")[0]
    script = script.replace("import pandas as pd", "import pandas as pd  # type: ignore[import-untyped]")
    (tmp_path / "script.py").write_text(script + "reveal_type(machine)\n")
    output = run_command(tmp_path, wheel_python, "-m", "mypy", "--strict", "script.py")
    assert "BoltzmannMachine" in output


@pytest.mark.slow
def test_reference_is_generated_from_docstrings(tmp_path):
    run_command(ROOT, sys.executable, "docs/build_reference.py", str(tmp_path))
    page = (tmp_path / "replication.html").read_text("utf-8")
    assert [name for name in replication.__all__ if f'id="{name}"' not in page] == []
    assert ">Parameters<" in page
