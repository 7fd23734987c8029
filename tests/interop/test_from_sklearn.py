"""Imported estimators, and their compiled headers, against the estimators themselves."""

import ctypes
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

import svmkit
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from tests.support import require_tools

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WINE, CULTIVAR = load_wine(return_X_y=True)
X, NEW = WINE[::2, [0, 1, 6, 9, 12]], WINE[1::2, [0, 1, 6, 9, 12]]
TARGETS = {
    "two": np.where(CULTIVAR[::2] == 1, 10, -3),
    "many": np.array(["d", "a", "c", "b"])[np.where(X[:, 1] > 3, 3, CULTIVAR[::2])],
    "value": WINE[::2, 5] + 20,
}
PAIRWISE = {"decision_function_shape": "ovo"}


def kinds():
    for kernel in ("rbf", "linear", "poly", "sigmoid"):
        shared = {"kernel": kernel, "coef0": 0.4, "gamma": 0.1}
        for target in ("two", "many"):
            yield SVC(**shared, **PAIRWISE), target
            yield NuSVC(**shared, **PAIRWISE, nu=0.3), target
            yield OneVsRestClassifier(SVC(**shared)), target
        for kind in (SVR, NuSVR, OneClassSVM):
            yield kind(**shared), "value"
    for target in ("two", "many"):
        yield LinearSVC(), target
        yield OneVsRestClassifier(LinearSVC()), target
    yield LinearSVR(random_state=0), "value"


def source_answers(fitted, model, rows):
    """The estimator's predictions and decision values, in svmkit's terms."""
    answers = fitted.predict(rows)
    if model.task == "regress":
        return answers, answers[:, None]
    scores = fitted.decision_function(rows).reshape(len(answers), -1)
    if model.task == "novelty":
        return np.where(answers == 1, "normal", "anomaly"), scores
    return answers, -scores if len(fitted.classes_) == 2 else scores


def assert_imports(fitted, rows=NEW, tolerance=1e-8):
    model = from_bytes(to_bytes(svmkit.from_sklearn(fitted)))
    answers, scores = source_answers(fitted, model, rows)
    np.testing.assert_allclose(model.scores(rows), scores, rtol=tolerance, atol=tolerance)
    if is_classifier(fitted) or model.task == "novelty":
        np.testing.assert_array_equal(model.predict(rows), answers)
    return model


def run_header(text, model, folder, rows):
    require_tools("gcc")
    (folder / "model.h").write_text(text)
    (folder / "rig.c").write_text(
        '#include "model.h"\ndouble run(const float *x, float *s) { model_scores(x, s); return model_predict(x); }\n'
    )
    subprocess.run(["gcc", "-shared", "-fPIC", "rig.c", "-o", "rig.so"], cwd=folder, check=True)
    run = ctypes.CDLL(folder / "rig.so").run
    run.restype = ctypes.c_double
    rows, scores = rows.astype(np.float32, order="C"), np.zeros((len(rows), model.n_scores), np.float32)
    answers = np.array([run(row.ctypes, out.ctypes) for row, out in zip(rows, scores, strict=True)])
    return answers if model.task == "regress" else model.classes[answers.astype(int)], scores


@pytest.mark.parametrize(("estimator", "target"), list(kinds()), ids=lambda value: "".join(str(value).split()))
def test_the_model_and_its_header_give_the_estimators_answers(tmp_path, estimator, target):
    fitted = make_pipeline(RobustScaler(), estimator).fit(X, TARGETS[target])
    model = assert_imports(fitted)
    answers, scores = source_answers(fitted, model, NEW)
    c_answers, c_scores = run_header(svmkit.export_c(fitted), model, tmp_path, NEW)
    np.testing.assert_allclose(c_scores, scores, rtol=0, atol=1e-4 * np.abs(scores).max())
    assert list(c_answers) == (pytest.approx(answers, rel=1e-5) if model.task == "regress" else list(answers))


