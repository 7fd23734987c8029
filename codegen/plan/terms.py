"""The order of the vectors and the layout of their coefficients, for every precision."""

import numpy as np

from svmkit.alphas import Alphas
from svmkit.codegen.reference.terms import Terms, moved_alphas
from svmkit.kernel import squared_distances
from svmkit.model import Model
from svmkit.model.decision import class_pairs
from svmkit.targets import Target
from svmkit.types import Array

_MOST_LAZY_CLASSES = 32  # one bit each
_CENTRE_SAMPLES = 100  # vectors of each class
_LAZY_SHARE = 0.8  # lazy voting pays when a class needs less than this share of the vectors


def linear_form(model: Model) -> tuple[Array, Array] | None:
    """(weights, intercepts) with scores = weights @ (x - mean) + intercepts, for a model that needs no kernel."""
    kernel, transform = model.kernel, model.transform
    if kernel.name == "linear":
        weights = model.weight_vectors
        weights = (weights if transform.projection is None else weights @ transform.projection.T) * transform.factor
    elif not model.alphas.values.any() or kernel.gamma == 0 or (kernel.name == "poly" and kernel.degree == 0):
        weights = np.zeros((model.n_scores, model.n_features))
    else:
        return None
    return weights, model.plain_scores(inner_mean(model)[None])[0]


def inner_mean(model: Model) -> Array:
    """The training mean, inside the clip limits."""
    transform = model.transform
    if transform.clip_low is None:
        return transform.mean
    return np.asarray(np.clip(transform.mean, transform.clip_low, transform.clip_high))


def raw_projection(model: Model) -> Array:
    """What one raw unit adds to the transformed row: a factor per feature, or features x components."""
    transform = model.transform
    return transform.factor if transform.projection is None else transform.factor[:, None] * transform.projection


def transformed_origin(model: Model, origin: Array) -> Array:
    """The transform of one raw row, without clipping."""
    transform = model.transform
    scaled = (origin - transform.offset) * transform.factor
    return np.asarray(scaled if transform.projection is None else (scaled - transform.centre) @ transform.projection)


def arrange(model: Model, target: Target) -> Terms:
    """Drop unused vectors, and mix the classes evenly so that a running float sum stays near zero."""
    alphas = model.alphas
    owners = np.zeros(model.n_vectors, np.intp)
    first, second = (
        class_pairs(model.n_classes) if model.rule == "vote" else np.arange(2 * model.n_scores).reshape(2, -1)
    )
    owners[alphas.columns] = np.where(alphas.values > 0, first[alphas.rows], second[alphas.rows])
    weights = np.bincount(alphas.columns, np.abs(alphas.values), model.n_vectors)
    groups = [np.flatnonzero((owners == owner) & (weights > 0)) for owner in np.unique(owners[weights > 0])]
    progress = np.concatenate([np.cumsum(weights[group]) / weights[group].sum() for group in groups])
    order = np.concatenate(groups)[np.argsort(progress, kind="stable")]
    lazy = len(groups) == model.n_classes and target.goal == "speed" and _lazy_pays(model)
    centres = list(_class_centres(model.vectors, groups)) if lazy else []
    places = np.full(model.n_vectors, -1)
    places[order] = len(centres) + np.arange(len(order))
    vectors = np.vstack([*centres, model.vectors[order]])
    return Terms(vectors, moved_alphas(alphas, places, len(vectors)), lazy)


def class_masks(alphas: Alphas, n_classes: int) -> Array:
    """Per vector, a bit for each class in whose pairwise scores it has a coefficient."""
    first, second = class_pairs(n_classes)
    masks = np.zeros(alphas.n_vectors, np.int64)
    np.bitwise_or.at(masks, alphas.columns, ((1 << first) | (1 << second))[alphas.rows])
    return masks


def _lazy_pays(model: Model) -> bool:
    k = model.n_classes
    if model.rule != "vote" or model.kernel.name != "rbf" or not 3 <= k <= _MOST_LAZY_CLASSES:
        return False
    needed = np.bitwise_count(class_masks(model.alphas, k)).sum() / k
    return bool(needed + 2 * k < _LAZY_SHARE * model.n_vectors)


def _class_centres(vectors: Array, groups: list[Array]) -> Array:
    """Points such that the nearest usually names a row's class. Only the header's speed depends on them."""
    groups = [group[:: len(group) // _CENTRE_SAMPLES + 1] for group in groups]
    rows = vectors[np.concatenate(groups)]
    rows = np.clip(rows, *np.quantile(rows, [0.02, 0.98], axis=0))
    own = np.repeat(np.eye(len(groups)), list(map(len, groups)), axis=0)
    centres: Array = own.T @ rows / own.sum(axis=0)[:, None]
    softness = np.median(np.diff(np.sort(squared_distances(rows, centres))[:, :2])) / 2 or 1.0
    for rate in np.linspace(0.3, 0.0, 60):  # gradient descent on a soft nearest-centre rule
        distances = squared_distances(rows, centres)
        claims = np.exp((distances.min(axis=1, keepdims=True) - distances) / softness)
        pulls = own - claims / claims.sum(axis=1, keepdims=True)
        centres += rate * (pulls.T @ rows - pulls.sum(axis=0)[:, None] * centres) / own.sum(axis=0)[:, None]
    return np.asarray(np.clip(centres, rows.min(axis=0), rows.max(axis=0)))
