"""The compiled predictor, against the plain definition."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import svmkit
from tests.optimality import blobs


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("d", "classes", "multiclass"), [(3, 2, "ovo"), (40, 5, "ovo"), (7, 4, "ovr")])
def test_large_batches_give_the_plain_scores_and_labels(kernel, d, classes, multiclass):
    X, y = blobs(12_001, d, classes=classes)
    model = svmkit.train(X[:700], y[:700], kernel=kernel, C=3, gamma=0.5 / d, multiclass=multiclass)
    X[-4:, 0] = np.nan, np.inf, -1e30, 1e6
    plain = model.plain_scores(X)
    assert len(X) * model.n_vectors > 2e6
    np.testing.assert_allclose(model.scores(X), plain, rtol=1e-9, atol=1e-9)
    assert np.array_equal(model.class_indices(X), model.decide(plain))


@pytest.mark.parametrize(("classes", "multiclass"), [(2, "ovo"), (3, "ovo"), (3, "ovr")])
def test_rows_closer_to_the_boundary_than_float32_can_tell_get_the_float64_label(classes, multiclass):
    X, y = blobs(900, 30, classes=classes)
    model = svmkit.train(X, y, C=100, gamma=0.02, multiclass=multiclass)
    labels = model.decide(model.plain_scores(X))
    near, far = X[labels == 0][:200], X[labels != 0][:200]
    for _ in range(28):
        middle = (near + far) / 2
        same = (model.decide(model.plain_scores(middle)) == 0)[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    assert (model.class_indices(near) == 0).all()
    assert (model.class_indices(far) != 0).all()


def test_a_dead_sensor_is_an_anomaly_in_a_large_batch_too():
    X, _ = blobs(5000, 3)
    model = svmkit.train(X, nu=0.2, gamma=0.1)
    X[7, 1] = np.nan
    assert model.predict(X)[7] == "anomaly"
    assert model.scores(X)[7, 0] < 0


def test_a_model_that_has_predicted_can_be_pickled_and_changed():
    X, y = blobs(1000, 3)
    model = svmkit.train(X, y, C=1, gamma=1)
    labels = model.predict(X)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), labels)
    assert (replace(model, intercepts=model.intercepts + 1e6).predict(X) == 0).all()
