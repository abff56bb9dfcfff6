"""Font selection and truncation for user-supplied labels in plots.

The report's figures do not use this module. They use only DejaVu Sans, so they are identical on every machine.
"""

import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import matplotlib.style
from matplotlib import font_manager

from replication.runtime.style import STYLE

_PLACEHOLDER_FONT = "Last Resort"
"""Matplotlib's bundled font that maps every character to a box."""


def find_font_families(labels: Iterable[str]) -> list[str]:
    """Return a Matplotlib fallback list: DejaVu Sans, then installed families that cover the rest of `labels`.

    Matplotlib opens every family in the list, so it holds only those that are needed.
    """
    families = [STYLE["font.family"]]
    missing = {ord(character) for label in labels for character in label if not character.isspace()}
    missing -= _read_code_points(font_manager.findfont(families[0]))
    upright_fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(upright_fonts, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)):
        if not missing:
            break
        if not font.name.startswith(_PLACEHOLDER_FONT) and (covered := missing & _read_code_points(font.fname)):
            families.append(font.name)
            missing -= covered
    return families


@contextmanager
def use_label_style(labels: Iterable[str]) -> Iterator[None]:
    """Apply the project's style while drawing and saving a figure that shows `labels`.

    Dollar signs are not parsed as mathtext. A character that no installed font covers is drawn as a box.
    """
    style = {**STYLE, "font.family": find_font_families(labels), "text.parse_math": False}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def truncate_label(label: str, width: int = 36, lines: int = 2) -> str:
    """Wrap `label` to at most `lines` lines of `width` characters.

    A longer label is elided in the middle, because labels often differ only in their suffix.

    >>> truncate_label("Mean temperature at the northern station in 2016", width=24, lines=1)
    'Mean tempera…ion in 2016'
    """
    text = " ".join(label.split())
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    remainder = " ".join(wrapped[lines - 1 :])
    return "\n".join([*wrapped[: lines - 1], remainder[: width // 2] + "…" + text[len(text) - (width - 1) // 2 :]])


def _read_code_points(font_path: str) -> set[int]:
    try:
        return set(font_manager.get_font(font_path).get_charmap())
    except OSError, RuntimeError:  # Matplotlib's font cache can list a file that has been deleted
        return set()
