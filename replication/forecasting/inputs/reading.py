"""The stages from a table to a `ForecastProblem`: tidy it, identify the contest, and arrange it by date and unit."""

from dataclasses import replace

import pandas as pd

from replication.forecasting.inputs.contest import Contest
from replication.forecasting.inputs.correlation import read_correlation
from replication.forecasting.inputs.history import read_winners
from replication.forecasting.inputs.identification import identify_contest
from replication.forecasting.inputs.names import parse_side
from replication.forecasting.inputs.polls import average_races
from replication.forecasting.inputs.problem import ForecastProblem, InputKind
from replication.forecasting.inputs.series import build_series
from replication.forecasting.inputs.tidy import read_races
from replication.forecasting.options import Options
from replication.runtime.errors import InputError
from replication.tables import Source, format_source, get_source_paths
from replication.tables.conventions import CHOICES
from replication.tables.roles import parse_assignments
from replication.tables.text import format_suggestion

_KINDS: dict[str, InputKind] = {"probability": "probabilities", "margin": "margins", "share": "shares"}


def read_problem(source: Source, options: Options) -> ForecastProblem:
    """Read and validate every input. An InputError has `alternatives` if options can resolve it."""
    races, column_summary = read_races(source, options)
    contest = identify_contest(races, options)
    if (is_undated := races.frame["date"].isna()).any() and (races.is_polls or not is_undated.all()):
        without = races.exclude_cells("date", races.frame["date_text"][is_undated])
        raise races.make_error("expected a date such as 2016-11-08", without, row=is_undated.idxmax(), role="date")
    table = (average_races if races.is_polls else build_series)(races, contest, options)
    if races.first_side == "rep":
        table = (1 - table).round(12) if races.measure == "probability" else 0 - table
    if options.tiebreak is not None:
        tiebreak = _parse_winner(options.tiebreak, contest, f"`tiebreak={options.tiebreak}`")
        contest = replace(contest, college=replace(contest.college, tiebreak=tiebreak))
    history, matrix, arguments = options.history, options.correlation, (contest, options.conventions, races.notes)
    try:
        winners = None if history is None else read_winners(history, *arguments)
        correlation = None if matrix is None else read_correlation(matrix, *arguments)
    except InputError as error:  # Of the options, only the conventions apply to these tables.
        raise InputError(error.message, [item for item in error.alternatives if set(item) <= set(CHOICES)]) from None
    return ForecastProblem(
        contest=contest,
        dates=["" if pd.isna(day) else day.date().isoformat() for day in table.index],
        values=table.to_numpy(),
        kind="polls" if races.is_polls else _KINDS[races.measure],
        given=_parse_given(options, contest),
        past_winners=winners,
        correlation=correlation,
        dependence_source=format_source(history) + format_source(matrix),
        source_name=format_source(source),
        source_paths=get_source_paths(source, history, matrix),
        column_summary=column_summary,
        notes=tuple(races.notes),
    )


def _parse_given(options: Options, contest: Contest) -> dict[int, int]:
    given: dict[int, int] = {}
    for name, winner in parse_assignments(options.given, "given", split_last=True).items():
        option = f"`given={name}={winner}`"
        if (index := contest.find_unit(name)) is None:
            raise InputError(f"{option}: the table has no {name!r}{format_suggestion(name, contest.names)}")
        side = _parse_winner(winner, contest, option)
        if given.setdefault(index, side) != side:
            raise InputError(f"{option}: {contest.names[index]} is given to both sides")
    return given


def _parse_winner(text: str, contest: Contest, option: str) -> int:
    if (side := parse_side(text, contest.sides)) is None:
        letters = "D or R" if contest.us else "A or B"
        raise InputError(f"{option}: the winner is {letters}, or {' or '.join(contest.sides)}")
    return side
