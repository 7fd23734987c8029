"""Tell a file's format from its content, and read it as a `Table`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from svmkit.data import limits
from svmkit.data.parse.arff import arff_lines, is_arff
from svmkit.data.parse.arrays import read_arrays
from svmkit.data.parse.audio import is_audio
from svmkit.data.parse.delimited import read_delimited
from svmkit.data.parse.framing import plain_lines, unwrapped
from svmkit.data.parse.lines import Lines
from svmkit.data.parse.pairs import read_pairs, record_names
from svmkit.data.parse.records import read_json
from svmkit.data.parse.sources import Source
from svmkit.data.parse.sparse import is_sparse, read_sparse
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError

_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_ARRAYS = re.compile(rb"\x93NUMPY|MATLAB 5\.0|PK\x03\x04.{26}[^\0/]{1,200}\.npy", re.DOTALL)
_ROW = re.compile(r"\n[ -~\t]{8,}\n")
_NOT_READ = {
    rb"SVMK\r\n": "a model, not data: give the model first and the data after it",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file, which svmkit does not read: save it with -v7",
    rb"\x89HDF": "an HDF5 file, which svmkit does not read: export its rows as CSV",
    rb"PAR1\x15": "a Parquet file, which svmkit does not read: export its rows as CSV",
    rb"ARROW1\0": "an Arrow file, which svmkit does not read: export its rows as CSV",
    rb"SQLite format": "an SQLite database, which svmkit does not read: export its rows as CSV",
    rb"TDSm": "a LabVIEW TDMS file, which svmkit does not read: export its rows as CSV",
    rb"\x80[\x02-\x05][\x95c\](}]": "a Python pickle, which svmkit does not read: export its rows as CSV",
    rb"[\xa3\xbf]iprotected": "a CBOR file, which svmkit does not read: export it as JSON",
    rb"%PDF-": "a PDF, not data: give a table",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture, which svmkit does not read: give a table of its pixels",
    rb"\0...ftyp": "MP4 audio or video, which svmkit does not read: convert it to WAV",
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{256}\0ustar": "an archive, but no zip: unpack it",
}


def read_files(files: Iterable[tuple[Source, bytes]], sheet: str | None, markers: Sequence[str]) -> Iterator[Table]:
    for source, content in files:
        if is_audio(source, content):
            raise SvmkitError(f"{source.name} is audio, and the files before it are tables: give one kind")
        for start, what in _NOT_READ.items():
            if re.match(start, content, re.DOTALL):
                raise SvmkitError(f"{source.name} is {what}")
        if _ARRAYS.match(content):
            yield read_arrays(source, content, sheet)
        elif _WORKBOOK.match(content):
            from svmkit.data.parse.workbook import sheet_text

            title, text = sheet_text(source.name, content, sheet)
            yield read_delimited(replace(source, name=f"{source.name} [{title}]"), Lines(text), markers)
        else:
            text = source.decode(content)
            del content
            lines = plain_lines(text)
            del text  # a large file is then held only once
            yield _read_text(source, lines, markers)


def _read_text(source: Source, lines: Lines, markers: Sequence[str]) -> Table:
    limits.check_size(source.name, lines.count, 1)
    middle = lines.text[len(lines.text) // 2 :][:2000]
    if len(re.findall(r"[\0-\x08\x0e-\x1f]", middle)) > max(len(middle) / 15, 8) and not _ROW.search(lines.text):
        raise SvmkitError(
            f"{source.name} is a binary file, not text: export it as CSV, or if it is UTF-16, give --encoding utf-16"
        )
    if is_arff(lines.head):
        return read_delimited(source, arff_lines(source.name, lines), markers)
    if table := read_json(source, lines):
        return table
    lines = unwrapped(lines)
    if is_sparse(source, lines.head):
        return read_sparse(source, lines)
    if record := record_names(lines.head):
        return read_pairs(source, lines, markers, record)
    return read_delimited(source, lines, markers)
