"""The plots are checked by what their figures hold, and are drawn for real where the drawing is the point."""

import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import svmkit
from svmkit.data.dataset import Dataset
from svmkit.report import boundary, drawing, heat_map, mistakes, tsne
from svmkit.report.metrics import evaluate
from svmkit.report.points import sample_rows
from tests.report.examples import AWKWARD, example
from tests.support import require

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as a missing glyph


@pytest.fixture
def undrawn(monkeypatch):
    """Plot functions return their first axes, not an image."""
    for module in boundary, heat_map, mistakes, tsne:
        monkeypatch.setattr(module, "render", lambda figure, file_format: figure.axes[0])


def legend(axes):
    return [text.get_text().strip() for text in axes.get_legend().get_texts()]


def note(axes):
    return axes.figure.get_supxlabel()


@pytest.mark.parametrize("kind", ["sign", "vote"])
def test_the_boundary_is_exact_for_two_features(kind, undrawn):
    case = example(kind, n_features=2)
    axes = boundary.draw_boundary(case.model, case.train.X, case.train.y, "x")
    pixels, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    rows, columns = np.random.default_rng(0).integers(0, len(pixels), (2, 500))
    places = np.column_stack(
        [left + (columns + 0.5) / len(pixels) * (right - left), bottom + (rows + 0.5) / len(pixels) * (top - bottom)]
    )
    tints = 1 - 0.2 * (1 - drawing.class_colours(case.model.n_classes))
    np.testing.assert_allclose(
        pixels[rows, columns], tints[np.searchsorted(case.model.classes, case.reference.predict(places))]
    )
    wrong = (case.reference.predict(case.train.X) != case.train.y).sum()
    assert legend(axes)[-2:] == ["support vector", f"mistake ({wrong})"]
    circled = np.asarray(axes.collections[-2].get_offsets())
    np.testing.assert_array_equal(circled, case.train.X[np.sort(case.reference[-1].support_)])
    assert "exact" in note(axes)
    assert "not a test" in axes.get_title("left")


def test_a_spike_does_not_squeeze_the_picture(undrawn):
    case = example(n_features=2)
    axes = boundary.draw_boundary(case.model, np.vstack([case.test.X, [1e6, 3]]), None, "x")
    assert case.test.X[:, 0].max() < axes.get_xlim()[1] < 9
    assert "1 far-off row" in note(axes)


def test_more_features_give_a_labelled_slice(undrawn):
    case = example()
    X = np.vstack([case.test.X, [np.inf, 1, 1, 1], [np.nan, 3, 4, 1]])
    y = np.append(case.test.y, ["a", "pear"])
    axes = boundary.draw_boundary(case.model, X, y, "x")
    assert "A slice through 4 features" in note(axes)
    assert "pear" in legend(axes)
    axes = boundary.draw_boundary(case.model, X, y, "x", features=["x4", "3"])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x4", "x3")
    for features in ["x1"], ["x1", "1"], ["x1", "x9"]:
        with pytest.raises(svmkit.SvmkitError, match="feature"):
            boundary.draw_boundary(case.model, X, y, "x", features=features)


@pytest.mark.parametrize("kind", ["vote", "regress", "novelty"])
@pytest.mark.parametrize("n_features", [1, 3])
@pytest.mark.parametrize("n_rows", [1, 20])
def test_every_task_and_shape_has_a_boundary(kind, n_features, n_rows, undrawn, monkeypatch):
    monkeypatch.setattr(boundary, "_GRID_WORK", 0)
    case = example(kind, n_features=n_features)
    axes = boundary.draw_boundary(case.model, case.test.X[:n_rows], None, "x")
    assert sum(len(dots.get_offsets()) for dots in axes.collections if hasattr(dots, "get_sizes")) == n_rows
    assert axes.images or axes.lines


def test_the_map_keeps_classes_together_and_measures_their_centres(undrawn, monkeypatch):
    monkeypatch.setattr(tsne, "MAX_ROWS", 310)
    X, y = load_digits(n_class=6, return_X_y=True)
    found = tsne.embed(Dataset(X, y, (), "classify"))
    points = found.points
    assert KNeighborsClassifier(5).fit(found.xy, points.truth).score(found.xy, points.truth) > 0.93
    scaled = (points.X - X.mean(axis=0)) / np.where(X.std(axis=0), X.std(axis=0), 1)
    expected = pdist([scaled[points.truth == digit].mean(axis=0) for digit in range(6)])
    np.testing.assert_allclose([pair.scaled for pair in found.distances], np.sort(expected))
    assert tsne.draw_map(found, "x").get_title("left") == "310 of 1,083 rows of x"


