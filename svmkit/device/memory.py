"""Whether a program fits a chip, known before it runs."""

from functools import cache
from pathlib import Path

from svmkit.codegen.cost import cost
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.stream import state_bytes
from svmkit.device.image import read_references
from svmkit.device.tools import TooLarge

_LEAST_STACK = 128
_UNSEEN_STACK = 48  # the compiler's own routines, the serial hooks and an interrupt


def check_fits(plan: Plan, chip: str, flash: int, ram: int) -> None:
    """Refuse a hopeless model at once, and with its size, which a failing compiler would not give."""
    size = cost(plan).tables
    if size > flash:
        raise TooLarge(chip, f"its {plan.precision} tables alone take {size:,} bytes of flash, of {flash:,}")
    if plan.model.window is not None and (state := state_bytes(plan.model)) > ram - _LEAST_STACK:
        remedy = "shrinking cannot cut that, so train again with --cpu, a longer --hop or a shorter --window"
        raise TooLarge(chip, f"a stream's state alone takes {state:,} bytes of RAM, of {ram:,}", remedy)


def stack_bound(*objects: Path) -> int:
    """For objects that call one another in this order, built with -fstack-usage and a section for each function."""
    return sum(map(_deepest_calls, objects)) + _UNSEEN_STACK


def _deepest_calls(path: Path) -> int:
    # The report and the object spell a compiler's copies of a function differently: `f.part` and `f.part.0`.
    frames: dict[str, int] = {}
    for line in path.with_suffix(".su").read_text(encoding="utf-8", errors="replace").splitlines():
        place, size, _ = line.split("\t")
        name = place.rpartition(":")[2].partition(".")[0]
        frames[name] = max(frames.get(name, 0), int(size))
    callees = read_references(path)

    @cache
    def depth(function: str) -> int:
        below = max(map(depth, callees.get(function, set()) - {function}), default=0)
        return frames.get(function.partition(".")[0], 0) + below

    return max(map(depth, [*callees, *frames]))
