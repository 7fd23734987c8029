"""The nine public names, and that Python and the command line take one way."""

import importlib
import re

import numpy as np
import pytest

import svmkit
from svmkit.data.options import ReadOptions
from svmkit.fitting.inputs import as_dataset
from svmkit.fitting.options import Options
from svmkit.signals.features import FEATURES
from tests.support import ROOT, require_tools, run

IRIS = ROOT / "models" / "iris.csv"
X, Y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2


def test_the_reference_page_has_every_name_and_keyword():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    keywords = [*Options.__dataclass_fields__, *ReadOptions.__dataclass_fields__, *as_dataset.__kwdefaults__]
    assert all(callable(getattr(svmkit, name)) for name in svmkit.__all__)
    assert not [name for name in [*svmkit.__all__, *keywords] if not re.search(rf"`(svmkit\.)?{name}\b", page)]


@pytest.mark.parametrize(
    "path",
    [
        *("codegen.plan.make_plan", "data.reading.read_training", "data.reading.read_for_model", "device.rig.run"),
        *("device.calls.Calls", "device.verification.verify_board", "fitting.shrinking.shrink_with_report"),
        *("interop.libsvm.load_libsvm", "report.metrics.evaluate", "sklearn.SVC"),
    ],
)
def test_a_documented_path_is_a_real_home(path):
    module, _, name = f"svmkit.{path}".rpartition(".")
    assert getattr(importlib.import_module(module), name).__module__ == module


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ("", {}),
        ("--positive setosa --probability", {"positive": "setosa", "probability": True}),
        ("--normal setosa", {"normal": "setosa"}),
        ("--classes virginica,versicolor --flash 900", {"classes": ["virginica", "versicolor"], "flash": 900}),
    ],
)
def test_python_and_the_command_write_the_same_file(arguments, keywords, tmp_path):
    assert run("train", IRIS, *arguments.split(), "-o", tmp_path / "command.svmk").status == 0
    svmkit.train(svmkit.read(IRIS), **keywords).save(tmp_path / "python.svmk")
    assert (tmp_path / "python.svmk").read_bytes() == (tmp_path / "command.svmk").read_bytes()


def test_what_read_gives_goes_into_every_call():
    require_tools("gcc")
    model = svmkit.train(svmkit.read(IRIS))
    rows = svmkit.read(IRIS, model)
    assert svmkit.evaluate(model, rows) == svmkit.evaluate(model, rows.X, rows.y)
    assert svmkit.verify(model, rows).accuracy == svmkit.evaluate(model, rows)["accuracy"] > 0.9
    assert svmkit.shrink(model, rows, vectors=3).n_vectors == 3
    assert svmkit.export_c(model, data=rows) == svmkit.export_c(model)
    assert len(svmkit.tune(rows)) == 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: svmkit.train(X, Y, c=1), "no option 'c': did you mean C"),
        (lambda: svmkit.train([[1, 2], [3]], [0, 1]), "rows of one length"),
        (lambda: svmkit.train([[1], [2]], [[0], [1, 2]]), "one value for each row"),
        (lambda: svmkit.tune(X, Y, {"C": [1]}, flash="nonsense"), "not a size"),
        (lambda: svmkit.tune(X, Y, {"C": [1]}, flash="4k"), "takes no flash"),
        (lambda: svmkit.tune(X, Y, {"C": [1]}, fold=3), "no option 'fold'"),
        (lambda: svmkit.read(IRIS, lable="x"), "did you mean label"),
        (lambda: svmkit.shrink(svmkit.train(X, Y, C=1), X, Y, flsh=900), "did you mean flash"),
        (lambda: svmkit.evaluate(svmkit.train(X, Y, C=1), [[1, 2, 3], [4]], [0, 1]), "rows of one length"),
    ],
)
def test_a_mistake_raises_the_one_error(call, message):
    with pytest.raises(svmkit.SvmkitError, match=message):
        call()


def test_tune_takes_the_windows_that_train_takes():
    windows = np.random.default_rng(0).normal(size=(40, 32, 2)) * (1 + 2 * Y[:, None, None])
    model = svmkit.train(windows, Y, C=1, features=["std", "max"])
    tuned = svmkit.tune(windows, Y, {"C": [1, 10]}, features=["std", "max"])
    assert tuned == svmkit.tune(model.rows(windows), Y, {"C": [1, 10]}) and tuned[0].score == 1


@pytest.mark.parametrize("spelling", ["+1", "1.0", "true", "TRUE"])
def test_every_command_matches_labels_by_one_rule(spelling, tmp_path):
    def write(name, one):
        lines = (f"{x[0] + 9 * y},{x[1]},{one if y else 0}\n" for x, y in zip(X, Y, strict=True))
        (tmp_path / name).write_text("a,b,label\n" + "".join(lines))
        return tmp_path / name

    model = svmkit.train(svmkit.read(write("train.csv", 1)), positive=spelling)
    assert model.class_names == ("1", "0")
    assert svmkit.evaluate(model, svmkit.read(write("test.csv", spelling), model))["accuracy"] == 1
    both = svmkit.read([tmp_path / "train.csv", tmp_path / "test.csv"])
    assert len(both.spellings) == 2


def test_the_help_names_every_window_feature():
    assert not [name for name in FEATURES if name not in run("train", "--help").out]
