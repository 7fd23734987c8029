"""A pipeline's OneHotEncoder, alone or in a ColumnTransformer, as a model's categorical inputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from svmkit.errors import SvmkitError
from svmkit.interop.preprocessing import METHODS, fold, training_bounds
from svmkit.interop.ranges import blank_features
from svmkit.model import Model
from svmkit.model.categories import Categories, value_text
from svmkit.model.features import default_names
from svmkit.model.schema import Layout
from svmkit.types import Array

ENCODERS = (ColumnTransformer, OneHotEncoder)


@dataclass(frozen=True, eq=False)
class Encoding:
    """The rest of the pipeline is imported over the encoder's columns, and then put in the order of its inputs."""

    categories: Categories | None
    names: tuple[str, ...]
    named: bool
    sources: Array  # each feature's column among the encoder's, or -1 if it is dropped
    scaler: Any  # what the encoder does to its columns besides
    bounds: Array | None  # the features' lows and highs, if the scalers tell them all

    @classmethod
    def of(cls, encoder: Any, steps_of: Callable[[Any], list[Any]]) -> "Encoding":
        named = hasattr(encoder, "feature_names_in_")
        names = tuple(encoder.feature_names_in_) if named else default_names(encoder.n_features_in_)
        values, sources = dict[int, tuple[str, ...]](), dict[int, list[int]]()
        offsets, factors, ends = list[float](), list[float](), list[Array]()
        for step, columns in _blocks(encoder, names):
            steps = steps_of(step)
            if len(set(columns) - set(sources)) < len(columns):
                raise SvmkitError("cannot import a ColumnTransformer that uses a column twice: use each once")
            if len(steps) == 1 and isinstance(steps[0], OneHotEncoder):
                for column, (own, kept) in zip(columns, _values(steps[0]), strict=True):
                    values[column], sources[column] = (
                        own,
                        np.where(kept, len(offsets) + np.cumsum(kept) - 1, -1).tolist(),
                    )
                    offsets, factors = offsets + [0.0] * kept.sum(), factors + [1.0] * kept.sum()
                    ends += [np.array([0.0, 1.0])] * kept.sum()
                continue
            scaling = fold(steps, len(columns)) if all(type(own) in METHODS for own in steps) else None
            if scaling is None or scaling.projection is not None or scaling.clip_low is not None:
                raise SvmkitError(
                    "cannot import this ColumnTransformer: give each column a OneHotEncoder or plain scalers"
                )
            sources |= {column: [len(offsets) + place] for place, column in enumerate(columns)}
            offsets, factors = [*offsets, *scaling.offset], [*factors, *scaling.factor]
            ends += [] if (known := training_bounds(steps)) is None else list(known.T)
        # A data frame's columns are found by name, so those that were dropped need not be given.
        used = sorted(sources) if named else list(range(len(names)))
        names = tuple(names[column] for column in used)
        categories = Categories(names, tuple(values.get(column, ()) for column in used)) if values else None
        if categories is not None and not categories.is_sound:
            raise SvmkitError("cannot import a category with one value, or with more than 255: leave that column out")
        scaler = StandardScaler()
        scaler.mean_, scaler.scale_, scaler.var_ = np.array(offsets), 1 / np.array(factors), None
        scaler.n_features_in_ = len(offsets)
        places = np.array([place for column in used for place in sources.get(column, [-1])])
        bounds = np.array([*ends, [0.0, 1.0]])[places].T if len(ends) == len(offsets) else None
        return cls(categories, categories.feature_names if categories else names, named, places, scaler, bounds)

    def in_input_order(self, model: Model) -> Model:
        def gathered(array: Array, axis: int = 0, absent: float = 0.0) -> Array:
            padding = [(0, int(own == axis)) for own in range(array.ndim)]
            return np.pad(array, padding, constant_values=absent).take(self.sources, axis)

        old = model.transform
        transform = replace(old, mean=gathered(old.mean), offset=gathered(old.offset), factor=gathered(old.factor))
        if old.clip_low is not None and old.clip_high is not None:
            transform = replace(transform, clip_low=gathered(old.clip_low), clip_high=gathered(old.clip_high, absent=1))
        if old.projection is not None and old.centre is not None:
            transform = replace(transform, centre=gathered(old.centre), projection=gathered(old.projection))
        return replace(
            model,
            features=blank_features(len(self.names), self.names),
            transform=transform,
            vectors=gathered(model.vectors, 1) if old.projection is None else model.vectors,
            layout=Layout(named=self.named, categories=self.categories),
        )


def _blocks(encoder: Any, names: tuple[str, ...]) -> list[tuple[Any, list[int]]]:
    """Each step, and the positions of its columns."""
    if isinstance(encoder, OneHotEncoder):
        return [(encoder, list(range(len(names))))]
    if encoder.transformer_weights:
        raise SvmkitError("cannot import a ColumnTransformer with transformer_weights: leave them out")
    blocks = []
    for _, step, chosen in encoder.transformers_:
        if isinstance(chosen, slice) and not (isinstance(chosen.start, str) or isinstance(chosen.stop, str)):
            chosen = range(len(names))[chosen]
        elif isinstance(chosen, slice):
            raise SvmkitError("cannot import a ColumnTransformer with a slice of names: list the columns")
        keys = [names.index(key) if isinstance(key, str) else key for key in np.atleast_1d(chosen).tolist()]
        if keys and not (isinstance(step, str) and step == "drop"):
            passes = isinstance(step, FunctionTransformer) and step.func is None
            blocks.append((None if passes else step, np.arange(len(names))[keys].tolist()))
    return blocks


def _values(encoder: Any) -> list[tuple[tuple[str, ...], Array]]:
    """For each input, its values, and which of them have a column."""
    if encoder.min_frequency is not None or encoder.max_categories is not None:
        raise SvmkitError("cannot import a OneHotEncoder with min_frequency or max_categories: merge the values first")
    dropped = [None] * len(encoder.categories_) if encoder.drop_idx_ is None else encoder.drop_idx_
    return [
        (tuple(map(value_text, own.tolist())), np.arange(len(own)) != (-1 if drop is None else drop))
        for own, drop in zip(encoder.categories_, dropped, strict=True)
    ]
