"""Validation of the given outcomes against the margin model."""

from collections.abc import Sequence

from replication.election.draws import MIN_SIMULATION_COUNT, Given
from replication.election.margins import MarginModel
from replication.forecasting.inputs.contest import Contest
from replication.runtime.errors import InputError


def format_given(given: Given, contest: Contest, names: Sequence[str] | None = None) -> str:
    """Format the outcomes, as in "Republican wins Florida and Democrat wins Ohio". `names` overrides the contest's."""
    names = names or contest.names
    return " and ".join(f"{contest.sides[1 - side]} wins {names[unit]}" for unit, side in given.items())


def validate_given(given: Given, model: MarginModel, contest: Contest) -> None:
    """Raise InputError if the outcomes in `given` have probability 0 on the last date."""
    certain_winners = model.find_certain_winners(-1)
    for unit, side in given.items():
        if certain_winners.get(unit, side) != side:
            outcome = format_given({unit: side}, contest)
            raise InputError(f"`given`: it is impossible that {outcome}, since its probability in the input is 0")
    winners = certain_winners | dict(given)
    for state, districts in model.at_large.items():
        if state in winners and all(winners.get(district) == 1 - winners[state] for district in districts):
            outcomes = format_given({unit: given[unit] for unit in (state, *districts) if unit in given}, contest)
            raise InputError(
                f"`given`: it is impossible that {outcomes}, since {contest.names[state]} cannot go against all "
                "its districts"
            )


def validate_match_count(given: Given, contest: Contest, match_count: int, total_count: int, remedy: str) -> None:
    """Raise InputError if too few of `total_count` simulations match `given` to estimate odds."""
    if match_count < MIN_SIMULATION_COUNT:
        raise InputError(
            f"`given`: the scenario in which {format_given(given, contest)} is too rare for odds. It occurred in "
            f"{match_count:,} of {total_count:,} simulations, and the minimum is {MIN_SIMULATION_COUNT}; remove a "
            f"condition or {remedy}"
        )
