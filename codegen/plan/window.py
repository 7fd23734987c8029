"""The part of a header that turns raw samples into a model's features: its formats, its tables and its state."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.inputs import MAX_SHIFT
from svmkit.codegen.plan.outline import AVR_ARRAY_BYTES
from svmkit.codegen.plan.tables import CTable, checksum, table
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.inputs import InputShift
from svmkit.codegen.reference.integers import INT32_MAX, MISSING, rescale
from svmkit.errors import SvmkitError
from svmkit.signals.features import FRACTION_BITS
from svmkit.signals.fourier import LOG_STEPS, SINE_BITS, bit_reversed, sines
from svmkit.signals.window import TOP_LEVEL, Window
from svmkit.types import Array

_MOST_SLOTS = 5  # more would make a push too slow for an interrupt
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
    def slots(self) -> int:
        """The windows whose running sums a stream holds: those under way, and one that is finished.

        It is 0 for a stream that holds samples instead, because sums would not do or would be too many.
        """
        slots = -(-self.window.length // self.window.hop) + 1
        quick = all(feature.quick and not feature.second_pass for feature in self.window.computed.values())
        return slots if quick and not self.window.spectrum and slots <= _MOST_SLOTS else 0

    @property
    def grace(self) -> int:
        """How many more samples may be pushed before a finished window is overwritten."""
        return (
            self.window.hop if self.slots or self.window.holds_bands else max(self.window.hop, self.window.length // 4)
        )

    @property
    def state_bytes(self) -> int:
        """No less than `sizeof(NAME_state)` on any core."""
        window, axes = self.window, len(self.window.axes)
        if window.holds_bands:
            return axes * self.spectrum_bytes(2, self.ring_blocks) + 24
        if not self.slots:
            return (window.length + self.grace) * (2 * axes + 1) + 8
        return self.slots * (axes * self.axis_bytes + 8) + 8

    def spectrum_bytes(self, n_frames: int, n_blocks: int | None = None) -> int:
        """Of one axis's frames, bands and blocks. A whole window has one frame, and its own number of blocks."""
        if (spectrum := self.window.spectrum) is None:
            return 0
        n_blocks, bands = n_blocks or spectrum.n_blocks(self.window.length), spectrum.n_bands
        return n_frames * (2 * spectrum.frame + 6) + (4 + 2 * (spectrum.block > 1)) * bands + 4 + n_blocks * (bands + 1)

    @property
    def hop_blocks(self) -> int:
        """How far round a stream's ring each window starts from the one before."""
        window, spectrum = self.window, self.window.spectrum
        assert spectrum is not None
        return window.hop // spectrum.step if window.hop < window.length else spectrum.n_blocks(window.length) + 1

    @property
    def ring_blocks(self) -> int:
        window, spectrum = self.window, self.window.spectrum
        assert spectrum is not None
        return (
            -(-window.length // spectrum.step) + self.hop_blocks if window.hop < window.length else 2 * self.hop_blocks
        )

    @property
    def fits_avr(self) -> bool:
        return self.state_bytes <= AVR_ARRAY_BYTES

    @property
    def sums(self) -> list[tuple[int, str, int]]:
        """The members of one axis's struct, widest first so that none needs padding."""
        counts, features = self.window.counts, self.window.computed
        own = [member for name, feature in features.items() for member in feature.sums(counts.get(name, 1))]
        return sorted([(32, "total", 0), *own], key=lambda member: -member[0])

    @property
    def places(self) -> dict[str, int]:
        """Where each feature's first value stands among its axis's."""
        sizes = [self.window.counts.get(name, 1) for name in self.window.features]
        return dict(zip(self.window.features, accumulate(sizes, initial=0), strict=False))

    @property
    def axis_bytes(self) -> int:
        return -(-sum(bits * max(length, 1) for bits, _, length in self.sums) // 64) * 8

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
    if spectrum := window.spectrum:
        frame, bands = spectrum.frame, np.arange(spectrum.n_bands)
        places = (2 * bit_reversed(frame // 2)[:, None] + np.arange(2)).ravel()
        yield table("frame_place", "Where each of a frame's samples goes: its pair's index, bit-reversed.", places)
        yield table("sine", f"A full turn of the sine, times 2^{SINE_BITS}.", sines(frame))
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
