"""A novelty model that can learn another installation's normal.

A sensor that is mounted anew ties its features together in other ways, so the shape of a trained boundary does not
carry over, and only costs false alarms. Such a model is therefore round: one vector, at the middle of what is normal.
"""

import math
from dataclasses import replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.codegen.reference.baseline import USUALLY_LEARNT, as_values, learn_features, learn_oddness
from svmkit.errors import SvmkitError
from svmkit.fitting.assembly import check_rows
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.threshold import check_rate, level_for
from svmkit.fitting.validation import as_if_unseen
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.model.adaptation import MOST_FEATURES, MOST_REACH, SPREAD_BITS, Adaptation, Usual
from svmkit.model.features import Features
from svmkit.model.parts import Record
from svmkit.model.transform import fit_transform
from svmkit.types import Array

_FALSE_ALARM = 0.02  # lower than otherwise, since a machine drifts once it has been learnt
_FEWEST_ROWS = 40
_REHEARSALS, _MOST_VALUES = 400, 2**22


def round_model(problem: Problem, options: Options) -> Model:
    """Its own answers are against training's normal."""
    check_rate("--false-alarm", options.false_alarm, len(problem.y))
    transform = fit_transform(problem.X, "standard", weights=problem.weights)
    distances = np.square(as_if_unseen(transform.apply(problem.X), len(problem.y))).sum(axis=1)
    reach = -level_for(-distances, problem.weights, options.false_alarm or _FALSE_ALARM) or 1.0
    return Model(
        task="novelty",
        rule="sign",
        features=Features.of(problem.X, problem.feature_names),
        transform=transform,
        kernel=Kernel("rbf", 1 / reach),
        vectors=np.zeros((1, transform.n_outputs)),
        alphas=Alphas.from_dense(np.ones((1, 1))),
        intercepts=np.array([-1 / math.e]),
        classes=problem.classes,
        class_names=tuple(map(str, problem.classes)),
        record=Record("trained", len(problem.y)),
        positive=None if problem.positive is None else str(problem.positive),
        check_rows=check_rows(problem, transform),
        goal="size",
    )


def with_adaptation(model: Model, X: Array, options: Options) -> Model:
    """The threshold comes from rehearsals, each of which learns half of a stretch of the rows and judges the rest.

    A stretch is shuffled, or one that ran from one state of the machine into another would loosen the threshold.
    """
    X, rate = X[np.isfinite(X).all(axis=1)], options.false_alarm or _FALSE_ALARM
    if len(X) < _FEWEST_ROWS:
        raise SvmkitError(
            f"--adapt needs {_FEWEST_ROWS} complete rows or windows to train on, not {len(X)}: record more"
        )
    if X.shape[1] > MOST_FEATURES:
        raise SvmkitError(f"--adapt takes up to {MOST_FEATURES:,} features, not {X.shape[1]:,}: leave some out")
    random, span = np.random.default_rng(options.seed), min(2 * USUALLY_LEARNT, len(X))
    count = min(_MOST_VALUES // (span * X.shape[1]), _REHEARSALS)
    stretches = X[random.integers(len(X) - span + 1, size=count) + random.random((span, count)).argsort(axis=0)]
    # A stretch shows the spread within one state. A feature that seldom changes has none there.
    spreads = np.median(_spreads(stretches), axis=0)
    spreads = np.where(spreads > 0, spreads, np.where(_spreads(X) > 0, _spreads(X), 1.0))
    usual = Usual.of(X.mean(axis=0), spreads)
    learnt, judged = np.split(as_values(model, usual, stretches), [USUALLY_LEARNT])  # rows x rehearsals x features
    baseline, early = learn_features(usual, learnt)
    level = Usual.of(np.median(early, axis=(0, 1)), np.maximum(np.median(_spreads(early), axis=0), 2**SPREAD_BITS))
    above = learn_oddness(level, early, baseline.oddness(judged))[1]
    reach = int(np.clip(np.quantile(above, 1 - rate), -MOST_REACH, MOST_REACH))
    both = Usual(*map(np.concatenate, zip(vars(usual).values(), vars(level).values(), strict=True)))
    return replace(model, adaptation=Adaptation(both, reach, rate))


def _spreads(rows: Array) -> Array:
    """Exactly 0 for a column that is constant."""
    rows = rows - rows[0]
    return np.asarray(np.abs(rows - rows.mean(axis=0)).mean(axis=0))
