import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from svmkit.report import predictions
from tests.report.examples import AWKWARD, assert_refused, calibrated, example, saved
from tests.support import run


def test_labels_scores_and_probabilities(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "_BLOCK_CELLS", 1)  # several blocks
    case = example()
    result = run("predict", *saved(tmp_path, calibrated(case.model), case.test), "--scores", "--probability")
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table)[:5] == ["prediction", "score_a_vs_b", "score_a_vs_c", "score_b_vs_c", "probability_a"]
    assert table.prediction.tolist() == case.reference.predict(case.test.X).tolist()
    np.testing.assert_allclose(table.iloc[:, 1:4], case.reference.decision_function(case.test.X), atol=1e-5)
    assert table.iloc[:, 4:].idxmax(axis=1).tolist() == ("probability_" + table.prediction).tolist()


@pytest.mark.parametrize(
    ("kind", "header"),
    [("regress", "score"), ("novelty", "score"), ("sign", "score"), ("argmax", "score_a,score_b,score_c")],
)
def test_every_rule_to_a_file(kind, header, tmp_path):
    case = example(kind)
    result = run("predict", *saved(tmp_path, case.model, case.test), "--scores", "-o", tmp_path / "out.csv")
    assert (result.status, result.out) == (0, "")
    assert (tmp_path / "out.csv").read_text().startswith(f"prediction,{header}\n")
    found, expected = pd.read_csv(tmp_path / "out.csv").prediction, case.reference.predict(case.test.X)
    if kind == "novelty":
        expected = np.where(expected < 0, "anomaly", "normal")
    assert found.tolist() == (pytest.approx(expected.tolist()) if kind == "regress" else expected.tolist())


def test_labels_keep_their_spelling_and_stay_text(tmp_path):
    case = example()
    for names, expected in [(AWKWARD, {"'=1+1", *AWKWARD[1:]}), (("-4", "+1", "01"), {"-4", "+1", "01"})]:
        result = run("predict", *saved(tmp_path, replace(case.model, class_names=names), case.test))
        assert {row[0] for row in csv.reader(io.StringIO(result.out))} == {"prediction", *expected}


def test_bad_rows_keep_their_place_and_are_counted(tmp_path):
    case = example("novelty")
    X = np.tile(case.train.X.mean(axis=0), (5, 1))
    X[1, 0], X[2, 1], X[4] = np.nan, np.inf, X[4] * 1000
    result = run("predict", *saved(tmp_path, case.model, replace(case.train, X=X)))
    assert result.out.split() == ["prediction", "normal", "anomaly", "anomaly", "normal", "anomaly"]
    assert "3 of 5 rows" in result.err
    assert "The first is row 2." in result.err


def test_columns_are_matched_by_name(tmp_path):
    case = example()
    model, rows = saved(tmp_path, case.model, case.test)
    expected = run("predict", model, rows).out
    pd.read_csv(rows).assign(note="hello")[["x3", "note", "x1", "x4", "x2"]].to_csv(rows, index=False)
    assert run("predict", model, rows).out == expected


def test_a_model_of_windows_works_in_every_command(tmp_path):
    random, files, model = (
        np.random.default_rng(0),
        [tmp_path / "calm.csv", tmp_path / "shake.csv"],
        tmp_path / "m.svmk",
    )
    for path, spread in zip(files, (1, 9), strict=True):
        pd.DataFrame(random.normal(0, spread, (400, 2)), columns=["ax", "ay"]).to_csv(path, index=False)
    assert run("train", *files, "-o", model, "--window", 40, "--features", "std", "-C", 1, "--gamma", 0.5).status == 0
    table = pd.read_csv(io.StringIO(run("predict", model, files[1], "--hop", 20).out))
    assert table.prediction.tolist() == ["shake"] * 19
    assert table.window_start[1].endswith("shake.csv:22")
    assert "shake.csv:42: shake" in run("explain", model, files[1], "--row", 2).out
    assert "accuracy 100.00%" in run("eval", model, *files).out
    assert "40 samples of ax ay" in run("info", model).out
    assert "20 rows drawn" in run("plot", *files, "--window", 40, "-o", tmp_path / "map.svg").out


def test_refusals_write_nothing(tmp_path):
    case = example()
    model, rows = saved(tmp_path, case.model, case.test)
    before = rows.read_bytes()
    assert_refused(run("predict", model, rows, "--probability", "-o", tmp_path / "out.csv"), "--probability")
    assert_refused(run("predict", model, rows, "-o", rows), "also an input")
    assert_refused(run("predict", rows, model), "not an svmkit model")
    assert rows.read_bytes() == before
    assert set(tmp_path.iterdir()) == {model, rows}