def test_the_map_suits_tiny_tables_and_repeats(undrawn):
    case = example("regress", n_features=1)
    few = case.test.take(np.arange(4))
    first, again, other = (tsne.embed(few, case.model, seed=seed) for seed in (0, 0, 2**40 + 1))
    assert first.perplexity == 1
    assert np.array_equal(first.xy, again.xy)
    assert not np.array_equal(first.xy, other.xy)
    assert "approximation" in note(tsne.draw_map(first, "x"))
    for data, perplexity, message in [
        (few, 4, "1 to 3"),
        (few, float("nan"), "1 to 3"),
        (few.take(np.arange(3)), None, "at least 4"),
        (replace(few, X=np.ones((4, 1))), None, "the same"),
    ]:
        with pytest.raises(svmkit.SvmkitError, match=message):
            tsne.embed(data, perplexity=perplexity)


def test_a_sample_keeps_rare_classes():
    classes = np.repeat([0, 1, 2], [20000, 3, 10000])
    rows = sample_rows(len(classes), classes, 600, 0)
    counts = np.bincount(classes[np.unique(rows)])
    assert counts.sum() == 600
    assert counts[1] == 3
    assert 1.5 < counts[0] / counts[2] < 2.5


def test_confusion_has_true_classes_down_the_side(undrawn):
    case = example(n_features=2)
    result = evaluate(case.model, case.test.X, case.test.y)
    axes = mistakes.draw_mistakes(case.model, case.test.X, case.test.y, result, "x")
    predicted = case.reference.predict(case.test.X)
    assert sum(int(text.get_text()) for text in axes.texts) == 75
    for text in axes.texts:
        given, true = ("abc"[index] for index in text.get_position())
        assert int(text.get_text()) == ((case.test.y == true) & (predicted == given)).sum()


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_heat_map_places_scores_and_outlines_the_best(lower_is_better, undrawn):
    rows = [("rbf", 10, 0.1, 4.0), ("rbf", 1, 0.1, 2.0), ("rbf", 1, 1.0, 1.0), ("rbf", 10, 1.0, np.nan)]
    rows += [("rbf", 1, 0.1, 3.0), ("linear", 1, None, 2.5)]
    axes = heat_map.draw_heat_map(rows, "score", lower_is_better=lower_is_better)
    np.testing.assert_array_equal(axes.images[0].get_array().filled(0), [[2 if lower_is_better else 3, 4], [1, 0]])
    assert axes.patches[0].get_center().tolist() == ([0, 1] if lower_is_better else [1, 0])
    assert axes.figure.axes[1].get_title("left") == "linear"


def test_a_heat_map_of_one_score_draws():
    assert imread(io.BytesIO(heat_map.draw_heat_map([("linear", 1, None, 0.5)], "accuracy"))).std() > 0.1


def test_labels_stay_text_and_the_bytes_repeat():
    case = example(labels=AWKWARD, n_features=1)
    first, again = (boundary.draw_boundary(case.model, case.test.X, case.test.y, "$a_$", "svg") for _ in range(2))
    assert first == again
    # Matplotlib keeps each text as a comment, and names the glyphs of mathematics by their slanted font.
    assert b"Oblique" not in first
    assert b"<b>" not in first
    assert b'_a,"b"' in first


def test_chinese_is_drawn_with_a_font_that_has_it():
    require(drawing.shown("苹果") == "苹果", "a font with Chinese")

    def pixels(text):
        return drawing.render(drawing.new_axes(drawing.shown(text), width=2, height=1)[0])

    assert pixels("苹果") != pixels("香蕉")  # boxes for missing glyphs would be alike
    assert drawing.shown("\x1b\U0010fffd") == "\\x1b\\U0010fffd"
    assert drawing.shown("a" * 500 + "z", 10) == "aaaa…aaaz"
