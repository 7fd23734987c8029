"""What a stream of samples holds: whichever of these is smallest, with band levels beside any sums.

slots    a set of running sums for each window under way
blocks   a ring of sums over stretches that every window takes whole
samples  a ring of the samples themselves
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from svmkit.codegen.plan.outline import AVR_ARRAY_BYTES, Outline
from svmkit.model import Model
from svmkit.signals.events import MOST_ADDED
from svmkit.signals.features import segment_edges
from svmkit.signals.fourier import STRETCHES
from svmkit.signals.window import Window
from svmkit.types import Array

Holding = Literal["slots", "blocks", "samples", "bands"]
Member = tuple[int, str, int]  # bits, name and length; 0 for a scalar

_MOST_SLOTS = 5  # more would make a push too slow for an interrupt


@dataclass(frozen=True, eq=False)
class StreamPlan:
    window: Window

    @cached_property
    def holds(self) -> Holding:
        """`bands` is for a window with no other features."""
        window = self.window
        if not window.adds_up or (window.spectrum and not window.holds_bands):
            return "samples"
        if not window.features:
            return "bands"
        ways: list[Holding] = ["slots", "blocks"] if self.turns <= _MOST_SLOTS else ["blocks"]
        return min(ways if window.spectrum or len(ways) > 1 else [*ways, "samples"], key=self._bytes)

    @property
    def parts(self) -> list[Holding]:
        """Each has a template in templates/stream/."""
        return [self.holds, "bands"] if self.window.holds_bands and self.window.features else [self.holds]

    @property
    def turns(self) -> int:
        """The windows that a ring has room for: those under way, and one that is finished."""
        return -(-self.window.length // self.window.hop) + 1

    @property
    def period(self) -> int:
        """The samples that are kept from the start of one window to the start of the next."""
        return min(self.window.hop, self.window.length)

    @property
    def grace(self) -> int:
        """How many more samples may be pushed before a finished window is overwritten."""
        return max(self.window.hop, self.window.length // 4 * (self.holds == "samples"))

    @property
    def state_bytes(self) -> int:
        """No less than `sizeof(NAME_state)` on any core."""
        window = self.window
        bands = (
            self.spectrum_bytes(2, self.turns * self.hop_blocks) * len(window.axes) + 12 if window.holds_bands else 0
        )
        return self._bytes(self.holds) + bands + 20

    @property
    def fits_avr(self) -> bool:
        return self.state_bytes <= AVR_ARRAY_BYTES

    @property
    def sums(self) -> list[Member]:
        """The members of one axis's struct."""
        counts, features = self.window.counts, self.window.computed
        return _with_total([feature.sums(counts.get(name, 1)) for name, feature in features.items()])

    @property
    def block_sums(self) -> list[Member]:
        features = self.window.computed.values()
        return _with_total([own.sums(1) if own.block_sums is None else own.block_sums for own in features])

    @property
    def axis_bytes(self) -> int:
        return _struct_bytes(self.sums)

    @cached_property
    def block_lengths(self) -> Array:
        """Over one period. A block ends wherever some window or segment does."""
        edges = segment_edges(self.window.counts.get("segments", 1), self.window.length)
        return np.diff(np.unique(edges % self.period), append=self.period)

    @property
    def hop_blocks(self) -> int:
        """How far round the ring of band levels each window starts from the one before."""
        window, spectrum = self.window, self.window.spectrum
        assert spectrum is not None
        return window.hop // spectrum.step if window.hop < window.length else spectrum.n_blocks(window.length) + 1

    @property
    def pooling_bytes(self) -> int:
        """Each band's floor, mean and stretch of the contour, on the stack."""
        if (spectrum := self.window.spectrum) is None:
            return 0
        size = 2 if spectrum.n_blocks(self.window.length) <= 2**16 // 255 else 4
        return spectrum.n_levels * (spectrum.floor + size + size * bool(spectrum.contour))

    def spectrum_bytes(self, n_frames: int, n_blocks: int | None = None) -> int:
        """Of one axis's frames, bands and blocks. A whole window has one frame, and its own number of blocks."""
        if (spectrum := self.window.spectrum) is None:
            return 0
        frame = 2 * spectrum.frame + 8 + 4 * STRETCHES * spectrum.envelope
        bands = 4 * spectrum.n_bands + 2 * spectrum.n_levels * (spectrum.block > 1) + 4
        return n_frames * frame + bands + (n_blocks or spectrum.n_blocks(self.window.length)) * (spectrum.n_levels + 1)

    def _bytes(self, way: Holding) -> int:
        window, axes = self.window, len(self.window.axes)
        return {
            "slots": self.turns * (axes * self.axis_bytes + 2),
            "blocks": self.turns * len(self.block_lengths) * axes * _struct_bytes(self.block_sums),
            "samples": (window.length + max(window.hop, window.length // 4)) * 2 * axes,
            "bands": 0,
        }[way]


def _with_total(members: list[list[Member]]) -> list[Member]:
    """Widest first, so that none needs padding."""
    return sorted([(32, "total", 0), *(member for several in members for member in several)], key=lambda own: -own[0])


def _struct_bytes(members: list[Member]) -> int:
    widest = members[0][0]
    return -(-sum(bits * max(length, 1) for bits, _, length in members) // widest) * widest // 8


def detector_bytes(n_events: int) -> int:
    """What a detector adds to the state, however it is set."""
    return 2 * n_events * (MOST_ADDED - 1) + 16


def state_bytes(model: Model) -> int:
    assert model.window is not None
    extras = Outline.of_task(model.task, model.n_features, model.n_classes).with_extras_of(model, model.features)
    return (
        StreamPlan(model.window).state_bytes + detector_bytes(model.n_classes - 1) * extras.detects + extras.watch_bytes
    )
