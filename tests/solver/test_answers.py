"""The solver's answers, against LIBSVM and the optimality conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_svmlight_file

import svmkit
from tests.optimality import (
    FORMULATIONS,
    alphas_by_row,
    blobs,
    c_svc_violation,
    gram,
    libsvm_alphas,
    objective,
)
from tests.support import public_data


def problem(formulation, n, d, seed=0):
    X, y = blobs(n, d, seed)
    return X, np.sin(X[:, 0]) + 0.3 * X[:, -1] + y if formulation.endswith("svr") else y


def compare(formulation, X, y, **options):
    """Our model, after checking its objective against LIBSVM's; and LIBSVM's scores."""
    model = svmkit.train(X, y, scale="none", **FORMULATIONS[formulation][1], **options)
    theirs, scores = libsvm_alphas(formulation, model.kernel, X, y, options["C"])
    K = gram(model.kernel, X, X)
    ours, best = (objective(formulation, K, alphas, y) for alphas in (alphas_by_row(model, len(X)), theirs))
    assert model.record.converged
    assert ours <= best + 1e-4 * abs(best)
    if formulation != "nu-svc":
        assert model.record.objective == pytest.approx(ours, rel=1e-4)
    return model, scores


@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("n", "d"), [(150, 4), (1600, 6), (900, 70)], ids=["small", "narrow", "wide"])
def test_every_formulation_matches_libsvm(formulation, kernel, n, d):
    X, y = problem(formulation, n, d)
    if formulation == "one-class":
        X = X + 1.5  # around the origin, the linear solution is zero
    if formulation == "nu-svc":
        X = X + y[:, None] * 1.5 / np.sqrt(d)  # or this nu leaves no margin
    model, scores = compare(formulation, X, y, kernel=kernel, C=1.0, gamma=0.5 / d, coef0=0.5)
    assert np.abs(model.scores(X)[:, 0] - scores).max() < 0.02 * max(1.0, scores.std())


@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize("case", ["large C", "thousands", "outliers", "far from zero"])
def test_hard_numbers_cost_nothing(formulation, case):
    X, y = problem(formulation, 150 if case == "large C" else 700, 5, seed=1)
    options = {"C": 1e5, "gamma": 0.001} if case == "large C" else {"C": 10.0, "gamma": 0.3}
    if case == "thousands":
        X, options["gamma"] = X * [3000, 1, 200, 0.01, 5000] + 4000, 1e-6
    elif case == "outliers":
        X[::50] *= 1e5
    elif case == "far from zero":
        X = X + 101325
    compare(formulation, X, y, **options)


def test_timestamps_keep_their_small_differences(tmp_path):
    X, y = blobs(300, 3)
    near = svmkit.train(X, y, C=10, gamma=0.5, scale="none")
    svmkit.train(X + 1.7e9, y, C=10, gamma=0.5, scale="none").save(tmp_path / "far.svmk")
    assert np.abs(svmkit.load(tmp_path / "far.svmk").scores(X + 1.7e9) - near.scores(X)).max() < 0.01


@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([2, 3, 63, 64, 65, 300, 513, 1100]),
    d=st.sampled_from([1, 2, 7, 25, 130]),
    kernel=st.sampled_from(["rbf", "linear", "poly", "sigmoid"]),
    C=st.sampled_from([0.01, 1.0, 100.0]),
    weighted=st.booleans(),
)
def test_kkt_conditions_hold(seed, n, d, kernel, C, weighted):
    X, y = blobs(n, d, seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, n) if weighted else np.ones(n)
    model = svmkit.train(X, y, kernel=kernel, C=C, gamma=0.5 / d, weights=weights)
    assert model.record.converged
    assert c_svc_violation(model, X, y, C, weights) < 2e-3


@pytest.mark.parametrize("C", [1e-3, 1.0, 1e4])
def test_the_linear_path_is_exact_on_columns_in_different_units(C):
    X, y = load_breast_cancer(return_X_y=True)
    X, y = np.tile(X, (3, 1)) * np.random.default_rng(0).normal(1, 0.05, (3 * len(X), 30)), np.tile(y, 3)
    model = svmkit.train(X, y, kernel="linear", C=C, scale="none")
    assert model.record.converged
    assert c_svc_violation(model, X, y, C) < 2e-3
    assert sum(model.record.iterations) < 100_000


def test_a_tight_tolerance_is_met():
    X, y = blobs(800, 5)
    assert c_svc_violation(svmkit.train(X, y, C=10, gamma=0.2, tol=1e-9), X, y, 10) < 2e-9


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_kernel_function_gives_the_built_in_kernels_model_however_small_the_cache(formulation):
    X, y = problem(formulation, 600, 4)
    options = {"C": 2.0, "scale": "none", **FORMULATIONS[formulation][1]}
    built_in = svmkit.train(X, y, gamma=0.7, **options)
    for cache_mb in (0.01, 100):
        own = svmkit.train(X, y, kernel=lambda a, b: gram(built_in.kernel, a, b), cache_mb=cache_mb, **options)
        assert own.record.converged
        assert own.record.objective == pytest.approx(built_in.record.objective, rel=2e-3)
        assert np.abs(own.scores(X) - built_in.scores(X)).max() < 0.02 * max(1.0, built_in.scores(X).std())


def test_a_precomputed_kernel_predicts_from_kernel_rows_and_cannot_be_saved(tmp_path):
    X, y = blobs(240, 4, classes=3)
    built_in = svmkit.train(X[:180], y[:180], C=1, gamma=0.3, scale="none")
    model = svmkit.train(gram(built_in.kernel, X[:180], X[:180]), y[:180], kernel="precomputed", C=1)
    assert np.abs(model.scores(gram(built_in.kernel, X[180:], X[:180])) - built_in.scores(X[180:])).max() < 5e-3
    for refused in (lambda: model.save(tmp_path / "m.svmk"), lambda: svmkit.export_c(model)):
        with pytest.raises(svmkit.SvmkitError, match="own kernel"):
            refused()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "dual", "rho", "vectors"),
    [
        ({}, -100.877288, 0.424462, 132),
        ({"kernel": "linear"}, -92.473356, -1.050690, 101),
        ({"kernel": "poly"}, -131.800243, -0.165688, 177),
        ({"kernel": "sigmoid"}, -110.099362, -0.333939, 124),
        ({"nu": 0.5}, 9.563391, 0.226612, 145),
        ({"nu": 0.5, "task": "novelty"}, 3366.935440, 54.425690, 141),
        ({"epsilon": 0.1, "task": "regress"}, -95.509946, 0.225125, 200),
        ({"nu": 0.5, "task": "regress"}, -107.405042, 0.331774, 154),
    ],
)
def test_libsvms_figures_for_heart_scale(options, dual, rho, vectors):
    X, y = load_svmlight_file(public_data("files/heart_scale"))
    model = svmkit.train(X, y, C=1, gamma=1 / 13, scale="none", **options)
    assert model.record.objective == pytest.approx(dual, rel=1e-5)
    assert model.intercepts[0] == pytest.approx(-rho if "task" in options else rho, abs=5e-3)
    assert abs(model.n_vectors - vectors) <= 1


@pytest.mark.parametrize(
    ("scale", "C", "gamma", "accuracy"),
    [("none", 1, 0.25, 66.925), ("minmax", 1, 0.25, 96.15), ("minmax", 2, 2, 96.875)],
)
def test_the_accuracies_in_libsvms_guide(scale, C, gamma, accuracy):
    train, test = (
        np.loadtxt(public_data(f"tables/svmguide1.{part}.csv.gz"), delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    model = svmkit.train(train[:, :-1], train[:, -1], C=C, gamma=gamma, scale=scale)
    assert 100 * np.mean(model.predict(test[:, :-1]) == test[:, -1]) == pytest.approx(accuracy, abs=0.1)
