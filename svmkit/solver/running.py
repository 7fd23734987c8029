"""Runs the compiled solver: its memory, its threads, its limits and its progress."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from svmkit.solver import gradient, smo
from svmkit.solver.formulations import Programs
from svmkit.solver.jit import compile_for
from svmkit.solver.kernels import TABLE, Block, Source, aligned, padded
from svmkit.solver.pairs import WorkingSet
from svmkit.solver.threads import available_cores, run_threads
from svmkit.types import Array, Progress, no_progress

T = dict(
    w=256, whole=512, cache_d=40, inner_ratio=0.1, inner_limit=4.0, level_ratio=0.0, theta=0.0, keep=0.5, assist=1000
)


@dataclass(frozen=True)
class Limits:
    tol: float = 1e-3
    max_iter: int | None = None  # for each sub-problem
    deadline: float = math.inf  # by time.monotonic
    threads: int | None = None
    cache_mb: float = 1024.0
    progress: Progress = no_progress
    # Shared by every thread of one fit or search, so that all can be told to stop.
    signal: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    def iterations_for(self, size: int) -> int:
        return max(20_000_000, 1000 * size) if self.max_iter is None else self.max_iter

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            self.signal[0] = max(self.signal[0], gradient.WIND_UP)

    def abandon(self) -> None:
        self.signal[0] = gradient.ABANDON


def run_smo(source: Source, programs: Programs, limits: Limits, report: Callable[[float], None] | None) -> Array:
    """Solve in place, setting `programs.alpha` and `programs.gradient`. Returns a row of `smo`'s results for each.

    With no `report`, the caller is a worker thread already and does the work itself.
    """
    sizes = np.diff(programs.starts)
    size, count = int(sizes.max()), len(sizes)
    known = programs.gradient is not None
    if programs.gradient is None:
        programs.gradient = np.empty(len(programs.alpha))
    results = np.zeros((count, smo.N_RESULTS))
    batch = smo.Batch(
        *(programs.starts, programs.rows, programs.linear, programs.low, programs.high),
        *(programs.alpha, programs.gradient, results, np.argsort(-sizes), np.zeros(1, np.int64)),
        *(programs.sides, float(programs.epsilon), known),
    )
    settings = _settings(source, size, limits)
    threads = 1 if report is None else min(limits.threads or available_cores(), max(count, size // T["assist"] + 1))
    # Shared by the cores rather than the threads, since the cache's size steers shrinking and so the last digits.
    cache_bytes = limits.cache_mb * 2**20 / (available_cores() if report is None else min(count, available_cores()))
    spaces = [
        _workspace(source, size, programs.sides, settings, cache_bytes, limits.signal)
        for _ in range(min(threads, count, available_cores()))
    ]
    scratches = [space.scratch for space in spaces] + [_scratch(source) for _ in range(threads - len(spaces))]
    compile_for(smo.solve_programs, (source, batch, spaces[0], settings), limits.progress)
    helping = threads > 1 and size >= T["assist"]
    if helping:
        compile_for(gradient.assist, (source, spaces[0].active, spaces[0].job, scratches[0]), limits.progress)

    def work(index: int) -> None:
        if index < len(spaces):
            smo.solve_programs(source, batch, spaces[index], settings)
        for other in spaces[index:] + spaces[:index] if helping else ():
            while gradient.assist(source, other.active, other.job, scratches[index]):
                if limits.signal[0] == gradient.ABANDON:
                    return
                time.sleep(0)

    limits.check_time()
    if report is None:
        work(0)
        return results
    widest = np.full(count, 2 * limits.tol)

    def tick() -> None:
        limits.check_time()
        # The gap falls about geometrically, so its logarithm is a fair measure of the way left.
        gaps = np.clip(np.nan_to_num(results[:, smo.GAP]), limits.tol, 1e300)
        np.maximum(widest, gaps, out=widest)
        begun = results[:, smo.GAP] != 0
        done = np.maximum(results[:, smo.FINISHED], begun * np.log(widest / gaps) / np.log(widest / limits.tol))
        report(float(done @ sizes / sizes.sum()))

    run_threads(work, threads, tick, limits.abandon)
    return results


def _settings(source: Source, size: int, limits: Limits) -> smo.Settings:
    columns = source.n_columns
    row_cost = 2.0 if source.form == TABLE else (columns + 14) * source.values.itemsize / 64
    caching = source.form == TABLE or columns > T["cache_d"]
    return smo.Settings(
        float(limits.tol),
        limits.iterations_for(size),
        T["w"],
        T["whole"],
        caching,
        row_cost,
        T["inner_ratio"],
        T["inner_limit"],
        T["level_ratio"],
        T["theta"],
        T["keep"],
    )


def _scratch(source: Source) -> Array:
    return aligned(gradient.GROUP * gradient.MAX_CHUNK, source.values.dtype)


def _workspace(
    source: Source, size: int, sides: int, settings: smo.Settings, cache_bytes: float, signal: Array
) -> smo.Workspace:
    dtype, span = source.values.dtype, padded(size)
    # Rounding the buckets up to whole lanes can overfill a working set by a little.
    part = padded(settings.working_size) + 128 if size > settings.whole_size else 0
    whole = min(span, padded(settings.whole_size))
    held = max(part, whole)
    cache_size = max(whole**2, min(span**2, int(cache_bytes / dtype.itemsize)) if settings.caching else 0)

    def indices(count: int) -> Array:
        return np.empty(count, np.int64)

    def block(count: int, cache: int) -> Block:
        return Block(indices(count), aligned(count * source.n_columns, dtype), aligned(cache, dtype), indices(count))

    def marks(count: int, kind: np.dtype[np.floating]) -> Array:
        return aligned(sides * count, kind).reshape(sides, count)

    wide = np.dtype(np.float64)
    board = aligned(gradient.BOARD_SIZE, np.int64)
    board[:] = 0
    return smo.Workspace(
        variables=indices(span),
        up=marks(span, wide),
        down=marks(span, wide),
        active=block(span, cache_size),
        job=gradient.Job(board, indices(held), np.empty(held), indices(held), aligned(span, wide), signal),
        work=WorkingSet(
            indices(held),
            *np.empty((3, held)),
            aligned(held, dtype),
            aligned(held, dtype),
            marks(held, dtype),
            marks(held, dtype),
        ),
        work_block=block(part, part**2),
        states=np.zeros((2, 2), np.int64),
        scratch=_scratch(source),
        extremes=np.empty((2, 2)),
        found=np.empty(padded(1)),
        saved_variables=indices(3 * span),
        saved_alpha=np.empty(3 * span),
        levels=np.empty((smo.MAX_DEPTH, 2)),
    )
