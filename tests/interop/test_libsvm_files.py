"""Round trips with LIBSVM's own programs, and files that are not what they should be."""

import subprocess
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file, load_iris
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC

import svmkit
from svmkit.alphas import Alphas
from svmkit.interop.libsvm import load_libsvm, save_libsvm
from svmkit.model import from_bytes
from svmkit.model.decision import count_votes
from svmkit.model.file import to_bytes
from tests.support import require_tools, run

C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR = range(5)
SMALL = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 7 -3
nr_sv 1 1
SV
1 1:0.5 2:-1
-1 2:0.75
"""


def make_rows(count, labels, seed):
    """Columns of unlike sizes, one constant and one mostly zero. Without labels, a target in the thousands."""
    rng = np.random.default_rng(seed)
    which = np.arange(count) % len(labels or [0])
    Z = rng.normal(size=(count, 3)) + np.column_stack([np.cos(which * 2), np.sin(which * 2), which / 3])
    X = np.column_stack([Z[:, 0] * 40 + 1e5, np.full(count, 5.0), Z[:, 1] / 1e3, np.maximum(Z[:, 2], 0)])
    return X, np.array(labels)[which] if labels else 1000 + 3 * Z[:, 0] - Z[:, 1] ** 2


@pytest.fixture
def tool(tmp_path, monkeypatch):
    require_tools("svm-scale", "svm-train", "svm-predict")
    monkeypatch.chdir(tmp_path)

    def call(line, to=None):
        done = subprocess.run(line.split(), capture_output=True, check=True)
        if to:
            (tmp_path / to).write_bytes(done.stdout)

    return call


def write_rows(name, X, y):
    dump_svmlight_file(X, y, name, zero_based=False)


def svm_predict(tool, X, model, ranges, options=""):
    write_rows("test", X, np.zeros(len(X)))
    tool(f"svm-scale -r {ranges} test", to="test.scaled")
    tool(f"svm-predict {options} test.scaled {model} answers")
    return np.loadtxt("answers", skiprows=1 if options else 0)


def svm_train(tool, X, y, options, scaling=""):
    write_rows("train", X, y)
    tool(f"svm-scale {scaling} -s ranges train", to="train.scaled")
    tool(f"svm-train -q {options} train.scaled model")
    assert run("import", "model", "--range", "ranges", "-o", "m.svmk").status == 0
    return svmkit.load("m.svmk")


def assert_answers(model, X, expected):
    if model.task == "regress":
        # svm-scale prints six digits, which is all that the two can share.
        np.testing.assert_allclose(model.predict(X), expected, rtol=0, atol=1e-4 * np.ptp(expected))
    elif model.task == "novelty":
        np.testing.assert_array_equal(np.where(model.predict(X) == "normal", 1, -1), expected)
    else:
        np.testing.assert_array_equal(model.predict(X), expected)


PROBLEMS = [
    *[(kind, labels) for kind in (C_SVC, NU_SVC) for labels in ([-1, 1], [0, 5], [5, 0], [30, -2, 10, 7])],
    (ONE_CLASS, [1]),
    (EPSILON_SVR, None),
    (NU_SVR, None),
]


@pytest.mark.parametrize("kernel", range(4))
@pytest.mark.parametrize(("kind", "labels"), PROBLEMS)
def test_import_then_export_gives_svm_predicts_answers(tool, kind, labels, kernel):
    X, y = make_rows(120, labels, 0)
    model = svm_train(tool, X, y, f"-s {kind} -t {kernel} -r 0.3 -n 0.7", "-l 0" if kernel % 2 == 0 else "")
    X_test = make_rows(300, labels, 1)[0]
    expected = svm_predict(tool, X_test, "model", "ranges")
    assert len(set(expected)) > 1
    assert_answers(model, X_test, expected)
    assert model.in_range(X).all()
    assert run("export", "m.svmk", "--target", "libsvm", "-o", "back").status == 0
    assert_answers(model, X_test, svm_predict(tool, X_test, "back", "back.range"))


def test_tied_votes_go_libsvms_way_when_labels_are_unsorted(tool):
    X, y = make_rows(60, [9, 2, 5, 1, 7], 2)
    model = svm_train(tool, X, y, "-c 1000 -g 2")
    X_test = make_rows(2000, [9, 2, 5, 1, 7], 3)[0]
    votes = np.sort(count_votes(model.scores(X_test), 5))
    assert (votes[:, -1] == votes[:, -2]).sum() > 20
    assert_answers(model, X_test, svm_predict(tool, X_test, "model", "ranges"))


@pytest.mark.parametrize("imported", [True, False])
def test_a_score_of_exactly_zero_goes_the_same_way_in_both(tool, imported):
    X, y, between = np.array([[1.0], [3.0]]), np.array([5, 6]), np.array([[2.0]])
    model = svm_train(tool, X, y, "-g 5000") if imported else svmkit.train(X, y, C=1, gamma=5000)
    assert abs(model.scores(between)) < 1e-300
    save_libsvm(model, Path("back"))
    for files in [("back", "back.range"), ("model", "ranges")][: 1 + imported]:
        assert_answers(model, between, svm_predict(tool, between, *files))
    assert "model_predict" in svmkit.export_c(model, "int16")


def test_a_scaled_target_comes_back_in_its_own_units(tool):
    X, y = make_rows(100, None, 0)
    model = svm_train(tool, X, y, "-s 3", "-y -1 3")
    scaled = svm_predict(tool, X, "model", "ranges")
    assert_answers(model, X, y.min() + (scaled + 1) / 4 * np.ptp(y))


def test_two_class_probabilities_survive_both_ways(tool):
    X, y = make_rows(100, [4, 2], 0)
    model = svm_train(tool, X, y, "-b 1")
    save_libsvm(model, Path("back"))
    clear = np.abs(model.scores(X)[:, 0]) > 0.3  # nearer the boundary, svmkit sides with the predicted class
    for name, ranges in (("model", "ranges"), ("back", "back.range")):
        expected = svm_predict(tool, X, name, ranges, "-b 1")[:, 1:]
        np.testing.assert_allclose(model.probabilities(X)[clear], expected[clear], atol=0.005)


@pytest.mark.parametrize("task", ["classify", "regress", "novelty"])
@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
@pytest.mark.parametrize("setting", [{"C": 2}, {"nu": 0.3}], ids=["C", "nu"])
def test_a_model_that_svmkit_trained_runs_in_svm_predict(tool, task, scale, setting):
    labels = [30, -2, 10] if task == "classify" else None
    (X, y), X_test = make_rows(90, labels, 0), make_rows(200, labels, 1)[0]
    if scale == "none":
        X[:, 0], X_test[:, 0] = X[:, 0] / 40 - 2500, X_test[:, 0] / 40 - 2500
    y, setting = (None, {"nu": setting.get("nu")}) if task == "novelty" else (y, setting)
    model = svmkit.train(X, y, task=task, scale=scale, gamma=0.3, **setting)
    save_libsvm(model, Path("out"))
    expected = svm_predict(tool, X_test, "out", "out.range")
    assert_answers(model, X_test, expected)
    assert_answers(load_libsvm("out", "out.range"), X_test, expected)


def test_the_commands_read_the_files_that_svm_predict_reads(tool):
    X, y = make_rows(90, [4, -1, 2], 0)
    svm_train(tool, X, y, "")
    assert run("import", "model", "--range", "ranges", "--data", "train", "-o", "m.svmk").status == 0
    np.testing.assert_allclose(svmkit.load("m.svmk").features.high, X.max(axis=0))
    expected = svm_predict(tool, make_rows(50, [4, -1, 2], 1)[0], "model", "ranges")
    assert [int(label) for label in run("predict", "m.svmk", "test").out.split()[1:]] == list(expected)


def test_text_labels_are_numbered_and_named(tool):
    X, y = load_iris(return_X_y=True)
    fitted = make_pipeline(StandardScaler(), SVC()).fit(X, np.array(["a", "b b", "c"])[y])
    notes = save_libsvm(svmkit.from_sklearn(fitted), Path("out"), Path("scale"))
    assert "0 = a, 1 = b b, 2 = c" in notes[1]
    assert list(np.array(["a", "b b", "c"])[svm_predict(tool, X, "out", "scale").astype(int)]) == list(
        fitted.predict(X)
    )


def test_vectors_that_count_in_every_pair_can_be_exported(tool):
    X, y = make_rows(80, [3, 1, 2, 0], 0)
    model = svmkit.from_sklearn(make_pipeline(StandardScaler(), SVC()).fit(X, y))
    shared = np.random.default_rng(0).normal(size=(model.n_scores, model.n_vectors))
    model = replace(model, alphas=Alphas.from_dense(shared), vector_labels=None, source_rows=None)
    save_libsvm(model, Path("out"))
    assert_answers(model, X, svm_predict(tool, X, "out", "out.range"))


@pytest.mark.parametrize(
    ("steps", "word"), [([PCA(2), SVC()], "PCA"), ([MinMaxScaler(clip=True), SVC()], "clip"), ([LinearSVC()], "rest")]
)
def test_what_libsvm_cannot_hold_is_refused(tmp_path, steps, word):
    model = svmkit.from_sklearn(make_pipeline(*steps).fit(*load_iris(return_X_y=True)))
    with pytest.raises(svmkit.SvmkitError, match=word):
        save_libsvm(model, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_features_may_count_from_zero_or_be_absent_from_every_vector(tmp_path):
    (tmp_path / "one").write_text(SMALL)
    (tmp_path / "zero").write_text(SMALL.replace(" 1:", " 0:").replace(" 2:", " 1:"))
    expected = np.exp(-0.5 * 1.25) - np.exp(-0.5 * 0.75**2) - 0.25
    assert load_libsvm(tmp_path / "one").scores([0, 0]) == pytest.approx(expected)
    assert load_libsvm(tmp_path / "zero").scores([0, 0]) == pytest.approx(expected)
    with pytest.raises(svmkit.SvmkitError, match="svm-scale drops feature 0"):
        save_libsvm(load_libsvm(tmp_path / "zero"), tmp_path / "back")
    wider = load_libsvm(tmp_path / "one", n_features=3)
    assert wider.scores([0, 0, 2]) + 0.25 == pytest.approx((expected + 0.25) * np.exp(-2))


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "plain").write_text(SMALL)
    (tmp_path / "windows").write_text("\ufeff" + SMALL + "\n", encoding="utf-8", newline="\r\n")
    assert to_bytes(load_libsvm(tmp_path / "windows")) == to_bytes(load_libsvm(tmp_path / "plain"))


WIDE = SMALL.replace("total_sv 2", "total_sv 5002").replace("nr_sv 1 1", "nr_sv 1 5001") + "-1 99999:1\n" * 5000
BAD_FILES = {
    "it is empty": ("", None),
    "no part of a LIBSVM model": ("+1 1:0.5 2:1\n", None),
    "LIBLINEAR": ("solver_type L2R_LR\n", None),
    "precomputed": (SMALL.replace("rbf", "precomputed"), None),
    "needs gamma": (SMALL.replace("gamma 0.5\n", ""), None),
    "one class only": (SMALL.replace("nr_class 2", "nr_class 1"), None),
    "nr_class must be whole": (SMALL.replace("nr_class 2", "nr_class 2000000000"), None),
    "it is cut short": (SMALL.replace("total_sv 2", "total_sv 500000001").replace("sv 1 1", "sv 1 500000000"), None),
    "may be cut short": (SMALL[:-2], None),
    "more vectors": (SMALL + "1 1:2\n", None),
    "add up": (SMALL.replace("nr_sv 1 1", "nr_sv 1 2"), None),
    "'nan' is not a finite": (SMALL.replace("0.25", "nan"), None),
    "'0,75' is not a finite": (SMALL.replace("0.75", "0,75"), None),
    "beyond 1e100": (SMALL.replace("0.75", "1e300"), None),
    "rising index": (SMALL.replace("1:0.5", "3:0.5"), None),
    "feature 2000000000 is over": (SMALL.replace("2:0.75", "2000000000:1"), None),
    "5,002 rows of 99,999": (WIDE, None),
    "expected x": (SMALL, SMALL),
    "feature 2, which has no range": (SMALL, "x\n-1 1\n1 0 5\n"),
    "expected 2 numbers": (SMALL, "x\n-1 1\n1 0 5\n2 0"),
    "no regression model": (SMALL, "y\n0 1\n-3 7\nx\n-1 1\n1 0 5\n2 0 5\n"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_one_line_and_little_memory(tmp_path, message):
    model, ranges = BAD_FILES[message]
    (tmp_path / "model").write_text(model)
    (tmp_path / "ranges").write_text(ranges or "")
    options = ["--range", tmp_path / "ranges"] if ranges else []
    tracemalloc.start()
    result = run("import", tmp_path / "model", *options, "-o", tmp_path / "m.svmk")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert peak < 5e6
    assert not (tmp_path / "m.svmk").exists()


def test_the_output_cannot_be_the_input(tmp_path):
    (tmp_path / "model").write_text(SMALL)
    assert run("import", tmp_path / "model", "-o", tmp_path / "model").status == 1
    assert (tmp_path / "model").read_text() == SMALL


def test_a_file_cut_at_any_byte_is_refused(tmp_path):
    for length in range(len(SMALL)):
        (tmp_path / "model").write_text(SMALL[:length])
        with pytest.raises(svmkit.SvmkitError):
            load_libsvm(tmp_path / "model")


@given(st.integers(0, len(SMALL) - 1), st.sampled_from(["", "0", "-", "e99", " ", "\n", ":", "\0", "é"]))
def test_a_damaged_file_is_refused_or_gives_a_valid_model(tmp_path, position, text):
    (tmp_path / "model").write_text(SMALL[:position] + text + SMALL[position + 1 :], encoding="utf-8")
    try:
        model = load_libsvm(tmp_path / "model")
    except svmkit.SvmkitError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(from_bytes(to_bytes(model)).scores(model.check_rows)).all()
