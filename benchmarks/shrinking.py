"""Accuracy within a flash budget, on test rows, from the compiled header: python -m benchmarks.shrinking DATA_FOLDER"""

import statistics
from functools import cache, partial

import numpy as np

import svmkit
from benchmarks.common import argument_parser, best_time, load_table, print_header, print_row, print_target
from svmkit.budget import Budget
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.model.file import to_bytes

NINE = ["digits", "spam", "satimage", "phoneme", "svmguide1", "gesture", "drybean", "bearing", "eeg"]
BUDGETS = (4096, 16384)
SEARCHED = {}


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


def searched(table):
    """What `train --flash` starts from, with one search for every budget."""
    if table.name not in SEARCHED:
        SEARCHED[table.name] = svmkit.train(table.X, table.y, task="classify")
    return SEARCHED[table.name]


def print_leads(rows, peers):
    for column, peer in enumerate(peers, 1):
        leads = {name: row[0] - row[column] for name, row in rows.items() if row[column] is not None}
        wins = ", ".join(name for name, lead in leads.items() if lead < 0) or "none"
        print_target(f"Mean lead over the {peer} (which wins on {wins})", statistics.fmean(leads.values()), 0)


def cells_of(results):
    return [cell for score, size in results for cell in (("-", "-") if score is None else (f"{score:.4g}", size))]


def against_peers(load, names):
    from benchmarks.shrinking_peers import best_forest, best_mlp

    for budget in BUDGETS:
        print_header(f"{budget // 1024} kB", "svmkit, %", "Bytes", "Forest, %", "Bytes", "MLP, %", "Bytes")
        accuracies = {}
        for table in map(load, names or NINE):
            small = svmkit.shrink(searched(table), table.X, table.y, flash=budget)
            results = [on_device(small, table, budget), best_forest(table, budget), best_mlp(table, budget)]
            accuracies[table.name] = [accuracy for accuracy, _ in results]
            print_row(table.name, *cells_of(results))
        print_leads(accuracies, ["forest", "MLP"])


def against_int8(load, names):
    from benchmarks.shrinking_peers import best_int8_mlp

    for budget in 2048, 4096:
        print_header(f"{budget // 1024} kB", "svmkit, %", "Bytes", "int8 MLP, %", "Bytes", "svmkit's form")
        accuracies = {}
        for table in map(load, names or [*NINE, "letter"]):
            small = svmkit.shrink(searched(table), table.X, table.y, flash=budget)
            results = [on_device(small, table, budget), best_int8_mlp(table, Budget.of(flash=budget))]
            accuracies[table.name] = [accuracy for accuracy, _ in results]
            print_row(table.name, *cells_of(results), form_of(small))
        print_leads(accuracies, ["int8 MLP"])


def form_of(small):
    if small.kernel.name == "linear":
        return "linear"
    return f"{small.n_vectors} x {small.vectors.shape[1]}" + ", projected" * (small.transform.projection is not None)


def in_a_time(load, names):
    from benchmarks.shrinking_peers import best_int8_mlp, quickest_forest

    titles = "svmkit, %", "Cycles", "Forest, %", "Cycles", "int8 MLP, %", "Cycles", "svmkit's form"
    print_header("250 us at 48 MHz", "Full, %", *titles)
    budget, accuracies, close = Budget.of(time="250us", mhz=48), {}, 0
    for table in map(load, names or NINE):
        full = searched(table)
        small = svmkit.shrink(full, table.X, table.y, time="250us", mhz=48)
        done, before = svmkit.verify(small, table.X_test, table.y_test), measure(full, table)
        assert done.worst_cycles <= budget.cycles
        results = [
            (100 * done.accuracy, done.worst_cycles),
            quickest_forest(table, budget),
            best_int8_mlp(table, budget),
        ]
        accuracies[table.name], close = [accuracy for accuracy, _ in results], close + (before - results[0][0] <= 1)
        print_row(table.name, f"{before:.4g}", *cells_of(results), form_of(small))
    print_target("Tables within 1 point of the full model", close, 6)
    print_leads(accuracies, ["forest", "int8 MLP"])


def wide_inputs(load, names):
    from benchmarks.shrinking_peers import best_int8_mlp

    titles = "svmkit, %", "Bytes", "int8 MLP, %", "Bytes", "svmkit's form", "Stack", "Seconds"
    print_header("Table", "Budget", "Full, %", *titles)
    for name, budget in ("fashion", 8192), ("fashion", 16384):
        if not names or name in names:
            table = load(name)
            full = searched(table)
            seconds, small = best_time(partial(svmkit.shrink, full, table.X, table.y, flash=budget), repeats=1)
            stack = rig.run(svmkit.export_c(small), Calls.of(small).predict, table.X_test[:8], small.cpu).ram
            results = [on_device(small, table, budget), best_int8_mlp(table, Budget.of(flash=budget))]
            before = f"{measure(full, table):.4g}"
            print_row(name, f"{budget // 1024} kB", before, *cells_of(results), form_of(small), stack, seconds)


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


PARTS = {"full": against_full, "peers": against_peers, "special": special_cases, "seconds": timing}
PARTS |= {"int8": against_int8, "time": in_a_time, "wide": wide_inputs}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; repeat for more")
    arguments = parser.parse_args()
    load = cache(lambda name: load_table(arguments.data, name))
    for part in arguments.part or PARTS:
        PARTS[part](load, arguments.tables)


if __name__ == "__main__":
    main()
