"""Rows that stand in for the user's data when a header is chosen and checked, and the measure of its error."""

import numpy as np

from svmkit.arrays import rank_in_class
from svmkit.kernel import squared_distances
from svmkit.model import Model
from svmkit.model.decision import class_pairs
from svmkit.types import Array

_SAMPLES = 200
_FAR_VALUE = 4.0  # typical distances from the median, beyond which a value's error is taken as a share of it
_WORST_TO_MEAN = 4.0  # what Gaussian errors give


def probe_rows(model: Model) -> Array:
    """The check rows, a sample of the vectors, and points between neighbours. Vectors are the hardest rows."""
    random, features = np.random.default_rng(0), model.features
    known = [] if model.check_rows is None else [model.check_rows[np.isfinite(model.check_rows).all(axis=1)]]
    if model.kernel.name != "linear" or model.source_rows is not None:
        order = random.permutation(model.n_vectors)
        if model.task == "classify" and model.vector_labels is not None:  # so that a rare class has a few
            order = order[np.argsort(np.minimum(rank_in_class(model.vector_labels[order]), 4), kind="stable")]
        vectors = model.transform.invert(model.vectors[order[:_SAMPLES]])
        # Freely placed vectors can lie where no reading does.
        known.append(
            vectors if model.transform.projection is not None else np.clip(vectors, features.low, features.high)
        )
    if sum(map(len, known)) < 2:
        known.append(random.uniform(features.low, features.high, (_SAMPLES, model.n_features)))
    rows = np.vstack(known)
    scaled = model.transform.apply(rows)
    neighbours = np.argsort(squared_distances(scaled, scaled), axis=1, kind="stable")[:, 1:9]
    starts = np.arange(_SAMPLES) % len(rows)
    ends = neighbours[starts, random.integers(neighbours.shape[1], size=_SAMPLES)]
    between = rows[starts] + random.uniform(0.1, 0.5, (_SAMPLES, 1)) * (rows[ends] - rows[starts])
    if model.task == "regress":
        # Rounding is made up for at the vectors and near them, so a value is furthest out in the space between.
        others = rows[random.integers(len(rows), size=_SAMPLES)]
        between = np.vstack([between, rows[starts] + random.uniform(0, 0.5, others.shape) * (others - rows[starts])])
    # A novelty model's vectors lie on its boundary, where either answer is right.
    return between if model.task == "novelty" else np.vstack([rows, between])


def margins(model: Model, scores: Array, answers: Array) -> Array:
    """Per row, how far the scores are from giving another answer than `answers`; the value itself in regression."""
    if model.rule == "value":
        return scores[:, 0]
    if model.rule == "argmax":
        own = np.arange(model.n_classes) == answers[:, None]
        return np.asarray(scores[own] - np.where(own, -np.inf, scores).max(axis=1))
    first, second = (side == answers[:, None] for side in class_pairs(model.n_classes))
    return np.asarray(np.where(first, scores, np.where(second, -scores, np.inf)).min(axis=1))


def typical_margin(model: Model, scores: Array) -> float:
    values = margins(model, scores, model.decide(scores))
    spread = np.abs(values - np.median(values) if model.rule == "value" else values)
    floor = abs(model.intercepts[0]) * {"novelty": 0.05, "regress": 1e-3, "classify": 0.0}[model.task]
    return float(max(np.quantile(spread, 0.75), np.quantile(spread, 0.95) * 1e-6, floor)) or 1.0


def relative_error(model: Model, wanted: Array, got: Array) -> float:
    """The mean error in the deciding score, as a share of a typical one. As a rule, fewer labels than this change."""
    answers = model.decide(wanted)
    exact = margins(model, wanted, answers)
    with np.errstate(invalid="ignore"):
        errors = np.abs(margins(model, got, answers) - exact)
        # A large score can be further out without harm, and a few wild rows must not decide for the rest.
        own = np.abs(exact - np.median(exact)) / _FAR_VALUE if model.rule == "value" else np.abs(exact)
        shares = np.fmin(errors / np.maximum(typical_margin(model, wanted), own), 1.0)
    # Every value is used as it is, so in regression the rows that are furthest out count too.
    return float(max(shares.mean(), np.quantile(shares, 0.995) / _WORST_TO_MEAN * (model.rule == "value")))
