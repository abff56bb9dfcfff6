"""The report's pointer and keyboard handling, and its responsive layout."""

import pytest

from tests.forecasting.page.browsers import VIEWPORT_HEIGHT, extract_pdf_pages
from tests.forecasting.page.queries import CHARTS_FIT_CONTAINERS, ROUNDING, get_column, get_tile, parse_percent

pytestmark = pytest.mark.slow

FIND_BROKEN_WORDS = """() => {
    const broken = [];
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\p{L}+/gu)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
    return broken;
}"""


def scroll_to(locator, y):
    """Scroll so that the element's centre is `y` pixels from the top of the viewport, and return that point."""
    box = locator.bounding_box()
    locator.page.evaluate("distance => scrollBy(0, distance)", box["y"] + box["height"] / 2 - y)
    return box["x"] + box["width"] / 2, y


@pytest.mark.parametrize(("width", "has_touch"), [(1200, False), (375, True)])
@pytest.mark.parametrize("y", [25, VIEWPORT_HEIGHT - 25], ids=["top", "bottom"])
def test_scenario_bar_never_covers_clicked_tile(open_report, president, width, has_touch, y):
    page = open_report(president, width=width, has_touch=has_touch)
    click = page.touchscreen.tap if has_touch else page.mouse.click
    point = scroll_to(get_tile(page, "PA"), y)
    for winner in ("Democrat", "Republican"):
        click(*point)
        assert f"{winner} wins Pennsylvania" in page.inner_text("#status")
    point = scroll_to(get_tile(page, "TX"), VIEWPORT_HEIGHT / 2)
    click(*point)
    assert "Democrat wins Texas" in page.inner_text("#status")


def test_timeline_previews_hovered_date_and_keeps_selected_date(open_report, campaign):
    page = open_report(campaign)
    line = page.locator("#probability-chart .line")
    scroll_to(line, 200)
    box = line.bounding_box()
    assert box["height"] > 40  # The axis is fitted to a change of about four points.
    east = page.locator("#date-map .tile", has_text="East")

    def get_point(day):
        return box["x"] + box["width"] * day / 39, box["y"] + box["height"] / 2

    def assert_shows(day):
        assert page.inner_text("#date") == f"{day + 1} January 2030"
        national, unit = campaign.national["probability"][day], campaign.states["probability"][3 * day]
        assert parse_percent(page.inner_text("#date-first")) == pytest.approx(national, abs=ROUNDING)
        assert parse_percent(east.locator("span").inner_text()) == pytest.approx(unit, abs=ROUNDING)

    page.mouse.move(*get_point(10))
    assert_shows(10)
    page.mouse.click(*get_point(5))
    page.mouse.move(*get_point(30), steps=5)
    assert_shows(5)
    east.hover()
    assert_shows(5)
    page.mouse.move(*get_point(20))
    assert_shows(20)
    east.hover()
    assert_shows(5)
    page.press("#dates", "Home")
    page.press("#dates", "ArrowRight")
    assert_shows(1)
    assert page.locator("#date-map .tile", has_text="West").locator("span").inner_text() == "100%"
    assert "15 Jan" in page.locator("#probability-chart text").all_text_contents()


def test_table_sorts_and_keeps_header_visible(open_report, president):
    page = open_report(president)
    page.click("#units th.votes button")
    assert get_column(page, "th")[:2] == ["California", "Texas"]
    page.click("#units th.name button")
    assert get_column(page, "th")[0] == "Alabama"
    page.locator("#units tbody tr").last.scroll_into_view_if_needed()
    assert page.locator("#units th.name").bounding_box()["y"] == 0


@pytest.mark.parametrize("name", ["president", "house"])
def test_row_keeps_position_and_focus_when_its_winner_is_set(open_report, request, name):
    page = open_report(request.getfixturevalue(name))
    order, menu = get_column(page, "th"), page.locator("#units select").nth(40)
    scroll_to(menu, 300)
    menu.focus()
    box = menu.bounding_box()
    for winner in ("Democrat", "Republican"):
        page.keyboard.press("ArrowDown")
        assert f"{winner} wins {order[40]}" in page.inner_text("#status")
        assert get_column(page, "th") == order
        assert page.locator("#units select:focus").bounding_box() == pytest.approx(box, abs=1)
    page.click("#units th.tipping button")
    tipping = [parse_percent(text) for text in get_column(page, ".tipping")]
    assert tipping == sorted(tipping, reverse=True)


