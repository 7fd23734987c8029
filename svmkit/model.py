"""The one `Model`, whatever its task, kernel or origin."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from svmkit.alphas import Alphas
from svmkit.decision import Calibration, could_change, decide
from svmkit.errors import SvmkitError
from svmkit.features import Features, Layout, as_numbers, column_names
from svmkit.kernel import Centred, Kernel
from svmkit.scaling import Transform, all_finite
from svmkit.types import Array, Cpu, Precision, Rule, Task
from svmkit.window import Window

if TYPE_CHECKING:
    from svmkit.solver.predictor import Predictor

NOVELTY_CLASSES = ("normal", "anomaly")
_CACHED_VALUES = 2**16  # rows go in blocks of about this many numbers, so memory stays flat however many there are

# Kernel values in one call, from which compiled code is used.
_WORTH_THREADS, _WORTH_COMPILED_SCORES, _WORTH_LOADING_NUMBA = 2e4, 2e6, 5e7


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
    class_weights: tuple[float, ...] = ()  # empty if all are 1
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
    window: Window | None = None  # set if the features are computed from windows of raw samples
    check_windows: Array | None = None  # a few of those windows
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
        rows = self.rows(X)
        # Either way gives the same classes, so it is fair to ask whether Numba's start-up is paid for already.
        worth_it = _WORTH_THREADS if "svmkit.solver.predictor" in sys.modules else _WORTH_LOADING_NUMBA
        if self.kernel.name != "rbf" or len(rows) * self.n_vectors < worth_it or len(rows) < 8:
            return self._from_scores(rows, self.decide)
        predictor = self._predictor(np.float32)

        def classify(block: Array) -> Array:
            scores, errors = predictor.scores(self.transform.apply(block))
            winners = self.decide(self._overruled(block, scores))
            if len(close := could_change(self.rule, scores, errors, winners, self.n_classes)):
                winners[close] = self.decide(self.plain_scores(block[close]))
            return winners

        return predictor.map(classify, rows)

    def scores(self, X: Any) -> Array:
        """Rows x scores. A pairwise score below zero favours the pair's second class, or means `anomaly`."""
        return self._from_scores(self.rows(X), lambda scores: scores)

    def probabilities(self, X: Any) -> Array:
        """Rows x classes. The most probable class is the predicted one."""
        if self.calibration is None:
            raise SvmkitError("this model has no probabilities: train it with --probability")
        convert = self.calibration.probabilities
        return self._from_scores(self.rows(X), lambda scores: convert(self.rule, scores, self.n_classes))

    def in_range(self, X: Any) -> Array:
        """False for rows far outside the training range, or not finite: wrong units or a dead sensor."""
        return self._in_blocks(self.rows(X), self.features.in_range)

    def decide(self, scores: Array) -> Array:
        """Class indices for rows of scores, or the values themselves in regression."""
        return scores[:, 0] if self.rule == "value" else decide(self.rule, scores, self.n_classes)

    def plain_scores(self, X: Any) -> Array:
        """`scores` by the NumPy definition alone, in float64. It never loads Numba."""
        return self._in_blocks(self.rows(X), self._plain_scores)

    def transformed_scores(self, Z: Array) -> Array:
        """`plain_scores` for rows that have been through the transform."""
        if self.kernel.name == "linear":
            return np.asarray(Z @ self.weight_vectors.T + self.intercepts)
        scores = np.empty((len(Z), self.n_scores))
        step = max(_CACHED_VALUES // max(self.n_vectors, 1), min(self.vectors.shape[1], 64), 8)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(Z), step):
                values = self.kernel.matrix(Z[start : start + step], self._kernel_side)
                scores[start : start + step] = self.alphas.dot(values.T).T + self.intercepts
        return scores

    def rows(self, X: Any) -> Array:
        """`X` as float64 rows of this model's features. Columns with names are matched, and raw windows are reduced."""
        names = column_names(X)
        if names is not None and self.layout.named and names != self.features.names:
            if absent := [name for name in self.features.names if name not in names]:
                raise SvmkitError(f"the data has no column {absent[0]!r}, which the model needs")
            X = X[list(self.features.names)]
        values = as_numbers(X)
        if values.ndim == 3 and self.window is not None:
            return self.window.extract(values)
        if values.ndim == 1:
            values = values.reshape(-1, 1) if self.n_features == 1 else values.reshape(1, -1)
        if values.ndim != 2 or values.shape[1] != self.n_features:
            raise SvmkitError(f"the model takes rows of {self.n_features} features, but X has shape {values.shape}")
        return np.ascontiguousarray(values)

    def save(self, path: str | os.PathLike[str]) -> None:
        from svmkit.modelfile import save

        save(self, path)

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}  # without what is cached

    @cached_property
    def _kernel_side(self) -> Array | Centred:
        return Centred(self.vectors) if self.kernel.name == "rbf" else self.vectors

    @cached_property
    def _predictors(self) -> dict[Any, "Predictor"]:
        return {}

    def _predictor(self, dtype: Any) -> "Predictor":
        from svmkit.solver.predictor import Predictor

        if dtype not in self._predictors:
            self._predictors[dtype] = Predictor(self.kernel, self.vectors, self.alphas, self.intercepts, dtype)
        return self._predictors[dtype]

    def _from_scores(self, rows: Array, convert: Callable[[Array], Array]) -> Array:
        """`convert` of the float64 scores. The way depends on sizes alone, so the last digits never vary."""
        if self.kernel.name in ("linear", "custom") or len(rows) * self.n_vectors < _WORTH_COMPILED_SCORES:
            return self._in_blocks(rows, lambda block: convert(self._plain_scores(block)))
        predictor = self._predictor(np.float64)
        return predictor.map(
            lambda block: convert(self._overruled(block, predictor.scores(self.transform.apply(block))[0])), rows
        )

    def _in_blocks(self, rows: Array, work: Callable[[Array], Array]) -> Array:
        step = 4 * _CACHED_VALUES // max(self.n_features, self.n_scores) + 1
        if len(rows) <= step:
            return work(rows)
        return np.concatenate([work(rows[start : start + step]) for start in range(0, len(rows), step)])

    def _plain_scores(self, X: Array) -> Array:
        return self._overruled(X, self.transformed_scores(self.transform.apply(X)))

    def _overruled(self, X: Array, scores: Array) -> Array:
        """The scores with no NaN or infinity, and with a dead sensor made an anomaly."""
        if self.kernel.name != "rbf" and not all_finite(scores):
            scores = np.nan_to_num(scores)
        if self.task == "novelty" and not all_finite(X):
            scores[~np.isfinite(X).all(axis=1)] = self.non_finite_score
        return scores
