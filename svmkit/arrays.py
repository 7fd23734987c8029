"""A caller's arrays, data frames and lists, as checked NumPy arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array

# Infinite readings saturate here, which is out of every kernel's reach but squares without overflow.
FARTHEST = 1e100


def all_finite(X: Array) -> bool:
    """True if no value is NaN, infinite or near it; in one pass and with no temporary array."""
    flat = X.ravel(order="K")
    return bool(np.einsum("i,i->", flat, flat) < FARTHEST**2)


def column_names(X: Any) -> tuple[str, ...] | None:
    """A data frame's column names, if it has text ones."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def columns_of(X: Any) -> list[Array]:
    """Of a data frame, or of rows that mix numbers and text. A flat list is one row."""
    if names := column_names(X):
        return [np.asarray(X[name], object) for name in names]
    return list(np.atleast_2d(np.asarray(X.toarray() if hasattr(X, "toarray") else X, object)).T)


def as_numbers(X: Any, what: str = "X") -> Array:
    """An array, data frame, sparse matrix or nested list, as float64."""
    try:
        values = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if values.dtype.kind == "c":
            raise ValueError("it holds complex numbers")
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise SvmkitError(f"{what} must hold numbers only, in rows of one length: {error}") from None


def one_per_row(values: Any, count: int, name: str) -> Array | None:
    if values is None:
        return None
    try:
        column = np.asarray(values)
    except ValueError:
        raise SvmkitError(f"{name} has entries of different lengths: give one value for each row") from None
    if column.shape not in ((count,), (count, 1)):
        raise SvmkitError(f"X has {count} rows, but {name} has shape {column.shape}: give one value for each row")
    return column.ravel()


def as_weights(values: Any, count: int) -> Array | None:
    if values is None:
        return None
    weights = as_numbers(one_per_row(values, count, "weights"), "weights")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise SvmkitError("weights must be finite and not negative, and not all zero")
    return weights


def in_blocks(function: Callable[[Array], Array], rows: Array, width: int = 0, least: int = 1) -> Array:
    """`function` of every row, in blocks that keep its rows x `width` temporary arrays in the processor's cache."""
    step = max(2**18 // max(width, rows.shape[1]) + 1, least)
    if len(rows) <= step:
        return function(rows)
    return np.concatenate([function(rows[start : start + step]) for start in range(0, len(rows), step)])


def rank_in_class(classes: Array) -> Array:
    """For each row, how many earlier rows are of its class."""
    order, ranks = np.argsort(classes, kind="stable"), np.empty(len(classes), np.intp)
    ranks[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return ranks
