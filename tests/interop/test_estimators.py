"""svmkit's estimators against scikit-learn's own, and against its checks."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

import svmkit
import svmkit.sklearn as ours

RAW, CULTIVAR = load_wine(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(RAW))
RAW, CULTIVAR = RAW[ORDER], CULTIVAR[ORDER]
X, NEW = np.split(scale(RAW[:, 1:]), [120])
MANY, VALUE = np.array(["c", "a", "b"])[CULTIVAR[:120]], RAW[:120, 0]
PROBLEMS = [("SVC", MANY), ("SVC", MANY == "a"), ("NuSVC", MANY), ("NuSVC", MANY == "a")]
PROBLEMS += [("SVR", VALUE), ("NuSVR", VALUE), ("OneClassSVM", None)]

# scikit-learn excuses its own five from these two checks.
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": "as scikit-learn" for kind in ("dense", "sparse")}
EXCUSED_FOR_NU_SVC = {"check_class_weight_classifiers": "as scikit-learn"}


def fit_both(name, rows, y, sample_weight=None, **parameters):
    return [getattr(home, name)(tol=1e-7, **parameters).fit(rows, y, sample_weight) for home in (ours, svm)]


def assert_same_answers(mine, theirs, rows):
    method = "decision_function" if hasattr(theirs, "decision_function") else "predict"
    np.testing.assert_allclose(getattr(mine, method)(rows), getattr(theirs, method)(rows), atol=1e-3, strict=True)
    if method != "predict":
        np.testing.assert_array_equal(mine.predict(rows), theirs.predict(rows), strict=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ours.__all__)
def test_scikit_learns_checks(name):
    excused = EXCUSED | (EXCUSED_FOR_NU_SVC if name == "NuSVC" else {})
    check_estimator(getattr(ours, name)(), expected_failed_checks=excused)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("name", "y"), PROBLEMS)
def test_fitted_attributes_are_scikit_learns(name, y, kernel):
    shift = 1.0 if y is None else 0.0  # a linear one-class problem is degenerate around the origin
    mine, theirs = fit_both(name, X + shift, y, kernel=kernel, coef0=1.0)
    assert mine.get_params() == theirs.get_params()
    assert_same_answers(mine, theirs, NEW + shift)
    for attribute in dir(theirs):
        if attribute.endswith("_") and not attribute.startswith(("_", "prob")) and hasattr(theirs, attribute):
            got, wanted = np.asarray(getattr(mine, attribute)), np.asarray(getattr(theirs, attribute))
            assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), attribute
            if attribute != "n_iter_":
                assert got == (pytest.approx(wanted, abs=5e-3) if got.dtype.kind == "f" else pytest.approx(wanted))


@pytest.mark.parametrize(("name", "y"), PROBLEMS)
def test_libsvm_is_never_called(monkeypatch, name, y):
    monkeypatch.setattr("sklearn.svm._base.libsvm", None)
    monkeypatch.setattr("sklearn.svm._base.libsvm_sparse", None)
    for form in (np.asarray, sparse.csr_array):
        fitted = getattr(ours, name)().fit(form(X), y)
        assert len(getattr(fitted, "decision_function", fitted.predict)(form(NEW))) == len(fitted.predict(form(NEW)))


@pytest.mark.parametrize(("name", "y"), PROBLEMS)
def test_weights_sparse_rows_and_other_kernels(name, y):
    assert_same_answers(*fit_both(name, X, y, np.linspace(0.2, 3, len(X))), NEW)
    mine, theirs = fit_both(name, sparse.csr_array(X * (X > 0)), y)
    assert_same_answers(mine, theirs, sparse.csr_array(NEW * (NEW > -1)))
    np.testing.assert_allclose(mine.dual_coef_.toarray(), theirs.dual_coef_.toarray(), atol=5e-3)
    for kernel, rows, new in (
        (laplacian_kernel, X, NEW),
        ("precomputed", laplacian_kernel(X), laplacian_kernel(NEW, X)),
    ):
        mine, theirs = fit_both(name, rows, y, kernel=kernel)
        assert_same_answers(pickle.loads(pickle.dumps(mine)), theirs, new)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 0.1, "c": 4}])
@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
def test_class_weights(name, class_weight):
    assert_same_answers(*fit_both(name, X, MANY, class_weight=class_weight, decision_function_shape="ovo"), NEW)


def test_a_class_of_weight_zero_is_gone():
    kept = MANY != "a"
    weighted = ours.SVC(gamma=0.1, tol=1e-7).fit(X, MANY, sample_weight=kept)
    assert_same_answers(weighted, svm.SVC(gamma=0.1, tol=1e-7).fit(X[kept], MANY[kept]), NEW)
    np.testing.assert_array_equal(X[weighted.support_], weighted.support_vectors_)


def test_search_calibration_and_data_frames():
    frame = pd.DataFrame(RAW).add_prefix("column")
    results = []
    for home in (ours, svm):
        pipeline = make_pipeline(StandardScaler(), home.SVC(tol=1e-6))
        search = GridSearchCV(pipeline, {"svc__C": [0.03, 3]}, cv=3).fit(frame, CULTIVAR)
        calibrated = CalibratedClassifierCV(pipeline, cv=3).fit(frame, CULTIVAR)
        precomputed = cross_val_predict(home.SVC(kernel="precomputed"), laplacian_kernel(X), MANY == "a", cv=3)
        results.append([search.cv_results_["mean_test_score"], calibrated.predict_proba(frame), precomputed])
    for mine, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("y", [MANY, MANY == "a"])
def test_probabilities_are_near_scikit_learns_and_survive_import(y):
    mine, theirs = fit_both("SVC", X, y, probability=True, random_state=0)
    expected = theirs.predict_proba(NEW)
    np.testing.assert_array_equal(mine.classes_[mine.predict_proba(NEW).argmax(axis=1)], mine.predict(NEW))
    assert np.abs(mine.predict_proba(NEW) - expected).mean() < 0.04
    assert np.abs(svmkit.from_sklearn(theirs).probabilities(NEW) - expected).mean() < 0.015
    np.testing.assert_allclose(svmkit.from_sklearn(mine).probabilities(NEW), mine.predict_proba(NEW), atol=1e-4)


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [0, 1, 2, 3]])
def test_a_score_of_exactly_zero_goes_scikit_learns_way(y):
    rows, far = np.arange(4.0)[:, None] * 100, [[50.0]]
    mine, theirs = fit_both("SVC", rows, y, gamma=10, decision_function_shape="ovo")
    assert not theirs.decision_function(far).any()
    assert mine.predict(far) == svmkit.from_sklearn(theirs).predict(far) == theirs.predict(far)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        assert ours.SVC(max_iter=2).fit(X, MANY).fit_status_ == 1


def test_a_huge_sparse_matrix_is_refused_before_it_is_expanded():
    with pytest.raises(svmkit.SvmkitError, match="over the limit"):
        ours.SVC().fit(sparse.eye_array(100_000, format="csr"), np.arange(100_000) % 2)
