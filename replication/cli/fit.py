"""`replication fit`: a Boltzmann machine from a user's observations or moments."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from replication.cli.advice import format_flags, stop_if_trial
from replication.cli.options import Decimal, Encoding, Out, Seed, Where
from replication.runtime.errors import InputError

UNCONVERGED_DIRECTORY = "unconverged"
"""The subdirectory for an unconverged fit, which must not replace a converged one."""


def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table as text or xlsx, or an array as .npy or .mat.")],
    out: Out,
    method: Annotated[
        Literal["likelihood", "pseudolikelihood"],
        typer.Option(
            "--method",
            help="The likelihood matches the moments, for up to 200 units. The pseudo-likelihood is faster and takes "
            "2,000 units, but does not match moments.",
        ),
    ] = "likelihood",
    l1_penalty: Annotated[
        str | None,
        typer.Option(
            "--l1-penalty",
            metavar="X|auto",
            help="Select a sparse network: a penalty from 0 to 1, or auto to select one.",
        ),
    ] = None,
    hidden: Annotated[
        int, typer.Option("--hidden", metavar="N", help="Add up to 64 hidden units, for higher-order structure.")
    ] = 0,
    tolerance: Annotated[
        float,
        typer.Option("--tolerance", metavar="X", help="The largest error allowed in a moment, 0.001 to 0.1."),
    ] = 0.01,
    sweeps: Annotated[
        int | None,
        typer.Option(
            "--sweeps", metavar="N", help="Fit by sampling even if the machine is small, with N sweeps between samples."
        ),
    ] = None,
    moments: Annotated[
        bool,
        typer.Option(
            "--moments",
            help="FILE is a square matrix: the probability that both units are 1, with the means on the diagonal.",
        ),
    ] = False,
    transpose: Annotated[
        bool | None,
        typer.Option("--transpose/--no-transpose", help="Whether each row of FILE is a unit, as in a spike raster."),
    ] = None,
    variable: Annotated[
        str | None, typer.Option("--variable", metavar="NAME", help="The matrix to read from a .mat file.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Omit a column. May be repeated.")
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option("--include", metavar="COLUMN", help="Make units of a column's categories. May be repeated."),
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option("--missing", metavar="VALUE", help="A cell that means no answer, such as 9. May be repeated."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="ROLE=NAME",
            help="Name the column of counts (count), or those of a table with a row for each vote (observation, unit, "
            "value). May be repeated.",
        ),
    ] = None,
    where: Where = None,
    seed: Seed = 0,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Fit a Boltzmann machine to binary observations or to moments.

    FILE has a column for each unit (0 and 1, -1 and 1, 1 and 2, or yes and no) and optionally one of counts. It may
    instead hold bit strings, or a row for each vote. Cells may be missing. The limits are 1,000,000 rows and
    40,000,000 cells.

    Writes model.npz, couplings.csv, moments.csv, activity.csv, triples.csv, fit.png and fit.json. If the fit does not
    converge, they go to DIR/unconverged, and the exit code is 3.

    \b
    Examples:
      replication fit examples/observations.csv --out out/fit
      replication fit examples/observations.csv --l1-penalty auto --out out/fit
      replication fit examples/observations.csv --hidden 2 --out out/fit
      replication fit examples/moments.csv --moments --out out/fit
    """
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    from replication import fitting
    from replication.fitting.fitter import fit_target
    from replication.fitting.options import FitOptions
    from replication.fitting.report.files import FILES
    from replication.fitting.report.text import describe_result, describe_target
    from replication.runtime.output import check_output
    from replication.tables import Conventions

    options = FitOptions(method, _parse_penalty(l1_penalty), hidden, tolerance, sweeps)
    if moments and (ignore or include or missing or columns or transpose):
        raise InputError("`ignore`, `include`, `missing`, `columns` and `transpose` do not apply to `moments`")
    for directory in (out, out / UNCONVERGED_DIRECTORY):
        check_output(directory, "fit", FILES, inputs=[file])
    conventions = Conventions(decimal=decimal, encoding=encoding)
    if moments:
        target = fitting.read_moments(file, where=where or (), variable=variable, conventions=conventions)
    else:
        target = fitting.read_observations(
            file,
            ignore=ignore or (),
            include=include or (),
            missing=missing or (),
            columns=columns,
            where=where or (),
            transpose=transpose,
            variable=variable,
            conventions=conventions,
        )
    options.validate_target(target)
    stop_if_trial()
    for line in describe_target(target):
        typer.echo(format_flags(line))

    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns()[:3], console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Fitting", total=1)

        def update_bar(stage_name: str, completed_fraction: float) -> None:
            bar.update(task, description=stage_name, completed=completed_fraction)

        result = fit_target(target, options, np.random.default_rng(seed), update_bar, held_out=True)
        directory = out if result.converged else out / UNCONVERGED_DIRECTORY
        update_bar("Writing the results", 0)
        diagnostics = fitting.write_results(result, directory)
    for line in describe_result(result, diagnostics):
        typer.echo(format_flags(line))
    typer.echo(f"Wrote {', '.join(FILES)} to {directory}")
    if not result.converged:
        raise typer.Exit(3)


def _parse_penalty(text: str | None) -> Any:
    """A number if `text` is one. `FitOptions` validates the result."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
