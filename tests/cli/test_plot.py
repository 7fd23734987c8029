import json
import sys
from dataclasses import replace

import pytest

from tests.report.examples import assert_refused, example, saved
from tests.support import run


def test_a_map_needs_no_model(tmp_path):
    _, rows = saved(tmp_path, example().model, example().test)
    result = run("plot", rows, "-o", tmp_path / "map.PNG", "--perplexity", 8)
    assert [line.split()[:3] for line in result.out.splitlines()[2:]] == [
        ["b", "to", "c"],
        ["a", "to", "b"],
        ["a", "to", "c"],
    ]
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("kind", "name", "start"),
    [("tsne", "p.svg", b"<?xml"), ("boundary", "p.jpg", b"\xff\xd8"), ("confusion", "p.pdf", b"%PDF")],
)
def test_each_kind_with_a_model(kind, name, start, tmp_path):
    model, rows = saved(tmp_path, example().model, example().test)
    result = run("plot", rows, "--model", model, "--kind", kind, "-o", tmp_path / name, "--json")
    assert json.loads(result.out)["n_rows"] == 75
    assert (tmp_path / name).read_bytes().startswith(start)


def test_refusals_write_nothing(tmp_path, monkeypatch):
    model, rows = saved(tmp_path, example().model, replace(example().test, y=None))
    output = "-o", tmp_path / "p.png"
    assert_refused(run("plot", rows, "--kind", "boundary", *output), "--model")
    assert_refused(run("plot", rows, "--model", model, "--kind", "confusion", *output), "--label")
    assert_refused(run("plot", rows, "--model", model, "--perplexity", 500, *output), "1 to 74")
    assert_refused(run("plot", rows, "--axis", "x1", *output), "--kind boundary")
    assert_refused(run("plot", rows, "-o", tmp_path / "p.txt"), ".png")
    monkeypatch.delitem(sys.modules, "svmkit.report.drawing")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert_refused(run("plot", rows, *output), '".[plot]"')
    assert set(tmp_path.iterdir()) == {model, rows}
