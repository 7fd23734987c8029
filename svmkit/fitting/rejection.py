"""A classifier that can answer `unknown`: a score for each class, and a threshold that the best of them must pass."""

import math
from dataclasses import replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.errors import SvmkitError
from svmkit.fitting.assembly import fit_model
from svmkit.fitting.calibration import fit_temperature
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import Setting
from svmkit.fitting.strangers import strangers
from svmkit.fitting.threshold import check_rate, level_for
from svmkit.fitting.validation import make_folds
from svmkit.model import Model
from svmkit.model.labels import UNKNOWN
from svmkit.solver.runner import Limits
from svmkit.types import Array, no_progress

_REJECTIONS = 50  # among the held-out rows, which sets a rate to within a seventh of itself
_MOST_STRANGERS = 3000
_SLIGHT = 1e-3


def rows_wanted(rate: float) -> int:
    return math.ceil(_REJECTIONS / rate)


def with_unknown_class(problem: Problem, *, before_last: bool = False) -> Problem:
    """It comes last, or before a stream's background. A class that has that name already is the one."""
    names = [str(label).lower() for label in problem.classes.tolist()]
    classes, weights = problem.classes, problem.class_weights
    if UNKNOWN not in names:
        classes = np.array([*classes.tolist(), UNKNOWN], None if classes.dtype.kind == "U" else object)
        names, weights = [*names, UNKNOWN], None if weights is None else np.r_[weights, 1.0]
    if len(names) < 3:
        raise SvmkitError("--reject needs two classes besides unknown: to learn just one, use --task novelty")
    order = [index for index in range(len(names)) if index != names.index(UNKNOWN)]
    order.insert(len(order) - before_last, names.index(UNKNOWN))
    weights = None if weights is None else weights[order]
    return replace(problem, y=np.argsort(order)[problem.y], classes=classes[order], class_weights=weights)


def fit_rejecting(problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    """With its threshold, and any probabilities, from cross-validation."""
    assert options.reject is not None
    unknown, rate, held, scores = problem.n_classes - 1, options.reject, [], []
    folds, n_known = make_folds(problem, problem.splitter(options.seed)), int((problem.y != unknown).sum())
    check_rate("--reject", rate, n_known, foldable=bool(folds))
    quiet = replace(limits, progress=no_progress)
    for number, fold in enumerate(folds):
        limits.progress("setting the threshold", number / len(folds))
        training = problem.take(np.delete(np.arange(len(problem.y)), fold.held))
        scores.append(fit_with_strangers(training, setting, options, quiet, unknown).scores(problem.X[fold.held]))
        held += fold.held.tolist()
        if len(held) >= rows_wanted(rate):
            break
    truth, found = problem.y[held], np.vstack(scores)
    model = fit_with_strangers(problem, setting, options, limits, unknown)
    rise = rise_for(model, found, truth, problem.weights[held])
    if options.probability:
        found[:, unknown] += rise
        model = replace(model, calibration=fit_temperature(model.rule, found, np.eye(problem.n_classes)[truth]))
    return with_rise(model, rise)


def fit_with_strangers(problem: Problem, setting: Setting, options: Options, limits: Limits, unknown: int) -> Model:
    """Each class is fitted against the others and against strangers. `unknown` then scores 0 everywhere."""
    random, count, weight = np.random.default_rng(options.seed), len(problem.y) // 2 + 1, problem.weights.mean()
    if setting.kernel != "rbf":  # it cannot enclose a class, and would only lose accuracy by trying
        count, weight = 1, weight * _SLIGHT

    def with_strangers(Z: Array) -> tuple[Problem, Array]:
        known = problem.y != unknown
        points = strangers(Z[known], problem.y[known], min(count, _MOST_STRANGERS), random)
        y, weights = (
            np.r_[problem.y, np.full(len(points), unknown)],
            np.r_[problem.weights, np.full(len(points), weight)],
        )
        return replace(problem, y=y, weights=weights), np.vstack([Z, points])

    model = fit_model(problem, setting, replace(options, multiclass="ovr"), limits, with_strangers)
    alphas, others = model.alphas, np.arange(model.n_scores) != unknown
    kept = others[alphas.rows]
    used, columns = np.unique(alphas.columns[kept], return_inverse=True)
    starts = np.r_[0, np.cumsum(np.diff(alphas.starts) * others)]
    assert model.vector_labels is not None
    return replace(
        model,
        vectors=model.vectors[used],
        vector_labels=model.vector_labels[used],
        alphas=Alphas(starts, columns, alphas.values[kept], len(used)),
        intercepts=model.intercepts * others,
        reject=options.reject,
    )


def rise_for(model: Model, scores: Array, truth: Array | None, weights: Array) -> float:
    """What to add to the score of `unknown`, so that it wins for the wanted share of these held-out rows."""
    assert model.reject is not None and model.unknown is not None
    leads = np.delete(scores, model.unknown, axis=1).max(axis=1) - scores[:, model.unknown]
    if (in_range := leads != 2 * model.broken_score).any():  # the others are rejected whatever the threshold
        leads = np.maximum(leads, leads[in_range].min())
    known = slice(None) if truth is None else truth != model.unknown
    return level_for(leads[known], weights[known], model.reject) if len(leads[known]) else 0.0


def with_rise(model: Model, rise: float) -> Model:
    return replace(model, intercepts=model.intercepts + rise * (np.arange(model.n_scores) == model.unknown))
