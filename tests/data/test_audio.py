"""Audio files as people save them, from reading to a compiled header."""

import json
import zipfile

import numpy as np
import pytest
import soundfile
from scipy import signal

import svmkit
from svmkit.errors import SvmkitError
from tests.support import public_data, require_tools, run

RATE = 8000


def word(kind, random, seconds=1.0, rate=RATE):
    """A rising or a falling whistle of any loudness, anywhere in the clip. The two have the same average spectrum."""
    time = np.arange(int(0.4 * rate)) / rate
    whistle = signal.chirp(time, 400, 0.4, 2500)[:: 1 if kind == "up" else -1] * signal.windows.tukey(len(time))
    clip = random.normal(0, 0.002, int(seconds * rate))
    start = random.integers(len(clip) - len(time) + 1)
    clip[start : start + len(time)] += whistle * random.uniform(0.05, 0.8)
    return clip


def write_words(folder, count=20, seed=0, seconds=lambda _: 1.0):
    random = np.random.default_rng(seed)
    for kind in "up", "down":
        (folder / kind).mkdir(parents=True)
        for take in range(count):
            soundfile.write(folder / kind / f"{take}.wav", word(kind, random, seconds(random)), RATE)
    return folder


@pytest.mark.parametrize(
    ("name", "subtype"),
    [
        ("a.wav", "PCM_16"),
        ("a.WAV", "PCM_24"),
        ("a.wav", "PCM_32"),
        ("a.wav", "FLOAT"),
        ("a.flac", "PCM_16"),
        ("a.aiff", "PCM_16"),
    ],
)
def test_a_sample_is_its_16_bit_count_whatever_the_depth(name, subtype, tmp_path):
    counts = np.random.default_rng(0).integers(-32768, 32768, 4000).astype(np.int16)
    soundfile.write(tmp_path / name, np.column_stack([counts, counts]) / 32768, RATE, subtype)
    data = svmkit.read(tmp_path / name, window="250ms", task="novelty")
    np.testing.assert_allclose(data.windows.ravel(), counts, atol=subtype == "PCM_16")
    assert (data.window.length, data.window.rate, data.window.axes) == (2000, RATE, ("audio",))
    assert "Mixed 1 file" in data.notes[-1]
    assert svmkit.read(tmp_path / name, window=2000, keep="channels").windows.shape == (2, 2000, 2)


def test_files_at_other_rates_are_resampled_and_the_run_says_so(tmp_path):
    for name, rate in ("a.wav", 44100), ("b.wav", 16000):
        soundfile.write(tmp_path / name, 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate), rate)
    for rate, words in (None, "1 file from 44100 Hz to 16000 Hz"), (8000, "from 16000 Hz to 8000 Hz"):
        data = svmkit.read(tmp_path, rate=rate)
        wanted = 16384 * np.sin(2 * np.pi * 440 * np.arange(data.window.length) / data.window.rate)
        assert np.abs(data.windows[..., 0] - wanted)[:, 100:-100].max() < 50 and words in data.notes[-1]


