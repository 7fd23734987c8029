"""The boards that `svmkit flash` knows, a row each."""

from dataclasses import dataclass

from svmkit.types import Cpu


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    cpu: Cpu
    flash: int  # bytes that the bootloader leaves
    ram: int
    main: str  # in templates/firmware
    protocol: str | None = None  # avrdude's name for the bootloader; None for a board that shows up as a drive
    upload_baud: int = 0
    linker_script: str | None = None  # for a chip that the compiler has none for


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
