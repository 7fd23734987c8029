"""Rewrites codegen/cost/measured.json. Run `python -m tests.codegen.measure_costs` after changing a template.

It builds random models for every core, runs them, and fits what each part takes. Name families, such as `window`, to
measure only those. What it measured is kept in build/costs, from which `--refit` fits again.
"""

import argparse
import contextlib
import itertools
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

from svmkit.codegen import header
from svmkit.codegen import plan as planning
from svmkit.codegen.cost import extra_table_bytes, window_ram, window_table_bytes
from svmkit.codegen.cost.optional import optional_calls
from svmkit.codegen.cost.parts import Parts, array_bytes, extra_parts, prediction_parts, window_parts
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import AVR_ARRAY_BYTES, Outline
from svmkit.codegen.plan.tables import prediction_tables
from svmkit.device import rig, watching
from svmkit.device.calls import Calls, detect_call, window_call
from svmkit.errors import SvmkitError
from svmkit.targets import CHIPS, CORES
from tests.codegen.cost_fits import fit_family
from tests.codegen.synthetic import (
    any_model,
    any_model_with_extras,
    any_small_model,
    any_window_model,
    random_model,
    wild_rows,
)
from tests.support import ROOT

FILE, KEPT = ROOT / "codegen" / "cost" / "measured.json", ROOT / "build" / "costs"
MODELS = {
    "rbf for size": 360,
    "rbf for time": 360,
    "mixed for size": 200,
    "mixed for time": 200,
    "linear fixed": 150,
    "linear float": 70,
    "rbf for speed": 180,
    "rbf precise": 120,
    "kernel wide": 150,
    "kernel float": 130,
    "window": 400,
    "spectrum": 320,
    "optional": 80,
    "learning": 110,
    "alarm": 70,
    "rejecting": 100,
}
WINDOWED = "window", "spectrum"
FITTED = [cpu for cpu in CHIPS if not CORES[cpu].costs_like]
LARGEST_TABLES = 20_000  # so that every header links for the smallest chip
MOST_FLOAT_PRODUCTS = 3000  # which are slow to count on a core with no FPU
SINKS = "static volatile int sink; static char *volatile text; static float *volatile numbers;\n"
USES = {
    "in_range": "sink = model_in_range(x)",
    "self_test": "sink = model_self_test()",
    "furthest": "sink = model_furthest(x)",
    "label_copy": "model_label_copy(sink, text)",
    "probabilities": "model_probabilities(x, numbers)",
}
EXTRAS = "learning", "alarm", "rejecting"
OVERRULING_CYCLES = 20  # to write one score of a row that is out of range, on the slowest core
SHALLOW = 120  # bytes; a model with more stack than this might hide that of the features
SKIP_CYCLES = {"arm": 14, "riscv": 10, "avr": 45}  # for lazy voting to pass over a vector; no row is sure to make it


def render(plan):
    """Without the banner's costs, which are yet to be measured."""
    with mock.patch.object(header, "CHIPS", ()):
        return header.render(plan)


def table_bytes(plan):
    return sum(table.size for table in prediction_tables(plan))


def case(name, seed):
    """A plan of this family, and rows for it; or None."""
    small = name.endswith(("size", "time")) and (name != "rbf for size" or seed % 8)
    make = any_small_model if small else partial(any_model, widest=2**8)
    model, X, precision = any_window_model(seed, name == "spectrum", "linear") if name in WINDOWED else make(seed)
    kinds = model.kernel.name == "linear", precision == "float"
    if name not in WINDOWED and kinds != (name.startswith("linear"), name.endswith("float")):
        return None

    def recipes(*arguments, every=planning._recipes):
        """Few models need the dearer kinds of arithmetic, so those families are given no choice."""
        return [
            own for own in every(*arguments) if not name.endswith(("precise", "wide")) or name.endswith(own.arithmetic)
        ]

    if model.kernel.name == "rbf" and model.vectors.shape[1] < 8:  # or most vectors would be out of a row's reach
        reach = np.square(model.vectors - model.transform.apply(model.transform.mean[None])).sum(axis=1).max()
        model = replace(model, kernel=replace(model.kernel, gamma=min(model.kernel.gamma, 6 / reach)))
    with contextlib.suppress(SvmkitError), mock.patch.object(planning, "_recipes", recipes):
        plan = make_plan(model, precision)
        slow = name == "kernel float" and model.vectors.size > MOST_FLOAT_PRODUCTS
        if table_bytes(plan) < LARGEST_TABLES and not slow:
            return (plan, X) if name in (*WINDOWED, prediction_parts(Outline.of(plan)).family) else None
    return None


