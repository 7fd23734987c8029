"""Chooses a float plan's form, so that nothing overflows or cancels."""

import math
from dataclasses import replace

import numpy as np

from svmkit.codegen.plan.overflow import TooLargeForFloat
from svmkit.codegen.plan.terms import arrange, inner_mean, linear_form, raw_projection, transformed_origin
from svmkit.codegen.reference.floating import LOG2_E, FloatKernel, FloatPlan
from svmkit.codegen.reference.terms import Terms
from svmkit.model import Model
from svmkit.targets import Target
from svmkit.types import Array

_LARGEST_SCALED = 1e15  # readings saturate where their squares still add up without overflow
_LARGEST_SCORE = 1e37
_CANCELLATION = 256  # a linear model takes readings as they are if their sum loses no more than this factor
# |z|^2 + |v|^2 - 2 z.v errs by about |v|^2 / 2^23, so it is used only while all norms, and most, stay below these.
_LARGEST_NORM, _USUAL_NORM = 512, 16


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


def float_plan(model: Model, target: Target) -> FloatPlan:
    linear = linear_form(model)
    return _kernel_plan(model, target) if linear is None else _linear_plan(model, target, *linear)


def _linear_plan(model: Model, target: Target, weights: Array, intercepts: Array) -> FloatPlan:
    mean = inner_mean(model)
    special = model.broken_score or model.transform.clip_low is not None
    size = np.abs(intercepts) + 1 if model.task == "classify" else np.abs(intercepts)
    cancels = np.any(np.abs(weights) @ np.abs(mean) > _CANCELLATION * size)
    centres = single(mean) if special or cancels else None
    intercepts = intercepts + weights @ (-mean if centres is None else centres - mean)
    return FloatPlan(
        model, target, single(intercepts), centres, _largest_reading(weights, 1e30), weights=single(weights)
    )


def _kernel_plan(model: Model, target: Target) -> FloatPlan:
    terms = arrange(model, target)
    centres = single(model.transform.invert(np.median(terms.vectors, axis=0)[None])[0])
    origin, scales = transformed_origin(model, centres), raw_projection(model)
    offsets: Array | None
    if model.kernel.name == "rbf":
        unit = math.sqrt(model.kernel.gamma * LOG2_E)
        scales, vectors = scales * unit, (terms.vectors - origin) * unit
        norms = np.square(single(vectors), dtype=np.float64).sum(axis=1)
        cancels = norms.max() > _LARGEST_NORM or np.quantile(norms, 0.9) > _USUAL_NORM
        vectors, offsets = (vectors, None) if cancels else (-2 * vectors, single(norms))
    else:
        vectors, offsets = terms.vectors * argument_scale(model), single(argument_offsets(model, terms.vectors, origin))
    total = max(np.bincount(terms.alphas.rows, np.abs(terms.alphas.values)).max(), 1.0)
    largest_argument = (_LARGEST_SCORE / total) ** (1 / max(model.kernel.degree, 1))
    terms = Terms(single(vectors), replace(terms.alphas, values=single(terms.alphas.values)), terms.lazy)
    kernel = FloatKernel(single(scales), terms, offsets, largest_argument)
    return FloatPlan(
        model, target, single(model.intercepts), centres, _largest_reading(scales, _LARGEST_SCALED), kernel=kernel
    )


def _largest_reading(scales: Array, largest_sum: float) -> float:
    return min(1e37, largest_sum / max(float(np.abs(scales).sum()), 1e-37))
