"""The time limit and the progress bar of one call.

Python handles Ctrl-C only between kernel calls, so long work is divided by `iterate_chunks`. Chunk sizes depend on the
problem and never on the clock, so the samples do not depend on the machine.
"""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real
from typing import Any

from replication.runtime.errors import InputError
from replication.sampling.equilibrium.result import NotConverged

CHUNK_NANOSECONDS = 1e8
_PROGRESS_DELAY_SECONDS = 1.0


@dataclass
class _Monitor:
    start_time: float
    time_limit: float
    show_progress: bool
    exit_stack: ExitStack
    stage: str = "Sampling"
    bar: Any = None

    def update(self, completed_fraction: float) -> None:
        elapsed = time.monotonic() - self.start_time
        if elapsed > self.time_limit:
            raise NotConverged(f"time_limit={self.time_limit:g} seconds ran out while {self.stage.lower()}")
        if self.show_progress and elapsed > _PROGRESS_DELAY_SECONDS:
            self.bar = self.bar or self.exit_stack.enter_context(_create_bar())
            self.bar.update(self.bar.task_ids[0], description=self.stage, completed=completed_fraction)


_monitor: ContextVar[_Monitor | None] = ContextVar("monitor", default=None)


@contextmanager
def monitor_sampling(time_limit: float | None, show_progress: bool) -> Iterator[None]:
    """Apply a limit in seconds, and optionally a progress bar, to every `iterate_chunks` inside the block."""
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"time_limit: expected a positive number of seconds, got {time_limit!r}")
    with ExitStack() as stack, _monitor.set(_Monitor(time.monotonic(), time_limit or math.inf, show_progress, stack)):
        yield


def set_stage(description: str) -> None:
    """Name the work that follows, as in "Searching for modes"."""
    if monitor := _monitor.get():
        monitor.stage = description


def iterate_chunks(item_count: int, nanoseconds_per_item: float) -> Iterator[slice]:
    """Yield slices of about `CHUNK_NANOSECONDS` of work. Raises `NotConverged` once the time limit has passed."""
    chunk_size = max(1, int(CHUNK_NANOSECONDS / max(nanoseconds_per_item, 1)))
    for start in range(0, item_count, chunk_size):
        if monitor := _monitor.get():
            monitor.update(start / item_count)
        yield slice(start, min(start + chunk_size, item_count))


def _create_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    is_interactive = console.is_terminal or console.is_jupyter
    columns = "{task.description}", BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not is_interactive, redirect_stdout=False)
    bar.add_task("", total=1)
    return bar
