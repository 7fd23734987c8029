"""The label, the task and the features: decided for training, and found again for a model."""

import csv
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.svm import SVC

import svmkit
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_for_model, read_training
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.report.csv_text import csv_blocks
from tests.support import public_data

RNG = np.random.default_rng(0)
A, B = np.round(RNG.normal(size=(2, 40)), 3)
WORDS, CODES = np.array(["on", "off"] * 20), np.arange(40) % 3


def write(path, header=True, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture
def table(tmp_path):
    return lambda header=True, **columns: write(tmp_path / "t.csv", header, **columns)


def model_of(data):
    model = svmkit.from_sklearn(SVC().fit(data.X, data.y), data.X)
    names = tuple(data.spellings[label] for label in model.classes.tolist())
    features = replace(model.features, names=data.feature_names)
    return replace(model, features=features, layout=data.layout, class_names=names)


@pytest.mark.parametrize(
    ("columns", "label", "task"),
    [
        ({"a": A, "Class": CODES * 10, "b": CODES}, "Class", "classify"),
        ({"code": CODES, "state": WORDS, "a": A}, "state", "classify"),
        ({"code": CODES, "a": A, "b": B}, "code", "classify"),
        ({"a": A, "b": B, "grade": CODES % 2 * 2 + 2}, "grade", "classify"),
        ({"a": A, "target": B, "b": CODES}, "target", "regress"),
        ({"x": A, "y": B}, "y", "regress"),
        ({"x": A, "y": B, "z": A, "on": CODES}, "on", "classify"),
    ],
)
def test_the_label_and_the_task_are_inferred(columns, label, task, table):
    data = read_training(table(**columns))
    assert (data.layout.label_name, data.task, data.y.tolist()) == (label, task, columns[label].tolist())
    assert set(data.feature_names) == columns.keys() - {label}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"p": CODES, "a": A, "q": CODES}, "give --label p or --label q"),
        ({"a": A, "p": WORDS, "q": WORDS}, "give --label p or --label q"),
        ({"a": A, "b": B}, "--label b"),
        ({"a": A, "place": [f"w{i}" for i in range(40)], "label": CODES}, "text such as 'w0'.*--ignore place"),
        ({"a": A, "target": np.arange(40) % 29 + 1}, "--task classify or --task regress"),
        ({"a": A, "target": np.arange(40) % 5 * 25}, "--task classify or --task regress"),
        ({"a": A, "target": [*B[:-1], "high"]}, "line 41, column 'target': 'high' is not a number"),
    ],
)
def test_an_ambiguity_is_named(columns, message, table):
    with pytest.raises(SvmkitError, match=message):
        read_training(table(**columns))


def test_options_take_names_or_positions(table):
    path = table(a=A, b=B, w=CODES, who=WORDS, rings=CODES * 7)
    data = read_training(path, ReadOptions(label="5", ignore=["B"], weight="w", group="who", task="regress"))
    assert (data.feature_names, data.y.tolist(), data.weights.tolist()) == (("a",), [*CODES * 7], [*CODES])
    assert (data.groups == data.groups[0]).tolist() == (WORDS == "on").tolist()
    with pytest.raises(SvmkitError, match="no column 'c': give --label one of 'a', 'b'"):
        read_training(path, ReadOptions(label="c"))
    with pytest.raises(SvmkitError, match="column 'a': a weight must be a number, 0 or more"):
        read_training(path, ReadOptions(label="who", weight="a"))


def test_ids_and_times_are_set_aside_but_other_numbers_stay(table):
    rising = np.cumsum(RNG.integers(1, 9, 40))
    path = table(id=RNG.permutation(40), time=rising, odometer=rising, acid=RNG.permutation(40), ms=A, label=WORDS)
    data = read_training(path)
    assert data.feature_names == ("odometer", "acid", "ms")
    assert data.notes[2] == "Set aside column 'id' (row id), column 'time' (timestamp)."
    assert read_training(path, ReadOptions(keep=["time"])).feature_names[0] == "time"


