"""Random models of any shape, made with no solver."""

import contextlib
import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from svmkit.alphas import Alphas
from svmkit.codegen.plan.rounding import in_bytes, snap
from svmkit.errors import SvmkitError
from svmkit.fitting.adapting import round_model, with_adaptation
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.model.decision import Calibration, class_pairs, count_scores
from svmkit.model.features import Features, default_names
from svmkit.model.labels import NOVELTY_CLASSES
from svmkit.model.parts import Record
from svmkit.model.transform import fit_transform, whole_projection
from svmkit.signals.alarm import Alarm
from svmkit.signals.events import Detector
from svmkit.signals.features import FEATURES
from svmkit.signals.spectrum import FLAGS, FRAMES, POOLS, SCALES
from svmkit.signals.window import Window

KERNELS = ("rbf", "linear", "poly", "sigmoid")
PRECISIONS = ("float", "int16", "int8")
RULES = ("sign", "vote", "argmax", "value", "novelty")


def random_model(
    seed=0, kernel="rbf", rule="sign", n_features=5, n_vectors=30, n_classes=3, *, gamma=1.0, degree=3, size=1.0,
    density=0.6, gaps=False, clip=False, pca=False, outliers=False, shrunk=False, scale="standard",
):  # fmt: skip
    """The model and rows like its training rows. Columns differ in size and offset, and some are whole numbers."""
    random = np.random.default_rng(seed)
    spread = 10.0 ** random.uniform(-3, 3, n_features) if scale != "none" else np.ones(n_features)
    X = (random.normal(size=(n_vectors + 60, n_features)) + random.normal(size=n_features) * 3) * spread
    X[:, spread > 30] = np.rint(X[:, spread > 30])
    features = Features.of(X)
    transform = fit_transform(X, scale, clip=2.0 if clip else None, pca=min((n_features + 1) // 2, 60) if pca else None)
    if gaps:
        features = replace(features, had_gaps=np.arange(n_features) % 2 == 0)
    vectors = transform.apply(X[:n_vectors])
    if outliers and n_vectors:
        vectors[0] *= 40
    task = {"value": "regress", "novelty": "novelty"}.get(rule, "classify")
    rule = "sign" if task == "novelty" else rule
    k = {"sign": 2, "value": 0}.get(rule, n_classes)
    names = NOVELTY_CLASSES if task == "novelty" else tuple(f"c{index}" for index in range(k))
    n_scores = count_scores(rule, k)
    alphas = random.uniform(-size, size, (n_scores, n_vectors))
    if rule == "vote":
        owners, (first, second) = np.arange(n_vectors) % k, class_pairs(k)
        alphas = np.abs(alphas) * ((first[:, None] == owners) * 1.0 - (second[:, None] == owners))
    if n_scores > 1:
        alphas *= random.random(alphas.shape) < density
    model = Model(
        task, rule, features, transform, Kernel(kernel, gamma / vectors.shape[1], degree, 0.5), vectors,
        Alphas.from_dense(alphas), np.zeros(n_scores), np.array(names), names,
        Record("shrunk" if shrunk else "trained"), check_rows=X[-30:],
        calibration=Calibration(np.full(n_scores, 1.5), random.normal(size=n_scores)) if task == "classify" else None,
    )  # fmt: skip
    # Far from 0, yet such that every class occurs.
    intercepts = -np.quantile(model.plain_scores(X), 0.4, axis=0) + 0.01 * size * random.normal(size=n_scores)
    return replace(model, intercepts=intercepts), X[n_vectors:].astype(np.float32).astype(float)


def as_shrunk(model, X, precision, *, goal="size", mixing_bits=0, shared=False):
    """An RBF model with its numbers on shrinking's grids, and with any projection of the kind that it learns."""
    random, transform, vectors = np.random.default_rng(X.shape), model.transform, model.vectors
    if mixing_bits:
        X = np.rint(random.uniform(0, 255, X.shape)) if shared else X
        features, width = Features.of(X), 2 * int((min(model.n_features // 2, 16) + 1) ** random.random())
        top, factors = 2 ** (mixing_bits - 1) - 1, 2.0 ** -np.rint(np.log2(X.std(axis=None if shared else 0)))
        weights = np.clip(np.rint(random.normal(size=(X.shape[1], width)) * top / 2), -top, top)
        weights[0, 0], features = top, features.pooled() if shared else features
        transform = whole_projection(features, X.mean(axis=0), factors * np.ones(X.shape[1]), weights)
        vectors = transform.apply(X[random.integers(len(X), size=model.n_vectors)])
        vectors *= random.uniform(0.8, 1.2, vectors.shape)
        kernel = Kernel("rbf", model.kernel.gamma * model.n_features / np.square(vectors).sum(axis=1).mean())
        model = replace(model, features=features, transform=transform, kernel=kernel, check_rows=X[-30:])
    alphas = model.alphas
    if precision == "int8":
        dense = in_bytes(alphas.dense()) if model.task == "classify" else alphas.dense()
        used = dense.any(axis=0) | ~dense.any()
        vectors = snap(vectors[used], transform.apply(transform.mean[None])[0])
        alphas = Alphas.from_dense(dense[:, used])
    return replace(model, vectors=vectors, alphas=alphas, goal=goal, precision=precision), X


def any_small_model(seed):
    """As `any_model`, among those that shrinking gives."""
    random = np.random.default_rng(seed)
    bits, rule = int(random.choice([0, 0, 4, 8])), str(random.choice(["sign", "argmax", "argmax", "value", "novelty"]))
    options = {name: random.random() < 0.08 and not bits for name in ("clip", "pca")}
    n_classes, precision = int(random.choice([3, 3, 4, 5, 7, 10, 16, 26])), "int16" if random.random() < 0.2 else "int8"
    n_features = int(2 ** random.uniform(*((3.5, 9) if bits else (0, 7.5))))
    model, X = random_model(
        seed, "rbf", "sign" if bits and rule == "novelty" else rule, n_features,
        int(2 ** random.uniform(1, 9)), n_classes, gamma=float(random.choice([0.1, 0.3, 1])), shrunk=True,
        size=float(random.choice([1, 5])), density=float(random.choice([1, min(4 / n_classes, 1)])), **options,
    )  # fmt: skip
    goal, precision = str(random.choice(["size", "time"])), "int8" if bits else precision
    return *as_shrunk(model, X, precision, goal=goal, mixing_bits=bits, shared=random.random() < 0.5), precision


def any_model(seed, widest=2**6.6):
    """A model with every choice drawn at random, and a precision for it."""
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    shrunk = random.random() < 0.35
    options = {name: random.random() < 0.2 for name in ("gaps", "clip", "pca", "outliers")}
    model, X = random_model(
        seed, one_of("rbf", "rbf", *KERNELS), one_of("vote", *RULES), int(widest ** random.random()),
        one_of(4, 12, 40, 130, 300), one_of(3, 3, 4, 7, 12),
        gamma=one_of(1, 1, 1, 0.2, 5) if shrunk else one_of(1, 1, 1, 1e-3, 30),
        degree=one_of(1, 2, 3, 3, 6), size=one_of(1, 10, 1e-4, 1e4), density=one_of(0.15, 0.4, 1), shrunk=shrunk,
        **options | {"outliers": options["outliers"] and not shrunk},
    )  # fmt: skip
    return model, X, one_of(*PRECISIONS)


def wild_rows(model, X):
    """Rows of `X` with readings that no sensor should give, in one column or in all."""
    width = model.features.high - model.features.low
    values = [np.nan, np.inf, 3.4e38, 1e-45, 0.0, 2.0**31, model.features.high + 10 * width, 1e6 * width]
    rows = []
    for index, value in enumerate(sign * np.broadcast_to(value, width.shape) for value in values for sign in (1, -1)):
        rows += [value, np.where(np.arange(len(width)) == index % len(width), value, X[index % len(X)])]
    return np.array(rows).astype(np.float32).astype(float)


def any_spectral_window(random, longest=6000):
    """A window with every spectral choice drawn at random, and samples for it."""
    while True:
        frame, axes = int(random.choice(FRAMES, p=[0.25, 0.25, 0.2, 0.2, 0.05, 0.05])), int(random.choice([1, 1, 2, 3]))
        bands, block = int(random.integers(2, min(frame // 4, 24) + 1)), int(random.choice([1, 1, 2, 4]))
        length = int(frame * random.choice([1, 2, 4, 9, 20]) + random.choice([0, 0, 5, frame - 3]))
        words = [f"frame:{frame}", f"block:{block}", f"{random.choice(SCALES)}:{bands}"]
        words += random.choice(
            [*[*POOLS][:-1], f"contour:{random.integers(1, 7)}"], random.integers(1, 5), False
        ).tolist()
        words += [word for word in (*FLAGS, f"cepstra:{bands // 2}") if random.random() < 0.5]
        words += random.choice(list(FEATURES), 3).tolist() * (random.random() < 0.3)
        hop = int(random.choice([length, length + 7, frame * block, 3 * frame * block]))
        swell = 10.0 ** (2 * np.sin(np.arange(length)[:, None] * random.uniform(2, 9, (20, 1, axes)) / length))
        windows = random.normal(size=(20, length, axes)) * swell + 30 * np.sin(np.arange(length)[:, None] * 0.7)
        with contextlib.suppress(SvmkitError):
            if length * axes <= longest:
                return Window.of(windows, default_names(axes), length, hop, words, 8000.0), windows


def any_model_with_extras(seed, extra):
    """A model that has `rejecting`, `learning` or an `alarm`; the same without that; its inputs; and a precision."""
    make = (any_small_model, any_model, any_window_model, any_small_model, partial(any_window_model, spectral=True))
    for turn in itertools.count(1000 * seed):
        plain, inputs, precision = make[seed % 5](turn)
        if plain.rule == ("argmax" if extra == "rejecting" else "sign") and plain.n_features < 70:
            break
    if extra == "rejecting":
        return replace(plain, reject=0.05), plain, inputs, precision
    classes, alarm = np.array(NOVELTY_CLASSES), Alarm(3, int(np.random.default_rng(seed).choice([5, 5, 10, 50])))
    plain = replace(
        plain, task="novelty", classes=classes, class_names=NOVELTY_CLASSES, calibration=None, detector=None
    )
    if extra == "alarm":
        return replace(plain, alarm=alarm), plain, inputs, precision
    X, ones = np.resize(plain.rows(inputs), (60, plain.n_features)), np.ones(60, int)
    problem = Problem("novelty", plain.features.names, X, 0 * ones, 1.0 * ones, None, ones, classes)
    plain = replace(round_model(problem, Options()), window=plain.window)
    return replace(with_adaptation(plain, X, Options()), alarm=alarm if seed % 3 else None), plain, inputs, precision


def any_window_model(seed, spectral=False, kernel="rbf"):
    """A small model on a random choice of window features, some windows for it, and a precision."""
    random = np.random.default_rng(seed)
    length, axes = int(random.choice([32, 50, 128, 150, 300])), int(random.choice([1, 2, 3, 6]))
    features = random.choice(list(FEATURES), random.integers(1, 7), replace=False).tolist()
    if seed % 3 == 0:  # as the default recipes are
        features = [*["std", "min", "max", "mad"][: random.integers(5)], f"segments:{random.integers(2, 11)}"]
    windows = random.normal(size=(20, length, axes)) * 10.0 ** random.integers(-1, 3)
    window = Window.of(
        windows, default_names(axes), length, length // int(random.choice([1, 1, 2, 4, 5, 10])), features
    )
    if spectral:
        window, windows = any_spectral_window(random)
    X = window.extract(windows)
    model, _ = random_model(
        seed, kernel, str(random.choice(["sign", "argmax", "argmax", "value"])), n_features=X.shape[1], shrunk=True
    )
    inputs = {"features": Features.of(X, window.feature_names), "transform": fit_transform(X), "check_rows": X}
    model = replace(
        model, window=window, vectors=inputs["transform"].apply(np.resize(X, model.vectors.shape)), **inputs
    )
    precision = str(random.choice(PRECISIONS))
    if model.rule != "value" and random.random() < 0.5:
        added, patience, hold_off = random.integers(1, 4, 3).tolist()
        model = replace(model, detector=Detector(added, int(random.integers(-300, 300)), patience, hold_off))
    return model, windows, precision
