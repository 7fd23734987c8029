"""`svmkit train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from svmkit.cli import options, parsing
from svmkit.cli.console import check_output, notice, progress_bar, say, say_json
from svmkit.cli.results import say_results
from svmkit.errors import SvmkitError
from svmkit.report import wording
from svmkit.types import Cpu, KernelName, Scale

if TYPE_CHECKING:
    from svmkit.fitting.shrinking import Shrunk
    from svmkit.fitting.training import Trained
    from svmkit.model import Model


def command(
    data: options.Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")] = Path(
        "model.svmk"
    ),
    label: options.Label = None,
    ignore: options.Ignore = None,
    test: Annotated[str | None, Option(metavar="FILE", help="Judge the model on these rows.")] = None,
    holdout: Annotated[
        float | None,
        Option(metavar="FRACTION", help="Judge the model on this share of the rows, left out of training."),
    ] = None,
    flash: Annotated[str | None, Option(metavar="SIZE", help="Shrink the model to fit this flash, such as 4k.")] = None,
    cpu: Annotated[Cpu | None, Option(help="The core that --flash is counted for. Default: cortex-m0plus.")] = None,
    report: Annotated[Path | None, Option(metavar="HTML", help="Write a page of metrics, plots and sizes.")] = None,
    task: options.TaskOption = None,
    kernel: Annotated[
        KernelName, Option(help="Linear is the smallest on a device; rbf is usually the most accurate.")
    ] = "rbf",
    C: Annotated[
        float | None,
        Option(
            "-C", metavar="X", help="Larger fits the rows more closely. With no --gamma either, both are searched for."
        ),
    ] = None,
    gamma: Annotated[
        str | None, Option(metavar="X|scale|auto|variance|median", help="Larger gives each vector a shorter reach.")
    ] = None,
    degree: Annotated[int, Option(help="Of the poly kernel.")] = 3,
    coef0: options.Coef0 = 0.0,
    nu: Annotated[
        float | None, Option(metavar="X", help="Use the nu formulation: about this share of the rows become vectors.")
    ] = None,
    epsilon: Annotated[
        float | None, Option(metavar="X", help="Regression errors up to this, in the target's units, cost nothing.")
    ] = None,
    scale: Annotated[
        Scale | None, Option(help="Default: standard, or robust where the search finds it better.")
    ] = None,
    clip: options.Clip = None,
    pca: options.Pca = None,
    whiten: options.Whiten = False,
    drop_outliers: options.DropOutliers = None,
    multiclass: options.Multiclass = "ovo",
    class_weight: options.ClassWeight = None,
    classes: options.Classes = None,
    positive: options.Positive = None,
    probability: Annotated[bool, Option("--probability", help="Also learn to give class probabilities.")] = False,
    normal: Annotated[
        str | None, Option(metavar="CLASS", help="Novelty: train on this class, and judge on the others.")
    ] = None,
    false_alarm: Annotated[
        float | None,
        Option(metavar="RATE", help="Novelty: the share of normal rows to flag. Default: 0.03, unless --nu is given."),
    ] = None,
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
    max_time: options.MaxTime = None,
    threads: options.Threads = None,
    cache_mb: options.CacheMb = 1024.0,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Fit a model to a table or to recordings, and save it."""
    given = dict(locals())
    from svmkit.data.reading import ReadOptions, read_for_model, read_training
    from svmkit.data.sources import expand
    from svmkit.files import write_file
    from svmkit.fitting.options import Options
    from svmkit.fitting.testing import of_classes, split_for_test

    if test is not None and holdout is not None:
        raise SvmkitError("--test and --holdout are two ways to get test rows: give one")
    if test is not None and test != "-":
        expand(test)  # a mistyped name should not cost a training run
    check_output(output, test, *data)
    check_output(report, test, *data)
    if report is not None and report.resolve() == output.resolve():
        raise SvmkitError(f"-o and --report both name {report}: choose two files")
    chosen = parsing.build(Options, given, gamma=gamma and parsing.gamma(gamma), classes=None, class_weight=None)
    reading = parsing.build(ReadOptions, given)
    rows = read_training(data, reading)
    notice(*rows.notes)
    chosen = replace(chosen, task=rows.task, **parsing.class_options(rows, classes, positive, class_weight, normal))
    kept, held = split_for_test(rows, holdout, chosen)
    training, testing = rows if len(kept) == len(rows.X) else rows.take(kept), rows.take(held) if len(held) else None
    source = wording.source_name([test]) if test else "the held-out part"

    from svmkit.cli import advice
    from svmkit.fitting.training import fit_dataset, shrink_to_flash
    from svmkit.report.metrics import evaluate

    with progress_bar() as progress:
        trained = fit_dataset(training, chosen, progress)
        model, shrunk = trained.model, None
        if model.source_rows is not None:
            model = replace(model, source_rows=kept[model.source_rows])
        if test is not None:
            test_reading = ReadOptions(label=label, ignore=ignore, sheet=sheet, missing=missing)
            testing = read_for_model([test], model, test_reading, need_label=model.task != "novelty" or None)
            notice(*testing.notes)
            testing = testing.take(of_classes(testing, chosen))
        if flash is not None:
            shrunk = shrink_to_flash(
                trained._replace(model=model),
                chosen,
                test=None if testing is None else (testing.X, testing.y),
                progress=progress,
            )
            model = shrunk.model
        model.save(output)
        result = None if testing is None else evaluate(model, testing.X, testing.y)
        if report is not None:
            from svmkit.report.page import missing_plots, report_page

            page = report_page(
                model,
                training,
                testing,
                source=wording.source_name(data),
                test_source=source,
                notes=advice.search_lines(trained.searched),
                seed=seed,
                progress=progress,
            )
            write_file(report, page)
            notice(*filter(None, [missing_plots()]))
    _tell(model, trained, shrunk, result, source, output, as_json)


def _tell(
    model: "Model",
    trained: "Trained",
    shrunk: "Shrunk | None",
    result: dict[str, Any] | None,
    source: str,
    output: Path,
    as_json: bool,
) -> None:
    from svmkit.cli import advice
    from svmkit.report.summary import facts, summarise

    searched, warnings = trained.searched, advice.warnings(trained)
    if as_json:
        extras = {"search": searched and searched.summary(), "shrink": shrunk and shrunk.summary(), "test": result}
        notice(*warnings, *(wording.cautions(result) if result else ()))
        say_json({**summarise(model), **{name: part for name, part in extras.items() if part}, "warnings": warnings})
        return
    say(*advice.search_lines(searched), *(shrunk.lines() if shrunk else ()))
    say(f"Wrote {output} ({wording.count(output.stat().st_size, 'byte')}):")
    say(*(f"  {name:<9} {text}" for name, text in facts(model)), "")
    if result is not None:
        say_results(result, source)
    else:
        say("No test rows were given: --holdout 0.3 or --test FILE measures the model on rows that it has not seen.")
    notice(*(f"warning: {line}" for line in warnings))
