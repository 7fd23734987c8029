"""A kernel model's vectors and coefficients, as the header walks them."""

from dataclasses import dataclass

import numpy as np

from svmkit.alphas import Alphas
from svmkit.types import Array


@dataclass(frozen=True, eq=False)
class Terms:
    """Vectors in the header's order. With lazy voting the first are the classes' centres, which have no coefficient."""

    vectors: Array
    alphas: Alphas
    lazy: bool

    def reordered(self, order: Array) -> "Terms":
        return Terms(self.vectors[order], moved_alphas(self.alphas, np.argsort(order), len(order)), self.lazy)


def moved_alphas(alphas: Alphas, places: Array, n_vectors: int) -> Alphas:
    kept = alphas.values != 0
    rows, columns = alphas.rows[kept], places[alphas.columns[kept]]
    order = np.lexsort((columns, rows))
    starts = np.searchsorted(rows, np.arange(len(alphas.starts)))
    return Alphas(starts, columns[order], alphas.values[kept][order], n_vectors)
