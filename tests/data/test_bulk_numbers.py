"""Clean blocks go through NumPy's parser, which must read them just as the line-by-line way does."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmkit.data.options import ReadOptions
from svmkit.data.parse import delimited, lines
from svmkit.data.reading import read_training
from svmkit.errors import SvmkitError

NUMBER_LIKE = st.from_regex(r"-?[0-9]{0,26}\.?[0-9]{0,26}([eE][-+]?[0-9]{0,5})?", fullmatch=True)
HALFWAY = st.sampled_from(["9007199254740993", "4503599627370497.5", "9999999999999999999", "18446744073709551617"])


ODD = st.sampled_from(
    ["", "NA", "nan", "inf", "1e999", "1_0", '"2"', '"a,b"', '"', " 3 ", "1,5", "1.234", "\u0663", "#"]
)


@settings(max_examples=150)
@given(st.lists(NUMBER_LIKE | HALFWAY | ODD, min_size=1, max_size=3), st.sampled_from([",", ";", "\t", " "]))
def test_bulk_and_line_by_line_agree(tmp_path_factory, cells, separator):
    rows = [[f"{i}{',' if separator == ';' else '.'}5", str(i % 7), "ab"[i % 2]] for i in range(80)]
    for position, cell in enumerate(cells):
        rows[70 + position][position] = cell
    path = tmp_path_factory.mktemp("bulk") / "t.csv"
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")

    def outcome():
        try:
            data = read_training(path, ReadOptions(label="3", keep=["1"]))
        except SvmkitError as error:
            return str(error)
        return data.X.tobytes(), data.y.tolist(), data.notes

    in_bulk = outcome()
    with mock.patch.object(delimited._Reader, "_in_bulk", lambda *_: None):
        assert in_bulk == outcome()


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
