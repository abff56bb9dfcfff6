"""The sentences that describe a forecast, in the terminal and on the page."""

import numpy as np

from replication.election.curves import LogisticCurve
from replication.election.distance import CONDITIONAL_TOLERANCE, Distance
from replication.forecasting.core.result import UNIT_TOLERANCE, Forecast
from replication.forecasting.core.scenario import format_given
from replication.forecasting.inputs.contest import Contest

_MAX_TIPPING_POINTS = 3
_US_CHAMBERS = {100: "US Senate", 435: "US House"}


def format_percent(probability: float, is_certain: bool = False, digits: int = 0) -> str:
    """Format a probability. It reads 0% or 100% only if `is_certain`.

    >>> [format_percent(probability) for probability in (0, 0.002, 0.125, 0.996)]
    ['<1%', '<1%', '13%', '>99%']
    >>> format_percent(1, is_certain=True), format_percent(1, digits=1)
    ('100%', '>99.9%')
    """
    step = 10**-digits
    percent = int(100 * round(probability, 9) / step + 0.5) * step
    if is_certain:
        return f"{percent:.0f}%"
    if percent < step:
        return f"<{step:g}%"
    return f">{100 - step:g}%" if percent > 100 - step / 2 else f"{percent:.{digits}f}%"


def get_vote_noun(contest: Contest) -> str:
    return "seats" if contest.legislature else "electoral votes"


def format_title(result: Forecast) -> str:
    """Name the office and the year, as in "US Senate election of 2018"."""
    contest, year = result.contest, result.contest.year
    if contest.us:
        name = "US presidential election"
    elif contest.legislature and any(contest.home_states):
        name = f"{_US_CHAMBERS.get(contest.college.total, 'Legislative')} election"
    else:
        name = "Legislative election" if contest.legislature else "Election"
        # With no regular term, the year of the last date need not be the election's.
        year = result.options.year or (contest.election_day.year if contest.election_day else None)
    return f"{name} of {year}" if year else name


def format_headline(result: Forecast) -> str:
    """Summarise the last date in a few lines."""
    contest, college, last = result.contest, result.contest.college, result.national.iloc[-1]
    date = f" on {last['date']}" if last["date"] else ""
    condition = f", given that {format_given(result.problem.given, contest)}" if result.problem.given else ""
    swing = f", with {_format_swing(result)}" if result.options.swing else ""
    # If no simulation or every simulation is won, the sample variance is uninformative.
    stderr = f" (standard error {100 * last['stderr']:.1f} points)" if last["stderr"] >= 0.0005 else ""
    percent = format_percent(last["probability"], result.is_decided, 1)
    lines = [
        f"{contest.sides[0]}: {percent} to win{date}{swing}{condition}{stderr}.",
        f"{get_vote_noun(contest).capitalize()}: median {last['votes_p50']:,}, 80% from {last['votes_p10']:,} to "
        f"{last['votes_p90']:,}; {college.votes_to_win:,} of {college.total:,} win.",
    ]
    if last["tie"] > 0:
        winner = "neither side" if college.tiebreak is None else contest.sides[1 - college.tiebreak]
        is_certain = last["tie"] == 1 and len({**result.certain_winners, **result.problem.given}) == len(contest.units)
        lines.append(f"A tie, which {winner} wins, has a chance of {format_percent(last['tie'], is_certain, 1)}.")
    lines += [format_sensitivity(result), format_given_probability(result)]
    tipping = result.states["tipping_point"].to_numpy()[-len(contest.units) :]
    if ranking := [unit for unit in np.argsort(-tipping, kind="stable")[:_MAX_TIPPING_POINTS] if tipping[unit] > 0]:
        entries = ", ".join(f"{contest.names[unit]} {format_percent(tipping[unit])}" for unit in ranking)
        lines.append(f"Likeliest tipping points: {entries}.")
    return "\n".join(filter(None, lines))


def format_sensitivity(result: Forecast) -> str:
    """State a legislature's odds over the plausible correlations. Empty if they were not computed, or are certain."""
    if not result.correlation_sensitivity or result.is_decided:
        return ""
    (low, at_low), (high, at_high) = result.correlation_sensitivity.items()
    return (
        f"The correlation between seats is uncertain: at {low:g} the chance for {result.contest.sides[0]} is "
        f"{format_percent(at_low)}, and at {high:g} it is {format_percent(at_high)}."
    )


