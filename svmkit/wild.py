"""Wild values: the few readings that a glitch, a dropped bit or an error code has put far beyond all the others."""

import numpy as np

from svmkit.types import Array

# A gap this many times the range of the other values sets a value apart. At 1, the long but real tails of the breast
# cancer table would count; at 2, one value among 1,000 Gaussian ones can widen their deviation by about an eighth.
_GAP = 2.0
_SPARSE_GAP = 100.0  # for a column that is nearly always one value, whose range says little
_FEW = 0.02  # of the rows, on each side; more than that are a state of the machine, not a glitch
_CLASS_SHARE = 0.2  # values that this much of a class has are what tells it apart
_FEWEST_ROWS, _SAMPLED_ROWS = 10, 200


def wild_cells(X: Array, classes: Array | None = None) -> tuple[Array, Array]:
    """The rows and the columns of the wild values. `classes` holds each row's class index."""
    rows, columns = [np.array([], np.intp)], [np.array([], np.intp)]
    for column in _suspect_columns(X) if len(X) >= _FEWEST_ROWS else ():
        values = X[:, column]
        low, high = _fences(np.sort(values[np.isfinite(values)]))
        for beyond in (np.flatnonzero(values < low), np.flatnonzero(values > high)):
            if classes is not None and len(beyond) > 1:
                among = np.bincount(classes[beyond], minlength=classes.max() + 1)
                telling = (among > 1) & (among >= _CLASS_SHARE * np.bincount(classes))
                beyond = beyond[~telling[classes[beyond]]]
            rows.append(beyond)
            columns.append(np.full(len(beyond), column))
    return np.concatenate(rows), np.concatenate(columns)


def with_medians(X: Array, rows: Array, columns: Array) -> Array:
    """`X` with each of these cells replaced by its column's median."""
    if len(rows):
        X, changed = X.copy(), np.unique(columns)
        medians = np.nanquantile(X[:, changed], 0.5, axis=0, method="lower")
        X[rows, columns] = medians[np.searchsorted(changed, columns)]
    return X


def _suspect_columns(X: Array) -> Array:
    """Those that reach far beyond the bulk of a sample, which spares most tables a sort."""
    sample = np.sort(X[:: len(X) // _SAMPLED_ROWS + 1], axis=0)
    low, high = sample[len(sample) // 5], sample[-1 - len(sample) // 5]
    with np.errstate(over="ignore", invalid="ignore"):
        reach = _GAP * (high - low)
        return np.flatnonzero(~((np.fmin.reduce(X) >= low - reach) & (np.fmax.reduce(X) <= high + reach)))


def _fences(ordered: Array) -> tuple[float, float]:
    """The least and the greatest of these ascending values that are not wild."""
    n = len(ordered)
    if n < _FEWEST_ROWS:
        return -np.inf, np.inf
    few = max(int(_FEW * n), min(n // 20, 3), 1)
    gap = _SPARSE_GAP if ordered[n // 10] == ordered[-1 - n // 10] else _GAP

    def last_tame(values: Array, start: float) -> float:
        tail = values[-1 - few :]
        ranges = tail[:-1] - start
        apart = np.flatnonzero((np.diff(tail) > gap * ranges) & (ranges > 0))
        return float(tail[apart[0] if len(apart) else -1])

    # Each side is first measured from inside the other's tail, and then from where that side was found to end.
    with np.errstate(over="ignore"):
        low, high = -last_tame(-ordered[::-1], -ordered[-1 - few]), last_tame(ordered, ordered[few])
        return -last_tame(-ordered[::-1], -high), last_tame(ordered, low)
