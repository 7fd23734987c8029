"""Feature ranges and check rows for a model that comes without its training rows."""

from dataclasses import replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.features import Features
from svmkit.model import Model
from svmkit.types import Array

# The range of a feature that nothing is known about. It excludes no real reading, and is useless for fixed point.
UNKNOWN_REACH = 1e9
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
    if vectors_are_rows and model.n_vectors:
        rows = model.transform.invert(model.vectors)
        low, high = rows.min(axis=0), rows.max(axis=0)
        if bounds is None:
            # RBF vectors lie all round the data. Other kernels keep only the rows near the boundary.
            margin = 0.0 if model.kernel.name == "rbf" else high - low
            bounds = np.array([low - margin, high + margin])
        low, high = np.minimum(low, bounds[0]), np.maximum(high, bounds[1])
    else:
        low, high = np.outer([-1, 1], np.full(model.n_features, UNKNOWN_REACH)) if bounds is None else bounds
        spread = 1.0 if bounds is None else (high - low) / 4
        rows = (low + high) / 2 + spread * np.random.default_rng(0).uniform(-1, 1, (_CHECK_ROWS, model.n_features))
    return _with_rows(
        model, replace(Features.of(np.array([low, high]), model.features.names), whole=model.features.whole), rows
    )


def has_unknown_ranges(model: Model) -> bool:
    return bool(np.all(model.features.low == -UNKNOWN_REACH))


def blank_features(count: int, names: Array | None = None) -> Features:
    """Features that wait for one of the functions above to give them ranges."""
    blank = Features.of(np.zeros((1, count)), None if names is None else [str(name) for name in names])
    return replace(blank, whole=np.zeros(count, bool))


def _with_rows(model: Model, features: Features, rows: Array) -> Model:
    chosen = np.linspace(0, len(rows) - 1, min(len(rows), _CHECK_ROWS)).astype(np.intp)
    transform = replace(model.transform, mean=rows.mean(axis=0))
    return replace(model, features=features, transform=transform, check_rows=rows[chosen])
