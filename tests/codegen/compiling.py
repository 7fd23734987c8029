"""Builds headers with real compilers."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from svmkit.codegen.header import render
from svmkit.codegen.plan.inputs import reading_types
from tests.support import require_tools

STRICT = [
    *("-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-Wundef", "-Wcast-align", "-Wcast-qual"),
    *("-pedantic", "-Werror"),
]
SANITIZED = ("-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


def call(folder, *command):
    """The output of a command that must succeed without a word of complaint."""
    if "/" not in str(command[0]):
        require_tools(command[0])
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr.decode()[:3000]) == (0, "")
    return done.stdout


def run_program(folder, sources, *flags, compiler="gcc"):
    """Write the files, build those that end in .c, and give the program's output."""
    for name, text in sources.items():
        (Path(folder) / name).write_text(text, encoding="ascii")
    call(folder, compiler, *flags, *(name for name in sources if name.endswith(".c")), "-o", "program")
    return call(folder, Path(folder) / "program")


def answers(plan, X, Q=None, flags=("-O0",), header=None):
    """What every function of the compiled header gives: the float calls for `X`, and the fixed ones for `Q`."""
    model, fixed = plan.model, plan.precision != "float"
    X = model.rows(X)
    if Q is None:
        Q = plan.quantize(X) if fixed else np.zeros(X.shape)
    widths = {"predict": 1, "in_range": 1, "scores": model.n_scores}
    if model.calibration:
        widths["probabilities"] = model.n_classes
    if fixed:
        widths |= {"predict_fixed": 1, "in_range_fixed": 1, "scores_fixed": model.n_scores, "quantize": X.shape[1]}
    with TemporaryDirectory() as folder:
        X.astype(np.float32).tofile(Path(folder) / "floats")
        np.asarray(Q, np.int32).tofile(Path(folder) / "integers")
        sources = {"model.h": header or render(plan), "driver.c": Path(__file__).with_name("driver.c").read_text()}
        output = np.frombuffer(run_program(folder, sources, f"-DPROBABILITIES={int(bool(model.calibration))}", *flags))
    columns = np.split(output[1:].reshape(len(X), -1), np.cumsum(list(widths.values()))[:-1], axis=1)
    results = {
        name: part[:, 0] if name.startswith(("predict", "in_range")) else part
        for name, part in zip(widths, columns, strict=True)
    }
    return SimpleNamespace(self_test=output[0], **results)


def calling_everything(plan, name="model"):
    """A function that uses every public function of the header, so that the compiler looks at them all."""
    model, prefix = plan.model, name.upper()
    lines = [f"{name}_scores(x, out);", f"{'q[4]' if model.class_names else 'out[1]'} = {name}_predict(x);"]
    lines += [f"q[0] = {name}_in_range(x) + {name}_self_test();"]
    if model.class_names:
        lines += [f"{name}_label_copy((int)q[1], text);", f"text[0] = {name}_label((int)q[2])[0];"]
    if model.calibration:
        lines += [f"{name}_probabilities(x, &out[{prefix}_N_SCORES]);"]
    if plan.precision != "float":
        lines += [f"{name}_quantize(x, &q[3]);", f"{name}_scores_fixed(q, &q[{prefix}_N_FEATURES]);"]
        lines += [f"q[1] = {name}_predict_fixed(q) + {name}_in_range_fixed(q);"]
    if model.task == "novelty":
        lines += [f"{name}_baseline baseline;", f"{name}_forget(&baseline);"] * (model.adaptation is not None)
        lines += [f"{name}_state state;", f"{name}_reset(&state);"] * (model.alarm is not None)
        lines += ["state.baseline = baseline;"] * bool(model.alarm and model.adaptation)
        own = "&baseline, " * (model.adaptation is not None)
        forms = [("", "x"), ("_fixed", "q")][: 1 + (plan.precision != "float")]
        calls = ["furthest", *["learn", "judge"] * bool(own)]
        lines += [f"q[0] += {name}_{call}{suffix}({own}{row});" for call in calls for suffix, row in forms]
        lines += [f"q[0] += {name}_detect{suffix}(&state, {row});" for suffix, row in forms if model.alarm]
        lines += [f"q[0] += {name}_baseline_status(&baseline);"] * bool(own)
    for kind in reading_types(model) if plan.precision != "float" else ():
        lines += [
            f"static const {kind}_t {kind}s[{prefix}_N_FEATURES] = {{0}};",
            f"{name}_scores_{kind}({kind}s, out);",
        ]
        lines += [f"(void){name}_predict_{kind}({kind}s);"]
    signature = f"void use_{name}(const float *x, float *out, int32_t *q, char *text)"
    return f'#include "{name}.h"\n{signature};\n{signature}\n{{\n(void)text;\n' + "\n".join(lines) + "\n}\n"
