"""Time and memory to load a clean CSV file, beside pandas."""

import argparse
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import best_time, print_header, print_row
from svmkit.data.reading import read_training

# The columns, how a number is written, and what it is multiplied by first.
SHAPES = {
    "20 columns, 6 decimals": (20, "{:.6f}", 1),
    "20 columns, 17 digits": (20, "{!r}", 1),
    "6 columns, 2 decimals": (6, "{:.2f}", 10),
    "784 columns, whole numbers": (784, "{:.0f}", 100),
}


def write_table(path, megabytes, columns, spelling, scale):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(400_000 // columns, columns)) * scale).tolist()
    block = "".join(",".join([*map(spelling.format, row), str(rng.choice(["idle", "walk"]))]) + "\n" for row in rows)
    header = ",".join([*(f"f{column}" for column in range(columns)), "label"])
    path.write_text(header + "\n" + block * max(round(megabytes * 1e6 / len(block)), 1))


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    megabytes = parser.parse_args().megabytes
    print_header("File", "MB", "svmkit, s", "pandas, s", "Ratio", "Array, MB", "Peak memory / array")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, shape in SHAPES.items():
            write_table(path, megabytes, *shape)
            ours, data = best_time(lambda: read_training(path), repeats=3, budget=10)
            theirs, frame = best_time(lambda: pd.read_csv(path), repeats=3, budget=10)
            np.testing.assert_allclose(data.X, frame.iloc[:, :-1], atol=1e-12)
            memory = peak_bytes(lambda: read_training(path)) / data.X.nbytes
            print_row(name, path.stat().st_size / 1e6, ours, theirs, ours / theirs, data.X.nbytes / 1e6, memory)


if __name__ == "__main__":
    main()
