"""Known readings, written in random mixes of the forms that logs have, come back exactly."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import svmkit

NAMES = ["ax", "ay", "az", "gx", "gy"]
STAMPS = [
    "",
    "09:15:{s:06.3f} -> ",
    "09:15:{s:06.3f} > ",
    "[09:15:{s:06.3f}] ",
    "[2025-03-04 09:15:{s:06.3f}] ",
    "2025-03-04T09:15:{s:06.3f}Z ",
    "09:15:{s:06.3f} ",
    "2025-03-04 09:15:02,{i:03d} INFO ",
    "I ({i}0) imu: ",
    "\x1b[0;32mI ({i}0) imu: ",
    "[00:00:{s:06.3f},000] <inf> main: ",
    "[{i:6d}][I][main.cpp:20] loop(): ",
    "[{s:12.6f}] ",
    "00> ",
    "00> <info> app: ",
    "[RX] - ",
    "Mar  4 09:15:02 pi imu[12]: ",
]


def pairs(row, sign):
    return [f"{name}{sign}{cell}" for name, cell in zip(NAMES, row, strict=False)]


# Each gives the lines of one sample.
FORMS = [
    *(lambda row, mark=mark: [mark.join(row)] for mark in (",", ", ", ";", "\t", " ", "|", "~")),
    lambda row: [";".join(row).replace(".", ",")],
    lambda row: [",".join(row) + ";"],
    lambda row: ["(" + ", ".join(row) + ")"],
    lambda row: ["[" + " ".join(row) + "]"],
    lambda row: ["<" + ",".join(row) + ">"],
    lambda row: ["Acceleration: (" + ", ".join(row) + ") m/s^2"],
    lambda row: ["Gyro: " + ", ".join(pairs(row, ":"))],
    lambda row: [str(dict(zip(NAMES, map(float, row), strict=False)))],
    lambda row: ["b'" + ",".join(row) + "\\r\\n'"],
    lambda row: [",".join(pairs(row, ":"))],
    lambda row: [" ".join(pairs(row, "="))],
    lambda row: pairs(row, ": "),
    lambda row: [*pairs(row, " = "), ""],
    lambda row: [", ".join(pairs(row, ": ")[:2]), *pairs(row, ": ")[2:]],
    lambda row: [json.dumps(dict(zip(NAMES, map(float, row), strict=False)))],
]


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**16),
    shape=st.tuples(st.sampled_from([16, 40, 96]), st.integers(3, 5)),
    decimals=st.sampled_from([0, 2, 4]),
    stamp=st.sampled_from(STAMPS),
    form=st.sampled_from(FORMS),
    boot=st.sampled_from([[], ["ready"], ["rst:0x1 (POWERON_RESET),boot:0x13", "MPU6050 found!", ""]]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_the_readings_come_back(tmp_path_factory, seed, shape, decimals, stamp, form, boot, end, encoding):
    values = np.random.default_rng(seed).normal(0, [40, 2000][seed % 2], shape)
    cells = [[f"{value:.{decimals}f}" for value in row] for row in values]
    lines = boot + [line for row in cells for line in form(row)]
    text = "".join((line and stamp.format(i=i, s=i / 50)) + line + end for i, line in enumerate(lines))
    path = tmp_path_factory.getbasetemp() / "log.txt"
    path.write_bytes(text.encode(encoding))
    data = svmkit.read(path, task="novelty", window=8, hop=8, features="mean")
    np.testing.assert_array_equal(data.windows.reshape(-1, data.windows.shape[2]), np.array(cells, float))
