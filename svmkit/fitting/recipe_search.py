"""Choosing a window's features by cross-validation, among those that the chip has room for."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmkit.codegen.plan.outline import Outline
from svmkit.data.dataset import Dataset
from svmkit.fitting.options import Options
from svmkit.fitting.problem import make_problem
from svmkit.fitting.search import search
from svmkit.fitting.settings import limits_for
from svmkit.fitting.shrinking.capacity import Capacity, checked_features
from svmkit.model.features import Features
from svmkit.signals.alarm import Alarm
from svmkit.signals.window import Window
from svmkit.solver.threads import single_threaded_blas
from svmkit.types import Array, Progress, Task

_MOST_WINDOWS = 4000  # that a recipe is judged on
_FEWEST_VECTORS = 16  # features that leave room for fewer are not worth their flash
_SOME_DIMENSIONS = 10  # of a projection
_TIME_SHARE = 0.05  # of --max-time, for each recipe


def with_best_features(data: Dataset, options: Options, progress: Progress) -> Dataset:
    """`data` in the first of its candidate windows that no later one beats by a standard error."""
    if len(data.candidates) < 2:
        return data
    if data.task == "novelty":
        # A baseline weighs each band by its own spread, so it needs no more, and leaves room on a small chip.
        roomy = data.candidates[1:] if options.adapt else affordable(data.candidates, "novelty", 2, options)
        return data.in_window(roomy[0])
    windows = affordable(data.candidates, data.task, _n_classes(data, options), options)
    sample = data.take(slice(None, None, len(data.X) // _MOST_WINDOWS + 1))
    sample = replace(sample, groups=_by_file(sample))
    best, to_beat = windows[0], math.inf
    for number, window in enumerate(windows if len(windows) > 1 else (), 1):
        stage = f"trying features, recipe {number} of {len(windows)}"
        progress(stage, 0.0)
        loss, error = _loss(sample.in_window(window), options, progress, stage)
        if loss < to_beat:
            best, to_beat = window, loss - error
    return data.in_window(best)


def _by_file(data: Dataset) -> Array | None:
    """Whole files, if each class has two. On blocks of one file, features that merely recognise the file do as well."""
    if data.origins is None or data.groups is None or data.y is None or data.task != "classify":
        return data.groups
    files = np.unique([origin.rpartition(":")[0] for origin in data.origins], return_inverse=True)[1]
    finer = len(set(zip(data.groups.tolist(), files.tolist(), strict=True))) == len(set(data.groups.tolist()))
    of_class = Counter(label for label, _ in set(zip(data.y.tolist(), files.tolist(), strict=True)))
    return files if finer and min(of_class.values()) > 1 else data.groups


def _loss(data: Dataset, options: Options, progress: Progress, stage: str) -> tuple[float, float]:
    """The default search's error rate or RMSE, and its standard error."""
    free = replace(options, C=None, gamma=None, pca=None, whiten=False)
    with single_threaded_blas():
        searched = search(
            make_problem(data, free), free, limits_for(free, lambda _, done: progress(stage, done), _TIME_SHARE)
        )
    if searched is None:
        return math.inf, 0.0
    if searched.metric == "rmse":
        return searched.score, searched.score / math.sqrt(2 * searched.n_held_rows)
    loss, n = 1 - searched.score, searched.n_held_rows
    return loss, max(math.sqrt(max(loss * (1 - loss), 0) / n), 1.001 / n)


def _n_classes(data: Dataset, options: Options) -> int:
    if data.task != "classify" or data.y is None:
        return 2 * (data.task == "novelty")
    n_classes = len(set(data.y.tolist()))
    n_classes = 2 if options.positive is not None else len(options.classes or ()) or n_classes
    return n_classes + (options.reject is not None)


def check_budget(data: Dataset, options: Options) -> None:
    """Refuse a budget that no model of this data can meet, before any time is spent on one."""
    if options.budget.is_limited:
        outline = Outline.of_task(data.task, data.X.shape[1], _n_classes(data, options))
        features = Features.of(data.X)
        outline = replace(outline, clips=options.clip is not None, shared=features.in_one_unit, adapts=options.adapt)
        if data.task == "novelty" and (alarm := Alarm.of(options.alarm, data.window)):
            outline = replace(outline, alarm_span=alarm.among)
        if options.reject is not None:
            outline = outline.rejecting(checked_features(features), windowed=data.window is not None)
        if options.pca is not None:
            outline = replace(outline, dimensions=options.pca, projects=True)
        Capacity(outline, data.window).check(options.budget)


def affordable(
    windows: Sequence[Window], task: Task, n_classes: int, options: Options, *, detects: bool = False
) -> list[Window]:
    """Those that leave room for a useful model, or else the cheapest, if that leaves room for any."""
    if not (budget := options.budget).is_limited:
        return list(windows)
    capacities = {
        window: Capacity(Outline.of_task(task, len(window.feature_names), n_classes, detects=detects), window)
        for window in windows
    }
    if roomy := [
        window
        for window, own in capacities.items()
        if max(own.largest(budget, "int8", dimensions).n_vectors for dimensions in (0, _SOME_DIMENSIONS))
        >= _FEWEST_VECTORS
    ]:
        return roomy
    cheapest = min(windows, key=lambda window: min(map(budget.share, capacities[window].least_costs(budget))))
    capacities[cheapest].check(budget)
    return [cheapest]
