"""The compiled header against the model, and the model's own source, scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import svmkit
from svmkit.alphas import Alphas
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.codegen.plan.rounding import snap
from svmkit.model.decision import count_votes
from tests.codegen.compiling import SANITIZED, answers
from tests.codegen.synthetic import KERNELS, PRECISIONS, random_model, wild_rows

IRIS = load_iris()
TOLERANCE = {"float": 1e-4, "int16": 0.01, "int8": 0.03}  # of the largest score


def fitted(estimator, X, y=None, scaler=StandardScaler):
    pipeline = make_pipeline(*([scaler()] if scaler else []), estimator).fit(X, y)
    return svmkit.from_sklearn(pipeline, X), pipeline


def check(model, X, precision, flags=("-O0",)):
    """Scores are close, and labels are equal but for near-ties."""
    plan, _ = checked_plan(model, precision)
    got, wanted = answers(plan, X, flags=flags), model.plain_scores(X)
    size = np.ptp(wanted) if model.task == "regress" else np.abs(wanted).max()
    np.testing.assert_allclose(got.scores, wanted, atol=TOLERANCE[precision] * size, rtol=1e-6)
    assert got.self_test == 1
    if model.task != "regress":
        clear = np.abs(wanted).min(axis=1) > TOLERANCE[precision] * size / 4
        assert clear.mean() > 0.5
        np.testing.assert_array_equal(got.predict[clear], model.decide(wanted)[clear])
    return plan, got


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("task", ["classify", "regress", "novelty"])
def test_every_task_kernel_and_precision_with_an_intercept_far_from_zero(task, kernel, precision):
    X, options = IRIS.data[50:], {"kernel": kernel, "gamma": 0.05, "coef0": 0.5}
    if task == "classify":
        model, pipeline = fitted(SVC(C=1, class_weight={1: 3, 2: 0.1}, **options), X, IRIS.target[50:])
        wanted = -pipeline.decision_function(X)
    elif task == "regress":
        model, pipeline = fitted(SVR(C=3, **options), X[:, :3], X[:, 3] + 100)
        X = X[:, :3]
        wanted = pipeline.predict(X)
    else:
        model, pipeline = fitted(
            OneClassSVM(nu=0.3, **options | {"gamma": 0.02 if kernel == "sigmoid" else 0.3}), X - 3, scaler=None
        )
        X = X - 3
        wanted = pipeline.decision_function(X)
    assert abs(model.intercepts[0]) > 0.1
    _, got = check(model, X, precision)
    np.testing.assert_allclose(got.scores[:, 0], wanted, atol=TOLERANCE[precision] * np.abs(wanted).max())


@pytest.mark.parametrize("precision", PRECISIONS)
def test_two_rows(precision):
    model, _ = fitted(SVC(kernel="linear", C=10), np.array([[0.0], [1.0]]), [0, 1], scaler=None)
    _, got = check(model, np.array([[0.0], [1.0], [0.25], [0.75]]), precision)
    assert got.predict.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_unequal_classes_at_every_vector(precision):
    rows = np.r_[:8, 50:100, 100:125]
    model, pipeline = fitted(SVC(C=10), IRIS.data[rows], IRIS.target[rows])
    X = IRIS.data[rows][pipeline[-1].support_]
    assert len(set(pipeline[-1].n_support_)) == 3
    np.testing.assert_array_equal(check(model, X, precision)[1].predict, pipeline.predict(X))


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_lazy_voting_is_exact_and_ties_go_to_the_lowest_index(precision):
    model, X = random_model(3, "rbf", "vote", n_vectors=150, n_classes=5, density=0.4)
    plan = make_plan(model, precision)
    got = answers(plan, X)
    votes = np.sort(count_votes(got.scores, 5))
    assert plan.kernel.terms.lazy and (votes[:, -1] == votes[:, -2]).sum() > 5
    np.testing.assert_array_equal(got.predict, model.decide(got.scores))


@pytest.mark.parametrize("precision", ["float", "int16"])
def test_a_three_way_tie(precision):
    model, X = random_model(0, "rbf", "vote", size=1e-3)
    model = replace(model, intercepts=np.array([-1.0, 1.0, -1.0]))  # 1 beats 0, 0 beats 2, 2 beats 1
    assert not answers(make_plan(model, precision), X).predict.any() and not model.decide(model.plain_scores(X)).any()


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_columns_near_101325_near_a_thousandth_and_constant(kernel, precision):
    X = np.column_stack([101325 + IRIS.data[:, 2] * 20, IRIS.data[:, 3] / 1000, np.full(150, 7.5), IRIS.data[:, 1]])
    model, _ = fitted(SVC(kernel=kernel, C=10), X, IRIS.target)
    check(model, X, precision)


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_unscaled_fractions(precision):
    check(fitted(SVC(C=10, gamma=20), IRIS.data / 8, IRIS.target, scaler=None)[0], IRIS.data / 8, precision)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_spikes_among_the_vectors_do_not_coarsen_the_rest(precision):
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, :8].copy()
    X[5, 0], X[300, 3] = 4e5, -9e6
    model, _ = fitted(SVC(C=10, gamma=0.3), X, y, RobustScaler)
    assert np.abs(model.vectors).max() > 1e4
    check(model, np.delete(X, [5, 300], axis=0), precision)  # in fixed point a spike this far out does not match itself


def test_a_large_c_gets_wide_arithmetic_and_an_ordinary_one_does_not():
    X, y = load_breast_cancer(return_X_y=True)
    assert check(fitted(SVC(C=1e5, gamma=1e-4), X, y)[0], X, "int16")[0].wide
    assert not check(fitted(SVC(C=10), X, y)[0], X, "int16")[0].wide


def test_refitting_wins_back_most_of_what_rounding_loses():
    X, y = load_diabetes(return_X_y=True)
    model, _ = fitted(SVR(C=30, gamma=0.05), X, y / y.std())
    wanted = model.plain_scores(X)
    rounded_only = replace(model, vectors=snap(model.vectors, model.vectors[0])).plain_scores(X)
    assert np.abs(make_plan(model, "int8").scores(X) - wanted).mean() < np.abs(rounded_only - wanted).mean() / 10


def test_snapped_vectors_are_kept_as_they_are():
    model, _ = random_model(shrunk=True)
    vectors = snap(model.vectors, centre := np.zeros(model.n_features))
    np.testing.assert_allclose(snap(vectors, centre), vectors, atol=1e-12)
    plan = make_plan(replace(model, vectors=vectors), "int8")
    positions = np.rint(255 * (vectors - vectors.min(axis=0)) / np.ptp(vectors, axis=0))
    np.testing.assert_array_equal(np.sort(plan.kernel.terms.vectors, axis=0), np.sort(positions, axis=0))


@pytest.mark.parametrize("precision", ["float", "int16"])
@pytest.mark.parametrize(("kernel", "pca"), [("rbf", False), ("rbf", True), ("linear", True)])
def test_fill_clip_projection_and_probabilities(kernel, pca, precision):
    model, X = random_model(1, kernel, "vote" if pca else "argmax", gaps=True, clip=True, pca=pca)
    X[::3, 0], X[1::3, 1] = np.nan, 1e9
    _, got = check(model, X, precision)
    np.testing.assert_allclose(got.probabilities, model.calibration.probabilities(model.rule, got.scores, 3), atol=1e-5)
    np.testing.assert_array_equal(got.in_range, np.arange(len(X)) % 3 != 1)


@pytest.mark.parametrize("precision", ["float", "int8"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_reading_that_is_not_finite_is_an_anomaly_even_under_fast_math(kernel, precision):
    model, X = random_model(2, kernel, "novelty")
    rows = np.vstack([X, wild_rows(model, X)])
    got = answers(make_plan(model, precision), rows, flags=("-O2", "-ffast-math"))
    broken = ~np.isfinite(rows).all(axis=1)
    assert got.self_test == 1 and got.predict[broken].all() and np.isfinite(got.scores).all()
    assert precision == "float" or got.predict_fixed[broken].all()
    np.testing.assert_array_equal(got.in_range, model.in_range(rows))
    assert np.mean(got.predict[: len(X)] == model.decide(model.plain_scores(X))) > 0.95


@pytest.mark.parametrize("precision", PRECISIONS)
def test_far_readings_get_the_intercepts_and_are_out_of_range(precision):
    model, _ = fitted(SVC(C=10), IRIS.data / 8, IRIS.target)  # as if trained on ratios and given raw counts
    rows = np.array([IRIS.data[0] / 8 * times for times in (30, 1e6, -1e6, np.inf, -np.inf)])
    got = answers(make_plan(model, precision), rows, np.full(rows.shape, 1 - 2**31), SANITIZED)
    np.testing.assert_allclose(got.scores, np.tile(model.intercepts, (5, 1)), atol=1e-4)
    assert not got.in_range.any()
    if precision != "float":
        assert not got.in_range_fixed.any() and (got.predict_fixed == got.predict).all()


def test_whole_numbers_go_straight_in_and_predict_keeps_fractions():
    X = np.column_stack([np.rint(IRIS.data[:, 2] * 2), IRIS.data[:, 3]])
    model, _ = fitted(SVC(C=10), X, IRIS.target)
    plan, got = check(model, X, "int16")
    np.testing.assert_array_equal(got.quantize[:, 0], X[:, 0])
    np.testing.assert_allclose(np.ldexp(got.scores_fixed, -plan.score_shift), got.scores, rtol=2e-7)
    assert got.in_range_fixed.all()
    check(model, X + 0.4, "int16")


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_a_model_with_no_vectors_is_a_constant(precision):
    model, X = random_model(0, "rbf", "value")
    model = replace(model, vectors=model.vectors[:0], alphas=Alphas.from_dense(np.zeros((1, 0))))
    np.testing.assert_allclose(answers(checked_plan(model, precision)[0], X).predict, model.intercepts[0], rtol=1e-6)


@pytest.mark.parametrize(("n_vectors", "n_features"), [(5000, 3), (6, 2000)])
def test_many_vectors_or_features(n_vectors, n_features):
    model, X = random_model(0, n_vectors=n_vectors, n_features=n_features)
    check(model, X, "int16", SANITIZED)
