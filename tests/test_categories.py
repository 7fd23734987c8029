"""Categorical inputs, from files and data frames to the compiled header."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

import svmkit
from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.device import rig
from svmkit.device.calls import Call
from svmkit.errors import SvmkitError
from svmkit.report.explanation import explain
from tests.support import ROOT, require_tools, run


def pumps(count=400, seed=0):
    """The safe load depends on the mode, in no order that the modes' names have."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "load": random.uniform(0, 100, count).round(1),
            "mode": random.choice(["eco", "boost", "night", "test"], count, p=[0.4, 0.3, 0.29, 0.01]),
            "heat": random.normal(40, 5, count).round(2),
            "shift": random.choice(["early", "late"], count),
        }
    )
    margin = frame["load"] - frame["mode"].map({"boost": 50, "eco": 20, "night": 80, "test": 50})
    return frame, np.where(margin > 0, "strained", "fine"), margin.to_numpy()


FRAME, Y, MARGIN = pumps()
TEST, TEST_Y, _ = pumps(seed=1)
UNSEEN = TEST.assign(mode=["turbo", None, *TEST["mode"][2:]])


@pytest.fixture(scope="module")
def model():
    return svmkit.train(FRAME, Y, C=30, gamma=0.2, probability=True)


def test_a_data_frame_trains_as_scikit_learn_does_on_one_hot_columns(model):
    encoder = make_column_transformer((StandardScaler(), ["load", "heat"]), (OneHotEncoder(), ["mode", "shift"]))
    peer = make_pipeline(encoder, SVC(C=30, gamma=0.2)).fit(FRAME, Y)
    np.testing.assert_allclose(abs(model.scores(TEST)[:, 0]), abs(peer.decision_function(TEST)), atol=0.02)
    assert model.predict(TEST[["shift", "heat", "mode", "load"]]).tolist() == peer.predict(TEST).tolist()
    assert model.predict([[70.0, "eco", 40, "late"], [70.0, "night", 40, "late"]]).tolist() == ["strained", "fine"]
    assert model.in_range(UNSEEN[:3]).tolist() == [False, False, True]


def test_a_file_gives_the_same_model_and_it_survives_saving(model, tmp_path):
    FRAME.assign(label=Y).to_csv(tmp_path / "pumps.csv", index=False)
    UNSEEN.to_csv(tmp_path / "new.csv", index=False)
    trained = run("train", tmp_path / "pumps.csv", "-C", 30, "--gamma", 0.2, "-o", tmp_path / "m.svmk")
    assert "Categorical: 'mode' (boost, eco, night, test)" in trained.err
    loaded = svmkit.load(tmp_path / "m.svmk")
    np.testing.assert_allclose(loaded.scores(svmkit.read(tmp_path / "new.csv", loaded).X), model.scores(UNSEEN))
    assert (
        "2 rows with a value that training never saw" in run("predict", tmp_path / "m.svmk", tmp_path / "new.csv").err
    )


def test_which_columns_are_categorical(tmp_path):
    def read(frame, **options):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return svmkit.read(tmp_path / "t.csv", **options).layout.categories

    gears = FRAME.assign(gear=np.arange(400) % 3 * 5, shift=["early", "late", None, "late"] * 100, label=Y)
    assert read(gears).values[3:] == (("(missing)", "early", "late"), ())
    assert read(gears, categorical="gear").values[4] == ("0", "5", "10")
    for typos in (["n0.5", "err", *FRAME["load"][2:]], ["err"] * 300 + [0.5, 1.5] * 50):
        with pytest.raises(SvmkitError, match="line 2, column 'gear'"):
            read(gears.assign(gear=typos))
        with pytest.raises(SvmkitError, match="column 'gear' must hold numbers"):
            svmkit.train(FRAME.assign(gear=typos), Y)
    with pytest.raises(SvmkitError, match=r"'state' .* gives the label away"):
        read(gears.assign(state=np.char.upper(Y)))
    with pytest.raises(SvmkitError, match="--categorical mode"):
        read(FRAME, task="novelty")
    data = svmkit.read(ROOT / "tests/data/inputs/text-feature.csv", label="Machine failure")
    assert data.layout.categories.names[0] == "Grade"
    assert set(data.layout.categories.values[0]) == {"L", "M", "H"}


def test_explain_moves_a_category_as_a_whole(model):
    row = model.rows([70.0, "eco", 40, "late"])
    effects = {effect.name: effect.effect for effect in explain(model, row).features}
    assert set(effects) == {"load", "heat", "mode=eco", "shift=late"}
    assert "mode" in [effect.name for effect in explain(model, UNSEEN[:1]).features]
    without = model.scores([70.0, "unseen", 40, "late"])
    assert effects["mode=eco"] == pytest.approx((model.scores(row) - without)[0, 0])


