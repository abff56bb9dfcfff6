"""`replication collect`: the only command that contacts a solver."""

import signal
from typing import Annotated

import typer


def collect(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A name under `runs:` in params.yaml, or `chains`.")],
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Train the start of one network within 30 QPU-seconds, and measure its β.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Make every check, print the problems and their QPU time, and submit nothing."),
    ] = False,
    resubmit: Annotated[
        bool, typer.Option("--resubmit", help="Pay again for problems whose answers have expired or are lost.")
    ] = False,
) -> None:
    """Train a run on a D-Wave QPU or another remote sampler.

    Prints the number of problems and their QPU time first, and never exceeds qpu_budget_seconds. Answers are
    journalled in data/journal and added to DVC, so the same command resumes after any interruption. `dvc repro`
    replays the result from data/collected. Tested against a mock service only, never on real hardware.

    \b
    Example, with `mine: {source: polls, targets: paper, sampler: qpu}` under `runs:`
      replication collect mine --pilot
      replication collect mine
    """
    from replication.hardware.collection import collect_plans
    from replication.params import load_params

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A batch system's stop must version the journal too.
    params = load_params()
    collect_plans(params.build_plans(run), params.qpu_budget_seconds, pilot=pilot, dry_run=dry_run, resubmit=resubmit)
