"""The one splitter: every division of rows, for a hold-out, folds, a sample, shrinking or a threshold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.fitting.time_order import Order, order_of
from svmkit.types import Array, Task

_GOLDEN = 0.6180339887  # each seed moves a log's cuts this far round, which never repeats a place
_LONGEST_WHOLE_RUN = 0.2  # of the rows that are being divided


@dataclass(frozen=True, eq=False)
class Splitter:
    """Seeded and stratified. Identical rows, and rows of one group, always stay on one side.

    A log is cut into unbroken stretches. If it were shuffled, each held-out row would have a near twin in training.
    """

    X: Array
    strata: Array  # from 0
    groups: Array | None
    seed: int
    order: Order

    @classmethod
    def of(cls, task: Task, X: Array, y: Array | None, groups: Array | None, seed: int) -> "Splitter":
        same = np.zeros(len(X), np.intp)
        classes = same if y is None or task != "classify" else np.unique(y, return_inverse=True)[1]
        targets = y if task == "regress" else None
        # A group is kept whole anyway, so what matters is whether one group resembles the next.
        rows: Any = slice(None) if groups is None else np.sort(np.unique(groups, return_index=True)[1])
        order = order_of(X[rows], classes[rows], None if targets is None else targets[rows])
        return cls(X, classes if targets is None or order else _target_bands(targets), groups, seed, order)

    def take(self, rows: Array) -> "Splitter":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], strata=self.strata[rows], groups=groups)

    def holdout(self, fraction: float) -> tuple[Array, Array]:
        """The rows to train on and the rows held out: about `fraction` of each stratum, and never all of one."""
        if not 0 < fraction < 1:
            raise SvmkitError(f"--holdout is a fraction between 0 and 1, such as 0.3, not {fraction:g}")
        totals = np.bincount(self.strata)
        if self.order:
            held = self._places(self.seed, by_stratum=False) > 1 - fraction
            shares = np.bincount(self.strata, held) / np.maximum(totals, 1)
            # One cut through time is the truest test, if it leaves a fair part of every class on each side.
            if ((shares >= fraction / 2) & (1 - shares >= (1 - fraction) / 2)).all():
                return np.flatnonzero(~held), np.flatnonzero(held)
        places = self._places(self.seed)
        firsts, lasts = np.ones(len(totals)), np.zeros(len(totals))
        np.minimum.at(firsts, self.strata, places)
        np.maximum.at(lasts, self.strata, places)
        spare = places > firsts[self.strata]
        held = spare & (places > 1 - fraction)
        if held.sum() < fraction * len(held) / 2:  # strata so small that their shares round to nothing
            turns = np.random.default_rng(self.seed).permutation(len(totals))
            last = spare & (places == lasts[self.strata]) & ~held
            sizes = np.bincount(self.strata, last)[turns]
            held |= last & np.isin(
                self.strata, turns[held.sum() + np.cumsum(sizes) - sizes / 2 <= fraction * len(held)]
            )
        if not held.any():
            raise SvmkitError(
                f"there are too few distinct rows or groups to hold out {fraction:g}: use more, or --test"
            )
        return np.flatnonzero(~held), np.flatnonzero(held)

    def folds(self, count: int, repeat: int = 0) -> Array:
        """Each row's fold, from 0. With few distinct rows or groups, some folds stay empty."""
        places = self._places(self.seed + repeat)
        # Shuffled strata each start at another fold, so that small ones do not all land in the same.
        return np.asarray(((places * count).astype(np.intp) + self._units.strata * (not self.order)) % count)

    def sample(self, size: int) -> Array:
        """About `size` rows, in proportion to the strata, but with enough of each small one to fold."""
        n, counts = len(self.strata), np.bincount(self.strata)
        order = np.lexsort((np.random.default_rng(self.seed).random(n), self.strata))
        rank = np.arange(n) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.sort(order[rank < np.repeat(np.maximum(counts * size / n, 10), counts)])

    @cached_property
    def _units(self) -> "_Units":
        unit = _row_identities(self.X)
        if self.groups is not None:
            unit = _join(unit, np.unique(self.groups, return_inverse=True)[1])
        _, first, of_row, sizes = np.unique(unit, return_index=True, return_inverse=True, return_counts=True)
        return _Units(first, sizes, of_row, np.unique(self.strata[first], return_inverse=True)[1][of_row])

    def _places(self, seed: int, *, by_stratum: bool = True) -> Array:
        """From 0 to 1, how far through its stratum each row comes, in time or shuffled."""
        first, sizes, of_row, row_strata = self._units
        strata = row_strata[first] * by_stratum
        order = np.lexsort((first if self.order else np.random.default_rng(seed).permutation(len(first)), strata))
        totals, middles = np.bincount(strata, sizes), np.empty(len(first))
        middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
        places = (middles - (np.cumsum(totals) - totals)[strata]) / totals[strata]
        if not self.order:
            return np.asarray(places[of_row])
        # A short run of one label is one event, so it is not cut either.
        runs = np.r_[0, np.cumsum(self.strata[1:] != self.strata[:-1])][first]
        lengths = np.bincount(runs, sizes)[runs]
        whole = np.bincount(runs, places * sizes)[runs] / lengths
        places = np.where(lengths <= _LONGEST_WHOLE_RUN * totals[strata], whole, places)
        return np.asarray(((places + seed % 10**9 * _GOLDEN) % 1)[of_row])


class _Units(NamedTuple):
    """Sets of rows that may not be parted."""

    first: Array  # each one's first row
    sizes: Array
    of_row: Array
    strata: Array  # per row: that of its unit's first row


def _target_bands(targets: Array) -> Array:
    """Bands of a continuous target, so that each side of a split sees its whole range."""
    bands = min(10, len(targets) // 20 + 1)
    return np.searchsorted(np.quantile(targets, np.arange(1, bands) / bands), targets)


def _row_identities(X: Array) -> Array:
    """For each row, the position of its first copy."""
    rows = np.ascontiguousarray(X + 0.0)  # adding zero makes -0.0 the same bytes as 0.0
    as_bytes = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first[inverse]


def _join(copies: Array, groups: Array) -> Array:
    """Groups, merged where they share a row."""
    if np.array_equal(groups, groups[copies]):
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(groups)), (groups, groups[copies])), shape=(groups.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][groups])
