"""How closely a header's answers match its model's, and the refusal of one that is materially wrong."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.plan.fixed import DoesNotFit
from svmkit.codegen.plan.overflow import TooLargeForFloat, overflow_as
from svmkit.codegen.plan.probes import margins, probe_rows, relative_error, typical_margin
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.inputs import InputShift
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.types import Array, Precision

# Ten times what a plan aims for: a header is refused only if it is plainly wrong.
_MOST_ERROR = {"classify": 0.05, "novelty": 0.05, "regress": 0.02}  # see `relative_error`
_MOST_CHANGED = 0.01  # the share of labels, near-ties aside
LEAST_CLASS_AGREEMENT = 0.95  # or a rare class could be lost whole
_NEAR_TIE = 0.02  # of a typical margin
_FALLBACKS: tuple[Precision, ...] = ("int16", "float")


@dataclass(frozen=True)
class Agreement:
    n_rows: int
    same_labels: int | None  # None in regression
    worst_error: float
    mean_error: float
    acceptable: bool


def measure(model: Model, rows: Array, scores: Array) -> Agreement:
    """Compare a header's scores with the model's."""
    wanted = model.plain_scores(rows)
    errors = np.abs(scores - wanted)
    if (plausible := model.in_range(rows)).any():  # a wild row's label counts, but its score may be of any size
        errors = errors[plausible]
    same, acceptable = None, relative_error(model, wanted, scores) <= _MOST_ERROR[model.task]
    if model.rule != "value":
        got = model.decide(scores)
        same = int((got == model.decide(wanted)).sum())
        acceptable &= _clearly_changed(model, wanted, got).mean() <= _MOST_CHANGED
        acceptable &= class_agreement(model, wanted, got) >= LEAST_CLASS_AGREEMENT
    return Agreement(len(rows), same, float(errors.max()), float(errors.mean()), bool(acceptable))


def class_agreement(model: Model, wanted: Array, got: Array) -> float:
    """The least share of any class's rows that keep their class in `got`, near-ties aside. `wanted` holds scores."""
    answers = model.decide(wanted)
    lost = np.bincount(answers, _clearly_changed(model, wanted, got))
    return float(1 - (lost * (lost > 1) / np.maximum(np.bincount(answers), 1)).max())  # one row may be chance


def _clearly_changed(model: Model, wanted: Array, got: Array) -> Array:
    answers = model.decide(wanted)
    clear = np.abs(margins(model, wanted, answers)) > _NEAR_TIE * typical_margin(model, wanted)
    return np.asarray(clear & (got != answers))


@overflow_as(TooLargeForFloat)
def checked_plan(
    model: Model, precision: Precision | None = None, data: Any = None, input_shift: InputShift = None
) -> tuple[Plan, Agreement]:
    """The plan, and its agreement on `data` or else on rows made from what the model holds."""
    precision = precision or model.precision or "float"
    try:
        plan = make_plan(model, precision, input_shift)
    except DoesNotFit:
        rows = _rows(model, data)
        raise SvmkitError(f"{precision} cannot span this model's numbers: {_remedy(model, precision, rows)}") from None
    rows = _rows(model, data)
    agreement = measure(model, rows, plan.scores(rows))
    if not agreement.acceptable:
        raise SvmkitError(f"in {precision}, {_fault(agreement)}: {_remedy(model, precision, rows)}")
    if input_shift is not None and isinstance(plan, FixedPlan):
        pinned = measure(model, rows, np.ldexp(plan.scores_fixed(plan.quantize(rows)), -plan.score_shift))
        if not pinned.acceptable:
            raise SvmkitError(f"with this --input-shift, {_fault(pinned)}: use a larger shift")
    return plan, agreement


def _rows(model: Model, data: Any) -> Array:
    if data is None:
        rows = probe_rows(model)
        if model.transform.projection is None:
            return np.where(model.features.whole, np.rint(rows), rows)
        return rows
    rows = model.rows(data)
    if not len(rows):
        raise SvmkitError("the data has no rows to check the header on: give other rows, or none")
    return rows


def _fault(agreement: Agreement) -> str:
    scores = f"scores would be out by {agreement.mean_error:.3g} on average"
    if agreement.same_labels is None:
        return scores
    return f"{agreement.n_rows - agreement.same_labels} of {agreement.n_rows} labels would change and {scores}"


def _remedy(model: Model, refused: Precision, rows: Array) -> str:
    for precision in _FALLBACKS:
        with contextlib.suppress(SvmkitError):
            if precision != refused and measure(model, rows, make_plan(model, precision).scores(rows)).acceptable:
                return f"use --precision {precision}"
    return "no precision serves this model, so retrain it with --scale standard or a smaller C"
