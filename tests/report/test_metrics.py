import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import svmkit
from svmkit import scoring
from svmkit.model.overlap import support_rows
from svmkit.report import wording
from svmkit.report.metrics import evaluate
from svmkit.text import percent
from tests.report.examples import calibrated, example

approx = pytest.approx


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 10**6), st.integers(2, 40), st.booleans())
def test_array_metrics_equal_scikit_learns(seed, n_rows, weighted):
    random = np.random.default_rng(seed)
    truth, predicted = random.integers(0, 6, (2, n_rows))
    truth[:2] = 0, 1
    weights = random.random(n_rows) + 0.1 if weighted else None
    for ours, theirs in [
        (scoring.accuracy, reference.accuracy_score),
        (scoring.balanced_accuracy, reference.balanced_accuracy_score),
        (scoring.rmse, reference.root_mean_squared_error),
        (scoring.mae, reference.mean_absolute_error),
        (scoring.r2, reference.r2_score),
    ]:
        assert ours(truth, predicted, weights) == approx(theirs(truth, predicted, sample_weight=weights))
    f1 = reference.f1_score(truth, predicted, average="macro", sample_weight=weights)
    assert scoring.macro_f1(truth, predicted, weights) == approx(f1)
    auc = reference.roc_auc_score(truth % 2, predicted, sample_weight=weights)
    assert scoring.auc(truth % 2 == 1, predicted, weights) == approx(auc)


@pytest.mark.parametrize("kind", ["sign", "vote", "argmax"])
def test_classification(kind):
    case = example(kind, n_features=2)
    model, X, y = calibrated(case.model), case.test.X, case.test.y
    predicted, result = case.reference.predict(X), evaluate(model, X, y)
    assert result["accuracy"] == approx(reference.accuracy_score(y, predicted))
    assert result["confusion"] == reference.confusion_matrix(y, predicted).tolist()
    found = [[c[key] for c in result["classes"]] for key in ("precision", "recall", "f1", "n_rows")]
    np.testing.assert_allclose(found, reference.precision_recall_fscore_support(y, predicted))
    assert result["log_loss"] == approx(reference.log_loss(y, model.probabilities(X)))
    if kind == "sign":
        assert result["auc"] == approx(reference.roc_auc_score(y, case.reference.decision_function(X)))


def test_regression():
    case = example("regress")
    result, predicted = evaluate(case.model, case.test.X, case.test.y), case.reference.predict(case.test.X)
    assert result["rmse"] == approx(reference.root_mean_squared_error(case.test.y, predicted))
    assert result["mae"] == approx(reference.mean_absolute_error(case.test.y, predicted))
    assert result["r2"] == approx(reference.r2_score(case.test.y, predicted))


def test_novelty_with_labels_of_every_kind():
    case = example("novelty")
    X, y = case.test.X, case.test.y
    flagged = case.reference.predict(X) < 0
    auc = reference.roc_auc_score(y == "b", case.reference.decision_function(X))
    for result in (
        evaluate(replace(case.model, positive="b"), X, y),
        evaluate(case.model, X, np.where(y == "b", "normal", "anomaly")),
        evaluate(case.model, X, np.where(y == "b", "normal", y)),
    ):
        assert result["auc"] == approx(auc)
        assert result["false_alarm_rate"] == approx(flagged[y == "b"].mean())
        assert result["detection_rate"] == approx(flagged[y != "b"].mean())
    assert evaluate(case.model, X)["false_alarm_rate"] == approx(flagged.mean())
    unclear = evaluate(case.model, X, (y == "b").astype(int))
    assert unclear["false_alarm_rate"] is None
    assert "--normal" in wording.cautions(unclear)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_unseen_labels_count_as_wrong_and_are_named():
    case = example()
    y = np.where(np.arange(75) % 5 == 0, "pear", case.test.y)
    result, predicted = evaluate(case.model, case.test.X, y), case.reference.predict(case.test.X)
    assert result["accuracy"] == approx(reference.accuracy_score(y, predicted))
    assert result["balanced_accuracy"] == approx(reference.balanced_accuracy_score(y, predicted))
    assert result["classes"][0]["precision"] == approx(0.8)
    assert wording.cautions(result) == ["Counted as wrong: 15 rows with labels not in training (pear)."]


