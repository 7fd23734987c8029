"""The compiled header and the model agree on whatever a sensor can send."""

from dataclasses import replace

import numpy as np
import pytest

import svmkit
from svmkit.codegen.header import fingerprint
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.agreement import checked_plan, measure
from svmkit.device.verification import verify
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from tests.codegen.compiling import SANITIZED, answers
from tests.codegen.synthetic import random_model
from tests.crossing import KERNELS, PRECISIONS, Case, make_model, make_rows, refusal
from tests.optimality import blobs


def spoiled(X, values):
    """Each row with one reading replaced."""
    X, rows = X.copy(), np.arange(len(X))
    X[rows, rows % X.shape[1]] = np.resize(values, len(X))
    return X


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_gaps_and_glitches_get_the_models_answer(kernel, precision):
    X, y = blobs(600, 4, classes=3, apart=2)
    X = X * [1, 10, 0.1, 3] + [5, -200, 0, 30]
    model = svmkit.train(X[:300], y[:300], kernel=kernel, C=1, gamma=0.1, pca=3 if precision == "int16" else None)
    for values in [np.nan], [65535, -999, -32768, 4095, 1023]:
        rows = spoiled(X[300:], values)
        got = answers(make_plan(model, precision), rows, flags=SANITIZED)
        assert np.mean(got.predict == model.class_indices(rows)) >= 0.99
        assert not got.in_range.any()
        assert checked_plan(model, precision, rows)[1].n_rows == len(rows)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_window_with_a_missing_sample_gets_the_models_answer(precision):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    windows = random.normal(size=(200, 16, 2)) * (1 + y[:, None, None]) + 3
    model = svmkit.train(windows[:100], y[:100], C=1)
    windows[np.arange(200), random.integers(16, size=200), random.integers(2, size=200)] = np.nan
    result = verify(model, windows[100:], precision=precision, cpu="host")
    assert result.agreement >= 0.99 and result.n_rows == 100


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_reading_that_is_huge_beside_its_spread(precision):
    X, y = blobs(400, 2, apart=2)
    X = (X * [1e-3, 1] + [1000, 0]).astype(np.float32)
    model = svmkit.train(X, y, C=1, gamma=2)
    shrunk = replace(model, record=replace(model.record, origin="shrunk"))  # which keeps it to 32-bit products
    plan = make_plan(shrunk, precision)
    assert not plan.wide
    assert np.abs(answers(plan, X, flags=SANITIZED).scores - model.scores(X)).mean() < 0.02


def test_a_header_that_loses_a_rare_class_is_not_acceptable(monkeypatch):
    X, y = blobs(2000, 2, apart=6)
    keep = (y == 0) | (np.arange(len(y)) < 12)
    model = svmkit.train(X[keep], y[keep], C=1)
    scores = model.scores(X[keep])
    assert measure(model, X[keep], scores).acceptable
    assert not measure(model, X[keep], np.abs(scores)).acceptable
    blind = replace(model, intercepts=model.intercepts + 99)
    monkeypatch.setattr("svmkit.device.verification.make_plan", lambda _, target: make_plan(blind, target))
    assert verify(model, X[keep], cpu="host").faults(0.99) == [
        "float keeps only 0% of the model's answers for one class"
    ]


@pytest.mark.parametrize("seed", [420, 445, 450, None])
def test_a_regression_is_exported_only_in_a_precision_that_holds_on_new_rows(seed, tmp_path):
    if seed is None:
        X = np.random.default_rng(0).lognormal(size=(2000, 6))
        model, rows = svmkit.train(X[:1000], np.log(X[:1000]).sum(axis=1) + X[:1000, 0], C=10), X[1000:]
    else:
        X, y, rows = make_rows(case := Case.of(seed, awkward=True))
        model = make_model(case, X, y, tmp_path)
    rows = model.rows(rows)
    wanted = model.plain_scores(rows)
    exported = [precision for precision in PRECISIONS if not refusal(model, precision)]
    assert exported
    for precision in exported:
        assert np.abs(make_plan(model, precision).scores(rows) - wanted).max() < 0.15 * wanted.std(), precision


def test_whatever_changes_the_answers_changes_the_fingerprint():
    windows = np.random.default_rng(0).normal(size=(40, 16, 2))
    model = svmkit.train(windows, np.arange(40) % 2, C=1, probability=True, rate=100)
    variants = [
        model,
        replace(model, window=replace(model.window, hop=3)),
        replace(model, window=replace(model.window, length=20)),
        replace(model, calibration=replace(model.calibration, slopes=model.calibration.slopes * 2)),
        replace(model, features=replace(model.features, high=model.features.high + 1)),
        replace(model, class_names=model.class_names[::-1]),
    ]
    assert len(set(map(fingerprint, variants))) == len(variants)
    for model in variants[0], random_model()[0]:
        assert (
            fingerprint(from_bytes(to_bytes(model))) == fingerprint(model) == fingerprint(replace(model, cpu="rv32imc"))
        )
