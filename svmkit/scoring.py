"""How good answers are. Each function takes class indices or values, and optional row weights."""

import math
from typing import NamedTuple

import numpy as np

from svmkit.types import Array


def accuracy(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    return float(np.average(truth == predicted, weights=weights))


def balanced_accuracy(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    """The mean recall of the classes that have rows."""
    right, actual, _ = class_totals(truth, predicted, weights)
    return float(np.mean(right[actual > 0] / actual[actual > 0]))


def macro_f1(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    """The mean F1 of the classes that have rows or are predicted."""
    right, actual, claimed = class_totals(truth, predicted, weights)
    either = actual + claimed
    return float(np.mean(2 * right[either > 0] / either[either > 0]))


def auc(positive: Array, scores: Array, weights: Array | None = None) -> float:
    """The chance that a row where `positive` holds outscores one where it does not. NaN if either kind is absent."""
    weights = np.ones(len(scores)) if weights is None else weights
    ranks = np.unique(scores, return_inverse=True)[1]
    positives = np.bincount(ranks, np.where(positive, weights, 0.0))
    negatives = np.bincount(ranks, np.where(positive, 0.0, weights))
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else math.nan


def rmse(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    return math.sqrt(np.average((predicted - truth) ** 2, weights=weights))


def mae(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    return float(np.average(np.abs(predicted - truth), weights=weights))


def r2(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    """The share of the target's variance that is explained. NaN if the target is constant."""
    if truth.min() == truth.max():
        return math.nan
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    return float(1 - np.average((predicted - truth) ** 2, weights=weights) / variance)


def class_totals(truth: Array, predicted: Array, weights: Array | None, size: int = 0) -> tuple[Array, Array, Array]:
    """Per class: rows rightly given it, rows that have it, and rows given it."""
    size = max(size, truth.max() + 1, predicted.max() + 1)
    hit = truth == predicted
    right = np.bincount(truth[hit], None if weights is None else weights[hit], size)
    return right, np.bincount(truth, weights, size), np.bincount(predicted, weights, size)


def has_rare_class(totals: Array) -> bool:
    """Given each class's rows. Accuracy hardly sees a class with under a tenth of the rows of the largest."""
    return bool(10 * totals[totals > 0].min() < totals.max())


def match_events(events: Array, detections: Array, length: int) -> Array:
    """For each detection, of a sample count and a class, the true event that it catches, or -1 if it is false.

    A detection catches an event of its class from that event's start until one window after its end, once.
    """
    matches, waiting, taken = [], list[tuple[int, int, int]](), 0
    listed = events.tolist()
    for time, found in detections.tolist():
        while taken < len(listed) and listed[taken][0] < time:
            waiting.append((taken, listed[taken][1] + length, listed[taken][2]))
            taken += 1
        waiting = [event for event in waiting if time <= event[1]]
        match = next((event for event in waiting if event[2] == found), None)
        matches.append(-1 if match is None else waiting.pop(waiting.index(match))[0])
    return np.array(matches, np.int64)


class Tally(NamedTuple):
    counts: Array  # classes x (events, caught, mislabelled, false detections)
    delays: Array  # for each event that was caught, the samples from its middle to its detection


def count_events(events: Array, detections: Array, length: int, n_events: int) -> Tally:
    """An event that is not caught is mislabelled if a false detection falls where the right one should have."""
    matches = match_events(events, detections, length)
    caught, false = matches[matches >= 0], detections[matches < 0]
    lost = np.delete(events, caught, axis=0)
    wrong = match_events(lost * [1, 1, 0], false * [1, 0], length)
    classes = events[:, 2], events[caught, 2], lost[wrong[wrong >= 0], 2], false[:, 1]
    counts = np.column_stack([np.bincount(own, minlength=n_events) for own in classes])
    return Tally(counts, detections[matches >= 0, 0] - events[caught, :2].mean(axis=1))


def count_unknown(events: Array, detections: Array, length: int, unknown: int | None) -> int:
    """The true events that no detection caught, and that one called `unknown`."""
    matches = match_events(events, detections, length)
    lost = np.delete(events, matches[matches >= 0], axis=0)
    return int((match_events(lost * [1, 1, 0], detections[detections[:, 1] == unknown] * [1, 0], length) >= 0).sum())


def recent_count(flags: Array, span: int) -> Array:
    """At each place, how many of the last `span` flags are set."""
    counts = np.cumsum(flags, dtype=np.int64)
    counts[span:] = counts[span:] - counts[:-span]
    return counts


def alarm_rates(span: int, on: Array, faulty: Array) -> tuple[float | None, float | None]:
    """The shares of normal rows and of faulty ones for which it is on. Within `span` of a fault a row is neither."""
    normal, anomalous = on[recent_count(faulty, span) == 0], on[faulty]
    return float(normal.mean()) if len(normal) else None, float(anomalous.mean()) if len(anomalous) else None
