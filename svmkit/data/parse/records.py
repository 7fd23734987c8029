"""JSON: a record on each line, a list of records or rows, an object of columns, or Edge Impulse's upload format."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmkit.data import limits
from svmkit.data.parse.lines import Lines
from svmkit.data.parse.sources import Source
from svmkit.data.parse.table import Table, typed_table
from svmkit.errors import SvmkitError
from svmkit.text import shown

_DEEPEST = 8


def read_json(source: Source, lines: Lines) -> Table | None:
    """None if the text is not JSON."""
    head = [line.strip() for line in lines.head if line.strip()]
    if not head or not (head[0][0] in "[{" or head[len(head) // 2].startswith('{"')):
        return None
    try:
        return _document(source, json.loads(lines.text))
    except SvmkitError:
        raise
    except (ValueError, RecursionError) as error:
        if head[0][0] != "[" and any(line.startswith('{"') and line.endswith("}") for line in head):
            return _record_on_each_line(source, lines)
        if head[0] in ("[", "{") or head[0].startswith(('{"', "[{")):
            raise SvmkitError(f"{source.name} is not valid JSON ({error}): check that it was saved whole") from None
    return None


def _document(source: Source, document: Any) -> Table:
    if isinstance(document, dict) and isinstance(document.get("payload"), dict):
        return _edge_impulse(source, document["payload"])
    if isinstance(document, dict):
        lists = {name: value for name, value in document.items() if isinstance(value, list)}
        nested = [value for value in lists.values() if value and isinstance(value[0], dict | list)]
        if len(lists) > 1 and len({len(value) for value in lists.values()}) == 1:
            document = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif len(nested) == 1 or len(lists) == 1:
            document = (nested or list(lists.values()))[0]
        else:
            document = [document]
    if isinstance(document, list) and document and not any(isinstance(row, dict | list) for row in document):
        document = [document] if len(document) <= 12 else document  # one short row, or a signal
    return _table(source, dict(enumerate(document, 1)) if isinstance(document, list) else {})


def _edge_impulse(source: Source, payload: dict[str, Any]) -> Table:
    try:
        names = [str(sensor["name"]) for sensor in payload["sensors"]]
        rows = [dict(zip(names, row if isinstance(row, list) else [row], strict=True)) for row in payload["values"]]
        rate = 1000 / payload["interval_ms"]
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise SvmkitError(
            f"{source.name} has a payload, but not interval_ms, sensors and values that agree: export it again"
        ) from None
    return _table(source, dict(enumerate(rows, 1)), rate)


def _record_on_each_line(source: Source, lines: Lines) -> Table:
    records, broken, skipped = {}, [], Counter[str]()
    for number, line in enumerate(lines.text.split("\n"), 1):
        try:
            record = json.loads(line.strip().removesuffix(","))
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            records[number] = record
        elif "{" in line or "}" in line:
            broken.append(number)
        elif line.strip():
            skipped["line of text"] += 1
    for number in broken:
        if number - 1 in records and number + 1 in records:
            raise SvmkitError(f"{source.name}, line {number} is not valid JSON: correct or delete that line")
        skipped["cut-off line"] += 1
    table = _document(source, *records.values()) if len(records) == 1 else _table(source, records)
    return replace(table, skipped=table.skipped + skipped)


def _table(source: Source, records: dict[int, Any], rate: float | None = None) -> Table:
    """`records` are numbered by their line, or by their place in a list."""
    rows = {number: dict(_flattened(record)) for number, record in records.items()}
    shapes = Counter(frozenset(row) for row in rows.values())
    if not shapes or not (usual := shapes.most_common(1)[0][0]):
        raise SvmkitError(f'{source.name} is JSON without rows: save a list of records, such as [{{"x": 1.5}}]')
    named = any(isinstance(record, dict) for record in records.values())
    odd = [number for number, row in rows.items() if row.keys() != usual]
    if odd and (not named or 4 * len(odd) > len(rows)):
        raise SvmkitError(
            f"{source.name}, record {odd[0]} has other fields than most ({shown(', '.join(rows[odd[0]]))}): "
            "give every record the same ones"
        )
    rows = {number: row for number, row in rows.items() if not usual.isdisjoint(row)}
    names: Sequence[str] = list(dict.fromkeys(name for row in rows.values() for name in row))
    limits.check_size(source.name, len(rows), len(names))
    columns = [np.array([row.get(name) for row in rows.values()], object) for name in names]
    table = typed_table(source, tuple(names) if named else None, columns, np.array(list(rows)), rate)
    return replace(table, skipped=+Counter({"record without readings": len(records) - len(rows)}))


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """`{"acc": [1, 2]}` gives `acc.1` and `acc.2`."""
    if not isinstance(value, dict | list):
        yield ".".join(path), value
    elif len(path) == _DEEPEST:
        yield ".".join(path), "nested"
    else:
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flattened(inner, (*path, str(name)))
