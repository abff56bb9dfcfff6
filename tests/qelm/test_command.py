import json

import numpy as np
import pandas as pd
import pytest

from replication.qelm import estimator
from replication.regression.comparison import compare_models, plan_experiment
from replication.regression.inputs.reading import read_dataset
from replication.regression.options import Options
from replication.regression.report import plot
from replication.runtime.errors import InputError
from tests.commands import get_advised_commands, run_command

X = np.linspace(0, 1000, 60)


def sample_noise(shape, deviation=1):
    return np.random.default_rng(0).normal(0, deviation, shape)


@pytest.fixture
def run(tmp_path):
    def invoke(table, *arguments):
        if isinstance(table, dict):
            pd.DataFrame(table).to_csv(tmp_path / "in.csv", index=False)
            table = tmp_path / "in.csv"
        return run_command("qelm", table, "--out", tmp_path / "out", *arguments)

    return invoke


@pytest.fixture
def run_for_metrics(run, tmp_path):
    def invoke(table, *arguments):
        output = run(table, "--target", "y", *arguments).output
        return {**json.loads((tmp_path / "out/metrics.json").read_text()), "output": output}

    return invoke


def make_dataset(y, **inputs):
    return read_dataset(pd.DataFrame({**inputs, "y": y}), ["y"], list(inputs))


def fit_target(data, options, seed):
    return compare_models(plan_experiment(data, options, seed)).results[0]


def get_r2(result):
    return result.qelm.scores["r2"]


def test_example_scores_match_its_predictions(run, root, tmp_path):
    outcome = run(root / "replication/examples/curve.csv", "--target", "Displacement mm")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    test = pd.read_csv(tmp_path / "out/predictions.csv").query("split == 'test'")
    assert len(test) == metrics["test_rows"] == 30
    for scores, column in ((metrics, "prediction"), (metrics["baseline"], "baseline")):
        mse = np.mean((test[column] - test.displacement_mm) ** 2)
        assert (scores["mse"], scores["r2"]) == pytest.approx((mse, 1 - mse / test.displacement_mm.var(ddof=0)))
        assert scores["r2"] > 0.98 and scores["features"] == 33
        assert f"{scores['r2']:.4f}" in outcome.output
    assert (tmp_path / "out/fit.png").read_bytes().startswith(b"\x89PNG")


def test_help_has_an_example():
    assert "replication qelm examples/curve.csv" in run_command("qelm", "--help").output


@pytest.mark.parametrize("seed", range(3))
def test_a_line_does_not_wrap_around(seed):
    result = fit_target(make_dataset(2 * X + 1e6, x=X), Options(), seed)
    np.testing.assert_allclose(result.qelm.predictions, 2 * X + 1e6, rtol=0, atol=2)


def test_several_inputs_on_any_scale_are_learnt():
    a, b, c = np.random.default_rng(0).uniform(size=(3, 400))
    result = fit_target(make_dataset(np.sin(3 * a) + b * c, a=a * 1e6, b=b - 40, c=c / 1e6), Options(), 0)
    assert get_r2(result) > 0.98


@pytest.mark.parametrize("split", ["random", "time"])
def test_held_out_targets_change_no_prediction(split):
    y, options = np.sin(X / 20) + X / 500, Options(shots=10**6, split=split)
    first = fit_target(make_dataset(y, x=X), options, 0)
    second = fit_target(make_dataset(np.where(first.qelm.model.space.split.is_test, X, y), x=X), options, 0)
    assert first.qelm.model.hyperparameters["periods"]
    assert np.array_equal(first.qelm.predictions, second.qelm.predictions)
    assert np.array_equal(first.baseline.predictions, second.baseline.predictions)


def test_a_long_simulation_shows_progress_and_gives_the_same_result(monkeypatch, capsys):
    data, options = make_dataset(np.sin(X / 100), x=X, z=np.cos(X)), Options(ridge=0.01, qubits=5)
    expected = fit_target(data, options, 0).qelm.predictions
    assert not capsys.readouterr().err
    monkeypatch.setattr(estimator, "_AMPLITUDES_PER_JOB", 1000)
    np.testing.assert_allclose(fit_target(data, options, 0).qelm.predictions, expected, atol=1e-8)
    assert "Simulating 60 states" in capsys.readouterr().err


def test_the_circuit_grows_for_fine_detail_unless_it_is_given():
    x = np.linspace(0, 7.5, 240)
    data = make_dataset(np.sin(x**2) + sample_noise(240, 0.05), x=x)
    chosen, given = fit_target(data, Options(), 0), fit_target(data, Options(qubits=5), 0)
    assert get_r2(chosen) > 0.98 > get_r2(given)
    assert [given.qelm.model.hyperparameters[key] for key in ("n_qubits", "uploads", "observables")] == [
        5,
        2,
        "tutorial",
    ]


