"""Features of a window of raw samples, as docs/recordings.md defines them.

Each sample is first rounded to 16 bits, and all that follows is whole-number arithmetic. A board therefore gets
exactly these features, with or without floating point.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmkit.arrays import FARTHEST
from svmkit.errors import SvmkitError
from svmkit.signals.features import COUNTED, FEATURES, FRACTION_BITS, Feature, Levels
from svmkit.types import Array
from svmkit.wild import wild_cells, with_medians

DEFAULT_FEATURES = ("std", "min", "max", "mad", "segments")
# Novelty cannot learn which features matter, so it gets those that say how much a signal moves, and how fast.
NOVELTY_FEATURES = ("std", "bands:2")
MAX_LENGTH = 32767  # so that a sum of levels fits 31 bits
MAX_AXES = 255
TOP_LEVEL = 65535

_MOST_STEPS = 2**22  # from zero, so that a feature fits 31 bits
_MAX_SHIFT = 80  # keeps every feature within float32
_SPIKES = 0.0005  # the share of samples that may lie beyond each end of the range


@dataclass(frozen=True, eq=False)
class Window:
    """A reading x of axis a has the level round(x * 2^shifts[a]) - floors[a], which saturates at 0 and 65535."""

    length: int
    hop: int
    axes: tuple[str, ...]
    features: tuple[str, ...]  # in the order of FEATURES
    counts: Mapping[str, int]  # for each of those that has several values, how many
    shifts: Array
    floors: Array
    whole: Array  # per axis: every training sample was a whole number
    rate: float | None = None  # samples a second

    @classmethod
    def of(
        cls,
        samples: Array,
        axes: Sequence[str],
        length: int,
        hop: int | None = None,
        features: Sequence[str] | None = None,
        rate: float | None = None,
        *,
        novelty: bool = False,
    ) -> "Window":
        """A window whose levels suit `samples`, which has a last dimension of axes."""
        if not features:
            has_bands = all(FEATURES["bands"].rules(2, length).values())
            features = (NOVELTY_FEATURES if has_bands else ("std", "mad")) if novelty else DEFAULT_FEATURES
        chosen = _parse_features([features] if isinstance(features, str) else features, length)
        samples = samples.reshape(-1, len(axes))
        samples = samples[np.isfinite(samples).all(axis=1)]
        if not len(samples):
            raise SvmkitError("every sample has a missing reading: leave out the empty axis with --ignore")
        window = cls(
            length,
            length if hop is None else hop,
            tuple(axes),
            tuple(name for name in FEATURES if name in chosen),
            {name: chosen[name] for name in COUNTED if name in chosen},
            *_shifts_and_floors(samples),
            (samples == np.floor(samples)).all(axis=0),
            rate,
        )
        window.check()
        return window

    def check(self) -> None:
        """The bounds that the arithmetic relies on, for a user's options and for a model file alike."""
        shapes = {(array.shape, array.dtype.kind) for array in (self.shifts, self.floors)}
        rules = {
            f"--window must be from 2 to {MAX_LENGTH} samples": 2 <= self.length <= MAX_LENGTH,
            f"--hop must be from 1 to {MAX_LENGTH} samples": 1 <= self.hop <= MAX_LENGTH,
            "--rate must be a number above 0": self.rate is None or 0 < self.rate < math.inf,
            f"a window takes 1 to {MAX_AXES} axes: leave some out with --ignore": 1 <= len(self.axes) <= MAX_AXES,
            "the window's features are out of order, or lack their counts": (
                () != self.features == tuple(name for name in FEATURES if name in self.features)
                and self.counts.keys() == set(self.features) & set(COUNTED)
            ),
            "the window's levels do not match its axes": (
                shapes == {((len(self.axes),), "i")} and self.whole.shape == self.shifts.shape
            ),
            "the samples are too large: rescale them to below 1e30": (
                np.abs(self.shifts).max(initial=0) <= _MAX_SHIFT and np.abs(self.floors).max(initial=0) <= _MOST_STEPS
            ),
        }
        for name, count in self.counts.items():
            rules |= FEATURES[name].rules(count, self.length)
        for message, holds in rules.items():
            if not holds:
                raise SvmkitError(message)

    @cached_property
    def axis_features(self) -> tuple[str, ...]:
        """The features of one axis, with each segment and band on its own."""
        counts = self.counts
        names = ([f"{n[:-1]}{i + 1}" for i in range(counts[n])] if n in counts else [n] for n in self.features)
        return tuple(name for several in names for name in several)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"{axis}_{feature}" for axis in self.axes for feature in self.axis_features)

    @property
    def feature_shifts(self) -> Array:
        """A feature's value is its whole number over 2^shift."""
        own = [FEATURES[name].shift for name in self.features for _ in range(self.counts.get(name, 1))]
        shifts = [axis + FRACTION_BITS if shift is None else shift for axis in self.shifts for shift in own]
        return np.array(shifts, np.int64)

    @property
    def computed(self) -> dict[str, Feature]:
        """The features and all that they need, in the order in which they are worked out."""
        names = set(self.features)
        for name in reversed(FEATURES):
            names.update(FEATURES[name].needs if name in names else ())
        return {name: feature for name, feature in FEATURES.items() if name in names}

    def extract(self, windows: Array) -> Array:
        """Windows x features, from windows x samples x axes. A window with NaN or infinity has NaN throughout."""
        if windows.ndim != 3 or windows.shape[1:] != (self.length, len(self.axes)):
            raise SvmkitError(
                f"the model takes windows of {self.length} samples of {len(self.axes)} axes, "
                f"but the data has shape {windows.shape}"
            )
        X = np.empty((len(windows), len(self.feature_names)))
        step = 2**18 // (self.length * len(self.axes)) + 1
        for start in range(0, len(windows), step):
            with np.errstate(over="ignore"):
                block = windows[start : start + step].astype(np.float32).astype(np.float64)  # as a board holds them
            finite: Array = np.isfinite(block)
            steps = np.ldexp(np.where(finite, block, 0.0), self.shifts)
            values = np.ldexp(self.whole_features(np.trunc(steps + np.copysign(0.5, steps))), -self.feature_shifts)
            X[start : start + step] = np.where(finite.all(axis=(1, 2)), values.T, np.nan).T
        return X

    def whole_features(self, steps: Array) -> Array:
        """The features as whole numbers, from samples that are already multiplied by 2^shifts and rounded."""
        values = np.clip(steps - self.floors, 0, TOP_LEVEL).astype(np.int64).transpose(0, 2, 1)
        total, base, done = values.sum(axis=2), self.floors * 2**FRACTION_BITS, dict[str, Array]()
        for name, feature in self.computed.items():
            done[name] = feature.host(Levels(values, self.length, total, base, done, self.counts.get(name, 1)))
        return np.dstack([done[name] for name in self.features]).reshape(len(values), -1)


