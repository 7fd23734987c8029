"""Compiled C gets a window's features exactly as the host does, from whole windows and from a stream."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import svmkit
from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.stream import StreamPlan
from svmkit.codegen.plan.window import WindowPlan
from svmkit.device import rig
from svmkit.device.calls import Call
from svmkit.errors import SvmkitError
from svmkit.signals.features import FEATURES
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window
from svmkit.targets import CHIPS
from tests.support import require_tools

SANITIZED = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
WARNINGS = "-Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -Wundef -Wcast-align -Wcast-qual -pedantic -Werror"
AXES = ("accel x", "pressure", "counts")


def signals(count, length, seed=0):
    """Two kinds of vibration, on a small axis, one with a large offset and one of whole numbers."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    wave = np.sin(np.arange(length) * (0.3 + 1.2 * y[:, None]) + rng.uniform(0, 6, (count, 1)))
    samples = (wave[..., None] + rng.normal(0, 0.3, (count, length, 3))) * [0.01, 4, 200] + [0, 101325, 512]
    samples[..., 2] = np.rint(samples[..., 2])
    return samples, y


def fitted(features=None, length=40, hop=None, task="classify"):
    samples, y = signals(40, length)
    window = candidates(Window.of(samples, AXES, length, hop, features, 62.5), novelty=False)[0]
    X = window.extract(samples)
    machine = {"classify": SVC(), "regress": SVR(), "novelty": OneClassSVM(nu=0.1, gamma=0.005)}[task]
    model = svmkit.from_sklearn(make_pipeline(StandardScaler(), machine).fit(X, y), X)
    return replace(model, window=window, features=replace(model.features, names=window.feature_names))


