"""Atomic file writes, and the CSV and JSON formats of results."""

import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

if TYPE_CHECKING:
    import pandas as pd

_STAGING_PREFIX = ".partial-"


@contextmanager
def write_atomically(directory: Path) -> Iterator[Path]:
    """Yield an empty staging directory. If the block succeeds, its entries replace their namesakes in `directory`.

    SIGINT and SIGTERM are deferred during the renames, so that they leave all of the old files or all of the new.
    Staging directories that a killed process left in `directory` are removed.
    """
    directory.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_staging(directory)
    with (
        tempfile.TemporaryDirectory(dir=directory, prefix=_STAGING_PREFIX, ignore_cleanup_errors=True) as parent,
        FileLock(Path(parent, "lock")),
    ):
        staging_directory = Path(parent, "staged")
        staging_directory.mkdir()
        yield staging_directory
        paths = sorted(staging_directory.iterdir())
        for path in filter(Path.is_file, paths):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        with _defer_signals():
            for path in paths:
                path.replace(directory / path.name)


def _remove_abandoned_staging(directory: Path) -> None:
    """`staged` is created only under the lock, so one whose lock is free has no live owner."""
    for path in directory.glob(f"{_STAGING_PREFIX}*/staged"):
        with suppress(OSError), FileLock(path.with_name("lock"), blocking=False):  # filelock.Timeout is an OSError
            shutil.rmtree(path.parent, ignore_errors=True)


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Deliver SIGINT and SIGTERM after the block. Only the main thread can install handlers."""
    received: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write six significant digits, which omit the CPU-dependent low-order bits."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def write_json(value: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
