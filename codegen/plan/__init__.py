"""From a model to a plan: every table, format and bound of its header."""

import contextlib
import itertools
from typing import TypeAlias

import numpy as np

from svmkit.codegen.plan.fixed import DoesNotFit, Recipe, fixed_plan
from svmkit.codegen.plan.floating import float_plan
from svmkit.codegen.plan.overflow import TooLargeForFloat, overflow_as
from svmkit.codegen.plan.probes import probe_rows, relative_error
from svmkit.codegen.plan.rounding import is_in_bytes
from svmkit.codegen.plan.terms import linear_form
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.floating import FloatPlan
from svmkit.codegen.reference.inputs import InputShift
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.targets import Target
from svmkit.types import Array, Precision

Plan: TypeAlias = FloatPlan | FixedPlan

# The range of a feature that nothing is known about. It excludes no real reading, and is useless for fixed point.
UNKNOWN_REACH = 1e9

# Set by trial, so that every table in benchmarks/agreement.py keeps 99.9% of its labels.
_GOOD_ENOUGH = 0.005  # relative error in the deciding score
_GOOD_ENOUGH_TO_STAY = 0.007  # since dearer arithmetic, or more than a few outliers, would be much slower
_FEW = 0.02
_CHANGED_BY_CHANCE = 0.015  # the share of labels that a good plan may change on a few hundred rows
_WILD = 16  # a score this many times a large one is an outlier's, and may saturate
_FEW_SCORES = 16  # with more, 32-bit sums are tried first for the sake of RAM
_WORTH_THE_COST = 0.5  # a dearer recipe must cut the error to this share


@overflow_as(TooLargeForFloat)
def make_plan(model: Model, precision: Target | Precision | None = None, input_shift: InputShift = None) -> Plan:
    """The cheapest plan that is accurate, or else the most accurate. A bare precision means `model.target` in it."""
    if model.kernel.name == "custom":
        raise SvmkitError("a model with its own kernel cannot be exported: use rbf, linear, poly or sigmoid")
    target = precision if isinstance(precision, Target) else model.target(precision)
    if target.precision == "float":
        if input_shift is not None:
            raise SvmkitError("--input-shift is for fixed point: add --precision int16 or int8")
        return float_plan(model, target)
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
    for recipe in _recipes(model, target):
        if (
            best
            and least <= _GOOD_ENOUGH_TO_STAY
            and ((recipe.precise, recipe.wide) != (best.precise, best.wide) or recipe.outliers > _FEW)
        ):
            break
        with contextlib.suppress(DoesNotFit), overflow_as(DoesNotFit):
            plan = fixed_plan(model, recipe, largest_score, input_shift)
            error = _error(model, wanted, plan.scores(rows))
            if error <= _GOOD_ENOUGH:
                return plan
            if error < _WORTH_THE_COST * least or (error <= _GOOD_ENOUGH_TO_STAY < least and not recipe.wide):
                best, least = plan, error
    if best is None:
        raise DoesNotFit
    return best


def _error(model: Model, wanted: Array, got: Array) -> float:
    """Where many rows are near-ties, as between classes that overlap, even a small error changes many labels."""
    changed = 0.0 if model.rule == "value" else float(np.mean(model.decide(got) != model.decide(wanted)))
    return max(relative_error(model, wanted, got), changed if changed > _CHANGED_BY_CHANCE else 0.0)


def _recipes(model: Model, target: Target) -> list[Recipe]:
    """Cheapest first."""
    kernel, int8 = model.kernel.name, target.precision == "int8"
    sums = [False, True] if model.n_scores > _FEW_SCORES and kernel != "poly" else [True]
    if linear_form(model) is not None:
        narrow = [Recipe(target, in_bytes=True)] * int8 + [Recipe(target)]
        return narrow + [Recipe(target, "wide", long_sums) for long_sums in sums]
    if target.goal != "speed" and kernel == "rbf":
        return [Recipe(target, in_bytes=int8 and is_in_bytes(model.alphas.values))]
    if target.goal != "speed":
        return [Recipe(target, "wide", long_sums=kernel == "poly")]
    shares = (0.0, 0.02, 0.1, 0.25) if int8 else (0.0, 0.02)
    narrow = [Recipe(target, outliers=share) for share in shares[: 1 + 2 * int8] if kernel == "rbf"]
    dearer = itertools.product(("precise", "wide") if kernel == "rbf" else ("wide",), sums, shares)
    return narrow + [Recipe(target, *choices) for choices in dearer]
