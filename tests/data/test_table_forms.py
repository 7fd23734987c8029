"""A table saved in any ordinary way reads as the clean one does, or stops with the cause."""

import gzip
import io
import sys
import unicodedata
import zipfile
from datetime import date
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest
from sklearn.datasets import dump_svmlight_file

from svmkit.data import limits
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_training
from svmkit.errors import SvmkitError

RNG = np.random.default_rng(0)
X = np.round(RNG.normal([5, 1500, 0], [1, 400, 9], (24, 3)), 2)
X[0, 0] = 5.1
Y = ["red apple", "pear", "café"] * 8
NAMES = ["width", "pressure", "tilt", "kind"]
ROWS = [[*(f"{value:.2f}" for value in row), label] for row, label in zip(X, Y, strict=True)]


def text(separator=",", cell=str, rows=ROWS, header=NAMES):
    return "".join(separator.join(map(cell, row)) + "\n" for row in [header, *rows] if row)


def number(spell):
    return lambda cell: spell(float(cell)) if cell[-1].isdigit() else cell


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_training(tmp_path / name, ReadOptions(**options))


CLEAN = text()
HEAD, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "blanks": text("   ", lambda cell: f'"{cell}"' if " " in cell else cell),
    "space after separator": text(", "),
    "decimal commas": text(";", lambda cell: cell.replace(".", ",")),
    "quoted decimal commas": text(",", lambda cell: '"' + cell.replace(".", ",") + '"'),
    "thousands points": text(";", number(german)),
    "thousands commas": text(",", number(lambda value: f'"{value:,.2f}"')),
    "exponents": text(",", number("{:.6E}".format)),
    "typographic minus": CLEAN.replace("-", "−"),
    "all quoted": text(",", '"{}"'.format),
    "line break in a name": CLEAN.replace("kind", '"kind\nof fruit"'),
    "title": "Harvest report, 2024\n\n" + CLEAN,
    "export details": "Exported by,Ann,,\nRows,24,,\n,,,\n" + CLEAN,
    "units": f"{HEAD}\ncm,hPa,deg,\n{BODY}",
    "groups above names": "size,air,air,fruit\n" + CLEAN,
    "comments": f"# made today\n{HEAD}\n// first batch\n#1.0,2.0,3.0,pear\n{BODY}% end\n",
    "commented header": "# " + CLEAN,
    "sep line": "sep=;\n" + text(";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n", 5) + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header only": f"{HEAD},\n{BODY}",
    "trailing separator in the rows only": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1.0,2.0,\n",
    "row names as R writes them": text(rows=[[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)]),
    "index as pandas writes it": text(
        rows=[[str(i * 7 % 24), *row] for i, row in enumerate(ROWS)], header=["", *NAMES]
    ),
    "dates": text(rows=[[f"{i + 1}.01.2024", *row] for i, row in enumerate(ROWS)], header=["day", *NAMES]),
    "timestamps": text(rows=[[str(i * 10 + i % 2), *row] for i, row in enumerate(ROWS)], header=["t_ms", *NAMES]),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "tildes": text("~"),
    "dashes for units": f"{HEAD}\n-,-,-,\n{BODY}",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_form_reads_as_the_clean_table(form, tmp_path):
    data = read(tmp_path, FORMS[form])
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), list(data.feature_names)) == (Y, NAMES[:3])


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("label", ["苹果", "[b]$\\x$ <b>苹果</b>"])
def test_chinese_labels(encoding, label, tmp_path):
    content = CLEAN.replace("pear", label).replace("café", "香蕉")
    assert set(read(tmp_path, content.encode(encoding), encoding=encoding).y) == {"red apple", label, "香蕉"}


@pytest.mark.parametrize(
    "header", [None, ["0", "1", "2", "3"], ["400", "410", "420", "label"], ["a", "b", "3", "kind"]]
)
def test_no_header_or_one_of_numbers(header, tmp_path):
    np.testing.assert_array_equal(read(tmp_path, text(header=header)).X, X)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(FORMS["gzip"])))
    np.testing.assert_array_equal(read_training("-").X, X)


