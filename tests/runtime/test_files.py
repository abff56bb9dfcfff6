"""Atomic writes under signals and concurrent writers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from replication.runtime.files import write_atomically


def write_files(directory, text):
    with write_atomically(directory) as staging_directory:
        for name in "abc":
            (staging_directory / name).write_text(text)


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("interrupted_name", "abc")
def test_sigint_between_renames_leaves_only_new_files(tmp_path, monkeypatch, interrupted_name):
    write_files(tmp_path, "old")
    replace = Path.replace

    def interrupt_and_replace(path, target):
        if path.name == interrupted_name:
            os.kill(os.getpid(), signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupt_and_replace)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, "new")
    assert read_files(tmp_path) == dict.fromkeys("abc", "new")


def test_next_write_removes_staging_directory_of_killed_process(tmp_path):
    script = "import os, pathlib, sys\nfrom replication.runtime.files import write_atomically\n"
    script += "with write_atomically(pathlib.Path(sys.argv[1])): os._exit(0)"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert len(list(tmp_path.glob(".partial-*"))) == 1
    write_files(tmp_path, "new")
    assert read_files(tmp_path) == dict.fromkeys("abc", "new")


def test_write_keeps_active_staging_directory_and_user_directory(tmp_path):
    (tmp_path / ".partial-notes").mkdir()
    with write_atomically(tmp_path) as staging_directory:
        (staging_directory / "d").write_text("outer")
        write_files(tmp_path, "inner")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".partial-notes", *"abcd"]
