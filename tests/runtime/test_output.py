"""Overwrite protection of a command's output directory."""

from pathlib import Path

import pytest

from replication.runtime.errors import InputError
from replication.runtime.output import check_output, write_output_directory


def write_results(directory, command="fit", **files):
    with write_output_directory(directory, command) as staging_directory:
        for name, text in files.items():
            (staging_directory / name).write_text(text)


def read_results(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if not path.name.startswith(".")}


def test_command_replaces_own_results_in_moved_directory(tmp_path):
    write_results(tmp_path / "first", a="1", b="1")
    directory = (tmp_path / "first").rename(tmp_path / "moved")
    write_results(directory, a="2")
    write_results(directory, a="3", b="3")
    assert read_results(directory) == {"a": "3", "b": "3"}


@pytest.mark.parametrize("origin", ["the user's", "edited", "another command's", "unlisted"])
def test_foreign_file_is_kept_and_nothing_is_written(tmp_path, origin):
    if origin != "the user's":
        write_results(
            tmp_path, "qelm" if origin == "another command's" else "fit", b="1" if origin == "edited" else "mine"
        )
    (tmp_path / "b").write_text("mine")
    if origin == "unlisted":
        (tmp_path / ".replication-fit.json").write_text("[")
    with pytest.raises(InputError, match=r"would replace .*b, which is not"):
        check_output(tmp_path, "fit", ["a", "b"])
    with pytest.raises(InputError, match="would replace"):
        write_results(tmp_path, a="2", b="2")
    assert read_results(tmp_path) == {"b": "mine"}


def test_symlinks_directories_and_inputs_are_kept(tmp_path):
    write_results(tmp_path, a="1")
    (tmp_path / "link").symlink_to(tmp_path / "nothing")
    (tmp_path / "directory").mkdir()
    for name in ("link", "directory"):
        with pytest.raises(InputError, match="would replace"):
            check_output(tmp_path, "fit", [name])
    with pytest.raises(InputError, match="would replace the input"):
        check_output(tmp_path, "fit", ["a"], inputs=[tmp_path / "a"])


def test_two_commands_share_directory(tmp_path):
    for text in "12":
        write_results(tmp_path, "fit", a=text)
        write_results(tmp_path, "qelm", b=text)
    assert read_results(tmp_path) == {"a": "2", "b": "2"}


@pytest.mark.parametrize("rename_count", range(3))
def test_failure_between_renames_does_not_block_next_run(tmp_path, monkeypatch, rename_count):
    write_results(tmp_path, a="1", b="1")
    rename = Path.replace
    for text in "23":
        allowed = [rename] * rename_count
        with monkeypatch.context() as patch, pytest.raises(IndexError):
            patch.setattr(Path, "replace", lambda path, target, allowed=allowed: allowed.pop()(path, target))
            write_results(tmp_path, a=text, b=text)
    write_results(tmp_path, a="4", b="4")
    assert read_results(tmp_path) == {"a": "4", "b": "4"}