def slow_rows(plan, X):
    """Some that are in reach of every vector, and some that take the other branches."""
    model = plan.model
    if plan.kernel is None:
        rising = model.features.high + np.ptp(X, axis=0) * 16.0 ** np.minimum(np.arange(model.n_features) + 1, 8)
        return np.vstack([X[:6], rising, wild_rows(model, X)])
    middle = (3 * model.transform.mean + X[0]) / 4
    return np.vstack([X[:2], middle, *wild_rows(model, middle[None])[[1, 29]][: 2 * (plan.precision != "float")]])


def measure_prediction(plan, text, X, cpu):
    """Bytes of code, bytes of stack beyond the arrays, and cycles."""
    calls, outline, rows = Calls.of(plan.model), Outline.of(plan), slow_rows(plan, X)
    run = rig.run(text, calls.predict, rows, cpu)
    cycles = run.worst("cycles")
    if outline.lazy:
        every_vector = rig.run(text, calls.scores, rows, cpu).worst("cycles") * outline.n_vectors
        skips = outline.n_classes * (outline.n_vectors + 6 * outline.n_classes) * SKIP_CYCLES[CORES[cpu].family]
        cycles = max(cycles, every_vector / (outline.n_vectors - outline.n_classes) + skips)
    stack = run.ram - array_bytes(outline, CORES[cpu].short_lanes)
    return {"flash": run.flash - table_bytes(plan), "stack": stack, "cycles": cycles}


def measure_window(plan, text, windows, cpu):
    """What the largest way in adds to `_predict`. The model is linear, so the features' stack is the deeper."""
    model, calls, window = plan.model, Calls.of(plan.model), plan.model.window
    stream = detect_call(window, window.length) if model.detector else calls.predict_input
    rows = np.stack([windows[0], windows[1] / 50])
    run = rig.run(text, stream, rows, cpu)
    plain = rig.run(text, calls.predict, model.rows(rows), cpu)
    flash = max(run.flash, rig.flash_bytes(text, window_call(calls.predict_input), cpu))
    return {
        "flash": flash - plain.flash - window_table_bytes(window),
        "stack": run.ram - sum(window_ram(Outline.of(plan), window)) if plain.ram < SHALLOW else None,
        "cycles": run.worst("cycles") and run.worst("cycles") - plain.worst("cycles"),
        "push": run.worst("worst_push_cycles"),
    }


def measure_optional(seed):
    """The code that each optional call adds."""
    model, _, precision = (any_small_model, any_model, any_small_model, any_window_model)[seed % 4](seed)
    with contextlib.suppress(SvmkitError):
        plan, figures = make_plan(model, precision), {cpu: {} for cpu in FITTED}
        text, call, optional = render(plan), Calls.of(model).predict_input, optional_calls(plan)
        if model.window:  # all at once, so that the features' code is there already
            call = window_call(call)
        for cpu in FITTED:
            for name, own in optional.items():
                use = USES[name]
                both = f"static inline {call.gives} both(const float *x) {{ {use}; return {call.function}(x); }}"
                flash = rig.flash_bytes(text + SINKS + both, replace(call, function="both"), cpu)
                figures[cpu][name] = flash - rig.flash_bytes(text, call, cpu) - own.tables
        return Parts("optional", next(iter(optional.values())).code, {}), None, figures
    return None


def measure_extra(plans, texts, rows, cpu):
    """What a baseline takes in place of `_predict`, or what an alarm or a check of the range adds to it."""
    model, outline, calls = plans[0].model, Outline.of(plans[0]), Calls.of(plans[0].model)
    before, X = rig.run(texts[1], calls.predict_input, rows, cpu), model.rows(rows)
    if outline.watches:
        run, slowest = watching.measured(texts[0], model, rows, cpu)
    else:
        run = rig.run(texts[0], calls.predict_input, rows, cpu)
    flash, ram = run.flash - before.flash - extra_table_bytes(outline), run.ram - outline.watch_bytes
    if outline.adapts:
        on_rows = {"stack": ram - 4 * model.n_features, "cycles": slowest}  # where no window's features hide them
        return {"flash": flash + rig.flash_bytes(texts[1], calls.predict, cpu)} | ({} if model.window else on_rows)
    figures = {"flash": flash - table_bytes(plans[0]) + table_bytes(plans[1]), "stack": ram - before.ram}
    if outline.rejects:  # beside a whole prediction, the check's cycles would be lost in the compiler's whims
        whole = outline.fixed and model.window
        call, X = (calls.in_range_fixed, plans[0].quantize(X)) if whole else (calls.in_range, X)
        figures["cycles"] = rig.run(texts[0], call, X, cpu).worst("cycles") + OVERRULING_CYCLES * (model.n_scores + 2)
    return figures


