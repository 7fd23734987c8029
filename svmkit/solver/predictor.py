"""Batch prediction with the compiled kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmkit.alphas import Alphas
from svmkit.kernel import EXPONENTIAL_COST, Kernel, central_row
from svmkit.solver.jit import compile_for
from svmkit.solver.kernels import ROUNDING, Block, Source, aligned, make_source, padded, rounding_growth
from svmkit.solver.scores import GROUP, RUN, Terms, add_scores
from svmkit.solver.threads import available_cores, run_threads, single_threaded_blas
from svmkit.types import Array, Progress, no_progress

_STEP_CYCLES = 4e6  # work in one call: enough to hide Python's share, little enough to balance threads and hear Ctrl-C


def make_terms(vectors: Array, alphas: Alphas, dtype: Any) -> Terms:
    """`vectors` holds each vector's row in the source."""
    scores, columns, values = alphas.rows, alphas.columns, alphas.values
    groups = columns // GROUP
    order = np.argsort(groups.astype(np.min_scalar_type(len(vectors) // GROUP)), kind="stable")
    groups, scores = groups[order], scores[order]
    begins = np.arange(len(order)) % RUN == 0
    begins[1:] |= (groups[1:] != groups[:-1]) | (scores[1:] != scores[:-1])
    starts = np.flatnonzero(begins)
    group_runs = np.searchsorted(groups[starts], np.arange(-(-len(vectors) // GROUP) + 1))
    places = columns[order] % GROUP
    return Terms(vectors, group_runs, np.r_[starts, len(order)], scores[starts], places, values[order].astype(dtype))


def score_rows(
    source: Source, terms: Terms, queries: Array, rows: Array, intercepts: Array, progress: Progress = no_progress
) -> Array:
    """The scores of `queries[rows]`, which are in the same form as the source's rows, on this thread."""
    lanes, dtype = padded(1), source.values.dtype
    scores = np.tile(intercepts, (len(rows), 1))
    listed = np.zeros(padded(len(rows)), np.int64)
    listed[: len(rows)] = rows
    panel = aligned(lanes * source.n_columns, dtype)
    scratch, totals = aligned(GROUP * lanes, dtype), aligned(len(intercepts) * lanes, np.float64)
    arguments = source, terms, queries, Block(listed, panel, panel, listed), scratch, totals, scores
    compile_for(add_scores, arguments, progress)
    add_scores(*arguments)
    return scores


class Predictor:
    """One model's vectors and alphas, ready for the compiled code in one precision."""

    def __init__(self, kernel: Kernel, vectors: Array, alphas: Alphas, intercepts: Array, dtype: Any) -> None:
        self._kernel, self._intercepts, self._dtype = kernel, intercepts, dtype
        self._origin = central_row(vectors) if kernel.name == "rbf" else None
        self._source = make_source(kernel, vectors, dtype, self._origin)
        self._terms = make_terms(np.arange(len(vectors)), alphas, dtype)
        self._size = float(np.sqrt(np.bincount(alphas.rows, alphas.values**2).max(initial=0.0)))
        self._row_cycles = (
            (len(vectors) * (vectors.shape[1] + EXPONENTIAL_COST) + 2 * len(alphas.values)) / 16
            + 8 * len(intercepts)
            + 8 * vectors.shape[1]
        )
        self.scores(vectors[:0])  # compiles here rather than in a worker thread

    def scores(self, Z: Array) -> tuple[Array, Array]:
        """The scores, and for each row a generous estimate of their error if this is RBF in float32."""
        queries = make_source(self._kernel, Z, self._dtype, self._origin, self._source.form)
        scores = score_rows(self._source, self._terms, queries.values, np.arange(len(Z)), self._intercepts)
        return scores, 8 * ROUNDING * self._size * rounding_growth(queries)

    def map(self, work: Callable[[Array], Array], X: Array) -> Array:
        """`work` on stretches of rows, on every core, joined again."""
        cores = available_cores()
        rounds = int(len(X) * self._row_cycles / _STEP_CYCLES / cores) + 1
        step = padded(-(-len(X) // (rounds * cores)))
        pending, parts = iter(range(0, len(X), step)), {}

        def drain(_: int) -> None:
            for start in pending:
                parts[start] = work(X[start : start + step])

        def abandon() -> None:
            for _ in pending:
                pass

        if len(X) * self._row_cycles < _STEP_CYCLES / 4:
            return work(X)
        with single_threaded_blas():
            run_threads(drain, cores, lambda: None, abandon)
        return np.concatenate([parts[start] for start in sorted(parts)])
