"""What to tell someone who has just trained a model."""

from typing import TYPE_CHECKING

import numpy as np

from svmkit.fitting.options import as_flags
from svmkit.fitting.threshold import DEFAULT_FALSE_ALARM
from svmkit.text import counted, number, percent

if TYPE_CHECKING:
    from svmkit.data.dataset import Dataset
    from svmkit.fitting.full_model import FullModel
    from svmkit.fitting.search import Searched

_MOST_ROWS_KEPT = 0.9
_SAMPLED_ROWS = 500


def feature_lines(data: "Dataset") -> list[str]:
    if data.window is None or len(data.candidates) < 2:
        return []
    window = data.window
    options = f"--window {window.length} --hop {window.hop} --features {window.recipe}"
    return [f"Chose {options} out of {counted(len(data.candidates), 'recipe')}."]


def search_lines(searched: "Searched | None") -> list[str]:
    if searched is None:
        return []
    chosen = as_flags(searched.as_options())
    folds = "stretches, as they look like a time series" if searched.in_order else "folds"
    score = f"RMSE {number(searched.score)}"
    if searched.metric != "rmse":
        score = f"{searched.metric.replace('_', ' ')} {percent(searched.score)}"
    return [
        f"Chose {chosen} out of {counted(searched.n_settings, 'setting')}.",
        f"Cross-validation on {counted(searched.n_held_rows, 'training row')} in {searched.n_folds} {folds}: {score} "
        "(used to choose, so a little optimistic).",
    ]


def warnings(full: "FullModel") -> list[str]:
    """Signs that the model is not what the user wants, each with what to change."""
    model, problem, record = full.model, full.problem, full.model.record
    lines = []
    if wild := problem.wild:
        lines.append(
            f"Set aside {counted(len(wild), 'wild value')}, such as {number(wild[0].value)} in {wild[0].name}. "
            "A reading takes its feature's median, and a target's row is left out. If they are real, give --keep-wild."
        )
    if full.false_alarm is not None:
        remedy = "record more rows" if record.n_rows < 1 / DEFAULT_FALSE_ALARM else "lower --gamma, or leave it out"
        lines.append(f"Expect {percent(full.false_alarm)} of new normal rows to be flagged: {remedy}.")
    if not record.converged:
        remedy = "scale the features, lower -C, --gamma or --degree, or raise --max-iter"
        lines.append(
            f"The solver did not converge: a gap of {record.gap:.3g} is left, against a tolerance of {record.tol:g}. "
            f"To finish, {'raise --max-time' if full.out_of_time else remedy}."
        )
    elif full.out_of_time:
        lines.append("Time ran out during the search, so better settings may exist: raise --max-time.")
    if model.task == "classify":
        rows = np.r_[
            0 : len(problem.y) : len(problem.y) // _SAMPLED_ROWS + 1, np.unique(problem.y, return_index=True)[1]
        ]
        given = np.unique(model.decide(model.plain_scores(problem.X[rows])))
        if len(given) == 1 and (model.class_indices(problem.X) == given[0]).all():
            lines.append(
                f"The model gives every training row the class {model.class_names[given[0]]}: check --label, raise -C, "
                "or use --class-weight balanced if a class is rare."
            )
    if model.kernel.name != "linear" and model.n_vectors > max(_MOST_ROWS_KEPT * record.n_rows, 20):
        remedy = "raise --epsilon" if model.task == "regress" else "lower --nu" if record.nu else "raise -C"
        lines.append(
            f"The model keeps nearly every row ({model.n_vectors:,} of {record.n_rows:,}), so it is large and may have "
            f"learnt little: lower --gamma, {remedy}, or fit it to the chip with --flash."
        )
    return lines
