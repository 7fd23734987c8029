"""The example data, the example header and the demo."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import svmkit
from models import build, demo
from tests.support import public_data, require_tools, run


@pytest.mark.parametrize("name", ["iris", "breast_cancer"])
def test_the_tables_are_scikit_learns(name):
    table, original = pd.read_csv(build.HERE / f"{name}.csv"), getattr(datasets, f"load_{name}")()
    np.testing.assert_allclose(table.iloc[:, :-1], original.data, rtol=1e-14)
    assert list(table.iloc[:, -1]) == list(original.target_names[original.target])


def test_the_example_header_is_current(tmp_path):
    shutil.copy(build.HERE / f"{build.EXAMPLE}.svmk", tmp_path)
    build.export(tmp_path, build.EXAMPLE)
    fresh, committed = ((folder / f"{build.EXAMPLE}.h").read_text() for folder in (tmp_path, build.HERE))
    assert fresh == committed, "run `make models` and commit the header"


def test_the_demo_agrees_and_would_notice_if_it_did_not(tmp_path, capsys):
    require_tools("cc")
    build.build(tmp_path, "iris", build.HERE / "iris.csv", build.RBF)
    assert demo.compare(tmp_path)
    assert "150 of 150" in capsys.readouterr().out
    shutil.copy(build.HERE / f"{build.EXAMPLE}.svmk", tmp_path / "iris.svmk")
    assert not demo.compare(tmp_path)


def test_the_seeds_train_as_they_are_downloaded(tmp_path):
    assert run("train", public_data("files/seeds_dataset.txt"), "-o", tmp_path / "m.svmk", *build.LINEAR).status == 0
    model = svmkit.load(tmp_path / "m.svmk")
    assert (model.n_features, model.class_names) == (7, ("1", "2", "3"))
