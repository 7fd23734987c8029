"""Calling one function on an AVR in the simavr program.

simavr has no way to feed a running chip, so rows are loaded with the firmware, into the EEPROM and the flash that is
left, as many at a time as fit. Results come back through the UART. templates/rig/avr.c is the other side.
"""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svmkit.device.calls import Call
from svmkit.device.image import Image, intel_hex
from svmkit.device.tools import TooLarge, complaint, find_tool, in_batches, run_tool
from svmkit.errors import SvmkitError
from svmkit.targets import Core
from svmkit.types import Array, Progress, no_progress

_EEPROM_ADDRESS = 0x810000
_BATCH_ROWS = 64
_BATCH_SECONDS = 600
_EVERY_CYCLE, _EVERY_1024TH = 1, 5  # Timer 1's clock choices
_TIMER_READ = 4  # cycles that reading the timer adds


@dataclass(frozen=True)
class Simulated:
    results: bytes
    ticks: Array  # of a 16-bit timer, per row
    stack: int


@dataclass(frozen=True)
class Simulator:
    core: Core
    image: Image
    call: Call
    folder: Path

    def run(self, rows: Array, progress: Progress, clock: int = _EVERY_CYCLE) -> Simulated:
        room = self.core.eeprom - len(self._preamble(0, clock)) + self.core.flash - len(self.image.flash)
        step = min(_BATCH_ROWS, room // max(rows[0].nbytes, 1))
        if self.call.stream and room > 0 and step < 1:
            raise SvmkitError(
                f"the simulated {self.core.name} has no room for a window of {rows[0].nbytes:,} bytes beside the "
                "model, though a board needs none: verify on a larger --cpu, or with --port"
            )
        if len(self.image.flash) > self.core.flash or step < 1:
            raise TooLarge(self.core.name, f"{self.core.flash:,} bytes of flash leave no room for a program to call it")
        parts = in_batches(lambda batch: self._batch(batch, clock), rows, step, self.core, progress)
        ticks = np.concatenate([part.ticks for part in parts])
        return Simulated(b"".join(part.results for part in parts), ticks, max(part.stack for part in parts))

    def count_cycles(self, rows: Array, ticks: Array) -> list[int]:
        """Exact. `ticks` are the cycles modulo 65,536, and a second run on a slow clock says how often they wrapped."""
        slow_ticks = self.run(rows, no_progress, _EVERY_1024TH).ticks
        if slow_ticks.max() == 0xFFFF:
            return []  # over 67 million cycles, where the slow clock wraps too
        wraps = np.round((1024 * slow_ticks - ticks) / 65536)
        return [int(cycles) for cycles in ticks + 65536 * wraps - _TIMER_READ]

    def _preamble(self, n_rows: int, clock: int) -> bytes:
        return bytes([n_rows, clock]).ljust(self.core.eeprom if self.call.stream else 0)

    def _batch(self, rows: Array, clock: int) -> Simulated:
        stream = self._preamble(len(rows), clock) + rows.tobytes()
        firmware = intel_hex(self.image.flash + stream[self.core.eeprom :]).splitlines(keepends=True)[:-1]
        name = f"batch{threading.get_ident()}.hex"
        (self.folder / name).write_text("".join(firmware) + intel_hex(stream[: self.core.eeprom], _EEPROM_ADDRESS))
        command = [find_tool("simavr"), "-m", self.core.name, "-f", "16000000", name]
        output = run_tool(command, self.folder, _BATCH_SECONDS).stdout
        answer = bytes.fromhex("".join(re.findall(r"<([0-9a-f]*)>", output)))
        width = 4 * self.call.n_results + 2
        if len(answer) != len(rows) * width + 4:
            raise SvmkitError(
                f"{self.call.function} did not finish on the simulated {self.core.name}: {complaint(output)}"
            )
        stack, untouched = np.frombuffer(answer[-4:], "<u2")
        if not untouched:
            raise TooLarge(self.core.name, f"its stack overflows {self.core.ram:,} bytes of RAM")
        table = np.frombuffer(answer[:-4], np.uint8).reshape(len(rows), width)
        return Simulated(table[:, :-2].tobytes(), table[:, -2:].astype(int) @ [1, 256], int(stack))
