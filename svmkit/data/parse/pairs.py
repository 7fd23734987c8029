"""Serial logs whose lines name each reading, as in `ax:0.12,ay:9.8`."""

import re
from collections import Counter

from svmkit.data.parse.cells import is_number
from svmkit.data.parse.lines import Lines, split_lines
from svmkit.data.parse.names import is_label

_PAIR = re.compile(r">?([^\W\d][^:=]{0,60})[:=](.*)")
_WITH_UNIT = re.compile(r"([-+]?[\d.]{1,20}) ?((?![eE]\d)[%*\xb0\xb5a-zA-Z][\w/^]{0,6})")
_SIGN = re.compile(r"(?<=[^\W\d]) *([:=])[ \t]*|(?<=\d)([:=])[ \t]+")


def pair_names(head: list[str]) -> tuple[str, ...] | None:
    """The names on a typical line, if most lines with numbers hold pairs. A cell without a name has an empty one."""
    if not any(":" in line or "=" in line for line in head[len(head) // 2 :]):
        return None
    kinds: Counter[tuple[str, ...]] = Counter()
    for line in head:
        pairs = _pairs(line)
        if count := sum(is_number(value) for _, value in pairs):
            named = any(name and is_number(value) for name, value in pairs)
            kinds[tuple(name for name, _ in pairs) if named else ()] += count
    return (kinds.most_common(1)[0][0] or None) if kinds else None


def without_names(lines: Lines, names: tuple[str, ...]) -> Lines:
    """The same lines as tab-separated values, in the order of `names`."""
    blocks = ("\n".join(_values(line, names) for line in split_lines(text)) for _, text in lines.blocks())
    return Lines("\n".join(blocks) + "\n" * lines.text.endswith("\n"))


def _pairs(line: str) -> list[tuple[str, str]]:
    line = _SIGN.sub(r"\1\2", line.strip())
    cells = re.split(r"[;\t|]" if ";" in line else r"[,\t|]", line)
    if any(cell.count(":") + cell.count("=") > 1 and _PAIR.match(cell.strip()) for cell in cells):
        cells = re.split(r"[,;|]?\s+", line)
    matches = ((_PAIR.fullmatch(cell), cell) for cell in map(str.strip, cells) if cell)
    return [_named(match[1].strip(), match[2].strip()) if match else ("", cell) for match, cell in matches]


def _named(name: str, value: str) -> tuple[str, str]:
    """A unit joins the name, so that a reading in another unit never lands in the same column."""
    match = None if is_label(name) else _WITH_UNIT.fullmatch(value)
    return (f"{name} {match[2]}", match[1]) if match else (name, value)


def _values(line: str, names: tuple[str, ...]) -> str:
    pairs = _pairs(line)
    found = tuple(name for name, _ in pairs)
    if found == names:
        return "\t".join(value for _, value in pairs)
    if sorted(found) == sorted(names) and len(set(names)) == len(names):
        return "\t".join(map(dict(pairs).__getitem__, names))
    known = [value for name, value in pairs if name and name in names]
    if known or (pairs and all(is_number(value) for name, value in pairs) and not any(found)):
        # Part of a line. It must have the wrong width, or its values would land in the wrong columns.
        width = len(known) or 1
        return "\t".join("0" * (width if width != len(names) else len(pairs) + (len(pairs) == width)))
    return "text" if pairs else ""
