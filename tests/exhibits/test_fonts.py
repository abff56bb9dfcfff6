import io

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager

from replication.runtime.fonts import find_font_families, truncate_label, use_label_style
from replication.runtime.style import canvas

RARE_CHARACTER = "\U0002a6a5"


def install_font(path, monkeypatch):
    """Register a font whose only character is RARE_CHARACTER, drawn as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((400, 800)), pen.lineTo((800, 0)), pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "rare"])
    builder.setupCharacterMap({ord(RARE_CHARACTER): "rare"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "rare": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (800, 0), "rare": (800, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "AAA Sans", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    font_manager.fontManager.addfont(path)


def render_label(label):
    with use_label_style([label]):
        figure = canvas(0.5)
        figure.text(0.5, 0.5, label)
        figure.savefig(pixels := io.BytesIO(), format="raw")
    return pixels.getvalue()


def test_installed_font_renders_character_missing_from_dejavu(tmp_path, monkeypatch):
    label = rf"$\oops$ {RARE_CHARACTER}"
    placeholder_pixels = render_label(label)
    install_font(tmp_path / "rare.ttf", monkeypatch)
    assert find_font_families([label]) == ["DejaVu Sans", "AAA Sans"]
    assert find_font_families(["Größe\n", "температура"]) == ["DejaVu Sans"]
    assert render_label(label) != placeholder_pixels


@given(st.text("ab _", max_size=200), st.integers(5, 40), st.integers(1, 3))
def test_truncated_label_respects_limits_and_keeps_suffix(label, width, lines):
    wrapped_lines = truncate_label(label + "z", width, lines).split("\n")
    assert len(wrapped_lines) <= lines
    assert max(map(len, wrapped_lines)) <= width
    assert wrapped_lines[-1].endswith("z")
