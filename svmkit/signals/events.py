"""From each window's scores to one detection for each event. codegen/templates/detect.h.jinja does the same."""

from dataclasses import dataclass

import numpy as np

from svmkit.signals.window import Window
from svmkit.types import Array

LEAD_SHIFT = 8  # a lead is an event's score less the background's, in whole 256ths
MOST_LEAD = 8000  # so that the most leads that are added up fit 16 bits
MOST_ADDED = 3
MOST_HOPS = 255


@dataclass(frozen=True)
class Detector:
    """Every class of its model is an event, except the last, which is the background.

    A window's strength is the largest sum of one event's last few leads. The detector fires for a peak of strength
    above the threshold, and then holds off.
    """

    added: int  # windows whose leads are added up
    threshold: int
    patience: int  # windows that must fail to beat a peak before it fires
    hold_off: int  # windows, counted from the last at which that event was still above the threshold
    false_per_hour: float | None = None  # if the user asked for a rate

    @property
    def is_sound(self) -> bool:
        counts = 1 <= self.added <= MOST_ADDED and 1 <= self.patience <= MOST_HOPS and 1 <= self.hold_off <= MOST_HOPS
        return counts and abs(self.threshold) <= MOST_LEAD * self.added

    @property
    def least_lead(self) -> float:
        """The threshold as a mean lead, in the scores' units."""
        return self.threshold / self.added / (1 << LEAD_SHIFT)

    def delay(self, length: int, hop: int) -> int:
        """The samples from an event's middle to its detection, if it peaks in the middle of a window."""
        return (length + (self.added - 1 + 2 * self.patience) * hop) // 2

    def sums(self, leads: Array) -> Array:
        """Windows x events. Before the first window every lead is 0."""
        sums = np.cumsum(leads, axis=0, dtype=np.int64)
        sums[self.added :] = sums[self.added :] - sums[: -self.added]
        return sums

    def detections(self, leads: Array, window: Window, unknown: int | None = None) -> Array:
        """A row for each, of the samples that had been pushed and its class, from windows x events.

        Any event `unknown` is the last. It sets nothing off, but takes the place of an event that it beats.
        """
        return np.asarray(self._fired(leads, unknown) * [window.hop, 1] + [window.length, 0])

    def _fired(self, leads: Array, unknown: int | None) -> Array:
        sums = self.sums(leads)
        strengths, classes = sums[:, :unknown].max(axis=1), sums.argmax(axis=1)
        above = np.flatnonzero(strengths > self.threshold)
        fired, peak, event, due, quiet = [], 0, -1, -1, -1  # a peak fires at `due`, and holds off up to `quiet`
        for at, strength, strongest in zip(
            *(part.tolist() for part in (above, strengths[above], classes[above])), strict=True
        ):
            if due >= 0 and (at > due or (at == due and strength <= peak)):
                fired.append((due, event))
                due, quiet = -1, due + self.hold_off
            if at <= quiet:
                quiet = at + self.hold_off if strongest == event else quiet
            elif due < 0 or strength > peak:
                peak, event, due = strength, strongest, at + self.patience
        return np.array(fired + [(due, event)] * (0 <= due < len(leads)), np.int64).reshape(-1, 2)


def differences(scores: Array) -> Array:
    """Each event's score less the background's. With one event, the one score is that already."""
    return scores if scores.shape[1] == 1 else scores[:, :-1] - scores[:, -1:]


def as_leads(whole: Array, missing: Array) -> Array:
    """`whole` counts 256ths. A window with a missing sample is as far from any event as can be."""
    return np.where(missing[:, None], -MOST_LEAD, np.clip(whole, -MOST_LEAD, MOST_LEAD)).astype(np.int16)
