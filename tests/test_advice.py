"""The conversion of an InputError to flags and verified commands, on a stub command."""

import pickle
import subprocess
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

from replication.cli.advice import MAX_TRIAL_COUNT, ReadingCommand, stop_if_trial
from replication.runtime.errors import InputError
from replication.runtime.settings import Settings
from tests.commands import parse_advised_commands


def get_error_message(validate, *arguments):
    app = typer.Typer()

    @app.command(cls=ReadingCommand)
    def load(
        file: str,
        columns: Annotated[list[str] | None, typer.Option("--column")] = None,
        sides: tuple[str, str] | None = None,
        max_depth: Annotated[int, typer.Option(min=0)] = 0,
        transpose: Annotated[bool, typer.Option("--transpose")] = False,
    ):
        validate(columns=columns, sides=sides, max_depth=max_depth, transpose=transpose)
        stop_if_trial()
        pytest.fail("a trial ran past stop_if_trial")

    with pytest.raises(InputError) as caught:
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    return str(caught.value)


def test_option_names_become_flags():
    def validate(**_):
        raise InputError("`max_depth`, `columns=a=b c`, `transpose=True`, `file` and `other`")

    assert get_error_message(validate, "f") == "--max-depth, --column 'a=b c', --transpose, `file` and `other`"


def test_alternatives_are_chained_and_failures_are_not_printed_as_commands():
    def validate(columns, sides, max_depth, transpose):
        if max_depth == 1:
            raise InputError("ambiguous", [{"max_depth": 2}, {"max_depth": -1}, {"max_depth": 3}, {"max_depth": None}])
        if max_depth == 2:
            raise InputError("max_depth is below the minimum")
        if max_depth == 3 and not transpose:
            raise InputError("wide", [{"transpose": True, "sides": ("x", "y"), "columns": {"a": None, "b": "3"}}])

    message = get_error_message(validate, "--max-depth=1", "--column", "a=1", "--column", "b=2", "--", "-f")
    assert message.splitlines()[:2] == ["ambiguous", "With --max-depth 2: max_depth is below the minimum"]
    assert message.splitlines()[-2:] == [
        "replication load ./-f --max-depth 3 --column b=3 --transpose --sides x y",
        "replication load ./-f --column a=1 --column b=2",
    ]


def test_shell_passes_printed_arguments_unchanged(tmp_path):
    name = "cost $5 `date` $(date) 'a' \"b\" *; !!"

    def validate(columns, **_):
        if not columns:
            raise InputError("ambiguous", [{"columns": [name]}])

    script = 'replication() { printf "%s\\n" "$@"; }; ' + get_error_message(validate, "my file").splitlines()[-1]
    output = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True, cwd=tmp_path).stdout
    assert output.splitlines() == ["load", "my file", "--column", name]


def test_trial_count_is_bounded():
    depths = []

    def validate(max_depth, **_):
        depths.append(max_depth)
        raise InputError("invalid", [{"max_depth": max_depth + 1}])

    assert not parse_advised_commands(get_error_message(validate, "f"))
    assert len(depths) == MAX_TRIAL_COUNT + 1


def test_python_error_lists_alternatives_and_survives_pickling():
    error = pickle.loads(pickle.dumps(InputError("ambiguous", [{"columns": {"party": "leader"}}])))
    assert str(error).endswith("\n  columns={'party': 'leader'}")


def test_invalid_setting_raises_input_error_with_key_path():
    class Inner(Settings):
        size: int

    class Outer(Settings):
        inner: Inner

    with pytest.raises(InputError, match=r"^`inner\.size`: .* \(got 'x'\)$"):
        Outer(inner={"size": "x"})
    with pytest.raises(InputError, match=r"^params\.yaml: inner\.size: "):
        Outer.from_mapping({"inner": {"size": "x"}}, "params.yaml")
