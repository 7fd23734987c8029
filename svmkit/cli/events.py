"""What `train` and `shrink` do and print for a model of events."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from svmkit import workflow
from svmkit.cli.console import notice, progress_bar, say, say_json
from svmkit.cli.results import say_model, say_results
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_takes
from svmkit.data.takes import Takes
from svmkit.files import write_file
from svmkit.fitting.events import EventModel, shrink_events
from svmkit.fitting.options import Options
from svmkit.model import Model
from svmkit.report import on_chip, wording
from svmkit.report.events import evaluate_events, held_out_figures
from svmkit.report.summary import summarise


def train_events(
    sources: Sequence[str],
    reading: ReadOptions,
    options: Options,
    output: Path,
    *,
    test: str | None,
    holdout: float | None,
    report: Path | None,
    as_json: bool,
) -> None:
    data = read_takes(sources, reading)
    testing = None if test is None else read_takes([test], reading.for_other_files(), data.schema)
    notice(*data.notes, *(testing.notes if testing else ()))
    with progress_bar() as progress:
        fitted, held = workflow.run_events(data, options, holdout=holdout, progress=progress)
    source = "the held-out part" if test is None else wording.source_name([test])
    _finish(fitted, output, testing or held, source, as_json)
    if report is not None:
        from svmkit.report.page import event_page, missing_plots

        page = event_page(fitted, data, testing or held, source=wording.source_name(sources), test_source=source)
        write_file(report, page)
        notice(*filter(None, [missing_plots()]), f"Wrote {report}.")


def shrink(
    model: Model,
    sources: Sequence[str],
    reading: ReadOptions,
    output: Path,
    test: str | None,
    as_json: bool,
    **limits: Any,
) -> None:
    data = read_takes(sources, reading, model.schema)
    testing = None if test is None else read_takes([test], reading.for_other_files(), model.schema)
    notice(*data.notes, *(testing.notes if testing else ()))
    with progress_bar() as progress:
        fitted = shrink_events(model, data, **limits, progress=progress)
    _finish(fitted, output, testing, wording.source_name([test or ""]), as_json)


def _finish(fitted: EventModel, output: Path, testing: Takes | None, source: str, as_json: bool) -> None:
    model, window, held = fitted.model, fitted.model.window, held_out_figures(fitted)
    assert window is not None
    model.save(output)
    result = testing and evaluate_events(model, testing)
    if as_json:
        say_json(
            {
                **summarise(model),
                "held_out": held,
                "chip": on_chip.figures(model),
                **({"test": result} if result else {}),
            }
        )
        return
    say(f"Chose --window {window.length} --hop {window.hop} --features {window.recipe}.", wording.held_out_line(held))
    say_model(model, output)
    if result:
        say_results(result, source)
    else:
        say("No test was given: --holdout 0.3 or --test FILE measures it on recordings that chose nothing.")
    say(*on_chip.lines(model))
