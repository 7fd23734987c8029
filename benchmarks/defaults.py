"""What the default model of each table costs in int8 on the Cortex-M0+: python -m benchmarks.defaults DATA"""

import statistics

import numpy as np

import svmkit
from benchmarks.common import argument_parser, geometric_mean, load_table, print_header, print_row, table_names
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.device import rig
from svmkit.device.calls import Calls

ROWS = 8


def main():
    arguments, results = argument_parser(__doc__).parse_args(), []
    print_header(
        "table", "scale", "vectors", "arithmetic", "accuracy", "labels changed", "flash", "instructions", "cycles"
    )
    for table in (load_table(arguments.data, name) for name in arguments.tables or table_names(arguments.data)):
        if table.task == "classify":
            model = svmkit.train(table.X, table.y, task="classify")
            plan, rows = make_plan(model, "int8"), np.random.default_rng(0).permutation(table.X_test)
            run = rig.run(render(plan), Calls.of(model).predict, rows[:ROWS], "cortex-m0plus")
            changed = f"{np.sum(plan.predict(rows[:5000]) != model.class_indices(rows[:5000]))} of {len(rows[:5000])}"
            results.append((100 * np.mean(model.predict(table.X_test) == table.y_test), run.cost))
            kind = "wide" if plan.wide else "precise" if plan.precise else "narrow"
            sizes = (f"{figure:,.0f}" for figure in (run.flash, run.cost, run.mean("cycles")))
            print_row(
                table.name, model.transform.method, model.n_vectors, kind, f"{results[-1][0]:.2f}", changed, *sizes
            )
    accuracies, instructions = zip(*results, strict=True)
    print(f"Mean accuracy {statistics.fmean(accuracies):.2f}; instructions {geometric_mean(instructions):,.0f}")


if __name__ == "__main__":
    main()
