from itertools import count

import pandas as pd
import pytest

from replication.election.units import STATES
from replication.forecasting import Options, forecast

UNSAFE_NAMES = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    "=1+1",
    "NA",
    "Île & Co",
]


@pytest.fixture(scope="session")
def examples(root):
    return root / "replication" / "examples"


@pytest.fixture(scope="session")
def write_csv(tmp_path_factory):
    """Write columns, or a frame, to a new CSV file."""
    directory, numbers = tmp_path_factory.mktemp("inputs"), count()

    def write_csv(frame=None, **columns):
        path = directory / f"table{next(numbers)}.csv"
        (pd.DataFrame(columns) if frame is None else frame).to_csv(path, index=False)
        return path

    return write_csv


@pytest.fixture(scope="session")
def write_matrix(write_csv):
    return lambda names, values: write_csv(pd.DataFrame(values, names, names).reset_index(names="unit"))


@pytest.fixture
def us_table():
    return pd.DataFrame({"state": STATES, "probability": 0.6})


@pytest.fixture(scope="session")
def states_forecast(examples):
    return forecast(examples / "states.csv")


@pytest.fixture(scope="session")
def unsafe_names_forecast(write_csv):
    """Names that look like markup or formulas, on two dates, with one outcome given."""
    path = write_csv(
        date=["2030-01-01"] * 5 + ["2030-02-01"] * 5,
        state=UNSAFE_NAMES * 2,
        electoral_votes=[3, 4, 5, 6, 2] * 2,
        probability=[0.3, 0.5, 0.6, 0.7, 0.4] * 2,
    )
    return forecast(path, Options(sides=("<b>Bold</b>", "{{ 7 * 7 }}"), given=("=1+1=B",)))
