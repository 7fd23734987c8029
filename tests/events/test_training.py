"""Models of events, as a user trains and judges them."""

import csv
import io
import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import svmkit
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.errors import SvmkitError
from svmkit.fitting.events.groups import grouped
from tests.events.gestures import EVENTS, LENGTH, clips, stream, write_log
from tests.support import require_tools, run

UNO = "--flash", "20k", "--cpu", "atmega328p"
QUICK = "--window", "50", "--hop", "5", "--features", "segments:5"


@pytest.fixture(scope="module")
def wand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wand")
    (takes := folder / "takes").mkdir()
    for number, (clip, label) in enumerate(zip(*clips(15), strict=True)):
        write_log(takes / f"{label}.{number}.csv", clip)
    log, file = write_log(folder / "log.csv", *stream(10)), folder / "wand.svmk"
    budget = "--flash", "8k", "--cpu", "atmega328p", "--report", folder / "report.html"
    done = run("train", takes, "--events", "wave,tap", *budget, "--test", log, "-o", file)
    assert done.status == 0, done.err
    return SimpleNamespace(folder=folder, takes=takes, log=log, file=file, said=done.out, model=svmkit.load(file))


def judged(*arguments):
    done = run("eval", *arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_clips_give_a_model_that_catches_each_event_in_a_stream_once(wand):
    result = judged(wand.file, wand.log)
    assert (result["events"], result["caught"], result["false_events"], result["false_per_hour"]) == (20, 20, 0, 0)
    assert "caught 20 of 20" in wand.said and wand.model.class_names == ("wave", "tap", "background")
    window = wand.model.window
    assert abs(result["delay_samples"] - wand.model.detector.delay(window.length, window.hop)) <= 2 * window.hop
    assert (wand.folder / "report.html").read_text().count("<img") == 2


def test_predict_lists_each_event_at_its_time(wand, tmp_path):
    samples, labels = stream(10)
    starts = [at for at in np.flatnonzero(labels[1:] != labels[:-1]) + 1 if labels[at] in EVENTS]
    for _ in range(2):  # the second run replaces its own output
        assert (
            run("predict", wand.file, write_log(tmp_path / "bare.csv", samples), "-o", tmp_path / "o.csv").status == 0
        )
    rows = list(csv.DictReader(io.StringIO((tmp_path / "o.csv").read_text())))
    assert [row["prediction"] for row in rows] == labels[starts].tolist()
    assert all(0 < float(row["seconds"]) * 100 - at < 2 * LENGTH for row, at in zip(rows, starts, strict=True))
    assert [(int(row["sample"]), row["prediction"]) for row in rows] == svmkit.detect(wand.model, samples)
    assert rows[0]["detected_at"].endswith(f"bare.csv:{int(rows[0]['sample']) + 1}")
    alone = run("predict", wand.file, wand.takes / "tap.20.csv").out.splitlines()
    assert [line.split(",")[0] for line in alone] == ["prediction", "tap"]


def test_wrong_labels_are_counted_as_mistakes(wand, tmp_path):
    samples, labels = stream(10)
    swapped = [{"wave": "tap", "tap": "", "other": "wave"}.get(label, label) for label in labels]
    result = judged(wand.file, write_log(tmp_path / "swapped.csv", samples, swapped))
    assert [result[key] for key in ("events", "caught", "mislabelled", "missed", "false_events")] == [20, 0, 10, 10, 20]
    assert result["false_per_hour"] == pytest.approx(20 / (len(samples) / 100 / 3600))


def test_clips_are_spliced_for_judging_with_or_without_background(wand):
    for sources in [wand.takes], [wand.takes / "wave.*", wand.takes / "tap.*"]:
        result = judged(wand.file, *sources)
        assert result["spliced"] and (result["events"], result["caught"]) == (30, 30)


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus", "atmega328p"])
def test_verify_checks_the_events_on_the_core(cpu, wand):
    require_tools("cc", "arm-none-eabi-gcc", "avr-gcc", "simavr")
    result = svmkit.verify(wand.model, svmkit.read(wand.log, wand.model), cpu=cpu)
    assert (result.caught, result.false_events, result.event_agreement, result.faults(1.0)) == (20, 0, 1.0, [])
    if cpu != "host":
        stated = cost(make_plan(wand.model), cpu)
        assert result.excerpts == 20 and result.flash <= stated.most_flash and result.ram <= stated.ram
    assert cpu != "atmega328p" or (result.flash <= 8192 and result.ram <= 1536)


def test_verify_notices_a_detector_that_differs(wand, monkeypatch):
    require_tools("cc")
    real = svmkit.device.verification.render
    wrong = "#define MODEL_IMPL_PATIENCE ", "#define MODEL_IMPL_PATIENCE 2u + "
    monkeypatch.setattr(svmkit.device.verification, "render", lambda *given: real(*given).replace(*wrong))
    done = run("verify", wand.file, wand.log, "--cpu", "host")
    assert done.status == 1 and "of detections" in done.err


def test_one_long_log_with_gaps_in_its_labels_trains_and_shrinks(wand, tmp_path):
    samples, labels = stream(14, seed=2)
    samples[500] = np.nan
    log = write_log(tmp_path / "long.csv", samples, [label * (label == "tap") for label in labels])
    done = run("train", log, "--events", "tap", *QUICK, "--holdout", 0.3, "--json", "-o", tmp_path / "m.svmk")
    assert done.status == 0, done.err
    test = json.loads(done.out)["test"]
    assert test["caught"] == test["events"] in (3, 4, 5) and not test["false_events"]
    for limit in ("--vectors", 6), ("--max-loss", 0):
        assert run("shrink", tmp_path / "m.svmk", log, *limit, "-o", tmp_path / "s.svmk").status == 0
        result = judged(tmp_path / "s.svmk", wand.log)
        assert (result["caught"], result["false_events"]) == (10, 0) and svmkit.load(tmp_path / "s.svmk").precision


def test_no_recording_is_in_two_groups(wand):
    for source in wand.takes, wand.log:
        data = svmkit.read(source, events=EVENTS)
        pieces = [take for group in grouped(data, 0) for take in group]
        assert sum(len(take.samples) for take in pieces) == data.n_samples
        assert sum(len(take.events) for take in pieces) == len(data.events)
        assert not any(np.shares_memory(a.samples, b.samples) for at, a in enumerate(pieces) for b in pieces[:at])


def test_labels_that_mean_nothing_are_not_reported_as_caught(tmp_path):
    for number, clip in enumerate(np.random.default_rng(0).normal(0, 60, (60, LENGTH, 3))):
        write_log(tmp_path / f"{'abc'[number % 3]}.{number}.csv", clip.round())
    done = run("train", tmp_path, "--events", "a", *QUICK, "--json", "-o", tmp_path / "m.svmk")
    held = json.loads(done.out)["held_out"]
    assert held["events"] == 20 and held["caught"] - held["false_events"] <= 3


def test_a_lower_rate_of_false_events_raises_the_threshold():
    X, y = clips(30)
    X[y == "other"] = 0.5 * (X[y == "other"] + X[y == "wave"][::-1])  # background that is half a wave
    X += np.random.default_rng(0).normal(0, 45, X.shape)
    given = {"events": EVENTS, "rate": 100, "features": "segments:5", "hop": 5}
    strict, loose = (svmkit.train(X, y, false_events=rate, **given) for rate in (101, 5000))
    assert strict.detector.least_lead > loose.detector.least_lead and strict.detector.false_per_hour == 101
    with pytest.raises(SvmkitError, match=r"36 s of background cannot show 10 false events an hour: record 6 min"):
        svmkit.train(X, y, false_events=10, **given)


def test_sounds_with_audacity_labels(tmp_path):
    random, time = np.random.default_rng(0), np.arange(2400) / 8000
    for name in "train", "test":
        sound, marks = random.normal(0, 60, 8000 * 46), []
        for number, start in enumerate(2 + 1.4 * np.arange(30) + random.uniform(0, 0.4, 30)):
            label, first, slope = [("up", 500, 3000), ("down", 2300, -3000), ("hum", 1200, 0)][number % 3]
            tone = np.sin(2 * np.pi * (first + slope * time) * time * random.uniform(0.95, 1.05)) * np.hanning(2400)
            sound[int(start * 8000) :][:2400] += tone * random.uniform(2000, 9000)
            marks.append(f"{start:.3f}\t{start + 0.3:.3f}\t{label}\n")
        soundfile.write(tmp_path / f"{name}.wav", sound.astype(np.int16), 8000)
        (tmp_path / f"{name}.txt").write_text("".join(marks))
    done = run("train", tmp_path / "train.wav", "--events", "up,down", "--window", "400ms", "-o", tmp_path / "m.svmk")
    assert done.status == 0, done.err
    result = judged(tmp_path / "m.svmk", tmp_path / "test.wav")
    assert (result["events"], result["caught"], result["false_events"]) == (20, 20, 0)
    assert run("train", tmp_path / "train.wav", "--events", "up", *UNO, "-o", tmp_path / "m.svmk").status == 0
    assert cost(make_plan(svmkit.load(tmp_path / "m.svmk"))).fits


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        (["wave.*", "tap.*"], ["--events", "wave,tap"], "no background to tell the events from: record a few minutes"),
        (["*"], ["--events", "wav"], "no class is called 'wav'"),
        (["*"], ["--events", "tap,tap"], "each once"),
        (["wave.1.*", "rest.*"], ["--events", "wave"], "there is 1 event of 'wave'"),
        (["*"], ["--events", "tap", "--false-events", "1"], "cannot show 1 false events an hour"),
        (["*"], ["--false-events", "1", "--window", "20"], "name them with --events"),
        (["*"], ["--events", "tap", "--probability"], "--probability does not go with --events"),
        (["*"], ["--events", "tap", "--task", "novelty"], "no other --task"),
        (["*"], ["--events", "tap", "--window", "50", "--hop", "40"], "between two windows"),
        (["*"], ["--events", "tap", *QUICK, "--flash", "1k"], "the smallest budget that works"),
        (
            ["*"],
            ["--events", "tap", "--features", "segments:64", "--window", "640", *UNO],
            "a stream's state takes",
        ),
    ],
)
def test_mistakes(files, options, words, wand, tmp_path):
    done = run("train", *(wand.takes / name for name in files), *options, "-o", tmp_path / "m.svmk")
    assert done.status == 1 and words in done.err.splitlines()[-1] and not (tmp_path / "m.svmk").exists()


