"""A plan's constant tables, each in the narrowest C type that holds it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from svmkit.codegen.c_text import utf8
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import AVR_ARRAY_BYTES, Outline
from svmkit.codegen.plan.terms import class_masks
from svmkit.codegen.reference.baseline import usual_features
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.floating import LOG2_E, FloatPlan
from svmkit.codegen.reference.integers import (
    PRECISE_TABLE_BITS,
    exp2_table,
    narrowest_type,
    precise_table,
)
from svmkit.codegen.reference.ranges import FLOAT_MAX, fixed_limits
from svmkit.codegen.reference.terms import Terms
from svmkit.model import Model
from svmkit.types import Array

CHECKSUM_FACTOR = 16777619  # odd, so a change in any one word changes the checksum
_PER_FEATURE = "fine", "centre", "fill", "clip_low", "clip_high"
_MAY_BE_CONSTANT = *_PER_FEATURE, "scale", "count", "shift", "lowest", "highest", "lowest_fixed", "highest_fixed"
USUAL_ENTRY_BYTES = 3  # a shift and a spread


@dataclass(frozen=True, eq=False)
class CTable:
    """`NAME_impl_<name>_table`, whose entry i is read by `NAME_impl_<name>(i)`. It is stored flat."""

    name: str
    meaning: str
    values: Array

    @property
    def type(self) -> str:
        return "float" if self.values.dtype.kind == "f" else f"{self.values.dtype.name}_t"

    @property
    def is_constant(self) -> bool:
        """Its entries are all the same, so the header has that one number and no table."""
        flat = self.values.ravel()
        return self.name in _MAY_BE_CONSTANT and bool((flat == flat[0]).all())

    @property
    def size(self) -> int:
        return 0 if self.is_constant else self.values.nbytes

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


def table(name: str, meaning: str, values: Array) -> CTable:
    if values.dtype.kind == "f":
        values = np.clip(values, -FLOAT_MAX, FLOAT_MAX)
    return CTable(name, meaning, values.astype(narrowest_type(values)))


class Slot(NamedTuple):
    """A table that `_predict` may read."""

    entries: int  # 0 if the header does without it
    most_bytes: int  # of an entry
    meaning: str


def table_slots(o: Outline) -> dict[str, Slot]:
    """The tables that `_predict` reads. Their sizes are known before there is a model to fill them."""
    d, m, kernel = o.n_features, o.dimensions, o.kind != "linear"
    codes, unit = o.fixed and kernel, " In steps." * o.fixed
    element = {"float": 4, "int16": 2, "int8": 1}[o.precision]
    folds = o.projects and not o.mixing_bits
    scaler = "Scaler and projection, a row per feature." if folds else "The scaler and gamma in one factor."
    mixing = "The projection, a row per feature." + " A byte holds two weights, the first in its upper half." * (
        o.mixing_bits == 4
    )
    listed = "The coefficients that are not 0, vector by vector."
    slots = {
        "n_values": Slot(o.n_inputs, 1, "How many values each input has, or 0 for a reading."),
        "fine": Slot(d * o.fixed, 1, "Inside, a reading counts steps of 2^-fine."),
        "centre": Slot(d * (not o.direct), 4, f"Subtracted from each reading.{unit}"),
        "fill": Slot(d * o.fills, 4, f"What stands in for NaN: the training mean.{unit}"),
        "clip_low": Slot(d * o.clips, 4, f"Readings are raised to this.{unit}"),
        "clip_high": Slot(d * o.clips, 4, "And lowered to this."),
        "weight": Slot(
            d * o.n_scores * (not kernel),
            o.coefficient_bytes,
            f"A row for each {'feature' if o.fixed else 'score'}, with the scaler folded in.",
        ),
        "mixing": Slot(d * m * o.mixing_bits // 8, 1, mixing),
        "scale": Slot(m * (d if folds else 1) * kernel, o.number_bytes, scaler),
        "gain": Slot(m * codes, o.number_bytes, "The size of a step on each dimension's grid."),
        "zero": Slot(m * codes, 4 if o.wide else element, "The code that means 0 in each dimension."),
        "vector": Slot(
            (o.n_vectors - o.n_outliers) * o.row_length, element, f"A row {'of codes ' * codes}for each vector."
        ),
        "outlier": Slot(o.n_outliers * m, 4, "The last vectors, which lie off that grid's ends."),
        "offset": Slot(
            o.n_vectors * (not o.differences),
            8 if o.wide else 4,
            "The part of each vector's kernel argument that does not depend on the readings.",
        ),
        "halving": Slot(
            2**o.table_bits * (codes and not o.precise),
            4,
            "65535 * 2^(16 - f), at even steps of f from 0. Each lower half is a slope.",
        ),
        "power": Slot(
            2**PRECISE_TABLE_BITS * (codes and o.precise and o.kind != "poly"),
            4,
            "2^(30 - f), at even steps of f from 0.",
        ),
        "intercept": Slot(o.n_scores, 8 if o.long_sums else 4, "Where each sum starts."),
        "coefficient": Slot(o.n_coefficients, o.coefficient_bytes, listed)
        if o.sparse
        else Slot(o.n_vectors * o.n_scores, o.coefficient_bytes, "Each vector's coefficient in each score."),
        "target": Slot(o.n_coefficients * o.sparse, o.score_index_bytes, "The score that each of them adds to."),
        "count": Slot(o.n_vectors * (o.sparse and not o.lazy), o.score_index_bytes, "How many each vector has."),
        "first": Slot((o.n_vectors + 1) * o.lazy, 4, "Where each vector's begin, and the last one's end."),
        "classes": Slot(
            (o.n_vectors + 1) * o.lazy, 4, "A bit for each class whose votes need the vector, and a last 0."
        ),
    }
    return {name: slot for name, slot in slots.items() if slot.entries}


def most_table_bytes(o: Outline) -> int:
    """For any plan of this outline. A learnt projection has one scale, and limits that are the same in steps."""
    constant = ("scale", *_PER_FEATURE[0 if o.shared else 3 :]) if o.mixing_bits else ()
    return sum(slot.entries * slot.most_bytes for name, slot in table_slots(o).items() if name not in constant)


def prediction_tables(plan: Plan) -> list[CTable]:
    outline = Outline.of(plan)
    values = _float_values(plan) if isinstance(plan, FloatPlan) else _fixed_values(plan, outline)
    if plan.model.categories is not None:
        values["n_values"] = plan.model.categories.counts.astype(np.uint8)
    if plan.kernel is not None:
        values |= _coefficient_values(plan.kernel.terms, outline)
    # The dot products rely on the types of the codes, so those are not narrowed.
    return [
        (CTable if name in ("vector", "outlier", "mixing", "n_values") else table)(name, slot.meaning, values[name])
        for name, slot in table_slots(outline).items()
    ]


def other_tables(plan: Plan) -> Iterator[CTable]:
    """What only the range check, the `_fixed` calls, the probabilities and a baseline read."""
    model = plan.model
    low, high = model.features.limits()
    yield table("lowest", "The lowest plausible reading of each feature.", low)
    yield table("highest", "The highest.", high)
    if model.features.had_gaps.any():
        yield table("may_be_missing", "1 for a feature that had gaps in training.", model.features.had_gaps)
    if isinstance(plan, FixedPlan):
        shifts = plan.inputs.shifts
        low, high = fixed_limits(model.features, shifts)
        yield table("shift", "A fixed-point reading is the reading times 2^shift.", shifts)
        yield table("lowest_fixed", "The lowest plausible fixed-point reading.", low)
        yield table("highest_fixed", "The highest.", high)
    if model.task == "novelty":
        usual = model.adaptation.usual if model.adaptation else usual_features(model)
        also = ", and last the oddness," * (model.adaptation is not None)
        yield CTable("usual_shift", f"Each feature{also} counts units of 2^-shift here.", usual.shifts.astype("i1"))
        yield CTable("usual_spread", "Its usual distance from its mean.", usual.spreads.astype("u2"))
        if model.adaptation is None:
            yield CTable("usual_centre", "That mean.", usual.centres.astype("i4"))
    if model.calibration is not None:
        yield table(
            "odds_slope", "log2 of a score's odds is slope * score + offset.", model.calibration.slopes * LOG2_E
        )
        yield table("odds_offset", "The offsets.", model.calibration.offsets * LOG2_E)


def label_tables(model: Model) -> list[CTable]:
    if not model.class_names:
        return []
    texts = [utf8(label) + b"\0" for label in model.class_names]
    return [
        table("label_byte", "The labels in UTF-8, each ended by 0.", np.frombuffer(b"".join(texts), np.uint8)),
        table("label_start", "Where each begins.", np.cumsum([0, *map(len, texts[:-1])])),
    ]


def _float_values(plan: FloatPlan) -> dict[str, Any]:
    transform, kernel = plan.model.transform, plan.kernel
    values = {
        "centre": plan.centres,
        "fill": transform.mean,
        "clip_low": transform.clip_low,
        "clip_high": transform.clip_high,
    }
    if kernel is not None:
        values |= {"scale": kernel.scales, "vector": kernel.terms.vectors, "offset": kernel.offsets}
    return values | {"weight": plan.weights, "intercept": plan.intercepts}


def _fixed_values(plan: FixedPlan, outline: Outline) -> dict[str, Any]:
    inputs, kernel = plan.inputs, plan.kernel
    values = {"fine": inputs.fine, "centre": inputs.centres, "fill": inputs.fills}
    values |= {"clip_low": inputs.low, "clip_high": inputs.high, "intercept": plan.sums.intercepts}
    if kernel is None:
        return values | {"weight": np.transpose(np.asarray(plan.weights))}
    near, outliers = np.split(kernel.terms.vectors, [len(kernel.offsets) - kernel.n_outliers])
    values |= {"scale": kernel.scales, "gain": kernel.gains, "zero": kernel.zeros, "offset": kernel.offsets}
    near = np.pad(near, [(0, 0), (0, outline.row_length - outline.dimensions)])
    if (mixing := kernel.mixing) is not None:
        weights = mixing.weights
        values["mixing"] = (weights if mixing.bits == 8 else weights[:, ::2] * 16 + weights[:, 1::2] % 16).astype("i1")
    values |= {"vector": near.astype(f"u{plan.precision}"), "outlier": outliers.astype(np.int32)}
    return values | {"halving": exp2_table(kernel.table_bits), "power": precise_table()}


def _coefficient_values(terms: Terms, outline: Outline) -> dict[str, Any]:
    alphas = terms.alphas
    if not outline.sparse:
        return {"coefficient": alphas.dense().T.astype(alphas.values.dtype)}
    by_vector, counts = (
        np.argsort(alphas.columns, kind="stable"),
        np.bincount(alphas.columns, minlength=alphas.n_vectors),
    )
    return {
        "coefficient": alphas.values[by_vector],
        "target": alphas.rows[by_vector],
        "count": counts,
        "first": np.r_[0, np.cumsum(counts)],
        "classes": np.r_[class_masks(alphas, outline.n_classes), 0] if outline.lazy else None,
    }


def checksum(tables: Iterable[CTable]) -> int:
    """total = total * CHECKSUM_FACTOR + word, modulo 2^32, over each entry's 32-bit words, low word first."""
    words = np.concatenate([_words(entry) for entry in tables])
    powers = np.cumprod(np.r_[1, np.full(len(words) - 1, CHECKSUM_FACTOR)], dtype=np.uint32)
    return int((words * powers[::-1]).sum(dtype=np.uint32))


def _words(entry: CTable) -> Array:
    flat = entry.values.ravel()
    return flat.astype(flat.dtype.newbyteorder("<")).view("<u4") if flat.itemsize >= 4 else flat.astype(np.uint32)
