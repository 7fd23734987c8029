"""The part of a header that turns raw samples into a model's features: its formats and its tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.inputs import MAX_SHIFT
from svmkit.codegen.plan.stream import StreamPlan
from svmkit.codegen.plan.tables import CTable, checksum, table
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.inputs import InputShift
from svmkit.codegen.reference.integers import INT32_MAX, MISSING, rescale
from svmkit.errors import SvmkitError
from svmkit.signals.features import FRACTION_BITS
from svmkit.signals.fourier import LOG_STEPS, SINE_BITS, bit_reversed, sines
from svmkit.signals.window import TOP_LEVEL, Window
from svmkit.types import Array

_SCATTER = 2654435761  # 2^32 over the golden ratio, which spreads the self-test's samples over all the levels


@dataclass(frozen=True, eq=False)
class WindowPlan:
    window: Window
    input_shifts: Array  # a fixed-point sample is the reading times 2^shift

    fraction_bits = FRACTION_BITS
    scatter = _SCATTER

    @classmethod
    def of(cls, plan: Plan) -> "WindowPlan | None":
        window = plan.model.window
        if window is None:
            return None
        return cls(window, _input_shifts(window, plan.inputs.pins if isinstance(plan, FixedPlan) else None))

    @property
    def places(self) -> dict[str, int]:
        """Where each feature's first value stands among its axis's."""
        sizes = [self.window.counts.get(name, 1) for name in self.window.features]
        return dict(zip(self.window.features, accumulate(sizes, initial=0), strict=False))

    @property
    def test_checksum(self) -> int:
        """Of the features of the self-test's window, whose samples both sides work out from their positions."""
        window = self.window
        position = np.arange(1, window.length * len(window.axes) + 1, dtype=np.uint32)
        levels = (position * position * np.uint32(_SCATTER)) >> 16
        steps = levels.reshape(1, window.length, -1) + window.floors
        return checksum([CTable("", "", window.whole_features(steps).astype(np.int32))])

    def quantize(self, windows: Array) -> Array:
        """`NAME_quantize_sample`, on every sample."""
        with np.errstate(over="ignore"):
            windows = windows.astype(np.float32)
        finite = np.isfinite(windows)
        return np.where(finite, rescale(np.where(finite, windows, 0), self.input_shifts), MISSING)

    def features_fixed(self, samples: Array) -> Array:
        """`NAME_window_features_fixed`, bit for bit: the rows that `NAME_predict_fixed` takes."""
        features = self.window.whole_features(rescale(samples, self.window.shifts - self.input_shifts))
        return np.where((samples == MISSING).any(axis=(1, 2))[:, None], MISSING, features)


def window_tables(plan: Plan) -> Iterator[CTable]:
    if (sampling := WindowPlan.of(plan)) is None:
        return
    yield from feature_tables(sampling.window)
    if isinstance(plan, FixedPlan):
        yield table("input_shift", "A fixed-point sample is the reading times 2^shift.", sampling.input_shifts)
    else:
        yield table(
            "shift",
            "A feature is worked out as a whole number: its value times 2^shift.",
            sampling.window.feature_shifts,
        )


def feature_tables(window: Window) -> Iterator[CTable]:
    yield table("level_shift", "A sample's level is the reading times 2^shift, rounded, less the floor.", window.shifts)
    yield table("level_floor", "The floors.", window.floors)
    for name, feature in window.computed.items():
        for title, (meaning, values) in feature.tables(window.counts.get(name, 1), window.length).items():
            yield table(title, meaning, values)
    if (stream := StreamPlan(window)).holds == "blocks":
        yield table("block_length", "The samples in each of a hop's blocks of sums.", stream.block_lengths)
    if spectrum := window.spectrum:
        frame, bands = spectrum.frame, np.arange(spectrum.n_bands)
        places = (2 * bit_reversed(frame // 2)[:, None] + np.arange(2)).ravel()
        yield table("frame_place", "Where each of a frame's samples goes: its pair's index, bit-reversed.", places)
        turn = np.arange(3 * frame // 4)
        turns = sines(frame)[turn].astype(np.uint32) << 16 | sines(frame)[turn + frame // 4].astype(np.uint16)
        yield table("turn", f"Sines in the high halves and cosines in the low, times 2^{SINE_BITS}.", turns)
        yield table(
            "band_of", "Each bin's band. Bin 0 is not used.", np.r_[0, np.repeat(bands, np.diff(spectrum.edges))]
        )
        yield table("log_step", "The half decibels in 1.03, 1.09 ... 1.97.", LOG_STEPS)
        if spectrum.cepstra:
            yield table("band_cosine", "The cosine transform, times 64: a row for each cepstrum.", spectrum.cosines)


def _input_shifts(window: Window, input_shift: InputShift) -> Array:
    """Whole-number readings, such as a converter's counts, go straight in."""
    shifts = np.where(window.whole & (window.shifts > -8), 0, window.shifts)
    pins = dict.fromkeys(window.axes, input_shift) if isinstance(input_shift, int) else input_shift or {}
    for name, shift in pins.items():
        if name not in window.axes:
            raise SvmkitError(f"--input-shift names {name!r}, which is not an axis: use {', '.join(window.axes[:8])}")
        axis = window.axes.index(name)
        largest = max(abs(window.floors[axis]), abs(window.floors[axis] + TOP_LEVEL))
        most = min(int(window.shifts[axis] + np.floor(np.log2(INT32_MAX / largest))), MAX_SHIFT)
        least = int(window.shifts[axis]) - 10  # or the whole range in training would be a few counts
        if not min(least, shifts[axis]) <= shift <= most:
            raise SvmkitError(f"--input-shift {shift} does not suit {name!r}: use {min(least, shifts[axis])} to {most}")
        shifts[axis] = shift
    return shifts
