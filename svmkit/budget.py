"""What a chip allows a model, and what a model takes."""

import math
import re
from dataclasses import dataclass, replace

from svmkit.errors import SvmkitError
from svmkit.targets import CORES, DEFAULT_CHIP, check_chip, clock_of
from svmkit.types import Cpu

# What a chip's own limits leave to the rest of the program: about an Arduino sketch that prints, and its bootloader.
_SPARE_FLASH, _SPARE_RAM = 0.25, 256
_NUMBER = r"(\d{1,12}(?:\.\d{1,9})?|\.\d{1,9}) ?"
_MICROSECONDS = {"us": 1, "\u00b5s": 1, "\u03bcs": 1, "ms": 1e3, "s": 1e6}


@dataclass(frozen=True)
class Cost:
    """In bytes and cycles. For a model of windows it is the way from raw samples to the answer, state included."""

    tables: int
    flash: int  # tables, code and library routines, as likely as not
    most_flash: int  # this and the rest are no less than the true figures
    ram: int
    cycles: int  # for a stream, from the push that finishes a window to its answer
    push_cycles: int
    fits: bool  # False only for a chip, such as an ATmega, that is too small


@dataclass(frozen=True)
class Budget:
    cpu: Cpu
    mhz: float
    flash: float = math.inf
    ram: float = math.inf
    cycles: float = math.inf

    @classmethod
    def of(
        cls,
        cpu: Cpu | None = None,
        flash: int | str | None = None,
        ram: int | str | None = None,
        time: str | None = None,
        mhz: float | None = None,
    ) -> "Budget":
        """From the options of those names. A chip of known size adds its own limits."""
        cpu = cpu or DEFAULT_CHIP
        check_chip(cpu)
        core, mhz = CORES[cpu], clock_of(cpu, mhz)
        most_flash = core.flash * (1 - _SPARE_FLASH * (flash is None)) or math.inf
        most_ram = core.ram - _SPARE_RAM * (ram is None) if core.ram else math.inf
        cycles = math.inf if time is None else math.floor(round(_parse_time(time) * mhz, 6))
        return cls(
            cpu, mhz, min(_parse_size("--flash", flash), most_flash), min(_parse_size("--ram", ram), most_ram), cycles
        )

    @property
    def is_limited(self) -> bool:
        return min(self.flash, self.ram, self.cycles) < math.inf

    def with_flash(self, flash: float) -> "Budget":
        return replace(self, flash=flash)

    def share(self, cost: Cost) -> float:
        """Of whichever limit is most used."""
        pairs = (cost.most_flash, self.flash), (cost.ram, self.ram), (cost.cycles, self.cycles)
        return max(used / max(limit, 0.5) for used, limit in pairs)

    def allows(self, cost: Cost) -> bool:
        return self.share(cost) <= 1

    def wanted_by(self, cost: Cost) -> str:
        """The options that would have to change for this cost."""
        options = {
            f"--flash {cost.most_flash}": cost.most_flash > self.flash,
            f"--ram {cost.ram}": cost.ram > self.ram,
            f"--time {math.ceil(cost.cycles / self.mhz)}us": cost.cycles > self.cycles,
        }
        return " ".join(option for option, over in options.items() if over)

    def __str__(self) -> str:
        limits = {
            f"{self.flash:,.0f} bytes of flash": self.flash,
            f"{self.ram:,.0f} bytes of RAM": self.ram,
            f"{time_text(self.cycles, self.mhz)} at {self.mhz:g} MHz": self.cycles,
        }
        return " and ".join(text for text, limit in limits.items() if limit < math.inf) + f" on {self.cpu}"


def time_text(cycles: float, mhz: float) -> str:
    """Rounded up, as a bound must be."""
    microseconds = cycles / mhz
    if microseconds == math.inf or microseconds < 1e4:
        return f"{-(-round(microseconds, 6) // 1):,.0f} us"
    return f"{math.ceil(round(microseconds / 100, 6)) / 10:,g} ms"


def _parse_size(option: str, size: int | str | None) -> float:
    """Bytes, from a number or from text such as 4k, 1.5kB or 4096."""
    if size is None:
        return math.inf
    found = re.fullmatch(_NUMBER + "([km]?)i?b?", str(size).strip().lower())
    if found is None:
        raise SvmkitError(f"{option} {size!s:.40} is not a size: give bytes or kilobytes, such as 4096 or 4k")
    return int(float(found[1]) * {"": 1, "k": 2**10, "m": 2**20}[found[2]])


def _parse_time(time: str) -> float:
    """Microseconds. A bare number could be in any unit."""
    found = re.fullmatch(f"{_NUMBER}({'|'.join(_MICROSECONDS)})", str(time).strip().lower())
    if found is None:
        raise SvmkitError(f"--time {time!s:.40} is not a time: give it with its unit, such as 500us or 2ms")
    return float(found[1]) * _MICROSECONDS[found[2]]
