"""Every figure for a model on some rows."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from svmkit.codegen.reference.baseline import USUALLY_LEARNT
from svmkit.codegen.reference.watching import check_learning, rows_to_learn, watch_rows
from svmkit.data.dataset import Dataset, rows_for
from svmkit.data.takes import Takes
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.overlap import training_overlap
from svmkit.report.alarms import alarm_figures
from svmkit.report.events import evaluate_events
from svmkit.scoring import accuracy, auc, balanced_accuracy, class_totals, has_rare_class, macro_f1, mae, r2, rmse
from svmkit.signals.window import Window
from svmkit.types import Array
from svmkit.wild import wild_cells

_MAX_NAMED_LABELS = 20
_BLOCK_ROWS = 4096


def evaluate(model: Model, X: Any, y: Any = None, *, learn: int | None = None) -> dict[str, Any]:
    """Every figure for these rows, ready for JSON. A figure that these rows cannot give is None.

    A model that adapts first learns the first `learn` normal rows, which are then left out.
    """
    if isinstance(X, Takes):
        check_learning(model, learn)
        return evaluate_events(model, X)
    data, window = rows_for(model, X, y), X.window if isinstance(X, Dataset) else None
    X, y, learnt = data.X, data.y, rows_to_learn(model, len(data.X), learn, data.y)
    if y is None and model.task != "novelty":
        raise SvmkitError("judging a model needs labels: name their column with --label")
    judges: dict[str, Callable[..., dict[str, Any]]] = {
        "classify": _classification,
        "regress": _regression,
        "novelty": partial(_novelty, learnt=learnt, window=window or model.window),
    }
    known_rows, share_found = training_overlap(model, X)
    with np.errstate(over="ignore", invalid="ignore"):
        figures = {
            "task": model.task,
            "n_rows": len(X) - (learn or 0),
            **judges[model.task](model, X, y),
            "n_out_of_range": int(np.count_nonzero(~(np.isfinite(X).all(axis=1) if learn else model.in_range(X)))),
            **({"n_windows_left_out": data.n_left_out} if model.window else {}),
            "n_known_training_rows": known_rows,
            "share_of_model_rows_found": share_found,
        }
    return {key: None if isinstance(v, float) and not math.isfinite(v) else v for key, v in figures.items()}


def evaluate_as_installed(model: Model, data: Dataset) -> dict[str, Any]:
    """A model that adapts first learns the usual number of these rows, if they are enough for that."""
    if model.adaptation is not None:
        with suppress(SvmkitError):
            rows_to_learn(model, len(data.X), 2 * USUALLY_LEARNT, data.y)
            return evaluate(model, data, learn=USUALLY_LEARNT)
    return evaluate(model, data)


def _regression(model: Model, X: Array, y: Array) -> dict[str, Any]:
    predicted = model.predict(X)
    figures = {"rmse": rmse(y, predicted), "mae": mae(y, predicted), "r2": r2(y, predicted)}
    if len(wild := wild_cells(y[:, None])[0]):
        figures |= {
            "n_wild_targets": len(wild),
            "rmse_without_wild": rmse(np.delete(y, wild), np.delete(predicted, wild)),
        }
    return figures


def _classification(model: Model, X: Array, y: Array) -> dict[str, Any]:
    truth, unseen = model.schema.true_classes(y)
    if model.unknown is not None:
        truth, answers = np.minimum(truth, model.unknown), model.class_indices(X)
        figures = _class_figures(model, truth, answers, unseen) | _rejections(model.unknown, truth, answers)
        unseen = ()
    elif model.rule == "sign":
        scores = model.scores(X)
        figures = _class_figures(model, truth, model.decide(scores), unseen)
        figures["auc"] = math.nan if unseen else auc(truth == 0, scores[:, 0])
    else:
        figures = _class_figures(model, truth, model.class_indices(X), unseen)
    if model.calibration is not None:
        figures["log_loss"] = math.nan if unseen else _log_loss(model, X, truth)
    return figures


def _rejections(unknown: int, truth: Array, answers: Array) -> dict[str, Any]:
    known, rejected = truth != unknown, answers == unknown
    shares = {
        "rejected_rate": rejected[known],
        "unknown_caught_rate": rejected[~known],
        "accuracy_when_answered": (answers == truth)[known & ~rejected],
    }
    balance = {"has_rare_class": bool(known.any()) and has_rare_class(np.bincount(truth[known]))}
    return {name: float(hits.mean()) if len(hits) else None for name, hits in shares.items()} | balance


def _novelty(model: Model, X: Array, y: Array | None, *, learnt: Array, window: Window | None) -> dict[str, Any]:
    """Rows without labels are taken to be normal, so every flagged one is a false alarm."""
    watched = watch_rows(model, X, learnt)
    scores, flagged = watched.scores, watched.flagged.astype(np.intp)
    figures: dict[str, Any] = {"flagged_rate": float(flagged.mean())}
    if model.adaptation is not None:
        figures["n_learnt"] = int(learnt.sum())
    truth, unseen = (np.zeros(len(X), np.intp), ()) if y is None else model.schema.judged_classes(y)
    if truth is None:
        unused = {"n_unseen": len(X), "unseen_labels": list(unseen[:_MAX_NAMED_LABELS])}
        return {**figures, "labelled": False, "false_alarm_rate": None, "auc": None, **unused}
    truth = truth[~learnt]
    if model.alarm is not None and watched.alarm is not None:
        figures |= alarm_figures(model.alarm, watched.alarm, truth == 1, window)
    if y is None:
        return {**figures, "labelled": False, "false_alarm_rate": figures["flagged_rate"], "auc": None}
    normal, anomalous = flagged[truth == 0], flagged[truth == 1]
    return {
        **figures,
        "labelled": True,
        "false_alarm_rate": float(normal.mean()) if len(normal) else None,
        "detection_rate": float(anomalous.mean()) if len(anomalous) else None,
        "auc": auc(truth == 0, scores),
        **_class_figures(model, truth, flagged, ()),
    }


def _class_figures(model: Model, truth: Array, predicted: Array, unseen: tuple[str, ...]) -> dict[str, Any]:
    k = model.n_classes
    right, actual, claimed = (totals.tolist() for totals in class_totals(truth, predicted, None, k))
    seen = truth < k
    return {
        "accuracy": accuracy(truth, predicted),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        "has_rare_class": has_rare_class(np.array(actual)),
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


def _log_loss(model: Model, X: Array, truth: Array) -> float:
    total = 0.0
    for start in range(0, len(X), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        total -= np.log(np.take_along_axis(model.probabilities(X[rows]), truth[rows, None], axis=1)).sum()
    return float(total / len(X))
