"""Each window feature against its textbook form in floating point."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmkit.errors import SvmkitError
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window


def textbook(x):
    rms = np.sqrt(np.mean(x**2))
    frames = x[: len(x) // 32 * 32].reshape(-1, 32)
    power = np.mean(np.abs(np.fft.rfft(frames)[:, 1:] / 32) ** 2, axis=0) * ([2] * 15 + [1])
    return {
        "mean": x.mean(),
        "std": x.std(),
        "min": x.min(),
        "max": x.max(),
        "mad": np.abs(np.diff(x)).mean(),
        "rms": rms,
        "crest": np.abs(x).max() / rms,
        **{f"segment{s + 1}": x[s * len(x) // 4 : (s + 1) * len(x) // 4].mean() for s in range(4)},
        **{f"band{b + 1}": np.sqrt(power[4 * b : 4 * b + 4].sum()) for b in range(4)},
    }


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(32, 300), st.integers(-9, 9), st.sampled_from([0, 3, -1000]))
def test_features_match_their_definitions_at_any_scale(length, power, offset):
    scale = 10.0**power
    samples = (np.random.default_rng(length).normal(size=(3, length, 2)) + offset) * scale
    window = Window.of(samples, ["p", "q"], length, features=["all"])
    got = dict(zip(window.feature_names, window.extract(samples)[1], strict=True))
    for name, wanted in textbook(samples[1, :, 1]).items():
        assert got[f"q_{name}"] == pytest.approx(wanted, abs=0.005 if name == "crest" else 0.002 * scale), name


def test_crossings_count_each_pass_through_the_mean():
    samples = np.array([[1, 5, 6, 0, 1, 9, 2, 2], [4] * 8, [0, 1] * 4], float)[..., None]
    assert Window.of(samples, ["p"], 8, features=["crossings"]).extract(samples)[:, 0].tolist() == [4, 0, 7]


def test_a_rare_spike_does_not_cost_the_resolution():
    samples = np.random.default_rng(0).normal(4000, 1, (100, 100, 1))
    samples[0, 0] = 7e5
    window = Window.of(samples, ["p"], 100, features=["std"])
    np.testing.assert_allclose(window.extract(samples)[1:, 0], samples[1:, :, 0].std(axis=1), atol=1e-3)


def test_a_reading_that_is_not_finite_spoils_only_its_window():
    samples = np.random.default_rng(0).normal(size=(3, 10, 2))
    samples[0, 4, 1], samples[2, 0, 0] = np.nan, np.inf
    window = candidates(Window.of(samples, ["p", "q"], 10), novelty=False)[0]
    assert np.isnan(window.extract(samples)).mean(axis=1).tolist() == [1, 0, 1]
    with pytest.raises(SvmkitError, match="windows of 10 samples of 2 axes"):
        window.extract(samples[:, :9])


@pytest.mark.parametrize("length", [3, 64])
def test_noveltys_default_features_do_not_depend_on_where_a_signal_rests(length):
    samples = np.random.default_rng(0).integers(-9, 9, (4, length, 2)).astype(float)
    window, *_ = candidates(Window.of(samples, ["p", "q"], length), novelty=True)
    np.testing.assert_array_equal(window.extract(samples + 5), window.extract(samples))
    assert (window.extract(samples * 1.5) > window.extract(samples)).all()
