"""The plan for a float header, and its arithmetic in NumPy's float32."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from svmkit.codegen.overflow import TooLargeForFloat
from svmkit.codegen.probes import in_blocks
from svmkit.codegen.terms import Terms, arrange, inner_mean, linear_form, raw_projection, transformed_origin
from svmkit.model import Model
from svmkit.types import Array

LOG2_E = math.log2(math.e)
_LARGEST_SCALED = 1e15  # readings saturate where their squares still add up without overflow
_LARGEST_SCORE = 1e37
_CANCELLATION = 256  # a linear model takes readings as they are if their sum loses no more than this factor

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
    intercepts: Array
    centres: Array | None  # None where the readings go straight into a dot product
    largest_reading: float
    weights: Array | None = None  # scores x features, for a linear model
    kernel: FloatKernel | None = None
    precision: Literal["float"] = "float"

    def scores(self, X: Array) -> Array:
        """What `_scores` gives, but for the order in which float sums are rounded."""
        width = 0 if self.kernel is None else len(self.kernel.terms.vectors)
        with np.errstate(all="ignore"):
            return in_blocks(self._scores, self.model.rows(X).astype(np.float32), width)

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
        if self.centres is not None:
            X = np.where(np.isnan(X), np.where(model.features.had_gaps, transform.mean, -np.inf), X)
            X = np.clip(X, -self.largest_reading, self.largest_reading)
            if transform.clip_low is not None:
                X = np.clip(X, transform.clip_low, transform.clip_high)
            X = X.astype(np.float32) - self.centres
        sums = X @ self.weights.T if self.weights is not None else self._kernel_sums(X)
        scores: Array = (sums + self.intercepts).astype(np.float64)
        scores[broken] = model.non_finite_score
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


def single(values: Array) -> Array:
    if not np.all(np.abs(values) <= np.finfo(np.float32).max):
        raise TooLargeForFloat
    return values.astype(np.float32)


def argument_scale(model: Model) -> float:
    """What multiplies a.b + coef0 / gamma so that a sigmoid is a function of 2^-|s|, or a polynomial is s^degree."""
    return model.kernel.gamma * (2 * LOG2_E if model.kernel.name == "sigmoid" else 1.0)


def argument_offsets(model: Model, vectors: Array, origin: Array) -> Array:
    """Each vector's argument when the transformed row is `origin`."""
    return np.asarray(argument_scale(model) * (vectors @ origin + model.kernel.coef0 / model.kernel.gamma))


def float_plan(model: Model) -> FloatPlan:
    linear = linear_form(model)
    return _kernel_plan(model) if linear is None else _linear_plan(model, *linear)


def _linear_plan(model: Model, weights: Array, intercepts: Array) -> FloatPlan:
    mean = inner_mean(model)
    special = model.task == "novelty" or model.features.had_gaps.any() or model.transform.clip_low is not None
    size = np.abs(intercepts) + 1 if model.task == "classify" else np.abs(intercepts)
    cancels = np.any(np.abs(weights) @ np.abs(mean) > _CANCELLATION * size)
    centres = single(mean) if special or cancels else None
    intercepts = intercepts + weights @ (-mean if centres is None else centres - mean)
    return FloatPlan(model, single(intercepts), centres, _largest_reading(weights, 1e30), weights=single(weights))


def _kernel_plan(model: Model) -> FloatPlan:
    terms = arrange(model)
    centres = single(model.transform.invert(np.median(terms.vectors, axis=0)[None])[0])
    origin, scales = transformed_origin(model, centres), raw_projection(model)
    offsets: Array | None
    if model.kernel.name == "rbf":
        unit = math.sqrt(model.kernel.gamma * LOG2_E)
        scales, vectors = scales * unit, (terms.vectors - origin) * unit
        norms = np.square(single(vectors), dtype=np.float64).sum(axis=1)
        cancels = norms.max() > 512 or np.quantile(norms, 0.9) > 16
        vectors, offsets = (vectors, None) if cancels else (-2 * vectors, single(norms))
    else:
        vectors, offsets = terms.vectors * argument_scale(model), single(argument_offsets(model, terms.vectors, origin))
    total = max(np.bincount(terms.alphas.rows, np.abs(terms.alphas.values)).max(), 1.0)
    largest_argument = (_LARGEST_SCORE / total) ** (1 / max(model.kernel.degree, 1))
    terms = Terms(single(vectors), replace(terms.alphas, values=single(terms.alphas.values)), terms.lazy)
    kernel = FloatKernel(single(scales), terms, offsets, largest_argument)
    return FloatPlan(model, single(model.intercepts), centres, _largest_reading(scales, _LARGEST_SCALED), kernel=kernel)


def _largest_reading(scales: Array, largest_sum: float) -> float:
    return min(1e37, largest_sum / max(float(np.abs(scales).sum()), 1e-37))
