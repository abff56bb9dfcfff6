"""The report's numbers and words, against the result's tables and against simulations filtered in Python."""

import re

import numpy as np
import pandas as pd
import pytest

from replication.forecasting import Options, forecast
from replication.forecasting.report.page_data import expand_state_code
from tests.forecasting.page.queries import (
    MARKUP_NAMES,
    ROUNDING,
    get_column,
    get_tile,
    get_win_percents,
    parse_percent,
    read_precise_odds,
)

pytestmark = pytest.mark.slow


def assert_table_matches(page, result, probabilities, tipping, tolerance=0.0):
    names = list(map(expand_state_code, result.contest.names))
    units = [names.index(name) for name in get_column(page, "th")]
    for selector, expected in [(".probability", probabilities), (".tipping", tipping)]:
        actual = [parse_percent(text) for text in get_column(page, selector)]
        assert actual == pytest.approx(np.asarray(expected)[units], abs=ROUNDING + tolerance)


@pytest.mark.parametrize("name", ["president", "senate", "house", "campaign", "markup"])
def test_initial_numbers_match_result_tables(open_report, request, name):
    result = request.getfixturevalue(name)
    page, last = open_report(result), result.national.iloc[-1]
    states = result.states.tail(len(result.contest.units))

    count, probability, stderr = read_precise_odds(page)
    assert count == last["simulations"]
    assert (probability, stderr) == pytest.approx((last["probability"], last["stderr"]), abs=ROUNDING / 10)
    assert parse_percent(page.inner_text("#first-chance")) == pytest.approx(last["probability"], abs=ROUNDING)
    assert page.inner_text("#first-median") == str(last["votes_p50"])
    assert page.inner_text("#first-range") == f"{last['votes_p10']} to {last['votes_p90']}"
    assert_table_matches(page, result, states["probability"], states["tipping_point"])
    assert not re.search("NaN|undefined|null|`", page.inner_text("body"))
    assert page.locator("#timeline").count() == (len(result.national) > 1)


def test_fixed_winners_filter_simulations(open_report, president):
    page, draws = open_report(president), president.draws
    elections = pd.DataFrame(draws.states, columns=president.contest.units)
    elections["votes"] = draws.states @ president.contest.college.electors
    initial_text = page.inner_text("main")
    for label, query in [("PA", "PA == 1"), ("PA", "PA == 0"), ("FL", "PA == 0 and FL == 1"), ("PA", "FL == 1")]:
        get_tile(page, label).click()
        matches = elections.query(query)
        weights = draws.weights[matches.index] / draws.weights[matches.index].sum()
        won, lost = matches["votes"] >= 270, matches["votes"] < 269
        count, probability, stderr = read_precise_odds(page)
        assert count == pytest.approx(1 / np.square(weights).sum(), rel=0.01)
        assert probability == pytest.approx(weights @ won, abs=0.001)
        assert stderr == pytest.approx(np.linalg.norm(weights * (won - weights @ won)), abs=0.00051)
        assert parse_percent(page.inner_text("#second-chance")) == pytest.approx(weights @ lost, abs=0.006)
        tipping = np.bincount(draws.tipping_points[matches.index] + 1, weights, 57)[1:]
        assert_table_matches(page, president, weights @ draws.states[matches.index], tipping, tolerance=0.001)
        sort_column = [parse_percent(text) for text in get_column(page, ".tipping")]
        assert sort_column == sorted(sort_column, reverse=True)
    page.click("#reset")
    assert page.inner_text("main") == initial_text


@pytest.mark.parametrize(
    ("name", "fragment", "given"),
    [
        ("president", "PA=Republican&FL=Democrat", ("PA=R", "FL=D")),
        ("president", "MT=Democrat&TX=Republican", ("MT=D", "TX=R")),
        ("senate", "IA=Republican", ("IA=Republican",)),
        ("house", "IA-1=Democrat&OH-2=Republican", ("IA-1=D", "OH-2=R")),
    ],
)
def test_scenario_matches_forecast_with_given_winners(open_report, request, name, fragment, given):
    result = request.getfixturevalue(name)
    options = result.options.model_copy(update={"given": given})
    expected = forecast(result.problem.source_paths[0], options).national.iloc[-1]
    _, probability, stderr = read_precise_odds(open_report(result, fragment))
    assert probability == pytest.approx(expected["probability"], abs=0.0005 + 4 * np.hypot(stderr, expected["stderr"]))


