"""`svmkit record` on a pty and a simulated Uno, and the manual's walk-through from there to a board."""

import contextlib
import itertools
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
import serial

import svmkit
from svmkit.cli import record
from svmkit.device import port as ports
from svmkit.device import recording
from tests.device.emulated_boards import arduino, build_sketch, pty
from tests.events.gestures import gesture
from tests.support import ROOT, run

MANUAL = (ROOT / "docs" / "events.md").read_text(encoding="utf-8")


@contextlib.contextmanager
def talking(line, count=10**9):
    """The port of a board that sends `line(n)` 200 times a second, and is unplugged after `count` of them."""
    stop = threading.Event()

    def talk(board):
        start = time.monotonic()
        for number in range(count):
            if stop.wait(start + number / 200 - time.monotonic()):
                return
            with contextlib.suppress(OSError):
                board.write(line(number))
        board.close()

    with pty() as (board, port):
        thread = threading.Thread(target=talk, args=[board])
        thread.start()
        try:
            yield port
        finally:
            stop.set()
            thread.join()


def recorded(port, folder, *options):
    return run("record", "--port", port, "--label", "wave", "-o", folder, "--countdown", 0, *options)


def test_takes_are_whole_and_no_file_is_replaced(tmp_path):
    (tmp_path / "wave.001.csv").write_text("mine")
    with talking(lambda n: b"\xff7,\r\n" if n % 50 == 49 else b"x:%d, y: %d\r\n" % (n % 7, n)) as port:
        done = recorded(port, tmp_path, "--takes", 2, "--seconds", 0.6)
    assert done.status == 0 and (tmp_path / "wave.001.csv").read_text() == "mine"
    files = [tmp_path / f"wave.00{number}.csv" for number in (2, 3)]
    assert files[0].read_text().startswith("time_s,x,y\n0.000000,")
    counts = [np.loadtxt(file, delimiter=",", skiprows=1)[:, 2].astype(int) for file in files]
    both = np.concatenate(counts)
    assert both.tolist() == [n for n in range(both[0], both[-1] + 1) if n % 50 != 49]
    bad = sum(map(int, re.findall(r"(\d+) bad line", done.out)))
    assert 0 <= bad - (both[-1] + 1 - both[0] - len(both)) <= 2
    assert svmkit.read(files, window=20, task="novelty", keep=["x", "y"]).window.rate == pytest.approx(200, rel=0.2)


def test_a_pulled_cable_keeps_the_take_so_far(tmp_path):
    with talking(lambda n: b"%d 5\n" % (n % 3), 500) as port:
        done = recorded(port, tmp_path, "--seconds", 60)
    assert done.status == 1 and "cut short" in done.err and "was lost" in done.err.splitlines()[-1]
    assert len((tmp_path / "wave.001.csv").read_text().splitlines()) > 50


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_take_so_far(stop, tmp_path):
    with talking(lambda n: b"%d;5\n" % (n % 3)) as port:
        options = ["--port", port, "--label", "rest", "-o", tmp_path, "--countdown", "0", "--seconds", "60"]
        with subprocess.Popen([sys.executable, "-m", "svmkit", "record", *options], stderr=subprocess.PIPE) as program:
            assert program.stderr.readline() == b"rest: go\n"
            time.sleep(0.5)
            program.send_signal(stop)
            assert b"Traceback" not in program.stderr.read() and program.wait() == 128 + stop
    assert len(list(tmp_path.iterdir())) == 1 and len((tmp_path / "rest.001.csv").read_text().splitlines()) > 30


@pytest.mark.parametrize(("line", "words"), [(b"", "sends no lines"), (b"Hello\x1b\n", r"sends 'Hello\x1b'")])
def test_a_board_that_sends_no_readings(line, words, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "SILENT_SECONDS", 0.4)
    with talking(lambda _: line) as port:
        done = recorded(port, tmp_path)
    assert done.status == 1 and words in done.err and not any(tmp_path.iterdir())


@pytest.mark.parametrize("label", ["../up", "a.b", ""])
def test_a_label_stays_in_its_folder(label, tmp_path):
    done = run("record", "--port", "none", "--label", label, "-o", tmp_path)
    assert done.status == 1 and "cannot start a file's name" in done.err


def built(text, libraries, folder):
    (sketch := folder / "Sketch").mkdir()
    (sketch / "Sketch.ino").write_text(text)
    return build_sketch(sketch / "Sketch.ino", libraries, folder / "build")


def test_the_manuals_sketch_on_an_uno(tmp_path):
    sketch = re.search(r"```cpp\n(.*?)```", MANUAL, re.DOTALL)[1]
    (libraries := tmp_path / "libraries").mkdir()
    with arduino("uno", tmp_path, built(sketch, libraries, tmp_path)) as port:
        done = recorded(port, tmp_path / "takes")
    assert done.status == 0 and "of 3 readings" in done.out and "0 bad lines" in done.out
    lines = (tmp_path / "takes" / "wave.001.csv").read_text().splitlines()
    assert sketch.count("\n") == 10 and lines[0] == "time_s,x,y,z" and 10 < len(lines) < 230


class Performer:
    """A board in a hand that does as it is told. Its clock runs as fast as it is read."""

    in_waiting = 0

    def __init__(self):
        self.random, self.now, self.coming = np.random.default_rng(0), 0.0, iter([("x", "y", "z")])

    def told(self, line):
        if line.endswith(": go"):
            label = line.partition(":")[0].replace("handling", "other")
            parts = [gesture("rest", self.random, 30), *(gesture(label, self.random, 100) for _ in range(60))]
            self.coming = iter(np.vstack(parts if label in ("rest", "other") else parts[:2]).astype(int))

    def read(self, _):
        self.now += 0.01
        sample = next(self.coming, np.rint(self.random.normal([340, 340, 410], 3)).astype(int))
        return ",".join(map(str, sample)).encode() + b"\n"


def test_the_walk_through_ends_in_a_board_that_announces_gestures(tmp_path, monkeypatch):
    def open_port(*_):
        hand.coming = iter([("x", "y", "z")])  # the board restarts
        return contextlib.nullcontext(hand)

    hand = Performer()
    (libraries := tmp_path / "libraries").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(libraries)
        patch.setattr(ports, "open_port", open_port)
        patch.setattr(record, "notice", hand.told)
        patch.setattr(recording, "time", SimpleNamespace(monotonic=lambda: hand.now))
        for command in re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines():
            done = run(*shlex.split(command)[1:])
            assert done.status == 0, command + done.err
    (libraries / "gestures").rename(tmp_path / "gestures")
    moves = [gesture(label, hand.random, 100) for label in ("rest", "rest", "tap", "rest", "other", "rest", "wave")]
    readings = ",".join(map(str, np.vstack([*moves, *moves[:2]]).astype(int).ravel()))
    sensor = f"const int16_t moves[] PROGMEM = {{{readings}}};\nunsigned at;\n"
    reading = "for (int k = 0; k < 3; k++) readings[k] = (int16_t)pgm_read_word(&moves[at++ % 2700]);"
    text = (libraries / "wand/examples/Predict/Predict.ino").read_text().replace("void setup", sensor + "void setup")
    sketch = built(re.sub("// Read your sensors here.*", reading, text), libraries, tmp_path)
    with arduino("uno", tmp_path, sketch) as name, serial.Serial(name, timeout=60) as port:
        assert [line.decode().strip() for line in itertools.islice(port, 2)] == ["tap", "wave"]
