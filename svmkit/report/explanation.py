"""Why a model gave one row its answer."""

from dataclasses import dataclass, replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.decision import class_pairs, count_votes
from svmkit.types import Array

_BLOCK_VALUES = 2**20


@dataclass(frozen=True)
class VectorPart:
    index: int
    training_row: int | None  # from 1; None for a freely placed vector
    label: str | float  # its label or target in training; if freely placed, the model's answer at that place
    alpha: float
    kernel: float
    part: float  # alpha * kernel
    values: list[float]  # in raw units


@dataclass(frozen=True)
class FeatureEffect:
    name: str
    value: float | None  # None if missing
    mean: float
    effect: float  # the score, less the score with this one feature at its training mean


@dataclass(frozen=True)
class Explanation:
    """score = intercept + each listed vector's part + rest."""

    prediction: str | float
    score_index: int
    favours: tuple[str, str] | None  # what a score above zero, and one below, speaks for
    score: float
    intercept: float
    vectors: list[VectorPart]
    n_other_vectors: int
    rest: float
    features: list[FeatureEffect]
    in_range: bool


def explain(model: Model, row: Array, *, top: int = 5, against: str | None = None) -> Explanation:
    """Split the score that decided: with pairwise votes, the one between the answer and its closest rival."""
    x = model.rows(row)
    unusable = ~np.isfinite(x[0]) if model.task == "novelty" else np.isinf(x[0])
    if unusable.any():
        name = model.features.names[unusable.argmax()]
        outcome = ", which always makes an anomaly" if model.task == "novelty" else ""
        raise SvmkitError(f"this row's {name!r} is not a finite number{outcome}: explain another row")
    if model.reject is not None and not model.in_range(x)[0]:
        name = model.features.names[int(model.features.outside(x)[0].argmax())]
        raise SvmkitError(f"this row's {name!r} is out of range, which always makes it unknown: explain another row")
    scores = model.plain_scores(x)
    answer = model.decide(scores)[0]
    index, favours = _deciding_score(model, scores, answer, against)
    span = slice(*model.alphas.starts[index : index + 2])
    columns, alphas = model.alphas.columns[span], model.alphas.values[span]
    with np.errstate(over="ignore", invalid="ignore"):
        kernel = model.kernel.matrix(model.transform.apply(x), model.vectors[columns])[0]
        parts = alphas * kernel
    if not np.isfinite(parts).all():
        raise SvmkitError("this row is so far outside the training range that its score overflows: check its units")
    order = np.argsort(-np.abs(parts), kind="stable")
    one_score = replace(
        model,
        vectors=model.vectors[columns],
        alphas=Alphas.from_dense(alphas[None]),
        intercepts=model.intercepts[index : index + 1],
        reject=None,
    )
    return Explanation(
        prediction=_named(model, answer),
        score_index=index,
        favours=favours,
        score=float(scores[0, index]),
        intercept=float(model.intercepts[index]),
        vectors=[_vector_part(model, int(columns[i]), float(alphas[i]), float(kernel[i])) for i in order[:top]],
        n_other_vectors=len(order[top:]),
        rest=float(parts[order[top:]].sum()),
        features=_feature_effects(one_score, x[0], top),
        in_range=bool(model.in_range(x)[0]),
    )


def _deciding_score(
    model: Model, scores: Array, answer: int, against: str | None
) -> tuple[int, tuple[str, str] | None]:
    names = model.class_names
    if model.rule != "vote":
        if against is not None:
            raise SvmkitError("--against is for one-vs-one models of three or more classes: leave it out")
        if model.rule == "argmax":
            if answer == model.unknown:  # whose own score may be a mere threshold
                answer = int(np.where(np.arange(len(names)) == answer, -np.inf, scores[0]).argmax())
            return int(answer), (names[answer], "the other classes")
        return 0, (names[0], names[1]) if names else None
    first, second = class_pairs(model.n_classes)
    contests = np.flatnonzero((first == answer) | (second == answer))
    rivals = first[contests] + second[contests] - answer
    if against is None:
        lead = np.where(first[contests] == answer, 1, -1) * scores[0, contests]
        index = contests[np.lexsort([lead, -count_votes(scores, model.n_classes)[0, rivals]])[0]]
    else:
        wanted = rivals == model.schema.true_classes(np.array([against]))[0][0]
        if not wanted.any():
            raise SvmkitError(f"--against needs one of the model's classes other than its answer, {names[answer]!r}")
        index = contests[wanted][0]
    return int(index), (names[first[index]], names[second[index]])


def _named(model: Model, answer: float) -> str | float:
    return float(answer) if model.task == "regress" else model.class_names[int(answer)]


def _vector_part(model: Model, index: int, alpha: float, kernel: float) -> VectorPart:
    vector = model.vectors[index : index + 1]
    if model.vector_labels is not None:
        label = model.vector_labels[index]
    else:
        label = model.decide(model.transformed_scores(vector))[0]
    row = None if model.source_rows is None else int(model.source_rows[index]) + 1
    values = model.transform.invert(vector)[0].tolist()
    return VectorPart(index, row, _named(model, label), alpha, kernel, alpha * kernel, values)


def _feature_effects(one_score: Model, x: Array, top: int) -> list[FeatureEffect]:
    mean, score = one_score.transform.mean, one_score.plain_scores(x[None])[0, 0]
    categories = one_score.categories
    owners = categories.owners if categories else np.arange(len(x))
    # A categorical input moves to its mean as a whole, and goes by the name of its value.
    shown = np.lexsort([-np.nan_to_num(x), owners])[categories.firsts] if categories else owners
    effects = np.zeros(len(shown))
    step = _BLOCK_VALUES // len(x) + 1
    for start in range(0, len(shown), step):
        changed = np.arange(start, min(start + step, len(shown)))
        effects[changed] = score - one_score.plain_scores(np.where(owners == changed[:, None], mean, x))[:, 0]
    order = np.argsort(-np.abs(effects), kind="stable")[:top]
    names = np.where(np.isnan(x), np.array(one_score.input_names)[owners], one_score.features.names).tolist()
    return [
        FeatureEffect(names[i], None if np.isnan(x[i]) else float(x[i]), float(mean[i]), effect)
        for i, effect in zip(shown[order], effects[order].tolist(), strict=True)
    ]
