"""A header's functions: what each takes and gives. Rigs, packages and the serial link learn it from here alone."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from svmkit.model import Model
from svmkit.model.categories import Categories
from svmkit.signals.window import Window
from svmkit.types import Array

# Results leave every rig in these little-endian forms, so a 16-bit `int` is widened first.
WIRE_TYPES = {"float": "<f4", "int": "<i4", "int32_t": "<i4", "int16_t": "<i2", "uint16_t": "<u2", "uint8_t": "u1"}


@dataclass(frozen=True)
class Stream:
    """`NAME_push` for each sample, and `NAME_predict_stream` for the window that they finish."""

    name: str
    n_axes: int
    hop: int
    detects: bool = False  # it calls `NAME_detect` for each window instead, and gives a checksum of the answers
    suffix: str = ""  # or `_fixed`


@dataclass(frozen=True)
class Call:
    """`gives function(const takes *x)`, or with `n_outputs`, `void function(const takes *x, gives *out)`."""

    function: str
    takes: str
    n_inputs: int  # 0 for a function with no argument
    gives: str
    n_outputs: int = 0
    stream: Stream | None = None
    categories: Categories | None = None  # it is given rows of features, and passes on their inputs

    @property
    def n_held(self) -> int:
        """The numbers that a caller short of RAM holds at once."""
        return self.stream.n_axes if self.stream else self.n_inputs

    @property
    def n_results(self) -> int:
        return self.n_outputs or 1

    @property
    def result_type(self) -> str:
        return "float" if self.gives == "float" else "int32_t"

    def encode(self, rows: Array) -> Array:
        rows = rows if self.categories is None else self.categories.collapse(np.asarray(rows))
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(rows, WIRE_TYPES[self.takes]).reshape(len(rows), self.n_inputs)

    def decode(self, results: bytes) -> Array:
        values = np.frombuffer(results, WIRE_TYPES[self.gives])
        return values.reshape(-1, self.n_outputs) if self.n_outputs else values


@dataclass(frozen=True)
class Calls:
    predict_input: Call  # what firmware calls on its readings: `predict`, or for a window model the stream
    predict: Call
    scores: Call
    in_range: Call
    quantize: Call
    predict_fixed: Call
    scores_fixed: Call
    in_range_fixed: Call
    self_test: Call

    @classmethod
    def of(cls, model: Model, name: str = "model") -> "Calls":
        size, regress = len(model.input_names), model.task == "regress"
        on_rows = partial(Call, categories=model.categories)
        predict = predict_input = on_rows(f"{name}_predict", "float", size, "float" if regress else "int")
        if model.window is not None:
            stream = Stream(name, len(model.window.axes), model.window.hop)
            n_inputs = model.window.length * stream.n_axes
            predict_input = Call(f"{name}_predict_stream", "float", n_inputs, predict.gives, stream=stream)
        return cls(
            predict_input,
            predict,
            on_rows(f"{name}_scores", "float", size, "float", model.n_scores),
            on_rows(f"{name}_in_range", "float", size, "int"),
            on_rows(f"{name}_quantize", "float", size, "int32_t", size),
            on_rows(f"{name}_predict_fixed", "int32_t", size, "int32_t" if regress else "int"),
            on_rows(f"{name}_scores_fixed", "int32_t", size, "int32_t", model.n_scores),
            on_rows(f"{name}_in_range_fixed", "int32_t", size, "int"),
            Call(f"{name}_self_test", "float", 0, "int"),
        )


def main_calls(model: Model) -> list[str]:
    """The functions that firmware is meant to call, in order, without the header's prefix."""
    stream, detects = "_stream" * (model.window is not None), bool(model.detector or model.alarm)
    if not (detects or model.adaptation):
        return ["predict_window" if stream else "predict"]
    learning = [f"learn{stream}"] * (model.adaptation is not None)
    return ["push"] * bool(stream) + learning + ["detect" if detects else f"judge{stream}"]


def detect_call(window: Window, n_samples: int) -> Call:
    stream = Stream("model", len(window.axes), window.hop, detects=True)
    return Call("model_detect", "float", n_samples * stream.n_axes, "int32_t", stream=stream)


def window_call(stream: Call) -> Call:
    """The same samples, all at once."""
    return replace(stream, function=stream.function.replace("_predict_stream", "_predict_window"), stream=None)


class Work(NamedTuple):
    """What one row took. For a stream that is its last prediction, with the pushes apart."""

    cycles: int
    instructions: int | None = None
    push_cycles: float | None = None  # the mean over the last hop, by when a stream has settled
    worst_push_cycles: int | None = None
