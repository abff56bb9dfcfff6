"""`replication check`"""

import typer


def check() -> None:
    """Print the scorecard of the last build, and fail if a result differs from its expected value.

    Run it in the project directory, after `dvc repro`. Runs that you add are printed, and have no expected values.

    \b
    Example:
      replication check
    """
    from replication.claims.check import check_build

    if not check_build():
        raise typer.Exit(1)
