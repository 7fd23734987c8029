"""Tell a file's format from its content, and read it as a `Table`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from svmkit.data import limits
from svmkit.data.parse.audio import is_audio
from svmkit.data.parse.delimited import read_delimited
from svmkit.data.parse.lines import Lines
from svmkit.data.parse.pairs import pair_names, without_names
from svmkit.data.parse.sources import Source, decode
from svmkit.data.parse.sparse import is_sparse, read_sparse, widened
from svmkit.data.parse.table import Table, join
from svmkit.errors import SvmkitError

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d[.:]\d{3} -> ?", re.MULTILINE)  # from Arduino's serial monitor


def read_table(
    files: Iterable[tuple[Source, bytes]], sheet: str | None, markers: Sequence[str], indices: Sequence[int] = ()
) -> Table:
    """All the files as one table. Sparse files are padded with zeros to cover `indices`."""
    tables, rows = [], 0
    for source, content in files:
        if is_audio(source, content):
            raise SvmkitError(f"{source.name} is audio, and the files before it are tables: give one kind")
        if content.startswith(_WORKBOOK_STARTS):
            from svmkit.data.parse.workbook import sheet_text

            title, text = sheet_text(source.name, content, sheet)
            tables.append(read_delimited(replace(source, name=f"{source.name} [{title}]"), Lines(text), markers))
        else:
            text = decode(content)
            del content
            tables.append(_read_text(source, text, markers))
        rows += tables[-1].n_rows
        limits.check_size("the data", rows, tables[-1].width - 1)
    if not tables:
        raise SvmkitError("no data was given: name a file")
    return join(widened(tables, indices) if any(table.first_index is not None for table in tables) else tables)


def _read_text(source: Source, text: str, markers: Sequence[str]) -> Table:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\ufeff", "").rstrip("\0\x1a")  # what joined files, a full card or DOS leave behind
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if _MONITOR_STAMP.search(text, 0, 4096):
        text = _MONITOR_STAMP.sub("", text)
    lines = Lines(text)
    limits.check_size(source.name, lines.count, 1)
    head = lines.head()
    if is_sparse(head):
        return read_sparse(source, lines)
    if names := pair_names(head):
        return read_delimited(source, without_names(lines, names), markers, names)
    return read_delimited(source, lines, markers)