@pytest.mark.parametrize("split", ["random", "time"])
def test_trend_and_season_are_fitted_together(split):
    x = np.arange(240.0)
    result = fit_target(
        make_dataset(x / 50 + np.sin(2 * np.pi * x / 9.3) + sample_noise(240, 0.1), x=x), Options(split=split), 0
    )
    assert get_r2(result) > 0.95
    assert result.qelm.model.hyperparameters["periods"] == pytest.approx([9.3], rel=0.002)


def test_skewed_input_is_resolved():
    x = np.exp(sample_noise(150, 2))
    assert get_r2(fit_target(make_dataset(np.sin(np.log(x)), x=x), Options(), 0)) > 0.95


def test_row_numbers_do_not_leak_a_sorted_target(run_for_metrics):
    metrics = run_for_metrics({"id": np.arange(200), "x": np.cos(np.arange(200) ** 2), "y": np.sort(sample_noise(200))})
    assert metrics["r2"] < 0.1 and "Columns left out: 'id' (row numbers)" in metrics["output"]


def test_duplicate_rows_stay_on_one_side_of_the_split(run_for_metrics, tmp_path):
    a, b, y = np.tile(sample_noise((3, 25)), 4)
    metrics = run_for_metrics({"id": np.arange(100), "a": a, "b": b, "y": y})
    assert metrics["r2"] < 0.1 and metrics["baseline"]["r2"] < 0.1 and metrics["copies"] == 75
    assert (pd.read_csv(tmp_path / "out/predictions.csv").groupby("a").split.nunique() == 1).all()


def test_equal_survey_answers_are_not_duplicates(run_for_metrics):
    group = np.arange(400) % 4
    metrics = run_for_metrics({"group": np.array(list("abcd"))[group], "y": group + sample_noise(400) > 1.5})
    assert metrics["copies"] == 0 and metrics["test_rows"] == 100 and metrics["r2"] > 0.2


def test_categories_and_missing_rows(run_for_metrics):
    group = np.random.default_rng(0).choice(["None", "low", "LOW", "high"], 60)
    y = np.sin(X / 200) + 5 * (group == "None") - 3 * (group == "high")
    metrics = run_for_metrics({"x": ["?", *X[1:]], "group": [*group[:-1], "NA"], "y": np.where(X[5] == X, np.nan, y)})
    assert metrics["r2"] > 0.999 and (metrics["train_rows"] + metrics["test_rows"], metrics["rows_left_out"]) == (57, 2)
    assert "'group' (3 categories)" in metrics["output"] and "Row 2 is left out: no value for 'x'" in metrics["output"]


def test_where_filters_rows(run_for_metrics):
    site = np.arange(60) % 2
    metrics = run_for_metrics({"site": site, "x": X, "y": np.where(site, X, sample_noise(60))}, "--where", "site=1")
    assert metrics["r2"] > 0.999 and metrics["test_rows"] == 8 and metrics["columns_left_out"] == {"site": "constant"}


def test_each_target_is_fitted_and_none_is_an_input(run_for_metrics, tmp_path):
    metrics = run_for_metrics({"x": X, "y": np.sin(X / 200), "z": X**2}, "--target", "z")
    test = pd.read_csv(tmp_path / "out/predictions.csv").query("split == 'test'")
    assert metrics["inputs"] == ["x"] and metrics["r2"] == metrics["targets"]["y"]["r2"] > 0.999
    assert np.mean((test.prediction_z - test.z) ** 2) == pytest.approx(metrics["targets"]["z"]["mse"], rel=1e-3)
    assert metrics["targets"]["z"]["r2"] > 0.999


@pytest.mark.filterwarnings("error")
def test_names_are_escaped_and_unused_columns_are_reported(run, tmp_path):
    target = r"=$\oops$ 温度"
    table = {"note": "fine", "prediction": X, "@b": np.cos(X), "same": 1, target: X**2}
    assert "Columns left out: 'note', 'same' (constant)" in run(table, "--target", target).output
    header = list(pd.read_csv(tmp_path / "out/predictions.csv"))
    assert header == ["prediction", "'@b", f"'{target}", "split", "prediction_", "baseline"]


