import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris, make_blobs, make_friedman1, make_moons
from sklearn.metrics import log_loss, recall_score
from sklearn.svm import SVC

import svmkit
from svmkit import SvmkitError
from svmkit.budget import Budget
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.outline import Shape
from svmkit.device import rig
from svmkit.device.calls import Calls
from svmkit.fitting.shrinking import descent, search, shrink_with_report
from svmkit.fitting.shrinking.examples import Rows, gather
from svmkit.fitting.shrinking.networks import Radial
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from svmkit.targets import CHIPS
from tests.support import require_tools

COMPILERS = {"co": "arm-none-eabi-gcc", "rv": "riscv64-unknown-elf-gcc", "at": "avr-gcc"}


@pytest.fixture
def hurried(monkeypatch):
    """For tests that are not about the last point of accuracy."""
    monkeypatch.setattr(descent, "_FEWEST_STEPS", 200)
    monkeypatch.setattr(descent, "_MOST_STEPS", 200)


@cache
def moons(**options):
    X, y = make_moons(2600, noise=0.25, random_state=0)
    y = np.array(["left", "right"])[y]
    return svmkit.train(X[:600], y[:600], **{"C": 1, "gamma": 1, **options}), X[:600], y[:600], X[600:], y[600:]


def linked(small, X):
    require_tools(COMPILERS[small.cpu[:2]])
    return rig.run(svmkit.export_c(small), Calls.of(small).predict, X, small.cpu, count=0)


def test_digits_keep_their_accuracy_in_4k_and_the_header_is_what_was_reported():
    X, y = load_digits(return_X_y=True)
    test = np.arange(len(X)) % 3 == 0
    full = svmkit.train(X[~test], y[~test], C=10, gamma=1 / 64)
    result = shrink_with_report(full, X[~test], y[~test], flash="4k", test=(X[test], y[test]))
    run = linked(from_bytes(to_bytes(result.model)), X[test])
    assert 3400 < run.flash <= result.after.flash <= 4096
    assert result.after.score == np.mean(run.values == y[test]) >= 0.965
    assert result.before.score == np.mean(full.predict(X[test]) == y[test])
    assert not result.trained_on_rows


@pytest.mark.parametrize("cpu", CHIPS)
def test_a_refusal_names_the_smallest_budget_that_works_when_linked(cpu, hurried):
    full, X, *_ = moons()
    with pytest.raises(SvmkitError, match="smallest budget") as refusal:
        svmkit.shrink(full, X, flash=100, cpu=cpu)
    least = int(re.search(r"--flash (\d+)", str(refusal.value))[1])
    with pytest.raises(SvmkitError, match=f"--flash {least}"):
        svmkit.shrink(full, X, flash=least - 1, cpu=cpu)
    require_tools(COMPILERS[cpu[:2]])
    for budget in least, least + 800:
        small = svmkit.shrink(full, X, flash=budget, cpu=cpu)
        assert small.cpu == cpu
        assert rig.flash_bytes(svmkit.export_c(small), Calls.of(small).predict, cpu) <= budget


def test_a_model_that_fits_is_left_as_it_is():
    X, y = load_iris(return_X_y=True)
    full = svmkit.train(X, y, C=10, gamma=0.25)
    for budget, precision in ("64k", "float"), ("2.5k", "int16"):
        kept = svmkit.shrink(full, X[:3], y[:3], flash=budget)
        assert to_bytes(kept) == to_bytes(replace(full, precision=precision, cpu="cortex-m0plus"))


def test_regression_keeps_its_error_and_its_units():
    X, y = make_friedman1(1600, 6, noise=1, random_state=0)
    X, y = X * [1e-3, 1, 1e3, 1, 1, 1] + 50, 1e4 + 100 * y
    full = svmkit.train(X[:600], y[:600], task="regress", C=1000, gamma=0.15)
    run = linked(svmkit.shrink(full, X[:600], y[:600], flash="2k"), X[600:])
    assert run.flash <= 2048
    assert np.mean((run.values - y[600:]) ** 2) < 1.1 * np.mean((full.predict(X[600:]) - y[600:]) ** 2)


def test_novelty_still_flags_what_the_full_model_flags():
    random = np.random.default_rng(0)
    X = np.column_stack([make_moons(1600, noise=0.08, random_state=0)[0], random.normal(size=1600)])
    full = svmkit.train(X[:800], task="novelty", nu=0.05, gamma=1.0)
    small = svmkit.shrink(full, X[:800], vectors=25)
    around = random.uniform(X.min(axis=0) - 0.5, X.max(axis=0) + 0.5, (2000, 3))
    assert np.mean(small.predict(around) == full.predict(around)) > 0.94
    assert np.mean(small.predict(X[800:]) == "anomaly") < np.mean(full.predict(X[800:]) == "anomaly") + 0.02
    assert linked(small, np.array([[1e6, 0, 0], [0, 1, 50], [np.nan, 0, 0]])).values.tolist() == [1, 1, 1]


