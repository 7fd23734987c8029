"""How often the compiled header gives the model's label, and what it costs in accuracy, on every table's test rows."""

import numpy as np

import svmkit
from benchmarks.common import argument_parser, load_table, print_header, print_row, print_target, table_names
from svmkit.codegen.header import render
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.device import rig
from svmkit.device.calls import Calls

PRECISIONS = ("float", "int16", "int8")


def quality(model, answers, table):
    """Accuracy in points, or RMSE."""
    if model.task == "regress":
        return float(np.sqrt(np.mean((answers - table.y_test) ** 2)))
    return 100 * float(np.mean(model.classes[answers] == table.y_test))


def compare(model, table, precision):
    """A table cell, the percentage of labels that agree, and the loss: points of accuracy, or percent of RMSE."""
    try:
        plan, _ = checked_plan(model, precision)
    except svmkit.SvmkitError:
        return "refused", 0.0, np.inf
    wanted = model.decide(model.scores(table.X_test))
    got = rig.run(render(plan), Calls.of(model).predict, table.X_test, flags=("-O2",)).values
    before, after = quality(model, wanted, table), quality(model, got, table)
    mark = " w" if getattr(plan, "wide", False) else " p" if getattr(plan, "precise", False) else ""
    if model.task == "regress":
        loss = 100 * (after / before - 1)
        return f"RMSE {loss:+.3f}%{mark}", 100.0, loss
    return f"{(got != wanted).sum()} / {after - before:+.2f}{mark}", 100 * np.mean(got == wanted), before - after


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--kernel", default="rbf")
    parser.add_argument(
        "--search", action="store_true", help="train with the default search, not C=10, gamma=1/features"
    )
    arguments = parser.parse_args()
    print("Cells: labels that differ / change in accuracy, in points. p and w: precise and wide arithmetic.")
    print_header("table", "vectors", "test rows", *PRECISIONS)
    results = []
    for name in arguments.tables or table_names(arguments.data):
        table = load_table(arguments.data, name)
        settings = {} if arguments.search else {"C": 10, "gamma": 1 / table.X.shape[1]}
        model = svmkit.train(table.X, table.y, task=table.task, kernel=arguments.kernel, **settings)
        row = [(precision, *compare(model, table, precision)) for precision in PRECISIONS]
        print_row(name, model.n_vectors, len(table.X_test), *(cell for _, cell, _, _ in row))
        results += [(precision, table.task, name, agreed, loss) for precision, _, agreed, loss in row]
    print()
    for precision in PRECISIONS:
        if labelled := [row for row in results if row[:2] == (precision, "classify")]:
            agreed, name = min((row[3], row[2]) for row in labelled)
            print_target(f"{precision}, least agreement in percent ({name})", agreed, 99.7)
        for task, what, most in ("classify", "points of accuracy", 0.2), ("regress", "percent of RMSE", 1):
            if losses := [(row[4], row[2]) for row in results if row[:2] == (precision, task)]:
                loss, name = max(losses)
                print_target(f"{precision}, most {what} lost ({name})", loss, most, at_most=True)


if __name__ == "__main__":
    main()
