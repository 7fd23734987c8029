"""Seeded splits of rows. Identical rows, and rows of one group, always stay on one side."""

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array


def holdout(
    X: Array, strata: Array | None, fraction: float, *, groups: Array | None = None, seed: int = 0
) -> tuple[Array, Array]:
    """The rows to train on and the rows held out: about `fraction` of each stratum, and never all of one."""
    if not 0 < fraction < 1:
        raise SvmkitError(f"--holdout is a fraction between 0 and 1, such as 0.3, not {fraction:g}")
    units = _Units(X, strata, groups, seed)
    held = ((units.before + units.sizes / 2 > (1 - fraction) * units.totals) & (units.before > 0))[units.of_row]
    if not held.any():
        raise SvmkitError(f"there are too few distinct rows or groups to hold out {fraction:g}: use more, or --test")
    return np.flatnonzero(~held), np.flatnonzero(held)


def folds(X: Array, strata: Array | None, count: int, *, groups: Array | None = None, seed: int | None = 0) -> Array:
    """Each row's fold, from 0. With no seed, each stratum is cut into unbroken stretches instead of being shuffled.

    With few distinct rows or groups, some folds stay empty.
    """
    units = _Units(X, strata, groups, seed)
    share = (units.before + units.sizes / 2) / units.totals
    # Shuffled strata each start at another fold, so that small ones do not all land in the same.
    return np.asarray(((share * count).astype(np.intp) + units.strata * (seed is not None)) % count)[units.of_row]


def is_time_series(X: Array, strata: Array) -> bool:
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


def sample(strata: Array, size: int, seed: int = 0) -> Array:
    """About `size` rows, in proportion to the strata, but with enough of each small one to fold."""
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    counts = np.bincount(strata)
    rank = np.arange(len(strata)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(order[rank < np.repeat(np.maximum(counts * size / len(strata), 10), counts)])


def target_strata(targets: Array) -> Array:
    """Bands of a continuous target, so that each side of a split sees its whole range."""
    bands = min(10, len(targets) // 20 + 1)
    return np.searchsorted(np.quantile(targets, np.arange(1, bands) / bands), targets)


class _Units:
    """Sets of rows that may not be parted, shuffled within the stratum of their first row."""

    def __init__(self, X: Array, strata: Array | None, groups: Array | None, seed: int | None) -> None:
        unit = _row_identities(X)
        if groups is not None:
            unit = _join(unit, np.unique(groups, return_inverse=True)[1])
        _, first, self.of_row, self.sizes = np.unique(unit, return_index=True, return_inverse=True, return_counts=True)
        self.strata = np.zeros_like(first) if strata is None else np.unique(strata[first], return_inverse=True)[1]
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
