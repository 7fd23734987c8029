"""Events in streams, from the compiled header with default settings. `python -m benchmarks.events DATA`"""

import argparse
import time
from pathlib import Path

import svmkit
from benchmarks import common

POSTURES = ["stand_to_sit", "sit_to_stand", "stand_to_lie", "lie_to_sit", "sit_to_lie", "lie_to_stand"]
# Each set's stream, events, rate, flash, core and clock in MHz, and its targets: percent caught, and false events.
SETS = [
    ("wand", "wand.stream.csv.gz", ["alpha", "beta", "gamma"], None, "10k", "atmega328p", 16, (95, 5)),
    ("kws4", "kws4.stream.wav", ["yes", "no"], None, "12k", "cortex-m0plus", 48, (93, 12)),
    ("hapt", "hapt.test.zip", POSTURES, 50, "12k", "cortex-m0plus", 48, (87, 8)),
]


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
            got = svmkit.verify(model, stream, mhz=mhz)
            assert not got.faults(1.0), got
            figures = got.events, f"{100 * got.caught / got.events:.1f}", got.false_events, f"{caught}, {false}"
            share = f"{100 * got.processor_share:.1f}"
            window = model.window
            common.print_row(name, seed, window.length, window.hop, *figures, got.flash, got.ram, share, seconds)


if __name__ == "__main__":
    main()
