"""The leads that a header gives its detector."""

import numpy as np

from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.integers import rescale
from svmkit.model import Model
from svmkit.signals.events import LEAD_SHIFT, as_leads, differences
from svmkit.types import Array


def as_exported(model: Model) -> Plan | Model:
    """A model that was sized for integers answers in them, so that its events are the board's to the last one."""
    return make_plan(model) if model.precision in ("int8", "int16") else model


def leads_of(source: Plan | Model, X: Array) -> Array:
    """Windows x events, from the windows' features."""
    missing = np.isnan(X[:, 0])
    if not isinstance(source, FixedPlan):
        return as_leads(rescale(np.clip(differences(source.scores(X)), -1e3, 1e3), LEAD_SHIFT), missing)
    halves = source.scores_fixed(source.inputs.exactly(X)) >> 1
    return as_leads(rescale(differences(halves), LEAD_SHIFT + 1 - source.score_shift), missing)
