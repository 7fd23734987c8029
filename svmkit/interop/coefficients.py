"""LIBSVM's table of coefficients, which scikit-learn calls `dual_coef_`, to and from `Alphas`.

The table has a column per vector, grouped by class, and a row for each class other than that vector's own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmkit.alphas import Alphas
from svmkit.model import Model
from svmkit.model.decision import class_pairs
from svmkit.types import Array


class DualCoefficients(NamedTuple):
    coefficients: Array
    vectors: Array  # for each column, the index of its vector in the model
    counts: Array  # columns per class


def with_zero_losing(model: Model) -> Model:
    """LIBSVM gives a score of exactly 0 to a pair's second class. Intercepts lower by their last bit do the same.

    It matters where rho is 0, since an RBF score is then exactly 0 wherever no vector reaches.
    """
    return model if model.task == "regress" else replace(model, intercepts=np.nextafter(model.intercepts, -np.inf))


def rho_of(model: Model) -> Array:
    """The reverse of `with_zero_losing`, in LIBSVM's sign."""
    return -(model.intercepts if model.task == "regress" else np.nextafter(model.intercepts, np.inf))


def from_table(coefficients: Array, vector_classes: Array) -> Alphas:
    n_classes = len(coefficients) + 1
    rows, columns = np.nonzero(coefficients)
    own = vector_classes[columns]
    other = rows + (rows >= own)
    first, second = np.minimum(own, other), np.maximum(own, other)
    scores = first * (2 * n_classes - first - 3) // 2 + second - 1
    order = np.lexsort((columns, scores))
    starts = np.searchsorted(scores[order], np.arange(n_classes * (n_classes - 1) // 2 + 1))
    return Alphas(starts, columns[order], coefficients[rows, columns][order], coefficients.shape[1])


def to_table(model: Model) -> DualCoefficients:
    """A vector that counts outside the pairs of one class, as after shrinking, gets more than one column."""
    alphas, n_classes, n_vectors = model.alphas, max(model.n_classes, 2), max(model.n_vectors, 1)
    first, second = np.array(class_pairs(n_classes))[:, alphas.rows]
    if model.task == "classify" and model.vector_labels is not None:
        of_second = model.vector_labels[alphas.columns] == second
    else:
        of_second = (alphas.values < 0) & (model.task == "classify")
    keys = np.where(of_second, second, first) * n_vectors + alphas.columns
    used = np.zeros(n_classes * n_vectors, bool)
    used[keys] = True
    classes, vectors = np.divmod(np.flatnonzero(used), n_vectors)
    coefficients = np.zeros((n_classes - 1, len(vectors)))
    coefficients[np.where(of_second, first, second - 1), np.cumsum(used)[keys] - 1] = alphas.values
    return DualCoefficients(coefficients, vectors, np.bincount(classes, minlength=n_classes))
