"""A fitted scikit-learn estimator as a `Model`."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmkit.alphas import Alphas
from svmkit.arrays import as_numbers
from svmkit.data.limits import dense
from svmkit.errors import SvmkitError, needs_extra
from svmkit.interop.coefficients import from_table, with_zero_losing
from svmkit.interop.ranges import blank_features, with_estimated_ranges, with_measured_ranges
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.model.consistency import check_model
from svmkit.model.decision import rule_for
from svmkit.model.labels import NOVELTY_CLASSES
from svmkit.model.parts import Record
from svmkit.model.schema import Layout
from svmkit.types import Array

with needs_extra("sklearn", "importing an estimator"):
    from sklearn import svm
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.exceptions import NotFittedError
    from sklearn.frozen import FrozenEstimator
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import check_is_fitted

    from svmkit.interop.calibrated import with_sigmoids
    from svmkit.interop.one_hot import ENCODERS, Encoding
    from svmkit.interop.preprocessing import METHODS, fold, training_bounds
    from svmkit.interop.sklearn_hooks import calibrated_parts, fitted_calibration, fitted_gamma

_FORMULATIONS = {
    svm.SVC: "c-svc",
    svm.NuSVC: "nu-svc",
    svm.SVR: "epsilon-svr",
    svm.NuSVR: "nu-svr",
    svm.OneClassSVM: "one-class",
}
_LINEAR = (svm.LinearSVC, svm.LinearSVR)


def from_sklearn(fitted: Any, X: Any = None) -> Model:
    """Convert an SVM, alone or inside a Pipeline, a search, a OneVsRestClassifier or a CalibratedClassifierCV.

    `X` is the raw training rows, which give the features' true ranges. Without it they are estimated from the scaler
    and the support vectors. Scores have LIBSVM's sign: for two classes, the opposite of `decision_function`.
    """
    steps, last = _unwrap(fitted)
    sigmoids = None
    if isinstance(last, CalibratedClassifierCV):
        inner, sigmoids = calibrated_parts(last)
        inner_steps, last = _unwrap(inner)
        steps += inner_steps
    encoding = None
    if steps and isinstance(steps[0], ENCODERS):
        encoding = Encoding.of(steps[0], lambda step: [own for _, own in _flatten("", step)])
        steps[0] = encoding.scaler
    if isinstance(last, OneVsRestClassifier):
        steps, model = _one_vs_rest(steps, last)
    elif isinstance(last, _LINEAR):
        model = _convert(steps, last)
    else:
        model = with_zero_losing(_convert(steps, last))
    if sigmoids is not None:
        model = with_sigmoids(model, sigmoids, last)
    if encoding is not None:
        model = encoding.in_input_order(model)
    elif (names := getattr(steps[0] if steps else last, "feature_names_in_", None)) is not None:
        model = replace(model, features=blank_features(model.n_features, names), layout=Layout(named=True))
    if X is not None:
        model = with_measured_ranges(model, X)
    else:
        bounds = training_bounds(steps) if encoding is None else encoding.bounds
        model = with_estimated_ranges(model, bounds, vectors_are_rows=model.source_rows is not None)
    try:
        check_model(model)
    except ValueError as error:
        raise SvmkitError(f"cannot import this {type(last).__name__} ({error}): fit it again") from None
    return model


def _unwrap(fitted: Any) -> tuple[list[Any], Any]:
    """The preprocessing steps in order, and the estimator after them."""
    *steps, (last_name, last) = _flatten("", fitted) or [("", fitted)]
    for place, (name, step) in enumerate(steps):
        if type(step) not in (*METHODS, *ENCODERS * (place == 0)):
            raise _refusal(name, step, "before the SVM", METHODS)
    if not isinstance(last, (*_FORMULATIONS, *_LINEAR, OneVsRestClassifier, CalibratedClassifierCV)):
        raise _refusal(last_name, last, "as the model", [*_FORMULATIONS, *_LINEAR])
    for _, step in (*steps, (last_name, last)):
        _require_fitted(step)
    return [step for _, step in steps], last


def _flatten(name: str, step: Any) -> list[tuple[str, Any]]:
    if step is None or (isinstance(step, str) and step == "passthrough"):
        return []
    if isinstance(step, FrozenEstimator):
        return _flatten(name, step.estimator)
    if isinstance(step, Pipeline):
        return [part for inner in step.steps for part in _flatten(*inner)]
    if hasattr(step, "refit") and hasattr(step, "error_score"):  # GridSearchCV and its randomised and halving kin
        if not hasattr(step, "best_estimator_"):
            raise SvmkitError(f"this {type(step).__name__} has no best estimator: fit it with refit=True")
        return _flatten(name, step.best_estimator_)
    return [(name, step)]


def _refusal(name: str, step: Any, place: str, supported: Any) -> SvmkitError:
    what = f"step {name!r} ({type(step).__name__})" if name else type(step).__name__
    return SvmkitError(f"cannot import {what}: {place}, use one of {', '.join(kind.__name__ for kind in supported)}")


def _require_fitted(step: Any) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise SvmkitError(f"this {type(step).__name__} is not fitted: call fit first") from None


def _convert(steps: list[Any], estimator: Any) -> Model:
    novelty = isinstance(estimator, svm.OneClassSVM)
    classes = np.array(NOVELTY_CLASSES if novelty else getattr(estimator, "classes_", []))
    # scikit-learn reverses LIBSVM's sign when there are just two classes.
    sign = -1.0 if len(classes) == 2 and not novelty else 1.0
    linear = isinstance(estimator, _LINEAR)
    parts = _linear_parts(estimator, sign) if linear else _kernel_parts(estimator, sign)
    n_features = (steps[0] if steps else estimator).n_features_in_
    return Model(
        task="novelty" if novelty else "classify" if len(classes) else "regress",
        rule=rule_for(len(classes), per_class=linear),
        features=blank_features(n_features),
        transform=fold(steps, n_features),
        intercepts=sign * as_numbers(estimator.intercept_) + np.zeros(len(parts["alphas"].starts) - 1),
        classes=classes,
        class_names=tuple(map(str, classes)),
        **parts,
    )


def _linear_parts(estimator: Any, sign: float) -> dict[str, Any]:
    """LIBLINEAR keeps no support vectors, so each weight vector stands in as one."""
    weights = np.atleast_2d(as_numbers(estimator.coef_))
    return {
        "kernel": Kernel("linear"),
        "vectors": sign * weights,
        "alphas": Alphas.from_dense(np.eye(len(weights))),
        "record": Record("imported", C=float(estimator.C)),
    }


def _kernel_parts(estimator: Any, sign: float) -> dict[str, Any]:
    name = type(estimator).__name__
    formulation = next((text for kind, text in _FORMULATIONS.items() if issubclass(type(estimator), kind)), None)
    if formulation is None:
        raise _refusal("", estimator, "inside another wrapper", [*_FORMULATIONS, *_LINEAR])
    if estimator.kernel not in ("rbf", "linear", "poly", "sigmoid"):
        raise SvmkitError(
            f"cannot import {name} with its own or a precomputed kernel: use rbf, linear, poly or sigmoid"
        )
    table = sign * as_numbers(estimator.dual_coef_)
    parts = {
        "kernel": Kernel(estimator.kernel, fitted_gamma(estimator), int(estimator.degree), float(estimator.coef0)),
        "vectors": dense(estimator.support_vectors_, "support_vectors_").copy(),
        "source_rows": estimator.support_.astype(np.int64),
        "record": Record(
            "imported",
            int(estimator.shape_fit_[0]),
            formulation,
            C=None if formulation in ("nu-svc", "one-class") else float(estimator.C),
            nu=None if formulation in ("c-svc", "epsilon-svr") else float(estimator.nu),
            epsilon=float(estimator.epsilon) if formulation == "epsilon-svr" else None,
            converged=not estimator.fit_status_,
        ),
    }
    if not formulation.endswith("svc"):
        return parts | {"alphas": Alphas.from_dense(table)}
    if len(table) + 1 != len(estimator.classes_):
        raise SvmkitError(f"this {name} has a class whose rows all have weight 0: drop those rows and fit it again")
    if estimator.break_ties and len(table) > 1:
        raise SvmkitError(f"cannot import {name}(break_ties=True): call set_params(break_ties=False), with no refit")
    labels = np.repeat(np.arange(len(table) + 1), estimator.n_support_)
    calibration = fitted_calibration(estimator)
    return parts | {"alphas": from_table(table, labels), "vector_labels": labels, "calibration": calibration}


def _one_vs_rest(outer_steps: list[Any], wrapper: Any) -> tuple[list[Any], Model]:
    if wrapper.multilabel_:
        raise SvmkitError("cannot import a multi-label OneVsRestClassifier: import each of its estimators_ by itself")
    members = [_unwrap(member) for member in wrapper.estimators_]
    models = [_convert(outer_steps + steps, last) for steps, last in members]
    first = models[0]
    if first.task != "classify":
        raise _refusal("", members[0][1], "inside OneVsRestClassifier", [svm.SVC, svm.NuSVC, svm.LinearSVC])
    if not all(_share_inputs(first, model) for model in models):
        raise SvmkitError(
            "cannot import a OneVsRestClassifier whose classes differ in kernel or preprocessing: "
            "put the search or the random PCA outside it"
        )
    model = first if len(models) == 1 else _side_by_side(models)
    classes = np.array(wrapper.classes_)
    return outer_steps + members[0][0], replace(model, classes=classes, class_names=tuple(map(str, classes)))


def _share_inputs(a: Model, b: Model) -> bool:
    parts = zip(vars(a.transform).values(), vars(b.transform).values(), strict=True)
    same_kernel = a.kernel == b.kernel or a.kernel.name == b.kernel.name == "linear"
    return same_kernel and all(np.array_equal(mine, theirs) for mine, theirs in parts)


def _side_by_side(models: list[Model]) -> Model:
    """Two-class models, each with `the rest` first, as one model that stores a shared vector once."""
    vectors = np.concatenate([model.vectors for model in models])
    are_rows = models[0].source_rows is not None
    rows = np.concatenate([model.source_rows for model in models]) if are_rows else np.arange(len(vectors))
    _, kept, columns = np.unique(np.column_stack([rows, vectors]), axis=0, return_index=True, return_inverse=True)
    scores: Array = np.repeat(np.arange(len(models)), [model.n_vectors for model in models])
    alphas = np.zeros((len(models), len(kept)))
    alphas[scores, columns.ravel()] = -np.concatenate([model.alphas.dense()[0] for model in models])
    return replace(
        models[0],
        rule="argmax",
        vectors=vectors[kept],
        alphas=Alphas.from_dense(alphas),
        intercepts=-np.concatenate([model.intercepts for model in models]),
        source_rows=rows[kept] if are_rows else None,
        vector_labels=None,
        calibration=None,
    )
