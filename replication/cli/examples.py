"""`replication examples`"""

from pathlib import Path
from typing import Annotated

import typer


def examples(directory: Annotated[Path, typer.Argument(metavar="DIR", help="The destination directory.")]) -> None:
    """Copy the synthetic files that the manual's examples read.

    \b
    Example:
      replication examples examples
      replication forecast examples/states.csv --out out/forecast
    """
    from replication.project.layout import copy_examples

    print(f"{directory} now holds {', '.join(copy_examples(directory))}.")
