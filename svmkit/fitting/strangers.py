"""Made-up rows of no known class, which teach a classifier where its classes end."""

import numpy as np

from svmkit.kernel import Centred, squared_distances
from svmkit.types import Array

# Set by trial on the training files of benchmarks/rejecting.py and others, with many choices of classes left out.
_SIDEWAYS, _OUTWARD = (0.4, 1.0), (0.2, 0.5)  # of the difference between two rows
_APART = 0.9  # an outsider is further from any row than this share of that row's class are from their neighbours
_MOST_COMPARED, _MOST_VALUES = 4000, 2**22
_BLOCK, _TRIES = 500, 4


def strangers(Z: Array, classes: Array, count: int, random: np.random.Generator, between: float = 0.0) -> Array:
    """Up to `count` points: the share `between` lie halfway between two classes, and the rest outside them all."""
    count = min(count, _MOST_VALUES // Z.shape[1] + 2)
    first, second = random.integers(len(Z), size=(2, _TRIES * count))
    differ = np.flatnonzero(classes[first] != classes[second])[: int(between * count)]
    kept = random.permutation(len(Z))[:_MOST_COMPARED]
    outsiders = _outsiders(Z[kept], classes[kept], count - len(differ), random)
    return np.vstack([(Z[first[differ]] + Z[second[differ]]) / 2, outsiders])


def _outsiders(Z: Array, classes: Array, count: int, random: np.random.Generator) -> Array:
    """Rows that are moved by part of the difference between two rows, to where there are none.

    Such a point is odd in the ways that real rows differ, as a new class would be. Plain noise is too easy to tell.
    """
    compared, gaps = Centred(Z), np.empty(len(Z))
    for start in range(0, len(Z), _BLOCK):
        distances = squared_distances(Z[start : start + _BLOCK], compared)
        gaps[start : start + _BLOCK] = np.partition(distances, min(1, len(Z) - 1))[:, min(1, len(Z) - 1)]
    for own in np.unique(classes):
        gaps[classes == own] = np.quantile(gaps[classes == own], _APART)
    found, n_found = [], 0
    for _ in range(0, _TRIES * count, _BLOCK):
        start, first, second = Z[random.integers(len(Z), size=(3, _BLOCK))]
        sideways = random.uniform(*_SIDEWAYS, (_BLOCK, 1)) * (first - second)
        outward = random.uniform(*_OUTWARD, (_BLOCK, 1)) * (start - second)
        points = start + np.where(random.random((_BLOCK, 1)) < 0.5, sideways, outward)
        distances = squared_distances(points, compared)
        nearest = distances.argmin(axis=1)
        found.append(points[distances[np.arange(_BLOCK), nearest] > gaps[nearest]])
        if (n_found := n_found + len(found[-1])) >= count:
            break
    # Where the rows leave no gaps, the class must still have a member.
    return np.vstack(found)[:count] if n_found else Z.max(axis=0, keepdims=True) + np.ptp(Z, axis=0) + 1
