"""Parsers for the two text files of LIBSVM's tools: the model of `svm-train` and the ranges of `svm-scale -s`."""

import math
import os
import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from svmkit.data.limits import MAX_CLASSES, MAX_COLUMNS
from svmkit.errors import SvmkitError
from svmkit.kernel import Kernel
from svmkit.model.consistency import MAX_DEGREE
from svmkit.text import shown
from svmkit.types import Array, KernelName

MAX_CHARACTERS = 2**29
_MAX_LINE = 2**24  # holds the rho of MAX_CLASSES classes

FORMULATIONS = {
    "c_svc": "c-svc",
    "nu_svc": "nu-svc",
    "one_class": "one-class",
    "epsilon_svr": "epsilon-svr",
    "nu_svr": "nu-svr",
}
KERNELS: dict[str, KernelName] = {"linear": "linear", "polynomial": "poly", "rbf": "rbf", "sigmoid": "sigmoid"}
KERNEL_PARAMETERS = {
    "linear": (),
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_NUMBER_KEYS = ("degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label", "probA", "probB", "nr_sv")
_ENTRY = re.compile(r"([0-9]{1,18}):(\S+)")


@dataclass(frozen=True, eq=False)
class ModelText:
    formulation: str
    kernel: Kernel
    rho: Array
    labels: Array  # empty unless it is a classifier
    counts: Array  # vectors per class
    probability: tuple[Array, Array] | None  # probA and probB
    coefficients: Array  # (classes - 1) x vectors
    rows: Array  # the vectors' entries that are not zero: vector, feature index and value
    indices: Array
    values: Array


@dataclass(frozen=True, eq=False)
class RangeText:
    """Each listed feature goes from [low, high] to [lower, upper]. `svm-scale` drops the others."""

    lower: float
    upper: float
    indices: Array
    low: Array
    high: Array
    target: tuple[float, ...] | None  # lower, upper, low and high, after `svm-scale -y`


class _Lines:
    """The words of each line that has any. It remembers its place, for messages."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.number, self.characters, self.complete = stream, 0, 0, True

    def __iter__(self) -> Iterator[list[str]]:
        while line := self.stream.readline(_MAX_LINE):
            self.number += 1
            self.characters += max(len(line), 32)  # so that the limit bounds the number of lines too
            if len(line) == _MAX_LINE or self.characters > MAX_CHARACTERS:
                raise ValueError(f"it is over the limit of {MAX_CHARACTERS >> 20} MB, or {_MAX_LINE >> 20} MB a line")
            if words := line.split():
                self.complete = line.endswith("\n")
                yield words

    def take(self) -> list[str]:
        for words in self:
            return words
        raise ValueError("it is cut short" if self.number else "it is empty")


@contextmanager
def _reading(path: str | os.PathLike[str], remedy: str) -> Iterator[_Lines]:
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as stream:
            lines = _Lines(stream)
            yield lines
    except OSError as error:
        raise SvmkitError(f"cannot read {path}: {error.strerror}") from None
    except SvmkitError as error:
        raise SvmkitError(f"cannot import {path}: {error}") from None
    except ValueError as error:
        raise SvmkitError(f"cannot import {path}: at line {max(lines.number, 1)}, {error}; {remedy}") from None


def read_model(path: str | os.PathLike[str]) -> ModelText:
    with _reading(path, "give the whole file that svm-train wrote") as lines:
        formulation, kernel_name, header = _read_header(lines)
        classifies = formulation.endswith("svc")
        if classifies and header.get("nr_class") == [1]:
            raise SvmkitError("it has one class only: train it on two or more, or with svm-train -s 2")
        n_classes = _whole(header, "nr_class", 1, 2, MAX_CLASSES if classifies else 2)[0]
        n_vectors = _whole(header, "total_sv", 1, 0, MAX_CHARACTERS)[0]
        labels = _whole(header, "label", n_classes, -(2**31), 2**31 - 1) if classifies else []
        counts = _whole(header, "nr_sv", n_classes, 0, n_vectors) if classifies else [n_vectors]
        if sum(counts) != n_vectors or len(set(labels)) < len(labels):
            raise ValueError("a label is repeated, or nr_sv does not add up to total_sv")
        n_scores = n_classes * (n_classes - 1) // 2
        probability = None
        if classifies and "probA" in header:
            probability = _field(header, "probA", n_scores), _field(header, "probB", n_scores)
        return ModelText(
            formulation,
            _kernel(kernel_name, header),
            _field(header, "rho", n_scores),
            np.array(labels, dtype=np.int64),
            np.array(counts),
            probability,
            *_read_vectors(lines, n_vectors, n_classes - 1),
        )


def read_ranges(path: str | os.PathLike[str]) -> RangeText:
    with _reading(path, "--range takes the file that svm-scale -s wrote") as lines:
        section, target = lines.take(), None
        if section == ["y"]:
            target = (*_interval(lines.take()), *_interval(lines.take()))
            section = lines.take()
        if section != ["x"]:
            raise ValueError(f"expected x, not {shown(section[0])}")
        lower, upper = _interval(lines.take())
        ranges: dict[int, list[float]] = {}
        for index, *ends in lines:
            low, high = _numbers(ends, 2)
            if not index.isdecimal() or _feature_index(index) in ranges or low > high:
                raise ValueError("expected a new feature's index, then its least and greatest values")
            ranges[int(index)] = [low, high]
        lows, highs = np.array(list(ranges.values())).reshape(-1, 2).T
        return RangeText(lower, upper, np.array(list(ranges), dtype=np.int64), lows, highs, target)


def _read_header(lines: _Lines) -> tuple[str, KernelName, dict[str, list[float]]]:
    words: dict[str, str] = {}
    numbers: dict[str, list[float]] = {}
    while (line := lines.take()) != ["SV"]:
        key, *values = line
        if key == "solver_type":
            raise SvmkitError("it is LIBLINEAR's, not LIBSVM's: train it with svm-train -t 0")
        if key in words or key in numbers:
            raise ValueError(f"{key} is repeated")
        if key in ("svm_type", "kernel_type", "prob_density_marks"):
            words[key] = " ".join(values)
        elif key in _NUMBER_KEYS:
            numbers[key] = _numbers(values, len(values))
        else:
            raise ValueError(f"{shown(key)} is no part of a LIBSVM model")
    if words.get("kernel_type") == "precomputed":
        raise SvmkitError("a precomputed kernel leaves no vectors in the file: train it with svm-train -t 0 to 3")
    for key, known in (("svm_type", FORMULATIONS), ("kernel_type", KERNELS)):
        if words.get(key) not in known:
            raise ValueError(f"the header needs a {key} out of {', '.join(known)}")
    return FORMULATIONS[words["svm_type"]], KERNELS[words["kernel_type"]], numbers


def _kernel(name: KernelName, header: dict[str, list[float]]) -> Kernel:
    needed = KERNEL_PARAMETERS[name]
    gamma = float(_field(header, "gamma", 1)[0]) if "gamma" in needed else 1.0
    if gamma < 0:
        raise ValueError("the header's gamma is negative")
    degree = _whole(header, "degree", 1, 0, MAX_DEGREE)[0] if "degree" in needed else 3
    return Kernel(name, gamma, degree, float(_field(header, "coef0", 1)[0]) if "coef0" in needed else 0.0)


def _read_vectors(lines: _Lines, count: int, width: int) -> tuple[Array, Array, Array, Array]:
    """Memory grows with what the file holds, whatever its header claims."""
    coefficients, values, indices, lengths = array("d"), array("d"), array("i"), array("i")
    for _ in range(count):
        words = lines.take()
        coefficients.extend(_numbers(words[:width], width))
        previous = -1
        for word in words[width:]:
            entry = _ENTRY.fullmatch(word)
            if not entry or (index := _feature_index(entry[1])) <= previous:
                raise ValueError(f"expected index:value with a rising index, not {shown(word)}")
            indices.append(previous := index)
            values.append(_number(entry[2]))
        lengths.append(len(words) - width)
    if not lines.complete:
        raise ValueError("it may be cut short (if it is whole, end it with a line break)")
    if any(lines):
        raise ValueError(f"there are more vectors than the {count} of total_sv")
    rows = np.repeat(np.arange(count), lengths)
    return np.array(coefficients).reshape(count, width).T, rows, np.array(indices), np.array(values)


def _feature_index(digits: str) -> int:
    if len(digits) > 18 or int(digits) > MAX_COLUMNS:
        raise SvmkitError(f"feature {digits:.20} is over the limit of {MAX_COLUMNS:,}: renumber the features in use")
    return int(digits)


def _field(header: dict[str, list[float]], key: str, count: int) -> Array:
    if len(header.get(key, ())) != count:
        raise ValueError(f"the header needs {key} with {count} number{'s' * (count > 1)}")
    return np.array(header[key])


def _whole(header: dict[str, list[float]], key: str, count: int, least: int, most: int) -> list[int]:
    values = _field(header, key, count)
    if not np.all((values >= least) & (values <= most) & (values == np.floor(values))):
        raise ValueError(f"the header's {key} must be whole and from {least:,} to {most:,}")
    return [int(value) for value in values]


def _interval(words: list[str]) -> list[float]:
    ends = _numbers(words, 2)
    if ends[0] >= ends[1]:
        raise ValueError("expected a lower limit, then a higher one")
    return ends


def _numbers(words: list[str], count: int) -> list[float]:
    if len(words) != count:
        raise ValueError(f"expected {count} numbers, not {len(words)}")
    return [_number(word) for word in words]


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{shown(word)} is not a finite number")
    return value
