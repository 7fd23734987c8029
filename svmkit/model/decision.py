"""From scores to classes and probabilities."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from svmkit.types import Array, Rule

# The predicted class is lifted to at least this multiple of its best rival's probability.
WINNER_LEAD = 1.001
# Log-odds saturate here, well inside float32's range.
MAX_LOG_ODDS = 30.0


def class_pairs(n_classes: int) -> tuple[Array, Array]:
    """The first and second class of each pairwise score, in LIBSVM's order: (0, 1), (0, 2) ... (1, 2) ..."""
    first, second = np.triu_indices(n_classes, 1)
    return first, second


def rule_for(n_classes: int, *, per_class: bool = False) -> Rule:
    """A regression has no classes."""
    return "value" if not n_classes else "sign" if n_classes == 2 else "argmax" if per_class else "vote"


def count_scores(rule: Rule, n_classes: int) -> int:
    return {"vote": n_classes * (n_classes - 1) // 2, "argmax": n_classes}.get(rule, 1)


def decide(rule: Rule, scores: Array, n_classes: int) -> Array:
    """The class index for each row of scores.

    A pairwise score below zero is a vote for the pair's second class, any other for its first; `sign` is the case
    of one pair. Equal votes, and equal scores under `argmax`, go to the lowest index.
    """
    if rule == "sign":
        return (scores[:, 0] < 0).astype(np.intp)
    winners: Array = (scores if rule == "argmax" else count_votes(scores, n_classes)).argmax(axis=1)
    return winners


def could_change(rule: Rule, scores: Array, errors: Array, winners: Array, n_classes: int) -> Array:
    """The rows whose winner might be another if each score moved by the row's error."""
    errors = errors[:, None]
    if rule == "argmax":
        return np.flatnonzero((scores < scores.max(axis=1, keepdims=True) - 2 * errors).sum(axis=1) < n_classes - 1)
    rows = np.flatnonzero(~(np.abs(scores).min(axis=1) > errors[:, 0]))
    if rule == "vote" and len(rows):
        sure_votes = _sum_by_class(scores[rows] > errors[rows], scores[rows] < -errors[rows], n_classes)
        rows = rows[sure_votes[np.arange(len(rows)), winners[rows]] < n_classes - 1]
    return rows


def count_votes(scores: Array, n_classes: int) -> Array:
    lost = scores < 0
    return _sum_by_class(~lost, lost, n_classes)


@cache
def _membership(n_classes: int) -> tuple[Array, Array]:
    first, second = class_pairs(n_classes)
    identity = np.eye(n_classes, dtype=np.float32)
    return identity[first], identity[second]


def _sum_by_class(for_first: Array, for_second: Array, n_classes: int) -> Array:
    if n_classes <= 40:  # beyond this the matrices, which grow as its cube, lose to the loop
        is_first, is_second = _membership(n_classes)
        return np.asarray(for_first @ is_first + for_second @ is_second)
    totals = np.zeros((len(for_first), n_classes))
    start = 0
    for first in range(n_classes - 1):
        end = start + n_classes - 1 - first
        totals[:, first] += for_first[:, start:end].sum(axis=1)
        totals[:, first + 1 :] += for_second[:, start:end]
        start = end
    return totals


@dataclass(frozen=True, eq=False)
class Calibration:
    """Turns each score into log-odds, t = slope * score + offset, for its first class (its own, under `argmax`).

    A class's weight is 1 / (1 + the sum of the odds against it), which is the closed-form pairwise coupling of Price,
    Knerr, Personnaz and Dreyfus. The predicted class's weight is lifted above the others, then all are normalised.
    """

    slopes: Array
    offsets: Array

    def probabilities(self, rule: Rule, scores: Array, n_classes: int) -> Array:
        with np.errstate(over="ignore"):
            odds = np.exp(np.clip(scores * self.slopes + self.offsets, -MAX_LOG_ODDS, MAX_LOG_ODDS))
        against = 1 / odds if rule == "argmax" else _sum_by_class(1 / odds, odds, n_classes)
        weights: Array = 1 / (1 + against)
        winner = np.arange(len(scores)), decide(rule, scores, n_classes)
        own = weights[winner]
        weights[winner] = 0.0
        weights[winner] = np.maximum(own, WINNER_LEAD * weights.max(axis=1))
        weights /= weights.sum(axis=1, keepdims=True)
        return weights
