import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replication.regression.dataset import Dataset, Input
from replication.regression.inputs.reading import read_dataset
from replication.regression.split import split_rows
from replication.runtime.errors import InputError

RNG = np.random.default_rng(0)
X, Y, COUNT = RNG.uniform(size=60), RNG.uniform(size=60), np.arange(60)


@pytest.fixture
def read(tmp_path):
    def read_columns(table, **options):
        pd.DataFrame(table).to_csv(tmp_path / "in.csv", index=False)
        return read_dataset(tmp_path / "in.csv", ["y"], **options)

    return read_columns


def get_input_names(data):
    return [column.name for column in data.inputs]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", COUNT + 1),
        ("Kunde", COUNT + 1001),
        ("rank", 60 - COUNT),
        ("n", RNG.permutation(COUNT)),
        ("n", COUNT + COUNT // 7),
        ("X", COUNT + 1),
        ("PatientID", COUNT // 3),
        ("Row No.", COUNT**2),
        ("Unnamed: 0", 3 * COUNT),
        ("", 3 * COUNT),
    ],
)
def test_row_numbers_are_not_inputs(read, name, values):
    data = read({name: values, "a": X, "y": Y})
    assert get_input_names(data) == ["a"] and list(data.unused_columns.values()) == ["row numbers"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", COUNT),
        ("Day", COUNT),
        ("year", COUNT + 1950),
        ("dose", 5 * COUNT),
        ("price index", X),
        ("acid", COUNT % 7),
    ],
)
def test_measurements_that_resemble_row_numbers_are_inputs(read, name, values):
    assert get_input_names(read({name: values, "a": X, "y": Y})) == [name, "a"]


def test_a_lone_quantity_in_even_steps_is_the_input(read):
    assert get_input_names(read({"id": COUNT, "height": COUNT + 140, "y": np.sort(Y)})) == ["height"]


def test_row_numbers_are_detected_after_filtering(read):
    assert get_input_names(read({"n": COUNT, "site": COUNT % 3, "a": X, "y": Y}, where=["site=1"])) == ["a"]


@pytest.mark.parametrize("outlier", [60, -999, 1e9])
def test_outlying_input_is_reported_and_dropped(read, outlier):
    data = read({"x": np.where(COUNT == 9, outlier, X), "y": Y})
    assert len(data) == 59 and data.notes[0].startswith("Row 11 is left out: 'x' is")


@pytest.mark.parametrize("values", [np.exp(np.linspace(0, 20, 60)), (COUNT == 3) * 1000, np.where(COUNT < 9, 1e4, X)])
def test_long_tails_rare_flags_and_clusters_are_kept(read, values):
    assert len(read({"x": values, "y": Y})) == 60


def test_outlying_target_is_reported_and_kept(read):
    data = read({"x": X, "y": np.where(COUNT == 9, -999, Y)})
    assert len(data) == 60 and "Row 11 is kept" in data.notes[0] and "`where=y!=-999.0`" in data.notes[0]


def test_row_of_totals_is_dropped(read):
    data = read({"x": [*X, "Total"], "y": [*Y, Y.sum().round(2)]})
    assert len(data) == 60 and "Row 62" in data.notes[0]


def test_invalid_cell_offers_to_drop_its_rows_or_its_column(read):
    table = {"id": ["15A", *COUNT[1:]], "cylinders": [*X[1:], "two stroke"], "a": X, "y": Y}
    with pytest.raises(InputError, match="row 61, column 'cylinders'") as refusal:
        read(table)
    without_row, without_column = (read(table, **options) for options in refusal.value.alternatives)
    assert (get_input_names(without_row), len(without_row)) == (["cylinders", "a"], 59)
    assert (get_input_names(without_column), len(without_column)) == (["a"], 60)
    assert without_row.unused_columns == {"id": "text"}


def test_mostly_empty_column_is_dropped_and_its_rows_are_kept(read):
    data = read({"a": X, "rare": np.where(COUNT < 20, X, np.nan), "name": [f"n{i}" for i in COUNT], "y": Y})
    assert len(data) == 60 and data.unused_columns == {"name": "text", "rare": "40 cells missing"}


def test_dates_are_an_input_beside_numbers_only_in_a_time_series(read):
    table = {"day": pd.date_range("2016-12-01", periods=60).strftime("%Y%m%d"), "a": X, "y": Y}
    assert read(table).unused_columns == {"day": "dates"}
    assert read(table, is_time_series=True).axis.values[31] == np.datetime64("2017-01-01")


