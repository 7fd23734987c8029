"""The alarm, its figures, and the commands that show them."""

import csv
import io
import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmkit
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.device import watching
from svmkit.report.alarms import alarm_figures
from svmkit.signals.alarm import Alarm
from tests.codegen.compiling import SANITIZED
from tests.codegen.synthetic import PRECISIONS
from tests.support import require_tools, run
from tests.watching.machines import LENGTH, RATE, motor, readings, windows, write

AXES = ["ax", "ay", "az"]


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 12), st.integers(0, 12))
def test_the_alarm_is_on_while_enough_of_the_latest_are_anomalies(flags, needed, more):
    wanted = [sum(flags[: at + 1][-needed - more :]) >= needed for at in range(len(flags))]
    assert Alarm(needed, needed + more).on(np.array(flags)).tolist() == wanted


def test_the_figures_count_each_false_alarm_once_and_time_each_fault():
    flagged = np.array([mark != "." for mark in "..xxx......x.....FFFF.......F......"])
    faulty = np.array([mark != "." for mark in "................FFFFF.......FF....."])
    window = SimpleNamespace(length=200, hop=100, rate=50)
    figures = alarm_figures(Alarm(2, 3), Alarm(2, 3).on(flagged), faulty, window)
    assert (figures["false_alarms"], figures["faults"], figures["faults_caught"]) == (1, 2, 1)
    assert (figures["alarm_rate_normal"], figures["alarm_rate_anomalous"]) == (3 / 24, 3 / 7)
    assert (figures["false_alarms_per_hour"], figures["delay_rows"], figures["delay_seconds"]) == (
        pytest.approx(75),
        3,
        8,
    )


def test_one_knock_raises_no_alarm_however_the_windows_overlap():
    model = svmkit.train(windows(motor(100, 0)), rate=RATE, hop=32)
    samples = motor(20, 1)
    samples[1000:1010] += 100 * (-1) ** np.arange(10)[:, None]
    watched = svmkit.watch(model, model.window.extract_stream(samples))
    assert model.window.spectrum and watched.flagged.sum() >= 4 and not watched.alarm.any()


@pytest.mark.parametrize(("precision", "alarm"), list(zip(PRECISIONS, ["1/1", "3/8", "100/255"], strict=True)))
def test_the_header_of_a_model_that_does_not_adapt_sounds_and_names_the_feature(precision, alarm):
    require_tools("cc")
    model, X = svmkit.train(readings(300, 0), alarm=alarm), readings(900, 1)
    X[200:450, 4] -= 9e4
    plan = make_plan(model, precision)
    got = watching.on_the_host(render(plan), plan, X, np.zeros(len(X), bool), flags=SANITIZED)
    np.testing.assert_array_equal(got.alarm, model.alarm.on(got.flagged))
    np.testing.assert_array_equal(got.furthest, svmkit.watch(model, X).furthest)
    assert got.alarm[300:450].all() and got.alarm[750:].mean() < 0.1 and (got.furthest[200:450] == 4).all()


@pytest.fixture(scope="module")
def pump(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pump")
    bench, file = write(folder / "bench.csv", motor(100, 0), AXES), folder / "pump.svmk"
    samples = np.vstack([motor(70, 1, turn=30, gain=1.15), motor(20, 2, turn=30, gain=1.15, fault=True)])
    site = write(folder / "site.csv", samples, AXES, np.repeat(["normal", "bent"], [70 * LENGTH, 20 * LENGTH]))
    options = "--task", "novelty", "--window", LENGTH, "--rate", RATE, "--adapt", "--report", folder / "report.html"
    done = run("train", bench, *options, "-o", file)
    assert done.status == 0, done.err
    return SimpleNamespace(folder=folder, bench=bench, site=site, file=file)


def test_eval_tries_an_installation_before_and_after_learning(pump):
    before, after = (
        run("eval", pump.file, pump.site, "--label", "state", "--json", *more) for more in ([], ["--learn", 30])
    )
    assert json.loads(before.out)["alarm_rate_normal"] > 0.9 and "--learn 30" in before.err
    after = json.loads(after.out)
    assert (after["n_rows"], after["n_learnt"], after["false_alarms_per_hour"], after["faults_caught"]) == (
        60,
        30,
        0,
        1,
    )
    assert after["delay_seconds"] == 3 * LENGTH / RATE and after["n_out_of_range"] == 0
    assert (
        "alarm 3/5: on for 90.00% of anomalous"
        in run("eval", pump.file, pump.site, "--label", "state", "--learn", 30).out
    )


def test_predict_marks_what_it_learnt_and_can_replace_its_own_output(pump, tmp_path):
    for _ in range(2):
        done = run("predict", pump.file, pump.site, "--learn", 30, "--scores", "-o", tmp_path / "out.csv")
        assert done.status == 0, done.err
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
    assert [row["alarm"] for row in rows] == [""] * 30 + ["0"] * 42 + ["1"] * 18
    assert {row["prediction"] for row in rows[:30]} == {"learning"} and "65.625-78.125Hz" in rows[-1]["furthest"]
    assert all((float(row["score"]) < 0) == (row["prediction"] == "anomaly") for row in rows[30:])


def test_verify_learns_in_every_precision(pump):
    require_tools("cc")
    results = json.loads(run("verify", pump.file, pump.site, "--label", "state", "--learn", 30, "--json").out)[
        "results"
    ]
    assert [(own["matches_reference"], own["learnt"], own["alarm_rate_anomalous"]) for own in results] == [
        (True, 30, 0.9)
    ] * 3


@pytest.mark.parametrize("alarm", ["5/3", "0/5", "3", "3/256", "often"])
def test_a_bad_alarm_is_one_line(alarm, pump, tmp_path):
    done = run("train", pump.bench, "--task", "novelty", "--alarm", alarm, "-o", tmp_path / "m.svmk")
    assert done.status == 1 and done.err.count("\n") == 1 and "K/N" in done.err


def test_the_alarm_can_be_left_out():
    model = svmkit.train(windows(motor(60, 0)), alarm="none")
    assert model.alarm is None and "model_detect" not in svmkit.export_c(model)
