"""Flash, RAM and work per prediction on emulated cores, against a plain float loop. Every figure is a count."""

from pathlib import Path
from typing import get_args

import numpy as np
from jinja2 import Template
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmkit
from benchmarks.common import argument_parser, geometric_mean, load_table, print_header, print_row, print_target
from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.device.tools import TooLarge
from svmkit.types import Precision

TABLES = ["iris", "cancer", "gesture", "digits", "spam", "satimage"]
CPUS = ["cortex-m0plus", "rv32imc", "cortex-m4f", "atmega328p"]
PRECISIONS = get_args(Precision)
SPEED_TARGETS = {"cortex-m0plus": 63, "rv32imc": 40, "cortex-m4f": 4, "atmega328p": 12}
SMALL, FAST, FASTEST = ("-Os",), ("-O2",), ("-O3", "-ffast-math", "-funroll-loops")
ROWS = 16
BASELINE_ROWS = 4  # its work hardly depends on the row, and counting millions of instructions is slow


def floats(values):
    return ", ".join(f"{float(value)!r}f" for value in np.ravel(values).astype(np.float32))


def baseline_header(scaler, svc):
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn negates LIBSVM's score when there are two classes
    if svc.kernel == "linear":
        weights = svc.coef_ / scaler.scale_
        tables = {"weights": sign * weights, "intercepts": sign * (svc.intercept_ - weights @ scaler.mean_)}
    else:
        tables = {"offsets": scaler.mean_, "factors": 1 / scaler.scale_, "vectors": svc.support_vectors_}
        tables |= {"alphas": sign * svc.dual_coef_.T, "intercepts": sign * svc.intercept_}
    return Template(Path(__file__).with_name("device_baseline.h").read_text()).render(
        n_features=svc.n_features_in_,
        n_classes=len(svc.classes_),
        linear=svc.kernel == "linear",
        gamma=floats(svc.gamma),
        class_sizes=", ".join(map(str, svc.n_support_)),
        tables={name: floats(values) for name, values in tables.items()},
    )


def peer_headers(scaler, svc):
    """Neither exporter takes a scaler, so each is given the loop that its user would write."""
    import m2cgen
    import micromlgen

    size, classes = svc.n_features_in_, len(svc.classes_)
    start = f"""
static const float offsets[] = {{{floats(scaler.mean_)}}}, factors[] = {{{floats(1 / scaler.scale_)}}};
static int model_predict(const float *x) {{
    NUMBER z[{size}];
    for (int j = 0; j < {size}; j++) z[j] = (x[j] - offsets[j]) * factors[j];
"""
    vote = f"""
    double scores[{classes * (classes - 1) // 2}];
    int votes[{classes}] = {{0}}, best = 0, pair = 0;
    score(z, scores);
    for (int a = 0; a < {classes}; a++) for (int b = a + 1; b < {classes}; b++) votes[scores[pair++] < 0 ? b : a]++;
    for (int c = 1; c < {classes}; c++) if (votes[c] > votes[best]) best = c;
    return best;
"""
    ending = "return score(z) > 0;" if classes == 2 else vote
    yield "m2cgen", m2cgen.export_to_c(svc) + start.replace("NUMBER", "double") + ending + "}\n", FAST
    ported = micromlgen.port(svc).replace("<cstdarg>", "<stdarg.h>\n#include <stdint.h>\n#include <math.h>")
    ending = 'return Eloquent::ML::Port::SVM().predict(z); }\nextern "C" int rig_call(const float *x);\n'
    yield "micromlgen", ported + start.replace("NUMBER", "float") + ending, (*FAST, "-xc++", "-fno-exceptions")


def with_libm(flags, cpu):
    """With the smallest C library that each compiler offers."""
    if cpu == "rv32imc":
        return (*flags, "--specs=picolibc.specs", "-fhosted", "-lm", "-lc", "-lgcc")
    return (*flags, "--specs=nano.specs", "-lm") if cpu.startswith("cortex") else (*flags, "-lm")


def measure(header, call, rows, cpu, choices):
    """A run for each choice of flags under which it fits the chip."""
    runs = []
    for flags in choices:
        try:
            runs.append(rig.run(header, call, rows, cpu, flags=flags))
        except TooLarge:
            continue
    return runs


def least_work(runs):
    return min(run.cost for run in runs)


def least_cycles(runs):
    return min(run.mean("cycles") for run in runs)


def cell(runs):
    return f"{min(run.flash for run in runs):,} / {least_work(runs):,.0f}" if runs else "does not fit"


