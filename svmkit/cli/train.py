"""`svmkit train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from svmkit.cli import options, parsing
from svmkit.cli.console import notice, progress_bar, say, say_json
from svmkit.cli.outputs import check_outputs
from svmkit.cli.results import say_results
from svmkit.errors import SvmkitError
from svmkit.files import write_file
from svmkit.report import wording
from svmkit.types import Array, KernelName, Progress, Scale

if TYPE_CHECKING:
    from svmkit.data.dataset import Dataset
    from svmkit.fitting.options import Options
    from svmkit.fitting.shrinking import Shrunk
    from svmkit.fitting.training import Trained
    from svmkit.model import Model


class _Rows(NamedTuple):
    training: "Dataset"
    places: Array  # each training row's place among the rows that were read
    testing: "Dataset | None"
    source: str  # names for the user
    test_source: str


class _Outcome(NamedTuple):
    model: "Model"  # the one to save
    trained: "Trained"
    shrunk: "Shrunk | None"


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
    cpu: options.Chip = None,
    report: Annotated[Path | None, Option(metavar="HTML", help="Write a page of metrics, plots and sizes.")] = None,
    task: options.TaskOption = None,
    kernel: Annotated[
        KernelName, Option(help="Linear is the smallest on a device; rbf is usually the most accurate.")
    ] = "rbf",
    C: Annotated[
        float | None,
        Option(
            "-C", metavar="X", help="Larger fits the rows more closely. Give neither -C nor --gamma to search for both."
        ),
    ] = None,
    gamma: Annotated[
        str | None, Option(metavar="X|scale|auto|variance|median", help="Larger gives each vector a shorter reach.")
    ] = None,
    degree: Annotated[int, Option(metavar="N", help="The power in the poly kernel.")] = 3,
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
        Option(metavar="RATE", help="Novelty: the share of normal rows to flag. Default: 0.05, unless --nu is given."),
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
    """Fit a model to a table or to recordings, and save it.

    The label column, the task, C and gamma are found for you unless you give them.

    \b
    svmkit train data.csv --holdout 0.3 -o model.svmk
    svmkit train data.csv --flash 4k --cpu atmega328p
    svmkit train recordings/ --window 128
    """
    given = dict(locals())
    from svmkit.report.metrics import evaluate

    if test is not None and holdout is not None:
        raise SvmkitError("--test and --holdout are two ways to get test rows: give one")
    parsing.refuse_models(data, "to write it, give -o")
    check_outputs({"-o": output, "--report": report}, test, *data, model=True)
    rows, chosen = _read(data, test, holdout, given)
    with progress_bar() as progress:
        outcome = _fit(rows, chosen, progress)
        outcome.model.save(output)
        result = None if rows.testing is None else evaluate(outcome.model, rows.testing.X, rows.testing.y)
        if report is not None:
            _write_report(report, outcome, rows, seed, progress)
    if as_json:
        _say_json(outcome, result)
    else:
        _say_text(outcome, result, rows.test_source, output)


def _read(data: list[str], test: str | None, holdout: float | None, given: dict[str, Any]) -> "tuple[_Rows, Options]":
    """The rows, and the training options with each class that they name found among the labels."""
    from svmkit.cli.judging import read_test
    from svmkit.data.reading import ReadOptions, read_training
    from svmkit.fitting.options import Options
    from svmkit.fitting.testing import split_for_test

    gamma = given["gamma"] and parsing.gamma(given["gamma"])
    chosen = parsing.build(Options, given, gamma=gamma, classes=None, class_weight=None)
    reading = parsing.build(ReadOptions, given)
    rows = read_training(data, reading)
    notice(*rows.notes)
    named = parsing.class_options(rows, given["classes"], given["positive"], given["class_weight"], given["normal"])
    chosen = replace(chosen, task=rows.task, **named)
    kept, held = split_for_test(rows, holdout, chosen)
    training = rows if len(kept) == len(rows.X) else rows.take(kept)
    if test is None:
        testing, test_source = rows.take(held) if len(held) else None, "the held-out part"
    else:
        testing, test_source = read_test(test, rows, reading, chosen), wording.source_name([test])
        notice(*testing.notes)
    return _Rows(training, kept, testing, wording.source_name(data), test_source), chosen


def _fit(rows: _Rows, chosen: "Options", progress: Progress) -> _Outcome:
    from svmkit.fitting.training import fit_dataset, shrink_to_flash

    trained = fit_dataset(rows.training, chosen, progress)
    model = trained.model
    if model.source_rows is not None:
        model = replace(model, source_rows=rows.places[model.source_rows])
    if chosen.flash is None:
        return _Outcome(model, trained, None)
    test = None if rows.testing is None else (rows.testing.X, rows.testing.y)
    shrunk = shrink_to_flash(trained._replace(model=model), chosen, test=test, progress=progress)
    return _Outcome(shrunk.model, trained, shrunk)


def _write_report(path: Path, outcome: _Outcome, rows: _Rows, seed: int, progress: Progress) -> None:
    from svmkit.cli import advice
    from svmkit.report.page import missing_plots, report_page

    page = report_page(
        outcome.model,
        rows.training,
        rows.testing,
        source=rows.source,
        test_source=rows.test_source,
        notes=advice.search_lines(outcome.trained.searched),
        seed=seed,
        progress=progress,
    )
    write_file(path, page)
    notice(*filter(None, [missing_plots()]), f"Wrote {path}.")


def _say_json(outcome: _Outcome, result: dict[str, Any] | None) -> None:
    from svmkit.cli import advice
    from svmkit.report.summary import summarise

    model, trained, shrunk = outcome
    searched, warnings = trained.searched, advice.warnings(trained)
    extras = {"search": searched and searched.summary(), "shrink": shrunk and shrunk.summary(), "test": result}
    notice(*warnings, *(wording.cautions(result) if result else ()))
    say_json({**summarise(model), **{name: part for name, part in extras.items() if part}, "warnings": warnings})


def _say_text(outcome: _Outcome, result: dict[str, Any] | None, source: str, output: Path) -> None:
    from svmkit.cli import advice
    from svmkit.report.summary import facts

    model, trained, shrunk = outcome
    say(*advice.search_lines(trained.searched), *(shrunk.lines() if shrunk else ()))
    say(f"Wrote {output} ({wording.count(output.stat().st_size, 'byte')}):")
    say(*(f"  {name:<9} {text}" for name, text in facts(model)), "")
    if result is not None:
        say_results(result, source)
    else:
        say("No test rows were given: --holdout 0.3 or --test FILE measures the model on rows that it has not seen.")
    notice(*(f"warning: {line}" for line in advice.warnings(trained)))
