"""Each kind of fault that tests/fuzz.py has found. Those in a model's description are in test_modelfile.py."""

import random
from dataclasses import replace

import numpy as np
import pytest

import svmkit
from svmkit.data.options import ReadOptions
from svmkit.data.reading import read_training
from svmkit.model import from_bytes
from svmkit.model.file import to_bytes
from tests import fuzz
from tests.kept_models.keep import FOLDER

# Some BLAS libraries raise false alarms.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.* encountered in matmul")


def read(folder, content, name="rows.csv", **options):
    (folder / name).write_bytes(content)
    return read_training(folder / name, ReadOptions(**options))


@pytest.mark.parametrize("precision", ["float", "int16", "int8"])
@pytest.mark.parametrize("name", ["sign_rbf", "vote_poly"])
def test_a_model_that_overflows_is_refused_by_export(name, precision):
    model = svmkit.load(FOLDER / f"{name}.svmk")
    huge = replace(model, kernel=replace(model.kernel, gamma=1e308), vectors=model.vectors * 1e99)
    with pytest.raises(svmkit.SvmkitError, match=r"too large for|no precision serves"):
        svmkit.export_c(huge, precision)


@pytest.mark.parametrize("factor", [1e-320, 1e200])
def test_a_scale_that_no_training_gives_is_refused(factor):
    model = svmkit.load(FOLDER / "sign_rbf.svmk")
    transform = replace(model.transform, factor=np.full(model.n_features, factor))
    with pytest.raises(svmkit.SvmkitError, match="not a valid model"):
        from_bytes(to_bytes(replace(model, transform=transform)))


def test_an_index_beyond_64_bits_is_refused():
    model = svmkit.load(FOLDER / "sign_rbf.svmk")
    data = fuzz.unpacked(to_bytes(replace(model, source_rows=model.source_rows * 1e30 + 0.1)))
    with pytest.raises(svmkit.SvmkitError, match="not a valid model"):
        from_bytes(fuzz.packed(data.replace(b'"source_rows":{"kind":"f"', b'"source_rows":{"kind":"i"')))


def test_samples_at_the_ends_of_float64(tmp_path):
    with pytest.raises(svmkit.SvmkitError, match="too large"):
        read(tmp_path, b"x\n1\n1e308\n-1e308\n5\n", task="novelty", window=2)
    assert not read(tmp_path, b"x\n1e-320\n0\n0\n1e-320\n", task="novelty", window=2).X.any()


def test_an_archive_that_has_lost_bytes(tmp_path):
    content = fuzz.zipped(fuzz.workbook_parts())
    with pytest.raises(svmkit.SvmkitError, match="cannot unpack"):
        read(tmp_path, content[:40] + content[300:], "rows.xlsx")


def test_a_duration_beyond_any_calendar(tmp_path):
    sheet = fuzz.workbook_parts()[fuzz.SHEET].replace(b"<v>3</v>", b"<v>-1e18</v>")
    with pytest.raises(svmkit.SvmkitError, match="as a workbook"):
        read(tmp_path, fuzz.workbook(sheet), "rows.xlsx")


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_the_fuzzers_seeds_get_past_the_readers_checks(target, tmp_path):
    """Or the fuzzer would only ever try the first refusal."""
    use, seeds, change = fuzz.TARGETS[target]
    seeds, accepted, chance = seeds(), 0, random.Random(0)
    for seed in seeds:
        with fuzz.refusal_allowed():
            use(seed, tmp_path)
            accepted += 1
        with np.errstate(over="ignore"):
            changed = change(seed, chance)
        with fuzz.refusal_allowed():
            use(changed, tmp_path)
    assert accepted > len(seeds) / 2
