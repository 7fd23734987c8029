"""Labels from a column or from the files' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from svmkit.data import limits
from svmkit.data.dataset import Dataset
from svmkit.data.infer.columns import is_whole
from svmkit.data.parse import cells, names
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.model.schema import Schema
from svmkit.text import shown, tidy
from svmkit.types import Array, Task

FILE_LABELS = ("file", "folder", "prefix")  # what --label may say in place of a column
_NO_LABEL = frozenset({"", "?", "nan", "#n/a"})
_TAKE = re.compile(r"(?:[-_ ](?:take|run|trial|rep))?[-_ (]*\d[-_ \dT]*\)?$")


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

    def among(self, classes: LabelIndex) -> list[int | None]:
        """Each label's class, by its spelling or else by its value, which may have been written as `1,5`."""
        found = [classes.find(spelling) for spelling in self.spellings]
        return [classes.find(n) if at is None and n == n else at for at, n in zip(found, self.numbers, strict=True)]


def unlabelled_words(table: Table, column: int, markers: Sequence[str]) -> set[str]:
    """The words that mean no label. `NA` is a label like any other, except among numbers."""
    words = set(table.word_counts(column))
    absent = {word for word in words if word.lower() in _NO_LABEL or word in markers}
    if words - absent and all(word.lower() in ("na", "n/a", "null") for word in words - absent):
        numbers = table.numbers[:, column]
        return words if len(np.unique(numbers[np.isfinite(numbers)])) > 1 else absent
    return absent


def column_labels(table: Table, column: int, markers: Sequence[str]) -> Labels:
    table.check_decoded([column])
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
            raise SvmkitError(f"{place}: {shown(word)} cannot be a label: correct it, or give --label")
    index = LabelIndex(values)
    positions = {word: index.find_or_add(word) for word in words}
    codes = table.words[column].mapped(positions, -1) if words else np.full(table.n_rows, -1)
    codes[numeric] = inverse
    spellings = dict(enumerate(table.text(row, column) for row in np.flatnonzero(numeric)[firsts]))
    for word, position in positions.items():
        spellings.setdefault(position, word)
    return Labels(codes, [*values.tolist(), *[np.nan] * (len(spellings) - len(values))], list(spellings.values()))


def file_labels(table: Table, choice: str | None, known: Sequence[str] = ()) -> Labels:
    labels = named_labels(file_classes([part.source.path for part in table.parts], choice, known))
    return replace(labels, codes=labels.codes[table.part_of_row])


def file_classes(paths: Sequence[PurePath], choice: str | None, known: Sequence[str] = ()) -> list[str]:
    """A class for each file: by one of `FILE_LABELS`, or by whichever suits the files and the `known` classes."""
    stems, folders = [tidy(_stem(path)) for path in paths], [tidy(path.parent.name) for path in paths]
    prefixes = [stem.partition(".")[0] for stem in stems]
    numbered = any(prefix.isdecimal() for prefix in prefixes)
    if not numbered or 1 < len(set(prefixes)) <= len(prefixes) / 2 or set(prefixes) <= set(known):
        label_dot_id = all("." in stem for stem in stems) and len(set(prefixes)) > 1 and not numbered
        stems = prefixes  # but 0.5kg.csv keeps its whole name
    else:
        label_dot_id = False
    choices = {"file": stems, "folder": folders, "prefix": [_TAKE.sub("", stem) or stem for stem in stems]}
    if choice is None and known:
        choice = max(choices, key=lambda way: sum(name in known for name in choices[way]))
    elif choice is None and len({path.parent for path in paths}) > 1 and not label_dot_id:
        choice = "folder"
    elif choice is None:
        choice = "prefix" if not label_dot_id and _are_takes(stems, choices["prefix"]) else "file"
    return choices[choice]


def _are_takes(stems: list[str], prefixes: list[str]) -> bool:
    """Whether names such as `rest_1` and `rest_2` are one class. They are if every class counts from 0 or 1."""
    endings = defaultdict(set)
    for stem, prefix in zip(stems, prefixes, strict=True):
        endings[prefix].add(re.sub(r"\D", "", stem[len(prefix) :]).lstrip("0") or "0" * (stem != prefix))
    if len(endings) in (1, len(set(stems))):
        return False
    if all(any(own == {str(k + first) for k in range(len(own))} for first in (0, 1)) for own in endings.values()):
        return True
    one, other = [stem for stem, prefix in zip(stems, prefixes, strict=True) if len(endings[prefix]) > 1][:2] or stems[
        :2
    ]
    raise SvmkitError(
        f"the files {shown(one)} and {shown(other)} may be two classes or two takes of one: "
        "give --label file, or --label prefix to leave their numbers out"
    )


def named_labels(texts: Sequence[str]) -> Labels:
    index, spellings, codes = LabelIndex(), list[str](), []
    for name in texts:
        codes.append(index.find_or_add(name if np.isnan(number := cells.number(name)) else number))
        spellings += [name] * (codes[-1] == len(spellings))
        if len(spellings) > limits.MAX_CLASSES:
            raise SvmkitError(
                f"the files' names give more than the limit of {limits.MAX_CLASSES:,} classes: "
                "name them label.id.csv, or put them in a folder per class"
            )
    return Labels(np.array(codes), [cells.number(name) for name in spellings], spellings)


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


def labelled_with(data: Dataset, labels: Labels, schema: Schema | None = None) -> Dataset:
    """`data` with its `y`, which is arbitrary in a row that has no label."""
    if not labels.spellings:
        return replace(data, y=labels.codes)
    if data.task == "regress":
        if not np.isfinite(labels.numbers).all():
            raise SvmkitError("the files' names are not numbers, so they cannot be targets: give --label a column")
        return replace(data, y=np.array(labels.numbers)[labels.codes])
    values = labels.values() if schema is None else _as_classes(labels, schema)
    return replace(data, y=values[labels.codes], spellings=dict(zip(values.tolist(), labels.spellings, strict=True)))


def _as_classes(labels: Labels, schema: Schema) -> Array:
    """Each label as the schema holds it. One that it lacks stays as it is."""
    names, classes = list(schema.class_names), schema.classes.tolist()
    if schema.positive is not None:
        names = classes = [schema.positive]
    numeric = not isinstance(classes[0], str)
    own = [n if numeric and np.isfinite(n) else text for n, text in zip(labels.numbers, labels.spellings, strict=True)]
    found = labels.among(LabelIndex(classes, names))
    values = [label if index is None else classes[index] for index, label in zip(found, own, strict=True)]
    return np.array(values, object if len({isinstance(value, str) for value in values}) > 1 else None)
