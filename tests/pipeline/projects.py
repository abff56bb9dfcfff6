"""Small copies of the project, and helpers that run commands in them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from replication.params import load_params

ROOT = Path(__file__).parents[2]
ENV = {name: value for name, value in os.environ.items() if not name.startswith("REPLICATION_")}
ENV["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{ENV['PATH']}"

_SHORT_TRAINING = {"first_iterations": 6, "later_iterations": 3, "kept_iterations": 2, "reads": 64}
_SMALL_SIZES = {
    "election": _SHORT_TRAINING | {"national_errors": 3},
    "repair": _SHORT_TRAINING | {"days_between": 50},
    "chains": {"nodes": [5], "targets": 3, "iterations": 12, "reads": 64},
    "qelm": {"repeats": 3},
}
SMALL_PARAMS = load_params(ROOT / "params.yaml").changed(_SMALL_SIZES)


def edit_yaml(path, modify):
    yaml = YAML()
    content = yaml.load(path)
    modify(content)
    yaml.dump(content, path)


def shrink_params(params):
    for section, sizes in _SMALL_SIZES.items():
        params[section].update(sizes)


def copy_project(directory, *extra_paths):
    """Copy the project's inputs, with the parameters of `SMALL_PARAMS` and no results."""
    inputs = ("params.yaml", "dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore", "paper/source")
    inputs += ("requirements.lock", "walkthroughs", "data/reference", "data/recorded", "data/collected/README.md")
    for name in (*inputs, *extra_paths):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, directory / name)
    edit_yaml(directory / "params.yaml", shrink_params)
    return directory


def run_command(directory, *command, succeeds=True, env=None, exit_code=None):
    """Run a process, check its exit status, and return its standard output followed by its standard error."""
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 600}
    options["start_new_session"] = True  # a signal to the command's process group must not reach pytest
    process = subprocess.run(command, cwd=directory, env=ENV | (env or {}), **options)
    output = process.stdout + process.stderr
    assert (process.returncode == 0) == succeeds, output
    assert "Traceback" not in output, output
    assert exit_code in (None, process.returncode), output
    return output


def install_startup_hook(directory, source):
    """Return environment variables with which every Python process runs `source` at startup."""
    (directory / "hook").mkdir()
    (directory / "hook/sitecustomize.py").write_text(source)
    return {"PYTHONPATH": str(directory / "hook")}


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
