"""Window models, from raw samples that are more than an Uno's RAM can hold."""

from types import SimpleNamespace

import numpy as np
import pytest
import serial

import svmkit
from svmkit.device.verification import verify, verify_board
from tests.device.emulated_boards import arduino, build_sketch
from tests.support import require_tools, run


@pytest.fixture(scope="module")
def shaking(tmp_path_factory):
    require_tools("cc", "arm-none-eabi-gcc", "avr-gcc", "simavr")
    y = np.arange(72) % 3
    windows = np.random.default_rng(0).normal(size=(72, 80, 7)) * (1 + y)[:, None, None]
    model = svmkit.train(windows[:60], y[:60], C=10, gamma=0.02, features=["std", "max", "mad"], rate=200)
    file = tmp_path_factory.mktemp("windows") / "shaking.svmk"
    model.save(file)
    return SimpleNamespace(model=model, file=file, windows=windows[60:], y=y[60:])


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus", "atmega328p", "atmega2560"])
def test_verify_starts_from_raw_samples(cpu, shaking):
    result = verify(shaking.model, shaking.windows, shaking.y, precision="int8", cpu=cpu)
    assert (result.accuracy, result.agreement, result.matches_reference, result.self_test) == (1.0, 1.0, True, True)
    assert (
        cpu == "host" or 20 * 7 < result.push_cycles <= result.worst_push_cycles < result.cycles <= result.worst_cycles
    )


def test_the_firmware_takes_a_window_a_sample_at_a_time(shaking, tmp_path):
    assert run("flash", shaking.file, "--board", "uno", "-o", tmp_path / "uno.hex").status == 0
    with arduino("uno", tmp_path, tmp_path / "uno.hex") as port:
        assert verify_board(shaking.model, shaking.windows[:3], shaking.y[:3], port=port).accuracy == 1.0


def test_the_example_sketch_streams_samples(shaking, tmp_path):
    (libraries := tmp_path / "libraries").mkdir()
    assert run("export", shaking.file, "--target", "arduino", "-o", libraries / "shaking").status == 0
    sketch = build_sketch(libraries / "shaking/examples/Predict/Predict.ino", libraries, tmp_path / "build")
    with arduino("uno", tmp_path, sketch) as name, serial.Serial(name, timeout=30) as port:
        printed = port.readline().decode().strip()
    still = np.tile(shaking.model.check_windows[0, 0], (1, 80, 1))
    assert printed == str(shaking.model.predict(still)[0])
