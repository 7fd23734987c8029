"""Files as phones, scopes, terminals and other tools write them. The inputs are made up, in those tools' forms."""

import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import svmkit
from svmkit.errors import SvmkitError
from tests.support import run

INPUTS = Path(__file__).parent / "inputs"
DECIMAL = r"-?\d+\.\d+"
X = np.round(np.random.default_rng(0).normal(0, 3, (40, 3)), 2)
ROWS = [",".join(f"{value:.2f}" for value in row) for row in X]


def last_numbers(pattern, count):
    """The last numbers on each line that has enough of them, found with none of svmkit's code."""
    lines = (line for path in sorted(INPUTS.glob(pattern)) for line in path.read_text("latin-1").splitlines())
    return np.array([found[-count:] for line in lines if len(found := re.findall(DECIMAL, line)) >= count], float)


def read(tmp_path, content, name="t.txt", **options):
    (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return svmkit.read(tmp_path / name, **{"task": "novelty", **options})


def samples(data):
    return data.windows.reshape(-1, data.windows.shape[2])


@pytest.mark.parametrize(
    ("folder", "files", "axes", "rate"),
    [
        ("stamped-bare-time", "*", 3, None),
        ("stamped-teraterm", "*", 3, None),
        ("second-clock", "*/*", 3, 100),
        ("scope-side-settings", "*", 1, 500),
        ("control-byte", "*", 3, None),
        ("boot-bytes", "*", 3, None),
        ("python-tuples", "*", 3, None),
        ("dash-marker", "*", 3, None),
        ("phone-export", "*/*.csv", 3, 100),
        ("empty-label-column", "*", 3, 50),
        ("numbered-takes", "*", 3, None),
    ],
)
def test_a_recording_gives_every_reading_and_nothing_else(folder, files, axes, rate):
    data = svmkit.read(INPUTS / folder, window=8, hop=8)
    np.testing.assert_array_equal(samples(data), last_numbers(f"{folder}/{files}", axes))
    assert (set(data.y), data.window.rate) == ({"rest", "shake"}, rate)


@pytest.mark.parametrize("clock", ["{ms}: ", "{ms}\t", "1740000000.{ms:03d} ", "2025-03-04 09:15:02.{ms:03d}\t"])
def test_a_clock_with_another_separator_than_the_readings(clock, tmp_path):
    data = read(tmp_path, "\n".join(clock.format(ms=20 * i) + row for i, row in enumerate(ROWS)), window=8, hop=8)
    np.testing.assert_array_equal(samples(data), X)
    assert data.window.rate == 50


def test_sensors_that_take_turns_are_never_stacked(tmp_path):
    with pytest.raises(SvmkitError, match="several sensors in turn"):
        read(tmp_path, "".join(f"A,{row}\nG,{row}\n" for row in ROWS), window=8)
    data = read(tmp_path, "".join(f"A:{row}\nG:{row}\n" for row in ROWS), window=8, hop=8)
    np.testing.assert_array_equal(samples(data), np.c_[X, X])


def test_a_row_of_dashes_parts_two_recordings():
    assert len(svmkit.read(INPUTS / "dash-marker", window=8, hop=1).X) == 6


@pytest.mark.parametrize(("folder", "width"), [("value-per-line", 3), ("sensor-per-line", 7), ("json-lines", 3)])
def test_records(folder, width):
    text = "".join(path.read_text() for path in sorted((INPUTS / folder).iterdir()))
    expected = np.array(re.findall(r": ?(-?[\d.]+)", text), float).reshape(-1, width)
    data = svmkit.read(INPUTS / folder)
    np.testing.assert_array_equal(data.X, expected)
    assert len(set(data.feature_names)) == width


def test_records_of_several_lines_make_unbroken_recordings_and_are_never_mixed(tmp_path):
    lines = [f">{name}:{value}" for row in X for name, value in zip(("ax", "ay", "az"), row, strict=True)]
    data = read(tmp_path, "\n".join(lines[:-1]) + "\n", window=13, hop=13)
    np.testing.assert_array_equal(samples(data), X[:39])
    with pytest.raises(SvmkitError, match="line 31 has 2 cells"):
        read(tmp_path, "\n".join(lines[:31] + lines[32:]))


@pytest.mark.parametrize(
    ("name", "options", "labels"),
    [
        ("semicolon-line-end.txt", {"label": "2", "ignore": "1"}, {"Rest", "Shake"}),
        ("label-and-level.dat", {}, {1, 2}),
        ("named.arff", {}, {"rest", "shake"}),
        ("units-row.csv", {}, {"rest", "shake"}),
    ],
)
def test_tables(name, options, labels):
    data = svmkit.read(INPUTS / name, **options)
    np.testing.assert_array_equal(data.X, last_numbers(name, 3))
    assert set(data.y) == labels


def test_tildes_and_a_file_of_labels():
    np.testing.assert_array_equal(
        svmkit.read(INPUTS / "tilde.csv", task="regress").X, last_numbers("tilde.csv", 3)[:, :2]
    )
    data = svmkit.read(INPUTS / "split-labels")
    np.testing.assert_array_equal(data.X, np.loadtxt(INPUTS / "split-labels/X_train.txt"))
    np.testing.assert_array_equal(data.y, np.loadtxt(INPUTS / "split-labels/y_train.txt"))


def test_arff_keeps_names_quotes_and_gaps(tmp_path):
    header = "% made up\n@RELATION r\n@attribute 'a b' real\n@attribute c numeric\n@attribute class {'x y',grün}\n"
    data = read(tmp_path, header + "@DATA\n1,2,'x y'\n% note\n3,?,grün\n", task="classify")
    np.testing.assert_array_equal(data.X, [[1, 2], [3, np.nan]])
    assert (data.feature_names, data.y.tolist()) == (("a b", "c"), ["x y", "grün"])


def test_a_text_column_beside_a_column_of_codes_is_asked_about():
    with pytest.raises(SvmkitError, match="--label Grade or --label 5"):
        svmkit.read(INPUTS / "text-feature.csv")


def test_predict_answers_each_row_and_no_other(tmp_path):
    for train, test, count in ("units-row.csv", "units-row.csv", 24), ("zero-rows/train.svm", "zero-rows/one.svm", 1):
        model = svmkit.train(svmkit.read(INPUTS / train), C=1, gamma=1)
        rows = svmkit.read(INPUTS / test, model).X
        assert rows.shape == (count, 3)
    assert not rows.any()


def test_two_sensors_are_joined():
    data = svmkit.read(INPUTS / "two-sensors", window=8, hop=8)
    both = [last_numbers(f"two-sensors/*/{sensor}.csv", 3) for sensor in ("Accelerometer", "Gyroscope")]
    np.testing.assert_array_equal(samples(data), np.hstack(both))
    assert (data.window.axes[3], data.window.rate, set(data.y)) == ("Gyroscope z", 100, {"rest", "shake"})


@pytest.mark.parametrize("stems", [("acc", "gyro"), ("ankle", "wrist")])
def test_a_slower_sensor_holds_its_latest_reading(stems, tmp_path):
    for label in ("rest", "shake"):
        (tmp_path / label).mkdir()
        for stem, step, column in zip(stems, (1, 2), X.T, strict=False):
            rows = [f"{1740000000000 + 10 * i},{column[i]}" for i in range(0, 33, step)]
            (tmp_path / label / f"{stem}.csv").write_text("\n".join(["time,x", *rows, ""]))
    expected = np.c_[X[:32, 0], X[:32:2, 1].repeat(2)]
    np.testing.assert_array_equal(samples(svmkit.read(tmp_path, window=8, hop=8))[:32], expected)


def test_a_window_on_each_line(tmp_path):
    folder = INPUTS / "window-per-line"
    with pytest.raises(SvmkitError, match="--axes 3 if a line is one window, or --axes 24"):
        svmkit.read(folder, window=8)
    lines = np.vstack([np.loadtxt(path) for path in sorted(folder.iterdir())])
    data = svmkit.read(folder, window=8, axes=3, hop=1)
    np.testing.assert_array_equal(data.windows, lines.reshape(-1, 8, 3))
    assert svmkit.read(folder, window=8, axes=24).windows.shape[1:] == (8, 24)
    model = svmkit.train(data, C=1, gamma=1)
    np.testing.assert_array_equal(svmkit.read(folder, model).windows, data.windows)
    assert svmkit.read(INPUTS / "window-per-line-long", window=256).windows.shape == (8, 256, 1)

    header = ",".join(["kind", *(f"{axis}{k}" for axis in "xyz" for k in range(8))])
    rows = [",".join(map(str, [i % 2, *window.T.ravel()])) for i, window in enumerate(data.windows)]
    named = read(tmp_path, "\n".join([header, *rows]), window=8, axes=3, label="kind", task="classify")
    np.testing.assert_array_equal(named.windows, data.windows)
    assert named.y.tolist() == [0, 1] * 16


def test_edge_impulse_json():
    data = svmkit.read(INPUTS / "ei-json", window=8, hop=8)
    values = [json.loads(path.read_text())["payload"]["values"] for path in sorted((INPUTS / "ei-json").iterdir())]
    np.testing.assert_array_equal(samples(data), np.vstack(values))
    assert (data.window.axes, data.window.rate, set(data.y)) == (("accX", "accY", "accZ"), 50, {"rest", "shake"})


def saved(save, *arrays, **named):
    save(stream := io.BytesIO(), *arrays, **named)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(X.tolist()),
        json.dumps([dict(zip("abc", row, strict=True)) for row in X], indent=2),
        json.dumps({"device": "d", "data": [{"acc": list(row)} for row in X]}),
        json.dumps(dict(zip("abc", X.T.tolist(), strict=True))),
        'boot\n"c": 1}\n' + "\n".join(json.dumps({"a": {"x": a, "y": b}, "c": c}) for a, b, c in X) + '\n{"a": {',
        saved(np.save, X),
        saved(np.save, X.reshape(5, 8, 3)),
        saved(np.save, np.rec.fromarrays(X.T, names="a,b,c")),
        saved(np.savez_compressed, a=X[:, :2], b=X[:, 2]),
        saved(savemat, {"a": X[:, 0], "b": X[:, 1:], "fs": 50}),
    ],
    ids=range(10),
)
def test_json_and_arrays(content, tmp_path):
    np.testing.assert_array_equal(samples(read(tmp_path, content, window=8, hop=8)), X)


