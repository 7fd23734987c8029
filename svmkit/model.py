"""The one `Model`, whatever its task, kernel or origin."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from svmkit.decision import Calibration, decide
from svmkit.errors import SvmkitError
from svmkit.features import Features, Layout, as_numbers, column_names
from svmkit.kernel import Kernel
from svmkit.scaling import Transform, all_finite
from svmkit.types import Array, Cpu, Precision, Rule, Task

NOVELTY_CLASSES = ("normal", "anomaly")
_BLOCK_VALUES = 2**21  # numbers in one temporary array, which keeps memory flat however many rows there are
_WORTH_COMPILED_CODE = 2e5  # kernel values; below this NumPy is done before Numba's threads would start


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


@dataclass(frozen=True)
class Record:
    """How the model came to be. The solver's figures are None for a model that it did not produce."""

    origin: Literal["trained", "shrunk", "imported"]
    n_rows: int = 0
    formulation: str | None = None  # c-svc, nu-svc, epsilon-svr, nu-svr or one-class
    C: float | None = None
    nu: float | None = None
    epsilon: float | None = None
    tol: float | None = None
    iterations: tuple[int, ...] = ()  # per sub-problem
    gap: float | None = None  # the worst violation of the optimality conditions that is left
    objective: float | None = None  # the dual, in LIBSVM's sign, summed over sub-problems
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Model:
    """scores = alphas @ kernel(vectors, transform(x)) + intercepts, and then `rule` gives the answer."""

    task: Task
    rule: Rule
    features: Features
    transform: Transform
    kernel: Kernel
    vectors: Array  # vectors x transformed features
    alphas: Alphas
    intercepts: Array
    classes: Array  # the labels in the type that training gave them; empty for regression
    class_names: tuple[str, ...]  # the labels as the training file spelled them
    record: Record
    layout: Layout = field(default_factory=Layout)
    positive: str | None = None  # if set, this label means the first class and every other label the second
    source_rows: Array | None = None  # each vector's training row, from 0; None for freely placed vectors
    vector_labels: Array | None = None  # each vector's class index, or its target
    check_rows: Array | None = None  # a few raw rows, for self-tests and for checking an export
    calibration: Calibration | None = None
    precision: Precision | None = None  # what a shrunk model was sized for
    cpu: Cpu | None = None

    @property
    def n_features(self) -> int:
        return len(self.features.names)

    @property
    def n_vectors(self) -> int:
        return len(self.vectors)

    @property
    def n_scores(self) -> int:
        return len(self.intercepts)

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def non_finite_score(self) -> float:
        """What a novelty model scores for a row that holds NaN or infinity."""
        return min(float(self.intercepts[0]), -1.0)

    @cached_property
    def weight_vectors(self) -> Array:
        """A linear model collapsed to one vector per score."""
        return self.alphas.dot(self.vectors)

    def predict(self, X: Any) -> Array:
        """A label, `normal` or `anomaly`, or a target value for each row."""
        if self.task == "regress":
            return self.scores(X)[:, 0]
        labels: Array = self.classes[self.class_indices(X)]
        return labels

    def class_indices(self, X: Any) -> Array:
        """Each row's predicted position in `classes`, as the header's `_predict` returns it."""
        return np.concatenate([self.decide(self._scores(block, for_labels=True)) for block in self._blocks(X)])

    def scores(self, X: Any) -> Array:
        """Rows x scores. A pairwise score below zero favours the pair's second class, or means `anomaly`."""
        return np.concatenate([self._scores(block) for block in self._blocks(X)])

    def probabilities(self, X: Any) -> Array:
        """Rows x classes. The most probable class is the predicted one."""
        if self.calibration is None:
            raise SvmkitError("this model has no probabilities: train it with --probability")
        convert = self.calibration.probabilities
        return np.concatenate([convert(self.rule, self._scores(block), self.n_classes) for block in self._blocks(X)])

    def in_range(self, X: Any) -> Array:
        """False for rows far outside the training range, or not finite: wrong units or a dead sensor."""
        return np.concatenate([self.features.in_range(block) for block in self._blocks(X)])

    def decide(self, scores: Array) -> Array:
        """Class indices for rows of scores, or the values themselves in regression."""
        return scores[:, 0] if self.rule == "value" else decide(self.rule, scores, self.n_classes)

    def plain_scores(self, X: Any) -> Array:
        """`scores` by the NumPy definition alone, in float64. It never loads Numba."""
        return np.concatenate([self._scores(block, plain=True) for block in self._blocks(X)])

    def transformed_scores(self, Z: Array) -> Array:
        """`plain_scores` for rows that have been through the transform."""
        if self.kernel.name == "linear":
            return np.asarray(Z @ self.weight_vectors.T + self.intercepts)
        scores = np.empty((len(Z), self.n_scores))
        step = _BLOCK_VALUES // max(self.n_vectors, 1) + 1
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(Z), step):
                values = self.kernel.matrix(Z[start : start + step], self.vectors)
                scores[start : start + step] = self.alphas.dot(values.T).T + self.intercepts
        return scores if all_finite(scores) else np.nan_to_num(scores)

    def rows(self, X: Any) -> Array:
        """`X` as float64 rows of this model's features. A data frame's columns are matched by name."""
        names = column_names(X)
        if names is not None and self.layout.named and names != self.features.names:
            if absent := [name for name in self.features.names if name not in names]:
                raise SvmkitError(f"the data has no column {absent[0]!r}, which the model needs")
            X = X[list(self.features.names)]
        values = as_numbers(X)
        if values.ndim == 1:
            values = values.reshape(-1, 1) if self.n_features == 1 else values.reshape(1, -1)
        if values.ndim != 2 or values.shape[1] != self.n_features:
            raise SvmkitError(f"the model takes rows of {self.n_features} features, but X has shape {values.shape}")
        return values

    def save(self, path: str | os.PathLike[str]) -> None:
        from svmkit.modelfile import save

        save(self, path)

    def _blocks(self, X: Any) -> Iterator[Array]:
        rows = self.rows(X)
        step = _BLOCK_VALUES // max(self.n_features, self.n_scores) + 1
        for start in range(0, max(len(rows), 1), step):
            yield rows[start : start + step]

    def _scores(self, X: Array, *, plain: bool = False, for_labels: bool = False) -> Array:
        Z = self.transform.apply(X)
        scores = self.transformed_scores(Z)
        if self.task == "novelty" and not all_finite(X):
            scores[~np.isfinite(X).all(axis=1)] = self.non_finite_score
        return scores
