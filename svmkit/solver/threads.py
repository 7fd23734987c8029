"""Threads that run compiled code, while the calling thread stays free to report progress and to hear Ctrl-C."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

_TICK_SECONDS = 0.05


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="svmkit")


class _BlasLimit:
    """Counts the fits under way, since the limit is the whole process's and the last to end must lift it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._controller = ThreadpoolController().select(user_api="blas")

    def change(self, by: int) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = self._controller.limit(limits=1)
            self._users += by
            if self._users == 0:
                self._limit.restore_original_limits()


_blas = _BlasLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's threads spin for a while after each call, on the cores that the solver needs."""
    _blas.change(1)
    try:
        yield
    finally:
        _blas.change(-1)


def run_threads(work: Callable[[int], None], count: int, tick: Callable[[], None], abandon: Callable[[], None]) -> None:
    """Run work(0) ... work(count - 1) at once. On an interrupt or an error, `abandon` must make them end soon."""
    pending = {_pool(os.getpid()).submit(work, index) for index in range(count)}
    try:
        while pending:
            done, pending = wait(pending, _TICK_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if pending:
                tick()
    except BaseException:
        abandon()
        wait(pending)
        raise