def test_search_matches_codes_and_states_with_exact_match_first(open_report, president, house):
    page = open_report(house)
    page.fill("#search", "Texas")
    assert sorted(get_column(page, "th")) == sorted(f"TX-{number}" for number in range(1, 19))
    for query, expected in [("CA 12", "CA-12"), ("ca1", "CA-1"), ("CA-01", "CA-1"), ("new york 3", "NY-3")]:
        page.fill("#search", query)
        assert get_column(page, "th")[0] == expected

    page = open_report(president)
    for query, expected in [("ME2", "Maine CD-2"), ("D.C.", "District of Columbia"), ("in", "Indiana")]:
        page.fill("#search", query)
        assert get_column(page, "th")[0] == expected
    page.fill("#search", "carolina")
    assert sorted(get_column(page, "th")) == ["North Carolina", "South Carolina"]


def test_large_legislature_starts_with_60_units(open_report, house):
    page = open_report(house)
    assert len(get_column(page, "th")) == page.locator("#map .tile:visible").count() == 60
    for button in ("#all-rows", "#all-tiles"):
        page.click(button)
    assert len(get_column(page, "th")) == page.locator("#map .tile:visible").count() == 435


@pytest.mark.parametrize("keys", [["Escape"], ["Tab", "Enter"]])
def test_keyboard_resets_scenario_and_returns_focus_to_map(open_report, president, keys):
    page = open_report(president)
    get_tile(page, "PA").press("Enter")
    assert "Pennsylvania" in page.inner_text("#status")
    for key in keys:
        page.keyboard.press(key)
    assert page.inner_text("#status") == ""
    assert page.locator("#map .tile:focus b").inner_text() == "PA"


@pytest.mark.parametrize(("name", "width"), [("president", 375), ("president", 1200), ("senate", 375)])
def test_arrow_keys_reach_every_tile(open_report, request, name, width):
    result = request.getfixturevalue(name)
    page = open_report(result, width=width)
    page.keyboard.press("Tab")
    assert page.locator("#map .tile:focus").count() == page.locator("#map [tabindex='0']").count() == 1
    reached_count = page.evaluate("""() => {
        const reached = new Set([document.activeElement]);
        for (const tile of reached) for (const key of ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]) {
            tile.focus();
            tile.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
            reached.add(document.activeElement);
        }
        return reached.size;
    }""")
    assert reached_count == len(result.contest.units)


@pytest.mark.parametrize("name", ["president", "senate", "house", "markup"])
def test_layout_fits_375_pixels(open_report, request, name):
    page = open_report(request.getfixturevalue(name), width=375, has_touch=True)
    for selector in ("#first-chance", "#second-chance", "#first-range"):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] < VIEWPORT_HEIGHT

    for index in range(3):
        tile = page.locator("#map button:visible:not([aria-disabled])").nth(index)
        tile.evaluate("tile => tile.scrollIntoView({ block: 'start' })")
        box = tile.bounding_box()
        tile.tap()
        assert tile.bounding_box() == pytest.approx(box, abs=1)
    assert page.locator("#scenario").evaluate("bar => bar.scrollHeight <= bar.clientHeight")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    controls = page.locator(":is(button, select, input):visible:not(.upper, .lower)")
    assert min(controls.evaluate_all("all => all.map(item => Math.min(item.offsetWidth, item.offsetHeight))")) >= 44


@pytest.mark.parametrize(
    ("name", "fragment"), [("president", "MA=Republican"), ("senate", "IA=Democrat"), ("house", ""), ("campaign", "")]
)
def test_words_are_not_broken_at_320_pixels(open_report, request, name, fragment):
    page = open_report(request.getfixturevalue(name), fragment, width=320)
    assert page.evaluate(FIND_BROKEN_WORDS) == []
    overflows = (
        "tiles => tiles.map(tile => tile.scrollWidth - tile.clientWidth + tile.scrollHeight - tile.clientHeight)"
    )
    assert max(page.locator(".tile:visible").evaluate_all(overflows)) <= 1
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_charts_are_redrawn_on_resize(open_report, campaign):
    page = open_report(campaign, width=1)
    page.set_viewport_size({"width": 700, "height": VIEWPORT_HEIGHT})
    page.wait_for_function(CHARTS_FIT_CONTAINERS)
    assert page.locator(".chart svg").count() == 4


def test_dark_theme_prints_light_and_charts_are_not_split(open_report, campaign):
    page = open_report(campaign, color_scheme="dark")
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(brightness) < 40
    page.emulate_media(media="print")
    assert page.evaluate(brightness) == 255

    for height in (170, 200, 230, 297):  # Each chart straddles a page break at one of these heights.
        sheets = extract_pdf_pages(page.pdf(width="210mm", height=f"{height}mm"))
        for start, end in [("Safest for Harbour", "Safest for Upland"), ("has changed", "Chances for Harbour.")]:
            assert any(start in sheet and end in sheet for sheet in sheets)
