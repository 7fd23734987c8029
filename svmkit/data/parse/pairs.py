"""Serial logs whose lines name each reading, as in `ax:0.12,ay:9.8`. A record may take several lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from svmkit.data.parse.cells import is_number
from svmkit.data.parse.delimited import read_delimited
from svmkit.data.parse.lines import CONTINUED, Lines
from svmkit.data.parse.names import is_label
from svmkit.data.parse.sources import Source
from svmkit.data.parse.table import Table

Names = tuple[str, ...]  # on one line; a cell without a name has an empty one
_Line = tuple[str, Names, list[str]]  # its text, names and values

_NUMBER = re.compile(r"(?<![\w.^])(-?\d+(?:\.\d+)?)")
_PAIR = re.compile(r">?([^\W\d][^:=]{0,60})[:=](.*)")
_WITH_UNIT = re.compile(r"([-+]?[\d.]{1,20}) ?((?![eE]\d)[%*\xb0\xb5a-zA-Z][\w/^]{0,6})")
_TITLE = re.compile(r"^([^\W\d]+): +(?=[^\W\d]\w* ?[:=])")  # as in `Gyro: X: 1, Y: 2`
_SIGN = re.compile(r"(?<=[^\W\d]) *([:=])[ \t]*|(?<=\d)([:=])[ \t]+")


def record_names(head: list[str]) -> list[Names]:
    """The names on each line of a record, if most lines with numbers hold pairs."""
    if not any(":" in line or "=" in line for line in head[len(head) // 2 :]):
        return []
    numbers: Counter[Names] = Counter()
    order: list[Names] = []
    for line in head:
        pairs = _pairs(line)
        named = any(name and (is_number(value) or is_label(name)) for name, value in pairs)
        order.append(tuple(name for name, _ in pairs) if named else ())
        numbers[order[-1]] += sum(is_number(value) for _, value in pairs)
    usual, count = numbers.most_common(1)[0]
    if not usual or not count or not any(order[len(order) // 2 :]):
        return []
    # The lines of a record are those that come once between one usual line and the next.
    places = [place for place, names in enumerate(order) if names == usual]
    rounds = Counter(tuple(filter(None, order[start:end])) for start, end in pairwise([*places, len(order)]))
    record = list(rounds.most_common(1)[0][0])
    if len({names[0] for names in record}) < len(record) or any(set(names) <= set(usual) for names in record[1:]):
        return [usual]
    openers = Counter(names for above, names in pairwise([(), *order]) if not above and names in record)
    first = record.index(openers.most_common(1)[0][0]) if openers else 0
    return record[first:] + record[:first]


def read_pairs(source: Source, lines: Lines, markers: Sequence[str], record: list[Names]) -> Table:
    parsed = _parsed(lines)
    rows = (_values(*line, record[0]) for line in parsed) if len(record) == 1 else _records(parsed, record)
    text = "\n".join(rows) + "\n" * lines.text.endswith("\n")
    table = read_delimited(source, Lines(text), markers, _header(record))
    return table if len(record) == 1 else replace(table, lines_apart=2 * len(record) + 1)


def _parsed(lines: Lines) -> Iterator[_Line]:
    """Most lines differ from an earlier one only in their numbers, so their names are known."""
    known: dict[tuple[str, ...], Names] = {}
    for line in lines:
        pieces = _NUMBER.split(line)
        around, values = tuple(pieces[::2]), pieces[1::2]
        if (names := known.get(around)) is None:
            pairs = _pairs(line)
            names, numbers, values = tuple(name for name, _ in pairs), values, [value for _, value in pairs]
            if values == numbers:
                known[around] = names
        yield line, names, values


def _header(record: list[Names]) -> Names:
    """The `Y` of `Gyro X: 1, Y: 2` is `Gyro Y`, if another line has a `Y` too."""
    uses = Counter(name for names in record for name in set(names))
    return tuple(
        name if uses[name] == 1 else f"{names[0].partition(' ')[0]} {name or place}"
        for names in record
        for place, name in enumerate(names, 1)
    )


def _records(lines: Iterable[_Line], record: list[Names]) -> Iterator[str]:
    """Each record's values on its first line, with tabs between. Part of a record has too few."""
    held: list[str] = []  # the lines since the record began
    values: list[str] = []
    last = -1
    for line, names, own in lines:
        place = record.index(names) if names in record else None
        if held and (place <= last if place is not None else last == len(record) - 1):
            yield from ("\t".join(values), *held[1:])
            held, values = [], []
        if place is not None:
            values += own
            held.append(CONTINUED)
            last = place
        elif held:
            held.append(_as_text(line))
        else:
            yield _as_text(line)
    if held:
        yield from ("\t".join(values), *held[1:])


def _as_text(line: str) -> str:
    return "text " + line.replace("\t", " ").replace('"', "") if line.strip() else ""


def _pairs(line: str) -> list[tuple[str, str]]:
    line = _SIGN.sub(r"\1\2", _TITLE.sub(r"\1 ", line.strip()))
    cells = re.split(r"[;\t|]" if ";" in line else r"[,\t|]", line)
    if any(cell.count(":") + cell.count("=") > 1 and _PAIR.match(cell.strip()) for cell in cells):
        cells = re.split(r"[,;|]?\s+", line)
    matches = ((_PAIR.fullmatch(cell), cell) for cell in map(str.strip, cells) if cell)
    return [_named(match[1].strip(), match[2].strip()) if match else ("", cell) for match, cell in matches]


def _named(name: str, value: str) -> tuple[str, str]:
    """A unit joins the name, so that a reading in another unit never lands in the same column."""
    match = None if is_label(name) else _WITH_UNIT.fullmatch(value)
    return (f"{name} {match[2]}", match[1]) if match else (name, value)


def _values(line: str, found: Names, values: list[str], names: Names) -> str:
    """A line's values in the order of `names`."""
    if found == names:
        return "\t".join(values)
    if sorted(found) == sorted(names) and len(set(names)) == len(names):
        return "\t".join(values[found.index(name)] for name in names)
    known = sum(name in names for name in found if name)
    if known or (values and all(map(is_number, values)) and not any(found)):
        # Part of a line. It must have the wrong width, or its values would land in the wrong columns.
        width = known or 1
        return "\t".join("0" * (width if width != len(names) else len(values) + (len(values) == width)))
    return _as_text(line) if values else ""
