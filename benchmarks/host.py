"""Start-up, single rows, growth with the rows, and the share of the matrix-multiply peak; on made-up data."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.svm import SVC

import svmkit
from benchmarks import common
from svmkit.kernel import Kernel
from svmkit.solver.formulations import one_class
from svmkit.solver.runner import Limits
from svmkit.solver.strategy import Solver

IRIS = Path(__file__).parent.parent / "models" / "iris.csv"
PEER_SCRIPT = "from sklearn import datasets, svm; svm.SVC().fit(*datasets.load_iris(return_X_y=True))"


def process_seconds(*arguments, repeats=7, **environment):
    command = [sys.executable, *map(str, arguments)]
    return common.best_time(
        lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | environment), repeats, 20
    )[0]


def start_up(folder):
    model = folder / "iris.svmk"
    train = "-m", "svmkit", "train", IRIS, "-o", model
    common.print_header("whole process, on iris", "seconds")
    times = {
        "first `svmkit train` ever": process_seconds(*train, repeats=1, NUMBA_CACHE_DIR=str(folder)),
        "`svmkit train`, with its search": process_seconds(*train),
        "`svmkit train -C 1`": process_seconds(*train, "-C", 1),
        "a script that fits scikit-learn's SVC": process_seconds("-c", PEER_SCRIPT),
        "`svmkit predict`": process_seconds("-m", "svmkit", "predict", model, IRIS),
        "`svmkit export`": process_seconds("-m", "svmkit", "export", model, "-o", folder / "iris.h"),
        "`svmkit --help`": process_seconds("-m", "svmkit", "--help"),
    }
    for row in times.items():
        common.print_row(*row)
    first, searching, _, peer, *_ = times.values()
    common.print_target("\nFirst run", first, 15, at_most=True)
    common.print_target("Later runs, over scikit-learn's script", searching / peer, 1, at_most=True)


def single_rows():
    common.print_header("one row from Python", "scikit-learn, microseconds", "svmkit")
    for n, d, classes in ((150, 4, 3), (3000, 60, 2), (8000, 16, 26)):
        X, y = make_classification(n, d, n_informative=d, n_redundant=0, n_classes=classes, random_state=0)
        model, peer = svmkit.train(X, y, C=10, gamma="scale", scale="none"), SVC(C=10).fit(X, y)
        times = [common.best_time(lambda m=m, X=X: m.predict(X[:1]), repeats=300)[0] * 1e6 for m in (peer, model)]
        common.print_row(f"{model.n_vectors} vectors x {d}, {classes} classes", *map(round, times))


def growth():
    common.print_header("rows x 20", "kernel", "seconds", "vectors", "peak MB", "data MB")
    for kernel in ("rbf", "linear"):
        for n in (50_000, 500_000):
            X, y = make_classification(n, 20, n_informative=10, random_state=0)

            def fit(X=X, y=y, kernel=kernel):
                return svmkit.train(X, y, kernel=kernel, C=1, gamma="auto")

            tracemalloc.start()
            seconds, model = common.best_time(fit, 2)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            common.print_row(n, kernel, seconds, model.n_vectors, round(peak / 1e6), round(X.nbytes / 1e6))


def peak_share(n=8000, d=784):
    """A one-class start with every alpha at its bound makes the solver compute each kernel value exactly once."""
    Z = np.random.default_rng(0).normal(size=(n, d))
    solver = Solver(Kernel("rbf", 1 / d), Z, Limits())

    def every_value():
        solver.solve(one_class(np.array([0, n]), np.arange(n), np.ones(n), 1.0, np.ones(n)), lambda fraction: None)

    ours = 2 * n * n * d / common.best_time(every_value, budget=3)[0] / 1e9
    a, b = Z[:4000].astype(np.float32), Z[4000:].T.astype(np.float32)
    blas = 2 * 4000 * 4000 * d / common.best_time(lambda: a @ b)[0] / 1e9
    print(f"\nKernel values at {d} features: {ours:.0f} GFLOP/s, {ours / blas:.0%} of NumPy's float32 {blas:.0f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
    single_rows()
    growth()
    peak_share()


if __name__ == "__main__":
    main()
