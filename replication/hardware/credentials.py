"""Keeps credentials out of files, logs and error messages."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dwave.cloud.config import load_config
from dwave.cloud.config.exceptions import ConfigFileError

from replication.runtime.errors import InputError

_CREDENTIAL_KEY = re.compile(r"(token|password|secret|api_?key|credentials?|authorization|headers)$", re.I)


def reject_credentials(settings: Any) -> None:
    """Raise InputError for a credential in nested `settings`, which are copied into journals and recordings."""
    if isinstance(settings, list):
        for value in settings:
            reject_credentials(value)
    elif isinstance(settings, dict):
        for key, value in settings.items():
            if _CREDENTIAL_KEY.search(key):
                raise InputError(
                    f"remove {key!r} from the sampler's parameters, which are saved with the samples; "
                    "use `dwave config create` or an environment variable such as DWAVE_API_TOKEN"
                )
            reject_credentials(value)


@contextmanager
def redact_token() -> Iterator[None]:
    """Redact the Leap token in log records and errors. Ocean logs it at debug level, and a server may echo it."""
    token_parts = _load_token().split()  # A message may show a line break in the token as an escape sequence.
    original_factory = logging.getLogRecordFactory()

    def redact_text(text: str) -> str:
        return re.sub("|".join(map(re.escape, token_parts)), "[token]", text) if token_parts else text

    def create_redacted_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = original_factory(*args, **kwargs)
        record.msg, record.args = redact_text(record.getMessage()), ()
        return record

    logging.setLogRecordFactory(create_redacted_record)
    try:
        yield
    except InputError as error:
        error.message = redact_text(error.message)
        error.args = (error.message,)
        raise error from None
    finally:
        logging.setLogRecordFactory(original_factory)


def _load_token() -> str:
    previous_level = logging.root.manager.disable
    logging.disable()
    try:
        return load_config().get("token") or ""
    except (ConfigFileError, ValueError) as error:
        raise InputError(f"D-Wave configuration: {error}") from None
    finally:
        logging.disable(previous_level)
