"""The header on emulated cores: the same integers everywhere, and the sizes that export states."""

import numpy as np
import pytest

from svmkit.codegen.cost import cost
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.tables import prediction_tables, table_slots
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.targets import CHIPS
from tests.codegen.compiling import STRICT, call, calling_everything
from tests.codegen.synthetic import any_model, any_small_model, random_model, wild_rows
from tests.support import require_tools

MODELS = {
    "lazy int8": ("int8", "rbf", "vote", {"n_features": 11, "n_classes": 5, "n_vectors": 80, "density": 0.2}),
    "even int16": ("int16", "rbf", "value", {"n_features": 10, "gaps": True, "clip": True}),
    "odd int16": ("int16", "rbf", "argmax", {"n_features": 13, "pca": True, "shrunk": True}),
    "long int16": ("int16", "rbf", "sign", {"n_features": 70, "n_vectors": 8}),
    "looped int8": ("int8", "rbf", "sign", {"n_features": 20, "shrunk": True}),
    "wide rbf": ("int8", "rbf", "novelty", {"outliers": True, "n_vectors": 60, "gamma": 30}),
    "precise int8": ("int8", "rbf", "sign", {"gamma": 0.01, "size": 1e3, "n_features": 70, "n_vectors": 12}),
    "precise int16": ("int16", "rbf", "value", {"gamma": 1e-3, "size": 1e3}),
    "poly": ("int16", "poly", "sign", {"n_vectors": 6}),
    "sigmoid": ("int8", "sigmoid", "value", {"n_vectors": 6}),
    "linear": ("int16", "linear", "vote", {}),
    "float": ("float", "rbf", "vote", {"n_vectors": 12}),
}


@pytest.fixture(autouse=True)
def _tools():
    require_tools("arm-none-eabi-gcc", "riscv64-unknown-elf-gcc", "avr-gcc", "simavr")


def close(stated, measured):
    return abs(stated - measured) <= max(0.1 * measured, 300)


@pytest.mark.parametrize("cpu", CHIPS)
@pytest.mark.parametrize("name", MODELS)
def test_every_core_gives_the_reference(name, cpu):
    precision, kernel, rule, options = MODELS[name]
    model, X = random_model(0, kernel, rule, **options)
    plan, calls = make_plan(model, precision), Calls.of(model)
    header, rows = render(plan), np.vstack([X[:10], wild_rows(model, X)[::3]])
    scores = rig.run(header, calls.scores, rows, cpu, flags=("-O2",), count=0).values
    np.testing.assert_allclose(scores, plan.scores(rows), rtol=0, atol=1e-5 * (precision == "float"))
    if cpu != "atmega2560":
        run, size = rig.run(header, calls.predict, X[:10], cpu, count=2), cost(plan, cpu)
        np.testing.assert_array_equal(run.values, plan.predict(X[:10]))
        assert close(size.flash, run.flash) and run.flash <= size.most_flash
        assert run.ram <= size.ram <= run.ram + 200 and run.worst("cycles") <= size.cycles
        assert run.ram <= 256 + 4 * (model.n_features + model.n_scores)


@pytest.mark.parametrize("seed", range(28))
def test_small_models_give_the_reference_within_their_bounds(seed):
    model, X, precision = any_small_model(seed)
    plan, calls, cpu = make_plan(model, precision), Calls.of(model), CHIPS[seed % len(CHIPS)]
    cpu = cpu if cost(plan, cpu).tables < 20_000 else "cortex-m0plus"
    header, rows, bound = render(plan), np.vstack([X[:4], wild_rows(model, X)[::5]]), cost(plan, cpu)
    np.testing.assert_array_equal(rig.run(header, calls.scores, rows, cpu, count=0).values, plan.scores(rows))
    run = rig.run(header, calls.predict, rows, cpu)
    assert run.flash <= bound.most_flash and run.ram <= bound.ram
    assert bound.cycles / 2 < run.worst("cycles") <= bound.cycles


@pytest.mark.parametrize("seed", range(15))
def test_sizes_of_models_that_they_were_not_fitted_to(seed):
    model, _, precision = any_model(seed)
    plan, cpu = make_plan(model, precision), CHIPS[seed % len(CHIPS)]
    cpu = cpu if cost(plan, cpu).fits else "cortex-m0plus"
    measured = rig.flash_bytes(render(plan), Calls.of(model).predict, cpu)
    assert close(cost(plan, cpu).flash, measured) and measured <= cost(plan, cpu).most_flash


def test_every_table_keeps_to_its_slot():
    for model, _, precision in map(any_model, range(200)):
        plan = make_plan(model, precision)
        slots = table_slots(Outline.of(plan))
        for table in prediction_tables(plan):
            assert table.values.size == slots[table.name].entries, table.name
            assert table.values.itemsize <= slots[table.name].most_bytes, table.name


@pytest.mark.parametrize(
    ("precision", "kernel", "options"),
    [
        ("int8", "rbf", {"n_vectors": 300, "n_features": 256}),
        ("int16", "poly", {"n_vectors": 130, "n_features": 260}),
        ("int16", "linear", {"n_classes": 26, "n_features": 110}),
    ],
)
def test_avr_tables_past_32_and_64_kilobytes(precision, kernel, options, tmp_path):
    model, X = random_model(0, kernel, "vote", **options)
    plan, calls = make_plan(model, precision), Calls.of(model)
    header = render(plan)
    run = rig.run(header, calls.scores, X[:2], "atmega2560", count=0)
    assert run.flash > 65536
    np.testing.assert_array_equal(run.values, plan.scores(X[:2]))
    assert rig.run(header, calls.self_test, np.empty((1, 0)), "atmega2560", count=0).values[0] == 1
    np.testing.assert_array_equal(rig.run(header, calls.scores, X[:2]).values, run.values)
    (tmp_path / "model.h").write_text(header)
    (tmp_path / "all.c").write_text(calling_everything(plan))
    call(tmp_path, "avr-gcc", "-mmcu=atmega2560", "-std=c99", "-DMODEL_DEFINE_TABLES", *STRICT, "-c", "all.c")
