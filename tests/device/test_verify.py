import json
import re
from dataclasses import replace

import numpy as np
import pytest

from svmkit.device import verification
from svmkit.targets import CORES
from tests.support import require_tools, run


@pytest.fixture(autouse=True)
def _tools():
    require_tools("cc", "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc", "avr-gcc", "simavr")


def report(*arguments):
    done = run("verify", *arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.parametrize("cpu", CORES)
def test_every_core_gives_the_same_answers_in_every_precision(cpu, example):
    iris = example("iris")
    results = report(iris.file, iris.csv, "--cpu", cpu)["results"]
    assert [result["precision"] for result in results] == ["float", "int16", "int8"]
    assert [result["matches_reference"] for result in results] == [None, True, True]
    for result in results:
        assert (result["n_rows"], result["agreement"], result["self_test"]) == (len(iris.X), 1.0, True)
        assert result["accuracy"] == result["model_accuracy"] == np.mean(iris.answers == iris.y)
        assert 0 < result["worst_score_error"] < 0.1
        counted = [unit for unit in ("instructions", "cycles") if result[unit]]
        assert counted == ([] if cpu == "host" else ["cycles"] if "atmega" in cpu else ["instructions", "cycles"])
        assert cpu == "host" or (result["instructions"] or 0) < result["cycles"] <= result["worst_cycles"]
        assert cpu == "host" or (result["flash"] > 4 * iris.model.n_vectors and 0 < result["ram"] < 400)


def test_regression_reports_rmse(example):
    data = example("diabetes")
    (result,) = report(data.file, data.csv, "--cpu", "cortex-m4f", "--precision", "int16")["results"]
    assert result["model_rmse"] == pytest.approx(np.sqrt(np.mean((data.answers - data.y) ** 2)), rel=1e-5)
    assert result["rmse"] == pytest.approx(result["model_rmse"], rel=1e-3)
    assert (result["agreement"], result["matches_reference"], result["accuracy"]) == (1.0, True, None)


def test_rows_need_no_labels_and_may_be_extreme(example):
    data = example("novelty")
    X = np.vstack([data.X, [np.full(data.X.shape[1], value) for value in (np.nan, np.inf, -1e300, 1e30)]])
    result = verification.verify(data.model, X, precision="int16", cpu="rv32imc")
    assert (result.agreement, result.matches_reference, result.accuracy) == (1.0, True, None)


def test_a_model_is_checked_as_it_remembers(example, tmp_path):
    iris = example("iris")
    replace(iris.model, precision="int8", cpu="cortex-m0plus").save(tmp_path / "m.svmk")
    done = run("verify", tmp_path / "m.svmk", iris.csv)
    assert "emulated cortex-m0plus" in done.out
    assert re.findall("float|int16|int8", done.out) == ["int8"]


def test_only_the_precisions_that_fit_are_compared(example, tmp_path):
    digits = example("digits")
    (tmp_path / "few.csv").write_text("\n".join(digits.csv.read_text().splitlines()[:5]))
    done = run("verify", digits.file, tmp_path / "few.csv", "--cpu", "atmega328p")
    assert done.status == 1
    assert re.fullmatch("error: in int8, the model does not fit the atmega328p.*shrink.*", done.err.splitlines()[-1])


def test_tables_past_64_kb_run_on_the_2560(example):
    digits = example("digits")
    result = verification.verify(digits.model, digits.X[:3], precision="int16", cpu="atmega2560")
    assert result.flash > 65536
    assert (result.agreement, result.matches_reference, result.self_test) == (1.0, True, True)


def test_a_wrong_header_stops_the_build(example, monkeypatch):
    iris, render = example("iris"), verification.render

    def always_the_first_class(plan, name):
        return render(plan, name) + "#define model_predict(x) 0\n"

    monkeypatch.setattr(verification, "render", always_the_first_class)
    done = run("verify", iris.file, iris.csv, "--precision", "float", "--json")
    assert (done.status, json.loads(done.out)["passed"]) == (1, False)
    assert f"{np.mean(iris.answers == 'setosa'):.2%} of rows, below --min-agreement 0.99" in done.err
    assert run("verify", iris.file, iris.csv, "--precision", "float", "--min-agreement", 0.3).status == 0
    done = run("verify", iris.file, iris.csv, "--precision", "int16", "--min-agreement", 0.3)
    assert (done.status, done.err.splitlines()[-1]) == (1, "error: int16 differs from the integer reference")


@pytest.mark.parametrize(
    "options", [["--min-agreement", "99"], ["--min-agreement", "nan"], ["--cpu", "host", "--port", "x"]]
)
def test_bad_options_get_one_line(options, example):
    done = run("verify", example("iris").file, example("iris").csv, *options)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
