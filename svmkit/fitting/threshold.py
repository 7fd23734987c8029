"""A novelty model's threshold, from the scores of normal rows that its fits have not seen."""

from dataclasses import replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.fitting.assembly import fit_model
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.search import MIN_ROWS
from svmkit.fitting.settings import Setting
from svmkit.fitting.validation import held_out_trials
from svmkit.model import Model
from svmkit.solver.runner import Limits
from svmkit.types import Array

DEFAULT_FALSE_ALARM = 0.05


def with_threshold(model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits) -> Model:
    """Move the intercept, so that the wanted share of normal rows which the fit has not seen would be flagged."""
    setting = replace(setting, gamma=model.kernel.gamma)
    held = (
        held_out_trials(problem, setting, options, limits, "setting the threshold")
        if len(problem.y) >= MIN_ROWS
        else []
    )
    if not held:
        if options.false_alarm is not None:
            raise SvmkitError(f"--false-alarm needs at least {MIN_ROWS} distinct rows, in several groups: record more")
        return model
    # Scores grow with the rows, so they are compared as the alpha-weighted mean of the kernel.
    means = np.concatenate([(trial.answers[:, 0] - trial.intercepts[0]) / trial.alpha_total for _, trial in held])
    weights = np.concatenate([problem.weights[rows] for rows, _ in held])
    intercept = -_level(means, weights, options.false_alarm or DEFAULT_FALSE_ALARM) * model.alphas.values.sum()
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
            return with_threshold(fit_model(problem, wider, options, limits), problem, wider, options, limits)
    return replace(model, intercepts=np.array([intercept]))


def _level(similarities: Array, weights: Array, rate: float) -> float:
    """The similarity below which `rate` of these held-out normal rows fall, or at most that share if they are few."""
    order = np.argsort(similarities)
    below = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
    return float(np.interp(rate, below, similarities[order]))
