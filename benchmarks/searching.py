"""The default search, `tune` and probabilities, beside scikit-learn's GridSearchCV and sigmoid calibration."""

import warnings

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmkit
from benchmarks import common
from svmkit.fitting.splits import Splitter

AS_THE_PEER = {"class_weight": "none", "metric": "accuracy"}  # which does not balance a rare class


def grid_for(table):
    return {"C": [0.1, 1, 10, 100, 1000], "gamma": [4.0**power / table.X.shape[1] for power in range(-3, 3)]}


def peer_search(table):
    grid = {f"svc__{name}": values for name, values in grid_for(table).items()}
    pipeline = make_pipeline(StandardScaler(), SVC(cache_size=2000))
    return GridSearchCV(
        pipeline, grid, cv=PredefinedSplit(Splitter.of(table.task, table.X, table.y, None, 0).folds(5)), n_jobs=2
    ).fit(table.X, table.y)


def accuracy(model, table):
    return 100 * float(np.mean(model.predict(table.X_test) == table.y_test))


def searches(tables, most_values):
    """Past `most_values`, where GridSearchCV takes from many minutes to days, only svmkit's default runs."""
    common.print_header(
        "table",
        "default: accuracy",
        "vectors",
        "seconds",
        "grid: accuracy",
        "vectors",
        "GridSearchCV seconds",
        "tune seconds",
        "speed-up",
        "worst score difference",
    )
    shortfalls, speedups = [], []
    for table in tables:
        seconds, model = common.best_time(lambda table=table: svmkit.train(table.X, table.y), 2)
        cells = [table.name, f"{accuracy(model, table):.2f}", model.n_vectors, seconds]
        if len(table.X) ** 2 * (table.X.shape[1] + 20) > most_values:
            common.print_row(*cells, *"-" * 6)
            continue
        tuning, tuned = common.best_time(
            lambda table=table: svmkit.tune(table.X, table.y, grid_for(table), **AS_THE_PEER), 2
        )
        peer_seconds, peer = common.best_time(lambda table=table: peer_search(table), 1)
        peer_seconds -= peer.refit_time_
        scores = {(result.options["C"], result.options["gamma"]): result.score for result in tuned}
        ours = [scores[setting["svc__C"], setting["svc__gamma"]] for setting in peer.cv_results_["params"]]
        difference = float(np.abs(ours - peer.cv_results_["mean_test_score"]).max())
        vectors, speedup = len(peer.best_estimator_[-1].support_), peer_seconds / tuning
        common.print_row(*cells, f"{accuracy(peer, table):.2f}", vectors, peer_seconds, tuning, speedup, difference)
        shortfalls.append(accuracy(peer, table) - accuracy(model, table))
        speedups += [speedup] * (len(table.X) >= 3000)
    if shortfalls:
        common.print_target("\nMean points below the grid", np.mean(shortfalls), 0.5, at_most=True)
    if speedups:
        common.print_target("tune's speed-up from 3,000 rows, least", min(speedups), 15)


def probabilities(tables):
    common.print_header("log loss", "scikit-learn", "svmkit", "ratio")
    ratios = []
    for table in tables:
        peer = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC(C=10, gamma="auto")), ensemble=False)
        theirs = peer.fit(table.X, table.y).predict_proba(table.X_test)
        ours = svmkit.train(table.X, table.y, C=10, gamma="auto", probability=True).probabilities(table.X_test)
        losses = [float(log_loss(table.y_test, p, labels=peer.classes_)) for p in (theirs, ours)]
        ratios.append(losses[1] / losses[0])
        common.print_row(table.name, *losses, ratios[-1])
    common.print_target("\nLog loss over scikit-learn's, worst", max(ratios), 1.1, at_most=True)


def main():
    parser = common.argument_parser(__doc__)
    parser.add_argument("--most-values", type=float, default=2.5e9, help="rows squared x (features + 20), for the peer")
    parser.add_argument("--part", choices=["search", "probability"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = [
        common.load_table(arguments.data, name) for name in arguments.tables or common.table_names(arguments.data)
    ]
    tables = [table for table in tables if table.task == "classify"]
    if arguments.part != "probability":
        searches(tables, arguments.most_values)
    if arguments.part != "search":
        probabilities([table for table in tables if table.X.size < 1e6])


if __name__ == "__main__":
    main()