def test_arrays_by_pattern_and_by_name(tmp_path):
    for suffix, load in ("npy", np.load), ("mat", lambda path: loadmat(path)["signal"]):
        expected = np.vstack([load(path) for path in sorted(INPUTS.glob(f"arrays/*.{suffix}"))])
        data = svmkit.read(f"{INPUTS}/arrays/*.{suffix}", window=8, hop=8)
        np.testing.assert_array_equal(samples(data), expected)
    content = saved(savemat, {"a": X, "b": X[:9], "Fs": 200.0})
    with pytest.raises(SvmkitError, match="choose one with --sheet, of 'a', 'b'"):
        read(tmp_path, content)
    assert read(tmp_path, content, sheet="a", window=8).window.rate == 200


@pytest.mark.parametrize("name", ["Tiempo (s)", "time_elapsed", "Время", "seconds_elapsed"])
def test_a_clock_is_known_by_its_values(name, tmp_path):
    content = "\n".join([f"a,b,c,{name}", *(f"{row},{i / 50}" for i, row in enumerate(ROWS))])
    data = read(tmp_path, content, window=8, hop=8)
    np.testing.assert_array_equal(samples(data), X)
    assert data.window.rate == 50
    if name == "Время":
        with pytest.raises(SvmkitError, match="rises in even steps: give --keep"):
            read(tmp_path, content)
        assert read(tmp_path, content, keep=name).X.shape[1] == 4
    else:
        np.testing.assert_array_equal(read(tmp_path, content).X, X)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{row}\nthe gyro says {a} and {b}", "40 lines such as 'the gyro says .*' seem to hold readings"),
        ("#{i}@node7> {row}", "seem to be readings with text around them"),
        ("$IMU,{row}*{i:02d}", "seem to be readings with text around them"),
        ("{row} g", "seem to be readings with text around them"),
    ],
)
def test_readings_in_an_unknown_form_are_never_dropped(line, cause, tmp_path):
    lines = [line.format(row=row, i=i, a=X[i, 0], b=X[i, 1]) for i, row in enumerate(ROWS)]
    with pytest.raises(SvmkitError, match=cause) as refusal:
        read(tmp_path, "\n".join(lines))
    assert "--ignore" not in str(refusal.value)