def test_many_classes_get_sparse_coefficients(hurried):
    X, y = make_blobs(1500, 4, centers=30, cluster_std=0.7, random_state=0)
    small = svmkit.shrink(svmkit.train(X, y, task="classify", C=1, gamma=1), X, flash="3k")
    assert np.bincount(small.alphas.columns).max() <= 4
    run = linked(small, X)
    assert run.flash <= 3072
    assert np.mean(run.values == y) > 0.95


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "poly", "coef0": 1.0},
        {"kernel": "sigmoid", "gamma": 0.1},
        {"kernel": lambda a, b: np.exp(-np.abs(a[:, None] - b).sum(axis=2))},
        {"pca": 2, "whiten": True, "clip": 2.0},
        {"scale": "none", "positive": "right"},
    ],
)
def test_other_kernels_and_transforms_are_imitated_without_labels(options, hurried):
    full, X, _, X_test, _ = moons(**options)
    small = svmkit.shrink(full, X, vectors=12)
    assert small.n_vectors == 12
    assert np.mean(small.predict(X_test) == full.predict(X_test)) > 0.96


def test_a_linear_model_is_taken_where_a_few_vectors_would_do_worse():
    X, y = make_blobs(900, 40, centers=8, cluster_std=6, random_state=0)
    full = svmkit.train(X[:600], y[:600], C=1, gamma=0.02, clip=4)  # which rules out a projection
    small = svmkit.shrink(full, X[:600], y[:600], flash=1700)
    assert small.kernel.name == "linear"
    assert np.mean(small.classes[linked(small, X[600:]).values] == y[600:]) > 0.95


def test_max_loss_finds_a_smaller_model_the_more_it_may_lose(hurried):
    full, _, _, X_test, y_test = moons()
    tight, loose = (shrink_with_report(full, X_test, y_test, max_loss=points) for points in (1, 15))
    assert loose.after.flash < tight.after.flash < cost(make_plan(full, "int8"), tight.cpu).most_flash
    assert tight.after.score >= tight.before.score - 0.01


def test_the_seed_decides_the_result_and_test_rows_play_no_part(hurried):
    full, X, y, X_test, y_test = moons()
    first, other = (to_bytes(svmkit.shrink(full, X, y, vectors=6, seed=seed)) for seed in (1, 2))
    assert first == to_bytes(svmkit.shrink(full, X, y, vectors=6, seed=1, test=(X_test, y_test))) != other


def test_held_out_rows_and_their_groups_stay_out_of_the_fit(monkeypatch, hurried):
    full, X, y, *_ = moons()
    groups, seen = np.arange(len(X)) // 10, []
    monkeypatch.setattr(search, "gather", lambda *parts: seen.append(parts) or gather(*parts))
    monkeypatch.setattr(search.Search, "finished", lambda _, plan: plan)  # the refit comes after the judging
    result = shrink_with_report(full, X, y, vectors=6, groups=groups)
    [(_, fitted, spare, *_)] = seen
    held = ~np.isin(X[:, 0], fitted.X[:, 0])
    assert not len(spare)
    assert not set(groups[held]) & set(groups[~held])
    assert (result.n_rows, result.trained_on_rows) == (held.sum(), True)
    assert result.after.score == np.mean(full.classes[make_plan(result.model).predict(X[held])] == y[held])


def test_a_full_model_that_learnt_its_rows_by_heart_is_not_reported_as_perfect(hurried):
    full, X, y, X_test, y_test = moons(C=1000, gamma=300)
    result = shrink_with_report(full, X, y, vectors=6)
    assert np.mean(full.predict(X) == y) == 1
    assert result.by_twin
    assert result.before.score == pytest.approx(np.mean(full.predict(X_test) == y_test), abs=0.07)


def test_a_rounded_model_that_fits_gives_way_to_a_clearly_better_one(hurried):
    *_, X, y = moons()
    underfitted = svmkit.train(X, y, C=1, gamma=0.01)
    budget = cost(make_plan(underfitted, "int8"), "cortex-m4f").most_flash
    result = shrink_with_report(underfitted, X, y, flash=budget, cpu="cortex-m4f")
    assert result.after.score > result.before.score + 0.03


def test_a_model_that_fits_as_it_is_gives_way_to_a_far_better_one(hurried):
    *_, X, y = moons()
    result = shrink_with_report(svmkit.train(X, y, C=1, gamma=0.01), X, y, flash="1m")
    assert result.changed and result.after.score > result.before.score + 0.03


def test_a_few_rows_are_enough_since_the_support_vectors_stand_in(hurried):
    full, X, y, X_test, _ = moons()
    small = svmkit.shrink(full, X[y == "left"][:12], vectors=10)
    assert np.mean(small.predict(X_test) == full.predict(X_test)) > 0.96


