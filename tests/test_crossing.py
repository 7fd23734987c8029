"""Every task, kernel, origin and precision, with seeded extras, through save, load, export and compiled C."""

import itertools

import pytest

from tests.crossing import EXTRAS, GRID, KERNELS, Case, cross
from tests.support import require_tools

# The first pass through the grid whose extras meet each other, as the last test checks.
CASES = [Case.of(8 * len(GRID) + step) for step in range(len(GRID))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join([case.task, case.kernel, case.origin, *case.extras]))
def test_an_ordinary_model_works_in_every_precision(case, tmp_path):
    require_tools("cc", "gcc")
    assert cross(case, tmp_path) == {}


def test_the_cases_cross_the_extras():
    def some(*extras, **wanted):
        return any(set(extras) <= set(case.extras) and wanted.items() <= vars(case).items() for case in CASES)

    assert all(some(*pair) for pair in itertools.combinations(EXTRAS, 2))
    assert all(some(extra, origin=origin) for extra in EXTRAS for origin in ("trained", "shrunk"))
    assert all(some(extra, kernel=kernel) for extra in ("pca", "clip", "windows", "gaps") for kernel in KERNELS)
    assert some(libsvm=True)


@pytest.mark.parametrize(("seed", "refused"), [(330, {"int16", "int8"}), (294, {"float", "int16", "int8"})])
def test_a_polynomial_on_badly_scaled_windows_is_refused_with_a_remedy(seed, refused, tmp_path):
    require_tools("cc", "gcc")
    messages = cross(Case.of(seed, awkward=True, plain=True), tmp_path)
    assert set(messages) == refused
    assert all(("retrain" if "float" in refused else "use --precision float") in text for text in messages.values())


@pytest.mark.parametrize("seed", [470, 507])
def test_overlapping_classes_keep_their_labels_though_many_rows_are_near_ties(seed, tmp_path):
    require_tools("cc", "gcc")
    assert cross(Case.of(seed, awkward=True, plain=True), tmp_path) == {}
