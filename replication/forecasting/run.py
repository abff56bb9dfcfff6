"""The entry point: read a table, then simulate it."""

from replication.forecasting.core.engine import simulate_forecast
from replication.forecasting.core.result import Forecast
from replication.forecasting.inputs.reading import read_problem
from replication.forecasting.options import Options
from replication.tables import Source


def forecast(path: Source, options: Options | None = None, *, progress: bool = False) -> Forecast:
    """Simulate an election from probabilities, margins, vote shares or polls.

    Parameters
    ----------
    path : path or DataFrame
        A table with a row for each unit, each unit and date, each candidate or each poll.
    options : Options, optional
    progress : bool
        Whether to show a progress bar on a terminal.

    Returns
    -------
    Forecast
        `national` has a row for each date, and `states` one for each date and unit.

    Raises
    ------
    InputError
        If the input is invalid or ambiguous. Its `alternatives` are option overrides for each reading.

    Examples
    --------
    >>> import pandas as pd
    >>> units = pd.DataFrame({"unit": ["North", "South"], "electoral_votes": [3, 2], "probability": [0.7, 0.4]})
    >>> result = forecast(units, Options(given={"North": "A"}, simulations=1000))
    >>> print(result.national["probability"].iloc[-1])
    1.0
    """
    options = options or Options()
    return simulate_forecast(read_problem(path, options), options, progress=progress)