def test_a_plain_window_model_says_what_its_accuracy_leaves_out(wand, tmp_path):
    done = run("train", wand.takes, "--window", 60, "--hop", 10, "--features", "std", "-o", tmp_path / "m.svmk")
    assert "ready-cut windows" in done.out and "--events" in done.out
    labels = stream(10)[1]
    spanning = sum(len(set(labels[start : start + 60])) > 1 for start in range(0, len(labels) - 59, 10))
    assert judged(tmp_path / "m.svmk", wand.log)["n_windows_left_out"] == spanning
    assert f"Left out {spanning} windows" in run("eval", tmp_path / "m.svmk", wand.log).out


def test_a_file_for_each_class_with_no_gaps_and_no_rest(wand, tmp_path):
    X, y = clips(15)
    for label in *EVENTS, "other":
        write_log(tmp_path / f"{label}.csv", np.vstack(X[y == label]))
    assert "give that as --window" in run("train", tmp_path, "--events", "wave,tap", "-o", tmp_path / "m.svmk").err
    assert run("train", tmp_path, "--events", "wave,tap", "--window", LENGTH, "-o", tmp_path / "m.svmk").status == 0
    result = judged(tmp_path / "m.svmk", wand.log)
    assert (result["caught"], result["false_events"]) == (20, 0)


