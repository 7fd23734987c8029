"""`svmkit tune`."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from svmkit.cli import options, parsing
from svmkit.cli.console import check_output, notice, progress_bar, say, say_json, say_table
from svmkit.errors import SvmkitError

_SHOWN = 15


def _values(name: str, what: str) -> Any:
    return Option(name, metavar="A,B", help=f"Values of {what} to try.")


def command(
    data: options.Data,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="CSV", help="Write every setting's result.")
    ] = None,
    kernels: Annotated[list[str], _values("--kernel", "the kernel")] = ["rbf"],  # noqa: B006
    Cs: Annotated[list[str] | None, _values("-C", "C (default: 0.1,1,10,100,1000)")] = None,
    gammas: Annotated[
        list[str] | None, _values("--gamma", "gamma (default: 1/64 to 16, divided by the features)")
    ] = None,
    degrees: Annotated[list[str] | None, _values("--degree", "the poly kernel's degree")] = None,
    nus: Annotated[list[str] | None, _values("--nu", "nu")] = None,
    epsilons: Annotated[list[str] | None, _values("--epsilon", "epsilon")] = None,
    scales: Annotated[list[str] | None, _values("--scale", "the scaling")] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="accuracy, balanced_accuracy, f1 or auc; or rmse, mae or r2.")
    ] = None,
    folds: Annotated[int, Option(help="Folds in each cross-validation.")] = 5,
    repeats: Annotated[int, Option(help="Cross-validations, each with another split.")] = 1,
    plot: Annotated[Path | None, Option(metavar="IMAGE", help="Draw the scores as a heat map.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")] = None,
    label: options.Label = None,
    ignore: options.Ignore = None,
    task: options.TaskOption = None,
    coef0: options.Coef0 = 0.0,
    clip: options.Clip = None,
    pca: options.Pca = None,
    whiten: options.Whiten = False,
    drop_outliers: options.DropOutliers = None,
    multiclass: options.Multiclass = "ovo",
    class_weight: options.ClassWeight = None,
    classes: options.Classes = None,
    positive: options.Positive = None,
    window: options.WindowLength = None,
    hop: options.Hop = None,
    rate: options.Rate = None,
    features: options.WindowFeatures = None,
    weight: options.Weight = None,
    group: options.Group = None,
    keep: options.Keep = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    tol: options.Tol = 1e-3,
    max_iter: options.MaxIter = None,
    threads: options.Threads = None,
    cache_mb: options.CacheMb = 1024.0,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Cross-validate every combination of the settings given."""
    given = dict(locals())
    from svmkit.data.reading import ReadOptions, read_training
    from svmkit.data.writing import csv_blocks
    from svmkit.files import write_file
    from svmkit.fitting.options import Options, as_flags

    check_output(output, *data)
    check_output(plot, *data)
    if plot is not None:
        from svmkit.report.drawing import image_format
        from svmkit.report.heat_map import draw_heat_map

        file_format = image_format(plot)
        if output is not None and output.resolve() == plot.resolve():
            raise SvmkitError(f"-o and --plot both name {plot}: choose two files")
    grid: dict[str, list[Any]] = {"kernel": parsing.items(*kernels)}
    for name, texts in {"C": Cs, "degree": degrees, "nu": nus, "epsilon": epsilons}.items():
        if texts:
            grid[name] = [parsing.number(text, "-C" if name == "C" else f"--{name}") for text in parsing.items(*texts)]
    if gammas:
        grid["gamma"] = [parsing.gamma(text) for text in parsing.items(*gammas)]
    if scales:
        grid["scale"] = parsing.items(*scales)
    rows = read_training(data, parsing.build(ReadOptions, given))
    notice(*rows.notes)

    from svmkit.fitting.search import C_VALUES, OCTAVES
    from svmkit.fitting.tuning import GRID_NAMES, LOWER_IS_BETTER, tune

    grid.setdefault("C", list(C_VALUES))
    grid.setdefault("gamma", [float(f"{2.0**octave / (pca or rows.X.shape[1]):.2g}") for octave in OCTAVES])
    fixed = {part.name: given[part.name] for part in fields(Options) if part.name in given}
    fixed |= {"task": rows.task, **parsing.class_options(rows, classes, positive, class_weight)}
    with progress_bar() as progress:
        results = tune(
            rows.X,
            rows.y,
            grid,
            metric=metric,
            folds=folds,
            repeats=repeats,
            scheduler=scheduler,
            weights=rows.weights,
            groups=rows.groups,
            progress=progress,
            **fixed,
        )

    best = results[0]
    names = [name for name in GRID_NAMES if any(name in result.options for result in results)]
    header = [*names, best.metric, "spread", "n_vectors", "converged"]
    table = [
        [*(r.options.get(name, "") for name in names), r.score, r.spread, r.n_vectors, r.converged] for r in results
    ]
    if output is not None:
        write_file(output, "".join(csv_blocks(header, table)))
    if plot is not None:
        across = "C" if "C" in names else "nu"
        cells = [
            (
                as_flags({k: v for k, v in r.options.items() if k in ("kernel", "degree")}),
                r.options[across],
                r.options.get("gamma"),
                r.score,
            )
            for r in results
        ]
        write_file(
            plot,
            draw_heat_map(
                cells, best.metric, file_format, lower_is_better=best.metric in LOWER_IS_BETTER, chosen=0, across=across
            ),
        )
    if as_json:
        say_json({"metric": best.metric, "best": asdict(best), "results": [asdict(result) for result in results]})
        return
    say(f"Mean and standard deviation over {len(best.fold_scores)} held-out folds of the rows given, best first:")
    say_table(header, [[f"{cell:.5g}" if isinstance(cell, float) else cell for cell in row] for row in table[:_SHOWN]])
    if len(results) > _SHOWN:
        say(f"and {len(results) - _SHOWN} more, which -o FILE writes")
    say("", f"To train the best, give svmkit train: {as_flags(best.options)}")
