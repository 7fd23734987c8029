"""Fitting one small model, by Adam on small batches. The work is counted, never timed, so a seed gives one result."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmkit.codegen.plan.outline import Shape
from svmkit.fitting.shrinking.capacity import checked_features, plain_transform
from svmkit.fitting.shrinking.examples import Examples
from svmkit.fitting.shrinking.networks import LEAST_EXPONENT, Linear, Radial
from svmkit.fitting.shrinking.projection import Projected
from svmkit.model import Model
from svmkit.model.decision import rule_for
from svmkit.model.parts import Record
from svmkit.types import Array


class Lesson(NamedTuple):
    source: str
    real_share: float  # of each batch; the rest are points that only the full model can label
    trust_in_labels: float  # a real row's target, from the full model's (0) to the true one (1)
    noise: float = 0.0  # added to every point, in each feature's spreads


IMITATION = Lesson("the full model", real_share=0.25, trust_in_labels=0.0)
# Imitating is safe with few rows. With many, the labels can take a small model past the full one.
_MOSTLY_MODEL = Lesson("the full model", real_share=0.25, trust_in_labels=0.25)
BOTH = Lesson("the full model and the labels", real_share=0.5, trust_in_labels=1.0)
_LABELS = Lesson("the labels", real_share=0.85, trust_in_labels=1.0)

# These, and the lessons' shares, were set by trial on the tables of benchmarks/shrinking.py.
_RIDGE = 3e-3  # holds coefficients small, against overfitting and for 16-bit arithmetic
_WIDE, _NOISE = 24, 0.3  # rows cover so many features too thinly, and noise fills the gaps
_MOST_NUMBERS_A_ROW = 3  # a model with more than this would learn the labels by heart
_BATCH = 256
_STEPS_PER_ROW = 3
_FEWEST_STEPS, _MOST_STEPS = 800, 10_000
_WORK = 4e8  # multiplications per batch row, over all steps
_STEPS_WHATEVER_THE_WORK = 3000
_WARM_UP_STEPS = 50


def lessons_for(shape: Shape, examples: Examples, *, one_unit: bool) -> list[Lesson]:
    """The safest first. Among features in different units, noise may drown one whose small changes matter."""
    width = examples.points.shape[1]
    noise = _NOISE * bool(width >= _WIDE and shape.n_vectors and examples.kinds.any())
    numbers = shape.n_vectors * ((shape.dimensions or width) + shape.n_kept) + shape.dimensions * width
    last = _LABELS if numbers <= _MOST_NUMBERS_A_ROW * examples.n_rows else BOTH
    return list(dict.fromkeys([_MOSTLY_MODEL._replace(noise=noise * one_unit), BOTH._replace(noise=noise), last]))


def fit(
    model: Model,
    examples: Examples,
    shape: Shape,
    lesson: Lesson,
    seed: int,
    report: Callable[[float], None],
) -> Model:
    random, model = np.random.default_rng(seed), replace(model, transform=plain_transform(model))
    network: Linear | Radial | Projected
    if shape.dimensions:
        network = Projected(model, examples, shape, random)
    else:
        network = Radial(examples, shape, model.task == "novelty", random) if shape.n_vectors else Linear(examples)
    if model.task == "regress":
        network.rates["coefficients"] /= 5  # values are of order 1, where log-odds are of order 5
    n_rows, n_steps = examples.n_rows, _count_steps(examples, shape)
    targets = examples.targets.copy()
    if examples.true_targets is not None:
        targets[:n_rows] += lesson.trust_in_labels * (examples.true_targets - targets[:n_rows])
    n_real = round(_BATCH * lesson.real_share)
    real = random.choice(n_rows, (n_steps, n_real), p=examples.weights / examples.weights.sum())
    between = random.integers(n_rows, len(targets), (n_steps, _BATCH - n_real))
    # Drawing fresh noise would take longer than the rest of a step.
    noise = lesson.noise * random.standard_normal(
        8 * _BATCH * examples.points.shape[1] * bool(lesson.noise), np.float32
    )
    means = {name: np.zeros_like(part) for name, part in network.parts.items()}
    squares = {name: np.zeros_like(part) for name, part in network.parts.items()}

    for step, batch in enumerate(np.hstack([real, between]), start=1):
        if step % 100 == 1:
            report(step / n_steps)
        points = examples.points[batch]
        if lesson.noise:
            start = random.integers(len(noise) - points.size)
            points += noise[start : start + points.size].reshape(points.shape)
        outputs = network.forward(points)
        # The slope of the squared error for values, and of the cross-entropy for log-odds.
        errors = (outputs if model.task == "regress" else _probabilities(outputs)) - targets[batch]
        slopes = network.backward(errors / _BATCH)
        slopes["coefficients"] += _RIDGE / max(n_rows, 1000) * network.parts["coefficients"]
        pace = min(step / _WARM_UP_STEPS, 1.0, 1.5 * (1 - step / n_steps)) * (1 - 0.99**step) ** 0.5
        for name, slope in slopes.items():
            slope += 1e-12  # or the averages of an idle part would decay into slow subnormal numbers
            means[name] += 0.1 * (slope - means[name])
            squares[name] += 0.01 * (slope * slope - squares[name])
            network.parts[name] -= pace * network.rates[name] * means[name] / (np.sqrt(squares[name]) + 1e-8)
        network.constrain(step / n_steps)

    small = replace(
        network.into(model, examples),
        rule=rule_for(model.n_classes, per_class=True),
        record=Record("shrunk", model.record.n_rows, class_weights=model.record.class_weights),
        source_rows=None,
        vector_labels=None,
        calibration=None,
    )
    return small if model.reject is None else replace(small, features=checked_features(small.features))


def _count_steps(examples: Examples, shape: Shape) -> int:
    if not shape.n_vectors:
        return _FEWEST_STEPS
    exponential = 80  # with the other passes over the kernel values, in multiplications
    width = examples.points.shape[1]
    each = (shape.dimensions or width) + examples.targets.shape[1] + exponential
    affordable = _WORK / (shape.n_vectors * each + width * (shape.dimensions + exponential) * (shape.dimensions > 0))
    wanted = np.clip(_STEPS_PER_ROW * examples.n_rows, _FEWEST_STEPS, _MOST_STEPS)
    return int(min(wanted, max(affordable, _STEPS_WHATEVER_THE_WORK)))


def _probabilities(log_odds: Array) -> Array:
    if log_odds.shape[1] == 1:
        return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=1, keepdims=True), LEAST_EXPONENT))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
