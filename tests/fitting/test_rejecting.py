"""Classifiers that can answer `unknown`."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_digits

import svmkit
from svmkit.codegen.plan import make_plan
from svmkit.device import rig
from svmkit.device.calls import Call, Calls
from svmkit.errors import SvmkitError
from tests.codegen.compiling import SANITIZED, answers
from tests.codegen.synthetic import KERNELS, PRECISIONS, random_model, wild_rows
from tests.events.gestures import AXES, clips, gesture, stream, write_log
from tests.support import require_tools, run
from tests.watching.machines import write

CENTRES = np.array([[0, 0, 0, 0], [6, 0, 6, 0], [0, 6, 6, 0], [6, 6, -3, 5]])


def blobs(count, seed, n_classes=3):
    y = np.arange(count) % n_classes
    return CENTRES[y] + np.random.default_rng(seed).normal(size=(count, 4)), y


@cache
def digits(**options):
    """Without 1, 4 and 7."""
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order], y[order]
    training = (np.arange(len(y)) % 3 > 0) & ~np.isin(y, [1, 4, 7])
    return svmkit.train(X[training], y[training], reject=0.05, C=10, **options), X[~training], y[~training]


@pytest.mark.parametrize(
    "options", [{}, {"vectors": 12}, {"kernel": "poly"}, {"n_classes": 2}, {"rate": 0.15}], ids=str
)
def test_about_that_share_of_known_rows_is_rejected_and_a_new_class_is(options):
    options = dict(options)
    n_classes, rate, vectors = options.pop("n_classes", 3), options.pop("rate", 0.05), options.pop("vectors", None)
    model = svmkit.train(*blobs(1200, 0, n_classes), reject=rate, C=1, **options)
    model = svmkit.shrink(model, *blobs(1200, 0), vectors=vectors) if vectors else model
    X, y = blobs(6000, 1, n_classes)
    got = model.predict(X)
    assert np.mean(got == "unknown") == pytest.approx(rate, rel=0.4)
    assert np.mean((got == y) | (got == "unknown")) > 0.995
    if "kernel" not in options:
        assert np.mean(model.predict(X[y == 0] + CENTRES[3]) == "unknown") > 0.9


def test_a_linear_model_keeps_its_accuracy_and_stays_linear_when_shrunk():
    model = svmkit.train(*blobs(600, 0), reject=0.05, kernel="linear", flash=1500)
    X, y = blobs(3000, 1)
    assert model.kernel.name == "linear" and 0.92 < np.mean(model.predict(X) == y) < 0.98


def test_unseen_digits_are_unknown_in_the_header_within_its_budget():
    require_tools("arm-none-eabi-gcc")
    model, X, y = digits(flash="4k", probability=True)
    got = svmkit.verify(model, X[:150])
    assert got.flash <= 4096 and not got.faults(0.99) and got.matches_reference
    figures = svmkit.evaluate(model, X, y)
    assert 0.01 < figures["rejected_rate"] <= 0.08 and figures["unknown_caught_rate"] > 0.65
    probabilities = model.probabilities(np.vstack([X, X[:1] + 1000]))
    np.testing.assert_array_equal(probabilities[:-1].argmax(axis=1), model.class_indices(X))
    assert probabilities[-1, model.unknown] > 0.99 and figures["log_loss"] < 1


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_row_out_of_range_is_unknown_through_every_call(kernel, precision):
    require_tools("gcc")
    model, X = random_model(3, kernel, "argmax", n_classes=4, gaps=True, clip=kernel == "poly")
    model = replace(model, reject=0.05)
    X = np.vstack([X, wild_rows(model, X)])
    plan, outside = make_plan(model, precision), ~model.in_range(X)
    got = answers(plan, X, flags=SANITIZED)
    assert got.self_test and outside.sum() > 15 and (np.isnan(X).any(axis=1) & ~outside).any()
    for found in model.class_indices(X), got.predict, got.probabilities.argmax(axis=1):
        assert (found[outside] == 3).all() and np.mean(found == model.class_indices(X)) > 0.97
    if precision != "float":
        np.testing.assert_array_equal(got.scores, plan.scores(X).astype(np.float32))
        np.testing.assert_array_equal(got.scores_fixed, plan.scores_fixed(plan.quantize(X)))
        assert (got.predict_fixed[outside] == 3).all()


def test_the_calls_on_bytes_check_the_range_too():
    require_tools("cc")
    model, X, _ = digits(flash="4k", probability=True)
    X = X[:40].copy()
    X[:10, 20], X[10:20, 20] = 33, 32  # the training range is 0 to 16
    header = svmkit.export_c(model)
    got = rig.run(header, Call("model_predict_uint8", "uint8_t", 64, "int"), X).values
    np.testing.assert_array_equal(got, rig.run(header, Calls.of(model).predict, X).values)
    assert (got[:10] == model.unknown).all() and (got[10:20] != model.unknown).any()


def test_a_class_called_unknown_is_the_one_and_labels_keep_their_type(tmp_path):
    X, y = blobs(800, 0, 4)
    model = svmkit.train(X, np.array(["a", "Unknown", "z", "b"])[y], reject=0.05, C=1)
    assert model.class_names == ("a", "b", "z", "Unknown") and np.mean(model.class_indices(X[y == 1]) == 3) > 0.95
    svmkit.train(*blobs(300, 0), reject=0.05, C=1).save(tmp_path / "m.svmk")
    assert svmkit.load(tmp_path / "m.svmk").predict([*CENTRES[:3], [99, 0, 0, 0]]).tolist() == [0, 1, 2, "unknown"]


def test_the_commands_try_it_on_classes_that_are_left_out(tmp_path):
    X, y = blobs(900, 0, 4)
    data, file = write(tmp_path / "rows.csv", X, list("pqrs"), y.astype(str)), tmp_path / "m.svmk"
    options = "--classes", "0,1,2", "--holdout", 0.3, "--reject", 0.05, "--report", tmp_path / "report.html"
    done = run("train", data, *options, "--flash", "2k", "-o", file)
    assert done.status == 0 and "unknown rows caught" in done.out and "not in training (3)" in done.out, done.err
    figures = json.loads(run("eval", file, data, "--json").out)
    assert figures["unknown_caught_rate"] > 0.9 and figures["accuracy"] > 0.9
    assert run("predict", file, data).out.split()[1:5] == ["0", "1", "2", "unknown"]
    far = write(tmp_path / "far.csv", X[:1] + 99, list("pqrs"))
    assert "out of range" in run("explain", file, far).err
    assert "#define M_CLASS_UNKNOWN 3" in svmkit.export_c(svmkit.load(file), name="m")
    assert run("export", file, "--target", "libsvm", "-o", tmp_path / "m.txt").status == 1


def test_a_new_gesture_in_a_stream_is_unknown_and_known_ones_are_still_caught(tmp_path):
    require_tools("cc")
    model = svmkit.train(*clips(25), events=["wave", "tap"], rate=100, feature_names=AXES, reject=0.05, flash="8k")
    assert model.class_names == ("wave", "tap", "unknown", "background")
    log = svmkit.read(write_log(tmp_path / "log.csv", *stream(30)), model)
    figures, got = svmkit.evaluate(model, log), svmkit.verify(model, log, cpu="host")
    assert figures["caught"] + figures["rejected"] == 60 and figures["rejected"] <= 9 and figures["false_events"] == 0
    assert not got.faults(1.0) and (got.caught, got.false_events) == (figures["caught"], 0)
    random, rest = np.random.default_rng(0), [340, 340, 410]
    both = [gesture("wave", random) + gesture("tap", random) - rest for _ in range(10)]
    samples = np.vstack(
        [part for odd in both for part in (gesture("rest", random, 100), odd, gesture("rest", random, 60))]
    )
    labels = [label for _, label in svmkit.detect(model, samples)]
    assert labels.count("unknown") > len(labels) / 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reject": 5}, "between 0 and 1"),
        ({"reject": 0.001}, "no reject rate below"),
        ({"reject": 0.1, "task": "regress"}, "for --task classify"),
    ],
)
def test_what_cannot_be_met_is_refused(options, words):
    with pytest.raises(SvmkitError, match=words):
        svmkit.train(*blobs(90, 0), C=1, **options)
