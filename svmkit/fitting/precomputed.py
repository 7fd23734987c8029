"""A precomputed kernel matrix, as a kernel function over rows whose one feature is their position."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmkit.arrays import as_numbers
from svmkit.errors import SvmkitError
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.model.features import Features
from svmkit.model.transform import Transform
from svmkit.types import Array


def square(X: Any) -> Array:
    table = as_numbers(X)
    if table.ndim != 2 or len(table) != table.shape[1]:
        raise SvmkitError(f"a precomputed kernel must be a square matrix, rows x rows, not shape {table.shape}")
    return table


def look_up(table: Array, first: Array, second: Array) -> Array:
    """A precomputed kernel, for rows whose one feature is their position."""
    return table[np.ix_(first[:, 0].astype(np.intp), second[:, 0].astype(np.intp))]


def _pick_columns(kernel_rows: Array, vectors: Array) -> Array:
    return kernel_rows[:, vectors[:, 0].astype(np.intp)]


def taking_kernel_rows(model: Model, table: Array) -> Model:
    """The model with, as its features, a new row's kernel with each training row."""
    zeros = np.zeros(len(table))
    return replace(
        model,
        features=Features.of(table),
        transform=Transform("none", zeros, zeros, zeros + 1),
        kernel=Kernel("custom", function=_pick_columns),
        check_rows=None,
    )
