"""One HTML page about a model, which needs no network and no other file."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, get_args

import jinja2
import numpy as np

from svmkit import __version__
from svmkit.codegen.cost import cost
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.data.dataset import Dataset
from svmkit.data.listening import listen, streams_to_judge
from svmkit.data.takes import Takes
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.report import wording
from svmkit.report.events import event_figures, held_out_figures
from svmkit.report.metrics import evaluate_as_installed
from svmkit.report.summary import facts, feature_table
from svmkit.targets import CHIPS
from svmkit.text import counted, number
from svmkit.types import Array, Precision, Progress, no_progress

if TYPE_CHECKING:
    from svmkit.fitting.events import EventModel

_CHECKED_ROWS = 1000
_FLATTERED = "A model does better on its training rows than on new ones. Use --holdout or --test."


def missing_plots() -> str | None:
    """What to install, if the page would have no plots."""
    try:
        import_module("svmkit.report.tsne")
    except SvmkitError as error:
        return f"The report has no plots, because {error}."
    return None


def report_page(
    model: Model,
    training: Dataset,
    test: Dataset | None = None,
    *,
    source: str = "the data",
    test_source: str = "the test data",
    notes: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = no_progress,
) -> str:
    """The figures come from `test`, or else from the training rows and say so. `notes` are lines for the top."""
    judged, judged_source = (training, source) if test is None else (test, test_source)
    result = evaluate_as_installed(model, replace(judged, windows=None))
    cautions = wording.cautions(result)
    if test is None:
        cautions.insert(0, _FLATTERED)
    if not model.record.converged:
        cautions.append("The solver stopped before it converged, so the model may be worse than it could be.")
    progress("writing the report", 0.1)
    pictures: dict[str, bytes] = {}
    if missing := missing_plots():
        cautions.append(missing)
    else:
        from svmkit.report.boundary import draw_boundary
        from svmkit.report.mistakes import draw_mistakes
        from svmkit.report.tsne import draw_map, embed

        pictures["mistakes"] = draw_mistakes(model, judged.X, judged.y, result, judged_source, training=test is None)
        pictures["boundary"] = draw_boundary(model, training.X, training.y, source, seed=seed)
        progress("writing the report", 0.6)
        with suppress(SvmkitError):  # too few rows to map
            pictures["map"] = draw_map(embed(training, model, seed=seed), source)
    heading = wording.heading(result, judged_source, training=test is None)
    return _page(model, judged.X, result, heading, source, notes, cautions, pictures)


def event_page(fitted: "EventModel", training: Takes, test: Takes | None, *, source: str, test_source: str) -> str:
    """With no `test`, the curve is that of the held-out streams, and the rest is of the training recordings."""
    from svmkit.fitting.events.operating import Heard, curve_of, point

    model, (judged, judged_source) = fitted.model, (training, source) if test is None else (test, test_source)
    assert model.window is not None and model.detector is not None
    heard = listen(model, streams_to_judge(model, judged))
    result, pictures = event_figures(model, judged, heard), {}
    cautions = [_FLATTERED] * (test is None) + wording.cautions(result)
    if missing := missing_plots():
        cautions.append(missing)
    else:
        from svmkit.report.event_plots import draw_stretch, draw_trade

        streams = [Heard(own.leads, own.take.events, len(own.take.samples), unknown=model.unknown) for own in heard]
        if test is None:
            trade = draw_trade(fitted.curve, fitted.chosen, judged.hours(fitted.n_samples), "held-out streams")
        else:
            points, own = curve_of(model.detector, streams, model.window), point(model.detector, streams, model.window)
            trade = draw_trade(points, own, judged.hours(result["n_samples"]), judged_source)
        pictures = {"trade": trade, "stretch": draw_stretch(model, heard, judged_source)}
    X = np.vstack([own.X for own in heard])
    notes = [wording.held_out_line(held_out_figures(fitted))]
    return _page(
        model,
        X,
        result,
        wording.heading(result, judged_source, training=test is None),
        source,
        notes,
        cautions,
        pictures,
    )


def _page(
    model: Model,
    X: Array,
    result: dict[str, Any],
    heading: str,
    source: str,
    notes: Sequence[str],
    cautions: list[str],
    pictures: dict[str, bytes],
) -> str:
    sizes, refusals = _device_sizes(model, X[:: -(-len(X) // _CHECKED_ROWS)])
    classes, confusion, *_ = *wording.tables(result), None, None
    return _render(
        source=source,
        notes=[*notes, *(f"{line.capitalize()}." for line in wording.alarm_lines(result))],
        heading=heading,
        headline=wording.headline(result),
        cautions=cautions,
        classes=classes,
        confusion=confusion,
        sizes=sizes,
        refusals=refusals,
        pictures={name: b64encode(image).decode() for name, image in pictures.items()},
        facts=facts(model),
        features=feature_table(model),
        version=__version__,
    )


def _device_sizes(model: Model, X: Array) -> tuple[wording.TextTable, list[str]]:
    """A column for each precision that `export` accepts on these rows, and its reason for each that it refuses."""
    header, refusals = ["flash / RAM / cycles"], []
    columns = [[*CHIPS, "largest error in the value" if model.task == "regress" else "same answer as the model"]]
    for precision in get_args(Precision):
        try:
            plan, agreement = checked_plan(model, precision, X)
        except SvmkitError as error:
            refusals.append(f"No {precision} header: {error}.")
            continue
        sizes = [cost(plan, cpu) for cpu in CHIPS]
        cells = [f"{size.flash:,} / {size.ram:,} / {size.cycles:,}" if size.fits else "does not fit" for size in sizes]
        if agreement.same_labels is None:
            cells.append(number(agreement.worst_error))
        else:
            cells.append(f"{agreement.same_labels:,} of {counted(agreement.n_rows, 'row')}")
        header.append(precision)
        columns.append(cells)
    rows = [list(row) for row in zip(*columns, strict=True)] if len(columns) > 1 else []
    return wording.TextTable(header, rows), refusals


def _render(**values: Any) -> str:
    loader = jinja2.PackageLoader("svmkit.report")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page = environment.get_template("report.html").render(values).lstrip()
    return page.encode(errors="replace").decode()  # a file's name need not be valid Unicode
