"""A Dask scheduler or worker as a process of its own, bound to loopback and confined to it."""

import asyncio
import os
import signal
import sys

from distributed import Scheduler, Worker, WorkerPlugin

from tests.hardware.loopback import restrict_to_loopback

LOOPBACK = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}


class KillAfterFirstJob(WorkerPlugin):
    """Kills its worker when the first job finishes, before the result is sent."""

    def transition(self, key, start, finish, **_):
        if start == "executing":
            os.kill(os.getpid(), signal.SIGKILL)


async def run_node(role, address=None):
    if role == "scheduler":
        node = Scheduler(allowed_failures=1, **LOOPBACK)
    else:
        node = Worker(address, nthreads=1, plugins=(KillAfterFirstJob(),) if role == "failing" else (), **LOOPBACK)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    with restrict_to_loopback():
        asyncio.run(run_node(*sys.argv[1:]))
