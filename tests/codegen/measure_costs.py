"""Rewrites codegen/cost/measured.json. Run `python -m tests.codegen.measure_costs` after changing a template.

It builds random models for every core, and fits each part's bytes by least squares. Name families, such as `window`,
to measure only those.
"""

import contextlib
import itertools
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from svmkit.codegen import cost as costs
from svmkit.codegen.cost.parts import array_bytes, family, prediction_parts, window_code
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import AVR_ARRAY_BYTES, Outline
from svmkit.codegen.plan.stream import StreamPlan, state_bytes
from svmkit.device import rig
from svmkit.device.calls import Call, Calls, detect_call
from svmkit.errors import SvmkitError
from svmkit.targets import CHIPS, CORES
from tests.codegen.synthetic import any_model, any_window_model, random_model
from tests.support import ROOT

FILE = ROOT / "codegen" / "cost" / "measured.json"
MODELS = {
    "linear float": 60,
    "linear fixed": 90,
    "kernel float": 120,
    "kernel wide": 130,
    "rbf unrolled": 130,
    "rbf looped": 130,
    "window": 130,
    "spectrum": 220,
}
WINDOWED = "window", "spectrum"
LARGEST_TABLES = 24_000  # so that every header links for the smallest chip
RUN_ONE_IN = 6  # the stack is known only by running, which is slow


def plans_of(name):
    for seed in itertools.count(10**6):
        model, X, precision = any_window_model(seed, name == "spectrum") if name in WINDOWED else any_model(seed)
        with contextlib.suppress(SvmkitError):
            plan = make_plan(model, precision)
            outline = Outline.of(plan)
            # With one dimension the compiler folds much of the code away, which would spoil the fit for the rest.
            usual = costs.cost(plan).tables < LARGEST_TABLES and outline.dimensions > 1
            if usual and name in (*WINDOWED, family(outline)):
                yield plan, X[:2]


def ram_of(header, call, rows, cpu):
    with contextlib.suppress(SvmkitError):  # such as an AVR with no room for the rows
        return rig.run(header, call, rows, cpu, count=0).ram
    return 0


def measure_prediction(plan, header, rows, cpu, run):
    """Bytes of code, and of stack beyond the arrays."""
    call, arrays = Calls.of(plan.model).predict, array_bytes(Outline.of(plan), CORES[cpu].short_lanes)
    stack = ram_of(header, call, rows, cpu) - arrays if run else 0
    return rig.flash_bytes(header, call, cpu) - costs.cost(plan).tables, stack


def measure_window(plan, header, windows, cpu, run):
    """What the largest way in adds to `_predict`."""
    model, calls = plan.model, Calls.of(plan.model)
    size, gives, flashes = windows[0].size, calls.predict.gives, []
    for suffix, kind in [("", "float"), ("_fixed", "int32_t")][: 1 + (plan.precision != "float")]:
        feed = f"""static inline {gives} feed(const {kind} *x) {{
            static model_state state;
            model_reset(&state);
            for (unsigned i = 0; i < MODEL_WINDOW_LENGTH; i++) model_push{suffix}(&state, x + i * MODEL_N_AXES);
            return model_predict_stream{suffix}(&state); }}"""
        for function in ("feed", f"model_predict_window{suffix}"):
            flashes.append(rig.flash_bytes(header + feed, Call(function, kind, size, gives), cpu))
    if model.detector:
        detect = detect_call(model.window, model.window.length + 9 * model.window.hop)
        flashes.append(rig.flash_bytes(header, detect, cpu))
    stack = 0
    if run and (whole := ram_of(header, calls.predict_input, windows, cpu)):
        state = state_bytes(model) * (CORES[cpu].family == "avr")  # the rig streams there
        state = state or StreamPlan(plan.model.window).spectrum_bytes(1) * model.window.holds_bands
        plain = ram_of(header, calls.predict, model.rows(windows), cpu)
        stack = whole - plain - state - costs.window_array_bytes(model.window)
    return max(flashes) - rig.flash_bytes(header, calls.predict, cpu) - costs.window_table_bytes(model.window), stack


def fit(parts, measured):
    """Each part's bytes, and a margin well beyond the worst shortfall of a fit that left the model out."""
    names, counts = np.array(list(parts[0])), np.array([list(own.values()) for own in parts], float)
    used = (np.ptp(counts, axis=0) > 0) | (names == "base")
    counts, (sizes, stacks) = counts[:, used], np.array(measured).T
    inverse = np.linalg.solve(counts.T @ counts + 0.01 * np.eye(used.sum()), counts.T)
    each = np.round(inverse @ sizes, 1)
    shortfalls = (sizes - counts @ each) / (1 - np.diag(counts @ inverse))
    margin = int(np.ceil(1.25 * shortfalls.max())) + 32
    return {"margin": margin, "stack": int(stacks.max()), "parts": dict(zip(names[used], each, strict=True))}


def measure_family(name):
    plans = list(itertools.islice(plans_of(name), MODELS[name]))
    measure = measure_window if name in WINDOWED else measure_prediction
    parts = [
        window_code(p.model.window, bool(p.model.detector))[1] if name in WINDOWED else prediction_parts(Outline.of(p))
        for p, _ in plans
    ]

    def on_every_core(index):
        plan, rows = plans[index]
        header = render(plan)
        return [measure(plan, header, rows, cpu, index % RUN_ONE_IN == 0) for cpu in CHIPS]

    with ThreadPoolExecutor() as pool:
        measured = list(pool.map(on_every_core, range(len(plans))))
    return {cpu: fit(parts, [row[column] for row in measured]) for column, cpu in enumerate(CHIPS)}


def page_bytes(cpu):
    """What each further array of a large table adds. Only an AVR with room for two has any."""
    if CORES[cpu].flash <= 2 * AVR_ARRAY_BYTES:
        return 0

    def code(n_vectors):
        plan = make_plan(random_model(0, n_features=256, n_vectors=n_vectors)[0], "float")
        return rig.flash_bytes(render(plan), Calls.of(plan.model).predict, cpu) - costs.cost(plan).tables

    rows_in_a_page = AVR_ARRAY_BYTES // (4 * 256)
    return max(-(-(code(rows_in_a_page * (1 + more)) - code(rows_in_a_page)) // more) for more in (1, 2, 4))


def main(names):
    figures = json.loads(FILE.read_text())
    for name in names:
        for cpu, fitted in measure_family(name).items():
            figures.setdefault(cpu, {})[name] = fitted
    for cpu in CHIPS:
        figures[cpu]["page"] = page_bytes(cpu)
    cores = (
        f'"{cpu}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(own)}' for name, own in figures[cpu].items())
        for cpu in CHIPS
    )
    FILE.write_text("{" + "\n},\n".join(cores) + "\n}}\n")


if __name__ == "__main__":
    main(sys.argv[1:] or MODELS)
