import json
from dataclasses import replace

import pytest

import svmkit
from tests.report.examples import assert_refused, example, saved
from tests.support import run


def test_rows_count_from_one(tmp_path):
    case = example("regress")
    files = saved(tmp_path, case.model, case.test)
    found = json.loads(run("explain", *files, "--row", 2, "--top", 3, "--json").out)
    assert found["prediction"] == pytest.approx(case.reference.predict(case.test.X[1:2])[0])
    assert (len(found["vectors"]), len(found["features"])) == (3, 3)
    for row in 0, 222:
        assert_refused(run("explain", *files, "--row", row), "from 1 to 221")


def test_the_printed_parts_add_up(tmp_path):
    case = example()
    table = run("explain", *saved(tmp_path, case.model, case.test), "--row", 40).out.split("\n\n")[1]
    *parts, score = (float(line.split()[-1]) for line in table.splitlines()[1:])
    assert table.count("training row") == 5
    assert sum(parts) == pytest.approx(score, abs=1e-4)


def test_free_vectors_show_their_values(tmp_path):
    case = example()
    out = run("explain", *saved(tmp_path, replace(case.model, source_rows=None, vector_labels=None), case.test)).out
    assert "nearest label" in out
    assert "Their values" in out


def test_weights_are_not_shown_as_if_they_were_rows(tmp_path):
    case = example("regress")
    model = svmkit.train(case.train.X, case.train.y, task="regress", kernel="linear", C=1)
    result = run("explain", *saved(tmp_path, replace(model, source_rows=None, vector_labels=None), case.test))
    assert f"an intercept of {model.intercepts[0]:+.6g}" in result.out
    assert "vector" not in result.out
