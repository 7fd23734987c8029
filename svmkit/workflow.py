"""The one way from data to a model, which the command line and Python both take.

read -> split -> search -> fit -> calibrate -> shrink -> judge
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_matching
from svmkit.data.takes import Takes
from svmkit.errors import SvmkitError, check_keywords
from svmkit.fitting.full_model import FullModel, fit_full_model
from svmkit.fitting.grid import Tuned, cross_validate, default_grid
from svmkit.fitting.inputs import as_dataset, as_takes
from svmkit.fitting.options import Options
from svmkit.fitting.precomputed import look_up, square, taking_kernel_rows
from svmkit.fitting.problem import rows_labelled
from svmkit.fitting.recipe_search import check_budget, with_best_features
from svmkit.fitting.splits import Splitter
from svmkit.fitting.validation import N_FOLDS
from svmkit.model import Model
from svmkit.report.metrics import evaluate_as_installed
from svmkit.types import Array, Progress, no_progress
from svmkit.wild import wild_cells

if TYPE_CHECKING:
    from svmkit.fitting.events import EventModel
    from svmkit.fitting.shrinking.outcome import Shrunk


@dataclass(frozen=True, eq=False)
class Outcome:
    model: Model  # the one to keep
    full: FullModel
    shrunk: "Shrunk | None"
    training: Dataset
    testing: Dataset | None

    def judge(self) -> dict[str, Any] | None:
        """The figures on the test rows, if there are any."""
        return None if self.testing is None else evaluate_as_installed(self.model, self.testing)


def read_test(source: str, data: Dataset, reading: ReadOptions, options: Options) -> Dataset:
    """Test rows to go with `data`. They are read before any training, so that a bad file costs no time."""
    reading = reading.for_other_files()
    test = read_matching([source], data.schema(options.normal), reading, need_label=data.task != "novelty" or None)
    if options.classes is None or test.y is None or data.task != "classify" or options.reject is not None:
        return test
    assert data.y is not None
    kept = np.flatnonzero(np.isin(test.y, data.y[rows_labelled(data, options.classes, "--classes")]))
    if not len(kept):
        raise SvmkitError(f"{source} has no row of the classes that --classes keeps: give another --test file")
    return test.take(kept)


def run(
    data: Dataset,
    options: Options,
    *,
    test: Dataset | None = None,
    holdout: float | None = None,
    progress: Progress = no_progress,
) -> Outcome:
    """Train on `data`, less any share that is held out to stand in for `test`."""
    options.check_for(data.task)
    if options.false_events is not None:
        raise SvmkitError("--false-events is for a model of events: name them with --events")
    kept, held = _split(data, options, holdout)
    training = data if len(kept) == len(data.X) else data.take(kept)
    testing = test or (data.take(held) if len(held) else None)
    training = with_best_features(training, options, progress)
    if options.adapt and training.window is not None and training.windows is not None:
        training = training.in_window(training.window.with_room_to_move(training.windows))
    check_budget(training, options)
    if testing is not None and training.window is not None and training.window is not data.window:
        testing = testing.in_window(training.window)
    full = fit_full_model(training, options, progress)
    model, problem = full.model, full.problem
    if model.source_rows is not None:
        model = replace(model, source_rows=kept[model.source_rows])
    if not options.budget.is_limited:
        return Outcome(replace(model, cpu=options.cpu, mhz=options.mhz), full, None, training, testing)
    from svmkit.fitting.shrinking import shrink_with_report

    shrunk = shrink_with_report(
        *(model, problem.X, problem.labels),
        flash=options.flash,
        ram=options.ram,
        time=options.time,
        cpu=options.cpu,
        mhz=options.mhz,
        seed=options.seed,
        groups=problem.groups,
        weights=problem.weights,
        test=testing if options.reject is None or testing is None else _known_rows(model, testing),
        progress=progress,
    )
    return Outcome(shrunk.model, full, shrunk, training, testing)


def _known_rows(model: Model, data: Dataset) -> Dataset | None:
    known = model.schema.true_classes(np.asarray(data.y))[0] < model.n_classes
    return data.take(known) if known.any() else None


def run_events(
    data: Takes, options: Options, *, holdout: float | None = None, progress: Progress = no_progress
) -> "tuple[EventModel, Takes | None]":
    """`run` for a model of events. It gives the recordings that were held out too."""
    from svmkit.fitting.events import fit_events
    from svmkit.fitting.events.groups import held_out

    training, testing = (data, None) if holdout is None else held_out(data, holdout, options.seed)
    return fit_events(training, options, progress), testing


def shrink(model: Model, X: Any, y: Any = None, **options: Any) -> Model:
    """`fitting.shrinking.shrink`, or for a model of events and its recordings, `fitting.events.shrink_events`."""
    from svmkit.fitting import events, shrinking

    if not isinstance(X, Takes):
        return shrinking.shrink(model, X, y, **options)
    check_keywords("shrink", options, events.shrink_events.__kwdefaults__ or ())
    return events.shrink_events(model, X, **options).model


def _split(data: Dataset, options: Options, holdout: float | None) -> tuple[Array, Array]:
    """Training rows and test rows. With `normal`, or `classes` and `reject`, the other classes are test rows."""
    rows, others = np.arange(len(data.X)), np.array([], np.intp)
    if data.y is not None and options.normal is not None:
        normal = rows_labelled(data, [options.normal], "--normal")
        rows, others = rows[normal], rows[~normal]
    elif data.y is not None and options.classes:
        named = rows_labelled(data, options.classes, "--classes")
        rows, others = rows[named], others if options.reject is None else rows[~named]
    if holdout is None:
        return rows, others
    part = data.take(rows)
    kept, held = Splitter.of(data.task, part.X, part.y, part.groups, options.seed).holdout(holdout)
    if data.task == "regress" and part.y is not None and options.tames:
        # A wild target would swamp the test's figures. Among the training rows it is left out, and reported.
        wild = wild_cells(part.y[:, None])[0]
        kept, held = np.union1d(kept, wild), np.setdiff1d(held, wild)
    return rows[kept], np.union1d(rows[held], others)


def train(X: Any, y: Any = None, *, progress: Progress = no_progress, **keywords: Any) -> Model:
    """Fit a support vector machine to arrays, or to what `svmkit.read` gave. docs/python.md lists the keywords.

    With neither `C` nor `gamma`, both are searched for by cross-validation. An `X` of windows x samples x axes is raw
    recordings, from which `features` are computed; `feature_names` then names the axes.
    """
    events = keywords.pop("events", None)
    about_rows, options = _sorted_keywords("train", keywords)
    if events is not None or isinstance(X, Takes):
        return run_events(as_takes(X, y, events, **about_rows), options, progress=progress)[0].model
    if options.kernel != "precomputed":
        return run(as_dataset(X, y, options, **about_rows), options, progress=progress).model
    table = square(X)
    options = replace(options, kernel=partial(look_up, table), scale="none")
    data = as_dataset(np.arange(len(table))[:, None], y, options, **about_rows | {"feature_names": None})
    return taking_kernel_rows(run(data, options, progress=progress).model, table)


def tune(
    X: Any,
    y: Any = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    metric: str | None = None,
    folds: int = N_FOLDS,
    repeats: int = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **keywords: Any,
) -> list[Tuned]:
    """Every combination of `grid`'s values, best first and then fewest vectors first. `keywords` are `train`'s."""
    about_rows, options = _sorted_keywords("tune", keywords)
    if isinstance(X, Takes) or options.false_events is not None:
        raise SvmkitError("tune compares settings on rows, not on events: give those to train")
    for name in filter(options.has, ("flash", "ram", "time", "cpu", "mhz", "reject")):
        raise SvmkitError(f"tune compares plain, full-sized models, so it takes no {name}: give that to train")
    data = with_best_features(as_dataset(X, y, options, **about_rows), options, progress)
    grid = default_grid(options.pca or data.X.shape[1]) if grid is None else grid
    return cross_validate(data, grid, options, metric, folds, repeats, scheduler, progress)


def _sorted_keywords(function: str, keywords: dict[str, Any]) -> tuple[dict[str, Any], Options]:
    """Those that describe the rows, and the rest as `Options`."""
    about_rows = {name: keywords.pop(name, None) for name in as_dataset.__kwdefaults__ or ()}
    check_keywords(function, keywords, [*Options.__dataclass_fields__, *about_rows])
    return about_rows, Options(**keywords)
