import json

import numpy as np
import pytest
from sklearn.datasets import make_moons

import svmkit
from svmkit.fitting.shrinking import descent
from tests.support import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(descent, "_FEWEST_STEPS", 150)
    monkeypatch.setattr(descent, "_MOST_STEPS", 150)
    X, y = make_moons(900, noise=0.3, random_state=0)
    for name, rows in ("train.csv", slice(600)), ("test.csv", slice(600, None)):
        np.savetxt(name, np.column_stack([X, y])[rows], "%.6g", ",", header="a,b,label", comments="")
    assert run("train", "train.csv", "-o", "full.svmk", "-C", 1, "--gamma", 1).status == 0


def shrink(*arguments):
    return run("shrink", "full.svmk", "train.csv", *arguments)


def test_the_report_says_that_the_full_model_saw_the_rows():
    result = shrink("-o", "small.svmk", "--vectors", 8)
    assert "60 rows that the shrinking did not fit to" in result.out
    assert "a copy trained without them" in result.out
    small = svmkit.load("small.svmk")
    assert (small.n_vectors, small.precision, small.cpu) == (8, "int8", "cortex-m0plus")


def test_test_rows_give_the_figures_that_eval_gives():
    report = json.loads(shrink("-o", "small.svmk", "--flash", "1.5k", "--test", "test.csv", "--json").out)
    assert (report["rows"], report["n_rows"], report["trained_on_rows"]) == ("test", 300, False)
    for stage, name in ("before", "full.svmk"), ("after", "small.svmk"):
        accuracy = json.loads(run("eval", name, "test.csv", "--json").out)["accuracy"]
        assert report[stage]["score"] == pytest.approx(accuracy, abs=0.004)


def test_a_plot_needs_no_budget(tmp_path):
    result = shrink("--plot", "curve.svg")
    assert "linear" in result.out
    assert "What flash buys on cortex-m0plus" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--flash", "4k"], "with -o"),
        (["-o", "small.svmk"], "any of --flash"),
        (["-o", "full.svmk", "--flash", "2k"], "also an input"),
        (["-o", "small.svmk", "--flash", "2k", "--plot", "curve.txt"], ".png"),
        (["-o", "small.svmk", "--flash", "200"], "smallest budget"),
    ],
)
def test_a_mistake_writes_nothing(arguments, message, tmp_path):
    result = shrink(*arguments)
    assert result.status == 1
    assert message in result.err.splitlines()[-1]
    assert not (tmp_path / "small.svmk").exists()
