"""LIBSVM's table of coefficients, which scikit-learn calls `dual_coef_`, to and from `Alphas`.

The table has a column per vector, and a row for each class other than that vector's own.
"""

import numpy as np

from svmkit.decision import class_pairs
from svmkit.model import Alphas
from svmkit.types import Array


def pair_index(first: Array, second: Array, n_classes: int) -> Array:
    """The position of the score for two classes, where first < second."""
    index: Array = first * (2 * n_classes - first - 3) // 2 + second - 1
    return index


def from_table(table: Array, vector_classes: Array, new_index: Array | None = None) -> Alphas:
    """`new_index` renumbers the classes; a pair whose order it reverses changes sign."""
    n_classes = len(table) + 1
    rows, columns = np.nonzero(table)
    values = table[rows, columns].astype(np.float64)
    own = vector_classes[columns]
    other = rows + (rows >= own)
    if new_index is not None:
        values[(own < other) != (new_index[own] < new_index[other])] *= -1
        own, other = new_index[own], new_index[other]
    scores = pair_index(np.minimum(own, other), np.maximum(own, other), n_classes)
    order = np.lexsort((columns, scores))
    starts = np.searchsorted(scores[order], np.arange(n_classes * (n_classes - 1) // 2 + 1))
    return Alphas(starts, columns[order], values[order], table.shape[1])


def to_table(alphas: Alphas, vector_classes: Array, n_classes: int) -> Array:
    """Each vector must count only in the pairs of its own class, as it does after training."""
    first, second = (side[alphas.rows] for side in class_pairs(n_classes))
    table = np.zeros((n_classes - 1, alphas.n_vectors))
    table[np.where(vector_classes[alphas.columns] == first, second - 1, first), alphas.columns] = alphas.values
    return table
