"""The kernel cache, through a small package that each test writes and runs in new processes."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from example.helpers import scale
from replication.runtime.jit import kernel

@kernel
def compute(value):
    return scale(value)
"""
HELPERS = """
from example.constants import FACTOR
from replication.runtime.jit import subroutine

@subroutine
def scale(value):
    return FACTOR * value
"""
SCRIPT = "from example.kernels import compute; print(compute(10), len(compute.stats.cache_misses))"


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "example"
    directory.mkdir()
    for name, source in {"__init__": "", "kernels": KERNELS, "helpers": HELPERS, "constants": "FACTOR = 2"}.items():
        (directory / f"{name}.py").write_text(source)
    return directory


@pytest.fixture
def start_process(package, root):
    def start(**variables):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        home = package.parent / "home"
        environment |= {"PYTHONPATH": str(root), "HOME": str(home), "XDG_CACHE_HOME": str(home / "cache"), **variables}
        command = [sys.executable, "-B", "-c", SCRIPT]
        return subprocess.Popen(command, cwd=package.parent, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def read_result(process):
    """Return the kernel's value and the number of compilations."""
    output, _ = process.communicate()
    assert process.returncode == 0
    return tuple(map(int, output.split()))


def test_concurrent_processes_compile_once(start_process):
    processes = [start_process() for _ in range(3)]
    assert sorted(map(read_result, processes)) == [(20, 0), (20, 0), (20, 1)]


def test_edit_of_transitive_import_invalidates_cache(package, start_process):
    assert read_result(start_process()) == (20, 1)
    (package / "constants.py").write_text("FACTOR = 3")
    assert read_result(start_process()) == (30, 1)


def test_corrupt_entry_is_recompiled_and_replaced(package, start_process):
    read_result(start_process())
    (entry,) = package.glob("__pycache__/*.kernel")
    content = entry.read_bytes()
    entry.write_bytes(content[:200] + bytes(500) + content[700:])
    assert read_result(start_process()) == (20, 1)
    assert read_result(start_process()) == (20, 0)


def test_unwritable_install_falls_back_to_user_cache_then_memory(package, start_process):
    # A file in the directory's path blocks root too, which permissions do not.
    (package / "__pycache__").touch()
    home = package.parent / "home"
    home.touch()
    assert read_result(start_process()) == (20, 1)
    home.unlink()
    assert read_result(start_process()) == (20, 1)
    assert len(list(home.rglob("*.kernel"))) == 1


def test_numba_cache_dir_overrides_default_directories(package, start_process, tmp_path):
    read_result(start_process(NUMBA_CACHE_DIR=str(tmp_path / "configured")))
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.kernel")] == ["configured"]
