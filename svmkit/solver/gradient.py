"""The gradient update, where nearly all the arithmetic is, shared out between threads.

The solver posts a job of chunks. It takes them from the front and idle threads take them from the back, so each tends
to meet the rows that are already in its cache. A chunk's result does not depend on who computes it.
"""

from typing import NamedTuple

from svmkit.solver.atomics import fetch_add, pause, read, write
from svmkit.solver.jit import entry, internal
from svmkit.solver.kernels import Block, Source, fill
from svmkit.solver.lanes import add_into, load, peek, splat, store, width
from svmkit.types import Array

GROUP = 16  # kernel rows computed together
MAX_CHUNK = 1024  # positions in a chunk
_PANEL_VALUES = 2**17
_SUMMED = 8  # terms added in the working precision before they join the float64 gradient

# Fields of a job's board. The two that threads fight over have cache lines of their own.
START, STOP, CHUNK, COUNT, MISSING = range(5)
TICKETS, DONE, CLOSED, BOARD_SIZE = 16, 32, 48, 64
_FRONT, _BACK, _TOTAL = 1, 1 << 20, 1 << 40  # three counts in the one TICKETS word
_PATIENCE = 20_000

# Values of the signal that Python sends to every thread.
CARRY_ON, WIND_UP, ABANDON = range(3)


class Job(NamedTuple):
    """gradient[START:STOP] += the sum over k < COUNT of steps[k] * kernel(rows[k], block).

    The first MISSING kernel rows must be computed, and are kept at slots[k] unless that is -1; the others are there.
    """

    board: Array
    rows: Array
    steps: Array
    slots: Array
    gradient: Array
    signal: Array


@internal
def _work(source: Source, block: Block, job: Job, scratch: Array, end: int) -> None:
    """Do chunks from one end of the job until none is left."""
    board, cache, lanes = job.board, block.cache, width(scratch)
    while True:
        tickets = fetch_add(board, TICKETS, end)
        front, back, total = tickets % _BACK, tickets % _TOTAL // _BACK, tickets // _TOTAL
        if front + back >= total:
            return
        start = board[START] + (front if end == _FRONT else total - 1 - back) * board[CHUNK]
        stop = min(start + board[CHUNK], board[STOP])
        count, missing = board[COUNT] if read(job.signal, 0) != ABANDON else 0, board[MISSING]
        for first in range(0, count, GROUP):
            if first < missing:
                fill(source, job.rows[first:], min(GROUP, missing - first), block, start, stop, scratch, 0)
            for part in range(first, min(first + GROUP, count), _SUMMED):
                for p in range(start, stop, lanes):
                    change = splat(scratch, 0.0)
                    for k in range(part, min(part + _SUMMED, count)):
                        slot = peek(job.slots, k)
                        if k < missing:
                            values = load(scratch, (k - first) * (stop - start) + p - start)
                            if slot >= 0:
                                store(cache, slot + p, values)
                        else:
                            values = load(cache, slot + p)
                        change += values * peek(job.steps, k)
                    add_into(job.gradient, p, change)
        fetch_add(board, DONE, 1)


@internal
def update(
    source: Source, block: Block, job: Job, scratch: Array, start: int, stop: int, count: int, missing: int
) -> None:
    """Post the job, work on it, and return when it is done."""
    board, lanes = job.board, width(scratch)
    # Kernel values should stay in the first-level cache and panels in the second; but cached rows stream from memory,
    # which is quicker in long runs.
    chunk = min(MAX_CHUNK if missing < count else 256, (stop - start) // 8, _PANEL_VALUES // source.values.shape[1])
    chunk = max(chunk // lanes, 1) * lanes
    total = (stop - start + chunk - 1) // chunk
    board[START], board[STOP], board[CHUNK], board[COUNT], board[MISSING] = start, stop, chunk, count, missing
    write(board, DONE, 0)
    write(board, TICKETS, total * _TOTAL)
    _work(source, block, job, scratch, _FRONT)
    while read(board, DONE) < total:
        pause()


@entry
def assist(source: Source, block: Block, job: Job, scratch: Array) -> bool:
    """Help another thread with its jobs. Returns False once it has closed, or True after idling for a while."""
    idle = 0
    while idle < _PATIENCE:
        if read(job.board, CLOSED):
            return False
        tickets = read(job.board, TICKETS)
        if tickets % _BACK + tickets % _TOTAL // _BACK < tickets // _TOTAL:
            _work(source, block, job, scratch, _BACK)
            idle = 0
        pause()
        idle += 1
    return True
