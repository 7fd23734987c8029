"""Labels, weights, options and refusals of `svmkit.train`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import svmkit
from svmkit.model.file import to_bytes
from tests.optimality import blobs

IRIS, SPECIES = load_iris(return_X_y=True)
EXACT = {"C": 1, "gamma": "scale", "tol": 1e-7}


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])  # sigmoid has many optima, so KKT is its test
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0, 2: 0.5}])
def test_one_vs_one_scores_are_scikit_learns(kernel, class_weight):
    X, y = load_wine(return_X_y=True)
    options = {"kernel": kernel, "class_weight": class_weight, **EXACT}
    Z = StandardScaler().fit_transform(X)
    peer = SVC(decision_function_shape="ovo", **options).fit(Z, y)
    model = svmkit.train(X, y, **options)
    np.testing.assert_allclose(model.scores(X), peer.decision_function(Z), atol=1e-4)
    assert np.array_equal(model.source_rows, peer.support_)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_one_vs_rest_balances_each_problem(class_weight):
    X, y = load_wine(return_X_y=True)
    Z = StandardScaler().fit_transform(X)
    peer = OneVsRestClassifier(SVC(class_weight=class_weight, **EXACT)).fit(Z, y)
    model = svmkit.train(X, y, multiclass="ovr", class_weight=class_weight, **EXACT)
    np.testing.assert_allclose(model.scores(X), peer.decision_function(Z), atol=1e-4)


def test_the_target_is_scaled_inside_and_epsilon_is_in_its_units():
    X, y = load_diabetes(return_X_y=True)
    Z = StandardScaler().fit_transform(X)
    peer = SVR(epsilon=20 / y.std(), **EXACT).fit(Z, (y - y.mean()) / y.std())
    model = svmkit.train(X, y, task="regress", epsilon=20, **EXACT)
    np.testing.assert_allclose(model.predict(X), peer.predict(Z) * y.std() + y.mean(), atol=1e-2)


def test_the_gamma_rules():
    def gamma(rule):
        return svmkit.train(IRIS, SPECIES, gamma=rule, scale="none").kernel.gamma

    assert gamma("auto") == 0.25
    assert gamma("scale") == pytest.approx(1 / (4 * IRIS.var()))
    assert gamma("variance") == pytest.approx(1 / (2 * IRIS.var(axis=0).mean()))
    distances = ((IRIS[:, None] - IRIS) ** 2).sum(axis=2)
    assert gamma("median") == pytest.approx(1 / np.median(distances[distances > 0]))


@pytest.mark.parametrize(
    "labels",
    [[10, 20, 30], [-1.0, 1.0, 2.5], ["9", "10", "100"], ["NA", "None", "x"], np.array(["a", "b", "c"], object)],
)
def test_labels_come_back_sorted_and_in_their_own_type(labels):
    y = np.asarray(labels)[::-1][SPECIES]
    model = svmkit.train(IRIS, y, task="classify", C=10)
    assert list(model.classes) == list(labels)
    assert model.predict(IRIS).dtype == y.dtype
    assert np.mean(model.predict(IRIS) == y) > 0.95


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (SPECIES * 7, "classify"),
        (SPECIES + 1.0, "classify"),
        (SPECIES > 0, "classify"),
        (IRIS[:, 0], "regress"),
        (None, "novelty"),
    ],
)
def test_the_task_follows_from_y(y, task):
    assert svmkit.train(IRIS, y, C=1).task == task


@pytest.mark.parametrize("task", [{}, {"task": "regress"}, {"task": "novelty", "nu": 0.3}, {"nu": 0.3}])
@pytest.mark.parametrize("scale", ["standard", "minmax", "robust"])
def test_weight_0_deletes_a_row_and_weight_2_repeats_it(task, scale):
    weights = np.random.default_rng(0).integers(3, size=len(IRIS))
    weighted = svmkit.train(IRIS, SPECIES, weights=weights, scale=scale, **task, **EXACT)
    repeated = svmkit.train(IRIS.repeat(weights, axis=0), SPECIES.repeat(weights), scale=scale, **task, **EXACT)
    np.testing.assert_allclose(weighted.scores(IRIS), repeated.scores(IRIS), atol=1e-4)
    assert weights[weighted.source_rows].all()


@pytest.mark.parametrize("options", [{"weights": SPECIES != 1}, {"class_weight": {1: 0}}, {"classes": [0, 2]}])
def test_a_class_at_weight_0_is_gone_everywhere(options):
    model = svmkit.train(IRIS, SPECIES, C=1, **options)
    without = svmkit.train(IRIS[SPECIES != 1], SPECIES[SPECIES != 1], C=1)
    assert model.class_names == ("0", "2")
    assert np.array_equal(model.scores(IRIS), without.scores(IRIS))


def test_classes_orders_and_positive_stands_against_the_rest():
    ordered = svmkit.train(IRIS, SPECIES, C=1, classes=[2, 0, 1])
    assert list(ordered.classes) == [2, 0, 1]
    assert np.mean(ordered.predict(IRIS) == SPECIES) > 0.95
    one = svmkit.train(IRIS, SPECIES, C=10, positive=1)
    assert list(one.classes) == [1, "rest"]
    assert np.mean((one.scores(IRIS)[:, 0] > 0) == (SPECIES == 1)) > 0.95


@pytest.mark.parametrize("options", [{"C": 10}, {"C": 10, "kernel": "linear"}, {"probability": True}])
def test_duplicates_a_constant_column_and_a_class_of_one_row(options):
    X = np.column_stack([np.vstack([IRIS, IRIS[:20], IRIS[50:55], [[9, 9, 9, 9]]]), np.full(176, 0.1)])
    y = np.r_[SPECIES, SPECIES[:20], [2] * 5, 3]
    model = svmkit.train(X, y, **options)
    assert model.record.converged
    assert np.isfinite(model.scores(X)).all()
    assert np.mean(model.predict(X) == y) > 0.9


def test_identical_rows_with_opposite_labels_train():
    model = svmkit.train(np.ones((6, 2)), [0, 1] * 3)
    assert model.record.objective == pytest.approx(-6)


def test_gaps_take_the_training_mean_and_outliers_can_be_dropped():
    X = IRIS.copy()
    X[::7, 2], X[3, 0] = np.nan, 1e4
    model = svmkit.train(X, SPECIES, C=1, drop_outliers=5)
    assert model.record.n_rows == 149
    assert list(model.features.had_gaps) == [False, False, True, False]
    filled = np.where(np.isnan(X), np.nanmean(np.delete(X, 3, axis=0), axis=0), X)
    np.testing.assert_allclose(model.scores(X), model.scores(filled), atol=1e-9)


def test_a_data_frames_columns_are_matched_by_name():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    model = svmkit.train(frame, SPECIES, C=1)
    assert np.array_equal(model.scores(frame[list("dcba")]), model.scores(IRIS))


@pytest.mark.parametrize(("n", "d"), [(150, 40), (2000, 3)])
@pytest.mark.parametrize(("rate", "low", "high"), [(None, 0.02, 0.09), (0.15, 0.1, 0.2)])
def test_novelty_flags_the_wanted_share_of_unseen_normal_rows(n, d, rate, low, high):
    X = np.random.default_rng(0).normal(size=(n + 4000, d))
    model = svmkit.train(X[:n], false_alarm=rate)
    assert low < np.mean(model.predict(X[n:]) == "anomaly") < high
    assert (model.predict(X[n:] + 10) == "anomaly").all()


def test_a_false_alarm_rate_that_is_asked_for_is_met_despite_a_long_tail():
    X = np.random.default_rng(0).standard_t(1.5, size=(6000, 6))
    assert 0.01 < np.mean(svmkit.train(X[:1500], false_alarm=0.02).predict(X[1500:]) == "anomaly") < 0.03
    with pytest.raises(svmkit.SvmkitError, match="lower --gamma"):
        svmkit.train(X[:1500], false_alarm=0.02, gamma=5)


def test_the_breast_cancer_file_is_compact():
    data = load_breast_cancer()
    for options in ({}, {"C": 1}, {"C": 10, "gamma": "auto"}):
        model = svmkit.train(data.data, data.target, feature_names=data.feature_names, **options)
        assert len(to_bytes(model)) - 4 * model.vectors.size < 4000


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (np.zeros((47_000, 1)), np.arange(47_000), {}, "47,000 distinct labels"),
        (IRIS, np.zeros(150, int), {}, "only one class.*novelty"),
        (np.zeros((0, 3)), [], {}, "no rows"),
        (IRIS, SPECIES * 5.0, {}, "classes or amounts"),
        (IRIS, SPECIES[:-1], {}, "one value for each row"),
        (IRIS, [None] + ["a"] * 149, {}, "missing labels"),
        (IRIS, np.r_[np.nan, SPECIES[1:]], {"task": "classify"}, "missing labels"),
        (IRIS, np.r_[np.nan, IRIS[1:, 0]], {}, "target holds NaN"),
        ([[1, np.inf], [2, 3]], [0, 1], {}, "row 1, feature 2"),
        ([["a"], ["b"]], [0, 1], {}, "numbers only"),
        (IRIS, SPECIES, {"C": -1}, "-C must be above 0"),
        (IRIS, SPECIES, {"C": np.nan}, "-C must be above 0"),
        (IRIS, SPECIES, {"gamma": "big"}, "--gamma must be"),
        (IRIS, SPECIES, {"kernel": "cubic"}, "--kernel must be"),
        (IRIS, SPECIES, {"epsilon": 1}, "--epsilon is for --task regress"),
        (IRIS, SPECIES, {"positive": 7}, "no class is called"),
        (IRIS, SPECIES, {"weights": -np.ones(150)}, "not negative"),
        (IRIS, SPECIES, {"pca": 5}, "use 1 to 4"),
        (IRIS[40:100], SPECIES[40:100], {"nu": 0.5, "gamma": 1}, "at most 0.333"),
        (*blobs(10, 2), {"task": "novelty", "false_alarm": 0.05}, "no false-alarm rate below 0.091.*at least 20"),
    ],
)
def test_mistakes_get_one_line(X, y, options, message):
    with pytest.raises(svmkit.SvmkitError, match=message) as refusal:
        svmkit.train(X, y, **options)
    assert "\n" not in str(refusal.value)
