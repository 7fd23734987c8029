"""What a new model will cost on its chip, and the option that cuts a cost that is large."""

from contextlib import suppress
from typing import Any

import numpy as np

from svmkit.budget import Cost, time_text
from svmkit.codegen.cost import cost, outline_cost
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import Outline
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.targets import Target, clock_of

_PLANNED_VALUES = 50_000  # in the vectors; a larger model's plan would add noticeably to the wait
_LARGE_FLASH, _LARGE_RAM, _LONG_MICROSECONDS = 16 * 1024, 2048, 5000


def figures(model: Model) -> dict[str, Any] | None:
    """Ready for JSON. None for a model that cannot be exported."""
    target = model.target(model.precision or "int8")
    with suppress(SvmkitError):
        own, planned = _cost(model, target)
        return {
            **{"cpu": target.cpu, "mhz": clock_of(target.cpu, model.mhz), "precision": target.precision},
            **{"flash": own.most_flash, "ram": own.ram, "cycles": own.cycles, "push_cycles": own.push_cycles or None},
            "bound": planned,
        }
    return None


def lines(model: Model) -> list[str]:
    if (chip := figures(model)) is None:
        return []
    mhz, window = chip["mhz"], model.window
    text = [
        f"On {chip['cpu']} at {mhz:g} MHz, in {chip['precision']}: {'at most' if chip['bound'] else 'roughly'} "
        f"{chip['flash']:,} bytes of flash, {chip['ram']:,} of RAM and {time_text(chip['cycles'], mhz)} a prediction"
        + (f", and {time_text(chip['push_cycles'], mhz)} a push." if window else ".")
    ]
    microseconds = chip["cycles"] / mhz
    if window and window.rate and microseconds > (due := 1e6 * window.hop / window.rate):
        text.append(f"A window is due every {time_text(due, 1)}: to be sure of keeping up, give a shorter --time.")
    large = {"--flash 8k": chip["flash"] > _LARGE_FLASH}
    if window is None:  # whose features would set a floor under both
        large |= {"--time 1ms": microseconds > _LONG_MICROSECONDS, "--ram 1k": chip["ram"] > _LARGE_RAM}
    if model.precision is None and any(large.values()):
        options = " or ".join(filter(large.get, large))
        text.append(f"To cut that, add {options}: a far smaller model is often about as accurate.")
    return text


def _cost(model: Model, target: Target) -> tuple[Cost, bool]:
    """And whether it is that of a real plan. Otherwise it is for the cheapest arithmetic, with every vector used."""
    if model.precision or model.kernel.name in ("linear", "custom") or model.vectors.size <= _PLANNED_VALUES:
        return cost(make_plan(model, target)), True
    outline = Outline.of_vectors(model, target.precision, model.n_vectors, int(np.count_nonzero(model.alphas.values)))
    return outline_cost(outline.for_goal(target.goal, 2), model.window, target.cpu), False
