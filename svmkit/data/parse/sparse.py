"""LIBSVM's sparse format: `label index:value index:value ...`."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmkit.data import limits
from svmkit.data.parse import cells
from svmkit.data.parse.lines import Lines
from svmkit.data.parse.sources import Source
from svmkit.data.parse.table import Part, Table, Words
from svmkit.errors import SvmkitError
from svmkit.text import shown

_PAIR = r"\d{1,18}:[^\s:,;]+"
_PAIRS = re.compile(rf"(?:{_PAIR}(?:\s+|$))*+")
_START = re.compile(r"\s*(?:([^\s:;]+)(?:;[\d.]+(?=\s+\d+:))?(?:\s+|$))?(?:qid:\d+\s*)?")


def is_sparse(source: Source, head: list[str]) -> bool:
    if not any(":" in line for line in head):  # rows that are all zeros leave only their labels
        labels = [line.strip() for line in head if line.strip()]
        return source.path.suffix in (".svm", ".libsvm") and bool(labels) and all(map(cells.is_number, labels))
    rests = [rest for line in head if (rest := _label_and_pairs(line)[1])]
    return 2 * sum(bool(_PAIRS.fullmatch(rest)) for rest in rests) > len(rests)


def read_sparse(source: Source, lines: Lines) -> Table:
    """A column for each index, then one for the label."""
    labels, row_lines, counts, indices, values = [], [], [], array("q"), array("d")
    skipped: Counter[str] = Counter()
    for number, line in enumerate(lines, 1):
        label, rest = _label_and_pairs(line)
        if not label and not rest:
            skipped["comment"] += bool(line.strip())
            continue
        own_indices, own_values = _read_pairs(rest, f"{source.name}, line {number}")
        indices.extend(own_indices)
        values.extend(own_values)
        labels.append(label)
        skipped["level of a label"] += line.lstrip().startswith(f"{label};")
        row_lines.append(number)
        counts.append(len(own_indices))
    columns = np.asarray(indices)
    first_index = int(columns.min(initial=1))
    width = int(columns.max(initial=first_index)) - first_index + 1
    limits.check_size(source.name, len(labels), width)
    numbers = np.zeros((len(labels), width + 1))
    numbers[np.repeat(np.arange(len(labels)), counts), columns - first_index] = values
    numbers[:, -1] = [cells.number(label) if "," not in label else np.nan for label in labels]
    words = Words(np.where(np.isfinite(numbers[:, -1]), -1, np.arange(len(labels))), labels)
    by_line = dict(zip(row_lines, labels, strict=True))
    part = Part(source, np.array(row_lines), lambda line, column: by_line[line])
    return Table(None, numbers, {width: words}, (part,), +skipped, first_index)


def widened(tables: Sequence[Table], indices: Sequence[int]) -> list[Table]:
    """Sparse tables with the same columns, which cover `indices` too. An index that a file leaves out is 0."""
    firsts = [table.first_index for table in tables if table.first_index is not None]
    if len(firsts) < len(tables):
        raise SvmkitError("some files are in LIBSVM's sparse format and some are not: give one kind at a time")
    ends = [first + table.width - 2 for first, table in zip(firsts, tables, strict=True)]
    lowest = min([*firsts, *indices])
    width = max([*ends, *indices]) - lowest + 1
    limits.check_size("the data", sum(table.n_rows for table in tables), width)
    wide = []
    for first, table in zip(firsts, tables, strict=True):
        if table.width != width + 1:
            numbers = np.zeros((table.n_rows, width + 1))
            numbers[:, first - lowest :][:, : table.width - 1] = table.numbers[:, :-1]
            numbers[:, -1] = table.numbers[:, -1]
            words = {width: table.words[table.width - 1]}
            table = replace(table, numbers=numbers, words=words, first_index=lowest)
        wide.append(table)
    return wide


def _label_and_pairs(line: str) -> tuple[str, str]:
    line = line.partition("#")[0]
    start = _START.match(line)
    assert start  # every part of the pattern is optional
    return start[1] or "", line[start.end() :].rstrip()


def _read_pairs(text: str, place: str) -> tuple[list[int], list[float]]:
    if _PAIRS.fullmatch(text) and "_" not in text:
        parts = text.replace(":", " ").split()
        indices = list(map(int, parts[::2]))
        if len(set(indices)) < len(indices):
            raise SvmkitError(f"{place} gives index {Counter(indices).most_common(1)[0][0]} twice: keep one")
        try:
            return indices, list(map(float, parts[1::2]))
        except ValueError:
            pass
    bad = (pair for pair in text.split() if not (re.fullmatch(_PAIR, pair) and cells.is_number(pair.split(":")[1])))
    raise SvmkitError(f"{place}: {shown(next(bad, text))} is not index:number: correct or delete it")
