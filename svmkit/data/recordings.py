"""Cut rows of samples into windows, and group the windows so that overlapping ones are never split."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from svmkit.data import limits
from svmkit.data.dataset import Dataset
from svmkit.data.infer.clock import Clock
from svmkit.data.parse.table import Table
from svmkit.data.takes import NO_EVENTS, Take, with_events
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.signals.window import Window
from svmkit.text import counted, listed, shown
from svmkit.types import Array

_ENOUGH_RECORDINGS = 4  # a class with fewer is split by blocks instead
_BLOCKS = 10
_SAME_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Recordings:
    """Unbroken runs of samples. Recording `r` is samples `edges[r]` up to `edges[r + 1]`."""

    samples: Dataset
    table: Table
    rows: Array  # each sample's row in the table
    clock: Clock | None
    edges: Array

    @classmethod
    def of(cls, samples: Dataset, table: Table, rows: Array, clock: Clock | None, length: int) -> "Recordings":
        gaps = np.diff(table.lines[rows])
        spacing = gaps[gaps > 0].min(initial=table.lines_apart)
        breaks = (gaps > spacing) | (np.diff(rows) > 1) | (np.diff(table.part_of_row[rows]) != 0)
        if clock is not None:
            breaks |= clock.breaks(rows, length)
        if samples.groups is not None:
            breaks |= np.diff(samples.groups) != 0
        if samples.y is not None:
            changes = samples.y[1:] != samples.y[:-1]
            # A target that drifts from sample to sample is no label; a window then takes its last value.
            if samples.task != "regress" or changes.sum() * length <= len(rows):
                breaks |= changes
        return cls(samples, table, rows, clock, np.r_[0, np.flatnonzero(breaks) + 1, len(rows)])

    def rates(self, length: int) -> dict[int, float]:
        """The sample rate of each recording that is long enough to use, by its first sample."""
        if self.clock is None:
            return {}
        spans = ((int(a), int(b)) for a, b in zip(self.edges[:-1], self.edges[1:], strict=True) if b - a >= length)
        rates = {a: self.clock.rate(self.rows[a], self.rows[b - 1]) for a, b in spans}
        return {start: rate for start, rate in rates.items() if rate}

    def usual_rate(self, length: int) -> float | None:
        rates = sorted(self.rates(length).values())
        return float(f"{rates[len(rates) // 2]:.4g}") if rates else None

    def spanning(self, window: Window) -> int:
        """How many of a stream's windows would hold a change of label."""
        whole = Recordings.of(replace(self.samples, y=None), self.table, self.rows, self.clock, window.length)
        changes = np.setdiff1d(self.edges, whole.edges)
        if not len(changes):
            return 0
        ends = np.concatenate([a + window.ends(b - a) for a, b in pairwise(whole.edges)])
        return int((np.searchsorted(changes, ends) > np.searchsorted(changes, ends - window.length, "right")).sum())

    def takes(self, data: Dataset, labelled: Array, names: LabelIndex) -> tuple[Take, ...]:
        """`data` has the samples' labels, if there are any."""
        takes, groups = [], self.samples.groups
        for start, end in pairwise(self.edges.tolist()):
            name, lines = self.place(start).rpartition(":")[0], self.table.lines[self.rows[start:end]]
            take = Take(name, data.X[start:end], NO_EVENTS, "", None if groups is None else int(groups[start]), lines)
            if data.y is not None:
                y, known = data.y[start:end], labelled[start:end]
                edges = [0, *(np.flatnonzero((y[1:] != y[:-1]) | (known[1:] != known[:-1])) + 1).tolist(), len(y)]
                take = with_events(take, [(a, b, data.spellings[y[a]]) for a, b in pairwise(edges) if known[a]], names)
            takes.append(take)
        return tuple(takes)

    def place(self, sample: int) -> str:
        row = self.rows[sample]
        return f"{self.table.parts[self.table.part_of_row[row]].source.name}:{self.table.lines[row]}"


