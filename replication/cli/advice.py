"""Errors in terms of the command line: option names become flags, and alternatives become verified commands."""

import io
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout
from contextvars import ContextVar
from typing import Any

import typer
from typer.core import TyperCommand

from replication.runtime.errors import InputError

MAX_COMMAND_COUNT = 6
MAX_TRIAL_COUNT = 40

type Arguments = dict[str, Any]
"""Unconverted command-line values by parameter name: a string, a tuple, True for a flag, or a list if repeatable."""

_OPTION_REFERENCE = re.compile(r"`(\w+)(?:=([^`]*))?`")
_parameters: ContextVar[Mapping[str, Any]] = ContextVar("parameters")
_is_trial = ContextVar("is_trial", default=False)


class _TrialSucceeded(BaseException):
    """Control flow, which no `except Exception` may catch."""


def stop_if_trial() -> None:
    """Mark the point at which a command has validated its input and written nothing. A trial run ends here."""
    if _is_trial.get():
        raise _TrialSucceeded


def format_flags(text: str) -> str:
    """Replace each "`name`" or "`name=value`" that is an option of the running command with its flag."""
    parameters = _parameters.get({})

    def format_flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        parameter = parameters.get(name)
        if parameter is None or parameter.param_type_name != "option":
            return match[0]
        if value == "False" and parameter.secondary_opts:
            return str(parameter.secondary_opts[0])
        return parameter.opts[0] if value is None or parameter.is_flag else f"{parameter.opts[0]} {shlex.quote(value)}"

    return _OPTION_REFERENCE.sub(format_flag, text)


class Command(TyperCommand):
    """A command whose errors name flags."""

    def invoke(self, ctx: Any) -> Any:
        with _parameters.set({str(parameter.name): parameter for parameter in self.params}):
            try:
                return super().invoke(ctx)
            except InputError as error:
                error.message = self.format_error(error, ctx)
                error.args, error.alternatives = (error.message,), ()
                raise

    def format_error(self, error: InputError, context: typer.Context) -> str:
        return format_flags(error.message)


class ReadingCommand(Command):
    """A command that reads a user's file, and tries an error's alternatives. It must call `stop_if_trial`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta.setdefault(__name__, list(args))
        return super().parse_args(ctx, args)

    def format_error(self, error: InputError, context: typer.Context) -> str:
        parsed, _, _ = self.make_parser(context).parse_args(list(context.meta[__name__]))
        lines, commands = [format_flags(error.message)], list[str]()
        is_likeliest = True
        for arguments, failure in self._try_alternatives(error, parsed, []):
            if failure is None:
                commands.append(shlex.join(["replication", str(self.name), *self._format_arguments(arguments)]))
            elif is_likeliest:
                # These errors explain the first command's further options, or why the likeliest reading has no command.
                changes = {name: value for name, value in arguments.items() if value != parsed.get(name)}
                lines.append(f"With {shlex.join(self._format_arguments(changes))}: {format_flags(failure.message)}")
            is_likeliest &= failure is not None and bool(failure.alternatives)
            if len(commands) == MAX_COMMAND_COUNT:
                break
        if commands:
            lines.append(
                "Each command below reads the file in one way, the likeliest first:" if commands[1:] else "Try:"
            )
        return "\n".join(lines + commands)

    def _try_alternatives(
        self, error: InputError, arguments: Arguments, tried: list[Arguments]
    ) -> Iterator[tuple[Arguments, InputError | None]]:
        """Depth-first search. Yield the arguments of each trial in preorder, with its error or None."""
        for overrides in error.alternatives:
            candidate = self._apply_overrides(arguments, overrides)
            if candidate == arguments or candidate in tried or len(tried) == MAX_TRIAL_COUNT:
                continue
            tried.append(candidate)
            failure = self._run_trial(candidate)
            yield candidate, failure
            if failure is not None:
                yield from self._try_alternatives(failure, candidate, tried)

    def _run_trial(self, arguments: Arguments) -> InputError | None:
        with _is_trial.set(True), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            try:
                with self.make_context(self.name, self._format_arguments(arguments)) as context:
                    TyperCommand.invoke(self, context)
            except _TrialSucceeded:
                return None
            except InputError as error:
                return error
            except typer.BadParameter as error:
                return InputError(error.format_message())
        raise AssertionError(f"the command {self.name} did not call stop_if_trial")

    def _apply_overrides(self, arguments: Arguments, overrides: Mapping[str, Any]) -> Arguments:
        result = dict(arguments)
        for name, value in overrides.items():
            previous = arguments.get(name) or []
            if value is None or (value is False and not _parameters.get()[name].secondary_opts):
                result.pop(name, None)
            elif isinstance(value, Mapping):
                result[name] = [item for item in previous if item.partition("=")[0].strip() not in value]
                result[name] += [f"{key}={item}" for key, item in value.items() if item is not None]
            elif _parameters.get()[name].multiple:
                result[name] = list(dict.fromkeys([*previous, *map(str, value)]))
            else:
                result[name] = value
        return result

    def _format_arguments(self, arguments: Arguments) -> list[str]:
        positional, options = list[str](), list[str]()
        for name, value in arguments.items():
            parameter = _parameters.get()[name]
            if parameter.param_type_name == "argument":
                positional.append(f"./{value}" if value.startswith("-") else value)
            elif parameter.is_flag:
                options.append(parameter.opts[0] if value else parameter.secondary_opts[0])
            else:
                for item in value if parameter.multiple else [value]:
                    options += [parameter.opts[0], *map(str, item if parameter.nargs > 1 else [item])]
        return positional + options