@pytest.mark.parametrize("precision", ["float", "int16", "int8"])
def test_in_c_a_category_is_one_input_with_constants(model, precision):
    require_tools("gcc")
    header = render(make_plan(model, model.target(precision)), "pump")
    constants = {name: int(value) for name, value in re.findall(r"#define PUMP_(\w+) (\d+)\b", header)}
    assert (constants["N_FEATURES"], constants["FEATURE_SHIFT"], constants["VALUE_SHIFT_LATE"]) == (4, 3, 1)
    codes = [constants["MODE_ECO"], constants["MODE_NIGHT"], -0.0, 4, 1.5, 0.5, -1, 257, np.nan, np.inf]
    rows = np.array([[70.0, code, 40, 1] for code in codes])
    expected = model.rows([[70.0, mode, 40, "late"] for mode in ["eco", "night", "boost", *["unseen"] * 7]])

    def call(name, gives, n_outputs=0):
        return rig.run(header, Call(f"pump_{name}", "float", 4, gives, n_outputs), rows).values

    assert call("predict", "int").tolist() == model.class_indices(expected).tolist()
    assert call("in_range", "int").tolist() == [1] * 3 + [0] * 7
    np.testing.assert_allclose(call("probabilities", "float", 2), model.probabilities(expected), atol=0.05)
    if precision != "float":
        assert call("quantize", "int32_t", 4)[:, 1].tolist() == [*codes[:3], *[-(2**31)] * 7]


KINDS = {
    "searched": lambda: svmkit.train(FRAME, Y),
    "linear": lambda: svmkit.train(FRAME, Y, kernel="linear", C=10, clip=3),
    "projected": lambda: svmkit.train(FRAME, Y, C=10, gamma=0.2, pca=5, scale="robust"),
    "regression": lambda: svmkit.train(FRAME, MARGIN, C=100, gamma=0.1),
    "novelty": lambda: svmkit.train(FRAME),
    "rejecting": lambda: svmkit.train(FRAME, Y, C=10, gamma=0.2, reject=0.05),
}


@pytest.mark.parametrize("precision", ["float", "int16"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_verifies(kind, precision):
    require_tools("gcc")
    assert not svmkit.verify(KINDS[kind](), UNSEEN, precision=precision).faults(0.99)


@pytest.mark.parametrize("cpu", ["atmega328p", "cortex-m0plus"])
def test_a_shrunk_model_keeps_its_categories_and_its_budget(cpu):
    require_tools("avr-gcc", "simavr", "arm-none-eabi-gcc")
    small = svmkit.train(FRAME, Y, flash=3000, cpu=cpu)
    result, bound = svmkit.verify(small, UNSEEN[:60]), cost(make_plan(small, small.target()))
    assert (small.predict(TEST) == TEST_Y).mean() > 0.95
    assert not result.faults(0.99)
    assert (result.flash <= 3000, result.ram <= bound.ram, result.worst_cycles <= bound.cycles) == (True,) * 3


def test_learning_on_the_device_is_refused():
    with pytest.raises(SvmkitError, match="readings only"):
        svmkit.train(FRAME, adapt=True)


@pytest.mark.parametrize("with_rows", [True, False])
@pytest.mark.parametrize(
    ("blocks", "remainder", "after", "y"),
    [
        ([(OneHotEncoder(), ["shift", "mode"]), (StandardScaler(), ["load"])], "drop", [SVC()], Y),
        ([(OneHotEncoder(drop="first"), [1, 3])], "passthrough", [MinMaxScaler(), SVR()], MARGIN),
        ([(OneHotEncoder(drop="if_binary"), ["mode", "shift"])], MinMaxScaler(), [PCA(4), SVC(kernel="poly")], Y),
        ([(OneHotEncoder(), ["mode"]), (StandardScaler(), ["heat", "load"])], "drop", [LinearSVC()], Y),
        (None, None, [OneHotEncoder(), SVC()], Y),
    ],
)
def test_a_pipeline_with_an_encoder_imports(blocks, remainder, after, y, with_rows, tmp_path):
    require_tools("gcc")
    train, test = (frame if blocks else frame[["mode", "shift"]].to_numpy() for frame in (FRAME, TEST))
    first = [make_column_transformer(*blocks, remainder=remainder)] if blocks else []
    peer = make_pipeline(*first, *after).fit(train, y)
    svmkit.from_sklearn(peer, train if with_rows else None).save(tmp_path / "m.svmk")
    imported = svmkit.load(tmp_path / "m.svmk")
    expected = peer.predict(test) if y is MARGIN else -peer.decision_function(test)
    np.testing.assert_allclose(imported.scores(test)[:, 0], expected, atol=1e-8)
    assert imported.in_range(test).all()
    assert not svmkit.verify(imported, test, precision="int16" if with_rows else "float").faults(0.99)


@pytest.mark.parametrize("header", [True, False])
def test_a_table_with_no_numbers(header, tmp_path):
    FRAME[["mode", "shift"]].assign(label=Y).to_csv(tmp_path / "t.csv", index=False, header=header)
    data = svmkit.read(tmp_path / "t.csv", label="3")
    np.testing.assert_array_equal(data.X, pd.get_dummies(FRAME[["mode", "shift"]]))
    assert data.y.tolist() == Y.tolist()
