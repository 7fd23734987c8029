import json
from dataclasses import replace

import pytest

from tests.report.examples import AWKWARD, assert_refused, example, saved
from tests.support import run


@pytest.mark.parametrize(("kind", "key"), [("vote", "accuracy"), ("regress", "r2")])
def test_json_has_scikit_learns_score(kind, key, tmp_path):
    case = example(kind)
    result = run("eval", *saved(tmp_path, case.model, case.test), "--json")
    assert json.loads(result.out)[key] == pytest.approx(case.reference.score(case.test.X, case.test.y))
    assert "test" not in result.err.splitlines()[-1]


def test_text_names_its_rows_and_keeps_labels_as_text(tmp_path):
    case = example(labels=AWKWARD)
    out = run("eval", *saved(tmp_path, case.model, case.test)).out
    assert out.startswith(f"On 75 rows of rows.csv:\n  accuracy {case.reference.score(case.test.X, case.test.y):.2%}")
    assert all(label in out for label in AWKWARD)


def test_training_rows_are_called_out_with_json_too(tmp_path):
    case = example()
    files = saved(tmp_path, case.model, case.train)
    assert "not a test" in run("eval", *files).out
    assert "not a test" in run("eval", *files, "--json").err


def test_novelty(tmp_path):
    case = example("novelty")
    flagged = case.reference.predict(case.test.X) < 0
    files = saved(tmp_path, case.model, case.test)
    assert "--normal" in run("eval", *files).out
    figures = json.loads(run("eval", *files, "--normal", "b", "--json").out)
    assert figures["false_alarm_rate"] == pytest.approx(flagged[case.test.y == "b"].mean())
    assert_refused(run("eval", *files, "--normal", "pear"), "no class is called")
    files = saved(tmp_path, case.model, replace(case.test, y=None))
    assert f"flagged as anomalies {flagged.mean():.2%}" in run("eval", *files).out


def test_refusals(tmp_path):
    case = example()
    files = saved(tmp_path, case.model, replace(case.test, y=None))
    assert_refused(run("eval", *files), "--label")
    assert_refused(run("eval", *files, "--normal", "a"), "novelty")
