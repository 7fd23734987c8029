"""What a model knows about its inputs: their names, their ranges and where they stood in the training file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.scaling import all_finite
from svmkit.types import Array


@dataclass(frozen=True)
class Layout:
    """The training file's columns, so that later files can be read the same way. Positions are 1-based."""

    named: bool = False  # the feature names came from a header
    label_name: str | None = None
    label_position: int | None = None
    feature_positions: tuple[int, ...] = ()
    n_columns: int = 0
    missing: tuple[str, ...] = ()  # the user's own markers for an empty cell


@dataclass(frozen=True, eq=False)
class Features:
    """Per feature: its range in training, whether all values were whole numbers, and whether any was missing."""

    names: tuple[str, ...]
    low: Array
    high: Array
    whole: Array
    had_gaps: Array

    @classmethod
    def of(cls, X: Array, names: Sequence[str] | None = None) -> "Features":
        had_gaps = np.zeros(X.shape[1], bool) if all_finite(X) else np.isnan(X).sum(axis=0) > 0
        whole = np.ones(X.shape[1], bool)
        low, high = np.full((2, X.shape[1]), np.nan)
        step = 2**16 // X.shape[1] + 1
        for start in range(0, len(X), step):
            block = X[start : start + step]
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
            if whole.any():
                fractional = np.floor(block) < block
                if fractional.any():
                    whole &= ~fractional.any(axis=0)
        names = default_names(X.shape[1]) if names is None else tuple(names)
        return cls(names, np.nan_to_num(low), np.nan_to_num(high), whole, had_gaps)

    def limits(self) -> tuple[Array, Array]:
        """The plausible readings: the training range, widened by its own width on each side."""
        margin = np.where(self.high > self.low, self.high - self.low, np.maximum(np.abs(self.low), 1.0))
        return self.low - margin, self.high + margin

    def in_range(self, X: Array) -> Array:
        """Per row: every reading is plausible, or is missing where training had gaps too."""
        low, high = self.limits()
        return np.asarray((((low <= X) & (high >= X)) | (np.isnan(X) & self.had_gaps)).all(axis=1))


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(1, count + 1))


def column_names(X: Any) -> tuple[str, ...] | None:
    """A data frame's column names, if it has text ones."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def as_numbers(X: Any, what: str = "X") -> Array:
    """An array, data frame, sparse matrix or nested list, as float64."""
    try:
        values = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if values.dtype.kind == "c":
            raise ValueError("it holds complex numbers")
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise SvmkitError(f"{what} must hold numbers only, in rows of one length: {error}") from None
