"""The command line. A command's module imports heavy libraries inside its function, so `--help` is quick."""

import typer

from replication.cli import check, collect, examples, fit, forecast, init, qelm, sweep
from replication.cli.advice import Command, ReadingCommand
from replication.runtime.errors import handle_cli_errors

app = typer.Typer(
    help="Check the replication, run it on hardware, or apply its methods to your own data.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (check.check, collect.collect, init.init, examples.examples):
    app.command(cls=Command)(command)
app.command(cls=Command, context_settings=sweep.CONTEXT_SETTINGS)(sweep.sweep)
for reading_command in (forecast.forecast, fit.fit, qelm.qelm):
    app.command(cls=ReadingCommand)(reading_command)


def main() -> None:
    with handle_cli_errors():
        app(prog_name="replication")
