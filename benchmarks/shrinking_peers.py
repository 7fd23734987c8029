"""The best random forest and float MLP that emlearn can export within a budget, and the best int8 MLP.

Every doubt goes their way. They are sized on the Cortex-M4F, whose FPU spares them the software floats that a
Cortex-M0+ would link, and the forest is handed readings that are already scaled to integers. The MLP loses its
softmax, which changes no class, and with it the maths library, beside which no network would fit 4 kB.
"""

import warnings
from bisect import bisect
from copy import deepcopy
from functools import partial
from itertools import product
from types import SimpleNamespace
from unittest import mock

import emlearn
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from benchmarks.int8_mlp import Network
from svmkit.device import rig
from svmkit.device.calls import Call

np.seterr(all="warn", under="ignore")  # importing emlearn makes NumPy raise on every underflow

CPU = "cortex-m4f"
FLAGS = ("-Os", "-fsingle-precision-constant", f"-I{emlearn.includedir}")
# A ReLU network never runs these.
NO_LIBM = "#include <math.h>\n" + "".join(f"#define {name}(x) (x)\n" for name in ("expf", "logf", "tanhf"))


def best_forest(table, budget):
    scaler = QuantileTransformer(n_quantiles=min(len(table.X), 1000), random_state=0).fit(table.X)
    X, X_test = (np.rint(scaler.transform(rows) * 255) for rows in (table.X, table.X_test))
    choices = [partial(_forest, n_trees=n, share=share) for n, share in product((1, 3, 7, 15, 31), ("sqrt", 0.6))]
    return _best(choices, X, table.y, X_test, table.y_test, budget)


def best_mlp(table, budget):
    choices = [partial(_mlp, n_layers=n, alpha=alpha) for n, alpha in product((1, 2), (1e-3, 1e-1))]
    return _best(choices, table.X, table.y, table.X_test, table.y_test, budget)


def best_int8_mlp(table, budget):
    """On the Cortex-M0+. Gives (accuracy, the worst cycles if the budget has a time, else bytes)."""
    timed = budget.cycles < np.inf
    flags = ("-O2", "-funroll-loops") if timed else ("-Os",)
    classes, y = np.unique(table.y, return_inverse=True)
    X_fit, X_held, y_fit, y_held = train_test_split(table.X, y, test_size=0.2, random_state=0, stratify=y)

    def run(network, X):
        peer = network.as_peer()
        return rig.run(peer.header, peer.call, network.readings(X), budget.cpu, flags=flags, count=8)

    def used(network):
        done = run(network, X_held[:8])
        return done.worst("cycles") if timed else done.flash

    def too_large(widths):
        with mock.patch("benchmarks.int8_mlp.STEPS", 1):
            return used(Network(X_fit, y_fit, widths, 0)) > min(budget.cycles, budget.flash)

    shapes = [[bisect(range(1, 400), False, key=lambda width, n=n: too_large([width] * n))] * n for n in (1, 2)]
    choices = [(widths, noise) for widths in shapes for noise in (0, 0.2) if widths[0]]
    if not choices:
        return None, None
    widths, noise = max(choices, key=lambda own: Network(X_fit, y_fit, *own).score(X_held, y_held))
    while used(network := Network(table.X, y, widths, noise)) > min(budget.cycles, budget.flash):
        widths = [width - 1 for width in widths]  # training gave it numbers that take more
    answers = run(network, table.X_test).values
    assert np.mean(answers == network.predict(table.X_test)) > 0.98, "the C is not the model that was fitted"
    return 100 * np.mean(classes[answers] == table.y_test), used(network)


