"""The one `Model`, whatever its task, kernel or origin."""

import os
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svmkit.arrays import all_finite, as_numbers, column_names, columns_of, in_blocks
from svmkit.errors import SvmkitError
from svmkit.files import MODEL_MAGIC, write_file
from svmkit.kernel import Centred
from svmkit.model.decision import could_change, decide
from svmkit.model.file import read_parts, to_bytes
from svmkit.model.parts import Parts
from svmkit.model.schema import Schema
from svmkit.targets import DEFAULT_CHIP, Target
from svmkit.types import Array, Cpu, Precision

if TYPE_CHECKING:
    from svmkit.solver.predictor import Predictor

_CACHED_VALUES = 2**16  # rows go in blocks of about this many numbers, so memory stays flat however many there are

# Kernel values in one call, from which compiled code is used: where it first beats NumPy in benchmarks/host.py, once
# it is loaded, once the answer must be the same either way, and once it must pay for loading Numba too.
_WORTH_THREADS, _WORTH_COMPILED_SCORES, _WORTH_LOADING_NUMBA = 2e4, 2e6, 5e7

_SURE = -4.0  # a score that is well beyond any margin


class Model(Parts):
    """scores = alphas @ kernel(vectors, transform(x)) + intercepts, and then `rule` gives the answer."""

    @property
    def schema(self) -> Schema:
        classes = self.classes, self.class_names, self.positive, self.detector is not None, self.reject is not None
        return Schema(self.task, self.features.names, self.layout, self.window, *classes)

    def target(self, precision: Precision | None = None, cpu: Cpu | None = None) -> Target:
        """What to plan a header for, unless told otherwise. A shrunk model fits its budget only if built for size."""
        cpu, precision = cpu or self.cpu or DEFAULT_CHIP, precision or self.precision or "float"
        return Target(cpu, precision, self.goal or ("size" if self.record.origin == "shrunk" else "speed"))

    @property
    def clips_only_the_implausible(self) -> bool:
        """It treats a row that is in range just as it would with no clipping."""
        low, high = self.transform.clip_low, self.transform.clip_high
        return low is not None and high is not None and np.array_equal([low, high], self.features.limits())

    @property
    def broken_score(self) -> float:
        """For a row that is beyond judging: one that is not finite in novelty, or out of range if it rejects."""
        return min(float(self.intercepts[0]), -1.0) if self.task == "novelty" else _SURE * (self.reject is not None)

    @property
    def broken_signs(self) -> Array:
        """Each of such a row's scores is `broken_score` times this, so that `anomaly` or `unknown` wins."""
        return np.where(np.arange(self.n_scores) == self.unknown, -1, 1)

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
        return in_blocks(self.features.in_range, self.rows(X))

    def decide(self, scores: Array) -> Array:
        """Class indices for rows of scores, or the values themselves in regression."""
        return scores[:, 0] if self.rule == "value" else decide(self.rule, scores, self.n_classes)

    def plain_scores(self, X: Any) -> Array:
        """`scores` by the NumPy definition alone, in float64. It never loads Numba."""
        return in_blocks(self._plain_scores, self.rows(X), self.n_scores)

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
        if names is not None and self.layout.named and names not in (self.features.names, self.input_names):
            if absent := [name for name in self.input_names if name not in names]:
                raise SvmkitError(f"the data has no column {absent[0]!r}, which the model needs")
            X = X[list(self.input_names)]
        if self.categories is not None and not (isinstance(X, np.ndarray) and X.shape[-1:] == (self.n_features,)):
            columns = columns_of(X)
            if len(columns) == len(self.input_names):
                return self.categories.encode(columns)
            if len(columns) != self.n_features:
                raise SvmkitError(f"the model takes rows of {len(self.input_names)} inputs, but X has {len(columns)}")
        values = as_numbers(X)
        if values.ndim == 3 and self.window is not None:
            return self.window.extract(values)
        if values.ndim == 1:
            values = values.reshape(-1, 1) if self.n_features == 1 else values.reshape(1, -1)
        if values.ndim != 2 or values.shape[1] != self.n_features:
            raise SvmkitError(f"the model takes rows of {self.n_features} features, but X has shape {values.shape}")
        return np.ascontiguousarray(values)

    def save(self, path: str | os.PathLike[str]) -> None:
        content = to_bytes(self)
        read_parts(content)  # a file that would not load must never replace one that does
        write_file(path, content)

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
            return in_blocks(lambda block: convert(self._plain_scores(block)), rows, self.n_scores)
        predictor = self._predictor(np.float64)
        return predictor.map(
            lambda block: convert(self._overruled(block, predictor.scores(self.transform.apply(block))[0])), rows
        )

    def _plain_scores(self, X: Array) -> Array:
        return self._overruled(X, self.transformed_scores(self.transform.apply(X)))

    def _overruled(self, X: Array, scores: Array) -> Array:
        """The scores with no NaN or infinity, and with a dead sensor made an anomaly or unknown."""
        if self.kernel.name != "rbf" and not all_finite(scores):
            scores = np.nan_to_num(scores)
        if self.task == "novelty" and not all_finite(X):
            scores[~np.isfinite(X).all(axis=1)] = self.broken_score
        if self.reject is not None:
            scores[~self.features.in_range(X)] = self.broken_score * self.broken_signs
        return scores


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` or `svmkit train` wrote."""
    try:
        with Path(path).open("rb") as stream:
            start = stream.read(len(MODEL_MAGIC))  # so that some other large file is not read whole
            content = start + stream.read() if start == MODEL_MAGIC else start
    except OSError as error:
        raise SvmkitError(f"cannot read {path}: {error.strerror}") from None
    return from_bytes(content, str(path))


def from_bytes(content: bytes, name: str = "the model") -> Model:
    return Model(**vars(read_parts(content, name)))