class Case:
    """One fitted model, as a baseline header and as svmkit's three."""

    def __init__(self, table, kernel):
        gamma = 1 / table.X.shape[1]
        self.fitted = make_pipeline(StandardScaler(), SVC(kernel=kernel, C=10, gamma=gamma)).fit(table.X, table.y)
        self.model = svmkit.from_sklearn(self.fitted, table.X)
        self.name = f"{table.name} {self.model.n_vectors} x {self.model.n_features}" if kernel == "rbf" else table.name
        self.X_test = table.X_test
        self.rows = table.X_test[np.random.default_rng(0).permutation(len(table.X_test))[:ROWS]]
        self.call = Calls.of(self.model).predict
        self.plans = {precision: make_plan(self.model, precision) for precision in PRECISIONS}
        self.baseline = baseline_header(*self.fitted)
        self.runs = {}
        assert self.wrong_labels(self.baseline, FAST) <= len(self.X_test) // 1000, "the baseline is another model"

    def wrong_labels(self, header, flags):
        labels = rig.run(header, self.call, self.X_test, flags=with_libm(flags, "host")).values
        return int((self.fitted.classes_[labels] != self.fitted.predict(self.X_test)).sum())

    def measure(self, cpu):
        choices = [with_libm(flags, cpu) for flags in (SMALL, FAST, FASTEST)]
        runs = {"baseline": measure(self.baseline, self.call, self.rows[:BASELINE_ROWS], cpu, choices)}
        for precision, plan in self.plans.items():
            runs[precision] = measure(render(plan, "model"), self.call, self.rows, cpu, (SMALL, FAST, FASTEST))
        self.runs[cpu] = runs
        return runs

    def gain(self, cpu, precisions):
        runs = self.runs[cpu]
        return least_work(runs["baseline"]) / least_work([run for precision in precisions for run in runs[precision]])


def print_costs(title, cases, cpus):
    print(f"\n{title}: least flash in bytes / least instructions (cycles on AVR), over the flags tried")
    print_header("core", "model", "plain loop", *PRECISIONS, "times less work")
    for cpu in cpus:
        for case in cases:
            runs = case.measure(cpu)
            print_row(cpu, case.name, *map(cell, runs.values()), case.gain(cpu, PRECISIONS) if runs["baseline"] else "")
    print()


def print_speed_targets(cases, cpus):
    for cpu in cpus:
        if fitting := [case for case in cases if case.runs[cpu]["baseline"]]:
            gain = geometric_mean(case.gain(cpu, PRECISIONS) for case in fitting)
            print_target(f"{cpu}, best precision, times less work", gain, SPEED_TARGETS.get(cpu, 5))
    if "cortex-m4f" in cpus:
        gains = (
            least_cycles(case.runs["cortex-m4f"]["baseline"])
            / min(least_cycles(case.runs["cortex-m4f"][precision]) for precision in PRECISIONS)
            for case in cases
        )
        print_target("cortex-m4f, best precision, times fewer cycles", geometric_mean(gains), 4)
        gain = geometric_mean(case.gain("cortex-m4f", ["float"]) for case in cases)
        print_target("cortex-m4f, float, times less work", gain, 2)


def print_size_targets(cases, linear_cases):
    shares, spare_ram, misses = [], [], []
    for case in cases + linear_cases:
        for cpu, runs in case.runs.items():
            smallest = min((run.flash for run in runs["baseline"]), default=0)
            if smallest > 50_000:
                shares.append(runs["int8"][0].flash / smallest)
            for precision, plan in case.plans.items():
                for run in runs[precision][:1]:  # at -Os, as export states it
                    where = f"{case.name}, {precision}, {cpu}"
                    spare_ram.append((run.ram - 4 * (case.model.n_features + case.model.n_scores), where))
                    size = cost(plan, cpu)
                    for what, stated, measured in ("flash", size.flash, run.flash), ("RAM", size.ram, run.ram):
                        note = f"{where}: {what} stated {stated:,}, measured {measured:,}"
                        misses.append((abs(stated - measured) / max(0.1 * measured, 300), note))
    if shares:
        print_target("int8's share of the plain loop's flash, worst model over 50 kB", max(shares), 1 / 3, at_most=True)
    extra, where = max(spare_ram)
    print_target(f"bytes of RAM beyond 4 x (features + scores), worst ({where})", extra, 256, at_most=True)
    miss, note = max(misses)
    print_target(f"export's error over its allowance of 10% or 300 bytes, worst ({note})", miss, 1, at_most=True)


def print_peers(cases, cpus):
    print("\nOther exporters at -O2: flash in bytes / instructions (cycles on AVR)")
    print_header("model", "exporter", *cpus, "labels that differ from scikit-learn's")
    for case in cases:
        for name, header, flags in peer_headers(*case.fitted):
            cells = [cell(measure(header, case.call, case.rows[:1], cpu, [with_libm(flags, cpu)])) for cpu in cpus]
            print_row(case.name, name, *cells, f"{case.wrong_labels(header, flags)} of {len(case.X_test)}")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--cpus", type=lambda text: text.split(","), default=CPUS, help="separated by commas")
    parser.add_argument("--peers", action="store_true", help="measure m2cgen and micromlgen instead; slow to compile")
    arguments = parser.parse_args()
    tables = [load_table(arguments.data, name) for name in arguments.tables or TABLES]
    cases = [Case(table, "rbf") for table in tables]
    if arguments.peers:
        print_peers(cases, arguments.cpus)
        return
    print_costs("RBF", cases, arguments.cpus)
    print_speed_targets(cases, arguments.cpus)
    linear_cases = [Case(table, "linear") for table in tables]
    print_costs("Linear", linear_cases, arguments.cpus)
    for cpu in arguments.cpus:
        for title, precisions in ("float", ["float"]), ("best precision", PRECISIONS):
            gain = geometric_mean(case.gain(cpu, precisions) for case in linear_cases)
            print_target(f"{cpu}, linear, {title}, times less work than plain dot products", gain, 1)
    print()
    print_size_targets(cases, linear_cases)


if __name__ == "__main__":
    main()
