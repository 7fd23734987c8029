"""Whether a table's rows are a log, in which each row resembles the one before."""

from enum import IntEnum

import numpy as np

from svmkit.types import Array

_MOST_PAIRS = 1000
# Neighbours that differ by under half of what any two rows do are correlated by about 0.75 or more.
_STEP_SHARE = 0.5
_SURE = 5.0  # standard errors, so that chance does not do it in one of hundreds of columns
_SORTED_SHARE = 0.9  # of a column's changes go one way, if it is a key to the order
_FEW_BLOCKS = 8  # a column that changes less often marks blocks of rows, not time
_MOST_SETTINGS = 16  # of one feature, in a designed experiment


class Order(IntEnum):
    NONE = 0
    LOG = 1
    DRIFTING = 2  # a log whose stretches differ, so that none can speak for the others


def order_of(X: Array, strata: Array, targets: Array | None = None) -> Order:
    """In a log, some feature changes far less from a row to the next of its stratum than across it.

    Sorting does that too, to the key and to whatever goes with it. So in a table that has a key, at least half of the
    other features must change far less from row to row than over a short stretch, as only time makes them.
    """
    order, counts = np.argsort(strata, kind="stable"), np.bincount(strata)
    places = np.flatnonzero(strata[order[:-1]] == strata[order[1:]])
    random = np.random.default_rng(0)
    places = places if len(places) <= _MOST_PAIRS else random.choice(places, _MOST_PAIRS, replace=False)
    if len(places) <= _SURE**2:
        return Order.NONE
    sizes, starts = counts[strata[order[places]]], (np.cumsum(counts) - counts)[strata[order[places]]]
    rows = np.nan_to_num(X[order[places]])
    # Limited to the bulk of the values, or one glitch would outweigh every step.
    low, high = np.quantile(rows, [0.02, 0.98], axis=0, method="nearest")

    def changes(others: Array) -> Array:
        """To these other rows, with 0 where either is missing."""
        return np.asarray(np.nan_to_num(np.clip(X[order[others]], low, high) - np.clip(X[order[places]], low, high)))

    steps, anywhere = changes(places + 1), changes(starts + random.integers(sizes))
    smooth = _far_smaller(steps, anywhere)
    if not smooth.any() or _is_a_sweep(rows, np.nan_to_num(X[order[places + 1]]) - rows):
        return Order.NONE
    keys, within = smooth.copy(), strata[order[:-1]] == strata[order[1:]]
    keys[smooth] = _are_keys(np.diff(X[:, smooth][order], axis=0)[within], len(counts))
    nearby = changes(np.clip(places + np.maximum(sizes // 50, 10), starts, starts + sizes - 1))
    if keys.any() or (targets is not None and _are_keys(np.diff(targets[order])[within, None], 0)[0]):
        others = ~keys & anywhere.any(axis=0)
        if not others.any() or 2 * _far_smaller(steps, nearby)[others].sum() < others.sum():
            return Order.NONE
    return Order.DRIFTING if _far_smaller(nearby, anywhere).any() else Order.LOG


def _far_smaller(steps: Array, others: Array) -> Array:
    share = np.minimum(_STEP_SHARE, 1 - _SURE / np.sqrt(np.maximum(np.count_nonzero(others, axis=0), 1)))
    return np.asarray(np.abs(steps).sum(axis=0) < share * np.abs(others).sum(axis=0))


def _are_keys(steps: Array, n_strata: int) -> Array:
    """Per column: it nearly always moves one way, or hardly ever moves."""
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.asarray(
        (np.maximum(ups, downs) >= _SORTED_SHARE * (ups + downs)) | (ups + downs < _FEW_BLOCKS * n_strata)
    )


def _is_a_sweep(rows: Array, steps: Array) -> bool:
    """Whole lines were sorted, or the rows go through a grid of settings without ever staying on one."""
    changed = steps != 0
    if not changed[:, 0].mean() > 0.5 and _are_keys(steps[np.arange(len(steps)), changed.argmax(axis=1), None], 0)[0]:
        return True
    levels = np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0) + 1
    return bool(levels.max() <= _MOST_SETTINGS and changed.any(axis=1).all())
