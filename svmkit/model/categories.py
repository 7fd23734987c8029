"""Inputs that hold one of a few values, such as a mode. Inside a model, each value is a feature that is 0 or 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmkit.arrays import as_numbers
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.text import shown, tidy
from svmkit.types import Array

FEW_VALUES = 32  # a column of text with more is taken as categorical only when it is named
MOST_VALUES = 255
MISSING = "(missing)"  # the value of an empty cell


@dataclass(frozen=True)
class Categories:
    """Every input's name, and its values, of which a reading has none. An input's code is its value's position.

    A value that training never saw makes all its input's features NaN, which is out of range and takes their means.
    """

    names: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]

    @property
    def is_sound(self) -> bool:
        counts = {len(own) for own in self.values}
        return len(self.names) == len(self.values) and 1 not in counts and 1 < max(counts) <= MOST_VALUES

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        several = ([f"{name}={value}" for value in own] or [name] for name, own in self._inputs())
        return tuple(name for names in several for name in names)

    @cached_property
    def counts(self) -> Array:
        return np.array([len(own) for own in self.values])

    @cached_property
    def owners(self) -> Array:
        """Each feature's input."""
        return np.repeat(np.arange(len(self.names)), np.maximum(self.counts, 1))

    @cached_property
    def firsts(self) -> Array:
        """Each input's first feature."""
        return np.searchsorted(self.owners, np.arange(len(self.names)))

    @cached_property
    def indicators(self) -> Array:
        """Per feature: whether it stands for a value."""
        return np.asarray(self.counts[self.owners] > 0)

    def expand(self, coded: Array) -> Array:
        """Rows of features, from rows of readings and codes."""
        X: Array = coded[:, self.owners].astype(np.float64, order="C")
        codes, places = X[:, self.indicators], (np.arange(len(self.owners)) - self.firsts[self.owners])[self.indicators]
        X[:, self.indicators] = np.where(codes >= 0, codes == places, np.nan)
        return X

    def collapse(self, X: Array) -> Array:
        """The reverse, with -1 for an unseen value."""
        coded: Array = X[:, self.firsts]
        for position in np.flatnonzero(self.counts):
            own = X[:, self.owners == position]
            coded[:, position] = np.where(own.max(axis=1) > 0, own.argmax(axis=1), -1)
        return coded

    def codes(self, position: int, cells: Iterable[object]) -> Array:
        """Each cell's code in one input. Values match as labels do, so `2.0` is `2`."""
        index, texts = LabelIndex(self.values[position]), [value_text(cell) for cell in cells]
        found = {text: index.find(text) for text in set(texts)}
        return np.array([-1 if found[text] is None else found[text] for text in texts], float)

    def encode(self, columns: Sequence[Any]) -> Array:
        """Rows of features, from a column of readings or values for each input."""
        coded = [
            self.codes(position, column) if own else as_numbers(column, f"column {shown(name)}")
            for position, ((name, own), column) in enumerate(zip(self._inputs(), columns, strict=True))
        ]
        return self.expand(np.column_stack(coded))

    def _inputs(self) -> Iterable[tuple[str, tuple[str, ...]]]:
        return zip(self.names, self.values, strict=True)


def value_text(cell: object) -> str:
    text = tidy(str(cell))
    if cell is None or text.lower() in ("", "?", "nan", "<na>", "#n/a"):
        return MISSING
    return text.removesuffix(".0") if isinstance(cell, float) else text


def distinct_values(name: str, cells: Iterable[object]) -> tuple[str, ...]:
    """In order, so that a code does not depend on the order of the rows."""
    index, values = LabelIndex(), list[str]()
    for text in sorted({value_text(cell) for cell in cells}, key=lambda text: (len(text) * text.isdecimal(), text)):
        values += [text] * (index.find_or_add(text) == len(values))
        if len(values) > MOST_VALUES:
            break
    if not 1 < len(values) <= MOST_VALUES:
        amount = f"more than {MOST_VALUES} values" if values[1:] else "only one value"
        raise SvmkitError(f"{shown(name)} has {amount}, so it cannot be categorical: leave it out")
    return tuple(values)
