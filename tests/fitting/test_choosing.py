"""Splits, the default search, grids and probabilities."""

import numpy as np
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris, load_wine, make_circles, make_friedman1
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmkit
from svmkit.fitting.full_model import fit_full_model
from svmkit.fitting.inputs import as_dataset
from svmkit.fitting.options import Options
from svmkit.fitting.splits import Splitter
from svmkit.model.file import to_bytes
from tests.optimality import blobs


def splitter(X, y, groups=None, seed=0):
    return Splitter.of("classify", X, y, groups, seed)


def fit(X, y, groups=None, **options):
    return fit_full_model(as_dataset(X, y, Options(), groups=groups), Options(**options))


@given(seed=st.integers(0, 1000), grouped=st.booleans())
def test_copies_and_groups_stay_on_one_side(seed, grouped):
    rng = np.random.default_rng(seed)
    X = rng.integers(12, size=(200, 3)) * rng.choice([1.0, -1.0], (200, 3))
    X[100:130] = X[:30]
    y, groups = rng.integers(3, size=200), rng.integers(120, size=200) if grouped else None
    kept, held = splitter(X, y, groups=groups, seed=seed).holdout(0.3)
    assert sorted([*kept, *held]) == list(range(200))
    together = (X[:, None] == X).all(axis=2) | (grouped and groups[:, None] == groups)
    for side in (np.isin(np.arange(200), held), splitter(X, y, groups=groups, seed=seed).folds(5)):
        assert (side[:, None] == side)[together].all()


def test_splits_are_stratified_and_seeded():
    X, _ = blobs(1000, 2)
    y = (np.arange(1000) < 50).astype(int)
    _, held = splitter(X, y, seed=1).holdout(0.3)
    assert list(np.bincount(y[held])) == [285, 15]
    assert np.array_equal(held, splitter(X, y, seed=1).holdout(0.3)[1])
    assert not np.array_equal(held, splitter(X, y, seed=2).holdout(0.3)[1])
    assert list(np.bincount(splitter(X, y).folds(5)[y == 1])) == [10] * 5


def test_the_search_finds_a_boundary_that_the_defaults_miss():
    X = np.random.default_rng(0).uniform(0, 6, (5000, 2))
    y = np.floor(X).sum(axis=1).astype(int) % 2
    assert np.mean(svmkit.train(X[:3500], y[:3500], C=1).predict(X[3500:]) == y[3500:]) < 0.7
    assert np.mean(svmkit.train(X[:3500], y[:3500]).predict(X[3500:]) == y[3500:]) > 0.93


@pytest.mark.parametrize("keep_wild", [False, True])
def test_a_few_spikes_do_not_spoil_the_model(keep_wild):
    X, y = make_circles(1200, noise=0.1, factor=0.5, random_state=0)
    X[:800:100, 0] = 1e5
    model = svmkit.train(X[:800], y[:800], keep_wild=keep_wild)
    assert model.transform.method == ("robust" if keep_wild else "standard")
    assert np.mean(model.predict(X[800:]) == y[800:]) > 0.97


def test_regression_searches_epsilon_and_reports_an_honest_score():
    X, y = make_friedman1(1000, 5, noise=1.0, random_state=0)
    trained = fit(X[:600], y[:600])
    error = np.sqrt(np.mean((trained.model.predict(X[600:]) - y[600:]) ** 2))
    assert error < 1.3
    assert trained.searched.score == pytest.approx(error, rel=0.2)
    assert trained.model.record.epsilon > 0.1 * y.std()  # noise this large is cheapest to ignore


def test_the_printed_settings_give_the_same_model_on_any_number_of_threads():
    X, y = load_wine(return_X_y=True)
    trained = fit(X, y, threads=1)
    assert to_bytes(svmkit.train(X, y, threads=3)) == to_bytes(trained.model)
    assert to_bytes(svmkit.train(X, y, **trained.searched.setting.as_options())) == to_bytes(trained.model)


def test_one_lucky_row_does_not_buy_a_model_of_nearly_every_row():
    X, y = load_wine(return_X_y=True)
    for seed in range(6):
        kept, _ = splitter(X, y, seed=seed).holdout(0.3)
        assert svmkit.train(X[kept], y[kept]).n_vectors < 0.75 * len(kept)