def test_side_files_and_archives_change_nothing(tmp_path):
    clean = svmkit.read(folder := write_words(tmp_path / "words", 5))
    for name in "meta.csv", "up/0.txt", "up/._1.wav", "README":
        (folder / name).write_text("some words\n")
    with zipfile.ZipFile(tmp_path / "words.zip", "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    for source in folder, tmp_path / "words.zip", folder / "*" / "[0-9].*":
        data = svmkit.read(source)
        assert np.array_equal(data.windows, clean.windows) and data.y.tolist() == ["down"] * 5 + ["up"] * 5


@pytest.mark.parametrize(
    "labels", ["1.0\t2.0\tup\n3\t3.5\tlow down\n", "\ufeff1,0\t2,0\tup\r\n\\\t1\t9\r\n3,0\t3,5\tlow down\r\n"]
)
def test_audacity_labels_mark_clips_in_a_long_recording(labels, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.arange(32000, dtype=np.int16), RATE)
    (tmp_path / "long.txt").write_bytes(labels.encode())
    for sources in tmp_path, tmp_path / "long.wav", [tmp_path / "long.txt", tmp_path / "long.wav"]:
        data = svmkit.read(sources)
        assert data.y.tolist() == ["up", "low down"] and data.windows[:, 0, 0].tolist() == [8000, 22000]
    for bad, line in ("1\t2\tup\n9\t10\tdown\n", 2), ("Labels\n1\t2\tup\n", 1), ("1.0;2.0;up\n", 1):
        (tmp_path / "long.txt").write_text(bad)
        with pytest.raises(SvmkitError, match=f"line {line}"):
            svmkit.read(tmp_path)


def test_mistakes_get_one_line(tmp_path):
    folder = write_words(tmp_path / "words", 2)
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    (tmp_path / "cut.wav").write_bytes(b"RIFF\0\0")
    soundfile.write(tmp_path / "empty.wav", np.empty(0), RATE)
    soundfile.write(tmp_path / "counts.wav", np.full(99, 3000.0), RATE, "FLOAT")
    for arguments, words in (
        ((folder, tmp_path / "rows.csv"), "one kind"),
        ((tmp_path / "rows.csv", folder), "one kind"),
        ((tmp_path / "cut.wav",), "cannot read"),
        ((tmp_path / "empty.wav",), "no samples"),
        ((tmp_path / "counts.wav",), "full scale is 1"),
        ((folder, "--window", "soon"), "not a length"),
        ((folder, "--window", "900s"), "--window must be"),
        ((folder, "--window", "0"), "--window must be"),
        ((folder, "--hop", "0"), "--hop must be"),
        ((folder, "--rate", "0"), "--rate"),
        ((folder, "--rate", "1e9"), "--rate"),
        ((folder, "--label", "3"), "no columns"),
        ((tmp_path / "rows.csv", "--window", "1s", "--task", "novelty"), "give --rate"),
    ):
        done = run("train", *arguments, "-o", tmp_path / "m.svmk")
        assert done.status == 1 and done.err.count("\n") == 1 and words in done.err, arguments


def test_a_logs_clock_turns_a_duration_into_samples(tmp_path):
    rows = np.column_stack([np.arange(1000) * 20, np.random.default_rng(0).normal(size=1000)])
    np.savetxt(tmp_path / "idle.csv", rows, "%g", ",", header="time_ms,x", comments="")
    window = svmkit.read(tmp_path / "idle.csv", window="1.5s", hop="500ms", task="novelty").window
    assert (window.length, window.hop, window.rate) == (75, 25, 50)


def test_words_of_unequal_length_from_a_folder_to_an_uno(tmp_path):
    require_tools("avr-gcc", "simavr")
    words = write_words(tmp_path / "words", seconds=lambda random: random.uniform(0.6, 1.0))
    fresh, model = write_words(tmp_path / "fresh", 4, seed=1, seconds=lambda _: 0.9), tmp_path / "m.svmk"
    done = run("train", words, "--flash", "10k", "--cpu", "atmega328p", "--test", fresh, "-o", model)
    assert "contour:10 out of" in done.out and "accuracy 100.00%" in done.out and "Padded" in done.err
    [result] = json.loads(run("verify", model, fresh, "--json").out)["results"]
    assert result["accuracy"] == 1 and result["matches_reference"] and result["flash"] <= 10 * 1024
    assert run("flash", model, "--board", "uno", "-o", tmp_path / "uno.hex").status == 0
    answers = run("predict", model, fresh / "up" / "0.wav").out.splitlines()
    assert answers[1:] == [f"up,{fresh / 'up' / '0.wav'}:0.000"]
    assert run("plot", words, "--kind", "signal", "-o", tmp_path / "a.png").status == 0


def test_the_recipe_follows_the_signal_and_its_printed_options_give_the_same_model(tmp_path):
    random, time = np.random.default_rng(0), np.arange(5 * RATE) / RATE
    for name, pitch in ("good", 3650), ("worn", 3800):  # too close for mel bands to tell apart
        (tmp_path / "motor" / name).mkdir(parents=True)
        for take in range(2):
            hum = 0.01 * np.sin(2 * np.pi * pitch * time) + random.normal(0, 0.02, len(time))
            soundfile.write(tmp_path / "motor" / name / f"{take}.wav", hum * (1 + 3 * take), RATE)
    chosen = run("train", tmp_path / "motor", "-o", tmp_path / "a.svmk").out.splitlines()[0].split()[1:7]
    assert "linear:" in chosen[-1] and "shape" in chosen[-1]
    assert run("train", tmp_path / "motor", *chosen, "-o", tmp_path / "b.svmk").status == 0
    assert (tmp_path / "a.svmk").read_bytes() == (tmp_path / "b.svmk").read_bytes()


def test_four_keywords_in_12_kilobytes():
    require_tools("gcc")
    model = svmkit.train(svmkit.read(public_data("signals/kws4.train.zip")), flash="12k")
    assert svmkit.verify(model, svmkit.read(public_data("signals/kws4.test.zip"), model), cpu="host").accuracy >= 0.92
