"""Columns of a few values, and a table's cells as a model's features."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from svmkit.data.infer.columns import numbers_of
from svmkit.data.parse import cells
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError
from svmkit.model.categories import FEW_VALUES, MISSING, Categories, distinct_values, value_text
from svmkit.types import Array


def looks_categorical(counts: Counter[str]) -> bool:
    """A few values that recur, and are mostly words. Readings with typos or error codes among them are not."""
    values = {value: count for value, count in counts.items() if value != MISSING}
    numbers = {value: count for value, count in values.items() if cells.is_number(value)}
    words = sum(count for value, count in values.items() if value not in numbers and not cells.is_gap(value, ()))
    few = len(counts) > 1 and len(values) <= min(FEW_VALUES, counts.total() / 2)
    return few and words > sum(numbers.values()) and len(numbers) < 5 and all(map(str.isdecimal, numbers))


def value_counts(table: Table, column: int, markers: Sequence[str]) -> Counter[str]:
    values, places = _values(table, column, markers)
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(places, minlength=len(values)).tolist(), strict=True):
        counts[value] += count
    return +counts


def categories_of(
    table: Table, columns: Sequence[int], names: tuple[str, ...], categorical: Collection[int], markers: Sequence[str]
) -> Categories | None:
    values = (
        distinct_values(name, value_counts(table, column, markers)) if column in categorical else ()
        for column, name in zip(columns, names, strict=True)
    )
    return Categories(names, tuple(values)) if categorical else None


def features_of(table: Table, columns: Sequence[int], markers: Sequence[str], categories: Categories | None) -> Array:
    if categories is None:
        return numbers_of(table, columns, markers)
    coded, readings = np.empty((table.n_rows, len(columns))), categories.counts == 0
    coded[:, readings] = numbers_of(table, np.array(columns)[readings].tolist(), markers)
    for position in np.flatnonzero(~readings).tolist():
        table.check_decoded([columns[position]])
        values, places = _values(table, columns[position], markers)
        coded[:, position] = categories.codes(position, values)[places]
    return categories.expand(coded)


def check_not_the_label(table: Table, column: int, markers: Sequence[str], classes: Array) -> None:
    """A model that is given the answer under another name scores perfectly, and is of no use."""
    values, places = _values(table, column, markers)
    codes = np.unique(values, return_inverse=True)[1][places]
    if len(np.unique(codes * (classes.max() + 2) + classes)) == len(np.unique(codes)):
        raise SvmkitError(
            f"{table.title(column)} of {table.name} gives the label away: leave it out with --ignore "
            f"{table.option(column)}, or give --categorical {table.option(column)} if the device will know it"
        )


def _values(table: Table, column: int, markers: Sequence[str]) -> tuple[list[str], Array]:
    """Values, not all distinct or used, and each row's place among them."""
    numbers, places = np.unique(table.numbers[:, column], return_inverse=True)
    values = [value_text(number) for number in numbers.tolist()]
    if (words := table.words.get(column)) is not None:
        places = np.where(words.codes < 0, places, len(values) + words.codes)
        values += map(value_text, words.texts)
    return [MISSING if value in markers else value for value in values], places
