"""New coefficients for rounded vectors, so that the scores stay what they were."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.types import Array

_BLOCK = 1500  # vectors solved together; the time then grows only in step with their number
_RIDGE = 1e-5  # holds the coefficients near their old values, since large ones would magnify rounding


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
