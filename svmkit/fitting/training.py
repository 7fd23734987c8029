"""`train`: from rows to a `Model`."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.errors import SvmkitError
from svmkit.features import as_numbers, column_names, default_names
from svmkit.fitting.assembly import fit_model, with_window
from svmkit.fitting.finishing import calibrated, with_threshold
from svmkit.fitting.options import Options
from svmkit.fitting.precomputed import look_up, square, taking_kernel_rows
from svmkit.fitting.problem import Problem, make_problem
from svmkit.fitting.search import Searched, search
from svmkit.fitting.settings import given_setting
from svmkit.model import Model
from svmkit.solver.running import Limits
from svmkit.solver.threads import single_threaded_blas
from svmkit.types import Array, Progress, no_progress
from svmkit.window import Window

if TYPE_CHECKING:
    from svmkit.fitting.shrinking import Shrunk

_SEARCH_SHARE = 0.6  # of --max-time


class Trained(NamedTuple):
    model: Model
    problem: Problem
    searched: Searched | None
    out_of_time: bool


def train(
    X: Any,
    y: Any = None,
    *,
    weights: Any = None,
    groups: Any = None,
    feature_names: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    hop: int | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Model:
    """Fit a support vector machine. `options` are those of `svmkit train`, as `svmkit.fitting.options.Options` lists.

    With neither `C` nor `gamma`, both are searched for by cross-validation, in which rows that share a value of
    `groups` stay together. `model.record.converged` says whether the solver met its tolerance.

    An `X` of windows x samples x axes is raw recordings, from which `features` are computed; `feature_names` then
    names the axes.
    """
    chosen, window, windows = Options(**options), None, None
    if np.ndim(X) == 3:
        windows = as_numbers(X)
        axes = default_names(windows.shape[2]) if feature_names is None else feature_names
        novelty = y is None or chosen.task == "novelty" or chosen.normal is not None
        window = Window.of(windows, axes, windows.shape[1], hop, features, rate, novelty=novelty)
        X, feature_names = window.extract(windows), window.feature_names
    elif (features, hop, rate) != (None, None, None):
        raise SvmkitError("features, hop and rate are for raw recordings: give X as windows x samples x axes")
    trained = fit(X, y, chosen, weights=weights, groups=groups, feature_names=feature_names, progress=progress)
    trained = trained._replace(model=with_window(trained.model, window, windows))
    return trained.model if chosen.flash is None else shrink_to_flash(trained, chosen, progress=progress).model


def shrink_to_flash(
    trained: Trained,
    options: Options,
    *,
    test: tuple[Array, Array | None] | None = None,
    progress: Progress = no_progress,
) -> "Shrunk":
    """The second step of `--flash`, on the rows that the first one used."""
    from svmkit.fitting.shrinking import shrink_with_report

    problem = trained.problem
    return shrink_with_report(
        trained.model,
        problem.X,
        problem.labels,
        flash=options.flash,
        cpu=options.cpu,
        seed=options.seed,
        groups=problem.groups,
        weights=problem.weights,
        test=test,
        progress=progress,
    )


def fit_dataset(data: Dataset, options: Options, progress: Progress = no_progress) -> Trained:
    """`fit`, for a model that remembers how its files are laid out and how they spell its labels."""
    trained = fit(
        data.X,
        data.y,
        options,
        weights=data.weights,
        groups=data.groups,
        feature_names=data.feature_names,
        progress=progress,
    )
    model, names = trained.model, trained.model.class_names
    if model.task == "classify":
        names = tuple(
            data.spellings.get(label, name) for label, name in zip(model.classes.tolist(), names, strict=True)
        )
    model = replace(model, layout=data.layout, class_names=names)
    return trained._replace(model=with_window(model, data.window, data.windows))


def limits_for(options: Options, progress: Progress, share: float = 1.0) -> Limits:
    deadline = time.monotonic() + share * (options.max_time or math.inf)
    max_iter = None if options.max_iter is None else int(options.max_iter)
    return Limits(options.tol, max_iter, deadline, options.threads, options.cache_mb, progress)


def fit(
    X: Any,
    y: Any,
    options: Options,
    *,
    weights: Any = None,
    groups: Any = None,
    feature_names: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> Trained:
    """`train` without the shrinking, and with what the search found."""
    if options.flash is not None:
        from svmkit.fitting.shrinking import parse_size

        parse_size(options.flash)  # a typing mistake should not cost a training run
    limits, search_limits = limits_for(options, progress), limits_for(options, progress, _SEARCH_SHARE)
    names = column_names(X) if feature_names is None else tuple(map(str, feature_names))
    table = None
    if options.kernel == "precomputed":
        table = square(X)
        X, names = np.arange(len(table))[:, None], None
        options = replace(options, kernel=partial(look_up, table), scale="none")
    with single_threaded_blas():
        problem = make_problem(X, y, weights, groups, options)
        if names is not None and len(names) != problem.X.shape[1]:
            raise SvmkitError(f"X has {problem.X.shape[1]} features, but there are {len(names)} names")
        setting, searched = given_setting(problem, options), None
        free = setting.penalty.C is not None or setting.kernel not in ("linear", None)
        if options.C is None and options.gamma is None and problem.task != "novelty" and free:
            searched = search(problem, options, search_limits)
        setting = searched.setting if searched else setting
        model = fit_model(problem, setting, options, limits, names)
        if options.probability:
            model = calibrated(model, problem, setting, options, limits)
        if problem.task == "novelty" and (options.false_alarm is not None or options.nu is None):
            model = with_threshold(model, problem, setting, options, limits)
    if table is not None:
        model = taking_kernel_rows(model, table)
    return Trained(model, problem, searched, bool(limits.signal[0] or search_limits.signal[0]))
