"""Events in streams, from the compiled header with default settings. `python -m benchmarks.events DATA`"""

import argparse
import time
from pathlib import Path

import numpy as np

import svmkit
from benchmarks import common
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.data.listening import streams_to_judge
from svmkit.device import rig
from svmkit.device.calls import detect_call

POSTURES = ["stand_to_sit", "sit_to_stand", "stand_to_lie", "lie_to_sit", "sit_to_lie", "lie_to_stand"]
# Each set's stream, events, rate, flash, core and clock in MHz, and its targets: percent caught, and false events.
SETS = [
    ("wand", "wand.stream.csv.gz", ["alpha", "beta", "gamma"], None, "10k", "atmega328p", 16, (95, 5)),
    ("kws4", "kws4.stream.wav", ["yes", "no"], None, "12k", "cortex-m0plus", 48, (93, 12)),
    ("hapt", "hapt.test.zip", POSTURES, 50, "12k", "cortex-m0plus", 48, (87, 8)),
]
CYCLES_AN_INSTRUCTION = 1.41  # the most that an emulator with the M0+'s timings gave


def load(model, stream, cpu, mhz):
    """The share of the processor, from the difference between a shorter and a longer run around the first event."""
    window, header, take = model.window, render(make_plan(model)), streams_to_judge(model, stream)[0]

    def work(hops):
        samples = take.samples[take.events[0, 0] :][: window.length + hops * window.hop]
        return rig.run(header, detect_call(window, len(samples)), np.array([samples]), cpu, count=1).cost

    cycles = (work(4) - work(0)) * (1 if "atmega" in cpu else CYCLES_AN_INSTRUCTION)
    return cycles / (4 * window.hop / window.rate * mhz * 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder whose signals/ holds NAME.train.zip and the streams")
    parser.add_argument("--sets", type=lambda text: text.split(","), help="only these, separated by commas")
    parser.add_argument("--seeds", type=int, default=1, help="how many to train with, from 0")
    arguments = parser.parse_args()
    folder = arguments.data / "signals"
    titles = "Window", "Hop", "Events", "Caught, %", "False", "Targets", "Flash", "RAM", "Processor, %", "Seconds"
    common.print_header("Set", "Seed", *titles)
    for name, file, events, rate, flash, cpu, mhz, (caught, false) in SETS:
        for seed in range(arguments.seeds * (not arguments.sets or name in arguments.sets)):
            start = time.perf_counter()
            data = svmkit.read(folder / f"{name}.train.zip", events=events, rate=rate)
            model = svmkit.train(data, flash=flash, cpu=cpu, seed=seed)
            seconds, stream = time.perf_counter() - start, svmkit.read(folder / file, model)
            got = svmkit.verify(model, stream)
            assert not got.faults(1.0), got
            figures = got.events, f"{100 * got.caught / got.events:.1f}", got.false_events, f"{caught}, {false}"
            share = f"{100 * load(model, stream, cpu, mhz):.1f}"
            window = model.window
            common.print_row(name, seed, window.length, window.hop, *figures, got.flash, got.ram, share, seconds)


if __name__ == "__main__":
    main()
