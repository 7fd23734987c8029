"""Rounding vectors to 8 or 16 bits: a step and a zero point for each dimension."""

import numpy as np

from svmkit.types import Array

_ON_GRID = 0.01  # of a step


def central_values(vectors: Array) -> Array:
    """Per dimension, a median that some vector really has. A grid through it holds the commonest value exactly."""
    return np.asarray(np.quantile(vectors, 0.5, axis=0, method="lower"))


def snap(vectors: Array) -> Array:
    """The nearest vectors that an int8 header holds as they are: 255 equal steps from each column's least to most."""
    low, width = vectors.min(axis=0), np.ptp(vectors, axis=0)
    step = np.where(width > 0, width / 255, 1.0)
    return np.asarray(low + np.rint((vectors - low) / step) * step)


def choose_steps(vectors: Array, levels: int) -> tuple[Array, bool]:
    """Steps that span each column in `levels`, and whether every value lies on them, as counts and pixels do."""
    width = np.ptp(vectors, axis=0)
    steps, exact = width / (levels - 1), width == 0  # one level is spare, since the grid must pass through the centre
    gaps = np.diff(np.sort(vectors, axis=0), axis=0)
    least_gap = np.where(gaps > width * _ON_GRID / levels, gaps, np.inf).min(axis=0, initial=np.inf)
    for count in (np.clip(np.rint(width / least_gap), 1, levels), levels):
        unit = np.where(width > 0, width / count, 1.0)
        positions = (vectors - vectors[0]) / unit
        fits = ~exact & (np.abs(positions - np.rint(positions)).max(axis=0) < _ON_GRID)
        steps, exact = np.where(fits, unit / (levels // count), steps), exact | fits
    return steps, bool(exact.all())


def outlying(offsets: Array, share: float) -> Array:
    """Marks the `share` of vectors that would stretch the grid most. They are stored in 32 bits instead."""
    stretch = np.abs(offsets).max(axis=1)
    return np.asarray(stretch > np.quantile(stretch, 1 - share, method="higher"))
