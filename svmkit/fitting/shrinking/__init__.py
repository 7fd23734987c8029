"""Fitting a model to a chip: far fewer vectors, freely placed, that answer as the full model does."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.data.dataset import Dataset, rows_for
from svmkit.errors import SvmkitError, check_keywords
from svmkit.fitting.calibration import fit_temperature
from svmkit.fitting.shrinking.examples import Rows
from svmkit.fitting.shrinking.judge import Judge
from svmkit.fitting.shrinking.outcome import Figures, Shrunk
from svmkit.fitting.shrinking.request import Request
from svmkit.fitting.shrinking.search import Search
from svmkit.model import Model
from svmkit.model.overlap import training_overlap
from svmkit.solver.threads import single_threaded_blas
from svmkit.text import shown
from svmkit.types import Array, Cpu, Progress, no_progress
from svmkit.wild import wild_cells, with_medians

_TEACHER_WORTH = 200  # labelled rows that the full model's probabilities count for


def shrink(model: Model, X: Any, y: Any = None, **options: Any) -> Model:
    """The most accurate model within a budget or `vectors`, or the smallest within `max_loss`.

    The options are those of `shrink_with_report`.
    """
    check_keywords("shrink", options, shrink_with_report.__kwdefaults__ or ())
    return shrink_with_report(model, X, y, **options).model


def shrink_with_report(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    flash: int | str | None = None,
    ram: int | str | None = None,
    time: str | None = None,
    vectors: int | None = None,
    max_loss: float | None = None,
    cpu: Cpu | None = None,
    mhz: float | None = None,
    seed: int = 0,
    groups: Any = None,
    weights: Any = None,
    test: Dataset | tuple[Any, Any] | None = None,
    curve: bool = False,
    progress: Progress = no_progress,
) -> Shrunk:
    """Shrink, and measure before and after: on `test`, a `Dataset` or (X, y), or else on held-out rows of `X`.

    Give any of `flash` and `ram` (bytes, or text such as "4k") and `time` (such as "500us"); or `vectors`; or
    `max_loss` (points of accuracy, or percent of RMSE). `curve` also fits a model for each of a series of sizes.
    """
    request = Request.of(model, flash, ram, time, vectors, max_loss, cpu, mhz, curve=curve)
    budget, cpu = request.budget, request.budget.cpu
    if model.detector is not None:
        raise SvmkitError(
            "a model of events needs a new threshold too: give svmkit.shrink what svmkit.read gives for it"
        )
    if seed < 0:
        raise SvmkitError(f"--seed must be 0 or more, not {seed}")
    rows, groups = _tamed(model, *_usable_rows(model, X, y, weights, groups))
    test_rows = None if test is None else _usable_rows(model, *(test if isinstance(test, tuple | list) else [test]))[0]
    if max_loss is not None and model.task == "regress" and rows.truth is None:
        raise SvmkitError("--max-loss is a percentage of the RMSE, so it needs the targets: name them with --label")
    search = Search(model, _with_class_weights(model, rows), groups, budget, seed, progress)

    # The blocks are too small to gain from threads, whose number would also change the rounding.
    with single_threaded_blas(), np.errstate(under="ignore"):
        full = None if model.kernel.name == "custom" else make_plan(model, model.target(cpu=cpu))
        if vectors is not None:
            plan = search.for_vectors(int(vectors))
        elif max_loss is not None:
            plan = search.for_loss(max_loss)
        elif request.has_budget:
            plan = search.for_budget(budget)
        else:
            plan = search.for_vectors(model.n_vectors)
        points = search.curve() if curve else []
        kept = search.finished(plan)

    changed = plan.model.vectors is not model.vectors
    source: Literal["held-out", "test", "given"]
    if test_rows is not None:
        source, judge = "test", Judge(model, test_rows, seed)
    elif changed or points or (search.can_hold_out() and search.twin):
        source, judge = "held-out", search.judge
    else:
        source, judge = "given", Judge(model, rows, seed)
    before = Figures.of(model, full.precision if full else "float", cost(full) if full else None, judge.full_score)
    by_twin = source == "held-out" and search.twin is not None
    # The held-out rows can judge only what has not seen them: the first fit, or the twin of a model that is kept.
    judged = kept if source != "held-out" else make_plan(judge.model, plan.target) if by_twin and not changed else plan
    after = replace(judge.figures(kept), score=judge.figures(judged).score)
    small = _calibrated(kept.model, plan.model, search) if changed and model.calibration else kept.model
    return Shrunk(
        replace(small, mhz=request.mhz),
        changed,
        cpu,
        judge.metric,
        source,
        len(judge.rows.X),
        training_overlap(model, (test_rows or rows).X)[1] > 0.5,
        by_twin,
        before,
        after,
        tuple(map(judge.figures, points)),
        judge.worst_class(judged),
    )


def _usable_rows(model: Model, X: Any, y: Any = None, weights: Any = None, groups: Any = None) -> tuple[Rows, Any]:
    """The rows that a model can learn from, and their groups."""
    data = rows_for(model, X, y, weights, groups)
    X, y, weights = data.X, data.y, np.ones(len(data.X)) if data.weights is None else data.weights
    if y is None or model.task == "novelty":
        truth = None
    elif model.task == "regress":
        truth = y
        if not np.isfinite(truth).all():
            raise SvmkitError("the target holds NaN or infinity: remove those rows")
    else:
        truth, unseen = model.schema.true_classes(y)
        if unseen:
            raise SvmkitError(
                f"the model has no class {shown(str(unseen[0]))}: check --label, or train again on this data"
            )
    broken = ~np.isfinite(X) if model.task == "novelty" else np.isinf(X)
    usable = np.flatnonzero((weights > 0) & ~broken.any(axis=1))
    if not len(usable):
        raise SvmkitError("there are no usable rows: give the data that the model was trained on")
    return Rows(X, truth, weights).take(usable), None if data.groups is None else data.groups[usable]


def _tamed(model: Model, rows: Rows, groups: Array | None) -> tuple[Rows, Array | None]:
    """As in training, unless the model's ranges show that it was trained on the wild values too."""
    if model.task == "regress" and rows.truth is not None:
        sound = np.delete(np.arange(len(rows.X)), wild_cells(rows.truth[:, None])[0])
        rows, groups = rows.take(sound), None if groups is None else groups[sound]
    at, columns = wild_cells(rows.X, rows.truth if model.task == "classify" else None)
    new = (rows.X[at, columns] < model.features.low[columns]) | (rows.X[at, columns] > model.features.high[columns])
    return replace(rows, X=with_medians(rows.X, at[new], columns[new])), groups


def _with_class_weights(model: Model, rows: Rows) -> Rows:
    """Or the labels would undo the weights that the full model was trained with."""
    if rows.truth is None or not model.record.class_weights:
        return rows
    return replace(rows, weights=rows.weights * np.array(model.record.class_weights)[rows.truth])


def _calibrated(small: Model, rehearsal: Model, search: Search) -> Model:
    """Probabilities like the full model's, from the held-out rows' labels and from what it says of those rows.

    `rehearsal` is the same fit without those rows, or `small` itself.
    """
    held = search.judge.rows
    wanted = replace(search.judge.model, calibration=search.model.calibration).probabilities(held.X)
    if held.truth is not None:
        trust = len(held.X) / (len(held.X) + _TEACHER_WORTH)
        wanted = (1 - trust) * wanted + trust * (held.truth[:, None] == np.arange(small.n_classes))
    return replace(small, calibration=fit_temperature(small.rule, rehearsal.scores(held.X), wanted))
