"""`python -m tests.kept_models.keep` adds the kinds that have no file yet. It never rewrites one.

Each NAME.svmk is a file as some version wrote it, from synthetic rows. NAME.json holds rows, that version's answers
to them, and a summary of each part of the model.
"""

import json
import tempfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import svmkit
from svmkit.signals.features import COUNTED
from tests.crossing import Case, make_model, make_rows
from tests.events.gestures import EVENTS, clips
from tests.support import run

FOLDER = Path(__file__).parent
KINDS = {
    "sign_rbf": Case(1, "classify", "rbf", "trained", n_classes=2),
    "vote_poly": Case(2, "classify", "poly", "trained", n_classes=4, scale="minmax"),
    "argmax_linear": Case(3, "classify", "linear", "trained", ("ovr", "probability")),
    "regress_sigmoid": Case(4, "regress", "sigmoid", "trained"),
    "novelty_rbf": Case(5, "novelty", "rbf", "trained", ("gaps",)),
    "pca_clip_gaps": Case(6, "classify", "rbf", "trained", ("pca", "clip", "gaps"), scale="robust"),
    "probability": Case(7, "classify", "rbf", "trained", ("probability",)),
    "window": Case(8, "classify", "rbf", "trained", ("windows",)),
    "shrunk": Case(9, "classify", "rbf", "shrunk", ("probability",)),
    "from_csv": Case(10, "classify", "rbf", "trained"),
    "from_sklearn": Case(11, "regress", "rbf", "imported", ("pca",)),
    "from_libsvm": Case(12, "classify", "rbf", "imported", ("probability",), scale="minmax", libsvm=True),
    "spectrum": Case(13, "classify", "rbf", "trained", ("windows",)),
    "events": Case(14, "classify", "rbf", "shrunk", ("windows",)),
    "projected": Case(15, "classify", "rbf", "shrunk"),
    "adapting": Case(16, "novelty", "rbf", "trained", ("adapt", "alarm", "windows")),
    "rejecting": Case(17, "classify", "rbf", "shrunk", ("reject", "probability")),
    "categorical": Case(18, "classify", "rbf", "trained"),
}


def parts(value, path=""):
    """Each part's name with its value, or for an array its shape and sum."""
    if is_dataclass(value):
        inner = (parts(getattr(value, part.name), f"{path}.{part.name}".lstrip(".")) for part in fields(value))
        return {name: held for found in inner for name, held in found.items()}
    if path == "window.counts":
        return {f"window.{name}": value.get(name, 0) for name in COUNTED}
    if isinstance(value, np.ndarray):
        return {path: value.tolist() if path == "classes" else [*value.shape, value.sum().item()]}
    return {} if value is None else {path: json.loads(json.dumps(value)) if isinstance(value, tuple) else value}


def answers(model, rows):
    found = {"predict": model.predict(rows), "scores": model.scores(rows), "in_range": model.in_range(rows)}
    if model.calibration is not None:
        found["probabilities"] = model.probabilities(rows)
    return {name: values.tolist() for name, values in found.items()}


def _trained_from_a_file(X, y, folder):
    """Such a model also remembers the file's columns and how it spelled the labels."""
    lines = [["état", *(f"température {column}" for column in range(X.shape[1]))]]
    lines += [[["idle", "walk", "跑"][label], *map(str, row)] for label, row in zip(y, X, strict=True)]
    (folder / "rows.csv").write_text("".join(",".join(line) + "\n" for line in lines), encoding="utf-8")
    options = "--label", "état", "--positive", "跑", "--missing", "-999", "--class-weight", "balanced", "-C", 1
    assert run("train", folder / "rows.csv", *options, "-o", folder / "model.svmk").status == 0
    return svmkit.load(folder / "model.svmk")


def keep(name, case):
    X, y, rows = make_rows(case)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if name == "spectrum":
            X, rows = (np.rint(np.resize(part, (len(part) // 2, 330, 1)) * 100 / X.std()) for part in (X, rows))
            features = "std,emphasis,frame:32,block:2,mel:4,cepstra:3,power,shape,swing,flux,contour:2,envelope"
            model = svmkit.train(X, y[: len(X)], C=1, features=features, rate=8000)
        elif name == "projected":
            X, rows = (
                np.rint(np.tile(np.tanh((part - X.mean(axis=0)) / X.std(axis=0)), 30) * 99) for part in (X, rows)
            )
            model = svmkit.train(X, y, C=1, scale="shared", ram=300, time="800us", mhz=64)
        elif name == "categorical":
            X, rows = (
                pd.DataFrame({"a": own[:, 0], "mode": np.where(own[:, 1] > X[0, 1], "eco", "nuit")})
                for own in (X, rows)
            )
            model = svmkit.train(X, y, C=1)
            rows = model.rows(rows)
        elif name == "events":
            X, y = clips(12)
            model, rows = svmkit.train(X, y, events=EVENTS, rate=100, flash="7k"), X[::4, 5:45]
            rows = np.resize(rows, (len(rows), model.window.length, 3))
        else:
            model = _trained_from_a_file(X, y, folder) if name == "from_csv" else make_model(case, X, y, folder)
    rows = np.concatenate([rows[:3], rows[-1:] * 9] if model.window else [rows[:10], rows[-2:] * 9])
    model.save(FOLDER / f"{name}.svmk")
    expected = {"rows": rows.tolist(), "answers": answers(model, rows), "parts": parts(model)}
    (FOLDER / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    for name, case in KINDS.items():
        if not (FOLDER / f"{name}.svmk").exists():
            keep(name, case)
