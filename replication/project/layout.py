"""Creation of a project that runs the pipeline from the installed package, and copying of the example files."""

import shlex
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

from ruamel.yaml import YAML

from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically
from replication.runtime.paths import PACKAGE, TEMPLATE

_TEMPLATE_DIRECTORIES = ("data/reference", "data/recorded", "paper/source", "walkthroughs")
_TEMPLATE_FILES = ("params.yaml", ".gitignore", ".dvcignore", "data/collected/README.md")
_DVC_ROOTS = (".", "studies")


def create_project(directory: Path) -> None:
    """Copy the template to `directory`, which must be absent or empty."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} is not empty; name a new directory")
    names = [*_TEMPLATE_FILES, *(f"{root}/.dvc/config" for root in _DVC_ROOTS)]
    for name in _TEMPLATE_DIRECTORIES:
        names += [str(path.relative_to(TEMPLATE)) for path in (TEMPLATE / name).rglob("*.*")]
    with write_atomically(directory) as project:
        for name in names:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(TEMPLATE / name, project / name)  # does not copy the permissions of a read-only install
        for root in _DVC_ROOTS:
            config = project / root / ".dvc/config"
            config.write_text(config.read_text("utf-8").replace("[core]", "[core]\n    no_scm = true"), "utf-8")
            _write_pipeline(TEMPLATE / root / "dvc.yaml", project / root / "dvc.yaml")


def _write_pipeline(template_path: Path, output_path: Path) -> None:
    """Copy a dvc.yaml, with its code dependencies replaced by the installed package's RECORD of file hashes."""
    (record,) = (file.locate() for file in distribution("replication").files or () if file.name == "RECORD")
    yaml = YAML()
    yaml.width = 4096
    pipeline = yaml.load(template_path)
    pipeline["vars"][0]["python"] = shlex.quote(sys.executable)
    for stage in pipeline["stages"].values():
        stage = stage.get("do", stage)
        if code_paths := [path for path in stage.get("deps", []) if path.startswith(("replication", "requirements"))]:
            stage["deps"] = [str(record), *(path for path in stage["deps"] if path not in code_paths)]
    yaml.dump(pipeline, output_path)


def copy_examples(directory: Path) -> list[str]:
    """Copy the example files and return their names. If one would overwrite a different file, copy none."""
    examples = sorted((PACKAGE / "examples").glob("*.csv"))
    for example in examples:
        destination = directory / example.name
        if destination.exists() and destination.read_bytes() != example.read_bytes():
            raise InputError(f"{destination} exists and is not the example; name another directory")
    with write_atomically(directory) as staging_directory:
        for example in examples:
            shutil.copyfile(example, staging_directory / example.name)
    return [example.name for example in examples]
