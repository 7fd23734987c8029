"""Dividing recordings into groups that share no sample. Every stream is made from one group, so no split leaks."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from svmkit.data.takes import Take, Takes
from svmkit.errors import SvmkitError
from svmkit.fitting.splits import Splitter
from svmkit.fitting.time_order import Order
from svmkit.text import counted, duration, shown

N_FOLDS, N_GROUPS = 3, 12  # a fold is neighbouring groups
_LEAST_BACKGROUND = 6  # times an event's length


def grouped(data: Takes, seed: int) -> list[list[Take]]:
    _check_enough(data)
    pieces, splitter = _divided(data, seed)
    places = splitter.folds(N_GROUPS)
    groups = [[take for take, place in zip(pieces, places, strict=True) if place == group] for group in range(N_GROUPS)]
    for index, name in enumerate(data.event_names):
        folds = {fold_of(group) for group, own in enumerate(groups) if any(index in take.events[:, 2] for take in own)}
        if len(folds) < 2:
            raise SvmkitError(f"{shown(name)} is in too few recordings or groups to hold any out: record it in more")
    return groups


def held_out(data: Takes, fraction: float, seed: int) -> tuple[Takes, Takes]:
    """The recordings to train on, and those to test on."""
    _check_enough(data)
    pieces, splitter = _divided(data, seed)
    kept, held = (replace(data, takes=tuple(pieces[at] for at in part)) for part in splitter.holdout(fraction))
    return kept, held


def _divided(data: Takes, seed: int) -> tuple[list[Take], Splitter]:
    """Files that are neighbours in order stay together, since they tend to be of one person or one sitting."""
    totals = Counter[str]()
    for take in data.takes:
        totals[take.label] += len(take.samples)
    pieces = [piece for take in data.takes for piece in _pieces(take, totals[take.label], data.usual_length)]
    groups = None if pieces[0].group is None else np.array([take.group for take in pieces])
    strata = np.unique([take.label for take in pieces], return_inverse=True)[1]
    return pieces, Splitter(np.arange(len(pieces), dtype=float)[:, None], strata, groups, seed, Order.LOG)


def fold_of(group: int) -> int:
    return group * N_FOLDS // N_GROUPS


def _check_enough(data: Takes) -> None:
    events = data.events
    for name, count in zip(data.event_names, np.bincount(events[:, 2], minlength=len(data.event_names)), strict=True):
        if count < N_FOLDS:
            raise SvmkitError(
                f"there {'is' if count == 1 else 'are'} {counted(count, 'event')} of {shown(name)}: record 20 or so, "
                "each in a file or stretch of its own; if a file has several of one length, give that as --window"
            )
    if (rest := data.n_background) < _LEAST_BACKGROUND * data.usual_length:
        found = f"only {duration(rest, data.rate)} of" if rest > 0 else "no"
        raise SvmkitError(
            f"there is {found} background to tell the events from: record a few minutes of rest, and of whatever "
            "else the sensor will meet, under labels that --events does not name"
        )


def _pieces(take: Take, total: int, length: int) -> list[Take]:
    """A recording that is a large part of its kind is cut, as far from any event as can be."""
    size = len(take.samples)
    count = min(round(N_GROUPS * size / total), size // length)
    if count < 2 or take.group is not None:
        return [take]
    cuts = np.arange(1, count) * size // count
    if len(take.events) > 1:
        between = (take.events[:-1, 1] + take.events[1:, 0]) // 2
        cuts = between[np.minimum(np.arange(1, count) * len(take.events) // count, len(between)) - 1]
    elif len(take.events):
        return [take]
    return [take.part(start, end) for start, end in pairwise([0, *np.unique(cuts).tolist(), size])]
