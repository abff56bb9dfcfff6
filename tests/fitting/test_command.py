import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dimod import ExactSolver
from scipy import io, sparse

from replication.fitting import BoltzmannMachine, read_observations
from replication.fitting.report import plot
from replication.fitting.report.files import FILES
from replication.runtime.errors import InputError
from tests.commands import get_advised_commands, run_command


def run_fit(*arguments):
    return run_command("fit", *arguments)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("[!.]*") if path.is_file()}


def read_means(directory):
    return pd.read_csv(directory / "moments.csv").query("i == j").set_index("i")["target"]


def enumerate_saved_model(directory):
    return ExactSolver().sample(BoltzmannMachine.load(directory / "model.npz").to_bqm()).to_pandas_dataframe()


@pytest.fixture(scope="module")
def examples(root):
    return root / "replication" / "examples"


@pytest.fixture(scope="module")
def example_run(examples, tmp_path_factory):
    directory = tmp_path_factory.mktemp("fit")
    return directory, run_fit(examples / "observations.csv", "--out", directory)


@pytest.fixture
def previous_output(example_run, tmp_path):
    return shutil.copytree(example_run[0], tmp_path / "out")


@pytest.fixture
def real_files(tmp_path):
    directory = Path(os.environ.get("REPLICATION_MIRROR", tmp_path)).parent / "real-files"
    if not directory.is_dir():
        pytest.skip("there is no directory of real files")
    return directory


@pytest.fixture
def skip_plot(monkeypatch):
    monkeypatch.setattr(plot, "save_plot", lambda result, diagnostics, path: path.touch())


def test_saved_model_has_the_moments_of_the_file(example_run, examples):
    directory, result = example_run
    assert result.exit_code == 0
    assert "Converged" in result.stdout
    assert set(read_files(directory)) == set(FILES)
    data, table = pd.read_csv(examples / "observations.csv"), pd.read_csv(directory / "moments.csv")
    states = enumerate_saved_model(directory)
    assert table.shape == (21, 4)
    for i, j, target, model in table[["i", "j", "target", "model"]].itertuples(index=False):
        assert target == pytest.approx(np.average(data[i] * data[j], weights=data["count"]))
        assert model == pytest.approx(np.average(states[i] * states[j], weights=np.exp(-states["energy"])))
        assert model == pytest.approx(target, abs=0.0021)


def test_couplings_file_matches_the_saved_model(example_run):
    table = pd.read_csv(example_run[0] / "couplings.csv")
    bqm = BoltzmannMachine.load(example_run[0] / "model.npz").to_bqm()
    assert list(table) == ["i", "j", "weight", "weight_stderr", "coupling", "coupling_stderr"]
    for column, model in (("weight", bqm), ("coupling", bqm.change_vartype("SPIN", inplace=False))):
        expected = [-(model.linear[i] if i == j else model.adj[i][j]) for i, j in table[["i", "j"]].to_numpy()]
        np.testing.assert_allclose(table[column], expected, atol=1e-8)


def test_diagnostics_match_the_file_and_the_saved_model(example_run, examples):
    directory, result = example_run
    data, states = pd.read_csv(examples / "observations.csv"), enumerate_saved_model(directory)
    activity, triples = pd.read_csv(directory / "activity.csv"), pd.read_csv(directory / "triples.csv")
    assert len(triples) == 20
    for column, rows, weights in (("data", data, data["count"]), ("model", states, np.exp(-states["energy"]))):
        expected = np.bincount(rows[list(data)[:-1]].sum(axis=1), weights, 7) / weights.sum()
        np.testing.assert_allclose(activity[column], expected, atol=1e-8)
        products = [np.average(rows[i] * rows[j] * rows[k], weights=weights) for i, j, k in triples[list("ijk")].values]
        np.testing.assert_allclose(triples[column], products, atol=1e-8)
    summary = json.loads((directory / "fit.json").read_text())
    assert f"distance {(activity['data'] - activity['model']).abs().sum() / 2:.1%}" in result.stdout
    assert summary["triple_error"] == pytest.approx((triples["data"] - triples["model"]).abs().max(), abs=1e-6)
    assert f"Held-out log-likelihood: {summary['held_out']['model']:.3f}" in result.stdout
    assert "Counts: 'count'" in result.stdout
    assert "--hidden" not in result.stdout


