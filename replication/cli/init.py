"""`replication init`"""

from pathlib import Path
from typing import Annotated

import typer


def init(directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty directory.")]) -> None:
    """Create a project in which `dvc repro` runs the whole replication from the installed package.

    \b
    Example:
      replication init study && cd study && dvc repro
    """
    from replication.project.layout import create_project

    create_project(directory)
    print(f"Created {directory}. Run `dvc repro` there; params.yaml holds every assumption.")
