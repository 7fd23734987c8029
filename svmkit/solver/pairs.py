"""SMO proper: pairs of variables, chosen by second-order gain, within a working set that fits the processor's cache."""

from typing import NamedTuple

import numpy as np

from svmkit.solver.jit import inlined, internal
from svmkit.solver.kernels import TABLE, Block, Source, arrange, fill
from svmkit.solver.lanes import if_greater, largest, load, maximum, peek, poke, position_of, splat, store, width
from svmkit.types import Array

_LEAST_CURVATURE = 1e-12  # stands in where duplicate rows or a sigmoid kernel give none


class WorkingSet(NamedTuple):
    """The variables of one round. From `gradient` to `known`, they are in the working precision."""

    positions: Array  # in the active set
    alpha: Array
    low: Array
    high: Array
    gradient: Array
    diagonal: Array
    up: Array
    down: Array
    known: Array  # minus infinity where the kernel row is in a cache already, else 0
    batch: Array  # rows to compute together


@inlined
def mark(up: Array, down: Array, at: int, alpha: float, low: float, high: float, epsilon: float) -> None:
    """Record what to add to the gradient for the objective's slope as a variable rises, and as it falls.

    An infinite term bars the move, which spares the searches a branch.
    """
    poke(up, at, np.inf if alpha >= high else epsilon if alpha >= 0 else -epsilon)
    poke(down, at, -np.inf if alpha <= low else epsilon if alpha > 0 else -epsilon)


@internal
def _fetch_row(
    source: Source,
    block: Block,
    active: Block,
    work: WorkingSet,
    state: Array,
    i: int,
    span: int,
    marks: int,
    level: float,
) -> int:
    """Add variable i's kernel row to the block's cache. `state` holds the cache's fill, and if panels are laid out.

    On wide data one row costs nearly what several do, so the rows likeliest to be wanted next are computed with it.
    """
    slot = block.slots[i] = state[0]
    known = active.slots[work.positions[i]]
    if known >= 0 and active.cache.ctypes.data != block.cache.ctypes.data:
        for k in range(span):
            poke(block.cache, slot + k, peek(active.cache, known + peek(work.positions, k)))
        state[0] += span
        return int(slot)
    if not state[1] and source.form != TABLE:
        arrange(source.values, block.rows, span, block.panels)
        state[1] = 1
    work.batch[0], count, lanes = block.rows[i], 1, width(work.gradient)
    if len(work.batch) > 1:
        work.known[i] = -np.inf
        best = where = splat(work.gradient, 0.0)
        for k in range(0, span, lanes):
            g = load(work.gradient, k) - level
            wish = maximum((g + load(work.up, marks + k)) * -1.0, g + load(work.down, marks + k)) + load(work.known, k)
            where, best = if_greater(wish, best, k, where), maximum(wish, best)
        for _ in range(len(work.batch) - 1):
            top = largest(best)
            if top <= 0:
                break
            k = position_of(best, top, where)
            best = if_greater(splat(work.gradient, top), best, best, 0.0)
            work.known[k] = -np.inf
            if block.slots[k] < 0:
                work.batch[count], block.slots[k] = block.rows[k], slot + count * span
                count += 1
    fill(source, work.batch, count, block, 0, span, block.cache, slot)
    state[0] += count * span
    return int(slot)


@internal
def optimise_pairs(
    source: Source,
    block: Block,
    active: Block,
    state: Array,
    work: WorkingSet,
    span: int,
    sides: int,
    epsilon: float,
    goal: float,
    limit: int,
) -> int:
    """Take up to `limit` steps, until no pair on one side violates optimality by `goal`. Returns the steps taken."""
    gradient, cache, lanes = work.gradient, block.cache, width(work.gradient)
    steps = side = settled = row_i = row_j = 0
    step = level = 0.0
    while steps < limit and settled < sides:
        marks = side * work.up.shape[1]

        # Apply the last step, and find the variable that most wants to rise.
        best, where = splat(gradient, -np.inf), splat(gradient, 0.0)
        for k in range(0, span, lanes):
            g = load(gradient, k)
            if step != 0:
                g += (load(cache, row_i + k) - load(cache, row_j + k)) * step
                store(gradient, k, g)
            wish = splat(gradient, 0.0) - (g + load(work.up, marks + k))
            where, best = if_greater(wish, best, k, where), maximum(wish, best)
        wish_i, step = largest(best), 0.0
        gap = 0.0
        i = j = position_of(best, wish_i, where)

        # Find the partner whose fall gains most: (slope difference)^2 / curvature.
        if wish_i > -np.inf:
            row_i = peek(block.slots, i)
            if row_i < 0:
                row_i = _fetch_row(source, block, active, work, state, i, span, marks, level)
            best = widest = where = splat(gradient, 0.0)
            diagonal_i = peek(work.diagonal, i)
            for k in range(0, span, lanes):
                slope = maximum(load(gradient, k) + load(work.down, marks + k) + wish_i, 0.0)
                curvature = load(work.diagonal, k) + diagonal_i - load(cache, row_i + k) * 2.0
                gain = slope * slope / maximum(curvature, _LEAST_CURVATURE)
                where, best, widest = if_greater(gain, best, k, where), maximum(gain, best), maximum(slope, widest)
            gap, gain_j = largest(widest), largest(best)
            j = position_of(best, gain_j, where)
            level = gap / 2 - wish_i if sides == 1 else 0.0
            if gain_j <= 0:
                gap = 0.0
        side = sides - 1 - side
        if gap < goal:
            settled += 1
            continue

        row_j = peek(block.slots, j)
        if row_j < 0:
            row_j = _fetch_row(source, block, active, work, state, j, span, marks, level)
        alpha_i, alpha_j = peek(work.alpha, i), peek(work.alpha, j)
        # A step ends at zero if it gets there, since the slope of |alpha| changes.
        ceiling = 0.0 if alpha_i < 0 else peek(work.high, i)
        floor = 0.0 if alpha_j > 0 else peek(work.low, j)
        descent = np.float64(peek(gradient, j) + peek(work.down, marks + j) + wish_i)
        bend = np.float64(peek(cache, row_i + i) - peek(cache, row_j + i))
        bend += peek(cache, row_j + j) - peek(cache, row_i + j)
        step = min(descent / max(bend, _LEAST_CURVATURE), min(ceiling - alpha_i, alpha_j - floor))
        alpha_i = ceiling if step >= ceiling - alpha_i else alpha_i + step
        alpha_j = floor if step >= alpha_j - floor else alpha_j - step
        poke(work.alpha, i, alpha_i)
        poke(work.alpha, j, alpha_j)
        mark(work.up, work.down, marks + i, alpha_i, peek(work.low, i), peek(work.high, i), epsilon)
        mark(work.up, work.down, marks + j, alpha_j, peek(work.low, j), peek(work.high, j), epsilon)
        steps, settled = steps + 1, 0
    return steps
