"""A header's range checks, at its own precision."""

import numpy as np

from svmkit.codegen.reference.integers import INT32_MAX, MISSING, rescale
from svmkit.model.features import Features
from svmkit.types import Array

FLOAT_MAX = float(np.finfo(np.float32).max)


def fixed_limits(features: Features, shifts: Array) -> tuple[Array, Array]:
    low, high = features.limits()
    return rescale(low, shifts), np.minimum(rescale(high, shifts), INT32_MAX - 1)


def out_of_range(features: Features, X: Array) -> Array:
    low, high = np.clip(features.limits(), -FLOAT_MAX, FLOAT_MAX).astype(np.float32)
    with np.errstate(over="ignore"):
        return np.asarray(features.outside(X.astype(np.float32), (low, high)).any(axis=1))


def out_of_range_fixed(features: Features, Q: Array, shifts: Array) -> Array:
    return np.asarray(features.outside(Q, fixed_limits(features, shifts), Q == MISSING).any(axis=1))
