"""Features of a window of raw samples, as docs/recordings.md defines them.

Each sample is first rounded to 16 bits, and all that follows is whole-number arithmetic. A board therefore gets
exactly these features, with or without floating point.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svmkit.arrays import FARTHEST
from svmkit.errors import SvmkitError
from svmkit.signals.features import COUNTED, FEATURES, FRACTION_BITS, Feature, Levels
from svmkit.signals.spectrum import COUNTED_WORDS, FEATURE_SHIFT, WORDS, Spectrum
from svmkit.text import shown
from svmkit.types import Array
from svmkit.wild import wild_cells, with_medians

MAX_LENGTH = 32767  # so that a sum of levels fits 31 bits
MAX_SPECTRAL_LENGTH = 2**20  # for a window that has no such sum
MAX_AXES = 255
TOP_LEVEL = 65535

_MOST_STEPS = 2**22  # from zero, so that a feature fits 31 bits
_MAX_SHIFT = 80  # keeps every feature within float32
_MIDDLE = (TOP_LEVEL + 1) // 2
_ROOM_TO_MOVE = 6  # times the largest reading of any axis: enough to turn a sensor over, with half as much gain again
_FEWEST_LEVELS = 128  # that the samples' own range keeps meanwhile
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
    spectrum: Spectrum | None = None  # each axis's spectral features follow its others

    @classmethod
    def of(
        cls,
        samples: Array | None,
        axes: Sequence[str],
        length: int,
        hop: int | None = None,
        features: Sequence[str] | None = None,
        rate: float | None = None,
    ) -> "Window":
        """A window whose levels suit `samples`, which has a last dimension of axes. None stands for 16-bit audio.

        With no `features` it is unfinished, and waits for `with_features`.
        """
        if samples is None:
            levels = np.zeros(len(axes), np.int64), np.full(len(axes), -(2**15)), np.ones(len(axes), bool)
        else:
            samples = _complete(samples, len(axes))
            levels = *_shifts_and_floors(samples), (samples == np.floor(samples)).all(axis=0)
        window = cls(length, length if hop is None else hop, tuple(axes), (), {}, *levels, rate)
        return window.with_features(features) if features else window

    def with_features(self, features: Sequence[str]) -> "Window":
        """The same window with these, as --features gives them."""
        chosen = _parse_features([features] if isinstance(features, str) else features, self.length)
        spectral = {word: count for word, count in chosen.items() if word in WORDS}
        window = replace(
            self,
            features=tuple(name for name in FEATURES if name in chosen),
            counts={name: chosen[name] for name in COUNTED if name in chosen},
            spectrum=Spectrum.of(spectral, self.length, self.rate) if spectral else None,
        )
        return window.with_hop(self.hop)

    def with_hop(self, hop: int) -> "Window":
        """Windows that overlap share their blocks of band levels, so then it is rounded to whole blocks."""
        step = self.spectrum.step if self.spectrum and self.holds_bands and 0 < hop < self.length else 1
        window = replace(self, hop=hop if step == 1 else max(round(hop / step), 1) * step)
        window.check()
        return window

    def with_room_to_move(self, samples: Array) -> "Window":
        """With levels that still hold the signal once the sensor is turned, and gravity falls on another axis."""
        shifts, floors = _shifts_and_floors(_complete(samples, len(self.axes)), moves=True)
        most = np.where(self.whole, np.minimum(self.shifts, 0), shifts)  # counts lose nothing down to steps of 1
        floors = np.rint(np.ldexp(floors + _MIDDLE, np.maximum(shifts, most) - shifts)).astype(np.int64) - _MIDDLE
        shifts = np.maximum(shifts, most)
        coarser = shifts < self.shifts
        return replace(
            self, shifts=np.where(coarser, shifts, self.shifts), floors=np.where(coarser, floors, self.floors)
        )

    @property
    def recipe(self) -> str:
        """The features, as --features takes them."""
        own = [f"{name}:{self.counts[name]}" if name in self.counts else name for name in self.features]
        return ",".join(own + (self.spectrum.words() if self.spectrum else []))

    def check(self) -> None:
        """The bounds that the arithmetic relies on, for a user's options and for a model file alike."""
        shapes = {(array.shape, array.dtype.kind) for array in (self.shifts, self.floors)}
        longest = MAX_SPECTRAL_LENGTH if self.holds_bands and not self.features else MAX_LENGTH
        rules = {
            f"--window must be from 2 to {longest} samples for these features": 2 <= self.length <= longest,
            f"--hop must be from 1 to {longest} samples": 1 <= self.hop <= longest,
            "--rate must be a number above 0": self.rate is None or 0 < self.rate < math.inf,
            f"a window takes 1 to {MAX_AXES} axes: leave some out with --ignore": 1 <= len(self.axes) <= MAX_AXES,
            "the window's features are out of order, or lack their counts": (
                self.features == tuple(name for name in FEATURES if name in self.features)
                and bool(self.features or self.spectrum)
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
        if self.spectrum:
            rules |= self.spectrum.rules(self.length)
            step = self.spectrum.step or 1
            rules["the hop is not a whole number of the spectrum's blocks"] = (
                not self.holds_bands or self.hop >= self.length or self.hop % step == 0
            )
        for message, holds in rules.items():
            if not holds:
                raise SvmkitError(message)

    @property
    def holds_bands(self) -> bool:
        """A stream can keep each block's band levels, and forget its samples."""
        return self.spectrum is not None and self.spectrum.streams(self.length) and self.adds_up

    @property
    def adds_up(self) -> bool:
        """A stream can add each sample to the sums of the other features as it arrives."""
        return all(feature.quick and not feature.second_pass for feature in self.computed.values())

    @cached_property
    def axis_features(self) -> tuple[str, ...]:
        """The features of one axis, with each segment and band on its own."""
        counts = self.counts
        names = ([f"{n[:-1]}{i + 1}" for i in range(counts[n])] if n in counts else [n] for n in self.features)
        spectral = self.spectrum.names(self.rate) if self.spectrum else []
        return (*(name for several in names for name in several), *spectral)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"{axis}_{feature}" for axis in self.axes for feature in self.axis_features)

    @property
    def feature_shifts(self) -> Array:
        """A feature's value is its whole number over 2^shift."""
        own = [FEATURES[name].shift for name in self.features for _ in range(self.counts.get(name, 1))]
        own += [FEATURE_SHIFT] * (len(self.axis_features) - len(own))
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
            steps, finite = self._steps(windows[start : start + step])
            values = np.ldexp(self.whole_features(steps), -self.feature_shifts)
            X[start : start + step] = np.where(finite.all(axis=(1, 2)), values.T, np.nan).T
        return X

    def ends(self, n_samples: int) -> Array:
        """How many of a stream's samples have been pushed as each window finishes."""
        return np.arange(self.length, n_samples + 1, self.hop)

    def extract_stream(self, samples: Array) -> Array:
        """`extract` for every window of a stream. Like a board, it works out each frame's band levels once."""
        count, spectrum = len(self.ends(len(samples))), self.spectrum
        if not count:
            return np.empty((0, len(self.feature_names)))
        if spectrum is None or self.features or not self.holds_bands or self.hop >= self.length:
            return self.extract(sliding_window_view(samples, self.length, axis=0)[:: self.hop].transpose(0, 2, 1))
        n_blocks, apart, levels, broken = spectrum.n_blocks(self.length), self.hop // spectrum.step, [], []
        size = (2**18 // (spectrum.step * len(self.axes)) + 1) * spectrum.step
        for start in range(0, len(samples), size):
            steps, finite = self._steps(samples[start : start + size])
            broken.append(start + np.flatnonzero(~finite.all(axis=1)))
            if len(steps) >= spectrum.step:
                levels.append(spectrum.levels(self._levels(steps).T, len(steps) // spectrum.step))
        views = sliding_window_view(np.dstack(levels), n_blocks, axis=2)[:, :, ::apart].transpose(2, 0, 1, 3)[:count]
        parts = np.array_split(views, views.size // 2**20 + 1)
        X = np.vstack(
            [spectrum.pooled(part.reshape(-1, *part.shape[2:])).reshape(len(part), -1) for part in parts if len(part)]
        )
        ends, gaps = self.ends(len(samples)), np.concatenate(broken)
        spoiled = np.searchsorted(gaps, ends) > np.searchsorted(gaps, ends - self.length)
        return np.where(spoiled[:, None], np.nan, np.ldexp(X, -self.feature_shifts))

    def whole_features(self, steps: Array) -> Array:
        """The features as whole numbers, from samples that are already multiplied by 2^shifts and rounded."""
        values = self._levels(steps).transpose(0, 2, 1)
        total, base, done = values.sum(axis=2), self.floors * 2**FRACTION_BITS, dict[str, Array]()
        for name, feature in self.computed.items():
            done[name] = feature.host(Levels(values, self.length, total, base, done, self.counts.get(name, 1)))
        parts = [done[name] for name in self.features]
        if spectrum := self.spectrum:
            levels = spectrum.levels(values.reshape(-1, self.length))
            parts.append(spectrum.pooled(levels).reshape(*total.shape, -1))
        return np.dstack(parts).reshape(len(values), -1)

    def _steps(self, readings: Array) -> tuple[Array, Array]:
        """Readings times 2^shifts, rounded, and which of them are finite."""
        with np.errstate(over="ignore"):
            held = readings.astype(np.float32).astype(np.float64)  # as a board holds them
        finite: Array = np.isfinite(held)
        steps = np.ldexp(np.where(finite, held, 0.0), self.shifts)
        return np.trunc(steps + np.copysign(0.5, steps)), finite

    def _levels(self, steps: Array) -> Array:
        return np.asarray(np.clip(steps - self.floors, 0, TOP_LEVEL).astype(np.int64))


def _parse_features(texts: Sequence[str], length: int) -> dict[str, int]:
    """`mean,std` and `segments:8` as names with their counts."""
    usual = {name: feature.default_count(length) if feature.default_count else 0 for name, feature in FEATURES.items()}
    chosen: dict[str, int] = {}
    for item in ",".join(texts).lower().replace(" ", "").split(","):
        name, _, count = item.partition(":")
        if name == "all":
            chosen = usual | chosen
        elif name in (*FEATURES, *WORDS) and (not count or (name in (*COUNTED, *COUNTED_WORDS) and _is_count(count))):
            chosen[name] = int(count or usual.get(name, 0))
        else:
            raise SvmkitError(
                f"--features has no {item!r}: choose from {', '.join([*FEATURES, *WORDS])} and all, "
                "as in mean,std,segments:8"
            )
    return chosen


def in_samples(size: int | str, rate: float | None, option: str) -> int:
    """A number of samples, or a duration such as 750ms or 1.5s."""
    if not isinstance(size, str):
        return size
    found = re.fullmatch(r"(-?\d{1,12})|(\d{1,9}\.?\d{0,9}|\.\d{1,9}) ?(ms|s)", size.strip().lower())
    if found is None:
        raise SvmkitError(f"{option} {shown(size)} is not a length: give samples or a duration, such as 128 or 750ms")
    if found[1]:
        return int(found[1])
    if rate is None or not 0 < rate < math.inf:
        raise SvmkitError(f"{option} {size} is a duration, but the sample rate is not known: give --rate")
    return round(float(found[2]) * rate / (1000 if found[3] == "ms" else 1))


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 9


def _complete(samples: Array, n_axes: int) -> Array:
    samples = samples.reshape(-1, n_axes)
    samples = samples[np.isfinite(samples).all(axis=1)]
    if not len(samples):
        raise SvmkitError("every sample has a missing reading: leave out the empty axis with --ignore")
    return samples


def _shifts_and_floors(samples: Array, *, moves: bool = False) -> tuple[Array, Array]:
    """The finest levels that reach a whole range beyond each side of the samples' range, rare spikes aside."""
    samples = np.clip(samples, -FARTHEST, FARTHEST)  # still refused as too large, but with no overflow on the way
    samples = with_medians(samples, *wild_cells(samples))
    low, high = np.quantile(samples, [_SPIKES, 1 - _SPIKES], axis=0, method="nearest")
    flat = low == high
    low, high = np.where(flat, samples.min(axis=0), low), np.where(flat, samples.max(axis=0), high)
    centre = low / 2 + high / 2
    span = 3 * np.where(high > low, high - low, np.maximum(np.abs(centre), 1.0))
    if moves:
        span = np.clip(_ROOM_TO_MOVE * np.abs([low, high]).max(), span, span * TOP_LEVEL / (3 * _FEWEST_LEVELS))
    step = np.maximum(span / TOP_LEVEL, np.abs(centre) / (_MOST_STEPS - TOP_LEVEL))
    shifts = np.floor(-np.log2(np.maximum(step, 2.0**-_MAX_SHIFT))).astype(np.int64)
    return shifts, np.rint(np.ldexp(centre, shifts)).astype(np.int64) - _MIDDLE
