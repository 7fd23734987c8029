"""Gestures from raw samples: accuracy, the header on every core, novelty, and the choice of default features."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import svmkit
from benchmarks.common import print_header, print_row, print_target
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_training
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.fitting.splits import Splitter
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window

LENGTH, HELD_OUT = 150, 0.3
FEATURE_SETS = (
    "mean,std,min,max,mad",
    "std,mad,segments",
    "std,min,max,segments",
    "std,min,max,mad,segments",
    "mean,std,min,max,mad,segments",
    "all",
)


def train(wand, seed, *options):
    """The model that the command gives, and its accuracy on the held-out recordings."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "wand.svmk"
        arguments = [wand, "--window", LENGTH, "--holdout", HELD_OUT, "--seed", seed, "--json", "-o", path, *options]
        done = subprocess.run(
            [sys.executable, "-m", "svmkit", "train", *map(str, arguments)], capture_output=True, check=True
        )
        return svmkit.load(path), json.loads(done.stdout)["test"]["accuracy"]


def novelty(data, seed, false_alarm):
    """The shares of gestures, and of unseen idle recordings, that a model of idle recordings flags."""
    idle = data.take(data.y == "_idle")
    kept, held = Splitter.of("novelty", idle.X, None, idle.groups, seed).holdout(HELD_OUT)
    window, _ = candidates(Window.of(idle.windows[kept], data.window.axes, LENGTH), novelty=True)
    model = svmkit.train(window.extract(idle.windows[kept]), task="novelty", false_alarm=false_alarm, seed=seed)
    gestures = data.windows[np.isin(data.y, ["alpha", "beta", "gamma"])]
    return [np.mean(model.predict(window.extract(part)) == "anomaly") for part in (gestures, idle.windows[held])]


def print_novelty(data, seeds):
    for false_alarm in (None, 0.09):
        print_header(f"Seed, --false-alarm {false_alarm or 'default'}", "Gestures flagged, %", "Unseen idle flagged, %")
        rows = 100 * np.array([novelty(data, seed, false_alarm) for seed in range(seeds)])
        for seed, row in enumerate(rows):
            print_row(seed, *row)
        print_target("Mean of gestures flagged", rows[:, 0].mean(), 95)
        print_target("Mean of unseen idle flagged", rows[:, 1].mean(), 10, at_most=True)


def print_accuracy(wand, seeds):
    print_header("Seed", "Full model, %", "8 kB on ATmega328P, %")
    rows, models = [], []
    for seed in range(seeds):
        full, accuracy = train(wand, seed)
        small, small_accuracy = train(wand, seed, "--flash", "8k", "--cpu", "atmega328p")
        models.append((full, small))
        rows.append(100 * np.array([accuracy, small_accuracy]))
        print_row(seed, *rows[-1])
    means = np.mean(rows, axis=0)
    print_target("Mean accuracy", means[0], 95)
    print_target("Mean accuracy in 8 kB", means[1], 93)
    return models[0]


CORES = "cortex-m0plus", "cortex-m4f", "rv32imc", "atmega328p"


def print_devices(full, small, windows):
    print_header("Model", "Core", "Agreement, %", "Flash", "RAM", "Cycles a push", "Cycles a prediction")
    worst = 100
    for name, model, precision, cpus in (
        ("full", full, "float", CORES[:3]),
        ("full", full, "int16", CORES),
        ("8 kB", small, None, CORES),
    ):
        plan = make_plan(model, precision)
        for cpu in cpus:
            run = rig.run(render(plan), Calls.of(model).predict_input, windows, cpu, count=2)
            agreement = 100 * np.mean(run.values == model.class_indices(windows))
            worst = min(worst, agreement)
            cycles = round(run.mean("push_cycles")), round(run.mean("cycles"))
            print_row(f"{name}, {plan.precision}", cpu, f"{agreement:.2f}", run.flash, run.ram, *cycles)
    print_target("Least agreement", worst, 99.5)


def print_features(data):
    """Cross-validation on the training recordings alone."""
    data = data.take(Splitter.of("classify", data.X, data.y, data.groups, 0).holdout(HELD_OUT)[0])
    print_header("--features", "Features", "Cross-validation, %")
    for features in FEATURE_SETS:
        X = Window.of(data.windows, data.window.axes, LENGTH, features=[features]).extract(data.windows)
        hits = []
        for seed in range(3):
            fold = Splitter.of("classify", X, data.y, data.groups, seed).folds(5)
            for held in (fold == index for index in range(5)):
                model = svmkit.train(X[~held], data.y[~held], C=10, gamma=1 / X.shape[1])
                hits += list(model.predict(X[held]) == data.y[held])
        print_row(features, X.shape[1], 100 * np.mean(hits))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds recordings/wand.zip")
    parser.add_argument("--seeds", type=int, default=5, help="how many hold-outs to draw")
    arguments = parser.parse_args()
    wand = arguments.data / "recordings" / "wand.zip"
    data = read_training(wand, ReadOptions(window=LENGTH))
    print_features(data)
    print_novelty(data, arguments.seeds)
    print_devices(*print_accuracy(wand, arguments.seeds), data.windows)


if __name__ == "__main__":
    main()
