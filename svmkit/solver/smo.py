"""The one solver. For each of a batch of programs, it finds signed alphas that

    minimise    1/2 a'Ka + linear'a + epsilon |a|_1
    subject to  low <= a <= high,  and the sum of a staying what it was at the start.

With two sides, the variables that may be positive and those that may be negative each keep their own sum.

It works in rounds. A round picks a few hundred violators of the optimality conditions, runs SMO on those alone
(`pairs`), and then updates every gradient once (`gradient`). Variables that are stuck at a bound are shrunk away, in
nested levels, and each level is brought up to date and checked again before the solver ends.
"""

from typing import NamedTuple

import numpy as np

from svmkit.solver.atomics import fetch_add, read, write
from svmkit.solver.gradient import ABANDON, CARRY_ON, CLOSED, Job, update
from svmkit.solver.jit import entry, inlined, internal
from svmkit.solver.kernels import TABLE, Block, Source, arrange
from svmkit.solver.lanes import if_greater, largest, load, maximum, peek, poke, splat, store, width
from svmkit.solver.pairs import WorkingSet, mark, optimise_pairs
from svmkit.types import Array

# Columns of a batch's results. A side's level is the gradient that its free variables share.
ITERATIONS, GAP, OBJECTIVE, LEVEL, OTHER_LEVEL, FINISHED, ROUNDS, WORK, N_RESULTS = range(9)
MAX_DEPTH = 64
KEPT_SHARE = 0.75  # shrinking must drop at least a quarter, so all levels together hold under three times the first


class Batch(NamedTuple):
    """Programs end to end: program k has the variables from starts[k] up to starts[k + 1]."""

    starts: Array
    rows: Array
    linear: Array
    low: Array
    high: Array
    alpha: Array  # in: a feasible start; out: the solution
    gradient: Array  # Ka + linear. In: only if `gradient_known`; out: always
    results: Array
    order: Array  # programs, largest first
    taken: Array  # how many of them threads have begun
    sides: int
    epsilon: float
    gradient_known: bool


class Settings(NamedTuple):
    tol: float
    max_iterations: int
    working_size: int
    whole_size: int  # an active set up to this size is the working set
    caching: bool
    row_cost: float  # cycles for one kernel value
    inner_ratio: float
    inner_limit: float
    level_ratio: float
    theta: float
    keep_share: float


class Workspace(NamedTuple):
    """One thread's memory. The active set is the first positions of `variables`, and of the arrays in step with it."""

    variables: Array
    up: Array
    down: Array
    active: Block
    job: Job
    work: WorkingSet
    work_block: Block
    states: Array  # for each of the two blocks: its cache's fill, and whether its panels are laid out
    scratch: Array
    extremes: Array  # per side: the least slope upward and the greatest downward
    found: Array
    saved_variables: Array  # for each level of shrinking: its variables, and their alphas when it began
    saved_alpha: Array
    levels: Array  # for each level: the size and the goal of the one above


@inlined
def _whole_panels(size: int, lanes: int) -> int:
    return (size + lanes - 1) // lanes * lanes


@internal
def _mark_variable(batch: Batch, up: Array, down: Array, position: int, variable: int) -> None:
    """Set a position's marks. A variable of -1 is padding, which cannot move."""
    for side in range(batch.sides):
        at = side * up.shape[1] + position
        if variable < 0 or (batch.sides == 2 and (peek(batch.high, variable) > 0) == (side == 1)):
            poke(up, at, np.inf)
            poke(down, at, -np.inf)
        else:
            alpha, low, high = peek(batch.alpha, variable), peek(batch.low, variable), peek(batch.high, variable)
            mark(up, down, at, alpha, low, high, batch.epsilon)


