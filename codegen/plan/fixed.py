"""Chooses a fixed-point plan's formats, so that no sum can overflow for any input."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmkit.codegen.plan.floating import argument_offsets, argument_scale
from svmkit.codegen.plan.inputs import choose_inputs, plausible_span
from svmkit.codegen.plan.rounding import central_values, choose_steps, outlying, refit, whole_multiples
from svmkit.codegen.plan.terms import arrange, inner_mean, linear_form, raw_projection, transformed_origin
from svmkit.codegen.reference.fixed import FixedKernel, FixedPlan, Mixing, Sums
from svmkit.codegen.reference.floating import LOG2_E
from svmkit.codegen.reference.inputs import Inputs, InputShift
from svmkit.codegen.reference.integers import INT32_MAX, NARROW_REACH, ONE, PRECISE_REACH, floor_log2, rounded
from svmkit.codegen.reference.terms import Terms
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.targets import Target
from svmkit.types import Array, Goal

_WIDE_LINEAR_STEPS = 2**20 - 1  # which leaves a 32-bit reading room to be 2,000 times further out
_HEADROOM = 256  # 32-bit scores from 64-bit sums saturate at this multiple of the largest score seen
_POLY_RANGE_BITS = 30  # a polynomial saturates this far above its typical value
# Both leave room for what is known only after rounding. The bound that they aim at is checked again then.
_ROUNDING_ROOM = 1.01  # rounding may move the farthest vector a little further out
_GUARD_ROOM = 0.97  # of t's 32 bits; the rest is for the guards


class DoesNotFit(SvmkitError):
    """The model's numbers span more than this recipe's integers can."""

    def __init__(self) -> None:
        super().__init__("this model's numbers span too wide a range for fixed point: use --precision float")


@dataclass(frozen=True)
class Recipe:
    target: Target
    arithmetic: str = "narrow"  # or `precise` or `wide`, as in `FixedPlan`
    long_sums: bool = False  # 64 bits for each score
    outliers: float = 0.0  # the share of vectors that are stored in 32 bits
    in_bytes: bool = False  # the coefficients, or a linear model's weights

    @property
    def wide(self) -> bool:
        return self.arithmetic == "wide"

    @property
    def precise(self) -> bool:
        return self.arithmetic != "narrow"


def table_bits_for(goal: Goal, in_bytes: bool) -> int:
    """Of the 16-bit exponential's table. Its error is then 2^-12, 2^-14 or 2^-16."""
    return 4 if in_bytes else 6 if goal == "speed" else 5


def fixed_plan(model: Model, recipe: Recipe, largest_score: float, input_shift: InputShift) -> FixedPlan:
    linear = linear_form(model)
    if linear is None:
        return _KernelBuilder(model, recipe, input_shift).plan(largest_score)
    weights, intercepts = linear
    mean, limit = inner_mean(model), _WIDE_LINEAR_STEPS if recipe.wide else 2**15 - 1
    inputs = choose_inputs(model, mean, plausible_span(model, mean), limit, input_shift)
    intercepts = intercepts + weights @ (inputs.origin - mean)
    weights = weights * inputs.step
    rows = np.repeat(np.arange(model.n_scores), model.n_features)
    whole, sums = _choose_sums(model, recipe, weights.ravel(), rows, limit, intercepts, largest_score)
    return FixedPlan(
        model, recipe.target, recipe.wide, recipe.precise, inputs, sums, weights=whole.reshape(weights.shape)
    )


