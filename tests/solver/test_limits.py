"""Threads, memory, and fits that cannot or must not finish."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_iris

import svmkit
from svmkit.model.file import to_bytes
from tests.optimality import blobs
from tests.support import ROOT


@pytest.mark.parametrize(
    "options",
    [{"C": 10}, {"C": 1, "kernel": "linear"}, {"nu": 0.2, "task": "novelty"}, {"C": 1, "task": "regress"}],
    ids=["classify", "linear", "novelty", "regress"],
)
@pytest.mark.parametrize(("d", "classes"), [(5, 2), (60, 2), (60, 4)])
def test_the_thread_count_does_not_change_the_model(options, d, classes):
    X, y = blobs(3000, d, classes=classes)
    files = {to_bytes(svmkit.train(X, y, gamma="auto", cache_mb=8, threads=n, **options)) for n in (1, 2, 5)}
    assert len(files) == 1


def test_the_cache_size_changes_nothing_beyond_the_tolerance():
    X, y = blobs(2500, 80)
    models = [svmkit.train(X, y, C=10, gamma="auto", cache_mb=size) for size in (1, 23, 4096)]
    for model in models[1:]:
        assert model.record.objective == pytest.approx(models[0].record.objective, rel=1e-5)
        assert np.abs(model.scores(X) - models[0].scores(X)).max() < 5e-3


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_memory_stays_within_the_cache_and_a_multiple_of_the_data():
    X, y = blobs(8000, 60, apart=3)
    svmkit.train(X[:3000], y[:3000], C=1, gamma="auto")
    _, peak = peak_bytes(lambda: svmkit.train(X, y, C=1, gamma="auto", cache_mb=10))
    assert peak < 10 * 2**20 + 5 * X.nbytes


def test_memory_stays_flat_over_a_million_predictions_and_many_fits():
    X, y = blobs(300, 4, classes=8)
    model = svmkit.train(X, y, C=1, gamma=0.3)
    rows = np.tile(X, (3400, 1))
    model.predict(rows[:5000])
    assert peak_bytes(lambda: model.predict(rows))[1] < rows.nbytes * 1.5
    left, _ = peak_bytes(lambda: all(svmkit.train(X, y, C=1, gamma=0.3) for _ in range(200)))
    assert left < 2**20


@pytest.mark.parametrize("case", ["huge constant", "degree 7", "random labels"])
def test_hopeless_problems_end_with_a_finite_model_and_the_truth(case):
    rng = np.random.default_rng(0)
    X, y, options = {
        "huge constant": ([[1, 99999], [2, 99999]], [0, 1], {"kernel": "poly", "degree": 2, "gamma": 1}),
        "degree 7": (*load_iris(return_X_y=True), {"kernel": "poly", "degree": 7, "gamma": 4000}),
        "random labels": (rng.normal(size=(200, 5)), rng.integers(2, size=200), {"kernel": "linear", "C": 1e9}),
    }[case]
    model = svmkit.train(X, y, scale="none", **options)
    assert np.isfinite(model.scores(X)).all()
    assert model.record.converged == (model.record.gap < 1e-3)
    assert max(model.record.iterations) <= 21_000_000


def test_degree_30_gives_a_right_model_or_names_the_overflow():
    X, y = load_iris(return_X_y=True)
    model = svmkit.train(X[:100], y[:100], kernel="poly", degree=30, gamma="auto", coef0=1)
    assert np.array_equal(model.predict(X[:100]), y[:100])
    with pytest.raises(svmkit.SvmkitError, match="overflows"):
        svmkit.train(X * 1e4, y, kernel="poly", degree=30, gamma=1, scale="none")


def test_the_iteration_limit_is_kept_and_reported():
    record = svmkit.train(*blobs(2000, 5), C=10, gamma=1, max_iter=50).record
    assert (record.iterations, record.converged) == ((50,), False)
    assert record.gap > 0.1


def test_running_out_of_time_leaves_a_usable_model():
    X, y = blobs(3000, 5, classes=3, apart=3)
    model = svmkit.train(X, y, C=1e3, gamma=1, max_time=1e-9)
    assert not model.record.converged
    assert np.mean(model.predict(X) == y) > 0.6


def test_an_interrupt_stops_every_thread():
    def interrupt(stage, fraction):
        if stage == "training":
            raise KeyboardInterrupt

    X, y = blobs(30_000, 8, apart=0)  # hours of work, if the threads went on
    with pytest.raises(KeyboardInterrupt):
        svmkit.train(X, y, C=1e7, gamma=0.5, max_iter=10**12, progress=interrupt)


def test_a_processor_with_narrow_vectors_gets_the_same_answers(tmp_path):
    script = """
import svmkit
from svmkit.solver.numba_hooks import LANE_BYTES
from tests.optimality import blobs, c_svc_violation
X, y = blobs(900, 50)
stages = []
model = svmkit.train(X, y, C=10, gamma=0.02, progress=lambda stage, fraction: stages.append(stage))
assert LANE_BYTES == 64 and "compiling" in stages[0]
assert c_svc_violation(model, X, y, 10) < 2e-3
assert (model.class_indices(X) == model.decide(model.plain_scores(X))).all()
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, check=True)
