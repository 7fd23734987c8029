"""The flash and RAM that a prediction takes when GCC links it at -Os, worked out with no compiler.

Tables are counted exactly. Code and stack frames come from measured.json, which
`python -m tests.codegen.measure_costs` writes.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from svmkit.codegen.cost.parts import array_bytes, family, prediction_parts, window_code
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.stream import StreamPlan, detector_bytes
from svmkit.codegen.plan.tables import prediction_tables, table_slots
from svmkit.codegen.plan.window import feature_tables
from svmkit.signals.window import Window
from svmkit.targets import CORES, check_chip
from svmkit.types import Cpu

_DETECTOR_FRAME = 32  # bytes of stack for one more call


@dataclass(frozen=True)
class Cost:
    """In bytes. For a model of windows it is the way from raw samples to the answer, with a stream's state."""

    tables: int
    flash: int  # tables, code and library routines, as likely as not
    most_flash: int  # no less than the true figure
    ram: int
    fits: bool  # False only for a chip, such as an ATmega, that is too small


def cost(plan: Plan, cpu: Cpu | None = None) -> Cost:
    """On the plan's own core, unless another is given."""
    tables = prediction_tables(plan)
    size, pages = sum(table.values.nbytes for table in tables), sum(len(table.pages()) - 1 for table in tables)
    return _cost(Outline.of(plan), plan.model.window, cpu or plan.target.cpu, size, pages)


def outline_cost(outline: Outline, window: Window | None, cpu: Cpu) -> Cost:
    """For any plan of this outline, since it takes every table in its widest type."""
    return _cost(outline, window, cpu, sum(slot.entries * slot.most_bytes for slot in table_slots(outline).values()), 0)


def code_bytes(cpu: Cpu, name: str, parts: Mapping[str, float]) -> int:
    """For a family of `parts.py`, or for `window` or `spectrum`."""
    costs = _measured()[cpu][name]["parts"]
    return round(sum(count * costs.get(part, 0.0) for part, count in parts.items()))


def window_table_bytes(window: Window) -> int:
    return len(window.axes) + len(window.feature_names) + sum(table.values.nbytes for table in feature_tables(window))


def window_array_bytes(window: Window) -> int:
    """The features as integers and as floats, and one axis's sums, all on the stack."""
    stream = StreamPlan(window)
    # A stream of band levels needs no frame on the stack, and a whole window needs less than that stream's state.
    return (
        8 * len(window.feature_names)
        + stream.pooling_bytes
        + stream.axis_bytes
        + stream.spectrum_bytes(1) * (not window.holds_bands)
    )


def _cost(outline: Outline, window: Window | None, cpu: Cpu, tables: int, pages: int) -> Cost:
    check_chip(cpu)
    core, measured = CORES[cpu], _measured()[cpu]
    paging = pages * measured["page"] * (core.family == "avr")
    code = {family(outline): prediction_parts(outline)}
    ram = array_bytes(outline, core.short_lanes)
    if window is not None:
        code.update([window_code(window, outline.detects)])
        tables += window_table_bytes(window)
        ram += window_array_bytes(window) + StreamPlan(window).state_bytes
    if outline.detects:  # its part of the state, and its scores and leads
        ram += detector_bytes(outline.n_classes - 1) + 6 * outline.n_scores + _DETECTOR_FRAME
    flash = tables + paging + sum(code_bytes(cpu, name, parts) for name, parts in code.items())
    ram += sum(measured[name]["stack"] for name in code)
    most_flash = flash + paging + sum(measured[name]["margin"] for name in code)
    return Cost(tables, flash, most_flash, ram, not core.flash or (flash <= core.flash and ram <= core.ram))


@cache
def _measured() -> Any:
    return json.loads(Path(__file__).with_name("measured.json").read_text(encoding="utf-8"))
