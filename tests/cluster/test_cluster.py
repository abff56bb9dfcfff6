import os
import signal
import socket
import subprocess
import sys
from functools import partial

import dask
import pytest

from replication.boltzmann.runner import run_plan
from replication.runtime.errors import InputError
from replication.runtime.parallel import run_jobs
from tests.hardware.cases import build_small_plan
from tests.hardware.loopback import restrict_to_loopback

pytestmark = pytest.mark.slow
SHORT_TIMEOUT = {"distributed.comm.timeouts.connect": "1s"}


@pytest.fixture
def start_node(root, monkeypatch, tmp_path):
    """Start a worker, or the scheduler, whose address is stored in REPLICATION_SCHEDULER."""
    processes = []
    monkeypatch.setenv("PYTHONPATH", str(root))
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))

    def start_node(role):
        command = [
            sys.executable,
            "-m",
            "tests.cluster.node",
            role,
            os.environ.get("REPLICATION_SCHEDULER", ""),
        ]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        if role == "scheduler":
            monkeypatch.setenv("REPLICATION_SCHEDULER", address)
        return process

    with restrict_to_loopback():
        yield start_node
    for process in processes:
        process.kill()
        process.communicate()


def test_recording_is_identical_after_worker_is_killed(start_node, tmp_path, monkeypatch):
    monkeypatch.delenv("REPLICATION_SCHEDULER", raising=False)
    emulator = {
        "kind": "emulator",
        "size": 2,
        "sweeps": 20,
        "beta_start": 0.1,
        "beta_end": 3,
        "bias_offset": 0.1,
    }
    plans = [
        build_small_plan(networks=8, iterations=20, **sampler) for sampler in (emulator, {"kind": "gibbs", "sweeps": 5})
    ]
    for index, plan in enumerate(plans):
        run_plan(plan).save(tmp_path / f"local-{index}.npz")
    start_node("scheduler")
    survivor, failing_worker = start_node("worker"), start_node("failing")
    for index, plan in enumerate(plans):
        run_plan(plan).save(tmp_path / "remote.npz")
        assert (tmp_path / "remote.npz").read_bytes() == (tmp_path / f"local-{index}.npz").read_bytes()
    assert failing_worker.wait(30) == -signal.SIGKILL

    # A single job also runs remotely, and its nested jobs run in the same worker.
    assert run_jobs(lambda _: run_jobs(lambda _: os.getpid(), [1, 2]), [1]) == [[survivor.pid] * 2]
    assert run_jobs(abs, []) == []

    def raise_input_error(job):
        raise InputError(f"job {job} is wrong")

    with pytest.raises(InputError, match=r"^job 7 is wrong$"):
        run_jobs(raise_input_error, [7])


def test_cluster_failures_raise_without_hanging(start_node):
    scheduler = start_node("scheduler")
    with dask.config.set(SHORT_TIMEOUT), pytest.raises(InputError, match="has no workers"):
        run_jobs(abs, [1])
    for role in ("failing", "failing"):
        start_node(role)
    with pytest.raises(InputError, match="killed every worker"):
        run_jobs(abs, [1])
    start_node("worker")
    with pytest.raises(InputError, match="scheduler disconnected"):
        run_jobs(partial(os.kill, scheduler.pid), [signal.SIGKILL])


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "tpc://127.0.0.1:{}", "127.0.0.1:port"])
def test_unreachable_scheduler_raises(monkeypatch, form):
    with socket.socket() as closed_socket, dask.config.set(SHORT_TIMEOUT):
        closed_socket.bind(("127.0.0.1", 0))
        port = closed_socket.getsockname()[1]
        monkeypatch.setenv("REPLICATION_SCHEDULER", form.format(port))
        with restrict_to_loopback(port), pytest.raises(InputError, match="cannot connect to a Dask scheduler"):
            run_jobs(abs, [1])
