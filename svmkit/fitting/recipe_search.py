"""Choosing a window's features by cross-validation, among those that the chip has room for."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmkit.codegen.cost import Cost, outline_cost
from svmkit.codegen.plan.outline import Outline
from svmkit.data.dataset import Dataset
from svmkit.errors import SvmkitError
from svmkit.fitting.options import Options
from svmkit.fitting.problem import make_problem
from svmkit.fitting.search import search
from svmkit.fitting.settings import limits_for
from svmkit.model.decision import count_scores, rule_for
from svmkit.signals.window import Window
from svmkit.solver.threads import single_threaded_blas
from svmkit.targets import CORES, DEFAULT_CHIP, parse_size
from svmkit.types import Array, Progress

_MOST_WINDOWS = 4000  # that a recipe is judged on
_FEWEST_VECTORS = 16  # features that leave room for fewer are not worth their flash
_SPARE_RAM = 0.25
_TIME_SHARE = 0.05  # of --max-time, for each recipe


def with_best_features(data: Dataset, options: Options, progress: Progress) -> Dataset:
    """`data` in the first of its candidate windows that no later one beats by a standard error."""
    if len(data.candidates) < 2 or data.y is None or data.task == "novelty":
        return data
    windows = affordable(data.candidates, _n_classes(data, options), options)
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
    assert data.y is not None
    n_classes = len(set(data.y.tolist())) if data.task == "classify" else 0
    return 2 if options.positive is not None else len(options.classes or ()) or n_classes


def affordable(windows: Sequence[Window], n_classes: int, options: Options, *, detects: bool = False) -> list[Window]:
    """Those that leave room for a useful model, or else the smallest. A detector also leaves RAM for its program."""
    if options.flash is None and options.cpu is None:
        return list(windows)
    rule, cpu = rule_for(n_classes, per_class=True), options.cpu or DEFAULT_CHIP
    budget, n_scores = math.inf if options.flash is None else parse_size(options.flash), count_scores(rule, n_classes)
    ram = CORES[cpu].ram * (1 - _SPARE_RAM * detects) or math.inf

    def least(window: Window) -> Cost:
        n = len(window.feature_names)
        outline = Outline("int8", "rbf", rule, n, n, n_scores, n_classes, novelty=False, clips=False, detects=detects)
        outline = replace(outline, n_vectors=_FEWEST_VECTORS, n_coefficients=_FEWEST_VECTORS * n_scores)
        return outline_cost(outline, window, cpu)

    costs = {window: least(window) for window in windows}
    fitting = [window for window, cost in costs.items() if cost.fits and cost.ram <= ram and cost.most_flash <= budget]
    if detects and CORES[cpu].ram and (needed := min(cost.ram for cost in costs.values())) > CORES[cpu].ram:
        raise SvmkitError(
            f"these windows need {needed:,} bytes of RAM, and the {cpu} has {CORES[cpu].ram:,}: give a shorter "
            "--window, a longer --hop, fewer --features or axes, or another --cpu"
        )
    return fitting or [min(costs, key=lambda own: (not costs[own].fits, costs[own].ram > ram, costs[own].most_flash))]
