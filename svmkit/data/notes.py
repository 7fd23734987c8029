"""The two or three lines that say what was read and decided."""

from collections import Counter

import numpy as np

from svmkit.arrays import all_finite
from svmkit.data.dataset import Dataset
from svmkit.data.infer.roles import Roles
from svmkit.data.parse.table import Table
from svmkit.model.categories import Categories
from svmkit.text import counted, listed, shown
from svmkit.types import Array


def describe(
    data: Dataset, table: Table, roles: Roles, skipped: Counter[str], time_unit: str | None = None
) -> tuple[str, ...]:
    categories, X = data.layout.categories, data.X
    size = f"{counted(len(X), 'row')} of {counted(len(categories.names) if categories else X.shape[1], 'feature')}"
    lines = [f"Read {size} from {table.name}."]
    if window := data.window:
        guess = f" (if the times are in {time_unit}; else give --rate)" if window.rate and time_unit else ""
        lines = [windows_line(data, table.name, guess)]
    if data.y is not None:
        lines.append(label_line(data, "the files' names" if roles.label is None else _label_title(table, roles.label)))
    if categories is not None:
        lines.append(_categories_line(categories, X))
        X = X[:, ~categories.indicators]
    gaps = 0 if all_finite(X) else int(np.isnan(X).sum())
    return *lines, *changes_line(table, roles, skipped, gaps)


def _categories_line(categories: Categories, X: Array) -> str:
    inputs = zip(categories.names, categories.values, strict=True)
    kinds = listed(f"{shown(name)} ({listed((f'{value:.30}' for value in own), 5)})" for name, own in inputs if own)
    unseen = int(np.isnan(X[:, categories.firsts[categories.counts > 0]]).any(axis=1).sum())
    about_unseen = f"; {counted(unseen, 'row')} with a value that training never saw will be out of range" * bool(
        unseen
    )
    return f"Categorical: {kinds}{about_unseen}."


def changes_line(table: Table, roles: Roles, skipped: Counter[str], gaps: int = 0) -> tuple[str, ...]:
    changes = []
    if roles.aside:
        changes.append("set aside " + listed(f"{table.title(c)} ({why})" for c, why in sorted(roles.aside.items())))
    if gaps:
        changes.append(f"{counted(gaps, 'missing cell')} will take the training mean")
    if skipped := +(table.skipped + skipped):
        changes.append("skipped " + ", ".join(_plural(count, kind) for kind, count in skipped.items()))
    sentence = "; ".join(changes)
    return (f"{sentence[0].upper()}{sentence[1:]}.",) if changes else ()


def windows_line(data: Dataset, source: str, about_rate: str = "") -> str:
    window = data.window
    assert window is not None
    axes = f" x {len(window.axes)} axes" * (len(window.axes) > 1)
    rate = f" at {window.rate:g} Hz{about_rate}" if window.rate else ""
    features = f", as {counted(data.X.shape[1], 'feature')} ({window.recipe})" * (len(data.candidates) == 1)
    return f"Read {counted(len(data.X), 'window')} of {window.length} samples{axes}{rate} from {source}{features}."


def _label_title(table: Table, column: int) -> str:
    return table.title(column) if table.first_index is None else "the start of each line"


def label_line(data: Dataset, origin: str) -> str:
    assert data.y is not None
    if data.task == "regress":
        return f"Target from {origin}: {data.y.min():g} to {data.y.max():g}."
    if data.y.dtype == object or len(data.spellings) > 30:
        counts = Counter(data.y.tolist())
    else:  # many times quicker on a long column
        counts = +Counter({label: int(np.count_nonzero(data.y == label)) for label in data.spellings})
    order = sorted(counts, key=lambda label: (isinstance(label, str), label))
    classes = (f"{data.spellings.get(label, label)!s:.40} ({counts[label]:,})" for label in order)
    return f"Label from {origin}, {len(counts)} class{'es' * (len(counts) != 1)}: {listed(classes, 10)}."


def _plural(count: int, kind: str) -> str:
    """`2 rows without a label`: the noun is the word before the first `of`, `with` or the like, or else the last."""
    words = kind.split()
    end = next((index for index, word in enumerate(words) if word in ("of", "with", "without")), len(words))
    return " ".join([counted(count, " ".join(words[:end])), *words[end:]])
