"""`svmkit train` and `svmkit tune`, as a user runs them."""

import csv
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import svmkit
from svmkit.files import MODEL_MAGIC
from tests.optimality import blobs
from tests.support import ROOT, run

IRIS = ROOT / "models" / "iris.csv"


def write_table(path, X, y, label="label"):
    with path.open("w", newline="") as stream:
        rows = [[*row, value] for row, value in zip(X, y, strict=True)]
        csv.writer(stream).writerows([[*(f"f{k}" for k in range(X.shape[1])), label], *rows])
    return path


def trained(tmp_path, *arguments):
    result = run("train", *arguments, "-o", tmp_path / "m.svmk", "--json")
    assert result.status == 0, result.err
    return json.loads(result.out), svmkit.load(tmp_path / "m.svmk")


def test_a_holdout_is_left_out_of_everything(tmp_path):
    summary, model = trained(tmp_path, IRIS, "--holdout", 0.3)
    assert summary["n_rows"] + summary["test"]["n_rows"] == 150
    assert summary["converged"]
    assert summary["test"]["accuracy"] > 0.9
    assert summary["test"]["n_known_training_rows"] == 0
    X = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=range(4))
    np.testing.assert_allclose(model.transform.apply(X[model.source_rows]), model.vectors, atol=1e-6)
    assert not np.allclose(model.transform.offset, X.mean(axis=0))


def test_a_test_file_gives_what_eval_gives(tmp_path):
    X, y = blobs(300, 3)
    y = np.where(y, "+1", "-1")
    train, test = write_table(tmp_path / "a.csv", X[:200], y[:200]), write_table(tmp_path / "b.csv", X[200:], y[200:])
    summary, model = trained(tmp_path, train, "--test", test, "-C", 2, "--gamma", "variance")
    assert model.class_names == ("-1", "+1")
    assert summary["test"] == json.loads(run("eval", tmp_path / "m.svmk", test, "--json").out)


def test_options_that_name_classes(tmp_path):
    summary, model = trained(tmp_path, IRIS, "-C", 1, "--classes", "virginica,setosa", "--holdout", 0.2)
    assert (model.class_names, summary["test"]["n_rows"], summary["test"]["accuracy"]) == (
        ("virginica", "setosa"),
        20,
        1,
    )
    _, model = trained(tmp_path, IRIS, "-C", 1, "--positive", "versicolor", "--class-weight", "versicolor=2,rest=0.5")
    assert (model.class_names, model.record.class_weights) == (("versicolor", "rest"), (2, 0.5))


def test_normal_trains_on_one_class_and_judges_on_the_others(tmp_path):
    summary, _ = trained(tmp_path, IRIS, "--normal", "setosa")
    assert (summary["n_rows"], summary["test"]["n_rows"], summary["test"]["detection_rate"]) == (50, 100, 1)
    summary, _ = trained(tmp_path, IRIS, "--normal", "setosa", "--holdout", 0.3)
    assert (summary["n_rows"], summary["test"]["n_rows"], summary["test"]["auc"]) == (35, 115, 1)


def test_the_weight_column_is_not_a_feature(tmp_path):
    X, y = blobs(100, 3)
    X[:, 2] = np.arange(100) % 3
    _, model = trained(tmp_path, write_table(tmp_path / "a.csv", X, y), "--weight", "f2", "-C", 1)
    assert np.array_equal(model.scores(X[:, :2]), svmkit.train(X[:, :2], y, weights=X[:, 2], C=1).scores(X[:, :2]))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-C", 100, "--max-iter", 3], ["did not converge", "gap of", "--max-iter"]),
        (["-C", 1e-4], ["every training row the class", "raise -C"]),
        (["--gamma", 1000], ["nearly every row", "lower --gamma"]),
    ],
)
def test_a_poor_model_is_called_out(tmp_path, options, words):
    X, _ = blobs(120, 3)
    result = run("train", write_table(tmp_path / "a.csv", X, X[:, 0] > 0.7), "-o", tmp_path / "m.svmk", *options)
    assert result.status == 0
    assert all(word in result.err for word in words)


@pytest.mark.parametrize(
    "options",
    [
        ["--holdout", 30],
        ["--holdout", 0.3, "--test", IRIS],
        ["--test", "absent.csv"],
        ["--gamma", "1,5"],
        ["--class-weight", "setosa"],
        ["--positive", "rose"],
        ["--flash", "big"],
        ["--whiten"],
        ["--kernel", "cubic"],
        ["-C", "ten"],
        ["--no-such-option"],
    ],
    ids=str,
)
def test_a_mistake_is_one_line_and_keeps_the_earlier_model(tmp_path, options):
    (output := tmp_path / "m.svmk").write_bytes(b"earlier")
    result = run("train", IRIS, "-o", output, *options)
    assert result.status != 0
    assert result.err.splitlines()[-1].startswith("error: ")
    assert "Usage" not in result.err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_the_model_never_replaces_its_data(tmp_path):
    (data := tmp_path / "a.csv").write_bytes(IRIS.read_bytes())
    for source in (data, tmp_path, tmp_path / "*.csv"):
        assert "also an input" in run("train", source, "-o", data).err
    assert data.read_bytes() == IRIS.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_training_and_keeps_the_earlier_model(tmp_path, stop):
    data = write_table(tmp_path / "a.csv", *blobs(20_000, 8, apart=0))
    (output := tmp_path / "m.svmk").write_bytes(MODEL_MAGIC)
    command = [sys.executable, "-m", "svmkit", "train", data, "-o", output, "-C", "1e7", "--max-iter", str(10**12)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("training"))
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert output.read_bytes() == MODEL_MAGIC


def test_help_info_and_export_do_not_import_numba(tmp_path):
    trained(tmp_path, IRIS, "-C", 1)
    for arguments in (
        ["--help"],
        ["--version"],
        ["info", "m.svmk"],
        ["export", "m.svmk", "--precision", "int8", "-o", "m.h"],
    ):
        command = [sys.executable, "-X", "importtime", "-m", "svmkit", *arguments]
        imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        assert "typer" in imports
        assert "numba" not in imports


def test_tune_writes_every_setting_and_names_the_best(tmp_path):
    grid = ["--kernel", "rbf,linear", "-C", "0.01,1", "-C", "10", "--gamma", "0.1,scale"]
    result = run("tune", IRIS, *grid, "--repeats", 2, "-o", tmp_path / "r.csv", "--plot", tmp_path / "r.png")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    scores = [float(row["accuracy"]) for row in rows]
    assert len(rows) == 9
    assert scores[0] == pytest.approx(max(scores)) and scores[0] > 0.94
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")
    summary, _ = trained(tmp_path, IRIS, *result.out.splitlines()[-1].partition("train: ")[2].split())
    assert (summary["kernel"], summary["C"]) == (rows[0]["kernel"], float(rows[0]["C"]))


def test_the_report_page_is_written(tmp_path):
    trained(tmp_path, IRIS, "--holdout", 0.3, "--probability", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("versicolor", "int8", "Cross-validation"))


def test_closed_standard_input_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    result = run("train", "-", "-o", tmp_path / "m.svmk")
    assert (result.status, result.err) == (1, "error: standard input is closed: pipe the rows in, or name a file\n")
