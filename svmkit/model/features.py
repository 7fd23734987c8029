"""What a model knows about its inputs: their names and their ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmkit.arrays import all_finite
from svmkit.types import Array

_MANY, _MOST_OF_THE_RANGE = 12, 0.6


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

    @property
    def in_one_unit(self) -> bool:
        """They look like pixels or a spectrum: many, with no gaps, and most of them over most of one range."""
        width = self.high.max() - self.low.min()
        many = len(self.names) >= _MANY and not self.had_gaps.any()
        return bool(many and width > 0 and np.quantile(self.high - self.low, 0.4) >= _MOST_OF_THE_RANGE * width)

    def pooled(self) -> "Features":
        """With one range for all."""
        low, high, whole = (
            np.full(len(self.names), own) for own in (self.low.min(), self.high.max(), self.whole.all())
        )
        return replace(self, low=low, high=high, whole=whole)

    def limits(self) -> tuple[Array, Array]:
        """The plausible readings: the training range, widened by its own width on each side."""
        margin = np.where(self.high > self.low, self.high - self.low, np.maximum(np.abs(self.low), 1.0))
        return self.low - margin, self.high + margin

    def in_range(self, X: Array) -> Array:
        """Per row: every reading is plausible, or is missing where training had gaps too."""
        return np.asarray(~self.outside(X).any(axis=1))

    def outside(self, X: Array, limits: Sequence[Array] | None = None, missing: Array | None = None) -> Array:
        """Per reading. A header has its own `limits`, and in fixed point its own mark for a `missing` reading."""
        low, high = limits or self.limits()
        gaps = (np.isnan(X) if missing is None else missing) & self.had_gaps
        return np.asarray(~(((low <= X) & (high >= X)) | gaps))


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(1, count + 1))
