"""From the arguments of a command to the bytes of each file: patterns, folders, archives and standard input."""

import glob
import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TypeVar

import webencodings

from svmkit.data import limits
from svmkit.errors import SvmkitError
from svmkit.text import shown

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_P = TypeVar("_P", bound=PurePath)

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".log", ".svm", ".libsvm", ".arff", "", *_WORKBOOKS)
_JSON = (".json", ".jsonl", ".ndjson")
_ARRAYS = (".npy", ".npz", ".mat")
_SOUNDS = (".wav", ".wave", ".flac", ".ogg", ".opus", ".aif", ".aiff", ".mp3")
_BLOCK_BYTES = 2**22
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_NOT_DATA = ("readme", "license", "licence", "makefile", "metadata", "annotation")


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: PurePath  # its stem or its folder may name a class
    marks: bytes = b""  # for audio, the .txt file of the same stem, which may hold Audacity's labels
    encoding: str = "utf-8"

    def decode(self, content: bytes) -> str:
        """A byte-order mark overrules the encoding. Bytes that do not fit become U+FFFD: see `check_decoded`."""
        return str(webencodings.decode(content, self.encoding, errors="replace")[0])

    @property
    def is_audio(self) -> bool:
        return _is_audio(self.path)


def read_sources(sources: Sources, encoding: str | None = None) -> Iterator[tuple[Source, bytes]]:
    """Each file, unpacked. A file that is given twice is read once."""
    encoding = encoding or "utf-8"
    if not encoding.isascii() or webencodings.lookup(encoding) is None:
        raise SvmkitError(
            f"--encoding {shown(encoding)} is not known: give a name such as cp1252, cp1251, shift_jis, gbk or utf-16"
        )
    return map(lambda file: (replace(file[0], encoding=encoding), file[1]), _each_file(sources))  # noqa: C417 (it holds no file)


def _each_file(sources: Sources) -> Iterator[tuple[Source, bytes]]:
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


def check_decoded(text: str, place: str) -> None:
    """For a name or a cell that will be used."""
    if "\ufffd" in text:
        raise SvmkitError(
            f"{place}: {shown(text)} has bytes that could not be decoded: "
            "name the file's encoding, as in --encoding cp1252, or save it as UTF-8"
        )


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
    if (Path(argument).is_char_device() and argument != os.devnull) or re.fullmatch(r"(?i)COM\d+:?", argument):
        raise SvmkitError(f"{argument} is a port, not a file: save its readings first, with svmkit record --port")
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
    """Of a folder's files, the kind that it has most of. The others describe those."""
    visible = [path for path in paths if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)]
    folders = {path.parent for path in visible}
    visible = [path for path in visible if not (path.parent.name == "meta" and path.parent.parent in folders)]
    sounds = [path for path in visible if _is_audio(path)]
    marks = set(map(_marks_of, sounds))
    tables, *others = (
        [path for path in visible if _is_kind(path, kind) and path not in marks] for kind in (_TABLES, _JSON, _ARRAYS)
    )
    return max(tables, sounds, *others, key=len)


def _is_kind(path: PurePath, suffixes: tuple[str, ...]) -> bool:
    name = PurePath(path.name.lower().removesuffix(".gz"))
    return name.suffix in suffixes and name.stem not in _NOT_DATA


def _is_audio(path: PurePath) -> bool:
    return path.suffix.lower() in _SOUNDS


def _marks_of(sound: _P) -> _P:
    return sound.with_suffix(".txt")


def _check_count(name: str, count: int) -> None:
    if not count:
        raise SvmkitError(
            f"{name} holds no tables or audio (.csv, .txt, .xlsx, .json, .wav and the like): name the files"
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