def test_class_weights_keep_their_effect():
    X, y = make_blobs([3800, 200], centers=[[0, 0], [1.5, 1]], random_state=0)
    full = svmkit.train(X[:1000], y[:1000], C=1, gamma=0.3, class_weight="balanced")
    small = svmkit.shrink(full, X[:1000], y[:1000], vectors=4)
    assert recall_score(y[1000:], small.predict(X[1000:])) > recall_score(y[1000:], full.predict(X[1000:])) - 0.1 > 0.5


@pytest.mark.parametrize("labelled", [True, False])
def test_probabilities_are_calibrated_again(labelled, hurried):
    X, y = make_blobs(3000, centers=3, cluster_std=1.2, random_state=0)
    full = svmkit.train(X[:1000], y[:1000], C=1, gamma=0.5, probability=True)
    small = svmkit.shrink(full, X[:1000], y[:1000] if labelled else None, vectors=9)
    before, after = (log_loss(y[1000:], model.probabilities(X[1000:])) for model in (full, small))
    assert after < 1.15 * before


def test_an_imported_model_can_be_shrunk_twice(hurried):
    _, X, y, X_test, y_test = moons()
    peer = SVC(gamma=2).fit(X, y)
    small = svmkit.shrink(svmkit.shrink(svmkit.from_sklearn(peer), X, y, vectors=30), X, y, vectors=8)
    assert np.mean(small.predict(X_test) == y_test) > peer.score(X_test, y_test) - 0.02


def test_the_gradient_is_the_slope_of_the_outputs():
    full, X, *_ = moons()
    random = np.random.default_rng(0)
    examples = gather(full, Rows(X, None, np.ones(len(X))), X[:0], random, lambda *_: None)
    network, points = Radial(examples, Shape("int8", 5, 1), False, random), examples.points[:20].astype(float)
    network.parts = {name: part.astype(float) for name, part in network.parts.items()}
    errors = random.normal(size=(20, 1))
    start = np.sum(network.forward(points) * errors)
    for name, slope in network.backward(errors).items():
        nudge = 1e-7 * random.normal(size=slope.shape)
        network.parts[name] += nudge
        assert np.sum(network.forward(points) * errors) - start == pytest.approx(np.sum(slope * nudge), rel=1e-3)
        network.parts[name] -= nudge


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from([0, 1, 2, 3, 9]), st.integers(1300, 2600))
def test_any_awkward_table_gives_a_header_within_the_budget(seed, width, n_classes, budget):
    random = np.random.default_rng(seed)
    X = random.standard_t(2, (300, width))
    y = np.sin(X[:, 0]) + random.normal(0, 0.3, 300)
    X = np.column_stack([X * 10.0 ** random.integers(-3, 5, width) + 1e3 * (seed % 2), np.ones(300)])
    X[random.random(X.shape) < 0.02 * (seed % 3 == 0 and n_classes != 1)] = np.nan
    task = {0: "regress", 1: "novelty"}.get(n_classes, "classify")
    y = {"regress": y, "novelty": None, "classify": y.argsort().argsort() * n_classes // 300}[task]
    full = svmkit.train(X, y, task=task, gamma=0.5, **({"nu": 0.3} if y is None else {"C": 3}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(descent, "_FEWEST_STEPS", 100)
        patch.setattr(descent, "_MOST_STEPS", 100)
        small = from_bytes(to_bytes(svmkit.shrink(full, X, y, flash=budget + 300)))
    run = linked(small, X[:20])
    assert run.flash <= budget + 300
    if small.record.origin == "shrunk" and small.precision != "float":
        assert not make_plan(small).inputs.fills.any()  # the budget has no room for that table
    np.testing.assert_array_equal(run.values, make_plan(small).predict(X[:20]))


@pytest.mark.parametrize(("text", "size"), [("4k", 4096), ("1.5 kB", 1536), ("2KiB", 2048), (900, 900), ("1m", 2**20)])
def test_sizes(text, size):
    assert Budget.of(flash=text).flash == size


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"flash": None}, "any of --flash"),
        ({"vectors": 3}, "any of --flash"),
        ({"flash": "-4k"}, "not a size"),
        ({"flash": None, "vectors": 0}, "whole number"),
        ({"flash": None, "max_loss": float("nan")}, "0 or more"),
        ({"seed": -1}, "--seed"),
        ({"groups": np.zeros(600)}, "too few distinct"),
        ({"cpu": "host"}, "cortex-m0plus"),
        ({"y": ["up"] * 600}, "no class 'up'"),
        ({"y": ["left"]}, "600 rows"),
        ({"weights": np.zeros(600)}, "not all zero"),
        ({"X": np.eye(2), "y": None}, "at least 10 rows"),
    ],
)
def test_mistakes_are_named(change, message):
    full, X, y, *_ = moons()
    with pytest.raises(SvmkitError, match=message):
        svmkit.shrink(full, **{"X": X, "y": y, "flash": 1500, **change})