@pytest.mark.parametrize(
    ("stems", "label", "classes"),
    [
        ("rest1 rest2 shake1", None, {"rest", "shake"}),
        ("speed_1 speed_2 speed_3", None, {"speed_1", "speed_2", "speed_3"}),
        ("inner_007 inner_014 normal", None, "--label file, or --label prefix"),
        ("inner_007 inner_014 normal", "prefix", {"inner", "normal"}),
        ("rest_1 rest_2 shake_1", "file", {"rest_1", "rest_2", "shake_1"}),
    ],
)
def test_numbered_files(stems, label, classes, tmp_path):
    for stem in stems.split():
        (tmp_path / f"{stem}.csv").write_text("\n".join(ROWS))
    if isinstance(classes, str):
        with pytest.raises(SvmkitError, match=classes):
            svmkit.read(tmp_path)
    else:
        data = svmkit.read(tmp_path, label=label)
        assert set(data.y) == set(svmkit.read(tmp_path, svmkit.train(data, C=1, gamma=1)).y) == classes


@pytest.mark.parametrize(
    ("word", "encoding"), [("норма", "cp1251"), ("正常", "shift_jis"), ("°C", "cp1252"), ("отказ1", "cp1251")]
)
@pytest.mark.parametrize("place", ["first", "last", "name"])
def test_text_is_never_garbled(word, encoding, place, tmp_path):
    labels = ["ok", "bad" if place == "name" else word] * 20
    rows = [f"{label},{row}" if place == "first" else f"{row},{label}" for row, label in zip(ROWS, labels, strict=True)]
    content = "\n".join([f"a,{word},c,label"] * (place == "name") + rows).encode(encoding)
    with pytest.raises(SvmkitError, match="--encoding"):
        read(tmp_path, content, task="classify")
    data = read(tmp_path, content, task="classify", encoding=encoding)
    assert data.y.tolist() == labels
    assert (word in data.feature_names) == (place == "name")


