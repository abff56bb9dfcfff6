"""Tracking of journal snapshots and collected recordings with DVC."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_REMOTE_STATUS_TIMEOUT = 120


class _DvcError(Exception):
    """A DVC command failed or timed out."""


def track_with_dvc(snapshot_paths: Sequence[Path], recording_paths: Sequence[Path]) -> str:
    """Run `dvc add` on the paths, and return a message that says whether the default remote has them.

    A failure is described in the message and not raised, so that it cannot hide the error that stopped the collection.
    """
    paths = [*snapshot_paths, *recording_paths]
    if not any((directory / ".dvc").is_dir() for directory in paths[0].resolve().parents):
        return "The paid answers are not versioned, because this is not a DVC project. Back up the data directory."
    untracked_snapshots = [path for path in snapshot_paths if not path.with_name(f"{path.name}.dvc").exists()]
    try:
        # Snapshots come first: DVC refuses a recording that git already tracks.
        for group in filter(None, (untracked_snapshots, recording_paths)):
            _run_dvc("add", *group)
    except _DvcError as error:
        return f"`dvc add` failed, so not all paid answers are versioned. The next collection retries it. {error}"
    prefix = "DVC tracks the journal and the recordings; commit their .dvc and .gitignore files."
    try:
        differences = json.loads(_run_dvc("status", "--cloud", "--json", *paths, timeout=_REMOTE_STATUS_TIMEOUT))
    except _DvcError as error:
        if "no remote specified" in str(error):
            return f"{prefix} No remote holds them: run `dvc remote add --default NAME URL`, then `dvc push`."
        return f"{prefix} Whether the remote holds them is unknown. {error}"
    if {"new", "missing"} & set(differences.values()):
        return f"{prefix} The remote does not hold them all: run `dvc push`."
    return f"{prefix} The remote holds them all."


def _run_dvc(*arguments: str | Path, timeout: float | None = None) -> str:
    command = [sys.executable, "-m", "dvc", *map(str, arguments)]
    try:
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise _DvcError(f"`dvc {arguments[0]}` timed out after {timeout} s.") from None
    if result.returncode:
        raise _DvcError(result.stderr.strip())
    return result.stdout
