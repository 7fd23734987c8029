"""What a fitted model learns from cross-validated scores: its probabilities, or its novelty threshold."""

import math
from dataclasses import replace

import numpy as np

from svmkit.decision import count_scores
from svmkit.errors import SvmkitError
from svmkit.fitting.assembly import fit_model
from svmkit.fitting.calibration import fit_calibration, novelty_level
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.search import MIN_ROWS
from svmkit.fitting.settings import Setting
from svmkit.fitting.validation import Path, Trial, make_folds, run_paths
from svmkit.model import Model
from svmkit.solver.running import Limits
from svmkit.types import Array

DEFAULT_FALSE_ALARM = 0.05
_HELD_SCORES = 2**24  # calibration stops taking folds once it has this many scores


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


def calibrated(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    held = _held_out(problem, setting, options, limits, "calibrating", count_scores(model.rule, model.n_classes))
    if held:
        rows, scores = np.concatenate([rows for rows, _ in held]), np.concatenate([trial.answers for _, trial in held])
    else:  # so few rows that Platt's targets are what keeps the probabilities modest
        rows, scores = np.arange(len(problem.y)), model.scores(problem.X)
    calibration = fit_calibration(model.rule, scores, problem.y[rows], model.n_classes, problem.weights[rows])
    return replace(model, calibration=calibration)


def with_threshold(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    """Move the intercept, so that the wanted share of normal rows which the fit has not seen would be flagged."""
    setting = replace(setting, gamma=model.kernel.gamma)
    held = _held_out(problem, setting, options, limits, "setting the threshold") if len(problem.y) >= MIN_ROWS else []
    if not held:
        if options.false_alarm is not None:
            raise SvmkitError(f"--false-alarm needs at least {MIN_ROWS} distinct rows, in several groups: record more")
        return model
    # Scores grow with the rows, so they are compared as the alpha-weighted mean of the kernel.
    means = np.concatenate([(trial.answers[:, 0] - trial.intercepts[0]) / trial.alpha_total for _, trial in held])
    weights = np.concatenate([problem.weights[rows] for rows, _ in held])
    intercept = -novelty_level(means, weights, options.false_alarm or DEFAULT_FALSE_ALARM) * model.alphas.values.sum()
    # A row out of every vector's reach must stay an anomaly, by a margin that fixed point can resolve.
    if model.kernel.name == "rbf" and intercept > (highest := 0.01 * model.intercepts[0]):
        if options.false_alarm is None:
            intercept = highest
        elif options.gamma is not None:
            raise SvmkitError(
                f"more than {options.false_alarm:g} of the normal rows are out of the kernel's reach: "
                "lower --gamma, leave it out, or raise --false-alarm"
            )
        else:
            wider = replace(setting, gamma=model.kernel.gamma / 2)
            names = model.features.names if model.layout.named else None
            return with_threshold(fit_model(problem, wider, options, limits, names), problem, wider, options, limits)
    return replace(model, intercepts=np.array([intercept]))