def format_given_probability(result: Forecast) -> str:
    """State the probability of the given outcomes. Empty if there are none."""
    given, probability = result.problem.given, result.given_chance
    if not given:
        return ""
    if probability < 0.01:
        return f"This scenario is rare: its chance is about 1 in {float(f'{1 / probability:.2g}'):,.0f}."
    is_certain = given.items() <= result.certain_winners.items()
    return f"This scenario has a chance of {format_percent(probability, is_certain)}."


def format_method(result: Forecast) -> str:
    """Describe the model and the sampler."""
    sentences = []
    if result.options.targets == "paper":
        sentences.append(f"The targets are the original's equations 6-7, from {result.dependence_description}.")
    else:
        sentences.append(
            f"Margins have Student-t errors with {result.model.degrees_of_freedom:g} degrees of freedom, which are "
            f"correlated through {result.dependence_description}."
        )
    if result.problem.kind != "probabilities" or result.options.swing:
        if isinstance(result.curve, LogisticCurve):
            sentences.append(f"A margin of m points is a chance of 1 / (1 + exp(−{result.curve.slope:g} m)).")
        else:
            first, last = np.ravel(result.curve.scale)[[0, -1]].round(1)
            scale = f"is {last:g} points" if first == last else f"shrinks from {first:g} points to {last:g}"
            sentences.append(f"The errors' scale {scale}.")
    if result.options.swing:
        sentences.append(f"Every margin has {_format_swing(result)}.")
    origin = result.simulations.recording.origin
    if result.distance is None:
        sentences.append(f"The elections are drawn directly from this {origin}.")
    else:
        sentences.append(f"The elections are drawn from a Boltzmann machine by the {origin}.")
        sentences.append("A machine has no margins, so the tipping points are those of the model of margins.")
    return " ".join(sentences)


def format_verdict(result: Forecast) -> str:
    """State whether the units meet their targets, and whether a machine matches the model. A failure comes first."""
    if result.distance is None:
        return _format_target_verdict(result)
    sentences = [_format_machine_verdict(result, result.distance), _format_target_verdict(result)]
    return " ".join(sentences if result.meets_targets else reversed(sentences))


def _format_swing(result: Forecast) -> str:
    points = abs(result.options.swing)
    return f"a swing of {points:g} point{'s' * (points != 1)} to {result.contest.sides[result.options.swing < 0]}"


def _format_target_verdict(result: Forecast) -> str:
    errors = (result.states["fitted"] - result.states["target"]).abs()
    worst, contest = result.states.loc[errors.idxmax()], result.contest
    name = contest.names[contest.units.index(worst["state"])]
    date = f" on {worst['date']}" if len(result.fit) > 1 else ""
    largest_error = f"The furthest is {name}{date}, {100 * errors.max():.2f} points off."
    tolerance = f"{100 * UNIT_TOLERANCE:g} point"
    if result.distance is None and errors.max() < 0.00005:
        return f"The model gives every {contest.noun} its target chance."
    if result.meets_targets:
        return f"Every {contest.noun} is within {tolerance} of its target. {largest_error}"
    if result.distance is None:
        cause = "A state cannot go against all its districts, so it follows them; check their figures against its own."
    elif result.options.targets == "paper":
        cause = "Equations 6-7 usually specify infeasible moments; use `targets=feasible`."
    elif result.options.sampler == "emulator":
        cause = "The emulator samples less exactly than `sampler=gibbs`."
    else:
        cause = "Few simulations, or very strongly correlated units, make training less exact."
    count = result.states["state"][errors > UNIT_TOLERANCE].nunique()
    return (
        f"The fit misses: {count} of {len(contest.units)} {contest.noun}s {'is' if count == 1 else 'are'} more than "
        f"{tolerance} from the target. {largest_error} {cause}"
    )


def _format_machine_verdict(result: Forecast, distance: Distance) -> str:
    contest = result.contest
    any_date = f", and up to {100 * result.fit['national'].max():.1f} on any date" if len(result.fit) > 1 else ""
    distances = (
        f"Its national chance is {100 * distance.national:.1f} points from the model's "
        f"{format_percent(distance.model_chance, result.is_decided, 1)}{any_date}. Its chance of reaching a count of "
        f"{get_vote_noun(contest)} is off by up to {100 * distance.votes:.1f} points. Its odds given one "
        f"{contest.noun}'s winner are significantly more than {100 * CONDITIONAL_TOLERANCE:g} points off in "
        f"{distance.missed} of {distance.what_ifs} cases, and the worst is {100 * distance.worst_what_if:.1f} off."
    )
    if result.matches_model:
        return f"The machine matches the model of margins. {distances}"
    return f"The machine is a poor match for the model of margins. {distances} `sampler=direct` has the model's odds."