def measure_extras(name, seed):
    model, plain, inputs, precision = any_model_with_extras(seed, name)
    with contextlib.suppress(SvmkitError):
        plans, figures = [make_plan(own, precision) for own in (model, plain)], {}
        outline, other = map(Outline.of, plans)
        alike = all(getattr(outline, part) == getattr(other, part) for part in ("wide", "precise", "rounds", "direct"))
        if alike and table_bytes(plans[0]) < LARGEST_TABLES // 8:
            texts = list(map(render, plans))
            for cpu in FITTED:
                with contextlib.suppress(SvmkitError):
                    figures[cpu] = measure_extra(plans, texts, inputs[:2], cpu)
            return outline, model.window, figures
    return None


def measure(name, seed):
    if name in EXTRAS:
        return measure_extras(name, seed)
    if name == "optional":
        return measure_optional(seed)
    if (found := case(name, seed)) is None:
        return None
    (plan, rows), figures = found, {}
    text = render(plan)
    for cpu in FITTED:
        alike = [own for own in CHIPS if cpu in (own, CORES[own].costs_like)]
        with contextlib.suppress(SvmkitError):  # such as an AVR with no room for it
            how = measure_window if name in WINDOWED else measure_prediction
            figures[cpu] = how(plan, text, rows, alike[seed // 8 % len(alike)])
    return Outline.of(plan), plan.model.window, figures


def measure_family(name):
    cases = []
    with ProcessPoolExecutor() as pool:
        for start in itertools.count(10**6, 40):
            cases += filter(None, pool.map(measure, [name] * 40, range(start, start + 40)))
            if len(cases) >= MODELS[name]:
                return cases


def doubt(name, cpu):
    """Times the usual spare flash and cycles. Full models vary more, and so do the library's floats with the data."""
    if name.endswith("float") and not CORES[cpu].has_fpu:
        return 5.5
    return 2.5 if name.endswith(("precise", "wide")) else 1.5 if name.endswith(("float", "speed")) else 1


def parts_of(outline, window):
    if isinstance(outline, Parts):
        return outline
    if outline.watches or outline.rejects:
        return extra_parts(outline, window)
    return prediction_parts(outline) if window is None else window_parts(window, outline)


def page_cost(cpu):
    """What each further array of a large table adds: bytes, and cycles for each read. Only an AVR has any."""
    if CORES[cpu].flash <= 2 * AVR_ARRAY_BYTES:
        return {"flash": 0, "cycles": 0}

    def code(n_vectors):
        plan = make_plan(replace(random_model(0, n_features=256, n_vectors=n_vectors)[0], cpu=cpu), "float")
        return rig.flash_bytes(render(plan), Calls.of(plan.model).predict, cpu) - table_bytes(plan)

    rows = AVR_ARRAY_BYTES // (4 * 256)
    flash = max(-(-(code(rows * (1 + more)) - code(rows)) // more) for more in (1, 2, 4))
    return {"flash": flash, "cycles": flash}  # that code has no loop, and an instruction of two bytes takes two at most


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(MODELS))
    parser.add_argument("--refit", action="store_true", help="after a change to codegen/cost/parts.py alone")
    arguments, fitted = parser.parse_args(), {}
    KEPT.mkdir(parents=True, exist_ok=True)
    for name in arguments.families:
        if not arguments.refit:
            (KEPT / name).write_bytes(pickle.dumps(measure_family(name)))
        cases = pickle.loads((KEPT / name).read_bytes())
        parts = [parts_of(outline, window) for outline, window, _ in cases]
        for cpu in FITTED:
            fitted.setdefault(cpu, {})[name] = fit_family(
                parts, [own.get(cpu) for *_, own in cases], f"{name}, {cpu}", doubt(name, cpu)
            )
    figures = json.loads(FILE.read_text())
    cores = []
    for cpu in FITTED:
        own = {name: figures.get(cpu, {}).get(name) for name in MODELS} | fitted[cpu] | {"page": page_cost(cpu)}
        cores.append(f'"{cpu}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(part)}' for name, part in own.items()))
    FILE.write_text("{" + "\n},\n".join(cores) + "\n}}\n")


if __name__ == "__main__":
    main()
