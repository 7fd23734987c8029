"""scikit-learn's models beside their imported twins, which gives the report's tests independent answers."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, load_iris
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import svmkit
from svmkit.data.dataset import Dataset
from svmkit.model.decision import Calibration

AWKWARD = ("=1+1", "[bold]$\\x$ <b>苹果</b>", '_a,"b"')


@cache
def example(kind="vote", labels=("a", "b", "c"), n_features=4, kernel="rbf"):
    """Trained on the even rows; the odd ones are for testing."""
    X, y = load_diabetes(return_X_y=True) if kind == "regress" else load_iris(return_X_y=True)
    X = X[:, :n_features] + np.random.default_rng(0).normal(0, 1e-3, (len(X), n_features))  # so that no row repeats
    if kind == "sign":
        X, y = X[50:], y[50:] - 1
    if kind != "regress":
        y = np.array(labels)[y]
    estimator = {
        "regress": SVR(C=30, kernel=kernel),
        "novelty": OneClassSVM(nu=0.1, kernel=kernel),
        "argmax": OneVsRestClassifier(SVC(kernel=kernel)),
    }.get(kind, SVC(kernel=kernel, decision_function_shape="ovo"))
    train = slice(50, 100, 2) if kind == "novelty" else slice(0, None, 2)
    reference = make_pipeline(StandardScaler(), estimator).fit(X[train], y[train])
    model = svmkit.from_sklearn(reference, X[train])
    return SimpleNamespace(
        model=model,
        reference=reference,
        train=Dataset(X[train], None if kind == "novelty" else y[train], model.features.names, model.task),
        test=Dataset(X[1::2], y[1::2], model.features.names, model.task),
    )


def calibrated(model):
    return replace(model, calibration=Calibration(np.full(model.n_scores, 3.0), np.full(model.n_scores, 0.1)))


def saved(folder, model, data):
    """The paths of a model file and a CSV file."""
    model.save(folder / "m.svmk")
    frame = pd.DataFrame(data.X, columns=data.feature_names)
    frame = frame if data.y is None else frame.assign(label=data.y)
    frame.to_csv(folder / "rows.csv", index=False, na_rep="nan")
    return folder / "m.svmk", folder / "rows.csv"


def assert_refused(result, words):
    assert result.status == 1
    assert result.out == ""
    assert result.err.splitlines()[-1].startswith("error: ")
    assert words in result.err.splitlines()[-1]
