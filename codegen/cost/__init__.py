"""The flash, RAM and cycles that a prediction takes when GCC builds it at -Os, worked out with no compiler.

Tables and arrays are counted exactly. Code, stack frames and cycles come from measured.json, which
`python -m tests.codegen.measure_costs` writes.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from svmkit.budget import Cost
from svmkit.codegen.cost.parts import Counts, Parts, array_bytes, extra_parts, prediction_parts, window_parts
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.stream import StreamPlan, detector_bytes
from svmkit.codegen.plan.tables import USUAL_ENTRY_BYTES, most_table_bytes, prediction_tables
from svmkit.codegen.plan.window import feature_tables
from svmkit.signals.window import Window
from svmkit.targets import CORES, check_chip
from svmkit.types import Cpu

_FAR_TABLES = 1.002  # code grows a little with the tables that it has to reach across
_ALARM_CYCLES = 160  # it is a few dozen instructions, with one short loop on an AVR
_FLAGGING_CYCLES = 12  # for a push to mark its window as new, with two stores
_CALLERS_STACK = 56  # for the frames of a stream's calls, above the model's own
# A little above the most that was measured on any core of the kind: flash, stack, and cycles for each input, for each
# categorical one, and for each value.
_EXPANDING = {"avr": (500, 12, 100, 110, 48), "others": (220, 20, 26, 40, 16)}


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


def extra_table_bytes(outline: Outline) -> int:
    return outline.range_bytes + USUAL_ENTRY_BYTES * (outline.n_features + 1) * outline.adapts


class _Piece(NamedTuple):
    """Of the way from features to an answer."""

    tables: float
    flash: float
    most_flash: float
    stack: float
    cycles: float


def _piece(cpu: Cpu, parts: Parts, tables: int, arrays: int) -> _Piece:
    return _Piece(
        tables,
        tables + likely(cpu, parts.family, "flash", parts.code),
        tables * _FAR_TABLES + most(cpu, parts.family, "flash", parts.code),
        arrays + most(cpu, parts.family, "stack", parts.code),
        _ALARM_CYCLES if parts.family == "alarm" else most(cpu, parts.family, "cycles", parts.work),
    )


def _expanding(outline: Outline, cpu: Cpu) -> _Piece:
    """From categorical inputs to features: two short loops, which are the same in every header."""
    flash, stack, for_an_input, for_a_code, for_a_value = _EXPANDING["avr" if CORES[cpu].family == "avr" else "others"]
    n_values = outline.n_features - outline.n_inputs + outline.n_categorical
    cycles = for_an_input * (outline.n_inputs + 2) + for_a_code * outline.n_categorical + for_a_value * n_values
    return _Piece(0, flash * 0.82, flash, stack + 4 * outline.n_features, cycles)


def _cost(outline: Outline, window: Window | None, cpu: Cpu, tables: int, pages: int) -> Cost:
    check_chip(cpu)
    core, paging = CORES[cpu], _measured(cpu)["page"]
    own = _piece(cpu, prediction_parts(outline), tables, array_bytes(outline, core.short_lanes))
    if outline.watches or outline.rejects:
        values = 4 * outline.n_features * (outline.adapts and window is None)
        extra = _piece(cpu, extra_parts(outline, window), extra_table_bytes(outline), values)
        # Firmware that learns has no use for `_predict`, so it pays for one or the other.
        own = _Piece(*(max(a, b) if outline.adapts else a + max(b, 0) for a, b in zip(own, extra, strict=True)))
    if outline.n_inputs:
        own = _Piece(*map(sum, zip(own, _expanding(outline, cpu), strict=True)))
    _, flash, most_flash, ram, cycles = own
    flash, most_flash, push = flash + pages * paging["flash"], most_flash + 2 * pages * paging["flash"], 0.0
    cycles += (
        pages * paging["cycles"] * (outline.n_vectors + max(outline.n_vectors, outline.n_features) * outline.n_scores)
    )
    tables = int(own.tables)
    if window is not None:
        parts, (held, working) = window_parts(window, outline), window_ram(outline, window)
        features = _piece(cpu, parts, window_table_bytes(window), working)
        tables, flash, most_flash = (
            tables + int(features.tables),
            flash + features.flash,
            most_flash + features.most_flash,
        )
        ram, cycles = held + max(ram + _CALLERS_STACK, features.stack), cycles + features.cycles
        push = most(cpu, parts.family, "push", parts.push or {}) + _FLAGGING_CYCLES * outline.watches
    ram += outline.watch_bytes
    fits = not core.flash or (flash <= core.flash and ram <= core.ram)
    bounds = math.ceil(most_flash), math.ceil(ram), math.ceil(cycles + push), math.ceil(push)
    return Cost(tables, round(flash), *bounds, fits)


def _measured(cpu: Cpu) -> Any:
    return _measurements()[CORES[cpu].costs_like or cpu]


@cache
def _measurements() -> Any:
    return json.loads(Path(__file__).with_name("measured.json").read_text(encoding="utf-8"))
