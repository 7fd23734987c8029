import json
import struct
import zlib
from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import svmkit
from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.model import Model, from_bytes
from svmkit.model.decision import Calibration, count_scores
from svmkit.model.features import Features
from svmkit.model.file import to_bytes
from svmkit.model.parts import Record
from svmkit.model.schema import Layout
from svmkit.model.transform import fit_transform
from svmkit.signals.window import Window
from tests import independent_reader as reader
from tests.support import ROOT

X = load_iris().data
KINDS = [("classify", "sign", 2), ("classify", "vote", 4), ("classify", "argmax", 3)]
KINDS += [("regress", "value", 0), ("novelty", "sign", 2)]


@cache
def made_up(task="classify", rule="vote", n_classes=3, kernel="rbf", extras=True):
    """Random coefficients; with `extras`, every optional part is present."""
    random = np.random.default_rng(0)
    transform = fit_transform(X, clip=2.0, pca=3) if extras else fit_transform(X)
    rows, n_scores = np.arange(0, 150, 13), count_scores(rule, n_classes)
    alphas = random.normal(size=(n_scores, len(rows))) * (random.random((n_scores, len(rows))) < 0.7)
    names = ("normal", "anomaly") if task == "novelty" else tuple("abcd"[:n_classes])
    formulation = {"classify": "c-svc", "regress": "nu-svr", "novelty": "one-class"}[task]
    model = Model(
        task=task,
        rule=rule,
        features=Features.of(np.vstack([X, [np.nan, *X[0, 1:]]]), ["长度", "b\n", '"c"', "$d"]),
        transform=transform,
        kernel=Kernel(kernel, 0.3, 3, 0.5),
        vectors=transform.apply(X[rows]),
        alphas=Alphas.from_dense(alphas),
        intercepts=random.normal(size=n_scores) / 4,
        classes=np.array(names),
        class_names=names,
        record=Record(
            "trained", 150, formulation, 10.0, 0.5, 0.1, 1e-3, (2.5,) * n_classes, (5, 70000), 1e-4, -3.25, False
        ),
    )
    if not extras:
        return model
    return replace(
        model,
        layout=Layout(True, "species", 5, (1, 2, 3, 4), 5, ("-999",)),
        positive="a",
        source_rows=rows * 1000,
        vector_labels=rows % n_classes if n_classes else rows / 7,
        check_rows=X[:3],
        calibration=Calibration(random.random(n_scores) * 9, random.normal(size=n_scores)) if n_classes else None,
        precision="int8",
        cpu="cortex-m4f",
    )


def windowed():
    samples = np.random.default_rng(0).normal(size=(3, 8, 2))
    window = Window.of(samples, ["ax", "ay"], 8, 4, ["std", "max"], 100.0)
    features = replace(made_up().features, names=window.feature_names)
    layout = Layout(True, "species", 5, (1, 2), 5)
    return replace(made_up(), features=features, layout=layout, window=window, check_windows=samples)


def assert_same(first, second):
    if is_dataclass(first):
        for part in fields(first):
            assert_same(getattr(first, part.name), getattr(second, part.name))
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
    else:
        assert first == second
        assert type(first) is type(second)


def packed(description, arrays, version=1):
    """A file with a right checksum, whatever it holds."""
    text = zlib.compress(description if isinstance(description, bytes) else json.dumps(description).encode())
    start = b"SVMK\r\n\x1a\n" + struct.pack("<IIQ", version, len(text), 28 + len(text) + len(arrays))
    return start + struct.pack("<I", zlib.crc32(start + text + arrays)) + text + arrays


def refusal(content):
    with pytest.raises(svmkit.SvmkitError) as caught:
        from_bytes(content, "m.svmk")
    assert "\n" not in str(caught.value)
    assert str(caught.value).startswith("m.svmk ")
    return str(caught.value)


