"""`svmkit export` and `export_c`."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import svmkit
from svmkit.codegen.header import fingerprint
from svmkit.interop.export_c import export_c
from svmkit.kernel import Kernel
from tests.codegen.synthetic import PRECISIONS, random_model
from tests.support import run


@pytest.fixture
def saved(tmp_path):
    model, X = random_model(0, "rbf", "vote")
    model.save(tmp_path / "m.svmk")
    np.savetxt(tmp_path / "rows.csv", X, delimiter=",", header=",".join(model.features.names), comments="")
    return tmp_path / "m.svmk"


def refusal(*arguments):
    done = run("export", *arguments)
    assert done.status == 1 and done.err.count("\n") == 1
    return done.err


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_command_and_the_call_write_the_same_ascii(saved, precision):
    output = saved.with_name("3 gestes-é.h")
    done = run("export", saved, "--target", "c", "-o", output, "--precision", precision)
    text = output.read_text(encoding="ascii")
    assert done.status == 0 and "Tables:" in done.out and "same label" in done.out
    assert text == export_c(random_model(0, "rbf", "vote")[0], precision, "model_3_gestes_e")
    assert str(saved.parent) not in text and f"0x{fingerprint(svmkit.load(saved)):08X}" in text


def test_agreement_is_measured_on_the_data(saved):
    done = run("export", saved, "-o", saved.with_name("m.h"), "--data", saved.with_name("rows.csv"))
    assert "on 60 rows of the data" in done.out and "same label: 60 (100.00%)" in done.out


def test_export_does_not_import_numba(saved):
    script = (
        "import sys; from svmkit.cli.app import app; app(sys.argv[1:], standalone_mode=False); "
        "assert 'numba' not in sys.modules"
    )
    arguments = (
        "export",
        saved,
        "-o",
        saved.with_name("m.h"),
        "--precision",
        "int8",
        "--data",
        saved.with_name("rows.csv"),
    )
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)


def test_a_shrunk_model_remembers_its_precision():
    assert ", in int8." in export_c(replace(random_model(shrunk=True)[0], precision="int8"))


def test_the_fingerprint_tells_models_apart():
    model = random_model()[0]
    assert fingerprint(model) != fingerprint(replace(model, intercepts=model.intercepts + 1e-9))


def test_input_shifts_are_pinned(saved):
    output = saved.with_name("m.h")
    arguments = saved, "-o", output, "--precision", "int16"
    assert run("export", *arguments, "--input-shift", "16", "--input-shift", "x5=8").status == 0
    assert "#define M_SHIFT_X1 16" in output.read_text() and "#define M_SHIFT_X5 8" in output.read_text()
    assert "does not fit" in refusal(*arguments, "--input-shift", "40")
    assert "use a larger shift" in refusal(*arguments, "--input-shift", "-5")
    assert "not a feature" in refusal(*arguments, "--input-shift", "x9=1")
    assert "not a whole number" in refusal(*arguments, "--input-shift", "x1=")
    assert "for fixed point" in refusal(saved, "-o", output, "--input-shift", "3")


def test_a_wrong_header_is_refused_with_a_precision_that_works(tmp_path):
    model, _ = random_model(0, "linear", "sign")
    vast = replace(model.features, low=np.full(5, -1e12), high=np.full(5, 1e12))
    model = replace(model, features=vast)
    model.save(tmp_path / "m.svmk")
    assert "use --precision float" in refusal(tmp_path / "m.svmk", "-o", tmp_path / "m.h", "--precision", "int8")
    assert not (tmp_path / "m.h").exists()
    with pytest.raises(svmkit.SvmkitError, match="labels would change"):
        export_c(model, "int16")
    export_c(model, "float")


def test_mistakes_get_one_line(saved):
    assert "use a name such as model_2_fast" in refusal(saved, "-o", saved.with_name("m.h"), "--name", "2 fast")
    assert "also an input" in refusal(saved, "-o", saved)
    saved.write_bytes(saved.read_bytes()[:-9])
    assert "cut short" in refusal(saved, "-o", saved.with_name("m.h"))
    model = random_model()[0]
    with pytest.raises(svmkit.SvmkitError, match="own kernel"):
        export_c(replace(model, kernel=Kernel("custom", function=np.inner)))
    with pytest.raises(svmkit.SvmkitError, match="no precision 'int4'"):
        export_c(model, "int4")
