"""Talking to a board that runs the serial responder. templates/serial/responder.c gives the protocol."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from svmkit.device.calls import Call
from svmkit.device.port import open_port
from svmkit.errors import SvmkitError
from svmkit.types import Array, Precision, Progress

PROTOCOL = 1
BAUD = 115200
WORDS_PER_PIECE = 6  # 48 characters, which leaves room for a line's marks in a 64-byte buffer

BOOT_SECONDS = 2.0
GREETING_SECONDS = 8.0  # enough for the self-test of a large model
ANSWER_SECONDS = 10.0
PIECE_SECONDS = 2.0
_ATTEMPTS = 3
_KEPT_BYTES = 4096

_GREETING = re.compile(rb"svmkit (\d+) ([0-9a-f]{8}) (float|int16|int8) self-test (passed|FAILED)")
_ANSWER = re.compile(rb"=([0-9a-f]{24})\r?\n|error: send")
_PIECE_TAKEN = re.compile(rb"\.")


class Link:
    def __init__(self, port: Any, name: str) -> None:
        self._port, self._name, self._heard = port, name, b""

    def greet(self, fingerprint: int) -> Precision:
        """Wait out a reset, then make sure that the board holds this model, intact. Returns its precision."""
        # Listen before asking: a board that resets greets by itself, and bytes would hold a Mega in its bootloader.
        found = self._expect(_GREETING, BOOT_SECONDS)
        for seconds in BOOT_SECONDS, GREETING_SECONDS:
            if not found:
                self._port.write(b"\n?\n")
                found = self._expect(_GREETING, seconds)
        if not found:
            heard = f"sends something, but not svmkit's greeting at {BAUD} baud" if self._heard else "is silent"
            raise SvmkitError(
                f"the board on {self._name} {heard}: check the port, and put the serial firmware on the board "
                "with svmkit flash or the serial example sketch"
            )
        if int(found[1]) != PROTOCOL:
            raise SvmkitError(f"the firmware on {self._name} is from another version of svmkit: flash it again")
        if int(found[2], 16) != fingerprint:
            raise SvmkitError(
                f"the board on {self._name} holds another model (fingerprint {found[2].decode()}, "
                f"not {fingerprint:08x}): flash this one first"
            )
        if found[4] != b"passed":
            raise SvmkitError(
                f"the self-test failed on the board on {self._name}, so its tables are damaged or were built wrongly: "
                "export and flash the model again"
            )
        self._settle()
        return cast(Precision, found[3].decode())

    def predict(self, call: Call, rows: Array, progress: Progress) -> tuple[Array, Array]:
        """The board's answer for each row, and its microseconds."""
        replies = np.empty((len(rows), 2), "<u4")
        for index, row in enumerate(call.encode(rows)):
            progress("running on the board", index / len(rows))
            for _ in range(_ATTEMPTS):
                if (reply := self._ask(row.view("<u4"), call.n_held)) is not None:
                    break
                self._port.write(b"\n")  # ends whatever part of the row the board holds
                self._settle()
            else:
                raise SvmkitError(
                    f"the board on {self._name} stopped answering properly at row {index + 1} of {len(rows)}: "
                    "check its cable and power, and close other programs that use the port"
                )
            replies[index] = reply
        return call.decode(replies[:, 0].tobytes()), replies[:, 1]

    def _ask(self, words: Array, n_held: int) -> Array | None:
        """None if anything was lost or changed on the way there or back."""
        samples = words.astype(">u4").reshape(-1, n_held)
        starts = range(0, n_held, WORDS_PER_PIECE)
        pieces = [sample[start : start + WORDS_PER_PIECE].tobytes().hex() for sample in samples for start in starts]
        pieces[0] = "#" + pieces[0]
        pieces[-1] += "\n"
        self._heard = b""
        for piece in pieces:
            self._port.write(piece.encode())
            if not self._expect(_PIECE_TAKEN, PIECE_SECONDS):
                return None
        found = self._expect(_ANSWER, ANSWER_SECONDS)
        if not found or not found[1]:
            return None
        reply = np.frombuffer(bytes.fromhex(found[1].decode()), ">u4").astype("<u4")
        return reply[:2] if zlib.crc32(words.tobytes() + reply[:2].tobytes()) == reply[2] else None

    def _expect(self, pattern: re.Pattern[bytes], seconds: float) -> re.Match[bytes] | None:
        """Skip noise up to the end of a match."""
        deadline = time.monotonic() + seconds
        while not (found := pattern.search(self._heard)):
            if time.monotonic() > deadline:
                return None
            self._heard = self._heard[-_KEPT_BYTES:] + self._port.read(self._port.in_waiting or 1)
        self._heard = self._heard[found.end() :]
        return found

    def _settle(self) -> None:
        """Let the board finish what it is saying, since one with no receive buffer cannot listen meanwhile."""
        deadline = time.monotonic() + PIECE_SECONDS
        while self._port.read(_KEPT_BYTES) and time.monotonic() < deadline:
            pass


@contextmanager
def connect(name: str) -> Iterator[Link]:
    with open_port(name, BAUD) as port:
        yield Link(port, name)
