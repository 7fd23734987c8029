"""What the scikit-learn estimators add to the time of `svmkit.train` on the same problem."""

import math
from functools import partial

import numpy as np
from sklearn.preprocessing import scale

import svmkit
from benchmarks.common import (
    argument_parser,
    best_time,
    load_table,
    print_header,
    print_row,
    print_target,
    table_names,
)
from svmkit import sklearn

LEAST_ROWS = 3000
ROUNDS = 3


def problems(table):
    """Each estimator with its defaults, its targets, and the same problem in `train`'s words."""
    if table.task == "regress":
        y = scale(table.y)
        yield sklearn.SVR(), y, {"task": "regress", "C": 1.0, "epsilon": 0.1}
        yield sklearn.NuSVR(), y, {"task": "regress", "C": 1.0, "nu": 0.5}
    else:
        counts = np.unique(table.y, return_counts=True)[1]
        nu = min(0.5, float(counts.min() / (counts.min() + counts.max())))  # half the largest that is feasible
        yield sklearn.SVC(), table.y, {"task": "classify", "C": 1.0}
        yield sklearn.NuSVC(nu=nu), table.y, {"task": "classify", "nu": nu}
    yield sklearn.OneClassSVM(nu=0.1), None, {"task": "novelty", "nu": 0.1}


def side_by_side(*works):
    """The best time of each, taking turns so that a slow spell hurts both."""
    best = [math.inf] * len(works)
    for _ in range(ROUNDS):
        best = [min(seconds, best_time(work, budget=0.3)[0]) for seconds, work in zip(best, works, strict=True)]
    return best


def main():
    arguments = argument_parser(__doc__).parse_args()
    print_header("table", "rows", "estimator", "train, s", "fit, s", "ratio")
    ratios = []
    for name in arguments.tables or table_names(arguments.data):
        table = load_table(arguments.data, name)
        if len(table.X) < LEAST_ROWS and not arguments.tables:
            continue
        X = scale(table.X)
        for estimator, y, settings in problems(table):
            direct = partial(svmkit.train, X, y, gamma="scale", scale="none", **settings)
            train_time, fit_time = side_by_side(direct, partial(estimator.fit, X, y))
            ratios.append(fit_time / train_time)
            print_row(name, len(X), type(estimator).__name__, train_time, fit_time, ratios[-1])
    print_target("\nLargest ratio", max(ratios), 1.1, at_most=True)


if __name__ == "__main__":
    main()
