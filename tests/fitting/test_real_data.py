"""Glitches, gaps, time order and rare classes leave the result near the clean one, and its figure near the truth."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmkit
from benchmarks.common import load_table
from svmkit import workflow
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.fitting.inputs import as_dataset
from svmkit.fitting.options import Options
from svmkit.fitting.shrinking import descent
from svmkit.fitting.time_order import Order, order_of
from svmkit.wild import wild_cells
from tests.support import public_data, run

SEEDS = st.integers(0, 10**6)


def table(name):
    return load_table(public_data("tables").parent, name)


def outcome(X, y=None, holdout=None, **given):
    options = Options(**given)
    return workflow.run(as_dataset(X, y, options), options, holdout=holdout)


def recalls(model, X, y):
    return np.array([row["recall"] for row in svmkit.evaluate(model, X, y)["classes"]])


def clean_rows(task, random, n):
    X = random.normal(size=(n, 4))
    if task == "regress":
        return X * [1, 20, 3, 0.1] + 7, np.sin(X[:, 0]) + X[:, 1] + random.normal(0, 0.2, n)
    y = np.arange(n) % 2 if task == "classify" else None
    return (X + (0 if y is None else np.outer(y, [3, 2, 0, 0]))) * [1, 20, 3, 0.1] + 7, y


def spoil(fault, X, y, random):
    X, y, rows = X.copy(), None if y is None else y.copy(), random.choice(len(X), 3, replace=False)
    if fault == "glitch":
        X[rows[0]], X[rows[1:], 0] = 65535, -999
    elif fault == "gap":
        X[random.random(X.shape) < 0.01] = np.nan
    elif fault == "target":
        y[rows[:2]] = 65535, -999
    elif fault == "time":  # each row is logged three times, with a little noise
        X, y = np.repeat(X, 3, axis=0), None if y is None else np.repeat(y, 3)
        X += random.normal(0, 0.01, X.shape) * X.std(axis=0)
    else:
        more, labels = clean_rows("classify", random, 4000)
        keep = (labels == 0) | (np.arange(4000) < 40)
        X, y = more[keep], labels[keep]
    return X, y


def figure(task, answers, y):
    """Balanced accuracy, RMSE, or the false alarms."""
    if task == "classify":
        return np.mean([np.mean(answers[y == label] == label) for label in (0, 1)])
    return np.sqrt(np.mean((answers - y) ** 2)) if task == "regress" else np.mean(answers)


@pytest.mark.parametrize(
    ("task", "fault"),
    [
        *((task, fault) for task in ("classify", "regress", "novelty") for fault in ("glitch", "gap", "time")),
        ("regress", "target"),
        ("classify", "rare"),
    ],
)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_spoiled_data_stays_near_clean_data_from_training_to_the_header(task, fault, seed):
    random = np.random.default_rng(seed)
    (X, y), (fresh, truth) = clean_rows(task, random, 800), clean_rows(task, random, 4000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(descent, "_MOST_STEPS", descent._FEWEST_STEPS)
        clean, spoiled = (outcome(*rows, task=task, flash="2k") for rows in ((X, y), spoil(fault, X, y, random)))

    def on_fresh_rows(model, rows=fresh):
        return figure(task, checked_plan(model)[0].predict(rows), truth)

    # Twenty rows of a rare class say less than four hundred do.
    near = {"classify": 0.06 if fault == "rare" else 0.02, "regress": 0.04, "novelty": 0.035}[task]
    assert on_fresh_rows(spoiled.full.model) == pytest.approx(on_fresh_rows(clean.full.model), abs=near)
    assert on_fresh_rows(spoiled.model) == pytest.approx(on_fresh_rows(clean.model), abs=near)
    if task == "novelty":
        faults = fresh + np.array([4.5, 0, 0, 0])
        assert min(on_fresh_rows(spoiled.full.model, faults), on_fresh_rows(spoiled.model, faults)) > 0.85
    else:
        # A gap costs the training rows something that fresh, whole rows do not pay.
        printed = spoiled.full.searched.score
        assert printed == pytest.approx(on_fresh_rows(spoiled.full.model), abs=(4 if fault == "gap" else 2) * near)


@given(SEEDS, st.sampled_from(["normal", "uniform", "exponential", "laplace"]), st.integers(100, 3000))
def test_only_the_glitches_are_wild(seed, distribution, n):
    random = np.random.default_rng(seed)
    X = getattr(random, distribution)(size=(n, 3))
    X = np.clip(X, -6, 6)  # once in some thousands of tables, a long tail does leave a value that far out
    assert not len(wild_cells(X)[0])
    X[[3, 7], [0, 2]] = 1000, -999
    assert sorted(zip(*wild_cells(X), strict=True)) == [(3, 0), (7, 2)]


def test_a_rare_class_that_lies_far_out_is_no_glitch():
    X, y = np.random.default_rng(0).normal(size=(1000, 2)), np.arange(1000) < 8
    X[y, 0] += 500
    assert svmkit.train(X, y).predict([[503.0, 0.0]])[0]


@pytest.mark.parametrize("where", [np.s_[5], np.s_[5, 0]])
def test_one_bad_row_does_not_turn_a_novelty_detector_off(where):
    X, normal = np.split(np.random.default_rng(0).normal(size=(6000, 4)), [1000])
    X[where] = 1000
    model = svmkit.train(X)
    assert 0.03 < model.class_indices(normal).mean() < 0.07
    assert model.class_indices(normal + np.array([3.5, 0, 0, 0])).mean() > 0.75


def test_a_false_alarm_rate_that_the_rows_cannot_show_is_refused():
    with pytest.raises(svmkit.SvmkitError, match=r"166 rows can show no false-alarm rate below 0\.006"):
        svmkit.train(np.random.default_rng(0).normal(size=(166, 5)), false_alarm=0.0001)


def test_drifting_readings_with_unrelated_labels_are_reported_near_chance():
    figures = []
    for seed in range(3):
        X, y = np.cumsum(np.random.default_rng(seed).normal(size=(4000, 6)), axis=0), np.arange(4000) // 100 % 2
        judged = outcome(X, y, 0.3, C=10, gamma=1, flash="1500")
        tuned = svmkit.tune(X, y, grid={"C": [100], "gamma": [0.3, 3]})
        figures.append([judged.judge()["accuracy"], judged.shrunk.after.score, tuned[0].score])
    assert (np.mean(figures, axis=0) < 0.62).all()


@given(SEEDS, st.integers(1, 8))
def test_a_log_is_told_from_a_sorted_table(seed, width):
    random, classes = np.random.default_rng(seed), np.zeros(1500, int)
    X = random.normal(size=(1500, width)) + random.normal(size=(1500, 1))
    for rows in X, X[np.argsort(X[:, 0])], X[np.argsort(-X[:, -1])], X[np.lexsort(np.round(X).T[::-1])].round():
        assert order_of(rows, classes) == Order.NONE
    assert order_of(np.cumsum(X, axis=0) + random.normal(size=X.shape), classes) != Order.NONE


def test_five_rows_in_each_of_fifty_classes_can_be_shrunk():
    random, y = np.random.default_rng(0), np.arange(250) % 50
    X = 4 * random.normal(size=(50, 6))[y] + random.normal(size=(250, 6))
    assert np.mean(svmkit.train(X, y, flash="4k").predict(X) == y) > 0.8


def test_the_report_leads_with_balanced_accuracy_and_names_the_class_that_loses(tmp_path):
    X, y = spoil("rare", *clean_rows("classify", random := np.random.default_rng(0), 9), random)
    np.savetxt(tmp_path / "a.csv", np.column_stack([X, y]), "%g", ",", header="a,b,c,d,label", comments="")
    command = "train", tmp_path / "a.csv", "-o", tmp_path / "m.svmk", "--holdout", 0.3, "--flash", "1k"
    report = run(*command).out
    assert report.lower().index("balanced accuracy") + len("balanced ") == report.lower().index("accuracy")
    assert "worst_class" in json.dumps(json.loads(run(*command, "--json").out))


def test_shuttle_novelty():
    rows = table("shuttle")
    flagged = svmkit.train(rows.X[rows.y == "Rad.Flow"][:2000]).class_indices(rows.X_test)
    assert 0.035 < flagged[rows.y_test == "Rad.Flow"].mean() < 0.065
    assert flagged[rows.y_test != "Rad.Flow"].mean() >= 0.9


def test_occupancy_tuned_and_shrunk():
    rows = table("occupancy")
    tuned = svmkit.train(rows.X, rows.y, **svmkit.tune(rows.X, rows.y)[0].options)
    assert np.mean(tuned.predict(rows.X_test) == rows.y_test) >= 0.97
    small = outcome(rows.X, rows.y, flash="1k")
    accuracy = np.mean(small.model.predict(rows.X_test) == rows.y_test)
    assert accuracy >= 0.98 and small.shrunk.after.score <= accuracy + 0.01


@pytest.mark.parametrize("name", ["phoneme", "spam"])
def test_tables_cut_to_99_to_1(name):
    rows, full, small = table(name), [], []
    common = rows.y == max(set(rows.y), key=list(rows.y).count)
    for seed in range(3):
        rare = np.random.default_rng(seed).choice(np.flatnonzero(~common), common.sum() // 99, replace=False)
        kept = np.sort(np.r_[np.flatnonzero(common), rare])
        result = outcome(rows.X[kept], rows.y[kept], flash="1k" if name == "phoneme" else "2k")
        full.append(recalls(result.full.model, rows.X_test, rows.y_test))
        small.append(recalls(result.model, rows.X_test, rows.y_test))
    assert np.mean(full) >= 0.7 and (np.subtract(full, small) <= 0.1).all()


def test_concrete_with_one_wild_target():
    rows = table("concrete")
    spoiled = np.where(np.arange(len(rows.y)) == 7, 65535, rows.y)
    clean, got = (svmkit.evaluate(svmkit.train(rows.X, y), rows.X_test, rows.y_test)["rmse"] for y in (rows.y, spoiled))
    assert got <= 1.1 * clean


def test_the_wands_probabilities_survive_shrinking():
    windows = svmkit.read(public_data("signals/wand.train.zip"), window=150)
    full = svmkit.train(windows, probability=True)
    test = svmkit.read(public_data("signals/wand.test.zip"), full)
    small = svmkit.shrink(full, windows, flash="8k")
    assert svmkit.evaluate(small, test)["log_loss"] <= 1.25 * svmkit.evaluate(full, test)["log_loss"]