def quickest_forest(table, budget):
    """As many trees as the time allows on the Cortex-M0+, with 12,000 leaves in all. Gives (accuracy, worst cycles)."""
    scaler = QuantileTransformer(n_quantiles=min(len(table.X), 1000), random_state=0).fit(table.X)
    X, X_test = (np.rint(scaler.transform(rows) * 255) for rows in (table.X, table.X_test))
    classes, y = np.unique(table.y, return_inverse=True)
    forests = (
        RandomForestClassifier(n, max_leaf_nodes=12_000 // n, max_features=share, oob_score=True, random_state=0)
        for n, share in product((24, 64), ("sqrt", 0.6))
    )
    with warnings.catch_warnings(action="ignore"):
        forest = max((own.fit(X, y) for own in forests), key=lambda own: own.oob_score_)
    while True:
        peer = _exported(forest)
        run = rig.run(peer.header, peer.call, X_test, budget.cpu, flags=FLAGS)
        if (cycles := run.worst("cycles")) <= budget.cycles:
            return 100 * np.mean(classes[run.values] == table.y_test), cycles
        forest.estimators_ = forest.estimators_[: int(len(forest.estimators_) * 0.98 * budget.cycles / cycles)]


def _exported(forest):
    size, code = forest.n_features_in_, emlearn.convert(forest, method="inline", dtype="int32_t").save(name="forest")
    header = f"{code}\nstatic int peer(const int32_t *x) {{ return forest_predict(x, {size}); }}\n"
    return SimpleNamespace(estimator=forest, header=header, call=Call("peer", "int32_t", size, "int"))


def _best(choices, X, y, X_test, y_test, budget):
    """Choose on a fifth of the training rows, fit again on all, and run the C. Gives (accuracy, bytes)."""
    classes, y = np.unique(y, return_inverse=True)
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=0, stratify=y)

    def held_accuracy(choice):
        peer = choice(X_fit, y_fit, budget)
        return peer.estimator.score(X_held, y_held) if peer else -1

    peer = max(choices, key=held_accuracy)(X, y, budget)
    if peer is None:
        return None, None
    run = rig.run(peer.header, peer.call, X_test, CPU, flags=FLAGS, count=0)
    assert run.flash <= budget
    assert np.mean(run.values == peer.estimator.predict(X_test)) > 0.95, "the C is not the model that was fitted"
    return 100 * np.mean(classes[run.values] == y_test), run.flash


def _forest(X, y, budget, *, n_trees, share):
    call = Call("peer", "int32_t", X.shape[1], "int")

    def build(n_leaves):
        forest = RandomForestClassifier(n_trees, max_leaf_nodes=n_leaves, max_features=share, random_state=0)
        return _exported(forest.set_params(bootstrap=n_trees > 3).fit(X, y))

    # The size grows in step with the leaves, so a few corrections come close to the budget.
    best, best_size, n_leaves = None, 0, budget // (8 * n_trees)
    for attempt in range(8):
        peer = build(max(n_leaves, 2))
        size = rig.flash_bytes(peer.header, call, CPU, flags=FLAGS)
        if best_size < size <= budget:
            best, best_size = peer, size
        if best and (best_size > 0.94 * budget or attempt >= 3):
            break
        n_leaves = int(n_leaves * 0.98 * budget / size)
    return best


def _mlp(X, y, budget, *, n_layers, alpha):
    n_features, n_outputs = X.shape[1], 1 if y.max() == 1 else y.max() + 1
    call = Call("peer", "float", n_features, "int")

    def build(width, epochs):
        scaler = StandardScaler().fit(X)
        net = MLPClassifier([width] * n_layers, alpha=alpha, learning_rate_init=0.005, max_iter=epochs, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            net.fit(scaler.transform(X), y)
        net.coefs_[0] = net.coefs_[0] / scaler.scale_[:, None]  # the scaler then costs nothing
        net.intercepts_[0] = net.intercepts_[0] - scaler.mean_ @ net.coefs_[0]
        bare = deepcopy(net)
        bare.out_activation_ = "identity"
        bare.intercepts_[-1] += 0.5  # emlearn compares a single output with a half
        with mock.patch("emlearn.common.CompiledClassifier"):  # or it would build a program for this computer too
            code = emlearn.convert(bare, method="loadable").save(name="net")
        header = f"{NO_LIBM}{code}\nstatic int peer(const float *x) {{ return net_predict(x, {n_features}); }}\n"
        return SimpleNamespace(estimator=net, header=header, call=call)

    def weights(width):
        return 4 * (width * (n_features + 1) + (n_layers - 1) * width * (width + 1) + (width + 1) * n_outputs)

    code_bytes = rig.flash_bytes(build(8, 1).header, call, CPU, flags=FLAGS) - weights(8) + 32
    widths = [width for width in range(1, 257) if code_bytes + weights(width) <= budget]
    return build(widths[-1], 300) if widths else None
