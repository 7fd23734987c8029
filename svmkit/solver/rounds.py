"""One round: choose a working set, optimise it, and update the active gradients."""

import numpy as np

from svmkit.solver.active import bar, is_free, mark_variable, side_of, whole_panels
from svmkit.solver.gradient import update
from svmkit.solver.jit import internal
from svmkit.solver.kernels import Source
from svmkit.solver.lanes import if_greater, load, maximum, splat, store, width
from svmkit.solver.pairs import optimise_pairs
from svmkit.solver.state import Batch, Settings, Workspace

WORKING_SIZE = 512


@internal
def choose(batch: Batch, space: Workspace, span: int, previous: int) -> int:
    """Fill the working set: free variables from the last round, then the worst violator from each of many buckets.

    Buckets cost one pass, and give a more varied set than the worst violators overall, which tend to be neighbours.
    """
    positions, gradient, found = space.work.positions, space.job.gradient, space.found
    lanes, count = width(gradient), 0
    for k in range(previous):
        variable = space.variables[positions[k]]
        if is_free(batch.alpha[variable], batch.low[variable], batch.high[variable]):
            positions[count] = positions[k]
            count += 1
    surplus = max(count - WORKING_SIZE // 2, 0)  # the oldest give way
    count -= surplus
    for k in range(count):
        positions[k] = positions[k + surplus]
        bar(space.up, space.down, positions[k])
    for search in range(2 * batch.sides):
        side, falling = search // 2, search % 2
        marks, sign = (space.down, 1.0) if falling else (space.up, -1.0)
        threshold = sign * space.extremes[side, 1 - falling]
        buckets = max((WORKING_SIZE - count) // (2 * batch.sides - search) // lanes, 1) * lanes
        for first in range(0, min(buckets, span), lanes):
            best, where = splat(gradient, threshold), splat(gradient, -1.0)
            for k in range(first, span, buckets):
                wish = (load(gradient, k) + load(marks, side * marks.shape[1] + k)) * sign
                where, best = if_greater(wish, best, k, where), maximum(wish, best)
            store(found, 0, where)
            for lane in range(lanes):
                if found[lane] >= 0:
                    positions[count] = int(found[lane]) + lane
                    bar(space.up, space.down, positions[count])  # not twice
                    count += 1
    return count


@internal
def run_round(
    source: Source, batch: Batch, space: Workspace, settings: Settings, size: int, count: int, goal: float, limit: int
) -> tuple[int, int, float]:
    """Optimise the working set, and update the active gradients. Returns steps, changed variables and cycles spent."""
    work, job, active, lanes = space.work, space.job, space.active, width(source.values)
    whole = size <= settings.whole_size
    block, state = (active, space.states[0]) if whole else (space.work_block, space.states[1])
    span, active_span = whole_panels(count, lanes), whole_panels(size, lanes)
    for k in range(span):
        position = work.positions[k] = work.positions[k] if k < count else 0
        variable = space.variables[position]
        work.alpha[k], work.low[k], work.high[k] = batch.alpha[variable], batch.low[variable], batch.high[variable]
        # Only differences matter, and they keep more bits in float32 when measured from the middle.
        side = side_of(batch.sides, work.high[k])
        middle = (space.extremes[side, 0] + space.extremes[side, 1]) / 2
        work.gradient[k] = job.gradient[position] - (middle if abs(middle) < np.inf else 0.0)
        work.diagonal[k] = source.diagonal[active.rows[position]]
        work.known[k] = -np.inf if active.slots[position] >= 0 else 0.0
        mark_variable(batch, work.up, work.down, k, variable)
        if not whole:
            block.rows[k], block.slots[k] = active.rows[position], -1
    for padding in range(count, span):
        bar(work.up, work.down, padding)
    if not whole:
        state[0] = state[1] = 0
    steps = optimise_pairs(source, block, active, state, work, span, batch.sides, batch.epsilon, goal, limit)

    changed = missing = 0
    for cached in range(2):
        for k in range(count):
            position = work.positions[k]
            variable, slot = space.variables[position], active.slots[position]
            if work.alpha[k] != batch.alpha[variable] and (slot >= 0) == cached:
                # A variable that has reached a bound seldom moves again, so its row is not worth the memory.
                keep = slot < 0 and settings.caching and is_free(work.alpha[k], work.low[k], work.high[k])
                if keep and space.states[0, 0] + active_span <= len(active.cache):
                    slot = active.slots[position] = space.states[0, 0]
                    space.states[0, 0] += active_span
                job.rows[changed], job.slots[changed] = active.rows[position], slot
                job.steps[changed] = work.alpha[k] - batch.alpha[variable]
                batch.alpha[variable] = work.alpha[k]
                changed += 1
                missing += 1 - cached
            if cached:
                mark_variable(batch, space.up, space.down, position, variable)
    update(source, active, job, space.scratch, 0, active_span, changed, missing)
    cycles = steps * (span * 0.8 + 150) + active_span * (missing * settings.row_cost + (changed - missing) * 0.3 + 2)
    if not whole:
        cycles += state[0] * settings.row_cost * 1.5 + span * (source.values.shape[1] + 60)
    return steps, changed, cycles
