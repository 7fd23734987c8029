"""Labels from a column or from the files' names. One number is one class, however it is spelled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from svmkit.data import cells, limits, names
from svmkit.data.columns import is_whole
from svmkit.data.table import Table
from svmkit.errors import SvmkitError
from svmkit.types import Array, Task

_NO_LABEL = frozenset({"", "?", "nan", "#n/a"})


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Array  # per row, a position in the two lists, or -1 for no label
    numbers: Sequence[float]  # NaN for a label that is not a number
    spellings: Sequence[str]

    def values(self) -> Array:
        """A value for each class: numbers if they all are, else text."""
        numbers = np.array(self.numbers, float)
        if not np.isfinite(numbers).all():
            return np.array(self.spellings, str)
        return numbers.astype(np.int64) if is_whole(numbers) and (np.abs(numbers) < 2**53).all() else numbers


def find_class(text: str, classes: Iterable[Any], option: str = "--positive") -> Any:
    """The class, out of a `y` or a model's classes, that a user's text means: `+1`, `1.0` and `1` are all 1."""
    distinct = np.unique(classes).tolist() if isinstance(classes, np.ndarray) else list(dict.fromkeys(classes))
    found = match_class(cells.tidy(text), cells.number(text.strip()), [str(label) for label in distinct])
    if found is None:
        choices = cells.listed((cells.shown(str(label)) for label in distinct), 12)
        raise SvmkitError(f"no class is called {cells.shown(text)}: give {option} one of {choices}")
    return distinct[found]


def match_class(spelling: str, number: float, classes: Sequence[str]) -> int | None:
    if spelling in classes:
        return classes.index(spelling)
    return next((index for index, other in enumerate(classes) if cells.number(other) == number), None)


def unlabelled_words(table: Table, column: int, markers: Sequence[str]) -> set[str]:
    """The words that mean no label. `NA` is a label like any other, except among numbers."""
    words = set(table.word_counts(column))
    absent = {word for word in words if word.lower() in _NO_LABEL or word in markers}
    if words - absent and all(word.lower() in ("na", "n/a", "null") for word in words - absent):
        numbers = table.numbers[:, column]
        return words if len(np.unique(numbers[np.isfinite(numbers)])) > 1 else absent
    return absent


def column_labels(table: Table, column: int, markers: Sequence[str]) -> Labels:
    numbers = table.numbers[:, column]
    numeric = np.isfinite(numbers) & ~np.isin(numbers, [cells.number(marker) for marker in markers])
    values, firsts, inverse = np.unique(numbers[numeric], return_index=True, return_inverse=True)
    absent = unlabelled_words(table, column, markers)
    words = [word for word in table.word_counts(column) if word not in absent]
    if len(values) + len(words) > limits.MAX_CLASSES:
        raise SvmkitError(
            f"{table.title(column)} has {len(values) + len(words):,} distinct labels, over the limit of "
            f"{limits.MAX_CLASSES:,} classes: choose another column with --label, or use --task regress or novelty"
        )
    if np.abs(values).max(initial=0) >= 2**53:
        raise SvmkitError(f"{table.title(column)} has numbers too long to tell apart: start each label with a letter")
    for word in words:
        if len(word) > limits.MAX_LABEL_LENGTH or word in ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"):
            place = table.first_of(column, [word])[0]
            raise SvmkitError(f"{place}: {cells.shown(word)} cannot be a label: correct it, or give --label")
    codes = np.full(table.n_rows, -1)
    if words:
        positions = {word: position for position, word in enumerate(words, len(values))}
        codes = table.words[column].mapped(positions, -1)
    codes[numeric] = inverse
    spellings = [table.text(row, column) for row in np.flatnonzero(numeric)[firsts]]
    return Labels(codes, [*values.tolist(), *[np.nan] * len(words)], spellings + words)


def file_labels(table: Table, choice: str | None, known: Sequence[str] = ()) -> Labels:
    """A class for each file: by `file` name, by `folder`, or by whichever suits the files and the `known` classes."""
    paths = [part.source.path for part in table.parts]
    stems, folders = [cells.tidy(_stem(path)) for path in paths], [cells.tidy(path.parent.name) for path in paths]
    prefixes = [stem.partition(".")[0] for stem in stems]
    numbered = any(prefix.isdecimal() for prefix in prefixes)
    if not numbered or 1 < len(set(prefixes)) <= len(prefixes) / 2 or set(prefixes) <= set(known):
        label_dot_id = all("." in stem for stem in stems) and len(set(prefixes)) > 1 and not numbered
        stems = prefixes  # but 0.5kg.csv keeps its whole name
    else:
        label_dot_id = False
    if choice is None and known:
        choice = "folder" if sum(name in known for name in folders) > sum(name in known for name in stems) else "file"
    elif choice is None:
        choice = "folder" if len({path.parent for path in paths}) > 1 and not label_dot_id else "file"
    spellings: list[str] = []
    codes = []
    for name in folders if choice == "folder" else stems:
        code = match_class(name, cells.number(name), spellings)
        codes.append(len(spellings) if code is None else code)
        spellings += [name] * (code is None)
        if len(spellings) > limits.MAX_CLASSES:
            raise SvmkitError(
                f"the files' names give more than the limit of {limits.MAX_CLASSES:,} classes: "
                "name them label.id.csv, or put them in a folder per class"
            )
    return Labels(np.array(codes)[table.part_of_row], [cells.number(name) for name in spellings], spellings)


def _stem(path: PurePath) -> str:
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def label_numbers(table: Table, column: int, markers: Sequence[str]) -> Array:
    """The distinct numbers in a column, ascending."""
    values = np.unique(table.numbers[np.isfinite(table.numbers[:, column]), column])
    distinct: Array = values[~np.isin(values, [cells.number(marker) for marker in markers])]
    return distinct


def are_class_codes(values: Array) -> bool:
    """Two values, or codes that count from 0 or 1 up to ten at most."""
    if len(values) < 3:
        return len(values) == 2
    return bool(values[0] in (0, 1) and values[-1] <= 10 and (np.diff(values) == 1).all())


def infer_task(table: Table, column: int, markers: Sequence[str]) -> Task:
    values = label_numbers(table, column, markers)
    counts = table.word_counts(column)
    words = counts.keys() - unlabelled_words(table, column, markers)
    if len(values) > 20 and not is_whole(values) and 2 * sum(counts[word] for word in words) < table.n_rows:
        return "regress"  # a word among these is a bad cell
    named = table.header is not None and names.key(table.header[column]) in names.CLASS_NAMES
    if words or len(values) < 2 or are_class_codes(values):
        return "classify"
    if named and (is_whole(values) or 2 * len(values) <= table.n_rows):
        return "classify"
    if not is_whole(values):
        return "regress"
    raise SvmkitError(
        f"the label, {table.title(column)}, holds {len(values):,} whole numbers from {values[0]:.0f} to "
        f"{values[-1]:.0f}, which may be classes or amounts: give --task classify or --task regress"
    )