def test_stray_bytes_do_no_harm_where_nothing_is_used(tmp_path):
    rows = "\n".join(f"{row},{label}" for row, label in zip(ROWS, ["grün", "rot"] * 20, strict=True))
    for start in b"\xf0\xfe", b"\xf0\xfe boot\n# 20 \xb0C\n":
        data = read(tmp_path, start + rows.encode(), task="classify")
        np.testing.assert_array_equal(data.X, X)
        assert set(data.y) == {"grün", "rot"}
    assert read(tmp_path, b"a,b,\xb0C\n" + "\n".join(ROWS).encode(), ignore="3").feature_names == ("a", "b")
    np.testing.assert_array_equal(read(tmp_path, "\n".join(ROWS).encode("utf-16"), encoding="cp1252").X, X)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file", "save it with -v7"),
        (b"\x80\x04\x95abc", "pickle"),
        (np.random.default_rng(0).bytes(5000), "binary file"),
        (X.astype("<i2").tobytes(), "binary file"),
        ("\n".join(ROWS).encode("utf-16-le"), "--encoding utf-16"),
        (saved(np.save, np.array([{}], object)), "plain arrays"),
        (saved(np.save, X)[:-9], "save it again"),
        (json.dumps([{"a": 1}] * 9)[:-9], "not valid JSON"),
        (json.dumps([{"acc": 1}, {"gyro": 2}] * 9), "other fields than most"),
    ],
    ids=range(11),
)
def test_what_is_not_read_is_named(content, cause, tmp_path):
    with pytest.raises(SvmkitError, match=cause):
        read(tmp_path, content)


def test_an_unknown_encoding_is_refused(tmp_path):
    result = run("train", INPUTS / "named.arff", "--encoding", "klingon", "-o", tmp_path / "m.svmk")
    assert "--encoding 'klingon' is not known" in result.err


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs pseudo-terminals")
def test_a_serial_port_is_not_waited_for():
    ends = os.openpty()
    with pytest.raises(SvmkitError, match="svmkit record"):
        svmkit.read(os.ttyname(ends[1]))
    for end in ends:
        os.close(end)
