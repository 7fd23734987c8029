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
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from charset_normalizer import from_bytes

from svmkit.data import limits
from svmkit.errors import SvmkitError

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".log", ".svm", ".libsvm", "", *_WORKBOOKS)
_BLOCK_BYTES = 2**22
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_NOT_DATA = ("readme", "license", "licence", "makefile")
# Latin-1 takes the bytes that no other encoding does, such as a board's boot noise at the wrong baud rate.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "latin_1"]


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: PurePath  # its stem or its folder may name a class


def read_sources(sources: Sources) -> Iterator[tuple[Source, bytes]]:
    """Each file, unpacked. A file that is given twice is read once."""
    arguments = [sources] if isinstance(sources, str | os.PathLike) else sources
    seen: set[Path] = set()
    for argument in map(str, arguments):
        if argument == "-":
            if sys.stdin is None:
                raise SvmkitError("standard input is closed: pipe the rows in, or name a file")
            yield Source("standard input", PurePath()), _unpacked("standard input", sys.stdin.buffer)
            continue
        with reading(argument):
            paths = expand(argument)
        for path in paths:
            if path.resolve() not in seen:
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
            paths += sorted(file for file in path.rglob("*") if _is_table(file.relative_to(path)) and file.is_file())
        else:
            paths.append(path)
    _check_count(argument, len(paths))
    return paths


def _is_table(path: PurePath) -> bool:
    name = PurePath(path.name.lower().removesuffix(".gz"))
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return name.suffix in _TABLES and name.stem not in _NOT_DATA and not hidden


def _check_count(name: str, count: int) -> None:
    if not count:
        raise SvmkitError(f"{name} holds no tables (.csv, .tsv, .txt, .log, .xlsx and the like): name the files")
    if count > limits.MAX_FILES:
        raise SvmkitError(f"{name} holds {count:,} files, over the limit of {limits.MAX_FILES:,}: give fewer")


def _file(path: Path) -> tuple[Source, bytes]:
    with reading(str(path)), path.open("rb") as stream:
        return Source(str(path), path.absolute()), _unpacked(str(path), stream, path.stat().st_size)


def _members(path: Path) -> Iterator[tuple[Source, bytes]]:
    with reading(str(path)), zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if name[-1:] != "/" and _is_table(PurePosixPath(name)))
        _check_count(str(path), len(names))
        limits.check_bytes(str(path), sum(archive.getinfo(name).file_size for name in names))
        for name in names:
            source = Source(f"{path}/{name}", path.absolute().with_suffix("") / name)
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