def test_invalid_url_entries_are_reported_and_ignored(open_report, president):
    assert not open_report(president, "FL=Democrat").is_visible("#invalid-url")
    page = open_report(president, "Atlantis=Democrat&OH=Whig&FL=Democrat&%")
    assert page.is_visible("#invalid-url")
    assert "Democrat wins Florida." in page.inner_text("#status")


def test_impossible_scenario_names_its_contradiction(open_report, president, campaign):
    page = open_report(president, "ME=Republican&ME-1=Democrat&ME-2=Democrat")
    assert "impossible. Maine cannot go against all of its districts" in page.inner_text("#status")
    assert page.inner_text("#first-chance") == "–"
    page = open_report(campaign, "West=Upland")
    assert "impossible. The input gives Upland no chance in West" in page.inner_text("#status")


def test_rare_upset_has_odds(open_report, president, house):
    for result, fragment in [(president, "ID=Democrat"), (house, "WY-1=Democrat")]:
        page = open_report(result, fragment)
        assert re.search(r"rare: about 1 in [\d,]+\.$", page.inner_text("#status"))
        assert parse_percent(page.inner_text("#first-chance")) > 0.8


def test_scenario_with_few_simulations_has_order_of_magnitude(open_report, president):
    states, units = president.draws.states, president.contest.units
    is_match = (states[:, units.index("MT")] == 1) & (states[:, units.index("NY")] == 0)
    assert 0 < is_match.sum() < 200
    inverse = 10 ** round(-np.log10(president.draws.weights[is_match].sum()))
    page = open_report(president, "MT=Democrat&NY=Republican")
    assert f"of the order of 1 in {inverse:,}." in page.inner_text("#status")
    assert page.inner_text("#first-chance") == "–"
    assert "NaN" not in page.inner_html("main")
    assert "impossible" not in page.inner_text("body")


def test_only_certain_results_read_100_percent(open_report, president, campaign):
    page = open_report(president, "ME-1=Democrat&ME-2=Democrat&TX=Democrat&FL=Democrat&OH=Democrat&MT=Democrat")
    assert get_win_percents(page) == [">99%", "<1%"]
    assert [get_tile(page, label).locator("span").inner_text() for label in ("ME", "DC")] == ["100%", ">99%"]

    page = open_report(campaign, "East=Harbour")
    assert get_win_percents(page) == ["100%", "0%"]
    assert page.inner_text("h1") == "Harbour certain to win"


def test_tie_is_shown_only_where_possible(open_report, president, senate, campaign, house):
    for result in (campaign, house):
        assert not re.search(r"\btie\b", open_report(result).inner_text("#summary"))
    assert "269–269 tie" in open_report(president).inner_text("#tie")
    page, last = open_report(senate), senate.national.iloc[-1]
    assert "50–50 tie, won by Democrat" in page.inner_text("#tie")
    assert parse_percent(page.inner_text("#second-chance")) == pytest.approx(1 - last["probability"], abs=ROUNDING)


@pytest.mark.parametrize(
    ("probabilities", "verdict"),
    [
        ([0.68, 0.68], "Side A ahead, but it could end in a tie"),
        ([0.5, 0.5], "The race is close, and could end in a tie"),
        ([0.9, 0.1], "A tie is the likeliest result"),
        ([0.99, 0.99], "Side A very likely to win"),
    ],
)
def test_verdict_accounts_for_likely_tie(open_report, write_csv, probabilities, verdict):
    path = write_csv(state=["a", "b"], electoral_votes=1, probability=probabilities)
    page = open_report(forecast(path, Options(national_correlation=0.6, simulations=20_000)))
    assert page.inner_text("h1") == verdict


