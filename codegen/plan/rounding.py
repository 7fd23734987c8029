"""Rounding vectors to 8 or 16 bits, and new coefficients that keep the scores what they were."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.codegen.reference.integers import floor_log2, rounded
from svmkit.kernel import Kernel
from svmkit.types import Array

_ON_GRID = 0.01  # of a step
_BLOCK = 1500  # vectors solved together; the time then grows only in step with their number
_RIDGE = 1e-5  # holds the coefficients near their old values, since large ones would magnify rounding


def central_values(vectors: Array) -> Array:
    """Per dimension, a median that some vector really has. A grid through it holds the commonest value exactly."""
    return np.asarray(np.quantile(vectors, 0.5, axis=0, method="lower"))


def snap(vectors: Array, centre: Array) -> Array:
    """The nearest vectors that an int8 header holds as they are: in each column, on 255 steps that include `centre`."""
    width = np.ptp(np.vstack([vectors, centre]), axis=0)
    step = np.where(width > 0, width / 255, 1.0)
    return np.asarray(centre + np.rint((vectors - centre) / step) * step)


def in_bytes(values: Array) -> Array:
    """The nearest coefficients that a header holds in a byte each."""
    shift = floor_log2(127 / (np.abs(values).max(initial=0) or 1.0))
    return np.asarray(np.ldexp(np.rint(np.ldexp(values, shift)), -shift))


def is_in_bytes(values: Array) -> bool:
    return np.array_equal(in_bytes(values), values)


def whole_multiples(values: Array) -> Array | None:
    """The values as whole numbers of which the largest is 7 or 127, if they are that but for a common factor."""
    for top in 7, 127:
        scaled = values * top / (np.abs(values).max() or 1.0)
        if np.abs(scaled - np.rint(scaled)).max() < _ON_GRID**2:
            return rounded(scaled)
    return None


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


def refit(kernel: Kernel, vectors: Array, moved: Array, alphas: Alphas) -> Alphas:
    """Zero coefficients stay zero."""
    values = alphas.values.copy()
    for start, end in zip(alphas.starts[:-1], alphas.starts[1:], strict=True):
        for block in _neighbourhoods(vectors[alphas.columns[start:end]], np.arange(start, end)):
            columns = alphas.columns[block]
            values[block] += _correction(kernel, vectors[columns], moved[columns], values[block])
    return replace(alphas, values=values)


def _correction(kernel: Kernel, vectors: Array, moved: Array, values: Array) -> Array:
    if kernel.name == "rbf":
        # The nearest function in the kernel's own norm, which bounds the error for every input.
        gram = kernel.matrix(moved, moved)
        error = kernel.matrix(moved, vectors) @ values - gram @ values
        ridge = _RIDGE
    else:
        # These kernels need not have a norm, so the fit is by least squares on and between the vectors.
        points = np.vstack([vectors, *((vectors + np.roll(vectors, turn, axis=0)) / 2 for turn in (1, 2))])
        basis = kernel.matrix(points, moved)
        gram, error = basis.T @ basis, basis.T @ (kernel.matrix(points, vectors) @ values - basis @ values)
        ridge = _RIDGE**2 * gram.diagonal() + 1e-14 * gram.trace() + np.finfo(float).tiny
    gram[np.diag_indices_from(gram)] += ridge
    return np.asarray(np.linalg.solve(gram, error))


def _neighbourhoods(vectors: Array, members: Array) -> Iterator[Array]:
    """`members` in blocks of vectors that lie near each other, by halving along the widest dimension."""
    if len(members) > _BLOCK:
        widest = np.ptp(np.quantile(vectors, [0.1, 0.9], axis=0), axis=0).argmax()
        for half in np.array_split(np.argsort(vectors[:, widest], kind="stable"), 2):
            yield from _neighbourhoods(vectors[half], members[half])
    elif len(members):
        yield members
