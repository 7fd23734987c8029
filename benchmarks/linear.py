"""The linear kernel at C=1, beside scikit-learn's SVC and LinearSVC (whose intercept is penalised, so it is easier)."""

import warnings

import numpy as np
from sklearn.svm import SVC, LinearSVC

import svmkit
from benchmarks import common


def measure(table):
    ours, model = common.best_time(lambda: svmkit.train(table.X, table.y, kernel="linear", C=1))
    Z, Z_test = model.transform.apply(table.X), model.transform.apply(table.X_test)
    cells, seconds = [], []
    for peer in (SVC(kernel="linear", cache_size=2000), LinearSVC(loss="hinge"), LinearSVC()):
        seconds.append(common.best_time(lambda peer=peer: peer.fit(Z, table.y))[0])
        cells.append(f"{seconds[-1]:.3g} s, {peer.score(Z_test, table.y_test):.2%}")
    common.print_row(table.name, *cells, f"{ours:.3g} s, {np.mean(model.predict(table.X_test) == table.y_test):.2%}")
    return seconds[0] / ours


def main():
    arguments = common.argument_parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    common.print_header("table", "SVC", "LinearSVC, hinge", "LinearSVC, squared hinge", "svmkit")
    speedups = [measure(common.load_table(arguments.data, name)) for name in arguments.tables or ["ijcnn1", "a9a"]]
    common.print_target("\nSpeed-up over SVC, least", min(speedups), 10)


if __name__ == "__main__":
    main()
