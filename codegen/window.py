"""The part of a header that turns raw samples into a model's features: its formats, tables and sizes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmkit.codegen.fixed import FixedPlan
from svmkit.codegen.inputs import MAX_SHIFT, InputShift
from svmkit.codegen.integers import INT32_MAX, MISSING, rescale
from svmkit.codegen.names import comment_text, macro_words
from svmkit.codegen.plan import Plan
from svmkit.codegen.selftest import checksum
from svmkit.codegen.tables import Table, table
from svmkit.errors import SvmkitError
from svmkit.types import Array, Cpu
from svmkit.window import COSINE_BITS, COSINES, FEATURES, FRACTION_BITS, FRAME, TOP_LEVEL, Window

_MOST_SLOTS = 5  # more would make a push too slow for an interrupt
_SCATTER = 2654435761  # spreads the self-test's samples over all the levels

# The most code, with library routines, that GCC adds to `_predict` at -Os for any one way in: whole windows or the
# stream, float or fixed point. A row counts once if the window has any of its features.
_CORES = ("cortex-m0plus", "cortex-m4f", "rv32imc", "atmega328p", "atmega2560")
_CODE_BYTES = {
    FEATURES: (960, 610, 720, 1620, 1760),
    ("std", "rms", "crest", "bands"): (290, 120, 120, 800, 800),
    ("min", "max", "crest"): (60, 60, 80, 230, 220),
    ("mad",): (60, 80, 100, 250, 230),
    ("segments",): (140, 180, 190, 350, 330),
    ("rms", "crest"): (200, 150, 120, 280, 300),
    ("crossings",): (210, 140, 160, 450, 450),
    ("bands",): (180, 130, 330, 1000, 1000),
}


@dataclass(frozen=True, eq=False)
class WindowPlan:
    window: Window
    input_shifts: Array  # a fixed-point sample is the reading times 2^shift

    fraction_bits = FRACTION_BITS
    frame = FRAME
    cosine_bits = COSINE_BITS
    scatter = _SCATTER

    @classmethod
    def of(cls, plan: Plan) -> "WindowPlan | None":
        window = plan.model.window
        if window is None:
            return None
        return cls(window, _input_shifts(window, plan.inputs.pins if isinstance(plan, FixedPlan) else None))

    def uses(self, *features: str) -> bool:
        return any(feature in self.window.features for feature in features)

    @property
    def slots(self) -> int:
        """The windows whose running sums a stream holds: those under way, and one that is finished.

        It is 0 for a stream that holds samples instead, because sums would not do or would be too many.
        """
        slots = -(-self.window.length // self.window.hop) + 1
        return 0 if slots > _MOST_SLOTS or self.uses("crossings", "bands") else slots

    @property
    def grace(self) -> int:
        """How many more samples may be pushed before a finished window is overwritten."""
        return self.window.hop if self.slots else max(self.window.hop, self.window.length // 4)

    @property
    def state_bytes(self) -> int:
        """No less than `sizeof(NAME_state)` on any core."""
        window, axes = self.window, len(self.window.axes)
        if not self.slots:
            return (window.length + self.grace) * (2 * axes + 1) + 8
        sums = 11 + 8 * self.uses("std", "rms", "crest") + 4 * self.uses("mad") + 4 * window.segments
        return self.slots * (axes * -(-sums // 8) * 8 + 8) + 8

    @property
    def axes(self) -> list[dict[str, object]]:
        window = self.window
        lows, highs = np.ldexp([window.floors, window.floors + TOP_LEVEL], -window.shifts)
        return [
            {"word": word, "name": comment_text(name), "shift": int(shift), "step": 2.0**-fine, "ends": (low, high)}
            for word, name, shift, fine, low, high in zip(
                macro_words(window.axes), window.axes, self.input_shifts, window.shifts, lows, highs, strict=True
            )
        ]

    @property
    def test_checksum(self) -> int:
        """Of the features of the self-test's window, whose samples both sides work out from their positions."""
        window = self.window
        position = np.arange(1, window.length * len(window.axes) + 1, dtype=np.uint32)
        levels = (position * position * np.uint32(_SCATTER)) >> 16
        steps = levels.reshape(1, window.length, -1) + window.floors
        return checksum([Table("", "", window.whole_features(steps).astype(np.int32))])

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


def window_tables(plan: Plan) -> Iterator[Table]:
    if (sampling := WindowPlan.of(plan)) is None:
        return
    yield from _feature_tables(sampling.window)
    if isinstance(plan, FixedPlan):
        yield table("input_shift", "A fixed-point sample is the reading times 2^shift.", sampling.input_shifts)
    else:
        yield table(
            "shift",
            "A feature is worked out as a whole number: its value times 2^shift.",
            sampling.window.feature_shifts,
        )


def window_flash(window: Window | None, cpu: Cpu) -> int:
    """No less than the flash that predicting from raw samples takes on top of `_predict`."""
    if window is None:
        return 0
    shifts = len(window.axes) + len(window.feature_names)
    rows = (row for features, row in _CODE_BYTES.items() if set(features) & set(window.features))
    code = sum(dict(zip(_CORES, row, strict=True)).get(cpu, max(row)) for row in rows)
    return code + shifts + sum(entry.values.nbytes for entry in _feature_tables(window))


def _feature_tables(window: Window) -> Iterator[Table]:
    yield table("level_shift", "A sample's level is the reading times 2^shift, rounded, less the floor.", window.shifts)
    yield table("level_floor", "The floors.", window.floors)
    if window.segments:
        yield table("segment_edge", "Where each segment starts, and the last one ends.", np.array(window.segment_edges))
    if window.bands:
        yield table("cosine", f"A full turn of the cosine, times 2^{COSINE_BITS}.", COSINES)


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
