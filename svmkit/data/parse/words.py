"""The cells of one column that are not finite numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmkit.types import Array


@dataclass(frozen=True, eq=False)
class Words:
    codes: Array  # per row, a position in `texts`, or -1 for a number
    texts: Sequence[str]  # a text may be here more than once, or belong to no row

    @cached_property
    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, np.bincount(self.codes + 1)[1:].tolist(), strict=False):
            if count:
                counts[text] += count
        return counts

    def mapped(self, values: Mapping[str, float], default: float) -> Array:
        """Per row, the value of its word, or `default` for a number or another word."""
        return np.array([*(values.get(text, default) for text in self.texts), default]).take(self.codes)

    def take(self, rows: slice) -> "Words":
        return Words(self.codes[rows], self.texts)


def stack_words(blocks: Sequence[tuple[int, dict[int, Words]]]) -> dict[int, Words]:
    """One set of columns from several, each given with its number of rows."""
    stacked = {}
    for column in sorted({column for _, words in blocks for column in words}):
        codes, start = np.full(sum(rows for rows, _ in blocks), -1, np.int32), 0
        texts: list[str] = []
        for rows, words in blocks:
            if own := words.get(column):
                codes[start : start + rows] = np.where(own.codes < 0, -1, own.codes + len(texts))
                texts += own.texts
            start += rows
        stacked[column] = Words(codes, texts)
    return stacked
