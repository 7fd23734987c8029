"""A float plan's numbers, and the header's arithmetic in NumPy's float32."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmkit.arrays import in_blocks
from svmkit.codegen.reference.ranges import out_of_range
from svmkit.codegen.reference.terms import Terms
from svmkit.model import Model
from svmkit.targets import Target
from svmkit.types import Array, Precision

LOG2_E = math.log2(math.e)

# 2^f on [-1/2, 1/2] to within float's own rounding, lowest power first.
EXP2_FLOAT = np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5)).convert(kind=np.polynomial.Polynomial).coef


@dataclass(frozen=True, eq=False)
class FloatKernel:
    """With z = (x - centres) * scales, the kernel of vector i is a function of offsets[i] + z . vectors[i].

    RBF adds |z|^2 and takes 2^-t. Where that sum would cancel, it has no offsets and adds squared differences instead.
    """

    scales: Array  # per feature, or features x components
    terms: Terms
    offsets: Array | None
    largest_argument: float  # a polynomial's argument saturates here


@dataclass(frozen=True, eq=False)
class FloatPlan:
    model: Model
    target: Target
    intercepts: Array
    centres: Array | None  # None where the readings go straight into a dot product
    largest_reading: float
    weights: Array | None = None  # scores x features, for a linear model
    kernel: FloatKernel | None = None

    @property
    def precision(self) -> Precision:
        return self.target.precision

    def scores(self, X: Array) -> Array:
        """What `_scores` gives, but for the order in which float sums are rounded."""
        width = 0 if self.kernel is None else len(self.kernel.terms.vectors)
        with np.errstate(all="ignore"):
            return in_blocks(self._scores, self.model.rows(X).astype(np.float32), width, 16)

    def predict(self, X: Array) -> Array:
        return self.model.decide(self.scores(X))

    def rounding_error(self, X: Array) -> Array:
        """Per row, the size of one rounding in the largest sum: float's precision times the terms' magnitudes."""
        if self.weights is not None:
            sizes = np.abs(X if self.centres is None else X - self.centres) @ np.abs(self.weights).T
        else:
            model = self.model
            values = np.abs(model.kernel.matrix(model.vectors, model.transform.apply(X.astype(np.float64))))
            sizes = (
                replace(model.alphas, values=np.abs(model.alphas.values)).dot(values + (model.kernel.name != "poly")).T
            )
        return np.asarray(np.finfo(np.float32).eps * (sizes + np.abs(self.intercepts)).max(axis=1))

    def _scores(self, X: Array) -> Array:
        model, transform = self.model, self.model.transform
        broken = ~np.isfinite(X).all(axis=1) & (model.task == "novelty")
        broken = broken if model.reject is None else out_of_range(model.features, X)
        X = np.clip(np.where(np.isnan(X), transform.mean, X), -self.largest_reading, self.largest_reading)
        if transform.clip_low is not None:
            X = np.clip(X, transform.clip_low, transform.clip_high)
        X = X.astype(np.float32) if self.centres is None else X.astype(np.float32) - self.centres
        sums = X @ self.weights.T if self.weights is not None else self._kernel_sums(X)
        scores: Array = (sums + self.intercepts).astype(np.float64)
        scores[broken] = model.broken_score * model.broken_signs
        return scores

    def _kernel_sums(self, X: Array) -> Array:
        kernel = self.kernel
        assert kernel is not None
        Z, vectors = X * kernel.scales if kernel.scales.ndim == 1 else X @ kernel.scales, kernel.terms.vectors
        if kernel.offsets is None:
            values = np.exp2(-np.array([np.square(vectors - z).sum(axis=1) for z in Z]).reshape(len(Z), len(vectors)))
        elif self.model.kernel.name == "rbf":
            values = np.exp2(-(Z @ vectors.T + kernel.offsets + np.square(Z).sum(axis=1)[:, None]))
        elif self.model.kernel.name == "sigmoid":
            argument = Z @ vectors.T + kernel.offsets
            values = np.sign(argument) * (2 / (1 + np.exp2(-np.abs(argument))) - 1)
        else:
            limit = kernel.largest_argument
            values = np.clip(Z @ vectors.T + kernel.offsets, -limit, limit) ** self.model.kernel.degree
        alphas = kernel.terms.alphas
        spans = map(slice, alphas.starts[:-1], alphas.starts[1:])
        return np.array([values[:, alphas.columns[span]] @ alphas.values[span] for span in spans]).T
