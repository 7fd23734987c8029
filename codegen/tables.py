"""A plan's constant tables, each in the narrowest C type that holds it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmkit.codegen.fixed import FixedPlan
from svmkit.codegen.floating import LOG2_E, FloatPlan
from svmkit.codegen.integers import INT32_MAX, exp2_table, rescale
from svmkit.codegen.plan import Plan
from svmkit.codegen.terms import Terms, class_masks, is_compact
from svmkit.model import Model
from svmkit.types import Array

AVR_ARRAY_BYTES = 32767
_SUMS_IN_REGISTERS = 3  # for so few scores, adding a zero is quicker than skipping it
_INTEGER_TYPES = ("uint8", "int8", "uint16", "int16", "int32", "uint32", "int64")
_FLOAT_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Table:
    """`NAME_<name>_table`, whose entry i is read by `NAME_<name>(i)`. It is stored flat, and printed in rows."""

    name: str
    meaning: str
    values: Array

    @property
    def type(self) -> str:
        return "float" if self.values.dtype.kind == "f" else f"{self.values.dtype.name}_t"

    @property
    def page(self) -> int:
        """The entries in one array on AVR: whole rows, within the compiler's limit."""
        row = self.values[0].size if self.values[0].nbytes <= AVR_ARRAY_BYTES else 1
        return int(AVR_ARRAY_BYTES // (row * self.values.itemsize) * row)

    def pages(self) -> list[Array]:
        whole_rows = self.page >= self.values[0].size
        values = self.values if whole_rows else self.values.ravel()
        rows = self.page // values[0].size
        return [values[start : start + rows] for start in range(0, len(values), rows)]


def table(name: str, meaning: str, values: Array) -> Table:
    if values.dtype.kind == "f":
        return Table(name, meaning, np.clip(values, -_FLOAT_MAX, _FLOAT_MAX).astype(np.float32))
    low, high = int(values.min()), int(values.max())
    narrowest = next(kind for kind in _INTEGER_TYPES if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)
    return Table(name, meaning, values.astype(narrowest))


def prediction_tables(plan: Plan) -> list[Table]:
    """What `_predict` reads."""
    tables = list(_float_tables(plan) if isinstance(plan, FloatPlan) else _fixed_tables(plan))
    if plan.kernel is not None:
        tables += _coefficient_tables(plan.kernel.terms, plan.model)
    return tables


def other_tables(plan: Plan) -> Iterator[Table]:
    """What only the range check, the `_fixed` calls and the probabilities read."""
    model = plan.model
    low, high = model.features.limits()
    yield table("lowest", "The lowest plausible reading of each feature.", low)
    yield table("highest", "The highest.", high)
    if model.features.had_gaps.any():
        yield table("may_be_missing", "1 for a feature that had gaps in training.", model.features.had_gaps)
    if isinstance(plan, FixedPlan):
        shifts = plan.inputs.shifts
        yield table("shift", "A fixed-point reading is the reading times 2^shift.", shifts)
        yield table("lowest_fixed", "The lowest plausible fixed-point reading.", rescale(low, shifts))
        yield table("highest_fixed", "The highest.", np.minimum(rescale(high, shifts), INT32_MAX - 1))
    if model.calibration is not None:
        yield table(
            "odds_slope", "log2 of a score's odds is slope * score + offset.", model.calibration.slopes * LOG2_E
        )
        yield table("odds_offset", "The offsets.", model.calibration.offsets * LOG2_E)


def coefficient_bytes(n_vectors: int, n_scores: int, n_coefficients: int, size: int) -> tuple[int, int]:
    """What the coefficients take in full, and without their zeros."""
    index = 1 if n_scores < 256 else 2 if n_scores < 65536 else 4
    return n_vectors * n_scores * size, n_vectors * index + n_coefficients * (size + index)


def _float_tables(plan: FloatPlan) -> Iterator[Table]:
    model, transform, kernel = plan.model, plan.model.transform, plan.kernel
    if model.features.had_gaps.any():
        fills = np.where(model.features.had_gaps, transform.mean, -plan.largest_reading)
        yield table("fill", "What stands in for NaN: the training mean, where training had gaps.", fills)
    if transform.clip_low is not None and transform.clip_high is not None:
        yield table("clip_low", "Readings are raised to this.", transform.clip_low)
        yield table("clip_high", "And lowered to this.", transform.clip_high)
    if plan.centres is not None:
        yield table("centre", "Subtracted from each reading.", plan.centres)
    if plan.weights is not None:
        yield table("weight", "A row of weights for each score, with the scaler folded in.", plan.weights)
    if kernel is not None:
        yield table("scale", _scale_meaning(kernel.scales), kernel.scales)
        yield table("vector", "A row for each vector.", kernel.terms.vectors)
        if kernel.offsets is not None:
            yield table("offset", _OFFSET_MEANING, kernel.offsets)
    yield table("intercept", "Where each score starts.", plan.intercepts)


def _fixed_tables(plan: FixedPlan) -> Iterator[Table]:
    model, inputs, kernel = plan.model, plan.inputs, plan.kernel
    yield table("fine", "Inside, a reading counts steps of 2^-fine.", inputs.fine)
    yield table("centre", "Subtracted from each reading, in steps.", inputs.centres)
    if model.features.had_gaps.any():
        yield table(
            "fill", "The steps for a missing reading: the training mean, where training had gaps.", inputs.fills
        )
    if model.transform.clip_low is not None:
        yield table("clip_low", "Steps are raised to this.", inputs.low)
        yield table("clip_high", "And lowered to this.", inputs.high)
    if plan.weights is not None:
        yield table("weight", "A row of weights for each score, with the scaler folded in.", plan.weights)
    if kernel is not None:
        near, outliers = np.split(kernel.terms.vectors, [len(kernel.offsets) - kernel.n_outliers])
        yield table("scale", _scale_meaning(kernel.scales), kernel.scales)
        yield table("gain", "The size of a step on each dimension's grid.", kernel.gains)
        yield table("zero", "The code that means 0 in each dimension.", kernel.zeros)
        yield Table("vector", "A row of codes for each vector.", near.astype(f"u{plan.precision}"))
        if kernel.n_outliers:
            yield Table("outlier", "The last vectors, which lie off that grid's ends.", outliers.astype(np.int32))
        yield table("offset", _OFFSET_MEANING, kernel.offsets)
        if not plan.wide:
            yield table("halving", "65535 * 2^-f, at even steps of f from 0 to 1.", exp2_table(kernel.table_bits))
    yield table("intercept", "Where each sum starts.", plan.sums.intercepts)


_OFFSET_MEANING = "The part of each vector's kernel argument that does not depend on the readings."


def _scale_meaning(scales: Array) -> str:
    return "The scaler and gamma in one factor." if scales.ndim == 1 else "Scaler and projection, a row per feature."


def _coefficient_tables(terms: Terms, model: Model) -> Iterator[Table]:
    alphas = terms.alphas
    by_vector = np.argsort(alphas.columns, kind="stable")
    listed = table("coefficient", "The coefficients that are not 0, vector by vector.", alphas.values[by_vector])
    full, sparse = coefficient_bytes(alphas.n_vectors, model.n_scores, len(by_vector), listed.values.itemsize)
    if not terms.lazy and (full <= sparse or (model.n_scores <= _SUMS_IN_REGISTERS and not is_compact(model))):
        matrix = alphas.dense().T.astype(listed.values.dtype)
        yield Table("coefficient", "Each vector's coefficient in each score.", matrix)
        return
    yield listed
    yield table("target", "The score that each of them adds to.", alphas.rows[by_vector])
    yield table("count", "How many each vector has.", np.bincount(alphas.columns, minlength=alphas.n_vectors))
    if terms.lazy:
        yield table(
            "classes", "A bit for each class whose votes need the vector.", class_masks(alphas, model.n_classes)
        )
