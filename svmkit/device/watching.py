"""A header's alarm and learning: a whole run on the host, and some of its steps on a core, which is far slower."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmkit.codegen.header import baseline_bytes
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.reference.baseline import Baseline
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.device import rig
from svmkit.device.calls import Call, Calls
from svmkit.device.sources import render
from svmkit.device.tools import TooLarge
from svmkit.model import Model
from svmkit.types import Array, Cpu

_STEPS = 40  # of learning, and as many of judging
_TIMED_ROWS, _TIMED_COUNT = 12, 100


class HostRun(NamedTuple):
    """Each has an entry for each row that was not learnt, but `baselines`, which has the words after every row."""

    flagged: Array
    alarm: Array
    furthest: Array
    baselines: Array


def on_the_host(header: str, plan: Plan, inputs: Array, learnt: Array, **how: Any) -> HostRun:
    """The rows to learn go first. `how` is for `rig.run`."""
    order = np.argsort(~learnt, kind="stable")
    rows = np.column_stack([learnt, inputs.reshape(len(inputs), -1)])[order]
    call = Call("watch_step", "float", rows.shape[1], "int32_t", 3 + Outline.of(plan).baseline_bytes // 4)
    values = rig.run(_with_rig(header, plan.model, "run"), call, rows, **how).values
    verdicts, alarms, furthest = values[learnt.sum() :, :3].T
    return HostRun(verdicts == 1, alarms == 1, furthest, values[:, 3:])


def repeats_on(cpu: Cpu, header: str, plan: Plan, X: Array, learnt: Array, run: HostRun) -> bool | None:
    """From the host's baseline, each step gives the host's next one and its verdict. None if the chip has no room."""
    count, whole = int(learnt.sum()), isinstance(plan, FixedPlan) and plan.model.window is not None
    X, before = np.vstack([X[learnt], X[~learnt]]), np.vstack([0 * run.baselines[0], run.baselines[:-1]])
    with np.errstate(over="ignore"):
        readings = plan.inputs.exactly(X) if isinstance(plan, FixedPlan) and whole else X.astype("<f4").view("<i4")
    learning, judging = np.arange(min(count, _STEPS)), np.arange(count, len(X), (len(X) - count) // _STEPS + 1)
    rows = np.column_stack([np.arange(len(X)) < count, before, readings])[np.r_[learning, judging]]
    call = Call("watch_step", "int32_t", rows.shape[1], "int32_t", 1 + before.shape[1])
    with suppress(TooLarge):
        values = rig.run(
            _with_rig(header, plan.model, "step", suffix="_fixed" * whole), call, rows, cpu, count=0
        ).values
        same = np.array_equal(values[:, 1:], run.baselines[np.r_[learning, judging]])
        return same and np.array_equal(values[len(learning) :, 0] == 1, run.flagged[judging - count])
    return None


def measured(header: str, model: Model, inputs: Array, cpu: Cpu) -> tuple[rig.Run, int | None]:
    """Firmware that learns and watches: a run of its answers, and the cycles for its slowest call of either kind."""
    plain = Calls.of(model).predict_input
    call = replace(plain, function="watch_predict", stream=plain.stream and replace(plain.stream, name="watch"))
    inputs, check = inputs[:: len(inputs) // _TIMED_ROWS + 1], 0
    if model.adaptation is not None:
        usual = model.adaptation.usual
        held = baseline_bytes(model, Baseline(usual, 0 * usual.centres, usual.spreads), _TIMED_COUNT)
        check = int.from_bytes(held[:4], "little")
    uses = ["judging"] + ["learning"] * (model.adaptation is not None)
    runs = [rig.run(_with_rig(header, model, use, check=check, count=_TIMED_COUNT), call, inputs, cpu) for use in uses]
    flash = rig.flash_bytes(_with_rig(header, model, "size"), call, cpu)
    slowest = max(run.worst("cycles") or 0 for run in runs)
    return replace(runs[0], flash=flash, ram=max(run.ram or 0 for run in runs)), slowest or None


def _with_rig(header: str, model: Model, use: str, **values: object) -> str:
    return header + render(
        "rig/watch.c", use=use, window=model.window, alarm=model.alarm, adapts=model.adaptation, **values
    )
