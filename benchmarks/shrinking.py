"""Accuracy within a flash budget, on test rows, from the compiled header: python -m benchmarks.shrinking DATA_FOLDER"""

import statistics
from functools import cache

import numpy as np

import svmkit
from benchmarks.common import argument_parser, best_time, load_table, print_header, print_row, print_target
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.model.file import to_bytes

NINE = ["digits", "spam", "satimage", "phoneme", "svmguide1", "gesture", "drybean", "bearing", "eeg"]
BUDGETS = (4096, 16384)


def measure(model, table):
    """Accuracy in percent, or RMSE."""
    return score(model.predict(table.X_test), table)


def score(answers, table):
    if table.task == "regress":
        return float(np.sqrt(np.mean((answers - table.y_test) ** 2)))
    return float(100 * np.mean(answers == table.y_test))


def on_device(small, table, budget):
    """The score and the linked size of the real header, on the core that the model was shrunk for."""
    run = rig.run(svmkit.export_c(small), Calls.of(small).predict, table.X_test, small.cpu, count=0)
    assert run.flash <= budget, f"{table.name} takes {run.flash} bytes of {budget}"
    return score(run.values if table.task == "regress" else small.classes[run.values], table), run.flash


def full_model(table):
    return svmkit.train(table.X, table.y, task=table.task, C=10, gamma=1 / table.X.shape[1])


def shrunk_cells(full, table, budget, cpu=None):
    small = svmkit.shrink(full, table.X, table.y, flash=budget, cpu=cpu)
    result, flash = on_device(small, table, budget)
    return result, [f"{result:.4g}", flash, "linear" if small.kernel.name == "linear" else small.n_vectors]


def against_full(load, names):
    print_header("Table", "Full, %", "Vectors", "4 kB, %", "Bytes", "Vectors", "16 kB, %", "Bytes", "Vectors")
    losses = []
    for table in map(load, names or NINE):
        full = full_model(table)
        before, results = measure(full, table), [shrunk_cells(full, table, budget) for budget in BUDGETS]
        losses.append([before - after for after, _ in results])
        print_row(table.name, f"{before:.4g}", full.n_vectors, *(cell for _, cells in results for cell in cells))
    print_target("Tables within 1 point at 4 kB", sum(small <= 1 for small, _ in losses), 7)
    print_target("Tables within 0.5 point at 16 kB", sum(large <= 0.5 for _, large in losses), 8)
    print(f"Worst fall from 4 kB to 16 kB: {max(large - small for small, large in losses):.2f} points")


def against_peers(load, names):
    from benchmarks.shrinking_peers import best_forest, best_mlp

    searched = cache(lambda name: svmkit.train(load(name).X, load(name).y, task="classify"))
    for budget in BUDGETS:
        print_header(f"{budget // 1024} kB", "svmkit, %", "Bytes", "Forest, %", "Bytes", "MLP, %", "Bytes")
        accuracies = []
        for table in map(load, names or NINE):
            # What `train --flash` does, with one search for both budgets.
            small = svmkit.shrink(searched(table.name), table.X, table.y, flash=budget)
            results = [on_device(small, table, budget), best_forest(table, budget), best_mlp(table, budget)]
            accuracies.append([accuracy for accuracy, _ in results])
            cells = [("-", "-") if accuracy is None else (f"{accuracy:.4g}", size) for accuracy, size in results]
            print_row(table.name, *(cell for pair in cells for cell in pair))
        for column, peer in (1, "forest"), (2, "MLP"):
            leads = [row[0] - row[column] for row in accuracies if row[column] is not None]
            print_target(f"Mean lead over the {peer}, in points", statistics.fmean(leads), 0)


def special_cases(load, names):
    cases = [
        ("letter", 65536, "cortex-m0plus", 96),
        ("letter", 16384, "cortex-m0plus", 92),
        ("digits", 16384, "atmega328p", 97),
        ("concrete", 4096, "cortex-m0plus", None),
        ("abalone", 4096, "cortex-m0plus", None),
    ]
    print_header("Table", "Budget", "Core", "Full: % or RMSE", "Shrunk", "Bytes", "Vectors", "Target", "Met")
    for name, budget, cpu, target in cases:
        if not names or name in names:
            table = load(name)
            full = full_model(table)
            before, (after, cells) = measure(full, table), shrunk_cells(full, table, budget, cpu)
            met = after >= target if target else after <= 1.05 * before
            goal = target or f"{1.05 * before:.4g}"
            print_row(name, f"{budget // 1024} kB", cpu, f"{before:.4g}", *cells, goal, "yes" if met else "NO")


def timing(load, names):
    print_header("Table", "Rows", "Seconds at 4 kB", "Same bytes from the same seed")
    slowest = 0
    for table in map(load, names or ["letter", "ijcnn1", "a9a"]):
        table = table._replace(X=table.X[:15000], y=table.y[:15000])
        full = full_model(table)

        def shrink(full=full, table=table):
            return to_bytes(svmkit.shrink(full, table.X, table.y, flash=4096))

        (seconds, first), (_, second) = best_time(shrink, repeats=1), best_time(shrink, repeats=1)
        slowest = max(slowest, seconds)
        print_row(table.name, len(table.X), seconds, "yes" if first == second else "NO")
    print_target("Slowest, in seconds", slowest, 30, at_most=True)


PARTS = {"full": against_full, "peers": against_peers, "special": special_cases, "time": timing}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; repeat for more")
    arguments = parser.parse_args()
    load = cache(lambda name: load_table(arguments.data, name))
    for part in arguments.part or PARTS:
        PARTS[part](load, arguments.tables)


if __name__ == "__main__":
    main()
