"""A novelty model's threshold, from the scores of normal rows that its fits have not seen."""

import math
from dataclasses import replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.fitting.assembly import fit_model
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import Setting
from svmkit.fitting.validation import held_out_trials
from svmkit.model import Model
from svmkit.solver.runner import Limits
from svmkit.text import counted
from svmkit.types import Array

DEFAULT_FALSE_ALARM = 0.05


def with_threshold(
    model: Model, problem: Problem, setting: Setting, options: Options, limits: Limits
) -> tuple[Model, float | None]:
    """Move the intercept, so that the wanted share of normal rows which the fit has not seen would be flagged.

    Also gives the share to expect if that is higher, as it is where the rows are too few or the user's gamma too large.
    """
    rate, fixed = options.false_alarm or DEFAULT_FALSE_ALARM, replace(setting, gamma=model.kernel.gamma)
    # The folds share the model's scaler, since gamma, and so the size of a score, holds for that one alone.
    held = held_out_trials(problem, fixed, options, limits, "setting the threshold", transform=model.transform)
    least = check_rate("--false-alarm", options.false_alarm, len(problem.y), foldable=bool(held))
    if not held:
        return model, None
    # Scores grow with the rows, so they are compared as the alpha-weighted mean of the kernel.
    means = np.concatenate([(trial.answers[:, 0] - trial.intercepts[0]) / trial.alpha_total for _, trial in held])
    weights = np.concatenate([problem.weights[rows] for rows, _ in held])
    total = model.alphas.values.sum()
    intercept = -level_for(means, weights, rate) * total
    # A row out of every vector's reach must stay an anomaly, by a margin that fixed point can resolve.
    if model.kernel.name != "rbf" or intercept <= (highest := 0.01 * model.intercepts[0]):
        return replace(model, intercepts=np.array([intercept])), least if least > rate else None
    if options.gamma is None or (options.scale is None and setting.scale == "robust"):
        # Too many rows lie far out for a mere tail: they are another state of the machine.
        standard = options.scale is None and setting.scale == "robust"
        wider = replace(setting, scale="standard") if standard else replace(setting, gamma=model.kernel.gamma / 2)
        return with_threshold(fit_model(problem, wider, options, limits), problem, wider, options, limits)
    if options.false_alarm is not None:
        raise SvmkitError(
            f"more than {rate:g} of the normal rows are out of the kernel's reach: "
            "lower --gamma, leave it out, or raise --false-alarm"
        )
    return replace(model, intercepts=np.array([highest])), float(np.average(means * total < -highest, weights=weights))


def check_rate(option: str, rate: float | None, n_rows: int, *, foldable: bool = True) -> float:
    """Refuse a rate that so few rows cannot show, and give the least that they can."""
    least = least_false_alarm(n_rows) if foldable else 1.0
    if rate is not None and rate < least:
        raise SvmkitError(
            f"{counted(n_rows, 'row')} can show no {option[2:]} rate below {least:.2g}: "
            f"raise {option}, or record at least {math.ceil(1 / rate):,} distinct rows, in several groups"
        )
    return least


def least_false_alarm(n_rows: int) -> float:
    """The chance that a new row is stranger than all of these, rounded up to two digits."""
    unit = 10.0 ** (math.floor(math.log10(1 / (n_rows + 1))) - 1)
    return float(f"{math.ceil(round(1 / (n_rows + 1) / unit, 6)) * unit:.2g}")


def level_for(similarities: Array, weights: Array, rate: float) -> float:
    """The similarity below which `rate` of these held-out rows fall, or at most that share if they are few."""
    order = np.argsort(similarities)
    below = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
    return float(np.interp(rate, below, similarities[order]))
