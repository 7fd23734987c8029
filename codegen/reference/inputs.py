"""How a fixed-point header takes its readings.

A reading becomes a whole number of *steps* from its feature's centre. A step is 2^-fine of the feature's own unit,
which is usually finer than the 2^-shift of the `_fixed` calls, so `_predict` keeps fractions that they cannot take.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from svmkit.codegen.reference.integers import HALVINGS_A_TURN, MISSING, rescale
from svmkit.types import Array

InputShift: TypeAlias = int | Mapping[str, int] | None  # for every feature, or by name


@dataclass(frozen=True, eq=False)
class Inputs:
    shifts: Array
    fine: Array
    centres: Array  # in steps
    limit: int  # steps saturate here, on either side
    low: Array  # the same per feature, or nearer where the model clips
    high: Array
    fills: Array  # the steps for a missing reading
    rejects_infinity: bool  # novelty: infinity counts as missing, which makes the row an anomaly
    pins: InputShift  # the shifts that the user chose

    @property
    def step(self) -> Array:
        return np.asarray(2.0**-self.fine)

    @property
    def origin(self) -> Array:
        """The centres in raw units."""
        return np.asarray(self.centres * self.step)

    def to_fixed(self, X: Array, shifts: Array) -> Array:
        with np.errstate(over="ignore"):
            X = X.astype(np.float32)
        missing = ~np.isfinite(X) if self.rejects_infinity else np.isnan(X)
        return np.where(missing, MISSING, rescale(np.where(missing, 0, X), shifts))

    def exactly(self, X: Array) -> Array:
        """A window's features as the header works them out, which is never through floats."""
        return np.where(np.isnan(X), MISSING, np.ldexp(X, self.shifts)).astype(np.int64)

    def refine(self, Q: Array) -> Array:
        return np.where(Q == MISSING, MISSING, rescale(Q, self.fine - self.shifts))

    def coarsened(self, readings: Array) -> tuple[Array, Array]:
        """Steps that do not saturate, and how often each was halved: as often as it or one before it needs."""
        halvings = np.zeros(readings.shape, np.int64)
        while True:
            steps = np.where(readings == MISSING, 0, (readings >> halvings) - (self.centres >> halvings))
            if not (beyond := np.abs(steps) > self.limit).any():
                return steps, halvings
            halvings = np.maximum.accumulate(halvings + HALVINGS_A_TURN * beyond, axis=1)

    def steps(self, readings: Array) -> Array:
        return np.where(readings == MISSING, self.fills, np.clip(readings - self.centres, self.low, self.high))
