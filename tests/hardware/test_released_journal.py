"""A version-1 journal, as commit 72ed67c wrote it against the mock server. Never regenerate it.

It has gauges, a shim and split reads. The first network is finished, after one failed problem. The second has three
answers and a problem in flight. `finished.npz` is the recording that the same commit made after resuming.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from replication.boltzmann.recording import Recording
from replication.runtime.errors import InputError
from tests.hardware.cases import build_small_plan, collect_plan, read_journal_rows
from tests.hardware.mock_server import HttpError

FIXTURE = Path(__file__).parents[1] / "fixtures/journal-v1"
PLAN = build_small_plan(networks=2, iterations=2, reads=40, gauges=2, shim_rounds=1)


@pytest.mark.parametrize("solver_name", ["Stand-in", "Renamed"])
def test_version_1_journal_resumes_after_expired_problem(service, solver_name):
    service.name = solver_name
    shutil.copytree(FIXTURE / "run-1", "data/journal/mine/run-1")
    answered = [tuple(row) for row in read_journal_rows() if row["spins"]]
    assert len(answered) == 14

    service.inject_fault("poll", HttpError(410, "Gone"), 1, 2)
    with pytest.raises(InputError, match="has expired"):
        collect_plan(PLAN)
    actual, released = collect_plan(PLAN, resubmit=True), Recording.load(FIXTURE / "finished.npz")

    assert len(service.problems) == 22 - len(answered)
    assert [tuple(row)[: len(answered[0])] for row in read_journal_rows() if row["spins"]][: len(answered)] == answered
    assert actual.embedding == released.embedding
    assert np.array_equal(actual.bits(0), released.bits(0))
    assert np.allclose(actual.parameters[0], released.parameters[0], rtol=0, atol=1e-12)
    assert actual.devices[0].model_dump(include={"solver", "graph_id"}) == {"solver": "Stand-in", "graph_id": None}
    assert actual.devices[-1].solver == solver_name
