from functools import cache

import numpy as np
import pandas as pd
import pytest

from replication.election.polls import last_margins
from replication.election.units import STATES
from replication.forecasting import Options, forecast
from replication.forecasting.report.html import render_report
from tests.forecasting.page import browsers
from tests.forecasting.page.queries import MARKUP_NAMES

VOTING_STATES = [code for code in STATES if code != "DC"]


@pytest.fixture(scope="package")
def president(states_forecast):
    return states_forecast


@pytest.fixture(scope="package")
def senate(write_csv):
    """Alaska has a regular and a special election, and Texas only a special one."""
    races = [*VOTING_STATES[:32], "AK-special", "TX-special"]
    path = write_csv(state=races, seats=1, probability=np.linspace(0.05, 0.95, 34), date="2026-10-01")
    options = Options(sides=("Republican", "Democrat"), holdovers=(33, 33), tiebreak="Democrat", simulations=20_000)
    return forecast(path, options)


@pytest.fixture(scope="package")
def house(write_csv):
    """The seats are sorted from the most Republican state, WY-1, to the most Democratic."""
    counts = dict.fromkeys(last_margins(2028, VOTING_STATES)[VOTING_STATES].sort_values().index, 8) | {
        "CA": 33,
        "TX": 18,
    }
    names = [f"{state}-{number}" for state, count in counts.items() for number in range(1, count + 1)]
    return forecast(write_csv(unit=names, seats=1, probability=np.linspace(0.001, 0.999, 435), date="2026-10-01"))


@pytest.fixture(scope="package")
def campaign(write_csv):
    """Three units on 40 dates, over which the first side gains a few points. West is certain, so no tie can occur."""
    dates = pd.date_range("2030-01-01", periods=40).strftime("%Y-%m-%d")
    path = write_csv(
        date=np.repeat(dates, 3),
        unit=["East", "North", "West"] * 40,
        electoral_votes=[5, 4, 3] * 40,
        probability=np.ravel([[0.55 + 0.002 * day, 0.6, 1.0] for day in range(40)]),
    )
    return forecast(path, Options(sides=("Harbour", "Upland"), simulations=20_000))


@pytest.fixture(scope="package")
def markup(write_csv):
    """Names that look like markup, on two dates, with one given winner."""
    path = write_csv(
        date=["2030-01-01"] * 5 + ["2030-02-01"] * 5,
        unit=MARKUP_NAMES * 2,
        electoral_votes=[3, 4, 5, 6, 2] * 2,
        probability=[0.3, 0.5, 0.6, 0.7, 0.4] * 2,
    )
    return forecast(path, Options(sides=("<b>Bold</b>", "{{ 7 * 7 }}"), given=("Île & Co=B",), simulations=20_000))


@pytest.fixture(scope="package")
def get_report_url(tmp_path_factory):
    @cache
    def write_report(result):
        path = tmp_path_factory.mktemp("report") / "report.html"
        path.write_text(render_report(result), encoding="utf-8")
        return path.as_uri()

    return write_report


@pytest.fixture(scope="package")
def chromium():
    with browsers.launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_report(chromium, get_report_url):
    """Open a report in Chromium. The test fails on any script error, console message or external request."""
    errors, pages = [], []

    def open_page(result, fragment="", width=1200, **settings):
        url = get_report_url(result)
        page = chromium.new_page(viewport={"width": width, "height": browsers.VIEWPORT_HEIGHT}, **settings)
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or errors.append(request.url))
        page.goto(f"{url}#{fragment}" if fragment else url)
        if settings.get("java_script_enabled", True):
            page.wait_for_selector("html.ready")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
