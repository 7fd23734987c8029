"""Flash, RAM and time, alone and together, against the compiled header."""

import json
import re

import numpy as np
import pytest
from sklearn.datasets import make_moons

import svmkit
from svmkit import SvmkitError, workflow
from svmkit.budget import Budget
from svmkit.fitting.shrinking import descent
from tests.random_builds import build
from tests.support import require_tools, run

X, Y = make_moons(600, noise=0.3, random_state=0)
X = np.column_stack([X, np.random.default_rng(0).normal(size=(600, 4))])


@pytest.fixture(autouse=True)
def _hurried(monkeypatch):
    monkeypatch.setattr(descent, "_MOST_STEPS", 150)


@pytest.fixture
def _tools():
    require_tools("arm-none-eabi-gcc", "riscv64-unknown-elf-gcc", "avr-gcc", "simavr")


@pytest.fixture
def table(tmp_path):
    np.savetxt(tmp_path / "rows.csv", np.column_stack([X, Y]), "%g", ",", header="a,b,c,d,e,f,label", comments="")
    return tmp_path / "rows.csv"


def shaking(axes=6, length=150):
    y = np.arange(60) % 3
    return np.random.default_rng(0).normal(size=(60, length, axes)) * (1 + y)[:, None, None], y


@pytest.mark.parametrize("seed", range(28))
def test_a_random_build_keeps_within_its_bounds_and_they_within_its_budget(seed, _tools):
    done = build(seed, extras=seed >= 21)
    assert np.less_equal(done.measured, done.bounds).all() and np.less_equal(done.bounds, done.limits).all()
    assert np.less(done.bounds, 2 * np.array(done.measured) + 100).all()


@pytest.mark.parametrize(("text", "cycles"), [("250us", 12_000), ("1.5 ms", 72_000), (".1S", 4_800_000), ("10µs", 480)])
def test_a_time_becomes_cycles(text, cycles):
    assert Budget.of(time=text, mhz=48).cycles == cycles


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "500"}, "with its unit"),
        ({"time": 0.001}, "with its unit"),
        ({"ram": "lots"}, "--ram lots is not a size"),
        ({"time": "1ms", "mhz": 48e6}, "in megahertz"),
        ({"mhz": float("nan")}, "in megahertz"),
        ({"ram": "1k", "cpu": "host"}, "cortex-m33"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(SvmkitError, match=message):
        svmkit.train(X, Y, **options)


def test_the_commands_meet_a_time_and_the_model_remembers_its_clock(table, tmp_path, _tools):
    model = tmp_path / "m.svmk"
    trained = run("train", table, "-C", 1, "--time", "100us", "--mhz", 24, "--ram", 256, "-o", model)
    assert "On cortex-m0plus at 24 MHz, in int8: at most" in trained.out.splitlines()[-1]
    [result] = json.loads(run("verify", model, table, "--json").out)["results"]
    assert 1500 < result["cycles"] <= result["worst_cycles"] <= 2400 and result["ram"] <= 256
    assert result["worst_microseconds"] == result["worst_cycles"] / 24
    assert run("shrink", model, table, "--time", "50us", "-o", model.with_stem("less")).status == 0
    assert svmkit.verify(svmkit.load(model.with_stem("less")), X).worst_cycles <= 1200


@pytest.mark.parametrize("option", [{"time": "1us"}, {"ram": 8}, {"flash": 50, "ram": 8, "time": "1us"}])
def test_an_impossible_budget_is_refused_before_training_with_one_that_works(option, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SvmkitError, match="smallest budget that works") as refusal:
        patch.setattr(workflow, "fit_full_model", None)
        svmkit.train(X, Y, **option)
    named = dict(re.findall(r"--(\w+) (\w+)", str(refusal.value)))
    assert named.keys() == option.keys()
    assert svmkit.train(X, Y, C=1, **named).record.origin == "shrunk"


def test_a_chip_alone_is_a_budget_and_a_core_alone_is_remembered(_tools):
    wide = np.column_stack([X, np.random.default_rng(1).normal(size=(600, 90))])
    result = svmkit.verify(svmkit.train(wide, Y, C=1, cpu="atmega328p"), wide[:8])
    assert result.flash <= 24 * 1024 and result.ram <= 2048 - 256
    full = svmkit.train(wide, Y, C=1, cpu="cortex-m3")
    assert (full.record.origin, full.cpu, full.precision) == ("trained", "cortex-m3", None)


def test_a_state_that_the_chip_cannot_hold_is_refused_with_the_real_remedy(_tools):
    windows, y = shaking()
    options = {"features": ["std", "crossings"], "C": 1, "hop": 25}
    with pytest.raises(SvmkitError, match=r"state takes 2,\d+ bytes, so give a longer --hop"):
        svmkit.train(windows, y, flash="8k", cpu="atmega328p", **options)
    with pytest.raises(SvmkitError, match="shrinking cannot cut that"):
        svmkit.verify(svmkit.train(windows, y, **options), windows[:1], cpu="atmega328p", precision="int8")


@pytest.mark.parametrize("hop", [25, 38, 150])
def test_a_stream_that_trains_for_a_chip_runs_on_it(hop, _tools):
    windows, y = shaking()
    model = svmkit.train(windows, y, features="std,min,max,mad,segments:3", hop=hop, rate=100, C=1, cpu="atmega328p")
    result = svmkit.verify(model, windows[:2])
    assert result.ram <= 2048 - 256 and result.push_cycles <= result.worst_push_cycles < result.cycles
    assert result.processor_share == pytest.approx(100 * (result.push_cycles + result.cycles / hop) / 16e6)


def test_train_ends_with_the_cost_and_the_option_that_cuts_a_large_one(table, tmp_path, _tools):
    *_, stated, advice = run(
        "train", table, "-C", 1, "--cpu", "cortex-m3", "--mhz", 1, "-o", tmp_path / "m"
    ).out.splitlines()
    flash, ram, milliseconds = (float(own.replace(",", "")) for own in re.findall(r"([\d,.]+) (?:bytes|of|ms)", stated))
    result = svmkit.verify(svmkit.load(tmp_path / "m"), X, precision="int8")
    assert np.less_equal([result.flash, result.ram, result.worst_microseconds], [flash, ram, 1000 * milliseconds]).all()
    assert "add --time 1ms" in advice