def test_a_blank_line_does_not_make_a_log_into_clips(wand, tmp_path):
    lines = wand.log.read_text().splitlines()
    (tmp_path / "log.csv").write_text("\n".join([*lines[:4], "", *lines[4:]]))
    result = judged(wand.file, tmp_path / "log.csv")
    assert not result["spliced"] and result["n_samples"] == len(lines) - 4 and result["caught"] == 20


def test_numbers_that_mark_only_a_moment_of_each_event(tmp_path):
    for name, seed in ("train", 2), ("test", 3):
        samples, labels = stream(14, seed)
        starts, marks = np.flatnonzero(labels[1:] != labels[:-1]) + 1, np.full(len(labels), "0")
        marks[starts + LENGTH // 2] = [{"wave": "1", "tap": "2"}.get(label, "0") for label in labels[starts]]
        write_log(tmp_path / f"{name}.csv", samples, marks)
    done = run("train", tmp_path / "train.csv", "--events", "2,1", "--hop", 12, "-o", tmp_path / "m.svmk")
    assert done.status == 0, done.err
    result = judged(tmp_path / "m.svmk", tmp_path / "test.csv")
    assert [own["label"] for own in result["classes"]] == ["2", "1"] and result["events"] == 28
    assert result["caught"] >= 26 and result["false_events"] <= 2
