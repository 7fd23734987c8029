"""Training and batch prediction, beside scikit-learn and scikit-learn-intelex, with the objective that each reaches.

svmkit is given raw rows and fits its scaler within the time; the peers are given rows that are scaled already.
"""

import gc
import time
import warnings

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel
from sklearnex import svm as intel

import svmkit
from benchmarks import common

CACHE_MB = 2000
# C or nu, and gamma times the features.
SETTINGS = {
    "classify": [("C", 10.0, 1.0), ("C", 1.0, 4.0)],
    "regress": [("C", 10.0, 1.0), ("C", 1.0, 4.0)],
    "novelty": [("nu", 0.05, 1.0), ("nu", 0.2, 4.0)],
    "nu-classify": [("nu", 0.3, 1.0)],
    "nu-regress": [("nu", 0.5, 1.0)],
}
ESTIMATORS = {
    "classify": "SVC",
    "regress": "SVR",
    "novelty": "OneClassSVM",
    "nu-classify": "NuSVC",
    "nu-regress": "NuSVR",
}
SOME_TABLES = {
    "novelty": ["thyroid_oc", "spam", "satimage", "eeg", "shuttle"],
    "nu-classify": ["spam", "phoneme", "dna", "eeg"],
}
PREDICTED_ROWS = 5000


def rested(work, **limits):
    """Each library's threads spin for a while after a call, which would slow the next one's."""
    gc.collect()
    time.sleep(0.25)
    return common.best_time(work, **limits)


def objective(kind, Z, y, gamma, nu, rows, alphas):
    """The dual in float64, for one sub-problem."""
    if kind == "nu-classify":
        alphas = alphas * nu * len(Z) / np.abs(alphas).sum()
    V = Z[rows]
    blocks = np.array_split(np.arange(len(rows)), len(rows) // 512 + 1)
    bend = sum(alphas[block] @ rbf_kernel(V[block], V, gamma=gamma) @ alphas for block in blocks) / 2
    if kind == "classify":
        return bend - np.abs(alphas).sum()
    if kind.endswith("regress"):
        return bend - y[rows] @ alphas + (0.1 * np.abs(alphas).sum() if kind == "regress" else 0)
    return bend


def excess(kind, Z, y, gamma, nu, model, peer):
    """How much worse svmkit's objective is than LIBSVM's, as a share; summed over class pairs."""
    ours, theirs, alphas = 0.0, 0.0, model.alphas
    unit = y.std() if kind.endswith("regress") else 1.0
    y = (y - y.mean()) / unit if kind.endswith("regress") else y
    ends = np.cumsum(peer.n_support_)
    pairs = zip(*np.triu_indices(model.n_classes, 1), strict=True) if model.rule == "vote" else [None]
    for score, pair in enumerate(pairs):
        part, rows, values = Z, peer.support_, peer.dual_coef_[0]
        if pair is not None:
            first, second = (slice(ends[k] - peer.n_support_[k], ends[k]) for k in pair)
            rows = np.r_[peer.support_[first], peer.support_[second]]
            values = np.r_[peer.dual_coef_[pair[1] - 1, first], peer.dual_coef_[pair[0], second]]
            nu_here = nu * np.isin(y, model.classes[list(pair)]).mean()
        else:
            nu_here = nu
        theirs += objective(kind, part, y, gamma, nu_here, rows[values != 0], values[values != 0])
        own = slice(alphas.starts[score], alphas.starts[score + 1])
        ours += objective(
            kind, part, y, gamma, nu_here, model.source_rows[alphas.columns[own]], alphas.values[own] / unit
        )
    return (ours - theirs) / abs(theirs)


def measure(kind, table, name, value, width, skip_libsvm):
    gamma, task = width / table.X.shape[1], kind.removeprefix("nu-")
    y = table.y.astype(float) if task == "regress" else table.y
    options = {name: value, "gamma": gamma}
    ours, model = rested(
        lambda: svmkit.train(table.X, None if task == "novelty" else y, task=task, cache_mb=CACHE_MB, **options),
        repeats=7,
    )
    Z, rows = model.transform.apply(table.X), table.X_test[:PREDICTED_ROWS]
    Z32, Z_test = Z.astype(np.float32), model.transform.apply(rows)
    target = (y - y.mean()) / y.std() if task == "regress" else np.unique(y, return_inverse=True)[1]
    model.predict(rows)
    ours_predict = rested(lambda: model.predict(rows), repeats=7, budget=0.3)[0]
    peer_fit, peer, intel_fit, intel_predict, worse = np.inf, None, np.inf, np.nan, np.nan
    if hasattr(intel, ESTIMATORS[kind]):
        estimator = getattr(intel, ESTIMATORS[kind])(cache_size=CACHE_MB, **options)
        intel_fit = rested(lambda: estimator.fit(Z32, target))[0]
        Z32_test = Z_test.astype(np.float32)
        intel_predict = common.best_time(lambda: estimator.predict(Z32_test), budget=0.3)[0]
    if not (skip_libsvm and len(Z) ** 2 * Z.shape[1] > 1e11):
        peer_fit, peer = rested(lambda: getattr(svm, ESTIMATORS[kind])(cache_size=CACHE_MB, **options).fit(Z, target))
        worse = excess(kind, Z, y, gamma, value, model, peer)
    speedup = min(peer_fit, intel_fit) / ours
    figures = [peer_fit, intel_fit, ours, speedup, worse, intel_predict, ours_predict]
    cells = [figure if np.isfinite(figure) else "-" for figure in map(float, figures)]
    common.print_row(table.name, f"{name} {value:g}, {width:g}/d", *cells)
    return speedup, worse, intel_predict / ours_predict


def main():
    parser = common.argument_parser(__doc__)
    parser.add_argument("--kinds", type=lambda text: text.split(","), default=list(SETTINGS))
    parser.add_argument("--quick", action="store_true", help="leave out scikit-learn where it takes minutes")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = [
        common.load_table(arguments.data, name) for name in arguments.tables or common.table_names(arguments.data)
    ]
    for options in ({"C": 1}, {"nu": 0.1, "task": "novelty"}):  # loads the compiled code
        svmkit.train(np.random.default_rng(0).normal(size=(5000, 2)), np.arange(5000) % 2, **options)
    for kind in arguments.kinds:
        chosen = [
            table
            for table in tables
            if len(table.X) >= 1000
            and (table.name in SOME_TABLES[kind] if kind in SOME_TABLES else kind.endswith(table.task))
        ]
        if not chosen:
            continue
        common.print_header(
            kind, "setting", "scikit-learn", "intelex", "svmkit", "speed-up", "objective", "predict: intelex", "svmkit"
        )
        results = [measure(kind, table, *setting, arguments.quick) for table in chosen for setting in SETTINGS[kind]]
        speedups, worse, predicting = np.array(results).T
        print()
        common.print_target("Training, geometric mean", common.geometric_mean(speedups), 5)
        common.print_target("Training, least", speedups.min(), 1.5)
        common.print_target("Objective above LIBSVM's, worst", np.nanmax(worse), 1e-4, at_most=True)
        if np.isfinite(predicting).all():
            common.print_target("Batch prediction, geometric mean", common.geometric_mean(predicting), 2)


if __name__ == "__main__":
    main()
