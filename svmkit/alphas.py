"""A model's coefficients, which with many classes are mostly zeros."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmkit.types import Array


@dataclass(frozen=True, eq=False)
class Alphas:
    """Signed coefficients, scores x vectors, without their zeros.

    Score `s` is the sum of `values[k]` times the kernel of vector `columns[k]`, for k from `starts[s]` up to
    `starts[s + 1]`. Columns ascend within a score.
    """

    starts: Array
    columns: Array
    values: Array
    n_vectors: int

    @classmethod
    def from_dense(cls, matrix: Array) -> "Alphas":
        rows, columns = np.nonzero(matrix)
        starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
        return cls(starts, columns, matrix[rows, columns].astype(np.float64), matrix.shape[1])

    @property
    def rows(self) -> Array:
        """The score that each value belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def dense(self) -> Array:
        matrix = np.zeros((len(self.starts) - 1, self.n_vectors))
        matrix[self.rows, self.columns] = self.values
        return matrix

    def dot(self, matrix: Array) -> Array:
        """`dense() @ matrix`, for a matrix with a row per vector."""
        if len(self.starts) <= 65:
            product: Array = self._small_dense @ matrix
            return product
        spans = zip(self.starts[:-1], self.starts[1:], strict=True)
        if matrix.shape[1] > 4:
            return np.array([self.values[a:b] @ matrix[self.columns[a:b]] for a, b in spans])
        rows, count = self.rows, len(self.starts) - 1
        return np.array([np.bincount(rows, self.values * column[self.columns], count) for column in matrix.T]).T

    @cached_property
    def _small_dense(self) -> Array:
        return self.dense()
