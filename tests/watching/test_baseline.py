"""Learning an installation's normal, on the host and in compiled C."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmkit
from svmkit.codegen.cost import cost
from svmkit.codegen.header import baseline_bytes, fingerprint, render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.reference.baseline import MOST_COUNTED, learn_features
from svmkit.device import rig, watching
from svmkit.device.calls import Call
from svmkit.errors import SvmkitError
from svmkit.model.adaptation import Usual
from tests.codegen.compiling import SANITIZED, STRICT, call, run_program
from tests.codegen.synthetic import PRECISIONS, wild_rows
from tests.support import require_tools
from tests.watching.machines import LENGTH, RATE, motor, readings, windows


@cache
def table_model(seed=0, alarm=None):
    return svmkit.train(readings(400, seed), adapt=True, alarm=alarm)


@cache
def motor_model():
    return svmkit.train(windows(motor(120, 0)), rate=RATE, adapt=True, flash="8k", cpu="atmega328p")


def test_a_baseline_is_the_mean_and_the_mean_distance_from_it():
    values = np.rint(np.random.default_rng(0).normal([5e6, -9e4], [400, 3000], (MOST_COUNTED, 2))).astype(int)
    baseline = learn_features(Usual.of(np.zeros(2), np.full(2, 300.0)), values)[0]
    spreads = np.abs(values - values.mean(axis=0)).mean(axis=0)
    assert (np.abs(baseline.centres - values.mean(axis=0)) < 0.05 * spreads).all()
    np.testing.assert_allclose(baseline.spreads, spreads, rtol=0.05)


@pytest.mark.parametrize("rate", [None, 0.1])
def test_the_rate_of_false_alarms_holds_in_new_installations_and_faults_are_caught(rate):
    model = svmkit.train(readings(400, 0), adapt=True, false_alarm=rate)
    runs = [readings(130, seed, moved=True) for seed in range(1, 81)]
    assert np.mean(model.predict(runs[0]) == "anomaly") == 1
    flagged = np.mean([svmkit.watch(model, rows, learn=30).flagged for rows in runs])
    assert flagged == pytest.approx(rate or 0.02, rel=0.35)
    runs[0][30:, 3] += 8 * runs[0][:, 3].std()
    watched = svmkit.watch(model, runs[0], learn=30)
    assert watched.flagged.mean() > 0.95 and np.mean(watched.furthest == 3) > 0.95


def test_before_learning_the_answers_are_against_training_and_meet_the_rate():
    model = svmkit.train(readings(2000, 0), adapt=True, false_alarm=0.05)
    assert np.mean(model.predict(readings(5000, 1)) == "anomaly") == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("at", [0, 1, 2, 10, 11, 12, 15, 29])
def test_one_glitch_while_learning_hides_no_fault(at):
    rows = readings(230, 3, moved=True)
    rows[130:, 1] += 20
    rows[at, 1] = 65535
    flagged = svmkit.watch(table_model(), rows, learn=30).flagged
    assert flagged[:100].mean() < 0.1 and flagged[100:].mean() > 0.9


def test_a_model_of_several_states_is_as_keen_in_one_of_them():
    states = np.vstack([readings(200, seed) + 30 * seed * readings(200, 0).std(axis=0) for seed in range(3)])
    rows = readings(230, 5)
    rows[130:, 1] += 8
    flagged = svmkit.watch(svmkit.train(states, adapt=True), rows, learn=30).flagged
    assert flagged[:100].mean() < 0.1 and flagged[100:].mean() > 0.9


def test_a_sensor_that_is_turned_over_still_fits_the_levels_and_names_the_band():
    model, moved = motor_model(), {"turn": 120, "gain": 1.3}
    runs = [np.vstack([motor(70, seed, **moved), motor(20, seed, **moved, fault=True)]) for seed in range(1, 21)]
    watched = [svmkit.watch(model, windows(samples), learn=30) for samples in runs]
    assert np.mean([own.alarm[:40] for own in watched]) < 0.01 and all(own.alarm[42:].all() for own in watched)
    assert all("65.625-78.125Hz" in model.features.names[index] for index in watched[0].furthest[40:])


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_header_learns_the_hosts_bits_whatever_it_is_given_and_however_long(precision):
    require_tools("cc")
    model, calm = table_model(alarm="2/9"), readings(600, 1, moved=True)
    wild = wild_rows(model, calm)
    X = np.vstack([wild[::-1], calm[:300], np.tile(wild, (30, 1)), calm[300:], wild])
    learnt, plan = np.arange(len(X)) < len(X) - 100, make_plan(model, precision)
    got = watching.on_the_host(render(plan), plan, X, learnt, flags=SANITIZED)
    wanted = svmkit.watch(model, X, learn=learnt.sum())
    assert got.baselines[-1].tobytes() == baseline_bytes(model, wanted.baseline, MOST_COUNTED)
    assert (got.baselines[-100:] == got.baselines[-1]).all()  # judging never adapts
    assert 0 < wanted.flagged.mean() < 1
    for part in "flagged", "alarm", "furthest":
        np.testing.assert_array_equal(getattr(got, part), getattr(wanted, part))


@given(st.integers(1, 9), st.integers(-12, 12), st.integers(0, 2**32))
def test_any_units_give_a_sound_model_that_still_sees_a_fault(width, exponent, seed):
    random = np.random.default_rng(seed)
    X = (random.normal(size=(160, width)) + random.uniform(-1e3, 1e3, width)) * 10.0**exponent
    X[:, 1:2] = X[0, 1:2]
    model = svmkit.train(X[:100], adapt=True)
    X[130:, 0] += 200 * 10.0**exponent
    assert model.adaptation.is_sound(width) and svmkit.watch(model, X[100:], learn=30).flagged.all()


LIFE = """
#include <assert.h>
#include <string.h>
#include "model.h"
#include "other.h"

