"""Queries of a report that is open in a Playwright page."""

import re

MARKUP_NAMES = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    "a&b=c#d",
    "Île & Co",
    "x" * 90,
]
CHARTS_FIT_CONTAINERS = """[...document.querySelectorAll(".chart svg")].every(
    chart => chart.viewBox.baseVal.width === chart.parentElement.clientWidth)"""
ROUNDING = 0.00501
"""The largest error of a probability that is displayed in whole percent."""


def get_tile(page, text):
    return page.locator("#map .tile").filter(has=page.get_by_text(text, exact=True))


def get_column(page, selector):
    return page.locator(f"#units tbody {selector}").all_inner_texts()


def get_win_percents(page):
    return [page.inner_text(f"#{side}-chance") for side in ("first", "second")]


def parse_percent(text):
    """Convert a text such as 52% or <1% to a probability."""
    return {"<0.1%": 0, "<1%": 0, ">99%": 1}[text] if text[0] in "<>" else float(text.removesuffix("%")) / 100


def read_precise_odds(page):
    """Return the simulation count, the first side's probability and its standard error."""
    match = re.fullmatch(r"From ([\d,]+) sim.*: ([\d.]+)%, .* of ([\d.]+) points\.", page.inner_text("#precision"))
    return int(match[1].replace(",", "")), float(match[2]) / 100, float(match[3]) / 100
