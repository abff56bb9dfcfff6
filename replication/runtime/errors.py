"""The package's exception types, and their conversion to exit codes."""

import signal
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

type Alternatives = Iterable[Mapping[str, object]]
"""Option overrides by Python name. A scalar replaces, a list appends, a mapping merges, and None removes."""


class InputError(ValueError):
    """An input file, a parameter or an option is invalid.

    Parameters
    ----------
    message : str
        The cause. An option appears in backticks under its Python name, optionally with a value, as in
        "`sampler=gibbs`". The command line converts it to a flag.
    alternatives : iterable of mappings, optional
        Option overrides that may resolve the error, one for each reading of the input, the likeliest first.
    """

    def __init__(self, message: str, alternatives: Alternatives = ()) -> None:
        super().__init__(message)
        self.message = message
        self.alternatives = tuple(dict(overrides) for overrides in alternatives)

    def __str__(self) -> str:
        lines = [", ".join(f"{name}={value!r}" for name, value in overrides.items()) for overrides in self.alternatives]
        return "\n  ".join([f"{self.message}\nOptions that may resolve this:", *lines]) if lines else self.message


class ServiceError(InputError):
    """A remote service or a download failed."""


class ConvergenceError(InputError):
    """A sampler or an optimiser did not converge."""


@contextmanager
def handle_cli_errors() -> Iterator[None]:
    """Convert an InputError, an OSError or a KeyboardInterrupt to one message and an exit code."""
    try:
        with _restore_keyboard_interrupt():
            yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {prefix}{error.strerror or error}")
    except KeyboardInterrupt:
        print("Interrupted. Finished work is kept; run the same command again.", file=sys.stderr)
        sys.exit(130)


@contextmanager
def _restore_keyboard_interrupt() -> Iterator[None]:
    """Re-raise a KeyboardInterrupt that an extension module, such as pydantic's, wrapped in its own exception."""
    interrupted = False

    def handle_sigint(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler is signal.default_int_handler:  # A background job inherits SIG_IGN, which must stay.
        signal.signal(signal.SIGINT, handle_sigint)
    try:
        yield
    except Exception:
        if interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, previous_handler)
