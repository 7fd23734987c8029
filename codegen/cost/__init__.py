"""The flash, RAM and cycles that a prediction takes when GCC builds it at -Os, worked out with no compiler.

Tables and arrays are counted exactly. Code, stack frames and cycles come from measured.json, which
`python -m tests.codegen.measure_costs` writes.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from svmkit.budget import Cost
from svmkit.codegen.cost.parts import Counts, array_bytes, prediction_parts, window_parts
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.stream import StreamPlan, detector_bytes
from svmkit.codegen.plan.tables import most_table_bytes, prediction_tables
from svmkit.codegen.plan.window import feature_tables
from svmkit.signals.window import Window
from svmkit.targets import CORES, check_chip
from svmkit.types import Cpu

_FAR_TABLES = 1.002  # code grows a little with the tables that it has to reach across
_CALLERS_STACK = 56  # for the frames of a stream's calls, above the model's own


def cost(plan: Plan, cpu: Cpu | None = None) -> Cost:
    """On the plan's own core, unless another is given."""
    tables = prediction_tables(plan)
    size, pages = sum(table.size for table in tables), sum(len(table.pages()) - 1 for table in tables)
    return _cost(Outline.of(plan), plan.model.window, cpu or plan.target.cpu, size, pages)


def outline_cost(outline: Outline, window: Window | None, cpu: Cpu) -> Cost:
    """For any plan of this outline, since it takes every table in its widest type."""
    return _cost(outline, window, cpu, most_table_bytes(outline), 0)


def likely_cycles(outline: Outline, cpu: Cpu) -> float:
    parts = prediction_parts(outline)
    return likely(cpu, parts.family, "cycles", parts.work)


def likely(cpu: Cpu, family: str, figure: str, counts: Counts) -> float:
    """As likely as not. The figure is `flash`, `stack`, `cycles` or `push`."""
    each = _measured(cpu)[family][figure]["parts"]
    return float(sum(count * each[part][0] for part, count in counts.items() if count and part in each))


def most(cpu: Cpu, family: str, figure: str, counts: Counts) -> float:
    fitted = _measured(cpu)[family][figure]
    each = fitted["parts"]
    return float(
        fitted["margin"] + sum(count * sum(each[part]) for part, count in counts.items() if count and part in each)
    )


def window_table_bytes(window: Window) -> int:
    return len(window.axes) + len(window.feature_names) + sum(table.size for table in feature_tables(window))


def window_ram(outline: Outline, window: Window) -> tuple[int, int]:
    """What is held throughout, which is a stream's state and the features, and what working those out adds."""
    stream, n_arrays = StreamPlan(window), 1 if outline.fixed and outline.rule != "value" else 2
    held = stream.state_bytes + 4 * n_arrays * len(window.feature_names)
    held += (detector_bytes(outline.n_classes - 1) + 6 * outline.n_scores) * outline.detects
    # A stream of band levels needs no frame on the stack, and a whole window needs less than that stream's state.
    frame = stream.spectrum_bytes(1) * (not window.holds_bands)
    return held, stream.pooling_bytes + frame + stream.axis_bytes * (stream.holds in ("blocks", "samples"))


def _cost(outline: Outline, window: Window | None, cpu: Cpu, tables: int, pages: int) -> Cost:
    check_chip(cpu)
    core, parts = CORES[cpu], [prediction_parts(outline)]
    paging = _measured(cpu)["page"]
    ram = array_bytes(outline, core.short_lanes) + most(cpu, parts[0].family, "stack", parts[0].code)
    if window is not None:
        parts.append(window_parts(window, outline))
        (held, working), tables = window_ram(outline, window), tables + window_table_bytes(window)
        ram = held + max(ram + _CALLERS_STACK, working + most(cpu, parts[1].family, "stack", parts[1].code))
    flash = tables + pages * paging["flash"] + sum(likely(cpu, own.family, "flash", own.code) for own in parts)
    most_flash = (
        tables * _FAR_TABLES
        + 2 * pages * paging["flash"]
        + sum(most(cpu, own.family, "flash", own.code) for own in parts)
    )
    cycles = sum(most(cpu, own.family, "cycles", own.work) for own in parts)
    cycles += (
        pages * paging["cycles"] * (outline.n_vectors + max(outline.n_vectors, outline.n_features) * outline.n_scores)
    )
    push = sum(most(cpu, own.family, "push", own.push) for own in parts if own.push)
    fits = not core.flash or (flash <= core.flash and ram <= core.ram)
    bounds = math.ceil(most_flash), math.ceil(ram), math.ceil(cycles + push), math.ceil(push)
    return Cost(tables, round(flash), *bounds, fits)


def _measured(cpu: Cpu) -> Any:
    return _measurements()[CORES[cpu].costs_like or cpu]


@cache
def _measurements() -> Any:
    return json.loads(Path(__file__).with_name("measured.json").read_text(encoding="utf-8"))
