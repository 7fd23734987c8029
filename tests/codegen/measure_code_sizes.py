"""Rewrites codegen/measured.py. Run `python -m tests.codegen.measure_code_sizes` after changing a template.

It links `_predict` for random models on every core, and fits each part's bytes by least squares.
"""

import contextlib
import itertools
from collections import defaultdict

import numpy as np

from svmkit.codegen.code_sizes import CPUS
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.sizes import shape_of
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.errors import SvmkitError
from tests.codegen.synthetic import any_model
from tests.support import ROOT

MODELS = {
    "linear float": 60,
    "linear fixed": 90,
    "kernel float": 120,
    "kernel wide": 130,
    "rbf unrolled": 130,
    "rbf looped": 130,
}
LARGEST_TABLES = 24_000  # so that every header links for the smallest chip


def measure():
    """Per family, pairs of a shape and its bytes of code on each core."""
    samples = defaultdict(list)
    for seed in itertools.count(10**6):
        if all(len(samples[family]) == count for family, count in MODELS.items()):
            return samples
        model, _, precision = any_model(seed)
        with contextlib.suppress(SvmkitError):
            plan = make_plan(model, precision)
            shape, tables = shape_of(plan)
            # With one dimension the compiler folds much of the code away, which would spoil the fit for the rest.
            usual = tables < LARGEST_TABLES and shape.dimensions > 1
            if usual and len(samples[shape.family]) < MODELS[shape.family]:
                header, call = render(plan), Calls.of(model).predict
                samples[shape.family].append((shape, [rig.flash_bytes(header, call, cpu) - tables for cpu in CPUS]))


def fit(samples):
    """Each part's bytes on each core, and a margin well beyond the worst shortfall of a fit that left the model out."""
    names = np.array(list(samples[0][0].parts))
    counts = np.array([list(shape.parts.values()) for shape, _ in samples], float)
    used = (np.ptp(counts, axis=0) > 0) | (names == "base")
    counts, measured = counts[:, used], np.array([sizes for _, sizes in samples])
    inverse = np.linalg.solve(counts.T @ counts + 0.01 * np.eye(used.sum()), counts.T)
    costs = np.round(inverse @ measured, 1)
    shortfalls = (measured - counts @ costs) / (1 - np.diag(counts @ inverse))[:, None]
    margins = np.ceil(1.25 * shortfalls.max(axis=0)).astype(int) + 32
    return dict(zip(names[used].tolist(), map(tuple, costs.tolist()), strict=True)), tuple(margins.tolist())


def write(samples):
    fits = {family: fit(samples[family]) for family in MODELS}
    lines = [f'"""Bytes of code at -Os, written by `python -m {__spec__.name}`.', ""]
    lines += [f"The columns are {', '.join(CPUS)}.", '"""', "", "PART_BYTES = {"]
    for family, (costs, _) in fits.items():
        lines += [f'    "{family}": {{', *(f'        "{part}": {row},' for part, row in costs.items()), "    },"]
    lines += ["}", "", "# What makes the sum of the parts an upper bound.", "SAFETY_BYTES = {"]
    lines += [*(f'    "{family}": {margins},' for family, (_, margins) in fits.items()), "}", ""]
    (ROOT / "codegen" / "measured.py").write_text("\n".join(lines))


if __name__ == "__main__":
    write(measure())
