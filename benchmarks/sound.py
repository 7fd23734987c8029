"""Sound and vibration with default features, from the compiled header. `python -m benchmarks.sound DATA`"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import svmkit
from benchmarks import common
from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.data.options import ReadOptions
from svmkit.device import rig
from svmkit.device.calls import Call, Calls
from svmkit.fitting.options import Options
from svmkit.workflow import read_test, run

ACTIVITIES = ["walking", "upstairs", "downstairs", "sitting", "standing", "lying"]
# Each set's window, classes, flash, core and target accuracy.
SETS = [
    ("kws4", None, None, "12k", "cortex-m0plus", 92),
    ("kws4", None, None, "12k", "atmega328p", 88),
    ("esc10", None, None, "12k", "cortex-m0plus", 80),
    ("cwru", 2048, None, "8k", "cortex-m0plus", 99),
    ("hapt", 128, ACTIVITIES, "8k", "cortex-m0plus", 95.5),
    ("wand", 150, None, "8k", "cortex-m0plus", None),
]
ON_THE_CORE = 8  # windows; the rest run on the host, whose integers are the same


def accuracy(folder, names):
    common.print_header("Set", "Core", "Features chosen", "Full, %", "Header, %", "Target", "Flash", "RAM", "Seconds")
    models = {}
    for name, window, classes, flash, cpu, target in SETS:
        if names and name not in names:
            continue
        start, options = time.perf_counter(), Options(classes=classes, flash=flash, cpu=cpu)
        data = svmkit.read(folder / f"{name}.train.zip", window=window)
        outcome = run(data, options)
        seconds, model = time.perf_counter() - start, outcome.model
        test = read_test(str(folder / f"{name}.test.zip"), outcome.training, ReadOptions(), options)
        on_core = svmkit.verify(model, test.take(slice(None, None, len(test.X) // ON_THE_CORE)), cpu=cpu)
        assert on_core.matches_reference and on_core.self_test
        full, header = svmkit.evaluate(outcome.full.model, test), svmkit.verify(model, test, cpu="host")
        scores = f"{100 * full['accuracy']:.1f}", f"{100 * header.accuracy:.1f}", target or "-"
        recipe = f"`{model.window.recipe}`"
        common.print_row(name, cpu, recipe, *scores, on_core.flash, cost(make_plan(model)).ram, seconds)
        models.setdefault(name, (model, test.windows))
    return models


def work_of(header, body, samples, cpu):
    """Instructions, or cycles on AVR, and flash, for a function whose `x` holds `samples`."""
    source = f"{header}\nstatic inline int feed(const int32_t *x) {{ {body} }}"
    done = rig.run(source, Call("feed", "int32_t", len(samples), "int"), samples[None], cpu, count=1)
    return done.cost, done.flash


def one_frame(model):
    window = replace(model.window, length=256, hop=256).with_features("frame:256,mel:16,power")
    header = render(make_plan(with_window(model, window)))
    body = """static model_impl_spectrum_t spectrum;
        for (unsigned i = 0; i < 256; i++) model_impl_put(&spectrum.frame, i, (uint16_t)x[i]);
        model_impl_analyse(&spectrum, 0);
        return spectrum.blocks[3];"""
    common.print_header("A 256-point frame to 16 log bands", "Instructions (AVR: cycles)", "Flash")
    samples = np.random.default_rng(0).integers(30000, 36000, 256)
    for cpu in ("cortex-m0plus", "cortex-m4f", "rv32imc", "atmega2560"):
        common.print_row(cpu, *map(int, work_of(header, body, samples, cpu)))


def with_window(model, window):
    """Any small model of that window's features."""
    samples = np.random.default_rng(0).normal(size=(20, window.length, 1)) * 100
    return replace(svmkit.train(window.extract(samples), np.arange(20) % 2, C=1), window=window, precision="int8")


def pushes(model, windows):
    common.print_header("The keyword model, in cycles", "Mean push", "Worst push", "Prediction")
    header, call = render(make_plan(model)), Calls.of(model).predict_input
    call = replace(call, takes="int32_t", stream=replace(call.stream, suffix="_fixed"))
    for cpu in "cortex-m0plus", "cortex-m4f", "atmega328p":
        own = replace(call, takes="int16_t") if "atmega" in cpu else call  # so that a window fits beside the model
        run = rig.run(header, own, windows[:4], cpu)
        common.print_row(cpu, round(run.mean("push_cycles")), run.worst("worst_push_cycles"), run.worst("cycles"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder whose signals/ holds NAME.train.zip and NAME.test.zip")
    parser.add_argument("--sets", type=lambda text: text.split(","), help="only these, separated by commas")
    arguments = parser.parse_args()
    models = accuracy(arguments.data / "signals", arguments.sets)
    if "kws4" in models:
        one_frame(models["kws4"][0])
        pushes(*models["kws4"])


if __name__ == "__main__":
    main()
