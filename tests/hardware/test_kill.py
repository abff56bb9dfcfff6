import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.hardware.cases import (
    assert_journal_contains_all_answers,
    assert_matches_uninterrupted_run,
    build_small_plan,
    read_journal_rows,
)

pytestmark = pytest.mark.slow

PLAN = build_small_plan(networks=4, iterations=15, gauges=2, shim_rounds=1)
PROBLEM_COUNT = 4 * (15 * 2 + 1)
COLLECTOR_SCRIPT = """
import sys
from pathlib import Path
from replication.boltzmann.plan import Plan
from replication.hardware.collection import collect_plans
from replication.runtime.errors import handle_cli_errors
from tests.hardware.loopback import restrict_to_loopback

with restrict_to_loopback(int(sys.argv[1])), handle_cli_errors():
    collect_plans({"mine": Plan.load(Path("plan.npz"))}, 100)
"""


@pytest.fixture
def run_and_signal(service, root, monkeypatch):
    """Return a function that runs a collection, and signals it after `after` more occurrences of `event`."""
    monkeypatch.setenv("PYTHONPATH", str(root))
    PLAN.save(Path("plan.npz"))

    def run_collector(signal_number=None, event=None, after=0):
        trigger = (event, service.events[event] + after)
        with subprocess.Popen([sys.executable, "-c", COLLECTOR_SCRIPT, str(service.port)]) as process:
            service.hook = lambda *occurrence: occurrence == trigger and process.send_signal(signal_number)
            try:
                return process.wait(120)
            finally:
                process.kill()
                service.clear_faults()

    return run_collector


def test_sigkill_loses_no_answer_and_repeats_no_problem(service, run_and_signal):
    rng, recovery_keys = np.random.default_rng(2016), set()
    for event in rng.permutation(["submit", "submitted", "poll", "polled"] * 2).tolist():
        # The other networks' threads are killed at arbitrary points, possibly in a journal write.
        assert run_and_signal(signal.SIGKILL, event, int(rng.integers(2, 9))) == -signal.SIGKILL
        recovery_keys |= {
            "id" if row["id"] else "label" for row in read_journal_rows() if not (row["spins"] or row["failure"])
        }
    assert recovery_keys == {"id", "label"}
    assert run_and_signal() == 0
    assert len(service.problems) == PROBLEM_COUNT
    assert_journal_contains_all_answers(service)
    assert_matches_uninterrupted_run(PLAN)


def test_sigint_during_polling_journals_every_id(service, run_and_signal):
    service.get_next_status = lambda problem: "PENDING"
    assert run_and_signal(signal.SIGINT, "submitted", 3) == 130
    assert {row["id"] for row in read_journal_rows()} == set(service.problems)
    assert list(Path("data/journal/mine/snapshots").glob("run-*"))
