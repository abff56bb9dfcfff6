import re

import pandas as pd
import pytest

from replication.boltzmann.recording import Recording
from replication.forecasting import save
from replication.forecasting.options import MAX_DATES, MAX_UNITS
from replication.forecasting.report import output
from replication.runtime.errors import InputError
from tests.commands import run_command


def run_forecast(*arguments):
    return run_command("forecast", *arguments)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if not path.name.startswith(".")}


@pytest.mark.parametrize(
    "arguments", [[], ["--sampler", "gibbs", "--given", "fennick=upland", "--given", "Eastmere=Harbour"]]
)
def test_tables_match_saved_simulations(examples, tmp_path, arguments):
    history = ("--history", examples / "provinces_history.csv", "--sides", "Harbour", "Upland")
    stdout = run_forecast(
        examples / "provinces.csv", "--out", tmp_path, *history, "--simulations", 20_000, *arguments
    ).stdout
    national, states = (pd.read_csv(tmp_path / name) for name in ("forecast.csv", "states.csv"))
    assert list(states) == ["date", "state", "target", "probability", "tipping_point"]
    recording = Recording.load(tmp_path / "simulations.npz")
    votes = pd.read_csv(examples / "provinces.csv").groupby("province")["electoral_votes"].first()
    assert national["date"].tolist() == ["2030-03-01", "2030-04-01", "2030-05-01"]
    for day, row in national.iterrows():
        draws = pd.DataFrame(recording.bits(day).reshape(20_000, 10), columns=recording.plan.units)
        if arguments:
            draws = draws.query("Fennick == 0 and Eastmere == 1")
        assert row["simulations"] == len(draws)
        assert row["probability"] == pytest.approx((draws @ votes > votes.sum() / 2).mean(), abs=1e-6)
        date_states = states[states["date"] == row["date"]]
        assert date_states["probability"].tolist() == pytest.approx(
            draws.mean()[date_states["state"]].tolist(), abs=1e-6
        )
    assert float(re.search(r"Harbour: ([\d.]+)%", stdout)[1]) == pytest.approx(100 * row["probability"], abs=0.051)
    assert "no quantum hardware" in stdout


@pytest.mark.parametrize("sampler", ["direct", "gibbs"])
def test_output_depends_on_seed_and_not_on_worker_count(write_csv, tmp_path, monkeypatch, sampler):
    days = ["2030-01-01"] * 2 + ["2030-01-02"] * 2
    path = write_csv(date=days, state=["a", "b"] * 2, electoral_votes=[2, 1] * 2, margin=[3, -4, 2, -5])
    for name, seed, workers in (("first", 1, "1"), ("repeat", 1, "2"), ("other", 2, "1")):
        monkeypatch.setenv("REPLICATION_WORKERS", workers)
        run_forecast(path, "--out", tmp_path / name, "--seed", seed, "--sampler", sampler, "--simulations", 5000)
    first, repeat, other = (read_files(tmp_path / name) for name in ("first", "repeat", "other"))
    assert first == repeat
    assert first["forecast.csv"] != other["forecast.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--given", "FL"], "--given FL: expected KEY=VALUE"),
        (["--given", "Florda=R"], "did you mean Florida?"),
        (["--given", "FL=X"], "the winner is D or R"),
        (["--given", "FL=R", "--given", "Florida=D"], "Florida is given to both sides"),
        (["--given", "DC=R"], "its probability in the input is 0"),
        (["--history", "a.csv", "--correlation", "b.csv"], "not both"),
        (["--history", "absent.csv"], "absent.csv"),
        (["--slope", "0"], "--slope: "),
        (["--swing", "nan"], "swing"),
        (["--simulations", "10"], "simulations"),
        (["--national-correlation", "1"], "--national-correlation: "),
        (
            ["--national-correlation", "0.4", "--correlation", "b.csv"],
            "--national-correlation has no effect with --correlation",
        ),
        (["--targets", "paper", "--sampler", "direct"], "trains a machine"),
        (["--tiebreak", "X"], "--tiebreak X: the winner is D or R"),
        (["--sides", "Same", "same"], "two different names"),
    ],
)
def test_invalid_options_write_nothing(write_csv, us_table, tmp_path, arguments, message):
    us_table.loc[us_table["state"] == "DC", "probability"] = 1
    with pytest.raises(InputError, match=re.escape(message)):
        run_forecast(write_csv(us_table), "--out", tmp_path / "out", *arguments)
    assert not (tmp_path / "out").exists()


def test_output_does_not_replace_input(us_table, tmp_path):
    us_table.to_csv(tmp_path / "states.csv", index=False)
    before = read_files(tmp_path)
    with pytest.raises(InputError, match="would replace the input"):
        run_forecast(tmp_path / "states.csv", "--out", tmp_path)
    assert read_files(tmp_path) == before


def test_failed_save_preserves_existing_results(states_forecast, unsafe_names_forecast, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError("No space left on device")

    save(unsafe_names_forecast, tmp_path)
    before = read_files(tmp_path)
    assert sorted(before) == sorted(output.OUTPUT_FILES)
    monkeypatch.setattr(output, "render_report", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        save(states_forecast, tmp_path)
    assert read_files(tmp_path) == before


def test_names_are_escaped_in_outputs(unsafe_names_forecast, tmp_path):
    save(unsafe_names_forecast, tmp_path)
    assert "'=1+1" in pd.read_csv(tmp_path / "states.csv")["state"].tolist()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script>window.ran" not in page
    assert "<img" not in page
    assert "<b>Bold" not in page


def test_help_shows_example_and_limits():
    text = " ".join(run_forecast("--help").stdout.split())
    assert "replication forecast examples/states.csv" in text
    assert f"{MAX_UNITS:,} units and {MAX_DATES:,} dates" in text