def test_a_comma_in_a_semicolon_file_is_a_decimal_mark(tmp_path):
    assert read(tmp_path, "a;b;label\n1,5;1,234;x\n2;2,500;y\n").X.tolist() == [[1.5, 1.234], [2, 2.5]]


def test_gaps_become_nan_and_rows_without_a_label_are_skipped(tmp_path):
    data = read(tmp_path, "a,b,label\n1,,x\n?,NA,y\nnan,-999.0,x\nERR,2,y\n5,6,\n7,8,?\n", missing=["-999", "ERR"])
    np.testing.assert_array_equal(data.X, [[1, np.nan], [np.nan] * 2, [np.nan] * 2, [np.nan, 2]])
    assert data.notes[2] == "6 missing cells will take the training mean; skipped 2 rows without a label."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b,label\n"1,234",1,x\n"2,500",2,y\n', "line 2, column 'a': '1,234' may mean 1234 or 1.234"),
        (CLEAN.replace("5.10", "about 5"), "t.csv, line 2, column 'width': 'about 5' is not a number"),
        (BODY.replace("5.10", "#DIV/0!"), "line 1, column 1: '#DIV/0!' is not a number"),
        (text(rows=[*ROWS[:5], ROWS[5][1:], *ROWS[6:]]), "line 7 has 3 cells where the other rows have 4"),
        (text(rows=[*ROWS[:5], ["E", "E", "E", "pear"], *ROWS[6:]]), "line 7, column 'width': 'E' is not a number"),
        (CLEAN.replace(".", ","), "the header has 4 names but the rows have 7 cells"),
        (HEAD, "no rows of numbers"),
        ("a,label\nfoo,x\n3,y\n4,x\n", "line 2, column 'a': 'foo' is not a number"),
        ("a,b,label\n1,2,x\nfoo,bar,y\n3,4,y\n4,5,x\n", "line 3, column 'a': 'foo' is not a number"),
        ("label,a,b\nx,1,2\ny,3\ny,3,4\nx,4,5\n", "line 3 has 2 cells"),
        ("volts\n1,5\n2,25\n", "'1,5' may be one number or two"),
        ("a;b;label\n987;1;x\n1.234;2;y\n", "'1.234' may mean 1234 or 1.234"),
        ("a,label\n1,9007199254740993\n2,9007199254740992\n", "too long to tell apart"),
        ("u:1 V,i:2\nu:900 mV,i:2\nu:1 V,i:3\nu:2 V,i:3\n", "line 2 has 1 cell"),
        ("", "no rows"),
        (bytes(range(256)) * 9, "t.csv"),
        (FORMS["gzip"][:-20], "cannot unpack"),
        (b"PK\x03\x04 and no more", "cannot unpack"),
        ("1 1:0.5 2:x\n-1 1:1\n1 2:1\n", "line 1: '2:x' is not index:number"),
        ("1 1:0.5 1000000:1\n-1 1:1\n", "1,000,000 columns, over the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "file",
)
def test_what_cannot_be_read_is_named(content, message, tmp_path):
    with pytest.raises(SvmkitError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_BYTES", 500, FORMS["gzip"]),
        ("MAX_ROWS", 10, CLEAN),
        ("MAX_COLUMNS", 3, CLEAN),
        ("MAX_CELLS", 50, CLEAN),
        ("MAX_CLASSES", 2, CLEAN),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_input_past_a_limit_is_refused(limit, value, content, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SvmkitError, match="limit of"):
        read(tmp_path, content)


LOG = [",".join(row[:3]) for row in ROWS]
PAIRS = [f"ax:{a},ay:{b},az:{c}" for a, b, c, _ in ROWS]
BOOT = ["ets Jan  8 2013,rst cause:2, boot mode:(3,6)", "load 0x4010f000, len 1384, room 16", "Sensor ready"]
LOGS = {
    "boot text": ([*BOOT, "ax,ay,az", *LOG], "3 lines of text"),
    "restart": (["ax,ay,az", *LOG[:9], "4.10,15", *BOOT, "ax,ay,az", *LOG[9:]], "1 repeated header"),
    "header further down": ([*LOG[:9], "ax,ay,az", *LOG[9:]], None),
    "first line cut": (["7,-3.25", *LOG], "1 cut-off line"),
    "first line cut in a number": (["25,1400.00,3.25", *LOG], "1 cut-off line"),
    "last line cut": ([*LOG, "4.10,15"], "1 cut-off line"),
    "last line cut in a number": ([*LOG, "4.10,1500.25,3."], "1 cut-off line"),
    "overflow": ([*LOG[:9], "4.10,ovf,3.00", *LOG[9:]], "1 row with inf or ovf"),
    "pairs": ([*BOOT, "x:4.10,ay:1.00,az:3.00", *PAIRS, "ax:4.10,ay:15"], "2 cut-off lines"),
    "pairs with blanks": ([line.replace(",", "  ").replace(":", " = ") for line in PAIRS], None),
    "pairs with units": ([f"Temp: {a} C, Pressure: {b} hPa, Tilt: {c}%" for a, b, c, _ in ROWS], None),
    "monitor's stamps": ([f"12:00:{i:02}.123 -> {line}" for i, line in enumerate(["Ready", *LOG])], "1 line of text"),
    "colours": ([f"\x1b[0;32m{line}\x1b[0m" for line in LOG], None),
    "noise": (["\x81\x8d\xff\x00l\x9c\x90", *LOG], "1 line of text"),
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_serial_log_gives_the_clean_rows_and_counts_the_rest(kind, tmp_path):
    lines, skipped = LOGS[kind]
    data = read(tmp_path, "\r\n".join(lines).encode("latin-1"), task="novelty")
    np.testing.assert_array_equal(data.X, X)
    assert skipped in data.notes[-1] if skipped else len(data.notes) == 1


def test_a_label_that_was_cut_off_is_no_new_class(tmp_path):
    assert read(tmp_path, CLEAN + "1.00,2.00,3.00,pe").y.tolist() == Y


@pytest.mark.parametrize("zero_based", [False, True])
def test_the_sparse_format(zero_based, tmp_path):
    sparse, y = X * (RNG.random(X.shape) < 0.5), np.arange(24) % 3
    dump_svmlight_file(sparse, y, str(tmp_path / "t"), zero_based=zero_based, comment="a comment")
    data = read_training(tmp_path / "t")
    np.testing.assert_allclose(data.X, sparse, rtol=1e-15)
    assert data.y.tolist() == y.tolist()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the harvest"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CELLS = [[None, date(2024, 1, i + 1), *row, label] for i, (row, label) in enumerate(zip(X.tolist(), Y, strict=True))]
SHEET = [[], [None, "Harvest"], [None, "picked", *NAMES], *CELLS]


def test_a_workbook_with_notes_a_title_and_dates(tmp_path):
    data = read(tmp_path, workbook(Data=SHEET), "t.xlsx")
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.notes[2]) == (Y, "Set aside column 'picked' (dates); skipped 1 line of text.")


def test_two_tables_in_a_workbook_need_a_choice(tmp_path):
    content = workbook(May=SHEET, June=SHEET[:9])
    with pytest.raises(SvmkitError, match="'May', 'June': choose one with --sheet"):
        read(tmp_path, content, "t.xlsx")
    assert len(read(tmp_path, content, "t.xlsx", sheet="june").X) == 6


def test_a_workbooks_error_is_placed_by_the_sheets_row(tmp_path):
    with pytest.raises(SvmkitError, match=r"\[Data\], line 28, column 'pressure': '#DIV/0!'"):
        read(tmp_path, workbook(Data=[*SHEET, [*CELLS[0][:3], "#DIV/0!", 1, "pear"]]), "t.xlsx")


def test_an_open_document_spreadsheet(tmp_path):
    def cell(value):
        kind = 'string"' if isinstance(value, str) else f'float" office:value="{value}"'
        return f'<table:table-cell office:value-type="{kind}><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [NAMES, *(r[2:] for r in CELLS)]
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="S">{rows}</table:table></office:document-content>',
        )
    np.testing.assert_array_equal(read_training(tmp_path / "t.ods").X, X)
