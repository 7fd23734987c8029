"""The Arduino example that learns at a button press, on a simulated Uno."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import svmkit
from tests.device.emulated_boards import binary, build_sketch
from tests.support import require, require_tools, run
from tests.watching.machines import motor, windows

PRESS, RELEASE, CUT_POWER = -1, -2, -3


def counts(samples):
    """As a 10-bit converter gives them, with gravity at a tenth of its range."""
    return np.rint(samples - 0.95 * samples.mean(axis=0) + 400).astype(int)


def table(seed, count, *, site=True, fault=False):
    return np.rint(
        np.random.default_rng(seed).normal(300 + 200 * site + np.array([0, 60 * fault]), 4, (count, 2))
    ).astype(int)


@pytest.mark.parametrize("kind", ["windows", "rows"])
def test_it_learns_at_a_press_watches_and_remembers_after_a_power_cut(kind, tmp_path):
    require_tools("cc", "avr-objcopy")
    require(Path("/usr/include/simavr").exists(), "libsimavr-dev")
    if kind == "windows":
        model = svmkit.train(windows(counts(motor(60, 0))), rate=500, adapt=True, flash="8k", cpu="atmega328p")

        def site(seed, count, fault=False):
            return counts(motor(count, seed, turn=40, gain=1.3, fault=fault))
    else:
        model, site = svmkit.train(table(0, 200, site=False), adapt=True, alarm="3/5"), table
    model.save(tmp_path / "motor.svmk")
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    assert run("export", tmp_path / "motor.svmk", "--target", "arduino", "-o", libraries / "motor").status == 0
    sketch = build_sketch(libraries / "motor/examples/LearnAndWatch/LearnAndWatch.ino", libraries, tmp_path / "build")
    (tmp_path / "flash.bin").write_bytes(binary(sketch, tmp_path))
    source = Path(__file__).with_name("button_board.c")
    subprocess.run(["cc", "-O1", source, "-lsimavr", "-o", tmp_path / "board"], check=True)

    script = [site(1, 2), PRESS, site(2, 1), RELEASE, site(3, 33), site(4, 5, fault=True), site(5, 6)]
    script += [CUT_POWER, site(6, 3), site(7, 5, fault=True)]
    numbers = " ".join(map(str, np.concatenate([np.ravel(part) for part in script])))
    done = subprocess.run(
        [tmp_path / "board", tmp_path / "flash.bin"], input=numbers, capture_output=True, text=True, timeout=200
    )
    lines = done.stdout.splitlines()
    said = ["press the button to learn", "learning", "normal", "ALARM", "normal", "normal", "ALARM"]
    assert [line.partition(":")[0] for line in lines] == said
    feature = model.features.names[int(lines[-1].split()[-1])]
    assert feature == "x2" if kind == "rows" else "164.06-195.31Hz" in feature
