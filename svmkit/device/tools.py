"""Finding and running compilers and the other outside programs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from svmkit.errors import SvmkitError, how_to_install
from svmkit.targets import Core
from svmkit.types import Array, Progress

T = TypeVar("T")

# Per family: the names that its GCC goes by, and Debian's packages for it.
_GCC = {
    "host": (("cc", "gcc", "clang"), "gcc"),
    "arm": (("arm-none-eabi-gcc",), "gcc-arm-none-eabi libnewlib-arm-none-eabi"),
    "riscv": (("riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc", "riscv-none-elf-gcc"), "gcc-riscv64-unknown-elf"),
    "avr": (("avr-gcc",), "gcc-avr avr-libc"),
}
_ZIG = "zig cc"
_COMPILE_SECONDS = 900
_NO_ROOM = re.compile(r"will not fit|overflowed|not within region|too large|relocation truncated|too big")


class TooLarge(SvmkitError):
    """The model needs more flash or RAM than the chip has."""

    def __init__(self, chip: str, reason: str, remedy: str = "") -> None:
        remedy = remedy or "make it smaller with svmkit shrink (int8 is the smallest precision)"
        super().__init__(f"the model does not fit the {chip}: {reason}; {remedy}")


class TimedOut(SvmkitError):
    """A program ran for too long, and was stopped."""


@dataclass(frozen=True)
class Compiler:
    core: Core
    name: str
    command: tuple[str, ...]
    bare_link: tuple[str, ...] = ()  # links the compiler's own routines, but no start-up code

    def compile(self, folder: Path, source: str, *flags: str) -> Path:
        """An object with a section for each function and table, and beside it a .su file of stack frames."""
        output = (folder / source).with_suffix(".o")
        options = ["-std=gnu11", "-ffunction-sections", "-fdata-sections"]
        if self.name == _ZIG:
            options += ["-Xclang", "-stack-usage-file", "-Xclang", str(output.with_suffix(".su"))]
        elif self.core.family != "host":
            options.append("-fstack-usage")
        self.run(folder, *options, *flags, "-c", source, "-o", output.name)
        return output

    def run(self, folder: Path, *arguments: str) -> None:
        done = run_tool([*self.command, *arguments], folder, _COMPILE_SECONDS)
        if done.returncode == 0:
            return
        if self.core.flash and _NO_ROOM.search(done.stdout):
            raise TooLarge(
                self.core.name, f"it overflows {self.core.flash:,} bytes of flash or {self.core.ram:,} of RAM"
            )
        raise SvmkitError(f"{self.name} could not build for {self.core.name}: {complaint(done.stdout)}")


def find_compiler(core: Core) -> Compiler:
    """GCC from PATH, else Zig's Clang from the `cc` extra."""
    names, packages = _GCC[core.family]
    for name in names:
        if path := shutil.which(name):
            return Compiler(core, name, (path, *core.gcc_flags.split()), ("-nostartfiles", "-lgcc"))
    if core.family == "avr":
        raise _missing(names[0], packages)
    if not find_spec("ziglang"):
        raise SvmkitError(f"{_missing(names[0], packages)}, or {how_to_install('cc')}")
    return Compiler(
        core, _ZIG, (sys.executable, "-m", "ziglang", "cc", "-g0", *core.zig_flags.split()), ("-g",)
    )  # keeps its symbols


def find_tool(name: str) -> str:
    """The path of a program that Debian packages under its own name."""
    if path := shutil.which(name):
        return path
    raise _missing(name, name)


def run_tool(command: list[str], folder: Path, seconds: float) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, with both of its streams in `stdout`."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TimedOut(f"{Path(command[0]).name} did not finish in {seconds:.0f} s, and was stopped") from None
    except OSError as error:
        raise SvmkitError(f"cannot run {command[0]}: {error.strerror}") from None


def in_batches(emulate: Callable[[Array], T], rows: Array, size: int, core: Core, progress: Progress) -> list[T]:
    """An emulator for each batch of rows, as many at a time as there are processors."""
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    results: list[T] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(emulate, batches):
            results.append(result)
            progress(f"running on {core.name}", len(results) / len(batches))
    return results


def complaint(output: str) -> str:
    """The line of a program's output that says what went wrong."""
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it gave no reason"]
    return next((line for line in lines if re.search("error|undefined|cannot", line, re.IGNORECASE)), lines[-1])[:300]


def _missing(program: str, packages: str) -> SvmkitError:
    return SvmkitError(f"{program} is not on PATH: install it (on Debian or Ubuntu, apt install {packages})")
