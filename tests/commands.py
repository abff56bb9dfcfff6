"""Run the command line in this process."""

import shlex

import pytest
from typer.testing import CliRunner

from replication.cli import app
from replication.runtime.errors import InputError


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def parse_advised_commands(message):
    """The arguments of each command in an error message, without the program's name."""
    return [shlex.split(line)[1:] for line in message.splitlines() if line.startswith("replication ")]


def get_advised_commands(*arguments):
    """Assert that the command is refused, and return the arguments of the commands that it prints."""
    with pytest.raises(InputError) as caught:
        run_command(*arguments)
    return parse_advised_commands(str(caught.value))
