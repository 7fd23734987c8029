"""A text table's rows. A clean block of lines is read in bulk, and any other is sorted line by line."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress, islice

import numpy as np

from svmkit.data import cells, limits
from svmkit.data.bulk import Grid
from svmkit.data.lines import CONTINUED, Lines, split_lines
from svmkit.data.shape import COMMENT, Shape, find_shape, is_numeric_row, split
from svmkit.data.sources import Source
from svmkit.data.table import Part, Table
from svmkit.data.words import Words, stack_words
from svmkit.errors import SvmkitError
from svmkit.types import Array

_Block = tuple[Array, dict[int, Words], Array]  # numbers, words, and each row's line from 0
_MOST_THREADS = 4
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})


def read_delimited(
    source: Source, lines: Lines, markers: Sequence[str], header: tuple[str, ...] | None = None
) -> Table:
    head = lines.head()
    for line in head:
        if len(line) > limits.MAX_COLUMNS:
            limits.check_size(source.name, 1, max(map(line.count, ",;\t|")) or len(line.split()))
    shape = find_shape(source.name, head, markers, header)
    limits.check_size(source.name, lines.count, shape.width)
    reader = _Reader(source.name, shape)
    numbers, row_lines = np.empty((lines.count, shape.width)), np.empty(lines.count, np.int32)
    blocks, count = [], 0
    for values, words, kept in reader.blocks(lines):
        numbers[count : count + len(kept)], row_lines[count : count + len(kept)] = values, kept
        blocks.append((len(kept), words))
        count += len(kept)
    if not count:
        raise SvmkitError(f"{source.name} has no rows of numbers: check that it was saved whole")
    reader.check_ragged(row_lines[:count])

    def cell(line: int, column: int) -> str:
        return shape.padded(reader.cells(lines[line - 1]))[column]

    words = stack_words(blocks)
    rows = slice(
        int(reader.starts_cut_off(head, row_lines[0])), count - reader.ends_badly(lines, row_lines[:count], words)
    )
    part = Part(source, row_lines[rows] + 1, cell)
    words = {column: own.take(rows) for column, own in words.items()}
    return Table(shape.header, numbers[rows], words, (part,), +reader.skipped)


class _Reader:
    def __init__(self, name: str, shape: Shape) -> None:
        self.name, self.shape = name, shape
        self.skipped: Counter[str] = Counter()
        self._texts: list[int] = []  # the lines of text between rows
        self._ragged: dict[int, int] = {}  # lines of numbers with the wrong width, and that width

    def blocks(self, lines: Lines) -> Iterator[_Block]:
        """NumPy lets go of the interpreter's lock, so a few blocks at a time are tried in bulk side by side."""
        pending = lines.blocks()
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            while batch := list(islice(pending, 32)):
                attempts = (pool.map if len(batch) > 2 else map)(self._whole_block, batch)
                for (first, text), block in zip(batch, attempts, strict=True):
                    yield block or self._sorted_block(first, text)

    def _whole_block(self, numbered: tuple[int, str]) -> _Block | None:
        first, text = numbered
        # A comment with the right number of cells would pass for a row where the first column is text.
        may_hide = 0 not in self.shape.numeric and any(f"\n{mark}" in f"\n{text}" for mark in "#%/" if mark in text)
        block = None if first < self.shape.start or may_hide else self._in_bulk(text)
        return block and (*block, np.arange(first, first + len(block[0])))

    def _sorted_block(self, first: int, text: str) -> _Block:
        lines = {number: line for number, line in enumerate(split_lines(text), first) if self._may_be_row(number, line)}
        if lines and (block := self._in_bulk("\n".join(lines.values()))):
            return *block, np.array(list(lines))
        return self._one_by_one(lines)

    def cells(self, line: str) -> list[str]:
        row = split(line, self.shape.separator)
        if self.shape.separator == "\t" and len(row) > self.shape.width == sum(map(bool, row)):
            return [cell for cell in row if cell]  # tabs doubled to line the columns up
        return row

    def _may_be_row(self, number: int, line: str) -> bool:
        if line == CONTINUED or not line.strip():
            return False
        if number < self.shape.start:
            self.skipped["line of text"] += number != self.shape.header_line and any(self.cells(line))
            return False
        if COMMENT.match(line) or (line[0] in "#%" and self._is_terse_comment(line)):
            self.skipped["comment"] += 1
            return False
        return True

    def _is_terse_comment(self, line: str) -> bool:
        """`#1.5,2.5` is a row commented out, but `#N/A,2.5` and `#ff0000,2.5` are rows."""
        return 0 in self.shape.numeric and not re.match(r"#(?:N/A|[A-Z/0]+[!?])", line)

    def _in_bulk(self, text: str) -> tuple[Array, dict[int, Words]] | None:
        """None unless every line is a row, and has numbers or gaps where they belong."""
        shape, numeric = self.shape, list(self.shape.numeric)
        commas = set(shape.styles) == {"comma"} and shape.separator != ","
        if not numeric or not (commas or {*shape.styles} <= {"point", "plain"}):
            return None
        if shape.separator is None:
            text = "\n".join(" ".join(line.split()) for line in text.removesuffix("\n").split("\n")) + "\n"
        elif " " in text[:4096]:
            text = text.replace(shape.separator + " ", shape.separator)
        grid = Grid.of(text, shape.separator or " ", "," if commas else ".", shape.width)
        if grid is None:
            return None
        columns = slice(numeric[0], numeric[-1] + 1) if numeric[-1] - numeric[0] < len(numeric) else numeric
        values, odd = np.empty(grid.starts.shape), np.ones(grid.starts.shape, bool)
        values[:, columns], odd[:, columns] = grid.numbers(columns)
        words = {}
        for column in np.flatnonzero(np.bincount(np.flatnonzero(odd) % shape.width)).tolist():
            rows = np.flatnonzero(odd[:, column])
            codes, texts = grid.distinct(grid.starts[rows, column], grid.ends[rows, column])
            if '"' in text:
                texts = [cell[1:-1] if cell[:1] == '"' == cell[1:][-1:] else cell for cell in texts]
                if any('"' in cell for cell in texts):
                    return None
            values[rows, column], found = self._column(codes, texts, column)
            if column in numeric and not all(cells.is_gap(word, shape.markers) for word in found.counts):
                return None
            if found.codes.max() >= 0:
                words[column] = Words(np.full(len(values), -1, np.int32), found.texts)
                words[column].codes[rows] = found.codes
        if all(column in words for column in numeric) and np.isnan(values[:, columns]).all(axis=1).any():
            return None  # it may be an empty row
        return values, words

    def _one_by_one(self, lines: dict[int, str]) -> _Block:
        rows = {number: self.cells(line) for number, line in lines.items()}
        rows = {number: self.shape.padded(row) for number, row in rows.items() if self._is_row(number, row)}
        values, words = np.empty((len(rows), self.shape.width)), {}
        for column, texts in enumerate(zip(*rows.values(), strict=True)):
            positions = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            codes = np.fromiter(map(positions.__getitem__, texts), np.intp, len(texts))
            values[:, column], found = self._column(codes, list(positions), column)
            if found.codes.max() >= 0:
                words[column] = found
        return values, words, np.array(list(rows), int)

    def _column(self, codes: Array, texts: list[str], column: int) -> tuple[Array, Words]:
        """The numbers and the words of cells that are given as positions in `texts`."""
        if column in self.shape.dated:
            return np.full(len(codes), np.nan), Words(codes, texts)
        texts = [cells.tidy(text) for text in texts]
        values = np.array([cells.number(text, self.shape.styles[column]) for text in texts])
        is_word = ~np.isfinite(values)
        renumbered = np.where(is_word, np.cumsum(is_word, dtype=np.int32) - 1, -1)
        return values[codes], Words(renumbered[codes], list(compress(texts, is_word)))

    def _is_row(self, number: int, row: list[str]) -> bool:
        shape = self.shape
        if not any(row):
            self.skipped["empty row"] += 1
            return False
        if shape.header and row[0] in shape.header[:2] and list(filter(None, row)) == list(filter(None, shape.header)):
            self.skipped["repeated header"] += number != shape.header_line
        elif shape.fits(row) and not self._is_text(row):
            return True
        elif not shape.fits(row) and (cells.is_number(row[0]) or is_numeric_row(row) or shape.has_label(row)):
            self._ragged[number] = len(row)
            return False
        else:
            self.skipped["line of text"] += 1
        self._texts.append(number)
        return False

    def _is_text(self, row: list[str]) -> bool:
        """Whether a line of the right width is a message or a title, rather than a row with a bad cell."""
        numeric = self.shape.numeric
        if any(cells.is_number(row[column]) for column in numeric[:2]) or self.shape.has_label(row):
            return False
        strays = self.shape.strays(row)
        if len(strays) == 1:
            return sum(map(bool, row)) == 1
        return 2 * len(strays) > len(numeric) and len(set(strays)) > 1

    def check_ragged(self, row_lines: Array) -> None:
        """A short line is taken as cut off only at an end of the file, or beside the text that a restart prints."""
        restarts = set(np.searchsorted(row_lines, self._texts).tolist())
        seen: Counter[int] = Counter()
        for line, width in self._ragged.items():
            gap = int(np.searchsorted(row_lines, line))
            seen[gap] += 1
            allowed = 2 if gap in restarts else gap in (0, len(row_lines))
            if seen[gap] > allowed or (width > self.shape.width and gap not in restarts):
                raise SvmkitError(
                    f"{self.name}, line {line + 1} has {cells.counted(width, 'cell')} where the other rows have "
                    f"{self.shape.least_width}: correct or delete that line"
                )
            self.skipped["cut-off line"] += 1

    def starts_cut_off(self, head: list[str], line: int) -> bool:
        """Whether the file opens inside a number, which shows where all the others have the same decimals."""
        if line > 0:
            return False
        first, *others = (row[0] for text in head if self.shape.fits(row := self.cells(text)))
        others = [cell for cell in others if cells.is_number(cell)]
        cut = _fixed_decimals(others) > 0 and not any(cell[0] == "." for cell in others)
        cut = cut and bool(re.fullmatch(r"\.?\d+", first))
        self.skipped["cut-off line"] += cut
        return cut

    def ends_badly(self, lines: Lines, row_lines: Array, words: dict[int, Words]) -> bool:
        """Whether the last row is a spreadsheet's total, or stops inside its last cell."""
        if len(row_lines) < 6:
            return False
        row = self.shape.padded(self.cells(lines[row_lines[-1]]))
        if row[0].lower().rstrip(":") in _TOTALS and words[0].counts[row[0]] == 1:
            self.skipped["row of totals"] += 1
            return True
        if row_lines[-1] < lines.count - 1 or lines.text.endswith("\n"):
            return False
        column = self.shape.least_width - 1
        last = row[column]
        if column in self.shape.numeric:
            others = [self.shape.padded(self.cells(lines[line]))[column] for line in row_lines[-61:-1]]
            cut = bool(re.fullmatch(r"-?[\d.]*", last)) and len(last.partition(".")[2]) < _fixed_decimals(others)
        else:
            labels = words[column].take(slice(-1)).counts if column in words else ()
            cut = bool(last) and last not in labels and 2 * len(labels) < len(row_lines)
            cut = cut and any(label.startswith(last) for label in labels)
        self.skipped["cut-off line"] += cut
        return cut


def _fixed_decimals(texts: list[str]) -> int:
    """The number of decimals, if the texts show that a program always printed that many; else 0."""
    decimals = {len(text.partition(".")[2]) for text in texts}
    padded = any(text.endswith("0") for text in texts)
    return min(decimals) if len(texts) >= 5 and len(decimals) == 1 and padded else 0
