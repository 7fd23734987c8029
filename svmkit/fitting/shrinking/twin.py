"""A copy of the full model that has not seen the held-out rows.

A model is nearly always right on its own training rows. Judged on those, the full model would look better than it is,
and so would whichever small model copies it most closely.
"""

from dataclasses import replace

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.fitting.full_model import fit_full_model
from svmkit.fitting.inputs import as_dataset
from svmkit.fitting.options import Options
from svmkit.fitting.shrinking.examples import Rows
from svmkit.model import Model
from svmkit.model.labels import UNKNOWN
from svmkit.types import Progress

_STAGE = "Training a copy without the held-out rows"


def train_twin(model: Model, rows: Rows, progress: Progress) -> Model | None:
    """The same problem, solved on these rows alone. None where the model does not say how it was trained."""
    record, kernel = model.record, model.kernel
    if record.origin != "trained" or not record.converged or kernel.name == "custom" or rows.truth is None:
        return None
    labels, rejects = rows.truth, model.reject is not None
    if model.task == "classify" and len(np.setdiff1d(range(model.n_classes - rejects), labels)):
        return None
    if rejects:
        labels = np.where(labels == model.unknown, UNKNOWN, np.char.zfill(labels.astype(str), 9))
    options = Options(
        task=model.task,
        kernel=kernel.name,
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        C=record.C,
        nu=record.nu,
        epsilon=record.epsilon if record.nu is None else None,
        multiclass="ovr" if model.rule == "argmax" else "ovo",
        scale="none",
        reject=model.reject,
    )
    Z = model.transform.apply(rows.X)
    data = as_dataset(Z, labels, options, weights=rows.weights)
    try:
        twin = fit_full_model(data, options, lambda _, done: progress(_STAGE, done)).model
    except SvmkitError:  # such as a nu that fewer rows cannot meet
        return None
    parts = {name: getattr(twin, name) for name in ("rule", "vectors", "alphas", "intercepts")}
    return replace(model, **parts, source_rows=None, vector_labels=None)