@pytest.mark.parametrize(
    ("spelling", "step", "period"),
    [("%d/%m/%Y", "D", 7), ("%Y%m%d", "D", 7), ("%Y-%m-%d %H:%M", "h", 1), ("%Y-%m", "MS", 365.2425)],
)
def test_dates_are_forecast_in_time_order(run_for_metrics, tmp_path, spelling, step, period):
    times = pd.date_range("2016-12-01", periods=120, freq=step)
    days = (times - times[0]) / pd.Timedelta(days=1)
    y = np.sin(2 * np.pi * days / period) + np.arange(120) / 60 + sample_noise(120, 0.05)
    metrics = run_for_metrics({"when": times.strftime(spelling)[::-1], "y": y[::-1]})
    assert metrics["r2"] > 0.9 and (metrics["split"], metrics["periods"]) == ("time", [period])
    written = pd.read_csv(tmp_path / "out/predictions.csv", parse_dates=["when"])
    assert list(written.when[written.split == "test"]) == list(times[:-31:-1])


def test_split_option_overrides_the_default(run_for_metrics):
    days = pd.date_range("2020-01-01", periods=60, freq="W").strftime("%d/%m/%Y")
    metrics = run_for_metrics(
        {"day": days, "other": np.cos(X), "y": np.sin(X / 200)}, "--input", "day", "--split", "random"
    )
    assert metrics["r2"] > 0.999 and metrics["split"] == "random"
    assert run_for_metrics({"y": X}, "--split", "time")["r2"] > 0.999


