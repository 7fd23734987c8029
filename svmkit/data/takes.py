"""Unbroken recordings and the events in them, which is what a model of events learns from and is judged on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svmkit.data.options import ReadOptions
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.model.schema import Layout, Schema
from svmkit.signals.window import Window
from svmkit.text import counted, duration, listed
from svmkit.types import Array

NO_EVENTS = np.empty((0, 3), np.int64)
Stretch = tuple[int, int, str]  # the first sample, the one after the last, and the label


@dataclass(frozen=True, eq=False)
class Take:
    name: str
    samples: Array  # samples x axes
    events: Array  # a row for each, in order: its first sample, the one after its last, and its class
    label: str = ""  # if one label covers it all
    group: int | None = None
    lines: Array | None = None  # each sample's, in a table

    @property
    def is_one_event(self) -> bool:
        """So it shows nothing of what comes before and after."""
        return np.array_equal(self.events[:, :2], [[0, len(self.samples)]])

    def repeats(self, length: int) -> list["Take"]:
        """Events of this length that were saved with nothing between them, or else the take itself."""
        if not self.is_one_event or length < 2 or len(self.samples) % length or len(self.samples) < 3 * length:
            return [self]
        event = np.array([[0, length, self.events[0, 2]]])
        parts = np.split(self.samples, len(self.samples) // length)
        return [replace(self, samples=part, events=event, lines=None) for part in parts]

    def part(self, start: int, end: int) -> "Take":
        """With the events whose middles lie in it."""
        middles = self.events[:, :2].sum(axis=1) // 2
        events = self.events[(start <= middles) & (middles < end)] - [start, start, 0]
        events[:, :2] = np.clip(events[:, :2], 0, end - start)
        return replace(self, samples=self.samples[start:end], events=events, lines=None)


@dataclass(frozen=True, eq=False)
class Takes:
    takes: tuple[Take, ...]
    event_names: tuple[str, ...]
    axes: tuple[str, ...]
    rate: float | None
    audio: bool
    layout: Layout = field(default_factory=Layout)
    options: ReadOptions = field(default_factory=ReadOptions)  # for any window, hop and features that the user gave
    labelled: bool = True
    notes: tuple[str, ...] = ()

    @property
    def events(self) -> Array:
        return np.vstack([take.events for take in self.takes])

    @property
    def n_samples(self) -> int:
        return sum(len(take.samples) for take in self.takes)

    @property
    def n_background(self) -> int:
        return max(self.n_samples - int(np.diff(self.events[:, :2]).sum()), 0)

    @cached_property
    def usual_length(self) -> int:
        """Of an event."""
        return max(int(np.median(np.diff(self.events[:, :2]))), 1) if len(self.events) else 1

    @property
    def schema(self) -> Schema:
        """What a model of these will expect of other files. Its window says only the axes and the rate."""
        names = (*self.event_names, _background_name(self.event_names))
        window = Window.of(None, self.axes, 2, rate=self.rate)
        return Schema("classify", (), self.layout, window, np.array(names), names, None, has_background=True)

    def hours(self, n_samples: int) -> float | None:
        return n_samples / self.rate / 3600 if self.rate else None

    def described(self, source: str, *more: str) -> "Takes":
        axes = f" x {len(self.axes)} axes" * (len(self.axes) > 1)
        size = duration(self.n_samples, self.rate) + axes + (f" at {self.rate:g} Hz" if self.rate else "")
        lines = [f"Read {size} in {counted(len(self.takes), 'recording')} from {source}."]
        if self.labelled:
            counts = Counter(self.events[:, 2].tolist())
            found = listed((f"{name:.40} ({counts[index]:,})" for index, name in enumerate(self.event_names)), 10)
            lines.append(f"Events: {found}. All else is background: {duration(self.n_background, self.rate)}.")
        return replace(self, notes=(*lines, *more))


def event_names(wanted: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """What --events names, as the files spell it."""
    index = LabelIndex(labels)
    found = [index.require(name, "--events") for name in wanted]
    if not found or len(set(found)) < len(found):
        raise SvmkitError("--events must name one or more classes, each once")
    return tuple(labels[at] for at in found)


def with_events(take: Take, stretches: Sequence[Stretch], names: LabelIndex) -> Take:
    found = sorted((start, end, at) for start, end, label in stretches if (at := names.find(label)) is not None)
    whole = [stretch[:2] for stretch in stretches] == [(0, len(take.samples))]
    return replace(take, events=np.array(found, np.int64).reshape(-1, 3), label=stretches[0][2] if whole else "")


def _background_name(events: Sequence[str]) -> str:
    name = "background"
    while name in events:
        name += "_"
    return name
