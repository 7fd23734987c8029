"""A text table's rows. A clean block of lines is read in bulk, and any other is sorted line by line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from svmkit.data import limits
from svmkit.data.parse import cells
from svmkit.data.parse.dialect import COMMENT, Dialect, find_dialect, is_numeric_row, split
from svmkit.data.parse.lines import CONTINUED, Lines, split_lines
from svmkit.data.parse.sources import Source
from svmkit.data.parse.table import Part, Table, Words, stack_words
from svmkit.errors import SvmkitError
from svmkit.text import counted, shown, tidy
from svmkit.types import Array

_Block = tuple[Array, dict[int, Words], Array]  # numbers, words, and each row's line from 0
_OTHER_MARK = str.maketrans(",.", ".,")
_READING = re.compile(r"(?<![\w.])[-+]?\d++(?:\.\d+)?+(?![\d.]|x\w)")
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})


def read_delimited(
    source: Source, lines: Lines, markers: Sequence[str], header: tuple[str, ...] | None = None
) -> Table:
    head = lines.head
    for line in head:
        if len(line) > limits.MAX_COLUMNS:
            limits.check_size(source.name, 1, max(map(line.count, ",;\t|~")) or len(line.split()))
    dialect = find_dialect(source.name, head, markers, header)
    limits.check_size(source.name, lines.count, dialect.width)
    reader = _Reader(source.name, dialect)
    numbers, row_lines = np.empty((lines.count, dialect.width)), np.empty(lines.count, np.int32)
    blocks, count = [], 0
    for values, words, kept in reader.blocks(lines):
        numbers[count : count + len(kept)], row_lines[count : count + len(kept)] = values, kept
        blocks.append((len(kept), words))
        count += len(kept)
    if not count:
        raise SvmkitError(f"{source.name} has no rows of numbers: check that it was saved whole")
    reader.check_ragged(row_lines[:count])
    reader.check_lost_readings(count)

    def cell(line: int, column: int) -> str:
        return dialect.padded(reader.cells(lines[line - 1]))[column]

    words = stack_words(blocks)
    rows = slice(
        int(reader.starts_cut_off(head, row_lines[0])), count - reader.ends_badly(lines, row_lines[:count], words)
    )
    part = Part(source, row_lines[rows] + 1, cell)
    words = {column: own.take(rows) for column, own in words.items()}
    return Table(dialect.header, numbers[rows], words, (part,), +reader.skipped)


class _Reader:
    def __init__(self, name: str, dialect: Dialect) -> None:
        self.name, self.dialect = name, dialect
        self.skipped: Counter[str] = Counter()
        self._texts: list[int] = []  # the lines of text between rows
        self._ragged: dict[int, int] = {}  # lines of numbers with the wrong width, and that width
        self._alike: dict[str, dict[str, int]] = {}  # skipped lines that hold numbers, and their places, by their words
        self._gappy: set[int] = set()  # the columns of numbers that had gaps in the last block

    def blocks(self, lines: Lines) -> Iterator[_Block]:
        for first, text in lines.blocks():
            # A comment with the right number of cells would pass for a row where the first column is text.
            marks = () if 0 in self.dialect.numeric else [mark for mark in "#%/" if mark in text]
            clean = first >= self.dialect.start and not any(f"\n{mark}" in f"\n{text}" for mark in marks)
            if clean and (block := self._in_bulk(text)):
                yield *block, np.arange(first, first + len(block[0]))
            else:
                yield self._sorted_block(first, text)

    def _sorted_block(self, first: int, text: str) -> _Block:
        lines = {number: line for number, line in enumerate(split_lines(text), first) if self._may_be_row(number, line)}
        if lines and (block := self._in_bulk("\n".join(lines.values()))):
            return *block, np.array(list(lines))
        return self._one_by_one(lines)

    def cells(self, line: str) -> list[str]:
        row = split(line, self.dialect.separator)
        if self.dialect.separator == "\t" and len(row) > self.dialect.width == sum(map(bool, row)):
            return [cell for cell in row if cell]  # tabs doubled to line the columns up
        return row

    def _may_be_row(self, number: int, line: str) -> bool:
        if line == CONTINUED or not line.strip():
            return False
        if number < self.dialect.start:
            if number != self.dialect.header_line and any(self.cells(line)):
                self._skip_text(number, line)
            return False
        if COMMENT.match(line) or (line[0] in "#%" and self._is_terse_comment(line)):
            self.skipped["comment"] += 1
            return False
        return True

    def _is_terse_comment(self, line: str) -> bool:
        """`#1.5,2.5` is a row commented out, but `#N/A,2.5` and `#ff0000,2.5` are rows."""
        return 0 in self.dialect.numeric and not re.match(r"#(?:N/A|[A-Z/0]+[!?])", line)

    def _in_bulk(self, text: str) -> tuple[Array, dict[int, Words]] | None:
        """By NumPy's parser. None unless every line is a row, and has numbers or gaps where they belong."""
        dialect, numeric = self.dialect, set(self.dialect.numeric)
        commas = set(dialect.styles) == {"comma"} and dialect.separator != ","
        if not numeric or not (commas or {*dialect.styles} <= {"point", "plain"}) or not text.strip():
            return None
        if dialect.separator and " " in text[:4096]:
            text = text.replace(dialect.separator + " ", dialect.separator)
        lines = (text.translate(_OTHER_MARK) if commas else text).removesuffix("\n").split("\n")
        # Columns with gaps are parsed as text. Those of the last block are tried first, then all of them.
        for gappy in (self._gappy, numeric):
            if (columns := _parsed(lines, dialect.separator, dialect.width, numeric - gappy)) is not None:
                break
        else:
            return None
        values, words = np.empty((len(lines), dialect.width)), {}
        for column, parsed in enumerate(columns):
            if parsed.dtype != object:
                values[:, column] = parsed
                continue
            odd = np.ones(len(lines), bool)
            if column in numeric:
                odd[:] = [not cell[-1:].isdigit() for cell in parsed]
                if not odd.all() and (rest := _parsed(parsed[~odd].tolist(), dialect.separator, 1, {0})):
                    values[~odd, column] = rest[0]
                else:
                    odd[:] = True
            values[odd, column], found = self._column(parsed[odd].tolist(), column, other_mark=commas)
            if any('"' in word for word in found.texts):
                return None
            if column in numeric and not all(cells.is_gap(word, dialect.markers) for word in found.texts):
                return None
            if found.texts:
                words[column] = Words(np.full(len(lines), -1, np.int32), found.texts)
                words[column].codes[odd] = found.codes
        self._gappy = numeric & words.keys()
        if numeric == self._gappy and np.isnan(values[:, dialect.numeric]).all(axis=1).any():
            return None  # it may be an empty row
        return values, words

    def _one_by_one(self, lines: dict[int, str]) -> _Block:
        rows = {number: self.cells(line) for number, line in lines.items()}
        rows = {number: self.dialect.padded(row) for number, row in rows.items() if self._is_row(number, row)}
        values, words = np.empty((len(rows), self.dialect.width)), {}
        for column, texts in enumerate(zip(*rows.values(), strict=True)):
            values[:, column], found = self._column(texts, column)
            if found.codes.max() >= 0:
                words[column] = found
        return values, words, np.array(list(rows), int)

    def _column(self, column_cells: Sequence[str], column: int, *, other_mark: bool = False) -> tuple[Array, Words]:
        """The numbers and the words among a column's cells. `other_mark` says that points and commas were swapped."""
        positions = {text: code for code, text in enumerate(dict.fromkeys(column_cells))}
        codes = np.fromiter(map(positions.__getitem__, column_cells), np.int32, len(column_cells))
        texts = [text.translate(_OTHER_MARK) for text in positions] if other_mark else list(positions)
        if column in self.dialect.dated:
            return np.full(len(codes), np.nan), Words(codes, texts)
        values = np.array([cells.number(tidy(text), self.dialect.styles[column]) for text in texts])
        is_word = ~np.isfinite(values)
        renumbered = np.where(is_word, np.cumsum(is_word, dtype=np.int32) - 1, -1)
        return values[codes], Words(renumbered[codes], [tidy(text) for text in compress(texts, is_word)])

    def _is_row(self, number: int, row: list[str]) -> bool:
        dialect = self.dialect
        if not any(row) or (len(row) > 1 and not "".join(row).strip("-")):
            self.skipped["empty row"] += 1
            return False
        if (
            dialect.header
            and row[0] in dialect.header[:2]
            and list(filter(None, row)) == list(filter(None, dialect.header))
        ):
            self.skipped["repeated header"] += number != dialect.header_line
        elif dialect.fits(row) and not self._is_text(row):
            return True
        elif not dialect.fits(row) and (cells.is_number(row[0]) or is_numeric_row(row) or dialect.has_label(row)):
            self._ragged[number] = len(row)
            return False
        else:
            self._skip_text(number, (dialect.separator or " ").join(row))
        self._texts.append(number)
        return False

    def _skip_text(self, number: int, line: str) -> None:
        self.skipped["line of text"] += 1
        found = _READING.findall(line)
        if len(found) > 1 or any("." in reading for reading in found):
            self._alike.setdefault(_READING.sub("", line).replace(" ", ""), {}).setdefault(line, number)

    def check_lost_readings(self, n_rows: int) -> None:
        """Many skipped lines that differ only in their numbers are readings in a form that was not understood."""
        lost = max(self._alike.values(), key=len, default={})
        if len(lost) >= max(6, n_rows / 4):
            line, number = next(iter(lost.items()))
            raise SvmkitError(
                f"{self.name}, line {number + 1}: {len(lost):,} lines such as {shown(line.removeprefix('text '))} seem "
                "to hold readings, but are not like the rows: print each sample on one line, or delete those lines"
            )

    def _is_text(self, row: list[str]) -> bool:
        """Whether a line of the right width is a message or a title, rather than a row with a bad cell."""
        numeric = self.dialect.numeric
        if any(cells.is_number(row[column]) for column in numeric[:2]) or self.dialect.has_label(row):
            return False
        strays = self.dialect.strays(row)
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
            if seen[gap] > allowed or (width > self.dialect.width and gap not in restarts):
                raise SvmkitError(
                    f"{self.name}, line {line + 1} has {counted(width, 'cell')} where the other rows have "
                    f"{self.dialect.least_width}: correct or delete that line"
                )
            self.skipped["cut-off line"] += 1

    def starts_cut_off(self, head: list[str], line: int) -> bool:
        """Whether the file opens inside a number, which shows where all the others have the same decimals."""
        if line > 0:
            return False
        first, *others = (row[0] for text in head if self.dialect.fits(row := self.cells(text)))
        others = [cell for cell in others if cells.is_number(cell)]
        cut = _fixed_decimals(others) > 0 and not any(cell[0] == "." for cell in others)
        cut = cut and bool(re.fullmatch(r"\.?\d+", first))
        self.skipped["cut-off line"] += cut
        return cut

    def ends_badly(self, lines: Lines, row_lines: Array, words: dict[int, Words]) -> bool:
        """Whether the last row is a spreadsheet's total, or stops inside its last cell."""
        if len(row_lines) < 6:
            return False
        row = self.dialect.padded(self.cells(lines[row_lines[-1]]))
        if row[0].lower().rstrip(":") in _TOTALS and words[0].counts[row[0]] == 1:
            self.skipped["row of totals"] += 1
            return True
        if row_lines[-1] < lines.count - 1 or lines.text.endswith("\n"):
            return False
        column = self.dialect.least_width - 1
        last = row[column]
        if column in self.dialect.numeric:
            others = [self.dialect.padded(self.cells(lines[line]))[column] for line in row_lines[-61:-1]]
            cut = bool(re.fullmatch(r"-?[\d.]*", last)) and len(last.partition(".")[2]) < _fixed_decimals(others)
        else:
            labels = words[column].take(slice(-1)).counts if column in words else ()
            cut = bool(last) and last not in labels and 2 * len(labels) < len(row_lines)
            cut = cut and any(label.startswith(last) for label in labels)
        self.skipped["cut-off line"] += cut
        return cut


def _parsed(lines: list[str], separator: str | None, width: int, plain: set[int]) -> list[Array] | None:
    """Each column, as floats if it is `plain` and else as text. None if a line or a plain cell does not fit."""
    kinds = np.dtype([("", float if column in plain else object) for column in range(width)])
    try:
        rows = np.loadtxt(lines, kinds, comments=None, delimiter=separator, quotechar='"', ndmin=1)
    except ValueError:
        return None
    columns = [rows[name] for name in kinds.names or ()]
    return columns if len(rows) == len(lines) and all(np.isfinite(columns[c]).all() for c in plain) else None


def _fixed_decimals(texts: list[str]) -> int:
    """The number of decimals, if the texts show that a program always printed that many; else 0."""
    decimals = {len(text.partition(".")[2]) for text in texts}
    padded = any(text.endswith("0") for text in texts)
    return min(decimals) if len(texts) >= 5 and len(decimals) == 1 and padded else 0
