"""How good answers are. Each function takes class indices or values, and optional row weights."""

import math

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