def test_parity_is_reported_and_corrected_by_hidden_units(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,b,c,count,wave\n0,0,0,99,7\n0,1,1,99,7\n1,0,1,99,7\n1,1,0,99,7\n1,1,1,99,8\n")
    output = run_fit(path, "--where", "wave=7", "--out", tmp_path).stdout
    for expected in ("distance 50.0%", "0.125 in the model and 0.000 in the data", "Try --hidden 4", "Row 6"):
        assert expected in output
    assert "Try --hidden" not in run_fit(path, "--where", "wave=7", "--hidden", 4, "--out", tmp_path).stdout
    assert BoltzmannMachine.load(tmp_path / "model.npz").hidden == 4


def test_user_file_in_output_directory_is_not_replaced(examples, tmp_path):
    (tmp_path / "moments.csv").write_text("user data")
    with pytest.raises(InputError, match="not an unchanged result"):
        run_fit(examples / "observations.csv", "--out", tmp_path)
    assert read_files(tmp_path) == {"moments.csv": b"user data"}


def test_moments_example_converges(examples, tmp_path):
    assert run_fit(examples / "moments.csv", "--moments", "--out", tmp_path).exit_code == 0
    model = pd.read_csv(tmp_path / "moments.csv", index_col=["i", "j"])["model"]
    assert model["north", "west"] == pytest.approx(0.33)


@pytest.mark.usefixtures("skip_plot")
def test_unconverged_fit_exits_with_3_and_keeps_previous_output(previous_output, tmp_path):
    before, path = read_files(previous_output), tmp_path / "m.csv"
    path.write_text("a,b\n0.2,0.5\n0.5,0.6\n")
    result = run_fit(path, "--moments", "--out", previous_output)
    assert result.exit_code == 3
    assert result.stdout.startswith("Feasibility: infeasible")
    assert read_files(previous_output) == before
    assert json.loads((previous_output / "unconverged" / "fit.json").read_text())["converged"] is False


def test_failed_write_keeps_previous_output(previous_output, examples, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    before = read_files(previous_output)
    monkeypatch.setattr(plot, "save_plot", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        run_fit(examples / "moments.csv", "--moments", "--out", previous_output)
    assert read_files(previous_output) == before


def test_input_is_not_replaced(examples, tmp_path):
    with pytest.raises(InputError, match="would replace the input"):
        run_fit(shutil.copy(examples / "moments.csv", tmp_path), "--moments", "--out", tmp_path)


def test_names_stay_text_and_unused_columns_are_reported(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("=1+1,$\\oops$,雨,age\n1,1,1,30\n0,0,1,41\n0,0,1,25\n", encoding="utf-16")
    output = run_fit(path, "--ignore", "AGE", "--encoding", "utf-16", "--out", tmp_path / "out").stdout
    assert "Constant units: '雨'" in output
    assert "left out: 'age'" in output
    for name in ("moments.csv", "couplings.csv"):
        assert set(pd.read_csv(tmp_path / "out" / name)["i"]) == {"'=1+1", "$\\oops$", "雨"}


@pytest.mark.usefixtures("skip_plot")
@pytest.mark.parametrize(
    ("content", "expected_means"),
    [
        ("a,It's $5?\n0,1\n1,0\n0,1\n0,9\n1,0\n", {"a": 0.4}),
        ("a,b,Anzahl\n0,0,1\n0,1,2\n1,0,3\n1,1,9\n", {"a": 0.8}),
        ("a,b,c\n1,1,0\n0,-1,1\n", {"a": 0.5}),
        ("bill,who,vote\nA,x,y\nA,y,n\nA,z,n\nB,x,y\nB,y,y\nB,z,n\nC,x,y\nD,x,n\nD,y,n\nD,z,n\n", {"x": 0.75}),
        ("roll,member,vote,year\n1,a,y,1\n1,a,n,2\n1,b,n,1\n2,a,y,1\n", {"a": 1}),
        ("a,b\n0.5,0.2\n0.2,0.4\n", {"b": 0.4}),
        ("a,b\n3,4\n5,3\n3,4\n3,3\n", {"a=5": 0.25}),
        ("a,0,1,0,0,1,0,0,0\nb,1,1,0,1,1,1,0,1\n", {"a": 0.25, "b": 0.75}),
    ],
)
def test_every_advised_command_runs_and_the_first_is_correct(tmp_path, content, expected_means):
    (tmp_path / "my table.csv").write_text(content)
    for command in reversed(get_advised_commands("fit", tmp_path / "my table.csv", "--out", tmp_path / "out")):
        assert run_command(*command).exit_code == 0
    assert read_means(tmp_path / "out")[list(expected_means)].to_dict() == pytest.approx(expected_means)


@pytest.mark.usefixtures("skip_plot")
@pytest.mark.parametrize("bin_count", [30, 2500])
@pytest.mark.parametrize("suffix", [".txt", ".npy", ".mat"])
def test_raster_is_rejected_with_advice_to_transpose(tmp_path, suffix, bin_count):
    raster, path = np.random.default_rng(0).integers(2, size=(4, bin_count)), tmp_path / f"raster{suffix}"
    if suffix == ".mat":
        io.savemat(path, {"spikes": sparse.csc_array(raster), "bin_width": 0.02, "note": "text"})
    elif suffix == ".npy":
        np.save(path, raster)
    else:
        np.savetxt(path, raster, "%d")
    commands = get_advised_commands("fit", path, "--out", tmp_path / "out")
    assert [command[-1] for command in commands] == ["--transpose", "--no-transpose"][: 2 if bin_count == 30 else 1]
    run_command(*commands[0])
    np.testing.assert_allclose(read_means(tmp_path / "out"), raster.mean(axis=1))


def test_mat_file_with_several_matrices_gives_a_command_for_each(tmp_path):
    io.savemat(tmp_path / "t.mat", {"short": np.eye(3), "long": np.eye(5), "rates": np.full((4, 2), 0.3)})
    commands = get_advised_commands("fit", tmp_path / "t.mat", "--out", tmp_path / "out")
    assert [command[-2:] for command in commands] == [["--variable", "long"], ["--variable", "short"]]


def test_more_than_200_units_need_the_pseudolikelihood(tmp_path):
    np.save(tmp_path / "t.npy", np.random.default_rng(0).random((600, 201)) < 0.3)
    (command,) = get_advised_commands("fit", tmp_path / "t.npy", "--out", tmp_path / "out")
    assert "does not match moments" in run_command(*command).stdout
    summary = json.loads((tmp_path / "out" / "fit.json").read_text())
    assert (summary["method"], summary["mixed"], summary["held_out"]) == ("pseudolikelihood", None, None)


def test_real_spin_samples_give_their_couplings(real_files, tmp_path):
    assert run_fit(real_files / "lanl_samples.csv", "--out", tmp_path).exit_code == 0
    expected = np.loadtxt(real_files / "lanl_adjacency.csv", delimiter=",")[np.triu_indices(9)]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "couplings.csv")["coupling"], expected, atol=0.02)


def test_real_symptoms_give_a_sparse_network(real_files, tmp_path):
    assert run_fit(real_files / "ncs_symptoms.csv", "--l1-penalty", "auto", "--out", tmp_path).exit_code == 0
    weights = pd.read_csv(tmp_path / "couplings.csv").query("i != j")["weight"]
    assert 18 <= np.count_nonzero(weights) < 0.65 * len(weights)


@pytest.mark.parametrize(
    ("name", "options", "expected_shape"),
    [
        ("house-votes-84.data", {}, (434, 16)),
        ("scotus.dat", {}, (895, 9)),
        ("ela_fmri.dat", {"transpose": True}, (2390, 7)),
    ],
)
def test_real_files_have_the_expected_shape(real_files, name, options, expected_shape):
    assert read_observations(real_files / name, **options).observations.cells.shape == expected_shape