def test_a_spreadsheet_export_reads_as_the_plain_file(tmp_path):
    rows = "".join(f"{x};{x},5\r\n" for x in range(12))
    (path := tmp_path / "in.csv").write_text(f"Messung\r\n\r\n X ;Y\r\n{rows}", encoding="utf-8-sig", newline="")
    data = read_dataset(path, ["y"], ["x"])
    assert np.array_equal(data.targets["Y"], data.inputs[0].values + 0.5)


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ({"x": X, "z": X}, [], "no column named 'y'"),
        ({"x": X[:9], "y": X[:9]}, [], "10 to 100,000 rows of data, got 9"),
        ({"x": np.arange(100_001) % 7, "y": 1}, [], "got 100,001"),
        ({"x": X, "y": 3}, [], "column 'y': every row has the same value"),
        ({"x": "3 s", "y": X}, [], "no input: 'x' .constant. starts with '3 s'"),
        ({"x": [*X[1:], "oops"], "y": X}, [], "row 61, column 'x': expected a number"),
        ({"x": X, "y": [None] * 55 + [*X[:5]]}, [], "got 5. 55 rows, from row 2, are left out: no value for 'y'"),
        ({"n": np.arange(60), "y": X}, [], "no input: 'n' .row numbers.* --input"),
        ({"x": X.round(-3), "y": X.round(-3)}, [], "10 different rows, got 2"),
        ({"x": X, "y": [1e200, *X[1:]]}, [], "row 2, column 'y': expected a magnitude of at most"),
        ({"x": X, "y": X}, ["--input", "y"], "cannot also be"),
        ({"x": 1, "y": X}, ["--input", "x"], "column 'x': every row has the same value"),
        ({"x": [f"a{x}" for x in X], "y": X}, ["--input", "x"], "column 'x': expected numbers, dates or categories"),
        ({"x": X, "y": X}, ["--qubits", "17"], "--qubits: .* 16"),
        ({"x": X, "y": X}, ["--time", "nan"], "time"),
        ({"x": X, "y": X}, ["--test-fraction", "1"], "test-fraction"),
        ({"x": X, "y": X}, ["--test-fraction", "0.001"], "0 test rows"),
        ({"x": X, "y": X == 0}, ["--test-fraction", "0.03"], "R² is undefined"),
        ({"y": X, **{f"x{i}": X for i in range(11)}}, ["--uploads", "2"], "11 input columns"),
        (dict.fromkeys("aby", np.arange(1025) / 2), ["--qubits", "16"], "at most 1,024"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, tmp_path, table, arguments, message):
    with pytest.raises(InputError, match=message):
        run(table, "--target", "y", *arguments)
    assert not (tmp_path / "out").exists()


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("name", ["predictions.csv", "fit.png", "metrics.json"])
def test_foreign_file_is_never_replaced(run, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        run({"x": X, "y": X}, "--target", "y")
    assert read_files(tmp_path / "out") == {name: b"mine"}


def test_earlier_output_survives_a_failed_run_and_being_the_input(run, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    run({"x": X, "y": X}, "--target", "y")
    before = read_files(tmp_path / "out")
    with pytest.raises(InputError, match="would replace the input"):
        run(tmp_path / "out/predictions.csv", "--target", "y")
    monkeypatch.setattr(plot, "_draw_target", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        run({"x": X, "y": -X}, "--target", "y")
    assert read_files(tmp_path / "out") == before


def read_predictions(tmp_path):
    return pd.read_csv(tmp_path / "out/predictions.csv")


def test_random_split_is_named(run_for_metrics):
    assert "drawn at random" in run_for_metrics({"x": X, "y": X**2})["output"]


def test_random_walks_are_forecast_about_as_well_as_by_the_last_value():
    ratios = []
    for seed in range(6):
        walk = np.random.default_rng(seed).normal(size=120).cumsum()
        result = fit_target(make_dataset(walk, t=np.arange(120)), Options(split="time", qubits=5), 0)
        ratios.append(result.qelm.scores["mse"] / result.persistence_scores["mse"])
    assert np.median(ratios) < 1.2


def test_year_and_month_are_split_in_time(run_for_metrics, tmp_path):
    index = np.arange(72)
    metrics = run_for_metrics({"year": 2005 + index // 12, "month": index % 12 + 1, "y": sample_noise(72).cumsum()})
    assert metrics["split"] == "time"
    assert read_predictions(tmp_path).query("split == 'test'")[["year", "month"]].iloc[0].tolist() == [2009, 7]


@pytest.mark.parametrize("arguments", [[], ["--lags", 2]])
def test_future_rows_continue_a_trend(run_for_metrics, tmp_path, arguments):
    dates, y = pd.date_range("2005-01-01", periods=70, freq="MS"), 5 + 2.0 * np.arange(70)
    metrics = run_for_metrics({"date": dates, "y": np.where(np.arange(70) < 60, y, np.nan)}, *arguments)
    assert metrics["unlabelled_rows"] == 10
    np.testing.assert_allclose(read_predictions(tmp_path).query("split == 'unlabelled'").prediction, y[60:], atol=0.2)


def test_unlabelled_rows_beyond_the_input_range_are_reported(run_for_metrics):
    metrics = run_for_metrics({"x": [*X, 500.5, 2000], "y": [*X, None, None]})
    assert "Of those, 1 have an input beyond the known range" in metrics["output"]


def test_lags_predict_a_chaotic_map_one_step_ahead_and_recursively(run_for_metrics, tmp_path):
    y = [0.3]
    for _ in range(202):
        y.append(3.9 * y[-1] * (1 - y[-1]))
    metrics = run_for_metrics({"t": np.arange(203) / 10, "y": [*y[:200], None, None, None]}, "--lags", 1)
    assert (metrics["split"], metrics["lags"]) == ("time", 1)
    assert metrics["r2"] > 0.99 > metrics["last_known_value"]["r2"]
    np.testing.assert_allclose(read_predictions(tmp_path).prediction[-3:], y[200:], atol=1e-3)


def test_lags_do_not_leak_the_current_target(run_for_metrics):
    assert run_for_metrics({"y": sample_noise(120)}, "--lags", 3, "--qubits", 5)["r2"] < 0.1


DAYS = pd.date_range("2020-01-01", periods=30).strftime("%Y-%m-%d").repeat(2)


@pytest.mark.parametrize(
    ("table", "arguments", "command_count"),
    [
        ({"x": X, "y": X}, [], 2),
        ({"y": np.sin(X)}, ["--target", "y"], 2),
        ({"it's $x": [*X[2:], "n. d.", "<1"], "z": np.cos(X), "y": X}, ["--target", "y"], 3),
        ({"x": X, "y": ["oops", *X[1:]]}, ["--target", "y"], 1),
        ({"x": X, "y": X}, ["--target", "y", "--test-fraction", 0.001], 1),
        ({"x": X, "z": np.cos(X), "y": X}, ["--target", "y", "--qubits", 1, "--uploads", 1], 1),
        ({"date": DAYS, "site": [*"ab" * 30], "y": np.sin(X)}, ["--target", "y", "--lags", 1], 2),
    ],
)
def test_printed_commands_succeed(tmp_path, table, arguments, command_count):
    pd.DataFrame(table).to_csv(tmp_path / "in.csv", index=False)
    commands = get_advised_commands("qelm", tmp_path / "in.csv", "--out", tmp_path / "out", *arguments)
    assert not (tmp_path / "out").exists()
    assert len(commands) == command_count
    assert "R²" in run_command(*commands[0]).output


def test_encoding_option_decodes_the_file(run, tmp_path):
    pd.DataFrame({"Москва": X, "y": X}).to_csv(path := tmp_path / "cp1251.csv", index=False, encoding="cp1251")
    assert "Inputs: 'Москва'" in run(path, "--target", "y", "--encoding", "cp1251").output
