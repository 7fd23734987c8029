"""Windows never span a break, and overlapping ones never fall into two groups."""

import json

import numpy as np
import pytest

import svmkit
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_for_model, read_training
from svmkit.errors import SvmkitError
from tests.support import ROOT, public_data, run


def log(count, first=0, step=10, label=None, header="timestamp,n,noise"):
    """Column n numbers the samples, so a window shows where it came from."""
    noise = np.random.default_rng(first).normal(size=count)
    rows = [f"{i * step},{first + i},{noise[i]:.3f}" + (f",{label}" if label else "") for i in range(count)]
    return "\n".join(([header] if header else []) + rows) + "\n"


def read(folder, files, **options):
    for name, content in files.items():
        (folder / name).write_text(content)
    return read_training(folder, ReadOptions(keep=["n"], **options))


def test_a_window_never_spans_a_file_a_blank_line_or_a_restart_of_the_clock(tmp_path):
    first = log(25) + "\n" + log(12, 100, header=None) + log(15, 200, header=None)
    data = read(tmp_path, {"a.1.csv": first, "a.2.csv": log(9, 300), "b.1.csv": log(10, 400)}, window=10)
    assert data.windows[:, :, 0].tolist() == [list(range(n, n + 10)) for n in (0, 10, 100, 200, 400)]
    assert (data.y.tolist(), data.window.axes, data.window.rate) == ([*"aaaab"], ("n", "noise"), 100)
    assert data.origins[2].endswith("a.1.csv:28")
    assert "skipped 1 recording of less than a window" in data.notes[2]
    np.testing.assert_array_equal(data.X, data.window.extract(data.windows))


def test_a_window_never_spans_a_change_of_label_or_a_gap(tmp_path):
    rows = [f"{'' if i == 43 else i},{'ab'[i // 25]}" for i in range(50)]
    data = read(tmp_path, {"log.csv": "\n".join(["n,label", *rows, ""])}, window=10)
    assert (data.windows[:, 0, 0].tolist(), data.y.tolist()) == ([0, 10, 25], [*"aab"])
    assert "1 window with a missing sample" in data.notes[2]


@pytest.mark.parametrize("hop", [1, 3, 5, 10, 14])
def test_groups_share_no_sample(hop, tmp_path):
    files = {"long.csv": log(900), **{f"many.{i}.csv": log(40, 1000 + 100 * i) for i in range(5)}}
    data = read(tmp_path, files, window=10, hop=hop)
    owners = {}
    for window, group in zip(data.windows[:, :, 0], data.groups, strict=True):
        assert all(owners.setdefault(sample, group) == group for sample in window)
    assert [len(set(data.groups[data.y == label])) for label in ("long", "many")] == [10, 5]


@pytest.mark.parametrize(
    ("name", "step", "rate"), [("time_s", 0.02, 50), ("micros", 500, 2000), ("time", 0.004, 250), ("t", 16, 62.5)]
)
def test_the_rate_comes_from_the_times(name, step, rate, tmp_path):
    files = {"a.csv": log(30, step=step, header=f"{name},n,noise")}
    assert read(tmp_path, files, window=10, task="novelty").window.rate == rate
    assert read(tmp_path, files, window=10, task="novelty", rate=7).window.rate == 7


def test_rates_that_disagree_are_reported(tmp_path):
    data = read(tmp_path, {"a.csv": log(30), "b.csv": log(30), "c.csv": log(30, step=20)}, window=10)
    assert "1 of 3 recordings differ from 100 Hz" in data.notes[-1]
    assert "c.csv:2 at 50 Hz" in data.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 31}, "longest unbroken recording in 2 files has 30"),
        ({"window": 1}, "--window must be from 2"),
        ({"window": 10, "hop": 0}, "--hop must be from 1"),
        ({"window": 10, "features": ["median"]}, "--features has no 'median'"),
        ({"window": 10, "features": ["bands"]}, "bands need a --window of 32"),
        ({"hop": 5}, "give --window too"),
    ],
)
def test_options_that_do_not_suit_are_refused(options, message, tmp_path):
    with pytest.raises(SvmkitError, match=message):
        read(tmp_path, {"a.csv": log(30), "b.csv": log(30)}, **options)


def test_a_class_with_no_whole_window_is_not_dropped_in_silence(tmp_path):
    with pytest.raises(SvmkitError, match="class 'c' has no whole window of 10 samples"):
        read(tmp_path, {"a.csv": log(30), "b.csv": log(30), "c.csv": log(9)}, window=10)


def test_the_commands_work_from_raw_samples(tmp_path):
    rng, folder, path = np.random.default_rng(0), tmp_path / "recordings", tmp_path / "m.svmk"
    folder.mkdir()
    for name, size in (("calm", 1), ("rough", 4)):
        np.savetxt(folder / f"{name}.csv", rng.normal(0, size, (800, 2)), "%.3f", ",", header="p,q", comments="")
    trained = run("train", folder, "--window", 40, "--hop", 20, "-C", 1, "--holdout", 0.3, "-o", path, "--json")
    assert json.loads(trained.out)["test"]["accuracy"] == 1
    model = svmkit.load(path)
    data = read_for_model(folder / "rough.csv", model, need_label=True)
    assert model.predict(data.windows).tolist() == data.y.tolist() == ["rough"] * 39
    assert [line[:4] for line in run("predict", path, folder / "calm.csv").out.splitlines()[1:]] == ["calm"] * 39


@pytest.mark.parametrize(("name", "windows"), [("gesture_3class", 31), ("gesture_crlf", 20)])
def test_public_gestures_are_read_as_they_are(name, windows):
    data = read_training(public_data(f"recordings/{name}"), ReadOptions(window=119))
    assert (data.windows.shape, len(set(data.groups))) == ((windows, 119, 6), windows)


def test_a_hop_is_refused_for_a_model_without_windows():
    model = svmkit.load(ROOT / "models" / "iris_example.svmk")
    with pytest.raises(svmkit.SvmkitError, match="--hop is for"):
        read_for_model(ROOT / "models" / "iris.csv", model, ReadOptions(hop=3))