@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_comes_back_exactly(kind, extras, tmp_path):
    model = made_up(*kind, extras=extras)
    model.save(tmp_path / "m.svmk")
    loaded = svmkit.load(tmp_path / "m.svmk")
    assert_same(model, loaded)
    np.testing.assert_array_equal(loaded.scores(X), model.scores(X))
    assert to_bytes(loaded) == to_bytes(model)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 1]),
        np.array([0, 255], np.uint8),
        np.array([2**63, 2**64 - 1], np.uint64),
        np.array([2**53, 2**53 + 1]),
        np.array([0.1, 1e300]),
        np.array([0.1, 2.5], np.float32),
        np.array([0.1, 2.5], np.float16),
        np.array([False, True]),
        np.array(["", '苹果 "*/\\\n😀']),
        np.array(["1", "01"]),
        np.array([b"low", b"high"]),
        np.array(["low", "high"], object),
        np.array([1, "one"], object),
        np.array(["2024-01-01", "2024-02-29"], "datetime64[D]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type_and_value(labels):
    model = replace(made_up("classify", "sign", 2), classes=labels, class_names=tuple(map(str, labels)))
    loaded = from_bytes(to_bytes(model))
    assert_same(model, loaded)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(-70000, 70000), min_size=4, max_size=4))
def test_any_finite_numbers_survive(row):
    rows = np.vstack([np.ones((20, 4)), row])  # the odd ones come after many that fit in a byte
    np.testing.assert_array_equal(from_bytes(to_bytes(replace(made_up(), check_rows=rows))).check_rows, rows)


@pytest.mark.parametrize(("dtype", "width"), [(np.uint8, 1), (np.int16, 2), (np.float32, 4), (np.float64, 8)])
def test_arrays_take_no_more_bytes_than_their_values_need(dtype, width):
    rows = (np.random.default_rng(0).random((1000, 4)) * 255 * width).astype(dtype).astype(float)
    with_rows, without = (to_bytes(replace(made_up(), check_rows=value)) for value in (rows, None))
    assert len(reader.split(with_rows)[1]) - len(reader.split(without)[1]) == rows.size * width


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_reader_written_from_the_manual_agrees(kind, extras, kernel):
    model = made_up(*kind, kernel, extras)
    parsed = reader.read(to_bytes(model))
    rows = np.vstack([X[::10], X[:2] * 9, [np.nan, 3, 4, 1], [5, np.nan, 4, 1]])
    np.testing.assert_allclose([reader.scores(parsed, x) for x in rows], model.plain_scores(rows), 1e-9, 1e-9)
    np.testing.assert_allclose([reader.answer(parsed, x) for x in rows], model.decide(model.plain_scores(rows)), 1e-9)
    assert [reader.in_range(parsed, x) for x in rows] == model.in_range(rows).tolist()
    if model.calibration:
        np.testing.assert_allclose([reader.probabilities(parsed, x) for x in rows], model.probabilities(rows), 1e-6)


def test_a_window_comes_back_exactly():
    model = windowed()
    loaded = from_bytes(to_bytes(model))
    assert_same(model, loaded)
    np.testing.assert_array_equal(loaded.scores(model.check_windows), model.scores(model.check_windows))
    assert reader.read(to_bytes(model))["check_windows"] == model.check_windows.tolist()


@pytest.mark.parametrize(
    "labels", [np.array([1, np.inf]), np.array([b"a", b"\xff"]), np.array([1, 2], "m8[s]")], ids=str
)
def test_labels_that_would_not_load_are_not_saved(labels, tmp_path):
    with pytest.raises(svmkit.SvmkitError, match="labels"):
        replace(made_up("classify", "sign", 2), classes=labels).save(tmp_path / "m.svmk")


def test_the_manual_names_every_key():
    def keys(part):
        return {*part, *(key for inner in part.values() if isinstance(inner, dict) for key in keys(inner))}

    manual = (ROOT / "docs" / "model-file.md").read_text(encoding="utf-8")
    written = keys(reader.split(to_bytes(windowed()))[0])
    assert len(written) > 60 and not [key for key in written if f"`{key}`" not in manual]


def test_every_shortened_file_is_refused():
    content = to_bytes(made_up())
    assert all("cut short" in refusal(content[:length]) for length in range(1, len(content)))


def test_every_flipped_bit_is_refused():
    content = to_bytes(made_up())
    for bit in range(8 * len(content)):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        message = refusal(bytes(damaged))
        assert bit < 8 * 24 or "checksum" in message


def test_other_files_are_refused(tmp_path):
    content = to_bytes(made_up())
    assert "format 2, newer" in refusal(packed(*reader.split(content), version=2))
    assert "checksum" in refusal(content + b"\n")
    for other in b"", b"a,b\n1,2\n", content.replace(b"\r\n", b"\n"):
        assert "not an svmkit model" in refusal(other)
    for path in tmp_path / "absent.svmk", tmp_path:
        with pytest.raises(svmkit.SvmkitError, match="cannot read"):
            svmkit.load(path)


