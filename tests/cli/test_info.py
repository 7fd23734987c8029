import json
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.report.examples import example, saved
from tests.support import run


def test_json(tmp_path):
    case = example()
    path, _ = saved(tmp_path, case.model, case.test)
    info, svc = json.loads(run("info", path, "--json").out), case.reference[-1]
    assert (info["n_rows"], info["n_features"], info["n_vectors"]) == (75, 4, len(svc.support_))
    assert (info["classes"], info["vectors_per_class"]) == (["a", "b", "c"], svc.n_support_.tolist())
    assert (info["kernel"], info["gamma"], info["C"]) == ("rbf", pytest.approx(0.25), 1)
    assert [feature["high"] for feature in info["features"]] == case.train.X.max(axis=0).tolist()
    assert info["file_bytes"] == path.stat().st_size


@pytest.mark.parametrize(
    ("kind", "task"), [("argmax", "classification"), ("regress", "regression"), ("novelty", "novelty")]
)
def test_text(kind, task, tmp_path):
    case = example(kind, kernel="poly")
    model = replace(
        case.model,
        features=replace(case.model.features, names=("[bold]", "\x1b[2J", "c", "d")),
        record=replace(case.model.record, converged=False),
    )
    out = run("info", saved(tmp_path, model, case.test)[0]).out
    assert all(words in out for words in (task, "degree 3", "did NOT converge", "[bold]", "\\x1b[2J"))


def test_info_does_not_load_numba(tmp_path):
    path, _ = saved(tmp_path, example().model, example().test)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "svmkit", "info", path], capture_output=True, check=True
    )
    assert b" numpy" in done.stderr
    assert b"numba" not in done.stderr