static const float rows[][5] = { ROWS };

int main(void)
{
    static model_baseline baseline, copy;
    other_baseline foreign;
    const float gap[5] = {0.0f, __builtin_nanf(""), 0.0f, 0.0f, 0.0f};
    assert(sizeof baseline == SIZE);
    for (unsigned i = 0u; i < MODEL_LEARN_AT_LEAST; i++) {
        assert(model_judge(&baseline, rows[0]) == MODEL_NOT_READY);
        assert(model_furthest(&baseline, rows[0]) == MODEL_NOT_READY);
        assert(model_learn(&baseline, gap) == MODEL_NOT_READY && baseline.count == i);
        assert(model_learn(&baseline, rows[i]) == (i + 1u < MODEL_LEARN_AT_LEAST ? MODEL_NOT_READY : MODEL_READY));
    }
    assert(model_judge(&baseline, rows[0]) == MODEL_CLASS_NORMAL);
    assert(model_judge(&baseline, gap) == MODEL_CLASS_ANOMALY && model_furthest(&baseline, gap) == 1);
    for (unsigned bit = 0u; bit < 8u * sizeof baseline; bit++) {
        for (unsigned second = bit; second < 8u * sizeof baseline; second++) {
            copy = baseline;
            ((unsigned char *)&copy)[bit / 8u] ^= (unsigned char)(1u << bit % 8u);
            if (second != bit) ((unsigned char *)&copy)[second / 8u] ^= (unsigned char)(1u << second % 8u);
            assert(model_baseline_status(&copy) == MODEL_DAMAGED);
        }
    }
    memcpy(&foreign, &baseline, sizeof foreign);
    assert(other_judge(&foreign, rows[0]) == OTHER_DAMAGED);
    memset(&copy, 0xFF, sizeof copy);
    assert(model_learn(&copy, rows[0]) == MODEL_DAMAGED && model_judge(&copy, rows[0]) == MODEL_DAMAGED);
    model_forget(&copy);
    for (unsigned i = 0u; i < MODEL_LEARN_AT_LEAST; i++) model_learn(&copy, rows[i]);
    return memcmp(&copy, &baseline, sizeof copy) != 0;
}
"""


def test_a_baseline_says_when_it_is_not_ready_and_when_it_is_damaged_or_another_models(tmp_path):
    rows = ", ".join("{" + ", ".join(f"{value!r}f" for value in row) + "}" for row in readings(30, 1).tolist())
    headers = {
        f"{name}.h": svmkit.export_c(table_model(seed), "int8", name) for seed, name in enumerate(["model", "other"])
    }
    run_program(tmp_path, headers | {"main.c": LIFE.replace("ROWS", rows).replace("SIZE", "44")}, *SANITIZED)


STREAM = """
static void run(const float *x, int32_t *out)
{
    static model_state state;
    for (int window = 0; window < WINDOWS; x += MODEL_N_AXES) {
        int32_t q[MODEL_N_AXES];
        model_quantize_sample(x, q);
        window += model_push_fixed(&state, q);
        /* Both are called for every sample, and must each take a window once. */
        if (window <= 30) (void)model_learn_stream(&state);
        if (window > 0) out[window - 1] = model_detect_fixed(&state);
    }
}
"""


@pytest.mark.parametrize("hop", [LENGTH, 64])
def test_a_live_stream_gives_the_hosts_alarm(hop):
    require_tools("cc")
    model = svmkit.train(windows(motor(100, 0)), rate=RATE, hop=hop, adapt=True)
    samples = np.vstack([motor(45, 1, turn=30), motor(10, 2, turn=30, fault=True), motor(10, 3, turn=30)])
    wanted = svmkit.watch(model, model.window.extract_stream(samples), learn=30).alarm
    whole = Call("run", "float", samples.size, "int32_t", 30 + len(wanted))
    header = svmkit.export_c(model, "int16") + STREAM.replace("WINDOWS", str(whole.n_outputs))
    got = rig.run(header, whole, samples[None], flags=SANITIZED).values[0]
    assert got.tolist() == [-1] * 23 + [0] * 7 + wanted.tolist() and 0 < wanted.mean() < 0.5 and not wanted[-1]


@pytest.mark.parametrize("cpu", ["atmega328p", "cortex-m0plus", "rv32imc"])
def test_a_core_learns_as_the_host_does_within_the_stated_costs(cpu):
    require_tools(
        *{"atmega328p": ["avr-gcc", "simavr"], "rv32imc": ["riscv64-unknown-elf-gcc"]}.get(cpu, ["arm-none-eabi-gcc"])
    )
    model = motor_model()
    rows = windows(np.vstack([motor(36, 1, turn=30), motor(8, 2, turn=30, fault=True)]))
    got = svmkit.verify(model, rows, ["normal"] * 36 + ["bent"] * 8, learn=30, cpu=cpu)
    assert (got.matches_reference, got.agreement, got.alarm_rate_normal, got.alarm_rate_anomalous) == (True, 1, 0, 0.75)
    bound = cost(make_plan(model), cpu)
    assert got.flash <= bound.most_flash <= 8192 and got.ram <= bound.ram
    assert got.cycles < got.worst_cycles <= bound.cycles - got.worst_push_cycles


def test_verify_notices_a_header_that_learns_wrongly(monkeypatch):
    require_tools("cc")
    monkeypatch.setattr("svmkit.device.verification.render", lambda *given: render(*given).replace("6u * (", "1u * ("))
    assert svmkit.verify(table_model(), readings(60, 1), learn=30, precision="float").matches_reference is False


def test_an_integer_header_that_learns_links_no_floating_point(tmp_path):
    (tmp_path / "model.h").write_text(svmkit.export_c(motor_model(), "int8"))
    uses = "model_push(s, x) + model_learn_stream(s) + model_detect(s) + model_furthest_stream(s)"
    (tmp_path / "use.c").write_text(f'#include "model.h"\nint use(model_state *s, float *x) {{ return {uses}; }}\n')
    call(tmp_path, "arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus", "-Os", "-c", "use.c")
    needed = call(tmp_path, "arm-none-eabi-nm", "-u", "-j", "use.o").split()
    assert b"__aeabi_uidiv" in needed and set(needed) <= {b"__aeabi_idiv", b"__aeabi_uidiv", b"memset"}


@pytest.mark.parametrize("compiler", ["gcc", "avr-gcc -mmcu=atmega328p", "arm-none-eabi-g++ -xc++"])
def test_the_calls_on_a_stream_build_with_no_warning(compiler, tmp_path):
    source, bench = "", windows(motor(50, 0))
    for at, (adapt, alarm) in enumerate([(True, None), (True, "none"), (False, None), (False, "none")]):
        model, name = svmkit.train(bench, adapt=adapt, alarm=alarm), f"m{at}"
        calls = ["furthest_stream", *["learn_stream", "judge_stream"] * adapt, *["detect"] * (alarm is None)]
        source += svmkit.export_c(model, PRECISIONS[at % 3], name) + f"int use{at}({name}_state *s);"
        source += f"int use{at}({name}_state *s) {{ return {' + '.join(f'{name}_{own}(s)' for own in calls)}; }}\n"
    (tmp_path / "all.c").write_text(source)
    call(tmp_path, *compiler.split(), "-Os", *STRICT, "-c", "all.c")


def test_the_fingerprint_follows_the_threshold_and_the_alarm():
    model = table_model()
    others = replace(model, adaptation=replace(model.adaptation, reach=1)), table_model(alarm="2/9")
    assert len({fingerprint(own) for own in (model, *others)}) == 3


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: svmkit.train(readings(39, 0), adapt=True), "needs 40 complete rows"),
        (lambda: svmkit.train(readings(60, 0), adapt=True, gamma=0.0), "--gamma cannot shape"),
        (lambda: svmkit.train(readings(60, 0), adapt=True, kernel="poly"), "--kernel cannot shape"),
        (lambda: svmkit.train(readings(60, 0), adapt=True, false_alarm=0.001), "no false-alarm rate below"),
        (lambda: svmkit.train(readings(60, 0), np.arange(60) % 2, adapt=True), "--adapt is for --task novelty"),
        (lambda: svmkit.watch(table_model(), readings(60, 0), learn=5), "at least 24"),
        (lambda: svmkit.watch(table_model(), readings(30, 0), learn=30), "too few to learn 30 and judge"),
        (lambda: svmkit.watch(table_model(), readings(60, 0) * np.nan, learn=30), "only 0 of the first 30"),
        (lambda: svmkit.watch(svmkit.train(readings(60, 0)), readings(60, 0), learn=30), "--adapt"),
    ],
)
def test_what_cannot_be_learnt_is_refused(attempt, words):
    with pytest.raises(SvmkitError, match=words):
        attempt()