@internal
def _activate(source: Source, batch: Batch, space: Workspace, size: int) -> None:
    """Make the first `size` positions the active set, with an empty cache."""
    active, span = space.active, _whole_panels(size, width(source.values))
    for position in range(span):
        variable = peek(space.variables, position) if position < size else -1
        poke(active.rows, position, peek(batch.rows, max(variable, 0)))
        poke(active.slots, position, -1)
        _mark_variable(batch, space.up, space.down, position, variable)
    space.states[0, 0], space.states[0, 1] = 0, 1
    if source.form != TABLE:
        arrange(source.values, active.rows, span, active.panels)


@internal
def _measure_gap(space: Workspace, sides: int, span: int) -> float:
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
def _choose(batch: Batch, space: Workspace, settings: Settings, span: int, previous: int) -> int:
    """Fill the working set: free variables from the last round, then the worst violator from each of many buckets.

    Buckets cost one pass, and give a more varied set than the worst violators overall, which tend to be neighbours.
    """
    positions, gradient, found = space.work.positions, space.job.gradient, space.found
    lanes, count = width(gradient), 0
    for k in range(previous):
        variable = space.variables[positions[k]]
        if batch.alpha[variable] != 0 and batch.low[variable] < batch.alpha[variable] < batch.high[variable]:
            positions[count] = positions[k]
            count += 1
    surplus = max(count - int(settings.working_size * settings.keep_share), 0)  # the oldest give way
    count -= surplus
    for k in range(count):
        positions[k] = positions[k + surplus]
        _mark_variable(batch, space.up, space.down, positions[k], -1)
    for search in range(2 * batch.sides):
        side, falling = search // 2, search % 2
        marks, sign = (space.down, 1.0) if falling else (space.up, -1.0)
        threshold = sign * space.extremes[side, 1 - falling]
        buckets = max((settings.working_size - count) // (2 * batch.sides - search) // lanes, 1) * lanes
        for first in range(0, min(buckets, span), lanes):
            best, where = splat(gradient, threshold), splat(gradient, -1.0)
            for k in range(first, span, buckets):
                wish = (load(gradient, k) + load(marks, side * marks.shape[1] + k)) * sign
                where, best = if_greater(wish, best, k, where), maximum(wish, best)
            store(found, 0, where)
            for lane in range(lanes):
                if found[lane] >= 0:
                    positions[count] = int(found[lane]) + lane
                    _mark_variable(batch, space.up, space.down, positions[count], -1)  # not twice
                    count += 1
    return count


@internal
def _round(
    source: Source, batch: Batch, space: Workspace, settings: Settings, size: int, count: int, goal: float, limit: int
) -> tuple[int, int, float]:
    """Optimise the working set, and update the active gradients. Returns steps, changed variables and cycles spent."""
    work, job, active, lanes = space.work, space.job, space.active, width(source.values)
    whole = size <= settings.whole_size
    block, state = (active, space.states[0]) if whole else (space.work_block, space.states[1])
    span, active_span = _whole_panels(count, lanes), _whole_panels(size, lanes)
    for k in range(span):
        position = work.positions[k] = work.positions[k] if k < count else 0
        variable = space.variables[position]
        work.alpha[k], work.low[k], work.high[k] = batch.alpha[variable], batch.low[variable], batch.high[variable]
        # Only differences matter, and they keep more bits in float32 when measured from the middle.
        side = 1 if batch.sides == 2 and work.high[k] <= 0 else 0
        middle = (space.extremes[side, 0] + space.extremes[side, 1]) / 2
        work.gradient[k] = job.gradient[position] - (middle if abs(middle) < np.inf else 0.0)
        work.diagonal[k] = source.diagonal[active.rows[position]]
        _mark_variable(batch, work.up, work.down, k, variable if k < count else -1)
        if not whole:
            block.rows[k], block.slots[k] = active.rows[position], -1
    if not whole:
        state[0] = state[1] = 0
    steps = optimise_pairs(source, block, active, state, work, span, batch.sides, batch.epsilon, goal, limit)

    changed = missing = 0
    for cached in range(2):
        for k in range(count):
            position = work.positions[k]
            variable, slot = space.variables[position], active.slots[position]
            if work.alpha[k] != batch.alpha[variable] and (slot >= 0) == cached:
                if slot < 0 and settings.caching and space.states[0, 0] + active_span <= len(active.cache):
                    slot = active.slots[position] = space.states[0, 0]
                    space.states[0, 0] += active_span
                job.rows[changed], job.slots[changed] = active.rows[position], slot
                job.steps[changed] = work.alpha[k] - batch.alpha[variable]
                batch.alpha[variable] = work.alpha[k]
                changed += 1
                missing += 1 - cached
            if cached:
                _mark_variable(batch, space.up, space.down, position, variable)
    update(source, active, job, space.scratch, 0, active_span, changed, missing)
    cycles = steps * (span * 0.8 + 150) + active_span * (missing * settings.row_cost + (changed - missing) * 0.3 + 2)
    if not whole:
        cycles += state[0] * settings.row_cost * 1.5 + span * (source.values.shape[1] + 60)
    return steps, changed, cycles


@inlined
def _stuck(space: Workspace, sides: int, position: int, theta: float) -> bool:
    """Whether no partner could move this variable."""
    g, stuck = peek(space.job.gradient, position), True
    for side in range(sides):
        at = side * space.up.shape[1] + position
        least, most = peek(space.extremes, 2 * side), peek(space.extremes, 2 * side + 1)
        margin = theta * (most - least) if most > least else 0.0
        stuck &= (g + peek(space.up, at) >= most - margin) & (g + peek(space.down, at) <= least + margin)
    return stuck


@internal
def _shrink(batch: Batch, space: Workspace, size: int, kept: int, saved: int, theta: float) -> None:
    """Move the variables that may still change to the front, and note the alphas of the first `kept`."""
    variables, gradient, front = space.variables, space.job.gradient, 0
    for position in range(size):
        if not _stuck(space, batch.sides, position, theta):
            variables[front], variables[position] = variables[position], variables[front]
            gradient[front], gradient[position] = gradient[position], gradient[front]
            front += 1
    for position in range(kept):
        space.saved_variables[saved + position] = variables[position]
        space.saved_alpha[saved + position] = batch.alpha[variables[position]]


@internal
def _catch_up(source: Source, batch: Batch, space: Workspace, saved: int, count: int, start: int, size: int) -> int:
    """Apply what has changed in `count` saved variables to the gradients from `start` on."""
    job, pending, total = space.job, 0, 0
    for k in range(saved, saved + count):
        variable = space.saved_variables[k]
        if batch.alpha[variable] != space.saved_alpha[k]:
            job.rows[pending], job.slots[pending] = batch.rows[variable], -1
            job.steps[pending] = batch.alpha[variable] - space.saved_alpha[k]
            pending += 1
        if pending == len(job.rows) or (pending > 0 and k == saved + count - 1):
            stop = _whole_panels(size, width(source.values))
            update(source, space.active, job, space.scratch, start, stop, pending, pending)
            total += pending
            pending = 0
    return total


@internal
def _finish(batch: Batch, space: Workspace, size: int, result: Array) -> None:
    """Hand back the gradient, the objective and each side's level."""
    objective = 0.0
    for position in range(size):
        variable, g = space.variables[position], space.job.gradient[position]
        alpha, batch.gradient[variable] = batch.alpha[variable], g
        objective += alpha * (g + batch.linear[variable]) / 2 + batch.epsilon * abs(alpha)
    result[OBJECTIVE] = objective
    for side in range(batch.sides):
        total, free = 0.0, 0
        for position in range(size):
            if space.up[side, position] == space.down[side, position]:
                total += space.job.gradient[position] + space.up[side, position]
                free += 1
        least, most = space.extremes[side, 0], space.extremes[side, 1]
        bracket = most if least == np.inf else least if most == -np.inf else (least + most) / 2
        result[LEVEL + side] = total / free if free else bracket


@internal
def _solve(source: Source, batch: Batch, space: Workspace, settings: Settings, program: int) -> None:
    result, first, lanes = batch.results[program], batch.starts[program], width(source.values)
    size = batch.starts[program + 1] - first
    for position in range(size):
        variable = space.variables[position] = space.saved_variables[position] = first + position
        space.saved_alpha[position] = batch.alpha[variable] if batch.gradient_known else 0.0
        space.job.gradient[position] = batch.gradient[variable] if batch.gradient_known else batch.linear[variable]
    for position in range(size, _whole_panels(size, lanes)):
        space.job.gradient[position] = 0.0
    depth = saved = count = iterations = rounds = 0
    _activate(source, batch, space, size)
    result[WORK] = _catch_up(source, batch, space, 0, size, 0, size) * size * settings.row_cost

    goal, cycles, stalled = settings.tol, 0.0, False
    while read(space.job.signal, 0) != ABANDON:
        span = _whole_panels(size, lanes)
        gap = result[GAP] = _measure_gap(space, batch.sides, span)
        # Even when time is up a program gets one round, so that every pair of classes has some boundary.
        spent = iterations >= settings.max_iterations or (rounds > 0 and read(space.job.signal, 0) != CARRY_ON)
        if not gap >= goal or spent or stalled:
            if depth == 0:
                break
            depth, saved, kept = depth - 1, saved - size, size
            size, goal = int(space.levels[depth, 0]), space.levels[depth, 1]
            _activate(source, batch, space, size)
            result[WORK] += _catch_up(source, batch, space, saved, kept, kept, size) * (
                size - kept
            ) * settings.row_cost + size * (source.values.shape[1] + 20)
            count = 0
            continue

        # Shrink once the work that it would have saved exceeds what it costs to lay out and cache the rows again.
        overhead = 2.0 * size * (space.active.panels.size // len(space.variables) + 20)
        if cycles > overhead and depth < MAX_DEPTH:
            movable = 0
            for position in range(size):
                movable += not _stuck(space, batch.sides, position, settings.theta)
            kept = _whole_panels(max(movable, 1), lanes)
            overhead += min(space.states[0, 0] // span, kept) * kept * settings.row_cost
            if kept <= KEPT_SHARE * size and cycles * (1 - kept / size) > overhead:
                _shrink(batch, space, size, kept, saved, settings.theta)
                space.levels[depth, 0], space.levels[depth, 1] = size, goal
                depth, saved, size, span = depth + 1, saved + kept, kept, kept
                goal, cycles, count = max(goal, settings.level_ratio * gap), 0.0, 0
                _activate(source, batch, space, size)
                result[WORK] += size * (source.values.shape[1] + 20)

        if size <= settings.whole_size:
            count, inner_goal = size, max(0.9 * goal, 1e-4 * gap)
            for position in range(size):
                space.work.positions[position] = position
        else:
            count, inner_goal = (
                _choose(batch, space, settings, span, count),
                max(0.5 * goal, settings.inner_ratio * gap),
            )
        limit = min(int(settings.inner_limit * max(count, 64)), settings.max_iterations - iterations)
        steps, changed, cost = _round(source, batch, space, settings, size, count, inner_goal, limit)
        iterations, rounds, cycles, stalled = iterations + steps, rounds + 1, cycles + cost, changed == 0
        result[WORK] += cost
    _finish(batch, space, size, result)
    result[ITERATIONS], result[ROUNDS], result[FINISHED] = iterations, rounds, 1.0


@entry
def solve_programs(source: Source, batch: Batch, space: Workspace, settings: Settings) -> None:
    """Solve programs until none is left to begin. Several threads may do so at once, each in its own workspace."""
    while read(space.job.signal, 0) != ABANDON:
        turn = fetch_add(batch.taken, 0, 1)
        if turn >= len(batch.order):
            break
        _solve(source, batch, space, settings, batch.order[turn])
    write(space.job.board, CLOSED, 1)
