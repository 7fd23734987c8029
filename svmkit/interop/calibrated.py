"""A CalibratedClassifierCV's answers as a model's. It predicts the class of highest probability, not the SVM's."""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from svmkit.alphas import Alphas
from svmkit.model import Model
from svmkit.model.decision import Calibration, class_pairs, decide
from svmkit.types import Array

_MOST_ROWS = 2000


def with_sigmoids(model: Model, sigmoids: Calibration, estimator: Any) -> Model:
    """Where each sigmoid has a score of its own, the scores become the log-odds, and every answer is the same."""
    if model.rule == "vote":
        return _with_pairwise_sigmoids(model, sigmoids, estimator)
    offsets = -sigmoids.offsets if model.rule == "sign" else sigmoids.offsets  # that sigmoid is the second class's
    return replace(
        model,
        alphas=Alphas.from_dense(model.alphas.dense() * sigmoids.slopes[:, None]),
        intercepts=model.intercepts * sigmoids.slopes + offsets,
        calibration=Calibration(np.ones(model.n_scores), np.zeros(model.n_scores)),
    )


def _with_pairwise_sigmoids(model: Model, sigmoids: Calibration, estimator: Any) -> Model:
    """Here the sigmoids read each class's count of votes, which no header has, so they can only be followed closely."""
    rows = estimator.support_vectors_[:: model.n_vectors // _MOST_ROWS + 1]
    scores = copy.copy(estimator).set_params(decision_function_shape="ovo").decision_function(rows)
    wanted = expit(estimator.decision_function(rows) * sigmoids.slopes + sigmoids.offsets)
    wanted /= wanted.sum(axis=1, keepdims=True)
    if differ := np.count_nonzero(decide("vote", scores, model.n_classes) != wanted.argmax(axis=1)):
        warnings.warn(
            f"the model votes as the SVC does, and CalibratedClassifierCV differs on {differ} of {len(scores)} "
            "support vectors: calibrate a OneVsRestClassifier(SVC()) for the very same answers",
            stacklevel=4,
        )

    def fitted(score: Array, first: Array, second: Array) -> Array:
        def loss(line: Array) -> float:
            log_odds = line[0] * score + line[1]
            return float(first @ np.logaddexp(0, -log_odds) + second @ np.logaddexp(0, log_odds))

        return np.asarray(minimize(loss, [1.0, 0.0], bounds=[(1e-3, None), (None, None)]).x)

    pairs = zip(scores.T, *class_pairs(model.n_classes), strict=True)
    slopes, offsets = np.transpose([fitted(score, wanted[:, i], wanted[:, j]) for score, i, j in pairs])
    return replace(model, calibration=Calibration(slopes, offsets))