def cut(recordings: Recordings, window: Window, *, training: bool, for_splitting: bool) -> tuple[Dataset, Counter[str]]:
    """A row for each window, and what was left out."""
    samples, length, hop = recordings.samples, window.length, window.hop
    sizes = np.diff(recordings.edges)
    counts = np.maximum((sizes - length) // hop + 1, 0)
    if not counts.any():
        remedy = "use a smaller --window" if training else "record for longer"
        raise SvmkitError(
            f"a window is {length:,} samples, but the longest unbroken recording in {recordings.table.name} "
            f"has {sizes.max():,}: {remedy}"
        )
    recording, position = window_places(counts, window)
    starts = recordings.edges[recording] + position * hop
    ends = samples.take(starts + length - 1)
    skipped = Counter({"recording of less than a window": int((counts == 0).sum())})
    keep, groups = np.ones(len(starts), bool), ends.groups
    if groups is None and for_splitting:
        groups, keep = split_groups(ends, recording, position, window)
        skipped["window with samples in two blocks"] = int((~keep).sum())
    if training:
        gaps = np.r_[0, np.cumsum(~np.isfinite(samples.X).all(axis=1))]
        complete = gaps[starts + length] == gaps[starts]
        skipped["window with a missing sample"] = int((keep & ~complete).sum())
        keep &= complete
        if not keep.any():
            raise SvmkitError("every window has a missing sample: leave out the axis that has the gaps with --ignore")
    data = replace(ends, groups=recording if groups is None else groups).take(keep)
    if training and data.task == "classify" and samples.y is not None and data.y is not None:
        lost = np.setdiff1d(samples.y, data.y).tolist()
        if lost:
            raise SvmkitError(
                f"class {shown(samples.spellings[lost[0]])} has no whole window of {length:,} samples: "
                "use a smaller --window, or record it for longer"
            )
    views = np.lib.stride_tricks.sliding_window_view(samples.X, length, axis=0).transpose(0, 2, 1)
    windows = np.ascontiguousarray(views[starts[keep]])
    origins = np.array([recordings.place(start) for start in starts[keep]], object)
    return replace(data, origins=origins).in_windows(window, windows), skipped


def rate_warning(recordings: Recordings, expected: float | None, length: int) -> tuple[str, ...]:
    """A line about recordings whose timestamps disagree with the expected rate, if there are any."""
    rates = recordings.rates(length)
    if not rates or expected is None or recordings.clock is None:
        return ()
    if recordings.clock.guessed:  # --rate may have put a wrong guess at the unit right
        scale = 1000.0 ** round(np.log10(expected / np.median(list(rates.values()))) / 3)
        rates = {start: rate * scale for start, rate in rates.items()}
    odd = {start: rate for start, rate in rates.items() if abs(rate / expected - 1) > _SAME_RATE}
    if not odd:
        return ()
    examples = listed((f"{recordings.place(start)} at {rate:.4g} Hz" for start, rate in odd.items()), 3)
    return (
        f"Warning: sample rates disagree. {len(odd):,} of {counted(len(rates), 'recording')} differ from "
        f"{expected:g} Hz ({examples}): record at one rate, since the features depend on it.",
    )


def window_places(counts: Array, window: Window) -> tuple[Array, Array]:
    """Each window's recording, and its position there, from each recording's number of windows."""
    if int(counts.sum()) * window.length * len(window.axes) > limits.MAX_CELLS:
        raise SvmkitError(
            f"{counts.sum():,} windows would hold more than the limit of {limits.MAX_CELLS:,} readings: "
            "use a larger --hop"
        )
    recording = np.repeat(np.arange(len(counts)), counts)
    return recording, np.arange(len(recording)) - np.repeat(np.cumsum(counts) - counts, counts)


def split_groups(data: Dataset, recording: Array, position: Array, window: Window) -> tuple[Array, Array]:
    """A group for each of `data`'s windows, and which to keep so that no two groups share a sample."""
    labels = data.y if data.y is not None and data.task != "regress" else np.zeros(len(recording))
    overlap = (window.length - 1) // window.hop
    block, keep = np.zeros(len(recording), np.int64), np.ones(len(recording), bool)
    for label in set(labels.tolist()):
        own = labels == label
        if len(np.unique(recording[own])) < _ENOUGH_RECORDINGS:
            size = max(-(-int(own.sum()) // _BLOCKS), 2 * overlap + 1)
            block[own] = position[own] // size
            keep[own] = (block[own] == 0) | (position[own] % size >= overlap)
    return np.r_[0, np.cumsum((np.diff(recording) != 0) | (np.diff(block) != 0))], keep
