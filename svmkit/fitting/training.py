"""`train`: from rows to a `Model`."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.decision import count_scores
from svmkit.errors import SvmkitError
from svmkit.features import Features, Layout, as_numbers, column_names, default_names
from svmkit.fitting.calibration import fit_calibration, novelty_level
from svmkit.fitting.machines import Fitter
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem, make_problem
from svmkit.fitting.search import MIN_ROWS, Searched, search
from svmkit.fitting.settings import Setting, given_setting
from svmkit.fitting.validation import Path, Trial, make_folds, run_paths
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.scaling import Transform
from svmkit.solver.running import Limits
from svmkit.solver.threads import single_threaded_blas
from svmkit.types import Array, Progress, no_progress
from svmkit.window import Window

if TYPE_CHECKING:
    from svmkit.fitting.shrinking import Shrunk

DEFAULT_FALSE_ALARM = 0.03
_CHECK_ROWS = 3
_HELD_SCORES = 2**24  # calibration stops taking folds once it has this many scores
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
    trained = trained._replace(model=_with_window(trained.model, window, windows))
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
    return trained._replace(model=_with_window(model, data.window, data.windows))


def _with_window(model: Model, window: Window | None, windows: Array | None) -> Model:
    if windows is None or model.source_rows is None:
        return model
    rows = model.source_rows[_spread_over(model.n_vectors)] if model.n_vectors else [0]
    return replace(model, window=window, check_windows=_as_on_a_device(windows[rows]))


def _as_on_a_device(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.nan_to_num(values.astype(np.float32)).astype(float)


def _spread_over(count: int) -> Array:
    return np.unique(((np.arange(_CHECK_ROWS) + 0.5) * count / _CHECK_ROWS).astype(int))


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
        table = _square(X)
        X, names = np.arange(len(table))[:, None], None
        options = replace(options, kernel=partial(_look_up, table), scale="none")
    with single_threaded_blas():
        problem = make_problem(X, y, weights, groups, options)
        if names is not None and len(names) != problem.X.shape[1]:
            raise SvmkitError(f"X has {problem.X.shape[1]} features, but there are {len(names)} names")
        setting, searched = given_setting(problem, options), None
        free = setting.penalty.C is not None or setting.kernel not in ("linear", None)
        if options.C is None and options.gamma is None and problem.task != "novelty" and free:
            searched = search(problem, options, search_limits)
        setting = searched.setting if searched else setting
        model = _fit_model(problem, setting, options, limits, names)
        if options.probability:
            model = _calibrated(model, problem, setting, options, limits)
        if problem.task == "novelty" and (options.false_alarm is not None or options.nu is None):
            model = _with_threshold(model, problem, setting, options, limits)
    if table is not None:
        model = _taking_kernel_rows(model, table)
    return Trained(model, problem, searched, bool(limits.signal[0] or search_limits.signal[0]))


def _fit_model(
    problem: Problem, setting: Setting, options: Options, limits: Limits, names: tuple[str, ...] | None
) -> Model:
    transform = setting.fit_transform(problem, options)
    Z = transform.apply(problem.X)
    kernel = setting.make_kernel(Z, problem.weights, options)
    fitter = Fitter(problem, Z, kernel, options, limits, scaled=setting.scale != "none")
    machine = fitter.fit(setting.penalty, lambda fraction: limits.progress("training", fraction))
    vectors = Z[machine.rows]
    if fitter.solver.float32_suffices(machine.rows, machine.alphas, fitter.unit):
        vectors[...] = vectors.astype(np.float32)
    return Model(
        task=problem.task,
        rule=fitter.rule,
        features=Features.of(problem.X, names),
        transform=transform,
        kernel=kernel,
        vectors=vectors,
        alphas=machine.alphas,
        intercepts=machine.intercepts,
        classes=problem.classes,
        class_names=tuple(map(str, problem.classes)),
        record=machine.record,
        layout=Layout(named=names is not None),
        positive=None if problem.positive is None else str(problem.positive),
        source_rows=problem.origins[machine.rows],
        vector_labels=problem.y[machine.rows],
        check_rows=_check_rows(problem, transform),
    )


def _check_rows(problem: Problem, transform: Transform) -> Array:
    """A few training rows, from across the classes or the target's range."""
    sampled = np.arange(0, len(problem.y), len(problem.y) // 256 + 1)
    ordered = sampled[np.argsort(problem.y[sampled], kind="stable")]
    rows = problem.X[ordered[_spread_over(len(ordered))]]
    return _as_on_a_device(np.where(np.isnan(rows), transform.mean, rows))


def _held_out(
    problem: Problem, setting: Setting, options: Options, limits: Limits, stage: str, n_scores: int = 1
) -> list[tuple[Array, Trial]]:
    """For each fold, its rows and their scores from a fit on the others. Empty if the rows cannot be folded."""
    folds = make_folds(problem, seed=problem.fold_seed(options))
    folds = folds[: math.ceil(_HELD_SCORES * len(folds) / (len(problem.y) * n_scores))]
    paths = [Path(fold, [setting], keep_scores=True) for fold in folds]
    results = run_paths(paths, options, limits, lambda fraction: limits.progress(stage, fraction)) if paths else []
    if limits.signal[0]:
        raise SvmkitError(f"time ran out while {stage}: raise --max-time")
    return [(fold.held, trials[0]) for fold, trials in zip(folds, results, strict=True)]


def _calibrated(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    held = _held_out(problem, setting, options, limits, "calibrating", count_scores(model.rule, model.n_classes))
    if held:
        rows, scores = np.concatenate([rows for rows, _ in held]), np.concatenate([trial.answers for _, trial in held])
    else:  # so few rows that Platt's targets are what keeps the probabilities modest
        rows, scores = np.arange(len(problem.y)), model.scores(problem.X)
    calibration = fit_calibration(model.rule, scores, problem.y[rows], model.n_classes, problem.weights[rows])
    return replace(model, calibration=calibration)


def _with_threshold(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    """Move the intercept, so that the wanted share of normal rows which the fit has not seen would be flagged."""
    setting = replace(setting, gamma=model.kernel.gamma)
    held = _held_out(problem, setting, options, limits, "setting the threshold") if len(problem.y) >= MIN_ROWS else []
    if not held:
        if options.false_alarm is not None:
            raise SvmkitError(
                f"--false-alarm needs at least {MIN_ROWS} distinct rows, in two or more groups: record more"
            )
        return model
    # Scores grow with the rows, so they are compared as the alpha-weighted mean of the kernel.
    similarities = np.concatenate(
        [(trial.answers[:, 0] - trial.intercepts[0]) / trial.alpha_total for _, trial in held]
    )
    weights = np.concatenate([problem.weights[rows] for rows, _ in held])
    intercept = (
        -novelty_level(similarities, weights, options.false_alarm or DEFAULT_FALSE_ALARM) * model.alphas.values.sum()
    )
    if model.kernel.name == "rbf":  # a row out of every vector's reach must stay an anomaly
        intercept = min(intercept, 0.01 * model.intercepts[0])
    return replace(model, intercepts=np.array([intercept]))


def _square(X: Any) -> Array:
    table = as_numbers(X)
    if table.ndim != 2 or len(table) != table.shape[1]:
        raise SvmkitError(f"a precomputed kernel must be a square matrix, rows x rows, not shape {table.shape}")
    return table


def _look_up(table: Array, first: Array, second: Array) -> Array:
    """A precomputed kernel, for rows whose one feature is their position."""
    return table[np.ix_(first[:, 0].astype(np.intp), second[:, 0].astype(np.intp))]


def _pick_columns(kernel_rows: Array, vectors: Array) -> Array:
    return kernel_rows[:, vectors[:, 0].astype(np.intp)]


def _taking_kernel_rows(model: Model, table: Array) -> Model:
    """The model with, as its features, a new row's kernel with each training row."""
    zeros = np.zeros(len(table))
    return replace(
        model,
        features=Features.of(table),
        transform=Transform("none", zeros, zeros, zeros + 1),
        kernel=Kernel("custom", function=_pick_columns),
        check_rows=None,
    )
