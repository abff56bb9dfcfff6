"""The base class of every group of parameters: frozen, with unknown keys rejected."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from replication.runtime.errors import InputError


class Settings(BaseModel):
    """Validated parameters. An invalid value raises an InputError that names its key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_format_errors(error, "`{}`")) from None

    # Otherwise pydantic would validate nested models through this __init__, and lose their keys' paths.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def from_mapping(cls, values: Any, origin: str) -> Self:
        """Validate `values`, or raise an InputError that names `origin` and each invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{origin}: {_format_errors(error, '{}')}") from None


def _format_errors(error: ValidationError, key_template: str) -> str:
    messages = []
    for details in error.errors():
        key = key_template.format(".".join(map(str, details["loc"])))
        message = details["msg"].removeprefix("Value error, ")
        if details["type"] == "extra_forbidden":
            message = "unknown key"
        elif not isinstance(details["input"], dict):
            message += f" (got {details['input']!r})"
        messages.append(f"{key}: {message}" if details["loc"] else message)
    return "; ".join(messages)
