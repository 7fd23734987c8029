"""Spectral features against SciPy's spectra, and compiled C against the host, bit for bit."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, signal

from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.stream import StreamPlan, state_bytes
from svmkit.device import rig
from svmkit.device.calls import Call, Calls
from svmkit.errors import SvmkitError
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from svmkit.signals.spectrum import FRAMES
from svmkit.signals.window import Window
from svmkit.targets import CHIPS
from tests.codegen.compiling import SANITIZED, STRICT, call
from tests.codegen.synthetic import any_window_model, random_model
from tests.support import require_tools
from tests.test_window_header import streamer

FLOOR = 10 * np.log10(2**10)  # decibels from level 0 up to an amplitude of 1


def audio_window(length, features):
    return Window.of(None, ["audio"], length, features=features, rate=8000)


def scipy_decibels(samples, spectrum):
    """Bands x frames, with a sine wave's amplitude squared as its power."""
    power = 2 * signal.spectrogram(samples, window="boxcar", nperseg=spectrum.frame, noverlap=0, scaling="spectrum")[2]
    bands = np.add.reduceat(power[:-1], spectrum.edges[:-1])
    return (10 * np.log10(bands) + FLOOR)[:, : spectrum.n_blocks(len(samples))]


@given(st.integers(0, 10**6), st.sampled_from(FRAMES), st.sampled_from([2, 50, 9000]), st.sampled_from([0, -20000]))
def test_band_levels_are_scipys_for_quiet_and_loud_input(seed, frame, loudness, offset):
    random = np.random.default_rng(seed)
    samples = np.clip(np.rint(offset + loudness * random.normal(size=8 * frame)), -32768, 32767)
    spectrum = audio_window(8 * frame, f"frame:{frame},linear:4").spectrum
    assert np.abs(spectrum.levels(samples[None] + 32768)[0] * 0.50172 - scipy_decibels(samples, spectrum)).max() < 0.4


def test_pooled_features_follow_their_definitions():
    random = np.random.default_rng(0)
    samples = np.rint(random.normal(size=4096) * 300 * 2 ** np.sin(np.arange(4096) / 500))
    for cepstra in "", ",cepstra:5":
        window = audio_window(4096, "frame:256,mel:8,power,shape,swing,flux" + cepstra)
        values = scipy_decibels(samples, window.spectrum)
        values = fft.dct(values, axis=0)[:5] / 8 if cepstra else values
        mean = values.mean(axis=1)
        shape = mean * (np.arange(5) > 0) if cepstra else mean - mean.mean()
        wanted = [mean, shape, np.abs(values.T - mean).mean(axis=0), np.abs(np.diff(values)).sum(axis=1) / 15]
        got = window.extract(samples[None, :, None]).reshape(-1, 4).T
        np.testing.assert_allclose(got * 1.00343, np.array(wanted), atol=0.25)


def test_a_tone_lands_in_the_band_that_is_named_for_it():
    window = audio_window(2048, "frame:256,geometric:16,power")
    features = window.extract(1000 * np.sin(2 * np.pi * 1500 / 8000 * np.arange(2048))[None, :, None])[0]
    low, high = map(float, window.feature_names[features.argmax()].split("_")[1].removesuffix("Hz").split("-"))
    assert low < 1500 < high and features.max() == pytest.approx(60 + FLOOR, abs=0.6)


def test_a_contour_ignores_where_a_sound_lies_and_how_loud_it_is():
    window, time = audio_window(8000, "emphasis,frame:64,block:4,mel:12,cepstra:6,shape,contour:10"), np.arange(8000)
    noise = np.random.default_rng(0).normal(size=8000)
    up, down = (
        signal.chirp(time, a, 8000, b) * 8000 * np.exp(-(((time - 4000) / 900) ** 2)) + 40 * noise
        for a, b in ((0.01, 0.4), (0.4, 0.01))
    )
    first, *same, other = window.extract(np.array([up, np.roll(up, 1024), up / 8, down])[..., None])
    assert np.abs(same - first).max() < 0.1 * np.abs(other - first).max()


@pytest.mark.parametrize(
    ("features", "words"),
    [
        ("frame:100", "a frame of 32"),
        ("mel,linear", "one of linear"),
        ("frame:32,linear:9", "at most 8 bands"),
        ("linear:4,cepstra:5", "cepstra"),
        ("frame:1024", "blocks of 1024"),
        ("contour:40", "contour a count"),
        ("block:3", "block one of"),
        ("power:2", "has no 'power:2'"),
    ],
)
def test_mistakes_in_a_recipe(features, words):
    with pytest.raises(SvmkitError, match=words):
        audio_window(512, features)


def extremes(windows):
    """Full-scale square waves and steps, silence, a single count, and readings that are not finite."""
    windows, time = windows[:10].copy(), np.arange(windows.shape[1])[:, None]
    for row, period in enumerate((2, 4, 8, 32, 50)):
        windows[row] = 3e38 * np.sign(np.cos(2 * np.pi * (time + 0.25) / period))
    windows[5], windows[6], windows[7, -1] = 0, 0.02 * (time % 3), np.nan
    return windows


