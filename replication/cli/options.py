"""Options that several commands share. The last four go to `replication.tables.Conventions`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Out = Annotated[
    Path,
    typer.Option(
        "--out",
        metavar="DIR",
        file_okay=False,
        writable=True,
        help="Directory for the results. Only this command's own earlier results are replaced.",
    ),
]
Seed = Annotated[
    int,
    typer.Option("--seed", min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same results."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="COLUMN=VALUE",
        help="Keep only the matching rows; COLUMN!=VALUE drops them. May be repeated.",
    ),
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    typer.Option("--decimal", help="The decimal mark of an ambiguous number such as 1,234."),
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option("--date-order", help="How to read a date such as 03/04/2016."),
]
Scale = Annotated[
    Literal["fraction", "percent"] | None,
    typer.Option("--scale", help="Whether shares without a percent sign run from 0 to 1 or from 0 to 100."),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The text encoding, such as cp1252 or utf-16. [default: UTF-8]"),
]
