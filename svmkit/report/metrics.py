"""How good a model's answers are. The array functions take class indices or values, and optional row weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.features import as_numbers
from svmkit.model import Model
from svmkit.report.matching import classes_for_judging, training_overlap, true_classes
from svmkit.types import Array

_MAX_NAMED_LABELS = 20
_BLOCK_ROWS = 4096


def accuracy(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    return float(np.average(truth == predicted, weights=weights))


def balanced_accuracy(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    """The mean recall of the classes that have rows."""
    right, actual, _ = _class_totals(truth, predicted, weights)
    return float(np.mean(right[actual > 0] / actual[actual > 0]))


def macro_f1(truth: Array, predicted: Array, weights: Array | None = None) -> float:
    """The mean F1 of the classes that have rows or are predicted."""
    right, actual, claimed = _class_totals(truth, predicted, weights)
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


def evaluate(model: Model, X: Any, y: Any = None) -> dict[str, Any]:
    """Every figure for these rows, ready for JSON. A figure that these rows cannot give is None."""
    X = model.rows(X)
    if not len(X):
        raise SvmkitError("there are no rows to judge the model on")
    if y is None and model.task != "novelty":
        raise SvmkitError("judging a model needs labels: name their column with --label")
    if y is not None and (y := np.asarray(y)).shape != (len(X),):
        raise SvmkitError(f"there are {len(X)} rows, but y has shape {y.shape}: give one label for each row")
    judges: dict[str, Callable[..., dict[str, Any]]] = {
        "classify": _classification,
        "regress": _regression,
        "novelty": _novelty,
    }
    known_rows, share_found = training_overlap(model, X)
    with np.errstate(over="ignore", invalid="ignore"):
        figures = {
            "task": model.task,
            "n_rows": len(X),
            **judges[model.task](model, X, y),
            "n_out_of_range": int(np.count_nonzero(~model.in_range(X))),
            "n_known_training_rows": known_rows,
            "share_of_model_rows_found": share_found,
        }
    return {key: None if isinstance(v, float) and not math.isfinite(v) else v for key, v in figures.items()}


def _regression(model: Model, X: Array, y: Array) -> dict[str, Any]:
    truth, predicted = as_numbers(y, "the target"), model.predict(X)
    return {"rmse": rmse(truth, predicted), "mae": mae(truth, predicted), "r2": r2(truth, predicted)}


def _classification(model: Model, X: Array, y: Array) -> dict[str, Any]:
    truth, unseen = true_classes(model, y)
    if model.rule == "sign":
        scores = model.scores(X)
        figures = _class_figures(model, truth, model.decide(scores), unseen)
        figures["auc"] = math.nan if unseen else auc(truth == 0, scores[:, 0])
    else:
        figures = _class_figures(model, truth, model.class_indices(X), unseen)
    if model.calibration is not None:
        figures["log_loss"] = math.nan if unseen else _log_loss(model, X, truth)
    return figures


def _novelty(model: Model, X: Array, y: Array | None) -> dict[str, Any]:
    """Rows without labels are taken to be normal, so every flagged one is a false alarm."""
    scores = model.scores(X)
    flagged = model.decide(scores)
    figures: dict[str, Any] = {"flagged_rate": float(flagged.mean())}
    if y is None:
        return {**figures, "labelled": False, "false_alarm_rate": figures["flagged_rate"], "auc": None}
    truth, unseen = classes_for_judging(model, y)
    if truth is None:
        unused = {"n_unseen": len(X), "unseen_labels": list(unseen[:_MAX_NAMED_LABELS])}
        return {**figures, "labelled": False, "false_alarm_rate": None, "auc": None, **unused}
    normal, anomalous = flagged[truth == 0], flagged[truth == 1]
    return {
        **figures,
        "labelled": True,
        "false_alarm_rate": float(normal.mean()) if len(normal) else None,
        "detection_rate": float(anomalous.mean()) if len(anomalous) else None,
        "auc": auc(truth == 0, scores[:, 0]),
        **_class_figures(model, truth, flagged, ()),
    }


def _class_figures(model: Model, truth: Array, predicted: Array, unseen: tuple[str, ...]) -> dict[str, Any]:
    k = model.n_classes
    right, actual, claimed = (totals.tolist() for totals in _class_totals(truth, predicted, None, k))
    seen = truth < k
    return {
        "accuracy": accuracy(truth, predicted),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        "macro_f1": macro_f1(truth, predicted),
        "classes": [
            {
                "label": name,
                "n_rows": actual[i],
                "precision": right[i] / claimed[i] if claimed[i] else None,
                "recall": right[i] / actual[i] if actual[i] else None,
                "f1": 2 * right[i] / (actual[i] + claimed[i]) if actual[i] + claimed[i] else None,
            }
            for i, name in enumerate(model.class_names)
        ],
        "confusion": np.bincount(truth[seen] * k + predicted[seen], minlength=k * k).reshape(k, k).tolist(),
        "n_unseen": int(np.count_nonzero(~seen)),
        "unseen_labels": list(unseen[:_MAX_NAMED_LABELS]),
    }


def _class_totals(truth: Array, predicted: Array, weights: Array | None, size: int = 0) -> tuple[Array, Array, Array]:
    """Per class: rows rightly given it, rows that have it, and rows given it."""
    size = max(size, truth.max() + 1, predicted.max() + 1)
    hit = truth == predicted
    right = np.bincount(truth[hit], None if weights is None else weights[hit], size)
    return right, np.bincount(truth, weights, size), np.bincount(predicted, weights, size)


def _log_loss(model: Model, X: Array, truth: Array) -> float:
    total = 0.0
    for start in range(0, len(X), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        total -= np.log(np.take_along_axis(model.probabilities(X[rows]), truth[rows, None], axis=1)).sum()
    return float(total / len(X))
