"""Each kind of file that a command writes, and how its content shows that svmkit wrote it."""

import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from svmkit.files import IMAGE_MARK, LIBSVM_MARK, MODEL_MAGIC

_START_BYTES = 2**20  # more than any board's firmware
_END_BYTES = 2**12


@dataclass(frozen=True)
class Kind:
    title: str
    is_ours: Callable[[Path], bool]


def _ends(path: Path) -> bytes:
    """The whole of a small file, or the start and the end of a large one."""
    with path.open("rb") as stream:
        start = stream.read(_START_BYTES)
        stream.seek(max(stream.seek(0, os.SEEK_END) - _END_BYTES, len(start)))
        return start + stream.read()


def _matching(title: str, pattern: bytes) -> Kind:
    return Kind(title, lambda path: re.match(pattern, _ends(path), re.DOTALL) is not None)


def _is_firmware(path: Path) -> bool:
    records = re.findall(rb":[0-9A-F]{6}00([0-9A-F]+)[0-9A-F]{2}\r?\n", _ends(path))
    return b"\r\nsvmkit ".hex().upper().encode() in b"".join(records)


def _is_package(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except zipfile.BadZipFile:
        return False
    undated = all(entry.date_time == zipfile.ZipInfo().date_time for entry in entries)
    return undated and any(entry.filename.endswith("_serial.c") for entry in entries)


MODEL = _matching("a model", re.escape(MODEL_MAGIC))
HEADER = _matching("a header", rb"/\*\r?\n \* \w+: a support vector machine .{,999}Made by svmkit .*\n#endif\s*\Z")
PREDICTIONS = _matching(
    "a table of predictions",
    rb'prediction(,"?(score|probability_|window_start|alarm,furthest|furthest\r?\n|seconds,sample,)|\r?\n)',
)
TUNING = _matching("a table of settings", rb"[\w,]+,spread,n_vectors,converged\r?\n")
REPORT = _matching("a report", rb"\s*<!DOCTYPE html>.{,999}<title>svmkit report: ")
IMAGE = _matching("a plot", rb"(\x89PNG|<\?xml|%PDF|\xff\xd8).*" + IMAGE_MARK.encode())
LIBSVM_MODEL = _matching("a LIBSVM model", rb"svm_type \w+" + LIBSVM_MARK.encode() + rb"\r?\n")
LIBSVM_RANGES = _matching("a range file", rb"x\r?\n-1 1" + LIBSVM_MARK.encode() + rb"\r?\n")
FIRMWARE = Kind("firmware", _is_firmware)
PACKAGE = Kind("a package", _is_package)
