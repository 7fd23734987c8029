"""The detector and the scoring rule against plain readings of their definitions, and compiled C against the host."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.data.listening import listen
from svmkit.data.takes import NO_EVENTS, Take
from svmkit.device import rig
from svmkit.device.calls import Call, detect_call
from svmkit.device.events import on_the_host
from svmkit.scoring import count_events
from svmkit.signals.events import Detector
from svmkit.signals.window import Window
from svmkit.targets import CHIPS
from tests.codegen.compiling import SANITIZED
from tests.codegen.synthetic import any_window_model
from tests.support import require_tools

WINDOW = Window.of(None, ["a"], 10, 2, "mean")


def fired(detector, leads):
    return [((time - 10) // 2, event) for time, event in detector.detections(np.array(leads), WINDOW).tolist()]


def step_by_step(detector, leads):
    found, pending, quiet, last = [], None, 0, None
    for at in range(len(leads)):
        sums = leads[max(at + 1 - detector.added, 0) : at + 1].sum(axis=0)
        if quiet:
            quiet = detector.hold_off if sums.max() > detector.threshold and sums.argmax() == last else quiet - 1
        elif sums.max() > (pending[0] if pending else detector.threshold):
            pending = sums.max(), sums.argmax(), at
        elif pending and at == pending[2] + detector.patience:
            last, pending, quiet = pending[1], None, detector.hold_off
            found.append((at, last))
    return found


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(-4, 6), st.integers(1, 3), st.integers(1, 5))
def test_the_quick_detector_is_the_plain_one(seed, added, threshold, patience, hold_off):
    leads, detector = (
        np.random.default_rng(seed).integers(-5, 4, (60, 2)),
        Detector(added, threshold, patience, hold_off),
    )
    assert fired(detector, leads) == step_by_step(detector, leads)


def test_a_long_event_fires_once_and_the_next_fires_again():
    leads = [[lead] for lead in [-9, *[5, 4] * 10, -9, -9, -9, 7, -9]]
    assert fired(Detector(1, 0, 1, 2), leads) == [(2, 0), (25, 0)]


def test_each_kind_of_mistake_is_counted():
    events = np.array([[100, 200, 0], [400, 500, 1], [700, 800, 0], [1000, 1100, 0]])
    # Too early, right at the last moment, doubled, mislabelled, too late, and right.
    detections = np.array([[100, 0], [249, 0], [250, 0], [450, 0], [851, 0], [1001, 0]])
    tally = count_events(events, detections, 50, 2)
    assert tally.counts.tolist() == [[3, 2, 0, 4], [1, 0, 1, 0]] and tally.delays.tolist() == [99, -49]


def any_listener(seed):
    """A model whose threshold lies among its strengths, and a stream with a gap in it."""
    for attempt in range(seed * 100, seed * 100 + 100):
        model, windows, precision = any_window_model(attempt, spectral=seed % 2 == 1)
        if model.detector is not None:
            break
    samples = np.resize(windows, (model.window.length + 60 * model.window.hop, windows.shape[2]))
    samples = samples * np.random.default_rng(seed).uniform(0.5, 1.5, (len(samples), 1))
    samples[len(samples) // 2, 0] = np.nan
    plan, take = make_plan(model, precision), Take("", samples, NO_EVENTS)
    sums = np.unique(model.detector.sums(listen(model, [take], plan)[0].leads).max(axis=1))
    model = replace(model, detector=replace(model.detector, threshold=int(sums[len(sums) // 2]) - 1))
    return make_plan(model, precision), take


@pytest.mark.parametrize("seed", range(16))
def test_the_header_detects_what_the_host_does(seed):
    require_tools("gcc")
    plan, take = any_listener(seed)
    (heard,), window = listen(plan.model, [take], plan), plan.model.window
    cut = np.array([take.samples[end - window.length : end] for end in window.ends(len(take.samples))])
    np.testing.assert_array_equal(heard.X, window.extract(cut))
    assert len(heard.detections)
    np.testing.assert_array_equal(on_the_host(render(plan), window, [take, take])[1], heard.detections)
    # Called for every sample, and twice, it still gives each event once.
    text = f"""static inline int feed(const float *x) {{
        static model_state state;
        int count = 0;
        for (uint32_t i = 0; i < {len(take.samples)}u; i++) {{
            (void)model_push(&state, x + i * MODEL_N_AXES);
            count += model_detect(&state) != MODEL_NO_EVENT;
            count += 1000 * (model_detect(&state) != MODEL_NO_EVENT);
        }}
        return count; }}"""
    call = Call("feed", "float", take.samples.size, "int")
    assert rig.run(render(plan) + text, call, take.samples[None], flags=SANITIZED).values[0] == len(heard.detections)


@pytest.mark.parametrize("seed", range(20, 30))
def test_the_stated_sizes_cover_the_detector(seed):
    require_tools("arm-none-eabi-gcc", "avr-gcc", "riscv64-unknown-elf-gcc", "simavr")
    plan, take = any_listener(seed)
    cpu, window = CHIPS[seed % len(CHIPS)], plan.model.window
    stated, call = cost(plan, cpu), detect_call(window, window.length + 4 * window.hop)
    assert rig.flash_bytes(render(plan), call, cpu) <= stated.most_flash
    if "atmega" not in cpu:
        samples = take.samples[None, : call.n_inputs // len(window.axes)]
        assert rig.run(render(plan), call, samples, cpu, count=0).ram <= stated.ram
