"""`replication collect` on a small params.yaml, and the stages that replay what it wrote."""

import signal
import sys
import threading
from pathlib import Path

import pytest
from dwave import graphs
from ruamel.yaml import YAML

from replication.boltzmann.recording import Recording
from replication.cli import main
from replication.params import read_params
from replication.runtime.errors import InputError
from replication.stages import raw, sample, sample_chains, targets

SMALL_SIZES = {"reads": 20, "kept_iterations": 2}


@pytest.fixture
def params(root, service):
    service.graph = graphs.pegasus_graph(6)
    values = read_params(root / "params.yaml")
    values |= dict.fromkeys(("headline", "control", "alternative"), "mine")
    values["runs"] = {"mine": {"source": "polls", "targets": "paper", "sampler": "qpu"}}
    values["election"] |= SMALL_SIZES | {"first_day": "2016-10-25", "national_errors": 3}
    values["election"] |= {"first_iterations": 2, "later_iterations": 2}
    values["chains"] |= SMALL_SIZES | {
        "sampler": "qpu",
        "nodes": [5],
        "multiples": [1, 2],
        "targets": 2,
        "iterations": 2,
    }
    write_params(values)
    return values


@pytest.fixture
def run_collect(monkeypatch):
    """Return a function that runs the command, and returns its exit code or error message."""

    def run_main(*arguments):
        monkeypatch.setattr(sys, "argv", ["replication", "collect", *arguments])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code

    sigterm_handler = signal.getsignal(signal.SIGTERM)
    yield run_main
    signal.signal(signal.SIGTERM, sigterm_handler)


def write_params(values):
    YAML(typ="safe").dump(values, Path("params.yaml"))


def test_pipeline_replays_collected_recordings_offline(params, run_collect, service):
    raw.main()
    assert run_collect("mine", "--pilot") == 0
    with pytest.raises(InputError, match="replication collect mine"):
        targets.main()
    service.problems.clear()
    assert run_collect("mine") == 0
    assert len(service.problems) == 3 * (2 + 2)
    assert "Collect with --pilot first" in run_collect("chains")
    assert run_collect("chains", "--pilot") == 0
    assert run_collect("chains") == 0
    assert len(service.problems) == 12 + 2 * 2 + 2 * 2 * 2

    request_count = service.events.total()
    targets.main()
    sample.main("mine")
    sample_chains.main()
    replayed = {path.name: path.read_bytes() for path in Path("data/samples").glob("*/*.npz")}
    assert replayed == {path.name: path.read_bytes() for path in Path("data/collected").glob("*.npz")}
    assert run_collect("mine") == 0
    assert service.events.total() == request_count

    mine, short, long = (Recording.load(f"data/collected/{n}.npz") for n in ("mine", "chains-5x1", "chains-5x2"))
    assert (len(mine.embedding), mine.origin) == (49, "Mock (no quantum hardware)")
    assert sum(map(len, short.embedding)) < sum(map(len, long.embedding))


def test_sigterm_writes_snapshot(params, run_collect, service):
    service.get_next_status = lambda problem: "PENDING"
    signal_once = threading.Lock()

    def signal_server_thread(event, _):
        """The kernel may deliver a process's signal to any thread, so the main thread must not depend on it."""
        if event == "poll" and signal_once.acquire(blocking=False):
            signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

    service.hook = signal_server_thread
    assert run_collect("mine") == 130
    assert list(Path("data/journal/mine/snapshots").glob("run-*"))


def test_errors_are_single_lines(params, run_collect, service):
    assert run_collect("unknown") == "error: run: expected one of mine, chains, got 'unknown'"
    write_params(params | {"qpu_budget_seconds": 0.01})
    assert "raise qpu_budget_seconds" in run_collect("mine")
    assert not service.events["submit"]


def test_help_includes_example(run_collect, capsys):
    assert run_collect("--help") == 0
    assert "replication collect mine --pilot" in capsys.readouterr().out
