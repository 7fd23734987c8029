"""From the arguments of a command to the bytes of each file: patterns, folders, archives and standard input."""

import glob
import gzip
import io
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TypeVar

from charset_normalizer import from_bytes

from svmkit.data import limits
from svmkit.errors import SvmkitError

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_P = TypeVar("_P", bound=PurePath)

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".log", ".svm", ".libsvm", "", *_WORKBOOKS)
_SOUNDS = (".wav", ".wave", ".flac", ".ogg", ".opus", ".aif", ".aiff", ".mp3")
_BLOCK_BYTES = 2**22
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_NOT_DATA = ("readme", "license", "licence", "makefile")
# Latin-1 takes the bytes that no other encoding does, such as a board's boot noise at the wrong baud rate.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "latin_1"]


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: PurePath  # its stem or its folder may name a class
    marks: bytes = b""  # for audio, the .txt file of the same stem, which may hold Audacity's labels

    @property
    def is_audio(self) -> bool:
        return _is_audio(self.path)


def read_sources(sources: Sources) -> Iterator[tuple[Source, bytes]]:
    """Each file, unpacked. A file that is given twice is read once."""
    arguments = [sources] if isinstance(sources, str | os.PathLike) else sources
    seen: set[Path] = set()
    marks = {_marks_of(Path(argument)) for argument in arguments if _is_audio(PurePath(argument))}
    for argument in map(str, arguments):
        if argument == "-":
            if sys.stdin is None:
                raise SvmkitError("standard input is closed: pipe the rows in, or name a file")
            yield Source("standard input", PurePath()), _unpacked("standard input", sys.stdin.buffer)
            continue
        with reading(argument):
            paths = expand(argument)
        for path in paths:
            if path.resolve() not in seen and path not in marks:
                seen.add(path.resolve())
                if path.suffix.lower() == ".zip":
                    yield from _members(path)
                else:
                    yield _file(path)


def decode(content: bytes) -> str:
    # Tables look like noise to a judge of prose, so no reading is thrown out as messy, and valid UTF-8 always wins.
    readings = from_bytes(content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return str(min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset))


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except SvmkitError:
        raise
    except _DAMAGE as error:
        raise SvmkitError(f"cannot unpack {name} ({error}): copy it again, or unpack it yourself") from None
    except OSError as error:
        raise SvmkitError(f"cannot read {name}: {error.strerror or error}") from None


def expand(argument: str) -> list[Path]:
    """The files that a file, a folder or a pattern stands for."""
    exists = Path(argument).exists()
    matches = [argument] if exists else sorted(glob.glob(argument, recursive=True))  # noqa: PTH207
    if not argument or not matches:
        raise SvmkitError(f"cannot read {argument}: no such file or folder")
    paths = []
    for path in map(Path, matches):
        if path.is_dir():
            inside = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
            paths += [path / file for file in _data_files(inside)]
        else:
            paths.append(path)
    marks = {_marks_of(path) for path in paths if _is_audio(path)}
    paths = [path for path in paths if path not in marks]
    _check_count(argument, len(paths))
    return paths


def _data_files(paths: list[_P]) -> list[_P]:
    """Of a folder's files, its audio or its tables, whichever it has more of. The others describe those."""
    shown = [path for path in paths if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)]
    sounds = [path for path in shown if _is_audio(path)]
    marks = set(map(_marks_of, sounds))
    tables = [path for path in shown if _is_table(path) and path not in marks]
    return sounds if len(sounds) > len(tables) else tables


def _is_table(path: PurePath) -> bool:
    name = PurePath(path.name.lower().removesuffix(".gz"))
    return name.suffix in _TABLES and name.stem not in _NOT_DATA


def _is_audio(path: PurePath) -> bool:
    return path.suffix.lower() in _SOUNDS


def _marks_of(sound: _P) -> _P:
    return sound.with_suffix(".txt")


def _check_count(name: str, count: int) -> None:
    if not count:
        raise SvmkitError(
            f"{name} holds no tables or audio (.csv, .txt, .log, .xlsx, .wav and the like): name the files"
        )
    if count > limits.MAX_FILES:
        raise SvmkitError(f"{name} holds {count:,} files, over the limit of {limits.MAX_FILES:,}: give fewer")


def _file(path: Path) -> tuple[Source, bytes]:
    with reading(str(path)), path.open("rb") as stream:
        marks = _file(_marks_of(path))[1] if _is_audio(path) and _marks_of(path).is_file() else b""
        return Source(str(path), path.absolute(), marks), _unpacked(str(path), stream, path.stat().st_size)


def _members(path: Path) -> Iterator[tuple[Source, bytes]]:
    with reading(str(path)), zipfile.ZipFile(path) as archive:
        listed = {PurePosixPath(name): name for name in sorted(archive.namelist()) if name[-1:] != "/"}
        names = [listed[file] for file in _data_files(list(listed))]
        _check_count(str(path), len(names))
        limits.check_bytes(str(path), sum(archive.getinfo(name).file_size for name in names))
        for name in names:
            source = Source(f"{path}/{name}", path.absolute().with_suffix("") / name)
            if source.is_audio and (marks := listed.get(_marks_of(PurePosixPath(name)))):
                with archive.open(marks) as stream:
                    source = replace(source, marks=_unpacked(source.name, stream))
            with archive.open(name) as stream:
                yield source, _unpacked(source.name, stream)


def _unpacked(name: str, stream: IO[bytes], size: int = 0) -> bytes:
    with reading(name):
        content = _read_all(name, stream.read, size)
        if content.startswith(b"\x1f\x8b"):
            content = _read_all(name, gzip.GzipFile(fileobj=io.BytesIO(content)).read, 0)
    return content


def _read_all(name: str, read: Callable[[int], bytes], size: int) -> bytes:
    """`size` is what to expect, if that is known."""
    limits.check_bytes(name, size)
    blocks: list[bytes] = []
    while block := read(_BLOCK_BYTES if blocks else size or _BLOCK_BYTES):
        blocks.append(block)
        limits.check_bytes(name, sum(map(len, blocks)))
    return b"".join(blocks)
