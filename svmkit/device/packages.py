"""A header with what a build system needs around it: an Arduino library, or a CMake library and ESP-IDF component."""

import hashlib
import os
import zipfile
from pathlib import Path
from typing import Literal

import numpy as np

from svmkit.codegen.c_text import comment_text
from svmkit.codegen.plan import Plan
from svmkit.codegen.reference.baseline import USUALLY_LEARNT
from svmkit.device import link
from svmkit.device.calls import Calls
from svmkit.device.sources import render
from svmkit.errors import SvmkitError
from svmkit.files import replacing, write_file
from svmkit.model import Model

PackageKind = Literal["arduino", "cmake"]

# Lists what was written to a folder, so that a later export can tell its own files from the user's.
_MANIFEST = ".svmkit-files"

# A package's folder comes first on the include path, so NAME.h or NAME_serial.h would hide a header of that name from
# the whole program. These are C's and POSIX's, what C libraries and board cores include, and CMake's own targets.
_TAKEN_NAMES = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic
    stdbit stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype
    dirent fcntl malloc memory poll pthread reent regex sched search semaphore strings termios unistd
    alloca endian features ieeefp newlib picolibc syslimits
    arduino binary client eeprom new print server spi stream udp usb variant wire wiring pico sdkconfig
    all clean help install main
"""

# Per kind: each file's place, and its template. None is the header.
_LAYOUTS: dict[PackageKind, dict[str, str | None]] = {
    "arduino": {
        "library.properties": "arduino/library.properties",
        "library.json": "arduino/library.json",
        "src/{name}.h": None,
        "src/{name}_serial.h": "serial/responder.h",
        "src/{name}_serial.c": "serial/responder.c",
        "examples/Predict/Predict.ino": "arduino/Predict.ino",
        "examples/SerialResponder/SerialResponder.ino": "arduino/SerialResponder.ino",
    },
    "cmake": {
        "CMakeLists.txt": "cmake/CMakeLists.txt",
        "include/{name}.h": None,
        "include/{name}_serial.h": "serial/responder.h",
        "src/{name}.c": "cmake/tables.c",
        "src/{name}_serial.c": "serial/responder.c",
    },
}


def write_package(
    path: str | os.PathLike[str], kind: PackageKind, header: str, plan: Plan, name: str, *, force: bool = False
) -> str:
    """Write a folder, or an archive if `path` ends in .zip. Returns a line on how to use it."""
    if name.lower() in _TAKEN_NAMES.split():
        raise SvmkitError(f"a package called {name} would hide the toolchain's own: give --name {name}_model")
    path, files = Path(path), package_files(kind, header, plan, name)
    archive = path.suffix.lower() == ".zip"
    if archive:
        _write_zip(path, name, files)
    else:
        _write_folder(path, files, force)
    if kind == "cmake":
        return (
            f"Add the folder with add_subdirectory() and link to {name}, or put it in an ESP-IDF project's components."
        )
    install = (
        "Sketch > Include Library > Add .ZIP Library" if archive else "copy the folder to your sketchbook's libraries"
    )
    return f"In the Arduino IDE: {install}, then open File > Examples > {name}."


def package_files(kind: PackageKind, header: str, plan: Plan, name: str) -> dict[str, str]:
    values, layout = template_values(plan, name), _LAYOUTS[kind]
    if kind == "arduino" and plan.model.adaptation is not None:
        layout = layout | {"examples/LearnAndWatch/LearnAndWatch.ino": "arduino/LearnAndWatch.ino"}
    return {
        place.format(name=name): render(template, **values) if template else header
        for place, template in layout.items()
    }


def template_values(plan: Plan, name: str) -> dict[str, object]:
    model, calls = plan.model, Calls.of(plan.model, name)
    return {
        "name": name,
        "NAME": name.upper(),
        "precision": plan.precision,
        "call": calls.predict_input,
        "in_range": calls.in_range,
        "example": [(f"{np.float32(value)!s}f", comment_text(text)) for value, text in _example(model)],
        "window": model.window,
        "detects": model.detector is not None,
        "shows_alarm": bool(model.window and model.alarm and not model.adaptation),
        "alarm": model.alarm,
        "to_learn": USUALLY_LEARNT,
        "protocol": link.PROTOCOL,
        "baud": link.BAUD,
        "words_per_piece": link.WORDS_PER_PIECE,
    }


def _example(model: Model) -> list[tuple[float, str]]:
    """Plausible readings, each with its name: one row, or one sample for a window model."""
    if model.window is not None:
        names, known, default = model.window.axes, model.check_windows, np.zeros(len(model.window.axes))
    else:
        names, known, default = model.features.names, model.check_rows, (model.features.low + model.features.high) / 2
    first = default if known is None or not len(known) else known.reshape(-1, len(names))[0]
    first = np.where(np.isfinite(first), first, default)
    if model.categories is not None:
        names, first = model.categories.names, model.categories.collapse(first[None])[0]
    return list(zip(first, names, strict=True))


def _write_zip(path: Path, name: str, files: dict[str, str]) -> None:
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for place, text in files.items():
            entry = zipfile.ZipInfo(f"{name}/{place}")  # with a fixed date, so that one model gives one archive
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)


def _write_folder(folder: Path, files: dict[str, str], force: bool) -> None:
    """Unless forced, replace or remove only files that an earlier export wrote and that nobody has changed since."""
    digests = {place: _digest(text.encode()) for place, text in files.items()}
    try:
        unchanged = _unchanged_files(folder)
        for place, digest in digests.items():
            path = folder / place
            if any(parent.exists() and not parent.is_dir() for parent in path.parents):
                raise SvmkitError(f"cannot write {path}: a file is in the way; give a folder, or a name ending in .zip")
            if not force and path.exists() and place not in unchanged and _digest(path.read_bytes()) != digest:
                raise SvmkitError(
                    f"{path} has been edited, or is not svmkit's, and would be lost: give another folder, or --force"
                )
        for place, text in files.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            write_file(folder / place, text)
        for place in unchanged - files.keys():
            (folder / place).unlink()
    except OSError as error:
        raise SvmkitError(f"cannot write {error.filename}: {error.strerror}") from None
    write_file(folder / _MANIFEST, "".join(f"{digest}  {place}\n" for place, digest in digests.items()))


def _unchanged_files(folder: Path) -> set[str]:
    if not (folder / _MANIFEST).is_file():
        return set()
    unchanged = set()
    for line in (folder / _MANIFEST).read_text(encoding="ascii", errors="replace").splitlines():
        digest, _, place = line.partition("  ")
        path = folder / place
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()) and _digest(path.read_bytes()) == digest:
            unchanged.add(place)
    return unchanged


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # Git may change the line ends on Windows
