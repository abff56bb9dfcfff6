"""Independent jobs on all cores or on a Dask cluster, with a progress bar.

Each job carries its own seed, so results do not depend on where or in what order jobs run.
"""

import os
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing import resource_tracker
from typing import Any
from uuid import uuid4

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed, parallel_config
from joblib.parallel import LokyBackend
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from replication.runtime.errors import InputError, ServiceError

_in_worker = ContextVar("in_worker", default=False)


def run_jobs[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], label: str | None = None, *, processes: bool = False
) -> list[Result]:
    """Return the results of `iterate_jobs` as a list."""
    return list(iterate_jobs(function, jobs, label, processes=processes))


def iterate_jobs[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], label: str | None = None, *, processes: bool = False
) -> Generator[Result]:
    """Yield `function(job)` for each job, in order. Closing the generator cancels the remaining jobs.

    Parameters
    ----------
    function, jobs
        In a process or on a cluster `function` receives a copy of its job, so it must return whatever it modifies.
    label
        The title of a progress bar on standard error. None shows no bar.
    processes
        Use processes in place of threads. They take a second or two to start, and suit work that holds the GIL.
    """
    if processes:
        function = partial(_call_in_worker, function)
    with _configure_backend(len(jobs), processes), threadpool_limits(1):
        results = Parallel(return_as="generator", batch_size=1)(delayed(function)(job) for job in jobs)
        try:
            yield from track(results, label or "", total=len(jobs), console=Console(stderr=True), disable=not label)
        except KeyboardInterrupt, GeneratorExit:
            # Raised outside joblib's generator, so its workers are still running. It would warn of a GeneratorExit.
            with suppress(KeyboardInterrupt):
                results.throw(KeyboardInterrupt)
            raise


def get_worker_count() -> int:
    text = os.environ.get("REPLICATION_WORKERS") or str(cpu_count())
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"REPLICATION_WORKERS: expected a positive integer, got {text!r}")
    return int(text)


@contextmanager
def _configure_backend(job_count: int, processes: bool) -> Iterator[None]:
    address = os.environ.get("REPLICATION_SCHEDULER", "").strip()
    if address and not _in_worker.get():
        # With n_jobs=1, joblib would run the jobs in this process.
        with _connect_client(address) as client, parallel_config(_DaskBackend(client), n_jobs=max(job_count, 2)):
            yield
    elif processes and os.name == "posix" and not _in_worker.get():
        with parallel_config(_ProcessBackend(), n_jobs=get_worker_count()):
            yield
    else:
        # Threads share the compiled kernels, which release the GIL. They are daemon threads, so SIGINT does not wait
        # for them. A worker has one core, and runs nested jobs serially.
        with parallel_config("threading", n_jobs=1 if _in_worker.get() else get_worker_count()):
            yield


@contextmanager
def _connect_client(address: str) -> Iterator[Any]:
    def make_error(reason: str) -> ServiceError:
        return ServiceError(f"REPLICATION_SCHEDULER={address}: {reason}, or unset the variable to run locally")

    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError:
        raise make_error("Dask is not installed. Install this package with its `cluster` extra") from None
    connect_timeout = dask.config.get("distributed.comm.timeouts.connect")
    try:
        client = Client(address, timeout=connect_timeout, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise make_error(f"cannot connect to a Dask scheduler ({error}). Start one") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=connect_timeout)
        except TimeoutError:
            raise make_error(f"the scheduler has no workers after {connect_timeout}. Start one") from None
        try:
            yield client
        except KilledWorker:
            raise make_error("a job killed every worker that ran it. Increase the workers' memory") from None
        except CancelledError:
            raise make_error("the scheduler disconnected or cancelled the jobs. Restart it") from None


class _ProcessBackend(LokyBackend):
    """Starts workers with SIGINT blocked. Ctrl-C signals the whole process group, and only the parent handles it.

    A worker inherits the signal mask of the thread that starts it, so the mask also covers interpreter start-up.
    """

    _last_future: Future[Any] | None = None

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        resource_tracker.ensure_running()  # Starting it later would unblock the signal.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self._last_future = super().submit(func, callback)
            return self._last_future
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)

    def abort_everything(self, ensure_ready: bool = True) -> None:
        # loky's manager thread raises if it is shut down before it has queued every submitted job.
        while self._last_future and not (self._last_future.running() or self._last_future.done()):
            time.sleep(0.01)
        super().abort_everything(ensure_ready)


class _DaskBackend(ParallelBackendBase):
    """Replaces joblib's Dask backend, which hangs on KilledWorker and loses scattered arguments with a worker."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self._client.submit(_call_in_worker, func, key=f"replication-{uuid4().hex}")
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        return out.result()


def _call_in_worker[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    threadpool_limits(1)  # BLAS rounding depends on the thread count.
    with _in_worker.set(True):
        return function(*arguments)