def _choose_sums(
    model: Model, recipe: Recipe, values: Array, rows: Array, largest: int, intercepts: Array, largest_score: float
) -> tuple[Array, Sums]:
    """Integer coefficients for `values`, each of which multiplies an integer of at most `largest`."""
    bits = 64 if recipe.long_sums else 32
    broken = model.broken_score
    totals = np.bincount(rows, np.abs(values), model.n_scores) * largest + np.abs(intercepts)
    bound = max(float(totals.max()), -2 * broken, 2.0**-60)
    if not bound < 1e300:
        raise DoesNotFit
    most = INT32_MAX - 1 if recipe.precise else 127.49 if recipe.in_bytes else 32767
    shift = floor_log2(2.0 ** (bits - 1) / bound)
    scale = floor_log2(most / max(np.abs(values).max(), 2.0**-200))
    scale = min(scale, shift + (61 if recipe.precise else 16))
    if recipe.precise and largest > ONE and model.kernel.name != "poly":
        shift = min(shift, scale - 33)  # so that a term needs only the upper half of its product
    elif not recipe.precise and 0 < scale - shift < 8:
        shift = scale - 8  # an 8-bit core shifts by a whole byte for nothing
    whole = rounded(np.ldexp(values, scale))
    while True:
        shift = min(shift, scale)
        # Every term at its largest and rounded up, with the intercept, must still fit.
        worst = np.bincount(rows, np.ldexp(np.abs(whole) * float(largest), shift - scale) + 1, model.n_scores)
        if (worst + np.ldexp(np.abs(intercepts), shift)).max() < 0.999 * 2.0 ** (
            bits - 1
        ):  # short of it by float's error
            break
        shift -= 1
    if not recipe.precise and scale - shift > 16:
        scale = shift + 16
        whole = rounded(np.ldexp(values, scale))
    seen = max(min(bound, _HEADROOM * largest_score), -2 * broken, 2.0**-60)
    output_shift = min(max(shift - floor_log2(INT32_MAX / seen), 0), 62) if bits == 64 else 0
    # A score of 1 to 31 bits must become a normal float, even once it is doubled 20 times.
    if not -76 <= shift - output_shift <= 126 or scale - shift > 62:
        raise DoesNotFit
    fixed_intercepts = rounded(np.ldexp(intercepts, shift))
    return whole, Sums(bits, shift, scale - shift, fixed_intercepts, math.floor(broken * 2.0**shift), output_shift)


class _Front(NamedTuple):
    """From readings to z."""

    inputs: Inputs
    mixing: Mixing | None
    scales: Array
    scale_shift: int
    stretch: Array  # of each dimension, by rounding


