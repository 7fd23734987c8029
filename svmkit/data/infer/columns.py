"""What a column holds, and its cells as numbers."""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

import numpy as np

from svmkit.data.parse import cells, names
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError
from svmkit.text import shown
from svmkit.types import Array

Kind = Literal["numbers", "text", "dates", "empty"]

_WITH_READING = re.compile(
    r"(?<![\w.])([-+]?\d+\.\d+)(?![\d.])|(?:^|[\s:=>\])(\[$'])([-+]?\d+(?:\.\d+)?) ?[^\d\s]{0,5}2?$"
)


def kind_of(table: Table, column: int, markers: Sequence[str]) -> Kind:
    if column not in table.words:
        return "numbers"
    first = table.words[column].take(slice(50)).counts
    if sum(count for word, count in first.items() if cells.is_date(word)) > 40:
        return "dates"  # without a look at what may be millions of different texts
    counts = table.word_counts(column)
    words = [word for word in counts if not cells.is_gap(word, markers)]
    n_numbers = int((~np.isnan(table.numbers[:, column])).sum())
    if not words and not n_numbers:
        return "text" if len({word.lower() for word in counts} & {"na", "none"}) == 2 else "empty"
    if sum(counts[word] for word in words) <= n_numbers or any(map(cells.is_ambiguous, islice(words, 50))):
        return "numbers"
    return "dates" if 2 * sum(map(cells.is_date, words[:50])) > len(words[:50]) else "text"


def numbers_of(table: Table, columns: Sequence[int], markers: Sequence[str]) -> Array:
    """Rows x columns, with NaN for gaps. Any other cell that is not a number is an error."""
    for column in sorted(table.words.keys() & set(columns)):
        table.check_decoded([column])
        words = (word for word in table.word_counts(column) if not cells.is_gap(word, markers))
        if bad := [word for word in words if math.isnan(cells.number(word, "unclear"))]:
            raise _bad_cell(*table.first_of(column, bad))
    values: Array = table.numbers.take(columns, axis=1)
    for marker in markers:
        values[values == cells.number(marker)] = np.nan
    return values


def _bad_cell(place: str, word: str) -> SvmkitError:
    if cells.is_ambiguous(word):
        whole, fraction = word.replace(",", "").replace(".", ""), word.replace(",", ".")
        return SvmkitError(
            f"{place}: {shown(word)} may mean {whole} or {fraction}: "
            "save the file with decimal points and no thousands separators"
        )
    return SvmkitError(f"{place}: {shown(word)} is not a number: correct it, or give it to --missing")


def is_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def epoch_unit(value: float) -> float | None:
    """The seconds in one unit, if the value could be a recent time counted from 1970."""
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 <= value * unit < 2.2e9), None)


def is_timestamp(table: Table, column: int, *, recording: bool = False) -> bool:
    """In a `recording` the values alone decide. A table may be sorted, so there a name or a place must agree."""
    name = table.header[column] if table.header else ""
    if names.is_timestamp(name):
        return True
    if names.may_be_time(name) or epoch_unit(table.numbers[0, column]) is not None:
        steps = _steps(table, column)  # a clock may restart with each recording
        return bool(len(steps) >= 4 and (steps > 0).any() and (steps >= 0).mean() >= 0.9)
    if not _mostly_rises(table, column):
        return False
    steps = _steps(table, column)
    rising = (steps > 0).mean()
    if recording and len(steps) >= 30 and rising >= 0.98:
        return True
    if column == 0 and not name and len(steps) >= 9 and rising == 1 and is_whole(steps):
        return True
    return (recording or names.mentions_time(name) or (column == 0 and not name)) and _are_even(steps, 0.9)


def ticks(table: Table, column: int) -> bool:
    """Whether the column rises in even steps all the way, as a clock does."""
    return table.n_rows >= 20 and _mostly_rises(table, column) and _are_even(_steps(table, column), 0.98)


def _mostly_rises(table: Table, column: int) -> bool:
    """A quick look, which spares most columns a pass over every row."""
    first = table.numbers[:200, column]
    return bool(4 * (first[1:] > first[:-1]).sum() >= 3 * (len(first) - 1) > 0 and len(_steps(table, column)))


def _are_even(steps: Array, rising: float) -> bool:
    usual = np.median(steps)
    return bool(
        len(steps) >= 9 and (np.abs(steps - usual) <= 0.25 * usual).mean() >= 0.8 and (steps > 0).mean() >= rising
    )


def holds_readings(table: Table, column: int) -> bool:
    """Whether a column of text is numbers with something stuck to them, such as a unit or a logger's prefix."""
    words = list(islice(table.word_counts(column), 50))
    found = [match[1] or match[2] for word in words if (match := _WITH_READING.search(word[-60:]))]
    values = [float(text) for text in found]
    return len(words) > 4 and 2 * len(found) > len(words) and values != sorted(values)


def takes_turns(table: Table, column: int) -> bool:
    """Whether a column of text goes round a few words, as the tags of several sensors in one log do."""
    words = table.words[column].take(slice(60))
    codes = words.mapped({word: code for code, word in enumerate(words.counts)}, -1)
    period = len(words.counts)
    return 1 < period <= len(codes) / 4 and bool((codes[period:] == codes[:-period]).all())


def side_settings(table: Table) -> range:
    """The columns in which a scope lists its settings beside the first samples, up to an empty column."""
    gap = next((column for column in range(1, min(table.used_width, 5)) if table.is_blank(column)), 0)
    sparse = all(2 * table.word_counts(column)[""] > table.n_rows for column in range(gap))
    return range(gap if sparse and kind_of(table, 0, ()) == "text" else 0)


def is_row_id(table: Table, column: int, kind: Kind) -> bool:
    name = table.header[column] if table.header else None
    if name and names.key(name) and names.is_id(name):
        return True
    named = name is not None and names.may_be_id(name)
    if column > 0 and not (name and named):
        return False
    if kind == "text":
        return len(table.word_counts(column)) == table.n_rows and (named or (name is None and table.n_rows > 30))
    values = table.numbers[:, column]
    if not is_whole(values[:100]) or not is_whole(values):
        return False
    steps = _steps(table, column)
    if len(steps) >= (2 if named else 9) and (steps == 1).all() and (named or name is None or values[0] in (0, 1)):
        return True
    if name is not None and not named:
        return False
    mostly_distinct = len(np.unique(values)) >= 0.9 * len(values) >= 4
    return mostly_distinct and (named or _are_serial_numbers(table))


def _are_serial_numbers(table: Table) -> bool:
    """A first column of long numbers, of very different lengths, that dwarf every reading."""
    values, others = table.numbers[:, 0], np.abs(table.numbers[:1000, 1:])
    readings = others[np.isfinite(others)]
    long = table.n_rows >= 30 and values.min() > 0 and np.median(values) >= 1e5 and values.max() >= 100 * values.min()
    return bool(long and len(readings) and np.median(values) >= 100 * np.quantile(readings, 0.95))


def _steps(table: Table, column: int) -> Array:
    """The changes from row to row within each file."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(table.numbers[:, column])
    within: Array = steps[(np.diff(table.part_of_row) == 0) & np.isfinite(steps)]
    return within
