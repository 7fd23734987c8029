"""`svmkit tune`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from svmkit.cli import options, parsing
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, progress_bar, say, say_json, say_table
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.files import write_file

if TYPE_CHECKING:
    from svmkit.fitting.grid import Tuned

_SHOWN = 15


def command(
    *,
    data: options.Data,
    output: Annotated[Path | None, value("CSV", "Write every setting's result.", "-o", "--output")] = None,
    kernels: Annotated[list[str], value("A,B", "Kernels to try: rbf, linear, poly or sigmoid.", "--kernel")] = ["rbf"],  # noqa: B006
    Cs: Annotated[list[str] | None, value("A,B", "Values of C to try. Default: 0.1,1,10,100,1000.", "-C")] = None,
    gammas: Annotated[
        list[str] | None,
        value("A,B", "Values of gamma to try. Default: 1/64 to 16, divided by the number of features.", "--gamma"),
    ] = None,
    degrees: Annotated[list[str] | None, value("A,B", "Degrees of the poly kernel to try.", "--degree")] = None,
    nus: Annotated[list[str] | None, value("A,B", "Values of nu to try.", "--nu")] = None,
    epsilons: Annotated[list[str] | None, value("A,B", "Values of epsilon to try, in regression.", "--epsilon")] = None,
    scales: Annotated[
        list[str] | None, value("A,B", "Scalings to try: standard, minmax, robust or none.", "--scale")
    ] = None,
    metric: Annotated[
        str | None, value("NAME", "accuracy (balanced_accuracy if a class is rare), f1 or auc; or rmse, mae or r2.")
    ] = None,
    folds: Annotated[int, value("N", "Folds in each cross-validation.")] = 5,
    repeats: Annotated[int, value("N", "Cross-validations, each with another split.")] = 1,
    plot: Annotated[Path | None, value("IMAGE", "Draw the scores as a heat map.")] = None,
    scheduler: Annotated[str | None, value("ADDRESS", "Run the fits on this Dask cluster.")] = None,
    files: options.TrainingFiles,
    fitting: options.Fitting,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Cross-validate every combination of the settings given.

    It writes no model, but prints the options that train the best one.

    \b
    svmkit tune data.csv --kernel rbf,linear -C 1,10,100 --plot grid.png
    """
    from svmkit.data.reading import read_training
    from svmkit.report.csv_text import csv_blocks

    check_outputs({"-o": (output, kinds.TUNING), "--plot": (plot, kinds.IMAGE)}, *data, force=force)
    if plot is not None:
        from svmkit.report.drawing import image_format

        file_format = image_format(plot)
    grid = _grid(kernel=kernels, C=Cs, degree=degrees, nu=nus, epsilon=epsilons, gamma=gammas, scale=scales)
    rows = read_training(data, files.reading())
    notice(*rows.notes)

    from svmkit.fitting.grid import default_grid
    from svmkit.workflow import tune

    grid |= {name: usual for name, usual in default_grid(fitting.pca or rows.X.shape[1]).items() if name not in grid}
    with progress_bar() as progress:
        results = tune(
            rows,
            grid=grid,
            metric=metric,
            folds=folds,
            repeats=repeats,
            scheduler=scheduler,
            progress=progress,
            **fitting.keywords(),
        )
    if output is not None:
        write_file(output, "".join(csv_blocks(*_table(results))))
    if plot is not None:
        write_file(plot, _heat_map(results, file_format))
    if as_json:
        say_json({"metric": results[0].metric, "best": asdict(results[0]), "results": list(map(asdict, results))})
    else:
        _say_results(results)


def _grid(**lists: list[str] | None) -> dict[str, list[Any]]:
    from svmkit.fitting.options import flag

    def parsed(name: str, text: str) -> float | str:
        if name in ("kernel", "scale"):
            return text
        return parsing.gamma(text) if name == "gamma" else parsing.number(text, flag(name))

    return {name: [parsed(name, text) for text in parsing.items(*texts)] for name, texts in lists.items() if texts}


def _table(results: "list[Tuned]") -> tuple[list[str], list[list[Any]]]:
    from svmkit.fitting.grid import GRID_NAMES

    names = [name for name in GRID_NAMES if any(name in result.options for result in results)]
    rows = [
        [*(r.options.get(name, "") for name in names), r.score, r.spread, r.n_vectors, r.converged] for r in results
    ]
    return [*names, results[0].metric, "spread", "n_vectors", "converged"], rows


def _heat_map(results: "list[Tuned]", file_format: str) -> bytes:
    from svmkit.fitting.grid import LOWER_IS_BETTER
    from svmkit.fitting.options import as_flags
    from svmkit.report.heat_map import draw_heat_map

    metric, across = results[0].metric, "C" if "C" in results[0].options else "nu"
    cells = []
    for result in results:
        panel = as_flags({name: value for name, value in result.options.items() if name in ("kernel", "degree")})
        cells.append((panel, result.options[across], result.options.get("gamma"), result.score))
    return draw_heat_map(cells, metric, file_format, lower_is_better=metric in LOWER_IS_BETTER, across=across)


def _say_results(results: "list[Tuned]") -> None:
    from svmkit.fitting.options import as_flags

    best, (header, rows) = results[0], _table(results)
    say(f"Mean and standard deviation over {len(best.fold_scores)} held-out folds of the rows given, best first:")
    say_table(header, [[f"{cell:.5g}" if isinstance(cell, float) else cell for cell in row] for row in rows[:_SHOWN]])
    if len(results) > _SHOWN:
        say(f"and {len(results) - _SHOWN} more, which -o FILE writes")
    say("", f"To train the best, give svmkit train: {as_flags(best.options)}")