@pytest.mark.parametrize("values", [42736 + COUNT, 201701 + COUNT // 12 * 100 + COUNT % 12])
def test_day_counts_and_compact_months_are_dates_by_their_name(read, values):
    assert read({"Date": values, "y": Y}).axis.values[0] == np.datetime64("2017-01-01")
    assert read({"salary": values, "y": Y}).axis.kind == "numbers"


def test_a_file_without_a_header_has_numbered_columns(tmp_path):
    np.savetxt(tmp_path / "in.csv", np.column_stack([X, Y]), delimiter=",")
    data = read_dataset(tmp_path / "in.csv", ["column 2"])
    assert np.array_equal(data.targets["column 2"], Y) and get_input_names(data) == ["column 1"]


@given(st.integers(0, 1000), st.sampled_from(["random", "time"]))
def test_no_row_or_time_is_on_both_sides_of_the_split(seed, order):
    rng = np.random.default_rng(seed)
    indices = rng.integers(0, 40, 100)
    x, y = rng.integers(0, 30, 40)[indices].astype(float), rng.normal(size=40)[indices]
    axis = Input("x", "numbers", x)
    split = split_rows(Dataset("test", {"y": y}, [axis], axis), order, 0.25, rng)
    assert not set(y[split.is_test]) & set(y[~split.is_test])
    assert sorted(y[split.train_rows]) == sorted(set(y[~split.is_test]))
    assert order == "random" or x[~split.is_test].max() < x[split.is_test].min()


@pytest.mark.parametrize(
    ("formats", "step"),
    [
        ({"year": "%Y", "month": "%m"}, "MS"),
        ({"Month": "%B", "Year": "%Y"}, "MS"),
        ({"day": "%d", "mon": "%b", "yr": "%Y"}, "D"),
        ({"Jahr": "%Y", "Monat": "%m", "Tag": "%d", "Stunde": "%H"}, "5h"),
        ({"year": "%Y", "day": "%j"}, "9D"),
    ],
)
def test_date_in_several_columns_is_one_input(read, formats, step):
    dates = pd.date_range("2015-12-01", periods=60, freq=step)
    data = read({name: dates.strftime(pattern) for name, pattern in formats.items()} | {"y": Y})
    assert [column.kind for column in data.inputs] == ["dates"]
    assert list(data.axis.values) == list(dates)


def test_year_and_quarter_are_a_date(read):
    data = read({"year": 2000 + COUNT // 4, "quarter": [f"Q{index % 4 + 1}" for index in COUNT], "a": X, "y": Y})
    assert list(data.axis.values) == list(pd.date_range("2000-01-01", periods=60, freq="QS"))


@pytest.mark.parametrize(("month", "message"), [(13, "month as an integer from 1 to 12"), (2, "no such day")])
def test_invalid_date_part_is_refused(read, month, message):
    with pytest.raises(InputError, match=f"row 61, .*{message}"):
        read({"year": 1950 + COUNT, "month": [1] * 59 + [month], "day": 30, "y": Y})


def test_unlabelled_rows_are_kept_only_with_valid_inputs(read):
    groups = [*"ab" * 30, "a", "new", "b", ""]
    data = read({"x": [*X, 0.5, 0.5, "", "Source: a survey"], "group": groups, "y": [*Y, *[None] * 4]})
    assert (len(data), data.is_labelled.sum(), data.dropped_row_count) == (61, 60, 3)


@pytest.mark.parametrize("inputs", [(), ["a"]])
@given(seed=st.integers(0, 999), lag_count=st.integers(1, 3))
def test_lags_match_pandas_shift_in_any_row_order(inputs, seed, lag_count):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d"), "a": X, "y": Y})
    table.loc[rng.integers(60), "y"] = table.loc[rng.integers(60), "a"] = np.nan
    shifted = pd.concat([table.y.shift(lag + 1) for lag in range(lag_count)], axis=1).set_axis(table.date)
    data = read_dataset(table.sample(frac=1, random_state=seed), ["y"], inputs, lag_count=lag_count)
    dates = np.datetime_as_string(data.axis.values, "D")
    np.testing.assert_allclose(data.lags.values[:, 0], shifted.loc[dates])
    assert data.is_labelled.sum() == (shifted.notna().all(axis=1).to_numpy() & table.notna().all(axis=1)).sum()


def test_lags_follow_the_file_order_and_not_an_ordinary_input(read):
    np.testing.assert_allclose(read({"x": X, "y": Y}, lag_count=1).lags.values.ravel(), Y[:-1])


def test_npy_array_is_read_without_unpickling(tmp_path):
    np.save(path := tmp_path / "series.npy", Y)
    np.testing.assert_allclose(read_dataset(path, [], lag_count=2).targets["column 1"], Y[2:])
    np.save(path, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="not a readable"):
        read_dataset(path, [])
