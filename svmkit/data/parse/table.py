"""The cells of one or more files, before any column has a role."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svmkit.data import limits
from svmkit.data.parse import cells, names
from svmkit.data.parse.sources import Source, check_decoded
from svmkit.errors import SvmkitError
from svmkit.text import counted, listed, shown, tidy
from svmkit.types import Array


@dataclass(frozen=True, eq=False)
class Words:
    """The cells of one column that are not finite numbers."""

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


@dataclass(frozen=True, eq=False)
class Part:
    """One file's share of a table."""

    source: Source
    lines: Array  # the line, from 1, that each row came from
    cell: Callable[[int, int], str]  # the text at a line and a column
    rate: float | None = None  # samples a second, where the file states it


@dataclass(frozen=True, eq=False)
class Table:
    header: tuple[str, ...] | None
    numbers: Array  # rows x columns, NaN where a cell is not a number
    words: dict[int, Words]  # for each column that has any
    parts: tuple[Part, ...]
    skipped: Counter[str] = field(default_factory=Counter)  # lines that are not rows, by kind
    first_index: int | None = None  # in LIBSVM's format, the first column's index; the label is then the last column
    lines_apart: int = 2  # the most that two samples of one recording may be, as with a blank line after each

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return int(self.numbers.shape[1])

    @property
    def name(self) -> str:
        return self.parts[0].source.name if len(self.parts) == 1 else counted(len(self.parts), "file")

    @cached_property
    def part_of_row(self) -> Array:
        return np.repeat(np.arange(len(self.parts), dtype=np.int32), [len(part.lines) for part in self.parts])

    @cached_property
    def lines(self) -> Array:
        return np.concatenate([part.lines for part in self.parts])

    def word_counts(self, column: int) -> Counter[str]:
        return self.words[column].counts if column in self.words else Counter()

    def rows_with(self, column: int, words: Iterable[str]) -> Array:
        """Per row: whether the cell is one of `words`."""
        if column not in self.words:
            return np.zeros(self.n_rows, bool)
        return self.words[column].mapped(dict.fromkeys(words, True), False)

    def first_of(self, column: int, words: Iterable[str]) -> tuple[str, str]:
        """The place and the text of the first cell that is one of `words`."""
        row = int(self.rows_with(column, words).argmax())
        return self.place(row, column), self.words[column].texts[self.words[column].codes[row]]

    def text(self, row: int, column: int) -> str:
        """A cell as the file wrote it."""
        return self.parts[int(self.part_of_row[row])].cell(int(self.lines[row]), column)

    def title(self, column: int) -> str:
        """A column, for a message."""
        return f"column {shown(self.header[column]) if self.header and self.header[column] else column + 1}"

    def option(self, column: int) -> str:
        """A column, as it can be typed after an option in any shell."""
        name = self.header[column] if self.header else ""
        return name if name.isidentifier() else str(column + 1)

    def place(self, row: int, column: int) -> str:
        return f"{self.parts[self.part_of_row[row]].source.name}, line {self.lines[row]}, {self.title(column)}"

    def check_decoded(self, columns: Iterable[int]) -> None:
        """Refuse a garbled name or cell in columns that will be used."""
        for column in columns:
            check_decoded(self.header[column] if self.header else "", f"{self.name}, column {column + 1}")
            if garbled := [word for word in self.word_counts(column) if "\ufffd" in word]:
                place, word = self.first_of(column, garbled)
                check_decoded(word, place)

    def find(self, text: str, option: str) -> int:
        """The column that a user means by a name or a 1-based position."""
        column = names.position(text, self.header) if self.header else None
        if column is not None and self.header and self.header.count(self.header[column]) > 1:
            raise SvmkitError(f"{self.name} has several columns called {shown(text)}: give {option} a position")
        if column is None and text.isdecimal() and len(text) < 9 and 1 <= int(text) <= self.width:
            column = int(text) - 1
        if column is None:
            self.check_decoded(range(self.width))
            choices = f"one of {listed(map(shown, self.header), 12)}, or " if self.header else ""
            raise SvmkitError(
                f"{self.name} has no column {shown(text)}: give {option} {choices}a position from 1 to {self.width}"
            )
        return column

    def is_blank(self, column: int) -> bool:
        """No name and no cells, as a trailing separator leaves."""
        unnamed = not (self.header and self.header[column])
        return unnamed and self.word_counts(column)[""] == self.n_rows

    @cached_property
    def used_width(self) -> int:
        return next((column + 1 for column in reversed(range(self.width)) if not self.is_blank(column)), 0)


