"""Operations on the text of cells and names."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd


def map_distinct(texts: Any, convert: Callable[[str], Any]) -> np.ndarray:
    """`convert` of each of `texts`, called once for each distinct one."""
    indices, distinct = pd.factorize(texts, use_na_sentinel=False)
    return np.array([convert(text) for text in distinct])[indices]


def format_names(names: Sequence[str], max_count: int = 12) -> str:
    """The first `max_count` names, and the number of the others."""
    remainder = f" and {len(names) - max_count:,} more" if names[max_count:] else ""
    return ", ".join(names[:max_count]) + remainder


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """A message suffix with the closest of `known_names`, or ""."""
    by_label = {known.casefold(): known for known in known_names}
    matches = get_close_matches(name.casefold(), by_label, 1, 0.7)
    return f"; did you mean {by_label[matches[0]]}?" if matches else ""
