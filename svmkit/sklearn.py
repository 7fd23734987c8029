"""Change `from sklearn.svm import SVC` to `from svmkit.sklearn import SVC`, and the rest stays as it is.

Each inherits its parameters, input checks and derived attributes from its namesake, so they follow the installed
version. Only the methods in which scikit-learn calls LIBSVM are replaced.
"""

from typing import Any

from svmkit.errors import needs_extra
from svmkit.types import Array

with needs_extra("sklearn", "svmkit.sklearn"):
    from sklearn import svm

    from svmkit.interop.sklearn_hooks import Classifier, OnOurSolver

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]


class SVC(Classifier, svm.SVC):  # type: ignore[misc]
    """C-support vector classification, with the parameters and attributes of `sklearn.svm.SVC`."""

    def _problem(self, y: Array, seed: int) -> dict[str, Any]:
        class_weight = None if self.class_weight is None else dict(enumerate(self.class_weight_))
        return self._classification(y, seed) | {"C": self.C, "class_weight": class_weight}


class NuSVC(Classifier, svm.NuSVC):  # type: ignore[misc]
    """Nu-support vector classification. Like `sklearn.svm.NuSVC`, it leaves `class_weight` out of the fit."""

    def _problem(self, y: Array, seed: int) -> dict[str, Any]:
        return self._classification(y, seed) | {"nu": self.nu}


class SVR(OnOurSolver, svm.SVR):  # type: ignore[misc]
    """Epsilon-support vector regression, with the parameters and attributes of `sklearn.svm.SVR`."""

    def _problem(self, y: Array, seed: int) -> dict[str, Any]:
        return {"y": y, "task": "regress", "C": self.C, "epsilon": self.epsilon}


class NuSVR(OnOurSolver, svm.NuSVR):  # type: ignore[misc]
    """Nu-support vector regression, with the parameters and attributes of `sklearn.svm.NuSVR`."""

    def _problem(self, y: Array, seed: int) -> dict[str, Any]:
        return {"y": y, "task": "regress", "C": self.C, "nu": self.nu}


class OneClassSVM(OnOurSolver, svm.OneClassSVM):  # type: ignore[misc]
    """Novelty detection, with the parameters and attributes of `sklearn.svm.OneClassSVM`."""

    def _problem(self, y: Array, seed: int) -> dict[str, Any]:
        return {"task": "novelty", "nu": self.nu}
