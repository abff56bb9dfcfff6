"""The self-contained HTML report. docs/forecast-page.md describes it."""

from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined

from replication.forecasting.core.result import Forecast
from replication.forecasting.core.scenario import format_given
from replication.forecasting.report import text
from replication.forecasting.report.page_data import build_page_data


def render_report(result: Forecast) -> str:
    """Render report.html, with its styles, scripts and simulations inline."""
    environment = Environment(
        loader=PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": text.format_percent, "count": "{:,}".format, "long_date": _format_long_date}
    data = build_page_data(result)
    return environment.get_template("report.html").render(
        result=result,
        contest=result.contest,
        title=text.format_title(result),
        first_is_red=result.contest.democrat == 0,  # By convention the Democrat is blue, whichever side is first.
        given=format_given(result.problem.given, result.contest, data["names"]),
        given_probability=text.format_given_probability(result),
        sensitivity=text.format_sensitivity(result),
        headline=text.format_headline(result),
        method=text.format_method(result),
        verdict=text.format_verdict(result),
        data=data,
    )


def _format_long_date(iso_date: str) -> str:
    day = date.fromisoformat(iso_date)
    return f"{day.day} {day:%B %Y}"