@pytest.mark.parametrize(
    ("first", "stays"),
    [
        (np.arange(40) + 1, False),
        (np.arange(40) * 20 + 5000, False),
        (10 ** RNG.integers(4, 9, 40) + RNG.integers(0, 9999, 40), False),
        (101325 + RNG.integers(-900, 900, 40), True),
        (np.sort(A), True),
    ],
)
def test_a_first_column_with_no_name(first, stays, table):
    assert read_training(table(False, first=first, b=B, label=WORDS)).X.shape[1] == 1 + stays


def test_na_and_none_are_labels_and_one_number_is_one_class(table):
    assert read_training(table(a=A[:4], label=["NA", "None", "NA", "x"])).y.tolist() == ["NA", "None", "NA", "x"]
    assert read_training(table(a=A[:4], kind=["NA", "None"] * 2)).y.tolist() == ["NA", "None"] * 2
    data = read_training(table(a=A[:6], label=["01", "1", "1.0", "+2", "2e0", "NA"]))
    assert (data.y.tolist(), data.y.dtype, data.spellings) == ([1, 1, 1, 2, 2], np.int64, {1: "01", 2: "+2"})
    assert read_training(table(a=A[:3], label=["01", "x", "1.0"])).y.tolist() == ["01", "x", "01"]


def test_novelty_needs_no_label_and_never_takes_one_as_a_feature(table):
    path = table(a=A, b=CODES, label=CODES)
    data = read_training(path, ReadOptions(task="novelty"))
    assert (data.y, data.feature_names) == (None, ("a", "b"))
    data = read_training(path, ReadOptions(normal="0"))
    assert (data.task, data.y.tolist()) == ("novelty", CODES.tolist())


@pytest.mark.parametrize(
    "names",
    [("on.csv", "off.csv"), ("on.1f.csv", "off.9.csv"), ("on/1.csv", "off/1.csv"), ("a/on.1.csv", "b/off.2.csv")],
)
def test_files_and_folders_name_the_classes(names, tmp_path):
    folder = tmp_path / "set"
    write(folder / names[0], a=A[:5], b=B[:5])
    write(folder / names[1], B=B[5:9], a=A[5:9])
    for stray in ("README.txt", ".hidden.csv", "photo.png"):
        (folder / stray).write_text("not a table")
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    for source in (folder, folder / "**" / "*.csv", tmp_path / "set.zip", [folder / name for name in names]):
        data = read_training(source)
        columns = [[name.lower() for name in data.feature_names].index(name) for name in "ab"]
        np.testing.assert_array_equal(data.X[data.y == "on"][:, columns], np.c_[A, B][:5])
        np.testing.assert_array_equal(data.X[data.y == "off"][:, columns], np.c_[A, B][5:9])
    assert read_for_model(folder / names[1], model_of(data), need_label=True).y.tolist() == ["off"] * 4


def test_several_files_with_a_column_like_classes_need_a_choice(tmp_path):
    paths = [write(tmp_path / name, a=A, button=CODES % 2) for name in ("up.csv", "down.csv")]
    with pytest.raises(SvmkitError, match="--label button, --label file or --label folder"):
        read_training(paths)
    assert set(read_training(paths, ReadOptions(label="file")).y) == {"up", "down"}


def test_a_model_finds_its_columns_by_name(table):
    model = model_of(read_training(table(a=A, b=B, label=["+1", "-1"] * 20)))
    data = read_for_model(table(note=WORDS, B=B, label=["1.0", "-1", "", "7"] * 10, a=A), model)
    np.testing.assert_array_equal(data.X, np.c_[A, B])
    data = read_for_model(table(b=B, label=["1.0", "-1", "", "7"] * 10, a=A), model, need_label=True)
    assert data.y.tolist() == [1, -1, 7] * 10
    assert read_for_model(table(b=B, a=A), model, need_label=None).y is None
    with pytest.raises(SvmkitError, match="no label column"):
        read_for_model(table(b=B, a=A), model, need_label=True)
    with pytest.raises(SvmkitError, match="no column 'b', which the model needs"):
        read_for_model(table(a=A, c=B), model)


