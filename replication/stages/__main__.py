"""`python -m replication.stages NAME [ARGUMENT ...]` calls `main` of the module NAME."""

import gc
import os
import sys
from importlib import import_module

from replication.runtime.errors import handle_cli_errors

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and parallel jobs occupy every core
with handle_cli_errors():
    # Imports allocate many permanent objects. Freezing them saves the garbage collector from traversing them.
    gc.disable()
    stage = import_module(f"replication.stages.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    stage.main(*sys.argv[2:])
