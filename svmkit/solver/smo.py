"""The one solver. For each of a batch of programs, it finds signed alphas that

    minimise    1/2 a'Ka + linear'a + epsilon |a|_1
    subject to  low <= a <= high,  and the sum of a staying what it was at the start.

With two sides, the variables that may be positive and those that may be negative each keep their own sum.

It works in rounds. A round picks a few hundred violators of the optimality conditions, runs SMO on those alone
(`pairs`), and then updates every gradient once (`gradient`). Variables that are stuck at a bound are shrunk away, in
nested levels, and each level is brought up to date and checked again before the solver ends.
"""

import numpy as np

from svmkit.solver.active import activate, catch_up, count_movable, measure_gap, shrink, whole_panels
from svmkit.solver.atomics import fetch_add, read, write
from svmkit.solver.gradient import ABANDON, CARRY_ON, CLOSED
from svmkit.solver.jit import entry, internal
from svmkit.solver.kernels import Source
from svmkit.solver.lanes import width
from svmkit.solver.rounds import choose, run_round
from svmkit.solver.state import Batch, Settings, Workspace
from svmkit.types import Array

# Columns of a batch's results. A side's level is the gradient that its free variables share.
ITERATIONS, GAP, OBJECTIVE, LEVEL, OTHER_LEVEL, FINISHED, N_RESULTS = range(7)
_ROUND_GAP = 0.35  # a round ends when its own gap is this share of the whole gap
MAX_DEPTH = 64
KEPT_SHARE = 0.75  # shrinking must drop at least a quarter, so all levels together hold under three times the first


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
    for position in range(size, whole_panels(size, lanes)):
        space.job.gradient[position] = 0.0
    depth = saved = count = iterations = 0
    activate(source, batch, space, size, False)
    catch_up(source, batch, space, 0, size, 0, size)

    cycles, stalled = 0.0, False
    while read(space.job.signal, 0) != ABANDON:
        span = whole_panels(size, lanes)
        gap = result[GAP] = measure_gap(space, batch.sides, span)
        # Even when time is up a program gets one round, so that every pair of classes has some boundary.
        spent = iterations >= settings.max_iterations or (iterations > 0 and read(space.job.signal, 0) != CARRY_ON)
        if not gap >= settings.tol or spent or stalled:
            if depth == 0:
                break
            depth, saved, kept, count = depth - 1, saved - size, size, 0
            size = space.sizes[depth]
            activate(source, batch, space, size, False)
            catch_up(source, batch, space, saved, kept, kept, size)
            continue

        # Shrink once the work that it would have saved exceeds what it costs to lay the rows out again.
        overhead = 2.0 * size * (space.active.panels.size // len(space.variables) + 20)
        if cycles > overhead and depth < MAX_DEPTH:
            movable = count_movable(space, span)
            kept = whole_panels(max(movable, 1), lanes)
            # Cached rows must be moved, and can no longer update the variables that are dropped.
            overhead += min(space.states[0, 0] // span, kept) * (kept + 0.3 * (size - kept) * settings.row_cost)
            if kept <= KEPT_SHARE * size and cycles * (1 - kept / size) > overhead:
                shrink(batch, space, size, movable, kept, saved)
                space.sizes[depth] = size
                depth, saved, size, span, cycles, count = depth + 1, saved + kept, kept, kept, 0.0, 0
                activate(source, batch, space, size, True)

        if size <= settings.whole_size:
            count, goal = size, max(0.9 * settings.tol, 1e-4 * gap)  # float32 resolves no more in one round
            for position in range(size):
                space.work.positions[position] = position
        else:
            count, goal = choose(batch, space, span, count), max(0.5 * settings.tol, _ROUND_GAP * gap)
        limit = min(4 * max(count, 64), settings.max_iterations - iterations)
        steps, changed, cost = run_round(source, batch, space, settings, size, count, goal, limit)
        iterations, cycles, stalled = iterations + steps, cycles + cost, changed == 0
    _finish(batch, space, size, result)
    result[ITERATIONS], result[FINISHED] = iterations, 1.0


@entry
def solve_programs(source: Source, batch: Batch, space: Workspace, settings: Settings) -> None:
    """Solve programs until none is left to begin. Several threads may do so at once, each in its own workspace."""
    while read(space.job.signal, 0) != ABANDON:
        turn = fetch_add(batch.taken, 0, 1)
        if turn >= len(batch.order):
            break
        _solve(source, batch, space, settings, batch.order[turn])
    write(space.job.board, CLOSED, 1)
