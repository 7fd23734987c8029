"""Learnt projections, one scale for features in one unit, and readings that are bytes."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import svmkit
from svmkit.budget import Budget
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import Shape
from svmkit.codegen.plan.tables import prediction_tables
from svmkit.device import rig
from svmkit.device.calls import Call, Calls
from svmkit.fitting.shrinking import descent
from svmkit.fitting.shrinking.capacity import Capacity
from svmkit.fitting.shrinking.examples import Rows, gather
from svmkit.fitting.shrinking.projection import Projected
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from tests.codegen.compiling import SANITIZED, answers
from tests.codegen.synthetic import wild_rows
from tests.support import require_tools, run

X, Y = load_digits(return_X_y=True)
TEST = np.arange(len(X)) % 3 == 0


@cache
def images():
    """The digits at 24 x 24 pixels, as bytes, and a model of them in 6 kB."""
    noise = np.random.default_rng(0).normal(0, 10, (len(X), 576))
    pixels = np.clip(np.rint(15 * np.kron(X.reshape(-1, 8, 8), np.ones((3, 3))).reshape(-1, 576) + noise), 0, 255)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(descent, "_MOST_STEPS", 500)
        return pixels[TEST], svmkit.train(pixels[~TEST], Y[~TEST], C=10, flash="6k")


def test_a_shared_scale_is_the_kernel_on_the_raw_readings():
    model = svmkit.train(X[~TEST], Y[~TEST], scale="shared", C=10, gamma=0.02)
    peer = SVC(C=10, gamma=0.02 / X[~TEST].var(axis=0).mean()).fit(X[~TEST], Y[~TEST])
    assert np.array_equal(model.predict(X[TEST]), peer.predict(X[TEST]))
    assert model.in_range(np.full((1, 64), 16)).all()  # though some pixels were never lit


def test_the_search_shares_a_scale_only_among_features_in_one_unit():
    assert svmkit.train(X, Y).transform.method == "shared"
    assert svmkit.train(X * 2.0 ** (np.arange(64) % 7), Y).transform.method != "shared"


def test_digits_in_2k():
    require_tools("arm-none-eabi-gcc")
    small = from_bytes(to_bytes(svmkit.train(X[~TEST], Y[~TEST], flash="2k")))
    result = svmkit.verify(small, X[TEST], Y[TEST])
    assert small.transform.projection is not None and result.flash <= 2048
    assert result.accuracy >= 0.97 and result.agreement == 1 and not result.faults(1)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "atmega328p"])
def test_bytes_go_in_as_they_are_with_little_stack(cpu):
    require_tools("arm-none-eabi-gcc", "avr-gcc", "simavr")
    pixels, small = images()
    header, plan = svmkit.export_c(small), make_plan(small)
    done = rig.run(header, Call("model_scores_uint8", "uint8_t", 576, "float", 10), pixels[:5], cpu, count=0)
    np.testing.assert_array_equal(done.values, plan.scores(pixels[:5]))
    assert done.ram < 400
    assert rig.run(header, Calls.of(small).self_test, np.empty((1, 0)), cpu, count=0).values[0] == 1
    assert not {table.name for table in prediction_tables(plan) if table.size and len(table.values) == 576} - {"mixing"}
    assert np.mean(plan.predict(pixels) == Y[TEST]) > 0.95


def test_export_lists_the_optional_calls_and_they_cost_little(tmp_path):
    require_tools("arm-none-eabi-gcc")
    small = images()[1]
    small.save(tmp_path / "m.svmk")
    said = run("export", tmp_path / "m.svmk", "-o", tmp_path / "model.h").out
    header, call = (tmp_path / "model.h").read_text(), Calls.of(small).predict
    for name, arguments, most in ("in_range", "x", 200), ("self_test", "", 2000):
        both = f"static inline int both(const float *x) {{ return model_predict(x) + model_{name}({arguments}); }}"
        added = rig.flash_bytes(header + both, replace(call, function="both"), small.cpu)
        added -= rig.flash_bytes(header, call, small.cpu)
        stated = int(re.search(rf"model_{name} ([\d,]*\d)", said)[1].replace(",", ""))
        assert added < most and abs(stated - added) < 0.25 * most


@pytest.mark.parametrize(("width", "task"), [(10, "classify"), (40, "regress"), (40, "classify")])
def test_a_projection_of_awkward_columns_is_held_exactly_and_within_its_bound(width, task, monkeypatch):
    monkeypatch.setattr(descent, "_MOST_STEPS", 200)
    random = np.random.default_rng(width)
    rows = random.standard_t(3, (500, width))
    y = np.sin(rows[:, :4].sum(axis=1))
    rows = rows * 10.0 ** random.integers(-3, 5, width) + 1e3 * (np.arange(width) % 5 == 0)
    rows[:, -1], rows[::50, 1] = 7, np.nan
    full = svmkit.train(rows, y if task == "regress" else y > 0, C=3)
    shape = Shape("int8", 20, 1, "size", 6, 8 if width < 20 else 4)
    examples = gather(full, Rows(rows, None, np.ones(500)), full.vectors[:0], random, lambda *_: None)
    small = replace(descent.fit(full, examples, shape, descent.IMITATION, 0, lambda _: None), check_rows=rows[1:30])
    plan, tried = make_plan(small), np.vstack([rows[:60], wild_rows(small, rows[1:])])
    assert plan.kernel.mixing.bits == shape.mixing_bits
    assert cost(plan).most_flash <= Capacity.of(full).cost(shape, Budget.of()).most_flash
    np.testing.assert_array_equal(answers(plan, tried, flags=SANITIZED).scores, plan.scores(tried))
    assert np.abs(plan.scores(tried) - small.scores(tried)).max() < 0.05 * small.scores(rows).std()


def test_a_projected_model_can_be_shrunk_again(monkeypatch):
    monkeypatch.setattr(descent, "_MOST_STEPS", 400)
    pixels, small = images()
    smaller = svmkit.shrink(small, pixels, flash="4k")
    assert cost(make_plan(smaller)).most_flash <= 4096
    assert np.mean(smaller.predict(pixels) == small.predict(pixels)) > 0.95


def test_the_projections_gradient_is_the_slope_of_the_outputs():
    full, random = svmkit.train(X[:300], Y[:300], C=1), np.random.default_rng(0)
    examples = gather(full, Rows(X[:300], None, np.ones(300)), full.vectors[:0], random, lambda *_: None)
    network = Projected(full, examples, Shape("int8", 12, 10, "size", 4, 4), random)
    points, errors = examples.points[:20].astype(float), random.normal(size=(20, 10))
    start = np.sum(network.forward(points) * errors)
    slope, before = network.backward(errors)["mixing"], network.parts["mixing"].astype(float)
    network.parts["mixing"] += (1e-4 * np.sign(slope) * np.abs(before).mean()).astype(np.float32)
    change = np.sum(slope * (network.parts["mixing"] - before))
    assert np.sum(network.forward(points) * errors) - start == pytest.approx(change, rel=0.02)


@pytest.mark.parametrize(("kind", "low"), [("int16", -20_000), ("uint16", 20_000)])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_counts_go_in_as_they_are(kind, low, kernel):
    rows = np.random.default_rng(0).integers(low, low + 40_000, (200, 5))
    model = svmkit.train(rows, rows[:, 0] > rows[:, 1], C=1, kernel=kernel)
    rows = np.vstack([rows, np.full((2, 5), [[np.iinfo(kind).min], [np.iinfo(kind).max]])])
    call, header = Call(f"model_scores_{kind}", f"{kind}_t", 5, "float", 1), svmkit.export_c(model, "int16")
    got = rig.run(header, call, rows, flags=SANITIZED).values
    np.testing.assert_array_equal(got, make_plan(model, "int16").scores(rows))
    assert "predict_uint8" not in header


def test_a_window_of_counts_goes_in_as_it_is():
    y = np.arange(60) % 3
    windows = np.rint(np.random.default_rng(0).normal(size=(60, 40, 2)) * 500 * (1 + y)[:, None, None])
    model = svmkit.train(windows, y, C=1, features="std,mad")
    call = Call("model_predict_window_int16", "int16_t", 80, "int")
    got = rig.run(svmkit.export_c(model, "int8"), call, windows, flags=SANITIZED).values
    np.testing.assert_array_equal(got, model.class_indices(windows))
