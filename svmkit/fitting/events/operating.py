"""Choosing a detector on held-out streams."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmkit.scoring import count_unknown, match_events
from svmkit.signals.events import LEAD_SHIFT, MOST_ADDED, MOST_HOPS, MOST_LEAD, Detector
from svmkit.signals.window import Window
from svmkit.types import Array

_THRESHOLDS = np.r_[-1:2:0.125, 2:4.1:0.25]  # mean leads; a support vector machine's margin is 1
_NEIGHBOURS = np.array([1, 2, 3, 2, 1])  # a threshold is judged with those beside it, since a few events are luck
# In lengths of a window, as settled on held-out streams from the training files of benchmarks/events.py.
_ADDED, _PATIENCE, _HOLD_OFFS = 0.33, 0.2, (0.6, 0.3, 1.0)
_MOST_RISE, _RISE_STEP = 3 << LEAD_SHIFT, 4
_CLEARLY = 0.95  # of the mistakes, for another hold-off to be taken


class Heard(NamedTuple):
    """A stream, as a model that never saw it responds to it."""

    leads: Array
    events: Array
    n_samples: int
    plain: bool = True  # not varied
    unknown: int | None = None  # that class, whose detections neither catch an event nor count as false


@dataclass(frozen=True)
class Point:
    detector: Detector
    events: int
    caught: int
    false_events: int

    @property
    def mistakes(self) -> int:
        return self.events - self.caught + self.false_events


def curve_of(detector: Detector, streams: Sequence[Heard], window: Window) -> list[Point]:
    """The same detector at each threshold, from the lowest."""
    thresholds = np.rint(_THRESHOLDS * detector.added * 2**LEAD_SHIFT).astype(int).tolist()
    return [point(replace(detector, threshold=threshold), streams, window) for threshold in thresholds]


def point(detector: Detector, streams: Sequence[Heard], window: Window) -> Point:
    caught = total = 0
    for leads, events, *_, unknown in streams:
        found = detector.detections(leads, window, unknown)
        found = found[found[:, 1] != unknown]
        caught, total = caught + int((match_events(events, found, window.length) >= 0).sum()), total + len(found)
    return Point(detector, sum(len(stream.events) for stream in streams), caught, total - caught)


def raised(streams: Sequence[Heard], rise: int) -> list[Heard]:
    """With this added to the last lead, which is that of `unknown`."""
    last = streams[0].leads.shape[1] - 1
    rises = rise * (np.arange(last + 1) == last)
    return [own._replace(leads=np.clip(own.leads + rises, -MOST_LEAD, MOST_LEAD), unknown=last) for own in streams]


def unknown_rise(detector: Detector, streams: Sequence[Heard], window: Window, rate: float) -> int:
    """The most at which `unknown` takes no more than this share of the true events."""

    def share(rise: int) -> float:
        taken = sum(
            count_unknown(own.events, detector.detections(own.leads, window, own.unknown), window.length, own.unknown)
            for own in raised(streams, rise)
        )
        return (taken + 1) / (sum(len(stream.events) for stream in streams) + 1)

    rises = range(-_MOST_RISE, _MOST_RISE, _RISE_STEP)
    return rises[max(bisect_right(rises, rate, key=share) - 1, 0)]


def best_detector(streams: Sequence[Heard], window: Window, quick: bool = False) -> tuple[Detector, float]:
    """The one with the fewest mistakes, and how many. A quick choice tries only the usual hold-off."""

    def hops(share: float, most: int) -> int:
        return min(max(round(share * window.length / window.hop), 1), most)

    best = Detector(1, 0, 1, 1), np.inf
    for hold_off in _HOLD_OFFS[: 1 if quick else None]:
        points = curve_of(
            Detector(hops(_ADDED, MOST_ADDED), 0, hops(_PATIENCE, 2), hops(hold_off, MOST_HOPS)), streams, window
        )
        mistakes = np.pad([own.mistakes for own in points], len(_NEIGHBOURS) // 2, "edge")
        smooth = np.convolve(mistakes, _NEIGHBOURS / _NEIGHBOURS.sum(), "valid")
        ties = np.flatnonzero(smooth <= smooth.min() + 1e-9)
        if smooth.min() < _CLEARLY * best[1]:
            best = points[ties[len(ties) // 2]].detector, float(smooth.min())
    return best
