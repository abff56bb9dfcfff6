"""Each stage's deps and params cover what it imports and reads."""

import ast
import json
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import networkx as nx
import pytest
from dvc.dependency import ParamsDependency
from dvc.repo import Repo
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from replication.studies.staleness import STUDIES
from tests.pipeline.imports import build_import_graph, find_imported_files
from tests.pipeline.projects import ROOT, copy_project, run_command


@pytest.fixture(scope="module")
def stages():
    """The pipeline's stages, in execution order."""
    with Repo(str(ROOT)) as repo:
        return list(nx.dfs_postorder_nodes(repo.index.graph))


def get_arguments(stage):
    return stage.cmd.partition("replication.stages ")[2].split()


def find_undeclared(files, entries):
    declared = [entry.def_path for entry in entries]
    return sorted(str(file) for file in files if not any(Path(file).is_relative_to(path) for path in declared))


def test_deps_cover_the_imports(stages):
    for stage in stages:
        name = get_arguments(stage)[0]
        modules = ["stages.__main__", f"stages.{name}"]
        files = set().union(*(find_imported_files(f"replication.{module}") for module in modules))
        code = [file.relative_to(ROOT) for file in files if len(ast.parse(file.read_bytes()).body) > 1]
        assert code
        assert find_undeclared([*code, "requirements.lock"], stage.deps) == [], stage.addressing


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = project["dependencies"] + project["optional-dependencies"]["cluster"]
    declared = {canonicalize_name(Requirement(text).name) for text in required}
    imported = (
        {name for name in build_import_graph().modules if "." not in name} - sys.stdlib_module_names - {"replication"}
    )
    distributions = packages_distributions()
    assert "dimod" in imported
    assert [name for name in imported if not declared & set(map(canonicalize_name, distributions[name]))] == []


def test_deps_and_params_cover_the_reads_of_a_small_build(stages, tmp_path):
    project = copy_project(tmp_path / "project")
    (tmp_path / "commands.json").write_text(json.dumps({stage.addressing: get_arguments(stage) for stage in stages}))
    output = run_command(
        project, sys.executable, str(ROOT / "tests/pipeline/trace.py"), "../commands.json", "../report.json"
    )
    accesses = json.loads((tmp_path / "report.json").read_text())
    assert "data/raw/repaired.csv" in accesses["targets"]["files"]
    assert "polls" in accesses["raw"]["keys"]
    for stage in stages:
        reads = accesses[stage.addressing]
        files = [file for file in reads["files"] if not file.startswith("..") and (project / file).is_file()]
        assert find_undeclared(files, stage.deps + stage.outs) == [], stage.addressing
        keys = {key.partition(".")[0] for dep in stage.deps if isinstance(dep, ParamsDependency) for key in dep.params}
        assert set(reads["keys"]) <= keys or stage.addressing == "validate", stage.addressing
    # The small parameters differ from those of the recorded studies and the shipped recordings.
    assert "STALE" in (project / "figures/gap_decomposition.md").read_text("utf-8")
    assert "reference is sampled afresh" in output
    assert "drawn afresh" in (project / "figures/training_error.md").read_text("utf-8")
    assert "The report withdraws" in output


def test_paper_reads_only_its_deps(stages):
    (paper,) = (stage for stage in stages if stage.addressing == "paper")
    source = "".join(file.read_text("utf-8") for file in (ROOT / "paper/source").iterdir())
    paths = re.findall(r'\("/([^"]+)"', source)
    assert paths
    assert find_undeclared(paths, paper.deps) == []


def test_no_stage_output_overlaps_collected_data(stages):
    outs = [Path(out.def_path) for stage in stages for out in stage.outs]
    for path in map(Path, ("data/journal", "data/collected")):
        assert not any(path.is_relative_to(out) or out.is_relative_to(path) for out in outs)


def test_no_sampling_depends_on_an_exhibit(stages):
    deps = [dep.def_path for stage in stages if stage.addressing.startswith("sample") for dep in stage.deps]
    assert deps
    assert not any(Path("replication/runtime/style.py").is_relative_to(dep) or "exhibits" in dep for dep in deps)


def test_every_study_has_a_stage():
    assert tuple(YAML(typ="safe").load(ROOT / "studies/dvc.yaml")["stages"]["study"]["foreach"]) == STUDIES


@pytest.mark.parametrize("directory", [".", "studies"])
def test_dvc_analytics_and_update_check_are_disabled(directory):
    with Repo(str(ROOT / directory)) as repo:
        assert (repo.config["core"]["analytics"], repo.config["core"]["check_update"]) == (False, False)


def test_lock_file_has_no_orphan_stages(stages):
    """DVC never prunes them, and it parses and rewrites the whole file after every stage."""
    locked_stages = YAML(typ="safe").load(ROOT / "dvc.lock")["stages"]
    assert locked_stages.keys() - {stage.addressing for stage in stages} == set(), "delete dvc.lock and build"
