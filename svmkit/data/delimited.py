"""A text table's rows. NumPy's C parser takes each clean block of lines, and the rest are sorted line by line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from svmkit.data import cells, limits
from svmkit.data.lines import CONTINUED, Lines
from svmkit.data.shape import COMMENT, Shape, find_shape, split
from svmkit.data.sources import Source
from svmkit.data.table import Part, Table, stack_words
from svmkit.errors import SvmkitError
from svmkit.types import Array

_Block = tuple[Array, dict[int, Array], Array]  # numbers, words, and each row's line from 0
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})


def read_delimited(
    source: Source, lines: Lines, markers: Sequence[str], header: tuple[str, ...] | None = None
) -> Table:
    head = lines.head()
    for line in head:
        if len(line) > limits.MAX_COLUMNS:
            limits.check_size(source.name, 1, max(map(line.count, ",;\t|")))
    shape = find_shape(source.name, head, markers, header)
    limits.check_size(source.name, lines.count, shape.width)
    reader = _Reader(source.name, shape)
    numbers, row_lines = np.empty((lines.count, shape.width)), np.empty(lines.count, np.int32)
    blocks, count = [], 0
    for first, text, block in lines.blocks():
        values, words, kept = reader.read(first, text, block)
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
    words = {column: texts[rows] for column, texts in words.items()}
    return Table(shape.header, numbers[rows], words, (part,), +reader.skipped)


class _Reader:
    def __init__(self, name: str, shape: Shape) -> None:
        self.name, self.shape = name, shape
        self.skipped: Counter[str] = Counter()
        self._texts: list[int] = []  # the lines of text between rows
        self._ragged: dict[int, int] = {}  # lines of numbers with the wrong width, and that width
        self._known: dict[str, str] = {}  # one copy of each word
        runs = groupby(range(shape.width), frozenset(shape.worded).__contains__)
        self._runs = [(worded, list(columns)) for worded, columns in runs]
        self._record = np.dtype([("", object if worded else float, (len(run),)) for worded, run in self._runs])

    def read(self, first: int, text: str, lines: list[str]) -> _Block:
        numbers = np.arange(first, first + len(lines))
        if first < self.shape.start or "" in lines or any(mark in text for mark in "#%/`\0"):
            wanted = [index for index, line in enumerate(lines) if self._may_be_row(first + index, line)]
            lines, numbers = [lines[index] for index in wanted], numbers[wanted]
        return self._in_bulk(text, lines, numbers) or self._one_by_one(lines, numbers)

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

    def _in_bulk(self, text: str, lines: list[str], numbers: Array) -> _Block | None:
        shape = self.shape
        commas = "comma" in shape.styles or "unclear" in shape.styles
        if not lines or len(shape.worded) == shape.width or (commas and ("." in text or shape.separator == ",")):
            return None
        if commas and "unclear" in shape.styles:
            return None
        try:
            plain = [line.replace(",", ".") for line in lines] if commas else lines
            records = np.loadtxt(plain, self._record, comments=None, delimiter=shape.separator, quotechar='"', ndmin=1)
        except ValueError:
            return None
        if len(records) != len(lines):
            return None
        values, words = np.empty((len(lines), shape.width)), {}
        for (worded, run), field in zip(self._runs, self._record.names or (), strict=True):
            if not worded:
                if not np.isfinite(records[field]).all():
                    return None
                values[:, run[0] : run[-1] + 1] = records[field]
                continue
            for column, texts in zip(run, records[field].T.tolist(), strict=True):
                texts = [cell.replace(".", ",") for cell in texts] if commas else texts
                if '"' in text and any(cell.lstrip().startswith('"') for cell in set(texts)):
                    return None  # loadtxt takes a quote after a space as part of the cell
                values[:, column], words[column] = self._column(texts, column)
        return values, words, numbers

    def _one_by_one(self, lines: list[str], numbers: Array) -> _Block:
        rows = {int(number): self.cells(line) for number, line in zip(numbers, lines, strict=True)}
        rows = {number: self.shape.padded(row) for number, row in rows.items() if self._is_row(number, row)}
        values, words = np.empty((len(rows), self.shape.width)), {}
        for column, texts in enumerate(zip(*rows.values(), strict=True)):
            values[:, column], found = self._column(texts, column)
            if not np.isfinite(values[:, column]).all():
                words[column] = found
        return values, words, np.array(list(rows), int)

    def _column(self, texts: Sequence[str], column: int) -> tuple[Array, Array]:
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        distinct = [text.strip() for text in codes]
        values = np.array([cells.number(text, self.shape.styles[column]) for text in distinct])
        words = np.full(len(distinct), None)
        for code in np.flatnonzero(~np.isfinite(values)).tolist():
            words[code] = self._known.setdefault(distinct[code], distinct[code])
        rows = np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts))
        return values[rows], words[rows]

    def _is_row(self, number: int, row: list[str]) -> bool:
        shape = self.shape
        if not any(row):
            self.skipped["empty row"] += 1
            return False
        if shape.header and [cell for cell in row if cell] == [name for name in shape.header if name]:
            self.skipped["repeated header"] += number != shape.header_line
        elif shape.fits(row):
            if len(shape.numeric) > 1 and any(cells.is_number(row[column]) for column in shape.numeric[:2]):
                return True
            strays = len(shape.strays(row))
            if 2 * strays <= len(shape.numeric) or (strays < 2 and any(row[1:]) and number >= shape.start > 0):
                return True
            if strays < 2 and any(map(cells.is_number, row)):
                return True
            self.skipped["line of text"] += 1
        elif cells.is_number(row[0]) or 2 * sum(map(cells.is_number, row)) > len(row):
            self._ragged[number] = len(row)
            return False
        else:
            self.skipped["line of text"] += 1
        self._texts.append(number)
        return False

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
        cut = cut and bool(re.fullmatch(r"\.?\d*", first))
        self.skipped["cut-off line"] += cut
        return cut

    def ends_badly(self, lines: Lines, row_lines: Array, words: dict[int, Array]) -> bool:
        """Whether the last row is a spreadsheet's total, or stops inside its last cell."""
        if len(row_lines) < 6:
            return False
        row = self.shape.padded(self.cells(lines[row_lines[-1]]))
        if row[0].lower().rstrip(":") in _TOTALS and row[0] not in words[0][:-1]:
            self.skipped["row of totals"] += 1
            return True
        if row_lines[-1] < lines.count - 1 or lines.text.endswith("\n"):
            return False
        column = self.shape.least_width - 1
        last = row[column]
        if column in self.shape.numeric:
            others = [self.shape.padded(self.cells(lines[line]))[column] for line in row_lines[-21:-1]]
            cut = bool(re.fullmatch(r"-?[\d.]*", last)) and len(last.partition(".")[2]) < _fixed_decimals(others)
        else:
            labels = set(words[column][:-1].tolist()) - {None} if column in words else set()
            cut = bool(last) and last not in labels and 2 * len(labels) < len(row_lines)
            cut = cut and any(label.startswith(last) for label in labels)
        self.skipped["cut-off line"] += cut
        return cut


def _fixed_decimals(texts: list[str]) -> int:
    """The number of decimals, if the texts show that a program always printed that many; else 0."""
    decimals = {len(text.partition(".")[2]) for text in texts}
    padded = any(text.endswith("0") for text in texts)
    return min(decimals) if len(texts) >= 5 and len(decimals) == 1 and (padded or min(decimals) > 1) else 0
