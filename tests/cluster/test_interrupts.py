"""SIGINT at critical points. Each program sends the signal itself, so no test depends on a clock."""

import sys

import pytest

from tests.pipeline.projects import install_startup_hook, run_command

PROGRAM = """
import os, signal, sys, time
from replication.runtime import parallel
from replication.runtime.errors import handle_cli_errors

signal.signal(signal.SIGINT, signal.default_int_handler)

def send_sigint():
    os.killpg(0, signal.SIGINT)
    time.sleep(1000)

def loop_forever(job):
    if job == "interrupt":
        send_sigint()
    while True:
        sum(range(1000))

with handle_cli_errors():
    {}
"""
# A worker sends SIGINT during interpreter start-up. The parent delays its kill, so any traceback would be printed.
WORKER_STARTUP_HOOK = """
import os, signal, sys, time

if "--process-name" in sys.orig_argv and "LokyProcess-1" in sys.orig_argv:
    os.killpg(0, signal.SIGINT)
sys.addaudithook(lambda event, _: event == "os.kill" and time.sleep(0.2))
"""
MESSAGE = "Interrupted. Finished work is kept; run the same command again.\n"


def run_statement(directory, statement, env=None):
    env = {"REPLICATION_WORKERS": "2"} | (env or {})
    return run_command(
        directory, sys.executable, "-c", PROGRAM.format(statement), env=env, succeeds=False, exit_code=130
    )


@pytest.mark.parametrize("processes", [False, True])
def test_interrupt_does_not_wait_for_running_jobs(tmp_path, processes):
    statement = f"parallel.run_jobs(loop_forever, ['wait', 'interrupt', 'wait', 'wait'], processes={processes})"
    assert run_statement(tmp_path, statement).startswith(MESSAGE)


def test_interrupt_during_worker_startup_prints_no_traceback(tmp_path):
    statement = "parallel.run_jobs(loop_forever, range(4), processes=True)"
    assert run_statement(tmp_path, statement, install_startup_hook(tmp_path, WORKER_STARTUP_HOOK)).startswith(MESSAGE)


def test_interrupt_during_progress_update_stops_workers(tmp_path):
    statement = (
        "parallel.track = lambda *_, **__: send_sigint(); parallel.run_jobs(loop_forever, range(4), processes=True)"
    )
    assert run_statement(tmp_path, statement).startswith(MESSAGE)


def test_wrapped_interrupt_is_reported_as_interrupt(tmp_path):
    statement = "try: send_sigint()\n    except BaseException: raise RuntimeError('could not build a schema') from None"
    assert run_statement(tmp_path, statement).startswith(MESSAGE)
