"""The compiled part of batch prediction."""

from typing import NamedTuple

from svmkit.solver.jit import entry
from svmkit.solver.kernels import TABLE, Block, Source, arrange, fill
from svmkit.solver.lanes import add_into, load, peek, splat, width
from svmkit.types import Array

GROUP = 64  # vectors whose kernel values are held at once
RUN = 16  # most terms added in the working precision before they join a float64 score


class Terms(NamedTuple):
    """The alphas in runs. A run belongs to one score, and to one group of vectors."""

    vectors: Array  # rows of the source
    group_runs: Array  # where each group's runs start
    run_starts: Array
    run_scores: Array
    places: Array  # each term's vector, counted from its group's first
    values: Array


@entry
def add_scores(
    source: Source, terms: Terms, queries: Array, block: Block, scratch: Array, totals: Array, scores: Array
) -> None:
    """scores[k] += the alphas times the kernels of queries[block.rows[k]]."""
    lanes, n_scores = width(scratch), scores.shape[1]
    for start in range(0, len(scores), lanes):
        panel = Block(block.rows[start:], block.panels, block.cache, block.slots)
        if source.form != TABLE:
            arrange(queries, panel.rows, lanes, panel.panels)
        for k in range(n_scores * lanes):
            totals[k] = 0.0
        for group in range(len(terms.group_runs) - 1):
            vectors = terms.vectors[group * GROUP :]
            fill(source, vectors, min(GROUP, len(vectors)), panel, 0, lanes, scratch, 0)
            for run in range(terms.group_runs[group], terms.group_runs[group + 1]):
                total = splat(scratch, 0.0)
                for k in range(peek(terms.run_starts, run), peek(terms.run_starts, run + 1)):
                    total += load(scratch, peek(terms.places, k) * lanes) * peek(terms.values, k)
                add_into(totals, peek(terms.run_scores, run) * lanes, total)
        for lane in range(min(lanes, len(scores) - start)):
            for score in range(n_scores):
                scores[start + lane, score] += peek(totals, score * lanes + lane)
