"""Models that mix every feature, and the path that each must survive: save, load, export and verify.

`python -m tests.crossing FIRST LAST` sweeps a range of seeds, with awkward data and settings as well.
"""

import itertools
import sys
import tempfile
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import svm
from sklearn.decomposition import PCA
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import svmkit
from svmkit.codegen.header import fingerprint
from svmkit.codegen.plan import make_plan
from svmkit.device.verification import verify
from svmkit.interop.libsvm import load_libsvm, save_libsvm
from tests.codegen.compiling import answers

TASKS = ("classify", "regress", "novelty")
KERNELS = ("rbf", "linear", "poly", "sigmoid")
ORIGINS = ("trained", "shrunk", "imported")
PRECISIONS = ("float", "int16", "int8")
GRID = list(itertools.product(TASKS, KERNELS, ORIGINS))
EXTRAS = ("pca", "clip", "probability", "windows", "gaps", "ovr")
AWKWARD = ("constant", "copied", "spikes", "binary", "far", "unscaled", "sharp", "blunt", "stiff", "classes")
N_TRAINING, N_NEW = 150, 200
_AGREEMENT = {"float": 0.995, "int16": 0.99, "int8": 0.95}


@dataclass(frozen=True)
class Case:
    seed: int
    task: str
    kernel: str
    origin: str
    extras: tuple[str, ...] = ()
    n_classes: int = 3
    scale: str = "standard"
    libsvm: bool = False  # imported through LIBSVM's files, rather than from scikit-learn

    @classmethod
    def of(cls, seed, awkward=False, plain=False):
        """Seeds walk through GRID in order, and draw the rest from what suits the task and origin.

        A `plain` one does not reject, adapt or sound an alarm.
        """
        task, kernel, origin = GRID[seed % len(GRID)]
        random = np.random.default_rng(seed)
        libsvm = origin == "imported" and random.random() < 0.3
        impossible = {"probability", "ovr"} if task != "classify" else set()
        impossible |= {"windows", "gaps"} if origin == "imported" else set()
        impossible |= {"pca", "clip", "ovr"} if libsvm else set()
        extras = tuple(extra for extra in EXTRAS if random.random() < 0.45 and extra not in impossible)
        scale = str(random.choice(["standard", "minmax", "robust"]))
        n_classes = int(random.choice([2, 3, 4, 7]))
        extras += tuple(extra for extra in AWKWARD if awkward and random.random() < 0.15)
        if origin != "imported" and not plain:
            later = {"classify": ["reject"], "novelty": ["alarm", "adapt"][: 1 + (kernel == "rbf")], "regress": []}[
                task
            ]
            extras += tuple(extra for extra in later if random.random() < 0.4)
        return cls(seed, task, kernel, origin, extras, 18 if "classes" in extras else n_classes, scale, libsvm)


