"""Turning scores from held-out rows into probabilities."""

from dataclasses import replace

import numpy as np

from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import Setting
from svmkit.fitting.validation import held_out_trials
from svmkit.model import Model
from svmkit.model.decision import Calibration, class_pairs, count_scores
from svmkit.solver.runner import Limits
from svmkit.types import Array, Rule

_NEWTON_STEPS = 40
_SMALL_LOG_ODDS = 4.0
_LEAST_SLOPE = 1e-3  # per deviation of the score; a score that says nothing must still not be read backwards


def calibrated(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    held = held_out_trials(problem, setting, options, limits, "calibrating", count_scores(model.rule, model.n_classes))
    if held:
        rows, scores = np.concatenate([rows for rows, _ in held]), np.concatenate([trial.answers for _, trial in held])
    else:  # so few rows that Platt's targets are what keeps the probabilities modest
        rows, scores = np.arange(len(problem.y)), model.scores(problem.X)
    calibration = fit_calibration(model.rule, scores, problem.y[rows], model.n_classes, problem.weights[rows])
    return replace(model, calibration=calibration)


def fit_calibration(
    rule: Rule, scores: Array, classes: Array, n_classes: int, weights: Array | None = None
) -> Calibration:
    """Platt's sigmoid for each score, on the rows of its own two classes (all rows, under `argmax`)."""
    weights = np.ones(len(classes)) if weights is None else weights
    members = [np.flatnonzero(classes == index) for index in range(n_classes)]
    if rule == "argmax":
        sides = [(members[index], np.flatnonzero(classes != index)) for index in range(n_classes)]
    else:
        sides = [(members[first], members[second]) for first, second in zip(*class_pairs(n_classes), strict=True)]
    fitted = [
        _sigmoid(scores[np.r_[first, second], k], weights[np.r_[first, second]], len(first))
        for k, (first, second) in enumerate(sides)
    ]
    slopes, offsets = np.array(fitted).T
    return Calibration(slopes, offsets)


def _sigmoid(scores: Array, weights: Array, n_first: int) -> tuple[float, float]:
    """Logistic regression by Newton's method. The first `n_first` rows are of the first class."""
    first, second = weights[:n_first].sum(), weights[n_first:].sum()
    if not first or not second:
        return 1.0, 0.0
    # Platt's targets stop short of 0 and 1, so that a few clean rows do not give certainty.
    targets = np.where(np.arange(len(scores)) < n_first, (first + 1) / (first + 2), 1 / (second + 2))
    unit = float(np.abs(scores).mean()) or 1.0
    inputs = np.column_stack([scores / unit, np.ones(len(scores))])

    def loss(line: Array) -> float:
        log_odds = inputs @ line
        return float(weights @ (np.logaddexp(0, log_odds) - targets * log_odds))

    prior = np.array([_LEAST_SLOPE, np.log((first + 1) / (second + 1))])
    line, current = prior, loss(prior)
    for _ in range(_NEWTON_STEPS):
        p = (1 + np.tanh(inputs @ line / 2)) / 2
        hessian = (inputs.T * (weights * p * (1 - p))) @ inputs + 1e-9 * np.eye(2)
        step = np.linalg.solve(hessian, (weights * (targets - p)) @ inputs)
        while (tried := loss(line + step)) > current and np.abs(step).max() > 1e-6:
            step /= 2
        line, current = line + step, tried
        if np.abs(step).max() < 1e-4:
            break
    slope, offset = line if line[0] > _LEAST_SLOPE else prior
    return float(slope / unit), float(offset)


def fit_temperature(rule: Rule, scores: Array, wanted: Array) -> Calibration:
    """For scores that were fitted as log-odds already: the one slope that gives these probabilities most nearly.

    With a score for each class, the offset keeps every odds small. The weights are then a softmax of the scores.
    """
    top, count = float(np.quantile(scores.max(axis=1), 0.9)) * (rule == "argmax"), scores.shape[1]

    def with_slope(slope: float) -> Calibration:
        return Calibration(np.full(count, slope), np.full(count, -slope * top - _SMALL_LOG_ODDS * (rule == "argmax")))

    def loss(calibration: Calibration) -> float:
        return float(-(wanted * np.log(calibration.probabilities(rule, scores, wanted.shape[1]))).sum())

    return min(map(with_slope, np.geomspace(0.05, 20, 128) / (scores.std() or 1.0)), key=loss)
