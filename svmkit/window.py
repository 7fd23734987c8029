"""Features of a window of raw samples, as docs/recordings.md defines them.

Each sample is first rounded to 16 bits, and all that follows is whole-number arithmetic. A board therefore gets
exactly these features, with or without floating point.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.scaling import FARTHEST
from svmkit.types import Array

FEATURES = ("mean", "std", "min", "max", "mad", "crossings", "rms", "crest", "segments", "bands")
DEFAULT_FEATURES = ("std", "min", "max", "mad", "segments")
# Novelty cannot learn which features matter, so it gets those that say how much a signal moves, and how fast.
NOVELTY_FEATURES = ("std", "bands:2")
DEFAULT_COUNTS = {"segments": 4, "bands": 4}
MAX_LENGTH = 32767  # so that a sum of levels fits 31 bits
MAX_AXES = 255
MAX_SEGMENTS = 64
TOP_LEVEL = 65535
FRACTION_BITS = 8  # a feature is counted in 256ths of a step
FRAME = 32  # samples in each Fourier transform
COSINE_BITS = 10
COSINES = np.rint(np.cos(2 * np.pi * np.arange(FRAME) / FRAME) * 2**COSINE_BITS).astype(np.int64)

_MOST_STEPS = 2**22  # from zero, so that a feature fits 31 bits
_MAX_SHIFT = 80


@dataclass(frozen=True, eq=False)
class Window:
    """A reading x of axis a has the level round(x * 2^shifts[a]) - floors[a], which saturates at 0 and 65535."""

    length: int
    hop: int
    axes: tuple[str, ...]
    features: tuple[str, ...]  # in the order of FEATURES
    segments: int  # how many, or 0
    bands: int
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
            features = (NOVELTY_FEATURES if length >= FRAME else ("std", "mad")) if novelty else DEFAULT_FEATURES
        chosen = _parse_features(features)
        if "segments" in features:  # with no count, which a very short window could not hold
            chosen["segments"] = min(chosen["segments"], length)
        samples = samples.reshape(-1, len(axes))
        samples = samples[np.isfinite(samples).all(axis=1)]
        if not len(samples):
            raise SvmkitError("every sample has a missing reading: leave out the empty axis with --ignore")
        window = cls(
            length,
            length if hop is None else hop,
            tuple(axes),
            tuple(name for name in FEATURES if name in chosen),
            chosen.get("segments", 0),
            chosen.get("bands", 0),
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
            f"give segments a count from 1 to {min(MAX_SEGMENTS, self.length)}": (
                ("segments" in self.features) <= self.segments <= min(MAX_SEGMENTS, self.length)
            ),
            "give bands a count of 2, 4, 8 or 16": self.bands in ((2, 4, 8, 16) if "bands" in self.features else (0,)),
            f"bands need a --window of {FRAME} samples or more": not self.bands or self.length >= FRAME,
            "the window's features are unknown": (
                () != self.features == tuple(name for name in FEATURES if name in self.features)
            ),
            "the window's levels do not match its axes": (
                shapes == {((len(self.axes),), "i")} and self.whole.shape == self.shifts.shape
            ),
            "the samples are too large: rescale them to below 1e30": (
                np.abs(self.shifts).max(initial=0) <= _MAX_SHIFT and np.abs(self.floors).max(initial=0) <= _MOST_STEPS
            ),
        }
        for message, holds in rules.items():
            if not holds:
                raise SvmkitError(message)

    @cached_property
    def axis_features(self) -> tuple[str, ...]:
        """The features of one axis, with each segment and band on its own."""
        counts = {"segments": self.segments, "bands": self.bands}
        names = ([f"{n[:-1]}{i + 1}" for i in range(counts[n])] if n in counts else [n] for n in self.features)
        return tuple(name for several in names for name in several)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"{axis}_{feature}" for axis in self.axes for feature in self.axis_features)

    @property
    def feature_shifts(self) -> Array:
        """A feature's value is its whole number over 2^shift."""
        unitless = {"crossings": 0, "crest": FRACTION_BITS}
        shifts = [unitless.get(name, shift + FRACTION_BITS) for shift in self.shifts for name in self.axis_features]
        return np.array(shifts, np.int64)

    @property
    def segment_edges(self) -> list[int]:
        return [index * self.length // self.segments for index in range(self.segments + 1)]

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
        levels = np.clip(steps - self.floors, 0, TOP_LEVEL).astype(np.int64).transpose(0, 2, 1)
        n, one, floor = self.length, 2**FRACTION_BITS, self.floors * 2**FRACTION_BITS
        total = levels.sum(axis=2)
        mean = floor + total * one // n
        std = _root(n * (levels * levels).sum(axis=2) - total * total) * one // n
        low, high = floor + levels.min(axis=2) * one, floor + levels.max(axis=2) * one
        rms = _root(mean * mean + std * std)
        definitions: dict[str, Callable[[], Array]] = {
            "mean": lambda: mean,
            "std": lambda: std,
            "min": lambda: low,
            "max": lambda: high,
            "mad": lambda: np.abs(np.diff(levels)).sum(axis=2) * one // (n - 1),
            "crossings": lambda: np.diff(levels * n > total[..., None]).sum(axis=2),
            "rms": lambda: rms,
            "crest": lambda: np.maximum(high, -low) * one // np.maximum(rms, 1),
            "segments": lambda: np.dstack(
                [floor + levels[..., a:b].sum(axis=2) * one // (b - a) for a, b in pairwise(self.segment_edges)]
            ),
            "bands": lambda: _bands(levels, self.bands),
        }
        return np.dstack([definitions[name]() for name in self.features]).reshape(len(levels), -1)


def _bands(levels: Array, count: int) -> Array:
    """The RMS of each band: bins 1 to 16 of each whole frame's Fourier transform, in equal groups."""
    frames = levels.shape[2] // FRAME
    framed = levels[..., : frames * FRAME].reshape(*levels.shape[:2], frames, FRAME)
    turns = np.arange(FRAME)[:, None] * np.arange(1, FRAME // 2 + 1)
    parts = (np.abs(framed @ COSINES[(turns + offset) % FRAME]) >> COSINE_BITS for offset in (0, FRAME // 4))
    power = sum(part * part for part in parts) * np.array([2] * (FRAME // 2 - 1) + [1])  # the last bin has no mirror
    energy = power.sum(axis=2).reshape(*levels.shape[:2], count, -1).sum(axis=3)
    rms: Array = _root(energy * frames) * 2**FRACTION_BITS // (frames * FRAME)
    return rms


def _root(values: Array) -> Array:
    """The square root, rounded down, of whole numbers below 2^62."""
    guess = np.sqrt(values).astype(np.int64)
    root: Array = guess - (guess * guess > values) + ((guess + 1) * (guess + 1) <= values)
    return root


def _parse_features(texts: Sequence[str]) -> dict[str, int]:
    """`mean,std` and `segments:8` as names with their counts."""
    chosen: dict[str, int] = {}
    for item in ",".join(texts).lower().replace(" ", "").split(","):
        name, _, count = item.partition(":")
        if name == "all":
            chosen = {name: DEFAULT_COUNTS.get(name, 0) for name in FEATURES} | chosen
        elif name in FEATURES and (not count or (name in DEFAULT_COUNTS and count.isdecimal() and len(count) < 9)):
            chosen[name] = int(count or DEFAULT_COUNTS.get(name, 0))
        else:
            raise SvmkitError(
                f"--features has no {item!r}: choose from {', '.join(FEATURES)} and all, as in mean,std,segments:8"
            )
    return chosen


def _shifts_and_floors(samples: Array) -> tuple[Array, Array]:
    """The finest levels that reach a whole range beyond each side of the samples' range, rare spikes aside."""
    samples = np.clip(samples, -FARTHEST, FARTHEST)  # still refused as too large, but with no overflow on the way
    low, high = np.quantile(samples, [0.0005, 0.9995], axis=0, method="nearest")
    flat = low == high
    low, high = np.where(flat, samples.min(axis=0), low), np.where(flat, samples.max(axis=0), high)
    centre = low / 2 + high / 2
    span = 3 * np.where(high > low, high - low, np.maximum(np.abs(centre), 1.0))
    step = np.maximum(span / TOP_LEVEL, np.abs(centre) / (_MOST_STEPS - TOP_LEVEL))
    shifts = np.floor(-np.log2(np.maximum(step, 2.0**-_MAX_SHIFT))).astype(np.int64)
    return shifts, np.rint(np.ldexp(centre, shifts)).astype(np.int64) - (TOP_LEVEL + 1) // 2
