"""The windows that a stream will show a model, each with the class that it should get."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.data.splicing import as_streams
from svmkit.data.takes import Take, Takes
from svmkit.fitting.events.variety import varied
from svmkit.signals.window import TOP_LEVEL, Window
from svmkit.types import Array

# From a window's middle to an event's, in windows. One that lies between these two is left out.
_ON, _OFF = 0.14, 0.5
_BACKGROUND_SHARE = 5  # background windows for each of an event


@dataclass(frozen=True, eq=False)
class Stream:
    X: Array  # every window's features
    y: Array  # its class, or -1 if it is neither on an event nor off it
    hardness: Array  # how much a background window is worth learning from
    events: Array
    n_samples: int
    group: int
    round: int  # 0 is made of the recordings as they are


def streams_of(
    data: Takes, groups: Sequence[Sequence[Take]], window: Window, rounds: int, seed: int
) -> Iterator[Stream]:
    """Each round uses every recording once: the first as it is, and the others varied."""
    for turn in range(rounds):
        for group, takes in enumerate(groups):
            random = np.random.default_rng([seed, turn, group])
            own = [varied(take, data, random) for take in takes] if turn else takes
            for take in as_streams(own, data.usual_length, window.length, random, noisy=data.audio and turn > 0):
                if len(X := window.extract_stream(take.samples)):
                    y, hardness = _classes(take, window, len(data.event_names))
                    y[np.isnan(X[:, 0])] = -1
                    yield Stream(X, y, hardness, take.events, len(take.samples), group, turn)


def as_rows(streams: Sequence[Stream], data: Takes, window: Window, most: int, seed: int) -> Dataset:
    """Up to `most` of the windows, with far less of the plain background than the streams have."""
    X, y, hardness = (np.concatenate([getattr(own, part) for own in streams]) for part in ("X", "y", "hardness"))
    groups = np.repeat([stream.group for stream in streams], [len(stream.y) for stream in streams])
    random, background = np.random.default_rng(seed), len(data.event_names)
    on, off = np.flatnonzero((y >= 0) & (y < background)), np.flatnonzero(y == background)
    on = random.permutation(on)[: most // (1 + _BACKGROUND_SHARE)]
    off = off[np.argsort(random.exponential(size=len(off)) / hardness[off])[: _BACKGROUND_SHARE * len(on)]]
    rows = np.r_[off, on]
    rows = rows[np.sort(np.unique(X[rows], axis=0, return_index=True)[1])]  # a copy would tie two groups together
    names = data.schema.classes
    spellings: dict[object, str] = {name: name for name in names.tolist()}
    return Dataset(
        X[rows], names[y[rows]], window.feature_names, "classify", data.layout, spellings, groups=groups[rows]
    )


def _classes(take: Take, window: Window, background: int) -> tuple[Array, Array]:
    """Each window's class, and how much goes on in it."""
    ends = window.ends(len(take.samples))
    steps = np.nan_to_num(np.diff(take.samples.astype(np.float32), axis=0)) * np.ldexp(np.float32(1), window.shifts)
    energy = np.r_[0.0, np.square(np.clip(steps, -TOP_LEVEL, TOP_LEVEL)).sum(axis=1)] + 1e-3
    totals = np.r_[0, np.cumsum(np.sqrt(energy), dtype=float)]
    hardness = np.sqrt(totals[ends] - totals[ends - window.length])
    if not len(take.events):
        return np.full(len(ends), background), hardness
    # An event's middle is that of its movement, which in a clip need not be halfway.
    middles = np.array([np.average(np.arange(a, b), weights=energy[a:b]) if b > a else a for a, b, _ in take.events])
    order, centres = np.argsort(middles), ends - window.length / 2
    nearest = order[np.searchsorted((middles[order][1:] + middles[order][:-1]) / 2, centres)]
    away = np.abs(centres - middles[nearest]) / window.length
    on = away <= max(_ON, 0.5 * window.hop / window.length)
    return np.where(on, take.events[nearest, 2], np.where(away >= _OFF, background, -1)), hardness