def _parse_features(texts: Sequence[str], length: int) -> dict[str, int]:
    """`mean,std` and `segments:8` as names with their counts."""
    usual = {name: feature.default_count(length) if feature.default_count else 0 for name, feature in FEATURES.items()}
    chosen: dict[str, int] = {}
    for item in ",".join(texts).lower().replace(" ", "").split(","):
        name, _, count = item.partition(":")
        if name == "all":
            chosen = usual | chosen
        elif name in FEATURES and (not count or (name in COUNTED and count.isdecimal() and len(count) < 9)):
            chosen[name] = int(count or usual[name])
        else:
            raise SvmkitError(
                f"--features has no {item!r}: choose from {', '.join(FEATURES)} and all, as in mean,std,segments:8"
            )
    return chosen


def _shifts_and_floors(samples: Array) -> tuple[Array, Array]:
    """The finest levels that reach a whole range beyond each side of the samples' range, rare spikes aside."""
    samples = np.clip(samples, -FARTHEST, FARTHEST)  # still refused as too large, but with no overflow on the way
    samples = with_medians(samples, *wild_cells(samples))
    low, high = np.quantile(samples, [_SPIKES, 1 - _SPIKES], axis=0, method="nearest")
    flat = low == high
    low, high = np.where(flat, samples.min(axis=0), low), np.where(flat, samples.max(axis=0), high)
    centre = low / 2 + high / 2
    span = 3 * np.where(high > low, high - low, np.maximum(np.abs(centre), 1.0))
    step = np.maximum(span / TOP_LEVEL, np.abs(centre) / (_MOST_STEPS - TOP_LEVEL))
    shifts = np.floor(-np.log2(np.maximum(step, 2.0**-_MAX_SHIFT))).astype(np.int64)
    return shifts, np.rint(np.ldexp(centre, shifts)).astype(np.int64) - (TOP_LEVEL + 1) // 2