def test_certain_tie_has_no_tipping_points(open_report, write_csv):
    result = forecast(write_csv(state=["a", "b"], electoral_votes=1, probability=0.5), Options(simulations=5000))
    page = open_report(result, "a=Side+A&b=Side+B")
    assert page.inner_text("h1") == "A tie is certain"
    assert page.inner_text("#tipping") == "A tie has no tipping point."
    assert get_column(page, ".tipping") == ["–", "–"]
    assert page.inner_text("#crossing") == "Neither side reaches a majority."
    assert page.locator(".bar.tied").bounding_box()["height"] > 100


def test_senate_has_title_holdovers_and_party_colours(open_report, senate):
    page = open_report(senate)
    text = page.inner_text("main")
    assert page.title() == "US Senate election of 2026: forecast"
    assert "51 of 100 seats to win, or 50 for Democrat" in text
    assert "Republican holds 33 and Democrat 33" in text
    assert f"at 0.4 it is {senate.correlation_sensitivity[0.4]:.0%}" in page.inner_text("#sensitivity")
    assert not re.search("electoral|president", text, re.IGNORECASE)
    colour = page.locator("#first-chance").evaluate("element => getComputedStyle(element).color")
    red, _, blue = map(int, re.findall(r"\d+", colour))
    assert red > blue


def test_special_election_is_on_its_states_tile(open_report, senate):
    page = open_report(senate)
    vacant = page.locator("#map .vacant").all_inner_texts()
    assert len(vacant) == 17
    assert "TX" not in vacant
    regular, special = (get_tile(page, text).bounding_box() for text in ("AK", "AK*"))
    assert special["x"] == regular["x"]
    assert special["y"] == pytest.approx(regular["y"] + regular["height"], abs=3)
    get_tile(page, "TX*").click()
    assert "Republican wins Texas (special)" in page.inner_text("#status")


def test_held_seats_given_as_rows_are_not_selectable(open_report, write_csv):
    path = write_csv(state=["Held A", "Held B", "North", "South"], seats=[4, 3, 1, 1], probability=[1, 0, 0.5, 0.4])
    page = open_report(forecast(path, Options(simulations=1000)))
    assert page.locator("#map .tile b").all_inner_texts() == ["North", "South"]
    assert "Side A holds 4 and Side B 3" in page.inner_text("#rules")


def test_given_page_states_probability_and_marks_timeline(open_report, markup, campaign):
    page = open_report(markup)
    assert page.inner_text("#given") == "Given that {{ 7 * 7 }} wins Île & Co. This scenario has a chance of 30%."
    assert "conditional: they are given that {{ 7 * 7 }} wins Île & Co" in page.inner_text("#timeline")
    get_tile(page, "Île & Co").click(force=True)
    assert page.inner_text("#status") == ""
    assert "conditional" not in open_report(campaign).inner_text("#timeline")


def test_names_are_never_interpreted_as_markup(open_report, markup):
    page = open_report(markup)
    assert sorted(page.locator("#map .tile b").all_inner_texts()) == sorted(MARKUP_NAMES)
    for name in MARKUP_NAMES[:3]:
        get_tile(page, name).hover()
        assert name in page.inner_text("#tooltip")
        get_tile(page, name).click()
    page.reload()
    page.wait_for_selector("html.ready")
    assert "<b>Bold</b> wins {}, {} and {}.".format(*MARKUP_NAMES[:3]) in page.inner_text("#status")
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0


def test_machine_notice_names_sampler_and_distance(open_report, president, examples):
    assert open_report(president).locator("#machine").count() == 0
    result = forecast(examples / "provinces.csv", Options(sampler="gibbs", last=1))
    page = open_report(result)
    notice = page.inner_text("#machine")
    assert "Gibbs" in notice
    assert "no quantum hardware" in notice
    assert f"{100 * result.distance.national:.1f} points from the direct model" in notice
    assert ("Do not rely" in notice) != result.within_tolerance
    page.locator("#map .tile").nth(5).click()
    assert read_precise_odds(page)[1] > result.national["probability"].iloc[-1]


def test_odds_are_shown_without_javascript(open_report, president):
    text = open_report(president, java_script_enabled=False).inner_text("main")
    assert f"{president.national['probability'].iloc[-1]:.1%}" in text
    assert "Pennsylvania" in text
    assert "What if?" not in text
