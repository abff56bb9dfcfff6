"""Options that resolve an ambiguous file."""

from dataclasses import dataclass
from typing import Literal

from replication.runtime.errors import InputError

CHOICES = {"decimal": ("point", "comma"), "date_order": ("day-first", "month-first"), "scale": ("fraction", "percent")}


@dataclass(frozen=True)
class Conventions:
    """How a table spells its values. The first three are inferred where they are None and the file is unambiguous.

    Parameters
    ----------
    decimal : {"point", "comma"}, optional
        The decimal mark of a number such as 1,234.
    date_order : {"day-first", "month-first"}, optional
        The order of a date such as 03/04/2016.
    scale : {"fraction", "percent"}, optional
        Whether shares without a percent sign run from 0 to 1 or from 0 to 100.
    encoding : str, optional
        The Python codec of a text file, such as "cp1252" or "utf-16". The default is UTF-8.
    """

    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    scale: Literal["fraction", "percent"] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"`{name}`: expected {' or '.join(choices)}, got {value!r}")
