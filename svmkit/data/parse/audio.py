"""Audio files as 16-bit counts, and the label files that Audacity exports."""

import io
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from svmkit.data import limits
from svmkit.data.parse import cells
from svmkit.data.parse.sources import Source, check_decoded
from svmkit.errors import SvmkitError
from svmkit.text import shown, tidy
from svmkit.types import Array

_FULL_SCALE = 2**15
_TWO_NUMBERS = re.compile(r'^[ \t"]{0,9}\d[\d.eE+-]{0,30}[ \t",;]{1,9}\d', re.MULTILINE)


class Region(NamedTuple):
    start: float  # seconds
    end: float
    label: str


@dataclass(frozen=True, eq=False)
class Sound:
    source: Source
    samples: Array  # float32 counts: samples x channels
    rate: float

    def counts(self, rate: float, *, mixed: bool) -> Array:
        """As a board would sample it: whole 16-bit counts at `rate`, in one channel if `mixed`."""
        samples = self.samples.mean(axis=1, keepdims=True) if mixed else self.samples
        if rate != self.rate and len(samples) > 1:
            from scipy.signal import resample_poly

            ratio = Fraction(rate / self.rate).limit_denominator(2000)
            if not 1 / 1000 <= ratio <= 100:
                raise SvmkitError(f"{self.source.name} is at {self.rate:g} Hz, too far from {rate:g} Hz: check --rate")
            _check_length(self.source, int(samples.size * ratio))
            samples = resample_poly(samples, ratio.numerator, ratio.denominator, padtype="mean")
        return np.asarray(np.clip(np.rint(samples), -_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16))


def is_audio(source: Source, content: bytes) -> bool:
    return source.is_audio or (content.startswith(b"RIFF") and content[8:12] == b"WAVE")


def read_sound(source: Source, content: bytes) -> Sound:
    import soundfile

    if not is_audio(source, content):
        raise SvmkitError(f"{source.name} is not audio, as the files before it are: give one kind")
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            _check_length(source, file.frames * file.channels)
            samples, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise SvmkitError(
            f"cannot read {source.name} ({error.error_string.rstrip('.')}): save it again as WAV"
        ) from None
    peak = float(np.abs(samples).max(initial=0))
    if not peak <= 4:
        raise SvmkitError(f"{source.name} has a sample of {peak:g}, where full scale is 1: save it within -1 to 1")
    return Sound(source, samples * _FULL_SCALE, float(rate))


def _check_length(source: Source, n_samples: int) -> None:
    if n_samples > limits.MAX_CELLS:
        raise SvmkitError(f"{source.name} has more than the limit of {limits.MAX_CELLS:,} samples: use a part of it")


def regions(sound: Sound) -> list[Region]:
    """Lines of start, end and text. A text file in which no line starts with two numbers is a note, and gives none."""
    found: list[Region] = []
    text = sound.source.decode(sound.source.marks)
    for number, line in enumerate(text.splitlines() if _TWO_NUMBERS.search(text) else (), 1):
        if not line.strip() or line.startswith("\\"):  # the frequencies of a spectral selection
            continue
        first, second, label, *_ = [*line.split(maxsplit=2), "", ""]
        start, end = (cells.number(time.replace(",", ".")) for time in (first, second))
        if not (0 <= start <= end < math.inf and start * sound.rate <= len(sound.samples) and label):
            raise SvmkitError(
                f"the labels of {sound.source.name}, line {number}: {shown(line)} is not a start and an end within the "
                "recording and a label, with tabs between: correct it"
            )
        check_decoded(label, f"the labels of {sound.source.name}, line {number}")
        found.append(Region(start, end, tidy(label)))
    return found