def hard_windows(length):
    samples, _ = signals(12, length, seed=1)
    samples[0], samples[1], samples[2] = 3e38, -3e38, 0.0
    samples[3] = 3e38 * (-1) ** np.arange(length)[:, None]
    samples[4] = 3e38 * np.sign(np.cos(2 * np.pi * (np.arange(length) + 0.5) / 32))[:, None]
    samples[5, length // 2, 1], samples[6, -1, 0] = np.nan, np.inf
    samples[7] = samples[7, 0]
    return samples


def streamer(model, fixed, samples, outputs="features"):
    """C that pushes `samples` samples and gives the last finished window's features, or its class."""
    kind, suffix = ("int32_t", "_fixed") if fixed else ("float", "")
    push = f"""static model_state state;
        model_reset(&state);
        for (unsigned i = 0; i < {samples}u; i++) (void)model_push{suffix}(&state, x + i * MODEL_N_AXES);"""
    size = samples * len(model.window.axes)
    if outputs == "class":
        text = f"static inline int feed(const {kind} *x) {{ {push} return model_predict_stream{suffix}(&state); }}"
        return text, Call("feed", kind, size, "int")
    text = f"static inline void feed(const {kind} *x, {kind} *q) {{ {push} model_stream_features{suffix}(&state, q); }}"
    return text, Call("feed", kind, size, kind, model.n_features)


@pytest.mark.parametrize("cpu", ["host", *CHIPS[:4]])
@pytest.mark.parametrize("features", [None, ["all"]])
def test_every_core_gets_the_hosts_features_at_full_scale(cpu, features):
    require_tools("gcc", "arm-none-eabi-gcc", "avr-gcc", "riscv64-unknown-elf-gcc", "simavr")
    model = fitted(features)
    plan, windows = make_plan(model, "int16"), hard_windows(40)
    header, flags = render(plan), SANITIZED if cpu == "host" else ("-Os",)
    text, call = streamer(model, False, 40)
    got = rig.run(header + text, call, windows, cpu, flags=flags, count=0).values
    np.testing.assert_array_equal(got, model.window.extract(windows).astype(np.float32))
    sampling = WindowPlan.of(plan)
    whole = sampling.quantize(windows)
    call = Call("model_window_features_fixed", "int32_t", 120, "int32_t", model.n_features)
    got = rig.run(header, call, whole, cpu, flags=flags, count=0).values
    np.testing.assert_array_equal(got, sampling.features_fixed(whole))


def test_the_longest_window_cannot_overflow():
    require_tools("gcc")
    model = fitted(["all"])
    model = replace(model, window=replace(model.window, length=32767, hop=32767))
    windows = hard_windows(32767)[:5]
    call = Call("model_window_features", "float", windows[0].size, "float", model.n_features)
    got = rig.run(render(make_plan(model, "float")), call, windows, flags=SANITIZED).values
    np.testing.assert_array_equal(got, model.window.extract(windows).astype(np.float32))
    half_range = 32767.5 * 2.0 ** -model.window.shifts[0]
    assert got[3, model.features.names.index("accel x_std")] == pytest.approx(half_range)


@pytest.mark.parametrize(("hop", "holds"), [(40, "slots"), (13, "slots"), (55, "slots"), (3, "samples")])
def test_a_stream_gives_each_window_once_and_keeps_it_while_samples_arrive(hop, holds):
    require_tools("gcc")
    model = fitted(hop=hop)
    plan = make_plan(model, "float")
    sampling, total = StreamPlan(model.window), 300
    assert sampling.holds == holds
    samples = signals(1, total)[0][0]
    samples[100, 0] = np.nan
    text = f"""
    typedef char size_is_as_stated[sizeof(model_state) <= {sampling.state_bytes} ? 1 : -1];
    static void feed(const float *x, float *out) {{
        static model_state state;
        for (unsigned i = 0; i < {total}u; i++, out += MODEL_N_FEATURES + 1) {{
            out[0] = (float)model_push(&state, x + 3 * i);
            model_stream_features(&state, out + 1);
        }}
    }}"""
    call = Call("feed", "float", samples.size, "float", total * (model.n_features + 1))
    got = rig.run(render(plan) + text, call, samples[None], flags=SANITIZED).values.reshape(total, -1)
    ends = np.arange(39, total, hop)
    np.testing.assert_array_equal(np.flatnonzero(got[:, 0]), ends)
    wanted = model.window.extract(np.array([samples[end - 39 : end + 1] for end in ends])).astype(np.float32)
    assert np.isnan(got[:39, 1:]).all()
    np.testing.assert_array_equal(got[39:, 1:], wanted[np.arange(total - 39) // hop])


@pytest.mark.parametrize(
    ("task", "precision"), [("classify", "float"), ("classify", "int8"), ("regress", "int16"), ("novelty", "int16")]
)
def test_raw_samples_get_the_hosts_answers(task, precision):
    require_tools("gcc")
    model = fitted(task=task)
    plan, windows = make_plan(model, precision), signals(30, 40, seed=2)[0]
    if task == "novelty":
        windows[0, 3, 1], windows[1:9] = np.nan, windows[1:9] * [3, 1, 1]
    wanted, header = model.decide(model.scores(model.window.extract(windows))), render(plan)
    call = Call("model_predict_window", "float", 120, "float" if task == "regress" else "int")
    np.testing.assert_allclose(rig.run(header, call, windows).values, wanted, atol=0.005)
    if precision != "float":
        sampling = WindowPlan.of(plan)
        whole = sampling.quantize(windows)
        got = rig.run(header, Call("model_predict_window_fixed", "int32_t", 120, "int32_t"), whole).values
        np.testing.assert_array_equal(got, plan.predict_fixed(sampling.features_fixed(whole)))
        np.testing.assert_allclose(got / 2**plan.score_shift if task == "regress" else got, wanted, atol=0.005)


def test_counts_go_straight_in_and_a_shift_can_be_pinned():
    require_tools("gcc")
    model = fitted()
    assert WindowPlan.of(make_plan(model, "int16")).input_shifts[2] == 0
    plan, samples = make_plan(model, "int16", {"pressure": 4}), hard_windows(40).reshape(-1, 3)
    got = rig.run(render(plan), Call("model_quantize_sample", "float", 3, "int32_t", 3), samples).values
    np.testing.assert_array_equal(got, WindowPlan.of(plan).quantize(samples))
    assert got[-1, 1] == np.floor(np.float32(samples[-1, 1]) * 16.0 + 0.5)
    with pytest.raises(SvmkitError, match="does not suit 'accel x'"):
        render(make_plan(model, "int16", 0))


def test_the_self_test_notices_wrong_features():
    require_tools("gcc")
    header, call = render(make_plan(fitted(), "float")), Call("model_self_test", "float", 0, "int")
    broken = header.replace("sums->total += level;", "sums->total += level | 1u;")
    assert [rig.run(text, call, np.empty((1, 0))).values[0] for text in (header, broken)] == [1, 0]


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -std=c++11 -xc++", "avr-gcc -std=c99 -mmcu=atmega328p"])
def test_every_choice_of_features_builds_without_warnings(compiler, tmp_path):
    require_tools(compiler.split()[0])
    choices = [None, ["all"], *([feature] for feature in FEATURES)]
    plans = [make_plan(fitted(choice), ("int16", "float")[index % 2]) for index, choice in enumerate(choices)]
    text = "".join(render(plan, f"m{index}") for index, plan in enumerate(plans))
    for index in (0, 1):
        text += f"int use{index}(m{index}_state *s, const float *x);\nint use{index}(m{index}_state *s, const float *x)"
        text += f"{{ return m{index}_push(s, x) + m{index}_predict_stream(s) + m{index}_predict_window(x); }}\n"
    (tmp_path / "all.c").write_text(text)
    done = subprocess.run(
        [*compiler.split(), *WARNINGS.split(), "-O2", "-c", "all.c"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("cpu", CHIPS)
@pytest.mark.parametrize(("features", "precision"), [(None, "int8"), (["all"], "float")])
def test_the_flash_bound_covers_the_features_code(cpu, features, precision):
    require_tools("arm-none-eabi-gcc", "avr-gcc", "riscv64-unknown-elf-gcc")
    model = fitted(features)
    plan = make_plan(model, precision)
    header, (text, call) = render(plan), streamer(model, False, 40, "class")
    streaming = rig.flash_bytes(header + text, call, cpu)
    plain = rig.flash_bytes(header, Call("model_predict", "float", model.n_features, "int"), cpu)
    without_window = make_plan(replace(model, window=None), precision)
    assert 0 < streaming - plain <= cost(plan, cpu).most_flash - cost(without_window, cpu).most_flash
    assert streaming <= cost(plan, cpu).most_flash
