"""Independent checks on a trained model, from its alphas and scikit-learn's kernels."""

import numpy as np
from libsvm import svmutil
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

KERNEL_CODES = {"linear": 0, "poly": 1, "rbf": 2, "sigmoid": 3}
FORMULATIONS = {
    "c-svc": (0, {"task": "classify"}),
    "nu-svc": (1, {"task": "classify", "nu": 0.4}),
    "one-class": (2, {"task": "novelty", "nu": 0.4}),
    "epsilon-svr": (3, {"task": "regress", "epsilon": 0.1}),
    "nu-svr": (4, {"task": "regress", "nu": 0.4}),
}


def blobs(n, d, seed=0, classes=2, apart=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return rng.normal(size=(n, d)) + apart * rng.normal(size=(classes, d))[y] * 1.5 / np.sqrt(d), y


def gram(kernel, a, b):
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(a, b, "sqeuclidean"))
    return pairwise_kernels(
        a, b, kernel.name, filter_params=True, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0
    )


def alphas_by_row(model, n):
    alphas = np.zeros(n)
    alphas[model.source_rows] = model.alphas.dense()[0]
    return alphas


def libsvm_alphas(formulation, kernel, X, y, C, nu=0.4, epsilon=0.1):
    """LIBSVM's signed alphas, with class 0 positive, and its scores for the same rows."""
    regress = formulation.endswith("svr")
    flags = f"-q -s {FORMULATIONS[formulation][0]} -t {KERNEL_CODES[kernel.name]} -g {kernel.gamma!r} -c {C} -n {nu}"
    flags += f" -p {epsilon} -d {kernel.degree} -r {kernel.coef0}"
    fitted = svmutil.svm_train(y if regress else 1.0 - 2 * (y > 0), X, flags)
    alphas = np.zeros(len(X))
    alphas[np.array(fitted.get_sv_indices()) - 1] = np.array(fitted.get_sv_coef())[:, 0]
    return alphas, gram(kernel, X, X) @ alphas - fitted.rho[0]


def objective(formulation, K, alphas, y, nu=0.4, epsilon=0.1):
    if formulation == "nu-svc":  # undo the scaling to a margin of 1
        alphas = alphas * nu * len(y) / np.abs(alphas).sum()
    linear = {
        "c-svc": -np.abs(alphas).sum(),
        "epsilon-svr": epsilon * np.abs(alphas).sum() - y @ alphas,
        "nu-svr": -y @ alphas,
    }
    return alphas @ K @ alphas / 2 + linear.get(formulation, 0.0)


def c_svc_violation(model, X, y, C, weights=1.0):
    """The largest breach of the KKT conditions, after checking that the alphas are feasible."""
    signs, alphas = 1.0 - 2 * y, alphas_by_row(model, len(X))
    assert np.all((signs * alphas >= 0) & (signs * alphas <= C * weights))
    assert abs(alphas.sum()) <= 1e-9 * max(np.abs(alphas).sum(), 1)
    Z = model.transform.apply(X)
    margins = signs * (gram(model.kernel, Z, Z) @ alphas + model.intercepts[0])
    too_close = np.where(signs * alphas < C * weights, 1 - margins, 0)
    return max(too_close.max(), np.where(alphas != 0, margins - 1, 0).max())
