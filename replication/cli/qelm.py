"""`replication qelm`: the quantum extreme learning machine on a user's table."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from replication.cli.advice import format_flags, stop_if_trial
from replication.cli.options import DateOrder, Decimal, Encoding, Out, Seed, Where


def qelm(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or xlsx table, or a .npy array.")],
    out: Out,
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target", metavar="COLUMN", help="A column to predict. May be repeated. Required with several columns."
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input",
            metavar="COLUMN",
            help="A column of numbers, dates or categories to predict from. May be repeated. "
            "By default, the other columns of numbers and categories, but never row numbers.",
        ),
    ] = None,
    lags: Annotated[
        int,
        typer.Option(
            min=0, max=160, metavar="N", help="Add each target's last N values as inputs, to forecast a series."
        ),
    ] = 0,
    where: Where = None,
    qubits: Annotated[int | None, typer.Option(metavar="N", help="Length of the chain, 1 to 16.")] = None,
    uploads: Annotated[int | None, typer.Option(metavar="N", help="Number of encoding layers, 1 to 10.")] = None,
    observables: Annotated[
        Literal["tutorial", "distinct", "weight-two"] | None,
        typer.Option(help="The tutorial's; as many without mirror images; or all on one or two qubits."),
    ] = None,
    time: Annotated[float, typer.Option(metavar="T", help="Evolution time between uploads, 0 to 20.")] = 0.6,
    ridge: Annotated[
        float | None,
        typer.Option(metavar="X", help="The readout's penalty. By default it is chosen on the training rows."),
    ] = None,
    shots: Annotated[
        int | None,
        typer.Option(metavar="N", help="Measurements of each observable. By default, exact values."),
    ] = None,
    split: Annotated[
        Literal["random", "time"] | None,
        typer.Option(help="Hold out rows at random, or the latest. By default, the latest with dates or lags."),
    ] = None,
    test_fraction: Annotated[float, typer.Option(metavar="X", help="Fraction of the rows to hold out.")] = 0.25,
    seed: Seed = 0,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Predict columns of a table with a simulated quantum extreme learning machine.

    Holds out rows, and scores the QELM on them beside a classical model with as many features. The circuit's size
    is chosen on the training rows, unless --qubits or --uploads is given. Rows with no target are predicted. Rows
    with a missing input are counted and left out. Writes metrics.json, predictions.csv and fit.png.

    The limits are 10 to 100,000 rows, 10 targets, and qubits × uploads input columns (70 if the size is chosen).
    With several inputs, rows × uploads × 2^qubits may be at most 2^27, which is 1,024 rows at 16 qubits and 2 uploads.

    \b
    Example:
      replication examples examples
      replication qelm examples/curve.csv --target displacement_mm --out out/curve
    """
    from replication.regression.comparison import compare_models, plan_experiment
    from replication.regression.inputs.reading import read_dataset
    from replication.regression.options import Options
    from replication.regression.report.files import FILES, write_report
    from replication.regression.report.text import describe_comparison, describe_data
    from replication.runtime.output import check_output
    from replication.tables import Conventions

    options = Options(
        qubits=qubits,
        uploads=uploads,
        observables="weight two" if observables == "weight-two" else observables,
        time=time,
        ridge=ridge,
        shots=shots,
        split=split,
        test_fraction=test_fraction,
    )
    check_output(out, "qelm", FILES, inputs=[file])
    conventions = Conventions(decimal=decimal, date_order=date_order, encoding=encoding)
    data = read_dataset(
        file,
        targets or (),
        inputs or (),
        conventions,
        where=where or (),
        is_time_series=split == "time",
        lag_count=lags,
    )
    experiment = plan_experiment(data, options, seed)
    stop_if_trial()

    typer.echo(format_flags("\n".join(describe_data(data))))
    comparison = compare_models(experiment)
    write_report(comparison, out)
    typer.echo(format_flags("\n".join(describe_comparison(comparison))))
    typer.echo(f"Wrote {', '.join(FILES)} to {out}")
