"""Recordings through a model of events, as a board would take them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.reference.events import as_exported, leads_of
from svmkit.data.splicing import as_streams
from svmkit.data.takes import Take, Takes
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.types import Array


class Listened(NamedTuple):
    take: Take
    X: Array  # each window's features
    leads: Array
    detections: Array  # a row for each: the samples that had been pushed, and the class


def listen(model: Model, takes: Iterable[Take], plan: Plan | None = None) -> list[Listened]:
    """In the arithmetic of `plan`, or else of the header that the model was sized for."""
    window, detector, source, heard = model.window, model.detector, plan or as_exported(model), []
    assert window is not None and detector is not None
    for take in takes:
        X = window.extract_stream(take.samples)
        leads = leads_of(source, X) if len(X) else np.empty((0, model.n_classes - 1), np.int16)
        heard.append(Listened(take, X, leads, detector.detections(leads, window, model.unknown)))
    return heard


def streams_to_judge(model: Model, data: Takes) -> list[Take]:
    """Clips are always spliced in the same way, so that a figure can be repeated."""
    if model.window is None or model.detector is None:
        raise SvmkitError("this model finds no events: train it with events")
    return as_streams(data.takes, data.usual_length, model.window.length, np.random.default_rng(0))
