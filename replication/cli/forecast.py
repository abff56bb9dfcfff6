"""`replication forecast`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from replication.cli.advice import format_flags, stop_if_trial
from replication.cli.options import DateOrder, Decimal, Encoding, Out, Scale, Seed, Where


def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or xlsx table.")],
    out: Out,
    year: Annotated[
        int | None,
        typer.Option(
            metavar="YYYY",
            help="The election. It selects the US apportionment, and only earlier results count as history. "
            "[default: from the last date]",
        ),
    ] = None,
    office: Annotated[
        Literal["president", "senate", "house", "other"] | None,
        typer.Option(
            help="The kind of election, where the file does not show it. `other` takes the units as they are."
        ),
    ] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="STATE=WINNER", help="Take an outcome as given, such as FL=R. Repeatable."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Past winners: a year column, and a column of 1 or 0 for each unit."),
    ] = None,
    correlation: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A square matrix of correlations between units' errors."),
    ] = None,
    sides: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FIRST SECOND", help="The sides' names. Probabilities and margins are the first's."),
    ] = None,
    holdovers: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="FIRST SECOND", help="Each side's seats that are not up for election."),
    ] = None,
    tiebreak: Annotated[
        str | None, typer.Option(metavar="SIDE", help="The side that wins a tie. [default: neither]")
    ] = None,
    counts_as: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARTY=SIDE", help="Count a third party's win for a side, or for neither, as in IND=D. Repeatable."
        ),
    ] = None,
    where: Where = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="ROLE=NAME", help="Name the column for a role, such as probability=win. Repeatable."
        ),
    ] = None,
    polls: Annotated[bool, typer.Option("--polls", help="Read each row as a poll.")] = False,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", help="Forecast the latest N dates. [default: all; 150 days of polls]"),
    ] = None,
    swing: Annotated[
        float, typer.Option(metavar="POINTS", help="Move every margin this far towards the first side.")
    ] = 0.0,
    election_day: Annotated[
        datetime | None,
        typer.Option(
            metavar="YYYY-MM-DD",
            formats=["%Y-%m-%d"],
            help="The errors of margins shrink towards this day. [default: that of a US election]",
        ),
    ] = None,
    national_correlation: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="The share of error variance common to all units. [default: 0.5; 0.22 for a legislature]",
        ),
    ] = None,
    simulations: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Elections for each date, from 1,000 to 1,000,000. [default: 200,000; fewer with many dates or units]",
        ),
    ] = None,
    slope: Annotated[
        float | None,
        typer.Option(metavar="X", help="Fix the curve for all dates: the log-odds of a win for each point of margin."),
    ] = None,
    targets: Annotated[
        Literal["feasible", "paper"], typer.Option(help="A machine's targets: the model's moments, or equations 6-7.")
    ] = "feasible",
    sampler: Annotated[
        Literal["direct", "gibbs", "emulator"] | None,
        typer.Option(
            help="Draw from the model of margins, or train a Boltzmann machine. None uses quantum hardware. "
            "[default: direct; gibbs with --targets paper]"
        ),
    ] = None,
    seed: Seed = 0,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    scale: Scale = None,
    encoding: Encoding = None,
) -> None:
    """Forecast an election from your own probabilities, margins or polls.

    FILE has a row for each state, or for each state and date: `state`, and `probability` (the Democrat's), or
    `margin` (positive for a Democratic lead), or `dem_share` with `rep_share`. With an `electoral_votes`
    column it may be any winner-take-all system, and with `seats` a legislature. With a `pollster`, `end_date` or
    `sample_size` column it is a list of polls. The limits are 1,000 units and 2,000 dates.

    It writes forecast.csv, states.csv, simulations.npz and report.html.

    \b
    Example:
      replication forecast examples/states.csv --out out/forecast --given FL=R
    """
    from replication.forecasting import Options
    from replication.forecasting.core.engine import check_problem, simulate_forecast
    from replication.forecasting.inputs.reading import read_problem
    from replication.forecasting.report.output import check_output_directory, save
    from replication.forecasting.report.text import format_headline, format_verdict
    from replication.tables import Conventions, get_source_paths

    options = Options(
        year=year,
        office=office,
        given=given or (),
        history=history,
        correlation=correlation,
        sides=sides,
        holdovers=holdovers,
        tiebreak=tiebreak,
        counts_as=counts_as or (),
        where=where or (),
        columns=columns or (),
        polls=polls,
        last=last,
        swing=swing,
        election_day=election_day.date() if election_day else None,
        national_correlation=national_correlation,
        simulations=simulations,
        slope=slope,
        targets=targets,
        sampler=sampler or ("gibbs" if targets == "paper" else "direct"),
        seed=seed,
        conventions=Conventions(decimal, date_order, scale, encoding),
    )
    check_output_directory(out, get_source_paths(file, history, correlation))
    problem = read_problem(file, options)
    check_problem(problem, options)
    stop_if_trial()

    result = simulate_forecast(problem, options, progress=True)
    result = replace(result, notes=list(map(format_flags, result.notes)))
    save(result, out)
    for note in result.notes:
        typer.echo(f"note: {note}", err=True)
    typer.echo(format_flags(format_headline(result)))
    verdict = format_flags(format_verdict(result))
    typer.echo(verdict if result.within_tolerance else f"warning: {verdict}", err=not result.within_tolerance)
    typer.echo(problem.column_summary)
    typer.echo(f"Read as {problem.kind}; simulated by the {result.simulations.recording.origin}.")
    typer.echo(f"Report: {out / 'report.html'}")