ABSENT = "<absent>"


def changed(path, value):
    description, arrays = reader.split(to_bytes(windowed()))
    part = description
    for key in path[:-1]:
        part = part[key]
    if value is ABSENT:
        del part[path[-1]]
    else:
        part[path[-1]] = value
    return packed(description, arrays)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("task", "regress"),
        ("rule", "sign"),
        ("vectors", ABSENT),
        ("vectors.shape", [11, 3]),
        ("vectors.shape", [10**9, 10**9]),
        ("vectors.shape", [-1, 3]),
        ("vectors.at", 10**9),
        ("vectors.at", -8),
        ("vectors.kind", "i"),
        ("intercepts.shape", [2]),
        ("class_names", ["a", "b"]),
        ("classes.type", "U999999999"),
        ("kernel.gamma", -1),
        ("kernel.gamma", float("nan")),
        ("kernel.gamma", "1"),
        ("kernel.degree", 10**9),
        ("features.names", ["a"]),
        ("transform.centre", ABSENT),
        ("transform.clip_high", ABSENT),
        ("alphas.n_vectors", 3),
        ("calibration.slopes.shape", [1]),
        ("check_rows.shape", [4, 3]),
        ("record.formulation", "one-class"),
        ("record.class_weights", [1]),
        ("layout.label_position", 2**31),
        ("layout.label_position", 1),
        ("layout.feature_positions", [1, 10**30]),
        ("layout.feature_positions", [1]),
        ("vectors.shape", [10**4000] * 1000),
        ("classes.values", [["a"], ["b"], ["c"]]),
        ("classes.values", ["a" * 10**6] + [""] * 10**6),
        ("window", ABSENT),
        ("window.length", 9),
        ("window.hop", 0),
        ("window.axes", ["ay", "ax"]),
    ],
)
def test_parts_that_do_not_fit_are_refused_despite_a_right_checksum(path, value):
    assert "not a valid model" in refusal(changed(path.split("."), value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("rule", "other"),
        ("surprise", 1),
        ("vectors.stored", "O"),
        ("kernel.name", "custom"),
        ("record.formulation", "other"),
        ("cpu", "cortex-m85"),
        ("precision", "int4"),
        ("window.features", ["std", "wavelets"]),
        ("record.note", "x"),
    ],
)
def test_a_word_from_a_later_version_says_to_upgrade(path, value):
    assert refusal(changed(path.split("."), value)).endswith("newer than this svmkit: upgrade svmkit")


def test_values_that_do_not_fit_are_refused():
    model = made_up()
    alphas = model.alphas
    for wrong in (
        replace(model, alphas=replace(alphas, columns=alphas.columns + 1)),
        replace(model, alphas=replace(alphas, columns=alphas.columns[::-1])),
        replace(model, alphas=replace(alphas, starts=alphas.starts[::-1])),
        replace(model, intercepts=np.array([0, np.nan, 0])),
        replace(model, vectors=model.vectors * 1e200),
        replace(model, vector_labels=model.vector_labels + 1),
        replace(model, features=replace(model.features, low=model.features.high + 1)),
    ):
        assert "not a valid model" in refusal(to_bytes(wrong))


@pytest.mark.parametrize("text", [b"[]", b"{", b"[" * 100_000, b" " * 2**26 + b"{}"], ids=len)
def test_a_description_that_is_no_model_is_refused(text):
    assert "not a valid model" in refusal(packed(text, b""))


def paths(part, start=()):
    for key, value in part.items():
        yield (*start, key)
        if isinstance(value, dict):
            yield from paths(value, (*start, key))


@pytest.mark.parametrize("value", [ABSENT, None, 0, -1, 1.5, "f", "custom", [], [1], [[1], [2], [3]], {}], ids=str)
def test_any_changed_part_is_refused_or_leaves_a_working_model(value):
    for path in paths(reader.split(to_bytes(windowed()))[0]):
        try:
            model = from_bytes(changed(path, value))
        except svmkit.SvmkitError:
            continue
        with np.errstate(all="ignore"):
            assert model.predict(X[:2]).shape == (2,), path


def test_a_model_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    path = tmp_path / "m.svmk"
    path.write_bytes(b"old")
    with pytest.raises(svmkit.SvmkitError, match="own kernel"):
        replace(made_up(), kernel=Kernel("custom", function=np.inner)).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
