"""DataFrames, arrays, transposition and column roles."""

import numpy as np
import pandas as pd
import pytest

from replication.runtime.errors import InputError
from replication.tables import Conventions, read_array, read_table
from replication.tables.grid import MAX_COLUMNS
from replication.tables.roles import assign_roles, is_row_counter, is_row_identifier, parse_assignments

FRAME = pd.DataFrame(
    {
        "name": ["a", "NA", None],
        "x": [1.234, 2.0, np.nan],
        "single": np.array([0.1, 1e-20, 3], np.float32),
        "count": pd.array([1, None, 3], "Int64"),
        "flag": [True, False, True],
        "day": pd.to_datetime(["2016-03-04 13:00", "2016-04-03 00:00", None]),
    },
    index=[10, 20, 30],
)


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_dataframe_values_are_preserved(decimal):
    table = read_table(FRAME, conventions=Conventions(decimal=decimal))
    assert table.names == list(FRAME)
    assert table.column("name").text(missing=True) == ["a", "NA", ""]
    for name in ("x", "single", "count", "flag"):
        actual = table.column(name).numbers(missing=True, booleans=True)
        np.testing.assert_allclose(actual, FRAME[name].astype(float), rtol=1e-7)
    np.testing.assert_array_equal(table.column("day").times(missing=True), FRAME["day"])


def test_dataframe_error_reports_index_label():
    with pytest.raises(InputError, match="DataFrame, index 30, column 'x': expected a number"):
        read_table(FRAME).column("x").numbers()


def test_named_or_text_index_becomes_first_column():
    assert read_table(FRAME.set_index("x")).names[0] == "x"
    assert read_table(FRAME.set_axis(list("pqr"))).get_column_at(0).text() == list("pqr")


@pytest.mark.parametrize("source", [pd.DataFrame(), FRAME[:0], pd.DataFrame({"x": [[1], [2]]}), [1, 2], None])
def test_invalid_source_is_rejected(source):
    with pytest.raises(InputError):
        read_table(source)


def test_array_columns_are_numbered():
    array = np.array([[0, 1.5, np.nan], [1, 0, 2]])
    table = read_array(array, "a.npy")
    assert table.names == ["column 1", "column 2", "column 3"]
    np.testing.assert_array_equal(np.transpose([column.numbers(missing=True) for column in table.columns]), array)


def test_transposition_precedes_column_limit(tmp_path):
    bits = np.random.default_rng(0).integers(2, size=(2, MAX_COLUMNS + 1))
    frame = pd.DataFrame(bits, index=["left", "right"])
    frame.to_csv(tmp_path / "raster.csv", header=False)
    for source in (tmp_path / "raster.csv", frame):
        with pytest.raises(InputError, match="the limit is") as caught:
            read_table(source, header_optional=True)
        assert caught.value.alternatives == ({"transpose": True},)
        table = read_table(source, header_optional=True, transpose=True)
        np.testing.assert_array_equal(table.column("right").numbers(), bits[1])


def test_explicit_roles_take_precedence_over_aliases():
    def get_names(explicit, **keywords):
        roles = assign_roles(read_table(FRAME), {"size": ["count", "x"], "value": ["x"]}, explicit, **keywords)
        return {role: column.name for role, column in roles.items()}

    assert get_names({}) == {"size": "count", "value": "x"}
    assert get_names({"value": "count"}) == {"size": "x", "value": "count"}
    assert get_names({"size": ""}) == {"value": "x"}
    assert get_names({}, accepts=lambda role, column: column.name != "count") == {"size": "x"}
    for explicit in ({"colour": "x"}, {"size": "absent"}, {"size": "x", "value": "X"}):
        with pytest.raises(InputError):
            get_names(explicit)


def test_assignments_are_parsed_from_strings_or_mapping():
    assert parse_assignments([" a = b=c", "d="], "columns") == parse_assignments({"a": "b=c", "d": ""}, "columns")
    for items in (["a"], ["=b"], ["a=b", "a=c"]):
        with pytest.raises(InputError, match="`columns="):
            parse_assignments(items, "columns")


@pytest.mark.parametrize(
    ("name", "values", "is_counter", "is_identifier"),
    [
        ("x", [1, 2, 3, 5, np.nan], True, False),
        ("row", [3, 1, 2, 4], True, True),
        ("user_id", [70, 3, 12], False, True),
        ("index", [0.5, 1.5, 2.5], False, False),
        ("number", [7, 3, 12], False, False),
    ],
)
def test_row_numbers_are_detected(name, values, is_counter, is_identifier):
    assert is_row_counter(np.array(values, float)) == is_counter
    assert is_row_identifier(name, np.array(values, float)) == is_identifier
