"""Every key in a model file. Released files hold these words, so they never follow a change of name in the code."""

from typing import Any, get_args

from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.model.consistency import FORMULATIONS
from svmkit.model.decision import Calibration
from svmkit.model.features import Features
from svmkit.model.parts import Parts, Record
from svmkit.model.schema import Layout
from svmkit.model.transform import Transform
from svmkit.model.values import Section, plain, restore_labels, store_array, store_labels
from svmkit.signals.features import COUNTED, FEATURES
from svmkit.signals.window import Window
from svmkit.targets import CORES
from svmkit.types import Array, KernelName, Precision, Rule, Task


def describe(model: Parts, arrays: bytearray) -> Any:
    """The description as JSON, with its arrays appended to `arrays`."""
    features, transform, kernel, alphas = model.features, model.transform, model.kernel, model.alphas
    record, layout, window, calibration = model.record, model.layout, model.window, model.calibration

    def stored(**values: Array | None) -> dict[str, Any]:
        return {key: store_array(array, arrays) for key, array in values.items()}

    description = {
        "task": model.task,
        "rule": model.rule,
        "features": {"names": features.names}
        | stored(low=features.low, high=features.high, whole=features.whole, had_gaps=features.had_gaps),
        "transform": {"method": transform.method}
        | stored(mean=transform.mean, offset=transform.offset, factor=transform.factor)
        | stored(clip_low=transform.clip_low, clip_high=transform.clip_high)
        | stored(centre=transform.centre, projection=transform.projection),
        "kernel": {"name": kernel.name, "gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0},
        **stored(vectors=model.vectors),
        "alphas": stored(starts=alphas.starts, columns=alphas.columns, values=alphas.values)
        | {"n_vectors": alphas.n_vectors},
        **stored(intercepts=model.intercepts),
        "classes": store_labels(model.classes),
        "class_names": model.class_names,
        "record": {"origin": record.origin, "n_rows": record.n_rows, "formulation": record.formulation}
        | {"C": record.C, "nu": record.nu, "epsilon": record.epsilon, "tol": record.tol}
        | {"class_weights": record.class_weights, "iterations": record.iterations}
        | {"gap": record.gap, "objective": record.objective, "converged": record.converged},
        "layout": {"named": layout.named, "label_name": layout.label_name, "label_position": layout.label_position}
        | {"feature_positions": layout.feature_positions, "n_columns": layout.n_columns, "missing": layout.missing},
        "positive": model.positive,
        **stored(source_rows=model.source_rows, vector_labels=model.vector_labels, check_rows=model.check_rows),
        "window": window
        and {"length": window.length, "hop": window.hop, "axes": window.axes, "features": window.features}
        | {"segments": 0, "bands": 0, **window.counts}
        | stored(shifts=window.shifts, floors=window.floors, whole=window.whole)
        | {"rate": window.rate},
        **stored(check_windows=model.check_windows),
        "calibration": calibration and stored(slopes=calibration.slopes, offsets=calibration.offsets),
        "precision": model.precision,
        "cpu": model.cpu,
    }
    return plain(description)


def restore(file: Section) -> Parts:
    return Parts(
        task=file.take("task", get_args(Task)),
        rule=file.take("rule", get_args(Rule)),
        features=file.part("features", _features),
        transform=file.part("transform", _transform),
        kernel=file.part("kernel", _kernel),
        vectors=file.take("vectors", Array),
        alphas=file.part("alphas", _alphas),
        intercepts=file.take("intercepts", Array),
        classes=file.part("classes", restore_labels),
        class_names=file.take("class_names", [str]),
        record=file.part("record", _record),
        layout=file.part("layout", _layout),
        positive=file.take("positive?", str),
        source_rows=file.take("source_rows?", Array),
        vector_labels=file.take("vector_labels?", Array),
        check_rows=file.take("check_rows?", Array),
        window=file.part("window?", _window),
        check_windows=file.take("check_windows?", Array),
        calibration=file.part("calibration?", lambda s: Calibration(s.take("slopes", Array), s.take("offsets", Array))),
        precision=file.take("precision?", get_args(Precision)),
        cpu=file.take("cpu?", tuple(CORES)),
    )


def _features(s: Section) -> Features:
    return Features(s.take("names", [str]), *(s.take(key, Array) for key in ("low", "high", "whole", "had_gaps")))


def _transform(s: Section) -> Transform:
    keys = "mean", "offset", "factor", "clip_low?", "clip_high?", "centre?", "projection?"
    return Transform(s.take("method", str), *(s.take(key, Array) for key in keys))


def _kernel(s: Section) -> Kernel:
    name = s.take("name", get_args(KernelName))
    return Kernel(name, s.take("gamma", float), s.take("degree", int), s.take("coef0", float))


def _alphas(s: Section) -> Alphas:
    return Alphas(s.take("starts", Array), s.take("columns", Array), s.take("values", Array), s.take("n_vectors", int))


def _record(s: Section) -> Record:
    return Record(
        origin=s.take("origin", ("trained", "shrunk", "imported")),
        n_rows=s.take("n_rows", int),
        formulation=s.take("formulation?", sum(FORMULATIONS.values(), ())),
        C=s.take("C?", float),
        nu=s.take("nu?", float),
        epsilon=s.take("epsilon?", float),
        tol=s.take("tol?", float),
        class_weights=s.take("class_weights", [float]),
        iterations=s.take("iterations", [int]),
        gap=s.take("gap?", float),
        objective=s.take("objective?", float),
        converged=s.take("converged", bool),
    )


def _layout(s: Section) -> Layout:
    return Layout(
        named=s.take("named", bool),
        label_name=s.take("label_name?", str),
        label_position=s.take("label_position?", int),
        feature_positions=s.take("feature_positions", [int]),
        n_columns=s.take("n_columns", int),
        missing=s.take("missing", [str]),
    )


def _window(s: Section) -> Window:
    return Window(
        length=s.take("length", int),
        hop=s.take("hop", int),
        axes=s.take("axes", [str]),
        features=s.take("features", [tuple(FEATURES)]),
        counts={name: count for name in COUNTED if (count := s.take(f"{name}?", int))},
        shifts=s.take("shifts", Array),
        floors=s.take("floors", Array),
        whole=s.take("whole", Array),
        rate=s.take("rate?", float),
    )
