"""Random tasks shrunk to random budgets, then built and run: python -m benchmarks.budgets [--builds 300]"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.common import print_header, print_row, print_target
from tests.random_builds import FIGURES, build


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=300)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--extras", action="store_true", help="models that reject, adapt or sound an alarm")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        builds = list(
            pool.map(
                partial(build, extras=arguments.extras), range(arguments.first, arguments.first + arguments.builds)
            )
        )
    print_header("Bound / measured", "Builds", *(f"{name}: least, median, most" for name in FIGURES))
    groups = {"all": builds} | {own.cpu: [other for other in builds if other.cpu == own.cpu] for own in builds}
    groups |= {own.inputs: [other for other in builds if other.inputs == own.inputs] for own in builds}
    for name, group in sorted(groups.items()):
        ratios = np.quantile([np.divide(own.bounds, own.measured) for own in group], [0, 0.5, 1], axis=0).T
        print_row(name, len(group), *(", ".join(f"{ratio:.2f}" for ratio in own) for own in ratios))
    print()
    for own in builds:
        if np.greater(own.measured, own.bounds).any():
            print("Above a bound:", own)
    print_target(
        "Builds above a budget", sum(np.greater(own.measured, own.limits).any() for own in builds), 0, at_most=True
    )
    for name, median in zip(
        FIGURES, np.median([np.divide(own.bounds, own.measured) for own in builds], axis=0), strict=True
    ):
        print_target(f"Median bound over measured {name}", median, 1.15, at_most=True)


if __name__ == "__main__":
    main()
