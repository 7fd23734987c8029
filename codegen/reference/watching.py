"""A run of rows or windows through a novelty model, as a board would take them."""

from dataclasses import dataclass

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.reference.baseline import (
    LEAST_LEARNT,
    Baseline,
    as_values,
    learn_features,
    learn_oddness,
    usual_features,
)
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.integers import MISSING
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.adaptation import MOST_REACH, SPREAD_BITS
from svmkit.types import Array


@dataclass(frozen=True, eq=False)
class Watched:
    """Each array but `learnt` has an entry for each row that was not learnt."""

    learnt: Array  # per row: it went into the baseline, or would have but for a missing reading
    scores: Array  # below zero is an anomaly; after learning, in spreads of oddness from the threshold
    flagged: Array
    alarm: Array | None
    furthest: Array
    baseline: Baseline | None = None


def check_learning(model: Model, count: int | None) -> None:
    if count is not None and model.adaptation is None:
        raise SvmkitError("--learn is for a model that can adapt: train it with --task novelty --adapt")
    if count is not None and (not isinstance(count, int | np.integer) or count < LEAST_LEARNT):
        raise SvmkitError(f"--learn {count} is too few: a baseline takes at least {LEAST_LEARNT}")


def rows_to_learn(model: Model, n_rows: int, count: int | None, y: Array | None = None) -> Array:
    """Per row: it is among the first `count`, or if there are labels, among the first `count` normal ones."""
    check_learning(model, count)
    if count is None:
        return np.zeros(n_rows, bool)
    noun = "rows" if model.window is None else "windows"
    truth = None if y is None else model.schema.judged_classes(y)[0]
    normal = np.ones(n_rows, bool) if truth is None else truth == 0
    if normal.sum() < count or n_rows == count:
        raise SvmkitError(
            f"there are {normal.sum():,} {'normal ' * (truth is not None)}{noun}, too few to learn {count:,} and judge "
            "others: lower --learn, or record more"
        )
    return np.asarray(normal & (np.cumsum(normal) <= count))


def watch_rows(model: Model, X: Array, learnt: Array, plan: Plan | None = None) -> Watched:
    """With nothing learnt, the verdicts are the model's, or those of `plan`. Learning is the same in any precision."""
    usual = usual_features(model)
    values, baseline = as_values(model, usual, X), None
    if learnt.any():
        features, baseline, scores = _after_learning(model, values, learnt)
        flagged = scores < 0
    else:
        features, scores = Baseline.of(usual), (plan or model).scores(X)[:, 0]
        flagged = plan.predict_input(X) == 1 if isinstance(plan, FixedPlan) else scores < 0
    alarm = None if model.alarm is None else model.alarm.on(flagged)
    return Watched(learnt, scores, flagged, alarm, features.furthest(values[~learnt]), baseline)


def _after_learning(model: Model, values: Array, learnt: Array) -> tuple[Baseline, Baseline, Array]:
    """The features' baseline, the whole of it, and the other rows' scores."""
    assert model.adaptation is not None
    usual, missing = model.adaptation.usual, (values == MISSING).any(axis=1)
    if (count := int((learnt & ~missing).sum())) < LEAST_LEARNT:
        raise SvmkitError(
            f"only {count} of the first {learnt.sum()} have every reading, and a baseline takes {LEAST_LEARNT}: "
            "raise --learn"
        )
    features, early = learn_features(usual.part(slice(-1)), values[learnt & ~missing])
    level, above = learn_oddness(usual.part(slice(-1, None)), early, features.oddness(values[~learnt]))
    margins = model.adaptation.reach - np.where(missing[~learnt], 2 * MOST_REACH, above)
    whole = Baseline(usual, np.r_[features.centres, level.centres], np.r_[features.spreads, level.spreads])
    return features, whole, np.ldexp(margins, -SPREAD_BITS)
