"""What one cell's text means: a number, a gap, a date or a word."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

# How a column's `1,234` and `1.234` are read. Every other spelling of a number has one meaning.
#   point: 1234 and 1.234    comma: 1.234 and 1234    plain: refused and 1.234    unclear: both refused
Style = Literal["point", "comma", "plain", "unclear"]

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "<na>"})
_OVERFLOWS = {"inf": math.inf, "infinity": math.inf, "ovf": math.inf}  # Arduino's Serial.print writes ovf

_PLAIN = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?")
_COMMA = re.compile(r"[-+]?(?:\d*,\d+(?:[eE][-+]?\d+)?|[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?)")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0e\xa0\u202f\u2009\u2019", "---.   '")
_WITHOUT_GROUPS = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = (
    rf"(?:[a-z]{{3,9}},? )?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}|\d{{4}}-\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|\d{{4}}\u5e74\d\d?\u6708\d\d?\u65e5)"
)
_TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?))?"
_DATE = re.compile(rf"\[?(?:{DAY}(?:(?:,? +|t){_TIME})?|{_TIME})\]?", re.IGNORECASE)


def number(cell: str, style: Style = "plain") -> float:
    """The cell's value, or NaN if it is not a number."""
    if style in ("point", "plain") and _PLAIN.fullmatch(cell):
        return float(cell)
    cell = cell.translate(_TYPOGRAPHY)
    if _EITHER.fullmatch(cell) and style != "point":
        if style == "comma":
            return float(cell.translate(_WITHOUT_GROUPS["comma"]))
        return float(cell) if style == "plain" and "." in cell else math.nan
    if _PLAIN.fullmatch(cell):
        return float(cell)
    for mark, pattern in (("point", _POINT), ("comma", _COMMA)):
        if pattern.fullmatch(cell):
            return float(cell.translate(_WITHOUT_GROUPS[mark]))
    size = _OVERFLOWS.get(cell.lstrip("+-").lower(), math.nan)
    return -size if cell.startswith("-") else size


@lru_cache(maxsize=4096)  # finding a table's shape asks about each cell several times
def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) or not math.isnan(number(cell, "point"))


def is_ambiguous(cell: str) -> bool:
    return bool(_EITHER.fullmatch(cell.translate(_TYPOGRAPHY)))


def is_gap(cell: str, markers: Sequence[str]) -> bool:
    return cell.lower() in GAPS or cell in markers


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def column_styles(columns: Sequence[Sequence[str]], separator: str | None) -> list[Style]:
    """Each column's style: by its own decimal marks, else by those of the whole table."""
    marks = [{_decimal_mark(cell) for cell in column} - {""} for column in columns]
    in_table = set().union(*marks)
    by_marks: dict[str, Style] = {".": "point", ",": "comma", ",.": "unclear", "": "plain"}
    if separator == ";" and not any("." in cell and is_number(cell) for column in columns for cell in column):
        by_marks[""] = "comma"
    elif separator == ";" and any(_may_have_thousands_points(column) for column in columns):
        by_marks[""] = "unclear"
    return [by_marks["".join(sorted(own or in_table))] for own in marks]


def _may_have_thousands_points(column: Sequence[str]) -> bool:
    """As in `987` beside `1.234`. A program that prints three decimals would have written `987.000`."""
    return any(cell.isdecimal() for cell in column) and any("." in cell and is_ambiguous(cell) for cell in column)


def _decimal_mark(cell: str) -> str:
    """The decimal mark that this cell proves, if any."""
    if ("." not in cell and "," not in cell) or is_ambiguous(cell):
        return ""
    if _PLAIN.fullmatch(cell) or _POINT.fullmatch(cell := cell.translate(_TYPOGRAPHY)):
        return "."
    return "," if _COMMA.fullmatch(cell) else ""
