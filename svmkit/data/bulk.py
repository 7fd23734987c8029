"""Decimal numbers from a block of text, a whole array at a time.

`np.loadtxt` takes several times as long as pandas. Here each run of up to eight digits is loaded as one 64-bit word
and converted with three multiplications, and every result is the float that Python's `float` gives.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from svmkit.types import Array

_LONGEST_CELL = 128
_LARGEST_EXPONENT = 60
_EACH_BYTE = 0x0101010101010101
_TENS = np.array([10**power for power in range(20)], np.uint64)
_EXACT_TENS = np.array([float(10**power) for power in range(23)])


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the cells of some lines are. Every array but the text is rows x columns."""

    data: bytes
    marks: Array  # the position of each separator, line end, decimal mark and letter e
    last_marks: Array  # for each cell, which of the marks ends it
    starts: Array
    ends: Array
    point: int

    @classmethod
    def of(cls, text: str, separator: str, point: str, width: int) -> "Grid | None":
        """None unless every line has `width` cells."""
        data = b"0" * _LONGEST_CELL + b"\n" + text.encode() + (b"" if text.endswith("\n") else b"\n")
        chars = np.frombuffer(data, np.uint8)
        newline = chars == ord("\n")
        is_end = newline | (chars == ord(separator))
        marks = np.flatnonzero(is_end | (chars == ord(point)) | ((chars | 32) == ord("e")))
        last_marks = np.flatnonzero(is_end.take(marks))
        ends = marks.take(last_marks)
        if len(ends) - 1 != (np.count_nonzero(newline) - 1) * width or not newline.take(ends[::width]).all():
            return None
        shape = (-1, width)
        starts = (ends[:-1] + 1).reshape(shape)
        return cls(data, marks, last_marks[1:].reshape(shape), starts, ends[1:].reshape(shape), ord(point))

    @property
    def chars(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    def numbers(self, columns: slice | list[int]) -> tuple[Array, Array]:
        """The cells' values, and which cells are not plain numbers and have none."""
        chars = self.chars
        starts, ends, mark = (np.ascontiguousarray(a[:, columns]) for a in (self.starts, self.ends, self.last_marks))
        mark = mark - 1
        before = self.marks.take(mark)
        letter = chars.take(before)
        scaled = (letter | 32) == ord("e")
        exponent, bad_exponent = np.array(0), np.array(False)
        if scaled.any():
            exponent, bad_exponent = np.zeros(scaled.shape, np.int64), np.zeros(scaled.shape, bool)
            some = ... if scaled.all() else np.nonzero(scaled)
            exponent[some], bad_exponent[some] = self._exponents(before[some] + 1, ends[some])
            ends, before = np.where(scaled, before, ends), self.marks.take(mark - scaled)
            letter = chars.take(before)
        negative = chars.take(starts) == ord("-")
        pointed = letter == self.point
        whole_ends = np.where(pointed, before, ends)
        length = whole_ends - starts - negative
        mantissa, odd = self._digits(whole_ends, length)
        if pointed.any():
            decimals = ends - whole_ends - pointed
            fraction, bad = self._digits(ends, decimals)
            length += decimals
            odd |= bad | ((length > 19) & (mantissa != 0))
            mantissa = mantissa * _TENS.take(decimals, mode="clip") + fraction
            exponent = exponent - decimals
        values, inexact = _nearest(mantissa * ~odd, exponent)
        values.view(np.uint64)[...] |= negative.astype(np.uint64) << np.uint64(63)
        return values, odd | inexact | bad_exponent | (length == 0)

    def texts(self, starts: Array, ends: Array) -> list[str]:
        return [self.data[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def distinct(self, starts: Array, ends: Array) -> tuple[Array, list[str]]:
        """Some cells as positions in a list of texts, in which short cells do not repeat."""
        lengths = ends - starts
        if lengths.max() <= _LONGEST_CELL:
            words = self._words(ends, lengths, max(-(-int(lengths.max()) // 8), 1)).T
            key = lengths.astype(np.uint64)
            for word in words:
                key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + word
            ordered = np.sort(key)
            keys = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
            codes = np.searchsorted(keys, key)
            examples = np.empty(len(keys), np.intp)
            examples[codes] = np.arange(len(codes))
            if all((part == part.take(examples).take(codes)).all() for part in (lengths, *words)):
                return codes, self.texts(starts[examples], ends[examples])
        return np.arange(len(starts)), self.texts(starts, ends)

    def _words(self, ends: Array, lengths: Array, count: int) -> Array:
        """The `count` words before each end, as a new last dimension. Digits become their values, and what comes
        before the given length becomes 0."""
        size = 8 * count
        pieces = np.ndarray(len(self.data) - size + 1, f"V{size}", self.data, strides=(1,))[ends - size]
        words: Array = pieces.view("<u8").reshape(*ends.shape, count)
        words ^= np.uint64(ord("0") * _EACH_BYTE)
        words &= _masks(count).take(lengths, axis=0, mode="clip")
        return words

    def _digits(self, ends: Array, lengths: Array) -> tuple[Array, Array]:
        """The whole number before each end, and whether it has other characters or is too large."""
        longest = int(lengths.max())
        if longest <= 3:  # quicker a byte at a time
            small, odd = np.zeros(ends.shape, np.uint16), np.zeros(ends.shape, bool)
            for place in range(longest):
                digit = (self.chars.take(ends - (place + 1)) - np.uint8(ord("0"))) * (lengths > place)
                odd |= digit > 9
                small += digit * np.uint16(10**place)
            return small.astype(np.uint64), odd
        words = self._words(ends, lengths, min(-(-longest // 8), 3))
        others = words + np.uint64(0x76 * _EACH_BYTE)  # a byte over 9 gets its top bit set
        others |= words
        for bits, factor, mask in ((8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF), (32, 10000, 0)):
            words *= np.uint64((factor << bits) + 1)  # joins neighbouring digits, then pairs, then fours
            words >>= np.uint64(bits)
            if mask:
                words &= np.uint64(mask)
        total, other = words[..., 0], others[..., 0]
        for index in range(1, words.shape[-1]):
            total, other = total * _TENS[8] + words[..., index], other | others[..., index]
        odd = other & np.uint64(0x80 * _EACH_BYTE) != 0
        return total, odd | (lengths > 24) | (words[..., 0] >= 1000) if longest > 19 else odd

    def _exponents(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        sign = self.chars.take(starts)
        lengths = ends - starts - ((sign == ord("-")) | (sign == ord("+")))
        size, odd = self._digits(ends, np.minimum(lengths, 4))
        return np.where(sign == ord("-"), -1, 1) * size.view(np.int64), odd | (lengths < 1) | (lengths > 4)


def _nearest(mantissa: Array, exponent: Array) -> tuple[Array, Array]:
    """The floats nearest to mantissa * 10^exponent, and where that is in doubt."""
    if mantissa.max() < 2**53 and -len(_EXACT_TENS) < exponent.min() and exponent.max() <= 0:
        return mantissa.view(np.int64) / _EXACT_TENS.take(-exponent), np.array(False)  # both exact, so one rounding
    # Each factor is a sum of two floats, and Dekker's product keeps what the first rounding loses.
    power, power_rest, power_high, power_low = (
        row.take(exponent + _LARGEST_EXPONENT, mode="clip") for row in _powers()
    )
    whole = mantissa.astype(float)
    value_rest = (mantissa - whole.astype(np.uint64)).view(np.int64)
    high, low = _halves(whole)
    product = whole * power
    rest = ((high * power_high - product) + high * power_low + low * power_high) + low * power_low
    rest += whole * power_rest + value_rest * power
    doubt = product * 2.0**-95
    result = product + (rest - doubt)
    return result, (result != product + (rest + doubt)) | (np.abs(exponent) > _LARGEST_EXPONENT)


def _halves(values: Array) -> tuple[Array, Array]:
    """Two floats of 26 bits each that add up to each value, so that their products are exact."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


@cache
def _masks(count: int) -> Array:
    """For each length, `count` words in which only that many bytes at the end are set."""
    size = 8 * count
    return ((np.arange(size) >= size - np.arange(size + 1)[:, None]) * np.uint8(255)).view("<u8")


@cache
def _powers() -> tuple[Array, ...]:
    from fractions import Fraction

    exact = [Fraction(10) ** power for power in range(-_LARGEST_EXPONENT, _LARGEST_EXPONENT + 1)]
    nearest = np.array([float(power) for power in exact])
    return nearest, np.array([float(power - Fraction(float(power))) for power in exact]), *_halves(nearest)
