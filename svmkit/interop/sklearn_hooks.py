"""Everything that svmkit takes from scikit-learn beyond its documented API, and why.

Its estimators have no public way to change their solver, so the private methods that call LIBSVM are overridden, and
the private attributes that the public ones are derived from are set. pyproject.toml caps scikit-learn's version because
of this file, and tests/test_private_hooks.py names each hook that has gone.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils import column_or_1d, compute_class_weight, gen_batches
from sklearn.utils.multiclass import check_classification_targets

from svmkit.arrays import as_numbers
from svmkit.data.limits import dense
from svmkit.errors import SvmkitError
from svmkit.fitting.problem import distinct_labels
from svmkit.interop.coefficients import to_table, with_zero_losing
from svmkit.model import Model
from svmkit.model.decision import Calibration
from svmkit.types import Array
from svmkit.workflow import train

_BATCH_VALUES = 2**22  # of a sparse matrix, expanded at a time for prediction


def fitted_gamma(estimator: Any) -> float:
    """The public `gamma` may be a rule, such as `scale`."""
    return float(estimator._gamma)


def fitted_calibration(estimator: Any) -> Calibration | None:
    """The public `probA_` and `probB_` are deprecated, and warn."""
    return Calibration(-estimator._probA, -estimator._probB) if len(getattr(estimator, "_probA", ())) else None


def calibrated_parts(calibrated: Any) -> tuple[Any, Calibration]:
    """The classifier in a CalibratedClassifierCV, and the sigmoids on its scores, whose class is private."""
    first, *others = calibrated.calibrated_classifiers_
    if others or calibrated.method != "sigmoid":
        raise SvmkitError('cannot import this CalibratedClassifierCV: fit it with ensemble=False and method="sigmoid"')
    slopes, offsets = -np.array([(sigmoid.a_, sigmoid.b_) for sigmoid in first.calibrators], float).T
    return first.estimator, Calibration(slopes, offsets)


class OnOurSolver:
    """Stands before a scikit-learn estimator, whose attributes `self` has."""

    def _dense_fit(self: Any, X: Any, y: Array, sample_weight: Array, *_: Any, random_seed: int) -> None:
        own_kernel = callable(self.kernel)
        if own_kernel:
            self._training_rows = X  # of any type that the kernel takes, such as text
        rows = dense(self._compute_kernel(X), "X")
        if own_kernel and (rows.ndim != 2 or rows.shape[0] != rows.shape[1]):
            raise SvmkitError(f"the kernel function returned shape {rows.shape}: it must return a value for each pair")
        model = train(
            rows,
            kernel="precomputed" if own_kernel else self.kernel,
            gamma=self._gamma,
            degree=self.degree,
            coef0=self.coef0,
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            cache_mb=self.cache_size,
            scale="none",
            weights=self._weights(sample_weight, y) if len(sample_weight) else None,
            **self._problem(y, random_seed),
        )
        if model.kernel.name != "custom":  # `train` may round its vectors, but scores must follow support_vectors_
            model = replace(model, vectors=rows[model.source_rows])
        self._keep(model, X)
        self._warn_from_fit_status()

    _sparse_fit = _dense_fit

    def _weights(self, sample_weight: Array, y: Array) -> Array:
        """As in scikit-learn, a negative weight leaves its row out."""
        if (sample_weight <= 0).all():
            raise SvmkitError("Invalid input - all samples have zero or negative weights.")
        return np.maximum(sample_weight, 0.0)

    def _keep(self: Any, model: Model, X: Any) -> None:
        table = to_table(model)
        assert model.source_rows is not None
        self._model, self._deciding_model = model, with_zero_losing(model)
        self.support_ = model.source_rows[table.vectors].astype(np.int32)
        has_vectors = not callable(self.kernel) and self.kernel != "precomputed"
        self.support_vectors_ = X[self.support_] if has_vectors else np.empty((0, 0))
        self.dual_coef_ = table.coefficients
        if self._sparse:
            self.support_vectors_, self.dual_coef_ = _as_sparse(self.support_vectors_), _as_sparse(self.dual_coef_)
        self.intercept_ = model.intercepts.copy()
        self.fit_status_ = int(not model.record.converged)
        self._n_support = table.counts.astype(np.int32)
        self._num_iter = np.array(model.record.iterations, dtype=np.int32)
        calibration = model.calibration
        self._probA = -calibration.slopes if calibration else np.empty(0)
        self._probB = -calibration.offsets if calibration else np.empty(0)

    def _compute_kernel(self: Any, X: Any) -> Any:
        return as_numbers(self.kernel(X, self._training_rows)) if callable(self.kernel) else X

    def _dense_decision_function(self: Any, X: Any) -> Array:
        return _in_batches(self._model.scores, X)

    _sparse_decision_function = _dense_decision_function

    def _dense_predict(self: Any, X: Any) -> Array:
        model = self._deciding_model
        answers = _in_batches(
            model.predict if model.task == "regress" else model.class_indices, self._compute_kernel(X)
        )
        return 1 - 2 * answers if model.task == "novelty" else answers

    _sparse_predict = _dense_predict


class Classifier(OnOurSolver):
    def _validate_targets(self: Any, y: Any) -> Array:
        """As scikit-learn's, but with one pass over y, since its several can take a tenth as long as the fit."""
        if callable(self.kernel):  # otherwise `fit` has done this
            y = column_or_1d(y, warn=True)
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        labels, positions = distinct_labels(y)
        self.classes_, ranks = np.unique(labels, return_inverse=True)  # `train` would put '9' before '10'
        if len(self.classes_) < 2:
            raise SvmkitError("y has 1 class, and a classifier needs more than one class: see OneClassSVM")
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return np.asarray(ranks[positions])

    def _weights(self, sample_weight: Array, y: Array) -> Array:
        weights = super()._weights(sample_weight, y)
        if np.count_nonzero(np.bincount(y, weights)) < 2:
            raise SvmkitError("Invalid input - all samples with positive weights belong to the same class.")
        return weights

    def _classification(self: Any, y: Array, seed: int) -> dict[str, Any]:
        probability = hasattr(self, "predict_proba")
        return {"y": y, "task": "classify", "probability": probability, "seed": seed if probability else 0}

    def _keep(self: Any, model: Model, X: Any) -> None:
        # A class whose rows all have weight 0 is gone.
        self.classes_, self.class_weight_ = self.classes_[model.classes], self.class_weight_[model.classes]
        super()._keep(model, X)

    def _dense_predict_proba(self: Any, X: Any) -> Array:
        return _in_batches(self._model.probabilities, self._compute_kernel(X))

    _sparse_predict_proba = _dense_predict_proba


def _as_sparse(matrix: Any) -> Any:
    """In the sparse interface that scikit-learn is set to give."""
    return (sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix)(matrix)


def _in_batches(method: Any, X: Any) -> Array:
    if not sparse.issparse(X):
        return np.asarray(method(X))
    return np.concatenate([method(X[rows]) for rows in gen_batches(X.shape[0], _BATCH_VALUES // X.shape[1] + 1)])
