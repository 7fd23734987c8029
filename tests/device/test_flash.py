import json
import re
import shlex
import shutil
import time

import numpy as np
import pytest
import serial

from svmkit.device import firmware, tools
from svmkit.device.verification import verify_board
from tests.device.emulated_boards import arduino, microbit, on_pty, pty
from tests.support import ROOT, require_tools, run


@pytest.fixture(autouse=True)
def _tools():
    require_tools("avr-gcc", "avrdude", "simavr", "arm-none-eabi-gcc")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(firmware, "HANDSHAKE_SECONDS", 2.0)
    monkeypatch.setattr(firmware, "BITS_PER_BYTE", 0)


def succeed(*arguments):
    done = run(*arguments)
    assert done.status == 0, done.err
    return done.out


def fail(*arguments):
    done = run(*arguments)
    assert (done.status, len(re.findall("(?m)^error: ", done.err))) == (1, 1), done.err
    return done.err.splitlines()[-1]


def verify_whole_test_set(data, port):
    (result,) = json.loads(succeed("verify", data.file, data.csv, "--port", port, "--json"))["results"]
    assert (result["n_rows"], result["agreement"]) == (len(data.X), 1.0)
    assert result["accuracy"] == np.mean(data.answers == data.y)


@pytest.mark.parametrize("board", ["nano-old", "mega"])
def test_upload_through_the_real_bootloader(board, example, tmp_path):
    iris = example("iris")
    with arduino(board, tmp_path) as port:
        assert "self-test passed" in succeed(
            "flash", iris.file, "--board", board, "--port", port, "--precision", "int8"
        )
        verify_whole_test_set(iris, port)


def test_the_boards_clock_measures_a_known_delay(example, tmp_path, monkeypatch):
    iris, render = example("iris"), firmware.render_header
    delay = "#define model_predict(x) (__builtin_avr_delay_cycles(16 * 50000UL), 0)\n"  # longer than the timer's wrap
    monkeypatch.setattr(firmware, "render_header", lambda plan, name: render(plan, name) + delay)
    succeed("flash", iris.file, "--board", "uno", "-o", tmp_path / "slow.hex")
    with arduino("uno", tmp_path, tmp_path / "slow.hex") as port:
        result = verify_board(iris.model, iris.X[:6], port=port)
    assert 50_000 <= result.microseconds <= result.worst_microseconds < 50_030


def test_the_walkthrough_runs_as_written(tmp_path, monkeypatch):
    page = (ROOT / "docs/walkthrough.md").read_text()
    commands = [shlex.split(line)[1:] for line in page.splitlines() if re.match(r"svmkit \w+ \S+\.(csv|svmk)", line)]
    assert [command[0] for command in commands] == ["train", "verify", "flash", "verify", "export"]
    row, label = re.search(r"type `(.*?)`.*?answers\s+`(\w+)", page, re.DOTALL).groups()
    (tmp_path / "models").mkdir()
    shutil.copy(ROOT / "models/iris.csv", tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    with arduino("uno", tmp_path) as port:
        for command in commands:
            succeed(*(port if word == "/dev/ttyACM0" else word for word in command))
        time.sleep(0.2)  # the simulated board must see the port closed, to reset when it is opened
        with serial.Serial(port, timeout=30) as monitor:
            assert monitor.read_until(b"passed\r\n").endswith(b"passed\r\n")
            monitor.write(f"{row}\n".encode())
            assert monitor.readline().decode().split()[0] == label
    assert (tmp_path / "iris.zip").exists()


def test_the_microbit_image_answers_in_qemu(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    succeed("flash", example("cancer").file, "--board", "microbit")
    with microbit("model.hex") as port:
        verify_whole_test_set(example("cancer"), port)


def test_one_changed_table_entry_fails_the_self_test(example, tmp_path, monkeypatch):
    iris, render = example("iris"), firmware.render_header

    def corrupt(plan, name):
        pattern = r"(model_impl_vector_table\w*\[[^=;]*= *\{[^\d]*)(\d+)"
        header, changes = re.subn(pattern, lambda found: f"{found[1]}{int(found[2]) ^ 1}", render(plan, name), count=1)
        assert changes == 1
        return header

    monkeypatch.setattr(firmware, "render_header", corrupt)
    with arduino("uno", tmp_path) as port:
        assert "self-test failed" in fail("flash", iris.file, "--board", "uno", "--port", port, "--precision", "int8")


def test_a_model_too_large_never_touches_the_board(example, tmp_path):
    with pty() as (board, port), serial.Serial(port):
        assert "does not fit" in fail("flash", example("digits").file, "--board", "uno", "--port", port)
        assert board.read(1) is None
    assert "does not fit" in fail("flash", example("digits").file, "--board", "nano", "-o", tmp_path / "big.hex")
    assert not list(tmp_path.iterdir())


def test_a_silent_board_a_busy_port_and_a_missing_avrdude(example, tmp_path, monkeypatch, impatient):
    command, which = ["flash", example("iris").file, "--board", "uno", "--port"], shutil.which
    assert "cannot open" in fail(*command, tmp_path / "ttyUSB9")
    with pty() as (_, port):
        assert "did not answer" in fail(*command, port)
        with serial.Serial(port, exclusive=True):
            assert "is busy" in fail(*command, port)
        monkeypatch.setattr(tools.shutil, "which", lambda name: None if name == "avrdude" else which(name))
        assert "apt install avrdude" in fail(*command, port)


def test_a_cable_pulled_during_the_upload(example, impatient):
    with on_pty(["sh", "-c", "until head -c 1 | grep -q 0; do sleep 0.05; done"]) as port:
        assert "the upload to" in fail("flash", example("iris").file, "--board", "uno", "--port", port)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board", "due", "-o", "x.hex"], "choose from uno"),
        (["--board", "uno"], "give either --port"),
        (["--board", "microbit", "--port", "x"], "copying a file"),
    ],
)
def test_bad_options(options, message, example):
    assert message in fail("flash", example("iris").file, *options)
