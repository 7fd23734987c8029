"""A recording's column of times, which gives its sample rate."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from svmkit.data.infer.columns import epoch_unit, is_timestamp, kind_of
from svmkit.data.parse import names
from svmkit.data.parse.table import Table
from svmkit.types import Array

_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class Clock:
    times: Array  # seconds, per row of the table
    guessed: str | None = None  # the unit, where nothing in the file states it

    @classmethod
    def find(cls, table: Table, taken: Collection[int | None]) -> "Clock | None":
        if all(part.rate for part in table.parts):
            return cls(np.concatenate([np.arange(len(part.lines)) / (part.rate or 1) for part in table.parts]))
        for column in range(table.used_width):
            kind = "taken" if column in taken else kind_of(table, column, ())
            if kind == "dates":
                words = table.words[column]
                return cls(words.mapped({text: _seconds(text) for text in words.texts}, np.nan))
            if kind == "numbers" and is_timestamp(table, column, recording=True):
                name, values = table.header[column] if table.header else "", table.numbers[:, column]
                steps = np.diff(values)
                if names.mentions_time(name) or not (steps[steps > 0] == 1).all():  # else it is only a count
                    return cls._of_numbers(name, values)
        return None

    @classmethod
    def _of_numbers(cls, name: str, values: Array) -> "Clock":
        if unit := names.seconds_in_unit(name) or epoch_unit(values[0]):
            return cls(values * unit)
        step = np.nanmedian(np.diff(values))
        seconds, guess = (1e-3, "ms") if step <= 1000 else (1e-6, "microseconds") if step <= 1e6 else (1e-9, "ns")
        seconds, guess = (1, "seconds") if 0 < step < 1 else (seconds, guess)
        return cls(values * seconds, guess)

    def breaks(self, rows: Array, length: int) -> Array:
        """Between each row and the next: whether the clock restarts, or stops for longer than a window lasts."""
        steps = np.diff(self.times[rows])
        forward = steps[steps > 0]
        pause = max(length, 20) * np.median(forward) if len(forward) else np.inf
        return np.asarray((steps < 0) | (steps > pause))

    def rate(self, first: int, last: int) -> float | None:
        seconds = self.times[last] - self.times[first]
        return float((last - first) / seconds) if 0 < seconds < np.inf else None


def _seconds(text: str) -> float:
    """The time of day. Dates are written in too many ways to trust, so midnight counts as a break."""
    match = _TIME_OF_DAY.search(text)
    return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]) if match else np.nan
