"""What the benchmarks share: the tables, the clock and the printing."""

import argparse
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

geometric_mean = statistics.geometric_mean


class Table(NamedTuple):
    name: str
    task: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder whose tables/ holds NAME.train.csv.gz and NAME.test.csv.gz")
    parser.add_argument("--tables", type=lambda text: text.split(","), help="only these, separated by commas")
    return parser


def table_names(folder):
    return sorted(path.name.removesuffix(".train.csv.gz") for path in (folder / "tables").glob("*.train.csv.gz"))


def load_table(folder, name):
    """The last column is `label`, or `target` for regression."""
    arrays = []
    for part in ("train", "test"):
        frame = pd.read_csv(folder / "tables" / f"{name}.{part}.csv.gz", keep_default_na=False)
        arrays += [np.ascontiguousarray(frame.iloc[:, :-1], dtype=float), np.array(frame.iloc[:, -1].tolist())]
    return Table(name, "regress" if frame.columns[-1] == "target" else "classify", *arrays)


def best_time(work, repeats=5, budget=1.0):
    """The least seconds of up to `repeats` runs, stopping once `budget` seconds are spent, and the last result."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def print_header(*columns):
    print()
    print_row(*columns)
    print("|" + "---|" * len(columns))


def print_row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_target(what, measured, target, *, at_most=False):
    met = measured <= target if at_most else measured >= target
    bound = "at most" if at_most else "at least"
    print(f"{what}: {measured:.4g} (target {bound} {target:g}: {'met' if met else 'MISSED'})")
