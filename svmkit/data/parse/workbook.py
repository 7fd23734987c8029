"""A workbook's sheet as tab-separated text, so that it is read like any other table."""

import io
import re
import zipfile
from datetime import timedelta

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from svmkit.data import limits
from svmkit.data.parse.cells import is_ambiguous, is_number
from svmkit.data.parse.sources import reading
from svmkit.errors import SvmkitError
from svmkit.text import listed, shown


def sheet_text(name: str, content: bytes, sheet: str | None) -> tuple[str, str]:
    """The chosen sheet's name and its text. With no choice, it is the one sheet that holds a table of numbers."""
    if content.startswith(b"PK"):
        _check_archive(name, content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None:
            chosen = _find(name, book.sheet_names, sheet)
            return chosen, _text(_rows(book.get_sheet_by_name(chosen, load_merged_cells=False)))
        kind = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        visible = [entry.name for entry in book.sheets_metadata if (entry.typ, entry.visible) == kind]
        sheets = {title: _rows(book.get_sheet_by_name(title, load_merged_cells=False)) for title in visible}
    except BaseException as error:
        # Some damage makes calamine's Rust code panic, and the class of that exception cannot be imported.
        if not isinstance(error, CalamineError | OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise SvmkitError(f"cannot read {name} as a workbook ({error}): save it again as .xlsx or CSV") from None
    if not sheets:
        raise SvmkitError(f"{name} has no visible sheet: name one with --sheet")
    sizes = {title: sum(sum(map(is_number, row)) > 1 for row in rows[:200]) for title, rows in sheets.items()}
    tables = [title for title in sheets if sizes[title] > 2] or [max(sheets, key=lambda title: len(sheets[title]))]
    if len(tables) > 1:
        raise SvmkitError(f"{name} has tables on the sheets {listed(map(shown, tables))}: choose one with --sheet")
    return tables[0], _text(sheets[tables[0]])


def _check_archive(name: str, content: bytes) -> None:
    """Refuse a huge sheet before it is unpacked. One stray cell far from the rest is enough to make one."""
    with reading(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_bytes(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            with archive.open(member) as stream:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', stream.read(4096))
            if extent:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
                limits.check_size(name, int(extent[2]), columns)


def _find(name: str, titles: list[str], wanted: str) -> str:
    alike = [title for title in titles if title.casefold().strip() == wanted.casefold().strip()]
    by_position = [title for position, title in enumerate(titles, 1) if str(position) == wanted]
    if not alike and not by_position:
        raise SvmkitError(f"{name} has no sheet {shown(wanted)}: give --sheet one of {listed(map(shown, titles), 12)}")
    return (alike or by_position)[0]


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    above: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)  # so that line numbers are the sheet's
    rows = sheet.to_python(preserve_errors=True)
    return above + [[_cell(value) for value in row] if row.count("") < len(row) else [] for row in rows]


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return text + "0" if is_ambiguous(text) else text  # a typed 1.234 is never 1234
    if isinstance(value, timedelta):
        return str(value % timedelta(days=1))
    text = " ".join((value.value if isinstance(value, CellError) else str(value)).split())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def _text(rows: list[list[str]]) -> str:
    return "".join("\t".join(row) + "\n" if any(row) else "\n" for row in rows)
