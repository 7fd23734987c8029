"""From a model to a plan: every table, format and bound of its header."""

import contextlib
from typing import Literal, TypeAlias, get_args

import numpy as np

from svmkit.codegen.fixed import FixedPlan
from svmkit.codegen.floating import FloatPlan, float_plan
from svmkit.codegen.formats import DoesNotFit, Recipe, fixed_plan
from svmkit.codegen.inputs import InputShift
from svmkit.codegen.overflow import TooLargeForFloat, overflow_as
from svmkit.codegen.probes import probe_rows, relative_error
from svmkit.codegen.terms import is_compact, linear_form
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.types import Array, Precision

Plan: TypeAlias = FloatPlan | FixedPlan

# The range of a feature that nothing is known about. It excludes no real reading, and is useless for fixed point.
UNKNOWN_REACH = 1e9

_GOOD_ENOUGH = 0.005  # relative error in the deciding score
_GOOD_ENOUGH_FOR_NARROW = 0.007  # since wide arithmetic is several times slower
_CHANGED_BY_CHANCE = 0.015  # the share of labels that a good plan may change on a few hundred rows
_WILD = 16  # a score this many times a large one is an outlier's, and may saturate
_FEW_SCORES = 16  # with more, 32-bit sums are tried first for the sake of RAM
_WORTH_THE_COST = 0.5  # a dearer recipe must cut the error to this share


@overflow_as(TooLargeForFloat)
def make_plan(model: Model, precision: Precision | None = None, input_shift: InputShift = None) -> Plan:
    """The cheapest plan in this precision that is accurate, or else the most accurate. The model alone decides it."""
    if model.kernel.name == "custom":
        raise SvmkitError("a model with its own kernel cannot be exported: use rbf, linear, poly or sigmoid")
    precision = precision or model.precision or "float"
    if precision not in get_args(Precision):
        raise SvmkitError(f"there is no precision {precision!r}: use float, int16 or int8")
    if precision == "float":
        if input_shift is not None:
            raise SvmkitError("--input-shift is for fixed point: add --precision int16 or int8")
        return float_plan(model)
    if np.all(model.features.low == -UNKNOWN_REACH):
        raise SvmkitError(
            "fixed point needs the features' ranges, which this imported model lacks: "
            "pass the training rows to from_sklearn, or use --precision float"
        )
    rows = probe_rows(model)
    wanted = model.plain_scores(rows)
    sizes = np.abs(wanted).max(axis=1)
    largest_score = float(min(sizes.max(), _WILD * np.quantile(sizes, 0.9)))
    best, least = None, np.inf
    for recipe in _recipes(model, precision):
        if recipe.wide and least <= _GOOD_ENOUGH_FOR_NARROW:
            break
        with contextlib.suppress(DoesNotFit), overflow_as(DoesNotFit):
            plan = fixed_plan(model, recipe, largest_score, input_shift)
            error = _error(model, wanted, plan.scores(rows))
            if error <= _GOOD_ENOUGH:
                return plan
            if error < _WORTH_THE_COST * least:
                best, least = plan, error
    if best is None:
        raise DoesNotFit
    return best


def _error(model: Model, wanted: Array, got: Array) -> float:
    """Where many rows are near-ties, as between classes that overlap, even a small error changes many labels."""
    changed = 0.0 if model.rule == "value" else float(np.mean(model.decide(got) != model.decide(wanted)))
    return max(relative_error(model, wanted, got), changed if changed > _CHANGED_BY_CHANCE else 0.0)


def _recipes(model: Model, precision: Literal["int16", "int8"]) -> list[Recipe]:
    """Cheapest first."""
    kernel, int8 = model.kernel.name, precision == "int8"
    sums = [False, True] if model.n_scores > _FEW_SCORES and kernel != "poly" else [True]
    if linear_form(model) is not None:
        narrow = [Recipe(precision, byte_weights=True)] * int8 + [Recipe(precision)]
        return narrow + [Recipe(precision, True, long_sums) for long_sums in sums]
    if is_compact(model):
        return [Recipe(precision, wide=kernel != "rbf", long_sums=kernel == "poly")]
    shares = (0.0, 0.02, 0.1, 0.25) if int8 else (0.0, 0.02)
    narrow = [Recipe(precision, outliers=share) for share in shares[: 1 + int8] if kernel == "rbf"]
    return narrow + [Recipe(precision, True, long_sums, share) for long_sums in sums for share in shares]