def make_rows(case):
    """Training rows and their labels, then new rows. The columns differ widely in unit and offset."""
    random, count = np.random.default_rng([case.seed, 1]), N_TRAINING + N_NEW
    y = np.arange(count) % case.n_classes if case.task == "classify" else random.uniform(0, 3, count)
    if "windows" in case.extras:
        X = random.normal(size=(count, random.integers(32, 50), random.integers(1, 4))) * 1.6 ** (y % 7)[:, None, None]
    else:
        X = random.normal(size=(count, random.integers(3, 10)))
        X += 2 * np.sin(np.outer(y, random.uniform(0.5, 3, X.shape[1])) + random.uniform(0, 6, X.shape[1]))
    if case.task == "novelty":
        X[-N_NEW // 4 :] *= 1.7
    changes = {"constant": (-1, 1.0), "copied": (-1, X[..., 0]), "binary": (0, X[..., 0] > 0)}
    for column, values in (changes[extra] for extra in case.extras if extra in changes):
        X[..., column] = values
    if "spikes" in case.extras:
        X[5::60, ..., 0] *= 300
    units = 10.0 ** random.integers(-3, 4, X.shape[-1]) if "unscaled" not in case.extras else 1.0
    X = (X + random.choice([0, 3, -20_000 if "far" in case.extras else -100], X.shape[-1])) * units
    X = np.where(units >= 100, np.rint(X), X).astype(np.float32).astype(float)
    if "gaps" in case.extras:
        X.reshape(count, -1)[3::11, 0] = np.nan
    if case.task == "regress":
        y = (y + random.choice([0, 20])) * 10.0 ** random.integers(-1, 3)
    return X[:N_TRAINING], None if case.task == "novelty" else y[:N_TRAINING], X[N_TRAINING:]


def make_model(case, X, y, folder):
    random = np.random.default_rng([case.seed, 2])
    settings = {"kernel": case.kernel, "gamma": 0.02 if case.kernel == "sigmoid" else 0.1}
    if case.kernel == "poly":
        settings |= {"degree": int(random.integers(2, 5)), "coef0": 1.0}
    if case.task == "novelty":
        settings["nu"] = 0.1
    else:
        settings["C"] = float(random.choice([1, 10]) * (y.std() if case.task == "regress" else 1))
    if case.task == "regress":
        settings["epsilon"] = float(0.1 * y.std())
    for extra, name, factor in ("sharp", "gamma", 30), ("blunt", "gamma", 0.01), ("stiff", "C", 100):
        if extra in case.extras and name in settings:
            settings[name] *= factor
    if case.origin == "imported":
        return _imported(case, X, y, settings, folder)
    if "windows" in case.extras:
        settings["features"] = [["std", "mad", "max"], ["all"], ["rms", "bands:2"]][random.integers(3)]
    if "pca" in case.extras:
        settings |= {"pca": 3, "whiten": bool(random.integers(2))}
    settings |= {
        "scale": "none" if "unscaled" in case.extras else case.scale,
        "clip": 2.5 if "clip" in case.extras else None,
    }
    if "adapt" in case.extras:  # whose boundary takes no settings
        settings = {"adapt": True, "features": settings.get("features")}
    model = svmkit.train(
        X,
        y,
        task=case.task,
        max_iter=200_000,
        reject=0.1 if "reject" in case.extras else None,
        alarm="2/4" if "alarm" in case.extras else None,
        probability="probability" in case.extras,
        multiclass="ovr" if "ovr" in case.extras else "ovo",
        threads=1,
        **settings,
    )
    if case.origin == "shrunk" and random.random() < 0.2:
        model = svmkit.shrink(model, X, y, flash="5k")  # which leaves alone a model that fits already
    if case.origin != model.record.origin and model.adaptation is None:  # which has one vector already
        model = svmkit.shrink(model, X, y, vectors=max(min(6, model.n_vectors // 2), 1))
    return model


def _imported(case, X, y, settings, folder):
    if "probability" in case.extras:
        settings = settings | {"probability": True, "random_state": 0}
    machine = {"classify": svm.SVC, "regress": svm.SVR, "novelty": svm.OneClassSVM}[case.task]
    machine = machine(max_iter=200_000, **settings)
    scalers = {"standard": StandardScaler(), "minmax": MinMaxScaler((-1, 1)), "robust": RobustScaler()}
    steps = [MinMaxScaler((-1, 1), clip=True) if "clip" in case.extras else scalers[case.scale]]
    steps += [PCA(3)] * ("pca" in case.extras) + [OneVsRestClassifier(machine) if "ovr" in case.extras else machine]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about convergence, and the future of `probability`
        fitted = make_pipeline(*steps).fit(X, y)
    model = svmkit.from_sklearn(fitted, X if case.seed % 2 else None)
    if case.libsvm:
        save_libsvm(model, folder / "model.txt")
        model = load_libsvm(folder / "model.txt", folder / "model.txt.range")
    if case.task == "regress":
        np.testing.assert_allclose(model.predict(X), fitted.predict(X), atol=1e-6 * y.std())
    elif case.task == "classify":
        np.testing.assert_array_equal(model.predict(X), fitted.predict(X))
    return model


def saved_and_loaded(model, rows, folder):
    model.save(folder / "model.svmk")
    loaded = svmkit.load(folder / "model.svmk")
    assert fingerprint(loaded) == fingerprint(model)
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))
    if model.calibration is not None:
        np.testing.assert_array_equal(loaded.probabilities(rows), model.probabilities(rows))
    return loaded


def refusal(model, precision):
    """Why export refuses this precision, or None. A refusal must be one line and any precision it names must work."""
    try:
        svmkit.export_c(model, precision)
    except svmkit.SvmkitError as error:
        message = str(error)
        assert "\n" not in message
        if "use --precision " in message:
            svmkit.export_c(model, message.split()[-1])
        return message
    return None


def check_compiled(model, rows, precision):
    """One quick build, which calls every function of the header on rows of features."""
    plan, X = make_plan(model, precision), model.rows(rows)
    got, wanted = answers(plan, X), model.decide(model.plain_scores(X))
    assert got.self_test
    if precision != "float":
        np.testing.assert_array_equal(got.scores, plan.scores(X).astype(np.float32))
    if model.task == "regress":
        agreement = np.mean(np.abs(got.predict - wanted) <= 0.01 * np.ptp(wanted) + 1e-6 * np.abs(wanted))
    else:
        agreement = np.mean(got.predict == wanted)
    assert agreement >= _AGREEMENT[precision], (precision, agreement)
    assert np.mean(got.in_range == model.in_range(X)) >= 0.99
    if model.calibration is not None:
        assert np.abs(got.probabilities - model.probabilities(X)).mean() <= 0.01


def check_verified(model, rows, precision):
    """What `svmkit verify` does, which takes several builds. It starts from the raw samples of a window."""
    result = verify(model, rows, precision=precision, cpu="host", learn=model.adaptation and 40)
    assert result.faults(_AGREEMENT[precision]) == []
    assert (result.self_test, result.matches_reference) == (
        True,
        None if precision == "float" and not model.adaptation else True,
    )


def cross(case, folder):
    """Take a case all the way in each precision. Returns the refusals, by precision."""
    X, y, rows = make_rows(case)
    model = saved_and_loaded(make_model(case, X, y, folder), rows, folder)
    assert (model.task, model.record.origin) == (case.task, "trained" if model.adaptation else case.origin)
    refused = {precision: message for precision in PRECISIONS if (message := refusal(model, precision))}
    for precision in PRECISIONS:
        if precision not in refused:
            verified = precision == PRECISIONS[case.seed // 3 % 3] and (
                model.window or model.alarm or model.adaptation or case.seed % 7 == 0
            )
            (check_verified if verified else check_compiled)(model, rows, precision)
    return refused


def sweep(seeds, folder):
    for case in (Case.of(seed, awkward=True) for seed in seeds):
        try:
            for message in cross(case, folder).values():
                sys.stdout.write(f"refused {case}: {message}\n")
        except svmkit.SvmkitError as error:
            sys.stdout.write(f"refused {case}: {error}\n")
        except Exception:
            sys.stdout.write(f"FAULT {case}\n{traceback.format_exc(-2)}\n")


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as scratch:
        sweep(range(int(sys.argv[1]), int(sys.argv[2])), Path(scratch))