def test_data_too_small_to_fold_gets_the_plain_defaults():
    X, y = blobs(8, 4)
    model = svmkit.train(X, y)
    assert (model.record.C, model.kernel.gamma) == (1, pytest.approx(0.25))


def test_a_drifting_log_is_folded_in_stretches_so_the_model_lasts():
    rng = np.random.default_rng(0)
    y = np.arange(3000) // 100 % 2
    X = np.column_stack([y + rng.normal(0, 0.35, 3000), rng.normal(size=(3000, 4)).cumsum(axis=0)])
    trained, shuffled = fit(X[:2000], y[:2000]), rng.permutation(2000)
    assert trained.searched.in_order
    assert np.mean(trained.model.predict(X[2000:]) == y[2000:]) > 0.8
    assert not fit(X[shuffled], y[shuffled]).searched.in_order
    by_one_feature = np.argsort(X[:2000, 0])
    assert not fit(X[by_one_feature], y[by_one_feature]).searched.in_order


def test_groups_stop_a_recording_from_testing_itself():
    rng = np.random.default_rng(7)  # seed 0 would shuffle the rows just as the folds do
    groups = rng.permutation(400) // 10
    X, y = rng.normal(size=(40, 5))[groups] + rng.normal(0, 0.01, (400, 5)), groups % 2
    assert fit(X, y).searched.score > 0.95
    assert fit(X, y, groups=groups).searched.score < 0.8


@pytest.mark.parametrize(
    ("metric", "scoring", "d"),
    [
        ("accuracy", "accuracy", 6),
        ("balanced_accuracy", "balanced_accuracy", 120),
        ("f1", "f1_macro", 6),
        ("auc", "roc_auc", 6),
    ],
)
def test_a_grid_gives_scikit_learns_scores(metric, scoring, d):
    X, y = blobs(500, d, classes=2 if metric == "auc" else 3)
    X, grid = X * np.arange(1, d + 1), {"C": [0.1, 1, 30], "gamma": [0.1 / d, 0.3 / d, 1 / d, 3 / d]}
    peer = GridSearchCV(
        make_pipeline(StandardScaler(), SVC()),
        {f"svc__{name}": values for name, values in grid.items()},
        scoring=scoring,
        cv=PredefinedSplit(splitter(X, y).folds(5)),
        refit=False,
    ).fit(X, y)
    ours = {(r.options["C"], r.options["gamma"]): r.score for r in svmkit.tune(X, y, grid, metric=metric)}
    for setting, score in zip(peer.cv_results_["params"], peer.cv_results_["mean_test_score"], strict=True):
        assert ours[setting["svc__C"], setting["svc__gamma"]] == pytest.approx(score, abs=0.005)


def test_a_cluster_gives_the_local_results():
    X, y = load_iris(return_X_y=True)
    grid = {"kernel": ["rbf", "linear"], "C": [1, 10], "gamma": [0.1, 1]}
    local = svmkit.tune(X, y, grid, repeats=2)
    assert (len(local), len(local[0].fold_scores)) == (6, 10)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert svmkit.tune(X, y, grid, repeats=2, scheduler=cluster.scheduler_address) == local


@pytest.mark.parametrize("case", ["five rows a class", "95 to 5", "one against the rest", "two rows"])
def test_the_most_probable_class_is_the_predicted_one(case):
    X, y = blobs({"five rows a class": 20, "two rows": 2}.get(case, 600), 3, classes=4)
    y = (np.arange(600) % 20 == 0) if case == "95 to 5" else y
    model = svmkit.train(X, y, C=1, probability=True, multiclass="ovr" if case == "one against the rest" else "ovo")
    rows = np.random.default_rng(1).normal(0, 2, (3000, 3))
    probabilities = model.probabilities(rows)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(model.classes[probabilities.argmax(axis=1)], model.predict(rows))


@pytest.mark.parametrize("data", [load_digits(return_X_y=True), blobs(1800, 5)], ids=["digits", "blobs"])
def test_log_loss_is_near_scikit_learns(data):
    (X, y), test = data, np.arange(len(data[1])) % 3 == 0
    peer = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC(C=10, gamma="auto")), ensemble=False)
    model = svmkit.train(X[~test], y[~test], C=10, gamma="auto", probability=True)
    theirs = log_loss(y[test], peer.fit(X[~test], y[~test]).predict_proba(X[test]))
    assert log_loss(y[test], model.probabilities(X[test])) < 1.1 * theirs
