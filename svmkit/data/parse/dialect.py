"""From a file's first lines: the separator, the width of the table, its header and where its rows start."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from svmkit.data.parse import cells, names
from svmkit.errors import SvmkitError
from svmkit.text import shown, tidy

COMMENT = re.compile(r"\s*(?:[#%]+(?:\s|$)|//|```)")
_SEPARATORS = ("\t", ";", ",", "|", "~", None)  # None is runs of blanks; the earlier wins a tie
_BLANK_SEPARATED = re.compile(r'"((?:[^"]|"")*)"(?![^ \t])|([^ \t]+)')
_UNIT = re.compile(r"[\[(].*[\])]|units?|[-%]|[mck\xb5u]?[mgsVAWN]|\xb0.*|deg.?|k?Hz|[hk]?Pa|dps|.{1,3}/s.{0,2}|")


@dataclass(frozen=True)
class Dialect:
    separator: str | None
    width: int
    least_width: int  # without the empty cells that trailing separators leave
    numeric: tuple[int, ...]  # the columns that mostly hold numbers
    markers: Sequence[str]  # the user's own words for a gap
    labels: frozenset[tuple[int, str]]  # the texts in the other columns, each with its column
    header: tuple[str, ...] | None = None
    header_line: int | None = None  # from 0
    start: int = 0  # no row stands above this line
    styles: tuple[cells.Style, ...] = ()
    dated: tuple[int, ...] = ()  # the columns of dates

    def fits(self, row: list[str]) -> bool:
        return self.least_width <= len(row) and not any(row[self.width :])

    def padded(self, row: list[str]) -> list[str]:
        return row if len(row) == self.width else (row + [""] * self.width)[: self.width]

    def has_label(self, row: list[str]) -> bool:
        """A line that shares a label with the rows is a row too, however bad its other cells are."""
        return not self.labels.isdisjoint(enumerate(row))

    def strays(self, row: list[str]) -> list[str]:
        """The words that stand where numbers should."""
        expected = (row[column] for column in self.numeric if column < len(row))
        return [cell for cell in expected if not cells.is_number(cell) and not cells.is_gap(cell, self.markers)]


def split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [bare or quoted.replace('""', '"').strip() for quoted, bare in _BLANK_SEPARATED.findall(line)]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a cell longer than the csv module takes
        return [line]


def find_dialect(name: str, lines: list[str], markers: Sequence[str], header: tuple[str, ...] | None = None) -> Dialect:
    """`header` is given for text whose names were found elsewhere."""
    content = {index: line for index, line in enumerate(lines) if line.strip() and not COMMENT.match(line)}
    if not content:
        raise SvmkitError(f"{name} has no rows: check that it was saved whole")
    if header is None and (words := _of_words(content, markers)):
        return words
    separator, width = ("\t", len(header)) if header else _separator_and_width(name, list(content.values()))
    rows = {index: row for index, line in content.items() if any(row := split(line, separator))}
    body = [row for row in rows.values() if len(row) == width and any(map(cells.is_number, row))]
    columns = list(zip(*body, strict=True))
    numeric = tuple(index for index, column in enumerate(columns) if _mostly_numbers(column, markers))
    least_width = max((index + 1 for index, column in enumerate(columns) if any(column)), default=width)
    dialect = Dialect(separator, width, least_width, numeric, markers, frozenset(), header)
    if others := set(range(width)) - set(numeric):
        sound = (row for row in body if not dialect.strays(row))
        dialect = replace(
            dialect, labels=frozenset((index, row[index]) for row in sound for index in others if row[index])
        )
    if header is None:
        dialect = _with_header(name, dialect, lines, rows)
    body = [dialect.padded(row) for index, row in rows.items() if index >= dialect.start and dialect.fits(row)]
    columns = list(zip(*body, strict=True)) or [()] * dialect.width
    dated = tuple(index for index, column in enumerate(columns) if len(column) > 30 and all(map(cells.is_date, column)))
    return replace(dialect, styles=tuple(cells.column_styles(columns, separator)), dated=dated)


def _of_words(lines: dict[int, str], markers: Sequence[str]) -> Dialect | None:
    """A table of categories alone. Its first line is a header if none of its words comes again below."""
    if len(lines) < 10 or any(re.search(r"(?:^|[\s,;|~\"])[-+.]?\d", line) for line in list(lines.values())[1:]):
        return None
    for separator in "\t;,":
        first, *rows = (split(line, separator) for line in lines.values())
        if len(first) > 2 and all(len(row) == len(first) for row in rows):
            width, line = len(first), min(lines)
            labels = frozenset(cell for row in rows for cell in enumerate(row))
            dialect = Dialect(
                separator, width, width, (), markers, labels, styles=tuple(cells.column_styles([()] * width, separator))
            )
            return dialect if dialect.has_label(first) else _headed(dialect, first, line, line + 1)
    return None


def _separator_and_width(name: str, lines: list[str]) -> tuple[str | None, int]:
    """The separator that gives the most numbers, and the fewest other cells, in rows of one width."""
    text = "".join(lines)
    present = [mark for mark in _SEPARATORS if (mark in text if mark else " " in text or "\t" in text)]
    scores: Counter[tuple[str | None, int]] = Counter()
    for separator in present or [","]:
        for line in lines:
            row = split(line, separator)
            if count := sum(map(cells.is_number, row)):
                scores[separator, len(row)] += round(100 * count**2 / sum(map(bool, row)))
    if not scores:
        raise SvmkitError(f"{name} has no rows of numbers: give a table with one row of readings per line")
    separator, width = scores.most_common(1)[0][0]
    # One very long line, such as several run together, must not outvote the rest.
    widths = Counter(len(row) for line in lines if is_numeric_row(row := split(line, separator)))
    commonest = max(widths, key=widths.__getitem__, default=width)
    return separator, commonest if commonest > 2 and widths[commonest] > widths[width] else width


def is_numeric_row(row: list[str]) -> bool:
    return 2 * sum(map(cells.is_number, row)) > len(row)


def _mostly_numbers(column: Sequence[str], markers: Sequence[str]) -> bool:
    filled = [cell for cell in column[-40:] if not cells.is_gap(cell, markers)]
    return bool(filled) and 2 * sum(map(cells.is_number, filled)) >= len(filled)


def _with_header(name: str, dialect: Dialect, lines: list[str], rows: dict[int, list[str]]) -> Dialect:
    data = [index for index, row in rows.items() if _is_data(dialect, row)]
    if data and _is_numbered_header(dialect, rows[data[0]], [rows[index] for index in data[1:]]):
        return _headed(dialect, rows[data[0]], data[0], data[0] + 1)
    # A lone row above the header is the tail of a line that was cut off, or a detail of the export.
    following = dict(pairwise(rows))
    first = next((index for index, after in pairwise(data) if following[index] == after), data[-1] if data else 0)
    above = {index: row for index, row in rows.items() if index < first}
    row_names = _has_row_names([rows[index] for index in data])
    found = {index: header for index in above if (header := _as_header(dialect, lines[index], row_names))}
    if found:
        # Of a row of groups, the names and a row of units, the names are the most varied.
        after_rows = min((index for index in data if index > min(found)), default=first)
        best = max(found, key=lambda i: (_variety(found[i]), i < after_rows, -_is_later_copy(found, i), i))
        start = best + 1
        for index, row in above.items():
            if index > best:
                if dialect.has_label(row) or any(map(cells.is_number, row)) or not dialect.strays(row):
                    break
                start = index + 1
        return _headed(dialect, found[best], best, start)
    first = data[0] if data else 0
    if first and (marker := COMMENT.match(lines[first - 1])):  # as NumPy's savetxt writes a header
        header = _as_header(dialect, lines[first - 1][marker.end() :], False)
        if header and (dialect.separator or _names_something(header)) and not any(":" in cell for cell in header):
            return _headed(dialect, header, first - 1, first)
    if first - 1 in rows and dialect.separator and _is_list_of_names(row := rows[first - 1]):
        raise SvmkitError(
            f"{name}, line {first}: the header has {len(row)} names but the rows have {dialect.least_width} cells: "
            "give each column one name, and quote any cell that holds the separator"
        )
    if first == 1 and lines[0].strip().isidentifier() and all(re.fullmatch(r"-?\d+,\d+", lines[i]) for i in data):
        raise SvmkitError(
            f"{name}, line 2: {shown(lines[1])} may be one number or two: "
            "use decimal points, or give each column a name"
        )
    for index, row in rows.items():  # a log that was opened late has its header further down
        if (
            index > first
            and dialect.separator
            and len(row) == dialect.least_width
            and _is_list_of_names(row)
            and not dialect.has_label(row)
        ):
            return _headed(dialect, row, index, 0)
    return dialect


def _headed(dialect: Dialect, header: list[str], line: int, start: int) -> Dialect:
    return replace(dialect, header=tuple(dialect.padded(header)), header_line=line, start=start)


def _is_data(dialect: Dialect, row: list[str]) -> bool:
    return dialect.fits(row) and any(map(cells.is_number, row)) and not dialect.strays(row)


def _as_header(dialect: Dialect, line: str, row_names: bool) -> list[str] | None:
    row = split(line, dialect.separator)
    if dialect.separator is None and not dialect.fits(row):
        row = re.split(r"\s{2,}|\t", line.strip())  # names with a space in them
    if row_names and len(row) == dialect.width - 1 > 1 and all(row) and not dialect.fits(row):
        row = ["", *row]  # R leaves the column of row names out of the header
    if (
        not dialect.fits(row)
        or (dialect.has_label(row) and not _names_something(row))
        or 2 * sum(map(bool, row)) < dialect.least_width
    ):
        return None
    strays = dialect.strays(row)
    if 2 * len(strays) > len(dialect.numeric) or _names_something(strays):
        row[0] = row[0].lstrip("#") or row[0]
        return [" ".join(tidy(cell).split()) for cell in row]
    return None


def _names_something(row: list[str]) -> bool:
    return any(cell and (names.is_label(cell) or names.is_id(cell) or names.is_timestamp(cell)) for cell in row)


def _variety(row: list[str]) -> float:
    return len(set(row) - {""}) - sum(bool(_UNIT.fullmatch(cell)) for cell in set(row) - {""}) / 2


def _is_later_copy(found: dict[int, list[str]], index: int) -> bool:
    """Whether this line stands right below a line that is known to hold names."""
    return _names_something(found.get(index - 1, [])) and not _names_something(found[index])


def _is_list_of_names(row: list[str]) -> bool:
    if len(row) < 3 or not all(row) or any(":" in cell or cells.is_number(cell) for cell in row):
        return False
    return len(set(row)) == len(row) and 2 * sum(" " in cell for cell in row) <= len(row)


def _has_row_names(body: list[list[str]]) -> bool:
    first = [row[0] for row in body]
    return len(set(first)) == len(first) and all(cell.isdecimal() or not cells.is_number(cell) for cell in first)


def _is_numbered_header(dialect: Dialect, row: list[str], others: list[list[str]]) -> bool:
    """Names that are numbers, as pandas' 0, 1, 2 or a spectrum's wavelengths."""
    words = [(index, cell) for index, cell in enumerate(row) if cell and not cells.is_number(cell)]
    unique = [cell for index, cell in words if all(dialect.padded(other)[index] != cell for other in others)]
    if not others or any(map(names.is_label, unique)):
        return bool(others)
    if not _is_ramp(row) or any(map(_is_ramp, others)):
        return False
    whole = [cell for cell in row if cell.isdecimal()]
    fractions = any("." in cell for other in others for cell in other)
    from_zero = whole[:3] == ["0", "1", "2"] and (fractions or len(whole) > 5)
    return from_zero or (len(whole) > 3 and bool(unique) and len(others) >= 10)


def _is_ramp(row: list[str]) -> bool:
    values = [cells.number(cell, "point") for cell in row if cells.is_number(cell)]
    steps = {after - before for before, after in pairwise(values)}
    return len(values) > 2 and len(steps) == 1 and min(steps) > 0
