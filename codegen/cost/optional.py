"""What each optional call adds to the flash of firmware that predicts already."""

from typing import NamedTuple

from svmkit.codegen.cost import likely
from svmkit.codegen.cost.parts import Counts
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.tables import label_tables, other_tables, prediction_tables
from svmkit.codegen.selftest import known_answers
from svmkit.types import Cpu

_READS = {"in_range": ("lowest", "highest", "may_be_missing"), "probabilities": ("odds_slope", "odds_offset")}


class OptionalCall(NamedTuple):
    tables: int  # bytes that only it reads
    code: Counts


def optional_calls(plan: Plan) -> dict[str, OptionalCall]:
    model, outline, others = plan.model, Outline.of(plan), list(other_tables(plan))
    tables = {call: [table for table in others if table.name in names] for call, names in _READS.items()}
    if outline.novelty:
        tables["furthest"] = [table for table in others if table.name.startswith("usual_")]
    tables["label_copy"] = label_tables(model)
    tables["self_test"] = [*others, *tables["label_copy"], *known_answers(plan)]
    flags = {"base": 1, "fixed": outline.fixed, "kernel": outline.kind != "linear", "precise": outline.precise}
    flags |= {"unrolled": outline.unrolling, "window": model.window is not None}
    flags |= {"tables": sum(table.size > 0 for table in (*others, *prediction_tables(plan)))}
    paid = {"furthest": outline.adapts, "in_range": outline.rejects}  # whose tables its predictions read anyway
    return {
        call: OptionalCall(0 if paid.get(call) else sum(table.size for table in own), flags)
        for call, own in tables.items()
        if own
    }


def optional_flash(plan: Plan, cpu: Cpu) -> dict[str, int]:
    """As likely as not."""
    calls = optional_calls(plan).items()
    return {name: call.tables + max(round(likely(cpu, "optional", name, call.code)), 0) for name, call in calls}
