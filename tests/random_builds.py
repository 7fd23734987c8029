"""A random task, shrunk to a random budget on a random core, and what the compiled header then takes."""

import contextlib
from typing import NamedTuple
from unittest import mock

import numpy as np

import svmkit
from svmkit.budget import Budget
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.device import rig, watching
from svmkit.device.calls import Calls
from svmkit.fitting.shrinking import descent
from svmkit.targets import CHIPS, CORES

FIGURES = "flash", "RAM", "cycles"
FEATURES = ["std,min,max,mad,segments", "mean,std", "rms,crest,crossings", "std,bands:4", "mad,segments:8"]
SPECTRA = ["frame:32,linear:8,power", "mean,std,frame:32,geometric:6,shape,swing", "frame:32,mel:8,cepstra:4,contour:3"]


class Build(NamedTuple):
    seed: int
    cpu: str
    inputs: str
    limits: tuple
    bounds: tuple
    measured: tuple


def task(random):
    """Rows or windows, their labels, and options to train with."""
    kind = str(random.choice(["classify", "classify", "classify", "regress", "novelty"]))
    n_classes, n_rows = int(random.choice([2, 2, 3, 5, 9, 14])), 400
    y, options = np.arange(n_rows) % n_classes, {"task": kind, "gamma": "scale"}
    if random.random() < 0.3:
        length, axes = int(random.choice([64, 96, 128, 200])), int(random.choice([1, 2, 3, 6]))
        X = random.normal(size=(n_rows, length, axes)) * random.uniform(1, 2, (n_classes, 1, axes))[y]
        features = str(random.choice(SPECTRA if random.random() < 0.35 else FEATURES))
        options |= {"features": features.split(","), "hop": length // int(random.choice([1, 2, 4])), "rate": 100}
    else:
        width = int(2 ** random.uniform(1, 7.5))
        hidden = random.normal(size=(3 * n_classes, 5))[y + n_classes * random.integers(3, size=n_rows)]
        X = (hidden + random.normal(0, 0.5, hidden.shape)) @ random.normal(size=(5, width))
        X += random.normal(0, 0.3, X.shape)
        X = np.clip(np.rint(128 + 60 * X), 0, 255) if random.random() < 0.3 else X * 10 ** random.uniform(-2, 2, width)
    labels = {"classify": y, "regress": y + random.normal(0, 0.3, n_rows), "novelty": None}[kind]
    return X, labels, options | ({"nu": 0.5} if kind == "novelty" else {"C": float(random.choice([0.3, 3, 100]))})


def budget_for(random, cpu, windows):
    slow = 6 if CORES[cpu].family == "avr" else 1
    sizes = {
        "flash": int(2 ** random.uniform(10, 14.5)) + 3000 * windows,
        "ram": int(2 ** random.uniform(7, 10.5)) + 800 * windows,
        "time": f"{slow * 2 ** random.uniform(11, 17) * (1 + 5 * windows) / CORES[cpu].mhz:.0f}us",
    }
    return {name: sizes[name] for name in random.choice(list(sizes), random.integers(1, 4), replace=False).tolist()}


def with_extras(random, options):
    """A classifier rejects. Novelty has an alarm, and may adapt."""
    if options["task"] == "classify":
        return options | {"reject": 0.2}
    if random.random() < 0.3:
        return options | {"task": "novelty", "C": None, "nu": 0.5, "alarm": "2/12"}
    return options | {"task": "novelty", "C": None, "nu": None, "gamma": None, "adapt": True}


def build(seed, extras=False):
    """The fits are hurried, since their costs do not depend on how well they are trained."""
    random, cpu = np.random.default_rng(seed), CHIPS[seed % len(CHIPS)]
    while True:
        X, y, options = task(random)
        options = with_extras(random, options) if extras else options
        limits = budget_for(random, cpu, X.ndim == 3)
        with contextlib.suppress(svmkit.SvmkitError), mock.patch.multiple(descent, _FEWEST_STEPS=60, _MOST_STEPS=60):
            model = svmkit.train(X, y, cpu=cpu, threads=1, **options, **limits)
            break
    plan, budget = make_plan(model), Budget.of(cpu, **limits)
    rows = np.concatenate([X[:11], X[:1] * 1e4, X[:1] * 0]) if X.ndim == 2 else X[:3]
    run, bound = rig.run(svmkit.export_c(model), Calls.of(model).predict_input, rows, cpu), cost(plan)
    slowest = run.worst("cycles")
    if model.alarm or model.adaptation:
        run, slowest = watching.measured(svmkit.export_c(model), model, rows, cpu)
    cycles = slowest + (run.worst("worst_push_cycles") or 0)
    inputs = "rows" if X.ndim == 2 else "spectra" if model.window.spectrum else "windows"
    limits, bounds = (budget.flash, budget.ram, budget.cycles), (bound.most_flash, bound.ram, bound.cycles)
    return Build(seed, cpu, inputs, limits, bounds, (run.flash, run.ram, cycles))