def typed_table(
    source: Source, header: tuple[str, ...] | None, columns: Sequence[Array], lines: Array, rate: float | None = None
) -> Table:
    """From a format whose cells are numbers, text or None already."""
    numbers, words = np.empty((len(lines), len(columns))), {}
    for position, column in enumerate(columns):
        if column.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                numbers[:, position] = column
        else:
            numbers[:, position] = [_typed_number(cell) for cell in column.tolist()]
        if (odd := ~np.isfinite(numbers[:, position])).any():
            texts, codes = np.unique(
                np.array([_typed_text(cell) for cell in column[odd].tolist()], object), False, True
            )
            words[position] = Words(np.full(len(lines), -1, np.int32), texts.tolist())
            words[position].codes[odd] = codes

    def cell(line: int, column: int) -> str:
        return _typed_text(columns[column][np.searchsorted(lines, line) :][:1].tolist()[0]).removesuffix(".0")

    part = Part(source, lines, cell, rate if rate and 0 < rate < np.inf else None)
    return Table(header and tuple(map(_typed_text, header)), numbers, words, (part,))


def _typed_number(cell: object) -> float:
    return float(cell) if isinstance(cell, float | bool) else cells.number(_typed_text(cell))


def _typed_text(cell: object) -> str:
    text = "" if cell is None else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return " ".join(tidy(text.encode(errors="replace").decode()).split())


def join(tables: Sequence[Table]) -> Table:
    """The rows of several files, with columns matched by name where the files have names."""
    if len(tables) == 1:
        return tables[0]
    leader = next((table for table in tables if table.header), tables[0])
    tables = [_aligned(table, leader) for table in tables]
    limits.check_size("the data", sum(table.n_rows for table in tables), leader.used_width)
    return Table(
        leader.header and leader.header[: leader.used_width],
        np.concatenate([table.numbers for table in tables]),
        stack_words([(table.n_rows, table.words) for table in tables]),
        tuple(table.parts[0] for table in tables),
        sum((table.skipped for table in tables), Counter()),
        leader.first_index,
        max(table.lines_apart for table in tables),
    )


def _aligned(table: Table, leader: Table) -> Table:
    order = list(range(leader.used_width))
    if table.header and leader.header and table.header[: len(order)] != leader.header[: len(order)]:
        for column in range(len(order)):
            found = names.position(leader.header[column], table.header)
            if found is None or leader.header.count(leader.header[column]) > 1:
                raise SvmkitError(
                    f"{table.name} has no {leader.title(column)} to match {leader.name}: give all files one header"
                )
            order[column] = found
    if table.used_width != leader.used_width:
        raise SvmkitError(
            f"{table.name} has {counted(table.used_width, 'column')} and {leader.name} has {leader.used_width}: "
            "give files with the same columns"
            + ", or if one holds the other's labels, name it y or labels and give those two alone"
            * (table.n_rows == leader.n_rows and 1 in (table.used_width, leader.used_width))
        )
    part = table.parts[0]
    return replace(
        table,
        numbers=table.numbers[:, order],
        words={new: table.words[old] for new, old in enumerate(order) if old in table.words},
        parts=(replace(part, cell=lambda line, column: part.cell(line, order[column])),),
    )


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
