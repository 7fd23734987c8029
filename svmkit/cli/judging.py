"""The rows on which `svmkit train` judges its model, read before the training so that a bad file costs no time."""

import numpy as np

from svmkit.alphas import Alphas
from svmkit.data.dataset import Dataset
from svmkit.data.reading import ReadOptions, read_for_model
from svmkit.errors import SvmkitError
from svmkit.features import Features
from svmkit.fitting.options import Options
from svmkit.fitting.testing import of_classes
from svmkit.kernel import Kernel
from svmkit.model import NOVELTY_CLASSES, Model, Record
from svmkit.scaling import Transform


def read_test(source: str, rows: Dataset, reading: ReadOptions, options: Options) -> Dataset:
    """A file with the features and classes of the training `rows`."""
    reading = ReadOptions(label=reading.label, ignore=reading.ignore, sheet=reading.sheet, missing=reading.missing)
    test = read_for_model([source], _untrained(rows, options), reading, need_label=rows.task != "novelty" or None)
    if not len(kept := of_classes(test, options)):
        raise SvmkitError(f"{source} has no row of the classes that --classes keeps: give another --test file")
    return test.take(kept)


def _untrained(rows: Dataset, options: Options) -> Model:
    """A model with no vectors, which tells the reader all that the trained one would."""
    classes = {name: name for name in NOVELTY_CLASSES} if rows.task == "novelty" else rows.spellings
    zeros = np.zeros(len(rows.feature_names))
    return Model(
        task=rows.task,
        rule="value",
        features=Features.of(rows.X[:1], rows.feature_names),
        transform=Transform("none", zeros, zeros, zeros + 1),
        kernel=Kernel("linear"),
        vectors=rows.X[:0],
        alphas=Alphas.from_dense(np.zeros((1, 0))),
        intercepts=np.zeros(1),
        classes=np.array(list(classes)),
        class_names=tuple(classes.values()),
        record=Record("trained"),
        layout=rows.layout,
        positive=None if options.normal is None else str(options.normal),
        window=rows.window,
    )
