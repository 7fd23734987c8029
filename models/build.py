"""Train a linear and an RBF model for each example table, and export them."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
BUILT = HERE / "built"
EXAMPLE = "iris_example"
LINEAR = ("--kernel", "linear", "-C", "1")
RBF = ("--kernel", "rbf", "-C", "1", "--gamma", "scale")


def run_svmkit(folder: Path, *arguments: str | Path) -> None:
    """Show a command and run it in `folder`. Stop if it fails."""
    print(f"\n$ svmkit {shlex.join(map(str, arguments))}", flush=True)
    if status := subprocess.run([sys.executable, "-m", "svmkit", *arguments], cwd=folder).returncode:
        sys.exit(status)


def export(folder: Path, name: str) -> None:
    run_svmkit(folder, "export", f"{name}.svmk", "--target", "c", "-o", f"{name}.h")


def build(folder: Path, name: str, table: Path, settings: tuple[str, ...]) -> None:
    folder.mkdir(exist_ok=True)
    run_svmkit(folder, "train", table.resolve(), "-o", f"{name}.svmk", *settings, "--holdout", "0.3")
    export(folder, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, metavar="PATH", help="a copy of UCI's seeds_dataset.txt")
    seeds = parser.parse_args().seeds
    tables = {"seeds": seeds} if seeds else {}
    tables |= {"iris": HERE / "iris.csv", "breast_cancer": HERE / "breast_cancer.csv"}
    for name, table in tables.items():
        build(BUILT, f"{name}_linear", table, LINEAR)
        build(BUILT, f"{name}_rbf", table, RBF)
    # Training differs in its last digits between processors, so the committed header comes from a committed model.
    if (HERE / f"{EXAMPLE}.svmk").exists():
        export(HERE, EXAMPLE)
    else:
        build(HERE, EXAMPLE, HERE / "iris.csv", ("--kernel", "rbf", "-C", "10", "--gamma", "0.1"))


if __name__ == "__main__":
    main()