@pytest.mark.parametrize(
    ("classes", "y", "expected"),
    [
        ((-1, 1, 10), ["+1", "-1.0", "1e1", "1_0"], [1, 0, 2, 3]),
        ((-1, 1, 10), [1.0, 10.0], [1, 2]),
        (("01", "1", "NA"), ["1", "01", "NA", "nan"], [1, 0, 2, 3]),
        ((2**53, 2**53 + 1, 2**60), [2**53 + 1, 2**53], [1, 0]),
        ((False, True), [1, 0], [1, 0]),
    ],
)
def test_one_number_is_one_class(classes, y, expected):
    model = example("sign" if len(classes) == 2 else "vote", classes).model
    assert model.schema.true_classes(np.array(y))[0].tolist() == expected


def test_positive_makes_every_other_label_the_second_class():
    model = replace(example("sign").model, positive="+7")
    truth, unseen = model.schema.true_classes(np.array([7, 3, 7, 9]))
    assert (truth.tolist(), unseen) == ([0, 1, 0, 1], ())


@pytest.mark.parametrize("kind", ["vote", "regress", "novelty"])
@pytest.mark.parametrize("pca", [None, 3])
def test_training_rows_are_never_passed_off_as_a_test(kind, pca):
    case = example(kind)
    model = svmkit.train(
        case.train.X, case.train.y, task=case.model.task, gamma=0.3, pca=pca, C=None if kind == "novelty" else 3
    )

    def heading(data):
        return wording.heading(evaluate(model, data.X, data.y), "x")

    assert "not a test" in heading(case.train)
    assert "not a clean test" in heading(case.train.take(np.array([model.source_rows[0], 1])))
    assert heading(case.test) == f"On {len(case.test.X)} rows of x"
    assert np.flatnonzero(support_rows(model, case.train.X)).tolist() == sorted(model.source_rows)


@pytest.mark.parametrize("kind", ["sign", "vote", "regress", "novelty"])
def test_awkward_rows_still_give_json(kind):
    case = example(kind, kernel="poly")
    X = case.test.X[:3].copy()
    X[0, 0], X[1, 1] = np.inf, np.nan
    result = evaluate(case.model, X, case.test.y[[0, 0, 0]])
    assert json.loads(json.dumps(result, allow_nan=False))["n_out_of_range"] >= 2
    assert "Far outside" in wording.cautions(result)[-1]


def test_a_model_with_one_answer_is_called_out():
    case = example("sign")
    result = evaluate(replace(case.model, intercepts=np.array([99.0])), case.test.X, case.test.y)
    assert result["classes"][1]["precision"] is None
    assert "Every row was given the class a" in wording.cautions(result)[0]


def test_one_mistake_never_rounds_away():
    assert [percent(share) for share in (0, 1e-6, 1 - 1e-6, 1)] == ["0.00%", "0.01%", "99.99%", "100.00%"]


def test_a_wide_matrix_becomes_a_list_of_its_worst_cells():
    matrix = np.eye(40, dtype=int) * 50
    matrix[3, 7], matrix[9, 1] = 2, 5
    result = {"classes": [{"label": f"c{i}"} for i in range(40)], "confusion": matrix.tolist()}
    assert wording.confusion_table(result).rows == [["c9", "c1", "5"], ["c3", "c7", "2"]]


def test_rows_and_labels_must_match():
    case = example()
    for X, y, message in [
        (case.test.X, None, "labels"),
        (case.test.X, ["a"], "shape"),
        (case.test.X[:0], [], "no rows"),
    ]:
        with pytest.raises(svmkit.SvmkitError, match=message):
            evaluate(case.model, X, y)
