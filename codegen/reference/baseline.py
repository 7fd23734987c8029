"""An installation's normal, learnt in whole numbers. codegen/templates/baseline.h.jinja does the same, bit for bit.

Each feature has a running centre and spread. A row's oddness is the sum of its squared distances from the centres, in
spreads. Oddness has a running centre and spread too, from rows that were measured before they were learnt.
"""

from dataclasses import dataclass

import numpy as np

from svmkit.codegen.reference.integers import MISSING, rescale
from svmkit.model import Model
from svmkit.model.adaptation import SPREAD_BITS, Usual
from svmkit.types import Array

# These were set by trial on the training files of benchmarks/installation.py.
FIRST_MEASURED = 10  # rows that are learnt before any is measured
LEAST_LEARNT, USUALLY_LEARNT = 24, 30
MOST_COUNTED = 255  # from here on, each row takes the same share and the oldest fade away
LONGEST_STEP = 6  # spreads; a glitch counts for no more than this
RESTART = 32  # usual spreads; a first value that the second is this far from is taken for a glitch
WIDEST_SPREAD, FARTHEST = 2**16 - 1, 2**20
MOST_SIXTEENTHS = 1023  # of a spread; the squares of model/adaptation.py's most features then add up within 31 bits
_SPREADS_IN_A_RANGE = 8  # about what a few hundred Gaussian values give


@dataclass(frozen=True, eq=False)
class Baseline:
    """The last dimension has an entry for each of `usual`'s. Any before it hold several baselines at once."""

    usual: Usual
    centres: Array
    spreads: Array

    @classmethod
    def of(cls, usual: Usual, first: Array | None = None) -> "Baseline":
        """From its first values. With none, it is training's own."""
        return cls(usual, usual.centres, usual.spreads) if first is None else cls(usual, first, 0 * first)

    def taking(self, values: Array, n: int, *, widens: bool = True) -> "Baseline":
        """With these values too, after `n` others. Only a feature's spread can be far wider than in training."""
        sizes, usual = np.abs(values - self.centres), self.usual.spreads
        restart = (self.spreads == 0) & (sizes > RESTART * usual)
        sizes = np.minimum(sizes, LONGEST_STEP * np.maximum(self.spreads * widens, usual))
        centres = self.centres + np.sign(values - self.centres) * ((sizes + (n + 1) // 2) // (n + 1))
        spreads = np.clip((self.spreads * (n - 1) + sizes + n // 2) // n, 1, WIDEST_SPREAD)
        return Baseline(self.usual, np.where(restart, values, centres), np.where(restart, 0, spreads))

    def away(self, values: Array) -> Array:
        """From the centres, in 256ths of a spread. A few rows may hardly vary, so none is under half the usual."""
        sizes = np.minimum(np.abs(values - self.centres), FARTHEST) << SPREAD_BITS
        return np.asarray(np.sign(values - self.centres) * (sizes // np.maximum(self.spreads, self.usual.spreads // 2)))

    def oddness(self, values: Array) -> Array:
        sixteenths = np.minimum(np.abs(self.away(values)) >> 4, MOST_SIXTEENTHS)
        return np.asarray(np.square(sixteenths).sum(axis=-1, keepdims=True))

    def furthest(self, values: Array) -> Array:
        """Each row's feature that is furthest from normal. A missing one is the furthest of all."""
        return np.asarray(np.where(values == MISSING, 2**31, np.abs(self.away(values))).argmax(axis=-1))


def learn_features(usual: Usual, values: Array) -> tuple[Baseline, Array]:
    """The baseline after these rows, and the oddness of those from FIRST_MEASURED on, each beside the rows before."""
    baseline, oddness = Baseline.of(usual, values[0]), []
    for count, row in enumerate(values[1:], 1):
        if count >= FIRST_MEASURED:
            oddness.append(baseline.oddness(row))
        baseline = baseline.taking(row, min(count, MOST_COUNTED))
    return baseline, np.array(oddness)


def learn_oddness(usual: Usual, early: Array, late: Array) -> tuple[Baseline, Array]:
    """The baseline of the early rows' oddness, and how far above its centre each late row's is."""
    early, late = early >> -usual.shifts, late >> -usual.shifts
    baseline = Baseline.of(usual, early[0])
    for count, oddness in enumerate(early[1:], 1):
        baseline = baseline.taking(oddness, min(count, MOST_COUNTED - FIRST_MEASURED), widens=False)
    return baseline, baseline.away(late)[..., 0]


def usual_features(model: Model) -> Usual:
    """A model that does not adapt knows only its features' means and ranges."""
    if model.adaptation is not None:
        return model.adaptation.usual.part(slice(-1))
    low, high = model.features.limits()
    return Usual.of(model.transform.mean, (high - low) / (3 * _SPREADS_IN_A_RANGE))


def as_values(model: Model, usual: Usual, X: Array) -> Array:
    """Rows as whole numbers. A header has readings as floats, but works a window's features out exactly."""
    with np.errstate(over="ignore"):
        X = X.astype(np.float32) if model.window is None else X
    finite = np.isfinite(X)
    return np.where(finite, rescale(np.where(finite, X, 0), usual.shifts), MISSING)
