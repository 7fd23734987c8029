"""Users keep their model files for years. If one of these fails, mend the reader: never the file or its answers."""

import json

import numpy as np
import pytest

import svmkit
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from tests.independent_reader import split
from tests.kept_models.keep import FOLDER, KINDS, answers, parts
from tests.support import run


@pytest.mark.parametrize("name", KINDS)
def test_a_kept_file_opens_whole_and_gives_its_answers(name):
    model, expected = svmkit.load(FOLDER / f"{name}.svmk"), json.loads((FOLDER / f"{name}.json").read_text())
    for wanted, found in (expected["parts"], parts(model)), (expected["answers"], answers(model, expected["rows"])):
        for key, value in wanted.items():
            if key != "layout.categories.values" and np.asarray(value).dtype.kind == "f":
                np.testing.assert_allclose(found[key], value, rtol=1e-9, atol=1e-9, err_msg=key)
            else:
                assert found[key] == value, key
    assert run("info", FOLDER / f"{name}.svmk").status == 0
    assert "model_predict" in svmkit.export_c(model)


@pytest.mark.parametrize("name", KINDS)
def test_a_kept_file_is_written_again_with_the_same_description_and_arrays(name):
    content = (FOLDER / f"{name}.svmk").read_bytes()
    assert split(to_bytes(from_bytes(content))) == split(content)


def test_the_kept_files_use_every_kind_and_every_part():
    models = [svmkit.load(file) for file in FOLDER.glob("*.svmk")]
    assert len(models) == len(KINDS)
    assert {model.rule for model in models} == {"sign", "vote", "argmax", "value"}
    assert {model.task for model in models} == {"classify", "regress", "novelty"}
    assert {model.kernel.name for model in models} == {"rbf", "linear", "poly", "sigmoid"}
    assert {model.record.origin for model in models} == {"trained", "shrunk", "imported"}
    held = {name.split(".")[0] for model in models for name in parts(model)}
    assert held == set(svmkit.Model.__dataclass_fields__)
