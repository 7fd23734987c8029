"""Run the SVM tests that scikit-learn installs, with svmkit's estimators in place of its own."""

import sys

import pytest
from sklearn import svm

from svmkit import sklearn

MODULES = ("sklearn.svm.tests.test_svm", "sklearn.svm.tests.test_sparse")


class Swap:
    """A pytest plug-in that also counts the tests that fit one of the five, since the others say nothing of svmkit."""

    def __init__(self):
        self.fitted, self.outcomes = False, []
        for name in sklearn.__all__:
            estimator = getattr(sklearn, name)
            estimator._validate_targets = self.noting(estimator._validate_targets)
            setattr(svm, name, estimator)

    def noting(self, method):
        def noted(*arguments):
            self.fitted = True
            return method(*arguments)

        return noted

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and self.fitted:
            self.outcomes.append(report.passed)
        self.fitted = False


def main():
    swap = Swap()
    pytest.main(["-q", "--tb=line", "-rf", "-p", "no:cacheprovider", "--pyargs", *MODULES, *sys.argv[1:]], [swap])
    print(f"{sum(swap.outcomes)} of the {len(swap.outcomes)} tests that fit svmkit's estimators pass")


if __name__ == "__main__":
    main()
