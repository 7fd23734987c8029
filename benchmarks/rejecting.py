"""`--reject 0.05` on classes that were kept out of training, from the compiled header.

`python -m benchmarks.rejecting DATA`
"""

import time

import numpy as np

import svmkit
from benchmarks import common
from svmkit.device import rig
from svmkit.device.calls import Calls

RATE, FLASH, CPU = 0.05, "4k", "cortex-m0plus"
# The classes that are left out, by their places in sorted order from 1, and the target for their rows.
TABLES = {"digits": ((2, 5, 8), 75), "letter": ((2, 5, 8), 45), "satimage": ((2,), 45)}


def answers(model, X):
    return model.classes[rig.run(svmkit.export_c(model), Calls.of(model).predict, X).values]


def main():
    parser = common.argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="how many to train with, from 0")
    parser.add_argument("--shuffle", action="store_true", help="so that no training file is taken for a log")
    arguments, results = parser.parse_args(), []
    titles = "Known rejected, %", "Unseen rejected, %", "Accuracy on the rest, %", "Without --reject, %"
    common.print_header("Table", "Model", "Seed", *titles, "Flash", "Seconds")
    for name in arguments.tables or TABLES:
        table, (left_out, target) = common.load_table(arguments.data, name), TABLES[name]
        if arguments.shuffle:
            order = np.random.default_rng(1000).permutation(len(table.y))
            table = table._replace(X=table.X[order], y=table.y[order])
        kept, known = (~np.isin(y, np.unique(table.y)[np.array(left_out) - 1]) for y in (table.y, table.y_test))
        for flash, seed in [(None, 0), *((FLASH, seed) for seed in range(arguments.seeds))]:
            start, options = time.perf_counter(), {"flash": flash, "cpu": CPU, "seed": seed}
            model = svmkit.train(table.X[kept], table.y[kept], reject=RATE, **options)
            seconds, got = time.perf_counter() - start, answers(model, table.X_test)
            plain = answers(svmkit.train(table.X[kept], table.y[kept], **options), table.X_test)
            rejected = got == "unknown"
            shares = (
                rejected[known],
                rejected[~known],
                (got == table.y_test)[known & ~rejected],
                (plain == table.y_test)[known],
            )
            shares = [100 * share.mean() for share in shares]
            size = flash and rig.flash_bytes(svmkit.export_c(model), Calls.of(model).predict, CPU)
            common.print_row(name, flash or "full", seed, *(f"{share:.1f}" for share in shares), size or "-", seconds)
            results += [(name, *shares[:2], target)] * (flash is not None)
    common.print_target("The most known rows rejected", max(own[1] for own in results), 7, at_most=True)
    for name, _, unseen, target in results:
        common.print_target(f"Unseen rows rejected on {name}", unseen, target)


if __name__ == "__main__":
    main()
