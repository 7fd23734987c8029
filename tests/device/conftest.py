from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import datasets
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import svmkit

RECIPES = {
    "iris": (datasets.load_iris, SVC(C=10)),
    "cancer": (datasets.load_breast_cancer, SVC(C=10)),
    "digits": (datasets.load_digits, SVC(C=10)),
    "diabetes": (datasets.load_diabetes, SVR(C=100, epsilon=60)),
    "novelty": (datasets.load_wine, OneClassSVM(nu=0.1)),
}


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A model fitted by scikit-learn, as a file, with its test rows as a CSV and scikit-learn's answers for them."""

    @cache
    def make(name):
        load, estimator = RECIPES[name]
        table, folder = load(), tmp_path_factory.mktemp(name)
        X, y = table.data, table.target if name == "diabetes" else table.target_names[table.target]
        test = np.arange(len(X)) % 4 == 0
        fitted = make_pipeline(StandardScaler(), estimator).fit(X[~test], y[~test])
        model = svmkit.from_sklearn(fitted, X[~test])
        model.save(folder / "model.svmk")
        columns = [X[test]] if name == "novelty" else [X[test], y[test]]
        header = [*model.features.names, "label"][: X.shape[1] + len(columns) - 1]
        np.savetxt(folder / "test.csv", np.vstack([header, np.column_stack(columns)]), "%s", ",")
        files = {"file": folder / "model.svmk", "csv": folder / "test.csv"}
        return SimpleNamespace(model=model, X=X[test], y=y[test], answers=fitted.predict(X[test]), **files)

    return make
