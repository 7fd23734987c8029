"""Train on iris, export a header, compile it, and show that C gives Python's answers."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import svmkit
from models.build import BUILT, HERE, RBF, build
from svmkit.device.tools import find_compiler
from svmkit.targets import CORES

SCORE_TOLERANCE = 1e-4  # C computes in float and Python in double


def ask_c(folder: Path, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels and scores that demo.c prints, built against the header in `folder`."""
    compiler = find_compiler(CORES["host"])
    print(f"\nCompiling models/demo.c and iris.h with {compiler.name}\n")
    compiler.run(folder, "-std=c99", "-O2", "-I.", str(HERE / "demo.c"), "-o", "demo.exe")
    lines = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    output = subprocess.check_output([folder / "demo.exe"], input=lines, text=True)
    words = np.array([line.split() for line in output.splitlines()])
    return words[:, 0], words[:, 1:].astype(float)


def compare(folder: Path) -> bool:
    rows = np.loadtxt(HERE / "iris.csv", delimiter=",", skiprows=1, usecols=range(4))
    c_labels, c_scores = ask_c(folder, rows)
    model = svmkit.load(folder / "iris.svmk")
    labels, difference = model.predict(rows), np.abs(c_scores - model.scores(rows)).max()
    print(f"{'measurements':20}{'Python':13}C")
    for row, label, c_label in list(zip(rows, labels, c_labels, strict=True))[::25]:
        print(f"{' '.join(map(str, row)):20}{label:13}{c_label}")
    same = int((labels == c_labels).sum())
    print(f"\nC agrees with Python on {same} of {len(rows)} rows. Their scores differ by at most {difference:.1e}.")
    return same == len(rows) and difference < SCORE_TOLERANCE


def main() -> None:
    build(BUILT, "iris", HERE / "iris.csv", RBF)
    try:
        sys.exit(0 if compare(BUILT) else "error: C and Python disagree")
    except svmkit.SvmkitError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
