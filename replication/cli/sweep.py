"""`replication sweep`"""

from typing import Annotated

import typer

from replication.cli.options import Out

CONTEXT_SETTINGS = {"ignore_unknown_options": True}
"""Lets a negative number be a VALUE."""


def sweep(
    key: Annotated[str, typer.Argument(metavar="KEY", help="A dotted key of params.yaml, such as election.slope.")],
    values: Annotated[list[str], typer.Argument(metavar="VALUE", help="Its values, in YAML syntax.")],
    out: Out,
    run: Annotated[
        str | None,
        typer.Option(
            "--run",
            metavar="NAME",
            help="A name under `runs:`, or chains or qelm. [default: the first experiment that KEY affects]",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change another key at every value. May be repeated."),
    ] = None,
) -> None:
    """Score an experiment's claims for each value of one parameter, beside the baseline in params.yaml.

    Run it in the project directory. It writes sweep.csv, sweep.png, sweep.json and the recordings, and changes
    nothing in the project. Recordings are reused, so the same command resumes after an interruption.

    \b
    Examples:
      replication sweep election.party_coding democratic republican --run reference_ideal --out out/coding
      replication sweep chains.step 0.5 2 8 --set chains.targets=5 --out out/steps
      replication sweep qelm.time 0.15 0.6 2 --out out/time
    """
    from replication.experiments.output import FILE_NAMES, format_sweep, save_sweep
    from replication.experiments.store import RecordingStore
    from replication.experiments.sweep import compute_sweep
    from replication.params import load_params, parse_yaml
    from replication.runtime.errors import InputError
    from replication.runtime.output import check_output
    from replication.runtime.paths import PARAMS

    if unknown_options := [word for word in (key, *values) if word.startswith("--")]:
        raise InputError(f"no such option: {unknown_options[0]}")
    changes = {}
    for assignment in overrides or ():
        override_key, separator, text = assignment.partition("=")
        if not separator:
            raise InputError(f"--set: expected KEY=VALUE, got {assignment!r}")
        changes[override_key.strip()] = parse_yaml(text, f"--set {assignment}")
    params = load_params()
    check_output(out, "sweep", FILE_NAMES)
    result = compute_sweep(
        params,
        key,
        [parse_yaml(text, f"the value {text!r}") for text in values],
        run=run,
        overrides=changes,
        store=RecordingStore(out / "recordings", PARAMS.parent),
        label=f"Sweeping {key}",
    )
    save_sweep(result, out)
    print(format_sweep(result))
    if result.recording_paths:
        reused_count = len(result.recording_paths - result.sampled_paths)
        print(f"Recordings: {len(result.sampled_paths)} sampled, {reused_count} reused, in {out / 'recordings'}.")
    print(f"Wrote {', '.join(FILE_NAMES)} to {out}.")
