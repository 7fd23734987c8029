"""The processors that svmkit builds for, a row each."""

from dataclasses import dataclass
from typing import Literal

from svmkit.types import Cpu


@dataclass(frozen=True)
class Core:
    name: Cpu
    family: Literal["host", "arm", "riscv", "avr"]
    gcc_flags: tuple[str, ...] = ()
    zig_flags: tuple[str, ...] = ()
    flash: int = 0  # bytes; 0 where the name is a core that comes in chips of many sizes
    ram: int = 0
    eeprom: int = 0

    @property
    def unit(self) -> str:
        """What the core's emulator counts. simavr models timing; Unicorn does not."""
        return "cycles" if self.family == "avr" else "instructions"


CORES: dict[Cpu, Core] = {
    core.name: core
    for core in (
        Core("host", "host"),
        Core(
            "cortex-m0plus",
            "arm",
            ("-mthumb", "-mcpu=cortex-m0plus"),
            ("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0plus"),
        ),
        Core(
            "cortex-m4f",
            "arm",
            ("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
            ("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
        ),
        Core(
            "rv32imc",
            "riscv",
            # Debian's RISC-V compiler comes with no C library.
            ("-march=rv32imc", "-mabi=ilp32", "-ffreestanding", "-nostdlib"),
            ("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+c"),
        ),
        Core("atmega328p", "avr", ("-mmcu=atmega328p",), flash=32768, ram=2048, eeprom=1024),
        Core("atmega2560", "avr", ("-mmcu=atmega2560",), flash=262144, ram=8192, eeprom=4096),
    )
}