@pytest.mark.parametrize(
    "steps",
    [
        [SVC(gamma=1e-4)],
        [SVC(kernel="linear", C=0.01)],
        [StandardScaler(), LinearSVC()],
        [MinMaxScaler(clip=True), PCA(3, whiten=True), SVC()],
        [PCA(4), StandardScaler(), SVC()],
    ],
    ids=str,
)
@pytest.mark.parametrize("precision", ["float", "int16"])
def test_estimated_ranges_hold_new_rows(tmp_path, steps, precision):
    fitted = make_pipeline(*steps).fit(X, TARGETS["two"])
    model = svmkit.from_sklearn(fitted)
    assert model.in_range(NEW).all()
    assert not model.in_range(NEW * 1000).any()
    answers, scores = run_header(svmkit.export_c(fitted, precision), model, tmp_path, NEW)
    np.testing.assert_array_equal(answers, fitted.predict(NEW))
    np.testing.assert_allclose(scores[:, 0], -fitted.decision_function(NEW), atol=0.02)


def test_a_bare_linear_model_needs_rows_for_fixed_point(tmp_path):
    fitted = LinearSVC().fit(X, TARGETS["two"])
    model = svmkit.from_sklearn(fitted)
    np.testing.assert_array_equal(run_header(svmkit.export_c(fitted), model, tmp_path, NEW)[0], fitted.predict(NEW))
    with pytest.raises(svmkit.SvmkitError, match="range"):
        svmkit.export_c(fitted, "int16")
    (tmp_path / "fixed").mkdir()
    text = svmkit.export_c(fitted, "int16", data=X)
    np.testing.assert_array_equal(run_header(text, model, tmp_path / "fixed", NEW)[0], fitted.predict(NEW))


SCALERS = [
    StandardScaler(),
    StandardScaler(with_mean=False),
    StandardScaler(with_std=False),
    MinMaxScaler((2, 5)),
    MaxAbsScaler(),
    RobustScaler(unit_variance=True),
    RobustScaler(with_centering=False),
    RobustScaler(with_scaling=False),
]
CLIPPERS = [MinMaxScaler(clip=True), MinMaxScaler((-3, -1), clip=True)]


@given(
    st.lists(st.sampled_from(SCALERS + CLIPPERS), max_size=3),
    st.lists(st.sampled_from([PCA(3), PCA(3, whiten=True), *SCALERS]), max_size=4),
)
def test_any_chain_of_scalers_and_pca_folds_into_one_transform(before, after):
    steps = [clone(step) for step in before + after]
    assert_imports(make_pipeline(*steps, SVC(**PAIRWISE)).fit(X, TARGETS["many"]), np.vstack([NEW, NEW * 1.5]))


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(make_pipeline(StandardScaler(), SVC(**PAIRWISE)), {"svc__C": [0.1, 10]}, cv=2),
        make_pipeline(StandardScaler(), GridSearchCV(LinearSVC(fit_intercept=False), {"C": [0.1, 1]}, cv=2)),
        OneVsRestClassifier(make_pipeline(StandardScaler(), PCA(3), SVC())),
        make_pipeline(make_pipeline(MinMaxScaler(), "passthrough"), OneVsRestClassifier(NuSVC(nu=0.1))),
    ],
    ids=["search outside", "search inside", "one-vs-rest outside", "nested"],
)
def test_wrappers_nest_in_any_order(estimator):
    assert assert_imports(estimator.fit(X, TARGETS["many"])).n_vectors <= len(X)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [(SVC(**PAIRWISE), "many"), (SVC(), "two"), (SVR(), "value"), (OneClassSVM(), "value"), (LinearSVC(), "many")],
)
def test_sparse_input(estimator, target):
    fitted = make_pipeline(MaxAbsScaler(), estimator).fit(sparse.csr_array(X * (X > 2)), TARGETS[target])
    assert_imports(fitted, sparse.csr_array(NEW * (NEW > 2)))


def test_a_regression_with_no_vectors():
    assert assert_imports(SVR(epsilon=100).fit(X, TARGETS["value"])).n_vectors == 0