class _KernelBuilder:
    """Works in *units*: the size of 1 in `FixedKernel`'s z, measured in the model's transformed space."""

    def __init__(self, model: Model, recipe: Recipe, input_shift: InputShift) -> None:
        self.model, self.recipe, self.input_shift = model, recipe, input_shift
        terms = arrange(model, recipe.target)
        central = central_values(terms.vectors[model.n_classes * terms.lazy :])
        far = outlying(terms.vectors - central, recipe.outliers)
        if terms.lazy:
            # The classes' centres only guide the voting, so they keep their places and move onto the grid.
            far[: model.n_classes] = False
            near = terms.vectors[~far][model.n_classes :]
            terms.vectors[: model.n_classes] = np.clip(terms.vectors[: model.n_classes], near.min(0), near.max(0))
        self.terms, self.n_near = terms.reordered(np.argsort(far, kind="stable")), int((~far).sum())
        self.centre = model.transform.invert(central[None])[0]
        self.levels = 255 if recipe.target.precision == "int8" else 65535 if recipe.wide else 32767
        measured = self.terms.vectors[model.n_classes * terms.lazy : self.n_near]
        self.steps, self.on_grid = choose_steps(measured, self.levels)
        self.central = central
        if recipe.target.goal != "speed":
            # With the mean as its centre, a header needs no table to fill a missing reading from.
            mean = model.transform.apply(model.transform.mean[None])
            steps, on_grid = choose_steps(np.vstack([measured, mean]), self.levels)
            if on_grid or recipe.target.precision == "int16":
                self.steps, self.on_grid, self.central, self.centre = steps, on_grid, mean[0], inner_mean(model)
        self.gain_shift = 30 if recipe.wide else 15

    def plan(self, largest_score: float) -> FixedPlan:
        model, recipe = self.model, self.recipe
        inputs, kernel, worth = self._rbf() if model.kernel.name == "rbf" else self._dot_product()
        alphas = kernel.terms.alphas
        largest = ONE + 8 if recipe.precise else 65535
        values = alphas.values * worth[alphas.columns]
        whole, sums = _choose_sums(model, recipe, values, alphas.rows, largest, model.intercepts, largest_score)
        kernel = replace(kernel, terms=replace(kernel.terms, alphas=replace(alphas, values=whole)))
        return FixedPlan(model, recipe.target, recipe.wide, recipe.precise, inputs, sums, kernel=kernel)

    def _rbf(self) -> tuple[Inputs, FixedKernel, Array]:
        """The inputs, the kernel with real coefficients, and what 1 in each vector's kernel value is worth."""
        wide, table_bits = self.recipe.wide, table_bits_for(self.recipe.target.goal, self.recipe.in_bytes)
        length = 1 / math.sqrt(self.model.kernel.gamma * LOG2_E)  # the distance at which the kernel is a half
        farthest = _ROUNDING_ROOM * float(np.linalg.norm(self.terms.vectors - self.central, axis=1).max()) / length
        reach = math.sqrt(PRECISE_REACH if self.recipe.precise else NARROW_REACH)
        # |z| < radius keeps weights within their type, and t below (radius + farthest)^2 within its own.
        most_z, most_t = (2**30, 2.0**62) if wide else (32766, _GUARD_ROOM * 2.0**32)
        shift = floor_log2(
            min(most_t / ((2 * farthest + reach) ** 2 + 2 * self.recipe.in_bytes), (most_z / (farthest + reach)) ** 2)
        )
        if shift < (1 if wide else 16):
            raise DoesNotFit
        unit, radius = length / 2 ** (shift / 2), math.ceil((farthest + reach) * 2 ** (shift / 2))
        scales = raw_projection(self.model) / unit
        span = plausible_span(self.model, self.centre)
        if scales.ndim == 1:
            span = np.divide(radius, np.abs(scales), out=span, where=scales != 0)
        inputs, mixing, scales, scale_shift, stretch = self._mixed_front(scales) or self._front(scales, span)
        origin = transformed_origin(self.model, inputs.origin)
        vectors = (self.terms.vectors - origin) * stretch / unit
        steps = np.maximum(np.maximum(self.steps * stretch / unit, np.abs(vectors).max(axis=0) / 2**30), 1.0)
        dot_shift = math.ceil(math.log2(steps.max())) + 1
        gains, zeros, codes, steps = self._round(vectors, steps, 2.0 ** (dot_shift - 1))
        moved, gain_shift = (codes - zeros) * steps, self.gain_shift
        if self.recipe.precise and not wide:  # a weight has 32 bits, so it needs no shift to make room
            gain_shift, dot_shift = gain_shift - min(dot_shift, gain_shift), max(dot_shift - gain_shift, 0)
        # Rounding the weights moves t by at most this much. Adding it keeps t positive, and the coefficients undo it,
        # except for a vector so far out that its kernel value is noise: that one fades away.
        guards = np.ceil(np.abs(codes - zeros).sum(axis=1) * 2.0 ** (dot_shift - 1)) + 2**12 * wide + 1
        if self.recipe.in_bytes and guards.max() <= 2**shift:
            guards[:] = 2**shift  # which halves every kernel value, so coefficients that were whole stay so
        norms = np.square(moved).sum(axis=1)
        if ((radius + np.sqrt(norms)) ** 2 + 2 * guards).max() >= (2**63 if wide else 2**32):
            raise DoesNotFit
        terms = self._refitted(vectors * unit, moved * unit, codes)
        kernel = FixedKernel(
            scales, scale_shift, radius, gains, gain_shift, zeros, terms, len(codes) - self.n_near,
            rounded(norms + guards), dot_shift, shift, table_bits, mixing,
        )  # fmt: skip
        return inputs, kernel, 2 ** np.minimum(guards / 2**shift, 1.0) / (ONE if self.recipe.precise else 65535)

    def _dot_product(self) -> tuple[Inputs, FixedKernel, Array]:
        model, vectors = self.model, self.terms.vectors
        steps = np.maximum(self.steps, np.abs(vectors).max(axis=0) / 2**30)
        top = float(steps.max()) or 1.0
        gains, zeros, codes, steps = self._round(vectors - self.central, np.maximum(steps, top / 2**30), top)
        zeros = zeros - rounded(self.central / steps)
        moved = (codes - zeros) * steps
        span, projection = plausible_span(model, self.centre), raw_projection(model)
        widest = float((span * np.abs(projection) if projection.ndim == 1 else span @ np.abs(projection)).max()) or 1.0
        origin, scale = transformed_origin(model, self.centre), argument_scale(model)
        # The unit is as fine as z's 31 bits and the argument's 62 allow, and makes 1 in the dot product a power of two.
        farthest = float(np.abs(moved).sum(axis=1).max()) * 2 * widest * scale
        worst = farthest + float(np.abs(argument_offsets(model, moved, origin)).max()) or 1.0
        shift = min(floor_log2(min(2.0**60 / worst, 2.0**29 / (widest * top * scale))), 61)
        unit = 2.0**-shift / (top * scale)
        inputs, _, scales, scale_shift, _ = self._front(projection / unit, span)
        offsets = rounded(np.ldexp(argument_offsets(model, moved, transformed_origin(model, inputs.origin)), shift))
        worth = 1 / ONE
        if model.kernel.name == "poly":
            own = scale * np.square(moved).sum(axis=1) + abs(model.kernel.coef0)
            enough = max(own.max(), np.median(own) * 2 ** (_POLY_RANGE_BITS / model.kernel.degree)) or worst
            bits = max(floor_log2(min(worst, enough)) + 1 + shift, 30)
            if abs((bits - shift) * model.kernel.degree) > 900:
                raise DoesNotFit
            worth, shift = worth * 2.0 ** ((bits - shift) * model.kernel.degree), bits
        elif shift < 1:
            raise DoesNotFit
        kernel = FixedKernel(
            scales, scale_shift, math.ceil(min(2 * widest / unit, 2**30)), gains, self.gain_shift, zeros,
            self._refitted(vectors, moved, codes), len(codes) - self.n_near, offsets, 0, shift, 0,
        )  # fmt: skip
        return inputs, kernel, np.full(len(codes), worth)

    def _mixed_front(self, scales: Array) -> _Front | None:
        """For a projection that shrinking learnt: small whole weights on readings that are scaled by powers of two."""
        transform = self.model.transform
        if transform.projection is None or transform.clip_low is None or self.recipe.wide:
            return None
        limit = min(32767, 2**30 // (127 * len(scales)))
        inputs = choose_inputs(self.model, self.centre, self.centre - transform.clip_low, limit, self.input_shift)
        per_step = scales * inputs.step[:, None]
        if (weights := whole_multiples(per_step)) is None or not weights.any():
            return None
        # As for a reading below: 2^16 steps, each of a half to one unit, cover the kernel's reach.
        size = float(np.abs(per_step).max() / np.abs(weights).max())
        shift = -floor_log2(size) - 1
        coarse, shift = max(-shift, 0), max(shift, 0)
        if coarse > 8 or shift > 30:
            return None
        scale, ones = min(round(size * 2.0 ** (15 + shift - coarse)), 32767), np.ones(scales.shape[1], np.int64)
        stretch = scale / (size * 2.0 ** (15 + shift - coarse))
        return _Front(inputs, Mixing(weights, shift, 65535 >> coarse), scale * ones, 15 - coarse, stretch * ones)

    def _front(self, scales: Array, span: Array) -> _Front:
        wide, projects = self.recipe.wide, scales.ndim == 2
        limit = (2**24 if projects else 2**30 - 1) if wide else 32767 if projects else 65535
        inputs = choose_inputs(self.model, self.centre, span, limit, self.input_shift)
        per_step = (scales.T * inputs.step).T
        # A reading that is huge beside its spread has coarse steps. Fewer of them then cover the kernel's reach.
        coarse = 0 if wide or projects else min(floor_log2(max(np.abs(per_step).max(), 0.5)) + 1, 8)
        if coarse:
            inputs = choose_inputs(self.model, self.centre, span, limit >> coarse, self.input_shift)
            per_step = scales * inputs.step
        most = min(INT32_MAX, 2**61 // (limit * len(scales) ** projects)) if wide else 32767
        shift = (
            min(max(floor_log2(most / max(np.abs(per_step).max(), 2.0**-30)), 1), 60)
            if wide or projects
            else 15 - coarse
        )
        whole = rounded(np.clip(np.ldexp(per_step, shift), -most, most))
        if projects:
            return _Front(inputs, None, whole, shift, np.ones(scales.shape[1]))
        stretch = np.divide(np.ldexp(whole, -shift), per_step, np.ones(len(whole)), where=per_step != 0)
        return _Front(inputs, None, whole, shift, stretch)

    def _round(self, vectors: Array, steps: Array, full_gain: float) -> tuple[Array, Array, Array, Array]:
        """Gains, zero points, codes, and the steps as the gains have them. `full_gain` is the step of a gain of 1."""
        gains = rounded(np.minimum(np.ceil(steps / full_gain * 2**self.gain_shift), 2**self.gain_shift))
        steps = gains * full_gain / 2**self.gain_shift
        codes = rounded(vectors / steps)
        zeros = -codes[: self.n_near].min(axis=0, initial=0)
        codes += zeros
        codes[: self.n_near] = np.minimum(codes[: self.n_near], self.levels)
        return gains, zeros, codes, steps

    def _refitted(self, vectors: Array, moved: Array, codes: Array) -> Terms:
        alphas = self.terms.alphas
        # A narrow gain is coarse enough to move vectors that were on a grid, but a shrunk model's own fit is better.
        if not (self.on_grid and (self.recipe.wide or self.recipe.target.goal != "speed")):
            alphas = refit(self.model.kernel, vectors, moved, alphas)
        return Terms(codes, alphas, self.terms.lazy)
