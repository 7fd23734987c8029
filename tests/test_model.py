"""The model, its kernels and its transform, against scikit-learn."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import svmkit
from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.model.decision import Calibration, count_scores, decide
from svmkit.model.features import Features
from svmkit.model.schema import Layout
from svmkit.model.transform import fit_transform

X, y = load_wine(return_X_y=True)
KERNELS = ["rbf", "linear", "poly", "sigmoid"]
SEEDS = st.integers(0, 10**6)


def fitted(estimator, rows=X, labels=y):
    pipeline = make_pipeline(StandardScaler(), estimator).fit(rows, labels)
    return pipeline, svmkit.from_sklearn(pipeline, rows)


@pytest.mark.parametrize("name", KERNELS)
def test_kernels(name):
    a, b = np.split(np.random.default_rng(0).normal(size=(30, 5)), [12])
    expected = pairwise_kernels(a, b, name, filter_params=True, gamma=0.2, degree=4, coef0=0.7)
    np.testing.assert_allclose(Kernel(name, 0.2, 4, 0.7).matrix(a, b), expected, atol=1e-12)


def test_distances_survive_a_huge_offset():
    a = np.random.default_rng(0).integers(0, 9, (20, 3)) / 4
    np.testing.assert_allclose(Kernel("rbf").matrix(a + 1e9, a + 1e9), pairwise_kernels(a, a, "rbf", gamma=1))


@pytest.mark.parametrize("kernel", KERNELS)
def test_scores_and_answers_of_each_task(kernel):
    pipeline, model = fitted(SVC(kernel=kernel, decision_function_shape="ovo"))
    np.testing.assert_allclose(model.scores(X), pipeline.decision_function(X), atol=1e-5)
    np.testing.assert_array_equal(model.predict(X), pipeline.predict(X), strict=True)

    pipeline, model = fitted(SVC(kernel=kernel), labels=y > 0)
    np.testing.assert_allclose(model.scores(X)[:, 0], -pipeline.decision_function(X), atol=1e-5)
    np.testing.assert_array_equal(model.predict(X), pipeline.predict(X), strict=True)

    pipeline, model = fitted(SVR(kernel=kernel), labels=X[:, 0])
    np.testing.assert_allclose(model.predict(X), pipeline.predict(X), atol=1e-5)

    pipeline, model = fitted(OneClassSVM(kernel=kernel, nu=0.2))
    np.testing.assert_allclose(model.scores(X)[:, 0], pipeline.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 3, 40])
def test_many_classes_take_the_sparse_path(n_rows):
    pipeline, model = fitted(SVC(decision_function_shape="ovo"), labels=np.arange(len(X)) % 13)
    np.testing.assert_allclose(model.scores(X[:n_rows]), pipeline.decision_function(X[:n_rows]), atol=1e-5)


@given(SEEDS, st.integers(1, 90), st.integers(1, 8))
def test_sparse_alphas_multiply_as_the_dense_ones(seed, n_scores, width):
    random = np.random.default_rng(seed)
    dense = random.normal(size=(n_scores, 6)) * (random.random((n_scores, 6)) < 0.3)
    matrix = random.normal(size=(6, width))
    np.testing.assert_allclose(Alphas.from_dense(dense).dot(matrix), dense @ matrix, atol=1e-12)


def test_ties_go_to_the_lowest_index_and_zero_to_the_first_class():
    assert decide("vote", np.array([[1.0, -1, 1], [-1, 1, -1], [0, 0, 0], [-1, -1, 0]]), 3).tolist() == [0, 0, 0, 1]
    assert decide("argmax", np.array([[0.0, 2, 2]]), 3).tolist() == [1]
    assert decide("sign", np.array([[0.0], [-0.0], [-1e-300]]), 2).tolist() == [0, 0, 1]


@given(SEEDS, st.sampled_from([("sign", 2), ("vote", 3), ("vote", 7), ("argmax", 4)]), st.sampled_from([0.01, 1, 1e6]))
def test_the_most_probable_class_is_the_predicted_one(seed, kind, spread):
    random, n_scores = np.random.default_rng(seed), count_scores(*kind)
    scores = random.normal(size=(50, n_scores)) * spread
    found = Calibration(random.random(n_scores), random.normal(size=n_scores)).probabilities(kind[0], scores, kind[1])
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(found.argmax(axis=1), decide(kind[0], scores, kind[1]))
    assert found.min() > 0


def test_scalers():
    rows = X[:177]  # with 4n + 1 rows, every definition of a quartile gives the same row
    for method, scaler in [("standard", StandardScaler()), ("minmax", MinMaxScaler((-1, 1)))]:
        np.testing.assert_allclose(fit_transform(rows, method).apply(X), scaler.fit(rows).transform(X), atol=1e-12)
    robust = RobustScaler(unit_variance=True).fit(rows).transform(X)
    np.testing.assert_allclose(fit_transform(rows, "robust").apply(X), robust, rtol=1e-4)
    np.testing.assert_array_equal(fit_transform(rows, "none").apply(X), X)


@pytest.mark.parametrize("method", ["standard", "minmax", "robust"])
def test_constant_and_nearly_constant_columns(method):
    rows = np.column_stack([np.full(100, 101325.1), np.arange(100) == 0, 1e9 + np.arange(100) % 2])
    Z = fit_transform(rows, method).apply(rows)
    assert not Z[:, 0].any()
    assert 1 <= np.ptp(Z[:, 1]) < 11
    assert 1 <= np.ptp(Z[:, 2]) <= 2.001


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_rows", [30, 300])
def test_pca(n_rows, whiten):
    rows = load_digits().data[:n_rows]
    expected = make_pipeline(StandardScaler(), PCA(5, whiten=whiten, svd_solver="full")).fit_transform(rows)
    if whiten:
        expected *= np.sqrt(n_rows / (n_rows - 1))  # scikit-learn divides the variance by n - 1
    np.testing.assert_allclose(fit_transform(rows, pca=5, whiten=whiten).apply(rows), expected, atol=1e-8)


def test_gaps_take_the_training_mean():
    rows = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    expected = make_pipeline(SimpleImputer(), StandardScaler()).fit_transform(rows)
    np.testing.assert_allclose(fit_transform(rows).apply(rows), expected, atol=1e-10)


def test_clipping_is_in_deviations():
    expected = np.clip(StandardScaler().fit(X).transform(X * 1.5), -2, 2)
    np.testing.assert_allclose(fit_transform(X, clip=2).apply(X * 1.5), expected, atol=1e-10)


@given(SEEDS, st.sampled_from(["standard", "minmax", "robust"]), st.sampled_from([None, 3]))
def test_a_weight_repeats_its_row(seed, method, pca):
    weights = np.random.default_rng(seed).integers(1, 4, len(X))
    weighted = fit_transform(X, method, weights=weights.astype(float), pca=pca)
    repeated = fit_transform(np.repeat(X, weights, axis=0), method, pca=pca)
    np.testing.assert_allclose(weighted.apply(X), repeated.apply(X), atol=1e-8)


@pytest.mark.parametrize("pca", [None, 13])
def test_invert_undoes_the_transform(pca):
    transform = fit_transform(X, pca=pca)
    np.testing.assert_allclose(transform.invert(transform.apply(X)), X)


def test_range_check():
    features = Features.of(np.array([[0, 5, np.nan], [10, 5, 0.5], [4, 5, 1]]))
    assert features.whole.tolist() == [True, True, False]
    inside = [[-10, 5, 1], [20, 9, np.nan]]
    outside = [[20.1, 5, 1], [np.nan, 5, 1], [0, 11, 1], [0, 5, np.inf]]
    assert features.in_range(np.array(inside + outside)).tolist() == [True] * 2 + [False] * 4


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("reading", [np.nan, np.inf, -np.inf])
def test_a_non_finite_reading_is_an_anomaly_and_spoils_no_other_row(kernel, reading):
    _, model = fitted(OneClassSVM(kernel=kernel, nu=0.1))
    rows = X.copy()
    rows[0, 3] = reading
    assert model.predict(rows)[0] == "anomaly"
    assert np.isfinite(model.scores(rows)).all()
    np.testing.assert_allclose(model.scores(rows)[1:], model.scores(X)[1:], atol=1e-6)


def test_rows_come_in_many_forms():
    _, model = fitted(SVC())
    names = tuple(load_wine().feature_names)
    model = replace(model, features=replace(model.features, names=names), layout=Layout(named=True))
    frame = pd.DataFrame(X, columns=names).assign(note="text")
    for rows in X.tolist(), np.asfortranarray(X), sparse.csr_array(X), frame[frame.columns[::-1]]:
        np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    assert model.predict(X[0]).shape == (1,)
    assert model.scores(X[:0]).shape == (0, 3)
    for rows, message in [(X[:, :5], "13 features"), (frame.drop(columns="hue"), "'hue'"), ([["a"] * 13], "numbers")]:
        with pytest.raises(svmkit.SvmkitError, match=message):
            model.predict(rows)
    with pytest.raises(svmkit.SvmkitError, match="--probability"):
        model.probabilities(X)


def test_memory_stays_far_below_the_kernel_matrix():
    _, model = fitted(SVC(), labels=np.arange(len(X)) % 2)
    rows = np.tile(X, (1500, 1))
    tracemalloc.start()
    model.plain_scores(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * model.n_vectors * 8 / 3