@pytest.mark.parametrize("seed", range(20))
def test_every_core_gets_the_hosts_features(seed):
    require_tools("gcc", "arm-none-eabi-gcc", "avr-gcc", "riscv64-unknown-elf-gcc", "simavr")
    model, windows, precision = any_window_model(seed, spectral=True)
    plan, windows = make_plan(from_bytes(to_bytes(model)), precision), extremes(windows)
    header, wanted = render(plan), model.window.extract(windows).astype(np.float32)
    whole = Call("model_window_features", "float", windows[0].size, "float", model.n_features)
    text, stream = streamer(model, False, model.window.length)
    cpu = CHIPS[seed % 5]
    for way, core, flags in (whole, "host", SANITIZED), (stream, cpu, ("-Os",)), (whole, cpu, ("-O2",)):
        np.testing.assert_array_equal(rig.run(header + text, way, windows, core, flags=flags, count=0).values, wanted)
    calls, stated = Calls.of(model), cost(plan, cpu)
    run = rig.run(header, calls.predict_input, windows[:1], cpu, count=0)
    assert run.flash <= stated.most_flash and run.ram <= stated.ram
    if cost(plan, "atmega2560").ram < 5000 and cost(plan, "atmega2560").flash < 10**5:
        assert rig.run(header, calls.self_test, np.empty((1, 0)), "atmega2560", count=0).values[0] == 1
        got = rig.run(header, calls.predict_input, windows, "atmega2560", count=0).values
        np.testing.assert_allclose(got, plan.predict(wanted), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(20, 60))
def test_a_stream_gives_each_window_on_time_and_keeps_it_while_samples_arrive(seed, tmp_path):
    model, windows, precision = any_window_model(seed, spectral=seed < 40)
    plan, length, hop = make_plan(model, precision), model.window.length, model.window.hop
    total = 2 * length + 5 * hop + 11
    samples = np.resize(windows, (total, windows.shape[2]))
    samples[length + hop // 2, 0] = np.nan
    # Each window is read at the last moment that the header allows.
    text = f"""
    typedef char size_is_as_stated[sizeof(model_state) <= {state_bytes(model)} ? 1 : -1];
    static inline void feed(const float *x, float *out) {{
        static model_state state;
        for (uint32_t i = 0; i < {total}u; i++) {{
            const int due = (i + 1u >= {length}u) && ((i + 1u - {length}u) % {hop}u == 0u);
            if (due && (i >= {length}u)) {{ model_stream_features(&state, out); out += MODEL_N_FEATURES; }}
            if (model_push(&state, x + MODEL_N_AXES * i) != due) {{ return; }}
        }}
    }}"""
    starts = np.arange(0, total - length + 1, hop)[:-1]
    feed = Call("feed", "float", samples.size, "float", len(starts) * model.n_features)
    got = rig.run(render(plan) + text, feed, samples[None], flags=SANITIZED).values.reshape(len(starts), -1)
    wanted = model.window.extract(np.array([samples[start : start + length] for start in starts]))
    np.testing.assert_array_equal(got, wanted.astype(np.float32))
    (tmp_path / "all.c").write_text(render(plan) + text + "void f(float *x);\nvoid f(float *x) { feed(x, x); }\n")
    for compiler in ("gcc", "-std=c99"), ("avr-g++", "-xc++", "-std=c++11", "-mmcu=atmega2560"):
        if "avr-g++" not in compiler or StreamPlan(plan.model.window).fits_avr:
            call(tmp_path, *compiler, "-O2", *STRICT, "-c", "all.c")


def test_a_window_of_many_seconds_at_full_scale():
    window = audio_window(131072, "frame:32,linear:8,cepstra:8,power,swing,flux,contour:2")
    samples = 32767.0 * np.sign(np.random.default_rng(0).normal(size=(2, 131072, 1)))
    model = replace(random_model(n_features=40)[0], window=window)
    text, stream = streamer(model, False, 131072)
    for way in stream, Call("model_window_features", "float", 131072, "float", 40):
        got = rig.run(render(make_plan(model, "float")) + text, way, samples, flags=SANITIZED).values
        np.testing.assert_array_equal(got, window.extract(samples))


@pytest.mark.parametrize("loudness", [20, 8000])
def test_an_envelope_is_the_spectrum_of_the_loudness(loudness):
    window, time = audio_window(4096, "frame:256,linear:4,envelope"), np.arange(4096)
    beat = 1 + 0.9 * np.sin(2 * np.pi * 3 / 256 * time)
    samples = np.rint(loudness * beat * np.random.default_rng(0).uniform(-2, 2, 4096))
    frames = samples.reshape(16, 256)[:15]
    sizes = np.abs(fft.rfft(np.abs(np.diff(frames, prepend=frames[:, :1])).reshape(15, 16, 16).sum(axis=2)))
    got = window.extract(samples[None, :, None])[0, 4:]
    np.testing.assert_allclose(got * 1.00343, 60.2 + 20 * np.log10(sizes[:, 1:] / sizes[:, :1]).mean(axis=0), atol=0.3)
    assert window.feature_names[4 + got.argmax()] == "audio_envelope_93.75Hz"


def test_a_short_hop_or_a_spectrum_does_not_make_a_stream_hold_samples():
    motion = Window.of(None, list("abcdef"), 150, 15, "min,max,mad,segments:5")
    assert StreamPlan(motion).holds == "blocks" and StreamPlan(motion).state_bytes < 0.7 * 150 * 6 * 2
    mixed = audio_window(8000, "std,crest,frame:64,block:4,mel:12").with_hop(1024)
    assert StreamPlan(mixed).parts == ["blocks", "bands"] and StreamPlan(mixed).state_bytes < 1500
