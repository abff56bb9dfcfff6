"""History navigation, reloading and printing, in both Chromium and Firefox."""

import pytest

from tests.forecasting.page import browsers
from tests.forecasting.page.queries import CHARTS_FIT_CONTAINERS

pytestmark = pytest.mark.slow

IS_READY = "document.documentElement.classList.contains('ready')"
SCENARIO_SELECTORS = ("h1", "#status", "#precision", "#map", "#tipping", "#crossing", "#units")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        with request.getfixturevalue("chromium").new_page() as page:
            yield browsers.ChromiumTab(page)
    else:
        with browsers.launch_firefox() as driver:
            yield browsers.FirefoxTab(driver)


def load_report(tab, url, width=1200):
    tab.navigate(url, width)
    tab.wait_until(IS_READY)


def get_text(tab, selector):
    return tab.evaluate(f"document.querySelector('{selector}').textContent")


def get_scenario_texts(tab):
    return [get_text(tab, selector) for selector in SCENARIO_SELECTORS]


def navigate_history(tab, action):
    """Call `action`, and wait until the scenario's description changes."""
    tab.evaluate("window.previousStatus = document.getElementById('status').textContent")
    action()
    tab.wait_until("document.getElementById('status').textContent !== window.previousStatus")


def test_back_and_forward_restore_each_scenario(tab, get_report_url, president):
    load_report(tab, get_report_url(president))
    snapshots = [get_scenario_texts(tab)]
    for name in ("Florida", "Pennsylvania", "Pennsylvania"):
        tab.click(f"#map [aria-label^={name}]")
        snapshots.append(get_scenario_texts(tab))
    assert "Democrat wins Florida, and Republican wins Pennsylvania" in get_text(tab, "#status")
    tab.press_key("Escape")
    assert get_scenario_texts(tab) == snapshots[0]

    for expected in reversed(snapshots):
        navigate_history(tab, tab.go_back)
        assert get_scenario_texts(tab) == expected
    navigate_history(tab, tab.go_forward)
    assert get_scenario_texts(tab) == snapshots[1]


def test_reload_and_shared_url_restore_scenario(tab, get_report_url, open_report, president):
    load_report(tab, get_report_url(president) + "#PA=Republican")
    tab.click("#map [aria-label^=Florida]")
    expected = get_scenario_texts(tab)
    shared = open_report(president, tab.evaluate("location.hash").removeprefix("#"))
    assert [shared.text_content(selector) for selector in SCENARIO_SELECTORS] == expected

    tab.reload()
    tab.wait_until(IS_READY)
    assert get_scenario_texts(tab) == expected
    navigate_history(tab, tab.go_back)
    assert get_text(tab, "#status").startswith("Suppose that Republican wins Pennsylvania.")


@pytest.mark.parametrize("name", ["president", "campaign"])
def test_printout_is_independent_of_screen_width(tab, get_report_url, request, name):
    result, printouts = request.getfixturevalue(name), []
    for width in (1200, 375):
        load_report(tab, get_report_url(result), width)
        assert tab.evaluate("innerWidth") == width
        printouts.append(browsers.extract_pdf_pages(tab.print_pdf()))
        tab.wait_until(CHARTS_FIT_CONTAINERS)
    desktop, phone = printouts
    assert phone == desktop
    assert len(phone) <= 4
    assert any(all(f"Safest for {side}" in sheet for side in result.contest.sides) for sheet in phone)
