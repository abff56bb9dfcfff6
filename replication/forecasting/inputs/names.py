"""The spellings of US states, parties and nominees."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import pandas as pd

from replication.election.units import DISTRICTS, FACTS_DIRECTORY, NAMES, STATES
from replication.tables.numbers import BOOLEAN_WORDS, parse_number

NOMINEES = pd.read_csv(FACTS_DIRECTORY / "nominees.csv", index_col="year", keep_default_na=False)
NOMINEES = NOMINEES.rename(columns={"democrat": "dem", "republican": "rep", "others": "other"}).map(str.casefold)[::-1]
"""Surnames by year, the latest first. `other` lists notable third candidates, separated by spaces."""
PARTY_WORDS = dict.fromkeys(["dem", "democrat", "democratic", "democrats", "dems", "dfl", "dparty", "d"], "dem")
PARTY_WORDS |= dict.fromkeys(["rep", "republican", "republicans", "reps", "gop", "rparty", "r"], "rep")
NOMINEE_PARTIES = {surname: party for party in ("dem", "rep") for surname in NOMINEES[party]}
_RATING_WORDS = {"safe", "solid", "likely", "lean", "leans", "tilt"}
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_NATION_KEYS = {"us", "usa", "unitedstates", "national", "nation", "nationwide", "nationalpopularvote", "popularvote"}


def normalize_label(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def split_words(name: str) -> list[str]:
    """The runs of letters and of digits, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", normalize_label(name))


@lru_cache(maxsize=4096)
def _normalize_us_name(name: str) -> str:
    text = re.sub(r"['’]s\b|\.|(?<=\d)(st|nd|rd)\b", "", normalize_label(name))
    text = " ".join(_ORDINALS.get(word, word).lstrip("0") for word in split_words(text))
    return re.sub(r"\b(congressional|district|dist|cd|statewide|at ?large|state)\b| ", "", text)


_US_CODES = {_normalize_us_name(spelling): code for code, name in NAMES.items() for spelling in (code, name)}
_US_CODES |= {"washingtondc": "DC", "meal": "ME", "neal": "NE"}


def find_us_unit(name: str) -> str | None:
    """The code of a state, or of a district of Maine or Nebraska.

    >>> [find_us_unit(name) for name in ("Washington, D.C.", "washington", "ME-2", "Nebraska's 2nd", "Ontario")]
    ['DC', 'WA', 'ME2', 'NE2', None]
    """
    return _US_CODES.get(_normalize_us_name(name))


def find_home_state(name: str) -> str | None:
    """The state with which the name of a seat begins, after any year.

    >>> [find_home_state(name) for name in ("AZ01", "Georgia (special)", "West Virginia 2nd", "Ontario")]
    ['AZ', 'GA', 'WV', None]
    """
    words = split_words(re.sub(r"^\d{4}\b", "", name))
    prefixes = (_US_CODES.get("".join(words[:count])) for count in (3, 2, 1))
    code = find_us_unit(name) or next((code for code in prefixes if code in STATES), None)
    return code and code[:2]


def find_home_states(names: Iterable[str]) -> list[str | None]:
    """Each name's state; all None unless most names have one, since `WA` may be Western Australia."""
    states = list(map(find_home_state, names))
    return states if 2 * states.count(None) < len(states) else [None] * len(states)


def is_nation(name: str) -> bool:
    """Whether `name` is `US`, `national` or a synonym, or is `NA`, dashes or empty."""
    return _normalize_us_name(name) in _NATION_KEYS or name == "NA" or not re.search(r"\w", name)


def parse_party(text: str) -> str | None:
    """`dem` or `rep`, for a party, a rating or a presidential nominee.

    >>> [parse_party(text) for text in ("Lean R", "Democratic-Farmer-Labor", "BIDEN, JOSEPH R.", "Smith (R)", "Green")]
    ['rep', 'dem', 'dem', 'rep', None]
    """
    words = [word for word in split_words(text) if word not in _RATING_WORDS]
    tags = re.findall(r"\((\w+)\)", normalize_label(text))
    if len(words) == 1 or (words and len(words[0]) > 1):  # A single letter before other words is an initial.
        tags.append(words[0])
    return next(filter(None, [*map(PARTY_WORDS.get, tags), *map(NOMINEE_PARTIES.get, words)]), None)


def find_democrat(sides: Sequence[str]) -> int | None:
    """1 if the first of `sides` is the Democrat, 0 if the second is, and None if their names do not say."""
    first, second = map(parse_party, sides)
    return None if first == second else int(first == "dem" or second == "rep")


def parse_side(text: str, sides: Sequence[str]) -> int | None:
    """1 for the first of `sides` and 0 for the second. If they name no party, D is the first and R the second."""
    label, names = normalize_label(text), {normalize_label(sides[0]): 1, normalize_label(sides[1]): 0}
    if label not in names and (party := parse_party(text)):
        return int((party == "dem") == (find_democrat(sides) != 0))
    number = max(parse_number(text).values(), default=0.5)
    return (BOOLEAN_WORDS | {"a": 1, "b": 0} | names).get(label, {1.0: 1, 0.0: 0, -1.0: 0}.get(number))


def find_election_year(names: Iterable[str]) -> int | None:
    """The latest presidential election both of whose nominees are among `names`."""
    words = {word for name in names for word in split_words(name)}
    has_both = NOMINEES["dem"].isin(words) & NOMINEES["rep"].isin(words)
    return int(has_both.idxmax()) if has_both.any() else None


def format_us_label(code: str) -> str:
    return f"{code[:2]}-{code[2]}" if code in DISTRICTS else code
