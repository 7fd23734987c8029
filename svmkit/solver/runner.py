"""Runs the compiled solver: its memory, its threads, its limits and its progress."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from svmkit.kernel import EXPONENTIAL_COST
from svmkit.solver import gradient, smo
from svmkit.solver.formulations import Programs
from svmkit.solver.jit import compile_for
from svmkit.solver.kernels import TABLE, Block, Source, aligned, padded
from svmkit.solver.pairs import WorkingSet
from svmkit.solver.rounds import WORKING_SIZE
from svmkit.solver.state import Batch, Settings, Workspace
from svmkit.solver.threads import available_cores, run_threads
from svmkit.types import Array, Progress, no_progress

# Set by timing the fits of benchmarks/training.py.
_WHOLE_SIZES = 512, 2048  # an active set this small is one working set; the most, if the cache has room for its kernel
_CACHED_COLUMNS = 40  # narrower rows are computed as quickly as they are fetched from memory
_BATCHED_COLUMNS = 24  # from here, a row that SMO needs is computed with three that it may need


@dataclass(frozen=True)
class Limits:
    tol: float = 1e-3
    max_iter: int | None = None  # for each sub-problem
    deadline: float = math.inf  # by time.monotonic
    threads: int | None = None
    cache_mb: float = 1024.0
    progress: Progress = no_progress
    harmless_error: float = 0.0  # rounding in the gradient that is accepted, if more than half the tolerance
    default_steps: tuple[int, int] = 20_000_000, 1000  # with no `max_iter`: the least, and the number for each row
    # Shared by every thread of one fit or search, so that all can be told to stop.
    signal: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    def iterations_for(self, size: int) -> int:
        least, per_row = self.default_steps
        return max(least, per_row * size) if self.max_iter is None else self.max_iter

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
    batch = Batch(
        *(programs.starts, programs.rows, programs.linear, programs.low, programs.high),
        *(programs.alpha, programs.gradient, results, np.argsort(-sizes), np.zeros(1, np.int64)),
        *(programs.sides, float(programs.epsilon), known),
    )
    # Shared by the cores rather than the threads, since the cache's size steers shrinking and so the last digits.
    cores = available_cores()
    cache_values = int(limits.cache_mb * 2**20 / source.values.itemsize / (min(count, cores) if report else cores))
    settings = _settings(source, size, cache_values, limits)
    threads = min(limits.threads or cores, max(count, size // 1024)) if report else 1
    spaces = [
        _workspace(source, size, programs.sides, settings, cache_values, limits)
        for _ in range(min(threads, count, cores))
    ]
    scratches = [space.scratch for space in spaces] + [_scratch(source) for _ in range(threads - len(spaces))]
    compile_for(smo.solve_programs, (source, batch, spaces[0], settings), limits.progress)
    helping = threads > 1 and size > settings.whole_size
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


def _settings(source: Source, size: int, cache_values: int, limits: Limits) -> Settings:
    least, most = _WHOLE_SIZES
    return Settings(
        tol=float(limits.tol),
        max_iterations=limits.iterations_for(size),
        whole_size=min(max(math.isqrt(cache_values) // padded(1) * padded(1), least), most),
        caching=source.form == TABLE or source.n_columns > _CACHED_COLUMNS,
        row_cost=2.0 if source.form == TABLE else (source.n_columns + EXPONENTIAL_COST) * source.values.itemsize / 64,
    )


def _scratch(source: Source) -> Array:
    return aligned(gradient.GROUP * gradient.MAX_CHUNK, source.values.dtype)


def _workspace(
    source: Source, size: int, sides: int, settings: Settings, cache_values: int, limits: Limits
) -> Workspace:
    dtype, span = source.values.dtype, padded(size)
    # Rounding the buckets up to whole lanes can overfill a working set by a little.
    part = WORKING_SIZE + 128 if size > settings.whole_size else 0
    whole = min(span, padded(settings.whole_size))
    held = max(part, whole)
    cache_size = max(whole**2, min(span**2, cache_values) if settings.caching else 0)

    def indices(count: int) -> Array:
        return np.empty(count, np.int64)

    def block(count: int, cache: Array) -> Block:
        return Block(indices(count), aligned(count * source.n_columns, dtype), cache, indices(count))

    def marks(count: int, kind: np.dtype[np.floating]) -> Array:
        return aligned(sides * count, kind).reshape(sides, count)

    wide = np.dtype(np.float64)
    board = aligned(gradient.BOARD_SIZE, np.int64)
    board[:] = 0
    return Workspace(
        variables=indices(span),
        up=marks(span, wide),
        down=marks(span, wide),
        active=block(span, aligned(cache_size, dtype)),
        job=gradient.Job(board, indices(held), np.empty(held), indices(held), aligned(span, wide), limits.signal),
        work=WorkingSet(
            positions=indices(held),
            alpha=np.empty(held),
            low=np.empty(held),
            high=np.empty(held),
            gradient=aligned(held, dtype),
            diagonal=aligned(held, dtype),
            up=marks(held, dtype),
            down=marks(held, dtype),
            known=aligned(held, dtype),
            batch=indices(4 if source.n_columns > _BATCHED_COLUMNS else 1),
        ),
        work_block=block(part, aligned(part**2, dtype)),
        states=np.zeros((2, 2), np.int64),
        scratch=_scratch(source),
        extremes=np.empty((2, 2)),
        found=np.empty(padded(1)),
        movable=aligned(span, wide),
        saved_variables=indices(3 * span),
        saved_alpha=np.empty(3 * span),
        sizes=indices(smo.MAX_DEPTH),
    )
