"""The active set: the variables that have not been shrunk away, with their marks, gradients and cached rows."""

import numpy as np

from svmkit.solver.gradient import update
from svmkit.solver.jit import inlined, internal
from svmkit.solver.kernels import TABLE, Source, arrange
from svmkit.solver.lanes import if_greater, largest, load, maximum, peek, poke, splat, store, width
from svmkit.solver.pairs import mark
from svmkit.solver.state import Batch, Workspace
from svmkit.types import Array


@inlined
def whole_panels(size: int, lanes: int) -> int:
    return (size + lanes - 1) // lanes * lanes


@inlined
def bar(up: Array, down: Array, position: int) -> None:
    """Mark a position as unable to move on any side."""
    for side in range(len(up)):
        poke(up, side * up.shape[1] + position, np.inf)
        poke(down, side * up.shape[1] + position, -np.inf)


@inlined
def is_free(alpha: float, low: float, high: float) -> bool:
    return alpha != 0 and low < alpha < high


@inlined
def side_of(sides: int, high: float) -> int:
    return 1 if sides == 2 and high <= 0 else 0


@inlined
def mark_variable(batch: Batch, up: Array, down: Array, position: int, variable: int) -> None:
    alpha, low, high = peek(batch.alpha, variable), peek(batch.low, variable), peek(batch.high, variable)
    if batch.sides == 2:
        bar(up, down, position)
    mark(up, down, side_of(batch.sides, high) * up.shape[1] + position, alpha, low, high, batch.epsilon)


@internal
def activate(source: Source, batch: Batch, space: Workspace, size: int, keep_cache: bool) -> None:
    """Make the first `size` positions the active set."""
    active, span = space.active, whole_panels(size, width(source.values))
    for position in range(span):
        variable = peek(space.variables, min(position, size - 1))
        poke(active.rows, position, peek(batch.rows, variable))
        if not keep_cache:
            poke(active.slots, position, -1)
        mark_variable(batch, space.up, space.down, position, variable)
    for padding in range(size, span):
        bar(space.up, space.down, padding)
    space.states[0, 0], space.states[0, 1] = space.states[0, 0] if keep_cache else 0, 1
    if source.form != TABLE:
        arrange(source.values, active.rows, span, active.panels)


@internal
def measure_gap(space: Workspace, sides: int, span: int) -> float:
    """The worst violation in the active set. Also sets `extremes`."""
    gradient, gap = space.job.gradient, -np.inf
    for side in range(sides):
        rise = fall = splat(gradient, -np.inf)
        for k in range(0, span, width(gradient)):
            at = side * space.up.shape[1] + k
            rise = maximum((load(gradient, k) + load(space.up, at)) * -1.0, rise)
            fall = maximum(load(gradient, k) + load(space.down, at), fall)
        space.extremes[side, 0], space.extremes[side, 1] = -largest(rise), largest(fall)
        gap = max(gap, space.extremes[side, 1] - space.extremes[side, 0])
    return gap


@internal
def count_movable(space: Workspace, span: int) -> int:
    """Flag, in `movable`, the variables that some partner could move."""
    gradient, lanes = space.job.gradient, width(space.job.gradient)
    total = splat(gradient, 0.0)
    for k in range(0, span, lanes):
        g, flags = load(gradient, k), splat(gradient, 0.0)
        for side in range(len(space.up)):
            at, least, most = side * space.up.shape[1] + k, space.extremes[side, 0], space.extremes[side, 1]
            flags = if_greater(g + load(space.down, at), least, 1.0, flags)
            flags = if_greater((g + load(space.up, at)) * -1.0, -most, 1.0, flags)
        store(space.movable, k, flags)
        total += flags
    store(space.found, 0, total)
    count = 0
    for lane in range(lanes):
        count += int(space.found[lane])
    return count


@internal
def shrink(batch: Batch, space: Workspace, size: int, movable: int, kept: int, saved: int) -> None:
    """Move `kept` variables, all the movable among them, to the front with their cached rows; note their alphas."""
    variables, gradient, slots, cache = space.variables, space.job.gradient, space.active.slots, space.active.cache
    came_from, front, spare = space.active.rows, 0, kept - movable
    for position in range(size):
        spare -= peek(space.movable, position) == 0
        if peek(space.movable, position) or spare >= 0:
            variables[front], variables[position] = variables[position], variables[front]
            gradient[front], gradient[position] = gradient[position], gradient[front]
            came_from[front], slots[front] = position, slots[position]
            space.saved_variables[saved + front] = variables[front]
            space.saved_alpha[saved + front] = batch.alpha[variables[front]]
            front += 1

    # In the order of their slots, every value moves towards the start, so none is overwritten before it is read.
    span, owners, filled = whole_panels(size, width(cache)), space.movable, 0
    n_cached = space.states[0, 0] // span
    for row in range(n_cached):
        owners[row] = -1
    for position in range(kept):
        if slots[position] >= 0:
            owners[slots[position] // span] = position
    for row in range(n_cached):
        if owners[row] >= 0:
            slots[int(owners[row])] = filled
            for k in range(kept):
                poke(cache, filled + k, peek(cache, row * span + peek(came_from, k)))
            filled += kept
    space.states[0, 0] = filled


@internal
def catch_up(source: Source, batch: Batch, space: Workspace, saved: int, count: int, start: int, size: int) -> None:
    """Apply what has changed in `count` saved variables to the gradients from `start` on."""
    job, pending = space.job, 0
    for k in range(saved, saved + count):
        variable = space.saved_variables[k]
        if batch.alpha[variable] != space.saved_alpha[k]:
            job.rows[pending], job.slots[pending] = batch.rows[variable], -1
            job.steps[pending] = batch.alpha[variable] - space.saved_alpha[k]
            pending += 1
        if pending == len(job.rows) or (pending > 0 and k == saved + count - 1):
            stop = whole_panels(size, width(source.values))
            update(source, space.active, job, space.scratch, start, stop, pending, pending)
            pending = 0
