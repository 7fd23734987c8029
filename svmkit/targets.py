"""The cores and boards that svmkit builds for, a row each. Every other list of them is derived from these."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from svmkit.errors import SvmkitError
from svmkit.types import Cpu, Goal, Precision


@dataclass(frozen=True)
class Core:
    name: Cpu
    family: Literal["host", "arm", "riscv", "avr"]
    gcc_flags: str = ""
    zig_flags: str = ""
    unicorn_model: str = ""
    timings: str = ""  # in device/timing.py
    mhz: float = 0  # a usual clock, for want of --mhz
    costs_like: str = ""  # a core that it shares its fitted costs with, since GCC gives both nearly the same code
    has_fpu: bool = False
    short_lanes: bool = False  # fixed-point headers keep their weights in 16 bits here
    flash: int = 0  # bytes; 0 where the name is a core that comes in chips of many sizes
    ram: int = 0
    eeprom: int = 0


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    cpu: Cpu
    flash: int  # bytes that the bootloader leaves
    ram: int
    main: str  # in device/templates/firmware
    protocol: str | None = None  # avrdude's name for the bootloader; None for a board that shows up as a drive
    upload_baud: int = 0
    linker_script: str | None = None  # for a chip that the compiler has none for


CORES = {
    core.name: core
    for core in (
        Core("host", "host"),
        Core(
            "cortex-m0plus",
            "arm",
            "-mthumb -mcpu=cortex-m0plus",
            "-target thumb-freestanding-eabi -mcpu=cortex_m0plus",
            "UC_CPU_ARM_CORTEX_M0",
            "m0plus",
            48,
        ),
        Core(
            "cortex-m3",
            "arm",
            "-mthumb -mcpu=cortex-m3",
            "-target thumb-freestanding-eabi -mcpu=cortex_m3",
            "UC_CPU_ARM_CORTEX_M3",
            "m3",
            72,
        ),
        Core(
            "cortex-m4f",
            "arm",
            "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
            "-target thumb-freestanding-eabihf -mcpu=cortex_m4+vfp4d16sp",
            "UC_CPU_ARM_CORTEX_M4",
            "m4",
            64,
            has_fpu=True,
            short_lanes=True,
        ),
        Core(
            "cortex-m33",
            "arm",
            "-mthumb -mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            "-target thumb-freestanding-eabihf -mcpu=cortex_m33+dsp+fp_armv8d16sp",
            "UC_CPU_ARM_CORTEX_M33",
            "m4",  # Arm publishes none for this core
            64,
            costs_like="cortex-m4f",
            has_fpu=True,
            short_lanes=True,
        ),
        Core(
            "rv32imc",
            "riscv",
            "-march=rv32imc -mabi=ilp32 -ffreestanding -nostdlib",  # Debian's compiler comes with no C library
            "-target riscv32-freestanding-none -mcpu=generic_rv32+m+c",
            "UC_CPU_RISCV32_SIFIVE_E31",
            "hazard3",
            150,
        ),
        Core("atmega328p", "avr", "-mmcu=atmega328p", mhz=16, short_lanes=True, flash=32768, ram=2048, eeprom=1024),
        Core("atmega2560", "avr", "-mmcu=atmega2560", mhz=16, short_lanes=True, flash=262144, ram=8192, eeprom=4096),
    )
}
CHIPS = tuple(name for name, core in CORES.items() if core.family != "host")
DEFAULT_CHIP = "cortex-m0plus"
_SLOWEST_MHZ, _FASTEST_MHZ = 0.01, 5000  # a larger number was surely meant as kilohertz or hertz

BOARDS = {
    board.name: board
    for board in (
        Board("uno", "Arduino Uno", "atmega328p", 32256, 2048, "avr.c", "arduino", 115200),
        Board("nano", "Arduino Nano", "atmega328p", 30720, 2048, "avr.c", "arduino", 115200),
        Board("nano-old", "Arduino Nano (old bootloader)", "atmega328p", 30720, 2048, "avr.c", "arduino", 57600),
        Board("mega", "Arduino Mega 2560", "atmega2560", 253952, 8192, "avr.c", "wiring", 115200),
        # Its Cortex-M0 has the M0+'s instructions.
        Board("microbit", "micro:bit v1", "cortex-m0plus", 262144, 16384, "microbit.c", linker_script="microbit.ld"),
    )
}


@dataclass(frozen=True)
class Target:
    """What a header is planned for. For `size` it gets looped code and the narrowest numbers, whatever they cost.

    For `time` it gets those numbers too, in code that is written out.
    """

    cpu: Cpu
    precision: Precision
    goal: Goal = "speed"

    def __post_init__(self) -> None:
        find_core(self.cpu)
        if self.precision not in get_args(Precision):
            raise SvmkitError(f"there is no precision {self.precision!r}: use float, int16 or int8")


def find_core(cpu: Cpu) -> Core:
    if cpu not in CORES:
        raise SvmkitError(f"there is no core {cpu!r}: choose from {', '.join(CORES)}")
    return CORES[cpu]


def check_chip(cpu: Cpu) -> None:
    if cpu not in CHIPS:
        raise SvmkitError(f"flash, RAM and time cannot be counted for {cpu!r}: give --cpu one of {', '.join(CHIPS)}")


def clock_of(cpu: Cpu, mhz: float | None) -> float:
    """In MHz; 0 for the host."""
    if mhz is None:
        return find_core(cpu).mhz
    if cpu == "host":
        raise SvmkitError("--mhz turns a chip's cycles into time: name its core with --cpu")
    if not (isinstance(mhz, Real) and _SLOWEST_MHZ <= mhz <= _FASTEST_MHZ):
        raise SvmkitError(f"--mhz is the clock in megahertz, such as 48, not {mhz!r:.40}")
    return float(mhz)
