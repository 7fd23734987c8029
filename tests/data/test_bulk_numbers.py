"""The bulk parser gives Python's own floats, and leaves alone whatever it cannot be sure of."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmkit.data import lines
from svmkit.data.bulk import Grid
from svmkit.data.reading import read_training
from svmkit.errors import SvmkitError


def parsed(cells):
    values, odd = Grid.of("\n".join(cells) + "\n", ",", ".", 1).numbers([0])
    return values[:, 0], odd[:, 0]


@pytest.mark.parametrize("spelling", ["{!r}", "{:.2f}", "{:.9f}", "{:.0f}", "{:.18e}", "{:G}"])
def test_ordinary_numbers_are_exact_and_hardly_any_is_left_over(spelling):
    rng = np.random.default_rng(0)
    cells = [spelling.format(value) for value in (rng.normal(size=20000) * 10.0 ** rng.integers(-9, 9, 20000)).tolist()]
    values, odd = parsed(cells)
    assert odd.mean() < 0.001
    assert values[~odd].tobytes() == np.array([float(cell) for cell in cells])[~odd].tobytes()


NUMBER_LIKE = st.from_regex(r"-?[0-9]{0,26}\.?[0-9]{0,26}([eE][-+]?[0-9]{0,5})?", fullmatch=True)
HALFWAY = st.sampled_from(["9007199254740993", "4503599627370497.5", "9999999999999999999", "18446744073709551617"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(NUMBER_LIKE | HALFWAY | st.text("019.-+eE x:/é", max_size=9), min_size=1, max_size=8))
def test_whatever_is_accepted_is_what_float_gives(cells):
    for cell, value, odd in zip(cells, *parsed(cells), strict=True):
        assert odd or value == float(cell)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"quoting": 2}])
def test_a_file_of_many_blocks_matches_its_frame(style, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK_CHARACTERS", 4096)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(3000, 4)) * [1, 1e-6, 1e3, 1e17], columns=list("abcd"))
    frame.insert(1, "label", rng.choice(["a", "a-rather-long-label", "another-rather-long-label", "é"], 3000))
    frame.loc[[700, 2500], "c"] = np.nan
    frame.to_csv(tmp_path / "t.csv", index=False, na_rep="NA", **style)
    data = read_training(tmp_path / "t.csv")
    np.testing.assert_array_equal(data.X, frame[list("abcd")])
    assert data.y.tolist() == frame.label.tolist()


def test_a_bad_cell_far_into_a_file_is_placed(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK_CHARACTERS", 512)
    rows = [f"{i % 7}.5,{i % 3},{'ab'[i % 2]}" for i in range(2000)]
    rows[900], rows[1200], rows[1500] = "", "# a note", "1.5,1x,a"
    (tmp_path / "t.csv").write_text("\n".join(["p,q,label", *rows]))
    with pytest.raises(SvmkitError, match=r"t\.csv, line 1502, column 'q': '1x' is not a number"):
        read_training(tmp_path / "t.csv")