def test_a_data_frame_gives_names_and_rows_give_ranges():
    frame = pd.DataFrame(X, columns=["alcohol", "acid", "flavanoids", "colour", "proline"])
    fitted = make_pipeline("passthrough", StandardScaler(), SVC()).fit(frame, TARGETS["many"])
    model = svmkit.from_sklearn(fitted, frame)
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), fitted.predict(frame))
    np.testing.assert_array_equal([model.features.low, model.features.high], [X.min(axis=0), X.max(axis=0)])
    assert list(model.features.whole) == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (Pipeline([("unit", Normalizer()), ("svm", SVC())]), r"step 'unit' \(Normalizer\)"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "step 'logisticregression'"),
        (OneVsRestClassifier(make_pipeline(StandardScaler(), LogisticRegression())), "LogisticRegression"),
        (SVC(kernel=lambda a, b: a @ b.T / 1e6), "own or a precomputed kernel"),
        (SVC(break_ties=True), "break_ties"),
        (make_pipeline(PCA(2), MinMaxScaler(clip=True), SVC()), "MinMaxScaler"),
        (GridSearchCV(SVC(), {"C": [1]}, cv=2, refit=False), "refit=True"),
        (OneVsRestClassifier(GridSearchCV(SVC(), {"gamma": [1e-9, 1e-3]}, cv=2)), "differ in kernel"),
    ],
)
def test_anything_else_is_refused_by_name(estimator, message):
    with pytest.raises(svmkit.SvmkitError, match=message):
        svmkit.from_sklearn(estimator.fit(X, TARGETS["many"]))


@pytest.mark.parametrize(("thing", "message"), [(SVC(), "not fitted"), ("m.svmk", "str"), (None, "NoneType")])
def test_what_is_no_fitted_estimator_is_refused(thing, message):
    with pytest.raises(svmkit.SvmkitError, match=message):
        svmkit.export_c(thing)


def test_exporting_a_model_loads_neither_scikit_learn_nor_numba(tmp_path):
    svmkit.from_sklearn(SVC().fit(X, TARGETS["two"])).save(tmp_path / "m.svmk")
    script = (
        "import sys, svmkit; svmkit.export_c(svmkit.load(sys.argv[1])); print({'sklearn', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.svmk"], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("inner", "labels"),
    [
        (SVC(), CULTIVAR == 1),
        (OneVsRestClassifier(SVC()), CULTIVAR),
        (LinearSVC(), CULTIVAR),
        (SVC(C=0.1), WINE[:, 1] > 3.5),
    ],
)
def test_a_calibrated_classifier_gives_its_own_labels_and_probabilities(inner, labels):
    for fitted in (
        make_pipeline(StandardScaler(), CalibratedClassifierCV(inner, ensemble=False)),
        CalibratedClassifierCV(make_pipeline(StandardScaler(), inner), ensemble=False),
    ):
        model = from_bytes(to_bytes(svmkit.from_sklearn(fitted.fit(WINE[::2], labels[::2]))))
        np.testing.assert_array_equal(model.predict(WINE), fitted.predict(WINE))
        np.testing.assert_allclose(model.probabilities(WINE), fitted.predict_proba(WINE), atol=1e-3)


def test_a_calibrated_svc_of_several_classes_votes_and_follows_the_probabilities():
    fitted = make_pipeline(StandardScaler(), CalibratedClassifierCV(SVC(), ensemble=False)).fit(
        WINE[::2], CULTIVAR[::2]
    )
    model = svmkit.from_sklearn(fitted)
    np.testing.assert_array_equal(model.predict(WINE), fitted.predict(WINE))
    assert np.abs(model.probabilities(WINE) - fitted.predict_proba(WINE)).mean() < 0.05
    with pytest.warns(UserWarning, match="differs on"):
        svmkit.from_sklearn(CalibratedClassifierCV(SVC(C=0.01), ensemble=False).fit(WINE, CULTIVAR))


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (TunedThresholdClassifierCV(SVC()), "cannot import TunedThresholdClassifierCV"),
        (CalibratedClassifierCV(SVC()), "ensemble=False"),
        (CalibratedClassifierCV(SVC(), ensemble=False, method="isotonic"), "sigmoid"),
        (OneVsRestClassifier(CalibratedClassifierCV(SVC(), ensemble=False)), "cannot import CalibratedClassifierCV"),
    ],
)
def test_wrappers_that_cannot_be_followed_are_refused_by_name(estimator, words):
    with pytest.raises(svmkit.SvmkitError, match=words):
        svmkit.from_sklearn(estimator.fit(WINE, CULTIVAR == 1))
