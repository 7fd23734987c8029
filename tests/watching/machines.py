"""A made-up motor with an accelerometer on it, and a made-up table of readings."""

import numpy as np
from scipy.spatial.transform import Rotation

LENGTH, RATE = 160, 200


def motor(n_windows, seed, *, fault=False, turn=0.0, gain=1.0):
    """One unbroken run of counts, with gravity on the last axis until the sensor is turned. A fault adds a tone."""
    random, time = np.random.default_rng(seed), np.arange(n_windows * LENGTH)[:, None] / RATE
    samples = np.sin(2 * np.pi * 31 * time + [0, 1, 2]) * [20, 12, 5] + random.normal(0, 3, (len(time), 3))
    samples += fault * 12 * np.sin(2 * np.pi * 72 * time) * [1, 0, 0] + [0, 0, 2000]
    return np.rint(gain * Rotation.from_euler("xy", [turn, turn], degrees=True).apply(samples))


def windows(samples):
    return samples.reshape(-1, LENGTH, samples.shape[1])


def readings(count, seed, *, moved=False):
    """Five columns of very different sizes, one of them in whole numbers."""
    rows = np.random.default_rng(seed).normal(size=(count, 5)) * (1 + moved) + 40 * moved
    rows = rows * [1e-3, 1, 30, 5, 1e4] + [0, 25, 1000, -300, 0]
    rows[:, 2] = np.rint(rows[:, 2])
    return rows.astype(np.float32).astype(float)


def write(path, rows, names, labels=None):
    columns = rows if labels is None else np.column_stack([rows, labels])
    np.savetxt(path, columns, "%s", ",", header=",".join(names + ["state"] * (labels is not None)), comments="")
    return path
