"""No command replaces a file that svmkit did not write, and every command replaces its own."""

import signal
import subprocess
import sys

import pytest

from tests.support import ROOT, require_tools, run

IRIS = ROOT / "models" / "iris.csv"
TUNE = ("tune", IRIS, "-C", "1", "--gamma", "0.1")
PLOT = ("plot", IRIS, "--model", "m.svmk", "--kind", "confusion", "-o")
LIBSVM = ("export", "m.svmk", "--target", "libsvm")
WRITERS = {
    "log.txt": ("train", IRIS, "-C", 1, "-o"),
    "report.csv": ("train", IRIS, "-C", 1, "--report"),
    "small.bin": ("shrink", "m.svmk", IRIS, "--flash", "9k", "-o"),
    "imported": ("import", "m.libsvm", "-o"),
    "answers.csv": ("predict", "m.svmk", IRIS, "-o"),
    "scores.csv": ("predict", "m.svmk", IRIS, "--scores", "-o"),
    "tuned.csv": (*TUNE, "-o"),
    "grid.png": (*TUNE, "--plot"),
    **{f"plot.{ending}": PLOT for ending in ("svg", "pdf", "jpg")},
    "main.c": ("export", "m.svmk", "-o"),
    "work.zip": ("export", "m.svmk", "--target", "cmake", "-o"),
    "x.txt": (*LIBSVM, "-o"),
    "ranges": (*LIBSVM, "-o", "y", "--range"),
    "blink.hex": ("flash", "m.svmk", "--board", "uno", "-o"),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("train", IRIS, "-C", 1, "-o", "m.svmk").status == run(*LIBSVM, "-o", "m.libsvm").status == 0
    return tmp_path


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_only_its_own_kind(name, folder):
    if name.endswith(".hex"):
        require_tools("avr-gcc")
    path, command = folder / name, (*WRITERS[name], name)
    another_kind = (folder / ("m.svmk" if name in ("x.txt", "main.c") else "m.libsvm")).read_bytes()
    for content in IRIS.read_bytes(), b"prediction,truth\n1,1\n", b"\x89PNG\r\n", b":00000001FF\n", another_kind:
        path.write_bytes(content)
        done = run(*command)
        assert (done.status, done.err.count("\n"), path.read_bytes()) == (1, 1, content) and "--force" in done.err
    assert run(*command, "--force").status == 0 and path.read_bytes() != another_kind
    assert run(*command).status == 0
    path.write_bytes(b"")
    assert run(*command).status == 0 and path.read_bytes()


def test_a_header_with_a_program_after_it_is_not_replaced(folder):
    assert run("export", "m.svmk", "-o", "main.c").status == 0
    with (folder / "main.c").open("a") as program:
        program.write("int main(void) { return 0; }\n")
    assert "--force" in run("export", "m.svmk", "-o", "main.c").err


def test_the_range_file_that_nobody_named_is_safe_too(folder):
    (folder / "x.txt.range").write_text("x\n-1 1\n1 0 8\n")
    assert "x.txt.range is not" in run(*LIBSVM, "-o", "x.txt").err
    assert not (folder / "x.txt").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows will not replace an open file")
def test_standard_input_is_not_replaced_even_by_force(folder):
    (folder / "s.csv").write_bytes(IRIS.read_bytes())
    with (folder / "s.csv").open() as rows:
        command = [sys.executable, "-m", "svmkit", "predict", "m.svmk", "-", "-o", "s.csv", "--force"]
        assert "also an input" in subprocess.run(command, stdin=rows, capture_output=True, text=True).stderr
    assert (folder / "s.csv").read_bytes() == IRIS.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_being_stopped_while_writing_leaves_no_temporary_file(folder):
    before = set(folder.iterdir())
    program = "import os, svmkit.cli.app as app; os.fsync = lambda _: os.kill(os.getpid(), 15); app.main()"
    done = subprocess.run([sys.executable, "-c", program, "export", "m.svmk", "-o", "m.h"], check=False)
    assert (done.returncode, set(folder.iterdir())) == (128 + signal.SIGTERM, before)


@pytest.mark.parametrize("twice", [("--label", "1", "--label", "5"), ("-C", "1", "-C2"), ("-o", "a", "--output=b")])
def test_an_option_that_takes_one_value_refuses_two(twice, folder):
    done = run("train", IRIS, *twice)
    assert done.status == 2 and "takes one value" in done.err
    assert run("train", IRIS, "-C", 1, "--ignore", 1, "--ignore", 2, "--json", "--json").status == 0
