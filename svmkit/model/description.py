"""Every key in a model file, in the order written. Released files hold these words, so none ever changes.

A key is also the name of its attribute. If an attribute is renamed, saving fails until its `Part` is given a `build`
and a `get` that translate, as the window's are.
"""

from typing import Any, get_args

from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.model.adaptation import Adaptation, Usual
from svmkit.model.categories import Categories
from svmkit.model.consistency import FORMULATIONS
from svmkit.model.decision import Calibration
from svmkit.model.features import Features
from svmkit.model.parts import Parts, Record
from svmkit.model.schema import Layout
from svmkit.model.transform import Transform
from svmkit.model.values import LABELS, Part
from svmkit.signals.alarm import Alarm
from svmkit.signals.events import Detector
from svmkit.signals.features import COUNTED, FEATURES
from svmkit.signals.spectrum import FLAGS, POOLS, SCALES, Spectrum
from svmkit.signals.window import Window
from svmkit.targets import CORES
from svmkit.types import Array, Goal, KernelName, Precision, Rule, Task


def _arrays(keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys.split(), Array)


def _build_window(**keys: Any) -> Window:
    return Window(counts={name: count for name in COUNTED if (count := keys.pop(name, 0))}, **keys)


_RECORD = Part(
    Record,
    {"origin": ("trained", "shrunk", "imported"), "n_rows": int, "formulation?": sum(FORMULATIONS.values(), ())}
    | {"C?": float, "nu?": float, "epsilon?": float, "tol?": float, "class_weights": [float], "iterations": [int]}
    | {"gap?": float, "objective?": float, "converged": bool},
)
_LAYOUT = Part(
    Layout,
    {"named": bool, "label_name?": str, "label_position?": int}
    | {"feature_positions": [int], "n_columns": int, "missing": [str]}
    | {"categories?": Part(Categories, {"names": [str], "values": [[str]]})},
)
_SPECTRUM = Part(
    Spectrum,
    {
        **dict.fromkeys(FLAGS, bool),
        "frame": int,
        "block": int,
        "scale": SCALES,
        "edges": Array,
        "cepstra": int,
        "pools": [tuple(POOLS)],
        "contour": int,
    },
)
_WINDOW = Part(
    _build_window,
    {"length": int, "hop": int, "axes": [str], "features": [tuple(FEATURES)], "segments": int, "bands": int}
    | {**_arrays("shifts floors whole"), "rate?": float, "spectrum?": _SPECTRUM},
    lambda window, key: window.counts.get(key, 0) if key in COUNTED else getattr(window, key),
)
DESCRIPTION = Part(
    Parts,
    {
        "task": get_args(Task),
        "rule": get_args(Rule),
        "features": Part(Features, {"names": [str], **_arrays("low high whole had_gaps")}),
        "transform": Part(
            Transform, {"method": str, **_arrays("mean offset factor clip_low? clip_high? centre? projection?")}
        ),
        "kernel": Part(Kernel, {"name": get_args(KernelName), "gamma": float, "degree": int, "coef0": float}),
        "vectors": Array,
        "alphas": Part(Alphas, {**_arrays("starts columns values"), "n_vectors": int}),
        "intercepts": Array,
        "classes": LABELS,
        "class_names": [str],
        "record": _RECORD,
        "layout": _LAYOUT,
        "positive?": str,
        **_arrays("source_rows? vector_labels? check_rows?"),
        "window?": _WINDOW,
        "check_windows?": Array,
        "calibration?": Part(Calibration, _arrays("slopes offsets")),
        "detector?": Part(
            Detector, {"added": int, "threshold": int, "patience": int, "hold_off": int, "false_per_hour?": float}
        ),
        "alarm?": Part(Alarm, {"needed": int, "among": int}),
        "adaptation?": Part(
            Adaptation, {"usual": Part(Usual, _arrays("shifts centres spreads")), "reach": int, "false_alarm": float}
        ),
        "reject?": float,
        "precision?": get_args(Precision),
        "cpu?": tuple(CORES),
        "mhz?": float,
        "goal?": get_args(Goal),
    },
)
