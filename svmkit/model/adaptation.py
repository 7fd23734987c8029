"""What lets a novelty model learn another installation's normal. codegen/reference/baseline.py does the learning."""

from dataclasses import dataclass

import numpy as np

from svmkit.types import Array

SPREAD_BITS = 8  # a usual spread is from 2^8 up to 2^9 units, so 16 bits hold one that is 128 times as wide
MOST_REACH, MOST_FEATURES = 2**20, 2000
_CENTRE_BITS, _MOST_SHIFT = 29, 90


@dataclass(frozen=True, eq=False)
class Usual:
    """The middle of some values and their mean distance from it, each as a whole number of units of 2^-shift."""

    shifts: Array
    centres: Array
    spreads: Array

    @classmethod
    def of(cls, centres: Array, spreads: Array) -> "Usual":
        largest = np.maximum(np.abs(centres), spreads)
        shifts = np.minimum(SPREAD_BITS + 1 - np.frexp(spreads)[1], _CENTRE_BITS - np.frexp(largest)[1])
        shifts = np.clip(shifts, -_MOST_SHIFT, _MOST_SHIFT).astype(np.int64)
        centres = np.clip(np.rint(np.ldexp(centres, shifts)), -(2**_CENTRE_BITS), 2**_CENTRE_BITS)
        spreads = np.clip(np.ldexp(spreads, shifts), 2, 2 ** (SPREAD_BITS + 1))
        return cls(shifts, centres.astype(np.int64), spreads.astype(np.int64))

    def is_sound(self, count: int) -> bool:
        if any(part.shape != (count,) or part.dtype.kind != "i" for part in vars(self).values()):
            return False
        sizes = np.abs(self.shifts) <= _MOST_SHIFT, np.abs(self.centres) <= 2**_CENTRE_BITS
        return bool(np.all([*sizes, self.spreads >= 2, self.spreads <= 2 ** (SPREAD_BITS + 1)]))

    def part(self, which: slice) -> "Usual":
        return Usual(self.shifts[which], self.centres[which], self.spreads[which])


@dataclass(frozen=True, eq=False)
class Adaptation:
    usual: Usual  # of each feature in training, and last of a row's oddness
    reach: int  # an anomaly's oddness is more than this far above the learnt centre, in 256ths of the learnt spread
    false_alarm: float  # the share of normal rows that this was set to flag

    def is_sound(self, n_features: int) -> bool:
        shaped = (
            n_features <= MOST_FEATURES and self.usual.is_sound(n_features + 1) and -30 <= self.usual.shifts[-1] <= 0
        )
        return bool(shaped) and abs(self.reach) <= MOST_REACH and 0 < self.false_alarm < 1
