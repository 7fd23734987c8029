"""A made-up accelerometer: two gestures, rest, and some other movement."""

import numpy as np

EVENTS = ["wave", "tap"]
AXES = ["ax", "ay", "az"]
LENGTH = 60


def gesture(label, random, length=LENGTH):
    time = np.linspace(-1, 1, length) * random.uniform(0.9, 1.15) + random.normal(0, 0.06)
    shapes = {
        "wave": [np.sin(5 * time), np.cos(5 * time), 0 * time],
        "tap": [0 * time, 0.3 * time, -1.5 * np.cos(3 * time)],
        "other": [np.sin(random.uniform(9, 14) * time + random.uniform(0, 6)) * random.normal(0, 0.6) for _ in AXES],
        "rest": [0 * time] * 3,
    }
    moved = np.transpose(shapes[label]) * np.exp(-4 * time**2)[:, None] * random.uniform(80, 120)
    return np.rint(moved + random.normal(0, 3, moved.shape) + [340, 340, 410])


def clips(count, seed=0):
    random, labels = np.random.default_rng(seed), np.repeat([*EVENTS, "other", "rest"], count)
    return np.array([gesture(label, random) for label in labels]), labels


def stream(count, seed=1):
    """Samples and each one's label, with `count` of each gesture at uneven times."""
    random, parts = np.random.default_rng(seed), []
    for label in [*random.permutation(np.repeat([*EVENTS, "other"], count)), "rest"]:
        parts += [("rest", gesture("rest", random, random.integers(70, 200))), (label, gesture(label, random))]
    return np.vstack([part for _, part in parts]), np.concatenate([[label] * len(part) for label, part in parts])


def write_log(path, samples, labels=None):
    lines = [",".join(["time_ms", *AXES, *["label"] * (labels is not None)])]
    for at, sample in enumerate(samples):
        lines.append(",".join([str(10 * at), *(f"{x:g}" for x in sample), *([] if labels is None else [labels[at]])]))
    path.write_text("\n".join(lines) + "\n")
    return path
