"""The real responder, built for the host with sanitizers, against the real link, through faults of the line."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

import svmkit
from svmkit.codegen.plan import make_plan
from svmkit.device import link
from svmkit.device.packages import package_files
from svmkit.device.verification import verify_board
from tests.device.emulated_boards import on_pty, pty
from tests.support import require_tools, run

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-pedantic", "-Werror"]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    for limit in ("GREETING_SECONDS", "ANSWER_SECONDS", "PIECE_SECONDS"):
        monkeypatch.setattr(link, limit, 1.0)
    monkeypatch.setattr(link, "BOOT_SECONDS", 0.1)


def build(plan, header, folder):
    require_tools("cc")
    for place, text in package_files("cmake", header, plan, "model").items():
        (folder / Path(place).name).write_text(text)
    compile_c = ["cc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I."]
    subprocess.run([*compile_c, "-std=c99", *STRICT, "-c", "model_serial.c"], cwd=folder, check=True)
    main = Path(__file__).with_name("host_board.c")
    subprocess.run([*compile_c, main, "model_serial.o", "-o", "board"], cwd=folder, check=True)
    return folder / "board"


@pytest.fixture(scope="module")
def board(example, tmp_path_factory):
    @cache
    def program(name):
        model = example(name).model
        return build(make_plan(model, "int16"), svmkit.export_c(model, "int16"), tmp_path_factory.mktemp("board"))

    return lambda name, fault="none", at=0: on_pty([program(name), fault, at])


def error_line(*arguments):
    done = run(*arguments)
    assert (done.status, done.out) == (1, "")
    assert done.err.count("error: ") == 1
    return done.err.splitlines()[-1]


@pytest.mark.parametrize("fault", ["none", "corrupt", "drop", "reset"])
def test_a_glitch_costs_a_retry_and_never_a_wrong_answer(fault, board, example):
    data = example("cancer")
    with board("cancer", fault, at=248) as port:  # in the first row's last number
        result = verify_board(data.model, data.X, data.y, port=port)
    assert (result.precision, result.agreement, result.accuracy) == ("int16", 1.0, np.mean(data.answers == data.y))
    assert result.microseconds == 2**30  # the board's clock moves that far at each reading, and so wraps


def test_a_corrupted_number_does_not_reach_the_result(board, example):
    data = example("diabetes")
    with board("diabetes", "corrupt", at=6) as port:  # in the first number's exponent
        assert verify_board(data.model, data.X, port=port).agreement == 1.0


@pytest.mark.parametrize(
    ("fault", "message"), [("silence", "stopped answering properly at row 9 of"), ("unplug", "was lost")]
)
def test_a_cable_pulled_half_way(fault, message, board, example):
    with board("cancer", fault, at=2000) as port:
        assert message in error_line("verify", example("cancer").file, example("cancer").csv, "--port", port)


def test_a_board_with_another_model_or_precision(board, example):
    iris, cancer = example("iris"), example("cancer")
    with board("cancer") as port:
        assert "holds another model" in error_line("verify", iris.file, iris.csv, "--port", port)
        assert "in int16" in error_line("verify", cancer.file, cancer.csv, "--port", port, "--precision", "int8")


def test_silent_babbling_busy_and_wrong_ports(example, tmp_path):
    def verify(port):
        return error_line("verify", example("iris").file, example("iris").csv, "--port", port)

    with pty() as (_, port):
        assert "is silent" in verify(port)
        with serial.Serial(port, exclusive=True):
            assert "is busy" in verify(port)
    with on_pty(["sh", "-c", "while :; do echo hello >&0; sleep 0.05; done"]) as port:
        assert "not svmkit's greeting" in verify(port)
    assert "No such file" in verify(tmp_path / "ttyUSB9")
    (tmp_path / "notes").write_text("mine")
    assert "not a serial port" in verify(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("cause", "words"), [("FileNotFoundError(2, 'x')", "No such file"), ("PermissionError(13)", "busy")]
)
def test_windows_gives_the_cause_as_text_alone(cause, words, example, monkeypatch):
    def refuse(name, *_, **__):
        raise serial.SerialException(f"could not open port {name!r}: {cause}")

    monkeypatch.setattr(serial, "Serial", refuse)
    assert words in error_line("verify", example("iris").file, example("iris").csv, "--port", "COM9")


def typed(port, line):
    port.write(line.encode() + b"\r\n")
    return port.readline().decode().strip()


def terminal(name):
    port = serial.Serial(name, timeout=10)
    port.write(b"?\nready\n")
    assert port.read_until(b" numbers\r\n").endswith(b" numbers\r\n")
    return port


def test_typed_rows_get_labels(board, example):
    iris = example("iris")
    with board("iris") as name, terminal(name) as port:
        assert [typed(port, ", ".join(map(str, row))).split()[0] for row in iris.X] == list(iris.answers)
        assert typed(port, "+51e-1\t.35E+1 1.40000000000000000001,0.2,").startswith("setosa")
        for wrong in (
            "1,2,3",
            "1,2,3,4,5",
            "1,2,3,x",
            "1,2,3,1.2.3",
            "1,2,3,-",
            "1,2,3,1e",
            "1,2,3," + "9" * 999,
            "#12",
        ):
            assert typed(port, wrong) == "error: send 4 numbers"


def test_typed_numbers_come_back_from_a_model_that_repeats_them(example, tmp_path):
    plan = make_plan(example("diabetes").model)
    header = svmkit.export_c(plan.model) + "#define model_predict(x) (x)[0]\n"

    @given(st.floats(-30, 30).map(lambda power: 10**power) | st.floats(1e-3, 1e7), st.sampled_from([-1, 0, 1]))
    def check(size, sign):
        assert float(typed(port, f"{sign * size}" + ",0" * 9).split()[0]) == pytest.approx(sign * size, 1e-5, 0)

    with on_pty([build(plan, header, tmp_path), "none", 0]) as name, terminal(name) as port:
        check()
