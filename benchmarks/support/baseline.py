"""Run a script against an earlier release, which is extracted from the git history."""

import io
import json
import os
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

BASELINE_COMMIT = "8288190"


def run_at_baseline(script: str, *arguments: str) -> Any:
    """Run the Python source `script` on one core with the baseline's `replication`, and parse its last line as JSON.

    The first call of each kernel compiles it, so the script should warm up before it measures.
    """
    directory = _extract_baseline().name
    single_core = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "REPLICATION_WORKERS"), "1")
    environment = os.environ | single_core | {"PYTHONPATH": directory, "NUMBA_CACHE_DIR": directory}
    command = [sys.executable, "-c", script, *arguments]
    return json.loads(subprocess.check_output(command, cwd=directory, env=environment, text=True).splitlines()[-1])


@cache
def _extract_baseline() -> TemporaryDirectory[str]:
    archive = subprocess.run(["git", "archive", BASELINE_COMMIT], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"error: this benchmark needs commit {BASELINE_COMMIT}; use a clone with the full git history")
    directory = TemporaryDirectory()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(directory.name, filter="data")
    return directory
