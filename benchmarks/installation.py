"""Novelty after installation, from the compiled header. `python -m benchmarks.installation DATA`

Each test learns the first 30 captures of a speed, and then watches the others and those with a weight on a blade.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import svmkit
from benchmarks import common

SPEEDS, LEARNT, GAIN, DEGREES = ("low", "med", "high"), 30, 1.15, 30
AXES = np.vstack([np.eye(3), -np.eye(3), [[1, 1, 1], [1, -1, 1]]])  # that the sensor is turned about


def captures(folder, name):
    data = svmkit.read(folder / f"{name}.zip", window=200, rate=200)
    return {label: data.windows[data.y == label] for label in np.unique(data.y)}


def turned(windows, axis):
    turn = Rotation.from_rotvec(np.radians(DEGREES) * axis / np.linalg.norm(axis))
    return np.rint(GAIN * windows @ turn.as_matrix().T)


def watched(model, normal, faulty, cpu="host"):
    labels = ["normal"] * len(normal) + ["fault"] * len(faulty)
    got = svmkit.verify(model, np.vstack([normal, faulty]), labels, learn=LEARNT, cpu=cpu)
    assert not got.faults(1.0) and got.matches_reference, got
    return got


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder whose signals/ holds fan.train.zip and the tests")
    folder = parser.parse_args().data / "signals"
    train, test = captures(folder, "fan.train"), captures(folder, "fan.test")
    later = svmkit.read(folder / "fan_later.test.zip", window=200, rate=200, task="novelty").windows
    titles = "Alarm on, % of normal: mean", "worst", "% of faulty: mean", "worst", "Without learning, % of normal"
    common.print_header("Trained on", "Installed on", *titles, "Flash", "RAM")
    worst = []
    for speeds in [*([speed] for speed in SPEEDS), SPEEDS]:
        rows = np.vstack([train[speed] for speed in speeds])
        model = svmkit.train(rows, rate=200, adapt=True, flash="8k", cpu="atmega328p")
        plain = svmkit.train(rows, rate=200)
        chip = watched(model, test[speeds[0]][:40], test[f"{speeds[0]}_coin"][:10], "atmega328p")
        cases = {
            f"{speed}, turned": [(turned(test[speed], axis), turned(test[f"{speed}_coin"], axis)) for axis in AXES]
            for speed in speeds
        }
        for name, runs in (cases | ({"low, another run": [(later, later[:0])]} if "low" in speeds else {})).items():
            got = [watched(model, *run) for run in runs]
            false = 100 * np.array([own.alarm_rate_normal for own in got])
            caught = 100 * np.array([own.alarm_rate_anomalous for own in got], float)
            unadapted = 100 * np.mean([svmkit.watch(plain, normal).alarm[LEARNT:].mean() for normal, _ in runs])
            figures = (
                f"{value:.1f}".replace("nan", "-")
                for value in (false.mean(), false.max(), caught.mean(), caught.min(), unadapted)
            )
            common.print_row(", ".join(speeds), name, *figures, chip.flash, chip.ram)
            worst += [(false.max(), caught.min(), chip.flash)] * (speeds in (["low"], ["med"]))
    false, caught, flash = np.array(worst).T
    common.print_target("Low and med: the worst share of normal windows", false.max(), 3, at_most=True)
    common.print_target("Low and med: the worst share of faulty windows", np.nanmin(caught), 95)
    common.print_target("Flash on the ATmega328P", flash.max(), 8192, at_most=True)


if __name__ == "__main__":
    main()
