"""The one splitter: every division of rows, for a hold-out, folds, a sample, shrinking or a threshold."""

from dataclasses import dataclass, replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array, Task


@dataclass(frozen=True, eq=False)
class Splitter:
    """Seeded and stratified. Identical rows, and rows of one group, always stay on one side."""

    X: Array
    strata: Array  # from 0
    groups: Array | None
    seed: int
    in_order: bool = False  # folds are unbroken stretches of each stratum, not shuffled

    @classmethod
    def of(cls, task: Task, X: Array, y: Array | None, groups: Array | None, seed: int) -> "Splitter":
        if y is None:
            return cls(X, np.zeros(len(X), np.intp), groups, seed)
        return cls(X, _target_bands(y) if task == "regress" else np.unique(y, return_inverse=True)[1], groups, seed)

    def minding_time(self) -> "Splitter":
        """In order if the rows look like a log: shuffled, each held-out row would have a near twin in training."""
        return replace(self, in_order=self.groups is None and _is_time_series(self.X, self.strata))

    def holdout(self, fraction: float) -> tuple[Array, Array]:
        """The rows to train on and the rows held out: about `fraction` of each stratum, and never all of one."""
        if not 0 < fraction < 1:
            raise SvmkitError(f"--holdout is a fraction between 0 and 1, such as 0.3, not {fraction:g}")
        units = _Units(self.X, self.strata, self.groups, self.seed)
        held = ((units.before + units.sizes / 2 > (1 - fraction) * units.totals) & (units.before > 0))[units.of_row]
        if not held.any():
            raise SvmkitError(
                f"there are too few distinct rows or groups to hold out {fraction:g}: use more, or --test"
            )
        return np.flatnonzero(~held), np.flatnonzero(held)

    def folds(self, count: int, repeat: int = 0) -> Array:
        """Each row's fold, from 0. With few distinct rows or groups, some folds stay empty."""
        units = _Units(self.X, self.strata, self.groups, None if self.in_order else self.seed + repeat)
        share = (units.before + units.sizes / 2) / units.totals
        # Shuffled strata each start at another fold, so that small ones do not all land in the same.
        return np.asarray(((share * count).astype(np.intp) + units.strata * (not self.in_order)) % count)[units.of_row]

    def sample(self, size: int) -> Array:
        """About `size` rows, in proportion to the strata, but with enough of each small one to fold."""
        n, counts = len(self.strata), np.bincount(self.strata)
        order = np.lexsort((np.random.default_rng(self.seed).random(n), self.strata))
        rank = np.arange(n) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.sort(order[rank < np.repeat(np.maximum(counts * size / n, 10), counts)])


def _is_time_series(X: Array, strata: Array) -> bool:
    """Whether, as in a sensor's log, most features change far less from row to row than across a stratum."""
    order = np.argsort(strata, kind="stable")
    ends = np.cumsum(counts := np.bincount(strata))
    places = np.arange(0, len(order) - 1, len(order) // 1000 + 1)
    places = places[strata[order[places]] == strata[order[places + 1]]]
    if len(places) < 100 or X.shape[1] < 2:  # one sorted feature would look the same
        return False
    own = strata[order[places]]
    anywhere = ends[own] - 1 - np.random.default_rng(0).integers(counts[own])
    rows = np.nan_to_num(X[order[places]])
    step, spread = (np.abs(np.nan_to_num(X[order[other]]) - rows).mean(axis=0) for other in (places + 1, anywhere))
    return bool(2 * np.sum(step < 0.2 * spread) > np.sum(spread > 0))


def _target_bands(targets: Array) -> Array:
    """Bands of a continuous target, so that each side of a split sees its whole range."""
    bands = min(10, len(targets) // 20 + 1)
    return np.searchsorted(np.quantile(targets, np.arange(1, bands) / bands), targets)


class _Units:
    """Sets of rows that may not be parted, shuffled within the stratum of their first row."""

    def __init__(self, X: Array, strata: Array, groups: Array | None, seed: int | None) -> None:
        unit = _row_identities(X)
        if groups is not None:
            unit = _join(unit, np.unique(groups, return_inverse=True)[1])
        _, first, self.of_row, self.sizes = np.unique(unit, return_index=True, return_inverse=True, return_counts=True)
        self.strata = np.unique(strata[first], return_inverse=True)[1]
        order = np.lexsort(
            (first if seed is None else np.random.default_rng(seed).permutation(len(first)), self.strata)
        )
        totals = np.bincount(self.strata, self.sizes)
        self.totals = totals[self.strata]
        self.before = np.empty(len(first))  # rows of the same stratum that come earlier
        self.before[order] = np.cumsum(self.sizes[order]) - self.sizes[order]
        self.before -= (np.cumsum(totals) - totals)[self.strata]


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
