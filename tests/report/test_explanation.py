from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmkit
from svmkit.report.explanation import explain
from tests.report.examples import example


def reference_score(case, kind, row, index):
    if kind == "regress":
        return case.reference.predict(row[None])[0]
    return np.ravel(case.reference.decision_function(row[None]))[index] * (-1 if kind == "sign" else 1)


@pytest.mark.parametrize("kind", ["sign", "vote", "argmax", "regress", "novelty"])
@given(st.sampled_from(["rbf", "linear", "poly", "sigmoid"]), st.integers(0, 49), st.integers(1, 99))
def test_the_parts_add_up_to_scikit_learns_score(kind, kernel, position, top):
    case = example(kind, kernel=kernel)
    row = case.test.X[position]
    found = explain(case.model, row, top=top)
    score = reference_score(case, kind, row, found.score_index)
    parts = [vector.part for vector in found.vectors]
    assert found.intercept + sum(parts) + found.rest == pytest.approx(score, abs=1e-6)
    assert found.score == pytest.approx(score, abs=1e-6)
    assert sorted(parts, key=abs, reverse=True) == parts
    for vector in found.vectors:
        np.testing.assert_allclose(vector.values, case.train.X[vector.training_row - 1], atol=1e-6)
    strongest = found.features[0]
    column = case.model.features.names.index(strongest.name)
    without = np.where(np.arange(4) == column, case.train.X[:, column].mean(), row)
    assert strongest.effect == pytest.approx(score - reference_score(case, kind, without, found.score_index), abs=1e-6)


def test_the_contest_is_with_the_runner_up_unless_one_is_named():
    case = example()
    row = case.test.X[-1]
    found = explain(case.model, row)
    assert (found.prediction, found.favours) == ("c", ("b", "c"))
    assert all(vector.label == case.train.y[vector.training_row - 1] for vector in found.vectors)
    assert explain(case.model, row, against="a").favours == ("a", "c")
    for wrong in "c", "pear":
        with pytest.raises(svmkit.SvmkitError, match="--against"):
            explain(case.model, row, against=wrong)


def test_a_free_vector_is_named_by_the_answer_at_its_place():
    case = example()
    found = explain(replace(case.model, source_rows=None, vector_labels=None), case.test.X[30], top=99)
    assert {vector.training_row for vector in found.vectors} == {None}
    expected = case.reference.predict([vector.values for vector in found.vectors])
    assert [vector.label for vector in found.vectors] == expected.tolist()


def test_non_finite_readings():
    row = np.array([np.nan, 3, 4, 1])
    found = explain(example().model, row)
    assert not found.in_range
    assert (found.features[-1].value, found.features[-1].effect) == (None, pytest.approx(0, abs=1e-9))
    with pytest.raises(svmkit.SvmkitError, match=r"'x1'.*always makes an anomaly"):
        explain(example("novelty").model, row)
