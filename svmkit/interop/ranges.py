"""Feature ranges and check rows for a model that comes without its training rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from svmkit.codegen.plan import UNKNOWN_REACH
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.features import Features, default_names
from svmkit.types import Array

_CHECK_ROWS = 32


def with_measured_ranges(model: Model, X: object) -> Model:
    """Take the ranges and check rows from real rows."""
    rows = model.rows(X)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not len(rows):
        raise SvmkitError("X has no complete row to take the features' ranges from: pass the training rows")
    return _with_rows(model, Features.of(rows, model.features.names), rows)


def with_estimated_ranges(model: Model, bounds: Array | None, *, vectors_are_rows: bool = True) -> Model:
    """`bounds` is a row of lows and a row of highs, if a scaler tells them. The support vectors widen them."""
    unknown = np.outer([-UNKNOWN_REACH, UNKNOWN_REACH], np.ones(model.n_features))
    if vectors_are_rows and model.n_vectors:
        rows = model.transform.invert(model.vectors)
        low, high = rows.min(axis=0), rows.max(axis=0)
        if bounds is None:
            # RBF vectors lie all round the data. Other kernels keep only the rows near the boundary, so a feature
            # on which those few agree may still vary as much as any other.
            width = np.where(high > low, high - low, (high - low).max())
            margin = 0.0 if model.kernel.name == "rbf" else width
            bounds = np.array([low - margin, high + margin])
        bounds = np.array([np.minimum(low, bounds[0]), np.maximum(high, bounds[1])])
    else:
        centre, spread = (0.0, 1.0) if bounds is None else (bounds.mean(axis=0), (bounds[1] - bounds[0]) / 4)
        rows = centre + spread * np.random.default_rng(0).uniform(-1, 1, (_CHECK_ROWS, model.n_features))
    low, high = unknown if bounds is None else np.where(model.transform.factor == 0, unknown, bounds)
    return _with_rows(model, replace(model.features, low=low, high=high), rows)


def blank_features(count: int, names: Iterable[str] | None = None) -> Features:
    """Features that wait for one of the functions above to give them ranges."""
    never = np.zeros(count, bool)
    return Features(
        default_names(count) if names is None else tuple(names), np.zeros(count), np.zeros(count), never, never
    )


def _with_rows(model: Model, features: Features, rows: Array) -> Model:
    chosen = np.linspace(0, len(rows) - 1, min(len(rows), _CHECK_ROWS)).astype(np.intp)
    transform = replace(model.transform, mean=rows.mean(axis=0))
    if model.categories is not None and np.any(features.low != -UNKNOWN_REACH):
        marks = model.categories.indicators
        low, high = np.where(marks, 0.0, features.low), np.where(marks, 1.0, features.high)
        features = replace(features, low=low, high=high, whole=features.whole | marks)
    return replace(model, features=features, transform=transform, check_rows=rows[chosen])
