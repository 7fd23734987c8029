"""Solving with a kernel that only Python can evaluate, within the cache's memory."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.kernel import Kernel
from svmkit.solver import smo
from svmkit.solver.formulations import Programs
from svmkit.solver.kernels import table_source
from svmkit.solver.runner import Limits, run_smo
from svmkit.types import Array

_BLOCK_VALUES = 2**20


def solve_custom(
    kernel: Kernel, Z: Array, program: Programs, limits: Limits, report: Callable[[float], None] | None
) -> Array:
    """Solve one program in place, a table of the worst violators at a time. Returns `smo`'s results."""
    size = min(len(program.rows), max(math.isqrt(int(limits.cache_mb * 2**20 / 16)), 256))
    limits = replace(limits, cache_mb=limits.cache_mb / 2)

    def values(first: Array, second: Array) -> Array:
        matrix = kernel.matrix(Z[program.rows[first]], Z[program.rows[second]])
        if not np.isfinite(matrix).all():
            raise SvmkitError("the kernel gave NaN or infinity: it must give finite numbers")
        return matrix

    def applied(changed: Array, steps: Array) -> Array:
        blocks = np.array_split(everything, len(everything) * len(changed) // _BLOCK_VALUES + 1)
        return (
            np.concatenate([values(block, changed) @ steps for block in blocks]) if len(changed) else 0.0 * everything
        )

    everything, used = np.arange(len(program.rows)), np.flatnonzero(program.alpha)
    gradient = program.gradient = program.linear + applied(used, program.alpha[used])
    iterations, budget, moved = 0, limits.iterations_for(len(everything)), True
    while True:
        # With no iterations allowed, the solver only measures where things stand, and reads no kernel.
        unread = replace(program, rows=np.zeros_like(program.rows))
        result = run_smo(table_source(np.ones((1, 1))), unread, replace(limits, max_iter=0), None)
        result[0, smo.ITERATIONS] = iterations
        if result[0, smo.GAP] < limits.tol or iterations >= budget or not moved or (iterations and limits.signal[0]):
            return result
        chosen = np.sort(np.argsort(_ranks(program, gradient))[:size])
        part = replace(program.variables(chosen), rows=np.arange(size))
        table = np.empty((size, size))
        for block in np.array_split(np.arange(size), size * size // _BLOCK_VALUES + 1):
            table[block] = values(chosen[block], chosen)
        remaining = replace(limits, max_iter=budget - iterations, tol=limits.tol * 0.9)
        iterations += int(run_smo(table_source(table), part, remaining, report)[0, smo.ITERATIONS])
        steps = part.alpha - program.alpha[chosen]
        program.alpha[chosen], moved = part.alpha, bool(steps.any())
        gradient += applied(chosen[steps != 0], steps[steps != 0])


def _ranks(program: Programs, gradient: Array) -> Array:
    """Each variable's rank among those on its side that want to rise, or to fall; the worst violator is 0."""
    alpha, epsilon = program.alpha, program.epsilon
    second = (program.high <= 0) & (program.sides == 2)
    rise = np.where(alpha < program.high, gradient + np.where(alpha >= 0, epsilon, -epsilon), np.inf)
    fall = np.where(alpha > program.low, -gradient - np.where(alpha > 0, epsilon, -epsilon), np.inf)
    slopes = [np.where(side, slope, np.inf) for side in (second, ~second) for slope in (rise, fall)]
    ranks = np.array([np.where(slope < np.inf, slope.argsort().argsort(), np.inf) for slope in slopes])
    return np.asarray(ranks.min(axis=0))
