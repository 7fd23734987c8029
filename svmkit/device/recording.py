"""Capturing labelled takes from a board that prints a line for each sample."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from svmkit.errors import SvmkitError
from svmkit.files import write_file, writing
from svmkit.text import shown

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_READING = re.compile(rf"(?:([A-Za-z_]\w*) ?[:=] ?)?({_NUMBER})", re.ASCII)  # with a name, as for Arduino's plotter
_BETWEEN = re.compile(r" ?[,;\t] ?| ")
_NAME = re.compile(r"[A-Za-z_][\w()/\[\]^-]*", re.ASCII)
_LABEL = re.compile(r"[\w+-]([\w +-]{0,60}[\w+-])?")
_LONGEST_LINE = 4096
SILENT_SECONDS = 6.0  # an Arduino restarts when its port is opened
_FIRST_LINES = 10  # that show how many readings a line has


@dataclass
class Recorded:
    rows: list[list[str]] = field(default_factory=list)
    n_bad: int = 0
    seconds: float = 0.0


class Recorder:
    """It keeps reading between takes, so that none starts with stale lines, and times every line for the rate."""

    def __init__(self, port: Any, name: str) -> None:
        self._port, self._name, self._rest = port, name, b"?"  # the first line may have lost its start
        self._first: tuple[float, int] | None = None
        self._last, self._n_lines = time.monotonic(), 0
        self._header: dict[int, list[str]] = {}
        self.width = 0

    @property
    def rate(self) -> float | None:
        """Lines a second, bad ones too, since each stands for a sample."""
        if self._first is None or self._last <= self._first[0]:
            return None
        return float(f"{(self._n_lines - self._first[1]) / (self._last - self._first[0]):.3g}") or None

    def wait_for_readings(self) -> None:
        widths, deadline, heard = Counter[int](), time.monotonic() + SILENT_SECONDS, ""
        while max(widths.values(), default=0) < _FIRST_LINES and time.monotonic() < deadline:
            for line in self._lines():
                heard = line
                widths.update([len(row)] if (row := self._readings(line)) else [])
        if max(widths.values(), default=0) < 2:
            said = f"sends {shown(heard)}, which is not a line of numbers" if heard else "sends no lines"
            raise SvmkitError(f"the board on {self._name} {said}: check --baud, and that it prints a line a sample")
        self.width, self._first, self._last = widths.most_common(1)[0][0], None, time.monotonic()

    def listen(self, seconds: float, into: Recorded | None = None) -> None:
        start, elapsed = time.monotonic(), 0.0
        while elapsed < seconds:
            rows = [self._readings(line) for line in self._lines()]
            elapsed = time.monotonic() - start
            if into is not None:
                into.rows += [row for row in rows if len(row) == self.width]
                into.n_bad += sum(len(row) != self.width for row in rows)
                into.seconds = elapsed
            if time.monotonic() > self._last + SILENT_SECONDS:
                raise SvmkitError(f"the board on {self._name} has gone silent: check its cable and power")

    def table(self, take: Recorded) -> str:
        """With evenly spaced times at the measured rate, unless the board sends its own."""
        names, rate = self._header.get(self.width) or [f"axis{k + 1}" for k in range(self.width)], self.rate
        rows = [names, *take.rows]
        counts_up = len(take.rows) > _FIRST_LINES and all(float(a[0]) < float(b[0]) for a, b in pairwise(take.rows))
        if rate and not (counts_up or re.search("time|millis|micros", names[0], re.IGNORECASE)):
            times = ["time_s", *(f"{index / rate:.6f}" for index in range(len(take.rows)))]
            rows = [[when, *row] for when, row in zip(times, rows, strict=True)]
        return "".join(",".join(row) + "\n" for row in rows)

    def _lines(self) -> Iterator[str]:
        *lines, rest = re.split(rb"[\r\n]", self._rest + self._port.read(self._port.in_waiting or 1))
        self._rest = rest if len(rest) < _LONGEST_LINE else b"?"
        texts = [text for line in lines if (text := line.decode(errors="replace").strip())]
        if texts:
            self._last, self._n_lines = time.monotonic(), self._n_lines + len(texts)
            self._first = self._first or (self._last, self._n_lines)
        return iter(texts)

    def _readings(self, line: str) -> list[str]:
        """Empty if it is not all readings. Until the readings start, a line of names is remembered as their header."""
        cells = _BETWEEN.split(re.sub(r"([:=]) ", r"\1", re.sub(" +", " ", line)).rstrip(",;"))
        found = [match for cell in cells if (match := _READING.fullmatch(cell))]
        names = [match[1] or "" for match in found] or [cell.removeprefix("?") for cell in cells]
        if not self.width and len(set(names)) == len(cells) and all(map(_NAME.fullmatch, names)):
            self._header[len(names)] = names
        return [match[2] for match in found] if len(found) == len(cells) else []


def check_label(label: str) -> None:
    if not _LABEL.fullmatch(label):
        raise SvmkitError(f"--label {shown(label)} cannot start a file's name: use letters, digits, _ and -")


def save(folder: Path, label: str, text: str) -> Path:
    """As the first `label.NNN.csv` that is free. The name is claimed first, so two runs cannot take the same."""
    for number in count(1):
        path = folder / f"{label}.{number:03d}.csv"
        with writing(path), suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    write_file(path, text)
    return path
