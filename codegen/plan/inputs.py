"""Chooses the steps in which a fixed-point header counts its readings."""

import numpy as np

from svmkit.codegen.reference.inputs import Inputs, InputShift
from svmkit.codegen.reference.integers import INT32_MAX, rescale, rounded
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.types import Array

MAX_SHIFT = 90  # either way; it keeps every step clear of float's subnormal numbers and of its overflow


def reading_types(model: Model) -> list[str]:
    """The small C types that hold every reading that training saw. Each gets calls of its own."""
    features = model.features
    if model.window is not None or model.categories is not None or not features.whole.all():
        return []
    kinds = np.iinfo(np.uint8), np.iinfo(np.int8), np.iinfo(np.uint16), np.iinfo(np.int16)
    return [kind.dtype.name for kind in kinds if kind.min <= features.low.min() and features.high.max() <= kind.max]


def plausible_span(model: Model, centre: Array) -> Array:
    """How far from `centre` a plausible reading can be, once clipped."""
    limits, transform = np.array(model.features.limits()), model.transform
    if transform.clip_low is not None:
        limits = np.clip(limits, transform.clip_low, transform.clip_high)
    return np.asarray(np.abs(limits - centre).max(axis=0))


def choose_inputs(model: Model, centre: Array, span: Array, limit: int, input_shift: InputShift) -> Inputs:
    """The finest steps of which `limit` cover `span`, and in which every plausible reading fits 31 bits."""
    transform = model.transform
    largest = np.maximum(np.abs(model.features.limits()).max(axis=0), np.abs(centre))
    with np.errstate(divide="ignore"):
        fine = np.floor(np.log2(np.minimum(limit / span, 2**30 / largest)))
    fine = rounded(np.clip(fine, -MAX_SHIFT, MAX_SHIFT))
    if np.any(np.ldexp(largest, fine) > 2**30):
        raise SvmkitError("the readings are too large for fixed point: use --precision float")
    centres = rescale(centre, fine)

    def steps(raw: Array) -> Array:
        return np.asarray(np.clip(rescale(raw, fine) - centres, -limit, limit))

    low, high = np.full(len(fine), -limit), np.full(len(fine), limit)
    if transform.clip_low is not None and transform.clip_high is not None:
        low, high = steps(transform.clip_low), steps(transform.clip_high)
    fills = np.clip(steps(transform.mean), low, high) * (model.task != "novelty")
    whole_shifts = np.minimum(0, rounded(np.floor(np.log2(2**30 / largest))))
    if model.window is None:
        shifts = _pinned(model, np.where(model.features.whole, whole_shifts, fine), input_shift)
        shifts = np.where(model.categories.indicators, 0, shifts) if model.categories else shifts
    else:
        shifts = model.window.feature_shifts  # the header works its features out in this format; pins are for samples
    return Inputs(shifts, fine, centres, limit, low, high, fills, model.task == "novelty", input_shift)


def _pinned(model: Model, shifts: Array, input_shift: InputShift) -> Array:
    features = model.features
    pins = dict.fromkeys(features.names, input_shift) if isinstance(input_shift, int) else input_shift or {}
    positions = {name: position for position, name in enumerate(features.names)}
    for name, shift in pins.items():
        if name not in positions:
            raise SvmkitError(f"--input-shift names {name!r}, which is not a feature: `svmkit info` lists them")
        j = positions[name]
        largest = max(abs(features.low[j]), abs(features.high[j]), 2.0**-MAX_SHIFT)
        most = min(int(np.floor(np.log2((INT32_MAX - 1) / largest))), MAX_SHIFT)
        if not -MAX_SHIFT <= shift <= most:
            raise SvmkitError(f"--input-shift {shift} does not fit {name!r} in 32 bits: use {-MAX_SHIFT} to {most}")
        shifts[j] = shift
    return shifts
