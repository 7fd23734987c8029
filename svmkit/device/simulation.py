"""Calling one function on an AVR in the simavr program.

simavr has no way to feed a running chip, so rows are loaded with the firmware, into the EEPROM and the flash that is
left, as many at a time as fit. Results come back through the UART. templates/rig/avr.c is the other side.
"""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svmkit.device.calls import Call, Work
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
    rows: Array  # records of each row's results and its timer's ticks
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
        return Simulated(np.concatenate([part.rows for part in parts]), max(part.stack for part in parts))

    def count(self, rows: Array, records: Array) -> list[Work]:
        """Exact. `records` hold the cycles modulo 65,536, and a run on a slow clock says how often they wrapped."""
        ticks, slow_ticks = records["ticks"].astype(int), self.run(rows, no_progress, _EVERY_1024TH).rows["ticks"]
        if slow_ticks.max() == 0xFFFF:
            return []  # over 67 million cycles, where the slow clock wraps too
        cycles = ticks + 65536 * np.round((1024 * slow_ticks.astype(int) - ticks) / 65536) - _TIMER_READ
        if self.call.stream is None or records["worst_push"].max() == 0xFFFF:
            return [Work(int(own)) for own in cycles]
        means = records["push_total"] / min(self.call.stream.hop, self.call.n_inputs // self.call.n_held)
        return [
            Work(int(own), None, float(mean) - _TIMER_READ, int(worst) - _TIMER_READ)
            for own, mean, worst in zip(cycles, means, records["worst_push"], strict=True)
        ]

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
        pushes = [("push_total", "<u4"), ("worst_push", "<u2")] * bool(self.call.stream)
        record = np.dtype([("results", "<u4", (self.call.n_results,)), ("ticks", "<u2"), *pushes])
        if len(answer) != len(rows) * record.itemsize + 4:
            raise SvmkitError(
                f"{self.call.function} did not finish on the simulated {self.core.name}: {complaint(output)}"
            )
        stack, untouched = np.frombuffer(answer[-4:], "<u2")
        if not untouched:
            raise TooLarge(self.core.name, f"its stack overflows {self.core.ram:,} bytes of RAM")
        return Simulated(np.frombuffer(answer[:-4], record), int(stack))
