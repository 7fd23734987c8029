"""`svmkit train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from svmkit.cli import options, parsing
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, progress_bar, say, say_json
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.cli.results import say_model, say_results
from svmkit.errors import SvmkitError
from svmkit.files import write_file
from svmkit.report import wording
from svmkit.types import KernelName, Progress, Scale

if TYPE_CHECKING:
    from svmkit.workflow import Outcome


def command(
    *,
    data: options.Data,
    output: Annotated[Path, value("MODEL", "The model file to write.", "-o", "--output")] = Path("model.svmk"),
    files: options.TrainingFiles,
    events: Annotated[
        str | None, value("A,B", "Detect these classes as events in a live stream. All else is background.")
    ] = None,
    false_events: Annotated[
        float | None,
        value("PER_HOUR", "Events: the most false ones an hour. Default: the fewest mistakes of any kind."),
    ] = None,
    test: Annotated[str | None, value("FILE", "Judge the model on these rows.")] = None,
    holdout: Annotated[
        float | None, value("FRACTION", "Judge the model on this share of the rows, left out of training.")
    ] = None,
    flash: options.Flash = None,
    ram: options.Ram = None,
    time: options.Time = None,
    cpu: options.Chip = None,
    mhz: options.Clock = None,
    report: Annotated[Path | None, value("HTML", "Write a page of metrics, plots and sizes.")] = None,
    kernel: Annotated[
        KernelName, Option(help="Linear is the smallest on a device; rbf is usually the most accurate.")
    ] = "rbf",
    C: Annotated[
        float | None,
        value("X", "Larger fits the rows more closely. Give neither -C nor --gamma to search for both.", "-C"),
    ] = None,
    gamma: Annotated[
        str | None, value("X|scale|auto|variance|median|quartile", "Larger gives each vector a shorter reach.")
    ] = None,
    degree: Annotated[int, value("N", "The power in the poly kernel.")] = 3,
    nu: Annotated[
        float | None, value("X", "Use the nu formulation: about this share of the rows become vectors.")
    ] = None,
    epsilon: Annotated[
        float | None, value("X", "Regression errors up to this, in the target's units, cost nothing.")
    ] = None,
    scale: Annotated[
        Scale | None, Option(help="Default: standard, or robust or shared where the search finds it better.")
    ] = None,
    probability: Annotated[bool, Option("--probability", help="Also learn to give class probabilities.")] = False,
    reject: Annotated[
        float | None, value("RATE", "Add the answer unknown, which this share of known rows will get, such as 0.05.")
    ] = None,
    normal: Annotated[str | None, value("CLASS", "Novelty: train on this class, and judge on the others.")] = None,
    false_alarm: Annotated[
        float | None, value("RATE", "Novelty: the share of normal rows to flag. Default: 0.05, or 0.02 with --adapt.")
    ] = None,
    adapt: Annotated[
        bool, Option("--adapt", help="Novelty: let the device learn its own installation's normal.")
    ] = False,
    alarm: Annotated[
        str | None,
        value("K/N|none", "Novelty: sound an alarm while K of the last N are anomalies. Default for windows: 3/5."),
    ] = None,
    fitting: options.Fitting,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Fit a model to a table or to recordings, and save it.

    The label column, the task, C and gamma are found for you unless you give them.

    \b
    svmkit train data.csv --holdout 0.3 -o model.svmk
    svmkit train data.csv --flash 4k --cpu atmega328p
    svmkit train data.csv --ram 1k --time 500us --mhz 48
    svmkit train recordings/ --window 128
    svmkit train gestures/ --events wave,tap --flash 10k
    svmkit train normal/ --task novelty --window 200 --adapt
    """
    if test is not None and holdout is not None:
        raise SvmkitError("--test and --holdout are two ways to get test rows: give one")
    parsing.refuse_models(data, "to write it, give -o")
    check_outputs({"-o": (output, kinds.MODEL), "--report": (report, kinds.REPORT)}, test, *data, force=force)

    from svmkit import workflow
    from svmkit.data.reading import read_training
    from svmkit.fitting.options import Options

    chosen = Options(
        kernel=kernel,
        C=C,
        gamma=gamma and parsing.gamma(gamma),
        degree=degree,
        nu=nu,
        epsilon=epsilon,
        scale=scale,
        probability=probability,
        normal=normal,
        false_alarm=false_alarm,
        reject=reject,
        adapt=adapt,
        alarm=alarm,
        false_events=false_events,
        flash=flash,
        ram=ram,
        time=time,
        cpu=cpu,
        mhz=mhz,
        **fitting.keywords(),
    )
    if events is not None:
        from svmkit.cli.events import train_events

        reading = files.reading(normal=normal, events=parsing.items(events))
        train_events(data, reading, chosen, output, test=test, holdout=holdout, report=report, as_json=as_json)
        return
    reading = files.reading(normal=normal)
    rows = read_training(data, reading)
    notice(*rows.notes)
    test_rows = None if test is None else workflow.read_test(test, rows, reading, chosen)
    notice(*(test_rows.notes if test_rows else ()))
    test_source = "the held-out part" if test is None else wording.source_name([test])
    with progress_bar() as progress:
        outcome = workflow.run(rows, chosen, test=test_rows, holdout=holdout, progress=progress)
        outcome.model.save(output)
        result = outcome.judge()
        if report is not None:
            _write_report(report, outcome, wording.source_name(data), test_source, chosen.seed, progress)
    if as_json:
        _say_json(outcome, result)
    else:
        _say_text(outcome, result, test_source, output)


def _write_report(path: Path, outcome: "Outcome", source: str, test_source: str, seed: int, progress: Progress) -> None:
    from svmkit.cli import advice
    from svmkit.report.page import missing_plots, report_page

    page = report_page(
        outcome.model,
        outcome.training,
        outcome.testing,
        source=source,
        test_source=test_source,
        notes=advice.feature_lines(outcome.training) + advice.search_lines(outcome.full.searched),
        seed=seed,
        progress=progress,
    )
    write_file(path, page)
    notice(*filter(None, [missing_plots()]), f"Wrote {path}.")


def _say_json(outcome: "Outcome", result: dict[str, Any] | None) -> None:
    from svmkit.cli import advice
    from svmkit.report import on_chip
    from svmkit.report.summary import summarise

    model, full, shrunk = outcome.model, outcome.full, outcome.shrunk
    searched, warnings = full.searched, advice.warnings(full)
    extras = {"search": searched and searched.summary(), "shrink": shrunk and shrunk.summary(), "test": result}
    extras["chip"] = on_chip.figures(model)
    notice(*warnings, *(wording.cautions(result) if result else ()))
    say_json({**summarise(model), **{name: part for name, part in extras.items() if part}, "warnings": warnings})


def _say_text(outcome: "Outcome", result: dict[str, Any] | None, source: str, output: Path) -> None:
    from svmkit.cli import advice
    from svmkit.report import on_chip

    model, full, shrunk = outcome.model, outcome.full, outcome.shrunk
    say(
        *advice.feature_lines(outcome.training),
        *advice.search_lines(full.searched),
        *(shrunk.lines() if shrunk else ()),
    )
    say_model(model, output)
    if result is not None:
        say_results(result, source)
    else:
        say("No test rows were given: --holdout 0.3 or --test FILE measures the model on rows that it has not seen.")
    if model.window is not None and model.task == "classify":
        say("Its accuracy is for ready-cut windows. To detect gestures or words in a stream, train with --events.")
    say(*on_chip.lines(model))
    notice(*(f"warning: {line}" for line in advice.warnings(full)))