def test_a_model_finds_its_columns_by_position(table):
    ids = np.arange(40)
    model = model_of(read_training(table(False, id=ids, label=WORDS, a=A, b=B)))
    for columns in ({"id": ids, "label": WORDS, "a": A, "b": B}, {"id": ids, "a": A, "b": B}, {"a": A, "b": B}):
        np.testing.assert_array_equal(read_for_model(table(False, **columns), model).X, np.c_[A, B])
    with pytest.raises(SvmkitError, match="has 1 column, but the model takes 2 features"):
        read_for_model(table(False, a=A), model)


def test_predicting_keeps_every_row(table):
    model = model_of(read_training(table(a=A, b=B, label=WORDS), ReadOptions(missing=["-999"])))
    data = read_for_model(table(False, a=["", "ovf", -999, "?", 1], b=[1, 2, 3, "?", ""]), model)
    np.testing.assert_array_equal(data.X, [[np.nan, 1], [np.inf, 2], [np.nan, 3], [np.nan] * 2, [1, np.nan]])
    assert read_for_model(table(a=[1], b=[2]), model).X.tolist() == [[1, 2]]


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_sparse_file_is_padded_to_the_models_width(zero_based, tmp_path):
    X = np.c_[A, B, A]
    dump_svmlight_file(X, CODES, str(tmp_path / "train"), zero_based=zero_based)
    dump_svmlight_file(X * [0, 1, 0], CODES, str(tmp_path / "test"), zero_based=zero_based)
    data = read_for_model(tmp_path / "test", model_of(read_training(tmp_path / "train")), need_label=True)
    np.testing.assert_allclose(data.X, X * [0, 1, 0], rtol=1e-15)
    assert data.y.tolist() == CODES.tolist()


def test_a_users_text_finds_its_class():
    assert [LabelIndex([-1, 1]).find(text) for text in ("+1", "1.0", "-01", "True", "2")] == [1, 1, 0, 1, None]
    assert LabelIndex(["x", "01"]).find("1") == 1 and LabelIndex(["01", "1"]).find("1") == 1
    with pytest.raises(SvmkitError, match="give --normal one of 'off', 'on'"):
        LabelIndex(np.unique(WORDS)).require("ON", "--normal")


def test_formulas_stay_text_in_csv_output():
    labels = ["=1+1", "-4", "+1", "@x", "-a", "[bold]", 'a,"b"', " =x", -2.5]
    rows = list(csv.reader("".join(csv_blocks(["=h"], ([label] for label in labels))).splitlines()))
    assert [row[0] for row in rows] == ["'=h", "'=1+1", "-4", "+1", "'@x", "'-a", "[bold]", 'a,"b"', "' =x", "-2.5"]


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("Raisin_Dataset.xlsx", (900, 7), 2),
        ("breast-cancer-wisconsin.data", (699, 9), 2),
        ("heart_scale", (270, 13), 2),
        ("iris.data", (150, 4), 3),
        ("kaggle_cancer.csv", (569, 30), 2),
        ("occupancy_datatraining.txt", (8143, 5), 2),
        ("seeds_dataset.txt", (210, 7), 3),
        ("wdbc.data", (569, 30), 2),
        ("wine.data", (178, 13), 3),
    ],
)
def test_public_files_need_no_option(name, shape, classes):
    data = read_training(public_data(f"files/{name}"))
    assert (data.X.shape, len(set(data.y))) == (shape, classes)


def test_a_public_workbook_with_two_targets():
    data = read_training(public_data("files/ENB2012_data.xlsx"), ReadOptions(label="Y1", ignore=["Y2"]))
    assert (data.X.shape, data.task) == ((768, 8), "regress")
